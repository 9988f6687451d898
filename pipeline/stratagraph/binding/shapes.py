"""Makes a Shape for each finding. The check pairs them up, over the edges of the other domains."""

from __future__ import annotations

import re
from collections.abc import Sequence

from msgspec import Struct

from stratagraph.binding.domain import Binder, Bound, Keys, file_key
from stratagraph.model.findings.base import HOLE
from stratagraph.model.findings.shapes import Wire, WireField
from stratagraph.model.patterns import lazy_pattern

_WITH_VALUES = lazy_pattern(r"(?<=//)[^/]*@|[?#].*", re.DOTALL)  # of a URL; the graph holds neither


class _Described(Struct, omit_defaults=True):
    """A field as a Shape's props show it."""

    kind: str = ""
    is_required: bool = False
    unknowns: int = 0
    member: str = ""
    position: int = 0


class ShapeBinder(Binder[Wire]):
    KINDS = ("Shape",)

    def keys(self, finding: Wire) -> Keys:
        return Keys([file_key(finding.place)])

    def bind(self, findings: Sequence[Wire], removed: Sequence[Wire] | None) -> Bound:
        bound, seen = Bound(), set()
        for wire in sorted(findings, key=lambda each: each.place.line):
            name = f"{wire.role} {_WITH_VALUES.sub('', wire.about)}".rstrip()
            identity = f"{name} at {wire.place.key}"
            if identity in seen:
                continue
            seen.add(identity)
            fields = [each for each in wire.fields if HOLE not in each.path]  # it was masked
            props = {"role": wire.role, "fields": {each.path: _described(each) for each in fields}}
            node = bound.node("Shape", identity, name, wire.place, dict(props))
            bound.edge(node, "SHAPE_OF", wire.place.node, wire.place.line)
            for variant, field in enumerate(fields):
                if at := field.read_at:
                    bound.edge(node, "READ_BY", at.node, at.line, variant, field=field.path)
        return bound


def _described(field: WireField) -> _Described:
    return _Described(field.kind, field.is_required, field.unknowns, field.member, field.position)


BINDER = ShapeBinder
