"""pytest's fixtures: a test's parameter names one, and has the value that it gives."""

from __future__ import annotations

from collections.abc import Iterator

from stratagraph.languages.python import forms
from stratagraph.languages.python.attributes import Attributes
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE
from stratagraph.projects.paths import ancestors, child
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.types.values import (
    Function,
    Instance,
    Module,
    Value,
    alternatives,
    union,
)
from stratagraph.semantic.units import Symbol, Unit

# What plugins give, where framework rules need the type.
_PLUGIN_CLIENTS = {"client": "Client", "admin_client": "Client", "async_client": "AsyncClient"}


class Fixtures(Attributes):
    def eval_parameter(self, unit: Unit, expression: ex.ParameterRef, index: int) -> Value | None:
        function = unit.symbols[expression.function]
        parameter = function.parameters[expression.position]
        if parameter.type or parameter.name not in self._requested(function):
            return super().eval_parameter(unit, expression, index)
        if fixture := self._fixture(function, parameter.name):
            return self._given_by(fixture)
        project, client = unit.project, _PLUGIN_CLIENTS.get(parameter.name)
        if client and project and self.world.layout.uses_package(project, "pytest-django"):
            return self.library_member("django.test", client)
        return None

    def implicit_callees(self, symbol: Symbol) -> list[Symbol]:
        is_test = symbol.name.startswith("test")
        if not (is_test or symbol.annotations):
            return []
        names = self._requested(symbol)
        if symbol.annotations:
            names = [*names, *_marked(symbol, "usefixtures")]
        found = [each for name in names if (each := self._fixture(symbol, name))] if names else []
        if is_test and self._is_run_by_pytest(symbol):
            found += self._automatic(symbol.unit)
        return found

    def _is_run_by_pytest(self, function: Symbol) -> bool:
        if function.annotations and _fixture_decorator(function) is not None:
            return True
        is_collected = function.outer is None or function.outer.kind == f.TYPE
        unit = function.unit
        return function.name.startswith("test") and is_collected and unit.is_test

    def _requested(self, function: Symbol) -> list[str]:
        """The parameters that pytest fills with fixtures."""
        if not (function.annotations or function.name.startswith("test")):
            return []
        names = [each.name for each in function.parameters if not each.flags & ~f.KEYWORD_ONLY]
        if not (names and self._is_run_by_pytest(function)):
            return []
        given = " ".join(_marked(function, "parametrize", 1)).replace(",", " ").split()
        return [name for name in names if name not in given]

    def _fixture(self, user: Symbol, name: str) -> Symbol | None:
        """The nearest of that name. One that asks for its own name means the next one out."""
        owner = user.outer
        for base in self.ancestors(owner) if owner and owner.kind == f.TYPE else []:
            if type(base) is Instance:
                found = self._declared(base.symbol.unit, base.symbol.index).get(name)
                if found is not None and found is not user:
                    return found
        for module in self._modules(user.unit):
            named = self._declared(module, FILE).get(name) or self._imported(module, name)
            if named is not None and named is not user:
                return named
        return None

    @remembered()
    def _imported(self, module: Unit, name: str) -> Symbol | None:
        found = self.top_level(module, name)
        if type(found) is Function and _fixture_decorator(found.symbols[0]) is not None:
            return found.symbols[0]
        return None

    @remembered(on_cycle={})
    def _declared(self, unit: Unit, parent: int) -> dict[str, Symbol]:
        found = {}
        for symbol in unit.children(parent):
            if symbol.annotations and (decorator := _fixture_decorator(symbol)) is not None:
                name = _option(unit, decorator, "name")
                found[name.text if type(name) is ex.String else symbol.name] = symbol
        return found

    @remembered(on_cycle=())
    def _modules(self, unit: Unit) -> tuple[Unit, ...]:
        """Where its tests' fixtures are looked for: itself, each conftest.py above, and plugins."""
        above = [self.world.unit(child(folder, "conftest.py")) for folder in ancestors(unit.folder)]
        modules = [unit, *(each for each in above if each is not None and each is not unit)]
        for module in modules:
            for listed in module.inside(FILE, "pytest_plugins"):
                plugins = [self.module(module, name) for name in _strings(module, listed.values)]
                modules += [p.unit for p in plugins if type(p) is Module and p.unit not in modules]
        return tuple(modules)

    @remembered(on_cycle=())
    def _automatic(self, unit: Unit) -> tuple[Symbol, ...]:
        found = []
        for module in self._modules(unit):
            for fixture in self._declared(module, FILE).values():
                option = _option(module, _fixture_decorator(fixture), "autouse")
                if option is not None and option != ex.Literal("bool", "False"):
                    found.append(fixture)
        return tuple(found)

    def _given_by(self, fixture: Symbol) -> Value | None:
        results = alternatives(self.type_of(fixture))
        if fixture.flags & forms.GENERATOR:
            return union([self.element(each) for each in results])
        return union(
            [self.awaited(each) for each in results] if fixture.flags & f.ASYNC else results
        )


def _fixture_decorator(function: Symbol) -> ex.Expression | None:
    expressions = function.unit.expressions
    for index in function.annotations:
        if ex.written_name(expressions, index) in ("fixture", "yield_fixture"):
            return expressions[index]
    return None


def _option(unit: Unit, decorator: ex.Expression | None, name: str) -> ex.Expression | None:
    if type(decorator) is ex.Call:
        for argument in decorator.arguments:
            pair = unit.expressions[argument]
            if type(pair) is ex.Pair and pair.name == name:
                return unit.expressions[pair.value]
    return None


def _marked(symbol: Symbol, mark: str, most: int | None = None) -> Iterator[str]:
    """The strings among the first arguments of that mark, on the function or on its class."""
    expressions = symbol.unit.expressions
    for index in [*symbol.annotations, *(symbol.outer.annotations if symbol.outer else ())]:
        call = expressions[index]
        if type(call) is ex.Call and ex.written_name(expressions, index) == mark:
            yield from _strings(symbol.unit, list(call.arguments[:most]))


def _strings(unit: Unit, indexes: list[int]) -> Iterator[str]:
    for index in indexes:
        expression = unit.expressions[index]
        if type(expression) is ex.String:
            yield expression.text
        elif isinstance(expression, ex.Items):
            yield from _strings(unit, list(expression.items))
