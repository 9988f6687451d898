"""The operations of an OpenAPI file. Binding decides whether a service here serves them."""

from __future__ import annotations

from collections.abc import Iterator

from stratagraph.model import facts as f
from stratagraph.model.findings.http import Operation
from stratagraph.rules.api import Rules, Tracer, Unit
from stratagraph.rules.kits.specs import base_of, is_hosted_outside, operations_in

rules = Rules()


@rules.on_file
def declared(tracer: Tracer, unit: Unit) -> Iterator[Operation]:
    operations = operations_in(tracer, unit)
    if operations and not unit.is_test:
        base, is_outside = base_of(unit), is_hosted_outside(unit)
        for each in operations:
            place = tracer.place_in(unit, f.FILE, each.line)
            yield Operation(each.method, each.route, each.name, place, base, is_outside)
