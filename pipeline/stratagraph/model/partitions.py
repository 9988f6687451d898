"""The Arrow tables that layers hand on. The first column of each is an id in the owning file.

`findings/tables.py` has those of findings.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from stratagraph.model.rows import PROPS_PIECES, NodeRow

_ID, _INT, _TEXT, _FLAG = pa.int64(), pa.int32(), pa.string(), pa.bool_()
_NODE_TYPES = {"id": _ID, "line": _INT, "end_line": _INT}
_NODE_COLUMNS = (*NodeRow._fields[:-1], *PROPS_PIECES)

SCHEMAS = {
    "nodes": pa.schema({name: _NODE_TYPES.get(name, _TEXT) for name in _NODE_COLUMNS}),
    # A source file and its symbols. `scope` numbers the file's family and project. `least` and
    # `most` are how many arguments a method takes, and are null for what is no method.
    "symbols": pa.schema(
        {"id": _ID, "parent": _ID, "shape": _INT, "name": _TEXT, "line": _INT, "scope": _ID}
        | {"is_test": _FLAG, "least": _INT, "most": _INT}
    ),
    "links": pa.schema({"src": _ID, "link": _INT, "dst": _ID, "line": _INT}),
    "unresolved": pa.schema({"src": _ID, "name": _TEXT, "line": _INT, "arity": _INT}),
    "method_sets": pa.schema({"type": _ID, "signature": _TEXT, "method": _ID}),
}


def table_of(partition: str, flat: Sequence[Any]) -> pa.Table:
    """A table from its rows' values, laid end to end."""
    schema = SCHEMAS[partition]
    columns = [pa.array(flat[i :: len(schema)], field.type) for i, field in enumerate(schema)]
    return pa.Table.from_arrays(columns, schema=schema)


def columns_of(table: pa.Table) -> list[list[Any]]:
    return [column.to_pylist() for column in table.columns]
