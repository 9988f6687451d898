"""What a name means: in a module, through imports and stars, and in the standard library."""

from __future__ import annotations

import builtins
from collections.abc import Mapping
from functools import partial

from stratagraph.languages.python import forms
from stratagraph.languages.python.modules import find_module, search_roots
from stratagraph.model import expressions as ex
from stratagraph.model.facts import FILE
from stratagraph.projects.paths import child
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.name_table import NameTable
from stratagraph.semantic.types.resolver import Resolver
from stratagraph.semantic.types.values import External, Field, Module, Namespace, Value, union
from stratagraph.semantic.units import Symbol, Unit

# `_` is there only in an interactive session, and the others only in some versions or set-ups.
_BUILTINS = (frozenset(vars(builtins)) - {"_"}) | {
    *("PythonFinalizationError", "WindowsError", "__file__", "__path__"),
    *("copyright", "credits", "exit", "help", "license", "quit"),
}
_SAME_MODULES = {"typing_extensions": "typing", "collections.abc": "typing"}
FEW_STARS = 40
MOST_STAR_READS = 1000  # beyond this many, the reader counts as having read anything
_PACKAGE_FILES = ("__init__.py", "__init__.pyi")


class ModuleLookup(Resolver):
    def eval_name(self, unit: Unit, expression: ex.Lookup, index: int) -> Value | None:
        name = expression.name
        if expression.scope != FILE:
            return self.denote(self.own_members(unit.symbols[expression.scope], name))
        look_up = self._at_top_level if self.memory.is_outermost() else self.top_level
        found = look_up(unit, name)
        if found is not None or unit.bound(name):
            return found
        if name in _BUILTINS:
            return self.library_member("builtins", name)
        return External(name) if self._has_outside_star(unit) else None

    @remembered()
    def top_level(self, unit: Unit, name: str) -> Value | None:
        return self._at_top_level(unit, name)

    def _at_top_level(self, unit: Unit, name: str) -> Value | None:
        bound = unit.bound(name)
        if not bound:
            if defined := unit.inside(FILE, name):
                return self.denote(defined[-1:])
            stars = unit.bound("*")
            # A name with an underscore passes only a star whose own module lists it.
            if stars and not name.startswith("_") and self._has_many_stars(unit):
                return self._from_table(unit, name)
            return self._from_stars(unit, stars, name) if stars else None
        found = []
        for index in bound:
            expression = unit.expressions[index]
            if type(expression) is not ex.Special:
                found.append(self.meaning(unit, index))
            elif (later := self._from_stars(unit, [expression.operands[0]], name)) is not None:
                found = [later]
        return union(found)

    def _from_stars(self, unit: Unit, modules: list[int], name: str) -> Value | None:
        for index in reversed(modules):
            module = self.meaning(unit, index)
            if type(module) is Module:
                listed = self.exported(module.unit)
                if listed is not None and name in listed:
                    found = self.module_member(module, name)
                elif (listed is None or "*" in listed) and name[0] != "_":
                    found = self.top_level(module.unit, name)
                else:
                    continue
                if found is not None:
                    return found
            elif (
                type(module) is External
                and module.name in forms.TYPING_MODULES
                and (name in forms.TYPING_FORMS or self._stub_member("typing", name) is not None)
            ):
                return self.library_member("typing", name)
        return None

    @remembered(on_cycle=False)
    def _has_outside_star(self, unit: Unit) -> bool:
        modules = [self.meaning(unit, index) for index in unit.bound("*")]
        found = any(type(m) is not Module or self._has_outside_star(m.unit) for m in modules)
        self.memory.coarsen(MOST_STAR_READS)
        return found

    # Where stars bring in many modules, a table takes the place of asking each for each name.
    # Its price is that an edit to any of them evaluates the importers again.

    @remembered(on_cycle=False)
    def _has_many_stars(self, unit: Unit) -> bool:
        reached, count = [unit], 0
        for each in reached:
            count += len(each.bound("*"))
            if count > FEW_STARS:
                return True
            modules = [self.meaning(each, index) for index in each.bound("*")]
            reached += [m.unit for m in modules if type(m) is Module and m.unit not in reached]
        return False

    def _from_table(self, unit: Unit, name: str) -> Value | None:
        source = self._starred_names(unit).get(name)
        if source is None:
            return None
        if isinstance(source, str):
            return self.library_member(source, name)
        if name in (self.exported(source) or ()):
            return self.module_member(Module(source), name)
        return self.top_level(source, name)

    @remembered(on_cycle=NameTable())
    def _starred_names(self, unit: Unit) -> NameTable[Unit | str]:
        """The module that gives each name which the unit's stars bring in."""
        parts: list[NameTable[Unit | str] | Mapping[str, Unit | str]] = []
        for index in unit.bound("*"):
            module = self.meaning(unit, index)
            if type(module) is Module:
                parts.append(self._offered_names(module.unit))
            elif type(module) is External and module.name in forms.TYPING_MODULES:
                stub = self.world.library(self.language, "typing")
                names = [*forms.TYPING_FORMS, *(_top_names(stub) if stub else ())]
                parts.append(dict.fromkeys(names, "typing"))
        self.memory.coarsen(MOST_STAR_READS)
        return NameTable(parts)

    @remembered(on_cycle=NameTable())
    def _offered_names(self, unit: Unit) -> NameTable[Unit | str]:
        """The same for the names that a star import of this unit brings in."""
        listed = self.exported(unit)
        if listed is not None and "*" not in listed:
            return NameTable([dict.fromkeys(listed, unit)])
        own = dict.fromkeys([*_top_names(unit), *(listed or ())], unit)
        return NameTable([self._starred_names(unit), own])

    @remembered(on_cycle=frozenset())
    def exported(self, unit: Unit) -> frozenset[str] | None:
        """The names in `__all__`, with "*" among them if a part of it cannot be read."""
        lists = unit.inside(FILE, "__all__")
        pending = [value for each in lists for value in each.values] or [*unit.bound("__all__")]
        if not pending:
            return None
        names: set[str] = set()
        while pending:
            index = pending.pop()
            expression = unit.expressions[index]
            if type(expression) is ex.String:
                names.add(expression.text)
            elif isinstance(expression, (ex.Items, ex.Spread, ex.Either, ex.Binary)):
                pending += ex.operands(expression)
            elif type(expression) is ex.Narrowed:
                pending.append(expression.value)
            elif isinstance(other := self.meaning(unit, index), Field) and _is_all(other.symbol):
                if other.symbol.unit is not unit:
                    names |= self.exported(other.symbol.unit) or {"*"}
            else:
                names.add("*")
        return frozenset(names)

    # Modules

    def eval_module(self, unit: Unit, expression: ex.ModuleRef, index: int) -> Value | None:
        return self.module(unit, expression.specifier)

    def module(self, importer: Unit, specifier: str) -> Value | None:
        if specifier.startswith(forms.FROM_ITSELF + "."):
            is_package = importer.path.rpartition("/")[2] in _PACKAGE_FILES
            specifier = specifier[len(forms.FROM_ITSELF) + (not is_package) :]
            if not specifier.startswith("."):
                return None
        found = None if importer.is_library else self._found_from(importer.folder, specifier)
        if found is None:
            return None if specifier.startswith(".") else External(specifier)
        return found if type(found) is Module else Namespace(specifier, importer)

    @remembered()
    def _found_from(self, folder: str, specifier: str) -> Module | str | None:
        """The module, or the folder of a namespace package."""
        dotted = specifier.lstrip(".")
        exists = partial(self.world.exists, self.family)
        level = len(specifier) - len(dotted)
        importer, roots = child(folder, "_.py"), partial(self._search_roots, folder)
        path = find_module(self.world.layout, importer, dotted, level, exists, roots)
        if path is None or path.endswith("/"):
            return path
        unit = self.world.unit(path)
        return None if unit is None else Module(unit)

    @remembered()
    def _search_roots(self, folder: str) -> tuple[str, ...]:
        exists = partial(self.world.exists, self.family)
        return search_roots(self.world.layout, child(folder, "_.py"), exists)

    def module_member(self, module: Module | Namespace, name: str) -> Value | None:
        if type(module) is Namespace:
            dot = "" if module.name.endswith(".") else "."
            return self.module(module.seen_from, f"{module.name}{dot}{name}")
        unit = module.unit
        found = self.top_level(unit, name)
        if found is None and unit.path.rpartition("/")[2] in _PACKAGE_FILES:
            found = self.module(unit, f".{name}")
        if found is None and not unit.bound(name) and self._has_outside_star(unit):
            return External(name)
        return found

    # The standard library

    def library_member(self, module: str, name: str) -> Value:
        module = _SAME_MODULES.get(module, module)
        found = self._stub_member(module, name)
        if found is not None:
            return found
        return External(name if module == "builtins" else f"{module}.{name}")

    def _stub_member(self, module: str, name: str) -> Value | None:
        stub = self.world.library(self.language, module)
        return None if stub is None else self.top_level(stub, name)


def _is_all(symbol: Symbol) -> bool:
    return symbol.name == "__all__"


def _top_names(unit: Unit) -> list[str]:
    facts = unit.whole()
    return [*facts.bindings, *[each.name for each in facts.definitions if each.parent == FILE]]
