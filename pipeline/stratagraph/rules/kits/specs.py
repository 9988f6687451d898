"""Finds the operations of OpenAPI files by the names that generators give them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import unquote

from stratagraph.formats.openapi_format import OPERATIONS, Operation, folded
from stratagraph.model import facts as f
from stratagraph.model.findings.http import OperationHandler
from stratagraph.model.languages import DOCUMENTS
from stratagraph.model.patterns import lazy_pattern
from stratagraph.projects.paths import join
from stratagraph.rules.api import Symbol, Tracer, Unit, lineage, remembered
from stratagraph.rules.kits.deployments import documents
from stratagraph.rules.kits.routes import handler_at

_SERVER = lazy_pattern(r"(?:[^/]*//([^/:]*)[^/]*|[\w-]+[.:][^/]*|\{[^/]*)?(.*)", re.S)
_PRIVATE_HOST = lazy_pattern(r"[^.]*|[\d.]+|.*\.(?:local|localhost|internal|svc)|.*\{.*")
# What a generator calls the interface or the base class for one tag's operations.
_GENERATED_BASE = lazy_pattern(
    r"\w*(?:Api(?:Delegate|Service|Controller|Interface|Base)?|ControllerBase|Resource)"
    r"|I\w*Controller|Base\w+Api"
)


def operations_in(tracer: Tracer, spec: Unit) -> list[Operation]:
    data = spec.data()
    found = [Operation(*each) for each in data.get("operations", ())]
    for route, reference, line in data.get("references", ()):
        path, _, pointer = unquote(reference).partition("#")
        part = tracer.world.unit(join(spec.folder, path))
        for each in part.data().get("path_items", {}).get(pointer, ()) if part else ():
            found.append(Operation(*each)._replace(route=route, line=line))
    return found


def base_of(spec: Unit) -> str:
    """The path of its first server, with no final slash."""
    parts = _SERVER.fullmatch(next(iter(spec.data().get("servers", ())), ""))
    path = parts[2].strip("/.") if parts else ""
    return f"/{path}" if path and not path.startswith("localhost") else ""


def is_hosted_outside(spec: Unit) -> bool:
    servers = filter(None, map(_SERVER.fullmatch, spec.data().get("servers", ())))
    hosts = [each[1] or "" for each in servers]
    return bool(hosts) and not any(map(_PRIVATE_HOST.fullmatch, hosts))


@remembered(on_cycle=frozenset())
def operation_names(tracer: Tracer) -> frozenset[str]:
    """Those of all specs, folded."""
    return frozenset(tracer.world.names_in(DOCUMENTS, OPERATIONS))


def operations_named(tracer: Tracer, name: str) -> list[tuple[Unit, Operation]]:
    """Each with its spec. The name may be spelled as in any language."""
    name = folded(name)
    if name not in operation_names(tracer):
        return []
    own = tracer.world.publishers(DOCUMENTS, OPERATIONS, name)
    if any("path_items" in each.data() for each in own):
        own = list(dict.fromkeys([*own, *documents(tracer, "references")]))
    specs = [each for each in own if not each.is_test]
    return [(spec, each) for spec in specs for each in _by_name(tracer, spec).get(name, ())]


@remembered(on_cycle={})
def _by_name(tracer: Tracer, spec: Unit) -> dict[str, list[Operation]]:
    found: dict[str, list[Operation]] = {}
    for each in operations_in(tracer, spec):
        found.setdefault(folded(each.name), []).append(each)
    return found


def implemented_by(tracer: Tracer, kind: Symbol, prefix: str = "") -> Iterator[OperationHandler]:
    """The methods of a class whose base is generated from a spec: `Pets implements PetsApi`."""
    # A generated client can be derived from too.
    if not kind.bases or kind.name.endswith("Client") or not operation_names(tracer):
        return
    bases = [tracer.term(each.unit, base) for each in lineage(tracer, kind) for base in each.bases]
    if any(_is_generated_base(base.written, base.type) for base in bases):
        for method in kind.unit.children(kind.index):
            if method.kind == f.FUNCTION and method.visibility != "private":
                yield from handling(tracer, method, prefix)


def _is_generated_base(name: str, own: Symbol | None) -> bool:
    """One that is checked in has routes of its own, unless the routes call a delegate."""
    is_candidate = own is None or name.endswith(("Delegate", "ApiService"))
    return is_candidate and name != "ControllerBase" and bool(_GENERATED_BASE.fullmatch(name))


def handling(tracer: Tracer, function: Symbol, prefix: str = "") -> Iterator[OperationHandler]:
    found = operations_named(tracer, function.name)
    for spec, operation in found or operations_named(tracer, function.name.removesuffix("Async")):
        place, owner, _ = handler_at(tracer, function)
        if not place.is_test:
            yield OperationHandler(spec.path, operation.name, place, owner, prefix)
