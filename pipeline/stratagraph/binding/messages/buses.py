"""Drops the guesses that nothing bears out, and moves a framework's topics to their broker."""

from __future__ import annotations

from collections import defaultdict

from msgspec import Struct
from msgspec.structs import replace

from stratagraph.binding.joins import Joins
from stratagraph.model.columns import table_of_structs
from stratagraph.model.findings.base import Place
from stratagraph.model.findings.messages import Publish, Subscribe

Use = Publish | Subscribe


class _UseRow(Struct):
    id: int
    publishes: bool
    system: str
    topic: str
    project: str | None
    function: str
    line: int
    message: str | None
    bus: str | None
    bases: tuple[str, ...]
    carriers: tuple[str, ...]


def confirmed(joins: Joins, uses: list[Use]) -> list[Use]:
    if not any(each.guess or each.carriers for each in uses):
        return uses
    if _are_all_wrong_guesses(uses):  # as in most repositories, which are so spared the join
        return []
    return joins.rows(
        "messages/confirmed_uses",
        lambda number, system: replace(uses[number], system=system),
        uses=table_of_structs(_UseRow, [_row(number, each) for number, each in enumerate(uses)]),
    )


def _are_all_wrong_guesses(uses: list[Use]) -> bool:
    handled = {(each.system, each.topic) for each in uses if isinstance(each, Subscribe)}
    return all(
        each.guess is not None
        and (
            isinstance(each, Subscribe)
            or (each.guess.bus and (each.system, each.topic) not in handled)
        )
        for each in uses
    )


def without_covered(uses: list[Use]) -> list[Use]:
    """Drops what a spec declares where code that may be its own says the same."""
    projects: dict[tuple[type, str], set[str | None]] = defaultdict(set)
    for each in uses:
        if not each.is_declared and not _place(each).is_test:
            projects[type(each), each.topic].add(_place(each).manifest)

    def is_covered(use: Use) -> bool:
        coded, own = projects[type(use), use.topic], _place(use).manifest
        return own in coded if own else bool(coded)

    return [each for each in uses if not (each.is_declared and is_covered(each))]


def _place(use: Use) -> Place:
    return use.publisher if isinstance(use, Publish) else use.subscriber


def _row(number: int, use: Use) -> _UseRow:
    place = _place(use)
    return _UseRow(
        id=number,
        publishes=isinstance(use, Publish),
        system=use.system,
        topic=use.topic,
        project=place.manifest,
        function=place.key,
        line=place.line,
        message=use.message,
        bus=use.guess.bus if use.guess else None,
        bases=use.guess.bases if use.guess else (),
        carriers=use.carriers,
    )
