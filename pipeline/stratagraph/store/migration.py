"""Brings an index of format 1 to today's without its sources.

An index that has its sources needs none of this: the first scan after an upgrade derives it again.
"""

from __future__ import annotations

from contextlib import closing
from itertools import groupby
from pathlib import Path

from stratagraph.store import upkeep
from stratagraph.store.database import FORMAT_VERSION, format_of
from stratagraph.store.facts import FactCache
from stratagraph.store.graph import GraphWriter
from stratagraph.store.packing import as_columns
from stratagraph.store.writer import Writer, writing

ROWS_AT_ONCE = 50_000
# All else serves only increments, which no later version can continue from.
_KEPT = ("files", "stamps", "problems", "listings", "unresolved", "changes")
_REPACKED = ("nodes", "stored_edges")


def migrate(index: Path) -> None:
    """In one transaction. The generation stays, since every row reads as it did."""
    with writing(index) as writer:
        if format_of(writer.connection) == FORMAT_VERSION:
            return
        run = writer.connection.execute
        run("DROP VIEW edges")
        for table in (*_KEPT, *_REPACKED):
            run(f"ALTER TABLE {table} RENAME TO old_{table}")
        meta = dict(run("SELECT key, value FROM meta"))
        writer.clear()
        writer.set_meta(**meta)
        for table in _KEPT:
            run(f"INSERT INTO {table} SELECT * FROM old_{table}")
        _repack(writer)
        for table in (*_KEPT, *_REPACKED):
            run(f"DROP TABLE old_{table}")
        obsolete = upkeep.leftovers(writer)
        if upkeep.has_fact_cache(index):
            with closing(FactCache(index)) as cache:
                cache.compress_all()
                cache.commit()
        writer.commit()
    upkeep.remove(obsolete)
    upkeep.compact(index)


def _repack(writer: Writer) -> None:
    graph, run = GraphWriter(writer), writer.connection.execute
    nodes = run("SELECT * FROM old_nodes")
    while rows := nodes.fetchmany(ROWS_AT_ONCE):
        graph.insert_nodes(as_columns(rows))
    edges = run("SELECT origin, src, kind, dst, variant, line, props FROM old_stored_edges")
    while rows := edges.fetchmany(ROWS_AT_ONCE):
        for origin, group in groupby(sorted(rows, key=lambda row: row[0]), lambda row: row[0]):
            graph.insert_edges(origin, as_columns(group)[1:])
