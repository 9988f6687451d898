"""The evaluator: `hierarchy`, then `expressions`, and here calls, generics and lambdas.

Each language subclasses Resolver in its `resolve.py`, and states only how it differs: it sets the
class variables, and overrides the methods that are marked `@hook`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import ClassVar, final

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import Site
from stratagraph.semantic.types.expressions import MISSING, Evaluator
from stratagraph.semantic.types.hooks import hook
from stratagraph.semantic.types.overloads import (
    Conversions,
    choose_overloads,
    conversion_cost,
    pair_arguments,
)
from stratagraph.semantic.types.sizes import trimmed
from stratagraph.semantic.types.values import (
    NULL,
    Bindings,
    Class,
    External,
    Field,
    Function,
    Instance,
    Module,
    Signature,
    Tuple,
    Union,
    Value,
    Variable,
    alternatives,
    is_open,
    substitute,
    union,
)
from stratagraph.semantic.units import Symbol, Unit

_CALLABLE = (Class, External, Signature)


class Resolver(Evaluator):
    conversions: ClassVar[Conversions] = Conversions()
    constructor_name: ClassVar[str | None] = None  # None: a constructor has its type's name
    # With no static types, what a library returns may be one of the project's own objects.
    results_may_be_ours: ClassVar[bool] = False
    # Where imports name packages and not files, a file imports those whose names it uses.
    imports_follow_uses: ClassVar[bool] = False
    # Where arguments never change the target, each callee is resolved once in a file.
    callee_decides_target: ClassVar[bool] = False

    # What is called

    @final
    def target(self, unit: Unit, index: int) -> Value | None:
        """What a Call or a New runs: a Function, a Class, a Signature, an External or a Union.

        A Function that still has several symbols is a call whose overload cannot be told.
        """
        known = self.memory.expressions
        key = ~(unit.base + index)
        found: Value | None = known.get(key, MISSING)
        if found is MISSING:
            known[key] = None
            is_own = unit.package is self.package
            resolver = self if is_own else self.world.resolver_of(unit.language)
            found = known[key] = resolver.find_target(unit, unit.calls[index])
        return found

    @hook
    def find_target(self, unit: Unit, call: ex.Invocation) -> Value | None:
        """What `target` remembers."""
        return self.callable(self.value(unit, call.callee), unit, call)

    @hook
    def callable(self, callee: Value | None, unit: Unit, call: ex.Invocation) -> Value | None:
        """What runs when this value is called."""
        if type(callee) is Function:
            return callee if len(callee.symbols) == 1 else self.choose(callee, unit, call)
        if type(callee) is Union:
            return union([self.callable(each, unit, call) for each in callee.alternatives])
        if type(callee) is Instance or type(callee) is Variable:
            return self.signature_of(callee)
        return callee if type(callee) in _CALLABLE else None

    @hook
    def choose(self, function: Function, unit: Unit, call: ex.Invocation) -> Function:
        """The overloads that suit a call best."""
        chosen = choose_overloads(self, function, unit, call)
        return Function(chosen or function.symbols, function.this, function.arguments)

    @hook
    def conversion_cost(self, actual: Value | None, wanted: Value | None) -> int:
        """How well an argument fits a parameter, from EXACT to IMPOSSIBLE."""
        return conversion_cost(self, actual, wanted)

    @hook
    def constructor(self, instance: Instance, unit: Unit, call: ex.Invocation) -> Function | None:
        """The constructor that a call of a type runs, if the type declares one."""
        symbol = instance.symbol
        members = self.find_members(symbol, self.constructor_name or symbol.name, 0)
        found = tuple([member for member in members if member.kind == f.FUNCTION])
        function = Function(found, instance if instance.arguments else self.own_instance(symbol))
        if len(found) > 1:
            return self.choose(function, unit, call)
        return function if found else None

    @hook
    def signature_of(self, value: Value | None) -> Signature | None:
        """The function type that a value has or stands for, as a delegate does."""
        if type(value) is Variable:
            return self.signature_of(self.bound(value))
        if type(value) is Union:
            return next(filter(None, map(self.signature_of, value.alternatives)), None)
        if type(value) is Instance and (method := self.call_method(value.symbol)):
            value = Function((method,), value)
        if type(value) is Function:
            symbol = value.symbols[0]
            parameters = self.parameter_types(symbol)[self.receivers_filled(value, symbol) :]
            bindings = self.receiver_bindings(value.this, symbol)
            value = substitute(Signature(parameters, self.type_of(symbol)), bindings)
        return value if type(value) is Signature else None

    @hook
    def call_method(self, symbol: Symbol) -> Symbol | None:
        """The method that runs when an object of this type is called, or that a lambda gives."""
        return None

    @final
    def receivers_filled(self, function: Function, symbol: Symbol) -> int:
        """1 if the first parameter is taken by the object that the function was found on."""
        if function.this is None or not symbol.parameters:
            return 0
        if not symbol.parameters[0].flags & f.RECEIVER:
            return 0
        if type(function.this) is Class:
            return int(symbol.flags & (f.STATIC | f.EXTENSION) == f.STATIC)
        return 1

    @hook
    def pair_around_defaults(
        self, symbol: Symbol, call: ex.Invocation
    ) -> list[tuple[int, int]] | None:
        """As `pair_arguments`, where a default that stands before a required one is left out."""
        return None

    # What a call gives

    @hook
    def eval_call(self, unit: Unit, expression: ex.Invocation, index: int) -> Value | None:
        target = self.target(unit, index)
        if type(target) is Union:
            return union([self.result(each, unit, expression) for each in target.alternatives])
        return None if target is None else self.result(target, unit, expression)

    @hook
    def eval_new(self, unit: Unit, expression: ex.Invocation, index: int) -> Value | None:
        return self.eval_call(unit, expression, index)

    @hook
    def result(self, target: Value, unit: Unit, call: ex.Invocation) -> Value | None:
        """The value of a call, given what it runs."""
        if type(target) is Function:
            if len(target.symbols) == 1:
                return self.function_result(target, target.symbols[0], unit, call)
            results = [
                self.function_result(target, symbol, unit, call) for symbol in target.symbols
            ]
            return results[0] if all(each == results[0] for each in results) else None
        if type(target) is Class:
            return self.constructed(target.instance, unit, call)
        if type(target) is External:
            is_result = target.is_result or not self.constructs(target, call)
            return External(target.name, target.arguments, is_result)
        return target.result if type(target) is Signature else None

    @hook
    def constructs(self, target: External, call: ex.Invocation) -> bool:
        """Whether a call of a library's name makes an object of that name."""
        return type(call) is ex.New

    @hook
    def function_result(
        self, function: Function, symbol: Symbol, unit: Unit, call: ex.Invocation
    ) -> Value | None:
        """What one overload returns for this call, with its type parameters filled in."""
        declared = self.type_of(symbol)
        if not is_open(declared):
            return declared
        return trimmed(substitute(declared, self.call_bindings(function, symbol, unit, call)))

    @hook
    def constructed(self, instance: Value, unit: Unit, call: ex.Invocation) -> Value | None:
        """A generic type that is given no type arguments takes them from its constructor's."""
        if type(instance) is not Instance or instance.arguments:
            return instance
        variables = self.type_variables(instance.symbol)
        constructor = self.constructor(instance, unit, call) if variables else None
        if constructor is None:
            return instance
        bindings = self.call_bindings(constructor, constructor.symbols[0], unit, call, variables)
        return Instance(instance.symbol, tuple([bindings[variable] for variable in variables]))

    @hook
    def call_bindings(
        self,
        function: Function,
        symbol: Symbol,
        unit: Unit,
        call: ex.Invocation,
        also_free: tuple[Variable, ...] = (),
        before: int | None = None,
    ) -> Bindings:
        """Every type parameter of a call. Lambdas from the argument `before` on do not count."""
        bindings = self.receiver_bindings(function.this, symbol)
        own = self.type_variables(symbol)
        given: Bindings = dict(zip(own, function.arguments, strict=False))
        free: Bindings = {
            variable: None for variable in (*own, *also_free) if variable not in given
        }
        types = self.parameter_types(symbol) if free else ()
        if types:
            if self.receivers_filled(function, symbol):
                self.unify(types[0], function.this, free)
            lambdas_count = True
            for position, argument in pair_arguments(self, function, symbol, unit, call) or ():
                lambdas_count = lambdas_count and argument != before
                if is_open(types[position]):
                    actual = self.value(unit, argument)
                    if lambdas_count or type(actual) is not Function:
                        self.unify(substitute(types[position], bindings), actual, free)
        for variable, found in free.items():
            bindings[variable] = found or self.bound(variable)
        return bindings | given

    @hook
    def unify(self, declared: Value | None, actual: Value | None, free: Bindings) -> None:
        """Bind those of `free` that are still None, so that `declared` becomes `actual`."""
        if actual is None or actual is NULL or not is_open(declared):
            return
        if type(declared) is Variable:
            if free.get(declared, NULL) is None:
                free[declared] = actual
        elif type(declared) is Union:
            for each in sorted(declared.alternatives, key=lambda v: type(v) is Variable):
                self.unify(each, actual, free)
        elif type(actual) is Union:
            for each in actual.alternatives:
                self.unify(declared, each, free)
        else:
            for wanted, given in self._matching_parts(declared, actual):
                self.unify(wanted, given, free)

    def _matching_parts(
        self, declared: Value | None, actual: Value
    ) -> Iterator[tuple[Value | None, Value | None]]:
        if type(declared) is Class and (type(actual) is Class or type(actual) is External):
            yield declared.instance, self.instance(actual)
        elif type(declared) is Tuple and type(actual) is Tuple:
            yield from zip(declared.items, actual.items, strict=False)
        elif type(declared) is External and type(actual) is External:
            yield from zip(declared.arguments, actual.arguments, strict=False)
        elif type(declared) is Instance and (type(actual) is Instance or type(actual) is Variable):
            known = self.bound(actual) if type(actual) is Variable else actual
            if type(known) is Instance and (seen := self.as_base(known, declared.symbol)):
                yield from zip(declared.arguments, seen.arguments, strict=False)
        elif wanted := self.signature_of(declared):
            if type(actual) is Class:
                yield wanted.result, actual.instance
            elif type(actual) is Function and actual.symbols[0].form == "lambda":
                # Not through `type_of`: the values around the lambda are already known here.
                yield from zip(
                    wanted.parameters, self.parameter_types(actual.symbols[0]), strict=False
                )
                if is_open(wanted.result):
                    yield wanted.result, self.infer_type_of(actual.symbols[0])
            elif given := self.signature_of(actual):
                yield wanted.result, given.result
                yield from zip(wanted.parameters, given.parameters, strict=False)

    # Parameters, and the types that their surroundings give to lambdas

    @hook
    def eval_parameter(self, unit: Unit, expression: ex.ParameterRef, index: int) -> Value | None:
        function = unit.symbols[expression.function]
        parameter = function.parameters[expression.position]
        if parameter.type:
            declared = self.type_at(unit, parameter.type)
            if parameter.flags & f.VARIADIC:
                return self.generic(self.list_type, declared)
            return None if parameter.flags & f.KEYWORDS else declared
        if function.context:
            expected = self.expected_type(unit, function.context, function)
            if signature := self.signature_of(expected):
                return next(iter(signature.parameters[expression.position :]), None)
            if type(expected) is External:
                # What a library passes to a callback is named for the call, for framework rules.
                return External(f"{expected.name}.<{expression.position}>", (), True)
        return self.value(unit, parameter.default)

    @hook
    def expected_type(self, unit: Unit, context: int, function: Symbol) -> Value | None:
        """The type that its surroundings ask of a lambda."""
        around = unit.expressions[context]
        if type(around) is ex.Typed:
            return self.type_at(unit, around.type)
        if type(around) is ex.Assign:
            assigned = self.meaning(unit, around.target)
            inferred = type(assigned) is Field and not assigned.symbol.type
            return None if inferred else self.settle(assigned)
        if not isinstance(around, ex.Invocation):
            return None
        for argument in around.arguments:
            passed = unit.expressions[argument]
            passed = unit.expressions[passed.value] if type(passed) is ex.Pair else passed
            if type(passed) is ex.DefinitionRef and passed.definition == function.index:
                return self.expected_argument(unit, context, argument)
        return None

    @hook
    def expected_argument(self, unit: Unit, index: int, argument: int) -> Value | None:
        """The type of the parameter that one argument of a call goes to."""
        call = unit.call_at(index)
        target = next(iter(alternatives(self.target(unit, index))), None)
        if type(target) is Class and type(target.instance) is Instance:
            target = self.constructor(target.instance, unit, call)
        if type(target) is Signature:
            return next(iter(target.parameters[call.arguments.index(argument) :]), None)
        if type(target) is not Function:
            return target if type(target) is External else None
        return self.declared_argument(target, unit, call, argument)

    @final
    def declared_argument(
        self, target: Function, unit: Unit, call: ex.Invocation, argument: int
    ) -> Value | None:
        """The same, once the function is known."""
        symbol = target.symbols[0]
        types = self.parameter_types(symbol)
        for position, given in pair_arguments(self, target, symbol, unit, call) or ():
            if given == argument and position < len(types):
                if not is_open(types[position]):
                    return types[position]
                bindings = self.call_bindings(target, symbol, unit, call, before=argument)
                return substitute(types[position], bindings)
        return None

    # Edges

    @hook
    def sites(self, unit: Unit) -> Iterable[Site]:
        """A file's sites. A language may leave out those that cannot make an edge."""
        return unit.facts.sites()

    @hook
    def passed(self, unit: Unit, index: int, function: Function) -> Function:
        """Of overloads that are named and not called, those that suit where they go."""
        return function

    @hook
    def special_methods(self, unit: Unit, index: int) -> list[list[Symbol]]:
        """For each call that the syntax of an IMPLIED site makes, the methods that it may run."""
        return []

    @hook
    def implicit_callees(self, symbol: Symbol) -> list[Symbol]:
        """What a framework runs for a function before it calls it, such as a test's fixtures."""
        return []

    @hook
    def imported_units(self, unit: Unit, index: int) -> Iterator[Unit]:
        """The files that an import names: the module, and the name in it if that is a module."""
        expression = unit.expressions[index]
        steps = (expression.target, index) if type(expression) is ex.Member else (index,)
        for step in steps:
            found = self.meaning(unit, step)
            if type(found) is Module:
                yield found.unit

    @hook
    def exported_expressions(self, module: Unit, name: str) -> list[tuple[Unit, int]]:
        """What a module gives under a name that is no definition, to trace a value through."""
        return [(module, index) for index in module.bound(name)]

    @hook
    def opened_namespaces(self, unit: Unit) -> list[str]:
        """Those whose names a file sees with no import of its own, as by a global `using`."""
        return []

    @hook
    def is_indirect(self, unit: Unit, callee: int) -> bool:
        """Whether the callee is a variable, which may hold another function or class when run."""
        return False

    @hook
    def stand_in(self, symbol: Symbol) -> Symbol | None:
        """The node for a hidden definition that is called, such as an overload's implementation."""
        return None

    @hook
    def declared_bases(self, symbol: Symbol) -> list[Symbol]:
        """The ends of a type's INHERITS and IMPLEMENTS edges."""
        return [base.symbol for base in self.bases(self.parts(symbol)[0]) if type(base) is Instance]

    @hook
    def outside_methods(self, symbol: Symbol) -> list[Symbol]:
        """A type's methods that are declared outside its body, for HAS_METHOD."""
        return []
