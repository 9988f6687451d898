"""What Spring's listener annotations share."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.model import facts as f
from stratagraph.model.findings.base import HOLE, Place
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Symbol, Term, Tracer
from stratagraph.rules.kits.consumers import Listener, listener_of
from stratagraph.rules.kits.selectors import Selector, strings
from stratagraph.rules.kits.settings import expand_placeholders
from stratagraph.syntax.secrets import MASK

_EXPRESSION = lazy_pattern(r"#\{\s*'([^']*)'(\.split\(.*\))?\s*\}")


def names_in(annotation: Term, selector: Selector) -> list[str]:
    """With `${property}` filled in, also inside `#{'...'.split(',')}`."""
    names = []
    for text in strings(annotation, selector):
        quoted = _EXPRESSION.fullmatch(text)
        for value in expand_placeholders(
            annotation.tracer, annotation.unit, quoted[1] if quoted else text
        ):
            names += value.split(",") if quoted and quoted[2] else [re.sub(r"#\{.*\}", HOLE, value)]
    return [name.strip().replace(MASK, HOLE) for name in names]


def listening(
    tracer: Tracer, annotated: Symbol, marker: str, names: tuple[str, ...] = ()
) -> list[Listener]:
    """The method; or on a class, its methods that have the marker or one of the names."""
    methods = [annotated]
    if annotated.kind == f.TYPE and (marker or names):
        members = annotated.unit.children(annotated.index)
        methods = [m for m in members if m.name in names or tracer.annotations(m, marker)]
    return [listener for method in methods for listener in listener_of(tracer, method)]


def replies(tracer: Tracer, takers: list[Listener]) -> Iterator[tuple[str, Place]]:
    """Where `@SendTo` sends what each listener returns."""
    for each in takers:
        for mark in tracer.annotations(each.function, "SendTo") if each.function else ():
            yield from (
                (name, each.place) for name in names_in(mark, "value 0") if "!{" not in name
            )
