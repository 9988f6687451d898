"""A .proto file's methods, which are the Endpoints of a repository that has no handler."""

from __future__ import annotations

from collections.abc import Iterator

from stratagraph.model import facts as f
from stratagraph.model.findings.http import Operation, Route
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Tracer, Unit
from stratagraph.rules.kits.grpc_services import RPC, services_of

rules = Rules()

# Copies of other people's interfaces say nothing of what this repository serves.
_VENDORED = lazy_pattern(r"(?:^|/)(?:third[-_]?party|vendor|external)/")
_PUBLIC = ("google.", "grpc.", "envoy.", "opentelemetry.")


@rules.on_file
def declared(tracer: Tracer, unit: Unit) -> Iterator[Route | Operation]:
    if unit.language.name != "protobuf" or _VENDORED.search(unit.path):
        return
    for service in services_of(unit):
        if not service.full_name.startswith(_PUBLIC):
            owner = unit.inside(f.FILE, service.name)[0]
            for method in unit.children(owner.index):
                route = service.route(method.name)
                yield Route(RPC, route, "grpc", tracer.place(method), tracer.place(owner), False)
                for verb, path in (rest for name, *rest in service.http if name == method.name):
                    yield Operation(verb, path, method.name, tracer.place(method))
