"""What the walkers of Java, C# and Go share: in these languages a local keeps its declared type."""

from __future__ import annotations

from collections.abc import Iterable
from types import ModuleType
from typing import ClassVar

from tree_sitter import Node

from stratagraph.model import expressions as ex
from stratagraph.model.facts import NOTHING
from stratagraph.syntax.grammar_ids import grammar_ids
from stratagraph.syntax.lowering import Lowering


class StaticWalker(Lowering):
    __slots__ = ("fields",)

    trivia: ClassVar[frozenset[int]]  # the kinds of node that may stand anywhere, such as comments
    type_of_tag: ClassVar[str]  # of the Special that stands for the type of a value

    def __init__(self, source: bytes, grammar_name: str, parts: tuple[ModuleType, ...]) -> None:
        super().__init__(source, grammar_name, parts)
        self.fields = grammar_ids(grammar_name).field
        self.has_functions = False

    def parts(self, node: Node | None) -> list[Node]:
        """A node's named children, without comments."""
        if node is None:
            return []
        trivia = self.trivia
        return [child for child in node.named_children if child.kind_id not in trivia]

    def lower_all(self, node: Node | None) -> list[int]:
        """The value of each of a node's parts."""
        values = []
        if node is not None:
            handlers, trivia = self.handlers, self.trivia
            for child in node.named_children:
                kind = child.kind_id
                if kind not in trivia:
                    values.append(handlers[kind](self, child))
        return values

    def lower_inner(self, node: Node) -> int:
        """The one expression or type that a node wraps."""
        value = NOTHING
        for child in node.named_children:
            value = self.handlers[child.kind_id](self, child) or value
        return value

    def lower_each(self, nodes: Iterable[Node]) -> int:
        for node in nodes:
            self.handlers[node.kind_id](self, node)
        return NOTHING

    def members(self, target: int, names: str, at: Node) -> int:
        """`target.names`, where those may be dotted, with a site for each name but the last."""
        if "." in names:
            *inner, names = names.split(".")
            for name in inner:
                target = self.read(self.intern(ex.Member(target, name)), at)
        return self.intern(ex.Member(target, names))

    def special(self, tag: str, *operands: int) -> int:
        return self.intern(ex.Special(tag, operands))

    def typed(self, declared: int, value: int = NOTHING) -> int:
        return self.intern(ex.Typed(declared, value))

    def type_of(self, value: int) -> int:
        expression = self.expressions[value]
        if type(expression) is ex.Typed and expression.type:
            return expression.type
        return self.special(self.type_of_tag, value)

    def reassign(self, name: str, value: int) -> int:
        """Give a local a new value, with the type that it was declared with."""
        value = self.typed(self.type_of(self.locals[name]), value)
        self.assign(name, value)
        return value

    def define_lambda(self, node: Node) -> int:
        self.has_functions = True
        return super().define_lambda(node)
