"""The one writer. Its SQLite transaction is both the lock and the next generation.

The operating system drops the lock with the process, so a killed writer leaves none behind.
"""

from __future__ import annotations

import os
import re
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from stratagraph.errors import IndexingInProgress, StrataError
from stratagraph.store.database import (
    APPLICATION_ID,
    FACTS_FILE,
    FORMAT_VERSION,
    GRAPH_FILE,
    PROGRESS_FILE,
    SEGMENTS_FOLDER,
    SPILL_FOLDER,
    explained,
    has_graph,
    is_writable,
    read_meta,
)
from stratagraph.store.packing import EDGE_KIND, EDGE_PROPS

LOCK_SECONDS = 0.1  # long enough to outlast `strata status`, which tries the lock
PAGE_BYTES = 8192  # of a new graph. It loads with half the system calls of the default
WAL_LIMIT_BYTES = 8 * 1024 * 1024
CACHE_BYTES = 48 * 1024 * 1024
_WRITTEN_NAMES = (FACTS_FILE, PROGRESS_FILE, "text.db", "vectors.db")
_OWN_NAMES = ("graph", "facts", ".gitignore", SEGMENTS_FOLDER, SPILL_FOLDER, PROGRESS_FILE)


@contextmanager
def writing(index: Path, wait: bool = False) -> Iterator[Writer]:
    """Take the lock. What is not committed when the block ends is undone."""
    try:
        prepare_folder(index)
        with explained(index), closing(_locked(index, wait)) as connection:
            yield Writer(connection, index)
    except OSError as error:
        if isinstance(error, BrokenPipeError):
            raise
        raise StrataError(f"cannot write the index at {index}: {error.strerror or error}") from None


def is_locked(index: Path) -> bool:
    if not is_writable(index) or not (index / GRAPH_FILE).exists():
        return False
    try:
        with (
            explained(index),
            closing(sqlite3.connect(index / GRAPH_FILE, timeout=0)) as connection,
        ):
            connection.execute("BEGIN IMMEDIATE")
    except IndexingInProgress:
        return True
    return False


class Writer:
    def __init__(self, connection: sqlite3.Connection, index: Path) -> None:
        self.connection = connection
        self.index = index
        self.is_new = not has_graph(connection, index)
        if self.is_new:
            self._create()

    def set_cache(self, size: int) -> None:
        self.connection.execute(f"PRAGMA cache_size = -{size // 1024}")

    def meta(self, key: str) -> Any:
        return read_meta(self.connection, key)

    def set_meta(self, **values: Any) -> None:
        self.connection.executemany("REPLACE INTO meta VALUES (?, ?)", values.items())

    def clear(self) -> None:
        """Forget all that scans have derived, to load it again in bulk."""
        # Dropped and not emptied, since they may be of an older format.
        derived = re.findall(r"CREATE (?:TABLE|VIEW) (\w+) (?:\(|AS)", read_script("schema.sql"))
        derived.append("reads")  # of format 1
        present = "SELECT type, name FROM sqlite_master WHERE type IN ('table', 'view')"
        for kind, name in self.connection.execute(present).fetchall():
            if name in derived:
                self.connection.execute(f"DROP {kind} {name}")
        self._create()
        self.set_meta(layout=None, rules=None, frameworks=None, unmasked=None, last_number=0)
        self.is_new = True

    def put_stamps(self, stamps: Mapping[str, str | None]) -> None:
        self.delete("stamps", "key", [key for key, stamp in stamps.items() if stamp is None])
        self.put("stamps", sorted(item for item in stamps.items() if item[1] is not None))

    def put(self, table: str, rows: Iterable[tuple[Any, ...]]) -> None:
        if rows := list(rows):
            marks = ", ".join("?" * len(rows[0]))
            self.connection.executemany(f"REPLACE INTO {table} VALUES ({marks})", rows)

    def delete(self, table: str, column: str, values: Iterable[Any]) -> None:
        statement = f"DELETE FROM {table} WHERE {column} = ?"
        self.connection.executemany(statement, [(value,) for value in values])

    def commit(self) -> str:
        """Returns the new revision: a token that changes with every commit."""
        revision = os.urandom(8).hex()
        self.set_meta(revision=revision)
        if self.is_new:
            self.run_script("indexes.sql")
        self.connection.execute("COMMIT")
        return revision

    def run_script(self, name: str) -> None:
        # Not `executescript`, which would commit.
        statement = ""
        for line in read_script(name).splitlines(True):
            statement += line
            if sqlite3.complete_statement(statement):
                self.connection.execute(statement)
                statement = ""

    def _create(self) -> None:
        self.run_script("schema.sql")
        self.connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        self.connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def read_script(name: str) -> str:
    script = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return script.replace("$EDGE_KIND", EDGE_KIND).replace("$EDGE_PROPS", EDGE_PROPS)


