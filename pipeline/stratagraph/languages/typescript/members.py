"""Finds the members of objects, classes, functions and namespaces."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Sequence

from stratagraph.languages.typescript import forms
from stratagraph.languages.typescript.names import Names, choose_meaning
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.types.values import (
    Class,
    External,
    Field,
    Function,
    Instance,
    Module,
    Signature,
    Tuple,
    Union,
    Value,
    Variable,
    union,
)
from stratagraph.semantic.units import Symbol, Unit

_OF_EVERY_OBJECT = frozenset(("toString", "valueOf", "hasOwnProperty", "constructor"))
_GLOBAL_OBJECTS = ("window", "globalThis", "global", "self")


class Literal(Value, frozen=True):
    """One string, boolean or member of an enum, which is a type as well as a value."""

    text: str
    type: str = "String"


class Members(Names):
    string_type = "String"

    @abstractmethod
    def concrete(self, value: Value | None) -> Value | None:
        """A value with its type parameter or its type operator replaced by what is known."""

    def denote(self, symbols: Sequence[Symbol], this: Value | None = None) -> Value | None:
        if len(symbols) > 1 and symbols[0].kind == f.FUNCTION:
            functions = [each for each in symbols if each.kind == f.FUNCTION]
            getters = [each for each in functions if each.form == "property"]
            signatures = [each for each in functions if each.flags & forms.OVERLOAD]
            symbols = getters or signatures or functions[-1:]
        return super().denote(symbols, this)

    def instance(self, named: Value | None) -> Value | None:
        if type(named) is Function:
            return Instance(named.symbols[0]) if named.symbols[0].form == "function" else None
        return named if type(named) is Literal else super().instance(named)

    def eval_member(self, unit: Unit, expression: ex.Member, index: int) -> Value | None:
        holder, name = expression.target, expression.name
        target = unit.expressions[holder]
        if type(target) is ex.ModuleRef:
            return self.denoted(self.imported(unit, target.specifier, name, False))
        if type(target) is ex.Super:
            return super().eval_member(unit, expression, index)
        found = self.meaning(unit, holder)
        if found is None:
            return None
        if type(found) is Field:
            if found.symbol.flags & forms.EXTENDED and (
                own := self.own_members(found.symbol, name)
            ):
                return self.denote(own)
            found = self.settle(found)
        elif type(found) is Union:
            found = self.settle(found)
        elif type(found) is External and type(target) is ex.Name:
            if found.name in _GLOBAL_OBJECTS:
                return self.denoted(self.global_named(unit, name, False))
            if (found.name, name) == ("module", "exports"):
                return Module(unit)
        if type(target) is ex.TypeName and (inner := self._inner_type(found, name)) is not None:
            return inner
        member = self.member(found, name)
        if member is None and type(target) is ex.Name:
            return self._beside_whole_export(unit, target.name, name)
        return member

    def _inner_type(self, holder: Value | None, name: str) -> Value | None:
        if type(holder) is Module:
            return self.denoted(self.exported(holder.unit, name, True))
        if type(holder) is Class and type(holder.instance) is Instance:
            return self.denote(choose_meaning(self.own_members(holder.instance.symbol, name), True))
        return None

    def _beside_whole_export(self, unit: Unit, holder: str, name: str) -> Value | None:
        """`module.exports = f` may be followed by `module.exports.g = g`."""
        for index in unit.bound(holder):
            if type(module := unit.expressions[index]) is ex.ModuleRef:
                return self.denoted(self.imported(unit, module.specifier, name, False))
        return None

    def member(self, target: Value | None, name: str, this: Value | None = None) -> Value | None:
        if type(target) is Instance and target.symbol.unit.is_library:
            if target.symbol.name == forms.INTERSECTION:
                found = [self.member(part, name) for part in target.arguments]
                known = [each for each in found if each is not None]
                return min(known, key=lambda each: type(each) is External, default=None)
            if (reduced := self.concrete(target)) is not target:
                return self.member(reduced, name)
        elif type(target) is Class:
            return self._static_member(target, name)
        elif type(target) is Variable:
            bound = self.bound(target)
            return self.member(bound, name, target if _is_plain(bound) else None)
        elif type(target) is Function or type(target) is Signature:
            return self._function_member(target, name)
        elif type(target) is Literal:
            return self.member(self.builtin(target.type), name)
        elif type(target) is Tuple:
            return self.member(self.generic("Array", union(target.items)), name)
        elif type(target) is External and target.name in ("react", "React"):
            return self.denote(self.in_library("react", name)) or External(f"react.{name}")
        return super().member(target, name, this)

    def _static_member(self, target: Class, name: str) -> Value | None:
        instance = self.concrete(target.instance)
        if name == "prototype":
            return instance
        if type(instance) is not Instance:
            return self.member(instance, name) if type(instance) is External else None
        if found := self.members_named(instance.symbol, name, 0, True):
            return self.denote(found, target)
        return self.foreign_member(instance.symbol, name)

    def _function_member(self, target: Function | Signature, name: str) -> Value | None:
        if type(target) is Function:
            symbol = target.symbols[0]
            if name == "prototype":
                return Instance(symbol)
            if found := self._attached_to_function(symbol, name):
                return self.denote(found)
        if name == "bind":
            return Signature((), target)
        if name in ("call", "apply"):
            signature = self.signature_of(target)
            return Signature((), signature.result if signature else None)
        return None

    def _attached_to_function(self, symbol: Symbol, name: str) -> Sequence[Symbol]:
        if symbol.flags & forms.EXTENDED and (found := self.members_named(symbol, name, 0, True)):
            return found
        for namesake in symbol.unit.inside(symbol.parent, symbol.name):
            if namesake.form == "module":
                return self.members_named(namesake, name, 0, True)
        return ()

    def type_member(
        self, symbol: Symbol, name: str, this: Value | None, first: int
    ) -> Value | None:
        if name != "constructor" and (found := self.members_named(symbol, name, first, False)):
            return self.denote(found, this)
        if name in _OF_EVERY_OBJECT:
            return External(f"Object.{name}")
        foreign = self.foreign_member(symbol, name)
        if foreign is None or symbol.name == "Record":
            return self.denote(self.members_named(symbol, forms.INDEX_SIGNATURE, 0, False), this)
        return foreign

    @remembered(on_cycle=())
    def members_named(
        self, symbol: Symbol, name: str, first: int, is_static: bool
    ) -> tuple[Symbol, ...]:
        """A member that is only assigned to yields to a declaration further up."""
        assigned: list[Symbol] = []
        for ancestor in self._line_from(symbol, first):
            found = [
                each for each in self.own_members(ancestor, name) if _is_static(each) == is_static
            ]
            if found and not found[0].flags & forms.ASSIGNED:
                return choose_meaning(found, False) or tuple(found)
            assigned = assigned or found
        return tuple(assigned)

    def _line_from(self, symbol: Symbol, first: int) -> Iterable[Symbol]:
        if first == 0:
            yield symbol  # before the bases are asked for, since they may name its members
        for ancestor in self.ancestors(symbol)[1:]:
            if type(ancestor) is Instance:
                yield ancestor.symbol

    def own_members(self, symbol: Symbol, name: str) -> list[Symbol]:
        return [
            each
            for each in super().own_members(symbol, name)
            if each.flags & forms.ATTACHED
            or (symbol.kind == f.TYPE and not each.flags & forms.UNSCOPED)
        ]

    def owner_of(self, member: Symbol) -> Symbol | None:
        if member.flags & forms.ATTACHED:
            return member.outer
        return None if member.flags & forms.UNSCOPED else super().owner_of(member)

    def can_override(self, method: Symbol, inherited: Symbol) -> bool:
        alike = _is_static(method) == _is_static(inherited)
        return alike and super().can_override(method, inherited)

    def stand_in(self, symbol: Symbol) -> Symbol | None:
        if symbol.kind == f.TYPE and symbol.outer is not None and symbol.outer.form == "alias":
            return None if symbol.outer.flags & f.HIDDEN else symbol.outer
        if symbol.flags & forms.OVERLOAD:
            for each in symbol.unit.inside(symbol.parent, symbol.name):
                alike = each.kind == f.FUNCTION and _is_static(each) == _is_static(symbol)
                if alike and not each.flags & f.HIDDEN:
                    return each
        return None


def _is_static(member: Symbol) -> bool:
    return bool(member.flags & f.STATIC) or (
        member.outer is not None and member.outer.form == "module"
    )


def _is_plain(bound: Value | None) -> bool:
    return type(bound) is Instance and not bound.symbol.unit.is_library
