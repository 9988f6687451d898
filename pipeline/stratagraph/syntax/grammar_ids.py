"""The numbers of a grammar's node kinds and fields, which tree-sitter handles faster than names.

ids = grammar_ids(GRAMMAR)
node.kind_id == ids.kind.call_expression
node.child_by_field_id(ids.field.body)
"""

from __future__ import annotations

import sys
from functools import cache
from typing import TYPE_CHECKING

from stratagraph.syntax.parsing import grammar


class IdsByName:
    """An attribute for each name. A name that the grammar lacks raises AttributeError."""

    def __init__(self, ids: dict[str, int]) -> None:
        # The interpreter caches the place of an attribute only if its name is interned.
        vars(self).update({sys.intern(name): number for name, number in ids.items()})

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> int: ...


class GrammarIds:
    def __init__(self, grammar_name: str) -> None:
        self._language = language = grammar(grammar_name)
        names = {language.node_kind_for_id(kind) or "" for kind in range(language.node_kind_count)}
        kinds = {name: language.id_for_node_kind(name, True) for name in names}
        self.kind = IdsByName({name: kind for name, kind in kinds.items() if kind})
        fields = range(1, language.field_count + 1)
        self.field = IdsByName({language.field_name_for_id(each) or "": each for each in fields})

    def kind_id(self, name: str) -> int:
        return int(getattr(self.kind, name))

    def field_id(self, name: str) -> int:
        return int(getattr(self.field, name))

    def kinds(self, names: str) -> frozenset[int]:
        """The ids of several named kinds, given with spaces between them."""
        return frozenset(map(self.kind_id, names.split()))

    def token(self, text: str) -> int:
        """The id of a keyword or a punctuation mark, such as `:=`."""
        kind = self._language.id_for_node_kind(text, False)
        if not kind:
            raise LookupError(f"the grammar has no token {text!r}")
        return kind


@cache
def grammar_ids(grammar_name: str) -> GrammarIds:
    return GrammarIds(grammar_name)
