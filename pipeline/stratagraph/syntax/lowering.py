"""The base of every language's walker: one pruned pass from a syntax tree to facts."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache
from types import ModuleType
from typing import Any

from tree_sitter import Node

from stratagraph.model import expressions as ex
from stratagraph.model.facts import (
    CALLED,
    FILE,
    FUNCTION,
    HIDDEN,
    IMPORTED,
    IMPORTED_LATER,
    NOTHING,
    READ,
    WRITTEN,
    Definition,
    Facts,
    Parameter,
)
from stratagraph.model.gaps import note_gap
from stratagraph.syntax.flow import Flow, Suspended
from stratagraph.syntax.literals import without_literals
from stratagraph.syntax.parsing import first_error, grammar, parse
from stratagraph.syntax.scopes import Outcome, Scopes

Handler = Callable[[Any, Node], int]

MAX_SIGNATURE = 400
MAX_STRING = 200_000
NODE_KINDS = 65_536  # ERROR has the last id
# A mark or four digits. It starts with one set of characters, which `re` looks for quickest.
_MAY_HAVE_LITERALS = re.compile(rb"[\"'`#/%~0-9](?:(?<!\d)|\d{3})").search


class Lowering(Scopes):
    """A function `on_<node kind>(walker, node)` handles that kind, and returns its expression.

    A language's subclass holds its state, and the handlers stand in the modules that it passes as
    `parts`, or are its methods. A node with no handler is descended into. Hot handlers may skip
    `lower` and dispatch for themselves: `walker.handlers[child.kind_id](walker, child)`.
    """

    __slots__ = (
        "current", "definitions", "facts", "flow", "grammar_name", "handlers", "has_functions",
        "owner", "scope", "seen", "sites", "source", "tree",
    )  # fmt: skip

    def __init__(
        self, source: bytes, grammar_name: str, parts: tuple[ModuleType, ...] = ()
    ) -> None:
        super().__init__()
        self.source = source  # UTF-8
        self.grammar_name = grammar_name
        self.tree: tuple[bytes, Node] | None = None  # a source, and the root of its syntax tree
        walker: type = type(self)
        self.handlers = _handlers((walker, *parts), grammar_name)
        self.definitions: list[Definition] = []
        self.facts: Facts[Definition] = Facts(self.definitions, self.expressions)
        self.current = FILE  # the innermost definition, hidden or not
        self.owner = FILE  # the symbol that the edges made here start from
        self.scope = FILE  # where the language starts to look for a name that is not local
        self.has_functions = True  # a walker that tracks this saves the search for lambdas
        self.sites: list[int] = []
        self.seen: set[tuple[int, int]] = set()
        self.flow = Flow(self)

    def run(self) -> Facts[Definition]:
        root = self.parse()
        self.tree = self.source, root
        if root.has_error:
            self.facts.problem = f"partly parsed: syntax error at line {first_error(root)}"
        try:
            self.lower(root)
            self.flow.choices.separate_paths()
        except RecursionError:
            self.facts.problem = "partly parsed: nested too deeply"
        del self.flow  # it refers back to this walker, which could then not be freed at once
        self.facts.set_sites(self.sites)
        return self.facts

    def parse(self) -> Node:
        return parse(self.source, self.grammar_name)

    # Walking

    def lower(self, node: Node | None) -> int:
        return NOTHING if node is None else self.handlers[node.kind_id](self, node)

    def descend(self, node: Node) -> int:
        handlers = self.handlers
        for child in node.named_children:
            handlers[child.kind_id](self, child)
        return NOTHING

    def skip(self, node: Node) -> int:
        return NOTHING

    def text(self, node: Node | None) -> str:
        return "" if node is None else self.source[node.start_byte : node.end_byte].decode()

    def header(self, start: int, end: int) -> str:
        """The source between two offsets as one line, for a signature.

        The graph is made to be shared, so comments are dropped and literals are blank.
        """
        source, end = self.source, min(end, start + 8 * MAX_SIGNATURE)
        if _MAY_HAVE_LITERALS(source, start, end):
            if self.tree is None or self.tree[0] is not source:  # a walker may swap its source
                self.tree = source, parse(source, self.grammar_name)
            text = without_literals(*self.tree, self.grammar_name, start, end)
        else:
            text = source[start:end].decode(errors="ignore")
        return one_line(text)

    # Expressions and their sites

    def string(self, text: str) -> int:
        if len(text) <= MAX_STRING:
            return self.intern(ex.String(text))
        if " " in text:  # else it is encoded data, which names nothing
            note_gap(f"more than {MAX_STRING:,} characters in a string")
        return NOTHING

    def compared(self, operand: int, since: int) -> None:
        """Forget a string that was made, after expression `since`, only to be compared with.

        Nothing needs it, and with no name beside it masking could not tell that it is a password.
        """
        if operand >= since and type(expression := self.expressions[operand]) is ex.String:
            self.interned.pop(expression, None)
            self.expressions[operand] = self.expressions[NOTHING]

    def read(self, expression: int, node: Node) -> int:
        """Note that a name or a member is used here. Returns it, narrowed if it has been."""
        use = (expression, self.owner)
        if use not in self.seen:
            self.seen.add(use)
            self.sites += (READ, expression, self.owner, node.start_point[0] + 1)
        return self.locals.get(expression, expression)

    def read_name(self, node: Node) -> int:
        """A handler for an identifier: the local's value, else a name for the evaluator."""
        name = self.source[node.start_byte : node.end_byte].decode()
        value = self.locals.get(name)
        return self.read(self.intern(ex.Name(name, self.scope)), node) if value is None else value

    def member(self, target: int, name: Node) -> int:
        """`target.name`, with no site: a callee, or what an assignment writes."""
        return self.intern(ex.Member(target, self.source[name.start_byte : name.end_byte].decode()))

    def call(
        self, callee: int, arguments: Sequence[int], node: Node, op: type[ex.Invocation] = ex.Call
    ) -> int:
        """A Call or a New, and its site on the first line of `node`: pass the callee's name."""
        index = len(self.expressions)
        self.expressions.append(op(callee, tuple(arguments)))
        self.sites += (CALLED, index, self.owner, node.start_point[0] + 1)
        if self.has_functions:
            for argument in arguments:
                self.give_context(argument, index)
        return index

    def write(self, target: int, value: int, node: Node) -> int:
        index = self.add(ex.Assign(target, value))
        self.sites += (WRITTEN, index, self.owner, node.start_point[0] + 1)
        self.give_context(value, index)
        return value

    def imported(self, expression: int, node: Node) -> int:
        around = self.current
        while around != FILE and self.definitions[around].kind != FUNCTION:
            around = self.definitions[around].parent
        role = IMPORTED if around == FILE else IMPORTED_LATER
        self.sites += (role, expression, FILE, node.start_point[0] + 1)
        return expression

    def mark_imports(self, first_site: int, role: int) -> None:
        """Give another role to the imports from that position in `sites` on."""
        for at in range(first_site, len(self.sites), 4):
            if self.sites[at] in (IMPORTED, IMPORTED_LATER):
                self.sites[at] = role

    def give_context(self, value: int, context: int) -> None:
        """If `value` is a lambda, tell it where its parameters get their types."""
        expression = self.expressions[value]
        if type(expression) is ex.Pair:
            expression = self.expressions[expression.value]
        if type(expression) is ex.DefinitionRef:
            function = self.definitions[expression.definition]
            if function.form == "lambda" and not function.context:
                function.context = context

    def bind(self, name: str, expression: int) -> None:
        self.facts.bindings.setdefault(name, []).append(expression)

    def publish(self, namespace: str, name: str) -> None:
        """Let other files find this one. A definition with a `namespace` is published anyway."""
        self.facts.published.setdefault(namespace, []).append(name)

    # Definitions

    def define(self, kind: str, form: str, name: str, at: Node, whole: Node) -> int:
        """Add a definition under the current one. `at` is its name, `whole` its declaration."""
        row, column = whole.end_point
        line = at.start_point[0] + 1
        end_line = line if row < line else row + 1 if column else row
        self.definitions.append(Definition(kind, form, name, self.current, line, end_line))
        return len(self.definitions) - 1

    def define_lambda(self, node: Node) -> int:
        index = self.define(FUNCTION, "lambda", "", node, node)
        self.definitions[index].flags = HIDDEN
        return index

    def enter(self, index: int) -> tuple[int, int, int, int, Suspended]:
        """Step into a definition. Pass the result to `leave`."""
        is_closure = self.current != FILE and self.definitions[self.current].kind == FUNCTION
        flow = self.flow.suspend(is_closure)
        outside = (self.current, self.owner, self.scope, len(self.trail), flow)
        self.current = index
        if not self.definitions[index].flags & HIDDEN:
            self.owner = index
        return outside

    def leave(self, outside: tuple[int, int, int, int, Suspended]) -> Outcome:
        """Step out again. Returns what the body assigned to outer locals, to `join` if wanted."""
        self.current, self.owner, self.scope, mark, flow = outside
        return self.flow.resume(flow, self.rewind(mark))

    def add_parameter(self, parameter: Parameter) -> int:
        """Add a parameter to the current function, and declare it as a local."""
        parameters = self.definitions[self.current].parameters
        value = self.add(ex.ParameterRef(self.current, len(parameters)))
        parameters.append(parameter)
        self.declare(parameter.name, value)
        return value

    def add_type_parameter(self, name: str, bound: int = NOTHING) -> int:
        """The same for a type parameter of the current definition."""
        parameters = self.definitions[self.current].type_parameters
        value = self.add(ex.TypeParameterRef(self.current, len(parameters)))
        parameters.append((name, bound))
        self.declare(name, value)
        return value

    def returns(self, value: int) -> int:
        if self.current != FILE:
            values = self.definitions[self.current].values
            if value not in values:
                values.append(value)
        return NOTHING


def one_line(text: str) -> str:
    return " ".join(text.split()).replace("( ", "(").replace(" )", ")")[:MAX_SIGNATURE]


@cache
def _handlers(parts: tuple[object, ...], grammar_name: str) -> list[Handler]:
    """The handler of each kind of node, by the kind's id."""
    by_kind: dict[str, Handler] = {
        name.removeprefix("on_"): getattr(part, name)
        for part in parts
        for name in dir(part)
        if name.startswith("on_")
    }
    language = grammar(grammar_name)
    handlers: list[Handler] = [Lowering.descend] * NODE_KINDS
    for kind in range(language.node_kind_count):
        if language.node_kind_is_named(kind):
            handlers[kind] = by_kind.get(language.node_kind_for_id(kind) or "", Lowering.descend)
    handlers[-1] = by_kind.get("error", Lowering.descend)
    return handlers
