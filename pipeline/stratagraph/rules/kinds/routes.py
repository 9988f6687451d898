"""The rows for served routes, and for the routers, groups and mounts that lead to them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product

from msgspec.structs import replace

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.http import Route, UnknownRoutes
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Symbol, Term, Tracer, is_null, member_of, outside_bases, owner_of
from stratagraph.rules.kinds.adder import Adder, last_name
from stratagraph.rules.kinds.prefixes import ClassPrefixes, bases
from stratagraph.rules.kits.clients import named_verb
from stratagraph.rules.kits.route_syntax import SYNTAXES
from stratagraph.rules.kits.route_tables import Row
from stratagraph.rules.kits.routers import Made, Mount, Prefix, Routers, in_context, mounted_at
from stratagraph.rules.kits.routes import (
    Handler,
    decorated_by,
    default_export,
    handler_at,
    handlers,
    joined,
    library_classes,
    paths,
    setting_of,
    verb_methods,
    verbs,
)
from stratagraph.rules.kits.selectors import first, select
from stratagraph.rules.libraries import ANY_OWNER, is_owned
from stratagraph.rules.model import ANY, VERBS, Declaration
from stratagraph.rules.registry import Condition
from stratagraph.rules.schema import is_qualified

_OWN_VERB = lazy_pattern(r"(?!ALL$)[A-Z]+(?:-[A-Z]+)*")  # such as PURGE

Served = list[tuple[str, Handler]]
Fitting = list[tuple[Callable[[Term], bool], Adder]]


def add(adder: Adder) -> None:
    """A framework's routes share its routers, so all are added with the first."""
    routes = adder.siblings("route")
    if not routes or routes[0].row is not adder.row:
        return
    routers = _RowRouters(adder)
    adder.rules.serving.append(adder.library)
    for each in routes:
        rule = _RouteRow(each, routers)
        each.on_call_or_annotation(rule.called, rule.annotated, rule.proof)
        each.put(each.rules.calls, each.row.annotation, rule.applied, lambda _: [])
    for each in adder.siblings("mount"):
        each.on_call(routers.mounted_unseen, partial(_by_router, each))


def _by_router(adder: Adder, name: str) -> list[Condition]:
    """A method of a router needs no proof of its own: it counts if its router is found."""
    return adder.proof(name) if is_qualified(name) or adder.row.owner else []


def _by_class(adder: Adder, name: str) -> list[Condition]:
    row = replace(adder.row, proof="resolved") if adder.row.proof == "traced" else adder.row
    return adder._replace(row=row).proof(name)


def _fitting(rows: list[Adder], proof: Callable[[Adder, str], list[Condition]]) -> Fitting:
    return [(each.fitting(each.row.call, partial(proof, each)), each) for each in rows]


