"""Evaluates a file's sites and declarations into pending edges."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.expressions import written_name
from stratagraph.model.links import Link
from stratagraph.projects.package_names import package_names
from stratagraph.semantic.types.resolver import Resolver
from stratagraph.semantic.types.values import (
    Class,
    External,
    Field,
    Function,
    Instance,
    Module,
    Namespace,
    Union,
    Value,
    alternatives,
)
from stratagraph.semantic.units import Symbol, Unit, node_id

MAX_ALTERNATIVE_TARGETS = 6
_NAMESPACES = (Module, Namespace, Class)
_ROW = 4  # values in a row of links
_IMPORT_LINKS = {
    f.IMPORTED: Link.IMPORT,
    f.IMPORTED_LATER: Link.DEFERRED_IMPORT,
    f.IMPORTED_FOR_TYPES: Link.TYPE_IMPORT,
}
NO_RECEIVER = -1  # as the arity of an unresolved call: it can be no method's


class Links:
    """The rows of a batch of files, flat, in the order of their tables' columns."""

    def __init__(self) -> None:
        self.links: list[int] = []  # src, link, dst, line
        self.unresolved: list[int | str] = []  # src, name, line, arity
        self.method_sets: list[int | str] = []  # type, signature, method


def link_file(resolver: Resolver, unit: Unit, rows: Links) -> None:
    _Linker(resolver, unit, rows).run()


