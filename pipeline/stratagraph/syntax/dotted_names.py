"""Lets the parser take `a.b.c` for one identifier, which saves a tenth to a fifth of its time.

Every byte keeps its offset, so a walker reads the name from the original source, and splits it at
its dots. The name of a member may have dots too: `f().a.b` is the member `a.b` of `f()`.
A dot where only a plain name is allowed, as in `def a.b():`, is not reported as a syntax error.
"""

from __future__ import annotations

import re

from tree_sitter import Node

from stratagraph.syntax.parsing import parse

# It starts with the dot, since `re` finds a literal quickest. `a.__b` stays two names. So do those
# before a square bracket, where the dots help a grammar to tell an index from a type argument.
_DOT_BETWEEN_NAMES = re.compile(rb"\.(?<=\w\.)(?=_?[A-Za-z][\w.]{0,200}+(?![\[\]]))")


def parse_with_dotted_names(
    source: bytes, grammar_name: str, dot: re.Pattern[bytes] = _DOT_BETWEEN_NAMES
) -> Node | None:
    """None if the tree has errors, which may be of this function's making: `1.e5` is a number."""
    root = parse(dot.sub(b"_", source), grammar_name)
    return None if root.has_error else root
