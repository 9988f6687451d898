"""Decides which service implements each spec, and which of its operations the code lacks.

A spec is a service's own if that service has routes or handlers for a good part of it. Any other
is a copy of someone else's, unless it lies in a service whose routes are not read at all.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from stratagraph.binding.domain import Context
from stratagraph.binding.http import keys
from stratagraph.binding.http.endpoints import RPC, is_test_route
from stratagraph.binding.http.templates import template_of
from stratagraph.model.findings.base import HOLE, Place
from stratagraph.model.findings.http import SPEC, HttpFinding, Operation, OperationHandler, Route
from stratagraph.model.patterns import lazy_pattern

LEAST_SHARE = 0.25  # of a spec's operations, that its service has
ENOUGH_ALONE = 3  # with fewer operations in common, the service must have half of them
_PARAMETER = lazy_pattern(r"\{[^{}]*\}")

Shape = tuple[str, ...]  # a route's segments, in lower case and without the names of parameters


class _Claim(NamedTuple):
    """That a service implements a spec, under a prefix."""

    home: str
    prefix: str
    operations: list[Operation]
    routed: dict[Operation, list[Route]]
    handled: dict[Operation, OperationHandler]
    within: Place  # some place in that service

    @property
    def served(self) -> set[Operation]:
        return self.routed.keys() | self.handled.keys()


class Specs:
    def __init__(self, context: Context) -> None:
        self._context, self._services = context, context.services
        # The routes that specs add, by the finding that each is bound with.
        self.added: dict[HttpFinding, list[Route]] = defaultdict(list)
        self.replaced: set[Route] = set()  # code's, where a spec knows the real handler
        self.declaring: dict[Route, str] = {}  # the path of the spec that has each route
        self.incomplete: set[str] = set()  # homes that serve more than their code shows
        self._endings: dict[Shape, dict[str, list[tuple[str, Route]]]] = {}
        self._routed_handlers: set[str] = set()
        if context.stored.is_offered(keys.SPECS):
            self._reconcile()

    def premises(self) -> object:
        """All that it decided, without the lines."""

        def named(route: Route) -> tuple[str, ...]:
            mounted = route.declared or route.handler
            return route.method, route.route, route.handler.key, mounted.path, *route.aliases

        return (
            sorted(named(route) for routes in self.added.values() for route in routes),
            sorted(map(named, self.replaced)),
            sorted((*named(route), spec) for route, spec in self.declaring.items()),
        )

    def _reconcile(self) -> None:
        stored = self._context.stored
        for route in stored.every(Route):
            if route.method != RPC and not is_test_route(route):
                self._index(route)
        by_spec: dict[str, list[Operation]] = defaultdict(list)
        for operation in stored.every(Operation):
            by_spec[operation.place.path].append(operation)
        handlers: dict[str, list[OperationHandler]] = defaultdict(list)
        # A framework's rule knows the prefix, where the general one does not.
        for each in sorted(stored.every(OperationHandler), key=lambda each: not each.prefix):
            if each.handler.key not in self._routed_handlers:
                handlers[each.spec].append(each)
        claims = [self._claim(own, handlers[path]) for path, own in by_spec.items()]
        taken: set[tuple[str, str, Shape]] = set()
        used: set[Place] = set()
        # Of several versions or copies of one spec, the one that fits the code best counts.
        for whole in sorted(filter(None, claims), key=_misfit):
            free = {key: each for key, each in whole.handled.items() if each.handler not in used}
            claim = whole._replace(handled=free)
            own = {(claim.home, e.method, _shape(claim.prefix + e.route)) for e in claim.operations}
            stands_in = len(own & taken) * 2 <= len(own) and _is_convincing(claim)
            stands_in &= bool(claim.served or not whole.served)
            for operation in claim.operations:
                identity = (claim.home, operation.method, _shape(claim.prefix + operation.route))
                handler = claim.handled.get(operation)
                if identity in taken:
                    continue
                if stands_in or handler or operation in claim.routed:
                    taken.add(identity)
                    used.update([handler.handler] if handler else [])
                    self._settle(claim, operation)

    def _index(self, route: Route) -> None:
        """Under each of its endings, with the prefix that stands before that."""
        home = self._services.home(route.declared or route.handler)
        if route.triggers:
            self._routed_handlers.add(route.handler.key)
        for spelling in (route.route, *route.aliases):
            template = template_of(spelling)
            written = list(filter(None, template.name.split("/")))
            shape = _shape(template.name)
            for end in {len(shape), max(template.least, len(shape) - 1)}:  # a last optional one
                for start in range(end + 1):
                    prefix = "".join(f"/{each}" for each in written[:start])
                    by_home = self._endings.setdefault(shape[start:end], {})
                    by_home.setdefault(home, []).append((prefix, route))

    def _claim(
        self, operations: list[Operation], handlers: list[OperationHandler]
    ) -> _Claim | None:
        """The service that the spec lies in is asked first, so that twins cost no more."""
        own = self._services.home(operations[0].place)
        for home in (own, None):
            candidates = self._candidates(operations, handlers, home)
            claims = (each for each in candidates if each.handled or _is_convincing(each))
            if best := min(claims, key=_misfit, default=None):
                return best
        if self._is_unread_service(own) and not operations[0].is_hosted_outside:
            return _Claim(own, operations[0].base, operations, {}, {}, operations[0].place)
        return None

    def _candidates(
        self, operations: list[Operation], handlers: list[OperationHandler], only: str | None
    ) -> Iterator[_Claim]:
        routed: dict[tuple[str, str], dict[Operation, list[Route]]] = defaultdict(dict)
        for operation in operations:
            by_home = self._endings.get(_shape(operation.route), {})
            has_words = template_of(operation.route).has_words  # else it ends any route
            for home in by_home if only is None else by_home.keys() & {only}:
                for prefix, route in by_home[home]:
                    is_telling = has_words or prefix in ("", operation.base)
                    if is_telling and route.method in (operation.method, "ANY"):
                        routed[home, prefix].setdefault(operation, []).append(route)
        by_name = {each.name: each for each in operations}
        handled: dict[str, dict[Operation, OperationHandler]] = defaultdict(dict)
        for handler in handlers:
            home = self._services.home(handler.handler)
            if only in (None, home) and handler.name in by_name:
                handled[home].setdefault(by_name[handler.name], handler)
        for home, own in handled.items():
            first = next(iter(own.values()))
            routed.setdefault((home, first.prefix or operations[0].base), {})
        for (home, prefix), routes in routed.items():
            places = [each[0].declared or each[0].handler for each in routes.values()]
            within = places[0] if places else next(iter(handled[home].values())).handler
            yield _Claim(home, prefix, operations, routes, handled.get(home, {}), within)

    def _is_unread_service(self, home: str) -> bool:
        """It is built or deployed, and is neither a server that is read nor a client."""
        services, stored = self._services, self._context.stored
        is_built = any(each.folder == home for each in services.layout.built.projects)
        is_read = stored.is_offered(keys.all_routes(home))
        is_client = stored.is_offered(keys.requests_from(home))
        return not is_read and (is_built or (home in services.deployed and not is_client))

    def _settle(self, claim: _Claim, operation: Operation) -> None:
        spec, routes = operation.place.path, claim.routed.get(operation, [])
        prefix = operation.base if HOLE in claim.prefix else claim.prefix
        route = Route(
            operation.method,
            prefix + operation.route,
            "openapi" if not spec.endswith(".proto") else "grpc",
            operation.place,
            triggers=False,
            declared=claim.within,
            origin=SPEC,
        )
        handler = claim.handled.get(operation)
        if handler and all(_only_passes_on(each, handler) for each in routes):
            self.replaced.update(routes)
            if not routes:
                # Generators differ in whether they serve the spec's base.
                whole = (handler.prefix or prefix) + operation.route
                route = replace(route, route=whole, aliases=(operation.route,) * bool(prefix))
            route = replace(
                route, handler=handler.handler, owner=handler.owner, triggers=True, declared=None
            )
            self.added[handler].append(route)
            routes = [route]
        elif not routes:
            self.added[operation].append(route)
            self.incomplete.add(claim.home)
            routes = [route]
        for each in routes:
            self.declaring.setdefault(each, spec)


def _shape(route: str) -> Shape:
    name = _PARAMETER.sub("{}", template_of(route).name.lower())
    return tuple(filter(None, name.split("/")))


def _is_convincing(claim: _Claim) -> bool:
    """Nothing at all is served only where the service is not read."""
    served = len(claim.served)
    share = served / len(claim.operations)
    return not served or share >= (LEAST_SHARE if served >= ENOUGH_ALONE else 0.5)


def _misfit(claim: _Claim) -> tuple[object, ...]:
    """Lower is better. The last two only make the order certain."""

    def leads_to_handler(operation: Operation) -> bool:
        handler = claim.handled.get(operation)
        return not handler or all(_only_passes_on(e, handler) for e in claim.routed[operation])

    served, first = len(claim.served), claim.operations[0]
    return (
        len(claim.operations) - 2 * served,
        -sum(map(leads_to_handler, claim.routed)),
        claim.prefix != first.base,
        claim.home,
        claim.prefix,
    )


def _only_passes_on(route: Route, handler: OperationHandler) -> bool:
    """Generated code names its own function after the operation, and calls the real one."""

    def last_name(place: Place) -> str:
        return re.split("[.:]", place.key.partition("(")[0])[-1].lower()

    return not route.triggers or last_name(route.handler) == last_name(handler.handler)
