"""Starts a text index as a copy of another work tree's, so that only what differs is read."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from stratagraph.errors import StrataError
from stratagraph.indexing.head_start import is_of_this_version, sibling_indexes
from stratagraph.search.database import Database, write_meta
from stratagraph.store import reader
from stratagraph.store.database import SPILL_FOLDER, open_reader, read_meta
from stratagraph.store.privacy import make_private_database


def start_from_sibling(root: Path, target: Path, identity: str) -> None:
    """Does nothing if no sibling has one that fits. `identity` is that of the target's graph."""
    for sibling in filter(is_of_this_version, sibling_indexes(root)):
        with suppress(OSError, sqlite3.Error, StrataError):
            if _copy(sibling, target, identity):
                return


def _copy(sibling: Path, target: Path, identity: str) -> bool:
    original = Database(sibling, "text")
    if original.path.is_symlink() or not original.path.is_file():
        return False
    with (
        closing(sqlite3.connect(f"{original.path.as_uri()}?mode=ro", uri=True)) as text,
        closing(open_reader(sibling)) as graph,
        TemporaryDirectory(dir=target.parent, prefix=SPILL_FOLDER) as scratch,
    ):
        # A database that is still being built has no tables for a reader, which raises here.
        if read_meta(text, "identity") != reader.identity(graph):
            return False
        draft = Path(scratch, target.name)
        make_private_database(draft)
        with closing(sqlite3.connect(draft, isolation_level=None)) as copy:
            text.backup(copy)
            # Behind every generation, so that its files are compared with this graph's.
            write_meta(copy, identity=identity, generation=0)
        os.link(draft, target)  # which never replaces one that another process has begun
    return True
