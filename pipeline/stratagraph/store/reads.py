"""Which keys each file's evaluation read, and so which files an edit concerns.

A row for each key and file would double the cost of a first scan. So the reads of a block of files
are sorted by key in bulk, and the few files that were evaluated since are searched one by one.
"""

from __future__ import annotations

import json
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import pyarrow as pa

from stratagraph.store.writer import Writer

BLOCK_BITS = 12  # the low bits of a file's number: its place in its block
BUCKET_BITS = 26  # the low bits of a key, which the keys of one row differ in
DIGIT_BITS = 11
MAX_UNSORTED = 1024  # files. Fewer take less to search than sorting's imports take
SHARE_WORTH_SORTING = 1 / 8  # of those, in one block


def save_reads(writer: Writer, reads: Collection[tuple[int, bytes]]) -> None:
    writer.put("unsorted_reads", reads)


def forget_reads(writer: Writer, numbers: Collection[int]) -> None:
    """Where a file's reads may have been sorted, an empty row stands in until the next sort."""
    writer.delete("unsorted_reads", "number", numbers)
    query = "SELECT DISTINCT block FROM readers"
    blocks = {block for (block,) in writer.connection.execute(query)} if numbers else set()
    save_reads(writer, [(number, b"") for number in numbers if number >> BLOCK_BITS in blocks])


def readers_by_key(writer: Writer, keys: set[int]) -> dict[int, set[int]]:
    """The numbers of the files that read each key."""
    run = writer.connection.execute
    readers, unsorted = defaultdict(set), set()
    for number, read in run("SELECT number, keys FROM unsorted_reads"):
        unsorted.add(number)
        for key in keys.intersection(_keys(read)):
            readers[key].add(number)
    buckets = defaultdict(list)
    for key in keys:
        buckets[key >> BUCKET_BITS].append(key)
    query = "SELECT * FROM readers WHERE bucket IN (SELECT value FROM json_each(?))"
    for bucket, block, packed_keys, packed_places in run(query, (json.dumps(list(buckets)),)):
        read, places = _keys(packed_keys), _places(packed_places)
        for key in buckets[bucket]:
            start = bisect_left(read, key)
            reading = places[start : bisect_right(read, key, start)]
            if found := {block << BLOCK_BITS | place for place in reading} - unsorted:
                readers[key] |= found
    return dict(readers)


def sort_reads(writer: Writer) -> None:
    query = f"SELECT number >> {BLOCK_BITS}, count(*) FROM unsorted_reads GROUP BY 1"
    counts = dict(writer.connection.execute(query))
    if sum(counts.values()) > MAX_UNSORTED:
        for block, count in counts.items():
            if count > MAX_UNSORTED * SHARE_WORTH_SORTING:
                _sort_block(writer, block)


def _sort_block(writer: Writer, block: int) -> None:
    import pyarrow.compute as pc

    run = writer.connection.execute
    span = (block << BLOCK_BITS, block + 1 << BLOCK_BITS)
    query = "SELECT * FROM unsorted_reads WHERE number >= ? AND number < ?"
    unsorted = [(read, number - span[0]) for number, read in run(query, span)]
    new = _table([(read, array("H", [place]) * len(_keys(read))) for read, place in unsorted])
    old = _table(run("SELECT keys, places FROM readers WHERE block = ?", (block,)).fetchall())
    is_outdated = pc.is_in(old["place"], pa.array([place for _, place in unsorted], pa.uint16()))
    table = pa.concat_tables([old.filter(pc.invert(is_outdated)), new]).combine_chunks()
    # Arrow sorts small numbers by counting, so three such passes take half the time of one sort.
    for shift in range(0, 32, DIGIT_BITS):
        high = pc.shift_right(table["key"], pa.scalar(shift, pa.uint32()))
        digits = pc.bit_wise_and(high, pa.scalar((1 << DIGIT_BITS) - 1, pa.uint32()))
        table = table.take(pc.sort_indices(digits))
    run("DELETE FROM unsorted_reads WHERE number >= ? AND number < ?", span)
    writer.delete("readers", "block", [block])
    for batch in table.combine_chunks().to_batches():
        keys = _keys(batch["key"].buffers()[1])[: len(batch)]
        places = _places(batch["place"].buffers()[1])
        rows, start = [], 0
        while start < len(keys):
            bucket = keys[start] >> BUCKET_BITS
            end = bisect_left(keys, bucket + 1 << BUCKET_BITS, start)
            rows.append((bucket, block, keys[start:end], places[start:end]))
            start = end
        writer.put("readers", rows)


def _table(runs: list[tuple[bytes, Any]]) -> pa.Table:
    """Of packed keys, each run with the packed places of their readers."""
    keys, places = (pa.py_buffer(b"".join([run[side] for run in runs])) for side in (0, 1))
    count = len(_keys(keys))
    return pa.table(
        {
            "key": pa.Array.from_buffers(pa.uint32(), count, [None, keys]),
            "place": pa.Array.from_buffers(pa.uint16(), count, [None, places]),
        }
    )


def _keys(packed: bytes) -> memoryview:
    return memoryview(packed).cast("B").cast("I")


def _places(packed: bytes) -> memoryview:
    return memoryview(packed).cast("B").cast("H")
