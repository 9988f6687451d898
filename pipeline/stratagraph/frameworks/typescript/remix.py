"""Remix and React Router's framework mode: route modules, found by name or listed in routes.ts."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from stratagraph.model.findings.base import Finding
from stratagraph.model.findings.http import Route
from stratagraph.model.patterns import lazy_pattern
from stratagraph.projects.paths import child
from stratagraph.rules.api import (
    Rules,
    Term,
    Tracer,
    Unit,
    exported,
    is_known,
    source_file,
)
from stratagraph.rules.kits.file_routes import depends_on, folder_inside, served_by_export, unlisted
from stratagraph.rules.kits.route_syntax import from_colons
from stratagraph.rules.kits.routes import joined
from stratagraph.rules.model import ANY

rules = Rules()

_PACKAGES = ("@remix-run/dev", "@remix-run/react", "@remix-run/node", "@react-router/dev")
_MODULE = lazy_pattern(r"(.+)(?<!\.server)(?<!\.client)(?<!\.d)\.[jt]sx?")
_SEGMENT = lazy_pattern(r"(?:\[[^\]]*\]|[^./])+")
_LISTS = ("routes.ts", "routes.js")


@rules.on_file
def routes(tracer: Tracer, unit: Unit) -> Iterator[Finding]:
    if "routes" not in unit.path or not depends_on(tracer, unit, *_PACKAGES):
        return
    if unit.path.endswith(_LISTS) and folder_inside(unit, ("app", "src")) == "":
        for listed in exported(tracer, unit, "default")[1]:
            yield from _listed(listed, unit.folder, "", ())
    elif (route := _flat_route(unit)) and _reads_files(tracer, unit):
        yield from _served(tracer, unit, route)


def _reads_files(tracer: Tracer, unit: Unit) -> bool:
    """A routes.ts replaces the convention, unless it asks for it."""
    app = child(unit.project.folder if unit.project else "", "app")
    lists = [each for name in _LISTS if (each := source_file(tracer, child(app, name)))]
    asking = ("flatRoutes", "remixRoutesOptionAdapter", "autoRoutes")
    return not lists or any(name in tracer.uses_in(lists[0]) for name in asking)


def _flat_route(unit: Unit) -> str:
    """`orders.$id.tsx`, `orders.$id/route.tsx`, and remix-flat-routes' `orders+/$id.tsx`."""
    inside = folder_inside(unit, ["app/routes"])
    module = _MODULE.fullmatch(unit.path.rpartition("/")[2])
    if inside is None or module is None:
        return ""
    folders, name = list(filter(None, inside.split("/"))), module[1]
    if folders and not folders[-1].endswith("+"):
        if name not in ("route", "index"):
            return ""
        name = folders.pop()
    if not all(each.endswith("+") for each in folders) or name.startswith("__"):
        return ""
    segments = _SEGMENT.findall(".".join([*(each[:-1] for each in folders), name]))
    if folders and segments[-1:] == ["index"]:
        segments.pop()
    return joined(*(_segment(each) for each in segments if not each.startswith("_")), "")


def _segment(written: str) -> str:
    written = written.removesuffix("_")
    if parameter := re.fullmatch(r"(\(?)\$([\w-]*)\)?", written):
        return f"{{{parameter[2]}{'?' * len(parameter[1])}}}" if parameter[2] else "{*_}"
    written = re.sub(r"^\$(\w+)", r"{\1}", written.strip("()"))
    return re.sub(r"[\[\]]", "", written)


def _listed(listed: Term, folder: str, prefix: str, above: tuple[Term, ...]) -> Iterator[Finding]:
    for item in listed.items():
        name = item.external.removeprefix("@react-router/dev/routes.").removeprefix("relative.")
        if name not in ("route", "index", "layout", "prefix") or item in above:
            continue
        given = item.arguments
        path = prefix
        if name in ("route", "prefix") and given:
            path = joined(prefix, from_colons(f"/{given.pop(0).texts()[0]}"), "")
        if name in ("route", "index") and given and is_known(file := given[0].texts()[0]):
            unit = source_file(item.tracer, posixpath.normpath(child(folder, file)))
            if unit:
                yield from _served(item.tracer, unit, path or "/")
        if given and name != "index":
            yield from _listed(given[-1], folder, path, (*above, item))


def _served(tracer: Tracer, unit: Unit, route: str) -> Iterator[Finding]:
    # A page needs no loader, and an action takes every verb but GET.
    yield unlisted(tracer, unit, route, "a route module has this path")
    for verb, handler in served_by_export(tracer, unit, "loader", "GET"):
        yield Route(verb, route, "remix", *handler)
    for verb, handler in served_by_export(tracer, unit, "action", ANY):
        if verb != "GET":
            yield Route("POST" if verb == ANY else verb, route, "remix", *handler)
