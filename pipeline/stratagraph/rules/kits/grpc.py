"""gRPC's stubs and servers, told by the names that each language's generator gives them.

Generated code need not be in the repository. Where it is, it is neither a handler nor a sender.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import ClassVar, NamedTuple

from stratagraph.formats.proto_format import folded
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import HOLE, Place
from stratagraph.model.findings.http import SPEC, Request, Route
from stratagraph.model.gaps import within
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import (
    External,
    Function,
    Instance,
    Module,
    Symbol,
    Term,
    Tracer,
    Unit,
    Value,
    alternatives,
    full_name,
    lineage,
)
from stratagraph.rules.kits.grpc_services import RPC, Service, declared_methods, find_service
from stratagraph.rules.kits.routes import Handler, best_known, handler_at

MAX_STEPS = 24
_STUB_LIKE = lazy_pattern(r"Client|Stub|Service|loadPackageDefinition|grpc\.load")
_TARGET = lazy_pattern(rf"(?:[\w+]+:/*(?=[a-zA-Z{HOLE}]))?([\w.{HOLE}-]+(?::[\d{HOLE}]+)?)/?")


class Name(NamedTuple):
    """A qualified name, as far as it is known, of what is not the project's own work."""

    text: str
    generated: Unit | None = None


class Grpc:
    """One language's conventions. In each pattern, the last group to match names the service."""

    packages: ClassVar[tuple[str, ...]]
    generated_paths: ClassVar[str]
    stub: ClassVar[str]  # the end of a stub's type, or of the call that makes one
    base: ClassVar[str]  # the end of a server's base type
    registers: ClassVar[str] = ""  # the function that serves an object, if there is one for each
    own_methods: ClassVar[str] = "(?!)"  # what every stub has
    modifiers: ClassVar[tuple[str, ...]] = ()  # `stub.Method.modifier(...)` sends too
    is_typed: ClassVar[bool] = True  # whether a library's type rules a stub out

    def proves(self, name: Name, service: Service, viewer: Unit) -> bool:
        """Whether a name from outside the repository is that service's generated code."""
        raise NotImplementedError

    def addresses(self, stub: Term, service: Service) -> Iterable[str]:
        """Where the channel of a stub leads."""
        raise NotImplementedError

    def method(self, service: Service, written: str) -> str:
        return service.method(written) or written[:1].upper() + written[1:]

    def is_generated(self, unit: Unit) -> bool:
        return re.search(self.generated_paths, unit.path) is not None

    def examine(self, tracer: Tracer, unit: Unit) -> Iterator[Route | Request]:
        layout = tracer.world.layout
        has_package = any(layout.uses_package(unit.project, each) for each in self.packages)
        if (has_package or declared_methods(tracer)) and not self.is_generated(unit):
            modules = (each.specifier for _, each in unit.facts.each(ex.ModuleRef))
            may_trace = has_package or not unit.project or any("grpc" in each for each in modules)
            yield from self._requests(tracer, unit, may_trace)
            if self.registers:
                yield from self._registrations(tracer, unit)
            for symbol in unit.symbols:
                if symbol.bases and not symbol.flags & f.ABSTRACT and symbol.form != "interface":
                    yield from self._derived(tracer, symbol)

    # Names

    def service(self, term: Term, name: Name | None, pattern: str) -> Service | None:
        found = name and re.search(rf"(?<!\w)(?:{pattern})$", name.text)
        if not name or not found:
            return None
        short = found[found.lastindex or 0]
        service = find_service(term.tracer, term.unit, short, name.text, name.generated)
        is_proven = service and (name.generated or self.proves(name, service, term.unit))
        return service if is_proven else None

    def name(self, term: Term, steps: int = 0) -> Name | None:
        """Of a type, a function or a constant, through aliases and imports that lead nowhere."""
        if not term or not within(steps, MAX_STEPS, "steps to a gRPC client"):
            return None
        symbol = None if term.is_call else term.symbol
        if symbol and (symbol.kind != f.FIELD or self.is_generated(symbol.unit)):
            return self._name_of_symbol(symbol)
        for earlier in term.tracer.step(term)[:1]:
            if self.is_generated(earlier.unit):
                return Name(term.written, earlier.unit)
            return self.name(earlier, steps + 1)
        if term.is_call:
            return self.name(term.callee, steps + 1)
        value = term.value
        if isinstance(value, Module) and self.is_generated(value.unit):
            return Name(value.unit.path, value.unit)
        if term.op in (ex.Member, ex.Subscript):
            last = term.written or term.key.texts()[0]
            outer = self.name(term.target, steps + 1) or Name("")
            return outer._replace(text=f"{outer.text}.{last}")
        if isinstance(value, External):
            return Name(value.name)
        module = term.match(ex.ModuleRef)
        return Name(module.specifier if module else term.written)

    def _name_of_symbol(self, symbol: Symbol) -> Name | None:
        unit = symbol.unit
        return Name(f"{unit.path}.{full_name(symbol)}", unit) if self.is_generated(unit) else None

    # Clients

    def _requests(self, tracer: Tracer, unit: Unit, may_trace: bool) -> Iterator[Request]:
        expressions, known = unit.expressions, declared_methods(tracer)
        resolver = tracer.world.resolver(unit.language.family)

        def may_be_method(index: int) -> int:
            """The member that a callee is, if that may be a stub's method. Else NOTHING."""
            member = expressions[index]
            if type(member) is ex.Member and member.name in self.modifiers:
                index = member.target
                member = expressions[index]
            if type(member) is not ex.Member:
                return f.NOTHING
            if known and _folded_method(member.name) in known:
                return index
            value = resolver.value(unit, member.target)
            if type(value) is External:
                may_be_stub = _is_stub_like(value.name)
            elif type(value) is Instance:
                may_be_stub = _is_stub_like(value.symbol.name)
            else:
                may_be_stub = may_trace and not self.is_typed
            return index if may_be_stub else f.NOTHING

        members = dict(unit.calls_by_callee(may_be_method))
        for index in unit.facts.uses.get("promisify", ()):
            call = expressions[index]
            if type(call) is ex.Call and len(call.arguments) == 1:
                members[index] = may_be_method(call.arguments[0])
        for index in sorted(members):
            call_term, member = tracer.term(unit, index), tracer.term(unit, members[index])
            if member and call_term.op is ex.Call and index in tracer.owners(unit):
                yield from self._sent(call_term, member, _folded_method(member.written) in known)

    def _sent(self, call: Term, member: Term, is_known: bool) -> Iterator[Request]:
        stub = member.receiver
        for service in dict.fromkeys(filter(None, self._services_behind(member, is_known))):
            method = self.method(service, member.written)
            if method in service.methods or not re.fullmatch(self.own_methods, member.written):
                for base in _bases(self.addresses(stub, service)):
                    url = base + service.route(method)
                    yield Request(RPC, url, "grpc", call.place, "generated")

    def _services_behind(self, member: Term, is_known: bool) -> list[Service | None]:
        stub, method = member.receiver, member.value
        values = list(alternatives(stub.value))
        if isinstance(method, Function):
            owner = member.resolver.owner_of(method.symbols[0])
            if owner is None or not (self.is_generated(owner.unit) or owner.form == "interface"):
                return []
            values.append(Instance(owner))
        elif isinstance(method, External):
            values.append(External(method.name.rpartition(".")[0]))
        typed = [self.typed(stub, each) for each in values]
        if any(typed) or (self.is_typed and not is_known):
            return typed
        return [self.made(each) for each in stub.origins(callers=is_known)]

    def typed(self, stub: Term, value: Value | None) -> Service | None:
        """The service of a stub that has this type."""
        if isinstance(value, Instance):
            return self.service(stub, self._name_of_symbol(value.symbol), self.stub)
        name = Name(value.name) if isinstance(value, External) else None
        return self.service(stub, name, self.stub)

    def made(self, origin: Term) -> Service | None:
        """The service of a stub that is made here, or is declared here with its type."""
        if origin.is_call:
            return self.service(origin, self.name(origin.callee), self.stub)
        if origin.op is ex.ParameterRef:
            function = origin.function
            declared = origin.at(function.parameters[origin.position].type)
            return self.service(origin, self.name(declared), self.stub)
        return None

    # Servers

    def _registrations(self, tracer: Tracer, unit: Unit) -> Iterator[Route]:
        uses = tracer.uses_in(unit)
        for name in filter(re.compile(self.registers).fullmatch, uses):
            for call in [tracer.term(unit, index) for index in uses[name]]:
                if service := self.service(call, self.name(call.callee), self.registers):
                    yield from self.registered(call, service, self.served_by(call))

    def registered(self, call: Term, service: Service, given: Term) -> Iterator[Route]:
        for served in self._types_registered(call, given):
            yield from self.routes(call.tracer, service, served, call.place)

    def _types_registered(self, call: Term, given: Term) -> list[Symbol]:
        """A test that serves the product's own type adds nothing to what the product serves."""
        for terms in (given.origins(callers=True), [given]):
            types = [t for each in terms if (t := each.type) and t.form != "interface"]
            if types := [each for each in types if not self.is_generated(each.unit)]:
                break
        is_test = call.unit.language.is_test
        return [t for t in dict.fromkeys(types) if is_test(t.unit.path) >= is_test(call.unit.path)]

    def _derived(self, tracer: Tracer, symbol: Symbol) -> Iterator[Route]:
        own = [each for each in lineage(tracer, symbol) if not self.is_generated(each.unit)]
        for base in (tracer.term(each.unit, index) for each in own for index in each.bases):
            service = self.service(base, self.name(base), self.base)
            if service and not self._is_left_to_registrations(tracer, symbol, service):
                yield from self.routes(tracer, service, symbol)

    def _is_left_to_registrations(self, tracer: Tracer, symbol: Symbol, service: Service) -> bool:
        """Whether one serves this type, or each is known to serve another."""
        name, unit = self.registers.replace(r"(\w+)", service.name), symbol.unit
        is_test = unit.language.is_test
        served = [
            self._types_registered(call, self.served_by(call))
            for call in (tracer.calls_named(unit, name, "dependents") if name else ())
            if is_test(call.unit.path) == is_test(unit.path) and not self.is_generated(call.unit)
        ]
        is_served = any(symbol in lineage(tracer, each) for types in served for each in types)
        return is_served or (bool(served) and all(served))

    def served_by(self, registration: Term) -> Term:
        return registration.argument(0, "servicer")

    def routes(
        self, tracer: Tracer, service: Service, served: Symbol, declared: Place | None = None
    ) -> Iterator[Route]:
        resolver = tracer.world.resolver(served.unit.language.family)
        for method in service.methods:
            named = (resolver.find_members(served, each, 0) for each in spellings(method))
            found = [each for group in named for each in group if self.can_handle(each)]
            for function in found[:1]:
                handler = handler_at(tracer, function, served)
                yield from self.routes_to(service, method, handler, declared)

    def routes_to(
        self, service: Service, method: str, handler: Handler, declared: Place | None = None
    ) -> Iterator[Route]:
        yield Route(RPC, service.route(method), "grpc", *handler, declared)
        for verb, route in (rest for name, *rest in service.http if name == method):
            yield Route(verb, route, "grpc", *handler, declared, origin=SPEC)

    def can_handle(self, member: Symbol) -> bool:
        unit = member.unit
        return member.kind == f.FUNCTION and not unit.is_library and not self.is_generated(unit)


