"""The text of indexed files, and the lines of it that belong to each symbol."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress

import webencodings

from stratagraph.errors import StrataError
from stratagraph.model.languages import traits_of
from stratagraph.physical.source import MAX_PARSED_BYTES, Source
from stratagraph.query.graph import Graph, Node

NOT_TEXT = re.compile(r"\.(po|mo|svg|png|jpe?g|gif|ico|woff2?|ttf|pdf|lock)$")
PROSE = (".md", ".rst", ".txt")
_COMMENT = re.compile(r"\s*(//|/\*|\*|#\s|#$|%)")
_ANNOTATION = re.compile(r"\s*(@|#?\[)")


class Texts:
    """Reads only what the graph lists, inside the root, and only as the graph saw it."""

    def __init__(self, graph: Graph, source: Source | None) -> None:
        self._graph = graph
        self._source = source
        self.is_away = source is None

    def data(self, file: Node) -> bytes:
        props = file.props
        if self._source is None:
            raise StrataError(f"cannot read {file.path}: the index is away from its sources")
        if not props.get("sha256"):
            raise StrataError(f"{file.path} has no content in the index: a link, or unreadable")
        if props.get("size", 0) > MAX_PARSED_BYTES:
            raise StrataError(f"{file.path} is larger than {MAX_PARSED_BYTES >> 20} MiB")
        try:
            data = self._source.read(file.path or "")
        except OSError as error:
            raise StrataError(f"cannot read {file.path}: {error.strerror}") from None
        if hashlib.sha256(data).hexdigest() != props["sha256"]:
            raise StrataError(f"{file.path} has changed since it was indexed")
        return data

    def lines(self, path: str) -> list[str]:
        file = self._graph.file(path)
        if file is None:
            raise StrataError(f"{path} is not a file of the index")
        data = self.data(file)
        text: str = webencodings.decode(data, "utf-8")[0]
        if decode := traits_of(file.language).decode:
            with suppress(SyntaxError, ValueError, LookupError):
                text = decode(data)
        text = text.removesuffix("\n").removesuffix("\r")
        return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def is_comment(line: str) -> bool:
    """One that no compiler reads: `//go:build` and its like are not."""
    return bool(_COMMENT.match(line)) and not re.match(r"\s*(//\S|\*\w)", line)


def spans(symbols: Sequence[Node], lines: Sequence[str]) -> dict[int, range]:
    """Each symbol's line numbers, by id, with the annotations and comments right above it."""
    taken = {number for node in symbols for number in (node.line, node.end_line)}
    found = {}
    for node in symbols:
        first = line = min(node.line or 1, len(lines))
        is_annotated = node.is_annotated
        while line > 1 and line - 1 not in taken and lines[line - 2].strip():
            line -= 1
            above = lines[line - 1]
            if (is_annotated and _ANNOTATION.match(above)) or (
                _COMMENT.match(above) and first == line + 1
            ):
                first = line
            elif not is_annotated:  # else it may be the inside of an annotation
                break
        found[node.id] = range(first, min(node.end_line or first, len(lines)) + 1)
    return found
