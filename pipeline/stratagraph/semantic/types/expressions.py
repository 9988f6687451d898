"""Gives each kind of expression its value, on demand. Calls are left to `resolver`."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, final

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.expressions import Expression
from stratagraph.model.languages import Language
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.types.hierarchy import Hierarchy
from stratagraph.semantic.types.hooks import hook
from stratagraph.semantic.types.values import (
    NULL,
    SELF,
    Class,
    External,
    Field,
    Function,
    Instance,
    Module,
    Namespace,
    Record,
    Signature,
    Tuple,
    Types,
    Union,
    Value,
    Variable,
    alternatives,
    is_open,
    substitute,
    union,
)
from stratagraph.semantic.units import Symbol, Unit, full_name
from stratagraph.semantic.world import World

Rule = Callable[[Unit, Any, int], Value | None]

MISSING: Any = object()
COMPARISONS = frozenset(("==", "!=", "<", ">", "<=", ">=", "===", "!=="))
MAX_ITEMS_TYPED = 4
_METHODS = {
    ex.Unknown: "eval_unknown",
    ex.Name: "eval_name",
    ex.TypeName: "eval_type_name",
    ex.DefinitionRef: "eval_definition",
    ex.ParameterRef: "eval_parameter",
    ex.TypeParameterRef: "eval_type_parameter",
    ex.This: "eval_this",
    ex.Super: "eval_super",
    ex.ModuleRef: "eval_module",
    ex.Member: "eval_member",
    ex.Call: "eval_call",
    ex.New: "eval_new",
    ex.Pair: "eval_pair",
    ex.Spread: "eval_spread",
    ex.Apply: "eval_apply",
    ex.Subscript: "eval_index",
    ex.Element: "eval_element",
    ex.Part: "eval_part",
    ex.Await: "eval_await",
    ex.Typed: "eval_typed",
    ex.Narrowed: "eval_narrowed",
    ex.Either: "eval_either",
    ex.String: "eval_string",
    ex.Concat: "eval_concat",
    ex.Literal: "eval_literal",
    ex.Binary: "eval_binary",
    ex.ListOf: "eval_list",
    ex.TupleOf: "eval_tuple",
    ex.RecordOf: "eval_record",
    ex.FunctionType: "eval_function_type",
    ex.Assign: "eval_assign",
    ex.Special: "eval_special",
}


class Evaluator(Hierarchy):
    """Each class of expression has a method `eval_...`, which gives its meaning or None."""

    # Names for `builtin`:
    string_type: ClassVar[str] = "string"
    boolean_type: ClassVar[str] = "boolean"
    list_type: ClassVar[str] = "Array"

    def __init__(self, world: World, language: Language) -> None:
        super().__init__(world, language)
        self._rules: list[Rule] = [getattr(self, _METHODS[kind]) for kind in ex.KINDS]

    # What a language must say

    @hook
    @abstractmethod
    def eval_name(self, unit: Unit, expression: ex.Lookup, index: int) -> Value | None:
        """A name that is not local. Give it by `denote`, or as External if it is a library's."""

    @hook
    def eval_type_name(self, unit: Unit, expression: ex.Lookup, index: int) -> Value | None:
        """A name in a place where only a type can stand."""
        return self.eval_name(unit, expression, index)

    @hook
    def eval_module(self, unit: Unit, expression: ex.ModuleRef, index: int) -> Value | None:
        """A Module, a Namespace or an External."""
        return External(expression.specifier)

    @hook
    def module_member(self, module: Module | Namespace, name: str) -> Value | None:
        """The meaning of `module.name`."""
        return None

    @hook
    @remembered()
    def builtin(self, name: str) -> Value | None:
        """An object of a built-in type, from the stub `builtins` if it is there."""
        stub = self.world.library(self.language, "builtins")
        types = [s for s in stub.inside(f.FILE, name) if s.kind == f.TYPE] if stub else []
        return self.instance(self.settle(self.denote(types))) if types else External(name)

    @hook
    def generic(self, name: str, *arguments: Value | None) -> Value | None:
        """An object of a built-in generic type, such as a list of strings."""
        found = self.builtin(name)
        if type(found) is Instance:
            return Instance(found.symbol, arguments)
        return External(name, arguments)

    # The three ways to ask

    @final
    def meaning(self, unit: Unit, index: int) -> Value | None:
        """What an expression names. A member stays a Field."""
        known = self.memory.expressions
        key = unit.base + index
        found: Value | None = known.get(key, MISSING)
        if found is MISSING:
            known[key] = None  # what an expression that needs itself gets
            expression, rules = unit.expressions[index], self._rules
            if unit.package is not self.package:
                rules = self.world.resolver_of(unit.language)._rules
            found = known[key] = rules[expression.number](unit, expression, index)
        return found

    @final
    def value(self, unit: Unit, index: int) -> Value | None:
        found: Value | None = self.memory.expressions.get(unit.base + index, MISSING)
        if found is MISSING:
            found = self.meaning(unit, index)
        return self.settle(found) if (type(found) is Field or type(found) is Union) else found

    @hook
    def type_at(self, unit: Unit, index: int) -> Value | None:
        """An object of the type that the expression names."""
        return self.instance(self.value(unit, index)) if index else None

    @hook
    def instance(self, named: Value | None) -> Value | None:
        """An object of the type that a value names."""
        if type(named) is Class:
            return named.instance
        if type(named) is Union:
            return union([self.instance(each) for each in named.alternatives])
        if type(named) is Tuple:
            return Tuple(tuple([self.instance(item) for item in named.items]))
        return named if type(named) is External or named is NULL else None

    @hook
    def settle(self, found: Value | None) -> Value | None:
        """A Field's value."""
        if type(found) is Field:
            declared = self.type_of(found.symbol)
            if found.this is None or not is_open(declared):
                return declared
            return substitute(declared, self.receiver_bindings(found.this, found.symbol))
        if type(found) is Union:
            return union([self.settle(each) for each in found.alternatives])
        return found

    # Symbols

    @hook
    def denote(self, symbols: Sequence[Symbol], this: Value | None = None) -> Value | None:
        """The meaning of a name that these definitions share. The first decides the kind."""
        if not symbols:
            return None
        first = symbols[0]
        kind = first.kind
        if kind == f.TYPE and first.form != "alias":
            return Class(Instance(self.parts(first)[0]))
        if kind != f.FUNCTION or first.form in ("property", "setter"):
            return Field(first, this)
        if len(symbols) == 1:
            return Function((first,), this)
        return Function(tuple([s for s in symbols if s.kind == f.FUNCTION]), this)

    @final
    @remembered()
    def type_of(self, symbol: Symbol) -> Value | None:
        """A member's value, a function's result, or the Class that an alias stands for."""
        return self.infer_type_of(symbol)

    @hook
    def infer_type_of(self, symbol: Symbol) -> Value | None:
        """What `type_of` remembers: the declared type, else that of the symbol's values."""
        unit = symbol.unit
        if symbol.kind == f.TYPE:
            return self.value(unit, symbol.type)
        if symbol.type:
            return self.type_at(unit, symbol.type)
        return union([self.value(unit, each) for each in symbol.values])

    # Members

    @hook
    def member(self, target: Value | None, name: str, this: Value | None = None) -> Value | None:
        """The meaning of `target.name`. `this` is the receiver, where it is not `target`."""
        if target is None:
            return None
        this = this or target
        if type(target) is Instance:
            return self.type_member(target.symbol, name, this, 0)
        if type(target) is External:
            return External(f"{target.name}.{name}", (), target.is_result)
        if type(target) is Module or type(target) is Namespace:
            return self.module_member(target, name)
        if type(target) is Class:
            return self.member(target.instance, name, this)
        if type(target) is Variable:
            return self.member(self.bound(target), name, this)
        if type(target) is Union:
            return union([self.member(each, name) for each in target.alternatives])
        if type(target) is Record:
            return self.record_member(target, name)
        return None

    @hook
    def type_member(
        self, symbol: Symbol, name: str, this: Value | None, first: int
    ) -> Value | None:
        """A member of a type, from its `first` ancestor on: 1 is for `super`."""
        if found := self.find_members(symbol, name, first):
            return self.denote(found, this)
        return self.foreign_member(symbol, name)

    @hook
    @remembered()
    def foreign_member(self, symbol: Symbol, name: str) -> Value | None:
        """A member that no known ancestor has may come from one whose source we lack."""
        for ancestor in self.ancestors(symbol):
            if type(ancestor) is External:
                return External(f"{ancestor.name}.{name}")
            if ancestor.symbol.unit.is_library:
                return External(f"{full_name(ancestor.symbol)}.{name}")
        return None

    @final
    @remembered()
    def record_member(self, record: Record, name: str) -> Value | None:
        unit = record.unit
        for index in reversed(ex.operands(unit.expressions[record.expression])):
            entry = unit.expressions[index]
            if type(entry) is ex.Pair and entry.name == name:
                return self.meaning(unit, entry.value)
            if type(entry) is ex.Spread:
                found = self.member(self.value(unit, entry.value), name)
                if found is not None and type(found) is not External:
                    return found
        return None

    @hook
    def arguments_as(self, value: Value | None, builtin: str) -> Types:
        """The type arguments of `value` seen as a built-in generic, such as `Iterable`."""
        base = self.builtin(builtin)
        if type(value) is Variable:
            value = self.bound(value)
        if type(value) is Instance and type(base) is Instance:
            seen = self.as_base(value, base.symbol)
            return seen.arguments if seen else ()
        return ()

    @hook
    def element(self, iterable: Value) -> Value | None:
        """What a loop over the value gives."""
        if type(iterable) is Tuple:
            return union(iterable.items)
        return next(iter(self.arguments_as(iterable, "Iterable")), None)

    @hook
    def indexed(self, target: Value, unit: Unit, key: int) -> Value | None:
        """The value of `target[key]`."""
        literal = unit.expressions[key]
        if type(target) is Tuple and type(literal) is ex.Literal and literal.text.isdecimal():
            return self.part(target, int(literal.text))
        return self.element(target)

    @hook
    def part(self, whole: Value, position: int) -> Value | None:
        """One position of a value that is taken apart."""
        if type(whole) is Tuple:
            return whole.items[position] if position < len(whole.items) else None
        return self.element(whole)

    @hook
    def awaited(self, pending: Value) -> Value | None:
        """The value of `await pending`."""
        return pending

    @hook
    def applied(self, generic: Value | None, arguments: Types) -> Value | None:
        """The meaning of `generic<arguments>`."""
        if type(generic) is Field and generic.symbol.kind == f.TYPE:
            return substitute(self.settle(generic), self.bind_arguments(generic.symbol, arguments))
        generic = self.settle(generic)
        if type(generic) is Class and type(generic.instance) is Instance:
            return Class(Instance(generic.instance.symbol, arguments))
        if type(generic) is Function:
            return Function(generic.symbols, generic.this, arguments)
        if type(generic) is External:
            return External(generic.name, arguments, generic.is_result)
        return generic

    # One method for each class of expression

    @final
    def eval_unknown(self, unit: Unit, expression: Expression, index: int) -> Value | None:
        return None

    @hook
    def eval_special(self, unit: Unit, expression: ex.Special, index: int) -> Value | None:
        return None

    @hook
    def eval_definition(self, unit: Unit, expression: ex.DefinitionRef, index: int) -> Value | None:
        return self.denote((unit.symbols[expression.definition],))

    @final
    def eval_type_parameter(
        self, unit: Unit, expression: ex.TypeParameterRef, index: int
    ) -> Value | None:
        symbol = unit.symbols[expression.definition]
        return Class(
            Variable(
                self.parts(symbol)[0] if symbol.kind == f.TYPE else symbol, expression.position
            )
        )

    @hook
    def eval_this(self, unit: Unit, expression: ex.This, index: int) -> Value | None:
        return self.own_instance(self.parts(unit.symbols[expression.definition])[0])

    @hook
    def eval_super(self, unit: Unit, expression: ex.Super, index: int) -> Value | None:
        return next(iter(self.bases(self.parts(unit.symbols[expression.definition])[0])), None)

    @hook
    def eval_member(self, unit: Unit, expression: ex.Member, index: int) -> Value | None:
        target = unit.expressions[expression.target]
        if type(target) is ex.Super:
            symbol = self.parts(unit.symbols[target.definition])[0]
            return self.type_member(symbol, expression.name, self.own_instance(symbol), 1)
        return self.member(self.value(unit, expression.target), expression.name)

    @final
    def eval_pair(self, unit: Unit, expression: ex.Pair, index: int) -> Value | None:
        return self.value(unit, expression.value)

    @final
    def eval_assign(self, unit: Unit, expression: ex.Assign, index: int) -> Value | None:
        return self.value(unit, expression.value)

    @hook
    def eval_apply(self, unit: Unit, expression: ex.Apply, index: int) -> Value | None:
        arguments = tuple([self.type_at(unit, each) for each in expression.arguments])
        return self.applied(self.meaning(unit, expression.generic), arguments)

    @hook
    def eval_index(self, unit: Unit, expression: ex.Subscript, index: int) -> Value | None:
        targets = alternatives(self.value(unit, expression.target))
        return union([self.indexed(each, unit, expression.key) for each in targets])

    @final
    def eval_element(self, unit: Unit, expression: ex.Element, index: int) -> Value | None:
        iterables = alternatives(self.value(unit, expression.iterable))
        return union([self.element(each) for each in iterables])

    @hook
    def eval_spread(self, unit: Unit, expression: ex.Spread, index: int) -> Value | None:
        iterables = alternatives(self.value(unit, expression.value))
        return union([self.element(each) for each in iterables])

    @final
    def eval_part(self, unit: Unit, expression: ex.Part, index: int) -> Value | None:
        wholes = alternatives(self.value(unit, expression.whole))
        return union([self.part(each, expression.position) for each in wholes])

    @final
    def eval_await(self, unit: Unit, expression: ex.Await, index: int) -> Value | None:
        return union(
            [self.awaited(each) for each in alternatives(self.value(unit, expression.value))]
        )

    @hook
    def eval_typed(self, unit: Unit, expression: ex.Typed, index: int) -> Value | None:
        return self.type_at(unit, expression.type)

    @hook
    def eval_narrowed(self, unit: Unit, expression: ex.Narrowed, index: int) -> Value | None:
        tested = self.type_at(unit, expression.type)
        kept = [
            known
            for known in alternatives(self.value(unit, expression.value))
            for wanted in alternatives(tested)
            if type(known) is Instance
            and type(wanted) is Instance
            and self.as_base(known, wanted.symbol)
        ]
        return union(kept) or tested

    @hook
    def eval_either(self, unit: Unit, expression: ex.Either, index: int) -> Value | None:
        return union([self.value(unit, each) for each in expression.alternatives])

    @hook
    def eval_string(self, unit: Unit, expression: Expression, index: int) -> Value | None:
        return self.builtin(self.string_type)

    @hook
    def eval_concat(self, unit: Unit, expression: Expression, index: int) -> Value | None:
        return self.builtin(self.string_type)

    @hook
    def eval_literal(self, unit: Unit, expression: ex.Literal, index: int) -> Value | None:
        """Two type names are special: "null", and "self" for the receiver's type."""
        if expression.type_name == "null":
            return NULL
        return Class(SELF) if expression.type_name == "self" else self.builtin(expression.type_name)

    @hook
    def eval_binary(self, unit: Unit, expression: ex.Binary, index: int) -> Value | None:
        if expression.operator in COMPARISONS:
            return self.builtin(self.boolean_type)
        if expression.operator == "+":
            right = self.value(unit, expression.right)
            if right == self.builtin(self.string_type):
                return right
        return self.value(unit, expression.left)

    @hook
    def eval_list(self, unit: Unit, expression: ex.ListOf, index: int) -> Value | None:
        items = [self.value(unit, each) for each in expression.items[:MAX_ITEMS_TYPED]]
        return self.generic(self.list_type, union(items))

    @hook
    def eval_tuple(self, unit: Unit, expression: ex.TupleOf, index: int) -> Value | None:
        return Tuple(tuple([self.value(unit, each) for each in expression.items]))

    @hook
    def eval_record(self, unit: Unit, expression: ex.RecordOf, index: int) -> Value | None:
        return Record(unit, index)

    @final
    def eval_function_type(
        self, unit: Unit, expression: ex.FunctionType, index: int
    ) -> Value | None:
        result = self.type_at(unit, expression.result)
        parameters = [self.type_at(unit, each) for each in expression.parameters]
        return Class(Signature(tuple(parameters), result))
