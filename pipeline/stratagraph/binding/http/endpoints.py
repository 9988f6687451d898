"""Makes an Endpoint of each route, and the row of `served` by which requests are matched to it."""

from __future__ import annotations

from functools import partial

from msgspec import Struct

from stratagraph.binding.domain import Bound, file_key, shown
from stratagraph.binding.http.templates import Part, template_of
from stratagraph.binding.joins import Partition
from stratagraph.binding.services import Services
from stratagraph.model.columns import table_of_structs
from stratagraph.model.findings.base import HOLE
from stratagraph.model.findings.http import SPEC, Route
from stratagraph.model.patterns import lazy_pattern
from stratagraph.projects.paths import parent

RPC = "RPC"
MAX_PREFIX_SEGMENTS = 3  # that an unknown prefix is taken to have
_AROUND_UNKNOWN_PREFIX = lazy_pattern(f"([^{HOLE}]*?)(?:/{HOLE})+/?([^{HOLE}]+)")


class Served(Struct):
    """It holds no line, so that most edits leave it as it is."""

    handler: int
    endpoint: int
    home: str
    servers: tuple[str, ...]
    method: str
    rpc_service: str | None
    handler_path: str
    mounted_path: str
    is_test: bool
    is_bare_rpc: bool
    turn: tuple[int, ...] | None  # the Route's `order`
    serves_head: bool
    is_alias: bool  # a further row for the Endpoint
    is_guess: bool  # it puts parameters in the place of a prefix that is not known
    # The rest is its Template.
    name: str
    is_known: bool
    kinds: tuple[int, ...]
    form: int
    least: int
    most: int
    takes_rest: bool
    has_words: bool
    all_words: tuple[str, ...]
    shape: int
    literal_positions: tuple[int, ...]
    literal_words: tuple[str, ...]
    fixed: tuple[Part, ...]
    tail: str


SERVED = Partition("served", partial(table_of_structs, Served, []))


def is_bare_rpc(route: Route) -> bool:
    """A method as a .proto file declares it, with no handler."""
    return route.method == RPC and not route.triggers


def is_test_route(route: Route) -> bool:
    return route.handler.is_test or (route.declared is not None and route.declared.is_test)


def add_endpoint(bound: Bound, route: Route, services: Services, spec: str | None) -> list[Served]:
    """`spec` is the file that declares the route too, if any."""
    template = template_of(route.route, route.subtree, route.ignores_case)
    handler, mounted = route.handler, route.declared or route.handler
    home, servers = services.placement(mounted.path, mounted.manifest)
    service, name = services.name(home), f"{route.method} {template.name}"
    is_test = is_test_route(route)
    identity = f"{name} in {handler.path}"
    if home != services.home(handler):
        identity += f" of {home or service}"
    if is_test and not handler.is_test:
        identity += " under test"
    props: dict[str, object] = {
        "method": route.method,
        "route": shown(template.name),
        "framework": route.framework,
        "service": service,
        "is_test": is_test,
        "origin": SPEC if is_bare_rpc(route) else route.origin,
    }
    if spec:
        props["spec"] = spec
    node = bound.node("Endpoint", identity, name, handler, props)
    if not template.is_known and not is_test:
        bound.note_gap(file_key(handler), handler, "a route has a part that is set at run time")
    if route.triggers:
        bound.edge(node, "TRIGGERS", handler.node, handler.line)
    owner = route.owner or handler
    bound.edge(node, "EXPOSED_BY", owner.node, owner.line)
    guesses = _guesses(route.route)
    return [
        Served(
            handler=handler.node,
            endpoint=node,
            home=home,
            servers=servers,
            method=route.method,
            rpc_service=parent(route.route) if route.method == RPC else None,
            handler_path=handler.path,
            mounted_path=mounted.path,
            is_test=is_test,
            is_bare_rpc=is_bare_rpc(route),
            turn=route.order,
            serves_head=route.serves_head and route.method == "GET",
            is_alias=spelling != route.route,
            is_guess=spelling in guesses,
            **template_of(spelling, route.subtree, route.ignores_case)._asdict(),
        )
        for spelling in spellings_of(route)
    ]


def spellings_of(route: Route) -> list[str]:
    """All the routes by which a request may reach it."""
    return list(dict.fromkeys([route.route, *route.aliases, *_guesses(route.route)]))


def _guesses(route: str) -> list[str]:
    """Behind a prefix that is not known, the rest of a route still tells it from others."""
    known = _AROUND_UNKNOWN_PREFIX.fullmatch(route)
    if known is None or not template_of(known[2]).has_words:
        return []
    return [f"{known[1]}{'/{_}' * count}/{known[2]}" for count in range(MAX_PREFIX_SEGMENTS + 1)]
