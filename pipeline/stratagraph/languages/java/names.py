"""Finds what a Java name means. Types, fields and methods each have their own namespace."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from os.path import commonpath

from stratagraph.languages.java import forms
from stratagraph.languages.java.members import Members
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.types.values import Class, External, Field, Function, Instance, Value
from stratagraph.semantic.units import Symbol, Unit, full_name

BOXES = {
    "boolean": "Boolean",
    "byte": "Byte",
    "short": "Short",
    "char": "Character",
    "int": "Integer",
    "long": "Long",
    "float": "Float",
    "double": "Double",
}
PRIMITIVES = {name: External(name) for name in (*BOXES, "void")}


class Names(Members):
    imports_follow_uses = True

    # Types

    def eval_type_name(self, unit: Unit, expression: ex.Lookup, index: int) -> Value | None:
        name = expression.name
        return PRIMITIVES.get(name) or self._type_in(unit, expression.scope, name) or External(name)

    def _type_in(self, unit: Unit, scope: int, name: str) -> Value | None:
        if scope != FILE and self.may_be_nested(name):
            for around in _types_around(unit, scope):
                if found := self._nested(around, name):
                    return found
        for index in unit.bound(name):
            return self.meaning(unit, index)
        return self._file_type(unit, name)

    def _nested(self, symbol: Symbol, name: str) -> Class | None:
        found = self.member_of_kind(symbol, name, f.TYPE)
        return Class(Instance(found)) if found else None

    @remembered()
    def _file_type(self, unit: Unit, name: str) -> Value | None:
        for symbol in unit.inside(FILE, name):
            if symbol.kind == f.TYPE:
                return Class(Instance(symbol))
        for holder in self._static_imports(unit, name):
            if type(holder) is External:
                return External(f"{holder.name}.{name}")
            if found := self._nested(holder.symbol, name):
                return found
        if declared := self.top_type(unit, unit.data()["package"], name):
            return declared
        for package in _specifiers(unit, forms.WILDCARDS):
            if declared := self.top_type(unit, package, name):
                return declared
        for key in (forms.WILDCARDS, forms.STATIC_IMPORT + forms.WILDCARDS):
            for holder in self._imported(unit, key) if unit.bound(key) else ():
                if type(holder) is Instance and (found := self._nested(holder.symbol, name)):
                    return found
        for module in _specifiers(unit, forms.MODULES):
            for package in self._exported(module):
                if declared := self.top_type(unit, package, name):
                    return declared
        return self.top_type(unit, "java.lang", name)

    @remembered(on_cycle=())
    def _exported(self, module: str) -> Sequence[str]:
        """The packages that `import module` brings in."""
        packages = self.world.names_in(self.family, forms.EXPORTS + module)
        for required in self.world.names_in(self.family, forms.REQUIRES + module):
            packages += self._exported(required)
        return packages or forms.usual_exports(module)

    @remembered(on_cycle=())
    def _imported(self, unit: Unit, key: str) -> tuple[Instance | External, ...]:
        holders = [self.type_at(unit, index) for index in unit.bound(key)]
        return tuple(
            [each for each in holders if (type(each) is Instance or type(each) is External)]
        )

    def top_type(self, unit: Unit, package: str, name: str) -> Value | None:
        found = self.declared(unit, package, name)
        if len(found) > 1:  # one name in several source sets: the nearest is meant
            found = [max(found, key=lambda s: _nearness(unit, s.unit))]
        if not found and package.startswith("java."):
            stub = self.world.library(
                self.language, "builtins" if package == "java.lang" else package
            )
            found = stub.inside(FILE, name) if stub else []
        return Class(Instance(found[0])) if found else None

    def declared(self, unit: Unit, package: str, name: str) -> Sequence[Symbol]:
        """The definitions of that package and name that a file can see."""
        if unit.is_library or not self.world.is_published(self.family, package, name):
            return ()
        return self._declared(self.world.viewer(unit), package, name)

    @remembered()
    def _declared(self, viewer: Unit, package: str, name: str) -> Sequence[Symbol]:
        return self.world.declared(viewer, package, name)

    def eval_module(self, unit: Unit, expression: ex.ModuleRef, index: int) -> Value | None:
        """The type that an import names."""
        path = expression.specifier
        holder, _, name = path.rpartition(".")
        if found := self.top_type(unit, holder, name):
            return found
        if holder and not holder.islower():
            outer = self.instance(self.eval_module(unit, ex.ModuleRef(holder), index))
            if type(outer) is Instance and (found := self._nested(outer.symbol, name)):
                return found
        return External(path)

    def imported_units(self, unit: Unit, index: int) -> Iterator[Unit]:
        found = self.type_at(unit, index)
        if type(found) is Instance:
            yield found.symbol.unit

    # Members

    def callee(self, unit: Unit, index: int) -> Value | None:
        """The methods that a call's first operand names."""
        expression = unit.expressions[index]
        if type(expression) is ex.Member:
            return self.method(self.value(unit, expression.target), expression.name)
        if type(expression) is ex.Name:
            return self._method_in(unit, expression.scope, expression.name)
        if type(expression) is ex.Apply:
            arguments = tuple([self.type_at(unit, each) for each in expression.arguments])
            return self.applied(self.callee(unit, expression.generic), arguments)
        return self.value(unit, index)

    def eval_super(self, unit: Unit, expression: ex.Super, index: int) -> Value | None:
        base = super().eval_super(unit, expression, index)
        is_interface = type(base) is Instance and base.symbol.form == "interface"
        return self.builtin("Object") if base is None or is_interface else base

    def eval_member(self, unit: Unit, expression: ex.Member, index: int) -> Value | None:
        target, name = self.value(unit, expression.target), expression.name
        if type(target) is External:
            if not name.islower() and (found := self.top_type(unit, target.name, name)):
                return found
            is_type = _names_type(unit, index) or (_is_type_name(name) and name != "length")
            return External(f"{target.name}.{name}", (), not is_type)
        for each in self.receivers(target):
            if type(each) is not Instance:
                continue
            if not (type(target) is Class and _names_type(unit, index)) and (
                field := self.member_of_kind(each.symbol, name, f.FIELD)
            ):
                return Field(field, each)
            if nested := self._nested(each.symbol, name):
                return nested
            if guest := self.guest_member(each, name, is_called=False):
                return guest
            if isinstance(foreign := self.foreign_member(each.symbol, name), External):
                return External(foreign.name, (), not _is_type_name(name))
        return None

    # Simple names

    def eval_name(self, unit: Unit, expression: ex.Lookup, index: int) -> Value | None:
        name, scope = expression.name, expression.scope
        for around in _types_around(unit, scope):
            if field := self.member_of_kind(around, name, f.FIELD):
                return Field(field, self.own_instance(around))
        for key in (name, forms.WILDCARDS):
            for holder in self._static_imports(unit, key):
                if type(holder) is Instance:
                    if field := self.member_of_kind(holder.symbol, name, f.FIELD):
                        return Field(field)
                elif key == name:
                    return External(f"{holder.name}.{name}", (), not _is_type_name(name))
        if found := self._type_in(unit, scope, name):
            return found
        return External(name, (), not _is_type_name(name))

    def _static_imports(self, unit: Unit, name: str) -> tuple[Instance | External, ...]:
        key = forms.STATIC_IMPORT + name
        return self._imported(unit, key) if unit.bound(key) else ()

    @remembered()
    def _method_in(self, unit: Unit, scope: int, name: str) -> Value | None:
        """The innermost type with a method of that name hides the others, whatever the arity."""
        for around in _types_around(unit, scope):
            if found := self.methods(around, name):
                return Function(found, self.own_instance(around))
            if around.bases and (guest := self.guest_member(Instance(around), name, True)):
                return guest
        if found := tuple([s for s in unit.inside(FILE, name) if s.kind == f.FUNCTION]):
            return Function(found)
        for key in (name, forms.WILDCARDS):
            holders = self._static_imports(unit, key)
            imported = [
                method
                for holder in holders
                if type(holder) is Instance
                for method in self.methods(holder.symbol, name)
                if method.flags & f.STATIC
            ]
            if imported:
                return Function(tuple(dict.fromkeys(imported)))
            for holder in holders:
                if type(holder) is Instance and (guest := self.guest_member(holder, name, True)):
                    return guest
            if holders and key == name:
                first = holders[0]
                owner = first.name if type(first) is External else full_name(first.symbol)
                return External(f"{owner}.{name}")
        if self._static_imports(unit, forms.WILDCARDS):
            return External(name)
        inherited = (self.foreign_member(each, name) for each in _types_around(unit, scope))
        return next(filter(None, inherited), None)


def _types_around(unit: Unit, scope: int) -> list[Symbol]:
    found = []
    around = None if scope == FILE else unit.symbols[scope]
    while around is not None:
        if around.kind == f.TYPE:
            found.append(around)
        around = around.outer
    return found


def _names_type(unit: Unit, index: int) -> bool:
    """Whether a chain of members stands where only a type can."""
    return type(ex.leftmost(unit.expressions, index)) is ex.TypeName


def _specifiers(unit: Unit, key: str) -> list[str]:
    imports = [unit.expressions[index] for index in unit.bound(key)]
    return [each.specifier for each in imports if type(each) is ex.ModuleRef]


def _is_type_name(name: str) -> bool:
    """By convention, which is all there is to go on for a library's names."""
    return name[:1].isupper() and not name.isupper()


def _nearness(viewer: Unit, other: Unit) -> tuple[bool, int]:
    return other.project is viewer.project, len(commonpath((viewer.path, other.path)))
