"""The shapes of the graph's rows, for the layers that make them."""

from __future__ import annotations

from hashlib import blake2b
from typing import Any, NamedTuple

import msgspec

_encode = msgspec.json.Encoder().encode


class NodeRow(NamedTuple):
    id: int
    key: str
    kind: str
    name: str
    qualified_name: str | None = None
    path: str | None = None
    line: int | None = None
    end_line: int | None = None
    language: str | None = None
    project: str | None = None
    props: str = "{}"


class EdgeRow(NamedTuple):
    src: int
    kind: str
    dst: int
    variant: int = 0
    line: int | None = None
    props: str = "{}"


def global_id(key: str) -> int:
    """The id of a node that belongs to no file."""
    return -1 - (int.from_bytes(blake2b(key.encode(), digest_size=8).digest()) >> 1)


def scope_id(family: str, manifest: str) -> int:
    """Numbers the files of one family in one project, for joins."""
    return global_id(f"{family} {manifest}")


def global_node(kind: str, identity: str, name: str, **columns: Any) -> NodeRow:
    key = f"{kind}:{identity}"
    return NodeRow(global_id(key), key, kind, name, **columns)


def to_json(props: Any) -> str:
    return _encode(props).decode()
