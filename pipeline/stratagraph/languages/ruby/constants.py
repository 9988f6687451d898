"""Constants: where a name leads, and the files that make up a class."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stratagraph.languages.ruby import forms
from stratagraph.languages.ruby.inflections import folded
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE
from stratagraph.model.languages import Language
from stratagraph.projects.layout import Layout
from stratagraph.projects.paths import ancestors, child, join
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.types.resolver import Resolver
from stratagraph.semantic.types.values import Class, External, Field, Instance, Namespace, Value
from stratagraph.semantic.units import Symbol, Unit
from stratagraph.semantic.world import World

CORE_CLASSES = frozenset(
    ("Array", "Hash", "String", "Symbol", "Integer", "Float", "Range", "Regexp", "Time", "Net")
)
_RAILS = re.compile(
    r"Rails|Active(?:Record|Job|Support|Model)|Action(?:Controller|Dispatch|Mailer)"
)


class Audience(NamedTuple):
    """Files that see the same constants: those of one project's product, or of its tests."""

    manifest: str
    is_test: bool


class Constants(Resolver):
    def __init__(self, world: World, language: Language) -> None:
        super().__init__(world, language)
        self._audiences: dict[Unit, Audience] = {}
        self._viewers: dict[Audience, Unit] = {}  # any one file of each

    def audience(self, unit: Unit) -> Audience:
        found = self._audiences.get(unit)
        if found is None:
            manifest = unit.project.manifest if unit.project else ""
            found = self._audiences[unit] = Audience(manifest, unit.is_test)
            self._viewers.setdefault(found, unit)
        return found

    def publishing(self, audience: Audience, namespace: str, name: str) -> list[str]:
        paths = self.world.visible_paths(self._viewers[audience], namespace, name)
        return paths if audience.is_test else [p for p in paths if not self.language.is_test(p)]

    def _declared_in(self, file: str, path: str) -> list[Symbol]:
        unit = self.world.unit(file)
        named = unit.named(path.rpartition(".")[2]) if unit else []
        return [each for each in named if each.qualified_name == path and each.kind != f.FUNCTION]

    @remembered()
    def declaration(self, audience: Audience, path: str) -> Symbol | None:
        """Of the files that open a constant, the one that autoloading would read stands for it."""
        files = self.publishing(audience, forms.CONSTANTS, path)
        if len(files) > 1:
            with_body, ending = self.publishing(audience, forms.BODIES, path), f"/{folded(path)}/rb"
            files.sort(
                key=lambda file: (
                    self.language.is_test(file),
                    not folded(f"/{file}").endswith(ending),
                    file not in with_body,
                )
            )
        return next(iter(self._declared_in(files[0], path)), None) if files else None

    @remembered(on_cycle=())
    def parts(self, symbol: Symbol) -> Sequence[Symbol]:
        if not symbol.name or symbol.unit.is_library:
            return (symbol,)
        audience, path = self.audience(symbol.unit), symbol.qualified_name
        found = [self.declaration(audience, path) or symbol]
        for file in self.publishing(audience, forms.BODIES, path):
            found += self._declared_in(file, path)
        return tuple(dict.fromkeys(each for each in found if each.kind == f.TYPE)) or (symbol,)

    def constant(self, audience: Audience, path: str) -> Value | None:
        """The project's constant with that whole path."""
        # A lookup tries many paths that no file has, and those are not worth remembering.
        for namespace in (forms.CONSTANTS, forms.PREFIXES):
            if self.world.is_published(self.language.family, namespace, path):
                return self._published_constant(audience, path)
        return None

    @remembered()
    def _published_constant(self, audience: Audience, path: str) -> Value | None:
        symbol = self.declaration(audience, path)
        if symbol is not None:
            return (
                Class(Instance(self.parts(symbol)[0])) if symbol.kind == f.TYPE else Field(symbol)
            )
        if self.publishing(audience, forms.PREFIXES, path):
            return Namespace(path, self._viewers[audience])
        return None

    def lexical(self, unit: Unit, name: str, scope: int) -> Iterator[Value]:
        """What the name means in each class or module around a place, the innermost first."""
        audience = self.audience(unit)
        around = None if scope == FILE else unit.symbols[scope]
        while around is not None:
            if found := self.constant(audience, f"{around.qualified_name}.{name}"):
                yield found
            around = around.outer

    def eval_type_name(self, unit: Unit, expression: ex.Lookup, index: int) -> Value | None:
        name, scope, audience = expression.name, expression.scope, self.audience(unit)
        found = next(self.lexical(unit, name, scope), None)
        if found is None and scope != FILE:
            found = self._inherited(audience, self.parts(unit.symbols[scope])[0], name)
        return found or self.constant(audience, name) or External(name)

    @remembered()
    def _inherited(self, audience: Audience, symbol: Symbol, name: str) -> Value | None:
        for ancestor in self.ancestors(symbol)[1:]:
            if type(ancestor) is not Instance or not ancestor.symbol.name:
                continue
            if found := self.constant(audience, f"{ancestor.symbol.qualified_name}.{name}"):
                return found
        return None

    def nested(
        self, unit: Unit, outer: Value | None, name: str, inherits: bool = True
    ) -> Value | None:
        """`outer::name`. A module that the project only reopens has a library's constants too."""
        audience, symbol = self.audience(unit), None
        if type(outer) is Class and type(outer.instance) is Instance:
            symbol = outer.instance.symbol
            path = symbol.qualified_name
        elif type(outer) is Namespace or (type(outer) is External and not outer.is_result):
            path = outer.name
        else:
            return None
        found = self.constant(audience, f"{path}.{name}")
        if found is None and symbol is not None and inherits:
            found = self._inherited(audience, symbol, name)
        return found or External(f"{path}.{name}")

    def base_named(self, part: Symbol, index: int) -> Value | None:
        """A base is looked up without the ancestors, which it is needed to find."""
        unit = part.unit
        expression = unit.expressions[index]
        if type(expression) is ex.TypeName:
            name, own = expression.name, Class(Instance(self.parts(part)[0]))
            others = (each for each in self.lexical(unit, name, expression.scope) if each != own)
            found = next(others, None) or self.constant(self.audience(unit), name)
            return self.settle(found) or External(name)
        if type(expression) is ex.Member and expression.name[:1].isupper():
            outer = self.base_named(part, expression.target)
            return self.settle(self.nested(unit, outer, expression.name, inherits=False))
        return self.value(unit, index)

    def is_reopened(self, symbol: Symbol) -> bool:
        """Whether a type is a library's, to which the project only adds."""
        root, project = symbol.qualified_name.partition(".")[0], symbol.unit.project
        if root in CORE_CLASSES or _RAILS.fullmatch(root):
            return True
        if project is None or (symbol.qualified_name == root and "/app/" in f"/{symbol.unit.path}"):
            return False
        return root.lower() in self.world.layout.cached(_gem_names, project.manifest)

    # Files

    def imported_units(self, unit: Unit, index: int) -> Iterator[Unit]:
        """A `require`, or a constant, whose file autoloading reads when it is first used."""
        expression = unit.expressions[index]
        if type(expression) is ex.ModuleRef:
            if required := self.required(unit, expression.specifier):
                yield required
            return
        found = self.meaning(unit, index)
        named = found.instance if type(found) is Class else found
        if type(named) is Instance or type(named) is Field:
            yield named.symbol.unit

    def required(self, unit: Unit, specifier: str) -> Unit | None:
        file, layout = specifier.removesuffix(".rb") + ".rb", self.world.layout
        if specifier.startswith("."):
            return self.world.unit(join(unit.folder, file))
        roots = [each for each in ancestors(unit.folder) if each.endswith(("spec", "test"))]
        roots += layout.cached(_load_path, unit.project.manifest if unit.project else "")
        return next(filter(None, (self.world.unit(child(root, file)) for root in roots)), None)


def _gem_names(layout: Layout, manifest: str) -> frozenset[str]:
    return frozenset(name.replace("_", "") for name in layout.projects[manifest].packages)


def _load_path(layout: Layout, manifest: str) -> list[str]:
    project = layout.projects.get(manifest)
    seen = sorted(layout.visible(project, "ruby"), key=lambda each: (each != manifest, each))
    return [child(layout.projects[each].folder if each else "", "lib") for each in seen]
