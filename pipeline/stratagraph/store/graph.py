"""Merges new nodes and edges into the graph, writing only the rows that differ."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import IntEnum
from operator import itemgetter
from typing import Any

from stratagraph.model.ids import SLOT_BITS, SLOT_MASK, file_id, last_id
from stratagraph.model.repeated_text import Template
from stratagraph.store.packing import Columns, NodePacker, as_columns, pack_edges, pack_links
from stratagraph.store.writer import Writer

Row = tuple[Any, ...]

ROWS_PER_INSERT = 500
GENERATIONS_LOGGED = 200
MAX_CHANGES_LOGGED = 200_000
_EDGE = "src, kind_code, dst, variant, line, props_code"
_IN_FILES = (
    "FROM json_each(?) f CROSS JOIN {} ON {} "
    f"BETWEEN f.value << {SLOT_BITS} AND (f.value << {SLOT_BITS}) + {SLOT_MASK}"
)
_NODE = (
    "n.id, n.key, kind, name, own_path, own_qualified_name, line, end_line, language, project,"
    " template, signature, props_tail"
)
_FILES_NODES = f"SELECT {_NODE} {_IN_FILES.format('stored_nodes n', 'n.id')}"
_KINDS_NODES = (
    f"SELECT {_NODE} FROM stored_nodes n WHERE id < 0 AND kind IN (SELECT value FROM json_each(?))"
)


class Origin(IntEnum):
    """The step that owns an edge. Those from 10 on are indexed, to be replaced all at once."""

    LINKS = 0
    GUESSES = 1
    FOLDERS = 2
    GIT = 10
    PROJECTS = 11
    METHOD_SETS = 12
    HTTP = 13
    ENTRIES = 14
    DATA = 15
    MESSAGES = 16
    SETTINGS = 20
    INJECTION = 21
    SHAPES = 25


class GraphWriter:
    """Nodes come in the columns of `nodes`; edges as src, kind, dst, variant, line, props."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._run = writer.connection.execute
        self._run_many = writer.connection.executemany
        self._packer = NodePacker(writer.connection)
        self._changed_keys: set[str] = set()
        self._changed_sources: set[int] = set()
        self._growth = {"nodes": 0, "edges": 0}
        self.nodes_changed = 0
        self.edges_changed = 0

    def existing(self, ids: Iterable[int]) -> set[int]:
        query = "SELECT id FROM nodes WHERE id IN (SELECT value FROM json_each(?))"
        return {id for (id,) in self._run(query, _list(ids))}

    def insert_nodes(self, columns: Columns) -> None:
        self._insert_packed_nodes(self._packer.pack(columns))

    def insert_edges(self, origin: int, columns: Columns) -> None:
        self._insert_packed_edges(origin, pack_edges(columns))

    def replace_file_nodes(
        self, files: Collection[int], columns: Columns, templates: Sequence[Template]
    ) -> None:
        """All nodes of those files, from the partition `nodes`."""
        packed = self._packer.pack_partition(columns, templates)
        if self._writer.is_new:
            self._insert_packed_nodes(packed)
        else:
            self._merge_nodes(self._run(_FILES_NODES, _list(files)), zip(*packed, strict=True))

    def remove_symbols(self, files: Collection[int]) -> None:
        self._merge_nodes(self._run(f"{_FILES_NODES} AND kind != 'File'", _list(files)), ())

    def update_nodes(self, rows: Collection[Row], removed: Iterable[int] = ()) -> None:
        ids = [] if self._writer.is_new else [*removed, *(row[0] for row in rows)]
        query = f"SELECT {_NODE} FROM stored_nodes n WHERE id IN (SELECT value FROM json_each(?))"
        self._merge_nodes(self._run(query, _list(ids)), self._packed_nodes(rows))

    def replace_kinds(self, kinds: Collection[str], rows: Iterable[Row]) -> None:
        self._merge_nodes(self._run(_KINDS_NODES, _list(kinds)), self._packed_nodes(rows))

    def replace_links(self, files: Collection[int], columns: Columns) -> None:
        """The edges that links out of those files stand for: src, link, dst and line."""
        self._replace_packed_edges(Origin.LINKS, files, pack_links(columns))

    def replace_guesses(self, files: Collection[int], columns: Columns) -> None:
        self._replace_packed_edges(Origin.GUESSES, files, pack_edges(columns))

    def replace_edges(self, origin: Origin, rows: Iterable[Row]) -> None:
        query = f"SELECT {_EDGE} FROM stored_edges WHERE origin >= 10 AND origin = {origin:d}"
        self._merge_edges(
            origin, () if self._writer.is_new else self._run(query), _packed_edges(rows)
        )

    def replace_edges_from(
        self, origin: Origin, sources: Iterable[int], rows: Iterable[Row]
    ) -> None:
        query = (
            f"SELECT {_EDGE} FROM stored_edges"
            f" WHERE src IN (SELECT value FROM json_each(?)) AND +origin = {origin:d}"
        )
        self._merge_edges(origin, self._run(query, _list(sources)), _packed_edges(rows))

    def update_edges(self, origin: Origin, added: Iterable[Row], removed: Iterable[Row]) -> None:
        self._merge_edges(origin, _packed_edges(removed), _packed_edges(added))

    def move_nodes(self, kinds: Collection[str], path: str, lines: Mapping[int, int]) -> None:
        """Give new lines to the nodes that point into a file without being its symbols."""
        nodes = self._run(f"{_KINDS_NODES} AND path = ?", (*_list(kinds), path)).fetchall()
        self._merge_nodes(nodes, [(*n[:6], lines.get(n[6], n[6]), *n[7:]) for n in nodes])

    def move_edges(self, origin: Origin, file: int, lines: Mapping[int, int]) -> None:
        """The same for a step's edges out of a file, and for those into it from no file."""
        edges = self._run(
            f"SELECT {_EDGE} FROM stored_edges WHERE +origin = ?3 AND src BETWEEN ?1 AND ?2"
            f" UNION ALL SELECT {_EDGE} FROM stored_edges"
            " WHERE +origin = ?3 AND +src < 0 AND dst BETWEEN ?1 AND ?2",
            (file_id(file), last_id(file), origin),
        ).fetchall()
        self._merge_edges(origin, edges, [(*e[:4], lines.get(e[4], e[4]), e[5]) for e in edges])

    def move_unresolved(self, file: int, lines: Mapping[int, int]) -> None:
        query = f"SELECT src, name, line {_IN_FILES.format('unresolved', 'src')}"
        rows = self._run(query, _list([file])).fetchall()
        self._writer.put(
            "unresolved", [(*row[:2], lines[row[2]]) for row in rows if row[2] in lines]
        )

    def replace_unresolved(self, files: Collection[int], columns: Columns) -> None:
        if not self._writer.is_new:
            ranges = [(file_id(number), file_id(number + 1)) for number in files]
            self._run_many("DELETE FROM unresolved WHERE src >= ? AND src < ?", ranges)
        self._load("unresolved VALUES", columns)

    def finish(self) -> None:
        """Count the graph, and if it changed, give it the next generation and log the change."""
        writer = self._writer
        before = {name: 0 if writer.is_new else writer.meta(name) for name in self._growth}
        writer.set_meta(**{name: before[name] + growth for name, growth in self._growth.items()})
        if not (writer.is_new or self.nodes_changed or self.edges_changed):
            return
        generation = (writer.meta("generation") or 0) + 1
        logged_after = max(writer.meta("logged_after") or 0, generation - GENERATIONS_LOGGED)
        if writer.is_new:
            self.nodes_changed, self.edges_changed = self._growth.values()
        if (
            writer.is_new
            or len(self._changed_keys) + len(self._changed_sources) > MAX_CHANGES_LOGGED
        ):
            logged_after = generation
        else:
            query = "SELECT key FROM nodes WHERE id IN (SELECT value FROM json_each(?))"
            keys = self._changed_keys.union(
                k for (k,) in self._run(query, _list(self._changed_sources))
            )
            writer.put("changes", [(generation, key) for key in sorted(keys)])
        self._run("DELETE FROM changes WHERE generation <= ?", (logged_after,))
        writer.set_meta(generation=generation, logged_after=logged_after)

    def _packed_nodes(self, rows: Iterable[Row]) -> Iterable[Row]:
        return zip(*self._packer.pack(as_columns(rows)), strict=True)

    def _insert_packed_nodes(self, packed: Columns) -> None:
        self._growth["nodes"] += self._load("stored_nodes VALUES", packed)

    def _merge_nodes(self, old: Iterable[Row], new: Iterable[Row]) -> None:
        """Both come packed."""
        gone, come = _difference(old, new)
        self._writer.delete("stored_nodes", "id", [row[0] for row in gone])
        self._growth["nodes"] -= len(gone)
        self._insert_packed_nodes(as_columns(sorted(come, key=itemgetter(0))))
        if not self._writer.is_new:
            keys = {row[1] for row in (*gone, *come)}
            self._changed_keys |= keys
            self.nodes_changed += len(keys)

    def _insert_packed_edges(self, origin: int, packed: Columns) -> None:
        self._growth["edges"] += self._load("stored_edges VALUES", packed, f", {origin:d}")

    def _replace_packed_edges(self, origin: Origin, files: Collection[int], new: Columns) -> None:
        if self._writer.is_new:
            self._insert_packed_edges(origin, new)
        else:
            query = (
                f"SELECT {_EDGE} {_IN_FILES.format('stored_edges', 'src')} AND origin = {origin:d}"
            )
            self._merge_edges(origin, self._run(query, _list(files)), zip(*new, strict=True))

    def _merge_edges(self, origin: Origin, old: Iterable[Row], new: Iterable[Row]) -> None:
        """Both come packed."""
        gone, come = _difference(old, new)
        self._run_many(
            "DELETE FROM stored_edges WHERE src = ? AND kind_code = ? AND dst = ? AND variant = ?",
            [edge[:4] for edge in gone],
        )
        self._growth["edges"] -= len(gone)
        self._insert_packed_edges(origin, as_columns(come))
        if not self._writer.is_new:
            changed = {row[:4] for row in (*gone, *come)}
            self._changed_sources.update(edge[0] for edge in changed)
            self.edges_changed += len(changed)

    def _load(self, into: str, columns: Columns, constants: str = "") -> int:
        """Insert many rows with each statement, which is several times faster than one."""
        width, count = len(columns), len(columns[0]) if columns else 0
        flat: list[Any] = [None] * (width * count)
        for position, column in enumerate(columns):
            flat[position::width] = column
        marks = f"({','.join('?' * width)}{constants})"
        step, whole = width * ROWS_PER_INSERT, width * (count - count % ROWS_PER_INSERT)
        for start, end, size, rows in (
            (0, whole, step, ROWS_PER_INSERT),
            (whole, len(flat), width, 1),
        ):
            if end > start:
                # OR FAIL needs no statement journal; a failure ends the transaction anyway.
                statement = f"INSERT OR FAIL INTO {into} {','.join([marks] * rows)}"
                self._run_many(statement, (flat[at : at + size] for at in range(start, end, size)))
        return count


def _difference(old: Iterable[Row], new: Iterable[Row]) -> tuple[list[Row], list[Row]]:
    before, after = dict.fromkeys(old), dict.fromkeys(new)
    if not before:
        return [], list(after)
    return [row for row in before if row not in after], [row for row in after if row not in before]


def _packed_edges(rows: Iterable[Row]) -> Iterable[Row]:
    return zip(*pack_edges(as_columns(rows)), strict=True)


def _list(values: Iterable[Any]) -> tuple[str]:
    return (json.dumps(list(values)),)
