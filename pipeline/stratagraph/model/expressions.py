"""The expressions that every language is lowered to. Types are expressions too.

An expression refers to another by its index in `Facts.expressions`, so a field of type `int` holds
such an index. The exceptions are `position`, and `definition`, `function` and `scope`, which hold
an index in `Facts.definitions`. Locals do not appear: lowering replaces each use of a local by the
expression that it holds at that point.

Import this module as `ex`. Tell expressions apart with `type(expression) is ex.Call`, which mypy
understands, and which on a Struct is several times as fast as `isinstance`.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Sequence
from typing import ClassVar, Final, TypeGuard, final

from msgspec import Struct


class Expression(Struct, frozen=True, gc=False, array_like=True, tag_field="op"):
    """Immutable, and equal to another of its class with the same fields."""

    number: ClassVar[int]  # the class's position in KINDS, and its tag when it is stored


class Lookup(Expression, frozen=True):
    """A Name or a TypeName. The language's resolver looks it up, starting from `scope`."""

    name: str
    scope: int


class Invocation(Expression, frozen=True):
    """A Call or a New."""

    callee: int
    arguments: tuple[int, ...] = ()


class Items(Expression, frozen=True):
    """A ListOf or a TupleOf."""

    items: tuple[int, ...] = ()


@final
class Unknown(Expression, frozen=True, tag=0):
    """Anything that lowering does not model."""


@final
class Name(Lookup, frozen=True, tag=1):
    """A name that is not a local."""


@final
class TypeName(Lookup, frozen=True, tag=2):
    """The same, in a place where only a type can stand."""


@final
class DefinitionRef(Expression, frozen=True, tag=3):
    """A definition that scope alone identifies, such as a nested function or a lambda."""

    definition: int


@final
class ParameterRef(Expression, frozen=True, tag=4):
    function: int
    position: int


@final
class TypeParameterRef(Expression, frozen=True, tag=5):
    definition: int
    position: int


@final
class This(Expression, frozen=True, tag=6):
    definition: int  # the type


@final
class Super(Expression, frozen=True, tag=7):
    definition: int  # the type whose base is meant


@final
class ModuleRef(Expression, frozen=True, tag=8):
    """An imported module. An imported name is a Member of it."""

    specifier: str


@final
class Member(Expression, frozen=True, tag=9, omit_defaults=True):
    """`target.name`"""

    target: int
    name: str
    scope: int = -1  # only in a language where it decides which extensions are meant


@final
class Call(Invocation, frozen=True, tag=10):
    """`callee(arguments)`"""


@final
class New(Invocation, frozen=True, tag=11):
    """`new callee(arguments)`. A field that an initializer sets is a Pair among the arguments."""


@final
class Pair(Expression, frozen=True, tag=12):
    """A keyword argument, or an entry of a RecordOf."""

    name: str
    value: int


@final
class Spread(Expression, frozen=True, tag=13):
    """`*value` or `...value`"""

    value: int


@final
class Apply(Expression, frozen=True, tag=14):
    """`generic<arguments>`"""

    generic: int
    arguments: tuple[int, ...] = ()


@final
class Subscript(Expression, frozen=True, tag=15):
    """`target[key]`"""

    target: int
    key: int


@final
class Element(Expression, frozen=True, tag=16):
    """What a loop over `iterable` gives."""

    iterable: int


@final
class Part(Expression, frozen=True, tag=17):
    """One position of a tuple that is taken apart."""

    whole: int
    position: int


@final
class Await(Expression, frozen=True, tag=18):
    value: int


@final
class Typed(Expression, frozen=True, tag=19):
    """A local with a declared type, or a cast."""

    type: int
    value: int


@final
class Narrowed(Expression, frozen=True, tag=20):
    """A value after a test of its type."""

    type: int
    value: int


@final
class Either(Expression, frozen=True, tag=21):
    """One of several values or types."""

    alternatives: tuple[int, ...]


@final
class String(Expression, frozen=True, tag=22):
    text: str


@final
class Concat(Expression, frozen=True, tag=23):
    """An interpolated string."""

    parts: tuple[int, ...]


