"""Next.js: the routes of both its routers, the rewrites in its settings, and server actions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import HOLE, Finding
from stratagraph.model.findings.http import ACTION, Forward, Route, UnknownRoutes
from stratagraph.model.patterns import lazy_pattern
from stratagraph.projects.paths import child
from stratagraph.rules.api import (
    Rules,
    Term,
    Tracer,
    Unit,
    is_known,
    remembered,
    source_file,
)
from stratagraph.rules.kits.file_routes import (
    depends_on,
    folder_inside,
    route_of,
    served_by_export,
    unlisted,
)
from stratagraph.rules.kits.gateways import path_pattern, to_template
from stratagraph.rules.kits.route_syntax import from_colons
from stratagraph.rules.kits.routes import handler_at, joined
from stratagraph.rules.kits.urls import origin_of
from stratagraph.rules.model import ANY, VERBS

rules = Rules()

_SETTINGS = [f"next.config.{suffix}" for suffix in ("js", "mjs", "ts", "mts", "cjs")]
_FILE = lazy_pattern(r"(.+?)(?<!\.d)\.[cm]?[jt]sx?")
_STATIC_FILES = r"^/_next/|\.\w+$"
_PARAMETER = lazy_pattern(r"\{\*?(\w+)[^{}]*\}")


class _Settings(NamedTuple):
    base: str = ""
    rewrites: tuple[tuple[str, str], ...] = ()  # each source and destination, as a Route has them


@rules.on_file
def routes(tracer: Tracer, unit: Unit) -> Iterator[Finding]:
    if not depends_on(tracer, unit, "next"):
        return
    yield from _actions(tracer, unit)
    name = unit.path.rpartition("/")[2]
    if name in _SETTINGS:
        yield from _forwards(tracer, unit)
    elif file := _FILE.fullmatch(name):
        yield from _of_app_router(tracer, unit, file[1])
        yield from _of_pages_router(tracer, unit, file[1])


def _of_app_router(tracer: Tracer, unit: Unit, name: str) -> Iterator[Finding]:
    inside = folder_inside(unit, ("app", "src/app")) if name in ("route", "page") else None
    if inside is None or "/_" in f"/{inside}":  # a private folder
        return
    route = route_of("", inside.replace("%5F", "_"))
    if name == "page":
        yield _page(tracer, unit, route)
    else:
        yield from _routes(tracer, unit, route, {verb: verb for verb in VERBS})


def _of_pages_router(tracer: Tracer, unit: Unit, name: str) -> Iterator[Finding]:
    inside = folder_inside(unit, ("pages", "src/pages"))
    if inside is None:
        return
    route = route_of("", inside, "" if name == "index" else name)
    if f"{route}/".startswith("/api/"):
        yield from _routes(tracer, unit, route, {"default": ANY})
    else:
        yield _page(tracer, unit, route)


def _page(tracer: Tracer, unit: Unit, route: str) -> UnknownRoutes:
    whole = joined(_settings(tracer, _home(unit)).base, route)
    return unlisted(tracer, unit, whole, "a page has this path")


def _routes(tracer: Tracer, unit: Unit, route: str, exports: dict[str, str]) -> Iterator[Route]:
    base, rewrites = _settings(tracer, _home(unit))
    aliases = tuple([joined(base, each) for each in _rewritten_to(route, rewrites)])
    for name, verb in exports.items():
        for method, handler in served_by_export(tracer, unit, name, verb):
            file, whole = tracer.place_in(unit, f.FILE, 1), joined(base, route)
            yield Route(method, whole, "nextjs", *handler, declared=file, aliases=aliases)


def _rewritten_to(route: str, rewrites: tuple[tuple[str, str], ...]) -> Iterator[str]:
    """The sources whose destination is that route, with the route's own segments filled in."""
    for source, destination in rewrites:
        if destination.startswith("/") and (found := re.match(path_pattern(destination), route)):
            values = found.groupdict("")
            yield _PARAMETER.sub(lambda each: values.get(f"p_{each[1]}", each[0]), source)  # noqa: B023


def _forwards(tracer: Tracer, unit: Unit) -> Iterator[Finding]:
    place, home = tracer.place_in(unit, f.FILE, 1), _home(unit)
    yield UnknownRoutes(place, "it may be a static file", pattern=_STATIC_FILES)
    base, rewrites = _settings(tracer, home)
    for position, (source, destination) in enumerate(rewrites):
        if destination.startswith("/"):
            yield unlisted(tracer, unit, joined(base, source), "a rewrite has this path")
        else:
            pattern, target = path_pattern(joined(base, source)), origin_of(destination)
            rewrite = to_template(pattern, destination[len(target) :] or "/")
            yield Forward(unit.path, home, pattern, target or HOLE, (rewrite,), (position,))


def _home(unit: Unit) -> str:
    return unit.project.folder if unit.project else ""


@remembered(on_cycle=_Settings())
def _settings(tracer: Tracer, home: str) -> _Settings:
    """Plugins wrap the object in many ways, so its entries are found wherever they stand."""
    unit = next(filter(None, (source_file(tracer, child(home, name)) for name in _SETTINGS)), None)
    if unit is None:
        return _Settings()
    base, rewrites = "", []
    for _, pair in unit.whole().each(ex.Pair):
        value = tracer.term(unit, pair.value)
        if pair.name == "basePath" and len(texts := value.texts()) == 1 and is_known(texts[0]):
            base = texts[0]
        elif pair.name == "rewrites":
            rewrites += list(_rewrites(value))
    return _Settings(base, tuple(rewrites))


def _rewrites(function: Term) -> Iterator[tuple[str, str]]:
    for symbol in function.functions():
        for index in symbol.values:
            given = function.tracer.term(symbol.unit, index)
            phases = [given.entry(name) for name in ("beforeFiles", "afterFiles", "fallback")]
            for item in (item for listed in (given, *phases) for item in listed.items()):
                for source in filter(is_known, item.entry("source").texts()):
                    for destination in item.entry("destination").texts():
                        yield from_colons(source), from_colons(destination.partition("?")[0])


def _actions(tracer: Tracer, unit: Unit) -> Iterator[Route]:
    """The functions with a "use server" directive, and the exports of a file with one."""
    for name in unit.data().get("server_actions", ()):
        named = [*unit.named(f"action {name}"), *unit.named(name)]
        if named:
            yield Route(ACTION, f"/{name}", "nextjs", *handler_at(tracer, named[0]))
