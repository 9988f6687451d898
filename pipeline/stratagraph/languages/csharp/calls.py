"""Which method a C# call runs: overload resolution, then extension methods scope by scope."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from stratagraph.languages.csharp import model as m
from stratagraph.languages.csharp.conversions import Conversions, Fit, library_name, underlying
from stratagraph.languages.csharp.lambdas import result_given
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.types.overloads import pair_arguments
from stratagraph.semantic.types.values import (
    Bindings,
    Class,
    External,
    Function,
    Instance,
    Types,
    Value,
    Variable,
    is_open,
    substitute,
)
from stratagraph.semantic.units import Symbol, Unit

_SIGNED = frozenset(("SByte", "Int16", "Int32", "Int64"))
_UNSIGNED = frozenset(("Byte", "UInt16", "UInt32", "UInt64", "UIntPtr"))
_INTEGRAL = _SIGNED | _UNSIGNED
_ZERO = ex.Literal("int", "0")
_RECEIVER = -1  # in place of an argument's expression

Paired = dict[Symbol, list[tuple[int, int]]]  # overloads, each with its `pair_arguments`


class Passed(Struct):
    argument: int
    fit: int
    wanted: Value | None
    declared: Value | None  # before the method's type arguments are put in


class Candidate(Struct):
    symbol: Symbol
    passed: list[Passed]
    drawbacks: tuple[bool, bool, bool]  # is generic, spreads its arguments, needs a default

    @property
    def worst(self) -> int:
        return max([each.fit for each in self.passed], default=Fit.EXACT)


class Calls(Conversions):
    def choose(self, function: Function, unit: Unit, call: ex.Invocation) -> Function:
        chosen = self.best(self.applicable(function, unit, self.paired(function, unit, call)), unit)
        return Function(chosen or function.symbols, function.this, function.arguments)

    # Applicability

    def paired(self, function: Function, unit: Unit, call: ex.Invocation) -> Paired:
        """The overloads whose arguments fit by number and name."""
        found = {}
        for symbol in function.symbols:
            if not function.arguments or len(function.arguments) == len(symbol.type_parameters):
                pairs = pair_arguments(self, function, symbol, unit, call)
                if pairs is not None:
                    found[symbol] = pairs
        return found

    def shaped(self, function: Function, unit: Unit, call: ex.Invocation) -> Paired:
        """The same, but a library's must also suit each lambda by its number of parameters."""
        found = self.paired(function, unit, call)
        for argument in call.arguments:
            passed = unit.expressions[argument]
            if type(passed) is ex.DefinitionRef:
                count = len(unit.symbols[passed.definition].parameters)
                found = {s: p for s, p in found.items() if _takes_lambda(s, p, argument, count)}
        return found

    def applicable(self, function: Function, unit: Unit, paired: Paired) -> list[Candidate]:
        found = []
        for symbol, pairs in paired.items():
            if weighed := self.weigh(function, symbol, unit, pairs):
                found.append(weighed)
        return found

    def weigh(
        self, function: Function, symbol: Symbol, unit: Unit, pairs: list[tuple[int, int]]
    ) -> Candidate | None:
        parameters, types = symbol.parameters, self.parameter_types(symbol)
        if self.receivers_filled(function, symbol):
            pairs = [(0, _RECEIVER), *pairs]
        actuals = [function.this if at == _RECEIVER else self.value(unit, at) for _, at in pairs]
        declared = [types[position] for position, _ in pairs]
        spreads = bool(parameters and parameters[-1].flags & f.VARIADIC)
        if spreads and [position for position, _ in pairs].count(len(parameters) - 1) == 1:
            whole = self.generic(m.ARRAY, None if is_open(types[-1]) else types[-1])
            if self.fit(actuals[-1], whole) <= Fit.IMPLICIT:
                declared[-1], spreads = self.generic(m.ARRAY, types[-1]), False
        wanted: Sequence[Value | None] = declared
        inferred: Bindings = {}
        if symbol.type_parameters or any(map(is_open, declared)):
            outer = self.receiver_bindings(function.this, symbol)
            inferred = self.infer(function, symbol, declared, actuals)
            if not self.meets_constraints(symbol, inferred, outer, declared):
                return None
            wanted = [substitute(each, outer | inferred) for each in declared]
        passed = []
        for number, (position, argument) in enumerate(pairs):
            actual = actuals[number]
            if argument == _RECEIVER:
                fit = self.fit(actual, wanted[number], by_operator=False)
            else:
                by_reference = bool(parameters[position].flags & m.BY_REFERENCE)
                fit = self.argument_fit(unit, argument, actual, wanted[number], by_reference)
            if fit == Fit.NONE:
                # Inference kept the first type that it met, and a later argument may be wider.
                is_inferred = not function.arguments and declared[number] in inferred
                if not is_inferred or self.fit(wanted[number], actual) != Fit.IMPLICIT:
                    return None
                fit = Fit.IMPLICIT
            passed.append(Passed(argument, fit, wanted[number], declared[number]))
        defaulted = len(pairs) < len(parameters)
        return Candidate(symbol, passed, (bool(symbol.type_parameters), spreads, defaulted))

    def infer(
        self,
        function: Function,
        symbol: Symbol,
        declared: list[Value | None],
        actuals: list[Value | None],
    ) -> Bindings:
        """A method's type arguments, as far as they follow without typing any lambda's body."""
        variables = self.type_variables(symbol)
        if function.arguments:
            return dict(zip(variables, function.arguments, strict=False))
        free: Bindings = dict.fromkeys(variables)
        for wanted, actual in zip(declared, actuals, strict=True):
            if type(actual) is not Function:
                self.unify(wanted, actual, free)
        return free

    def meets_constraints(
        self, symbol: Symbol, inferred: Bindings, outer: Bindings, declared: list[Value | None]
    ) -> bool:
        for variable, value in inferred.items():
            if value is None:
                unknown: Bindings = {variable: None}
                if all(substitute(each, unknown) == each for each in declared):
                    return False  # nothing could tell what it is
            elif symbol.type_parameters[variable.position][1]:
                for constraint in self.constraints(variable):
                    if not self.satisfies(value, substitute(constraint, outer | inferred)):
                        return False
        return True

    def satisfies(self, value: Value, constraint: Value | None) -> bool:
        if constraint == self.root:  # stands for `class`
            return self.fit(value, self.builtin("ValueType"), False) > Fit.IMPLICIT
        return self.fit(value, constraint, False) != Fit.NONE

    def argument_fit(
        self,
        unit: Unit,
        argument: int,
        actual: Value | None,
        wanted: Value | None,
        by_reference: bool,
    ) -> int:
        expression = unit.expressions[argument]
        if type(expression) is ex.Pair:
            expression = unit.expressions[expression.value]
        if by_reference != (type(expression) is ex.Special and expression.tag == m.REFERENCE):
            return Fit.NONE
        fit = self.fit(actual, wanted, not by_reference)
        if fit == Fit.UNKNOWN and type(wanted) is External:
            # `IPAddress.Any` and `IPAddress.Parse(...)` suit an overload that takes that type.
            access = (
                unit.expressions[expression.callee] if type(expression) is ex.Call else expression
            )
            if type(access) is ex.Member and type(unit.expressions[access.target]) is ex.Name:
                return Fit.EXACT if self.meaning(unit, access.target) == wanted else fit
        if fit == Fit.NONE and library_name(actual) == "Int32" and not by_reference:
            plain = underlying(wanted)
            is_enum = type(plain) is Instance and plain.symbol.form == "enum"
            if library_name(plain) in _INTEGRAL or (is_enum and expression == _ZERO):
                # Anything but a literal may still be a constant.
                return Fit.IMPLICIT if type(expression) is ex.Literal else Fit.DOUBTFUL
        return fit

    # Betterness

    def best(self, candidates: list[Candidate], unit: Unit) -> tuple[Symbol, ...]:
        """One, or those that what is known of the arguments cannot tell apart."""
        if len(candidates) > 1:
            doubts = [[each.fit for each in c.passed].count(Fit.DOUBTFUL) for c in candidates]
            candidates = [c for c, n in zip(candidates, doubts, strict=True) if n == min(doubts)]
            candidates = self.most_derived(candidates)
            candidates = [
                each
                for each in candidates
                if not any(o is not each and self.is_better(o, each, unit) for o in candidates)
            ] or candidates
        return tuple([each.symbol for each in candidates])

    def most_derived(self, candidates: list[Candidate]) -> list[Candidate]:
        """A method that applies hides those of the bases, where an override counts as theirs."""
        for candidate in candidates:
            owner = self.owner_of(candidate.symbol)
            if (
                owner
                and candidate.worst <= Fit.IMPLICIT
                and not candidate.symbol.flags & f.OVERRIDE
            ):
                above = {a.symbol for a in self.ancestors(owner)[1:] if type(a) is Instance}
                above.add(self.root.symbol)
                return [
                    each
                    for each in candidates
                    if each is candidate
                    or not (
                        (theirs := self.owner_of(each.symbol)) in above
                        or (theirs is owner and each.symbol.flags & f.OVERRIDE)
                    )
                ]
        return candidates

    def is_better(self, one: Candidate, other: Candidate, unit: Unit) -> bool:
        pairs = list(zip(one.passed, other.passed, strict=False))
        verdicts = [self.compare(mine, theirs, unit) for mine, theirs in pairs]
        if None in verdicts or -1 in verdicts:
            return False
        if 1 in verdicts:
            return True
        if one.drawbacks != other.drawbacks:
            return one.drawbacks < other.drawbacks
        specific = [_specificity(mine.declared, theirs.declared) for mine, theirs in pairs]
        if any(specific):
            return -1 not in specific
        return one.symbol.flags & m.FALLBACK < other.symbol.flags & m.FALLBACK

    def compare(self, one: Passed, other: Passed, unit: Unit) -> int | None:
        """1 if the first conversion is better, -1 if it is worse, None if that is not known."""
        if one.wanted == other.wanted:
            return 0
        if (one.fit == Fit.EXACT) != (other.fit == Fit.EXACT):
            return 1 if one.fit == Fit.EXACT else -1
        if one.fit == Fit.UNKNOWN:
            return None
        if one.argument != _RECEIVER:
            actual = self.value(unit, one.argument)
            if type(actual) is Function and (verdict := self.compare_results(actual, one, other)):
                return verdict
        if one.wanted is None or other.wanted is None:
            return 0
        narrower = self.fit(one.wanted, other.wanted) <= Fit.IMPLICIT
        mine, theirs = [library_name(underlying(each.wanted)) for each in (one, other)]
        return narrower - (self.fit(other.wanted, one.wanted) <= Fit.IMPLICIT) or (
            (mine in _SIGNED and theirs in _UNSIGNED) - (theirs in _SIGNED and mine in _UNSIGNED)
        )

    def compare_results(self, actual: Function, one: Passed, other: Passed) -> int:
        """Of two delegate types that a function fits, the one that suits what it returns."""
        mine, theirs = self.signature_of(one.wanted), self.signature_of(other.wanted)
        if mine is None or theirs is None:
            return (mine is not None) - (theirs is not None)
        result = result_given(self, actual.symbols[0], mine.parameters)
        ranks = [self.result_rank(result, each.result) for each in (mine, theirs)]
        return (ranks[0] < ranks[1]) - (ranks[0] > ranks[1])

    def result_rank(self, result: Value | None, wanted: Value | None) -> float:
        if library_name(wanted) == "Void":
            return Fit.EXACT if result == wanted else Fit.DOUBTFUL + 0.5
        if library_name(result) == "Void":
            return Fit.NONE
        if wanted is None:  # a type parameter, which becomes whatever is returned
            return Fit.EXACT + 0.5
        is_inferred = type(wanted) is Instance and None in wanted.arguments
        fit = self.fit(result, wanted)
        return Fit.EXACT + 0.25 if is_inferred and fit <= Fit.IMPLICIT else fit

    # Extension methods

    def extension(
        self, receiver: Value, name: str, arguments: Types, unit: Unit, call: ex.Invocation
    ) -> Function | None:
        if found := self.own_extension(receiver, name, arguments, unit, call, f.FUNCTION):
            return found
        library = () if type(receiver) is Class else self.library_extensions.get(name, ())
        if library and type(receiver) is External:
            sequence = (
                self.as_sequence(receiver)
                if library[0].qualified_name.startswith("Enumerable.")
                else None
            )
            return self.extension(sequence, name, arguments, unit, call) if sequence else None
        if not library:
            return None
        function = Function(library, receiver, arguments)
        shaped = self.shaped(function, unit, call)
        shaped = {each: pairs for each, pairs in shaped.items() if self.extends(receiver, each)}
        chosen = tuple(shaped)
        if len(chosen) > 1:
            chosen = self.best(self.applicable(function, unit, shaped), unit)
        return Function(chosen[:1], receiver, arguments) if chosen else None

    def own_extension(
        self,
        receiver: Value,
        name: str,
        arguments: Types,
        unit: Unit,
        call: ex.Invocation,
        kind: str,
    ) -> Function | None:
        """The extension methods, or properties, of a name that the repository declares."""
        if not self.is_listed(m.EXTENSIONS, name):
            return None
        instance = receiver.instance if type(receiver) is Class else receiver
        for group in self.extension_groups(unit, self.namespace_at(unit, call), name):
            symbols = [each for each in group if each.kind == kind and _is_used_on(each, receiver)]
            function = Function(tuple(symbols), instance, arguments)
            candidates = self.applicable(function, unit, self.paired(function, unit, call))
            candidates = [each for each in candidates if self.may_extend(instance, each)]
            if chosen := self.best(candidates, unit):
                return Function(one_of_library(chosen), instance, arguments)
        return None

    def as_sequence(self, unknown: External) -> Value | None:
        """A library's `Bag<T>` that is looped over or queried holds objects of type `T`."""
        is_plain = len(unknown.arguments) == 1 and not unknown.is_result
        return self.generic("IEnumerable", *unknown.arguments) if is_plain else None

    def extends(self, receiver: Value, method: Symbol) -> bool:
        """Whether a library's extension method takes this receiver, whatever its type arguments."""
        wanted = self.parameter_types(method)[0]
        if type(receiver) is Instance and type(wanted) is Instance:
            return wanted == self.root or self.as_base(receiver, wanted.symbol) is not None
        unknown: Bindings = dict.fromkeys(self.type_variables(method))
        return self.fit(receiver, substitute(wanted, unknown), False) <= Fit.IMPLICIT

    @remembered()
    def extension_groups(self, unit: Unit, namespace: str, name: str) -> list[tuple[Symbol, ...]]:
        """The extension methods in scope, the nearest scope's first, up to the last of ours."""
        declared = self.extensions(self.world.viewer(unit), name)
        declared = [
            (at, s)
            for at, s in declared
            if self.is_accessible(s, unit) and not self.is_polyfill(s, unit)
        ]
        declared += [(self.namespace_of(s), s) for s in self.library_extensions.get(name, ())]
        groups = []
        for level in self.levels(unit, namespace):
            statics = [each.instance for each in level.statics if type(each) is Class]
            holders = [each.symbol for each in statics if type(each) is Instance]
            groups.append([s for at, s in declared if at == level.namespace])
            groups.append(
                [s for at, s in declared if at in level.imported or self.owner_of(s) in holders]
            )
        while groups and all(each.unit.is_library for each in groups[-1]):
            groups.pop()
        return [tuple(group) for group in groups if group]

    def may_extend(self, receiver: Value, candidate: Candidate) -> bool:
        """A receiver that is not known to fit will do, unless the method may be a library's."""
        fit = candidate.passed[0].fit
        if fit <= Fit.IMPLICIT:
            return True
        is_result = type(receiver) is External and receiver.is_result
        return not (self.stub.named(candidate.symbol.name) or (is_result and fit == Fit.DOUBTFUL))

    @remembered()
    def extensions(self, viewer: Unit, name: str) -> list[tuple[str, Symbol]]:
        """Each with its namespace."""
        return [
            (self.namespace_of(symbol), symbol)
            for unit in self.world.visible_publishers(viewer, m.EXTENSIONS, name)
            for symbol in unit.named(name)
            if symbol.flags & f.EXTENSION
        ]

    def is_polyfill(self, extension: Symbol, caller: Unit) -> bool:
        """Under a false `#if`, an extension of a library's type makes up for an old platform."""
        if not extension.flags & m.FALLBACK:
            return False
        holder = extension.outer or extension
        if any(each.flags & holder.flags & m.FALLBACK for each in caller.children(f.FILE)):
            return False  # both types are left out whole, as an optional feature's are
        extended = self.parameter_types(extension)[0]
        return type(extended) is External or bool(library_name(extended))

    def namespace_at(self, unit: Unit, call: ex.Invocation) -> str:
        """The namespace around a call: that of the last mark before its callee."""
        names = unit.data()["namespaces"]
        if len(names) < 2:
            return str(names[0]) if names else self.implied_namespace(unit)
        for expression in unit.expressions[call.callee : 0 : -1]:
            if type(expression) is ex.Name and not expression.name:
                scope = expression.scope
                return "" if scope == f.FILE else unit.symbols[scope].signature
        return ""


