"""The fact cache: each file's packed facts, by content. It is a database of its own, beside the
graph, so that this machine's workers can read it while the writer holds the graph's transaction.

It commits before the graph does. So whatever a scan adds or stops using joins a queue, and a later
scan, which knows what was committed, deletes what has grown old there and is not in use.
"""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from zlib import crc32

from stratagraph.model.compression import compressed, decompressed
from stratagraph.store.database import FACTS_FILE, damaged
from stratagraph.store.privacy import make_private_database

# The queue's length. It is what a rename or a switch back to an earlier branch can draw on.
MIN_SPARE_BYTES = 6 * 1024 * 1024
SPARE_BYTES_PER_FILE = 4 * 1024
ENTRY_BYTES = 256
_LAYOUT = 1
_TABLES = (
    "DROP TABLE IF EXISTS facts",
    "DROP TABLE IF EXISTS queue",
    "CREATE TABLE facts (key TEXT UNIQUE NOT NULL, checksum INTEGER NOT NULL, packed BLOB)",
    # `position` counts the bytes that have joined the queue so far.
    "CREATE TABLE queue (position INTEGER PRIMARY KEY, key TEXT UNIQUE NOT NULL)",
    f"PRAGMA user_version = {_LAYOUT}",
)


class FactCache:
    """Only the holder of the writer's lock opens this."""

    def __init__(self, index: Path) -> None:
        make_private_database(index / FACTS_FILE)
        self._connection = sqlite3.connect(
            index / FACTS_FILE, isolation_level=None, check_same_thread=False
        )
        self._getting = threading.Lock()
        self._is_first_scan = False  # it needs no queue: if it fails, the next starts over too
        run = self._run = self._connection.execute
        try:
            for pragma in ("page_size = 2048", "journal_mode = TRUNCATE", "synchronous = NORMAL"):
                run(f"PRAGMA {pragma}")
            run("PRAGMA trusted_schema = OFF")
            run("BEGIN")
            for statement in () if run("PRAGMA user_version").fetchone() == (_LAYOUT,) else _TABLES:
                run(statement)
            self._end: int = run("SELECT max(position) FROM queue").fetchone()[0] or 0
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def has(self, key: str) -> bool:
        return bool(self._run("SELECT 1 FROM facts WHERE key = ?", (key,)).fetchone())

    def get(self, key: str) -> bytes | None:
        """Still compressed. Any thread may ask."""
        with self._getting:
            return _checked(self._connection, key)

    def put(self, entries: Collection[tuple[str, bytes]]) -> None:
        """The facts come compressed."""
        self._store(entries)
        if not self._is_first_scan:
            self._enqueue([(key, len(stored)) for key, stored in entries])

    def compress_all(self) -> None:
        """For the cache of an index of format 1."""
        for (key,) in self._run("SELECT key FROM facts").fetchall():
            if stored := self.get(key):
                self._store([(key, compressed(decompressed(stored)))])

    def release(self, keys: Iterable[str]) -> None:
        """A file has stopped using each of these. Another may not have."""
        query = "SELECT key, length(packed) FROM facts WHERE key = ?"
        self._enqueue([row for key in keys for row in self._run(query, (key,))])

    def start_over(self, version: str) -> None:
        """For a graph that is built anew: no file uses anything, and other versions never will."""
        self._run("DELETE FROM facts WHERE key NOT GLOB ?", (f"* {version}",))
        self._run("DELETE FROM queue")
        kept = [key for (key,) in self._run("SELECT key FROM facts")]
        self.release(kept)
        self._is_first_scan = not kept

    def trim(self, files: int, is_used: Callable[[str], bool]) -> None:
        """`is_used` must speak of the committed generation."""
        start = (self._end - max(MIN_SPARE_BYTES, SPARE_BYTES_PER_FILE * files),)
        old = self._run("SELECT key FROM queue WHERE position < ?", start).fetchall()
        unused = [row for row in old if not is_used(row[0])]
        self._connection.executemany("DELETE FROM facts WHERE key = ?", unused)
        self._run("DELETE FROM queue WHERE position < ?", start)

    def commit(self) -> None:
        self._run("COMMIT")

    def _store(self, entries: Iterable[tuple[str, bytes]]) -> None:
        rows = [(key, crc32(stored), stored) for key, stored in entries]
        self._connection.executemany("REPLACE INTO facts VALUES (?, ?, ?)", rows)

    def _enqueue(self, sizes: Iterable[tuple[str, int]]) -> None:
        rows = []
        for key, size in sizes:
            self._end += size + ENTRY_BYTES
            rows.append((self._end, key))
        self._connection.executemany("REPLACE INTO queue VALUES (?, ?)", rows)


class FactReader:
    """Reads committed facts, in any process of this machine, while the cache is left alone."""

    def __init__(self, index: Path) -> None:
        self._index = index
        self._connection: sqlite3.Connection | None = None

    def __reduce__(self) -> tuple[type[FactReader], tuple[Path]]:
        return FactReader, (self._index,)

    def __call__(self, key: str) -> bytes:
        return decompressed(self.stored(key))

    def stored(self, key: str) -> bytes:
        """Still compressed, to be sent to another machine."""
        try:
            if self._connection is None:
                uri = f"{(self._index / FACTS_FILE).absolute().as_uri()}?immutable=1"
                self._connection = sqlite3.connect(uri, uri=True, check_same_thread=False)
            stored = _checked(self._connection, key)
        except sqlite3.DatabaseError as error:
            raise damaged(self._index, f"{FACTS_FILE}: {error}") from None
        if stored is None:
            raise damaged(self._index, f"{FACTS_FILE} lacks a file's facts")
        return stored

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None


def _checked(connection: sqlite3.Connection, key: str) -> bytes | None:
    query = "SELECT checksum, CAST(packed AS BLOB) FROM facts WHERE key = ?"
    checksum, stored = connection.execute(query, (key,)).fetchone() or (None, None)
    return None if stored is None or crc32(stored) != checksum else bytes(stored)
