"""Writes the documents of the files that changed into the text index, and erases the old ones."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from stratagraph.errors import StrataError
from stratagraph.physical.source import MAX_PARSED_BYTES
from stratagraph.query.graph import SYMBOL_KINDS, Graph, Node
from stratagraph.query.texts import Texts
from stratagraph.scanning.options import OnProgress, Progress
from stratagraph.search.documents import bare_documents, documents
from stratagraph.search.passages import EMBEDDED_KINDS, Words
from stratagraph.search.plain_files import LARGEST_BYTES, is_plain_file, plain_document
from stratagraph.search.redaction import code_language
from stratagraph.search.strings import HarmlessStrings
from stratagraph.search.words import folded

QUIET_FILES = 50  # fewer than these are done before progress could be read
_HASHES = "SELECT path, json_extract(props, '$.sha256') FROM nodes WHERE kind = 'File'"
_OF_FILE = "rowid IN (SELECT id FROM documents WHERE path = ?)"


def load_changes(
    connection: sqlite3.Connection, index: Path, graph: Graph, texts: Texts, progress: OnProgress
) -> bool:
    """Returns whether any document changed."""
    had = dict(connection.execute("SELECT path, sha256 FROM sources"))
    wanted = {path: sha256 for path, sha256 in graph.connection.execute(_HASHES) if sha256}
    removed = had.keys() - wanted.keys()
    changed = [path for path, sha256 in sorted(wanted.items()) if had.get(path) != sha256]
    changed = [path for path in changed if code_language(path) or is_plain_file(path)]
    if not (removed or changed):
        return False
    changes = connection.total_changes
    loader = _Loader(connection, graph, texts, index)
    with closing(loader.strings):
        for path in removed:
            loader.remove(path)
        for done, path in enumerate(changed):
            if progress and len(changed) > QUIET_FILES:
                progress(Progress("text index", done, len(changed)))
            loader.put(path, had.get(path, ""))
    if progress and len(changed) > QUIET_FILES:
        progress(Progress("text index", len(changed), len(changed)))
    # FTS5 only marks a row as deleted: its words stay until the segments are merged.
    if not had or loader.has_lost_a_word():
        connection.execute("INSERT INTO words (words) VALUES ('optimize')")
    return connection.total_changes > changes


class _Loader:
    def __init__(
        self, connection: sqlite3.Connection, graph: Graph, texts: Texts, index: Path
    ) -> None:
        self.strings = HarmlessStrings(index, graph)
        self._connection, self._run = connection, connection.execute
        self._graph, self._texts = graph, texts
        self._last_id = self._run("SELECT max(id) FROM documents").fetchone()[0] or 0
        self._dropped: set[str] = set()

    def remove(self, path: str) -> None:
        for row in self._run(f"SELECT * FROM words WHERE {_OF_FILE}", (path,)):
            self._dropped.update(" ".join(row).split())
        self._run(f"DELETE FROM words WHERE {_OF_FILE}", (path,))
        self._run("DELETE FROM documents WHERE path = ?", (path,))
        self._run("DELETE FROM sources WHERE path = ?", (path,))

    def put(self, path: str, had: str | None) -> None:
        """`had` is the hash of what is indexed: empty for nothing, None for names alone."""
        graph = Graph(self._graph.connection)  # or the snapshot would keep every node
        file = graph.file(path)
        assert file is not None
        language, size = code_language(path), file.props.get("size", 0)
        symbols = [node for node in graph.symbols_in(path) if node.kind in SYMBOL_KINDS]
        found: Iterable[tuple[Node, Words]] = bare_documents(file, symbols)
        sha256 = file.props["sha256"]
        try:
            if language and size <= MAX_PARSED_BYTES and "is_bundle" not in file.props:
                lines = self._texts.lines(path)
                found = list(documents(file, symbols, lines, language, self.strings.of(file)))
            elif not language and size <= LARGEST_BYTES:
                _, *inside = bare_documents(file, symbols)
                found = [(file, plain_document(file, self._texts.lines(path))), *inside]
        except StrataError:
            sha256 = None
        if had is None and sha256 is None and self._keys(path) == {n.key for n in (file, *symbols)}:
            return
        if had != "":
            self.remove(path)
        self._insert(found)
        self._run("INSERT INTO sources VALUES (?, ?)", (path, sha256))

    def has_lost_a_word(self) -> bool:
        asked = "SELECT 1 FROM words WHERE words MATCH ? LIMIT 1"
        self._dropped.discard("=")
        return any(not self._run(asked, (f'"{word}"',)).fetchone() for word in self._dropped)

    def _keys(self, path: str) -> set[str]:
        return {key for (key,) in self._run("SELECT key FROM documents WHERE path = ?", (path,))}

    def _insert(self, found: Iterable[tuple[Node, Words]]) -> None:
        rows, texts = [], []
        for number, (node, words) in enumerate(found, self._last_id + 1):
            digest = words.digest() if node.kind in EMBEDDED_KINDS else None
            name = node.name, folded(node.name)
            rows.append((number, node.path, node.key, node.kind, *name, node.is_test, digest))
            texts.append((number, *words))
        self._last_id += len(rows)
        self._connection.executemany("INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
        self._connection.executemany(
            f"INSERT INTO words (rowid, {', '.join(Words._fields)}) VALUES (?, ?, ?, ?, ?, ?, ?)",
            texts,
        )
