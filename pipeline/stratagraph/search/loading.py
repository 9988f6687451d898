"""Writes the documents of the files that changed into the text index, and erases the old ones."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path

from stratagraph.errors import StrataError
from stratagraph.physical.source import MAX_PARSED_BYTES
from stratagraph.query.graph import SYMBOL_KINDS, Graph
from stratagraph.query.texts import Texts
from stratagraph.scanning.options import OnProgress, Progress
from stratagraph.search.passages import Words
from stratagraph.search.plain_files import LARGEST_BYTES, is_plain_file
from stratagraph.search.redaction import code_language
from stratagraph.search.rows import FileRows, FileText, rows_of, rows_of_batch
from stratagraph.search.strings import HarmlessStrings

QUIET_FILES = 50  # fewer than these are done before progress could be read
SHARED_FROM_BYTES = 4_000_000  # less is done before workers would have paid for their start
BATCH_BYTES = 200_000
MOST_WORKERS = 4  # more would wait for the one writer
_FILES = """SELECT path, json_extract(props, '$.sha256'), json_extract(props, '$.size')
FROM nodes WHERE kind = 'File'"""
_OF_FILE = "rowid IN (SELECT id FROM documents WHERE path = ?)"


def load_changes(
    connection: sqlite3.Connection, index: Path, graph: Graph, texts: Texts, progress: OnProgress
) -> bool:
    """Returns whether any document changed."""
    had = dict(connection.execute("SELECT path, sha256 FROM sources"))
    wanted = sorted(row for row in graph.connection.execute(_FILES) if row[1])
    removed = had.keys() - {path for path, _, _ in wanted}
    sizes = {
        path: size or 0
        for path, sha256, size in wanted
        if had.get(path) != sha256 and (code_language(path) or is_plain_file(path))
    }
    if not (removed or sizes):
        return False
    changes = connection.total_changes
    writer = _Writer(connection, had, len(sizes), progress if len(sizes) > QUIET_FILES else None)
    for path in removed:
        writer.remove(path)
    with closing(HarmlessStrings(index, graph)) as strings:
        reader = _Reader(graph, texts, strings)
        if texts.is_away or sum(sizes.values()) < SHARED_FROM_BYTES:
            for path in sizes:
                writer.put(rows_of(reader.read(path)))
        else:
            _share_among_workers(sizes, reader, writer.put)
    # FTS5 only marks a row as deleted: its words stay until the segments are merged.
    if not had or writer.has_lost_a_word():
        connection.execute("INSERT INTO words (words) VALUES ('optimize')")
    return connection.total_changes > changes


def _share_among_workers(
    sizes: Mapping[str, int], reader: _Reader, put: Callable[[FileRows], None]
) -> None:
    from stratagraph.execution.budget import Budget
    from stratagraph.execution.engine import Engine
    from stratagraph.execution.jobs import Job, batched

    def put_all(batch: list[FileRows]) -> None:
        for rows in batch:
            put(rows)

    budget = Budget(None, 0)
    budget.workers = MOST_WORKERS
    job = Job(
        "text index",
        rows_of_batch,
        None,
        batched(sizes, sizes.__getitem__, BATCH_BYTES),
        put_all,
        is_large=True,
        in_order=True,
        supply=lambda paths: [reader.read(path) for path in paths],
        give_up=lambda path: [rows_of(reader.read(path)._replace(lines=None))],
    )
    with closing(Engine(None, None, budget)) as engine:
        engine.run(job)


class _Reader:
    def __init__(self, graph: Graph, texts: Texts, strings: HarmlessStrings) -> None:
        self._graph, self._texts, self._strings = graph, texts, strings
        self._lock = threading.Lock()  # each worker is supplied by a thread of its own

    def read(self, path: str) -> FileText:
        with self._lock:
            graph = Graph(self._graph.connection)  # or the snapshot would keep every node
            file = graph.file(path)
            assert file is not None
            symbols = [node for node in graph.symbols_in(path) if node.kind in SYMBOL_KINDS]
            props, is_code = file.props, code_language(path) is not None
            largest = MAX_PARSED_BYTES if is_code else LARGEST_BYTES
            if props.get("size", 0) > largest or (is_code and "is_bundle" in props):
                return FileText(file, symbols, props["sha256"])
            try:
                lines = self._texts.lines(path)
                strings = self._strings.of(file) if is_code else set()
            except StrataError:
                return FileText(file, symbols, None)
            return FileText(file, symbols, props["sha256"], lines, strings)


class _Writer:
    def __init__(
        self,
        connection: sqlite3.Connection,
        had: Mapping[str, str | None],
        total: int,
        progress: OnProgress,
    ) -> None:
        """`had` is the hash of each file that is indexed, or None if only its names are."""
        self._connection, self._run = connection, connection.execute
        self._had, self._total, self._progress = had, total, progress
        self._last_id = self._run("SELECT max(id) FROM documents").fetchone()[0] or 0
        self._dropped: set[str] = set()
        self._done = 0
        self._tell()

    def remove(self, path: str) -> None:
        for row in self._run(f"SELECT * FROM words WHERE {_OF_FILE}", (path,)):
            self._dropped.update(" ".join(row).split())
        self._run(f"DELETE FROM words WHERE {_OF_FILE}", (path,))
        self._run("DELETE FROM documents WHERE path = ?", (path,))
        self._run("DELETE FROM sources WHERE path = ?", (path,))

    def put(self, rows: FileRows) -> None:
        if not self._has_its_names_already(rows):
            if rows.path in self._had:
                self.remove(rows.path)
            self._insert(rows)
        self._done += 1
        self._tell()

    def has_lost_a_word(self) -> bool:
        asked = "SELECT 1 FROM words WHERE words MATCH ? LIMIT 1"
        self._dropped.discard("=")
        return any(not self._run(asked, (f'"{word}"',)).fetchone() for word in self._dropped)

    def _has_its_names_already(self, rows: FileRows) -> bool:
        """For a file that could not be read before, and cannot now."""
        if rows.sha256 is not None or self._had.get(rows.path, "") is not None:
            return False
        indexed = self._run("SELECT key FROM documents WHERE path = ?", (rows.path,))
        return {key for (key,) in indexed} == {key for _, key, *_ in rows.documents}

    def _insert(self, rows: FileRows) -> None:
        first = self._last_id + 1
        self._last_id += len(rows.documents)
        self._connection.executemany(
            "INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [(number, *row) for number, row in enumerate(rows.documents, first)],
        )
        self._connection.executemany(
            f"INSERT INTO words (rowid, {', '.join(Words._fields)}) VALUES (?, ?, ?, ?, ?, ?, ?)",
            [(number, *row) for number, row in enumerate(rows.words, first)],
        )
        self._run("INSERT INTO sources VALUES (?, ?)", (rows.path, rows.sha256))

    def _tell(self) -> None:
        if self._progress:
            self._progress(Progress("text index", self._done, self._total))
