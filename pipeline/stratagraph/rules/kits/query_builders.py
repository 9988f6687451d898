"""What query builders share, where tables and columns are named in strings: `"users as u"`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from stratagraph.model.findings.base import Place
from stratagraph.model.findings.data import Statement
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import READ, Use

_NAMED = lazy_pattern(r"(?i)(?:(\w+)\.)??(?:(\w+)\.)?(\w+)(?:\s+(?:as\s+)?(\w+))?")


class Draft:
    """One statement, filled in call by call. Its first table is the one that it may write."""

    def __init__(self, spell: Callable[[str], str] = str, schema: str = "") -> None:
        self._spell, self._schema = spell, schema
        self._tables: dict[str, tuple[str, str]] = {}  # a name and its schema, by alias
        self._read: list[tuple[str, str]] = []  # a qualifier and a column
        self._labels: set[str] = set()
        self.written: list[str] = []
        self.has_other_rows = False  # of a subquery or a CTE, which a bare name may be from

    def add_table(self, text: str, defined: Iterable[str] = ()) -> None:
        """`defined` are the names of CTEs."""
        named = _NAMED.fullmatch(text)
        if named is None or named[3] in defined:
            self.has_other_rows = True
        else:
            self._tables[named[4] or named[3]] = self._spell(named[3]), named[2] or self._schema

    def add_columns(self, texts: Iterable[str]) -> None:
        for named in filter(None, map(_NAMED.fullmatch, texts)):
            self._read.append((named[2] or "", named[3]))
            if named[4] and named[4] != named[3]:
                self._labels.add(named[4])

    def add_labels(self, names: Iterable[str]) -> None:
        self._labels.update(names)

    def statements(self, place: Place, access: str) -> Iterator[Statement]:
        bare = [self._spell(n) for alias, n in self._read if not alias and n not in self._labels]
        is_alone = len(self._tables) == 1 and not self.has_other_rows
        uses: list[Use] = []
        for alias, (table, schema) in self._tables.items():
            read = [self._spell(name) for qualifier, name in self._read if qualifier == alias]
            read += bare if is_alone else []
            written = [] if uses else [self._spell(e) for e in self.written if e.isidentifier()]
            columns = tuple(dict.fromkeys(read)), tuple(dict.fromkeys(written))
            uses.append(Use(READ if uses else access, table, schema, "", *columns))
        if uses:
            yield Statement(place, tuple(uses), columns=() if is_alone else tuple(bare))
