"""Attributes of objects and classes, and the types of members, results and parameters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import cast

from stratagraph.languages.python import forms
from stratagraph.languages.python.protocols import Protocols
from stratagraph.languages.python.typing_forms import library_name
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.types.values import (
    NULL,
    SELF,
    Bindings,
    Class,
    External,
    Field,
    Instance,
    Module,
    Tuple,
    Types,
    Value,
    Variable,
    alternatives,
    substitute,
    union,
)
from stratagraph.semantic.units import Symbol, Unit

_UNSEEN = forms.REPLACED | f.HIDDEN


class Attributes(Protocols):
    def member(self, target: Value | None, name: str, this: Value | None = None) -> Value | None:
        if type(target) is Instance:
            return self.type_member(target.symbol, name, this or target, 0)
        if target is None:
            return None
        if type(target) is Module:
            return self.module_member(target, name)
        if type(target) is External and not target.is_result:
            return self.library_member(target.name, name)
        if type(target) is Tuple:
            return External(f"tuple.{name}")
        found = super().member(target, name, this)
        if (
            type(target) is Class
            and (found is None or type(found) is External)
            and type(target.instance) is Instance
        ):
            return self.member(self.metaclass(target.instance.symbol), name) or found
        return found

    @remembered()
    def metaclass(self, symbol: Symbol) -> Instance | None:
        for ancestor in self.ancestors(symbol):
            if type(ancestor) is Instance:
                unit = ancestor.symbol.unit
                for keyword in ancestor.symbol.values:
                    pair = unit.expressions[keyword]
                    if type(pair) is ex.Pair and pair.name == "metaclass":
                        found = self.type_at(unit, keyword)
                        return found if type(found) is Instance else None
        return None

    def own_members(self, symbol: Symbol, name: str) -> list[Symbol]:
        found = symbol.unit.inside(symbol.index, name)
        return [each for each in found if not each.flags & _UNSEEN] if len(found) > 1 else found

    def type_member(
        self, symbol: Symbol, name: str, this: Value | None, first: int
    ) -> Value | None:
        found = self.find_members(symbol, name, first)
        if not found:
            return self.foreign_member(symbol, name)
        if found[0].flags & forms.ON_INSTANCE and not found[0].type:
            # `self.x = ...` defines nothing new where a base declares `x`, or has it as a property.
            found = (self.declaration(found[0]) or found[0],)
        return self.denote(found, this)

    @remembered()
    def declaration(self, member: Symbol) -> Symbol | None:
        """The annotated attribute or the property of that name, in the nearest base with one."""
        for inherited in self._inherited(member):
            if inherited.form == "property" or (inherited.kind == f.FIELD and inherited.type):
                return inherited
        return None

    def _inherited(self, member: Symbol) -> Iterator[Symbol]:
        owner = self.owner_of(member)
        if owner is None:
            return
        for ancestor in self.ancestors(owner)[1:]:
            if type(ancestor) is Instance:
                found = self.own_members(ancestor.symbol, member.name)
                if found:
                    yield found[0]

    def overridden(self, method: Symbol) -> Iterator[Symbol]:
        # Most methods have no namesake above them, which is quicker to see than to remember.
        return super().overridden(method) if any(self._inherited(method)) else iter(())

    def foreign_member(self, symbol: Symbol, name: str) -> Value | None:
        base = self._foreign_base(symbol) or ("object" if hasattr(type, name) else "")
        return External(f"{base}.{name}") if base else None

    @remembered(on_cycle="")
    def _foreign_base(self, symbol: Symbol) -> str:
        for ancestor in self.ancestors(symbol):
            if type(ancestor) is External:
                return ancestor.name
            if ancestor.symbol.unit.is_library:
                return library_name(ancestor.symbol)
        return ""

    def denote(self, symbols: Sequence[Symbol], this: Value | None = None) -> Value | None:
        if len(symbols) > 1 and symbols[0].form != "property":  # defined in several branches
            return union([self.denote((each,), this) for each in symbols])
        return super().denote(symbols, this)

    def settle(self, found: Value | None) -> Value | None:
        value = super().settle(found)
        if type(found) is Field and found.this is not None and type(value) is Instance:
            symbol = found.symbol
            if (
                symbol.kind == f.FIELD
                and not symbol.flags & forms.ON_INSTANCE
                and self.find_members(value.symbol, "__get__", 0)
            ):
                described = self.run_method(value, "__get__")
                on_class = type(found.this) is Class
                if on_class and value in alternatives(described):
                    return value
                return union([each for each in alternatives(described) if each != value])
        return value

    def eval_member(self, unit: Unit, expression: ex.Member, index: int) -> Value | None:
        target = unit.expressions[expression.target]
        if type(target) is not ex.Special and type(target) is not ex.Super:
            return self.member(self.value(unit, expression.target), expression.name)
        if ex.is_special(target, forms.SUPER_OF):
            after = self.type_at(unit, target.operands[0])
            if type(after) is not Instance:
                return None
            return self.type_member(
                after.symbol, expression.name, self.value(unit, target.operands[1]), 1
            )
        return super().eval_member(unit, expression, index)

    def eval_special(self, unit: Unit, expression: ex.Special, index: int) -> Value | None:
        tag, value = expression.tag, self.value(unit, expression.operands[0])
        if tag in (forms.CLS, forms.CLASS_OF):
            ours = [
                each
                for each in alternatives(value)
                if (type(each) is Instance or type(each) is Variable)
            ]
            return union([Class(each) for each in ours])
        if tag == forms.ENTERED:
            entered = union([self.entered(each) for each in alternatives(value)])
            return None if entered is None else Class(entered)
        if tag == forms.DICT:
            return self.generic("dict", value, self.value(unit, expression.operands[1]))
        if tag == forms.POSITIONAL and type(value) is Instance:
            if value.symbol.unit.is_library:
                return value
            position = int(cast(ex.Literal, unit.expressions[expression.operands[1]]).text)
            names = self._match_arguments(value.symbol)[position:]
            return self.settle(self.member(value, names[0])) if names else None
        return value if tag in (forms.CAST, forms.DEFAULTED) else None

    def _match_arguments(self, symbol: Symbol) -> list[str]:
        for listed in self.find_members(symbol, "__match_args__", 0):
            expressions = listed.unit.expressions
            displays = [expressions[each] for each in listed.values]
            items = [
                expressions[i] for each in displays if type(each) is ex.TupleOf for i in each.items
            ]
            return [item.text if type(item) is ex.String else "" for item in items]
        return [member.name for member in self.fields(symbol)]

    # The types of members, results and parameters

    def infer_type_of(self, symbol: Symbol) -> Value | None:
        if symbol.kind == f.FUNCTION:
            return self._returned(symbol)
        if symbol.kind == f.TYPE:
            return self.value(symbol.unit, symbol.type)
        if symbol.type_parameters:
            return Class(Variable(symbol))
        if symbol.type:
            declared = self.type_at(symbol.unit, symbol.type)
            if (
                declared is not None
                or ex.written_name(symbol.unit.expressions, symbol.type) == "Any"
            ):
                return declared
        owner = symbol.outer
        if owner is not None:
            if (
                owner.form == "enum"
                and not symbol.flags & forms.ON_INSTANCE
                and not symbol.name.startswith("_")
            ):
                return Instance(owner)
            declared_above = self.declaration(symbol)
            if (
                declared_above is not None
                and declared_above.kind == f.FIELD
                and (above := self.settle(Field(declared_above, self.own_instance(owner))))
                is not None
            ):
                return above
        found = union([self.value(symbol.unit, each) for each in symbol.values])
        if owner is not None and (found is None or found is NULL):
            inherited = next(self._inherited(symbol), None)
            if inherited is not None and inherited.kind == f.FIELD:
                return self.settle(Field(inherited, self.own_instance(owner)))
        return found

    def _returned(self, function: Symbol) -> Value | None:
        unit, flags = function.unit, function.flags
        if function.type:
            found = self.type_at(unit, function.type)
            if flags & forms.GENERATOR and type(found) is External:
                return found
        else:
            found = union([self._own_value(unit, each) for each in function.values])
            if flags & forms.GENERATOR:
                found = self.generic("AsyncGenerator" if flags & f.ASYNC else "Generator", found)
        if flags & forms.CONTEXT_MANAGER:
            items = [self.element(each) for each in alternatives(found)]
            return self.generic("ContextManager", union(items))
        if flags & f.ASYNC and not flags & forms.GENERATOR:
            return self.generic("Awaitable", found)
        return found

    def _own_value(self, unit: Unit, index: int) -> Value | None:
        """A method that returns `self` or `cls(...)` gives whatever it is called on."""
        expression = unit.expressions[index]
        if type(expression) is ex.Call:
            callee = unit.expressions[expression.callee]
            if type(callee) is ex.Special and callee.tag in (forms.CLS, forms.CLASS_OF):
                expression = unit.expressions[callee.operands[0]]
        return SELF if type(expression) is ex.This else self.value(unit, index)

    def bound(self, variable: Variable) -> Value | None:
        return None if variable is SELF else super().bound(variable)

    def bind_arguments(self, symbol: Symbol, arguments: Types) -> Bindings:
        """A type parameter that is given no argument takes its default."""
        if not self.type_variables(symbol):
            return {}
        bindings = super().bind_arguments(symbol, arguments)
        for variable in list(bindings)[len(arguments) :]:
            owner = variable.symbol
            if owner is not None and variable.position < len(owner.type_parameters):
                bound = owner.unit.expressions[owner.type_parameters[variable.position][1]]
                if ex.is_special(bound, forms.DEFAULTED):
                    default = self.type_at(owner.unit, bound.operands[1])
                    bindings[variable] = substitute(default, bindings)
        return bindings

    def eval_parameter(self, unit: Unit, expression: ex.ParameterRef, index: int) -> Value | None:
        function = unit.symbols[expression.function]
        parameter = function.parameters[expression.position]
        if parameter.flags & (f.KEYWORDS | f.VARIADIC):
            item = self.type_at(unit, parameter.type)
            if parameter.flags & f.VARIADIC:
                return self.generic("tuple", item)
            return self.generic("dict", self.builtin("str"), item)
        if (
            not parameter.type
            and function.form in ("method", "constructor")
            and (inherited := self._inherited_parameters(function).get(parameter.name)) is not None
        ):
            return inherited
        found = super().eval_parameter(unit, expression, index)
        if found is SELF and (owner := self.owner_of(function)) is not None:
            return self.own_instance(owner)
        return None if found is NULL else found

    @remembered(on_cycle={})
    def _inherited_parameters(self, method: Symbol) -> dict[str, Value | None]:
        """An override with no annotations has those of the method that it repeats."""
        above = next(self._inherited(method), None)
        names = [each.name for each in method.parameters]
        if above is None or [each.name for each in above.parameters] != names:
            return {}
        return dict(zip(names, self.parameter_types(above), strict=True))
