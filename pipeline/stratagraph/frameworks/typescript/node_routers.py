"""The routers of Express, Fastify and Koa, and how each is mounted."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.gaps import within
from stratagraph.model.patterns import lazy_pattern
from stratagraph.projects.paths import below
from stratagraph.rules.api import (
    Module,
    Symbol,
    Term,
    Tracer,
    Unit,
    external_name,
    language_resolver,
    layout_of,
    remembered,
)
from stratagraph.rules.kits.route_syntax import from_colons
from stratagraph.rules.kits.route_tables import Row
from stratagraph.rules.kits.routers import Made, Mount, Prefix, Routers, mounted_at
from stratagraph.rules.kits.routes import joined, paths
from stratagraph.rules.model import VERBS

MAX_WRAPPERS = 8
ADDING = (*(verb.lower() for verb in VERBS), "all", "del")
_MAKERS = {
    "express": re.compile(r"express(?:-promise-router)?(?:\.default)?(\.Router)?"),
    "fastify": re.compile(r"fastify(?:\.default|\.[fF]astify)?()"),
    "koa": re.compile(r"(?:@koa/router|koa-router|koa)(?:\.default|\.Router)?()"),
}
_TYPES = {
    "express": re.compile(r"express[\w-]*(?:\.default)?\.(?:Express|Application|I?Router)"),
    "fastify": re.compile(r"fastify\.Fastify(?:Instance|Plugin\w*\.<0>)"),
    "koa": _MAKERS["koa"],
}
_KEEPING = ("use", "register", "routes", "middleware", "withTypeProvider", "addHook", "param")
_KOA_MOUNT = ("koa-mount", "koa-mount.default")
_ROUTER_NAMES = lazy_pattern(r"app|router|server|api|fastify|instance", re.I)


class NodeRouters(Routers):
    mounting_calls = ("use", "register")
    first_wins = ("express", "koa")
    ignoring_case = ("express", "koa")

    def made(self, call: Term) -> Made | None:
        name = call.external
        for framework, maker in _MAKERS.items():
            if found := maker.fullmatch(name):
                prefixes = _koa_prefixes(call) if framework == "koa" else [""]
                return Made(framework, tuple(prefixes), bool(found[1]))
        return None

    def derived(self, call: Term) -> tuple[Term, Term] | None:
        name = call.written
        if name == "route" and call.argument(0).op is not ex.RecordOf:
            return call.receiver, call.argument(0)
        if name in (*_KEEPING, *ADDING, "route", "prefix"):
            return call.receiver, call.at(f.NOTHING)
        return None

    def mounts(self, call: Term, row: Row) -> Iterable[Mount]:
        if call.written == "register":
            plugin, prefix = row.term(call.argument(0)), call.argument(1).entry("prefix")
            return [
                mount._replace(is_group=True)
                for function, is_shared in _plugins(plugin)
                # What fastify-plugin wraps shares its parent's scope, and takes no prefix.
                for mount in mounted_at(call, row, function, call.at(0) if is_shared else prefix)
            ]
        given, prefix = call.arguments, call.at(f.NOTHING)
        if len(given) == 1 and given[0].is_call and given[0].external in _KOA_MOUNT:
            given = given[0].arguments
        if len(given) > 1 and _is_path(row.term(given[0])):
            prefix, *given = given
        children = [child for each in given for child in _required(row.term(each))]
        return [mount for child in children for mount in mounted_at(call, row, child, prefix)]

    def framework_of(self, term: Term) -> str:
        name = external_name(term.value)
        return next((each for each, kind in _TYPES.items() if kind.fullmatch(name)), "")

    def callers(self, tracer: Tracer, function: Symbol) -> Iterable[Term]:
        """An exported function is called by any name, or none: `require("./routes")(app)`."""
        hosts = [
            call.unit
            for name in ("use", "listen", "express", "Router")
            for call in tracer.calls_named(function.unit, name)
        ]
        handed = [
            call
            for unit in dict.fromkeys(hosts)
            for call in _calls_by_function(tracer, unit).get(function, ())
        ]
        return dict.fromkeys([*tracer.callers(function), *handed])

    def loaded(self, parameter: Term) -> list[Prefix]:
        unit = parameter.unit
        function = parameter.function
        declared = function.parameters[parameter.position]
        if found := list(self._autoloaded(parameter.tracer, function)):
            return found
        if declared.type or not _ROUTER_NAMES.fullmatch(declared.name):
            return []
        layout = layout_of(parameter.tracer)
        used = [name for name in ("express", "fastify") if layout.uses_package(unit.project, name)]
        return [Prefix(name) for name in used[-1:]]

    def template(self, framework: str, parts: tuple[str, ...]) -> str:
        return from_colons(joined(*parts))

    def _autoloaded(self, tracer: Tracer, plugin: Symbol) -> Iterator[Prefix]:
        unit = plugin.unit
        for call in tracer.calls_named(unit, "register", "own"):
            if "autoload" not in call.argument(0).external:
                continue
            options = call.argument(1)
            given = options.entry("dir").origins()[0]
            steps = [each.constant for each in given.arguments if each.op is ex.String]
            folder = posixpath.normpath(posixpath.join(call.unit.folder, *steps))
            if steps and (inside := below(unit.path, folder)) is not None:
                own = re.sub(r"(^|/)_(\w+)", r"\1:\2", posixpath.dirname(inside))
                if options.entry("dirNameRoutePrefix").op is ex.Literal:
                    own *= options.entry("dirNameRoutePrefix").constant != "false"
                for setting in unit.inside(f.FILE, "autoPrefix"):
                    own = paths(tracer.term(unit, next(iter(setting.values), f.NOTHING)))[0]
                for prefix in paths(options.entry("options").entry("prefix")):
                    yield Prefix("fastify", (prefix, own), (), call.place)


def _required(term: Term) -> list[Term]:
    """What `require("./x")` gives, where that is a variable."""
    held = term.symbol if term.op is ex.ModuleRef else None
    if held is None or held.kind != f.FIELD:
        return [term]
    return [term.tracer.term(held.unit, value) for value in held.values]


def _is_path(term: Term) -> bool:
    makings = [made for item in term.items() for made in item.origins(callers=True)]
    if any(made.op in (ex.String, ex.Concat, ex.Literal, ex.Binary) for made in makings):
        return True
    return any(text.startswith("/") for text in term.texts())


def _koa_prefixes(made: Term) -> list[str]:
    for index in made.tracer.uses_in(made.unit).get("prefix", ()):
        call = made.at(index)
        if call.is_call and made in call.receiver.origins():
            return paths(call.argument(0))
    return paths(made.argument(0).entry("prefix"))


def _plugins(given: Term, depth: int = 0) -> Iterator[tuple[Term, bool]]:
    for made in given.origins() if within(depth, MAX_WRAPPERS, "wrappers of a plugin") else ():
        if made.is_call and made.external.startswith("fastify-plugin"):
            yield made.argument(0), True
        elif made.is_call and made.written == "resolve":  # `import("./plugin")`
            yield from _plugins(made.argument(0), depth + 1)
        elif isinstance(module := made.value, Module):
            for unit, index in language_resolver(made.tracer, made.unit).exported_expressions(
                module.unit, "default"
            ):
                yield from _plugins(made.tracer.term(unit, index), depth + 1)
        else:
            yield made, False


@remembered(on_cycle={})
def _calls_by_function(tracer: Tracer, unit: Unit) -> dict[Symbol, list[Term]]:
    found: dict[Symbol, list[Term]] = {}
    for index, expression in enumerate(unit.whole().expressions):
        if type(expression) is ex.Call and expression.arguments:
            call = tracer.term(unit, index)
            is_bare = call.callee.op is not ex.Member or call.written == "default"
            if is_bare and (function := call.symbol):
                found.setdefault(function, []).append(call)
    return found
