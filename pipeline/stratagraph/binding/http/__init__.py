"""Makes Endpoints and ExternalServices, and joins each request to the route that takes it.

Routes and requests are bound by the file of their handler or sender. Requests are matched against
the stored rows of all routes, so one that is bound again needs no other finding.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from stratagraph.binding.domain import Binder, Bound, Keys, file_key, only, shown
from stratagraph.binding.http import graphql, keys
from stratagraph.binding.http.api_roots import below_roots, may_lack_root
from stratagraph.binding.http.endpoints import (
    RPC,
    SERVED,
    Served,
    add_endpoint,
    is_bare_rpc,
    is_test_route,
    spellings_of,
)
from stratagraph.binding.http.forwards import add_forward
from stratagraph.binding.http.itinerary import Planner
from stratagraph.binding.http.outcomes import Outcome, decide
from stratagraph.binding.http.questions import Questions
from stratagraph.binding.http.specs import Specs
from stratagraph.binding.http.templates import template_of
from stratagraph.binding.http.urls import parse_url
from stratagraph.binding.services import declared_names
from stratagraph.model.columns import table_of_structs
from stratagraph.model.findings.base import HOLE
from stratagraph.model.findings.graphql import GraphqlFinding
from stratagraph.model.findings.http import (
    INFERRED,
    PREPARED,
    Forward,
    Host,
    HttpFinding,
    Operation,
    OperationHandler,
    Request,
    Route,
    UnknownRoutes,
)
from stratagraph.model.ids import file_number
from stratagraph.projects.paths import parent


class HttpBinder(Binder[HttpFinding]):
    KINDS = ("Endpoint", "ExternalService", "Forward")

    @cached_property
    def _specs(self) -> Specs:
        return Specs(self.context)

    def keys(self, finding: HttpFinding) -> Keys:
        if isinstance(finding, GraphqlFinding):
            return Keys([file_key(graphql.place_in_code(finding))])
        if isinstance(finding, Request):
            sender = finding.sender
            home = self.context.services.home(sender)
            return Keys([file_key(sender)], [] if sender.is_test else [keys.requests_from(home)])
        if isinstance(finding, Operation):
            return Keys([file_key(finding.place)], [keys.SPECS])
        if isinstance(finding, OperationHandler):
            return Keys([file_key(finding.handler)])
        if isinstance(finding, Forward):
            names = declared_names(parse_url(finding.target).host or HOLE)
            ties = [file_key(finding.declared)] if finding.declared else []
            return Keys(ties, [keys.host(name) for name in names])
        if not isinstance(finding, Route):
            return Keys()
        ties, offers = [file_key(finding.handler)], []
        mounted = finding.declared or finding.handler
        home, servers = self.context.services.placement(mounted.path, mounted.manifest)
        if is_bare_rpc(finding):
            ties.append(f"declaration {finding.route}")
        elif finding.method == RPC and not finding.handler.is_test:
            offers.append(keys.RPC_HANDLERS)
        if is_test_route(finding):
            offers += [keys.test_routes_in(mounted.path), keys.test_routes_in(home)]
        elif not is_bare_rpc(finding):
            offers += map(keys.all_routes, servers)
            if finding.origin == INFERRED:
                offers += map(keys.inferred_routes, servers)
        return Keys(ties, offers)

    def premises(self) -> object:
        has_rpc_handlers = self.context.stored.is_offered(keys.RPC_HANDLERS)
        return sorted(self.context.services.deployed), has_rpc_handlers, self._specs.premises()

    def changed_keys(self, finding: HttpFinding) -> Iterator[str]:
        if isinstance(finding, GraphqlFinding):
            yield graphql.KEY
        elif isinstance(finding, Host):
            yield keys.host(finding.name)
            if self.context.stored.is_offered(keys.host(finding.name)):  # as a gateway's target
                yield keys.GATEWAY_RULES
        elif isinstance(finding, Forward):
            yield from (keys.GATEWAY_RULES, keys.gateways_in(finding.home))
        elif isinstance(finding, UnknownRoutes):
            place = finding.place
            servers = self.context.services.placement(place.path, place.manifest).servers
            yield from map(keys.all_routes, servers)
        elif isinstance(finding, Route):
            mounted = finding.declared or finding.handler
            servers = self.context.services.placement(mounted.path, mounted.manifest).servers
            yield from map(keys.all_routes, servers)
            yield keys.ANY_ROUTE
            for spelling in spellings_of(finding):
                template = template_of(spelling, finding.subtree, finding.ignores_case)
                for server in (*servers, keys.ANY_SERVER) if template.has_words else servers:
                    yield keys.routes_starting(server, template.first_words())
            if finding.method == RPC:
                yield keys.rpc_service(parent(finding.route))

    def bind(self, findings: Sequence[HttpFinding], removed: Sequence[HttpFinding] | None) -> Bound:
        bound, routes, specs = Bound(), only(Route, findings), self._specs
        routes += [route for each in findings for route in specs.added.get(each, ())]
        served = [
            row
            for route in self._kept(routes)
            for row in add_endpoint(bound, route, self.context.services, specs.declaring.get(route))
        ]
        files = None
        if removed is not None:
            files = {file_number(each.handler.node) for each in routes + only(Route, removed)}
        if files is None or files:
            self.context.stored.replace_rows(SERVED.name, files, table_of_structs(Served, served))
        if requests := only(Request, findings):
            self._bind_requests(bound, requests)
        for forward in only(Forward, findings):
            add_forward(bound, forward, self.context.services)
        if of_graphql := [each for each in findings if isinstance(each, GraphqlFinding)]:
            graphql.bind_graphql(bound, of_graphql, self.context)
        return bound

    def _kept(self, routes: list[Route]) -> Iterator[Route]:
        """A .proto file's methods count, once each, only in a repository that has no handler."""
        has_handlers = self.context.stored.is_offered(keys.RPC_HANDLERS)
        declared: set[str] = set()
        for route in routes:
            if route in self._specs.replaced:
                continue
            if not is_bare_rpc(route):
                yield route
            elif not has_handlers and route.route not in declared:
                declared.add(route.route)
                yield route

    def _bind_requests(self, bound: Bound, requests: list[Request]) -> None:
        planner = Planner(self.context.services, self.context.stored.every(Forward))
        questions = Questions(self.context)
        asked = [questions.add(request, planner.plan(request)) for request in requests]
        judge = partial(decide, context=self.context, beyond_code=self._specs.incomplete)
        outcomes = judge(questions)
        pairs = list(zip(requests, asked, strict=True))
        lost = [each for each, q in pairs if may_lack_root(each, q, outcomes[q.number])]
        rooted = below_roots(lost, self.context, judge) if lost else {}
        for request in lost:
            bound.reads[file_key(request.sender)].add(keys.ANY_ROUTE)
        for request, question in pairs:
            owner = file_key(request.sender)
            _add_request(bound, request, rooted.get(request) or outcomes[question.number])
            bound.reads[owner] |= question.reads
            for reason in question.plan.gaps:
                bound.note_gap(owner, request.sender, reason)


def _add_request(bound: Bound, request: Request, outcome: Outcome) -> None:
    sender, url = request.sender, parse_url(request.url)
    address = shown(url.text)
    if request.via == PREPARED and outcome.status != "bound":
        outcome = Outcome("outside" if outcome.status == "outside" else "unknown")
    props: dict[str, object] = {
        "method": request.method,
        "url": address,
        "host": url.host and shown(url.host),
        "client": request.client,
        "is_test": sender.is_test,
        "status": outcome.status,
    }
    props.update({k: v for k, v in (("service", outcome.service), ("miss", outcome.miss)) if v})
    name = f"{request.method} {address}"
    node = bound.node("ExternalService", f"{name} from {sender.key}", name, sender, props)
    bound.edge(node, "CALLED_BY", sender.node, sender.line)
    how = {"via": request.via, "match": outcome.match, "is_test": sender.is_test}
    for endpoint in outcome.endpoints:
        bound.edge(node, "CALLS_ENDPOINT", endpoint, None, 0, **how)
        bound.edge_from_code(sender, "CALLS_ENDPOINT", endpoint, file_key(sender), **how)


BINDER = HttpBinder
