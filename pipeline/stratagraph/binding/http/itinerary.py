"""Where a request may end up: the services that it reaches, through gateways, and by which path.

Each gateway rewrites the path that the next one sees, so a trip is followed hop by hop.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from stratagraph.binding.http import keys
from stratagraph.binding.http.endpoints import RPC
from stratagraph.binding.http.gateways import Gateway
from stratagraph.binding.http.urls import Url, parse_url
from stratagraph.binding.services import Services, declared_names
from stratagraph.model.findings.base import HOLE
from stratagraph.model.findings.http import TRPC, Forward, Request
from stratagraph.model.gaps import Gap, collecting_gaps, limited, note_gap, within
from stratagraph.projects.paths import ancestors, parent

MAX_GATEWAYS = 12  # in one chain
MAX_TRIPS = 256  # from one address
STANDARD_RPCS = "/grpc."  # any server may have these from its library


class Stop(NamedTuple):
    home: str | None  # None: whichever service has the route
    method: str
    path: str


Trip = tuple[Stop, ...]  # a gateway's own routes come before those of the service behind it


class Plan(NamedTuple):
    """The first tier of trips that reaches a route decides. With none, the request leaves."""

    tiers: tuple[tuple[Trip, ...], ...] = ()
    is_aimed: bool = False  # the repository's settings say where it goes
    reads: tuple[str, ...] = ()  # the keys of the hosts and gateways that it rests on
    gaps: tuple[str, ...] = ()  # why some trips may be missing

    @property
    def trips(self) -> list[Trip]:
        return [trip for tier in self.tiers for trip in tier]


class _Origin(NamedTuple):
    """Of a page that sends a request with no host."""

    home: str
    gateway: str  # the home of the gateway around the page, else its own


class Planner:
    def __init__(self, services: Services, forwards: list[Forward]) -> None:
        self._services = services
        rules: dict[tuple[str, str], list[Forward]] = defaultdict(list)
        for forward in forwards:
            rules[forward.home, forward.gateway].append(forward)
        self._gateways: dict[str | None, list[Gateway]] = {}
        self._homes_by_start: dict[str, set[str]] = defaultdict(set)
        for (home, _), own in rules.items():
            gateway = Gateway(own)
            self._gateways.setdefault(home, []).append(gateway)
            for start in gateway.starts:
                self._homes_by_start[start].add(home)
        self._start_lengths = set(map(len, self._homes_by_start))
        self._relays: dict[tuple[str, str], tuple[tuple[Trip, ...], set[Gap]]] = {}
        self._plans: dict[tuple[str, Url, _Origin | None], Plan] = {}

    def plan(self, request: Request) -> Plan:
        url = parse_url(request.url)
        key = (request.method, url, self._origin(request) if url.host is None else None)
        if key not in self._plans:
            gaps: set[str] = set()
            with collecting_gaps(lambda gap: gaps.add(gap.reason)):
                plan = self._plan(*key)
            self._plans[key] = plan._replace(reads=self._reads(url), gaps=tuple(sorted(gaps)))
        return self._plans[key]

    def _origin(self, request: Request) -> _Origin:
        home = self._services.home(request.sender)
        folders = ancestors(parent(request.sender.path))
        around = next((folder for folder in folders if folder in self._gateways), home)
        is_apart = len(around) < len(home) and home in self._services.deployed
        return _Origin(home, home if is_apart else around)

    def _plan(self, method: str, url: Url, origin: _Origin | None) -> Plan:
        anywhere = ((Stop(None, method, url.path),),)
        homes = self._services.resolve(url.host, url.port) if url.host else None
        if method == RPC:
            if homes == [] and "." in (url.host or ""):
                return Plan()
            # The method's full name is proof enough; the host only chooses between servers.
            aimed = [(Stop(home, method, url.path),) for home in homes or ()]
            if homes is not None and url.path.startswith(STANDARD_RPCS):
                return _aimed([*aimed])
            return Plan((tuple(aimed), anywhere))
        if method == TRPC and origin:  # its name, and no gateway, says where it goes
            return Plan((((Stop(origin.home, method, url.path),),), anywhere))
        if homes is not None:
            return _aimed([trip for home in homes for trip in self._trips(home, method, url)])
        if not any(map(str.isalnum, url.path)) and HOLE in url.text and url.text != f"{HOLE}/":
            return Plan(((),))  # nothing of it is known
        if origin is None:
            return Plan((anywhere, self._through_any(method, url.path)))
        trips = self._trips(origin.gateway, method, url)
        if passed_on := [trip for trip in trips if len(trip) != 1]:
            return _aimed(passed_on)
        own, relayed = (
            ((Stop(origin.home, method, url.path),),),
            self._through_any(method, url.path),
        )
        fronts = self._fronts.get(origin.home, ())
        if fronted := [trip for trip in relayed if trip[0].home in fronts]:
            away = tuple([trip for trip in fronted if trip[-1].home != origin.home])
            return Plan((away, own) if away else (own, relayed, anywhere), is_aimed=bool(away))
        return Plan((own, relayed, anywhere))

    def _reads(self, url: Url) -> tuple[str, ...]:
        if not url.host:
            return (keys.GATEWAY_RULES,)
        reads = [keys.host(name) for name in declared_names(url.host)]
        homes = self._services.resolve(url.host, url.port)
        if homes is None or any(home in self._gateways for home in homes):
            return (*reads, keys.GATEWAY_RULES)
        return (*reads, *map(keys.gateways_in, homes))

    @cached_property
    def _fronts(self) -> dict[str | None, set[str | None]]:
        """The gateways that each service's pages come through."""
        fronts = defaultdict(set)
        with collecting_gaps(lambda gap: None):  # they are no request's
            for trip in self._through_any("GET", "/"):
                fronts[trip[-1].home].add(trip[0].home)
        return dict(fronts)

    def _through_any(self, method: str, path: str) -> tuple[Trip, ...]:
        """These are the same from every origin, and so are worked out once."""
        if (method, path) not in self._relays:
            gaps: set[Gap] = set()
            with collecting_gaps(gaps.add):
                self._relays[method, path] = self._relayed(method, path), gaps
        trips, gaps = self._relays[method, path]
        for gap in gaps:
            note_gap(gap.reason, gap.kind)
        return trips

    def _relayed(self, method: str, path: str) -> tuple[Trip, ...]:
        starts = {path.lower()[:length] for length in self._start_lengths}
        homes = {home for start in starts for home in self._homes_by_start.get(start, ())}
        bare = Url("", None, 0, path)
        trips = [trip for home in sorted(homes) for trip in self._trips(home, method, bare)]
        return tuple([trip for trip in trips if len(trip) > 1])

    def _trips(self, home: str, method: str, url: Url) -> list[Trip]:
        return limited(self._follow(home, method, url, ()), MAX_TRIPS, "ways through gateways")

    def _follow(self, home: str | None, method: str, url: Url, before: Trip) -> Iterator[Trip]:
        """An empty trip is one that leaves the repository."""
        trip = (*before, Stop(home, method, url.path))
        gateways = self._gateways.get(home, ())
        taking = [(g, rule) for g in gateways for rule in g.taking(method, url) if rule.target]
        is_loop = trip[-1] in before
        if not taking or is_loop or not within(len(trip), MAX_GATEWAYS, "gateways in a row"):
            yield trip
            return
        for gateway, rule in taking:
            onward = gateway.forwarded(rule, url.path)
            if onward is None:
                yield ()
                continue
            homes = self._services.resolve(onward.host or HOLE, onward.port)
            if homes == [home]:  # a port that another environment gives to the gateway itself
                homes = None
            if homes == []:
                yield ()
            for behind in [None] if homes is None else homes:
                yield from self._follow(behind, rule.new_method or method, onward, trip)


def _aimed(trips: list[Trip]) -> Plan:
    ours = tuple([trip for trip in trips if trip])
    return Plan((ours,) if ours else (), is_aimed=True)
