"""What the walkers of Java and Kotlin share."""

from __future__ import annotations

from collections.abc import Sequence
from types import ModuleType

from stratagraph.languages.java.forms import NESTED
from stratagraph.model import expressions as ex
from stratagraph.model.facts import FILE, NOTHING, TYPE, VARIADIC, Definition, Facts, Parameter
from stratagraph.syntax.static_walker import StaticWalker


class JvmWalker(StaticWalker):
    __slots__ = ("_callees",)

    def __init__(self, source: bytes, grammar_name: str, parts: tuple[ModuleType, ...]) -> None:
        super().__init__(source, grammar_name, parts)
        self._callees: dict[ex.Name | ex.Member, int] = {}

    def run(self) -> Facts[Definition]:
        facts = super().run()
        for each in self.definitions:
            if each.kind == TYPE and each.parent != FILE and each.name:
                self.publish(NESTED, each.name)
        return facts

    def callee(self, named: ex.Name | ex.Member) -> int:
        """As `intern`, but not shared with the field of the same name, which is another thing."""
        count = len(self.expressions)
        index = self._callees.setdefault(named, count)
        if index == count:
            self.expressions.append(named)
        return index

    def typed(self, declared: int, value: int = NOTHING) -> int:
        index = self.intern(ex.Typed(declared, value))
        if self.has_functions:
            self.give_context(value, index)
        return index

    def overload_of(self, parameters: Sequence[Parameter]) -> str:
        names = [self.spelled(p.type) + ("..." if p.flags & VARIADIC else "") for p in parameters]
        return f"({','.join(names)})"

    def spelled(self, index: int) -> str:
        """A type as the source names it, without its type arguments."""
        expression = self.expressions[index]
        if type(expression) is ex.TypeName:
            return expression.name
        if type(expression) is ex.Apply:
            return self.spelled(expression.generic)
        if type(expression) is ex.Member:
            return f"{self.spelled(expression.target)}.{expression.name}"
        if type(expression) is ex.TypeParameterRef:
            return self.definitions[expression.definition].type_parameters[expression.position][0]
        if type(expression) is ex.DefinitionRef:
            return self.definitions[expression.definition].name
        return "?"
