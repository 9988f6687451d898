"""gqlgen: `queryResolver.Orders` resolves `Query.orders`. Its generated code need not be there."""

from __future__ import annotations

from collections.abc import Iterator

from stratagraph.model import facts as f
from stratagraph.model.findings.graphql import FieldResolver
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Tracer, Unit
from stratagraph.rules.kits.routes import handler_at

rules = Rules()

_RESOLVER = lazy_pattern(r"(\w+)Resolver")


@rules.on_file
def resolvers(tracer: Tracer, unit: Unit) -> Iterator[FieldResolver]:
    for method in unit.symbols:
        on = _RESOLVER.fullmatch(method.receiver)
        if on and method.kind == f.FUNCTION and method.name[:1].isupper():
            place, owner, _ = handler_at(tracer, method)
            yield FieldResolver(on[1], method.name, "gqlgen", place, owner, needs_schema=True)
