"""Finds the literals and comments in source, with the language's own grammar.

A language takes part through its folder's `literal_patterns.py`, which gives:

- `PATTERNS`: tree-sitter query patterns, whose captures are the kinds below. One that a grammar of
  the folder cannot have is left out for that grammar.
- optionally `code_in(text, language)`, for files that are not all code. It gives the code and its
  grammar's name. Line n of the code, modulo the file's number of lines, is line n of the file.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node, Query, QueryCursor, QueryError

from stratagraph.model.languages import Language, code_families, languages_of
from stratagraph.syntax.parsing import grammar, parse

CODE = "code"  # all that no pattern captures, and what is interpolated into a literal
TEXT = "text"  # a string, a character, a regular expression, or text in markup
TYPE = "type"  # a literal that names a type, or is one
NUMBER = "number"
COMMENT = "comment"  # documentation too
# Where two patterns capture one node, the later kind counts.
_KINDS = (NUMBER, TEXT, TYPE, COMMENT, CODE)

BLANK = "…"
LONGEST_PLAIN_NUMBER = 3  # digits; a longer one may be a PIN
_QUOTE = re.compile(rb"[\"'`]")
_OPENING = re.compile(r"""[A-Za-z@$#:~]{0,4}(?:"{3,}|'{3}|["'`])|~\w+[(\[{<|/]|/""")
_CLOSING = re.compile(r"""(?:"{3,}|'{3}|["'`/)\]}>|])(?:#{1,4}|u8|: ?|[a-z]{0,4})\Z""")


class Piece(NamedTuple):
    """A run of source of one kind. An interpolation cuts a literal into several."""

    kind: str
    text: str
    is_first: bool = True  # of its literal
    is_last: bool = True

    def parts(self) -> tuple[str, str, str]:
        """The opening quote, the content and the closing quote."""
        opening = _OPENING.match(self.text) if self.is_first else None
        start = opening.end() if opening else 0
        is_quoted = opening or not self.is_first
        closing = None
        if self.is_last and is_quoted:
            closing = _CLOSING.search(self.text, max(start, len(self.text) - 12))
        end = closing.start() if closing else len(self.text)
        return self.text[:start], self.text[start:end], self.text[end:]

    def blanked(self) -> str:
        """With its quotes and its line breaks, and without its content."""
        breaks = "\n" * self.text.count("\n")
        if self.kind == COMMENT:
            return breaks
        if self.kind == NUMBER:
            return BLANK if sum(map(str.isdigit, self.text)) > LONGEST_PLAIN_NUMBER else self.text
        opening, content, closing = self.parts()
        return self.text if len(content.strip()) < 2 else f"{opening}{BLANK}{closing}{breaks}"


@cache
def has_literal_patterns(package: str) -> bool:
    return find_spec(f"{package}.literal_patterns") is not None


def pieces_of_file(text: str, language: Language) -> list[Piece]:
    module = import_module(f"{language.package}.literal_patterns")
    source, grammar_name = text.encode(errors="replace"), language.grammar
    if hasattr(module, "code_in"):
        source, grammar_name = module.code_in(source, language)
    return pieces_of(source, parse(source, grammar_name), grammar_name, 0, len(source))


def rendered_lines(pieces: list[Piece], render: Callable[[Piece], str], count: int) -> list[str]:
    """A file's `count` lines, with each piece as `render` gives it. That must keep line breaks."""
    lines = "".join(map(render, pieces)).split("\n")
    folded = lines[:count] + [""] * (count - len(lines))
    for number, line in enumerate(lines[count:]):
        if line.strip():
            folded[number % count] += line
    return folded


def without_literals(source: bytes, root: Node, grammar_name: str, start: int, end: int) -> str:
    """A range of source with its comments dropped, and its literals blank unless they are types."""
    around = root.descendant_for_byte_range(start, end) or root
    pieces = pieces_of(source, around.parent or around, grammar_name, start, end)
    return "".join(each.text if each.kind in (CODE, TYPE) else each.blanked() for each in pieces)


def pieces_of(source: bytes, root: Node, grammar_name: str, start: int, end: int) -> list[Piece]:
    """Together they are the source from `start` to `end`."""
    cursor = QueryCursor(literal_query(grammar_name))
    cursor.set_byte_range(start, end)
    captured = cursor.captures(root)
    kinds = {node.byte_range: kind for kind in _KINDS for node in captured.get(kind, ())}
    for error in captured.get("error", ()):
        kinds.update(dict.fromkeys(_unclosed_literals(source, error), TEXT))
    pieces = []
    for low, high, span in _innermost_runs(sorted(kinds, key=lambda s: (s[0], -s[1])), start, end):
        text = source[low:high].decode(errors="ignore")
        if span is None:
            pieces.append(Piece(CODE, text))
        else:
            pieces.append(Piece(kinds[span], text, low == span[0], high == span[1]))
    return pieces


_Span = tuple[int, int]


def _innermost_runs(
    spans: list[_Span], start: int, end: int
) -> Iterator[tuple[int, int, _Span | None]]:
    """Cuts a range wherever a span starts or ends, and gives each run its innermost span."""
    cuts = sorted({start, end, *(cut for span in spans for cut in span if start < cut < end)})
    waiting = spans[::-1]
    around: list[_Span] = []
    for low, high in pairwise(cuts):
        while waiting and waiting[-1][0] <= low:
            around.append(waiting.pop())
        while around and around[-1][1] <= low:
            around.pop()
        yield low, high, around[-1] if around else None


def _unclosed_literals(source: bytes, error: Node) -> Iterator[_Span]:
    """The parser reads what follows a stray quote as code. To the end of its line, it is text."""
    for token in error.children or [error]:
        if not token.child_count and _QUOTE.search(source, *token.byte_range):
            line_end = source.find(b"\n", token.end_byte)
            yield token.start_byte, len(source) if line_end < 0 else line_end


@cache
def literal_query(grammar_name: str) -> Query:
    languages = (each for family in code_families() for each in languages_of(family))
    package = next(each.package for each in languages if each.grammar == grammar_name)
    patterns = ["(ERROR) @error"]
    if has_literal_patterns(package):
        patterns += import_module(f"{package}.literal_patterns").PATTERNS
    with suppress(QueryError):
        return Query(grammar(grammar_name), "\n".join(patterns))
    return Query(grammar(grammar_name), "\n".join(p for p in patterns if _fits(grammar_name, p)))


def _fits(grammar_name: str, pattern: str) -> bool:
    try:
        Query(grammar(grammar_name), pattern)
    except QueryError:
        return False
    return True
