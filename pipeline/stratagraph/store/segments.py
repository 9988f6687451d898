"""The partitions that layer 5 joins, kept as immutable Parquet files.

A partition's first column is an id, which tells the file that owns the row. An edit that changes a
file's rows writes the segments that held them anew, so there are no tombstones. Rows are picked by
slicing, since importing pyarrow.compute would take a twentieth of such an edit's time.
"""

from __future__ import annotations

import os
import sys
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from stratagraph.store.database import SEGMENTS_FOLDER, damaged
from stratagraph.store.privacy import make_private_folder
from stratagraph.store.writer import Writer

SEGMENT_ROWS = 12_000
SMALL_ROWS = 2_000
REMEMBERED_SEGMENTS = 24
_HIGH_HALF = int(sys.byteorder == "little")  # of an id, which is its file's number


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
            owned, remains[name] = _divided(table, files)
            taken.append(owned)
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
        return [t if files is None else _divided(t, files)[0] for t in tables]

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
        table = pa.concat_tables(tables).combine_chunks()
        if not table.num_rows:
            return
        full = _full(table)
        if table.num_rows > 2 * full:
            table = _sorted([table]).combine_chunks()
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
            files = array("I", sorted(owners(part.column(0)))).tobytes()
            self._writer.put("segments", [(name, partition, part.num_rows, files)])
            self._written.add(name)
            if table.num_rows < 2 * full:  # a slice would keep all of a large table
                self._remember(name, part)


def owners(ids: pa.ChunkedArray) -> set[int]:
    """The files that those ids lie in."""
    return set(_file_numbers(ids))


def _file_numbers(ids: pa.ChunkedArray) -> Iterator[int]:
    return chain.from_iterable(map(_high_halves, filter(len, ids.chunks)))


def _high_halves(ids: pa.Array) -> memoryview:
    packed = memoryview(ids.buffers()[1].slice(8 * ids.offset, 8 * len(ids)))
    return packed.cast("B").cast("i")[_HIGH_HALF::2]


def _full(table: pa.Table) -> int:
    """The rows of a full segment. Those with nested columns cost far more to read and to write."""
    is_wide = any(pa.types.is_nested(each) for each in table.schema.types)
    return SEGMENT_ROWS // 4 if is_wide else SEGMENT_ROWS


def _runs(table: pa.Table, keys: Iterator[int]) -> Iterator[tuple[int, pa.Table]]:
    """The slices in which the rows have one key, each after that key."""
    start = 0
    for key, run in groupby(keys):
        length = len(list(run))
        yield key, table.slice(start, length)
        start += length


def _divided(table: pa.Table, files: Collection[int]) -> tuple[pa.Table, pa.Table]:
    """The rows of those files, and the others."""
    others, owned = parts = [table.slice(0, 0)], [table.slice(0, 0)]
    for is_owned, rows in _runs(table, map(set(files).__contains__, _file_numbers(table[0]))):
        parts[is_owned].append(rows)
    return pa.concat_tables(owned).combine_chunks(), pa.concat_tables(others)


def _sorted(tables: list[pa.Table]) -> pa.Table:
    """By file. Each file's rows keep their order."""
    runs = [run for table in tables for run in _runs(table, _file_numbers(table[0]))]
    in_order = [rows for _, rows in sorted(runs, key=itemgetter(0))]
    return pa.concat_tables(in_order or tables)
