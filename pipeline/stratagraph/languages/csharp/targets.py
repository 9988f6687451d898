"""What a C# member access names, what a call runs, and what it gives."""

from __future__ import annotations

import re
from collections.abc import Sequence

from stratagraph.languages.csharp import model as m
from stratagraph.languages.csharp.calls import Calls, one_of_library
from stratagraph.languages.csharp.conversions import Labels, library_name, underlying
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.types.values import (
    Bindings,
    Class,
    External,
    Field,
    Function,
    Instance,
    Namespace,
    Signature,
    Types,
    Value,
    Variable,
    alternatives,
    substitute,
)
from stratagraph.semantic.units import Symbol, Unit, full_name

# Methods of common libraries that give an object of their one type argument.
_GIVE_ARGUMENT = re.compile(
    r"Get(?:Required)?(?:Keyed)?Service|Get(?:Value|Component)?|Create(?:Instance)?|Resolve|Map"
    r"|Deserialize(?:Object)?|ToObject|For|Of|Any|As|Is(?:Any|Type|AssignableFrom)?|Throws"
)
_GIVE_TASK_OF_ARGUMENT = frozenset(("GetFromJsonAsync", "ReadFromJsonAsync", "DeserializeAsync"))


# Those that hand a lambda an object of their type argument, or of their receiver's.
_PASS_ARGUMENT = frozenset(
    {"HasKey", "HasIndex", "HasOne", "HasMany", "OwnsOne", "OwnsMany", "Property", "Ignore"}
    | {"HasQueryFilter", "RuleFor", "RuleForEach", "Configure", "PostConfigure", "Is", "Callback"}
)


