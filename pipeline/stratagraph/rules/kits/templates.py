"""Interpolated SQL whose values the driver binds, so that they are never part of its text."""

from __future__ import annotations

from stratagraph.model import expressions as ex
from stratagraph.model.findings.base import HOLE
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Term, concatenated

_BEFORE_VALUE = lazy_pattern(r"(?i)(?:[=<>]|\bi?like|\blimit|\boffset)\s*$")
_VALUES = (ex.String, ex.Literal, ex.Concat, ex.Binary, ex.ListOf, ex.New)


def add_templates(rules: Rules, tags: str, fragments: str = "") -> None:
    """`tags` are the calls that take such a template. `fragments` put their text into one."""
    tag_names, fragment_names = tags.split(), {*tags.split(), *fragments.split()}

    @rules.text_of(ex.Concat)
    def template(term: Term) -> list[str] | None:
        uses = term.unit.facts.uses
        calls = (term.at(index) for name in tag_names for index in uses.get(name, ()))
        if not any(call.argument(0).index == term.index for call in calls):
            return None
        parts, before = [], ""
        for part in term.operands:
            is_text = part.literal is not None and not (before and _BEFORE_VALUE.search(before))
            parts.append(part.texts() if is_text else _interpolated(part, before, fragment_names))
            before = part.literal or "" if is_text else ""
        return concatenated(parts)


def _interpolated(part: Term, before: str, fragments: set[str]) -> list[str]:
    texts = []
    for made in part.origins():
        if made.is_call and made.written in fragments:
            texts += made.argument(0).texts()
        elif made.written == "empty":
            texts.append("")
        else:
            texts.append("?" if made.op in _VALUES or _BEFORE_VALUE.search(before) else HOLE)
    return list(dict.fromkeys(texts)) or [HOLE]
