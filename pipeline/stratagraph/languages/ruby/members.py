"""The order in which a method is looked up: on an object, and on a class."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from stratagraph.languages.ruby import forms
from stratagraph.languages.ruby.constants import Constants
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.types.hierarchy import Base, identity
from stratagraph.semantic.types.values import (
    Class,
    External,
    Field,
    Function,
    Instance,
    Value,
    union,
)
from stratagraph.semantic.units import Symbol

# What these add is too little to explain a method that is not found.
_SMALL_MIXINS = ("Comparable", "Forwardable", "ActiveSupport.Concern", "T.Sig")


class Members(Constants):
    @remembered(on_cycle=())
    def bases(self, symbol: Symbol) -> tuple[Base, ...]:
        """The last mixin first, and the superclass last."""
        mixins: list[Value | None] = []
        above: list[Value | None] = []
        for part in self.parts(symbol):
            found = [self.instance(self.base_named(part, each)) for each in part.bases]
            if part.flags & forms.HAS_SUPERCLASS:
                above.append(found.pop(0))
            mixins += found
        if not above and symbol.name and self.is_reopened(symbol):
            above.append(External(symbol.qualified_name))
        known = (each for each in (*mixins[::-1], *above[:1]) if isinstance(each, Base))
        return tuple([each for each in known if identity(each) is not symbol])

    def linearize(self, lines: list[list[Base]]) -> list[Base]:
        """A module that is already further up is not included again."""
        from_the_top = {identity(each): each for line in lines[::-1] for each in line[::-1]}
        return list(from_the_top.values())[::-1]

    @remembered(on_cycle=())
    def _mixed_in(self, symbol: Symbol, tag: str) -> tuple[Base, ...]:
        """The modules that a type extends or prepends, with their ancestors, the last first."""
        found: list[Base] = []
        for part in self.parts(symbol):
            for index in part.values:
                if ex.is_special(mixin := part.unit.expressions[index], tag):
                    module = self.instance(self.base_named(part, mixin.operands[0]))
                    found[:0] = self.lineage(module) if isinstance(module, Base) else []
        return tuple(found)

    def own_members(self, symbol: Symbol, name: str) -> list[Symbol]:
        return [each for each in super().own_members(symbol, name) if not each.flags & f.STATIC]

    @remembered(on_cycle=())
    def _instance_order(self, symbol: Symbol) -> tuple[Symbol, ...]:
        order: list[Base] = []
        for ancestor in self.ancestors(symbol):
            if type(ancestor) is Instance:
                order += (*self._mixed_in(ancestor.symbol, forms.PREPENDS), ancestor)
        return tuple(dict.fromkeys(each.symbol for each in order if type(each) is Instance))

    @remembered(on_cycle=())
    def find_members(self, symbol: Symbol, name: str, first: int) -> tuple[Symbol, ...]:
        order = self._instance_order(symbol)
        for each in order[order.index(symbol) + 1 :] if first and symbol in order else order:
            if found := self.own_members(each, name):
                return tuple(found)
        return ()

    @remembered(on_cycle=())
    def class_members(self, symbol: Symbol, name: str, first: int) -> tuple[Symbol, ...]:
        """The same on the class itself."""
        for position, found in enumerate(self._class_candidates(symbol, name)):
            if found and position >= first:
                return tuple(found)
        return ()

    def _class_candidates(self, symbol: Symbol, name: str) -> Iterator[Sequence[Symbol]]:
        for ancestor in self.ancestors(symbol):
            if type(ancestor) is External:
                continue
            owner = ancestor.symbol
            own = [
                each for part in self.parts(owner) for each in part.unit.inside(part.index, name)
            ]
            if owner is symbol or owner.form != "module" or name.startswith("@@"):
                yield [each for each in own if each.flags & (f.STATIC | forms.ON_BOTH)]
                for module in self._mixed_in(owner, forms.EXTENDS):
                    if type(module) is Instance:
                        yield self.own_members(module.symbol, name)
            else:
                yield [each for each in own if each.flags & forms.ON_INCLUDER]
            if owner.form == "module" and (inner := self._class_methods(owner)) is not None:
                yield self.find_members(inner, name, 0)

    def _class_methods(self, module: Symbol) -> Symbol | None:
        """By custom, a class that includes a module is extended with its `ClassMethods`."""
        path = f"{module.qualified_name}.ClassMethods"
        inner = self.declaration(self.audience(module.unit), path)
        return inner if inner is not None and inner.kind == f.TYPE else None

    @remembered(on_cycle="")
    def library_base(self, symbol: Symbol) -> str:
        """The ancestor from a library that a missing method is likely from: the superclass."""
        outside = (*self._mixed_in(symbol, forms.EXTENDS), *self.ancestors(symbol))
        names = [each.name for each in outside if type(each) is External]
        return next((name for name in reversed(names) if name not in _SMALL_MIXINS), "")

    def type_member(
        self, symbol: Symbol, name: str, this: Value | None, first: int
    ) -> Value | None:
        if type(this) is not Class:
            found = self.find_members(symbol, name, first)
        else:
            found = self.class_members(symbol, name, first)
            if not found and self.library_base(symbol) == "ActionMailer.Base":
                found = self.find_members(symbol, name, 0)
        return self.denote(found, this) if found else self.foreign_member(symbol, name)

    def foreign_member(self, symbol: Symbol, name: str) -> Value | None:
        if name.startswith("@"):
            return None
        if self.is_on_every_object(name):
            return External(f"Kernel.{name}")
        base = self.library_base(symbol)
        return External(f"{base}.{name}") if base else None

    def is_on_every_object(self, name: str) -> bool:
        return name in self._methods_of_every_object

    @cached_property
    def _methods_of_every_object(self) -> set[str]:
        stub = self.world.library(self.language, "builtins")
        symbols = stub.symbols if stub else []
        return {each.name for each in symbols if each.outer and each.outer.name == "EveryObject"}

    def denote(self, symbols: Sequence[Symbol], this: Value | None = None) -> Value | None:
        """Of several methods of one name, the order of loading decides, which is not known."""
        if symbols and symbols[0].kind == f.FIELD:
            return Field(symbols[0], this)
        if len(symbols) > 1:
            written = [each for each in symbols if not each.flags & f.GENERATED]
            return union([Function((each,), this) for each in written or symbols])
        return super().denote(symbols, this)

    def overridden(self, method: Symbol) -> Iterator[Symbol]:
        owner = self.owner_of(method)
        if owner is not None and method.form == "method":
            find = self.class_members if method.flags & f.STATIC else self.find_members
            yield from [each for each in find(owner, method.name, 1) if each is not method][:1]

    def declared_bases(self, symbol: Symbol) -> list[Symbol]:
        """Each declaration of a class has the bases that it names."""
        expressions = symbol.unit.expressions
        extended = [expressions[each] for each in symbol.values]
        named = [each.operands[0] for each in extended if ex.is_special(each, forms.EXTENDS)]
        found = [self.instance(self.base_named(symbol, each)) for each in (*symbol.bases, *named)]
        own = self.parts(symbol)
        return [each.symbol for each in found if type(each) is Instance and each.symbol not in own]
