"""Finds what a name means: in a namespace, a module, its imports, or among the globals."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from stratagraph.languages.typescript import forms
from stratagraph.languages.typescript.modules import Viewpoint, find_from, viewpoint_of
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE
from stratagraph.model.languages import DOCUMENTS
from stratagraph.projects.paths import join, matches
from stratagraph.semantic.keys import namespace_key
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.types.resolver import Resolver
from stratagraph.semantic.types.values import External, Module, Namespace, Value
from stratagraph.semantic.units import Symbol, Unit

Found = tuple[Symbol, ...] | Value | None  # definitions that share a name, or what it evaluates to

_TYPES_ONLY = ("interface", "alias")
_MERGE_ORDER = {"class": 0, "enum": 0, "interface": 1, "module": 2}
# A script that declares one of these is a polyfill or a coincidence, not what other files call.
_PLATFORM = """
    Boolean Buffer Date Error Event Function JSON Math Node Number RegExp Request Response Symbol
    URL WebSocket XMLHttpRequest after afterAll afterEach alert before beforeAll beforeEach boolean
    clearInterval clearTimeout close confirm console define describe document escape event expect
    fetch global globalThis isFinite isNaN it jest location module name navigator number open
    parseFloat parseInt print process prompt require self setImmediate setInterval setTimeout test
    unescape window
"""
_PLATFORM_NAMES = frozenset(_PLATFORM.split())


SMALL_BARREL = 50  # modules behind `export *`, which are simply asked one by one


class _Barrel(NamedTuple):
    """All that a module's `export *` lines lead to, directly or not."""

    positions: dict[Unit, int]  # the modules, in the order in which they are searched
    outside: tuple[str, ...]  # the specifiers that are not ours


