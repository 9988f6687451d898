"""The state of the walk over a Go file. The handlers are in the `lower_*` modules.

An identifier of the tree may be a dotted name: see `syntax/dotted_names.py`.
"""

from __future__ import annotations

from types import ModuleType

from tree_sitter import Node

from stratagraph.languages.go import forms, recovery
from stratagraph.model import expressions as ex
from stratagraph.model.facts import FILE, NOTHING
from stratagraph.syntax.dotted_names import parse_with_dotted_names
from stratagraph.syntax.grammar_ids import grammar_ids
from stratagraph.syntax.static_walker import StaticWalker

IDS = grammar_ids("go")
KINDS, FIELDS = IDS.kind, IDS.field


class GoWalker(StaticWalker):
    trivia = IDS.kinds("comment")
    type_of_tag = forms.TYPE_OF

    def __init__(self, source: bytes, parts: tuple[ModuleType, ...]) -> None:
        super().__init__(source, "go", parts)
        self.package = self.facts.data["package"] = ""
        self.nil = self.intern(ex.Literal("null", "nil"))
        self.unread: set[str] = set(forms.BASIC_TYPES)  # names that lead to no symbol
        self.standard: set[int] = set()  # the imports of `forms.STANDARD`
        self.local_symbols: set[int] = set()  # locals that are nodes: their uses are edges
        self.route_names: dict[int, str] = {}  # by the offset of a handler's `func`
        self.fields_set: set[tuple[int, str, int]] = set()  # type, field, owner
        # Of the function being lowered:
        self.block_start = 0  # where the innermost block begins in the trail
        self.result_names: list[str] = []
        # What has been lowered before, by its text:
        self.names: dict[str, int] = {}  # names that are not local
        self.constants: dict[bytes, int] = {}  # strings, numbers, and fields that are set to them

    def parse(self) -> Node:
        return parse_with_dotted_names(self.source, "go") or recovery.parse_repaired(self.source)

    def name(self, text: str) -> int:
        index = self.names.get(text)
        if index is None:
            index = self.names[text] = self.add(ex.Name(text, FILE))
        return index

    def one_or_tuple(self, items: list[int]) -> int:
        if len(items) > 1:
            return self.intern(ex.TupleOf(tuple(items)))
        return items[0] if items else NOTHING