class Targets(Calls):
    # Members

    def eval_member(self, unit: Unit, expression: ex.Member, index: int) -> Value | None:
        found = self.select(unit, expression, 0)
        if (found is None or type(found) is External) and self.is_listed(
            m.EXTENSIONS, m.PROPERTIES
        ):
            return self.extension_property(unit, expression, index) or found
        return found

    def extension_property(self, unit: Unit, access: ex.Member, index: int) -> Field | None:
        """It is chosen as a method with no arguments would be."""
        receiver = self.value(unit, access.target)
        if receiver is None or type(receiver) is Namespace:
            return None
        found = self.own_extension(receiver, access.name, (), unit, ex.Call(index), f.FIELD)
        return Field(found.symbols[0], found.this) if found else None

    def settle(self, found: Value | None) -> Value | None:
        if type(found) is not Field or not found.symbol.type_parameters:
            return super().settle(found)
        # A property of an `extension<T>` block, whose receiver tells what `T` is.
        free: Bindings = dict.fromkeys(self.type_variables(found.symbol))
        for extended in self.parameter_types(found.symbol)[:1]:
            self.unify(extended, found.this, free)
        return substitute(self.type_of(found.symbol), free)

    def select(self, unit: Unit, expression: ex.Member, arity: int) -> Value | None:
        """The meaning of a Member that is given that many type arguments."""
        target, name = expression.target, expression.name
        left = unit.expressions[target]
        if type(left) is ex.Super:
            symbol = self.parts(unit.symbols[left.definition])[0]
            found = self.visible_members(symbol, name, arity, unit, 1)
            return self.denote(found, self.own_instance(symbol)) or self.foreign_member(
                symbol, name
            )
        receiver = self.value(unit, target)
        if type(receiver) is Namespace:
            return self.module_member(receiver, name, arity)
        if type(receiver) is External:
            is_type = type(ex.leftmost(unit.expressions, target)) in (ex.TypeName, ex.ModuleRef)
            if is_type or receiver.name.partition(".")[0] == "System":
                named = self.outside_type(receiver.name, name, arity)
                if is_type or type(named) is Class:
                    return named
            return External(f"{receiver.name}.{name}", receiver.arguments, True)
        return self.member_of(receiver, name, arity, unit)

    def member_of(self, receiver: Value | None, name: str, arity: int, unit: Unit) -> Value | None:
        instance = receiver.instance if type(receiver) is Class else receiver
        if type(instance) is Instance:
            if found := self.visible_members(instance.symbol, name, arity, unit):
                return self.denote(found, receiver)
            if (plain := underlying(instance)) is not instance:  # after `?.`
                return self.member_of(plain, name, arity, unit)
            if instance.arguments and isinstance(labels := instance.arguments[-1], Labels):
                for position, label in enumerate(labels.names):
                    if name in (label, f"Item{position + 1}"):
                        return instance.arguments[position]
            return self.foreign_member(instance.symbol, name)
        if type(instance) is Variable:
            bounds = (*alternatives(self.bound(instance)), self.root)
            each = [self.member_of(bound, name, arity, unit) for bound in bounds]
            return next((one for one in each if not isinstance(one, External | None)), each[0])
        if type(instance) is External:
            return External(f"{instance.name}.{name}", instance.arguments, True)
        return self.settle(self.member(receiver, name))

    def foreign_member(self, symbol: Symbol, name: str) -> Value | None:
        base = self.foreign_base(symbol)
        return base and External(f"{base.name}.{name}", base.arguments, True)

    @remembered()
    def foreign_base(self, symbol: Symbol) -> External | None:
        """The nearest type of a library that may give this one members that are not known."""
        for ancestor in self.ancestors(symbol):
            if type(ancestor) is External:
                return ancestor
            if ancestor.symbol.unit.is_library:
                return External(full_name(ancestor.symbol), ancestor.arguments)
        return None

    def denote(self, symbols: Sequence[Symbol], this: Value | None = None) -> Value | None:
        if symbols and symbols[0].kind == f.FIELD:
            return Field(symbols[0], this)
        return super().denote(symbols, this)

    def eval_apply(self, unit: Unit, expression: ex.Apply, index: int) -> Value | None:
        arguments = tuple([self.type_at(unit, each) for each in expression.arguments])
        generic = unit.expressions[expression.generic]
        if type(generic) is ex.Name or type(generic) is ex.TypeName:
            return self.applied(self.look_up(unit, generic, len(arguments)), arguments)
        if type(generic) is ex.Member:
            return self.applied(self.select(unit, generic, len(arguments)), arguments)
        return self.applied(self.meaning(unit, expression.generic), arguments)

    # Calls

    def find_target(self, unit: Unit, call: ex.Invocation) -> Value | None:
        if type(call) is ex.New:
            return self.created(unit, call)
        callee, given = ex.split_apply(unit.expressions, call.callee)
        if type(callee) is ex.TypeName and not given:
            attribute = self.attribute_type(unit, call.callee)
            if type(attribute) is Class:
                return attribute
        found = self.value(unit, call.callee)
        arguments = tuple([self.type_at(unit, each) for each in given]) if given else ()
        if type(callee) is ex.Member:
            return self.method_target(found, callee, arguments, unit, call)
        if type(callee) is ex.Name and type(found) is not Function and not self.signature_of(found):
            return self.inherited_target(unit, callee, arguments)
        if type(found) is Function and type(callee) is ex.Name:
            if chosen := self.fitting(found, unit, call):
                return chosen
            if foreign := self.unknown_base_member(found.this, callee.name):
                return foreign
        return self.callable(found, unit, call)

    def attribute_type(self, unit: Unit, index: int) -> Value | None:
        """`[Tag]` means `TagAttribute`, where there is one."""
        name, given = ex.split_apply(unit.expressions, index)
        found = None
        if type(name) is ex.TypeName:
            found = self.look_up(unit, ex.TypeName(f"{name.name}Attribute", name.scope), len(given))
        elif type(name) is ex.Member:
            found = self.select(unit, ex.Member(name.target, f"{name.name}Attribute"), len(given))
        if type(found) is Class:
            return found
        found = self.meaning(unit, index)
        instance = self.instance(found)
        is_plain = type(instance) is Instance and not self.bases(instance.symbol)
        return None if is_plain else found

    def method_target(
        self,
        found: Value | None,
        callee: ex.Member,
        arguments: Types,
        unit: Unit,
        call: ex.Invocation,
    ) -> Value | None:
        name = callee.name
        if type(found) is Function:
            if chosen := self.fitting(found, unit, call):
                return chosen
        elif signature := self.signature_of(found):
            return signature
        receiver = self.value(unit, callee.target)
        if receiver is None:
            return None
        if type(receiver) is not Namespace:
            extension = self.extension(receiver, name, arguments, unit, call)
            if extension is None and (plain := underlying(receiver)) and plain is not receiver:
                extension = self.extension(plain, name, arguments, unit, call)
            if extension:
                return extension
        if type(found) is Function:
            return self.unknown_base_member(receiver, name) or self.callable(found, unit, call)
        if type(found) is External:
            kept = found.arguments if name in _PASS_ARGUMENT else ()
            return External(found.name, arguments or kept, True) if found.is_result else found
        is_known = type(receiver) is Instance or type(receiver) is Variable
        return External(name, arguments, True) if is_known else None

    def fitting(self, function: Function, unit: Unit, call: ex.Invocation) -> Function | None:
        """The best of a type's own methods, unless none applies."""
        shaped = self.shaped(function, unit, call)
        if not shaped:
            return None
        if len(shaped) < len(function.symbols):
            function = Function(tuple(shaped), function.this, function.arguments)
        if len(shaped) == 1 and not self.has_rival(function, unit):
            return function
        chosen = one_of_library(self.best(self.applicable(function, unit, shaped), unit))
        return Function(chosen, function.this, function.arguments) if chosen else None

    def has_rival(self, function: Function, unit: Unit) -> bool:
        """Whether the call could be of something else, if its arguments' types do not fit."""
        symbol = function.symbols[0]
        if self.is_listed(m.EXTENSIONS, symbol.name):
            return True
        return not symbol.unit.is_library and bool(self.unknown_base_member(function.this, ""))

    def unknown_base_member(self, receiver: Value | None, name: str) -> Value | None:
        instance = receiver.instance if type(receiver) is Class else receiver
        return self.foreign_member(instance.symbol, name) if type(instance) is Instance else None

    def inherited_target(self, unit: Unit, callee: ex.Name, arguments: Types) -> Value | None:
        """A simple name that is called, where the nearest thing of that name cannot be."""
        name, scope = callee.name, callee.scope
        named = self.look_up(unit, callee, len(arguments))
        if type(named) is Field:
            return self.settle(named) if isinstance(self.settle(named), External) else None
        if scope != f.FILE and unit.symbols[scope].name:
            found = self.foreign_member(self.parts(unit.symbols[scope])[0], name)
            if type(found) is External:
                kept = found.arguments if name in _PASS_ARGUMENT else ()
                return External(found.name, arguments or kept, True)
        return External(name, arguments, True)

    def created(self, unit: Unit, call: ex.Invocation) -> Value | None:
        """A type, and of a partial one the part that declares the constructor."""
        instance = underlying(self.type_at(unit, call.callee))
        if type(instance) is not Instance:
            return Class(instance) if type(instance) is Variable else instance
        if len(self.parts(instance.symbol)) > 1:
            constructor = self.constructor(instance, unit, call)
            if constructor and (part := constructor.symbols[0].outer):
                return Class(Instance(part, instance.arguments))
        return Class(instance)

    def constructor(self, instance: Instance, unit: Unit, call: ex.Invocation) -> Function | None:
        symbol = self.parts(instance.symbol)[0]
        found = tuple(
            [
                each
                for part in self.parts(symbol)
                for each in part.unit.inside(part.index, symbol.name)
                if each.form == "constructor" and not each.flags & f.STATIC
            ]
        )
        function = Function(found, Instance(symbol, instance.arguments))
        return self.choose(function, unit, call) if found[1:] else function if found else None

    def constructed(self, instance: Value, unit: Unit, call: ex.Invocation) -> Value | None:
        if type(instance) is Instance:
            return Instance(self.parts(instance.symbol)[0], instance.arguments)
        return instance

    def result(self, target: Value, unit: Unit, call: ex.Invocation) -> Value | None:
        if type(target) is External and type(call) is ex.Call and len(target.arguments) == 1:
            name = target.name.rpartition(".")[2]
            if name in ("HasOne", "HasMany", "OwnsOne", "OwnsMany"):  # they lead to another entity
                return External(target.name, (), True)
            if _GIVE_ARGUMENT.fullmatch(name):
                return target.arguments[0]
            if name in _GIVE_TASK_OF_ARGUMENT:
                return self.generic("Task", target.arguments[0])
        return super().result(target, unit, call)

    def function_result(
        self, function: Function, symbol: Symbol, unit: Unit, call: ex.Invocation
    ) -> Value | None:
        found = super().function_result(function, symbol, unit, call)
        if type(found) is Instance and symbol.unit.is_library and found.arguments:
            name = found.symbol.name
            if name.endswith("Enumerable") and self.arguments_as(function.this, "IQueryable"):
                if symbol.name != "AsEnumerable" and name != "IAsyncEnumerable":
                    return self.generic(name.replace("Enumerable", "Queryable"), *found.arguments)
            elif symbol.name == "Run" and library_name(found.arguments[0]) == "Task":
                return found.arguments[0]
        return found

    def expected_argument(self, unit: Unit, index: int, argument: int) -> Value | None:
        target = self.target(unit, index)
        if type(target) is Class and self.signature_of(target.instance):
            return target.instance  # `new Action(...)`
        if type(target) is External and target.arguments:
            name = target.name.rpartition(".")[2]
            if name in _PASS_ARGUMENT:
                return Signature(target.arguments, None)
            if name == "Entity":
                return Signature((External(f"{target.name}.<0>", target.arguments, True),), None)
        return super().expected_argument(unit, index, argument)
