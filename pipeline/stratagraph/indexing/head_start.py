"""Starts a new index as a copy of an earlier one, so that its first scan is an increment."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from stratagraph.code_version import code_version
from stratagraph.errors import StrataError
from stratagraph.indexing.location import INDEX_FOLDER, Location, Provenance
from stratagraph.physical.git import sibling_roots
from stratagraph.store.copying import copy_index
from stratagraph.store.database import GRAPH_FILE, open_reader, read_meta


def start_from_earlier(location: Location, branch: str | None, given: Path | None) -> None:
    """From the `given` index, else from that of another work tree of the repository. If none fits,
    the scan starts from nothing, which gives the same graph.
    """
    candidates = [given.resolve()] if given else sibling_indexes(location.root)
    source = Provenance.of(location, branch).encode()
    for earlier in filter(is_of_this_version, candidates):
        if copy_index(earlier, location.index, source):
            return


def sibling_indexes(root: Path) -> list[Path]:
    """The user's own, the most recently written first."""
    written = {}
    for sibling in sibling_roots(root):
        with suppress(OSError):
            status = (sibling / INDEX_FOLDER / GRAPH_FILE).stat()
            if not hasattr(os, "geteuid") or status.st_uid == os.geteuid():
                written[sibling / INDEX_FOLDER] = status.st_mtime
    return sorted(written, key=written.__getitem__, reverse=True)


def is_of_this_version(index: Path) -> bool:
    with suppress(StrataError, sqlite3.Error), closing(open_reader(index)) as connection:
        return bool(read_meta(connection, "code") == code_version())
    return False
