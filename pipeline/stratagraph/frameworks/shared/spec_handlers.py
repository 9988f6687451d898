"""The handlers of an application whose routes come from its OpenAPI file, not from its code."""

from __future__ import annotations

from collections.abc import Iterator

from stratagraph.formats.openapi_format import folded
from stratagraph.model import facts as f
from stratagraph.model.findings.http import OperationHandler
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Symbol, Tracer, Unit, uses_package
from stratagraph.rules.kits.routes import handler_at, unwrapped
from stratagraph.rules.kits.specs import handling, implemented_by, operation_names, operations_named

rules = Rules()

_GENERATED_FILE = lazy_pattern(r"[._]gen\.\w+$|(?:^|/)(?:gen|generated|mocks?)/")
# In the signature of a method that a generated router calls.
_SERVING = lazy_pattern(
    r"http\.ResponseWriter|(?:echo|gin|iris)\.Context|fiber\.Ctx|RequestObject\b|middleware\.Responder"
)
_CLIENT_OR_STAND_IN = lazy_pattern(r"(?i)client|wrapper|unimplemented|mock|fake|strict")
_SERVER_CODE = lazy_pattern(r"(?i)handler|controller|server|service")
# These call any function that is named for an operation.
_BY_NAME = ("github.com/ogen-go/ogen", "openapi-backend", "fastify-openapi-glue")


@rules.on_file
def handlers(tracer: Tracer, unit: Unit) -> Iterator[OperationHandler]:
    names = operation_names(tracer)
    if not names or _GENERATED_FILE.search(unit.path) or unit.is_test:
        return
    for symbol in unit.symbols:
        if symbol.kind == f.TYPE:
            if symbol.form != "interface" and not symbol.flags & f.ABSTRACT:
                yield from implemented_by(tracer, symbol)
        elif symbol.kind == f.FUNCTION and folded(symbol.name) in names:
            yield from handling(tracer, symbol) if _serves(tracer, symbol) else ()
            yield from _in_stated_module(tracer, symbol)
    yield from _assigned(tracer, unit)


def _serves(tracer: Tracer, function: Symbol) -> bool:
    owner = function.outer
    if owner and owner.form == "interface":
        return False
    if _CLIENT_OR_STAND_IN.search(function.receiver or (owner.name if owner else "")):
        return False
    if function.receiver and _SERVING.search(function.signature):
        return True
    is_placed = _SERVER_CODE.search(f"{function.unit.path} {function.receiver}") is not None
    return is_placed and uses_package(tracer, function.unit, *_BY_NAME)


def _in_stated_module(tracer: Tracer, function: Symbol) -> Iterator[OperationHandler]:
    """`operationId: api.pets.search`, or a controller that an extension of the spec names."""
    stem = function.unit.path.rpartition(".")[0].removesuffix("/__init__")
    own = f"/{stem}/{function.outer.name}" if function.outer else f"/{stem}"
    for spec, operation in operations_named(tracer, function.name):
        if operation.module and own.endswith(f"/{operation.module.replace('.', '/')}"):
            place, owner, _ = handler_at(tracer, function)
            yield OperationHandler(spec.path, operation.name, place, owner)


def _assigned(tracer: Tracer, unit: Unit) -> Iterator[OperationHandler]:
    """go-swagger's `api.ListPetsHandler = operations.ListPetsHandlerFunc(list)`."""
    for name, indexes in unit.facts.uses.items():
        if name.endswith("HandlerFunc"):
            for spec, operation in operations_named(tracer, name.removesuffix("HandlerFunc")):
                for index in indexes:
                    for function in unwrapped(tracer.term(unit, index).argument(0)):
                        place, owner, _ = handler_at(tracer, function)
                        yield OperationHandler(spec.path, operation.name, place, owner)
