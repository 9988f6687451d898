"""Follows a column out through the responses that carry it, to the lines that read it there."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.model.shape_roles import GIVES, READS
from stratagraph.query.graph import Graph, Node
from stratagraph.query.shapes import Fields, asked, parent_of, read_sites

MAX_CALLS = 3  # between a handler and the function that reads the column
_ENVELOPES = ("", "data", "items", "results", "result", "content", "rows")


def column_flow(graph: Graph, table: Node, column: Node) -> Iterator[tuple[str, Node, int | None]]:
    """Each endpoint that `serves` it, and each function that `receives` it, with their lines."""
    members, readers = _members(graph, table, column), _functions_reading(graph, table, column)
    for shape in graph.select("kind = 'Shape' AND name = ?", GIVES):
        (handler,), fields = graph.targets(shape, "SHAPE_OF"), Fields(shape)
        paths = [path for path in fields if fields.get(path, "member") in members]
        if not paths and handler.id in readers:
            paths = [path for path in fields if _is_named_for(path, table, column)]
        for endpoint in graph.sources(handler, "TRIGGERS") if paths else []:
            yield "serves", endpoint, endpoint.line
            for request in graph.sources(endpoint, "CALLS_ENDPOINT"):
                read = asked(graph, request if request.kind == "ExternalService" else None, READS)
                for path in filter(read.__contains__, paths):
                    yield from (("receives", *site) for site in read_sites(graph, read, path))


def _members(graph: Graph, table: Node, column: Node) -> set[str]:
    """The keys of the entities' members that are named as it is."""
    entities = filter(None, map(graph.by_key, table.props.get("entities") or ()))
    members = [member for each in entities for member in graph.targets(each, "HAS_MEMBER")]
    return {each.key for each in members if _folded(each.name) == _folded(column.name)}


def _functions_reading(graph: Graph, table: Node, column: Node) -> set[int]:
    """Those that read it or its whole table, and their callers."""
    edges = graph.edges_from([table.id, column.id], ("QUERIED_BY",))
    found = {edge.dst for edge in edges if edge.prop("access") == "read"}
    for _ in range(MAX_CALLS):
        found |= {edge.dst for edge in graph.edges_from(found, ("OVERRIDES",))}
        found |= graph.source_ids(found, ("CALLS",))
    return found


def _is_named_for(path: str, table: Node, column: Node) -> bool:
    """`total` and `order.total` are named for `orders.total`, and `cart.total` is not."""
    owner = parent_of(path).rpartition(".")[2]
    is_row = owner in _ENVELOPES or _folded(owner).rstrip("s") == _folded(table.name).rstrip("s")
    return is_row and _folded(path.rpartition(".")[2]) == _folded(column.name)


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
