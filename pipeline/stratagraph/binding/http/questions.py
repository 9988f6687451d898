"""Lays out requests' plans as the tables `stops` and `visits`, which the joins read.

Requests that must get one answer are one question, so that the work follows what is distinct.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import pyarrow as pa
from msgspec import Struct

from stratagraph.binding.domain import Context
from stratagraph.binding.http import keys
from stratagraph.binding.http.endpoints import RPC
from stratagraph.binding.http.itinerary import Plan, Stop, Trip
from stratagraph.binding.http.urls import segments_of
from stratagraph.model.columns import table_of_structs
from stratagraph.model.findings.base import HOLE
from stratagraph.model.findings.http import Request
from stratagraph.projects.paths import parent

# Such code has an origin of its own.
_PAGE_CODE = (".js", ".jsx", ".mjs", ".ts", ".tsx", ".vue", ".svelte", ".astro", ".razor", ".html")


class Sender(NamedTuple):
    """All that matters of the code that sends a request."""

    is_page: bool
    test_path: str | None = None  # these two are set for a test alone
    test_home: str | None = None


class Question(NamedTuple):
    number: int
    method: str
    plan: Plan
    sender: Sender
    reads: set[str]  # the keys that its answer rests on


class _StopRow(Struct):
    stop: int
    server: str
    asked_method: str
    asked_with_slash: bool
    test_path: str | None  # of a test that has routes of its own
    test_home: str | None  # of a test in a service whose tests have routes
    is_shortened: bool  # a second row for the stop, without a final hole that may be a query
    path: str  # without a final slash
    segments: tuple[str, ...]
    words: tuple[str, ...]  # the segments in lower case
    position_of_segment: tuple[int, ...]  # in `path`, of the slash before each, and of the end


class _Visits(NamedTuple):
    """The columns of `visits` for one tier of trips. Many questions have the same."""

    trip: list[int]  # its position in the tier
    hop: list[int]
    stop: list[int]
    is_last: list[bool]
    ends_anywhere: list[bool]


class _Audience(NamedTuple):
    """Most tests see no routes of tests, and so can share their stops with all other code."""

    test_path: str | None
    test_home: str | None


_VISITS = pa.schema(
    dict.fromkeys(("question", "tier", "trip", "hop", "stop"), pa.int64())
    | dict.fromkeys(("is_last", "ends_anywhere"), pa.bool_())
)


class Questions:
    def __init__(self, context: Context) -> None:
        self._services, self._stored = context.services, context.stored
        self.all: dict[tuple[str, Plan, Sender], Question] = {}
        self._stops: dict[tuple[Stop, _Audience], tuple[int, set[str]]] = {}
        self._stop_rows: list[_StopRow] = []
        self._tiers: dict[tuple[tuple[Trip, ...], _Audience], tuple[_Visits, set[str]]] = {}
        self._visits: dict[str, list[int]] = {name: [] for name in _VISITS.names}
        self._offered: dict[str, bool] = {}

    def add(self, request: Request, plan: Plan) -> Question:
        place = request.sender
        sender = Sender(place.path.endswith(_PAGE_CODE))
        if place.is_test:
            sender = Sender(sender.is_page, place.path, self._services.home(place))
        key = (request.method, plan, sender)
        question = self.all.get(key)
        if question is None:
            question = self.all[key] = Question(len(self.all), *key, set(plan.reads))
            self._add_visits(question)
        return question

    def tables(self) -> dict[str, pa.Table]:
        return {
            "stops": table_of_structs(_StopRow, self._stop_rows),
            "visits": pa.table(self._visits, _VISITS),
        }

    def server(self, home: str | None, reads: set[str]) -> str:
        """A program with no routes in its own folder has them in the project around it."""
        if home is None:
            return keys.ANY_SERVER
        around = self._services.project_around(home)
        if around == home:
            return home
        reads.add(keys.all_routes(home))
        return home if self._is_offered(keys.all_routes(home)) else around

    def _add_visits(self, question: Question) -> None:
        sender, earlier_trips = question.sender, 0
        audience = _Audience(self._if_serving(sender.test_path), self._if_serving(sender.test_home))
        for tier, trips in enumerate(question.plan.tiers):
            known = self._tiers.get((trips, audience))
            visits, reads = known or self._lay_out(trips, audience)
            question.reads.update(reads)
            count = len(visits.stop)
            positions = [earlier_trips + each for each in visits.trip]  # as in `Plan.trips`
            added: list[Sequence[int]] = [[question.number] * count, [tier] * count, positions]
            added += visits[1:]
            for column, values in zip(self._visits.values(), added, strict=True):
                column.extend(values)
            earlier_trips += len(trips)

    def _lay_out(self, trips: tuple[Trip, ...], audience: _Audience) -> tuple[_Visits, set[str]]:
        visits, reads = self._tiers[trips, audience] = _Visits([], [], [], [], []), set[str]()
        for position, trip in enumerate(trips):
            for hop, stop in enumerate(trip):
                number, own_reads = self._stop(stop, audience)
                reads |= own_reads
                visits.trip.append(position)
                visits.hop.append(hop)
                visits.stop.append(number)
                visits.is_last.append(hop == len(trip) - 1)
                visits.ends_anywhere.append(trip[-1].home is None)
        return visits, reads

    def _stop(self, stop: Stop, audience: _Audience) -> tuple[int, set[str]]:
        """Its number, and the keys of the routes that could take it."""
        key = (stop, audience)
        if key in self._stops:
            return self._stops[key]
        number, reads = self._stops[key] = len(self._stops), set[str]()
        server = self.server(stop.home, reads)
        if stop.method == RPC:
            reads.add(keys.rpc_service(parent(stop.path)))
        for reading in _readings(stop.path):
            segments, words = segments_of(reading), segments_of(reading.lower())
            reads.update(keys.routes_starting(server, words[:n]) for n in range(len(words) + 1))
            row = _StopRow(
                stop=number,
                server=server,
                asked_method=stop.method,
                asked_with_slash=stop.path.endswith("/"),
                test_path=audience.test_path,
                test_home=audience.test_home,
                is_shortened=reading != stop.path,
                path="/".join(["", *segments]),
                segments=tuple(segments),
                words=tuple(words),
                position_of_segment=tuple(accumulate([len(s) + 1 for s in segments], initial=1)),
            )
            self._stop_rows.append(row)
        return number, reads

    def _if_serving(self, path_or_home: str | None) -> str | None:
        if path_or_home is None or not self._is_offered(keys.test_routes_in(path_or_home)):
            return None
        return path_or_home

    def _is_offered(self, key: str) -> bool:
        if key not in self._offered:
            self._offered[key] = self._stored.is_offered(key)
        return self._offered[key]


def _readings(path: str) -> tuple[str, ...]:
    """A hole that is glued to the end of a word may be a query: `/items${filter}`."""
    is_glued = path.endswith(HOLE) and path[-2:-1].isalnum()
    return (path, path[:-1]) if is_glued else (path,)
