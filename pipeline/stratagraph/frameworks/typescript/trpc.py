"""tRPC's routers. The outermost one lists the procedures of all that it holds."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.http import TRPC, Route, UnknownRoutes
from stratagraph.model.findings.shapes import Wire
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Module, Rules, Term, Tracer, Unit, exported, remembered
from stratagraph.rules.kits.file_routes import folder_inside, route_of
from stratagraph.rules.kits.records import pairs_of
from stratagraph.rules.kits.routes import Handler, handlers, joined, paths, verbs

rules = Rules()

_OWNER = r"@trpc/server\.initTRPC\b.*"
_ROUTER = lazy_pattern(rf"{_OWNER}\.(?:router|mergeRouters)")
_USUAL_NAMES = ("router", "createTRPCRouter", "createRouter", "mergeRouters")
_RESOLVERS = ("query", "mutation", "subscription")
_FILE_ROUTERS = ("pages", "src/pages", "app", "src/app")
_ADAPTERS = """
createExpressMiddleware createHTTPServer createHTTPHandler fetchRequestHandler createNextApiHandler
awsLambdaRequestHandler applyWSSHandler trpcServer"""
_OPENAPI_ADAPTERS = """
createOpenApiNextHandler createOpenApiFetchHandler createOpenApiExpressMiddleware
createOpenApiHttpHandler"""


class _Procedure(NamedTuple):
    names: tuple[str, ...]
    call: Term  # of `query`, `mutation` or `subscription`


@rules.on_call("router mergeRouters", owner=_OWNER)
def router(call: Term) -> Iterator[Route]:
    if call.op is not ex.Call or not _is_router(call) or not _is_outermost(call):
        return
    for names, procedure in _procedures(call, (), ()):
        for handler in handlers(procedure, procedure.argument(0)):
            handler = handler._replace(triggers=True)
            yield Route(TRPC, f"/{'.'.join(names)}", "trpc", *handler, declared=call.place)
            yield from _openapi_routes(call, procedure, handler)


@rules.on_call("query mutation", owner=_OWNER)
def shaped(procedure: Term) -> Iterator[Wire]:
    """Found in the procedure's own file, so that an edit does not redo those of every router."""
    from stratagraph.rules.shapes.finder import finder_of

    for handler in handlers(procedure, procedure.argument(0)):
        if not handler.place.is_test and not procedure.place.is_test:
            yield from finder_of(procedure.tracer).of_procedure(procedure, handler.place)


@rules.on_call(f"{_ADAPTERS} {_OPENAPI_ADAPTERS}")
def adapter(call: Term) -> Iterator[UnknownRoutes]:
    if "trpc" in call.external and folder_inside(call.unit, _FILE_ROUTERS) is None:
        for prefix in _mounts_of(call):
            yield UnknownRoutes(call.place, "tRPC answers for its procedures", prefix.rstrip("*"))


def _is_router(term: Term) -> bool:
    return term.is_call and _ROUTER.fullmatch(term.external) is not None


def _procedures(
    term: Term, names: tuple[str, ...], above: tuple[Term, ...]
) -> Iterator[_Procedure]:
    for made in _made(term):
        if made in above:
            continue
        if made.is_call and made.written in _RESOLVERS and names:
            yield _Procedure(names, made)
        for name, inner in _inside(made):
            yield from _procedures(inner, (*names, name) if name else names, (*above, made))


def _inside(made: Term) -> list[tuple[str, Term]]:
    """A router's entries. What is merged into it has no name."""
    if _is_router(made):
        return [("", each) for each in made.arguments]
    if made.op is not ex.RecordOf:
        return []
    return [(part.name if part.op is ex.Pair else "", part.inner) for part in made.parts]


def _made(term: Term) -> list[Term]:
    found = []
    for made in term.origins():
        is_lazy = made.is_call and made.external == "@trpc/server.lazy"
        found += _loaded(made) if is_lazy else [made]
    return found


def _loaded(lazy: Term) -> list[Term]:
    """`lazy(() => import("./a"))` and `lazy(() => import("./a").then((m) => m.aRouter))`."""
    tracer, found = lazy.tracer, []
    for loader in lazy.argument(0).functions():
        for result in (tracer.term(loader.unit, index) for index in loader.values):
            if result.written == "then":
                for picker in result.argument(0).functions():
                    found += [tracer.term(picker.unit, index) for index in picker.values]
            elif isinstance(module := result.argument(0).value, Module):
                for symbol in module.unit.children(f.FILE):
                    found += exported(tracer, module.unit, symbol.name)[1]
            else:
                found.append(result)
    return [made for each in found for made in each.origins() if _is_router(made)]


def _is_outermost(call: Term) -> bool:
    """A router that nothing holds is dead code, if another is plainly the one that is served."""
    names = tuple(dict.fromkeys((*_USUAL_NAMES, call.written)))
    found = [each for name in names for each in call.tracer.calls_named(call.unit, name)]
    outermost = _outermost(call.tracer, tuple(found))
    if call not in outermost:
        return False
    return _is_served(call) or not any(_is_served(e) for e in outermost if not e.place.is_test)


@remembered(on_cycle=())
def _outermost(tracer: Tracer, calls: tuple[Term, ...]) -> tuple[Term, ...]:
    routers = list(filter(_is_router, calls))
    held: set[tuple[Unit, int]] = set()
    pending = [each for each in routers if not each.place.is_test]
    for holder in pending:
        for made in (made for _, inner in _inside(holder) for made in _made(inner)):
            if (made.unit, made.index) not in held:
                held.add((made.unit, made.index))
                pending += [made] if made.op is ex.RecordOf else []
    return tuple([each for each in routers if (each.unit, each.index) not in held])


def _is_served(router: Term) -> bool:
    """Its type is given a name for clients, or an adapter takes it."""
    unit, tracer = router.unit, router.tracer
    for alias in unit.children(f.FILE):
        named = tracer.term(unit, alias.type).operands if alias.form == "alias" else []
        if any(router in each.origins() for each in named[:1]):
            return True
    calls = [call for name in _ADAPTERS.split() for call in tracer.calls_named(unit, name)]
    return any(router in call.argument(0).entry("router").origins() for call in calls)


def _openapi_routes(root: Term, procedure: Term, handler: Handler) -> Iterator[Route]:
    for link in procedure.chain():
        options = (
            dict(pairs_of(link.argument(0).entry("openapi"))) if link.written == "meta" else {}
        )
        is_enabled = "enabled" not in options or options["enabled"].constant != "false"
        if "path" in options and "method" in options and is_enabled:
            for base in _openapi_bases(root):
                route = joined(base, paths(options["path"])[0])
                for verb in verbs(options["method"]):
                    yield Route(verb, route, "trpc-openapi", *handler, declared=root.place)
            return


def _openapi_bases(root: Term) -> list[str]:
    names = _OPENAPI_ADAPTERS.split()
    calls = [call for name in names for call in root.tracer.calls_named(root.unit, name)]
    return list(dict.fromkeys(each for call in calls for each in _mounts_of(call))) or [""]


def _mounts_of(adapter: Term) -> list[str]:
    """The paths under which an adapter is served: its own option, a `use`, or its file's route."""
    if stated := adapter.argument(0).entry("endpoint", "basePath"):
        return paths(stated)
    for use in map(adapter.at, adapter.tracer.uses_in(adapter.unit).get("use", ())):
        if len(use.arguments) > 1 and adapter in use.argument(-1).origins():
            return paths(use.argument(0))
    return [route_of("", folder_inside(adapter.unit, _FILE_ROUTERS) or "").partition("/{*")[0]]
