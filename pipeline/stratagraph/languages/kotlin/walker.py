"""The state of the walk over a Kotlin file. The handlers are in the `lower_*` modules."""

from __future__ import annotations

from types import ModuleType

from tree_sitter import Node

from stratagraph.languages.java.jvm_walker import JvmWalker
from stratagraph.languages.kotlin import forms
from stratagraph.languages.kotlin.repairs import parse_repaired
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE, NOTHING, Definition
from stratagraph.syntax.grammar_ids import grammar_ids

IDS = grammar_ids("kotlin")
KINDS, FIELDS = IDS.kind, IDS.field
COMMENTS = IDS.kinds("line_comment multiline_comment")
TYPES = IDS.kinds("user_type nullable_type not_nullable_type function_type parenthesized_type")

LOCAL_TYPE = "<"  # before a type's name among the locals: types have a namespace of their own


class KotlinWalker(JvmWalker):
    trivia = COMMENTS
    type_of_tag = forms.TYPE_OF

    def __init__(self, source: bytes, stem: str, parts: tuple[ModuleType, ...]) -> None:
        super().__init__(source, "kotlin", parts)
        self.facts.data = {"package": "", "wildcards": []}
        self.facade = f"{stem[:1].upper()}{stem[1:]}Kt"
        self.boolean = self.typed(self.builtin("Boolean"))
        self.type_scope = FILE  # the innermost type
        self.labels: dict[int, str] = {}  # of lambdas, for `return@label` and `this@label`
        self.has_routes = False  # it imports a library that declares routes with lambdas
        self.loose_annotations: list[int] = []  # which the grammar cut off the next declaration
        self.initialized: list[tuple[str, int]] = []  # what constructors give the type's fields
        self._narrowed_scopes: dict[tuple[int, int], int] = {}

    def parse(self) -> Node:
        return parse_repaired(self.source)

    def name(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode().strip("`")

    def builtin(self, name: str) -> int:
        return self.intern(ex.TypeName(name, FILE))

    def lookup(self, name: str) -> ex.Name:
        """A name that is no local, with the receivers that it may be a member of."""
        this = self.locals.get(forms.THIS)
        if this is None or type(narrowed := self.expressions[this]) is not ex.Narrowed:
            return ex.Name(name, self.current)
        key = (self.current, this)
        if key not in self._narrowed_scopes:
            self._narrowed_scopes[key] = self.hidden_scope(forms.NARROWED_THIS, narrowed.type)
        return ex.Name(name, self._narrowed_scopes[key])

    def hidden_scope(self, form: str, known_type: int = NOTHING) -> int:
        scope = Definition(f.FUNCTION, form, "", self.current, 1, 1, f.HIDDEN, type=known_type)
        self.definitions.append(scope)
        return len(self.definitions) - 1

    def member_of(self, receiver: int, name: str) -> ex.Member:
        """Which extensions `receiver.name` may mean depends on where it stands."""
        return ex.Member(receiver, name, self.current)

    def member_callee(self, receiver: int, name: str) -> int:
        return self.callee(ex.Member(receiver, name, self.current))

    def spelled(self, index: int) -> str:
        expression = self.expressions[index]
        if type(expression) is ex.Either:
            return self.spelled(expression.alternatives[0])
        if type(expression) is ex.FunctionType:
            return f"Function{len(expression.parameters)}"
        return super().spelled(index)

    def give_context(self, value: int, context: int) -> None:
        expression = self.expressions[value]
        if type(expression) is ex.Either:
            for alternative in expression.alternatives:
                super().give_context(alternative, context)
        elif type(expression) is ex.DefinitionRef or type(expression) is ex.Pair:
            super().give_context(value, context)

    def type_of(self, value: int) -> int:
        return super().type_of(self.flow.conditions.unnarrowed(value))

    def note_result(self, function: int, value: int) -> None:
        definition = self.definitions[function]
        if value not in definition.values:
            definition.values.append(value)
        if self.has_functions and type(self.expressions[value]) in (ex.DefinitionRef, ex.Either):
            if definition.type:
                self.typed(definition.type, value)
            elif definition.form == "lambda":
                returning = self.intern(ex.DefinitionRef(function))
                self.give_context(value, self.special(forms.RESULT_OF, returning))

    def around(self, label: str) -> int:
        """The innermost definition that a label names, or FILE."""
        index = self.current
        while index != FILE and self.labels.get(index, self.definitions[index].name) != label:
            index = self.definitions[index].parent
        return index


def child_of_kind(node: Node, kind: int) -> Node | None:
    for child in node.named_children:
        if child.kind_id == kind:
            return child
    return None