class _RowRouters(Routers):
    """The routers of one framework."""

    def __init__(self, adder: Adder) -> None:
        self.name, self._library = adder.framework.name, adder.library
        self.makers = _fitting(adder.siblings("router"), _by_class)
        self._groups = _fitting(adder.siblings("group"), _by_router)
        self._mounts = _fitting(adder.siblings("mount"), _by_router)
        names = (name for _, each in self._mounts for name in each.row.call)
        self.mounting_calls = tuple(dict.fromkeys(map(last_name, names)))
        self.style = next((each.row for _, each in self.makers), adder.row)

    def made(self, call: Term) -> Made | None:
        if (row := self._row_for(call, self.makers)) is None:
            return None
        prefix = first(call, row.prefix)
        prefixes = ("",) if is_null(prefix) else tuple(paths(prefix))
        optional = tuple(filter(None, paths(first(call, row.optional_prefix))))
        return Made(self.name, prefixes, row.needs_mount, optional)

    def _row_for(self, call: Term, rows: Fitting) -> Declaration | None:
        """A class of the project counts as the library's class that it derives from."""
        for fits, each in rows:
            if fits(call):
                return each.row
        own = call.symbol
        for base in outside_bases(call.tracer, own) if own and own.kind == f.TYPE else []:
            for _, each in rows:
                if self._is_named(call, base, each.row) and each.passes_guards(call):
                    return each.row
        return None

    def _is_named(self, near: Term, resolved: str, row: Declaration) -> bool:
        return resolved in row.call or (
            last_name(resolved) in row.call
            and is_owned(resolved, row.owner or ANY_OWNER)
            and self._library.has_name(near.tracer, near.unit, resolved)
        )

    def derived(self, call: Term) -> tuple[Term, Term] | None:
        row = self._row_for(call, self._groups)
        return (first(call, row.router), first(call, row.prefix)) if row else None

    def mounts(self, call: Term, row: Row) -> Iterable[Mount]:
        for fits, each in self._mounts:
            if fits(call):
                rule = each.row
                prefix = first(call, rule.prefix)
                for child in _unloaded(select(call, rule.child)):
                    for mount in mounted_at(call, row, child, prefix):
                        yield mount._replace(
                            parent=first(mount.call, rule.router),
                            replaces=rule.replaces_prefix and bool(prefix),
                            is_group=rule.callback,
                        )

    def mounted_unseen(self, call: Term) -> Iterator[UnknownRoutes]:
        """A library's router or application that is mounted has routes of its own."""
        for mount in self.mounts(call, Row()):
            made = [each for each in mount.child.origins() if each.external]
            if any(not (each.is_call and (self.made(each) or self.derived(each))) for each in made):
                for above, own in product(self.prefixes(mount.parent), mount.prefixes):
                    if own or not mount.is_group:
                        reason = f"{made[0].written} is mounted, and adds routes"
                        yield UnknownRoutes(call.place, reason, joined(*above.parts, own))

    def framework_of(self, term: Term) -> str:
        for name in library_classes(term):
            for _, each in self.makers:
                is_typed = each.row.types and re.fullmatch(each.row.types, name)
                if is_typed or self._is_named(term, name, each.row):
                    return self.name
        return ""


