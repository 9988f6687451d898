"""Go's routers, which are mounted in each other: net/http, chi, Gin, Echo, gorilla and web.go."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.gaps import within
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Term, external_name, member_of
from stratagraph.rules.kits.route_syntax import from_colons, from_regex
from stratagraph.rules.kits.route_tables import Row
from stratagraph.rules.kits.routers import Made, Mount, Prefix, Routers, mounted_at
from stratagraph.rules.kits.routes import joined, library_classes, paths
from stratagraph.rules.model import VERBS

_PACKAGES = {
    "net/http": (r"net/http", "NewServeMux ServeMux DefaultServeMux"),
    "chi": (r"github\.com/(?:go-chi|pressly)/chi(?:/v\d+)?", "NewRouter NewMux Router Mux"),
    "gin": (r"github\.com/gin-gonic/gin", "New Default Engine RouterGroup IRouter IRoutes"),
    "echo": (r"github\.com/labstack/echo(?:/v\d+)?", "New Echo Group"),
    "fiber": (r"github\.com/gofiber/fiber(?:/v\d+)?", "New App Router Group"),
    "gorilla": (r"github\.com/gorilla/mux", "NewRouter Router"),
    "httprouter": (r"github\.com/julienschmidt/httprouter", "New Router"),
    "web.go": (r"github\.com/hoisie/web", "NewServer Server"),
}
_ROUTERS = {
    name: re.compile(rf"{package}\.(?:{'|'.join(types.split())})")
    for name, (package, types) in _PACKAGES.items()
}
_DEFAULTS = {"net/http": "net/http", "github.com/hoisie/web": "web.go"}
_EMBEDDED = ("API", "Router", "Mux", "Engine", "RouterGroup", "Echo", "Group")  # in a struct
_PREFIXING = ("Group", "Route", "RouteChain", "PathPrefix", "Path")
_KEEPING = lazy_pattern(
    "Use|With|Subrouter|NewRoute|Methods|Name|Host|Schemes|Headers(?:Regexp)?|Queries|MatcherFunc"
    "|StrictSlash|SkipClean|UseEncodedPath"
)
MAX_WRAPPERS = 16


class GoRouters(Routers):
    mounting_calls = ("Mount", "Route", "Group", "Handle", "Handler", "StripPrefix", "Use")
    first_wins = ("gorilla", "fiber", "web.go")
    refusing_head = ("chi", "gin", "echo", "gorilla", "httprouter")
    ignoring_case = ("fiber",)

    def made(self, call: Term) -> Made | None:
        framework = _framework_named(call.external)
        return Made(framework) if framework else None

    def derived(self, call: Term) -> tuple[Term, Term] | None:
        nothing = call.at(f.NOTHING)
        if call.op is ex.New and (embedded := call.argument(None, *_EMBEDDED)):
            return embedded, nothing
        if call.written in _PREFIXING:
            prefix = call.argument(0)
            return call.receiver, nothing if prefix.functions() else prefix
        is_chained = call.written.upper() in VERBS and "gofiber" in call.external
        return (call.receiver, nothing) if is_chained or _KEEPING.fullmatch(call.written) else None

    def mounts(self, call: Term, row: Row) -> Iterable[Mount]:
        name, last = call.written, call.argument(-1)
        if name == "Use":  # Fiber 3 mounts an application so
            is_mount = "gofiber" in call.external and self._kind(last) == "fiber"
            prefix = call.argument(0 if len(call.arguments) > 1 else None)
            return mounted_at(call, row, last, prefix) if is_mount else []
        if name in ("Route", "Group"):
            prefix = call.argument(0) if name == "Route" else call.at(f.NOTHING)
            is_group = name == "Route" or len(call.arguments) == 1
            return [m._replace(is_group=is_group) for m in mounted_at(call, row, last, prefix)]
        callers = _handing(call) if name == "Mount" else [call]
        return [mount for each in callers for mount in self._passed_on(each, row)]

    def _passed_on(self, call: Term, row: Row) -> list[Mount]:
        found: list[Mount] = []
        name = call.written
        handler = call if name == "StripPrefix" else row.term(call.argument(-1))
        for router, stripped in self.routers_in(handler):
            # chi passes on the rest of the path, but only to its own routers.
            if name == "Mount" and not stripped and self._kind(router) in ("chi", "fiber"):
                found += mounted_at(call, row, router, call.argument(0))
            elif stripped and name == "StripPrefix":
                found.append(Mount(call, call.at(f.NOTHING), router, [joined(*stripped)]))
            elif not stripped and self._kind(call.receiver) == "net/http":
                found.append(Mount(call, call.receiver, router, [""]))
        return found

    def routers_in(self, handler: Term, depth: int = 0) -> Iterator[tuple[Term, list[str]]]:
        """The routers inside a handler's middleware, each with what is stripped before it."""
        if not handler or not within(depth, MAX_WRAPPERS, "wrappers of a handler"):
            return
        if self._kind(handler):
            yield handler, []
            return
        is_strip = handler.is_call and handler.external == "net/http.StripPrefix"
        stripped = paths(handler.argument(0))[:1] if is_strip else []
        wrapped = handler.arguments if handler.is_call else []
        if handler.written == "ServeHTTP":
            wrapped = [handler.receiver]
        held = _embedded(handler)
        for layer in [held] if held else [wrapped, handler.tracer.step(handler)]:
            found = [each for inner in layer for each in self.routers_in(inner, depth + 1)]
            if found:
                yield from ((router, stripped + below) for router, below in found)
                return

    def loaded(self, parameter: Term) -> list[Prefix]:
        """Its function is put in a list, and a loop beside that list calls each with a router."""
        tracer, unit = parameter.tracer, parameter.unit
        found = []
        for call in map(parameter.at, tracer.owners(unit)) if self.framework_of(parameter) else ():
            if call.is_call and call.symbol and call.argument(-1).symbol is parameter.function:
                keeper = call.symbol.unit
                for run in (tracer.term(keeper, at) for at in tracer.uses_in(keeper).get("", ())):
                    if run.is_call and run.callee.op in (ex.Element, ex.Part):
                        given = run.argument(parameter.position)
                        found += self.prefixes(given) if given != parameter else []
        return found

    def framework_of(self, term: Term) -> str:
        if term.op is ex.ModuleRef or term.op is ex.Name:
            package = external_name(term.value)
            if package in _DEFAULTS:
                return _DEFAULTS[package]
        names = [external_name(term.value), *library_classes(term)]
        return next(filter(None, map(_framework_named, names)), "")

    def template(self, framework: str, parts: tuple[str, ...]) -> str:
        # Echo puts nothing between a group's prefix and a path.
        route = joined("".join(parts)) if framework == "echo" else joined(*parts)
        if framework == "web.go":
            return from_regex(route)[0]
        if framework == "net/http":
            return re.sub(r"\{(\w+)\.\.\.\}", r"{*\1}", route).removesuffix("{$}")
        if framework in ("chi", "gorilla"):
            route = re.sub(r"\{(\w+):\.[*+]\}", r"{*\1}", route)
            return re.sub(r"/\*$", "/{*_}", route)
        if framework == "fiber":  # `:id<int>` has a constraint, and `+` takes the rest
            route = re.sub(r"/\+$", "/*", re.sub(r"(?<=\w)<[^/]*>", "", route))
        return from_colons(route)

    def _kind(self, term: Term, depth: int = 0) -> str:
        for made in term.origins() if term and depth < MAX_WRAPPERS else ():
            derived = self.derived(made) if made.is_call else None
            if kind := self._kind(derived[0], depth + 1) if derived else self.framework_of(made):
                return kind
        return ""


def _handing(mount: Term) -> Iterable[Term]:
    """A mount in a helper, once for each caller that hands the helper a router."""
    given = mount.argument(-1).origins()[0]
    return (
        mount.supplied(lambda each: each.argument(-1)) if given.op is ex.ParameterRef else [mount]
    )


def _embedded(handler: Term) -> list[Term]:
    """What is put in a struct's `http.Handler` or router, whose ServeHTTP the struct then has."""
    own, tracer = handler.type, handler.tracer
    if own is None or member_of(tracer, own, "ServeHTTP"):
        return []
    fields = (member_of(tracer, own, name) for name in ("Handler", "Router", "Mux", "ServeMux"))
    return [value for field in fields if field for value in tracer.written_to(field, None)]


def _framework_named(name: str) -> str:
    return next((each for each, pattern in _ROUTERS.items() if pattern.fullmatch(name)), "")
