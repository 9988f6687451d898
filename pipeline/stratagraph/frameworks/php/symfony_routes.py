"""Symfony's routes: on controllers, and in YAML."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from stratagraph.frameworks.php.classes import class_name, classes_in, entries_of, method_of
from stratagraph.model import facts as f
from stratagraph.model.findings.http import Route
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Symbol, Term, Tracer, Unit, remembered
from stratagraph.rules.kits.deployments import documents
from stratagraph.rules.kits.routes import declarations, handler_at, paths, verbs
from stratagraph.rules.model import ANY, VERBS

rules = Rules()

_ROUTE = lazy_pattern(
    r"(Symfony\.Component\.Routing|Sensio\.Bundle)\..*\.Route"
    r"|FOS\.RestBundle\..*\.(Route|Get|Post|Put|Patch|Delete|Head|Options)"
)
_PARAMETER = lazy_pattern(r"\{!?(\w+)(?::[\w.]+)?(?:<(.*?)>)?(\?[^}]*)?\}")
MAX_IMPORTS = 5  # one behind another


@rules.on_file
def controllers(tracer: Tracer, unit: Unit) -> Iterator[Route]:
    for controller in classes_in(unit):
        if any(each.annotations for each in unit.symbols):
            yield from _annotated(tracer, controller)
        for path, method, route, methods in _configured(tracer).get(class_name(controller), ()):
            function = method_of(tracer, controller, method, f"{method}Action")
            if function and _is_in_project(path, unit):
                for prefix in _prefixes(tracer, unit, path):
                    yield from _routes(tracer, controller, function, prefix + route, methods, {})


def _annotated(tracer: Tracer, controller: Symbol) -> Iterator[Route]:
    shared, unit = _marks(tracer, controller), controller.unit
    lines = declarations(tracer, controller)
    marked = [(line[0], mark) for line in lines for mark in _marks(tracer, line[0])]
    starts = [path for mark in shared[:1] for path in _paths(mark)] or [""]
    if not marked and (invoke := method_of(tracer, controller, "__invoke")):
        marked, starts = [(invoke, mark) for mark in shared], [""]
    for function, mark in marked:
        methods = verbs(*(each.argument(None, "methods") for each in (*shared[:1], mark)))
        name = mark.external.rpartition(".")[2].upper()
        methods = [name] if name in VERBS else methods
        patterns = {
            key: value.texts()[0]
            for key, value in entries_of(mark.argument(None, "requirements"))
            if isinstance(key, str)
        }
        whole = [
            a + b + c
            for a in _prefixes(tracer, unit, unit.path)
            for b in starts
            for c in _paths(mark)
        ]
        for path in whole:
            yield from _routes(tracer, controller, function, path, methods, patterns)


def _marks(tracer: Tracer, symbol: Symbol) -> list[Term]:
    return [each for each in tracer.annotations(symbol) if _ROUTE.fullmatch(each.callee.external)]


def _paths(mark: Term) -> list[str]:
    """A route may have a path for each locale."""
    given = mark.argument(0, "path", "value")
    localized = [path for _, value in entries_of(given) for path in paths(value)]
    return [f"/{p}" if p[:1].isalpha() else p for p in localized or paths(given)]


def _routes(
    tracer: Tracer,
    controller: Symbol,
    function: Symbol,
    path: str,
    methods: list[str],
    patterns: dict[str, str],
) -> Iterator[Route]:
    optional = {each.name for each in function.parameters if each.flags & f.OPTIONAL}

    def parameter(found: re.Match[str]) -> str:
        name, pattern = found[1], found[2] or patterns.get(found[1], "")
        if pattern in (".*", ".+"):
            return f"{{*{name}}}"
        is_last_segment = found.end() == len(path) and path[: found.start()].endswith("/")
        if is_last_segment and (found[3] or name in optional):
            return f"{{{name}?}}"
        return f"{{{name}:int}}" if pattern == r"\d+" else f"{{{name}}}"

    template = re.sub("/+", "/", "/" + _PARAMETER.sub(parameter, path))
    for method in methods or [ANY]:
        yield Route(method, template, "symfony", *handler_at(tracer, function, controller))


@remembered(on_cycle={})
def _configured(tracer: Tracer) -> dict[str, list[tuple[str, str, str, list[str]]]]:
    """By class: the YAML file, the method, the route and its verbs."""
    found: dict[str, list[tuple[str, str, str, list[str]]]] = {}
    for document in documents(tracer, "symfony"):
        for controller, route, methods in document.data()["symfony"]["routes"]:
            owner, _, method = controller.lstrip("\\").partition("::")
            found.setdefault(owner, []).append(
                (document.path, method or "__invoke", route, methods)
            )
    return found


def _is_in_project(document: str, unit: Unit) -> bool:
    return document.startswith(posixpath.join(unit.project.folder if unit.project else "", ""))


def _prefixes(tracer: Tracer, viewer: Unit, path: str, depth: int = 0) -> list[str]:
    """What the YAML files that import a controller, or another such file, put before its routes."""
    found: dict[str, str] = {}
    longest = 0
    for document in documents(tracer, "symfony") if depth < MAX_IMPORTS else []:
        for resource, prefix in document.data()["symfony"]["imports"]:
            imported = posixpath.normpath(
                posixpath.join(document.folder, resource.partition("*")[0])
            )
            fits = f"{path}/".startswith(f"{imported}/") and document.path != path
            if fits and _is_in_project(document.path, viewer) and len(imported) >= longest:
                # A route that is imported again under its name replaces the earlier one.
                found = found if len(imported) == longest else {}
                longest = len(imported)
                for above in _prefixes(tracer, viewer, document.path, depth + 1):
                    found[above + "/" + prefix.strip("/")] = ""
    return list(found) or [""]
