"""The state of the walk over a file. The handlers are in the `lower_*` modules.

A function may use names that are declared after it. So its body waits until the function around
it is finished, and every block that ends meanwhile leaves it a copy of its locals.
"""

from __future__ import annotations

from types import ModuleType

from msgspec import Struct
from tree_sitter import Node

from stratagraph.languages.typescript.bundles import Bundle
from stratagraph.languages.typescript.forms import UNSCOPED
from stratagraph.languages.typescript.repairs import parse_repaired
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import Definition
from stratagraph.syntax.grammar_ids import grammar_ids
from stratagraph.syntax.lowering import Lowering
from stratagraph.syntax.scopes import Outcome

TYPE_PREFIX = ":"  # sets a local type apart from a local value of the same name
_HOISTED = ("function_declaration", "generator_function_declaration", "function_signature")

_PLAIN = ("string", "number", "identifier", "member_expression", "array", "binary_expression")
_PLACEHOLDER = ("", f.NOTHING, True)  # on the trail, where a waiting body was met


class Body(Struct):
    """A function whose parameters and statements are still to be lowered."""

    index: int
    node: Node
    owner: int
    scope: int
    narrowings: dict[int, int]
    type_names: tuple[str, ...]
    start: int  # of the statement or member that a JSDoc comment would stand before
    this: int | None = None  # None: that of the code around it


class EndedBlock(Struct):
    """The locals of a block that has ended, and the bodies that wait inside it."""

    locals: Outcome
    waiting: list[tuple[int, Body | EndedBlock]]


