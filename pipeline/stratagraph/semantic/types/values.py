"""What an expression evaluates to. `None` stands for a value of unknown type.

Hot paths tell values apart by `type(value) is`: on a Struct, `isinstance` is six times as slow.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Final, final

from msgspec import Struct

if TYPE_CHECKING:
    from stratagraph.semantic.units import Symbol, Unit

MAX_UNION = 32


class Value(Struct, frozen=True):
    """Values are immutable, and equal when their parts are."""


Types = tuple[Value | None, ...]


@final
class Instance(Value, frozen=True):
    """An object of a type that the project or a library stub declares."""

    symbol: Symbol
    arguments: Types = ()


@final
class Class(Value, frozen=True):
    """A type itself, as a type expression or the receiver of a static call gives it."""

    instance: Value


@final
class Function(Value, frozen=True):
    """One function, or overloads still to be chosen from, and the object they were found on."""

    symbols: tuple[Symbol, ...]
    this: Value | None = None
    arguments: Types = ()


@final
class Field(Value, frozen=True):
    """A member or a property that is named. Its type is worked out only if it is needed."""

    symbol: Symbol
    this: Value | None = None


@final
class Module(Value, frozen=True):
    unit: Unit


@final
class Namespace(Value, frozen=True):
    """A package or a namespace, which spans files. `seen_from` decides which of them count."""

    name: str
    seen_from: Unit


@final
class External(Value, frozen=True):
    """Anything from outside the repository, by qualified name. Framework rules match these.

    A call keeps the name: `requests.Session().get` is `requests.Session.get`.
    """

    name: str
    arguments: Types = ()
    is_result: bool = False  # it came out of a library's function, so its type is not known


@final
class Variable(Value, frozen=True):
    """A type parameter."""

    symbol: Symbol | None
    position: int = 0


@final
class Signature(Value, frozen=True):
    """A value of a function type."""

    parameters: Types
    result: Value | None


@final
class Tuple(Value, frozen=True):
    items: Types


@final
class Record(Value, frozen=True):
    """An object literal, whose entries are evaluated when they are asked for."""

    unit: Unit
    expression: int


@final
class Union(Value, frozen=True):
    alternatives: tuple[Value, ...]


@final
class Null(Value, frozen=True):
    """`null`, `nil` or `None`, which a union leaves out."""


NULL: Final = Null()
SELF: Final = Variable(None)  # the type of the receiver: `Self`, `this`

Bindings = dict[Variable, Value | None]


def union(values: Iterable[Value | None]) -> Value | None:
    """The known alternatives as one value."""
    if type(values) is list and len(values) == 1:  # most are
        only: Value | None = values[0]
        return only
    flat: dict[Value, None] = {}
    for value in values:
        if type(value) is Union:
            flat.update(dict.fromkeys(value.alternatives))
        elif value is not None:
            flat[value] = None
    if len(flat) > 1:
        flat.pop(NULL, None)
    if len(flat) == 1:
        return next(iter(flat))
    return Union(tuple(flat)) if 0 < len(flat) <= MAX_UNION else None


def alternatives(value: Value | None) -> tuple[Value, ...]:
    if type(value) is Union:
        return value.alternatives
    return () if value is None else (value,)


def is_open(value: Value | None) -> bool:
    """Whether a type parameter is part of the value."""
    if type(value) is Instance or type(value) is External:
        return bool(value.arguments) and any(map(is_open, value.arguments))
    if type(value) is Signature:
        return is_open(value.result) or any(map(is_open, value.parameters))
    if type(value) is Tuple:
        return any(map(is_open, value.items))
    if type(value) is Union:
        return any(map(is_open, value.alternatives))
    return is_open(value.instance) if type(value) is Class else type(value) is Variable


def substitute(value: Value | None, bindings: Bindings) -> Value | None:
    """`value` with its bound type parameters replaced."""
    if type(value) is Instance:
        if value.arguments:
            return Instance(value.symbol, _each(value.arguments, bindings))
    elif type(value) is Variable:
        return bindings.get(value, value)
    elif type(value) is External:
        if value.arguments:
            return External(value.name, _each(value.arguments, bindings), value.is_result)
    elif type(value) is Signature:
        return Signature(_each(value.parameters, bindings), substitute(value.result, bindings))
    elif type(value) is Tuple:
        return Tuple(_each(value.items, bindings))
    elif type(value) is Union:
        return union(_each(value.alternatives, bindings))
    elif type(value) is Class:
        instance = substitute(value.instance, bindings)
        return None if instance is None else Class(instance)
    return value


def _each(values: Types, bindings: Bindings) -> Types:
    return tuple([substitute(value, bindings) for value in values])


def bare_name(value: Value | None) -> str:
    """A type's name, without its package or the types around it."""
    if type(value) is External:
        return value.name.rpartition(".")[2]
    return value.symbol.name if type(value) is Instance else ""
