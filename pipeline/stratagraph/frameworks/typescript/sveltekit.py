"""SvelteKit's form actions, and the `fetch` that it hands to the functions that it calls."""

from __future__ import annotations

from collections.abc import Iterator

from stratagraph.model import expressions as ex
from stratagraph.model.findings.http import Request, Route
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Term, Tracer, Unit, exported, uses_package
from stratagraph.rules.kits import clients as c
from stratagraph.rules.kits.file_routes import folder_inside, route_of
from stratagraph.rules.kits.records import pairs_of
from stratagraph.rules.kits.routes import handler_at, unwrapped

rules = Rules()

_PAGE_SERVER = lazy_pattern(r"\+page\.server\.[jt]s$")
_FETCH = c.Client("fetch", c.argument(0), lambda call: c.verbs_in(call.argument(1), "method"))


@rules.on_file
def actions(tracer: Tracer, unit: Unit) -> Iterator[Route]:
    """A query chooses among a page's actions, so they share one Endpoint."""
    inside = folder_inside(unit, ["src/routes"]) if _PAGE_SERVER.search(unit.path) else None
    if inside is not None:
        for table in exported(tracer, unit, "actions")[1]:
            for action in (each for _, given in pairs_of(table) for each in unwrapped(given)):
                yield Route("POST", route_of("", inside), "sveltekit", *handler_at(tracer, action))


@rules.on_call("fetch")
def given_fetch(call: Term) -> Iterator[Request]:
    """`load({ fetch })` and `event.fetch(...)`."""
    is_given = call.receiver.op is ex.ParameterRef and call.symbol is None
    if is_given and uses_package(call.tracer, call.unit, "@sveltejs/kit"):
        yield from c.sent(call, _FETCH)
