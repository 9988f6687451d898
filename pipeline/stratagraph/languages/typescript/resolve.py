"""How TypeScript and JavaScript differ from the base evaluator. This part has the calls."""

from __future__ import annotations

from stratagraph.languages.typescript import forms
from stratagraph.languages.typescript.members import Literal
from stratagraph.languages.typescript.operators import Operators
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.semantic.types.expressions import COMPARISONS
from stratagraph.semantic.types.overloads import pair_arguments
from stratagraph.semantic.types.values import (
    NULL,
    SELF,
    Bindings,
    Class,
    External,
    Field,
    Function,
    Instance,
    Record,
    Signature,
    Tuple,
    Union,
    Value,
    Variable,
    alternatives,
    substitute,
    union,
)
from stratagraph.semantic.units import Symbol, Unit

MAX_ALIASES = 8
MAX_CONTEXT_DEPTH = 6
_NAMING = (ex.Name, ex.Member, ex.DefinitionRef, ex.ModuleRef)
_TESTS = COMPARISONS | {"!", "in", "instanceof"}
_FILTERS = ("filter", "find", "findLast")


class TypeScript(Operators):
    constructor_name = "constructor"
    callee_decides_target = True

    # Expressions

    def eval_string(self, unit: Unit, expression: ex.Expression, index: int) -> Value | None:
        return Literal(unit.expect(index, ex.String).text)

    def eval_literal(self, unit: Unit, expression: ex.Literal, index: int) -> Value | None:
        if expression.type_name == "boolean":
            return Literal(expression.text, "boolean")
        return super().eval_literal(unit, expression, index)

    def eval_binary(self, unit: Unit, expression: ex.Binary, index: int) -> Value | None:
        operator, left, right = expression.operator, expression.left, expression.right
        if operator in ("||", "??"):
            return self.joined([self.value(unit, left), self.value(unit, right)])
        if operator == "&&":
            return self.value(unit, right)
        if operator in _TESTS:
            return self.builtin("boolean")
        is_text = operator == "typeof" or any(
            isinstance(unit.expressions[side], (ex.String, ex.Concat)) for side in (left, right)
        )
        return self.builtin("String") if is_text else None

    def eval_either(self, unit: Unit, expression: ex.Either, index: int) -> Value | None:
        values = [self.value(unit, each) for each in expression.alternatives]
        is_type = any(
            isinstance(unit.expressions[each], (ex.TypeName, ex.Apply))
            for each in expression.alternatives
        )
        return union(values) if is_type else self.joined(values)

    def eval_typed(self, unit: Unit, expression: ex.Typed, index: int) -> Value | None:
        """A variable of a union type has the alternatives that its value fits."""
        declared = self.type_at(unit, expression.type)
        if type(declared) is Union and (given := alternatives(self.value(unit, expression.value))):
            kept = [
                wanted
                for wanted in declared.alternatives
                if any(self.fits(each, wanted) is not False for each in given)
            ]
            return union(kept) or declared
        return declared

    def eval_special(self, unit: Unit, expression: ex.Special, index: int) -> Value | None:
        if expression.tag == forms.PREDICATE:
            return self.builtin("boolean")
        value = (
            self.value(unit, expression.operands[0]) if expression.tag == forms.TYPE_OF else None
        )
        return None if value is None else Class(value)

    def infer_type_of(self, symbol: Symbol) -> Value | None:
        if symbol.type or symbol.kind == f.TYPE:
            return super().infer_type_of(symbol)
        unit, outer = symbol.unit, symbol.outer
        if outer is not None and outer.form == "enum":
            return Literal(symbol.name, f"enum {outer.name}")
        is_chained = {type(unit.expressions[each]) for each in symbol.values} == {ex.This}
        if is_chained and symbol.form == "method" and self.owner_of(symbol):
            return self._wrapped(symbol, SELF)
        values = [self.value(unit, each) for each in symbol.values]
        if symbol.kind == f.FUNCTION:
            return self._wrapped(symbol, self.joined(values))
        if unit.language.name == "typescript" and values and values[0] not in (None, NULL):
            return values[0]
        return self.joined(values)

    def _wrapped(self, function: Symbol, result: Value | None) -> Value | None:
        if function.flags & forms.GENERATOR:
            return self.generic("Iterator", result)
        return self.generic("Promise", result) if function.flags & f.ASYNC else result

    # Calls

    def callable(self, callee: Value | None, unit: Unit, call: ex.Invocation) -> Value | None:
        if callee is None or type(callee) is External:
            return callee
        if type(callee) is Instance or type(callee) is Variable:
            name = forms.NEW_SIGNATURE if type(call) is ex.New else forms.CALL_SIGNATURE
            targets = []
            for each in self.facets(callee):
                found: Value | None = each
                if type(each) is Instance:
                    found = self.denote(self.members_named(each.symbol, name, 0, False), each)
                targets.append(super().callable(found, unit, call))
            return union(targets)
        return super().callable(callee, unit, call)

    def is_indirect(self, unit: Unit, callee: int) -> bool:
        """A name for a function is as good as the function. A place that holds one is not."""
        for _ in range(MAX_ALIASES):
            expression = unit.expressions[callee]
            if type(expression) is ex.Apply:
                callee = expression.generic
                continue
            if type(expression) is ex.Await or type(expression) is ex.Narrowed:
                callee = expression.value
                continue
            if type(expression) is ex.Call:  # `memo(f)` and `f.bind(x)` stand for `f`
                target = self.target(unit, callee)
                return type(target) is Function and not target.symbols[0].unit.is_library
            if type(expression) is ex.Subscript:
                key = unit.expressions[expression.key]
                found = self.keyed_members(self.value(unit, expression.target), key)
                # A symbol is matched by its variable's name alone, which proves nothing.
                return type(key) is not ex.String or not found or found[0].form != "method"
            if type(expression) not in _NAMING:
                return True
            named = self.meaning(unit, callee)
            if type(named) is not Field:
                return False
            holder = named.symbol
            values = [
                each
                for each in holder.values
                if type(holder.unit.expressions[each]) is not ex.Literal
            ]
            if holder.type or len(values) != 1:
                return True
            unit, callee = holder.unit, values[0]
        return True

    def call_method(self, symbol: Symbol) -> Symbol | None:
        if symbol.form != "interface" or symbol.unit.is_library:
            return None
        found = self.members_named(symbol, forms.CALL_SIGNATURE, 0, False)
        return next(iter(found or self.members_named(symbol, forms.NEW_SIGNATURE, 0, False)), None)

    def signature_of(self, value: Value | None) -> Signature | None:
        for each in self.facets(value):
            if found := super().signature_of(each):
                return found
        return None

    def choose(self, function: Function, unit: Unit, call: ex.Invocation) -> Function:
        """The first signature that fits. They all lead to one implementation."""
        fitting = []
        for symbol in function.symbols:
            pairs = pair_arguments(self, function, symbol, unit, call)
            if pairs is None or len(function.arguments) > len(symbol.type_parameters):
                continue
            fitting.append(symbol)
            bindings = self.receiver_bindings(function.this, symbol)
            wanted = [substitute(each, bindings) for each in self.parameter_types(symbol)]
            if all(
                self.fits(self.value(unit, argument), wanted[position]) is not False
                for position, argument in pairs
                if position < len(wanted)
            ):
                break
        chosen = (fitting or function.symbols)[-1]
        return Function((chosen,), function.this, function.arguments)

    def function_result(
        self, function: Function, symbol: Symbol, unit: Unit, call: ex.Invocation
    ) -> Value | None:
        if type(call) is ex.New and symbol.name != forms.NEW_SIGNATURE:
            made = None if symbol.flags & forms.EXTENDED else self.type_of(symbol)
            return Instance(symbol) if made in (None, NULL) else made
        if function.arguments and symbol.name in ("values", "entries") and symbol.unit.is_library:
            # Their type argument is that of the values. The stub's is that of the object.
            whole = self.generic("Record", None, function.arguments[0])
            function = Function(function.symbols, function.this, (whole,))
        is_filter = symbol.name in _FILTERS and symbol.unit.is_library and call.arguments
        if is_filter and (kept := self._kept_by(self.value(unit, call.arguments[0]))):
            return self.generic("Array", kept) if symbol.name == "filter" else kept
        result = super().function_result(function, symbol, unit, call)
        return self._mixed_in(result, symbol, unit, call) if type(result) is Class else result

    def _mixed_in(self, made: Class, mixin: Symbol, unit: Unit, call: ex.Invocation) -> Class:
        """A class that extends its function's parameter has the members of the argument too."""
        if type(made.instance) is Instance and made.instance.symbol.outer is mixin:
            bases = [mixin.unit.expressions[index] for index in made.instance.symbol.bases[:1]]
            for position, argument in enumerate(call.arguments):
                if ex.ParameterRef(mixin.index, position) in bases:
                    given = self.type_at(unit, argument)
                    return Class(self.intersection((made.instance, given)) or made.instance)
        return made

    def _kept_by(self, test: Value | None) -> Value | None:
        """The type that a type guard, declared or plain to see, lets through."""
        if type(test) is not Function:
            return None
        symbol = test.symbols[0]
        unit = symbol.unit
        predicate = unit.expressions[symbol.type]
        if ex.is_special(predicate, forms.PREDICATE):
            kept = self.type_at(unit, predicate.operands[0])
            return None if type(kept) is Variable else kept
        if len(symbol.values) == 1:
            body = unit.expressions[symbol.values[0]]
            if ex.is_binary(body, "instanceof"):
                is_own = unit.expressions[body.left] == ex.ParameterRef(symbol.index, 0)
                return self.type_at(unit, body.right) if is_own else None
        return None

    def call_bindings(
        self,
        function: Function,
        symbol: Symbol,
        unit: Unit,
        call: ex.Invocation,
        also_free: tuple[Variable, ...] = (),
        before: int | None = None,
    ) -> Bindings:
        """A bound may name other type parameters, and a literal is not its own context."""
        bindings = super().call_bindings(function, symbol, unit, call, also_free, before)
        for variable in self.type_variables(symbol):
            bound = self.bound(variable)
            if bindings[variable] in (bound, Record(unit, before or f.NOTHING)):
                bindings[variable] = substitute(bound, bindings | {variable: None})
        return bindings

    def unify(self, declared: Value | None, actual: Value | None, free: Bindings) -> None:
        if type(declared) is Instance and declared.arguments:
            if declared.symbol.name == forms.INTERSECTION:
                for part in declared.arguments:
                    self.unify(part, actual, free)
                return
            for each in self.facets(actual):
                whole = self.generic("Array", union(each.items)) if type(each) is Tuple else each
                super().unify(declared, whole, free)
        else:
            super().unify(declared, actual, free)

    # The types that their surroundings give to functions

    def eval_parameter(self, unit: Unit, expression: ex.ParameterRef, index: int) -> Value | None:
        found = super().eval_parameter(unit, expression, index)
        parameter = unit.symbols[expression.function].parameters[expression.position]
        is_fallback = parameter.default and not parameter.type
        return self.joined([None, found]) if is_fallback else found

    def expected_type(self, unit: Unit, context: int, function: Symbol) -> Value | None:
        around, wanted = unit.expressions[context], ex.DefinitionRef(function.index)
        if isinstance(around, ex.Invocation):
            if unit.expressions[around.callee] == wanted:  # called where it is written
                return Signature(tuple([self.value(unit, each) for each in around.arguments]), None)
            for argument in around.arguments:
                if (path := _path(unit, argument, wanted, MAX_CONTEXT_DEPTH)) is not None:
                    return self._inside(self.expected_argument(unit, context, argument), path)
            return None
        if type(around) is ex.Special:
            returning = unit.expect(around.operands[0], ex.DefinitionRef).definition
            whole = self._expected_result(unit.symbols[returning])
        else:
            whole = super().expected_type(unit, context, function)
        value = ex.operands(around)[-1]
        return self._inside(whole, _path(unit, value, wanted, MAX_CONTEXT_DEPTH) or [])

    def _expected_result(self, function: Symbol) -> Value | None:
        result = self.type_at(function.unit, function.type)
        if not function.type and function.context:
            signature = self.signature_of(
                self.expected_type(function.unit, function.context, function)
            )
            result = signature.result if signature else None
        return result and self.awaited(result)

    def _inside(self, whole: Value | None, path: list[str | None]) -> Value | None:
        for name in reversed(path):
            if name is not None:
                whole = self.settle(self.member(whole, name))
            elif whole is not None and type(whole) is not External:
                whole = self.element(whole)
        return whole


def _path(unit: Unit, index: int, wanted: ex.Expression, depth: int) -> list[str | None] | None:
    """The keys that lead down to a function in a literal, the last first. None is a list's item."""
    expression = unit.expressions[index]
    if expression == wanted:
        return []
    if type(expression) is ex.Pair:
        path = _path(unit, expression.value, wanted, depth)
        return None if path is None else [*path, expression.name]
    if isinstance(expression, (ex.RecordOf, ex.ListOf, ex.Either)) and depth:
        for part in ex.operands(expression):
            if (path := _path(unit, part, wanted, depth - 1)) is not None:
                return [*path, None] if type(expression) is ex.ListOf else path
    return None


RESOLVER = TypeScript
