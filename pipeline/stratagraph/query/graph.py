"""One generation of `nodes` and `edges`, read in batches. Every query starts from a `Graph`."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from stratagraph.store.database import explained, open_reader, read_meta

SYMBOL_KINDS = ("Type", "Function", "Member")
NODE_COLUMNS = "id, key, kind, name, qualified_name, path, line, end_line, language, project, props"
_MAPPED_BYTES = 1 << 30
_MOST_NODES_KEPT = 200_000


class Node(NamedTuple):
    id: int  # differs between two indexes of the same code: keep the key instead
    key: str
    kind: str
    name: str
    qualified_name: str | None
    path: str | None
    line: int | None
    end_line: int | None
    language: str | None
    project: str | None
    props_json: str

    @property
    def props(self) -> dict[str, Any]:
        props: dict[str, Any] = json.loads(self.props_json)
        return props

    @property
    def label(self) -> str:
        return (self.path if self.kind in ("File", "Folder") else self.qualified_name) or self.name

    @property
    def location(self) -> str:
        return location(self.path, self.line)

    @property
    def is_test(self) -> bool:
        return '"is_test":true' in self.props_json

    @property
    def is_constructor(self) -> bool:
        return '"form":"constructor"' in self.props_json

    @property
    def is_annotated(self) -> bool:
        return '"annotations":["' in self.props_json

    @property
    def order(self) -> tuple[str, int, str]:
        """Sorts by place, and so the same in every index of the same code."""
        return self.path or "", self.line or 0, self.key

    def cells(self) -> dict[str, object]:
        return {"kind": self.kind, "name": self.label, "location": self.location, "key": self.key}

    def to_json(self) -> dict[str, Any]:
        return dict(zip(self._fields[1:-1], self[1:-1], strict=True), props=self.props)


class Edge(NamedTuple):
    src: int
    kind: str
    dst: int
    line: int | None
    props_json: str

    def prop(self, name: str) -> Any:
        return json.loads(self.props_json).get(name)


def location(path: str | None, line: int | None) -> str:
    return f"{path}:{line}" if path and line else path or ""


@contextmanager
def reading(index: Path) -> Iterator[Graph]:
    """A connection of its own, so any thread may read, held on one whole generation."""
    with closing(open_reader(index)) as connection, explained(index):
        connection.execute(f"PRAGMA mmap_size = {_MAPPED_BYTES}")
        connection.execute("PRAGMA trusted_schema = OFF")
        connection.execute("BEGIN")
        yield Graph(connection, _shared(index, connection))


def _shared(index: Path, connection: sqlite3.Connection) -> dict[str, Any]:
    generation = [read_meta(connection, key) for key in ("identity", "generation")]
    latest = _latest_shared(index)
    shared = latest[0]
    if shared.get("generation") != generation or len(shared.get("nodes", ())) > _MOST_NODES_KEPT:
        shared = latest[0] = {"generation": generation}
    return shared


@lru_cache(maxsize=4)
def _latest_shared(index: Path) -> list[dict[str, Any]]:
    return [{}]


class Graph:
    def __init__(
        self, connection: sqlite3.Connection, shared: dict[str, Any] | None = None
    ) -> None:
        self.connection = connection
        self.shared = {} if shared is None else shared
        """What queries have worked out, for later ones on the same generation."""
        self._nodes: dict[int, Node] = self.shared.setdefault("nodes", {})

    def __getitem__(self, node: int) -> Node:
        if node not in self._nodes:
            self.load([node])
        return self._nodes[node]

    def load(self, ids: Iterable[int]) -> list[Node]:
        """Many nodes in one statement. Each is then at hand as `graph[id]`."""
        ids, known = list(ids), self._nodes
        if missing := [each for each in ids if each not in known]:
            self.select("id IN (SELECT value FROM json_each(?))", json.dumps(missing))
        return [known[each] for each in ids]

    def select(self, condition: str, *parameters: object) -> list[Node]:
        statement = f"SELECT {NODE_COLUMNS} FROM nodes WHERE {condition}"
        found = list(map(Node._make, self.connection.execute(statement, parameters)))
        self._nodes.update([(node.id, node) for node in found])
        return found

    def by_key(self, key: str) -> Node | None:
        return next(iter(self.select("key = ?", key)), None)

    def of_kind(self, kind: str) -> list[Node]:
        return sorted(self.select("kind = ?", kind), key=lambda node: node.order)

    def file(self, path: str) -> Node | None:
        # Its key is nearly always its path, while thousands of files may share its name.
        files = self.select("key = ?1 AND +kind = 'File' AND path = ?1", path)
        if not files:
            files = self.select(
                "name = ? AND +kind = 'File' AND path = ?", path.split("/")[-1], path
            )
        return files[0] if files else None

    def symbols_in(self, path: str) -> list[Node]:
        # `;` follows `:`, so this is the range of the keys that start with `path::`.
        found = self.select("key > ? AND key < ? AND path = ?", f"{path}::", f"{path}:;", path)
        return sorted(found, key=lambda node: node.order)

    def edges_into(self, ids: Iterable[int], kinds: Collection[str]) -> list[Edge]:
        return self._edges("dst", ids, kinds)

    def edges_from(self, ids: Iterable[int], kinds: Collection[str]) -> list[Edge]:
        return self._edges("src", ids, kinds)

    def pairs_into(self, ids: Iterable[int], kinds: Collection[str]) -> list[tuple[int, int]]:
        """Only each edge's source and target. An index has those, so no row is read."""
        return self._rows("src, dst", "dst", ids, kinds)

    def source_ids(self, ids: Iterable[int], kinds: Collection[str]) -> set[int]:
        return {source for source, _ in self.pairs_into(ids, kinds)}

    def target_ids(self, ids: Iterable[int], kinds: Collection[str]) -> set[int]:
        return {target for (target,) in self._rows("dst", "src", ids, kinds)}

    def sources(self, node: Node, *kinds: str) -> list[Node]:
        return self._in_order(self.source_ids([node.id], kinds))

    def targets(self, node: Node, *kinds: str) -> list[Node]:
        return self._in_order(self.target_ids([node.id], kinds))

    def closure(self, ids: Iterable[int], kinds: Collection[str], *, inward: bool) -> set[int]:
        """All that one or more such edges lead to; `inward`, against their direction."""
        found: set[int] = set()
        frontier, step = set(ids), self.source_ids if inward else self.target_ids
        while frontier:
            frontier = step(frontier, kinds) - found
            found |= frontier
        return found

    def _in_order(self, ids: Iterable[int]) -> list[Node]:
        return sorted(self.load(ids), key=lambda node: node.order)

    def _edges(self, end: str, ids: Iterable[int], kinds: Collection[str]) -> list[Edge]:
        return list(map(Edge._make, self._rows("src, kind, dst, line, props", end, ids, kinds)))

    def _rows(
        self, columns: str, end: str, ids: Iterable[int], kinds: Collection[str]
    ) -> list[Any]:
        if not (ids := sorted(ids)):
            return []
        statement = (
            f"SELECT {columns} FROM json_each(?) AS wanted CROSS JOIN edges"
            f" ON {end} = wanted.value AND kind IN ({', '.join('?' * len(kinds))})"
        )
        return self.connection.execute(statement, (json.dumps(ids), *kinds)).fetchall()
