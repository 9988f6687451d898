"""Finds the types of the messages that reach a call, and the calls that supply each.

A message of an open type (a base, `T`, `object`) is followed up through the callers. If it was
taken out of a store, such as an outbox or an entity's events, it is followed to what fills that.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.rules.api import (
    Class,
    External,
    Instance,
    Symbol,
    Term,
    Tracer,
    Unit,
    Value,
    Variable,
    alternatives,
    bare_name,
    key_of,
)
from stratagraph.semantic.types.overloads import pair_arguments

MAX_DEPTH = 8
MAX_PARTS = 400  # of what one value is made from
_NOT_MESSAGES = ("enum", "alias", "delegate", "module")


class Supply(NamedTuple):
    call: Term
    type: Instance | External


def supplies(call: Term, message: Term, bases: frozenset[str] = frozenset()) -> list[Supply]:
    """`bases` are the bare names of the types that stand for any message."""
    return list(dict.fromkeys(_Search(call.tracer).supplies(call, message, bases, 0)))


def message_type(value: Value | None) -> Instance | None:
    value = value.instance if isinstance(value, Class) else value
    if isinstance(value, Instance) and not value.symbol.unit.is_library:
        return value if value.symbol.form not in _NOT_MESSAGES else None
    return None


def carried_type(payload: Term) -> str | None:
    """The key of the project's type that a body is, or is serialised from."""
    for part in made_from(payload, into_members=False):
        named = part.op not in (ex.Name, ex.TypeName, ex.This) or not isinstance(part.value, Class)
        if named and part.op is not ex.This and (found := message_type(part.value)):
            return key_of(found.symbol)
    return None


def bases_of(tracer: Tracer, kind: Instance | External) -> list[Instance | External]:
    if isinstance(kind, External):
        return []
    return [*tracer.world.resolver(kind.symbol.unit.language.family).lineage(kind)[1:]]


def made_from(term: Term, into_members: bool = True) -> list[Term]:
    """A value and what it is computed from, the nearest first. It enters no function."""
    parts = [term] if term else []
    for part in parts:
        if part.op is ex.Call:
            inner = [*part.parts, part.receiver]
            inner += part.type_arguments if into_members else []
        elif part.op is ex.Member and not into_members:
            inner = []
        else:
            inner = part.operands
        if part.op is ex.ParameterRef and part.frames:
            inner = part.tracer.step(part)
        parts += [each for each in dict.fromkeys(inner) if each and each not in parts]
        if len(parts) > MAX_PARTS:
            break
    return parts


def arguments_for(tracer: Tracer, function: Symbol, position: int) -> Iterator[tuple[Term, Term]]:
    """Each call of a function, with what it passes to one parameter."""
    for call in tracer.callers(function):
        if (run := tracer.function_run_by(call)) is None:
            continue
        if position == 0 and call.resolver.receivers_filled(*run):
            yield call, call.receiver
        elif function.form != "constructor" or run[1] is function:
            pairs = pair_arguments(call.resolver, *run, call.unit, call.unit.call_at(call.index))
            yield from ((call, call.at(given)) for at, given in pairs or () if at == position)


