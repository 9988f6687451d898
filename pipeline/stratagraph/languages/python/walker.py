"""The walker's state, and Python's scopes: what binding a name does in each kind of body.

A function's body is lowered after the body around it, since it sees the names bound there later.
An identifier of the tree may be a dotted name: see `syntax/dotted_names.py`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from types import ModuleType

from tree_sitter import Node

from stratagraph.languages.python import forms
from stratagraph.languages.python.repairs import in_older_syntax, indented
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE, NOTHING
from stratagraph.syntax.dotted_names import parse_with_dotted_names
from stratagraph.syntax.grammar_ids import grammar_ids
from stratagraph.syntax.lowering import Lowering
from stratagraph.syntax.parsing import parse
from stratagraph.syntax.scopes import Local

GRAMMAR = "python"
_BUILT_IN_VALUES = frozenset(
    (ex.Unknown, ex.String, ex.Concat, ex.Literal, ex.ListOf, ex.TupleOf, ex.RecordOf)
)


kind, field = grammar_ids(GRAMMAR).kind_id, grammar_ids(GRAMMAR).field_id

ATTRIBUTE, IDENTIFIER, STRING = map(kind, ("attribute", "identifier", "string"))
BODY, LEFT, NAME_FIELD, RIGHT, TYPE, VALUE = map(
    field, ("body", "left", "name", "right", "type", "value")
)
ATTRIBUTE_FIELD = field("attribute")


def parts(node: Node) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if not child.is_extra]


def first_part(node: Node) -> Node | None:
    return next(iter(parts(node)), None)


class Body:
    """One function's or the module's body."""

    __slots__ = ("assigned", "declared", "globals", "waiting")

    def __init__(self) -> None:
        self.assigned: list[tuple[str, int]] = []
        self.declared: dict[str, int] = {}  # the annotations of locals
        self.globals: tuple[str, ...] = ()
        # Each inner function, its body, the locals that it saw, and how many assignments.
        self.waiting: list[tuple[int, Node, dict[Local, int], int]] = []


class PythonWalker(Lowering):
    def __init__(self, source: bytes, parts: tuple[ModuleType, ...]) -> None:
        super().__init__(source, GRAMMAR, parts)
        self.has_functions = False
        self.receivers: dict[int, int] = {}  # what `self` or `cls` is in each method
        self.first_overload_sites: dict[int, int] = {}
        self.lambda_owners: dict[int, int] = {}
        self.has_type_comments = b"type:" in source
        self.frame = Body()
        self.space: int | None = FILE  # the module or class whose body this is; None in a function
        self.around_class: dict[Local, int] | None = None  # what its methods see of the locals
        self.branches = 0  # how many conditions the current statement of that body is under
        self.is_fallback = False  # in a branch that a type checker would leave out
        self.only_fallbacks: set[str] = set()  # the module's names that only such branches bind
        self.fallbacks: set[int] = set()  # the definitions in such branches
        self.mentioned: set[tuple[int, int]] = set()
        self.members: dict[tuple[int, str], int] = {}
        self.top: dict[str, list[int]] = {}  # what each of the module's names may be
        self.symbolic: set[int] = set()  # values of locals that name a symbol, and so get sites
        self.constants: dict[bytes, int] = {}  # the strings and numbers so far, by their source

    def parse(self) -> Node:
        self.root = parse_with_dotted_names(self.source, GRAMMAR) or super().parse()
        if self.root.has_error:
            source = indented(self.source)
            older = in_older_syntax(source)
            if older != self.source and not (root := parse(older, GRAMMAR)).has_error:
                self.root, self.source = root, source
        return self.root

    def special(self, tag: str, *operands: int) -> int:
        return self.intern(ex.Special(tag, operands))

    def name_at(self, node: Node) -> str | None:
        """The text of a name without dots. It is empty if the parser has made the name up."""
        if node.kind_id != IDENTIFIER:
            return None
        text = self.source[node.start_byte : node.end_byte].decode()
        return None if "." in text else text

    def on_identifier(self, node: Node) -> int:
        name = self.source[node.start_byte : node.end_byte].decode()
        if "." in name:
            return self.on_attribute(node, name)
        value = self.locals.get(name)
        if value is None:
            return self.read(self.intern(ex.Name(name, FILE)), node)
        return self.read(value, node) if value in self.symbolic else value

    def on_attribute(self, node: Node, dotted: str = "") -> int:
        target, name, at = self.split_attribute(node, dotted)
        if name == "__class__":
            return self.special(forms.CLASS_OF, target)
        return self.read(self.intern(ex.Member(target, name)), at) if target else NOTHING

    def split_attribute(self, node: Node, dotted: str = "") -> tuple[int, str, Node]:
        """The value of its object, its name, and a node on that name's line.

        Pass the text of a node that is a dotted identifier.
        """
        if dotted:
            names = dotted.split(".")
            target = self._mention_name(names.pop(0), node)
        else:
            target = self.mention(node.child(0))
            node = node.child_by_field_id(ATTRIBUTE_FIELD) or node
            names = self.source[node.start_byte : node.end_byte].decode().split(".")
        last = names.pop()
        for name in names:
            target = self._mention_member(target, name, node)
        return target, last, node

    def mention(self, node: Node) -> int:
        """Lower an operand that is only looked at: a function named here is not passed on."""
        node_kind, text = node.kind_id, ""
        if node_kind == IDENTIFIER:
            text = self.source[node.start_byte : node.end_byte].decode()
            if "." not in text:
                return self._mention_name(text, node)
        elif node_kind != ATTRIBUTE:
            return self.handlers[node_kind](self, node)
        target, name, at = self.split_attribute(node, text)
        return self._mention_member(target, name, at)

    def _mention_name(self, name: str, at: Node) -> int:
        value = self.locals.get(name)
        if value is None:
            return self._mentioned(self.intern(ex.Name(name, FILE)), at)
        return self._mentioned(value, at) if value in self.symbolic else value

    def _mention_member(self, target: int, name: str, at: Node) -> int:
        if name == "__class__":
            return self.special(forms.CLASS_OF, target)
        return self._mentioned(self.intern(ex.Member(target, name)), at) if target else NOTHING

    def _mentioned(self, value: int, at: Node) -> int:
        use = (value, self.owner)
        if use not in self.mentioned and use not in self.seen:
            self.mentioned.add(use)
            self.sites += (f.MENTIONED, value, self.owner, at.start_point[0] + 1)
        return self.locals.get(value, value)

    def read_members(self, value: int, names: Iterable[str], at: Node) -> int:
        """`value.a.b`, with a site for each of the names."""
        for name in names:
            value = self.read(self.intern(ex.Member(value, name)), at)
        return value

    def look_up(self, name: str) -> int:
        value = self.locals.get(name)
        return self.intern(ex.Name(name, FILE)) if value is None else value

    def origin(self, index: int) -> str:
        """The dotted name of what an expression names, as far as this file's imports tell."""
        expression = self.expressions[index]
        if type(expression) is ex.Name:
            bound = self.top.get(expression.name)
            return self.origin(bound[0]) if bound else expression.name
        if type(expression) is ex.Member:
            return f"{self.origin(expression.target)}.{expression.name}"
        return expression.specifier if type(expression) is ex.ModuleRef else ""

    def typing_name(self, index: int) -> str:
        module, _, name = self.origin(index).rpartition(".")
        return name if not module or module in forms.TYPING_MODULES else ""

    # Binding

    def set_local(self, name: str, value: int) -> None:
        frame = self.frame
        if name in frame.declared:
            value = self.intern(ex.Typed(frame.declared[name], value))
        self.assign(name, value)
        if self.around_class is None:
            frame.assigned.append((name, value))

    def bind_symbol(self, name: str, value: int) -> None:
        """Bind what a `def`, a `class` or an import gives."""
        if self.space == FILE:
            self.bind_top(name, value)
        elif name in self.frame.globals:
            self.top.setdefault(name, []).append(value)
        else:
            self.symbolic.add(value)
            self.set_local(name, value)

    def bind_definition(self, index: int) -> None:
        name, space = self.definitions[index].name, self.space
        if space is not None:
            earlier = self.members.get((space, name))
            if earlier is not None and earlier != index:
                if self.is_fallback:
                    self.definitions[index].flags |= forms.REPLACED
                elif not self.branches or earlier in self.fallbacks:
                    self.definitions[earlier].flags |= forms.REPLACED
            if self.is_fallback:
                self.fallbacks.add(index)
            self.members[space, name] = index
        if space is None or space == FILE:
            self.bind_symbol(name, self.intern(ex.DefinitionRef(index)))
        else:
            self.bind_symbol(name, self.intern(ex.Name(name, space)))

    def bind_top(self, name: str, value: int) -> None:
        earlier = self.top.get(name)
        if name in self.locals:
            self.symbolic.add(self.intern(ex.Name(name, FILE)))
            self.assign(name, self.intern(ex.Name(name, FILE)))
        if earlier is None:
            self.top[name] = [value]
            if self.is_fallback:
                self.only_fallbacks.add(name)
        elif value in earlier or self.is_fallback:
            return
        elif name in self.only_fallbacks:
            self.only_fallbacks.remove(name)
            self.top[name] = [value]
        elif self.branches:
            earlier.append(value)
        else:
            # The uses so far, as the base in `class A(A)`, meant the earlier binding.
            used = self.interned.pop(ex.Name(name, FILE), None)
            if used is not None and name not in self.locals:
                self.expressions[used] = self.expressions[earlier[0]]
            self.top[name] = [value]

    def variable(self, parent: int, name: str, at: Node, whole: Node) -> int:
        """The Member of that name in a class or the module, which is defined if it is new."""
        index = self.members.get((parent, name))
        if index is None or self.definitions[index].kind != f.FIELD:
            form = "constant" if name.isupper() else "variable" if parent == FILE else "field"
            index = self.define(f.FIELD, form, name, at, whole)
            definition = self.definitions[index]
            definition.parent, definition.signature = parent, name
            definition.visibility = self.visibility(name, parent)
        return index

    def add_value(self, index: int, value: int) -> None:
        values = self.definitions[index].values
        if value and value not in values:
            values.append(value)

    def imply(self, index: int, receiver: int, node: Node) -> None:
        """Note syntax that calls a special method of `receiver`, unless that is a built-in."""
        if type(self.expressions[receiver]) not in _BUILT_IN_VALUES:
            self.sites += (f.IMPLIED, index, self.owner, node.start_point[0] + 1)

    def visibility(self, name: str, parent: int) -> str:
        if name[:1] != "_" or name.endswith("__"):
            return "public"
        in_class = parent != FILE and self.definitions[parent].kind == f.TYPE
        return "protected" if in_class and name[:2] != "__" else "private"

    # Bodies

    def postpone(self, function: int, body: Node | None) -> None:
        if body is not None:
            visible = self.locals if self.around_class is None else self.around_class
            seen: dict[Local, int] = {n: v for n, v in visible.items() if isinstance(n, str)}
            self.frame.waiting.append((function, body, seen, len(self.frame.assigned)))

    def lower_waiting(self, lower_body: Callable[[int, Node], None]) -> None:
        frame, in_module = self.frame, self.space == FILE
        frame.waiting.reverse()
        while frame.waiting:  # a body that is let go takes all its nodes with it
            function, body, seen, count = frame.waiting.pop()
            for name, value in frame.assigned[count:]:
                seen[name] = self.either((seen[name], value)) if name in seen else value
            if in_module and seen:
                seen = {name: value for name, value in seen.items() if name not in self.top}
            if in_module:  # only a local can bring in a lambda from outside the body
                self.has_functions = bool(seen)
            self.frame, self.locals, self.trail = Body(), seen, []
            self.space, self.current = None, function
            self.flow.is_reachable = True
            self.flow.choices.forget()
            lower_body(function, body)
            if self.frame.waiting:
                self.lower_waiting(lower_body)

    def on_global_statement(self, node: Node) -> int:
        if self.space is None:
            self.frame.globals += tuple([self.text(name) for name in parts(node)])
            for name in self.frame.globals:
                if name in self.locals:
                    self.assign(name, self.intern(ex.Name(name, FILE)))
        return NOTHING

    on_nonlocal_statement = on_comment = on_pass_statement = Lowering.skip
