"""Huma's operations. An API is a group of the router that its adapter is given."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.frameworks.go.http_routers import GoRouters
from stratagraph.model import facts as f
from stratagraph.model.findings.http import Route
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Term
from stratagraph.rules.kits.route_syntax import from_braces, from_colons
from stratagraph.rules.kits.route_tables import rows
from stratagraph.rules.kits.routers import Prefix
from stratagraph.rules.kits.routes import handlers, joined, paths, unwrapped, verbs
from stratagraph.rules.model import ANY

rules = Rules()

_PACKAGE = r"github\.com/danielgtaylor/huma(?:/v\d+)?"
_MAKER = lazy_pattern(rf"{_PACKAGE}(?:/adapters/\w+\.New\w*|\.NewGroup|\.NewAPI)")
_ADAPTERS = ("New", "NewWithGroup", "NewWithPrefix")


class _Apis(GoRouters):
    def derived(self, call: Term) -> tuple[Term, Term] | None:
        if not _is_maker(call):
            return super().derived(call)
        has_prefix = call.written in ("NewGroup", "NewWithPrefix") or (
            call.written == "NewAdapter" and "humago" in call.external
        )
        parent = call.argument(int(call.written in ("NewWithGroup", "NewAPI")))
        return parent, call.argument(1) if has_prefix else call.at(f.NOTHING)

    def framework_of(self, term: Term) -> str:
        is_api = re.fullmatch(rf"{_PACKAGE}\.(?:API|Group)", term.external)
        return "huma" if is_api else super().framework_of(term)

    def template(self, framework: str, parts: tuple[str, ...]) -> str:
        route = joined(*parts)
        return from_braces(from_colons(route) if re.search("/[:*]", route) else route)


_APIS = _Apis()


@rules.on_call("Register Get Post Put Patch Delete Head", rf"{_PACKAGE}(?:/sse)?")
def registered(written: Term) -> Iterator[Route]:
    for call in written.supplied(_path):
        prefixes = _APIS.prefixes(call.argument(0))
        if prefixes in ([], [Prefix("huma")]):
            prefixes = _of_only_api(call) or [Prefix("huma")]
        prefixes = [each._replace(framework="huma") for each in prefixes]
        for row in rows(call):
            methods, given = [call.written.upper()], call.argument(2)
            path = call.argument(1)
            if call.written == "Register":
                operation, given = row.term(path), call.argument(-1)
                methods, path = verbs(operation.entry("Method")) or [ANY], operation.entry("Path")
            found = handlers(call, _supplied(call, row.term(given)))
            served = [(verb, each) for verb in methods for each in found]
            yield from _APIS.routes(call, prefixes, row.paths(path or call.argument(1)), served)


def _of_only_api(near: Term) -> list[Prefix]:
    """An API that cannot be traced, as through a list of registrars, is the project's only one."""
    calls = (call for name in _ADAPTERS for call in near.tracer.calls_named(near.unit, name, "own"))
    made = [call for call in calls if _is_maker(call) and not call.place.is_test]
    derived = _APIS.derived(made[0]) if len(made) == 1 else None
    if derived is None:
        return []
    above = _APIS.prefixes(derived[0])
    return [each._replace(parts=(*each.parts, own)) for each in above for own in paths(derived[1])]


def _is_maker(call: Term) -> bool:
    """Projects copy Echo's adapter, to use it with a later Echo."""
    return call.written == "NewWithGroup" or _MAKER.fullmatch(call.external) is not None


def _supplied(call: Term, handler: Term) -> Term:
    """Where a wrapper registers a closure of its own, the handler is the one that it is given."""
    for frame in reversed(call.frames):
        if any(each.outer is frame.function for each in unwrapped(handler)):
            given = call.tracer.term(frame.unit, frame.call).arguments
            handler = next((each for each in reversed(given) if each.functions()), handler)
    return handler


def _path(call: Term) -> Term:
    return call.argument(1).entry("Path") or call.argument(1)