class _Search:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._seen: set[object] = set()

    def supplies(
        self, call: Term, message: Term, bases: frozenset[str], depth: int
    ) -> Iterator[Supply]:
        if not message or depth > MAX_DEPTH:
            return
        declared = self._concrete(message.value, bases)
        found: list[Supply] = []
        for made in message.origins():
            if made.op is ex.ParameterRef and made.function.name:
                above = list(self._from_callers(made, bases, depth))
                is_exact = declared and all(each.type in declared for each in above)
                found += [] if is_exact else above
            elif made.op in (ex.ListOf, ex.TupleOf):
                found += [s for i in made.items() for s in self.supplies(call, i, bases, depth + 1)]
            elif types := self._types(made, bases):
                found += [Supply(call, each) for each in types]
            elif not declared:
                found += self._stored(message, made, bases, depth)
        yield from found or [Supply(call, each) for each in declared]

    def _types(self, made: Term, bases: frozenset[str]) -> list[Instance | External]:
        value = made.value
        if made.op is ex.New and isinstance(value, External):
            return [value]
        if made.op is ex.Call and made.symbol is None and len(made.type_arguments) == 1:
            value = made.type_arguments[0].value  # what a mapper or a deserialiser makes
        return self._concrete(value, bases)

    def _concrete(self, value: Value | None, bases: frozenset[str]) -> list[Instance | External]:
        return [
            kind
            for kind in map(message_type, alternatives(value))
            if kind and kind.symbol.name not in bases and kind.symbol.form != "interface"
            if not kind.symbol.flags & f.ABSTRACT
        ]

    def _from_callers(self, parameter: Term, bases: frozenset[str], depth: int) -> Iterator[Supply]:
        function, position = (
            parameter.function,
            parameter.position,
        )
        if (function, position) not in self._seen:
            self._seen.add((function, position))
            for call, given in arguments_for(self._tracer, function, position):
                yield from self.supplies(call, given, bases, depth + 1)

    def _stored(self, message: Term, made: Term, bases: frozenset[str], depth: int) -> list[Supply]:
        for term in (message, made):
            known = alternatives(term.value)
            bounds = [term.resolver.bound(v) if isinstance(v, Variable) else v for v in known]
            bases |= {bare_name(each) for each in bounds if _is_declared(each)}
        found = [each for term in (message, made) for each in self._from_store(term, bases, depth)]
        if not found and bases and made.op is ex.Element and bases not in self._seen:
            self._seen.add(bases)
            for call in _collected(self._tracer, made.unit, bases):
                found += self.supplies(call, call.argument(-1), bases, depth + 1)
        return found

    def _from_store(self, taken: Term, bases: frozenset[str], depth: int) -> Iterator[Supply]:
        if taken.op is ex.Element:  # of a collection that is passed in
            for whole in taken.operands[0].origins():
                if whole.op is ex.ParameterRef:
                    yield from self._from_callers(whole, bases, depth)
        values = [part.value for part in made_from(taken) if part.op is not ex.This]
        values += [inner for value in values for inner in getattr(value, "arguments", ())]
        for store in dict.fromkeys(filter(None, map(message_type, values))):
            for each in (store, *bases_of(self._tracer, store)):
                if (
                    message_type(each)
                    and isinstance(each, Instance)
                    and each.symbol not in self._seen
                ):
                    self._seen.add(each.symbol)
                    if each.symbol.name not in bases:
                        found = self._put_into(each.symbol, bases, depth)
                        yield from (s for s in found if _is_of(self._tracer, s.type, bases))

    def _put_into(self, store: Symbol, bases: frozenset[str], depth: int) -> Iterator[Supply]:
        """What a store's constructors and methods are given, or its records are made from."""
        resolver = self._tracer.world.resolver(store.unit.language.family)
        for method in store.unit.children(store.index):
            for position, kind in enumerate(resolver.parameter_types(method)):
                kind = resolver.bound(kind) if isinstance(kind, Variable) else kind
                if bare_name(kind) in bases:
                    for call, given in arguments_for(self._tracer, method, position):
                        yield from self.supplies(call, given, bases, depth + 1)
        for made in self._tracer.callers(store):
            for part in made_from(made, into_members=False)[2:]:
                is_open = part.op in (ex.ParameterRef, ex.Element)
                if part.op is ex.New or (
                    is_open and (bare_name(part.value) in bases or _is_untyped(part))
                ):
                    yield from self.supplies(made, part, bases, depth + 1)


def _collected(tracer: Tracer, viewer: Unit, bases: frozenset[str]) -> Iterator[Term]:
    """Where the store cannot be seen: the calls that add such a message to a member."""
    for name in viewer.language.traits.appending_methods:
        for call in tracer.calls_named(viewer, name):
            kind = call.argument(-1).value
            if isinstance(kind, Instance | External) and _is_of(tracer, kind, bases):
                holder = (call.receiver or call.argument(0)).symbol
                if holder and holder.kind == f.FIELD and not call.unit.is_test:
                    yield call


def _is_of(tracer: Tracer, kind: Instance | External, bases: frozenset[str]) -> bool:
    return any(bare_name(each) in bases for each in (kind, *bases_of(tracer, kind)))


def _is_declared(value: Value | None) -> bool:
    return not value.is_result if isinstance(value, External) else bool(message_type(value))


def _is_untyped(term: Term) -> bool:
    value = term.value
    return (
        value is None
        or isinstance(value, Variable)
        or bare_name(value).lower() in ("object", "any")
    )
