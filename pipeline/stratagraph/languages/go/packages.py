"""What a name means in Go: its package's declarations, the file's imports, or the language's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from stratagraph.languages.go import builds, forms
from stratagraph.languages.go.modules import find_package
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.types.resolver import Resolver
from stratagraph.semantic.types.values import External, Module, Namespace, Value
from stratagraph.semantic.units import Symbol, Unit


class Packages(Resolver):
    """A package is the namespace `folder:name`, so `x_test` and a stray `main` stand apart."""

    callee_decides_target = True
    imports_follow_uses = True

    def eval_name(self, unit: Unit, expression: ex.Lookup, index: int) -> Value | None:
        found = self.in_own_package(unit, expression.name)
        if found:
            return self.denote((found,))
        look_up = self._imported if self.memory.is_outermost() else self.from_outside
        return look_up(unit, expression.name)

    @remembered()
    def from_outside(self, unit: Unit, name: str) -> Value | None:
        return self._imported(unit, name)

    def _imported(self, unit: Unit, name: str) -> Value | None:
        likely = [self.meaning(unit, module) for module in unit.bound(name)]
        for package in likely:
            if type(package) is Namespace and package_name(package) == name:
                return package
        if name in forms.PREDECLARED or name == "struct{}":
            return External(name)
        outside = [package for package in likely if type(package) is External]
        for package in outside:
            if package.name.rpartition("/")[2] == name:
                return package
        for module in unit.bound(forms.UNNAMED_IMPORTS):
            package = self.meaning(unit, module)
            if type(package) is Namespace and package_name(package) == name:
                return package
        return outside[0] if outside else self.dot_imported(unit, name)

    def dot_imported(self, unit: Unit, name: str) -> Value | None:
        if not name[:1].isupper():
            return None
        packages = [self.meaning(unit, module) for module in unit.bound(forms.DOT_IMPORTS)]
        for package in packages:
            if type(package) is Namespace and (found := self.module_member(package, name)):
                return found
        outside = [package for package in packages if type(package) is External]
        if len(outside) > 1:
            return External(name)
        return self.member(outside[0], name) if outside else None

    def in_own_package(self, unit: Unit, name: str) -> Symbol | None:
        if unit.is_library:
            return next((s for s in unit.inside(f.FILE, name) if not s.receiver), None)
        return self.chosen(self.declarations(namespace_of(unit), name), unit)

    def module_member(self, module: Module | Namespace, name: str) -> Value | None:
        assert type(module) is Namespace
        found = self.chosen(self.declarations(module.name, name), module.seen_from)
        return self.denote((found,)) if found else None

    @remembered()
    def declarations(self, namespace: str, name: str) -> tuple[Symbol, ...]:
        return tuple(
            [
                symbol
                for unit in self.world.publishers(self.family, namespace, name)
                for symbol in unit.named(name)
                if symbol.namespace is not None
            ]
        )

    def chosen(self, symbols: Sequence[Symbol], viewer: Unit) -> Symbol | None:
        """Of declarations that share a name, the one that is compiled with `viewer`."""
        if len(symbols) == 1 and not symbols[0].unit.is_test:
            return symbols[0]
        seen = [
            symbol
            for symbol in symbols
            if not symbol.unit.is_test or (viewer.is_test and symbol.unit.folder == viewer.folder)
        ]
        if len(seen) < 2:
            return seen[0] if seen else None
        return min(seen, key=lambda s: (s.unit is not viewer, not built_with(s.unit, viewer)))

    # Imports

    def eval_module(self, unit: Unit, expression: ex.ModuleRef, index: int) -> Value | None:
        path = expression.specifier
        if path in forms.STANDARD:
            return External(path)
        folder = None if unit.is_library else find_package(self.world.layout, unit.path, path)
        name = None if folder is None else self.package_in(folder)
        return Namespace(f"{folder}:{name}", unit) if name else External(path)

    @remembered()
    def package_in(self, folder: str) -> str | None:
        """The name of the package that an import of this folder gives."""
        names = self.world.names_in(self.family, f"{folder}:{forms.PACKAGES}")
        names = [name for name in names if not name.endswith("_test")] or names
        if len(names) > 1:
            names.sort(key=lambda name: (name == "main", not self.files_of(folder, name)))
        return names[0] if names else None

    def files_of(self, folder: str, package: str) -> list[Unit]:
        """Those of the usual build."""
        units = self.world.publishers(self.family, f"{folder}:{forms.PACKAGES}", package)
        usual = builds.build_for("")
        return [u for u in units if not u.is_test and builds.holds(constraint_of(u), usual)]

    def imported_units(self, unit: Unit, index: int) -> Iterator[Unit]:
        """Only a blank import comes here: it uses no name, and so takes the whole package."""
        if isinstance(package := self.meaning(unit, index), Namespace):
            folder, _, name = package.name.rpartition(":")
            yield from self.files_of(folder, name)


def namespace_of(unit: Unit) -> str:
    return f"{unit.folder}:{unit.data().get('package', '')}"


def package_name(package: Namespace) -> str:
    return package.name.rpartition(":")[2]


def constraint_of(unit: Unit) -> str:
    return builds.constraint_of(unit.path, unit.data().get("build", ""))


def built_with(unit: Unit, viewer: Unit) -> bool:
    """Whether `unit` is in the most usual build that has `viewer`."""
    return builds.holds(constraint_of(unit), builds.build_for(constraint_of(viewer)))
