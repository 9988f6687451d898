"""Dapr's subscriptions and input bindings, which deliver a topic's messages to a route."""

from __future__ import annotations

from collections.abc import Iterator

from stratagraph.model import facts as f
from stratagraph.model.findings.base import Finding
from stratagraph.model.findings.messages import Relay
from stratagraph.model.findings.settings import relaxed
from stratagraph.model.languages import code_families
from stratagraph.rules.api import Rules, Term, Tracer, Unit, files_calling, remembered
from stratagraph.rules.kits.brokers import name_pattern
from stratagraph.rules.kits.consumers import Listener, subscriptions
from stratagraph.rules.kits.deployments import whole_layout
from stratagraph.rules.kits.posts import POSTS, posts_in, served_by
from stratagraph.rules.kits.references import deployed

rules = Rules()


@rules.on_file
def deliveries(tracer: Tracer, unit: Unit) -> Iterator[Finding]:
    for each in deployed(tracer, unit, "deliveries"):
        system, topic = each["system"], each["topic"]
        calls = [c for route in each.get("routes", ()) for c in _posts(tracer).get(route, ())]
        scopes = set(map(relaxed, each.get("scopes", ())))
        calls = [call for call in calls if relaxed(call.place.project or "") in scopes] or calls
        takers = [taker for call in calls for taker in served_by(call)]
        if not takers and system == "dapr":  # a binding with no route may be for output
            takers = [Listener(tracer.place_in(unit, f.FILE, 1))]
        yield from subscriptions(tracer, system, [(topic, name_pattern(system, topic))], takers)
        if "dead_letters" in each:
            yield Relay(system, topic, system, each["dead_letters"])


@remembered(on_cycle={}, lasting=True)
def _posts(tracer: Tracer) -> dict[str, list[Term]]:
    """What may declare a POST route, by its path as it is written."""
    manifests = frozenset(["", *whole_layout(tracer).projects])
    found: dict[str, list[Term]] = {}
    for family in code_families():
        units = (unit for name in POSTS for unit in files_calling(tracer, family, name, manifests))
        for unit in dict.fromkeys(units):
            if not unit.is_test:
                for path, call in posts_in(tracer, unit):
                    found.setdefault(path, []).append(call)
    return found
