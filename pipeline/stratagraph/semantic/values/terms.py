"""An expression in the context of the calls that led to it: all that a rule is handed."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.expressions import Expression, written_name
from stratagraph.model.findings.base import OPEN, Place
from stratagraph.model.gaps import within
from stratagraph.semantic.types.values import (
    Class,
    External,
    Field,
    Function,
    Instance,
    Union,
    Value,
    alternatives,
)
from stratagraph.semantic.units import Symbol, Unit, full_name

if TYPE_CHECKING:
    from stratagraph.semantic.types.resolver import Resolver
    from stratagraph.semantic.values.tracing import Tracer


AnyKind = TypeVar("AnyKind", bound=Expression)
_CALLS = (ex.Call, ex.New)


class Frame(Struct, frozen=True):
    """A function, and the one call of it that is being followed."""

    function: Symbol
    unit: Unit
    call: int


class Term(Struct, frozen=True):
    """What is missing is the unknown term, which is false, so questions can be chained."""

    tracer: Tracer
    unit: Unit
    index: int
    frames: tuple[Frame, ...] = ()

    def __bool__(self) -> bool:
        return self.index != f.NOTHING

    def __repr__(self) -> str:
        return f"<{self.unit.path} {self.expression}>"

    # As written

    @property
    def expression(self) -> Expression:
        return self.unit.expressions[self.index]

    @property
    def op(self) -> builtins.type[Expression]:
        """The expression's class."""
        return type(self.unit.expressions[self.index])

    def match(self, kind: builtins.type[AnyKind]) -> AnyKind | None:
        """The expression, if it is of that class: `if pair := term.match(ex.Pair)`."""
        expression = self.unit.expressions[self.index]
        return expression if isinstance(expression, kind) else None

    @property
    def literal(self) -> str | None:
        """The text, if it is written as a plain string. `texts` follows variables too."""
        expression = self.unit.expressions[self.index]
        return expression.text if type(expression) is ex.String else None

    @property
    def operands(self) -> list[Term]:
        """What it is made of, in the order of its fields: a list's items, a sum's two sides."""
        return self.each_at(ex.operands(self.unit.expressions[self.index]))

    @property
    def parameter(self) -> tuple[Symbol, int] | None:
        """Its function and its position, if it is a parameter."""
        expression = self.unit.expressions[self.index]
        if type(expression) is not ex.ParameterRef:
            return None
        return self.unit.symbols[expression.function], expression.position

    @property
    def parts(self) -> list[Term]:
        """A call's arguments, keywords included. Of anything else, its operands."""
        expression = self.unit.expressions[self.index]
        if type(expression) is ex.Call or type(expression) is ex.New:
            return self.each_at(expression.arguments)
        return self.operands

    @property
    def target(self) -> Term:
        """What is assigned to; or the `a` of `a.b` and `a[b]`."""
        return self.at(getattr(self.expression, "target", f.NOTHING))

    @property
    def key(self) -> Term:
        """The `b` of `a[b]`."""
        return self.at(getattr(self.expression, "key", f.NOTHING))

    @property
    def inner(self) -> Term:
        """The value of an assignment, a keyword, a spread or a cast."""
        return self.at(getattr(self.expression, "value", f.NOTHING))

    @property
    def constant(self) -> str:
        """The text of a string or of another literal, such as `true`. Else empty."""
        return getattr(self.expression, "text", "")

    @property
    def tag(self) -> str:
        """That of a form that only one language has, or a binary operator. Else empty."""
        return getattr(self.expression, "tag", "") or getattr(self.expression, "operator", "")

    @property
    def function(self) -> Symbol:
        """The function that a parameter belongs to, or that a lambda is. It must be either."""
        expression = self.expression
        if type(expression) is ex.DefinitionRef:
            return self.unit.symbols[expression.definition]
        assert type(expression) is ex.ParameterRef
        return self.unit.symbols[expression.function]

    @property
    def position(self) -> int:
        """That of a parameter, or of a part of a tuple. Else -1."""
        return getattr(self.expression, "position", -1)

    def at(self, index: int) -> Term:
        """Another expression of the same file, in the same context."""
        return Term(self.tracer, self.unit, index, self.frames)

    def each_at(self, indexes: Sequence[int]) -> list[Term]:
        """As `at`. Every walk over parts and users passes here, and so counts to the budget."""
        tracer, unit, frames = self.tracer, self.unit, self.frames
        tracer.memory.spend(len(indexes))
        return [Term(tracer, unit, index, frames) for index in indexes]

    @property
    def written(self) -> str:
        """Its last name: a call's method, an annotation's name, a member's."""
        return written_name(self.unit.expressions, self.index)

    @property
    def name(self) -> str:
        """The same, and the name of a parameter or a keyword too."""
        expression = self.expression
        if type(expression) is ex.Pair:
            return expression.name
        if type(expression) is not ex.ParameterRef:
            return self.written
        return self.unit.symbols[expression.function].parameters[expression.position].name

    # By type

    @property
    def resolver(self) -> Resolver:
        return self.tracer.world.resolver_of(self.unit.language)

    @property
    def value(self) -> Value | None:
        unit = self.unit
        return self.tracer.world.resolver_of(unit.language).value(unit, self.index)

    @property
    def external(self) -> str:
        """The qualified name of the library's thing that it is, or that it calls; else ""."""
        unit, index = self.unit, self.index
        resolver = self.tracer.world.resolver_of(unit.language)
        if type(unit.expressions[index]) in _CALLS:
            return external_name(resolver.target(unit, index))
        return external_name(resolver.value(unit, index))

    @property
    def symbol(self) -> Symbol | None:
        """The project's definition that it names, or that it calls."""
        unit, index = self.unit, self.index
        resolver = self.tracer.world.resolver_of(unit.language)
        if type(unit.expressions[index]) in _CALLS:
            return project_symbol(resolver.target(unit, index))
        return project_symbol(resolver.meaning(unit, index))

    @property
    def type(self) -> Symbol | None:
        """The project's type that it names, or that its value has."""
        value = self.value
        if type(value) is Class:
            value = value.instance
        if type(value) is not Instance or value.symbol.unit.is_library:
            return None
        return value.symbol

    # As a call or an annotation

    @property
    def is_call(self) -> bool:
        return type(self.unit.expressions[self.index]) in _CALLS

    @property
    def callee(self) -> Term:
        """Without its type arguments."""
        return Term(self.tracer, self.unit, self._callee_index(), self.frames)

    def _callee_index(self) -> int:
        expressions, index = self.unit.expressions, self.index
        expression = expressions[index]
        if type(expression) is ex.Call or type(expression) is ex.New:
            index = expression.callee
            expression = expressions[index]
        return expression.generic if type(expression) is ex.Apply else index

    def _argument_indexes(self) -> tuple[int, ...]:
        call = self.unit.expressions[self.index]
        return call.arguments if type(call) is ex.Call or type(call) is ex.New else ()

    @property
    def receiver(self) -> Term:
        """The object of a member, or of a method's call."""
        member = self.unit.expressions[self._callee_index()]
        index = member.target if type(member) is ex.Member else f.NOTHING
        return Term(self.tracer, self.unit, index, self.frames)

    @property
    def type_arguments(self) -> list[Term]:
        generic = self.unit.expressions[self.index]
        if type(generic) is ex.Call or type(generic) is ex.New:
            generic = self.unit.expressions[generic.callee]
        return self.each_at(generic.arguments) if type(generic) is ex.Apply else []

    @property
    def arguments(self) -> list[Term]:
        """Those given by position."""
        given, expressions = self._argument_indexes(), self.unit.expressions
        return self.each_at([each for each in given if type(expressions[each]) is not ex.Pair])

    def argument(self, position: int | None, *keywords: str) -> Term:
        """By one of the keywords, else by position (negative from the end)."""
        given, expressions = self._argument_indexes(), self.unit.expressions
        positional = []
        for each in given:
            pair = expressions[each]
            if type(pair) is not ex.Pair:
                positional.append(each)
            elif pair.name in keywords:
                return self.at(pair.value)
        if position is not None and position >= 0 and positional:
            # Some languages let a named argument come first. It keeps its place.
            position -= given.index(positional[0])
            position = position if position >= 0 else None
        if position is None or not -len(positional) <= position < len(positional):
            return self.at(f.NOTHING)
        return self.at(positional[position])

    # By tracing

    def origins(self, callers: bool = False) -> list[Term]:
        """Where its value was made, through locals, members, imports and returns.

        With `callers`, a parameter leads on to every argument that is passed to it.
        """
        return self.tracer.origins(self, callers)

    def open_objects(self) -> list[Term]:
        """The parameters that it is, or is a copy of: `options` for `{...options, signal}`."""
        found = self.origins()
        for made in found:
            spreads = (
                [e.inner for e in made.parts if e.op is ex.Spread] if made.op is ex.RecordOf else []
            )
            found += [o for each in spreads for o in each.origins() if o not in found]
        return [each for each in found if each.op is ex.ParameterRef]

    def chain(self, callers: bool = False) -> list[Term]:
        """This call or member and those that made its receiver, the last made first."""
        links: list[Term] = []
        term = self
        while term.index and term not in links and within(len(links), MAX_CHAIN, "chained calls"):
            links.append(term)
            if (term := term.receiver).index:
                term = next(filter(None, term.origins(callers)), term)
        return links

    def items(self) -> list[Term]:
        """The items of a list, spreads and sums included. What is no list is its own item."""
        return self.tracer.items(self)

    def entry(self, *names: str) -> Term:
        """An entry of an options object: a literal's, an initializer's or a keyword's."""
        return next(
            (found for name in names for found in self.tracer.entries(self, name)), self.at(0)
        )

    def functions(self) -> list[Symbol]:
        """The project's functions that it may be. A lambda is among them, though it has no node."""
        found = [term.value for term in (self, *self.origins())]
        symbols = [
            s for v in found for a in alternatives(v) if isinstance(a, Function) for s in a.symbols
        ]
        return [symbol for symbol in dict.fromkeys(symbols) if not symbol.unit.is_library]

    def texts(self) -> list[str]:
        """Every string that it may be, with HOLE and OPEN for what is not known. Never empty."""
        return list(self.tracer.texts(self).strings)

    def supplied(
        self,
        needed: Callable[[Term], Term],
        enough: Callable[[str], bool] = lambda t: OPEN not in t,
    ) -> Iterator[Term]:
        """This call, if the strings of `needed(call)` are `enough`. Else the call is in a wrapper,
        and is given once for each way of reaching it, with that caller's arguments filled in.
        """
        return self.tracer.supplied(self, needed, enough)

    @property
    def place(self) -> Place:
        """Of a call or an assignment: who makes it. In a wrapper, that is the outermost caller."""
        unit, call = (
            (self.frames[0].unit, self.frames[0].call) if self.frames else (self.unit, self.index)
        )
        place = self.tracer.site(unit, call)
        self.tracer.note_placed(self, place)
        return place


MAX_CHAIN = 400


def external_name(value: Value | None) -> str:
    if value is None:
        return ""
    if type(value) is Union:
        return next(filter(None, map(external_name, value.alternatives)), "")
    if type(value) is Class:
        value = value.instance
    if type(value) is External:
        return value.name
    symbol = value.symbols[0] if type(value) is Function else getattr(value, "symbol", None)
    return full_name(symbol) if symbol is not None and symbol.unit.is_library else ""


def project_symbol(value: Value | None) -> Symbol | None:
    symbol = None
    if type(value) is Function:
        symbol = value.symbols[0]
    elif type(value) is Field:
        symbol = value.symbol
    elif type(value) is Class and type(value.instance) is Instance:
        symbol = value.instance.symbol
    return None if symbol is None or symbol.unit.is_library else symbol