def prepare_folder(index: Path) -> None:
    index.mkdir(parents=True, exist_ok=True)
    if not is_writable(index):
        raise StrataError(f"cannot write the index at {index}: it is read-only")
    entries = list(index.iterdir())
    own = [entry for entry in entries if entry.name.startswith(_OWN_NAMES)]
    # An index can come with a clone, and a link in it would aim our writes at any file.
    if link := next(filter(Path.is_symlink, own), None):
        raise StrataError(f"cannot write the index at {index}: {link.name} is a link")
    _refuse_others_files(index)
    ignore = index / ".gitignore"
    graph = index / GRAPH_FILE
    is_ours = not graph.exists() or not graph.stat().st_size or (index / SEGMENTS_FOLDER).is_dir()
    if is_ours and own == entries and not (ignore in own and ignore.stat().st_size):
        ignore.write_text("*\n", encoding="utf-8")


def is_index_folder(index: Path) -> bool:
    """Whether a scan has written there, however damaged its files now are."""
    ignore = index / ".gitignore"
    is_marked = ignore.is_file() and ignore.read_bytes().split() == [b"*"]
    return is_marked or any((index / SEGMENTS_FOLDER).glob("*-????????????????.parquet"))


def _refuse_others_files(index: Path) -> None:
    """A first scan makes graph.db before all else, and `has_graph` refuses a stranger's."""
    taken = [name for name in _WRITTEN_NAMES if (index / name).exists()]
    if taken and not (index / GRAPH_FILE).exists() and not is_index_folder(index):
        raise StrataError(
            f"cannot write the index at {index}: {taken[0]} exists, and stratagraph did not write"
            " it. Choose another folder"
        )


def _restart_long_log(connection: sqlite3.Connection, index: Path) -> None:
    """SQLite alone never starts the log again while readers follow each other without a gap."""
    with suppress(FileNotFoundError):
        if (index / f"{GRAPH_FILE}-wal").stat().st_size > WAL_LIMIT_BYTES:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


def _locked(index: Path, wait: bool) -> sqlite3.Connection:
    while True:
        connection = sqlite3.connect(
            index / GRAPH_FILE, timeout=LOCK_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            with explained(index):
                has_graph(connection, index)  # before anything is changed in a stranger's file
                for pragma in (
                    f"page_size = {PAGE_BYTES}",
                    "journal_mode = WAL",
                    f"wal_autocheckpoint = {WAL_LIMIT_BYTES // 2 // PAGE_BYTES}",
                    "synchronous = NORMAL",
                    "trusted_schema = OFF",
                    f"journal_size_limit = {WAL_LIMIT_BYTES}",
                ):
                    connection.execute(f"PRAGMA {pragma}")
                _restart_long_log(connection, index)
                connection.execute("BEGIN IMMEDIATE")
            return connection
        except BaseException as error:
            connection.close()
            if not (wait and isinstance(error, IndexingInProgress)):
                raise
        time.sleep(LOCK_SECONDS)
