"""Calls of a client that the build generates from an OpenAPI file, and that is not checked in."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from stratagraph.formats.openapi_format import Operation, folded
from stratagraph.model import expressions as ex
from stratagraph.model.findings.base import HOLE
from stratagraph.model.findings.http import Request
from stratagraph.model.patterns import lazy_pattern
from stratagraph.projects.paths import closest
from stratagraph.rules.api import Rules, Term, Tracer, Unit
from stratagraph.rules.kits.clients import requests
from stratagraph.rules.kits.specs import (
    base_of,
    is_hosted_outside,
    operation_names,
    operations_named,
)

rules = Rules()

# What generators add to an operation's id.
_AFFIXES = lazy_pattern(
    r"^use(?=[A-Z])|(?:_?[wW]ith_?(?:[hH]ttp_?[iI]nfo|Body|Response)|Async|Raw|Query|Mutation)+$"
)
_GENERATED_MODULE = lazy_pattern(r"(?i)(?<![a-z])(?:gen|generated|openapi|swagger)(?![a-z])")
_CLIENT_TYPE = lazy_pattern(r"(?:Api|API|Client|Service|ClientWithResponses)$")


@rules.on_file
def called(tracer: Tracer, unit: Unit) -> Iterator[Request]:
    names = operation_names(tracer)
    if not names:
        return
    for written, indexes in unit.facts.uses.items():
        whole, bare = _operation_names(written)
        name = whole if whole in names else bare
        if name not in names:
            continue
        for index in indexes:
            call = tracer.term(unit, index)
            if call.op is ex.Call and index in tracer.owners(unit) and call.symbol is None:
                yield from _sent(call, operations_named(tracer, name))


@lru_cache(maxsize=16_384)
def _operation_names(written: str) -> tuple[str, str]:
    """Folded: as it is, and without what a generator adds."""
    return folded(written), folded(_AFFIXES.sub("", written))


def _sent(call: Term, named: list[tuple[Unit, Operation]]) -> Iterator[Request]:
    makers = _names_behind(call)
    fitting = {spec.path: (spec, each) for spec, each in named if _is_client(makers, each)}
    if fitting:
        spec, operation = fitting[closest(call.unit.path, fitting) or min(fitting)]
        # A client is mostly given its address. Left alone, it asks the spec's first server.
        is_given = any(made.parts for made in call.receiver.origins() if made.op is ex.New)
        base = HOLE + base_of(spec)
        if is_hosted_outside(spec) and not is_given and call.receiver.origins()[0].op is ex.New:
            base = spec.data()["servers"][0].rstrip("/")
        urls = [base + operation.route]
        yield from requests([operation.method], urls, "openapi", call.place, "generated")


def _names_behind(call: Term) -> list[str]:
    """Those of the type or the module that the method is from, as far as they are known."""
    names = [call.external.rpartition(".")[0], call.receiver.external]
    for made in (call.receiver or call.callee).origins():
        if made.type is None or made.op is not ex.New:
            start = ex.leftmost(made.unit.expressions, made.callee.index)
            module = start.specifier if type(start) is ex.ModuleRef else ""
            names.append(f"{module}.{made.written}" if made.symbol is None else "")
        if declared := None if made.is_call else made.symbol:
            stated = made.tracer.term(declared.unit, declared.type)
            names.append(stated.written if stated.type is None else "")
    return [name for name in names if name.strip(".")]


def _is_client(names: list[str], operation: Operation) -> bool:
    """Its class is named for the operation's tag, or its module is one of generated code."""
    for name in names:
        last = name.rpartition(".")[2].removeprefix("New")
        if _CLIENT_TYPE.search(last):
            tag = folded(_CLIENT_TYPE.sub("", last, count=1))
            if tag == folded(operation.tag or "default") or last == "ClientWithResponses":
                return True
        if _GENERATED_MODULE.search(name) and "grpc" not in name.lower():
            return True
    return False
