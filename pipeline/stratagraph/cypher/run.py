"""Runs one query on an index, within limits, and gives its answer as plain JSON values."""

import math
import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from stratagraph.cypher.errors import CypherError, InvalidQuery, LimitExceeded
from stratagraph.cypher.graph import Graph, Node, Path, Relationship
from stratagraph.cypher.layout import Layout
from stratagraph.cypher.limits import Budget, descend, promise
from stratagraph.cypher.spelling import unknown_properties
from stratagraph.cypher.values import fits_64_bits, to_text

DEFAULT_SECONDS = 30
DEFAULT_MEGABYTES = 1024
MOST_CHARACTERS = 100_000
_LONG_STRING = 256


@dataclass(frozen=True)
class CypherResult:
    columns: list[str]
    rows: list[list[Any]]
    warnings: list[str] = field(default_factory=list)
    """Properties that nothing in the graph has. Cypher reads them as null, without an error."""

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


def run_cypher(
    connection: sqlite3.Connection,
    query: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    max_seconds: float = DEFAULT_SECONDS,
    max_megabytes: int = DEFAULT_MEGABYTES,
    max_rows: int | None = None,
) -> CypherResult:
    """Answer a read-only openCypher query, or raise CypherError. No answer is ever cut short."""
    graph = Graph(connection, Layout())
    return answer(graph, query, parameters or {}, _to_json, (max_seconds, max_megabytes), max_rows)


def answer(
    graph: Graph,
    query: str,
    parameters: Mapping[str, Any],
    convert: Callable[[Any], Any],
    limits: tuple[float, int] = (DEFAULT_SECONDS, DEFAULT_MEGABYTES),
    max_rows: int | None = None,
) -> CypherResult:
    """`run_cypher` for any layout. `convert` gets each value while the graph can still be read."""
    # Imported late: listing saved queries, or catching an error, needs neither.
    from stratagraph.cypher.parser import parse
    from stratagraph.cypher.planner import plan_query

    try:
        if len(query) > MOST_CHARACTERS:
            raise LimitExceeded(f"the query is longer than {MOST_CHARACTERS:,} characters")
        given = {name: _checked(name, value) for name, value in parameters.items()}
        parsed = parse(query)
        with Budget(*limits).in_force(), graph.snapshot():
            columns, plan = plan_query(parsed, graph, given)
            found = islice(plan(()), None if max_rows is None else max_rows + 1)
            rows = [list(map(convert, row)) for row in found]
            warnings = unknown_properties(parsed, graph)
    except RecursionError:
        raise LimitExceeded("the query, or a value in it, is nested too deeply") from None
    except MemoryError:
        raise LimitExceeded("the query ran out of memory") from None
    except CypherError as error:
        error.locate(query)
        raise
    if max_rows is not None and len(rows) > max_rows:
        raise LimitExceeded(f"the answer has more than {max_rows:,} rows: add LIMIT, or aggregate")
    return CypherResult(columns, rows, warnings)


def _checked(name: str, value: Any) -> Any:
    """A parameter's value, as one of Cypher's."""
    if isinstance(value, list | tuple):
        return [_checked(name, item) for item in value]
    if isinstance(value, Mapping) and all(type(key) is str for key in value):
        return {key: _checked(name, item) for key, item in value.items()}
    if isinstance(value, str):
        try:
            return value.encode().decode()
        except UnicodeEncodeError:
            raise InvalidQuery(f"the parameter ${name} is not valid Unicode") from None
    if (
        value is None
        or type(value) in (bool, float)
        or (type(value) is int and fits_64_bits(value))
    ):
        return value
    raise InvalidQuery(f"the parameter ${name} must be a JSON value, with integers of 64 bits")


def _to_json(value: Any) -> Any:
    """Keys stand in for ids, which differ between two indexes of the same code."""
    kind = type(value)
    if kind is str and len(value) > _LONG_STRING:
        promise(len(value))
    if kind is str or kind is int or kind is bool or value is None:
        return value
    descend()
    if kind is float:
        return value if math.isfinite(value) else to_text(value)
    if kind is list:
        return [_to_json(item) for item in value]
    if kind is Node:
        return {key: item for key, item in value.properties().items() if key != "id"}
    if kind is Relationship:
        ends = {end: value.graph[value.get(end)].get("key") for end in ("src", "dst")}
        return value.properties() | ends
    if kind is Path:
        return _to_json({"nodes": value.nodes(), "relationships": list(value.relationships)})
    return {key: _to_json(item) for key, item in value.items()}
