"""ts-rest. A contract holds the routes; servers and clients reach them by the same keys."""

from __future__ import annotations

from collections.abc import Iterator

from stratagraph.frameworks.typescript.member_paths import member_paths
from stratagraph.model import expressions as ex
from stratagraph.model.findings.base import HOLE
from stratagraph.model.findings.http import Request, Route
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Symbol, Term, Tracer, Unit
from stratagraph.rules.kits import clients as c
from stratagraph.rules.kits.file_routes import folder_inside, route_of
from stratagraph.rules.kits.records import pairs_of
from stratagraph.rules.kits.route_syntax import from_colons
from stratagraph.rules.kits.routes import handler_at, handlers, joined, paths, verbs
from stratagraph.rules.kits.urls import slashed

rules = Rules()

MAX_DEPTH = 8  # of contracts in each other
_CONTRACT = "@ts-rest/core.initContract."
_CLIENT = lazy_pattern(r"@ts-rest/[\w/-]+\.init(?:Client|QueryClient|TsrReactQuery)\b")
_HOOK = lazy_pattern(r"use(?:Suspense|Infinite|Prefetch)*(?:Query|Queries|Mutation)|query|mutat\w+")
_NEXT_HANDLERS = ("createNextRouter", "createNextHandler")

Routes = dict[tuple[str, ...], tuple[str, str]]  # by its keys: each route's verb and path


@rules.on_call("router createNextRoute", owner=r"@ts-rest/(?!core\b).*")
def implemented(call: Term) -> Iterator[Route]:
    if len(call.arguments) > 1 and not _is_part_of_another(call):
        yield from _served(call, call.argument(0), call.argument(1))


@rules.on_call("createExpressEndpoints createNextHandler createFetchHandler createLambdaHandler")
def implemented_in_place(call: Term) -> Iterator[Route]:
    is_plain = any(each.op is ex.RecordOf for each in call.argument(1).origins())
    if call.external.startswith("@ts-rest/") and is_plain:
        yield from _served(call, call.argument(0), call.argument(1))


@rules.on_annotation("TsRestHandler TsRest", owner="@ts-rest/nest")
def decorated(decorator: Term, method: Symbol) -> Iterator[Route]:
    for verb, path in _routes_at(decorator.argument(0)).values():
        yield Route(verb, path, "ts-rest", *handler_at(decorator.tracer, method))


@rules.on_file
def sent(tracer: Tracer, unit: Unit) -> Iterator[Request]:
    for call, _ in c.library_methods_called(tracer, unit, _CLIENT.match):
        for client, keys in member_paths(call.callee, lambda e: bool(_CLIENT.match(e.external))):
            routes = _routes_at(client.argument(0))
            route = routes.get(keys) or (routes.get(keys[:-1]) if _HOOK.match(keys[-1]) else None)
            if route:
                bases = c.texts_of([client.argument(1).entry("baseUrl")]) or [HOLE]
                urls = [slashed(base, route[1]) for base in bases]
                yield from c.requests([route[0]], urls, "ts-rest", call.place, "direct")


def _served(call: Term, contract: Term, implementation: Term) -> Iterator[Route]:
    for keys, (verb, path) in _routes_at(contract).items():
        given = implementation
        for key in keys:
            given = _without_helper(given).entry(key)
        given = _without_helper(given)
        for handler in handlers(call, given.entry("handler") or given) if given else []:
            yield Route(verb, joined(_base(call), path), "ts-rest", *handler, declared=call.place)


def _without_helper(given: Term) -> Term:
    """`s.router(contract, x)` and `s.route(route, x)` only give `x` its type."""
    for made in given.origins():
        if made.is_call and made.external.startswith("@ts-rest/") and made.argument(1):
            return made.argument(1)
    return given


def _is_part_of_another(call: Term) -> bool:
    """The outer one knows the prefixes that the whole contract adds."""
    for other in call.tracer.calls_named(call.unit, call.written):
        if other != call and other.external == call.external:
            entries = pairs_of(other.argument(1))
            if any(call in value.origins() for _, value in entries):
                return True
    return False


def _base(call: Term) -> str:
    """In Next.js, the folder of the catch-all file that serves the router."""
    for name in _NEXT_HANDLERS:
        for each in call.tracer.calls_named(call.unit, name):
            inside = folder_inside(each.unit, ("pages", "src/pages", "app", "src/app"))
            if stated := each.argument(2).entry("basePath"):
                return paths(stated)[0]
            if inside is not None and name == "createNextRouter":
                return route_of("", inside)
    return ""


def _routes_at(given: Term) -> Routes:
    """Of a contract or of a part of it, such as `contract.posts`."""
    if found := dict(_routes(given, (), "")):
        return found
    for whole, keys in member_paths(given, lambda each: each.external == f"{_CONTRACT}router"):
        inside = _routes(whole, (), "")
        found |= {own[len(keys) :]: route for own, route in inside if own[: len(keys)] == keys}
    return found


def _routes(
    contract: Term, keys: tuple[str, ...], prefix: str
) -> Iterator[tuple[tuple[str, ...], tuple[str, str]]]:
    for made in contract.origins() if len(keys) < MAX_DEPTH else []:
        if made.is_call and made.external.startswith(_CONTRACT):
            own = paths(made.argument(1).entry("pathPrefix"))[0]
            yield from _routes(made.argument(0), keys, prefix + own)
        elif methods := verbs(made.entry("method")):
            yield keys, (methods[0], from_colons(joined(prefix + paths(made.entry("path"))[0])))
        else:
            for key, inner in pairs_of(made):
                yield from _routes(inner, (*keys, key), prefix)
