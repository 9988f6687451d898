"""Axum's routers, also as utoipa and aide wrap them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from stratagraph.frameworks.rust.builders import Builders, links, verbs_named
from stratagraph.model import expressions as ex
from stratagraph.model.findings.http import Route
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Term
from stratagraph.rules.kits.route_tables import Row
from stratagraph.rules.kits.routers import Made, Mount, in_context, mounted_at
from stratagraph.rules.kits.routes import Handler, handlers, joined
from stratagraph.rules.model import ANY, VERBS

rules = Rules()

_ROUTER = r"(?:axum|utoipa_axum|aide)(?:\.[a-z]+)*\.(?:OpenApi|Api)?Router"
_MAKER = lazy_pattern(rf"{_ROUTER}\.(?:new|default|with_openapi)")
_BEFORE_0_8 = re.compile(r"(?<=/)(?::|(\*))(\w+)")
_AROUND_A_HANDLER = ("layer", "with_state", "into_service")


class _Axum(Builders):
    framework = "axum"
    types = re.compile(rf"{_ROUTER}\b")
    mounting_calls = ("nest", "nest_service", "nest_api_service", "merge", "fallback_service")

    def made(self, call: Term) -> Made | None:
        return Made(self.framework) if _MAKER.fullmatch(call.external) else None

    def mounts(self, call: Term, row: Row) -> Iterable[Mount]:
        prefix = call.argument(0 if call.written.startswith("nest") else None)
        if self.owns(call):
            yield from mounted_at(call, row, call.argument(-1), prefix)
            if prefix and _is_optional(call):
                yield Mount(call, call.receiver, call.argument(-1), [""])

    def template(self, framework: str, parts: tuple[str, ...]) -> str:
        return _BEFORE_0_8.sub(r"{\1\2}", joined(*parts))


AXUM = _Axum()


def _is_optional(nest: Term) -> bool:
    """`if prefix.is_empty() { routes } else { Router::new().nest(prefix, routes) }`."""
    both = {nest.index, nest.argument(-1).index}
    choices = nest.unit.whole().each(ex.Either)
    return any(both.issubset(each.alternatives) for _, each in choices)


@rules.on_call("route api_route api_route_with route_with_tsr route_service nest_service")
def added(written: Term) -> Iterator[Route]:
    if len(written.arguments) < 2 or not AXUM.owns(written):
        return
    for call, row in in_context(written, written.argument(0)):
        given, is_nested = row.term(call.argument(1)), call.written == "nest_service"
        if is_nested and AXUM.is_router(given):
            continue
        served = list(_served(call, given)) or [(ANY, each) for each in _handlers(call, given)]
        prefixes, texts = AXUM.prefixes(call.receiver), row.paths(call.argument(0))
        for route in AXUM.routes(call, prefixes, texts, served):
            yield replace(route, subtree=is_nested)


def _served(call: Term, methods: Term) -> Iterator[tuple[str, Handler]]:
    """The verbs and handlers of a MethodRouter: `get(show).delete(remove)`."""
    for link in links(methods):
        if link.op is not ex.Call or link.symbol:
            continue
        name = link.external.rpartition(".")[2] or link.written
        verb = name.removesuffix("_service").removesuffix("_with").upper()
        if verb in (*VERBS, ANY):
            yield from ((verb, each) for each in _handlers(call, link.argument(0)))
        elif verb == "ON":
            for verb in verbs_named(link.argument(0)) or [ANY]:
                yield from ((verb, each) for each in _handlers(call, link.argument(1)))
        elif verb == "MERGE":
            yield from _served(call, link.argument(0))


def _handlers(call: Term, given: Term) -> list[Handler]:
    """In `show.layer(from_fn(guard))`, the handler is `show`."""
    while (made := given.origins()[0]).is_call and made.written in _AROUND_A_HANDLER:
        given = made.receiver
    return handlers(call, given)
