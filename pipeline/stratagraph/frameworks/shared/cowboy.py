"""Cowboy's routes: the hosts and paths that reach `cowboy_router:compile`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import cast

from stratagraph.languages.erlang.beam_lowering import ATOM
from stratagraph.languages.erlang.beam_resolver import BeamResolver
from stratagraph.model import expressions as ex
from stratagraph.model.findings.base import HOLE
from stratagraph.model.findings.http import Route
from stratagraph.model.gaps import within
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Term, language_resolver, project_symbol
from stratagraph.rules.kits.route_syntax import MAX_VARIANTS, from_colons
from stratagraph.rules.kits.route_tables import Row, rows
from stratagraph.rules.kits.routes import Handler, declared_by, handler_at, joined
from stratagraph.rules.model import ANY

rules = Rules()

MAX_TERMS = 20_000
_OPTIONAL = lazy_pattern(r"\[([^\[\]]*)\]")
_FLATTENING = lazy_pattern(r"(lists|List|Enum)\.(append|flatten|concat)")


@rules.on_call("compile")
def dispatch(call: Term) -> Iterator[Route]:
    if call.receiver.expression != ex.Literal(ATOM, "cowboy_router"):
        return
    hosts = _tuples(call.argument(0))
    routes = [route for host in hosts if host.parts for route in _tuples(host.operands[-1])]
    for turn, route in enumerate(each for each in routes if len(each.parts) > 2):
        for row in rows(route):
            handler, owner, triggers = _handler(call, row.term(route.operands[-2]))
            for path in _paths(row, route.operands[0]):
                yield Route(ANY, path, "cowboy", handler, owner, triggers, call.place, (turn,))


def _tuples(term: Term) -> Iterator[Term]:
    """Those of a list in order, through sums, nested lists, and the callers that supply it."""
    pending, seen = term.origins(callers=True)[::-1], set[Term]()
    while pending and within(len(seen), MAX_TERMS, "parts of a route table"):
        if (made := pending.pop()) in seen:
            continue
        seen.add(made)
        parts = made.parts if made.op in (ex.ListOf, ex.Spread) else []
        is_flattened = made.is_call and _FLATTENING.fullmatch(made.external)
        if is_flattened or ex.is_binary(made.expression, "+"):
            parts = made.parts
        elif made.op is ex.TupleOf:
            yield made
        pending += reversed([each for part in parts for each in part.origins(True)])


def _handler(call: Term, named: Term) -> Handler:
    """`init/3` is the first Cowboy's."""
    resolver = cast(BeamResolver, language_resolver(call.tracer, call.unit))
    for module in filter(None, (each.type for each in named.origins())):
        for arity in (2, 3):
            if function := project_symbol(resolver.exported(module, "init", arity)):
                return handler_at(call.tracer, function, module)
    return declared_by(call)


def _paths(row: Row, given: Term) -> list[str]:
    """What is in brackets may be left out. `[...]` takes the rest, and the atom `_` all."""
    known = [text for text in row.paths(given) if text.strip(HOLE) and text != "*"]
    pending = ["/*" if text == "_" else text.replace("[...]", "/*") for text in known]
    for text in pending:
        part = _OPTIONAL.search(text)
        if part and within(len(pending), 2 * MAX_VARIANTS, "variants of one route"):
            pending += [text[: part.start()] + each + text[part.end() :] for each in ("", part[1])]
    whole = [joined(*text.split("/"), "") for text in pending if "[" not in text]
    return list(dict.fromkeys(map(from_colons, whole)))
