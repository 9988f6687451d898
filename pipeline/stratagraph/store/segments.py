"""The partitions that layer 5 joins, kept as immutable Parquet files.

A partition's first column is an id, which tells the file that owns the row. An edit that changes a
file's rows writes the segments that held them anew, so there are no tombstones.
"""

from __future__ import annotations

import os
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from stratagraph.store.database import SEGMENTS_FOLDER, damaged
from stratagraph.store.privacy import make_private_folder
from stratagraph.store.writer import Writer

SEGMENT_ROWS = 12_000
SMALL_ROWS = 2_000
REMEMBERED_SEGMENTS = 24


class Segments:
    """One scan's changes: first `take` a partition's old rows, then `add` the new ones."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._run = writer.connection.execute
        self._folder = writer.index / SEGMENTS_FOLDER
        make_private_folder(self._folder)
        self._added: dict[str, list[pa.Table]] = defaultdict(list)
        self._taken: dict[str, list[pa.Table]] = defaultdict(list)
        self._remains: dict[str, dict[str, pa.Table]] = defaultdict(dict)  # by segment
        self._written: set[str] = set()
        self._recent: dict[str, pa.Table] = {}  # by segment: an edit reads a few again and again

    def take(self, partition: str, files: Collection[int]) -> list[pa.Table]:
        """Remove those files' rows, and return them."""
        taken, remains = [], self._remains[partition]
        for name in self._holding(partition, files):
            table = remains[name] if name in remains else self._read(name)
            owned = _owned_by(table, files)
            taken.append(table.filter(owned))
            remains[name] = table.filter(pc.invert(owned))
        self._taken[partition] += taken
        return taken

    def add(self, partition: str, table: pa.Table) -> None:
        if table.num_rows:
            self._added[partition].append(table)
            if sum(each.num_rows for each in self._added[partition]) >= _full(table):
                self._write(partition, self._added.pop(partition))

    def paths(self, partition: str, files: Collection[int] | None = None) -> list[str]:
        """The partition's segments, or those with rows of some files, as they are now."""
        self._settle(partition)
        return [str(self._path(name)) for name in self._holding(partition, files)]

    def read(self, partition: str, files: Collection[int] | None) -> list[pa.Table]:
        """The partition's rows, or those of some files, as they are now."""
        self._settle(partition)
        tables = map(self._read, self._holding(partition, files))
        return [t if files is None else t.filter(_owned_by(t, files)) for t in tables]

    def discard(self, partition: str) -> None:
        self._added.pop(partition, None)
        self._writer.delete("segments", "partition", [partition])

    def seal(self) -> None:
        """Make the new segments durable."""
        for partition in {*self._added, *self._remains}:
            self._settle(partition)
        for (name,) in self._run("SELECT name FROM segments"):
            if name in self._written:
                with self._path(name).open("r+b") as file:
                    os.fsync(file.fileno())

    def _holding(self, partition: str, files: Collection[int] | None) -> list[str]:
        query = "SELECT name, files FROM segments WHERE partition = ? ORDER BY rowid"
        rows, wanted = self._run(query, (partition,)), set(files or ())
        return [
            name
            for name, held in rows
            if files is None or not wanted.isdisjoint(memoryview(held).cast("I"))
        ]

    def _settle(self, partition: str) -> None:
        added, taken = self._added.pop(partition, []), self._taken.pop(partition, [])
        remains = self._remains.pop(partition, {})
        if not (added or taken) or (added and taken and _sorted(added).equals(_sorted(taken))):
            return
        small = "SELECT name FROM segments WHERE partition = ? AND rows < ?"
        for (name,) in self._run(small, (partition, SMALL_ROWS)).fetchall():
            if name not in remains:
                remains[name] = self._read(name)
        self._writer.delete("segments", "name", remains)
        self._write(partition, [*remains.values(), *added])

    def _path(self, name: str) -> Path:
        return self._folder / os.path.basename(name)

    def _remember(self, name: str, table: pa.Table) -> pa.Table:
        if len(self._recent) == REMEMBERED_SEGMENTS:
            del self._recent[next(iter(self._recent))]
        self._recent[name] = table
        return table

    def _read(self, name: str) -> pa.Table:
        if name in self._recent:
            return self._recent[name]
        try:
            with pq.ParquetFile(self._path(name), page_checksum_verification=True) as file:
                return self._remember(name, file.read(use_threads=False))
        except (OSError, pa.ArrowException) as error:
            raise damaged(self._writer.index, f"segment {name} cannot be read") from error

    def _write(self, partition: str, tables: list[pa.Table]) -> None:
        table = pa.concat_tables(tables)
        if not table.num_rows:
            return
        full = _full(table)
        if table.num_rows > 2 * full:
            table = _sorted(tables)
        size = -(-table.num_rows // max(1, table.num_rows // full))
        for start in range(0, table.num_rows, size):
            part, name = table.slice(start, size), f"{partition}-{os.urandom(8).hex()}.parquet"
            pq.write_table(
                part,
                self._path(name),
                use_dictionary=False,
                compression="zstd",
                write_statistics=table.column_names[:1],
                write_page_checksum=True,
            )
            files = array("I", sorted(owners([part.column(0)]))).tobytes()
            self._writer.put("segments", [(name, partition, part.num_rows, files)])
            self._written.add(name)
            if table.num_rows < 2 * full:  # a slice would keep all of a large table
                self._remember(name, part)


def file_numbers(ids: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.shift_right(ids, 32)


def owners(columns: Iterable[pa.ChunkedArray]) -> set[int]:
    """The files that those ids lie in."""
    return {number for ids in columns for number in pc.unique(file_numbers(ids)).to_pylist()}


def _full(table: pa.Table) -> int:
    """The rows of a full segment. Those with nested columns cost far more to read and to write."""
    is_wide = any(pa.types.is_nested(each) for each in table.schema.types)
    return SEGMENT_ROWS // 4 if is_wide else SEGMENT_ROWS


def _owned_by(table: pa.Table, files: Collection[int]) -> pa.ChunkedArray:
    return pc.is_in(file_numbers(table.column(0)), pa.array(files, pa.int64()))


def _sorted(tables: list[pa.Table]) -> pa.Table:
    table = pa.concat_tables(tables)
    return table.sort_by(table.column_names[0])
