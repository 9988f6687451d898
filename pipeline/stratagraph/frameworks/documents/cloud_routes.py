"""The subscriptions, rules and dead-letter routes that Terraform and CloudFormation declare."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import Any

from msgspec.structs import replace

from stratagraph.formats.references import REFERENCE
from stratagraph.model import facts as f
from stratagraph.model.findings.base import Finding
from stratagraph.model.findings.messages import Binding, Relay, Subscribe
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Tracer, Unit, is_known
from stratagraph.rules.kits.brokers import short_name
from stratagraph.rules.kits.consumers import Listener, listener_of, subscriptions
from stratagraph.rules.kits.functions import handler_file, handler_name
from stratagraph.rules.kits.references import deployed, filled, known, resource_of, scope_of

rules = Rules()

Source = tuple[str, str, str, str]  # a system, a topic, its pattern, and its variant
_ARN = lazy_pattern(r"arn:[^:]*:(sqs|sns):")


@rules.on_file
def declared(tracer: Tracer, unit: Unit) -> Iterator[Finding]:
    if "scope" not in unit.data() or unit.data().keys().isdisjoint(("routes", "bindings")):
        return
    for system, queue, key, exchange in deployed(tracer, unit, "bindings"):
        yield Binding(system, short_name(system, queue), short_name(system, key), exchange)
    scope = _Scope(tracer, unit)
    for source, target in unit.data().get("routes", ()):
        for system, topic, pattern, variant in scope.channels(source):
            for to_system, to_topic, *_ in scope.channels(target, system):
                yield Relay(system, topic, to_system, to_topic, "", pattern, variant)
            for each in subscriptions(tracer, system, [(topic, pattern)], scope.takers(target)):
                yield replace(each, variant=variant) if isinstance(each, Subscribe) else each


class _Scope:
    def __init__(self, tracer: Tracer, unit: Unit) -> None:
        self._tracer, self._unit = tracer, unit
        self._values, self._systems = known(tracer, unit), known(tracer, unit, "systems")
        self._rules: dict[str, Any] = {}
        self._functions: dict[str, Any] = {}
        for each in scope_of(tracer, unit):
            self._rules |= {rule[0]: rule[1:] for rule in each.data().get("rules", ())}
            self._functions |= {w.get("function", ""): w for w in each.data().get("workloads", ())}

    def channels(self, text: str, like: str = "") -> list[Source]:
        """What a route's end is: a declared resource, an ARN, or in Azure a name."""
        for address in _addresses(text):
            if address in self._rules:
                types, sources = filled(self._rules[address], self._values)
                wanted = product(types or [""], sources or [""])
                return [("eventbridge", t or "*", "" if t else ".*", s) for t, s in wanted]
        name = filled(text, self._values)
        systems = [self._systems[each] for each in _addresses(text) if each in self._systems]
        systems += _ARN.findall(name) or [like] * (like == "servicebus" and is_known(name))
        return [(system, short_name(system, name), "", "") for system in systems[:1]]

    def takers(self, text: str) -> list[Listener]:
        """A function's handler. Where its code is not found, the declaring file stands for it."""
        tracer = self._tracer
        for address in filter(self._functions.__contains__, _addresses(text)):
            function = filled(self._functions[address], self._values)
            file = handler_file(tracer, self._unit, function)
            named = file.named(handler_name(function)) if file else []
            whole = Listener(tracer.place_in(file or self._unit, f.FILE, 1))
            return listener_of(tracer, named[0]) if named else [whole]
        return []


def _addresses(text: str) -> list[str]:
    names = [name for name, _ in REFERENCE.findall(text)]
    return [each for name in names for each in (name, resource_of(name)) if each]