@final
class Literal(Expression, frozen=True, tag=24):
    """A constant of a built-in type other than a string."""

    type_name: str
    text: str


@final
class Binary(Expression, frozen=True, tag=25):
    operator: str
    left: int
    right: int


@final
class ListOf(Items, frozen=True, tag=26):
    """A list or an array."""


@final
class TupleOf(Items, frozen=True, tag=27):
    """A tuple of values or of types."""


@final
class RecordOf(Expression, frozen=True, tag=28):
    """A dictionary or an object literal."""

    entries: tuple[int, ...] = ()  # each a Pair or a Spread


@final
class FunctionType(Expression, frozen=True, tag=29):
    result: int
    parameters: tuple[int, ...] = ()


@final
class Assign(Expression, frozen=True, tag=30):
    """A write to anything but a local, `+=` included."""

    target: int
    value: int


@final
class Special(Expression, frozen=True, tag=31):
    """A form that only one language has. That language's resolver knows the tag."""

    tag: str
    operands: tuple[int, ...] = ()


KINDS: Final[tuple[type[Expression], ...]] = (
    Unknown, Name, TypeName, DefinitionRef, ParameterRef, TypeParameterRef, This, Super, ModuleRef,
    Member, Call, New, Pair, Spread, Apply, Subscript, Element, Part, Await, Typed, Narrowed,
    Either, String, Concat, Literal, Binary, ListOf, TupleOf, RecordOf, FunctionType, Assign,
    Special,
)  # fmt: skip
for _number, _kind in enumerate(KINDS):
    _kind.number = _number


def _forms_of(kind: type[Expression]) -> list[tuple[str, str]]:
    """Each field, with its annotation as it is written."""
    written = ChainMap(*[vars(each).get("__annotations__", {}) for each in kind.__mro__])
    return [(name, written[name]) for name in kind.__struct_fields__]


DEFINITION_FIELDS: Final = frozenset(("definition", "function", "scope"))
_NOT_OPERANDS: Final = DEFINITION_FIELDS | {"position"}
_OPERAND_FIELDS: Final = [
    [name for name, form in _forms_of(kind) if form != "str" and name not in _NOT_OPERANDS]
    for kind in KINDS
]


def operands(expression: Expression) -> list[int]:
    """The expressions that this one is made of, in the order of its fields."""
    found: list[int] = []
    for name in _OPERAND_FIELDS[expression.number]:
        value = getattr(expression, name)
        if type(value) is tuple:
            found += value
        else:
            found.append(value)
    return found


def has_operands(kind: type[Expression]) -> bool:
    return bool(_OPERAND_FIELDS[kind.number])


def is_literal(expression: Expression, type_name: str) -> TypeGuard[Literal]:
    return type(expression) is Literal and expression.type_name == type_name


def is_special(expression: Expression, tag: str) -> TypeGuard[Special]:
    return type(expression) is Special and expression.tag == tag


def is_binary(expression: Expression, operator: str) -> TypeGuard[Binary]:
    return type(expression) is Binary and expression.operator == operator


def leftmost(expressions: Sequence[Expression], index: int) -> Expression:
    """What a qualified name starts with: `a` for `a.b<T>.c`."""
    expression = expressions[index]
    while True:
        if type(expression) is Member:
            expression = expressions[expression.target]
        elif type(expression) is Apply:
            expression = expressions[expression.generic]
        else:
            return expression


def split_apply(expressions: Sequence[Expression], index: int) -> tuple[Expression, Sequence[int]]:
    """A name and its type arguments: `a.b` and `T` for `a.b<T>`. Most names have none."""
    expression = expressions[index]
    if type(expression) is Apply:
        return expressions[expression.generic], expression.arguments
    return expression, ()


def written_name(expressions: Sequence[Expression], index: int) -> str:
    """The last name in an expression as the source has it: `c` for `a.b.c<T>()`."""
    expression = expressions[index]
    while True:
        if type(expression) is Member or type(expression) is Name or type(expression) is TypeName:
            return expression.name
        if type(expression) is Call or type(expression) is New:
            expression = expressions[expression.callee]
        elif type(expression) is Apply:
            expression = expressions[expression.generic]
        else:
            return ""