class Walker(Lowering):
    def __init__(self, source: bytes, grammar_name: str, parts: tuple[ModuleType, ...]) -> None:
        super().__init__(source, grammar_name, parts)
        self.is_typed = grammar_name != "javascript"
        self.has_docs = not self.is_typed and b"/**" in source
        ids = grammar_ids(grammar_name)
        self.kind, self.field = ids.kind, ids.field
        self.naming_kinds = (self.kind.identifier, self.kind.member_expression)
        self.prefix_kinds = (self.kind.await_expression, self.kind.unary_expression)
        self.hoisted_kinds = {getattr(self.kind, name, -1) for name in _HOISTED}
        self.plain_kinds = {getattr(self.kind, name) for name in _PLAIN}
        self.locals[""] = f.NOTHING
        self.null = self.intern(ex.Literal("null", ""))
        self.waiting: list[tuple[int, Body | EndedBlock]] = []  # each with its place on the trail
        self.narrowings: dict[int, int] = {}  # never changed in place: waiting bodies share it
        self.type_names: tuple[str, ...] = ()  # the type parameters in scope
        self.members: dict[tuple[int, str], int] = {}  # by parent and name
        self.symbolic: set[int] = set()  # values that name a symbol, so that a use is a site
        self.holders: set[int] = set()  # values that hold a function which has no context yet
        self.literal_methods: dict[int, list[Body]] = {}  # by the RecordOf that has them
        self.variables: set[str] = set()  # what `var` has declared in the current function
        self.exposed = True  # directly in a file or a namespace, where a variable is a Member
        self.is_module = False
        self.bundle: Bundle | None = None

    # Bodies that wait

    def postpone(self, index: int, node: Node, start: int) -> Body:
        body = Body(index, node, self.owner, self.scope, self.narrowings, self.type_names, start)
        self.waiting.append((len(self.trail), body))
        self.trail.append(_PLACEHOLDER)
        return body

    def last_body(self) -> Body:
        """That of the function that was defined last."""
        body = self.waiting[-1][1]
        assert isinstance(body, Body)
        return body

    def rewind(self, mark: int) -> Outcome:
        waiting = self.waiting
        if not waiting or waiting[-1][0] < mark:
            return super().rewind(mark)
        first = len(waiting) - 1
        while first and waiting[first - 1][0] >= mark:
            first -= 1
        current = self.locals
        block = EndedBlock(
            {name: current[name] for name, _, _ in self.trail[mark:]}, waiting[first:]
        )
        waiting[first:] = [(mark, block)]
        outcome = super().rewind(mark)
        self.trail.append(_PLACEHOLDER)
        return outcome

    # Definitions

    def define_named(self, kind: str, form: str, name: str, at: Node, whole: Node) -> int:
        index = self.define(kind, form, name, at, whole)
        self.members.setdefault((self.current, name), index)
        return index

    def reference_to(self, index: int) -> int:
        reference = self.intern(ex.DefinitionRef(index))
        if not self.definitions[index].flags & f.HIDDEN:
            self.symbolic.add(reference)
        return reference

    def declare_definition(self, index: int) -> None:
        """Put a function or a type in scope. The evaluator finds those that are exposed."""
        if not self.exposed:
            definition = self.make_local(index)
            if definition.kind == f.TYPE:
                self.declare(TYPE_PREFIX + definition.name, self.reference_to(index))
            if definition.form not in ("interface", "alias"):
                self.declare(definition.name, self.reference_to(index))

    def make_local(self, index: int) -> Definition:
        definition = self.definitions[index]
        definition.flags |= UNSCOPED
        definition.visibility = "private"
        return definition

    def definition_of(self, value: int) -> int | None:
        """The definition in this file that an expression is known to name."""
        expression = self.expressions[value]
        if type(expression) is ex.DefinitionRef:
            return expression.definition
        if type(expression) is not ex.Name:
            return None
        index = self.members.get((expression.scope, expression.name))
        return None if index is None or self.definitions[index].flags & UNSCOPED else index

    def is_defined_at(self, value: int, index: int) -> bool:
        """Whether a value is the function or class that lowering it has just defined at `index`."""
        expression = self.expressions[value]
        return type(expression) is ex.DefinitionRef and expression.definition == index

    def key_name(self, node: Node) -> str:
        """A property's name: bare, quoted or computed."""
        text = self.source[node.start_byte : node.end_byte].decode()
        return text[1:-1] if node.kind_id == self.kind.string else text

    # Expressions

    def mention(self, value: int, node: Node) -> int:
        if (~value, self.owner) not in self.seen:
            self.seen.add((~value, self.owner))
            self.sites += (f.MENTIONED, value, self.owner, node.start_point[0] + 1)
        return value

    def give_context(self, value: int, context: int) -> None:
        """Functions inside literals and conditionals get their context too."""
        if value not in self.holders:
            return
        self.holders.remove(value)
        expression = self.expressions[value]
        if type(expression) is ex.DefinitionRef:
            self.definitions[expression.definition].context = context
        else:
            for part in ex.operands(expression):
                self.give_context(part, context)

    def holding(self, value: int, parts: list[int]) -> int:
        """Note that `value` holds a function with no context yet, if one of its parts does."""
        if not self.holders.isdisjoint(parts):
            self.holders.add(value)
        return value

    def compound(self, kind: type[ex.ListOf | ex.RecordOf], parts: list[int]) -> int:
        return self.holding(self.add(kind(tuple(parts))), parts)

    def values_in(self, value: int) -> list[int]:
        """The values in an object literal, spread or not. Any other expression has none."""
        record = self.expressions[value]
        entries = record.entries if type(record) is ex.RecordOf else ()
        return [part for entry in entries for part in ex.operands(self.expressions[entry])]

    def typed(self, declared: int, value: int) -> int:
        index = self.intern(ex.Typed(declared, value))
        self.give_context(value, index)
        return index

    def give_this(self, bodies: list[Body], this: int) -> None:
        for body in bodies:
            if body.this is not None:
                body.this = this

    def special(self, tag: str, *operands: int) -> int:
        return self.intern(ex.Special(tag, tuple(operands)))

    def builtin_type(self, name: str, *arguments: int) -> int:
        generic = self.intern(ex.TypeName(name, f.FILE))
        return self.intern(ex.Apply(generic, tuple(arguments))) if arguments else generic

    def module(self, specifier: str, node: Node, role: int = f.IMPORTED) -> int:
        first_site = len(self.sites)
        module = self.imported(self.intern(ex.ModuleRef(specifier)), node)
        if role != f.IMPORTED:
            self.mark_imports(first_site, role)
        return module

    def parts(self, node: Node) -> list[Node]:
        """The named children, without comments."""
        return [child for child in node.named_children if not child.is_extra]

    def first(self, node: Node | None) -> Node | None:
        if node is None or not node.named_child_count:
            return None
        child = node.named_child(0)
        return next(iter(self.parts(node)), None) if child.is_extra else child

    def truth(self, value: bool) -> int:
        return self.intern(ex.Literal("boolean", "true" if value else "false"))

    def name_value(self, name: str) -> int:
        value = self.locals.get(name)
        return self.intern(ex.Name(name, self.scope)) if value is None else value

    def lower_all(self, node: Node) -> list[int]:
        values = []
        for child in node.named_children:
            kind = child.kind_id
            if kind != self.kind.comment:
                values.append(self.handlers[kind](self, child))
        return values

    def pair(self, name: str, value: int) -> int:
        index = self.intern(ex.Pair(name, value))
        if value in self.holders:
            self.holders.add(index)
        return index

    def is_required(self, value: int) -> bool:
        """Whether a value is a module, or a name in one."""
        expression = self.expressions[value]
        while type(expression) is ex.Member:
            expression = self.expressions[expression.target]
        return type(expression) is ex.ModuleRef

    def declare_local(self, name: Node, value: int) -> None:
        self.declare(self.text(name), value or self.add(ex.Unknown()))

    def parse(self) -> Node:
        return parse_repaired(self.source, self.grammar_name)
