"""What loops, subscripts, operators, `await` and `with` give, through the special methods."""

from __future__ import annotations

from stratagraph.languages.python import forms
from stratagraph.languages.python.typing_forms import TypingForms
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import NOTHING
from stratagraph.semantic.types.expressions import MAX_ITEMS_TYPED
from stratagraph.semantic.types.values import (
    NULL,
    Bindings,
    Class,
    External,
    Field,
    Function,
    Instance,
    Tuple,
    Union,
    Value,
    Variable,
    alternatives,
    is_open,
    union,
)
from stratagraph.semantic.units import Symbol, Unit

_OPERATORS = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/": "truediv",
    "//": "floordiv",
    "%": "mod",
    "**": "pow",
    "@": "matmul",
    "&": "and",
    "|": "or",
    "^": "xor",
    "<<": "lshift",
    ">>": "rshift",
}
_SPECIAL_METHODS = {
    forms.ENTERED: "__enter__ __exit__",
    forms.ENTERED_ASYNC: "__aenter__ __aexit__",
    forms.LOOPED: "__iter__",
    forms.LOOPED_ASYNC: "__aiter__",
}
_ITERABLES = ("Iterable", "Iterator", "AsyncIterable", "AsyncIterator")


class Protocols(TypingForms):
    def run_method(
        self, receiver: Value | None, name: str, unit: Unit | None = None, *arguments: int
    ) -> Value | None:
        """What a special method returns. `unit` holds the arguments."""
        method = self.settle(self.member(receiver, name))
        if type(method) is not Function:
            return None
        return self.result(method, unit or method.symbols[0].unit, ex.Call(NOTHING, arguments))

    def special_methods(self, unit: Unit, index: int) -> list[list[Symbol]]:
        expression = unit.expressions[index]
        value = self.value(unit, _first_operand(expression))
        if type(value) is not Instance and type(value) is not Union:
            return []
        receivers = [
            each
            for each in alternatives(value)
            if type(each) is Instance and not each.symbol.unit.is_library
        ]
        if not receivers:
            return []
        if type(expression) is ex.Binary:
            names = [f"__{_OPERATORS.get(expression.operator)}__"]
        elif type(expression) is ex.Special:
            names = _SPECIAL_METHODS[expression.tag].split()
        else:
            names = ["__getitem__"]
        found = [[self.member(each, name) for each in receivers] for name in names]
        return [[m.symbols[0] for m in methods if type(m) is Function] for methods in found]

    def element(self, iterable: Value) -> Value | None:
        if type(iterable) is Tuple:
            return union(iterable.items)
        if type(iterable) is Class:
            members = iterable.instance
            return members if type(members) is Instance and members.symbol.form == "enum" else None
        if type(iterable) is External:
            return None
        for start, step in (("__iter__", "__next__"), ("__aiter__", "__anext__")):
            if (iterator := self.run_method(iterable, start)) is not None:
                items = [self.run_method(each, step) for each in alternatives(iterator)]
                if step == "__anext__":
                    items = [self.awaited(item) for item in items if item is not None]
                return union(items)
        return union(self._field_types(iterable)) or self.run_method(iterable, "__getitem__")

    def part(self, whole: Value, position: int) -> Value | None:
        items = whole.items if type(whole) is Tuple else self._field_types(whole)
        if not items:
            return self.element(whole)
        return items[position] if -len(items) <= position < len(items) else None

    def _field_types(self, value: Value) -> tuple[Value | None, ...]:
        """The items of a named tuple."""
        if type(value) is not Instance or not self._comes_from(value, "typing.NamedTuple"):
            return ()
        return tuple([self.settle(Field(each, value)) for each in self.fields(value.symbol)])

    def fields(self, symbol: Symbol) -> list[Symbol]:
        """The annotated attributes, in the order of a data class's constructor."""
        found = {
            member.name: member
            for ancestor in reversed(self.ancestors(symbol))
            if type(ancestor) is Instance
            for member in ancestor.symbol.unit.children(ancestor.symbol.index)
            if member.kind == f.FIELD and member.type and not member.flags & forms.ON_INSTANCE
            if ex.written_name(member.unit.expressions, member.type) != "ClassVar"
        }
        return list(found.values())

    def _comes_from(self, value: Instance, name: str) -> bool:
        ancestors = () if value.symbol.unit.is_library else self.ancestors(value.symbol)
        return any(type(each) is External and each.name == name for each in ancestors)

    def eval_index(self, unit: Unit, expression: ex.Subscript, index: int) -> Value | None:
        target = self.value(unit, expression.target)
        is_form = type(target) is External and target.name.startswith("typing.")
        if is_form or type(target) is Class:
            if type(target) is Class and (member := self.element(target)) is not None:
                return member
            key = unit.expressions[expression.key]
            given = key.items if type(key) is ex.TupleOf else (expression.key,)
            return self.apply(self.meaning(unit, expression.target), unit, given)
        return union([self.indexed(each, unit, expression.key) for each in alternatives(target)])

    def indexed(self, target: Value, unit: Unit, key: int) -> Value | None:
        literal = unit.expressions[key]
        if type(target) is External:
            return External(f"{target.name}.__getitem__", (), True)
        is_ours = type(target) is Instance and not target.symbol.unit.is_library
        if ex.is_literal(literal, "slice"):
            if type(target) is Tuple:
                return self.generic("tuple", union(target.items))
            if not is_ours:
                return target
        elif ex.is_literal(literal, "int") and literal.text.removeprefix("-").isdecimal():
            if type(target) is Tuple or self._field_types(target):
                return self.part(target, int(literal.text[:9]))
        elif (
            type(literal) is ex.String
            and type(target) is Instance
            and self._comes_from(target, "typing.TypedDict")
        ):
            return self.member(target, literal.text)
        if type(target) is Tuple:
            return union(target.items)
        return self.run_method(target, "__getitem__", unit, key)

    def awaited(self, pending: Value) -> Value | None:
        if type(pending) is External:
            # `Deferred[T]` and its like give their one argument.
            return pending.arguments[0] if len(pending.arguments) == 1 else pending
        if found := self.arguments_as(pending, "Awaitable"):
            return found[0]
        steps = self.arguments_as(self.run_method(pending, "__await__"), "Generator")
        return steps[2] if len(steps) > 2 else None

    def entered(self, manager: Value) -> Value | None:
        if type(manager) is External:
            return manager
        found = self.run_method(manager, "__enter__")
        if found is None and (pending := self.run_method(manager, "__aenter__")) is not None:
            return self.awaited(pending)
        # A manager that a library's class provides gives itself, as nearly all of them do.
        inherited = (self.member(manager, name) for name in ("__enter__", "__aenter__"))
        if found is None and all(type(each) is External for each in inherited):
            return manager
        return found

    def eval_binary(self, unit: Unit, expression: ex.Binary, index: int) -> Value | None:
        left, operator = self.value(unit, expression.left), expression.operator
        if type(left) is Instance and not left.symbol.unit.is_library:
            method = f"__{_OPERATORS.get(operator)}__"
            return self.run_method(left, method, unit, expression.right)
        if operator not in "+|":
            return left
        right = self.value(unit, expression.right)
        if operator == "|" and any(
            type(v) is Class for s in (left, right) for v in alternatives(s)
        ):
            return union((left, right))
        if type(left) is Tuple and type(right) is Tuple:
            return self.generic("tuple", union((*left.items, *right.items)))
        if (
            type(left) is Instance
            and type(right) is Instance
            and left.symbol is right.symbol
            and len(left.arguments) == len(right.arguments)
        ):
            pairs = zip(left.arguments, right.arguments, strict=True)
            return Instance(left.symbol, tuple([union(pair) for pair in pairs]))
        return None if left is NULL else left

    def eval_tuple(self, unit: Unit, expression: ex.TupleOf, index: int) -> Value | None:
        items = [self.value(unit, each) for each in expression.items]
        if any(type(unit.expressions[each]) is ex.Spread for each in expression.items):
            return self.generic("tuple", union(items))
        return Tuple(tuple(items))

    def eval_record(self, unit: Unit, expression: ex.RecordOf, index: int) -> Value | None:
        keys, values = [], []
        for each in expression.entries[:MAX_ITEMS_TYPED]:
            entry = unit.expressions[each]
            if type(entry) is ex.Pair:
                keys.append(self.builtin("str"))
                values.append(self.value(unit, each))
            elif type(entry) is ex.Spread:
                merged = self.arguments_as(self.value(unit, entry.value), "Mapping")
                if len(merged) == 2:
                    keys.append(merged[0])
                    values.append(merged[1])
        return self.generic("dict", union(keys), union(values))

    def unify(self, declared: Value | None, actual: Value | None, free: Bindings) -> None:
        """Anything that can be looped over is an `Iterable`, whatever its bases."""
        if (
            type(declared) is Instance
            and declared.symbol.name in _ITERABLES
            and declared.symbol.unit.is_library
            and is_open(declared)
        ):
            items = union([self.element(each) for each in alternatives(actual)])
            super().unify(declared.arguments[0], items, free)
            return
        if type(declared) is Class and type(actual) is Variable:
            actual = self.bound(actual)
        super().unify(declared, actual, free)


def _first_operand(expression: ex.Expression) -> int:
    if type(expression) is ex.Subscript:
        return expression.target
    return expression.left if type(expression) is ex.Binary else ex.operands(expression)[0]
