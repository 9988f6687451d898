"""Who uses and who holds each symbol, read in batches and kept."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable

from stratagraph.model.ids import SLOT_MASK
from stratagraph.query.graph import Graph, Node
from stratagraph.query.steps import USERS
from stratagraph.store import reader

# Of two edges between one pair, the earlier here counts.
_USERS = USERS | {"IMPORTS": "imports"}
_RANKS = {how: rank for rank, how in enumerate(_USERS.values())}
# An import for types loads nothing, and `by_name` has every MAY_CALL by name.
_INTO = """SELECT dst, kind, src, line FROM json_each(?) AS wanted CROSS JOIN edges
ON dst = wanted.value WHERE CASE kind
    WHEN 'DECLARED_IN' THEN 0
    WHEN 'MAY_CALL' THEN props != '{"via":"name"}'
    WHEN 'IMPORTS' THEN props != '{"when":"types"}'
    ELSE 1
END"""
_METHODS = """SELECT id, name FROM edges CROSS JOIN nodes ON id = dst
WHERE src = ? AND edges.kind = 'HAS_METHOD'"""


class Usage:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.by_name: dict[str, list[int]] = {}
        """The callers of each loaded name, where the target is not known."""
        self._users: dict[int, dict[int, str]] = {}
        self._owners: dict[int, int] = {}
        self._methods: dict[int, list[tuple[int, str]]] = {}
        self._variables: dict[int, list[Node]] = {}

    def users(self, node: int) -> dict[int, str]:
        if node not in self._users:
            self._load([node])
        return dict(self._users[node])

    def owner(self, node: Node) -> Node:
        """Its type, the function around it, the variable that holds its object, or its file."""
        if node.id not in self._users:
            self._load([node.id])
        owner = self.graph[self._owners.get(node.id, node.id & ~SLOT_MASK)]
        if owner.kind == "File" and node.kind == "Function":
            holders = self._variables_from(owner.id, node.line or 0)
            return holders[0] if holders else owner
        return owner

    def methods_starting(self, type_: int, prefix: str) -> list[int]:
        if type_ not in self._methods:
            self._methods[type_] = self.graph.connection.execute(_METHODS, (type_,)).fetchall()
        return [method for method, name in self._methods[type_] if name.startswith(prefix)]

    def load(self, nodes: list[Node]) -> None:
        """Those nodes and their owners, so that no later question about them needs a statement."""
        self._load(node.id for node in nodes)
        owners = {self._owners[node.id] for node in nodes if node.id in self._owners}
        self._load(owners)
        types = [node.id for node in nodes if node.kind == "Type"]
        naming = {
            user for each in types for user, how in self._users[each].items() if how == "uses"
        }
        self.graph.load(owners | naming)

    def load_names(self, names: Iterable[str]) -> None:
        missing: dict[str, list[int]] = {name: [] for name in names if name not in self.by_name}
        if missing:
            for name, caller in reader.unresolved_callers(self.graph.connection, missing):
                missing[name].append(caller)
            self.by_name |= missing

    def overridden(self, methods: list[int]) -> dict[int, list[int]]:
        """All that each overrides, nearest first."""
        above: dict[int, list[int]] = defaultdict(list)
        level = set(methods)
        while level:
            edges = self.graph.edges_from(level, ("OVERRIDES",))
            self.graph.load(edge.dst for edge in edges)
            for edge in sorted(edges, key=lambda edge: self.graph[edge.dst].key):
                above[edge.src].append(edge.dst)
            level = {edge.dst for edge in edges} - above.keys()
        found = {}
        for method in above.keys() & methods:
            bases = list(above[method])
            for base in bases:
                bases += [each for each in above.get(base, ()) if each not in bases]
            found[method] = bases
        return found

    def _load(self, ids: Iterable[int]) -> None:
        missing: dict[int, dict[int, str]] = {each: {} for each in ids if each not in self._users}
        if not missing:
            return
        rows = self.graph.connection.execute(_INTO, (json.dumps(sorted(missing)),))
        for target, kind, source, line in rows.fetchall():
            if kind in ("HAS_METHOD", "HAS_MEMBER"):
                self._owners[target] = source
            elif kind == "CONTAINS":
                self._owners.setdefault(target, source)
            elif how := _USERS.get(kind):
                users, sources = missing[target], [source]
                if not source & SLOT_MASK and target & SLOT_MASK and line:
                    sources = [each.id for each in self._variables_from(source, line)] or sources
                for each in sources:
                    if _RANKS[users.setdefault(each, how)] > _RANKS[how]:
                        users[each] = how
        self._users |= missing

    def _variables_from(self, file: int, line: int) -> list[Node]:
        """The top-level variable whose value is on that line, if any, and all after it.

        A variable's value is code of its File, and an edge has only the line of its first use.
        """
        if file not in self._variables:
            condition = "id BETWEEN ? AND ? AND +kind = 'Member' AND qualified_name = name"
            found = self.graph.select(condition, file, file | SLOT_MASK)
            self._variables[file] = sorted(found, key=lambda node: node.order)
        later = [each for each in self._variables[file] if (each.end_line or 0) >= line]
        return later if later and (later[0].line or 0) <= line else []
