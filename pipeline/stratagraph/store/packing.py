"""Stores rows of `nodes` and `edges` without their repeated text. The views of those names in
schema.sql put it back, so whatever is packed here reads exactly as it was given.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any

from stratagraph.model.links import COMMON_KINDS, EDGES
from stratagraph.model.repeated_text import NO_TEMPLATE, Template, is_spelled_by

Columns = Sequence[list[Any]]

# Common kinds and these props are stored as their positions, and anything else as it is. The view
# finds the first ones soonest. A change here needs no migration: the view is in the index.
_VIAS = (
    "name",
    "construction",
    "type",
    "this",
    "reference",
    "property",
    "alternatives",
    "implicit",
)
_EDGE_PROPS = (
    *("{}", '{"access":"read"}', '{"access":"write"}'),
    *(f'{{"via":"{via}"}}' for via in _VIAS),
    *(f'{{"when":"{when}"}}' for when in ("top", "deferred", "types")),
)
_KIND_CODES = {kind: code for code, kind in enumerate(COMMON_KINDS)}
_PROPS_CODES = {props: code for code, props in enumerate(_EDGE_PROPS)}
_LINK_EDGES = [EDGES[link] for link in range(len(EDGES))]
_PACKED_BY_LINK = (
    [_KIND_CODES[kind] for kind, _, _ in _LINK_EDGES],
    [variant for _, variant, _ in _LINK_EDGES],
    [_PROPS_CODES[props] for _, _, props in _LINK_EDGES],
)


def _decoding(column: str, texts: Sequence[str]) -> str:
    arms = " ".join(f"WHEN {code} THEN '{text}'" for code, text in enumerate(texts))
    return f"CAST(CASE {column} {arms} ELSE {column} END AS TEXT)"


# As SQL over a row of `stored_edges`.
EDGE_KIND = _decoding("kind_code", COMMON_KINDS)
EDGE_PROPS = _decoding("props_code", _EDGE_PROPS)


def as_columns(rows: Iterable[tuple[Any, ...]]) -> Columns:
    return list(map(list, zip(*rows, strict=True)))


def pack_edges(columns: Columns) -> Columns:
    """From src, kind, dst, variant, line and props."""
    if not columns:
        return columns
    src, kinds, dst, variants, lines, props = columns
    kind_codes = list(map(_KIND_CODES.get, kinds, kinds))
    return src, kind_codes, dst, variants, lines, list(map(_PROPS_CODES.get, props, props))


def pack_links(columns: Columns) -> Columns:
    """From src, link, dst and line, to the same columns as `pack_edges` gives."""
    src, links, dst, lines = columns
    kinds, variants, props = (list(map(each.__getitem__, links)) for each in _PACKED_BY_LINK)
    return src, kinds, dst, variants, lines, props


class NodePacker:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._templates = _Templates(connection)

    def pack(self, columns: Columns) -> Columns:
        """From the columns of `nodes` to those that `stored_nodes` stores."""
        if not columns or not columns[0]:
            return ()
        ids, keys, kinds, names, qualified, paths, *same, props = columns
        own_paths = [
            len(path) if path and key.startswith(path) else path
            for key, path in zip(keys, paths, strict=True)
        ]
        own_names = list(map(_own_name, keys, own_paths, qualified))
        templates, signatures, tails = as_columns(map(_in_pieces, props))
        numbers = list(map(self._templates.__getitem__, templates))
        return ids, keys, kinds, names, own_paths, own_names, *same, numbers, signatures, tails

    def pack_partition(self, columns: Columns, templates: Sequence[Template]) -> Columns:
        """The same from the partition `nodes`, for which the workers have done most of it."""
        path_lengths, paths, name_lengths, qualified = columns[4:8]
        own_paths = [length or path for length, path in zip(path_lengths, paths, strict=True)]
        own_names = [length or name for length, name in zip(name_lengths, qualified, strict=True)]
        *same, positions, signatures, tails = columns[8:]
        by_position = [self._templates[each] for each in templates]
        numbers = list(map(by_position.__getitem__, positions))
        return *columns[:4], own_paths, own_names, *same, numbers, signatures, tails


class _Templates(dict[Template, int]):
    """The id for each head and middle. Props with neither have 0, which no row has."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__({NO_TEMPLATE: 0})
        self._run = connection.execute

    def __missing__(self, template: Template) -> int:
        self._run("INSERT OR IGNORE INTO props_templates (head, middle) VALUES (?, ?)", template)
        query = "SELECT id FROM props_templates WHERE head = ? AND middle = ?"
        self[template] = self._run(query, template).fetchone()[0]
        return self[template]


def _own_name(key: str, path: int | str | None, name: str | None) -> int | str | None:
    """The name's length, if it follows `PATH::` in the key."""
    if name and isinstance(path, int) and is_spelled_by(key, name, path + 2):
        return len(name)
    return name


def _in_pieces(props: str) -> tuple[Template, str, str]:
    """A symbol's props differ from many others' only in the signature and the parameters."""
    head, signature_key, rest = props.partition('"signature":')
    if not signature_key:
        return NO_TEMPLATE, "", props
    signature, visibility_key, rest = rest.partition(',"visibility":')
    middle, parameters_key, tail = rest.partition(',"parameters":')
    return (head + signature_key, visibility_key + middle + parameters_key), signature, tail