class Names(Resolver):
    """A name may be a value and a type at once, so each look-up says which it wants."""

    def eval_name(self, unit: Unit, expression: ex.Lookup, index: int) -> Value | None:
        name, scope, is_type = expression.name, expression.scope, type(expression) is ex.TypeName
        if self.memory.is_outermost():
            return self.denoted(self._look_up(unit, name, scope, is_type))
        return self.named(unit, name, scope, is_type)

    @remembered()
    def named(self, unit: Unit, name: str, scope: int, is_type: bool) -> Value | None:
        return self.denoted(self._look_up(unit, name, scope, is_type))

    def denoted(self, found: Found) -> Value | None:
        return self.denote(found) if isinstance(found, tuple) else found

    def _look_up(self, unit: Unit, name: str, scope: int, is_type: bool) -> Found:
        while scope != FILE:
            namespace = unit.symbols[scope]
            if namespace.form == "module":
                blocks = [part for part in self.parts(namespace) if part.form == "module"]
                inner = [
                    each for block in blocks for each in _scoped(block.unit, block.index, name)
                ]
                if found := choose_meaning(inner, is_type):
                    return found
            scope = namespace.parent
        declared = _scoped(unit, FILE, name)
        if found := choose_meaning(declared, is_type):
            return found
        if bound := unit.bound(name):
            return self._follow(unit, bound[-1], is_type)
        if declared and is_type:
            return tuple(declared)
        return self.global_named(unit, name, is_type)

    def global_named(self, unit: Unit, name: str, is_type: bool) -> Found:
        if name == "exports":
            return Module(unit)
        if builtins := self.in_library("builtins", name):
            return builtins
        if name in _PLATFORM_NAMES or unit.is_library:
            return External(name)
        is_test = unit.language.is_test
        scripts = [
            path
            for path in self.world.visible_paths(unit, forms.GLOBALS, name)
            if not path.endswith((".mjs", ".cjs")) and (not is_test(path) or is_test(unit.path))
        ]
        if len(scripts) > 1:
            return None
        script = self.world.unit(scripts[0]) if scripts else None
        declared = _scoped(script, FILE, name) if script else []
        return choose_meaning(declared, is_type) or tuple(declared) or External(name)

    def in_library(self, stub_name: str, name: str) -> tuple[Symbol, ...]:
        stub = self.world.library(self.language, stub_name)
        return tuple(stub.inside(FILE, name)) if stub else ()

    def _follow(self, unit: Unit, index: int, is_type: bool) -> Found:
        """An import or an export passes on both meanings of a name."""
        expression = unit.expressions[index]
        if type(expression) is ex.Name:
            return self._bound_name(unit, expression.name, is_type)
        if (
            type(expression) is ex.Member
            and type(module := unit.expressions[expression.target]) is ex.ModuleRef
        ):
            return self.imported(unit, module.specifier, expression.name, is_type)
        return self.meaning(unit, index)

    @remembered()
    def _bound_name(self, unit: Unit, name: str, is_type: bool) -> Found:
        return self._look_up(unit, name, FILE, is_type)

    # Modules

    def module_at(self, unit: Unit, specifier: str) -> Unit | None:
        viewpoint = viewpoint_of(self.world.layout, unit.path, specifier)
        return self._file_at(self.family, viewpoint, specifier)

    @remembered()
    def _file_at(self, family: str, viewpoint: Viewpoint, specifier: str) -> Unit | None:
        exists = partial(self.world.exists, family)
        path = find_from(self.world.layout, viewpoint, specifier, exists)
        return None if path is None else self.world.unit(path)

    def eval_module(self, unit: Unit, expression: ex.ModuleRef, index: int) -> Value | None:
        module = self.module_at(unit, expression.specifier)
        if module is None:
            return _outside(expression.specifier)
        return self.denoted(self.whole_export(module, False)) or Module(module)

    @remembered()
    def whole_export(self, module: Unit, is_type: bool) -> Found:
        bound = module.bound(forms.WHOLE_EXPORT)
        return self._follow(module, bound[-1], is_type) if bound else None

    def imported(self, unit: Unit, specifier: str, name: str, is_type: bool) -> Found:
        module = self.module_at(unit, specifier)
        if module is not None:
            return self.exported(module, name, is_type)
        outside = _outside(specifier)
        return outside if name == "default" else self.member(outside, name)

    def module_member(self, module: Module | Namespace, name: str) -> Value | None:
        assert type(module) is Module
        return self.denoted(self.exported(module.unit, name, False))

    @remembered()
    def exported(self, module: Unit, name: str, is_type: bool) -> Found:
        if (found := self._own_export(module, name, is_type)) is not None:
            return found
        whole = self.whole_export(module, is_type)
        if name == "default":
            return whole or Module(module)
        if whole is not None:
            return self.member(self.settle(self.denoted(whole)), name)
        for inner in self._behind_stars(module, name):
            if (found := self._own_export(inner, name, is_type)) is not None:
                return found
        outside = self._barrel(module).outside
        return self.member(_outside(outside[0]), name) if len(outside) == 1 else None

    def _behind_stars(self, module: Unit, name: str) -> Iterable[Unit]:
        """The modules that `export *` leads to and that may export the name."""
        positions = self._barrel(module).positions
        if len(positions) <= SMALL_BARREL:
            return positions
        declaring = self.world.publishers(self.family, forms.TOP_LEVEL, name)
        return sorted(positions.keys() & declaring, key=positions.__getitem__)

    @remembered(on_cycle=_Barrel({}, ()))
    def _barrel(self, module: Unit) -> _Barrel:
        reached, positions, outside = [module], dict[Unit, int](), dict[str, None]()
        for barrel in reached:
            for star in barrel.bound(forms.STARS):
                specifier = barrel.expect(star, ex.ModuleRef).specifier
                inner = self.module_at(barrel, specifier)
                if inner is None:
                    outside[specifier] = None
                elif inner is not module and inner not in positions:
                    positions[inner] = len(reached)
                    reached.append(inner)
        if len(positions) > SMALL_BARREL:  # else every importer would hold a key for every module
            self.memory.replace_reads(namespace_key(self.family, forms.STAR_EXPORTS))
        return _Barrel(positions, tuple(outside))

    def exported_expressions(self, module: Unit, name: str) -> list[tuple[Unit, int]]:
        for inner in (module, *self._behind_stars(module, name)):
            if bound := inner.bound(forms.EXPORT + name):
                return [(inner, bound[-1])]
        whole = module.bound(forms.WHOLE_EXPORT) if name == "default" else []
        return [(module, index) for index in whole[-1:]]

    def _own_export(self, module: Unit, name: str, is_type: bool) -> Found:
        declared = module.inside(FILE, name)
        if declared:
            ambient = module.path.endswith(".d.ts")
            declared = [each for each in declared if each.flags & forms.EXPORTED or ambient]
            if found := choose_meaning(declared, is_type):
                return found
        if bound := module.bound(forms.EXPORT + name):
            return self._follow(module, bound[-1], is_type)
        return tuple(declared) or None

    def imported_units(self, unit: Unit, index: int) -> Iterator[Unit]:
        specifier = unit.expect(index, ex.ModuleRef).specifier
        if "*" in specifier:
            yield from self._matching(unit, specifier)
        elif module := self.module_at(unit, specifier) or self._document_at(unit, specifier):
            yield module

    def _document_at(self, unit: Unit, specifier: str) -> Unit | None:
        """An imported file that is no code, such as JSON or a style sheet."""
        if "." not in specifier.rpartition("/")[2]:
            return None
        viewpoint = viewpoint_of(self.world.layout, unit.path, specifier)
        return self._file_at(DOCUMENTS, viewpoint, specifier)

    def _matching(self, unit: Unit, glob: str) -> Iterator[Unit]:
        """What `import.meta.glob` takes in. A leading slash is the project's folder."""
        start = unit.project.folder if unit.project and glob.startswith("/") else unit.folder
        pattern = join(start, glob.lstrip("/"))
        for path in self.world.paths_starting(re.split(r"[*{]", pattern)[0]):
            if matches(path, pattern) and (found := self.world.unit(path)):
                yield found

    # Declaration merging

    def parts(self, symbol: Symbol) -> Sequence[Symbol]:
        if symbol.form not in _MERGE_ORDER or symbol.flags & (forms.UNSCOPED | f.HIDDEN):
            return (symbol,)
        return (symbol,) if symbol.unit.is_library else self._merged(symbol) or (symbol,)

    @remembered(on_cycle=())
    def _merged(self, symbol: Symbol) -> tuple[Symbol, ...]:
        first = self._augmented(symbol) or symbol
        namesakes = _scoped(first.unit, first.parent, first.name)
        parts = [each for each in namesakes if each.kind == f.TYPE and each.form in _MERGE_ORDER]
        parts.sort(key=lambda each: _MERGE_ORDER[each.form])
        if first.parent == FILE:
            for unit in self.world.publishers(self.family, forms.AUGMENTED, first.name):
                parts += [each for each in unit.named(first.name) if self._augmented(each) in parts]
        return tuple(parts)

    def _augmented(self, symbol: Symbol) -> Symbol | None:
        """The type that an interface in `declare module "./x" {...}` adds to."""
        block = symbol.outer
        if block is None or not block.flags & forms.UNSCOPED or block.form != "module":
            return None
        module = self.module_at(symbol.unit, block.name) if symbol.form == "interface" else None
        found = self.exported(module, symbol.name, True) if module else None
        return found[0] if isinstance(found, tuple) and found[0].form in _MERGE_ORDER else None


def choose_meaning(symbols: Sequence[Symbol], is_type: bool) -> tuple[Symbol, ...]:
    """Those that are types, or those that are values. A namespace yields to either."""
    if is_type:
        chosen = [each for each in symbols if each.kind == f.TYPE]
    else:
        chosen = [each for each in symbols if each.form not in _TYPES_ONLY]
    if len(chosen) > 1:
        chosen.sort(key=lambda each: each.form == "module")
    return tuple(chosen)


def _scoped(unit: Unit, parent: int, name: str) -> list[Symbol]:
    return [each for each in unit.inside(parent, name) if not each.flags & forms.UNSCOPED]


def _outside(specifier: str) -> External | None:
    return None if specifier.startswith(".") else External(specifier.removeprefix("node:"))