@lru_cache(maxsize=16_384)
def _folded_method(name: str) -> str:
    return folded(name.removesuffix("Async"))


@lru_cache(maxsize=16_384)
def _is_stub_like(name: str) -> bool:
    return _STUB_LIKE.search(name) is not None


def spellings(method: str) -> list[str]:
    """As in the .proto file, and in Pascal, camel and snake case."""
    pascal = re.sub(r"(?:^|_)(\w)", lambda start: start[1].upper(), method)
    snake = re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", method).lower()
    camel = re.sub(r"^[A-Z]+?(?=[A-Z][a-z]|$)", lambda start: start[0].lower(), pascal)
    camel = camel[:1].lower() + camel[1:]
    return list(dict.fromkeys((method, pascal, pascal[:1].lower() + pascal[1:], camel, snake)))


def channels(stub: Term) -> list[Term]:
    """The calls that made the first argument of those that made the stub."""
    given = [made.argument(0, "channel") for made in stub.origins(callers=True)]
    return [made for each in given for made in each.origins(callers=True) if made.is_call]


def _bases(addresses: Iterable[str]) -> list[str]:
    hosts = [found[1] for text in best_known(addresses) if (found := _TARGET.fullmatch(text))]
    return list(dict.fromkeys(f"grpc://{host}" for host in hosts if host[0] != HOLE)) or [HOLE]
