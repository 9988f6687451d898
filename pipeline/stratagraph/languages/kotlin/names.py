"""Finds what a name means at a Kotlin file's top level, and what a type's name means anywhere.

Kotlin's built-in types are Java's, as on the JVM, so that values pass between the two unchanged.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import cast

from msgspec import Struct

from stratagraph.languages.java.conversions import VOID
from stratagraph.languages.java.members import Guest
from stratagraph.languages.java.resolve import JavaResolver
from stratagraph.languages.kotlin import forms
from stratagraph.languages.kotlin.source_sets import nearest
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE
from stratagraph.model.languages import Language
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.types.values import NULL, Class, External, Field, Instance, Value
from stratagraph.semantic.units import Symbol, Unit
from stratagraph.semantic.world import World

_JAVA_TYPES = {
    "Any": "java.lang.Object",
    "Int": "java.lang.Integer",
    "Char": "java.lang.Character",
    "char": "java.lang.Character",
    "Array": "java.lang.$Array",
    "MutableIterable": "java.lang.Iterable",
    **{
        prefix + name: f"java.util.{name}"
        for name in ("Iterator", "ListIterator", "Collection", "List", "Set", "Map")
        for prefix in ("", "Mutable")
    },
    **{name: f"java.util.{name}" for name in ("ArrayList", "ArrayDeque", "Comparator")},
    **{n: f"java.util.{n}" for n in ("HashMap", "HashSet", "LinkedHashMap", "LinkedHashSet")},
}
_PRIMITIVES = ("Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double")
_EVERYDAY = frozenset((*_JAVA_TYPES, *_PRIMITIVES, "String", "Unit"))
_ARRAYS = {f"{name}Array": name for name in _PRIMITIVES}


class Level(Struct):
    """Namesakes that are equally near. The first level that has a fitting one decides."""

    symbols: tuple[Symbol, ...] = ()
    this: Value | None = None  # the object that they are members of
    external: External | None = None  # an import from a library


class Names(Guest):
    imports_follow_uses = True
    has_overloads = True
    string_type = "String"
    boolean_type = "Boolean"
    list_type = "Array"

    def __init__(self, world: World, language: Language) -> None:
        super().__init__(world, language)
        self.java = cast(JavaResolver, world.resolver(language.family))
        self.stub = cast(Unit, world.library(language, "builtins"))
        self._builtins: dict[str, Value | None] = {"Unit": VOID, "Nothing": NULL}  # no reads
        self._standard_levels: dict[str, Level] = {}  # the stub's functions and properties
        for each in self.stub.children(FILE):
            if each.kind != f.TYPE:
                self._standard_levels.setdefault(each.name, Level()).symbols += (each,)

    def builtin(self, name: str) -> Value | None:
        return self._standard_type(name) or External(name)

    def _standard_type(self, name: str) -> Value | None:
        if name not in self._builtins:
            own = [each for each in self.stub.inside(FILE, name) if each.kind == f.TYPE]
            package, _, last = _JAVA_TYPES.get(name, f"java.lang.{name}").rpartition(".")
            if name in _ARRAYS:
                self._builtins[name] = self.generic("Array", self.builtin(_ARRAYS[name]))
            elif own:
                self._builtins[name] = Instance(own[0])
            else:
                self._builtins[name] = self.instance(self.java.top_type(self.stub, package, last))
        return self._builtins[name]

    def implicit_bases(self, symbol: Symbol) -> list[Value | None]:
        return self.java.implicit_bases(symbol)

    # The top level

    def declared(self, unit: Unit, package: str, name: str) -> tuple[Symbol, ...]:
        visible = self.java.declared(unit, package, name)
        if not visible:
            return ()
        found = [
            each
            for each in visible
            if (each.visibility != "private" or each.unit is unit) and each.form != forms.FACADE
        ]
        return tuple(nearest(unit, found) if len(found) > 1 else found)

    def file_levels(self, unit: Unit, name: str) -> tuple[Level, ...]:
        """By its imports, its package, its wildcards, and then the standard library."""
        known, key = self.memory.expressions, (unit, name)
        if key not in known:
            known[key] = ()
            known[key] = self._file_levels(unit, name)
        found: tuple[Level, ...] = known[key]
        return found

    def _file_levels(self, unit: Unit, name: str) -> tuple[Level, ...]:
        data, levels = unit.data(), []
        if bound := unit.bound(name):
            paths = [unit.expect(index, ex.ModuleRef).specifier for index in bound]
            imports = [self._imported(unit, path) for path in paths]
            if ours := tuple([symbol for each in imports for symbol in each.symbols]):
                levels.append(Level(ours, next((e.this for e in imports if e.this), None)))
            levels += [each for each in imports if each.external]
        if own := self.declared(unit, data["package"], name):
            levels.append(Level(own))
        opened: tuple[Symbol, ...] = ()
        for path in data["wildcards"]:
            opened += self._imported(unit, f"{path}.{name}").symbols
        if opened:
            levels.append(Level(opened))
        if name in self._standard_levels:
            levels.append(self._standard_levels[name])
        return tuple(levels)

    def _imported(self, unit: Unit, path: str) -> Level:
        holder, _, name = path.rpartition(".")
        if found := self.declared(unit, holder, name):
            return Level(found)
        if holder.startswith("java.") and holder.islower():
            known = self.instance(self.java.top_type(self.stub, holder, name))
            if type(known) is Instance:
                return Level((known.symbol,))
        if holder.partition(".")[0] == "kotlin" and (own := self.stub.inside(FILE, name)):
            return Level(tuple(own))
        if holder and not holder.islower():
            owner = self.instance(self._type_among(self._imported(unit, holder).symbols))
            if type(owner) is Instance:
                lineage = [e.symbol for e in self.ancestors(owner.symbol) if type(e) is Instance]
                for members in filter(None, (self.own_members(each, name) for each in lineage)):
                    return Level(tuple(members), owner)
        return Level(external=External(path))

    def eval_module(self, unit: Unit, expression: ex.ModuleRef, index: int) -> Value | None:
        level = self._imported(unit, expression.specifier)
        return level.external or self.denote(level.symbols)

    def imported_units(self, unit: Unit, index: int) -> Iterator[Unit]:
        level = self._imported(unit, unit.expect(index, ex.ModuleRef).specifier)
        # Of a function's overloads, only those that are used count.
        return (each.unit for each in level.symbols if each.kind == f.TYPE or each.outer)

    def in_package(self, unit: Unit, package: str, name: str) -> Level:
        """What a fully qualified name means."""
        return self._imported(unit, f"{package}.{name}")

    # Types

    def eval_type_name(self, unit: Unit, expression: ex.Lookup, index: int) -> Value | None:
        name = expression.name
        around = None
        # This test also keeps most names of bases from needing those same bases.
        may_be_nested = expression.scope != FILE and self.java.may_be_nested(name)
        if may_be_nested and not self.is_plainly_top_level(unit, name):
            around = unit.symbols[expression.scope]
        while around is not None:
            if around.kind == f.TYPE and (found := self.nested_type(around, name)):
                return found
            around = around.outer
        return self.file_type(unit, name) or External(name)

    def is_plainly_top_level(self, unit: Unit, name: str) -> bool:
        """A type that is built in or imported, and that nothing in the file hides."""
        is_known = name in _EVERYDAY or (name[:1].isupper() and unit.bound(name))
        return bool(is_known) and not unit.named(name)

    def nested_type(self, symbol: Symbol, name: str) -> Value | None:
        if not self.java.may_be_nested(name):
            return None
        found = self.java.member_of_kind(symbol, name, f.TYPE)
        if found is None and (companion := self.companion(symbol)):
            found = self.java.member_of_kind(companion, name, f.TYPE)
        return self._type_among((found,)) if found else None

    @remembered()
    def companion(self, symbol: Symbol) -> Symbol | None:
        unit = symbol.unit
        named = (unit.expect(each, ex.DefinitionRef) for each in unit.bound(forms.COMPANIONS))
        companions = (unit.symbols[each.definition] for each in named)
        return next((each for each in companions if each.outer is symbol), None)

    @remembered()
    def file_type(self, unit: Unit, name: str) -> Value | None:
        for level in self.file_levels(unit, name):
            if found := level.external or self._type_among(level.symbols):
                return found
        standard = self._standard_type(name)
        return standard if standard is None or type(standard) is External else Class(standard)

    def _type_among(self, symbols: tuple[Symbol, ...]) -> Value | None:
        for each in symbols:
            if each.kind == f.TYPE:
                return Field(each) if each.form == "alias" else Class(Instance(each))
        return None

    def instance(self, named: Value | None) -> Value | None:
        return super().instance(self.settle(named) if type(named) is Field else named)

    def expected_declaration(self, actual: Symbol) -> Symbol | None:
        """The `expect` that an `actual` at the top level fulfils."""
        if actual.namespace is None:
            outer = actual.outer and self.expected_declaration(actual.outer)
            namesakes = self.own_members(outer, actual.name) if outer else []
        else:
            found = self.world.declared(actual.unit, actual.namespace, actual.name)
            namesakes = [each for each in found if each.flags & forms.EXPECT]
        same = (e for e in namesakes if (e.kind, e.overload) == (actual.kind, actual.overload))
        return next((each for each in same if each is not actual), None)
