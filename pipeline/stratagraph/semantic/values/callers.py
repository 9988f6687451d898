"""Reverse lookups: who calls this function, and who writes this field."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.expressions import written_name
from stratagraph.model.findings.base import Place
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.types.values import alternatives
from stratagraph.semantic.units import Symbol, Unit, node_id
from stratagraph.semantic.values.subclasses import is_in_sibling
from stratagraph.semantic.values.terms import Term, project_symbol
from stratagraph.semantic.world import World

# Projects, as seen from one: itself, those that can see it, or those and the ones that it sees.
Reach = Literal["own", "dependents", "related"]
MAX_WRITES = 8
FOUND_PER_STEP = 16  # of the budget: most that a search finds is passed over at a glance


class _Uses(Struct):
    calls: list[Term]
    writes: list[Term]


class ReverseLookups:
    def __init__(self, world: World) -> None:
        self.world = world
        self.memory = world.memory

    def term(self, unit: Unit, index: int) -> Term:
        return Term(self, unit, index)  # type: ignore[arg-type]  # it is always a Tracer

    def annotations(self, symbol: Symbol, *names: str) -> list[Term]:
        """Those of these names, as written; with no name, all."""
        unit, indexes = symbol.unit, symbol.annotations
        if not indexes:
            return []
        if names:
            indexes = [each for each in indexes if written_name(unit.expressions, each) in names]
        return [self.term(unit, index) for index in indexes]

    def place(self, symbol: Symbol) -> Place:
        """A hidden definition is placed in the symbol around it."""
        return self.place_in(symbol.unit, symbol.index, symbol.line)

    def place_in(self, unit: Unit, owner: int, line: int) -> Place:
        """A line of a definition, or of the FILE."""
        unit.whole()
        symbol = None if owner == f.FILE else unit.symbols[owner]
        while symbol is not None and symbol.flags & f.HIDDEN:
            symbol = symbol.outer
        project = unit.project
        return Place(
            unit.path,
            line,
            f"{unit.path}::{symbol.key}" if symbol else unit.path,
            node_id(symbol) if symbol else unit.id,
            project.name if project else None,
            project.manifest if project else None,
            unit.is_test or bool(symbol and symbol.flags & f.TEST),
        )

    def site(self, unit: Unit, index: int) -> Place:
        return self.place_in(unit, *self.owners(unit).get(index, (f.FILE, 1)))

    def note_placed(self, call: Term, place: Place) -> None:
        self.memory.expressions.setdefault(place, {})[call] = None

    def placed_at(self, place: Place) -> list[Term]:
        """The calls that this file's rules have given that place, each inside its wrappers."""
        return [each for each in self.memory.expressions.get(place, ()) if each.is_call]

    def is_test_beside(self, site: Term, used: Symbol) -> bool:
        """Whether a call or a write is in a test inside a product's file, and `used` is not."""
        if used.flags & f.TEST or site.unit.is_test:
            return False
        return self.site(site.unit, site.index).is_test

    def is_stand_in(self, unit: Unit, call: int) -> bool:
        """A copy of a call with a blank for an argument, by which that argument is given a type."""
        expressions = unit.expressions
        for each in unit.calls[call].arguments:
            if each and type(expressions[each]) is ex.Unknown:
                return call not in self.owners(unit)
        return False

    @remembered()
    def owners(self, unit: Unit) -> dict[int, tuple[int, int]]:
        """The owning definition and the line of each call and assignment."""
        roles = (f.CALLED, f.WRITTEN)
        return {s.expression: (s.owner, s.line) for s in unit.whole().sites() if s.role in roles}

    def uses_in(self, unit: Unit) -> dict[str, list[int]]:
        """A file's calls and assignments, by the name that each is written with."""
        return unit.whole().uses

    def calls_named(self, viewer: Unit, name: str, reach: Reach = "related") -> list[Term]:
        """Every call written with that name, in path order. Check what each resolves to."""
        return [*self._uses(viewer, name, reach).calls]

    def writes_named(self, viewer: Unit, name: str, reach: Reach = "related") -> list[Term]:
        """The same for each Assign, whose operands are the target and the value."""
        return [*self._uses(viewer, name, reach).writes]

    def _uses(self, viewer: Unit, name: str, reach: Reach) -> _Uses:
        layout, family = self.world.layout, viewer.language.family
        projects = frozenset([viewer.project.manifest if viewer.project else ""])
        if reach != "own":
            projects = layout.dependents(viewer.project, family)
        if reach == "related":
            projects |= layout.visible(viewer.project, family)
        uses = self._uses_with_their_files(family, name, projects)
        self.memory.spend(1 + (len(uses.calls) + len(uses.writes)) // FOUND_PER_STEP)
        return uses

    @remembered()
    def _uses_with_their_files(self, family: str, name: str, projects: frozenset[str]) -> _Uses:
        uses = self._uses_among(family, name, projects)
        _read_files_of([*uses.calls, *uses.writes])
        self.memory.coarsen()
        return uses

    @remembered()
    def _uses_among(self, family: str, name: str, projects: frozenset[str]) -> _Uses:
        """Enough to resolve each. Those that are handed on need `_read_files_of`."""
        uses = _Uses([], [])
        for unit in self.world.mentioning(family, name, projects):
            for index in unit.uses_of(name):
                is_write = type(unit.expressions[index]) is ex.Assign
                (uses.writes if is_write else uses.calls).append(self.term(unit, index))
        self.memory.coarsen()
        return uses

    def callers(self, function: Symbol) -> tuple[Term, ...]:
        """The calls that may run a function: its own, and those of what it overrides."""
        calls = self._callers(function)
        self.memory.spend(1 + len(calls) // FOUND_PER_STEP)
        return calls

    @remembered(on_cycle=())
    def _callers(self, function: Symbol) -> tuple[Term, ...]:
        resolver = self.world.resolver_of(function.unit.language)
        targets = [function]
        if function.form == "constructor" and (owner := resolver.owner_of(function)):
            targets = [owner]
        for target in targets:
            if target.kind == f.FUNCTION and not target.flags & f.STATIC:
                targets += [each for each in resolver.overridden(target) if each not in targets]
        found: dict[Term, None] = {}
        for target in targets:
            if target.name and not target.unit.is_library:
                for call in self._calls_of(target):
                    if not self.is_stand_in(call.unit, call.index):
                        found[call] = None
        if function.name:  # one that is known by scope is called without its name
            found.update(dict.fromkeys(self._unnamed_calls(function.unit).get(function.index, ())))
        if function.unit.language.traits.injecting_calls:
            found.update(dict.fromkeys(self._injected_callers(function)))
        return tuple(found)

    @remembered(on_cycle={})
    def _unnamed_calls(self, unit: Unit) -> dict[int, list[Term]]:
        """A file's calls of its own local functions, by the index of each definition."""
        found: dict[int, list[Term]] = {}
        for index in self.uses_in(unit).get("", ()):
            call = self.term(unit, index)
            if call.op is ex.Call:
                for definition in _definitions_meant(call.callee):
                    found.setdefault(definition, []).append(call)
        return found

    def _calls_of(self, target: Symbol) -> list[Term]:
        family, projects = self._dependents(target)
        by_target = self._calls_by_target(family, _called_as(target), projects)
        calls = dict(by_target.get(target, {}))
        for declared in self.world.resolver(family).satisfied_by(target, by_target):
            calls |= by_target[declared]
        _read_files_of(calls.values())
        return [calls[position] for position in sorted(calls)]

    def _dependents(self, symbol: Symbol) -> tuple[str, frozenset[str]]:
        family = symbol.unit.language.family
        return family, self.world.layout.dependents(symbol.unit.project, family)

    # Thousands of files may each have a `get`. Its uses are resolved once for all of them.

    @remembered(on_cycle={})
    def _calls_by_target(
        self, family: str, name: str, projects: frozenset[str]
    ) -> dict[Symbol, dict[int, Term]]:
        found: dict[Symbol, dict[int, Term]] = {}
        for position, call in enumerate(self._uses_among(family, name, projects).calls):
            runs = alternatives(call.resolver.target(call.unit, call.index))
            for called in filter(None, map(project_symbol, runs)):
                if called.flags & f.HIDDEN:
                    called = call.resolver.stand_in(called) or called
                found.setdefault(called, {})[position] = call
        self.memory.coarsen()
        return found

    @remembered(on_cycle={})
    def _writes_by_member(
        self, family: str, name: str, projects: frozenset[str]
    ) -> dict[Symbol, list[Term]]:
        found: dict[Symbol, list[Term]] = {}
        for write in self._uses_among(family, name, projects).writes:
            if (member := write.target.symbol) is not None:
                found.setdefault(member, []).append(write)
        self.memory.coarsen()
        return found

    def _injected_callers(self, function: Symbol) -> list[Term]:
        """`service.load(...)`, where the parameter `service` is filled by its name."""
        unit, name = function.unit, self.injected_name(function.outer)
        if not name:
            return []
        return [
            call
            for call in self.calls_named(unit, self.name_of(function), "own")
            if call.receiver.op is ex.ParameterRef
            and call.receiver.name == name
            # Each page may have a service of its own under one name.
            and (call.unit is unit or ex.String(name) not in call.unit.expressions)
        ]

    def injected_name(self, function: Symbol | None) -> str:
        """The name under which a function, or one around it, is registered for injection."""
        while function is not None and function.kind == f.FUNCTION:
            uses = self.uses_in(function.unit)
            injecting = function.unit.language.traits.injecting_calls
            for index in [index for method in injecting for index in uses.get(method, ())]:
                call = self.term(function.unit, index)
                name, given = call.argument(0).literal, call.argument(1)
                if given.op is ex.ListOf and given.operands:
                    given = given.operands[-1]
                if name is not None and given.symbol is function:
                    return name
            function = function.outer
        return ""

    def name_of(self, function: Symbol) -> str:
        """A lambda has the name of the member that it is assigned to, if any."""
        context = function.unit.expressions[function.context]
        if function.name or type(context) is not ex.Assign:
            return function.name
        return written_name(function.unit.expressions, context.target)

    @remembered(on_cycle=())
    def written_to(self, member: Symbol, subclass: Symbol | None) -> tuple[Term, ...]:
        """The values that assignments and initializers give a member, outside its declaration.

        There are none if it is written all over the product: then it holds data, and no setting.
        For an object of a `subclass`, what other subclasses write does not count.
        """
        values: dict[Term, None] = {}
        outside_tests = 0
        for value in filter(None, self._writes(member, subclass)):
            outside_tests += value not in values and not value.unit.is_test
            if outside_tests > MAX_WRITES:
                return ()
            values[value] = None
        return tuple(values)

    def _writes(self, member: Symbol, subclass: Symbol | None) -> Iterator[Term]:
        family, projects = self._dependents(member)
        for write in self._writes_by_member(family, member.name, projects).get(member, ()):
            _read_files_of([write])
            is_own = not (subclass and is_in_sibling(write, subclass, member))
            if is_own and not self.is_test_beside(write, member):
                yield write.inner
        if member.outer is not None and member.outer.kind == f.TYPE:
            calls = (c for c in self.callers(member.outer) if not self.is_test_beside(c, member))
            yield from (call.argument(None, member.name) for call in calls)


def _read_files_of(uses: Iterable[Term]) -> None:
    """A rule may look at anything around a use that it is given.

    A file whose uses turn out to mean a namesake is not read whole, so most edits there leave the
    searcher alone.
    """
    for unit in {use.unit for use in uses}:
        unit.whole()


def _definitions_meant(callee: Term) -> set[int]:
    """A local function, one of several, or what a library makes of one: `retry(send)`."""
    meant = set()
    for each in callee.operands if callee.op is ex.Either else [callee]:
        named = each.argument(0) if each.op is ex.Call and each.external else each
        if type(expression := named.expression) is ex.DefinitionRef:
            meant.add(expression.definition)
    return meant


def _called_as(function: Symbol) -> str:
    """A nameless default export is mostly imported under its file's name: `useRequest`."""
    if function.name != "default":
        return function.name
    stem = function.unit.path.rpartition("/")[2].partition(".")[0]
    return re.sub(r"[-_](\w)", lambda letter: letter[1].upper(), stem)
