"""Kotlin's implicit receivers and its properties, own and by extension."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct

from stratagraph.languages.kotlin import forms
from stratagraph.languages.kotlin.conversions import Conversions, receiver_of
from stratagraph.languages.kotlin.names import Level
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE
from stratagraph.semantic.types.overloads import DOUBTFUL, IMPOSSIBLE, UNKNOWN
from stratagraph.semantic.types.values import (
    Bindings,
    Class,
    External,
    Field,
    Instance,
    Value,
    is_open,
    substitute,
)
from stratagraph.semantic.units import Symbol, Unit


class Context(Struct):
    """What a place sees besides its file's top level, the innermost first."""

    receivers: tuple[Value | None, ...] = ()  # None: a lambda may have one that is not known
    this: Value | None = None


class Receivers(Conversions):
    def context(self, unit: Unit, scope: int) -> Context:
        if scope == FILE:
            return Context()
        known, key = self.memory.expressions, (Context, unit.base + scope)
        if key not in known:
            symbol = unit.symbols[scope]
            known[key] = outer = self.context(unit, symbol.parent)
            own = self._own_receivers(symbol)
            if own:
                known[key] = Context((*own, *outer.receivers), own[0])
        found: Context = known[key]
        return found

    def _own_receivers(self, symbol: Symbol) -> list[Value | None]:
        unit = symbol.unit
        if symbol.kind == f.TYPE:
            lineage = [e.symbol for e in self.ancestors(symbol) if type(e) is Instance]
            companions = filter(None, map(self.companion, lineage))
            return [self.own_instance(symbol), *map(Instance, companions)]
        if symbol.flags & f.EXTENSION:
            return [self.type_at(unit, symbol.parameters[0].type)]
        if symbol.form == forms.NARROWED_THIS:
            return [self.type_at(unit, symbol.type)]
        if symbol.form != "lambda" or not symbol.context:
            return []
        expected = self.expected_type(unit, symbol.context, symbol)
        if signature := self.signature_of(expected):
            receiver = receiver_of(signature)
            return [self.as_object(receiver.items[0])] if receiver else []
        return [None] if expected is None or type(expected) is External else []

    def extension_levels(self, unit: Unit, scope: int, name: str) -> list[Level]:
        """Where an extension of that name may be declared."""
        levels = local_levels(unit, scope, name)
        if self.world.is_published(self.family, forms.MEMBER_EXTENSIONS, name):
            levels += self._member_levels(self.context(unit, scope), name)
        levels += self.file_levels(unit, name)
        return levels

    def _member_levels(self, context: Context, name: str) -> Iterator[Level]:
        for receiver in context.receivers:
            for each in self.java.receivers(receiver):
                if type(each) is Instance and not each.symbol.unit.is_library:
                    members = self.java.methods(each.symbol, name)
                    if held := self.java.member_of_kind(each.symbol, name, f.FIELD):
                        members = (*members, held)
                    if members:
                        yield Level(members, each)

    def receiver_cost(self, receiver: Value | None, extension: Symbol) -> int:
        return self.conversion_cost(receiver, self.parameter_types(extension)[0])

    # Properties

    def eval_name(self, unit: Unit, expression: ex.Lookup, index: int) -> Value | None:
        name = expression.name
        is_type = is_type_name(name) and self.is_plainly_top_level(unit, name)
        scope = FILE if is_type else expression.scope
        context = self.context(unit, scope)
        if name == forms.THIS:
            return context.this
        for receiver in context.receivers:
            if receiver is None:
                continue
            if found := self.own_property(receiver, name):
                return found
            if type(receiver) is Instance and (found := self.nested_type(receiver.symbol, name)):
                return found
            if found := self._extension_property(unit, scope, receiver, name):
                return found
        for level in self.file_levels(unit, name):
            for symbol in level.symbols:
                if symbol.kind == f.FIELD and not symbol.flags & f.EXTENSION:
                    return Field(symbol, level.this)
            if level.external:
                return External(level.external.name, (), not is_type_name(name))
            if any(each.kind == f.TYPE for each in level.symbols):
                break
        return self.file_type(unit, name) or External(name, (), not is_type_name(name))

    def eval_member(self, unit: Unit, expression: ex.Member, index: int) -> Value | None:
        name, target = expression.name, self.receiver(unit, expression.target)
        if type(target) is Class and type(target.instance) is Instance:
            owner = target.instance.symbol
            names_type = type(ex.leftmost(unit.expressions, index)) is ex.TypeName
            if not names_type and (found := self.own_property(target.instance, name)):
                return found
            if found := self.nested_type(owner, name.replace("MutableEntry", "Entry")):
                return found
            if name == "entries" and owner.form == "enum":
                return self.generic("List", target.instance)
        if type(target) is External and target.name.islower():
            symbols = self.in_package(unit, target.name, name).symbols
            if values := [each for each in symbols if each.kind != f.FUNCTION]:
                return self.denote(values)
        target = self.as_object(target)
        found = self.own_property(target, name)
        found = found or self._extension_property(unit, expression.scope, target, name)
        if found is None and type(target) is External:
            return self._described_property(target, name) or External(
                f"{target.name}.{name}", (), not is_type_name(name)
            )
        if found is None and type(target) is Instance:
            foreign = self.foreign_member(target.symbol, name)
            return External(foreign.name, (), True) if type(foreign) is External else None
        return found

    def receiver(self, unit: Unit, index: int) -> Value | None:
        """The value before a dot."""
        return self.java.boxed(self.value(unit, index))

    def own_property(self, receiver: Value | None, name: str) -> Value | None:
        """A Java getter is a property too."""
        for each in self.java.receivers(receiver):
            if type(each) is not Instance:
                continue
            member = self.java.member_of_kind(each.symbol, name, f.FIELD)
            is_java = member is None or member.unit.package != self.language.package
            if is_java and (member is None or member.visibility != "public"):
                member = self._getter(each.symbol, name) or member
            if member is not None and not member.flags & f.EXTENSION:
                return Field(member, each)
        return None

    def _getter(self, owner: Symbol, name: str) -> Symbol | None:
        if owner.unit.package == self.language.package and not owner.bases:
            return None
        getter = name if name[:2] == "is" else f"get{name[:1].upper()}{name[1:]}"
        methods = self.java.methods(owner, getter)
        return next((each for each in methods if not each.parameters), None)

    def _described_property(self, target: External, name: str) -> Value | None:
        for described in self.java.descriptions(target):
            if getter := self._getter(described.symbol, name):
                return self.settle(Field(getter, described))
        return None

    def _extension_property(
        self, unit: Unit, scope: int, receiver: Value | None, name: str
    ) -> Value | None:
        for level in self.extension_levels(unit, scope, name):
            costs = {
                each: self.receiver_cost(receiver, each)
                for each in level.symbols
                if each.kind == f.FIELD and each.flags & f.EXTENSION
            }
            if costs:
                best = min(costs, key=costs.__getitem__)
                # A library's object is taken for the receiver only if there is no other choice.
                is_open_case = costs[best] in (UNKNOWN, DOUBTFUL)
                is_ours = len(costs) == 1 and not best.unit.is_library
                if costs[best] < IMPOSSIBLE and (is_ours or not is_open_case):
                    return Field(best, receiver)
        return None

    def settle(self, found: Value | None) -> Value | None:
        if type(found) is Field and found.symbol.flags & f.EXTENSION:
            symbol = found.symbol
            declared = self.type_of(symbol)
            if not is_open(declared):
                return declared
            free: Bindings = dict.fromkeys(self.type_variables(symbol))
            self.unify(self.parameter_types(symbol)[0], found.this, free)
            return substitute(declared, free)
        return super().settle(found)


def local_levels(unit: Unit, scope: int, name: str) -> list[Level]:
    """What the functions around a place declare under a name, the innermost first."""
    levels = []
    around = unit.symbols[scope] if scope != FILE and unit.named(name) else None
    while around is not None:
        if around.kind != f.TYPE and (local := unit.inside(around.index, name)):
            levels.append(Level(tuple(local)))
        around = around.outer
    return levels


def is_type_name(name: str) -> bool:
    """By convention, which is all there is to go on for a library's names."""
    return name[:1].isupper() and not name.isupper()
