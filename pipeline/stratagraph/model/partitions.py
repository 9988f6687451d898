"""The Arrow tables that layers hand on. The first column of each is an id in the owning file.

`findings/tables.py` has those of findings.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

_ID, _INT, _TEXT, _FLAG = pa.int64(), pa.int32(), pa.string(), pa.bool_()

SCHEMAS = {
    # Without what the key spells: it starts with the path, or has the qualified name after the
    # path and `::`, if their length is not 0. `template` is a position in a list that comes along.
    "nodes": pa.schema(
        {"id": _ID, "key": _TEXT, "kind": _TEXT, "name": _TEXT}
        | {"path_length": _INT, "path": _TEXT, "name_length": _INT, "qualified_name": _TEXT}
        | {"line": _INT, "end_line": _INT, "language": _TEXT, "project": _TEXT}
        | {"template": _INT, "signature": _TEXT, "tail": _TEXT}
    ),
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
