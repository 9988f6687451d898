"""Keeps the text index at the graph's generation, by comparing the hashes of their files."""

from __future__ import annotations

import os
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from stratagraph.errors import StrataError
from stratagraph.query.graph import Graph, reading
from stratagraph.query.texts import Texts
from stratagraph.scanning.options import OnProgress
from stratagraph.search.database import Database, transaction, write_meta
from stratagraph.store import reader
from stratagraph.store.database import read_meta


class TextIndex:
    def __init__(self, index: Path, root: Path | None) -> None:
        """With a `root`, a new index may start from that of another of its work trees."""
        self._index, self._root = index, root
        self._database = Database(index, "text")
        self._memory: sqlite3.Connection | None = None  # stands in where the folder is read-only
        self._memory_lock = threading.Lock()

    @contextmanager
    def at(self, graph: Graph, texts: Texts, progress: OnProgress) -> Iterator[sqlite3.Connection]:
        """The index, at the graph's generation or a later one, and held there."""
        with ExitStack() as stack:
            if self._database.is_writable():
                if self._root and not (texts.is_away or self._database.path.exists()):
                    from stratagraph.search.head_start import start_from_sibling

                    identity = reader.identity(graph.connection)
                    start_from_sibling(self._root, self._database.path, identity)
                connection = stack.enter_context(self._database.opened())
            else:
                stack.enter_context(self._memory_lock)
                connection = self._in_memory()
            if self._is_behind(connection, graph, texts):
                with transaction(connection):
                    if self._is_behind(connection, graph, texts):
                        self._update(connection, graph, texts, progress)
            connection.execute("BEGIN")
            stack.callback(connection.rollback)
            yield connection

    def _in_memory(self) -> sqlite3.Connection:
        if self._memory is None:
            memory = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            memory.execute("PRAGMA trusted_schema = OFF")
            try:
                with self._database.opened() as stored:
                    stored.backup(memory)
            except StrataError:
                self._database.reset(memory)
            self._memory = memory
        return self._memory

    def _is_behind(self, connection: sqlite3.Connection, graph: Graph, texts: Texts) -> bool:
        if not self._is_usable(connection, graph, texts):
            return True
        own, wanted = read_meta(connection, "generation"), reader.generation(graph.connection)
        if own != wanted:
            return bool(own < wanted) or own > self._latest_generation()
        return not texts.is_away and count_unread(connection) > 0

    def _latest_generation(self) -> int:
        """Tells a snapshot that has been overtaken from a graph that was restored from a copy."""
        with reading(self._index) as graph:
            return reader.generation(graph.connection)

    def _is_usable(self, connection: sqlite3.Connection, graph: Graph, texts: Texts) -> bool:
        return (
            self._database.has_tables(connection)
            and read_meta(connection, "identity") == reader.identity(graph.connection)
            # Without the sources, what an earlier version read is better than nothing.
            and (texts.is_away or read_meta(connection, "code") == _code_version())
        )

    def _update(
        self, connection: sqlite3.Connection, graph: Graph, texts: Texts, progress: OnProgress
    ) -> None:
        from stratagraph.search.loading import load_changes

        if not self._is_usable(connection, graph, texts):
            self._database.reset(connection)
            write_meta(connection, identity=reader.identity(graph.connection), code=_code_version())
        if load_changes(connection, self._index, graph, texts, progress):
            write_meta(connection, revision=os.urandom(8).hex())
        write_meta(connection, generation=reader.generation(graph.connection))


def count_unread(connection: sqlite3.Connection) -> int:
    """The files of which only names and signatures are indexed."""
    return int(
        connection.execute("SELECT count(*) FROM sources WHERE sha256 IS NULL").fetchone()[0]
    )


@cache
def _code_version() -> int:
    names: tuple[str, ...] = (
        "documents.py",
        "loading.py",
        "passages.py",
        "plain_files.py",
        "redaction.py",
        "rows.py",
        "strings.py",
        "words.py",
    )
    names += ("text.sql", "../syntax/secrets.py")
    return zlib.crc32(b"".join((Path(__file__).parent / name).read_bytes() for name in names))
