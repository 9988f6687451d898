"""How Python differs from the base evaluator: here its calls."""

from __future__ import annotations

from stratagraph.languages.python import forms
from stratagraph.languages.python.fixtures import Fixtures
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE
from stratagraph.semantic.types.overloads import IMPOSSIBLE, Conversions, pair_arguments, weigh
from stratagraph.semantic.types.values import (
    Bindings,
    Class,
    External,
    Field,
    Function,
    Instance,
    Union,
    Value,
    alternatives,
    union,
)
from stratagraph.semantic.units import Symbol, Unit

_NAMES = (ex.Name, ex.Member, ex.DefinitionRef)
# What these modules, built-ins and their objects return is never one of the project's objects.
_SELF_CONTAINED = """
    argparse base64 bool bytearray bytes calendar configparser csv datetime decimal float glob gzip
    hashlib hmac html int io json len logging math open os pathlib platform range re repr secrets
    shlex shutil socket sqlite3 ssl str struct subprocess tarfile tempfile textwrap time urllib
    uuid zipfile zlib
"""
_CLOSED_LIBRARIES = frozenset(_SELF_CONTAINED.split())


class PythonResolver(Fixtures):
    string_type = "str"
    boolean_type = "bool"
    list_type = "list"
    constructor_name = "__init__"
    callee_decides_target = True
    results_may_be_ours = True
    conversions = Conversions(
        root="object",
        widenings={"bool": ("int", "float"), "int": ("float",)},
        closed=frozenset(("str", "bytes", "int", "float", "bool")),
    )

    def call_method(self, symbol: Symbol) -> Symbol | None:
        found = self.find_members(symbol, "__call__", 0)
        return found[0] if found and found[0].kind == f.FUNCTION else None

    def callable(self, callee: Value | None, unit: Unit, call: ex.Invocation) -> Value | None:
        """A library's overload is chosen at once, since it gives the lambdas their types."""
        if callee is None or type(callee) is External or type(callee) is Class:
            return callee
        if type(callee) is Function:
            symbol = callee.symbols[0]
            if symbol.flags & forms.OVERLOADED and symbol.unit.is_library:
                fitting = self._fitting_overloads(callee, symbol, unit, call)
                return Function((fitting[0],), callee.this) if fitting else callee
            return callee
        if type(callee) is Instance and (method := self.call_method(callee.symbol)):
            return Function((method,), callee)
        return super().callable(callee, unit, call)

    def constructs(self, target: External, call: ex.Invocation) -> bool:
        name = target.name
        return name.rpartition(".")[2][:1].isupper() or name.partition(".")[0] in _CLOSED_LIBRARIES

    def conversion_cost(self, actual: Value | None, wanted: Value | None) -> int:
        if type(actual) is External and actual.name.rpartition(".")[2].islower():
            actual = actual if actual.name in self.conversions.closed else None  # not a type's name
        return super().conversion_cost(actual, wanted)

    def result(self, target: Value, unit: Unit, call: ex.Invocation) -> Value | None:
        if type(target) is External and target.name == "typing.NewType" and len(call.arguments) > 1:
            return self.value(unit, call.arguments[1])
        return super().result(target, unit, call)

    def function_result(
        self, function: Function, symbol: Symbol, unit: Unit, call: ex.Invocation
    ) -> Value | None:
        if symbol.flags & forms.OVERLOADED:
            for signature in self._fitting_overloads(function, symbol, unit, call):
                if (found := super().function_result(function, signature, unit, call)) is not None:
                    return found
        found = super().function_result(function, symbol, unit, call)
        if not symbol.type and not symbol.flags & (f.ASYNC | forms.GENERATOR):
            return union([found, *self._passed_through(function, symbol, unit, call)])
        return found

    def _fitting_overloads(
        self, function: Function, symbol: Symbol, unit: Unit, call: ex.Invocation
    ) -> list[Symbol]:
        fitting = []
        for each in symbol.unit.inside(symbol.parent, symbol.name):
            pairs = pair_arguments(self, function, each, unit, call)
            if (
                each.flags & forms.OVERLOAD
                and pairs is not None
                and IMPOSSIBLE not in weigh(self, function, each, unit, pairs).costs
            ):
                fitting.append(each)
        return fitting

    def _passed_through(
        self, function: Function, symbol: Symbol, unit: Unit, call: ex.Invocation
    ) -> list[Value | None]:
        """The arguments that a function with no annotations gives back as they came."""
        positions = _returned_parameters(symbol)
        if not positions:
            return []
        pairs = pair_arguments(self, function, symbol, unit, call)
        return [
            self.value(unit, argument)
            for position, argument in pairs or ()
            if position in positions and not symbol.parameters[position].flags & ~f.OPTIONAL
        ]

    def constructed(self, instance: Value, unit: Unit, call: ex.Invocation) -> Value | None:
        if type(instance) is Instance and not instance.arguments:
            symbol = instance.symbol
            free: Bindings = dict.fromkeys(self.type_variables(symbol))
            if not free:
                return instance
            if not self.find_members(symbol, "__init__", 0):
                # A data class or a named tuple: its fields are its constructor's parameters.
                fields = self.fields(symbol)
                for position, argument in enumerate(call.arguments):
                    given = unit.expressions[argument]
                    if type(given) is ex.Pair:
                        filled = [each for each in fields if each.name == given.name]
                    else:
                        filled = fields[position : position + 1]
                    for each in filled:
                        self.unify(self.type_of(each), self.value(unit, argument), free)
                return Instance(symbol, tuple(free.values()))
        return super().constructed(instance, unit, call)

    def is_indirect(self, unit: Unit, callee: int) -> bool:
        expression, named = unit.expressions[callee], self.meaning(unit, callee)
        if type(expression) in _NAMES and type(named) not in (Field, Union, Instance):
            return False
        if type(expression) is ex.Special:
            return expression.tag != forms.CLS
        if type(expression) is ex.Subscript:  # `Box[int]()`
            return not isinstance(self.meaning(unit, expression.target), Class)
        if type(expression) is ex.Either:
            return any(self.is_indirect(unit, each) for each in expression.alternatives)
        if type(expression) not in _NAMES or isinstance(self.settle(named), Instance):
            return True
        if type(named) is Union and type(expression) is ex.Name:
            # A stand-in for what could not be imported runs only sometimes.
            return any(type(each) is External for each in named.alternatives)
        fields = [each.symbol for each in alternatives(named) if type(each) is Field]
        return not all(map(self._is_alias, fields))

    def _is_alias(self, symbol: Symbol) -> bool:
        """A second name for a function or a class: `old_name = new_name`."""
        if symbol.kind != f.FIELD:
            return symbol.kind == f.TYPE
        if symbol.flags & forms.ON_INSTANCE or symbol.type or len(symbol.values) != 1:
            return False
        value = symbol.unit.expressions[symbol.values[0]]
        if symbol.parent != FILE:
            return type(value) is ex.Name and value.scope == symbol.parent
        return type(value) in _NAMES

    def stand_in(self, symbol: Symbol) -> Symbol | None:
        siblings = symbol.unit.inside(symbol.parent, symbol.name) if symbol.name else ()
        return next((each for each in siblings if not each.flags & f.HIDDEN), None)


def _returned_parameters(function: Symbol) -> list[int]:
    expressions, pending = function.unit.expressions, list(function.values)
    positions = []
    for index in pending:
        expression = expressions[index]
        if type(expression) is ex.ParameterRef and expression.function == function.index:
            positions.append(expression.position)
        elif type(expression) is ex.Either:
            pending += [each for each in expression.alternatives if each not in pending]
        elif type(expression) is ex.Narrowed and ex.is_special(
            expressions[expression.type], forms.EXCLUDED
        ):
            pending.append(expression.value)
    return positions


RESOLVER = PythonResolver
