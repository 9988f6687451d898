"""Replays schemas and migrations, in the order in which their tools would run them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from stratagraph.binding.data.catalog import Catalog, Column, Table
from stratagraph.binding.data.definitions import Reference
from stratagraph.model import sql as m
from stratagraph.model.findings.base import Place
from stratagraph.model.findings.data import Change, Revision
from stratagraph.model.patterns import lazy_pattern
from stratagraph.projects.paths import ancestors, base_name, parent

_MIGRATION = lazy_pattern(
    r"(?i)migrat|alembic|changelog|liquibase|evolutions|(?:^|/)v?\d[^/]*\.\w*sql$"
)
_UNDOING_FILE = lazy_pattern(
    r"(?i:(?:^|[/._-])(?:down|rollback|undo|revert)(?:\.\w*sql$|/))|(?:^|/)U\d[\d._]*__[^/]*$"
)
_UNDOING_FUNCTION = lazy_pattern(
    r"(?i)(?:::|\.)(?:down|downgrade\w*|backwards?|reverse\w*)(?:\W|$)"
)
_FLYWAY = lazy_pattern(r"[VB](\d[\d._]*?)__|R__")
_CREATIONS = (m.CREATE, m.CREATE_LIKE, m.CREATE_VIEW)

Turn = tuple[bool, bool, int, list[tuple[str, list[int]]]]


def is_migration(place: Place) -> bool:
    return _MIGRATION.search(place.path) is not None


def is_undoing(place: Place) -> bool:
    """The way back is not part of the schema."""
    if not is_migration(place):
        return False
    return is_undoing_file(place.path) or bool(_UNDOING_FUNCTION.search(place.key, len(place.path)))


def is_undoing_file(path: str) -> bool:
    return bool(_MIGRATION.search(path) and _UNDOING_FILE.search(path))


class Order:
    """Plain schemas, then migrations, then what tests set up."""

    def __init__(self, revisions: Sequence[Revision]) -> None:
        self._depths: dict[str, int] = {}
        self._included: dict[str, int] = {}
        self._number_included(revisions)
        named = {(parent(each.place.path), each.name): each for each in revisions}
        for revision in revisions:
            stack, entered = [revision], set()
            while stack:
                path = stack[-1].place.path
                earlier = [named[k] for n in stack[-1].after if (k := (parent(path), n)) in named]
                if path not in entered and path not in self._depths:
                    entered.add(path)
                    stack += [each for each in earlier if each.place.path not in entered]
                    continue
                depths = [self._depths.get(each.place.path, 0) for each in earlier]
                self._depths.setdefault(path, 1 + max(depths, default=0))
                stack.pop()

    def _number_included(self, revisions: Sequence[Revision]) -> None:
        lists = {each.place.path: each.includes for each in revisions if each.includes}
        inner = {path for included in lists.values() for path in included}
        stack = sorted(lists.keys() - inner, reverse=True)
        while stack:
            if (path := stack.pop()) not in self._included:
                self._included[path] = len(self._included) + 1
                stack += reversed(lists.get(path, ()))

    def _depth(self, path: str) -> int:
        folders = [f"{each}/" for each in ancestors(parent(path))] if self._included else []
        turns = (self._included.get(each) for each in (path, *folders))
        return next(filter(None, turns), self._depths.get(path, 0))

    def is_ordered(self, place: Place) -> bool:
        return self._depth(place.path) > 0 or is_migration(place)

    def turn(self, place: Place) -> Turn:
        path = place.path
        if flyway := _FLYWAY.match(base_name(path)):
            version = [int(number[:30]) for number in re.findall(r"\d+", flyway[1] or "")]
            name = [("~" if version else "~~", version), (path, [])]
        else:
            # Diesel's versions are dates, with or without dashes.
            undashed = re.sub(r"\b(\d{4})-(\d\d)-(\d\d)-(\d{6})", r"\1\2\3\4", path)
            pieces = re.findall(r"(\D*)(\d{0,30})", undashed)
            name = [(text, [int(number or 0)]) for text, number in pieces]
        return place.is_test, self.is_ordered(place), self._depth(path), name


def replay(catalog: Catalog, changes: Sequence[Change], order: Order) -> None:
    places = {change.place.path: change.place for change in changes}
    turns = {path: order.turn(place) for path, place in places.items()}
    for change in sorted(changes, key=lambda each: turns[each.place.path]):
        place, step = change.place, change.alteration
        viewer = catalog.databases.viewer(place, change.store)
        reference = Reference(viewer, step.schema, step.table)
        table = catalog.get(reference)
        if place.is_test and table is not None and not table.place.is_test:
            continue
        if step.action == m.CREATE_TEMPORARY:
            catalog.temporary.add((viewer.home, step.table.lower()))
        elif step.action in _CREATIONS:
            _create(catalog.define(reference, place), change)
        elif table is None and (viewer.home, step.table.lower()) in catalog.temporary:
            continue
        elif step.action == m.ADD_COLUMNS:
            table = table or catalog.define(reference, place)
            table.has_all_columns &= bool(step.names)
            table.is_declared = not table.was_dropped
            table.columns.update(_new_columns(change))
        # A script that clears the database, or a function that does, changes no schema.
        elif table and (
            step.action != m.DROP or order.is_ordered(place) or place.key == table.place.key
        ):
            _alter(catalog, table, reference, change)


def _new_columns(change: Change) -> dict[str, Column]:
    step = change.alteration
    not_null, no_default = set(step.not_null), set(step.no_default)
    return {
        name.lower(): Column(
            name, change.place, is_not_null=name in not_null, has_no_default=name in no_default
        )
        for name in step.names
    }


def _create(table: Table, change: Change) -> None:
    step = change.alteration
    if not table.is_declared:
        table.name, table.place = step.table, change.place
    table.is_declared, table.was_dropped = True, False
    table.has_all_columns = step.action == m.CREATE
    table.sources = step.names if step.action == m.CREATE_VIEW else None
    if table.sources is not None:
        return
    for name, column in _new_columns(change).items():
        if (known := table.columns.get(name)) is None or not known.is_declared:
            table.columns[name] = column


def _alter(catalog: Catalog, table: Table, reference: Reference, change: Change) -> None:
    action, names = change.alteration.action, change.alteration.names
    if action == m.RENAME and any(names):
        schema = names[1] if len(names) > 1 else reference.schema
        target = Reference(reference.viewer, schema, names[0] or table.name)
        renamed = catalog.define(target, change.place)
        renamed.name = target.name
        if renamed is table:
            return
        renamed.is_declared, renamed.was_dropped = True, False
        renamed.has_all_columns, renamed.sources = table.has_all_columns, table.sources
        renamed.columns |= {key: replace(column) for key, column in table.columns.items()}
    if action == m.DROP or (action == m.RENAME and any(names)):
        table.is_declared, table.was_dropped = False, True
        for column in table.columns.values():
            column.is_declared = False
    elif action in (m.REFUSE_NULL, m.DROP_DEFAULT, m.FILL):
        for changed in filter(None, (table.columns.get(name.lower()) for name in names)):
            changed.is_not_null |= action == m.REFUSE_NULL
            changed.has_no_default |= action == m.DROP_DEFAULT
            if action == m.FILL:
                changed.is_not_null = changed.has_no_default = False
    elif action == m.DROP_COLUMNS:
        for name in names:
            column = table.columns.setdefault(name.lower(), Column(name, change.place, False))
            column.was_dropped |= column.is_declared
            column.is_declared = False
    elif (
        action == m.RENAME_COLUMN
        and len(names) == 2
        and (old := table.columns.get(names[0].lower()))
    ):
        old.is_declared, old.was_dropped = False, True
        table.columns[names[1].lower()] = Column(names[1], change.place)