class _RouteRow:
    def __init__(self, adder: Adder, routers: _RowRouters) -> None:
        self._adder, self._row, self._routers = adder, adder.row, routers
        self._class_prefixes = ClassPrefixes(adder)
        self._fits_decorator = adder.fitting(adder.row.annotation, self.proof)

    def proof(self, name: str) -> list[Condition]:
        if not self._routers.makers:
            return self._adder.proof(name)
        otherwise = "it is not on a router that can be traced, or nothing mounts that router"
        on_router = Condition(
            lambda call, _: call.is_call and bool(self._prefixes(call)), otherwise
        )
        return [*_by_router(self._adder, name), on_router]

    def called(self, written: Term) -> Iterator[Route]:
        row = self._row
        for call, turn in in_context(written, first(written, row.route)):
            given = [turn.term(each) for each in select(call, row.handler or "-1")]
            served = [each for term in given for each in self._served_by(call, turn, term)]
            yield from self._routes(call, call, turn, served)

    def annotated(self, annotation: Term, symbol: Symbol) -> Iterator[Route]:
        tracer = annotation.tracer
        if symbol.kind == f.TYPE and self._row.class_views:
            served = self._of_view(tracer, symbol, self._stated_verbs(annotation, Row()))
        else:
            served = [(verb, handler_at(tracer, symbol)) for verb in self._verbs(annotation, Row())]
        above = self._class_prefixes.of(annotation, symbol)
        yield from self._routes(annotation, annotation, Row(), served, above)

    def applied(self, call: Term) -> Iterator[Route]:
        """A decorator that is called: `router.get("/a")(handler)`."""
        decorator = call.callee
        if decorator.is_call and self._fits_decorator(decorator):
            if self._routers.makers and not self._prefixes(decorator):
                return
            for each, turn in in_context(decorator, first(decorator, self._row.route)):
                site = each.at(call.index)
                served = self._served_by(each, turn, turn.term(site.argument(0)), site)
                yield from self._routes(site, each, turn, served)
        elif _is_returned(call) and self._fits_decorator(call):
            yield from self._returned(call)

    def _returned(self, decorator: Term) -> Iterator[Route]:
        """The project's own decorator hands on the library's: `return router.get(path)`."""
        for each, turn in in_context(decorator, first(decorator, self._row.route)):
            for function in decorated_by(each):
                handler = handler_at(each.tracer, function)
                served = [(verb, handler) for verb in self._verbs(each, turn)]
                yield from self._routes(each, each, turn, served)

    def _prefixes(self, call: Term) -> list[Prefix]:
        routers, router = self._routers, first(call, self._row.router)
        if not call.receiver:  # the method is kept in a variable: `get = app.get`
            router = router or call.callee.origins()[0].receiver
        if routers.makers:
            is_named = any(map(is_qualified, (*self._row.call, *self._row.annotation)))
            if not is_named or any(routers.made(o) for o in router.origins() if o.is_call):
                return routers.prefixes(router)
            if found := routers.prefixes(router):
                return found
        return [Prefix(routers.name)]

    def _routes(
        self, site: Term, call: Term, turn: Row, served: Served, above: Iterable[str] = ("",)
    ) -> Iterator[Route]:
        row, routers = self._row, self._routers
        own = [path for term in select(call, row.route) for path in turn.paths(term)] or [""]
        prefixes = [
            prefix._replace(parts=(base, *prefix.parts, middle))
            for base in bases(self._adder, call) or [""]
            for prefix in self._prefixes(call)
            for middle in above
        ]
        syntax = SYNTAXES[routers.style.syntax if row.syntax == "any" else row.syntax]
        is_ordered = row.first_wins or routers.style.first_wins
        ignores_case = row.ignores_case or routers.style.ignores_case
        for route in routers.routes(site, prefixes, own, served, is_ordered):
            for template in syntax(route.route):
                yield replace(
                    route,
                    route=template,
                    ignores_case=ignores_case,
                    aliases=tuple([each for alias in route.aliases for each in syntax(alias)]),
                    serves_head=not (row.refuses_head or routers.style.refuses_head),
                )

    def _served_by(self, call: Term, turn: Row, given: Term, site: Term | None = None) -> Served:
        views = list(_views(given)) if self._row.class_views else []
        if views:
            named = [verb for verb in VERBS if verb == call.written.upper()]
            stated = self._stated_verbs(call, turn) or named
            return [each for view in views for each in self._of_view(call.tracer, view, stated)]
        found = handlers(site or call, given)
        return [(verb, handler) for verb in self._verbs(call, turn) for handler in found]

    def _of_view(self, tracer: Tracer, view: Symbol, stated: list[str]) -> Served:
        """A class with a method for each verb, or with one method for all."""
        stated = stated or verbs(setting_of(tracer, view, "methods"))
        if served := verb_methods(tracer, view):
            return [each for each in served if not stated or each[0] in stated]
        methods = (member_of(tracer, view, name) for name in self._row.handler_methods)
        handler = handler_at(tracer, next(filter(None, methods), view), view)
        return [(verb, handler) for verb in stated or [self._row.default_method or ANY]]

    def _stated_verbs(self, call: Term, turn: Row) -> list[str]:
        method = self._row.method
        if isinstance(method, str) and method in (*VERBS, ANY):
            return [method]
        given = list(map(turn.term, select(call, method)))
        texts = [text for term in given for item in term.items() for text in item.texts()]
        return list(dict.fromkeys([*verbs(*given), *filter(_OWN_VERB.fullmatch, texts)]))

    def _verbs(self, call: Term, turn: Row) -> list[str]:
        return self._stated_verbs(call, turn) or named_verb(call, self._row.default_method or ANY)


def _unloaded(children: list[Term]) -> Iterator[Term]:
    """`import("./plugin")` stands for what that module exports by default."""
    for child in children:
        module = child.argument(0)  # such an import is lowered to `Promise.resolve(module)`
        is_import = child.written == "resolve" and module.op is ex.ModuleRef
        yield from (default_export(module) if is_import else []) or [child]


def _is_returned(call: Term) -> bool:
    owner = owner_of(call)
    return owner is not None and bool(owner.parameters) and call.index in owner.values


def _views(given: Term) -> Iterator[Symbol]:
    """The classes in `View`, `View.as_view()` and `guard(View.as_view())`."""
    for made in given.origins():
        if made.is_call and made.written == "as_view":
            yield from filter(None, (each.type for each in made.receiver.origins(callers=True)))
        elif made.is_call:
            for wrapped in made.arguments:
                if wrapped.is_call:
                    yield from _views(wrapped)
        elif made.symbol and made.symbol.kind == f.TYPE:
            yield made.symbol
