"""An outline has no types, so a call may be of any namesake in sight. It is never CALLS."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from stratagraph.languages.outline.lower import FILES, namespace_of
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.semantic.links import MAX_ALTERNATIVE_TARGETS
from stratagraph.semantic.types.resolver import Resolver
from stratagraph.semantic.types.values import External, Function, Value
from stratagraph.semantic.units import Symbol, Unit

MAX_FILES = 4 * MAX_ALTERNATIVE_TARGETS  # with a namesake; more are not even loaded


class OutlineResolver(Resolver):
    callee_decides_target = True

    def eval_name(self, unit: Unit, expression: ex.Lookup, index: int) -> Value | None:
        return None

    def is_indirect(self, unit: Unit, callee: int) -> bool:
        return True

    def find_target(self, unit: Unit, call: ex.Invocation) -> Value | None:
        name = ex.written_name(unit.expressions, call.callee)
        namespace = namespace_of(unit.language)
        has_receiver = type(unit.expressions[call.callee]) is ex.Member
        found = [] if has_receiver else [each for each in unit.named(name) if each.namespace]
        if not found:
            if len(self.world.visible_paths(unit, namespace, name)) > MAX_FILES:
                return None
            found = [e for e in self.world.declared(unit, namespace, name) if _sees(unit, e)]
        if has_receiver:
            found = [each for each in found if each.form != "function"]
        # A call of a type's name goes to the type, and not to its constructors.
        found = [each for each in found if each.kind == f.TYPE] or found
        return Function(tuple(found)) if found else External(name)

    def imported_units(self, unit: Unit, index: int) -> Iterator[Unit]:
        specifier = unit.expect(index, ex.ModuleRef).specifier
        if unit.language.name == "scala":
            package, _, name = specifier.rpartition(".")
            declaring = self.world.visible_publishers(unit, "scala", name)
            return (each for each in declaring if each.data()["package"] == f".{package}")
        if unit.language.name == "swift":  # those of the module's files that it may call
            called = (self.world.visible_publishers(unit, "swift", n) for n in unit.facts.uses)
            return (e for units in called for e in units if f"Sources/{specifier}/" in e.path)
        return iter(self._by_path(unit, specifier))

    def _by_path(self, unit: Unit, specifier: str) -> list[Unit]:
        """The file beside the importer, else the only one whose path ends so."""
        package = None
        if specifier.startswith("package:"):
            package, _, rest = specifier.removeprefix("package:").partition("/")
            specifier = f"lib/{rest}"
        elif beside := self.world.unit(posixpath.normpath(posixpath.join(unit.folder, specifier))):
            return [beside]
        stem = posixpath.basename(specifier).rpartition(".")[0]
        found = [
            each
            for each in self.world.visible_publishers(unit, FILES, stem)
            if f"/{each.path}".endswith(f"/{specifier}")
            and (package is None or each.project is None or each.project.name == package)
        ]
        return found if len(found) == 1 else []


def _sees(unit: Unit, symbol: Symbol) -> bool:
    if symbol.unit is unit:
        return True
    if symbol.unit.is_test and not unit.is_test:
        return False
    return symbol.visibility != "private" or symbol.unit.path.endswith(".h")


RESOLVER = OutlineResolver