def _takes_lambda(method: Symbol, pairs: list[tuple[int, int]], argument: int, count: int) -> bool:
    """False if that argument goes to a library's `Func` with another number of parameters."""
    if not method.unit.is_library:
        return True
    expressions = method.unit.expressions
    for position, given in pairs:
        wanted = expressions[method.parameters[position].type]
        if given == argument and type(wanted) is ex.Apply and len(wanted.arguments) != count + 1:
            return ex.written_name(expressions, wanted.generic) != "Func"
    return True


def _is_used_on(extension: Symbol, receiver: Value) -> bool:
    """Static extensions are for types, and the others for objects. A library's name may be both."""
    if extension.flags & m.EXTENDS_TYPE:
        return type(receiver) is Class or (type(receiver) is External and not receiver.is_result)
    return type(receiver) is not Class


def one_of_library(chosen: tuple[Symbol, ...]) -> tuple[Symbol, ...]:
    """A library's overloads make no edge, so any of them will do to type the result."""
    return chosen[:1] if all_of_library(chosen) else chosen


def all_of_library(symbols: Sequence[Symbol]) -> bool:
    for each in symbols:  # noqa: SIM110
        if not each.unit.is_library:
            return False
    return True


def _specificity(one: Value | None, other: Value | None) -> int:
    """1 if the first declared type leaves less to type parameters, -1 if it leaves more."""
    if type(one) is Variable or type(other) is Variable:
        return isinstance(other, Variable) - isinstance(one, Variable)
    if (type(one) is Instance or type(one) is External) and (
        type(other) is Instance or type(other) is External
    ):
        inner = set(map(_specificity, one.arguments, other.arguments))
        return (1 in inner) - (-1 in inner)
    return 0
