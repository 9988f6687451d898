"""Layer 3's task: a batch of files in; their facts, listings and nodes out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import NamedTuple

import msgspec
import pyarrow as pa

from stratagraph.model.compression import compressed, decompressed
from stratagraph.model.facts import Definition, Facts
from stratagraph.model.gaps import Gap
from stratagraph.model.languages import Language
from stratagraph.model.partitions import table_of
from stratagraph.model.repeated_text import Template
from stratagraph.physical.source import Content
from stratagraph.syntax.extraction import extract
from stratagraph.syntax.listing import Listing, list_file
from stratagraph.syntax.symbols import Placement, Rows, add_rows

_DECODER = msgspec.msgpack.Decoder(Facts[Definition])

Read = Callable[[str], bytes]


class Parse(NamedTuple):
    """One content, and every file that has it."""

    facts_key: str
    content: Content  # of the first of those files
    language: Language
    files: list[Placement]
    packed: bytes | None = None  # its compressed facts, if they were cached
    data: bytes | None = None  # its bytes, for a worker that cannot read the source


class Parsed(NamedTuple):
    nodes: pa.Table
    templates: list[Template]
    symbols: pa.Table
    listings: list[Listing]
    facts: list[tuple[str, bytes]]  # compressed, by key
    problems: dict[str, str | None]
    gaps: dict[str, list[Gap]]
    changed_again: list[str]  # files that no longer have the content that was measured


def parse_batch(read: Read | None, batch: Sequence[Parse]) -> Parsed:
    rows, parsed = Rows(), Parsed(None, [], None, [], [], {}, {}, [])
    for item in batch:
        if item.packed is not None:
            facts = _DECODER.decode(decompressed(item.packed))
        else:
            data = _checked_data(read, item)
            if data is None:
                parsed.changed_again.extend(file.path for file in item.files)
                continue
            facts = extract(data, item.language)
            parsed.facts.append((item.facts_key, _packed(facts)))
        for file in item.files:
            add_rows(rows, facts, file, item.content, item.language)
            listing = list_file(file.path, file.number, item.language, item.facts_key, facts)
            parsed.listings.append(listing)
            parsed.problems[file.path] = facts.problem
            parsed.gaps[file.path] = facts.gaps
    nodes, symbols = table_of("nodes", rows.nodes), table_of("symbols", rows.symbols)
    return parsed._replace(nodes=nodes, templates=list(rows.templates), symbols=symbols)


def unparsed_file(item: Parse) -> Parsed:
    """For content that crashes its worker. It has a key of its own, so a rebuild tries again."""
    key = f"crashed {item.facts_key}"
    packed = _packed(Facts(problem="not parsed: it crashes its worker, or needs too much memory"))
    parsed = parse_batch(None, [item._replace(facts_key=key, packed=packed)])
    return parsed._replace(facts=[(key, packed)])


def _packed(facts: Facts[Definition]) -> bytes:
    return compressed(msgspec.msgpack.encode(facts))


def read_data(read: Read, item: Parse) -> bytes | None:
    try:
        return read(item.content.path)
    except OSError:
        return None


def _checked_data(read: Read | None, item: Parse) -> bytes | None:
    """None if the file has changed since it was hashed: its facts must not get that hash."""
    data = read_data(read, item) if read else item.data
    return data if data is not None and sha256(data).hexdigest() == item.content.sha256 else None
