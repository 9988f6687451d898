"""The whole graph in other tools' forms: Arrow, NetworkX, Parquet and GraphML."""

from __future__ import annotations

import json
import re
import sqlite3
from collections.abc import Collection, Iterator
from functools import lru_cache
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from stratagraph.errors import MissingExtra
from stratagraph.query.graph import NODE_COLUMNS, Node
from stratagraph.query.output import head_of, replacing

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

COLUMNS = {"nodes": NODE_COLUMNS.split(", "), "edges": ["src", "kind", "dst", "line", "props"]}
_INTEGERS = ("id", "src", "dst", "line", "end_line")
_BATCH_ROWS = 100_000
_FETCHED_ROWS = 500  # with many more alive, the garbage collector takes half of the time
_KEYED_EDGES = (
    "SELECT s.key, d.key, e.kind, e.line, e.props FROM edges e"
    " CROSS JOIN nodes s ON s.id = e.src CROSS JOIN nodes d ON d.id = e.dst"
)
_GRAPHML_HEAD = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
)
_GRAPHML_START = f'{_GRAPHML_HEAD}<key id="node_kind" for="node" '
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Frames(NamedTuple):
    """The two public tables, from one generation."""

    nodes: Any
    edges: Any


def arrow(connection: sqlite3.Connection) -> Frames:
    import pyarrow as pa

    return Frames(
        *(pa.Table.from_batches(_batches(connection, name), schema(name)) for name in COLUMNS)
    )


def in_pandas(tables: Frames) -> Frames:
    return Frames(*map(as_frame, tables))


def as_frame(table: Any) -> Any:
    import pyarrow as pa

    # Lines may be null, and would otherwise become floats.
    integers = {pa.int64(): optional("pandas").Int64Dtype()}
    return table.to_pandas(types_mapper=integers.get)


def frame_of(rows: list[Any], columns: list[str] | None = None) -> Any:
    """From dictionaries, or lists with `columns`. Integers stay so where some are missing."""
    pandas = optional("pandas")
    frame = pandas.DataFrame(rows, columns=columns, dtype=object)
    types = {"integer": "Int64", "boolean": "boolean"}
    for position, (_, column) in enumerate(list(frame.items())):
        if exact := types.get(pandas.api.types.infer_dtype(column)):
            values = [None if pandas.isna(value) else value for value in column]
            frame.isetitem(position, pandas.array(values, dtype=exact))
    return frame.infer_objects()


def in_dask(tables: Frames) -> Frames:
    split = optional("dask.dataframe").from_pandas
    return Frames(*(split(f, npartitions=len(f) // _BATCH_ROWS + 1) for f in in_pandas(tables)))


def in_duckdb(tables: Frames) -> DuckDBPyConnection:
    import duckdb

    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    for name, table in tables._asdict().items():
        connection.from_arrow(table).create(name)
    return connection


def networkx(connection: sqlite3.Connection, kinds: Collection[str] | None) -> Any:
    """With `kinds`, only edges of those kinds and the nodes that they touch."""
    graph = optional("networkx").MultiDiGraph()
    chosen = "" if kinds is None else f" WHERE e.kind IN ({', '.join('?' * len(kinds))})"
    graph.add_edges_from(
        (source, target, json.loads(props) | {"kind": kind, "line": line})
        for source, target, kind, line, props in connection.execute(
            _KEYED_EDGES + chosen, tuple(kinds or ())
        )
    )
    for node in map(Node._make, connection.execute(f"SELECT {NODE_COLUMNS} FROM nodes")):
        if kinds is None or node.key in graph:
            columns = node.to_json()
            graph.add_nodes_from([(node.key, columns.pop("props") | columns)])
    return graph


def write_parquet(connection: sqlite3.Connection, folder: Path) -> list[Path]:
    import pyarrow.parquet as pq

    paths = [folder / f"{name}.parquet" for name in COLUMNS]
    with replacing(paths, _is_our_parquet) as drafts:
        for name, draft in zip(COLUMNS, drafts, strict=True):
            with pq.ParquetWriter(draft, schema(name), compression="zstd") as writer:
                for batch in _batches(connection, name):
                    writer.write_batch(batch)
    return paths


def write_graphml(connection: sqlite3.Connection, folder: Path) -> list[Path]:
    """A node's id is its key, and `props` stays JSON."""
    from xml.sax.saxutils import escape, quoteattr

    attributes = {"node": COLUMNS["nodes"][2:], "edge": ["kind", "line", "props"]}

    def data(tag: str, values: tuple[Any, ...]) -> str:
        elements = [
            f'<data key="{tag}_{name}">{escape(str(value))}</data>'
            for name, value in zip(attributes[tag], values, strict=True)
            if value is not None
        ]
        return _fit_for_xml("".join(elements))

    edge_data = lru_cache(_BATCH_ROWS)(data)  # most edges differ only in their ends
    paths = [folder / "graph.graphml"]
    with (
        replacing(paths, lambda path: head_of(path).startswith(_GRAPHML_START)) as (draft,),
        draft.open("w", encoding="utf-8") as file,
    ):
        file.write(_GRAPHML_HEAD)
        for tag, names in attributes.items():
            for name in names:
                typed = f'attr.name="{name}" attr.type="{"int" if name in _INTEGERS else "string"}"'
                file.write(f'<key id="{tag}_{name}" for="{tag}" {typed}/>\n')
        file.write('<graph edgedefault="directed">\n')
        quoted_keys = {}
        for row in connection.execute(f"SELECT {NODE_COLUMNS} FROM nodes"):
            key = quoted_keys[row[0]] = _fit_for_xml(quoteattr(row[1]))
            file.write(f"<node id={key}>{data('node', row[2:])}</node>\n")
        for row in connection.execute("SELECT src, dst, kind, line, props FROM edges"):
            ends = f"source={quoted_keys[row[0]]} target={quoted_keys[row[1]]}"
            file.write(f"<edge {ends}>{edge_data('edge', row[2:])}</edge>\n")
        file.write("</graph>\n</graphml>\n")
    return paths


def _fit_for_xml(text: str) -> str:
    return _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], text)


def optional(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise MissingExtra.named("notebooks") from None


def schema(name: str) -> Any:
    import pyarrow as pa

    return pa.schema([(c, pa.int64() if c in _INTEGERS else pa.string()) for c in COLUMNS[name]])


def _batches(connection: sqlite3.Connection, name: str) -> Iterator[Any]:
    import pyarrow as pa

    cursor = connection.execute(f"SELECT {', '.join(COLUMNS[name])} FROM {name}")
    fetches, columns = iter(lambda: cursor.fetchmany(_FETCHED_ROWS), []), schema(name)
    small = (pa.record_batch(list(zip(*rows, strict=True)), schema=columns) for rows in fetches)
    while parts := list(islice(small, _BATCH_ROWS // _FETCHED_ROWS)):
        yield from pa.Table.from_batches(parts).combine_chunks().to_batches()


def _is_our_parquet(path: Path) -> bool:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        # With the metadata, so that a copy that pandas has saved again counts as the user's.
        return bool(pq.read_schema(path).equals(schema(path.stem), check_metadata=True))
    except pa.ArrowException:
        return False