class _Linker:
    def __init__(self, resolver: Resolver, unit: Unit, rows: Links) -> None:
        self.resolver = resolver
        self.unit = unit
        self.rows = rows
        self.used_files: dict[int, int] | None = {} if resolver.imports_follow_uses else None
        layout, project = resolver.world.layout, unit.project
        self.packages = layout.cached(package_names, project.manifest) if project else None

    def run(self) -> None:
        resolver, unit = self.resolver, self.unit
        sources = [unit.id | symbol.slot for symbol in unit.symbols]
        sources.append(unit.id)  # so that FILE, -1, is the last
        calls, links, unresolved = unit.calls, self.rows.links, self.rows.unresolved
        size = len(unit.expressions)
        # The links that a name or a callee gave, to be given again wherever else it is used.
        given: dict[int, list[int]] = {}
        by_callee = resolver.callee_decides_target
        sites = resolver.sites(unit)
        if unit.facts.is_bundle:
            sites = (site for site in unit.facts.sites() if site.role in f.IMPORT_ROLES)
        for site in sites:
            role, index = site.role, site.expression
            if role == f.CALLED:
                if not by_callee:
                    self.call(sources[site.owner], index, site.line)
                    continue
                use = ~calls[index].callee
            elif role == f.READ:
                use = index
            elif role == f.MENTIONED:
                use = index + size
            elif role == f.WRITTEN:
                index = unit.expressions[index].target  # type: ignore[attr-defined]
                use = index + 2 * size
            else:
                self.other_site(role, index, sources[site.owner], site.line)
                continue
            again = given.get(use)
            if again is None:
                start, missed = len(links), len(unresolved)
                if role == f.CALLED:
                    self.call(sources[site.owner], index, site.line)
                elif role == f.READ:
                    self.read(sources[site.owner], index, site.line)
                elif role == f.MENTIONED:
                    self.mention(sources[site.owner], index, site.line)
                else:
                    self.write(sources[site.owner], index, site.line)
                added = links[start:]
                if len(added) <= _ROW and len(unresolved) == missed:
                    given[use] = added
            elif again:
                links += (sources[site.owner], again[1], again[2], site.line)
        for symbol in unit.symbols:
            if symbol.kind == f.TYPE:
                self.declare_type(symbol)
            elif symbol.kind == f.FUNCTION and not symbol.flags & f.HIDDEN:
                for overridden in resolver.overridden(symbol):
                    self.emit(node_id(symbol), Link.OVERRIDE, overridden, symbol.line)
                for callee in resolver.implicit_callees(symbol):
                    self.emit(node_id(symbol), Link.IMPLICIT, callee, symbol.line)
        for file, line in (self.used_files or {}).items():
            self.rows.links += (unit.id, Link.IMPORT, file, line)
        if self.packages is not None:
            for namespace in resolver.opened_namespaces(unit):
                self.use_package(unit.id, namespace, 0)

    def other_site(self, role: int, index: int, source: int, line: int) -> None:
        resolver, unit = self.resolver, self.unit
        if role == f.IMPLIED:
            for methods in resolver.special_methods(unit, index):
                self.run_one_of(source, Link.IMPLICIT, methods, line)
        else:
            ours = [each for each in resolver.imported_units(unit, index) if not each.is_library]
            for imported in ours:
                if imported is not unit:
                    self.rows.links += (unit.id, _IMPORT_LINKS[role], imported.id, line)
            if not ours and self.packages is not None:
                self.use_package(unit.id, imported_name(unit, index), line)

    def use_package(self, source: int, name: str, line: int) -> None:
        if self.packages is not None:
            for package in self.packages[name]:
                self.rows.links += (source, Link.PACKAGE, package, line)

    def read(self, source: int, index: int, line: int) -> None:
        found = self.resolver.meaning(self.unit, index)
        if type(found) is Function and len(found.symbols) > 1:
            found = self.resolver.passed(self.unit, index, found)
        if found is not None:
            self.use(source, found, line)

    def mention(self, source: int, index: int, line: int) -> None:
        for found in alternatives(self.resolver.meaning(self.unit, index)):
            if type(found) is Field or type(found) is Class or type(found) is External:
                self.use(source, found, line)

    def emit(self, source: int, link: int, target: Symbol, line: int) -> None:
        if target.flags & f.HIDDEN:
            if (shown := self.resolver.stand_in(target)) is None:
                return
            target = shown
        home = target.unit
        if home.is_library:
            if self.packages is not None:
                self.use_package(source, home.path, line)
            return
        self.rows.links += (source, link, home.id | target.slot, line)
        used = self.used_files
        if used is not None and home is not self.unit and not (target.outer or target.receiver):
            used[home.id] = min(line, used.get(home.id, line))

    def use(self, source: int, found: Value, line: int) -> None:
        if type(found) is Field:
            kind = found.symbol.kind
            link = (
                Link.READ if kind == f.FIELD else Link.TYPE_USE if kind == f.TYPE else Link.PROPERTY
            )
            self.emit(source, link, found.symbol, line)
        elif type(found) is Class:
            if type(found.instance) is Instance:
                self.emit(source, Link.TYPE_USE, found.instance.symbol, line)
            elif type(found.instance) is External:
                self.use_package(source, found.instance.name, line)
        elif type(found) is External:
            self.use_package(source, found.name, line)
        elif type(found) is Function:
            self.run_one_of(source, Link.PASSED, found.symbols, line)
        elif type(found) is Union:
            functions = [each for each in found.alternatives if type(each) is Function]
            self.run_one_of(
                source, Link.PASSED, [s for each in functions for s in each.symbols], line
            )
            for each in found.alternatives:
                if type(each) is not Function:
                    self.use(source, each, line)

    def write(self, source: int, target: int, line: int) -> None:
        for found in alternatives(self.resolver.meaning(self.unit, target)):
            if type(found) is Field:
                symbol = found.symbol
                if symbol.kind == f.FIELD:
                    self.emit(
                        source, Link.READ if symbol.form == "constant" else Link.WRITE, symbol, line
                    )
                for accessor in symbol.unit.inside(symbol.parent, symbol.name):
                    if accessor.form == "setter":
                        self.emit(source, Link.PROPERTY, accessor, line)

    def call(self, source: int, index: int, line: int) -> None:
        resolver, unit = self.resolver, self.unit
        call = unit.calls[index]
        target = resolver.target(unit, index)
        if type(target) is Function and len(target.symbols) == 1:
            self.emit(source, self.derivation(call.callee, target), target.symbols[0], line)
        elif type(target) is Class and type(target.instance) is Instance:
            self.emit(source, self.derivation(call.callee, target), target.instance.symbol, line)
        elif type(target) is External:
            self.use_package(source, target.name, line)
            may_be_ours = target.is_result and resolver.results_may_be_ours
            if may_be_ours and type(unit.expressions[call.callee]) is ex.Member:
                self.unresolved(source, index, line)
        elif target is not None:
            self.run_one_of(
                source, self.derivation(call.callee, target), _symbols_run_by(target), line
            )
        named = resolver.memory.expressions.get(unit.base + call.callee)
        if type(named) is Field:
            self.use(source, named, line)
        elif target is None:
            self.unresolved(source, index, line)

    def derivation(self, index: int, target: Value) -> int:
        if self.resolver.is_indirect(self.unit, index):
            return Link.ONE_OF_SEVERAL
        if type(target) is Class:
            return Link.CONSTRUCTION
        expressions = self.unit.expressions
        callee = expressions[index]
        if type(callee) is ex.Apply:
            callee = expressions[callee.generic]
        if type(callee) is not ex.Member:
            return Link.CALL_BY_NAME
        receiver = expressions[callee.target]
        if type(receiver) is ex.This or type(receiver) is ex.Super:
            return Link.CALL_ON_THIS
        named = self.resolver.meaning(self.unit, callee.target)
        return Link.CALL_BY_NAME if type(named) in _NAMESPACES else Link.CALL_ON_TYPED

    def run_one_of(self, source: int, link: int, symbols: Sequence[Symbol], line: int) -> None:
        """CALLS has one static target. Where there are several, each is a MAY_CALL."""
        if len(symbols) > 1:
            shown = [self.resolver.stand_in(s) or s if s.flags & f.HIDDEN else s for s in symbols]
            symbols = list(dict.fromkeys(shown))
        if len(symbols) <= MAX_ALTERNATIVE_TARGETS:
            for symbol in symbols:
                self.emit(source, link if len(symbols) == 1 else Link.ONE_OF_SEVERAL, symbol, line)
        else:
            self.rows.unresolved += (source, symbols[0].name, line, NO_RECEIVER)

    def unresolved(self, source: int, index: int, line: int) -> None:
        expressions = self.unit.expressions
        if name := written_name(expressions, index):
            call, arity = self.unit.calls[index], NO_RECEIVER
            if type(expressions[call.callee]) is ex.Member:
                # `x.append(1)` is far more likely a list's than that of the one class that has it.
                stub = self.resolver.world.library(self.unit.language, "builtins")
                if not (stub and stub.named(name)):
                    arity = len(call.arguments)
            self.rows.unresolved += (source, name, line, arity)

    def declare_type(self, symbol: Symbol) -> None:
        if symbol.flags & f.HIDDEN:
            return
        resolver, source = self.resolver, node_id(symbol)
        for base in resolver.declared_bases(symbol):
            self.emit(source, Link.BASE, base, symbol.line)
        for method in resolver.outside_methods(symbol):
            self.emit(source, Link.METHOD, method, symbol.line)
        for signature, method in resolver.method_set(symbol):
            shown = not (method.unit.is_library or method.flags & f.HIDDEN)
            self.rows.method_sets += (source, signature, node_id(method) if shown else 0)


def imported_name(unit: Unit, index: int) -> str:
    """What an import names, as `module` or `module.name`. Empty if it is of another form."""
    imported = unit.expressions[index]
    if type(imported) is ex.Member:
        module = imported_name(unit, imported.target)
        return module and f"{module}.{imported.name}"
    is_absolute = type(imported) is ex.ModuleRef and not imported.specifier.startswith(".")
    return cast(ex.ModuleRef, imported).specifier if is_absolute else ""


def _symbols_run_by(target: Value) -> list[Symbol]:
    symbols: list[Symbol] = []
    for each in alternatives(target):
        if type(each) is Function:
            symbols += each.symbols
        elif type(each) is Class and type(each.instance) is Instance:
            symbols.append(each.instance.symbol)
    return symbols
