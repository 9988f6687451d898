"""The state of the walk over a C# file. The handlers are in the `lower_*` modules.

An identifier of the tree may be a dotted name: see `syntax/dotted_names.py`.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from types import ModuleType

from tree_sitter import Node

from stratagraph.languages.csharp import model as m
from stratagraph.languages.csharp.directives import Conditionals
from stratagraph.model import expressions as ex
from stratagraph.model.facts import FILE, NOTHING
from stratagraph.syntax.dotted_names import parse_with_dotted_names
from stratagraph.syntax.flow import Flow
from stratagraph.syntax.grammar_ids import grammar_ids
from stratagraph.syntax.parsing import parse
from stratagraph.syntax.static_walker import StaticWalker

IDS = grammar_ids("csharp")
KINDS, FIELDS = IDS.kind, IDS.field
TRIVIA = IDS.kinds(
    "comment documentation_comment preproc_region preproc_endregion preproc_pragma preproc_nullable"
    " preproc_line preproc_error preproc_warning preproc_define preproc_undef preproc_invalid"
)
_DOT = re.compile(rb"\.(?<=[A-Za-z_]\.)(?=[A-Za-z_])")  # not that of `2.Days()`
_MEMBER_NAMED_FIELD = rb"(?:private|protected|internal|public|readonly)\b[^;{}=()]*\sfield\s*[;={]"


class _Flow(Flow):
    __slots__ = ()

    def one_of(self, values: Sequence[int]) -> int:
        """Every alternative stays as it is, because each `new()` in it still needs its type."""
        return self.walker.intern(ex.Either(tuple(values))) if values else NOTHING


class CSharpWalker(StaticWalker):
    trivia = TRIVIA
    type_of_tag = m.TYPE_OF_VALUE

    def __init__(self, source: bytes, parts: tuple[ModuleType, ...]) -> None:
        super().__init__(source, "csharp", parts)
        self.flow = _Flow(self)
        self.facts.data = {"wildcards": [], "namespaces": []}
        self.inactive_lines: set[int] = set()  # under a false `#if`
        self.namespace = ""
        self.usings: list[str] = []
        # Of the type being lowered:
        self.enclosing_type = FILE
        self.primary: list[tuple[str, int]] = []  # the parameters of its primary constructor
        self.assigned: list[tuple[str, int]] = []  # what its constructors give its members
        self.is_constructing = False
        self.extension: list[Node] = []  # the header of the `extension` block around
        # Definitions that are named before they are lowered, by the offset where they start:
        self.local_functions: dict[int, int] = {}
        self.handler_names: dict[int, str] = {}  # of the lambdas that handle routes
        # Expressions that wait for the type which their place expects:
        self.untyped: dict[int, int] = {}  # each `new()`, and the placeholder for its type
        self.out_variables: list[tuple[str, int]] = []  # `out var x`, with its argument
        self.expecting = 0  # counts those and lambdas, to skip the search where it has not risen
        self.tested = NOTHING  # the `a` of the `a?.b` that is being lowered
        self.qualifiers: dict[tuple[int, int, str], int] = {}  # `a` of `a.b`, owner, "b" -> line

    def parse(self) -> Node:
        if b"#if" not in self.source and b"# if" not in self.source:
            return _parsed(self.source)
        conditionals = Conditionals(self.source)
        self.inactive_lines = conditionals.inactive
        for reading in conditionals.readings():
            self.source = reading
            root = _parsed(reading)
            if not root.has_error:
                break
        return root

    @cached_property
    def field_is_keyword(self) -> bool:
        """Since C# 14 `field` is a property's own storage. Older code may have such a member."""
        return re.search(_MEMBER_NAMED_FIELD, self.source) is None

    def array_of(self, element: int) -> int:
        return self.intern(ex.Apply(self.intern(ex.TypeName(m.ARRAY, FILE)), (element,)))

    def keyword(self, word: str) -> int:
        """`this` or `base`, which the grammar leaves unnamed."""
        if self.enclosing_type == FILE or word not in ("this", "base"):
            return NOTHING
        return self.intern((ex.This if word == "this" else ex.Super)(self.enclosing_type))

    def operand(self, node: Node | None) -> int:
        """As `lower`, for a place where `this` may stand."""
        if node is None:
            return NOTHING
        return self.handlers[node.kind_id](self, node) if node.is_named else self.keyword(node.type)

    def last(self, node: Node) -> int:
        """The value of a node's last child."""
        return self.operand(node.child(node.child_count - 1)) if node.child_count else NOTHING


def _parsed(source: bytes) -> Node:
    return parse_with_dotted_names(source, "csharp", _DOT) or parse(source, "csharp")
