"""Django's URL configuration, walked from its root as Django does."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from stratagraph.frameworks.python.django_ninja import ninja_routes
from stratagraph.frameworks.python.django_rest import router_routes
from stratagraph.frameworks.python.django_views import view_handlers
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import HOLE
from stratagraph.model.findings.http import Route, UnknownRoutes
from stratagraph.model.gaps import limited, within
from stratagraph.projects.paths import ancestors, child
from stratagraph.rules.api import (
    Module,
    Rules,
    Term,
    Tracer,
    Unit,
    language_resolver,
    remembered,
    source_file,
)
from stratagraph.rules.kits.route_syntax import from_angles, from_regex
from stratagraph.rules.kits.route_tables import rows
from stratagraph.rules.kits.routers import outside_tests
from stratagraph.rules.kits.routes import Handler, declared_by, library_classes

rules = Rules()

MAX_ROUTES = 20_000
MAX_DEPTH = 12
_UNLISTED = ""  # in place of a verb, for the routes of a library
_PATTERNS = "urlpatterns"
_STARTERS = ("execute_from_command_line", "get_wsgi_application", "get_asgi_application")


class _Served(NamedTuple):
    path: str
    verb: str
    handler: Handler
    has_formats: bool = False  # `/boats/` is also served as `/boats.json`
    name: str = ""  # for `reverse`, after its namespaces


@rules.on_file
def configured(tracer: Tracer, unit: Unit) -> Iterator[Route | UnknownRoutes]:
    for setting in unit.inside(f.FILE, "ROOT_URLCONF"):
        for value in setting.values:
            for root in _modules(tracer.term(unit, value)):
                yield from _routes(tracer, root)
    # An application with no site around it.
    if unit.inside(f.FILE, _PATTERNS) and not unit.is_test:
        includes = tuple(tracer.calls_named(unit, "include"))
        if not _has_site(tracer, unit, includes) and unit not in _included(tracer, includes):
            yield from _routes(tracer, unit)


@remembered(on_cycle={})
def paths_by_name(tracer: Tracer, viewer: Unit) -> dict[str, list[str]]:
    """The named routes of the sites around a file."""
    calls = (
        call for name in ("path", "re_path", "url") for call in tracer.calls_named(viewer, name)
    )
    units = dict.fromkeys(call.unit for call in calls)
    included = _included(tracer, tuple(tracer.calls_named(viewer, "include")))
    roots = [each for each in units if each not in included and each.inside(f.FILE, _PATTERNS)]
    return _named(tracer, tuple([e for e in roots if not e.is_test] or roots))


@remembered(on_cycle={})
def _named(tracer: Tracer, roots: tuple[Unit, ...]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for root in roots:
        for each in limited(_Walk(tracer).module(root, ()), MAX_ROUTES, "routes"):
            if each.name and HOLE not in each.path:
                found.setdefault(each.name, []).append(f"/{each.path.lstrip('/')}")
    return found


def _has_site(tracer: Tracer, unit: Unit, includes: tuple[Term, ...]) -> bool:
    calls = (call for name in _STARTERS for call in tracer.calls_named(unit, name))
    if any(not call.place.is_test for call in calls):
        return True
    near = [unit, *(call.unit for call in includes if not call.place.is_test)]
    folders = dict.fromkeys(folder for each in near for folder in ancestors(each.folder))
    for folder, name in product(folders, ("settings.py", "settings/base.py")):
        settings = source_file(tracer, child(folder, name))
        if settings and settings.inside(f.FILE, "ROOT_URLCONF"):
            return True
    return False


@remembered(on_cycle=frozenset())
def _included(tracer: Tracer, calls: tuple[Term, ...]) -> frozenset[Unit]:
    found: set[Unit] = set()
    for call in outside_tests(calls):
        for given in (call.argument(0), *call.argument(0).items()[:1]):
            found.update(_modules(given), {given.unit} - {call.unit})
    return frozenset(found)


def _routes(tracer: Tracer, root: Unit) -> Iterator[Route | UnknownRoutes]:
    declared = tracer.place_in(root, f.FILE, 1)
    walked = (e._replace(path=e.path.lstrip("/"), name="") for e in _Walk(tracer).module(root, ()))
    found = list(dict.fromkeys(limited(walked, MAX_ROUTES, "routes")))
    plain = set(found)
    for position, served in enumerate(found):
        path, verb, handler, has_formats, _ = served
        if verb == _UNLISTED:
            yield UnknownRoutes(declared, "a URL module that is not read is included", f"/{path}")
        # A site that may be set to run under a prefix is named as it runs with none.
        elif not path.startswith(HOLE) or served._replace(path=path[1:].lstrip("/")) not in plain:
            aliases = (f"/{path.rstrip('/')}.{{format}}",) * has_formats
            yield Route(
                verb, f"/{path}", "django", *handler, declared, (position,), aliases=aliases
            )


def _modules(term: Term) -> list[Unit]:
    """What a term is, or names."""
    values = [term.value]
    if not isinstance(term.value, Module):
        specifiers = [ex.ModuleRef(name) for name in term.texts()]
        values = [
            language_resolver(term.tracer, term.unit).eval_module(term.unit, each, f.NOTHING)
            for each in specifiers
        ]
    return [value.unit for value in values if isinstance(value, Module)]


class _Walk:
    """`above` holds the includes that led here, so that a cycle ends."""

    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer

    def module(self, unit: Unit, above: tuple[Term, ...]) -> Iterator[_Served]:
        values = [value for each in unit.inside(f.FILE, _PATTERNS) for value in each.values]
        seen: set[Term] = set()
        for index in [*unit.bound(_PATTERNS), *values]:
            yield from self.patterns(self.tracer.term(unit, index), above, seen)

    def patterns(self, term: Term, above: tuple[Term, ...], seen: set[Term]) -> Iterator[_Served]:
        if not term or term in seen:
            return
        seen.add(term)
        name = term.external.rpartition(".")[2] if term.is_call else ""
        if name in ("path", "re_path", "url") and term.external.startswith("django."):
            yield from self._pattern(term, name, above)
        elif name == "i18n_patterns":
            is_bare = term.argument(None, "prefix_default_language").constant == "False"
            for each in term.arguments:
                for served in self.patterns(each, above, seen):
                    yield served if is_bare else served._replace(path=f"{{language}}/{served.path}")
        elif _is_router(term):
            yield from (_Served(*each) for each in router_routes(term.receiver))
        elif term.written == "urls" and (operations := ninja_routes(term.receiver)):
            yield from (_Served(*each) for each in operations)
        elif name == "format_suffix_patterns":
            for served in self.patterns(term.argument(0), above, seen):
                yield served._replace(has_formats=True)
        else:
            for part in self._parts(term, name):
                yield from self.patterns(part, above, seen)

    def _parts(self, term: Term, name: str) -> list[Term]:
        if term.op in (ex.ListOf, ex.TupleOf):
            return [*term.parts, *self._added_to(term)]
        if term.op is ex.Spread:
            return [term.inner]
        if ex.is_binary(term.expression, "+"):
            return term.parts
        if name in ("list", "tuple"):
            return term.arguments[:1]
        return self.tracer.step(term)

    def _added_to(self, listed: Term) -> Iterator[Term]:
        uses = self.tracer.uses_in(listed.unit)
        for index in sorted(at for n in ("append", "extend", "insert") for at in uses.get(n, ())):
            call = listed.at(index)
            if call.is_call and listed in _first_lists(call.receiver):
                yield call.argument(-1)

    def _pattern(self, call: Term, name: str, above: tuple[Term, ...]) -> Iterator[_Served]:
        if call in above or not within(len(above), MAX_DEPTH, "nested includes"):
            return
        for row in rows(call):
            texts = row.paths(call.argument(0, "route", "regex"))
            if name == "path":
                prefixes = list(map(from_angles, texts))
            else:
                prefixes = [route for text in texts for route in from_regex(text)]
            view = row.term(call.argument(1, "view"))
            own = row.paths(call.argument(3, "name"))[0]
            for prefix, served in product(prefixes, self._target(call, view, (*above, call))):
                yield served._replace(path=prefix + served.path, name=own or served.name)

    def _target(self, call: Term, view: Term, above: tuple[Term, ...]) -> Iterator[_Served]:
        includes = [each for each in view.origins() if each.is_call and each.written == "include"]
        for include in includes:
            given = include.argument(0, "arg")
            namespace = include.argument(1, "namespace")
            if given.op is ex.TupleOf and len(given.parts) == 2:  # with the application's name
                given, namespace = given.operands[0], namespace or given.operands[1]
            modules = _modules(given)
            for unit in modules:
                names = [v for each in unit.inside(f.FILE, "app_name") for v in each.values]
                own = self.tracer.term(unit, names[0] if names else f.NOTHING)
                yield from _in_namespace(namespace or own, self.module(unit, above))
            if not modules:
                yield from _in_namespace(namespace, self._listed(call, given, above))
        if view.op is ex.TupleOf or view.written == "urls":
            yield from self._listed(call, view, above)
        elif not includes:
            yield from (_Served("", *each) for each in view_handlers(call, view))

    def _listed(self, call: Term, given: Term, above: tuple[Term, ...]) -> list[_Served]:
        found = list(self.patterns(given, above, set()))
        return found or [_Served("", _UNLISTED, declared_by(call))]


def _in_namespace(namespace: Term, found: Iterable[_Served]) -> Iterator[_Served]:
    start = f"{namespace.texts()[0]}:" if namespace else ""
    return (each._replace(name=each.name and start + each.name) for each in found)


def _first_lists(term: Term) -> list[Term]:
    """The literals that a list began as."""
    found = term.origins()
    for each in found:
        if ex.is_binary(each.expression, "+"):
            found += [one for one in each.operands[0].origins() if one not in found]
    return found


def _is_router(term: Term) -> bool:
    if term.written not in ("urls", "get_urls") or not term.receiver:
        return False
    return any(
        name.startswith("rest_framework") and name.endswith("Router")
        for made in term.receiver.origins()
        for name in library_classes(made)
    )
