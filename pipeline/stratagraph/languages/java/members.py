"""The members that a Java type has, its own and those that it inherits."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence

from stratagraph.languages.java import forms
from stratagraph.model import facts as f
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.types.hierarchy import Base
from stratagraph.semantic.types.resolver import Resolver
from stratagraph.semantic.types.values import (
    Class,
    External,
    Field,
    Function,
    Instance,
    Union,
    Value,
    Variable,
)
from stratagraph.semantic.units import Symbol, Unit

# For each parameter: its class, or a library's bare name, or None if unknown; and its dimensions.
Erasure = tuple[tuple[Symbol | str | None, int], ...]

MAX_DIMENSIONS = 255  # Java's own limit, which also ends `T extends T[]`
_OBJECT_METHODS = frozenset(
    ("equals", "hashCode", "toString", "getClass", "clone", "wait", "notify", "notifyAll")
)


class Guest(Resolver):
    """The resolver of another language whose code Java can call."""

    @abstractmethod
    def seen_from_java(self, owner: Instance, name: str, is_called: bool) -> Value | None:
        """A method or a field that its compiler makes up. An accessor is given as its Field."""


class Members(Resolver):
    has_overloads = True
    string_type = "String"
    list_type = forms.ARRAY_CLASS

    def implicit_bases(self, symbol: Symbol) -> list[Value | None]:
        return [self.generic("Enum", Instance(symbol))] if symbol.form == "enum" else []

    def receivers(self, value: Value | None) -> tuple[Value | None, ...]:
        """The types whose members a value has: several where a bound is `A & B`."""
        if type(value) is Class:
            value = value.instance
        if type(value) is Variable:
            value = self.bound(value) or self.builtin("Object")
        return value.alternatives if type(value) is Union else (value,)

    def may_be_nested(self, name: str) -> bool:
        """False for most names, which spares a search through the bases."""
        is_ours = self.world.is_published(self.family, forms.NESTED, name)
        return is_ours or name in forms.NESTED_IN_STUBS

    def member_of_kind(self, symbol: Symbol, name: str, kind: str) -> Symbol | None:
        """The nearest field or nested type."""
        for member in symbol.unit.named(name):
            if member.outer is symbol and member.kind == kind:
                return member
        return self._inherited(symbol, name, kind) if symbol.bases else None

    @remembered()
    def _inherited(self, symbol: Symbol, name: str, kind: str) -> Symbol | None:
        for base in self.bases(symbol):
            if type(base) is Instance:
                found = self.member_of_kind(base.symbol, name, kind)
                if found and found.visibility != "private":
                    return found
        return None

    def method(self, receiver: Value | None, name: str) -> Value | None:
        """`receiver.name`, as a method's name."""
        foreign = None
        for each in (receiver,) if type(receiver) is Instance else self.receivers(receiver):
            if type(each) is Instance:
                if found := self.methods(each.symbol, name):
                    bounded = type(receiver) is Variable or type(receiver) is Union
                    return Function(found, each if bounded else receiver)
                if guest := self.guest_member(each, name, is_called=True):
                    return guest
                foreign = foreign or self.foreign_member(each.symbol, name)
            elif type(each) is External:
                foreign = External(f"{each.name}.{name}", (), each.is_result)
        return foreign

    def guest_member(self, owner: Instance, name: str, is_called: bool) -> Value | None:
        """What Java sees of a type in another language of the JVM, beyond its declarations."""
        for ancestor in self.ancestors(owner.symbol):
            if type(ancestor) is Instance and ancestor.symbol.unit.package != self.language.package:
                guest = self.world.resolver_of(ancestor.symbol.unit.language)
                if isinstance(guest, Guest):
                    return guest.seen_from_java(owner, name, is_called)
        return None

    @remembered(on_cycle=())
    def methods(self, symbol: Symbol, name: str) -> tuple[Symbol, ...]:
        if not (symbol.bases or symbol.form == "enum" or name in _OBJECT_METHODS):
            return tuple([m for m in symbol.unit.inside(symbol.index, name) if m.form == "method"])
        found = self._namesakes(symbol, self.ancestors(symbol), name)
        if len(found) > 1:
            return tuple(self._by_erasure(self.own_instance(symbol), found).values())
        return tuple(found)

    def _namesakes(self, own: Symbol, above: Sequence[Base], name: str) -> dict[Symbol, Instance]:
        """The methods of a name in a type and above it, each with the ancestor that declares it."""
        lineage = [each for each in above if type(each) is Instance]
        if name in _OBJECT_METHODS and isinstance(root := self.builtin("Object"), Instance):
            # A class has Object's method before any that its interfaces declare again.
            classes = sum(each.symbol.form != "interface" for each in lineage)
            lineage.insert(classes or len(lineage), root)
        found: dict[Symbol, Instance] = {}
        for ancestor in lineage:
            owner = ancestor.symbol
            for method in owner.unit.inside(owner.index, name):
                if method.form == "method" and (owner is own or _is_inherited(method)):
                    found.setdefault(method, ancestor)
        return found

    def _by_erasure(self, this: Instance, methods: dict[Symbol, Instance]) -> dict[Erasure, Symbol]:
        found: dict[Erasure, Symbol] = {}
        for method, ancestor in methods.items():
            owner, key = ancestor.symbol, self._erasure(method, ancestor)
            if owner is not this.symbol and key not in found:
                # An override may also have the parameters that the generic method erases to.
                raw = self._erasure(method, None)
                key = raw if raw in found and found[raw].outer is not owner else key
            nearer = found.setdefault(key, method)
            if nearer is not method and self._merges_into(nearer, method, this):
                found[key] = method
        return found

    def _merges_into(self, nearer: Symbol, other: Symbol, this: Instance) -> bool:
        """Of unrelated abstract methods, javac takes the narrowest result, then the topmost."""
        mine, theirs = nearer.outer, other.outer
        if not (mine and theirs and mine.form == "interface" and nearer.flags & f.ABSTRACT):
            return False
        if theirs.form != "interface" or self.as_base(Instance(mine), theirs):
            return False
        old, new = self.settle(Field(nearer, this)), self.settle(Field(other, this))
        down, up = self.conversion_cost(new, old), self.conversion_cost(old, new)
        return (down, len(self.ancestors(theirs))) <= (up, len(self.ancestors(mine)))

    def _erasure(self, method: Symbol, owner: Instance | None) -> Erasure:
        erased: list[tuple[Symbol | str | None, int]] = []
        for parameter, value in zip(method.parameters, self.parameter_types(method), strict=False):
            dimensions, seen_as = int(bool(parameter.flags & f.VARIADIC)), owner
            while dimensions <= MAX_DIMENSIONS:
                if type(value) is Variable:
                    if seen_as and seen_as.arguments and value.symbol is seen_as.symbol:
                        value, seen_as = next(iter(seen_as.arguments[value.position :]), None), None
                    else:
                        value = self.receivers(value)[0]
                elif type(value) is Instance and value.symbol.name == forms.ARRAY_CLASS:
                    value, dimensions = value.arguments[0], dimensions + 1
                else:
                    break
            if type(value) is External:
                erased.append((value.name.rpartition(".")[2], dimensions))
            else:
                erased.append((value.symbol if type(value) is Instance else None, dimensions))
        return tuple(erased)

    def overridden(self, method: Symbol) -> Iterator[Symbol]:
        owner = method.outer
        if not (owner and owner.bases) or method.form != "method" or method.flags & f.STATIC:
            return
        for base in self.bases(owner):
            if type(base) is Instance and (inherited := self._offered(base, method.name)):
                found = inherited.get(self._erasure(method, None))
                if found is None and not base.arguments and base.symbol.type_parameters:
                    # `new Base<>() { ... }` does not say its type arguments.
                    count = len(method.parameters)
                    alike = [each for each in inherited.values() if len(each.parameters) == count]
                    found = alike[0] if len(alike) == 1 else None
                if found and self.can_override(method, found) and is_accessible(found, method.unit):
                    yield found

    @remembered(on_cycle={})
    def _offered(self, base: Instance, name: str) -> dict[Erasure, Symbol]:
        found = self._by_erasure(base, self._namesakes(base.symbol, self.lineage(base), name))
        return {self._erasure(each, None): each for each in found.values()} | found


def is_accessible(member: Symbol, unit: Unit) -> bool:
    if member.unit is unit or member.unit.is_library:
        return True
    if member.visibility == "package":
        return bool(member.unit.data()["package"] == unit.data()["package"])
    return member.visibility != "private"


def _is_inherited(method: Symbol) -> bool:
    of_interface = method.outer is not None and method.outer.form == "interface"
    return method.visibility != "private" and not (of_interface and method.flags & f.STATIC)
