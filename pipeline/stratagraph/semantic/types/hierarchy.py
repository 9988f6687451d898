"""Types, their bases and their members: the half of the evaluator that knows no expressions."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, final

from stratagraph.model.facts import FUNCTION, STATIC, TYPE
from stratagraph.model.languages import Language
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.types.hooks import hook
from stratagraph.semantic.types.values import (
    SELF,
    Bindings,
    Class,
    External,
    Instance,
    Types,
    Value,
    Variable,
    substitute,
)
from stratagraph.semantic.units import Symbol, Unit
from stratagraph.semantic.world import World

Base = Instance | External


class Hierarchy(ABC):
    has_overloads: ClassVar[bool] = False  # methods of one name add up along the bases

    def __init__(self, world: World, language: Language) -> None:
        self.world = world
        self.memory = world.memory
        self.language = language
        self.family = language.family
        self.package = language.package
        self._variables: dict[Symbol, tuple[Variable, ...]] = {}  # they take no reads

    @hook
    @abstractmethod
    def type_at(self, unit: Unit, index: int) -> Value | None:
        """An object of the type that the expression names."""

    # Type parameters

    @hook
    def type_variables(self, symbol: Symbol) -> tuple[Variable, ...]:
        """The type parameters of a type or a function."""
        if not symbol.type_parameters:
            return ()
        if symbol not in self._variables:
            positions = range(len(symbol.type_parameters))
            self._variables[symbol] = tuple([Variable(symbol, i) for i in positions])
        return self._variables[symbol]

    @hook
    @remembered()
    def bound(self, variable: Variable) -> Value | None:
        """What is known of a type parameter that nothing has bound."""
        symbol = variable.symbol
        if symbol is None or variable.position >= len(symbol.type_parameters):
            return None
        found = self.type_at(symbol.unit, symbol.type_parameters[variable.position][1])
        return self.bound(found) if type(found) is Variable else found

    @final
    def own_instance(self, symbol: Symbol) -> Instance:
        """A type as its own code sees it."""
        return Instance(symbol, self.type_variables(symbol))

    @hook
    def bind_arguments(self, symbol: Symbol, arguments: Types) -> Bindings:
        """Each of a generic's type parameters, with its argument or else its bound."""
        bindings: Bindings = {}
        for position, variable in enumerate(self.type_variables(symbol)):
            is_given = position < len(arguments)
            bindings[variable] = arguments[position] if is_given else self.bound(variable)
        return bindings

    @hook
    def receiver_bindings(self, this: Value | None, member: Symbol) -> Bindings:
        """What the type parameters in a member's signature stand for, on this receiver."""
        instance = this.instance if type(this) is Class else this
        bindings: Bindings = {SELF: instance}
        if type(instance) is Variable:
            instance = self.bound(instance)
        owner = self.owner_of(member)
        if owner is not None and type(instance) is Instance and self.type_variables(owner):
            seen = self.as_base(instance, owner)
            bindings.update(self.bind_arguments(owner, seen.arguments if seen else ()))
        return bindings

    # Bases

    @hook
    @remembered(on_cycle=())
    def bases(self, symbol: Symbol) -> tuple[Base, ...]:
        """The types that this one directly derives from, in the order that they are written."""
        found = [
            self.type_at(part.unit, base) for part in self.parts(symbol) for base in part.bases
        ]
        found += self.implicit_bases(symbol)
        return tuple([base for base in found if isinstance(base, Base)])

    @hook
    def implicit_bases(self, symbol: Symbol) -> list[Value | None]:
        """Bases that the source does not name, such as `Enum`."""
        return []

    @hook
    def parts(self, symbol: Symbol) -> Sequence[Symbol]:
        """Every declaration of a type. The first is the one that values hold."""
        return (symbol,)

    @hook
    @remembered(on_cycle=())
    def ancestors(self, symbol: Symbol) -> tuple[Base, ...]:
        """The type and all above it, in the order of member lookup."""
        lines = [self.lineage(base) for base in self.bases(symbol)]
        merged = self.linearize(lines) if lines else ()
        above = [a for a in merged if type(a) is External or a.symbol is not symbol]
        return (self.own_instance(symbol), *above)

    @final
    def lineage(self, base: Base) -> list[Base]:
        """The ancestors of a type, with its type arguments filled in."""
        if type(base) is External:
            return [base]
        bindings = self.bind_arguments(base.symbol, base.arguments)
        ancestors = self.ancestors(base.symbol)
        if not bindings:
            return list(ancestors)
        filled = [substitute(ancestor, bindings) for ancestor in ancestors]
        return [ancestor for ancestor in filled if isinstance(ancestor, Base)]

    @hook
    def linearize(self, lines: list[list[Base]]) -> list[Base]:
        """Merge the lineages of a type's bases: no type comes before one that derives from it."""
        if len(lines) == 1:
            return lines[0]
        merged: list[Base] = []
        while lines := [line for line in lines if line]:
            waiting = {identity(later) for line in lines for later in line[1:]}
            head = next((ln[0] for ln in lines if identity(ln[0]) not in waiting), lines[0][0])
            merged.append(head)
            lines = [[each for each in line if identity(each) != identity(head)] for line in lines]
        return merged

    @final
    def as_base(self, instance: Instance, base: Symbol) -> Instance | None:
        """`instance` seen as one of its ancestors, if `base` is one."""
        if instance.symbol is base:
            return instance
        for ancestor in self.ancestors(instance.symbol):
            if type(ancestor) is Instance and ancestor.symbol is base:
                if not ancestor.arguments:
                    return ancestor
                bindings = self.bind_arguments(instance.symbol, instance.arguments)
                return Instance(base, tuple([substitute(a, bindings) for a in ancestor.arguments]))
        return None

    # Members

    @hook
    def owner_of(self, member: Symbol) -> Symbol | None:
        """The type that declares a member."""
        outer = member.outer
        return self.parts(outer)[0] if outer is not None and outer.kind == TYPE else None

    @hook
    def own_members(self, symbol: Symbol, name: str) -> list[Symbol]:
        """The members of that name which a type declares itself."""
        found = []
        for part in self.parts(symbol):
            found += part.unit.inside(part.index, name)
        return found

    @hook
    @remembered(on_cycle=())
    def find_members(self, symbol: Symbol, name: str, first: int) -> tuple[Symbol, ...]:
        """What the name means on a type, from its `first` ancestor on: 1 is `super`."""
        found: list[Symbol] = []
        if first == 0:
            # Before the bases, so that they may name a type that is nested in this one.
            found = self.own_members(symbol, name)
            if found and not (self.has_overloads and any(s.kind == FUNCTION for s in found)):
                return tuple(found)
        for ancestor in self.ancestors(symbol)[1:]:
            if type(ancestor) is External:
                continue
            inherited = self.own_members(ancestor.symbol, name)
            if not inherited:
                continue
            if not self.has_overloads:
                return tuple(inherited)
            found += [
                member
                for member in inherited
                if not any(self.same_signature(nearer, member, symbol) for nearer in found)
            ]
        return tuple(found)

    @hook
    def same_signature(self, one: Symbol, other: Symbol, within: Symbol) -> bool:
        """Whether one member hides or overrides the other, in a type that has both."""
        if one.kind != FUNCTION or other.kind != FUNCTION:
            return one.kind == other.kind
        if not self.has_overloads:
            return True
        if len(one.parameters) != len(other.parameters):
            return False
        this = self.own_instance(within)
        pairs = zip(self._typed_on(this, one), self._typed_on(this, other), strict=True)
        return all(same_type(mine, theirs) for mine, theirs in pairs)

    def _typed_on(self, this: Instance, method: Symbol) -> list[Value | None]:
        bindings = self.receiver_bindings(this, method)
        bindings.update({v: Variable(None, v.position + 1) for v in self.type_variables(method)})
        return [substitute(declared, bindings) for declared in self.parameter_types(method)]

    @final
    @remembered(on_cycle=())
    def parameter_types(self, function: Symbol) -> Types:
        return tuple([self.type_at(function.unit, each.type) for each in function.parameters])

    @hook
    def overridden(self, method: Symbol) -> Iterator[Symbol]:
        """The nearest method that this one overrides or implements, through each base."""
        owner = self.owner_of(method)
        if owner is None or method.form == "constructor":
            return
        for base in self.bases(owner):
            if type(base) is Instance:
                for inherited in self.find_members(base.symbol, method.name, 0):
                    if self.can_override(method, inherited) and self.same_signature(
                        method, inherited, owner
                    ):
                        yield inherited
                        break

    @hook
    def can_override(self, method: Symbol, inherited: Symbol) -> bool:
        """Whether the language lets the method override the other, parameters aside."""
        return (
            inherited.kind == FUNCTION
            and inherited.visibility != "private"
            and (method.form == "setter") == (inherited.form == "setter")
            and not (self.has_overloads and (method.flags | inherited.flags) & STATIC)
        )

    @hook
    def method_set(self, symbol: Symbol) -> Sequence[tuple[str, Symbol]]:
        """Where interfaces are satisfied implicitly: each method, with its signature as text."""
        return ()

    @hook
    def satisfied_by(self, method: Symbol, namesakes: Iterable[Symbol]) -> Iterable[Symbol]:
        """There too: the interfaces' methods among its namesakes that may run a method."""
        return ()


def identity(base: Base) -> Symbol | str:
    return base.symbol if type(base) is Instance else base.name


def same_type(one: Value | None, other: Value | None) -> bool:
    """Equal as far as both are known."""
    if one is None or other is None or one == other:
        return True
    if type(one) is Instance and type(other) is Instance:
        named_alike = one.symbol is other.symbol
    elif type(one) is External and type(other) is External:
        named_alike = one.name.rpartition(".")[2] == other.name.rpartition(".")[2]
    else:
        return False
    return named_alike and all(map(same_type, one.arguments, other.arguments))
