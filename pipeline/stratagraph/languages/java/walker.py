"""The state of the walk over a Java file. The handlers are in the `lower_*` modules.

An identifier of the tree may be a dotted name: see `syntax/dotted_names.py`.
"""

from __future__ import annotations

import re
from types import ModuleType

from tree_sitter import Node

from stratagraph.languages.java import forms
from stratagraph.languages.java.jvm_walker import JvmWalker
from stratagraph.languages.java.repairs import parse_repaired
from stratagraph.model import expressions as ex
from stratagraph.model.facts import FILE, NOTHING, Parameter
from stratagraph.syntax.dotted_names import parse_with_dotted_names
from stratagraph.syntax.grammar_ids import grammar_ids

IDS = grammar_ids("java")
KINDS, FIELDS = IDS.kind, IDS.field
COMMENTS = IDS.kinds("line_comment block_comment")
ANNOTATIONS = IDS.kinds("annotation marker_annotation")
_NOT_TYPES = COMMENTS | ANNOTATIONS
# A dot between two names, neither of them a keyword.
_DOT = re.compile(
    rb"\.(?<=[A-Za-z_]\.)(?<!this\.)(?<!super\.|class\.)(?=[A-Za-z_])(?!(?:class|this|super|new)\b)"
)

LOCAL_TYPE = "<"  # before a type's name among the locals: types have a namespace of their own
MAX_CONTEXTS = 3  # how many calls around a lambda may help to type it


class JavaWalker(JvmWalker):
    trivia = COMMENTS
    type_of_tag = forms.TYPE_OF

    def __init__(self, source: bytes, parts: tuple[ModuleType, ...]) -> None:
        super().__init__(source, "java", parts)
        self.facts.data = {"package": "", "wildcards": []}
        self.boolean = self.intern(ex.Typed(self.primitive("boolean"), NOTHING))
        self.lombok_imports = {"lombok"} if b"@lombok." in source else set()  # names, or "*"
        # Of the type being lowered:
        self.superclass = NOTHING
        self.initialized: list[tuple[str, int]] = []  # what its constructors give its fields
        self.components: list[Parameter] = []  # if it is a record
        # Lambdas and method references that wait for the context which types them:
        self.references: dict[int, int] = {}  # method reference -> its place in `sites`
        self._lambdas: dict[int, list[int]] = {}  # expression -> the lambdas that it may type

    def parse(self) -> Node:
        return parse_with_dotted_names(self.source, "java", _DOT) or parse_repaired(self.source)

    def types_in(self, node: Node) -> list[int]:
        handlers = self.handlers
        return [
            handlers[child.kind_id](self, child)
            for child in node.named_children
            if child.kind_id not in _NOT_TYPES
        ]

    def primitive(self, name: str) -> int:
        return self.intern(ex.TypeName(name, FILE))

    def array_of(self, element: int) -> int:
        return self.special(forms.ARRAY, element)

    def spelled(self, index: int) -> str:
        expression = self.expressions[index]
        if type(expression) is ex.Special and expression.tag == forms.ARRAY:
            return f"{self.spelled(expression.operands[0])}[]"
        return super().spelled(index)

    def give_context(self, value: int, context: int) -> None:
        expression = self.expressions[value]
        if type(expression) is ex.DefinitionRef:
            function = self.definitions[expression.definition]
            if function.form == "lambda" and not function.context:
                function.context = context
                self._lambdas.setdefault(context, []).append(expression.definition)
        elif type(expression) is ex.Call or type(expression) is ex.New:
            for index in self._lambdas.pop(value, ()):
                contexts = self.definitions[index].bases
                contexts.append(context)
                if len(contexts) < MAX_CONTEXTS:
                    self._lambdas.setdefault(context, []).append(index)
        elif value in self.references:
            chosen = self.add(ex.Special(forms.REFERENCE_IN, (value, context)))
            self.sites[self.references.pop(value)] = chosen
        elif type(expression) is ex.Either:
            for alternative in expression.alternatives:
                self.give_context(alternative, context)

    def needs_context(self, value: int) -> bool:
        if not self.has_functions:
            return False
        kind = type(self.expressions[value])
        return kind in (ex.DefinitionRef, ex.Either, ex.Special) or value in self._lambdas
