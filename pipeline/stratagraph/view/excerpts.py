"""The source on the page. A page gets passed around, so its literals are blank by default."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache

from stratagraph.errors import StrataError
from stratagraph.query.changes import Side
from stratagraph.query.graph import Node
from stratagraph.search.redaction import Redactor, code_language, pieces_with_whole_comments
from stratagraph.search.strings import HarmlessStrings
from stratagraph.syntax import literals
from stratagraph.syntax.literals import Piece

SOURCE_FORMS = ("blanked", "full", "none")
EXCERPT_LINES = 60  # of a function's own text
LINES_AROUND = 8  # on each side of a line that is pointed at
LONGEST_LINE = 200
_WORD = re.compile(r"[^\W_]{2,}")
_SQL_CONSTANTS = {"true", "false", "null"}  # the graph masks them, as it does all values
_SHORT_PUNCTUATION = re.compile(r"\W{0,3}")


class Excerpts:
    """Collects the lines that the page needs. `lines_of` gives a file's, ready to be shown."""

    def __init__(self, lines_of: Callable[[str], list[str]]) -> None:
        self.kept: dict[str, dict[int, str]] = {}
        self._lines_of = cache(lines_of)

    @classmethod
    def none(cls) -> Excerpts:
        return cls(lambda _: [])

    def keep_symbol(self, node: Node) -> int | None:
        """Returns the last line that is kept of it."""
        if node.path is None or node.line is None:
            return None
        last = min(node.end_line or node.line, node.line + EXCERPT_LINES - 1)
        self._keep(node.path, node.line, last)
        return last

    def keep_around(self, path: str | None, line: int | None) -> None:
        if path and line:
            self._keep(path, max(1, line - LINES_AROUND), line + LINES_AROUND)

    def _keep(self, path: str, first: int, last: int) -> None:
        for number, line in enumerate(self._lines_of(path)[first - 1 : last], first):
            self.kept.setdefault(path, {})[number] = line.rstrip()[:LONGEST_LINE]


class SourceReader:
    def __init__(self, side: Side, strings: HarmlessStrings, form: str) -> None:
        if form not in SOURCE_FORMS:
            raise StrataError(f"source must be one of {', '.join(SOURCE_FORMS)}, not {form}")
        self._graph, self._texts, self._strings, self._form = side.graph, side.texts, strings, form

    def lines(self, path: str) -> list[str]:
        """Empty for a file that is no code, or cannot be read as it was indexed."""
        file, language = self._graph.file(path), code_language(path)
        if self._form == "none" or file is None or language is None:
            return []
        try:
            lines = self._texts.lines(path)
            redactor = Redactor(self._strings.of(file))
            pieces = pieces_with_whole_comments("\n".join(lines), language)
        except StrataError:
            return []
        if self._form == "full":
            return literals.rendered_lines(pieces, redactor.masked, len(lines))
        words = _words_in(self._names_used_in(file)) | _SQL_CONSTANTS

        def render(piece: Piece) -> str:
            if piece.kind == literals.CODE:
                return piece.text
            if piece.kind == literals.COMMENT:
                # The last line's indent is that of the code which follows the comment.
                last = piece.text.rpartition("\n")[2]
                return piece.blanked() + (last if last.isspace() else "")
            is_name = _spells_only(piece, words) and redactor.is_kept(piece)
            return piece.text if is_name or piece.kind == literals.TYPE else piece.blanked()

        return literals.rendered_lines(pieces, render, len(lines))

    def _names_used_in(self, file: Node) -> Iterable[str]:
        """The graph's routes, URLs, topics, tables and statements that a file's code has."""
        graph = self._graph
        code = [node.id for node in (file, *graph.symbols_in(file.path or ""))]
        for node in graph.load(graph.source_ids(code, _NAMING_EDGES)):
            yield node.name
            yield node.props.get("text") or ""


_NAMING_EDGES = ("TRIGGERS", "CALLED_BY", "QUERIED_BY", "PUBLISHED_BY", "SUBSCRIBED_BY")


def _words_in(texts: Iterable[str]) -> set[str]:
    return set(map(str.lower, _WORD.findall(" ".join(texts))))


def _spells_only(piece: Piece, known: set[str]) -> bool:
    """Whether a literal tells nothing but words that the graph has as names."""
    content = piece.parts()[1]
    words = _words_in([content])
    return words <= known if words else _SHORT_PUNCTUATION.fullmatch(content) is not None
