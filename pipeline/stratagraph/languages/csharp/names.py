"""What a name means in C#: namespaces, usings, generic arity, partial types and member order."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from msgspec import Struct

from stratagraph.languages.csharp import model as m
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE, TYPE
from stratagraph.model.languages import Language
from stratagraph.projects.paths import ancestors, child
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.types.hierarchy import Base
from stratagraph.semantic.types.resolver import Resolver
from stratagraph.semantic.types.values import Class, External, Instance, Module, Namespace, Value
from stratagraph.semantic.units import Symbol, Unit
from stratagraph.semantic.world import World

_IN_NAMESPACE = re.compile(r"^[^ *]", re.M)  # a line of `usings` that has a namespace around it


class Level(NamedTuple):
    """One namespace around some code, with the usings that stand in it."""

    namespace: str
    imported: set[str]
    aliases: dict[str, Value | None]
    statics: list[Value | None]


class Namesakes(Struct):
    """All that one project can see of a name."""

    types: dict[str, list[Symbol]]  # by namespace, the project's own first
    is_nested: bool  # some type has a nested one of this name
    is_segment: bool  # some namespace has it as a word


class Names(Resolver):
    def __init__(self, world: World, language: Language) -> None:
        super().__init__(world, language)
        stub = world.library(self.language, "builtins")
        assert stub is not None
        self.stub = stub
        # The stub never changes, so it needs no reads.
        self.library_types = {
            (symbol.name, len(symbol.type_parameters)): Instance(symbol)
            for symbol in stub.symbols
            if symbol.kind == TYPE and symbol.name
        }
        for keyword, name in m.KEYWORD_TYPES.items():
            self.library_types[keyword, 0] = self.library_types[name, 0]
        self.library_members = {symbol.name for symbol in stub.symbols if symbol.outer}
        self.root = self.library_types["object", 0]
        self.library_extensions = {
            symbol.name: tuple([s for s in stub.named(symbol.name) if s.flags & f.EXTENSION])
            for symbol in stub.symbols
            if symbol.flags & f.EXTENSION
        }

    def builtin(self, name: str) -> Value | None:
        return self.library_types.get((name, 0)) or External(name)

    def generic(self, name: str, *arguments: Value | None) -> Value | None:
        return Instance(self.library_types[name, len(arguments)].symbol, arguments)

    def is_listed(self, listing: str, name: str) -> bool:
        """Whether any file of any project has put the name in one of the published lists."""
        return self.world.is_published(self.family, listing, name)

    # Simple names

    def eval_name(self, unit: Unit, expression: ex.Lookup, index: int) -> Value | None:
        return self.look_up(unit, expression, 0)

    def look_up(self, unit: Unit, expression: ex.Lookup, arity: int) -> Value | None:
        name, scope = expression.name, expression.scope
        only_types = type(expression) is ex.TypeName
        if unit.is_library or (only_types and scope == FILE and name in m.KEYWORD_TYPES):
            return self.library_type(name, arity)
        holder = None if scope == FILE else unit.symbols[scope]
        known = self.namesakes(self.world.viewer(unit), name) if only_types else None
        if known.is_nested if known else self.may_be_member(unit, name):
            around = holder
            while around is not None and around.name:
                if around.kind == TYPE:
                    found = self.in_type(self.parts(around)[0], name, arity, unit, only_types)
                    if found is not None:
                        return found
                around = around.outer
        known = known or self.namesakes(self.world.viewer(unit), name)
        types = known.types
        for namespace, imported, aliases, statics in self.levels_around(unit, holder):
            if known.is_segment and not arity:
                inner = f"{namespace}.{name}".lstrip(".")
                if self.is_namespace(self.world.viewer(unit), inner):
                    return Namespace(inner, unit)
            if namespace in types and (found := self.pick(types[namespace], arity, unit)):
                return found
            if name in aliases and not arity:
                return aliases[name]
            for place in types if imported else ():
                if place in imported and (found := self.pick(types[place], arity, unit)):
                    return found
            for static in statics:
                if type(static) is Class and type(static.instance) is Instance:
                    members = self.visible_members(static.instance.symbol, name, arity, unit)
                    if members and (members[0].kind == TYPE or not only_types):
                        return self.denote(members, static)
        return self.library_type(name, arity)

    def may_be_member(self, unit: Unit, name: str) -> bool:
        """False for most names of libraries' types, which spares a search through the bases."""
        is_near = unit.named(name) or name in self.library_members
        return bool(is_near) or self.is_listed(m.DECLARED, name)

    def library_type(self, name: str, arity: int) -> Value | None:
        found = self.library_types.get((name, arity))
        return Class(found) if found else None if name == "dynamic" else External(name)

    def in_type(
        self, symbol: Symbol, name: str, arity: int, unit: Unit, only_types: bool
    ) -> Value | None:
        members = self.visible_members(symbol, name, arity, unit)
        if only_types:
            members = [each for each in members if each.kind == TYPE]
        return self.denote(members, self.implied_receiver(symbol)) if members else None

    def implied_receiver(self, symbol: Symbol) -> Value:
        this = self.own_instance(symbol)
        return Class(this) if symbol.flags & f.STATIC else this

    def pick(self, symbols: Sequence[Symbol], arity: int, unit: Unit) -> Value | None:
        for symbol in symbols:
            if len(symbol.type_parameters) == arity:
                if symbol.flags & m.FILE_LOCAL and symbol.unit is not unit:
                    continue
                if symbol.flags & m.FALLBACK and (symbol.name, arity) in self.library_types:
                    continue  # it stands in for the library's type on old platforms
                return Class(Instance(self.parts(symbol)[0]))
        return None

    @remembered()
    def namesakes(self, viewer: Unit, name: str) -> Namesakes:
        units = self.world.visible_publishers(viewer, m.TYPES, name)
        symbols = [each for unit in units for each in unit.named(name) if each.kind == TYPE]
        symbols.sort(key=lambda each: each.flags & m.FALLBACK)
        types: dict[str, list[Symbol]] = {}
        for symbol in symbols:
            if symbol.outer is None:
                types.setdefault(self.namespace_of(symbol), []).append(symbol)
        return Namesakes(
            types,
            any(each.outer is not None for each in symbols),
            self.is_listed(m.SEGMENTS, name)
            or any(each.endswith(name) for each in self.component_namespaces(viewer)),
        )

    @remembered()
    def is_namespace(self, viewer: Unit, name: str) -> bool:
        if name in self.component_namespaces(viewer):
            return True
        return self.is_listed(m.NAMESPACES, name) and bool(
            self.world.visible_paths(viewer, m.NAMESPACES, name)
        )

    def namespace_of(self, symbol: Symbol) -> str:
        while symbol.outer is not None:
            symbol = symbol.outer
        declared = symbol.namespace if symbol.name else symbol.signature
        return declared or self.implied_namespace(symbol.unit)

    # Razor components

    def implied_namespace(self, unit: Unit) -> str:
        return self.component_namespace(unit) if unit.language.name == "razor" else ""

    @remembered()
    def component_namespace(self, unit: Unit) -> str:
        """The nearest `@namespace`, else the project's, with the folders from there on."""
        project = unit.project
        root, folder = (project.settings["root_namespace"], project.folder) if project else ("", "")
        for declaring in (unit, *self.imports_around(unit)):
            if declared := declaring.data().get("namespaces"):
                root, folder = declared[0], declaring.folder
                break
        below = re.sub(r"[^\w./]", "_", unit.folder.removeprefix(folder))
        return f"{root}.{below.strip('/').replace('/', '.')}".strip(".")

    def imports_around(self, unit: Unit) -> list[Unit]:
        top = unit.project.folder if unit.project else ""
        folders = [each for each in ancestors(unit.folder) if len(each) >= len(top)]
        found = [self.world.unit(child(each, f"{m.IMPORTS}.razor")) for each in folders]
        return [each for each in found if each and each is not unit]

    @remembered()
    def component_namespaces(self, viewer: Unit) -> frozenset[str]:
        components = self.world.visible_publishers(viewer, m.COMPONENTS, m.COMPONENTS)
        words = [self.component_namespace(each).split(".") for each in components]
        return frozenset(name for each in words for name in accumulate(each, "{}.{}".format))

    # Qualified names

    def eval_module(self, unit: Unit, expression: ex.ModuleRef, index: int) -> Value | None:
        return Namespace("", unit)

    def module_member(self, module: Module | Namespace, name: str, arity: int = 0) -> Value | None:
        assert type(module) is Namespace
        unit, inner = module.seen_from, f"{module.name}.{name}".lstrip(".")
        known = self.namesakes(self.world.viewer(unit), name)
        if found := self.pick(known.types.get(module.name, ()), arity, unit):
            return found
        if known.is_segment and self.is_namespace(self.world.viewer(unit), inner):
            return Namespace(inner, unit)
        return self.outside_type(module.name, name, arity)

    def outside_type(self, namespace: str, name: str, arity: int) -> Value:
        found = self.library_types.get((name, arity))
        if found and found.symbol.namespace == namespace:
            return Class(found)
        return External(f"{namespace}.{name}".lstrip("."))

    def by_full_name(self, unit: Unit, name: str) -> Value | None:
        found: Value | None = Namespace("", unit)
        for word in name.removeprefix("global::").split("."):
            found = self.member(found, word)
        return found

    # Usings

    def opened_namespaces(self, unit: Unit) -> list[str]:
        return sorted(name for level in self.levels_around(unit, None) for name in level.imported)

    def levels_around(self, unit: Unit, holder: Symbol | None) -> list[Level]:
        if holder is None:
            return self.levels(unit, self.implied_namespace(unit))
        namespace = self.namespace_of(holder)
        if holder.form != m.IN_USING:
            return self.levels(unit, namespace)
        outer = self.levels(unit, namespace.rpartition(".")[0]) if namespace else []
        return [Level(namespace, set(), {}, []), *outer]

    @remembered(on_cycle=[])
    def levels(self, unit: Unit, namespace: str) -> list[Level]:
        """From the namespace itself out to the global one."""
        is_razor = unit.language.name == "razor"
        if namespace and not (is_razor or _IN_NAMESPACE.search(unit.data().get("usings", ""))):
            return _without_usings(namespace) + self.levels(unit, "")
        level = Level(namespace, set(), {}, [])
        if not namespace:
            shared = self.global_usings(self.world.viewer(unit))
            level = Level("", set(shared.imported), dict(shared.aliases), list(shared.statics))
        if not is_razor:
            self.add_usings(level, unit, namespace)
        elif namespace == self.component_namespace(unit):
            self.add_usings(level, unit, "")
            for imports in self.imports_around(unit):
                self.add_usings(level, imports, "")
                level.statics.append(self.denote(imports.inside(FILE, m.IMPORTS)))  # its `@inject`s
        return [level, *self.levels(unit, namespace.rpartition(".")[0])] if namespace else [level]

    @remembered(on_cycle=Level("", set(), {}, []))
    def global_usings(self, viewer: Unit) -> Level:
        settings = viewer.project.settings if viewer.project else {}
        aliases = settings.get("aliases", {})
        level = Level(
            "",
            set(settings.get("usings", ())),
            {alias: self.by_full_name(viewer, name) for alias, name in aliases.items()},
            [self.by_full_name(viewer, name) for name in settings.get("static_usings", ())],
        )
        for unit in self.world.visible_publishers(viewer, m.GLOBAL, m.USING):
            if unit.project is viewer.project:
                self.add_usings(level, unit, m.GLOBAL)
        return level

    def add_usings(self, level: Level, unit: Unit, place: str) -> None:
        for line in unit.data().get("usings", "").splitlines():
            around, kind, name = line.split(" ")
            if around != place:
                continue
            if kind == m.USING:
                level.imported.add(self.absolute(unit, level.namespace, name))
                continue
            for expression in unit.bound(line)[:1]:
                if kind == m.ALIAS:
                    level.aliases[name] = self.value(unit, expression)
                else:
                    level.statics.append(self.value(unit, expression))

    def absolute(self, unit: Unit, around: str, name: str) -> str:
        """A using inside a namespace may name one that is relative to it."""
        while around:
            if self.is_namespace(self.world.viewer(unit), f"{around}.{name}"):
                return f"{around}.{name}"
            around = around.rpartition(".")[0]
        return name

    # Members

    def parts(self, symbol: Symbol) -> Sequence[Symbol]:
        if symbol.flags & f.PARTIAL and symbol.kind == TYPE:
            return self.partial_parts(symbol) or (symbol,)
        return (symbol,)

    @remembered()
    def partial_parts(self, symbol: Symbol) -> list[Symbol]:
        unit, name = symbol.unit, symbol.name
        if symbol.outer is not None:
            found = [
                each
                for part in self.parts(symbol.outer)
                for each in part.unit.inside(part.index, name)
            ]
        else:
            found = self.namesakes(self.world.viewer(unit), name).types.get(
                self.namespace_of(symbol), []
            )
        return [
            each
            for each in found
            if each.flags & f.PARTIAL
            and each.overload == symbol.overload
            and each.unit.project is unit.project
        ]

    def implicit_bases(self, symbol: Symbol) -> list[Value | None]:
        base = {"enum": "Enum", "struct": "ValueType", "delegate": "Delegate"}.get(symbol.form)
        return [self.builtin(base)] if base else []

    def linearize(self, lines: list[list[Base]]) -> list[Base]:
        """The base class comes first, whichever part of a partial class names it."""
        return super().linearize(sorted(filter(None, lines), key=lambda ln: _is_interface(ln[0])))

    def eval_super(self, unit: Unit, expression: ex.Super, index: int) -> Value | None:
        bases = self.bases(self.parts(unit.symbols[expression.definition])[0])
        return next((base for base in bases if not _is_interface(base)), self.root)

    def own_members(self, symbol: Symbol, name: str) -> list[Symbol]:
        found = []
        for part in self.parts(symbol):
            for each in part.unit.inside(part.index, name):
                if not each.flags & m.EXPLICIT and each.form != "constructor":
                    found.append(each)
        return found

    @remembered(on_cycle=())
    def find_members(self, symbol: Symbol, name: str, first: int) -> tuple[Symbol, ...]:
        """A class does not inherit its interfaces' members, and a method hides no overload."""
        found = [] if first else self.own_members(symbol, name)
        if len(found) > 1:
            found.sort(key=lambda each: each.flags & m.FALLBACK)
        if found and found[0].kind == TYPE:
            return tuple(found)  # before the bases are needed, since they may name it
        is_in_stub = name in self.library_members
        for ancestor in (*self.ancestors(symbol)[1:], self.root):
            if type(ancestor) is External or (ancestor.symbol.unit.is_library and not is_in_stub):
                continue
            base = ancestor.symbol
            # The stub's classes are kept short by leaving members to their interfaces.
            is_shorthand = base.unit.is_library and symbol.name != m.ARRAY
            if base.form == "interface" and symbol.form != "interface" and not is_shorthand:
                continue
            if inherited := self.own_members(base, name):
                found += [
                    member
                    for member in inherited
                    if not any(self.same_signature(nearer, member, symbol) for nearer in found)
                ]
        return tuple(found)

    def same_signature(self, one: Symbol, other: Symbol, within: Symbol) -> bool:
        return (
            len(one.type_parameters) == len(other.type_parameters)
            and super().same_signature(one, other, within)
            and not any(
                (mine.flags ^ theirs.flags) & (m.BY_REFERENCE | f.VARIADIC)
                for mine, theirs in zip(one.parameters, other.parameters, strict=False)
                if not (one.flags & f.OVERRIDE and (mine.flags ^ theirs.flags) & f.VARIADIC)
            )
        )

    def visible_members(
        self, symbol: Symbol, name: str, arity: int, unit: Unit, first: int = 0
    ) -> list[Symbol]:
        """Those that code in `unit` can mean by the name with that many type arguments."""
        found = []
        for each in self.find_members(symbol, name, first):
            if len(each.type_parameters) != arity and (arity or each.kind == TYPE):
                continue
            if each.visibility == "public" or each.unit.is_library:
                found.append(each)
            elif each.visibility == "protected" and "internal " not in each.signature:
                found += self.as_protected(each, symbol, unit)
            elif self.is_accessible(each, unit):
                found.append(each)
        return found

    def as_protected(self, member: Symbol, holder: Symbol, unit: Unit) -> list[Symbol]:
        """It is for types below its own, on their own objects. Others get what it overrides."""
        owner, receiver = self.owner_of(member), Instance(holder)
        if owner is None or any(part.unit is unit for part in self.parts(holder)):
            return [member]
        is_shared = member.kind == TYPE or member.flags & f.STATIC
        for user in self.types_in(unit, FILE):
            if self.as_base(Instance(user), owner) and (is_shared or self.as_base(receiver, user)):
                return [member]
        above = self.overridden(member) if member.flags & f.OVERRIDE else ()
        return [found for each in above for found in self.as_protected(each, holder, unit)]

    def types_in(self, unit: Unit, parent: int) -> list[Symbol]:
        types = [each for each in unit.children(parent) if each.kind == TYPE and each.name]
        nested = [inner for each in types for inner in self.types_in(unit, each.index)]
        return [self.parts(each)[0] for each in types] + nested

    def is_accessible(self, member: Symbol, unit: Unit) -> bool:
        if member.unit is unit or member.visibility != "private":
            return True
        outermost = member
        while outermost.outer is not None:
            outermost = outermost.outer
        return any(part.unit is unit for part in self.parts(outermost))


@lru_cache(maxsize=1024)
def _without_usings(namespace: str) -> list[Level]:
    """The levels of a namespace and of those around it, but not the global one."""
    names = accumulate(namespace.split("."), "{}.{}".format)
    return [Level(name, set(), {}, []) for name in names][::-1]


def _is_interface(base: Base) -> bool:
    return type(base) is Instance and base.symbol.form == "interface"
