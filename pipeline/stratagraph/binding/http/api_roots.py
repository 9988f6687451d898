"""Binds a page's requests whose base holds an API's root that the code does not show.

A page is often told `https://host/api/v1` at run time, and asks only for `/orders`. Such a request
is tried again below each root, where nothing else has taken it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from stratagraph.binding.domain import Context
from stratagraph.binding.http.endpoints import RPC, SERVED
from stratagraph.binding.http.itinerary import Plan, Stop
from stratagraph.binding.http.outcomes import Outcome
from stratagraph.binding.http.questions import Question, Questions
from stratagraph.binding.http.templates import template_of
from stratagraph.binding.http.urls import parse_url
from stratagraph.model.findings.base import HOLE
from stratagraph.model.findings.http import Request

MAX_ROOTS = 32  # among more, that one fits says too little
MATCH = "rest"  # on the edge: only the rest of the route is known to fit


class _Root(NamedTuple):
    """A row of `api_roots.sql`."""

    root: str
    home: str
    routes: int


def may_lack_root(request: Request, question: Question, outcome: Outcome) -> bool:
    url = parse_url(request.url)
    is_lost = outcome.status == "unknown" and not outcome.service and not question.plan.is_aimed
    is_from_page = question.sender.is_page and request.method != RPC
    if not (is_lost and is_from_page and url.host in (None, HOLE)):
        return False
    return template_of(url.path.replace(HOLE, "{_}")).has_words


def below_roots(
    requests: Sequence[Request], context: Context, decide: Callable[[Questions], list[Outcome]]
) -> dict[Request, Outcome]:
    """Those that one root fits, or one that has twice the routes of the next."""
    roots = context.joins.rows("http/api_roots", _Root, served=SERVED)
    if not roots or len(roots) > MAX_ROOTS:
        return {}
    questions = Questions(context)
    asked = {
        request: [
            (root, questions.add(request, _plan(request, root)))
            for root in roots
            if root.home != context.services.home(request.sender)  # a server's own calls leave it
        ]
        for request in requests
    }
    outcomes, found = decide(questions), {}
    for request, tried in asked.items():
        fitting = [(root, outcomes[question.number]) for root, question in tried]
        fitting = [
            (root, each) for root, each in fitting if each.endpoints and not each.by_catch_all
        ]
        if fitting and all(2 * root.routes <= fitting[0][0].routes for root, _ in fitting[1:]):
            found[request] = fitting[0][1]._replace(match=MATCH)
    return found


def _plan(request: Request, root: _Root) -> Plan:
    return Plan((((Stop(root.home, request.method, root.root + parse_url(request.url).path),),),))
