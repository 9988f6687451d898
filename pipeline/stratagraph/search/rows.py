"""Makes the text index's rows of one file. It asks no database, so any process can do it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from stratagraph.errors import StrataError
from stratagraph.query.graph import Node
from stratagraph.search.documents import bare_documents, documents
from stratagraph.search.passages import EMBEDDED_KINDS, Words
from stratagraph.search.plain_files import plain_document
from stratagraph.search.redaction import code_language
from stratagraph.search.words import folded


class FileText(NamedTuple):
    file: Node
    symbols: list[Node]
    sha256: str | None
    """None if it cannot be read as the graph saw it."""
    lines: list[str] | None = None
    """None if only its names are searched."""
    harmless_strings: Iterable[str] = ()


class FileRows(NamedTuple):
    """For the tables of text.sql, without their ids."""

    path: str
    sha256: str | None
    documents: list[tuple[Any, ...]]
    words: list[tuple[str, ...]]


def rows_of_batch(_: None, batch: list[FileText]) -> list[FileRows]:
    return [rows_of(each) for each in batch]


def rows_of(text: FileText) -> FileRows:
    try:
        found = list(_documents(text))
    except StrataError:  # the parser gave up
        return rows_of(text._replace(sha256=None, lines=None))
    rows = FileRows(text.file.label, text.sha256, [], [])
    for node, words in found:
        digest = words.digest() if node.kind in EMBEDDED_KINDS else None
        names = node.name, folded(node.name)
        rows.documents.append((node.path, node.key, node.kind, *names, node.is_test, digest))
        rows.words.append(tuple(words))  # which is quicker to send between processes
    return rows


def _documents(text: FileText) -> Iterable[tuple[Node, Words]]:
    file, symbols, _, lines, strings = text
    if lines is None:
        return bare_documents(file, symbols)
    if language := code_language(file.label):
        return documents(file, symbols, lines, language, strings)
    _, *inside = bare_documents(file, symbols)
    return [(file, plain_document(file, lines)), *inside]
