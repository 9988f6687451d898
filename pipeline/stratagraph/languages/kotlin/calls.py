"""Finds what a Kotlin call runs: a member, an extension, a constructor or a value's `invoke`.

The language orders the candidates in levels, and the first level with a fitting one decides.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from msgspec import Struct

from stratagraph.languages.java.members import is_accessible
from stratagraph.languages.kotlin import forms
from stratagraph.languages.kotlin.names import Level
from stratagraph.languages.kotlin.receivers import Receivers, local_levels
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.semantic.types.overloads import (
    DOUBTFUL,
    IMPOSSIBLE,
    UNKNOWN,
    Candidate,
    best_of,
    pair_arguments,
    weigh,
)
from stratagraph.semantic.types.values import (
    Class,
    External,
    Field,
    Function,
    Instance,
    Signature,
    Types,
    Value,
    Variable,
)
from stratagraph.semantic.units import Symbol, Unit

_UNSURE = "unsure"  # with a callee, the key that marks it in the evaluator's memory
# Kotlin hides most of the methods that Java gives these, and has extensions of the same names.
_REMADE = frozenset(("String", "Integer", "Long", "Double", "Character"))
# Members of Int and Long, which the stub can only declare as extensions.
_BITWISE = frozenset(("and", "or", "xor", "shl", "shr", "ushr"))
_NO_MEMBER = f.EXTENSION | forms.LOW_PRIORITY


class Choice(Struct):
    """What one level offers to a call."""

    value: Value
    is_sure: bool = True  # False: an extension that the receiver may or may not fit
    is_last_resort: bool = False  # a library's function, of which nothing is known


class Calls(Receivers):
    def find_target(self, unit: Unit, call: ex.Invocation) -> Value | None:
        callee, given = ex.split_apply(unit.expressions, call.callee)
        types = tuple([self.type_at(unit, each) for each in given]) if given else ()
        if type(callee) is not ex.Name and type(callee) is not ex.Member:
            return self._invoked(self.value(unit, call.callee), unit, call, ())
        if type(ex.leftmost(unit.expressions, call.callee)) is ex.TypeName:
            return self.value(unit, call.callee)
        chosen = self.first_fitting(self.choices(unit, callee), unit, call, types)
        if type(callee) is ex.Name:  # so that nothing looks for a property of that name
            is_foreign = chosen is not None and type(chosen.value) is External
            named = chosen.value if chosen and is_foreign else None
            self.memory.expressions.setdefault(unit.base + call.callee, named)
        if chosen is None:
            return None
        if not chosen.is_sure:
            self.memory.expressions[_UNSURE, unit.base + call.callee] = True
        return self.applied(chosen.value, types) if types else chosen.value

    def is_indirect(self, unit: Unit, callee: int) -> bool:
        return (_UNSURE, unit.base + callee) in self.memory.expressions

    def choices(self, unit: Unit, callee: ex.Name | ex.Member) -> Iterator[Choice]:
        """The levels in order. Most calls are decided by the first, so each is made on demand."""
        if type(callee) is ex.Member:
            receiver = self.receiver(unit, callee.target)
            return self.choices_on(unit, callee.scope, receiver, callee.name)
        return self._unqualified(unit, callee.scope, callee.name)

    def _unqualified(self, unit: Unit, scope: int, name: str) -> Iterator[Choice]:
        context = self.context(unit, scope)
        if scope != f.FILE and unit.symbols[scope].form == forms.SHADOWING_LOCAL:
            local = self.value(unit, unit.symbols[scope].values[0])
            yield Choice(local or Signature((), None), is_sure=local is not None)
        for level in local_levels(unit, scope, name):
            yield from self._plain(level)
        levels = None
        for receiver in context.receivers:
            yield from self._members(unit, receiver, name)
            if levels is None:
                levels = self.extension_levels(unit, scope, name)
            if levels:
                yield from self._extensions(levels, receiver)
        for level in self.file_levels(unit, name):
            yield from [Choice(level.external)] if level.external else self._plain(level)
        if name[:1].isupper():
            if standard := self.file_type(unit, name):
                yield Choice(standard)
        elif None not in context.receivers[:1]:
            for foreign in filter(None, (self._foreign(each, name) for each in context.receivers)):
                yield Choice(foreign, is_last_resort=True)
        yield Choice(External(name), is_last_resort=True)

    def choices_on(
        self, unit: Unit, scope: int, receiver: Value | None, name: str
    ) -> Iterator[Choice]:
        yield from self._members(unit, receiver, name)
        if name in _BITWISE:
            yield from self._extensions([Level(tuple(self.stub.inside(f.FILE, name)))], receiver)
        if type(receiver) is External and receiver.name.islower():
            yield from self._plain(self.in_package(unit, receiver.name, name))
        held = self.as_object(receiver)
        if type(receiver) is Class and type(held) is Instance and held != receiver.instance:
            yield from self._members(unit, held, name)
        levels = self.extension_levels(unit, scope, name)
        if levels:
            yield from self._extensions(levels, held)
        if type(held) is Class:  # `Type::extension`
            for choice in self._extensions(levels, held.instance):
                yield Choice(choice.value, is_sure=False)
        imported = (each.external for each in levels if each.external)
        if foreign := self._foreign(held, name) or next(imported, None):
            yield Choice(foreign, is_last_resort=True)

    def _plain(self, level: Level) -> Iterator[Choice]:
        """What a level offers to a call with no receiver."""
        plain = [each for each in level.symbols if not each.flags & f.EXTENSION]
        if functions := tuple([each for each in plain if _is_callable(each)]):
            yield Choice(Function(functions, level.this))
        for each in plain:
            if each.kind != f.FUNCTION and (value := self.denote((each,), level.this)):
                yield Choice(value)

    def _members(self, unit: Unit, receiver: Value | None, name: str) -> Iterator[Choice]:
        if type(receiver) is Signature and name == "invoke":
            yield Choice(receiver)
        for each in self.java.receivers(receiver):
            if type(each) is not Instance:
                continue
            symbol = each.symbol
            if symbol.name in _REMADE and symbol.unit.is_library and type(receiver) is not Class:
                continue
            methods = []
            for method in self.java.methods(symbol, name):
                if not method.flags & _NO_MEMBER and is_accessible(method, unit):
                    methods.append(method)
            if methods:
                yield Choice(Function(tuple(methods), each))
            if symbol.unit.is_library:
                continue
            held = self.java.member_of_kind(symbol, name, f.FIELD)
            if held and not held.flags & f.EXTENSION:
                yield Choice(Field(held, each))
            if name[:1].isupper() and (nested := self.nested_type(symbol, name)):
                yield Choice(nested)
            if implied := self.implied_method(each, name):
                yield Choice(implied)

    def implied_method(self, owner: Instance, name: str) -> Value | None:
        """One that the compiler adds, and that has no node."""
        if name == "copy" and owner.symbol.flags & forms.DATA:
            return Signature((), owner)
        if name in ("values", "valueOf") and owner.symbol.form == "enum":
            return Signature((), self.generic("Array", owner) if name == "values" else owner)
        return None

    def _extensions(self, levels: Iterable[Level], receiver: Value | None) -> Iterator[Choice]:
        is_imported = False  # from a library, whose function may fit as well
        for level in levels:
            is_imported |= level.external is not None
            sure, unsure = [], []
            for each in dict.fromkeys(level.symbols):
                if not (each.flags & f.EXTENSION and _is_callable(each)):
                    continue
                cost = self.receiver_cost(receiver, each)
                is_hidden = is_imported and not each.unit.is_library
                if cost not in (UNKNOWN, DOUBTFUL, IMPOSSIBLE) and not is_hidden:
                    sure.append(each)
                elif cost != IMPOSSIBLE and not each.unit.is_library:
                    unsure.append(each)
                elif cost != IMPOSSIBLE and receiver and self._takes_any(each):
                    sure.append(each)
            if sure:
                yield Choice(Function(tuple(sure), receiver))
            if unsure:
                yield Choice(Function(tuple(unsure), receiver or External("", (), True)), False)

    def _takes_any(self, extension: Symbol) -> bool:
        """As `let` and `apply` do."""
        wanted = self.parameter_types(extension)[0]
        return type(wanted) is Variable and self.bound(wanted) is None

    def _foreign(self, receiver: Value | None, name: str) -> Value | None:
        for each in self.java.receivers(receiver):
            if type(each) is External:
                return External(f"{each.name}.{name}", (), each.is_result)
            if type(each) is Instance and (found := self.foreign_member(each.symbol, name)):
                return found
        return None

    def first_fitting(
        self, choices: Iterable[Choice], unit: Unit, call: ex.Invocation, types: Types = ()
    ) -> Choice | None:
        unsure: Choice | None = None
        passed: list[Value] = []
        for choice in choices:
            value = choice.value
            if choice.is_last_resort:
                return unsure or choice
            if unsure is not None and not choice.is_sure:
                continue
            if type(value) is Function:
                found: Value | None = self.fitting(value, unit, call, types)
            else:
                found = self._invoked(value, unit, call, types)
            if found is None:
                passed.append(value)
            elif not choice.is_sure:
                unsure = Choice(found, is_sure=False)
            else:
                if type(value) is Field and value.symbol.kind == f.FIELD:
                    self.memory.expressions[unit.base + call.callee] = value
                return Choice(found)
        return unsure or self._by_count(passed, unit, call)

    def _by_count(self, passed: list[Value], unit: Unit, call: ex.Invocation) -> Choice | None:
        """Nothing fits, so a type was misjudged. What takes that many arguments may be meant."""
        for function in passed:
            if type(function) is Function:
                symbols = [e for e in function.symbols if self._paired(function, e, unit, call)]
                if symbols:
                    is_only_one = len(passed) == 1 and not symbols[0].flags & f.EXTENSION
                    return Choice(Function(tuple(symbols), function.this), is_only_one)
        return None

    def fitting(
        self, function: Function, unit: Unit, call: ex.Invocation, types: Types = ()
    ) -> Function | None:
        """The overloads that suit a call best."""
        paired = [
            (symbol, found)
            for symbol in function.symbols
            if len(types) in (0, len(symbol.type_parameters))
            and (found := self._paired(function, symbol, unit, call))
        ]
        if len(paired) == 1 and not call.arguments:
            return Function((paired[0][0],), function.this)
        candidates: list[Candidate] = []
        for symbol, (pairs,) in paired:
            candidate = weigh(self, Function((symbol,), function.this, types), symbol, unit, pairs)
            if symbol.flags & f.EXTENSION:
                candidate.types.insert(0, self.parameter_types(symbol)[0])
                candidate.costs.insert(0, self.receiver_cost(function.this, symbol))
            candidates.append(candidate)
        best = best_of(self, candidates)
        if len(best) > 1 and not any(UNKNOWN in each.costs for each in candidates):
            fewest = min(len(each.parameters) for each in best)  # and so the fewest defaults
            best = tuple([each for each in best if len(each.parameters) == fewest])
        return Function(best, function.this) if best else None

    def _paired(
        self, function: Function, symbol: Symbol, unit: Unit, call: ex.Invocation
    ) -> tuple[list[tuple[int, int]]] | None:
        """Its arguments' pairs, if it takes them. An override has the defaults of its base."""
        plain = ex.Call(call.callee, call.arguments)  # a New would pass over unknown names
        for argument in call.arguments:
            is_spread = type(unit.expressions[argument]) is ex.Spread
            if is_spread and not any(each.flags & f.VARIADIC for each in symbol.parameters):
                return None
        declarations = [symbol]
        for each in declarations:
            pairs = pair_arguments(self, function, each, unit, plain)
            if pairs is not None:
                return (pairs,)
            if each.flags & (f.OVERRIDE | forms.ACTUAL):
                declarations += [e for e in self.overridden(each) if e not in declarations]
        return None

    def _invoked(
        self, value: Value | None, unit: Unit, call: ex.Invocation, types: Types
    ) -> Value | None:
        """What runs when a type or a value is called."""
        is_property = type(value) is Field and value.symbol.kind == f.FIELD
        value = self.settle(value)
        if type(value) is Class and type(value.instance) is Instance:
            symbol = value.instance.symbol
            is_made = symbol.form != "object" and self._can_construct(value.instance, unit, call)
            if is_made or symbol.unit.is_library:
                return value
            value = self.as_object(value)
        if type(value) is Instance or type(value) is Variable:
            choices = self.choices_on(unit, f.FILE, value, "invoke")
            chosen = self.first_fitting(choices, unit, call, types)
            return chosen.value if chosen and chosen.is_sure and not chosen.is_last_resort else None
        if type(value) is Function:
            return self.signature_of(value) if value.symbols[0].form == "lambda" else value
        if is_property and (value is None or type(value) is External):
            return None
        if type(value) is External and value.is_result:
            return None
        return value if type(value) is Signature or type(value) is External else None

    def _can_construct(self, instance: Instance, unit: Unit, call: ex.Invocation) -> bool:
        symbol = instance.symbol
        if symbol.form == "interface":
            return bool(call.arguments) or "annotation " in symbol.signature
        if not self._constructors(symbol) or symbol.unit.package != self.language.package:
            return not call.arguments or symbol.unit.package != self.language.package
        invokers = self.companion(symbol)
        if invokers is None or not self.java.methods(invokers, "invoke"):
            return True
        return self.constructor(instance, unit, call) is not None

    def _constructors(self, symbol: Symbol) -> tuple[Symbol, ...]:
        return tuple([e for e in self.own_members(symbol, symbol.name) if e.form == "constructor"])

    def constructor(self, instance: Instance, unit: Unit, call: ex.Invocation) -> Function | None:
        found = self._constructors(instance.symbol)
        visible = tuple([each for each in found if is_accessible(each, unit)]) or found
        this = instance if instance.arguments else self.own_instance(instance.symbol)
        return self.fitting(Function(visible, this), unit, call)

    def constructs(self, target: External, call: ex.Invocation) -> bool:
        return target.name.rpartition(".")[2][:1].isupper()

    def overridden(self, method: Symbol) -> Iterator[Symbol]:
        if method.flags & f.OVERRIDE or method.unit.package != self.language.package:
            yield from self.java.overridden(method)
        if method.flags & forms.ACTUAL and (expected := self.expected_declaration(method)):
            yield expected


def _is_callable(symbol: Symbol) -> bool:
    is_hidden = symbol.flags & forms.LOW_PRIORITY
    return symbol.kind == f.FUNCTION and symbol.form != "constructor" and not is_hidden
