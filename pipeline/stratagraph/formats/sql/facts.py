"""The facts of a document that holds statements: `statements`, and a site for each, in order.

`names` has the name by which code runs each statement, if it has one.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import to_builtins

from stratagraph.model import facts as f
from stratagraph.model.sql import Reading


class Located(NamedTuple):
    reading: Reading
    line: int
    owner: int = f.FILE
    name: str = ""


def facts_of_statements(statements: Sequence[Located]) -> f.Facts[f.Definition]:
    kept, seen = [], set()
    for each in statements:
        identity = (each.owner, each.name, each.reading)
        if each.reading.alterations or identity not in seen:
            seen.add(identity)
            kept.append(each)
    sites = [n for e in kept for n in (f.MENTIONED, f.NOTHING, e.owner, e.line)]
    data = {"statements": [to_builtins(each.reading) for each in kept]}
    if any(each.name for each in kept):
        data["names"] = [each.name for each in kept]
    facts: f.Facts[f.Definition] = f.Facts(data=data)
    facts.set_sites(sites)
    return facts
