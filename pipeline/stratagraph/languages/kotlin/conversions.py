"""How well an argument fits a parameter in Kotlin, and what it says of type parameters."""

from __future__ import annotations

from collections.abc import Sequence

from stratagraph.languages.java.names import PRIMITIVES
from stratagraph.languages.kotlin import forms
from stratagraph.languages.kotlin.names import Names
from stratagraph.model import facts as f
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.types import overloads
from stratagraph.semantic.types.overloads import (
    DOUBTFUL,
    EXACT,
    GENERIC,
    IMPOSSIBLE,
    TO_ROOT,
    UNKNOWN,
    builtin_name,
)
from stratagraph.semantic.types.values import (
    NULL,
    Bindings,
    Class,
    External,
    Function,
    Instance,
    Signature,
    Tuple,
    Types,
    Union,
    Value,
    Variable,
    is_open,
    substitute,
)
from stratagraph.semantic.units import Symbol, full_name

INT_LITERAL = PRIMITIVES["int"]  # unlike an Int, it also fits these:
_FROM_INT_LITERAL = ("Long", "Short", "Byte")


class Conversions(Names):
    """A Union stands for a value that has all of several types, after a smart cast."""

    conversions = overloads.Conversions(trailing_flag=forms.TRAILING)

    def as_object(self, value: Value | None) -> Value | None:
        """As a value, a type's name means its one object or its companion."""
        if type(value) is Class and type(value.instance) is Instance:
            symbol = value.instance.symbol
            found = symbol if symbol.form == "object" else self.companion(symbol)
            return Instance(found) if found else value
        return self.java.boxed(value)

    def call_method(self, symbol: Symbol) -> Symbol | None:
        return self.java.call_method(symbol)

    def conversion_cost(self, actual: Value | None, wanted: Value | None) -> int:
        if type(actual) is Instance and type(wanted) is Instance:
            return self._instance_cost(actual, wanted)
        is_literal = actual == INT_LITERAL
        actual, wanted = self.as_object(actual), self.java.boxed(wanted)
        if actual is None or (type(actual) is External and actual.is_result):
            return UNKNOWN
        if wanted is None or actual is NULL:
            return GENERIC
        if type(actual) is Union:
            return min([self.conversion_cost(each, wanted) for each in actual.alternatives])
        if type(actual) is Function or type(actual) is Signature or type(actual) is Class:
            return self._function_cost(actual, wanted)
        if type(wanted) is Signature:
            return IMPOSSIBLE if self._is_plain_object(actual) else DOUBTFUL
        if is_literal and builtin_name(wanted) in _FROM_INT_LITERAL:
            return GENERIC - 4 + _FROM_INT_LITERAL.index(builtin_name(wanted))
        if type(actual) is Instance and type(wanted) is Instance:
            return self._instance_cost(actual, wanted)
        return self.java.conversion_cost(actual, wanted)

    @remembered(on_cycle=UNKNOWN)
    def _instance_cost(self, actual: Instance, wanted: Instance) -> int:
        cost = self.java.conversion_cost(actual, wanted)
        if cost == IMPOSSIBLE and _are_counterparts(actual.symbol, wanted.symbol):
            return EXACT
        if cost < GENERIC and wanted.arguments and self._arguments_differ(actual, wanted):
            return IMPOSSIBLE
        return cost

    def _is_plain_object(self, value: Value) -> bool:
        return type(value) is Instance and not self.java.methods(value.symbol, "invoke")

    def _arguments_differ(self, actual: Instance, wanted: Instance) -> bool:
        """Variance is not kept, so each pair may fit either way."""
        seen = self.as_base(actual, wanted.symbol)
        return any(
            type(one) is Instance
            and type(other) is Instance
            and self.java.conversion_cost(one, other) == IMPOSSIBLE
            and self.java.conversion_cost(other, one) == IMPOSSIBLE
            for one, other in zip(seen.arguments if seen else (), wanted.arguments, strict=False)
        )

    def _function_cost(self, actual: Function | Signature | Class, wanted: Value) -> int:
        signature = self.signature_of(wanted)
        if signature is None:
            if type(wanted) is Variable or builtin_name(wanted) == "Object":
                return TO_ROOT
            return DOUBTFUL if type(wanted) is External else IMPOSSIBLE
        cost = EXACT if type(wanted) is Signature else EXACT + 2
        if type(actual) is Signature:
            return cost if len(actual.parameters) == len(signature.parameters) else IMPOSSIBLE
        if type(actual) is not Function or actual.symbols[0].form != "lambda":
            return cost
        given = [each for each in actual.symbols[0].parameters if not each.flags & f.RECEIVER]
        count = len(without_receiver(signature))
        fits = count <= 1 if given and given[0].flags & f.OPTIONAL else count == len(given)
        return cost if fits else IMPOSSIBLE

    def receiver_bindings(self, this: Value | None, member: Symbol) -> Bindings:
        if member.flags & f.EXTENSION:
            return {}  # `this` is its receiver, and not the object that declares it
        return super().receiver_bindings(this, member)

    def unify(self, declared: Value | None, actual: Value | None, free: Bindings) -> None:
        if type(actual) is Function:
            if wanted := self.signature_of(declared):
                self._unify_function(wanted, actual, free)
        elif type(actual) is Class and type(declared) is Signature:
            self.unify(declared.result, actual.instance, free)
        elif type(declared) is Variable:
            actual, earlier = self.as_object(actual), free.get(declared)
            if type(earlier) is Instance and type(actual) is Instance and earlier != actual:
                free[declared] = self.common_type((earlier, actual))
            super().unify(declared, actual, free)
        else:
            super().unify(declared, self.as_object(actual), free)

    def _unify_function(self, wanted: Signature, function: Function, free: Bindings) -> None:
        symbol = function.symbols[0]
        if symbol.form == "lambda":
            given = self.parameter_types(symbol)
            for declared, written in zip(without_receiver(wanted), given, strict=False):
                self.unify(declared, written, free)
            if is_open(wanted.result):
                self.unify(wanted.result, self.infer_type_of(symbol), free)
        elif is_open(wanted.result) and len(function.symbols) == 1:
            own: Bindings = dict.fromkeys(self.type_variables(symbol))
            bindings = self.receiver_bindings(function.this, symbol) | own
            self.unify(wanted.result, substitute(self.type_of(symbol), bindings), free)

    def infer_type_of(self, symbol: Symbol) -> Value | None:
        if symbol.kind == f.TYPE or symbol.type:
            return super().infer_type_of(symbol)
        return self.common_type([self.value(symbol.unit, each) for each in symbol.values])

    def common_type(self, values: Sequence[Value | None]) -> Value | None:
        """The nearest type that all have. One that is not known may be any, so then it is too."""
        kinds = [each for each in dict.fromkeys(map(self.as_object, values)) if each is not NULL]
        if len(kinds) < 2:
            return kinds[0] if kinds else NULL if values else None
        instances = [each for each in kinds if type(each) is Instance]
        if len(instances) < len(kinds):
            is_closed = instances and builtin_name(instances[0])
            return instances[0] if is_closed else None
        for ancestor in self.lineage(instances[0]):
            if type(ancestor) is Instance:
                seen = [self.as_base(each, ancestor.symbol) for each in instances]
                if None not in seen:
                    columns = zip(*[e.arguments for e in seen if e and e.arguments], strict=False)
                    known = ([each for each in column if each] for column in columns)
                    return Instance(ancestor.symbol, tuple(map(self._common_argument, known)))
        return None

    def _common_argument(self, values: list[Value]) -> Value | None:
        """Without arguments of its own where they differ, which could nest without end."""
        if len(set(values)) > 1:
            values = [Instance(e.symbol) if type(e) is Instance else e for e in values]
            if any(builtin_name(each) for each in values):
                return values[0] if len(set(values)) == 1 else None
            lines = [self.ancestors(e.symbol) if type(e) is Instance else () for e in values]
            symbols = [[e.symbol for e in line if type(e) is Instance] for line in lines]
            shared = (each for each in symbols[0] if all(each in line for line in symbols))
            return next(map(Instance, shared), None)
        return values[0] if values else None


def receiver_of(signature: Signature) -> Tuple | None:
    """A function type's receiver is its first parameter, in a Tuple of one."""
    first = signature.parameters[0] if signature.parameters else None
    return first if type(first) is Tuple else None


def without_receiver(signature: Signature) -> Types:
    return signature.parameters[1:] if receiver_of(signature) else signature.parameters


def _are_counterparts(one: Symbol, other: Symbol) -> bool:
    is_platform = one.flags & other.flags & (forms.EXPECT | forms.ACTUAL) or (
        one.flags & forms.EXPECT and other.flags & forms.ACTUAL
    )
    return bool(is_platform) and full_name(one) == full_name(other)
