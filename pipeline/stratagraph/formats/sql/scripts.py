"""A script's statements and routines, in order."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from stratagraph.formats.sql.clauses import into_clause
from stratagraph.formats.sql.loads import read_load
from stratagraph.formats.sql.queries import read_query
from stratagraph.formats.sql.schemas import (
    alterations,
    renamed_by_procedure,
)
from stratagraph.formats.sql.statements import QUERIES, split
from stratagraph.formats.sql.tokens import (
    BODY,
    BREAK,
    Cursor,
    Token,
    tokenize,
    words,
)
from stratagraph.model import sql as m
from stratagraph.model.gaps import within
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import UNKNOWN, Reading, Use

_ROUTINES = words("PROC PROCEDURE FUNCTION TRIGGER")
_NOT_BLOCKS = words("IF LOOP WHILE REPEAT TRAN TRANSACTION DISTRIBUTED")
_TRIGGER_ROWS = ("inserted", "deleted", "new", "old")
_SYSTEM_DATABASES = ("master", "postgres", "mysql", "tempdb")
_RENAMING = lazy_pattern(r"[^']{0,40}'([^']*)'[^']{1,30}'([^']*)'(?:\s*,[^']{0,30}'(\w*)')?")
_VARIABLE = lazy_pattern(
    r"(?im)(?:\b(?:declare|in|out|inout|is|as)\b|^|[;(,])[ \t]*(?=(\w+)[ \t]+\w)"
)
_NO_NEW_TABLE = words("OUTFILE DUMPFILE STRICT NEW OLD")
MAX_NESTING = 8  # of bodies in dollar quotes
MAX_HEADER = 12  # tokens between CREATE and PROCEDURE, as in `DEFINER = a@b`


class ScriptPart(NamedTuple):
    """A routine, or with no name what stands between routines. Places are offsets."""

    statements: list[tuple[int, Reading]]
    name: str = ""
    form: str = ""
    start: int = 0
    end: int = 0


def read_script(text: str, tokens: list[Token]) -> list[ScriptPart]:
    reader = _Reader(text)
    last_break = max((at for at, token in enumerate(tokens) if token.kind == BREAK), default=0)
    parts, done, cursor = [], 0, Cursor(tokens)
    for start in [at for at, token in enumerate(tokens) if token.key in ("CREATE", "ALTER")]:
        cursor.at = start
        if start < done or not (form := _routine_form(cursor)):
            continue
        parts.append(ScriptPart(list(reader.read(tokens[done:start]))))
        name_at, name = cursor.peek().offset, "".join(cursor.path()[-1:])
        body = _routine_body(cursor, form, ends_at_break=cursor.at < last_break)
        done = cursor.at
        if form == "trigger":
            parts.append(ScriptPart(list(_transition_tables(tokens[start:done]))))
        if body and name and UNKNOWN not in name:
            end = body[-1].offset + len(body[-1].text)
            found = [(at, _in_routine(each, form)) for at, each in reader.read(body)]
            parts.append(ScriptPart(found, name, form, name_at, end))
    return [*parts, ScriptPart(list(reader.read(tokens[done:])))]


def readings(text: str) -> Iterator[Reading]:
    """Of SQL that stands in code or in another document."""
    text = re.sub(r"^\s*\{[\s?=]*(call\b.*)\}\s*$", r"\1", text, flags=re.I | re.S)  # JDBC's escape
    for part in read_script(text, tokenize(text)):
        yield from (reading for _, reading in part.statements)


def _routine_form(cursor: Cursor) -> str:
    """If a routine starts here, moves on to its name."""
    if not (cursor.take("CREATE") or cursor.take("ALTER")):
        return ""
    cursor.skip(words("OR REPLACE ALTER CONSTRAINT EDITIONABLE"))
    if cursor.take("DEFINER"):
        ahead = (n for n in range(MAX_HEADER) if cursor.peek(n).key in _ROUTINES)
        cursor.at += next(ahead, 0)
    if (key := cursor.peek().key) not in _ROUTINES:
        return ""
    cursor.at += 1
    cursor.take("IF", "NOT", "EXISTS")
    return "procedure" if key == "PROC" else key.lower()


def _routine_body(cursor: Cursor, form: str, ends_at_break: bool) -> list[Token]:
    """Empty where there is none: `ALTER FUNCTION f OWNER TO x`, a trigger that runs a function."""
    start, depth, has_block, is_quoted = None, 0, False, False
    while cursor and (token := cursor.peek()).kind != BREAK:
        key, following = token.key, cursor.peek(1).key
        if key == "CREATE" and _routine_form(Cursor(cursor.tokens, cursor.at)):
            break
        if key == ";" and depth <= 0:
            is_open = start is not None and cursor.tokens[start].key in ("AS", "IS")
            if is_quoted or not is_open or (has_block and not ends_at_break):
                break
        if start is None and key in ("AS", "IS", "BEGIN", "RETURN", "ROW", "SELECT"):
            start = cursor.at
        if key in ("BEGIN", "CASE", "END") and following not in _NOT_BLOCKS:
            has_block |= key == "BEGIN"
            depth += -1 if key == "END" else cursor.peek(-1).key != "END"
        is_quoted |= token.kind == BODY or (key == "AS" and cursor.peek(1).text == "?")
        cursor.at += 1
    body = [] if start is None else cursor.tokens[start : cursor.at]
    runs_function = form == "trigger" and not has_block and any(t.key in _ROUTINES for t in body)
    return [] if runs_function else body


def _transition_tables(trigger: list[Token]) -> Iterator[tuple[int, Reading]]:
    """`REFERENCING OLD TABLE AS gone` names rows, which the trigger's function reads as a table."""
    cursor = Cursor(trigger)
    while cursor:
        if cursor.take("OLD", "TABLE") or cursor.take("NEW", "TABLE"):
            cursor.take("AS")
            named = m.Alteration(m.CREATE_TEMPORARY, cursor.table()[0])
            yield trigger[0].offset, Reading(alterations=(named,))
        else:
            cursor.at += 1


def _in_routine(reading: Reading, form: str) -> Reading:
    """A bare name may be a variable there, so only the schema can say that it is a column."""
    uses = [u for u in reading.uses if form != "trigger" or u.table.lower() not in _TRIGGER_ROWS]
    names = dict.fromkeys([*reading.columns, *(name for use in uses for name in use.read)])
    return replace(reading, uses=tuple([replace(u, read=()) for u in uses]), columns=tuple(names))


def _mutation(alter: list[Token]) -> list[Token]:
    """ClickHouse's `ALTER TABLE t UPDATE` or `DELETE`, as the usual statement. Else empty."""
    cursor = Cursor(alter, 2)
    cursor.path()
    table = alter[2 : cursor.at]
    if cursor.take("ON", "CLUSTER"):
        cursor.at += 1
    if cursor.take("DELETE"):
        return [*tokenize("DELETE FROM"), *table, *alter[cursor.at :]]
    if cursor.take("UPDATE"):
        return [*tokenize("UPDATE"), *table, *tokenize("SET"), *alter[cursor.at :]]
    return []


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.database = ""

    def read(self, tokens: list[Token], depth: int = 0) -> Iterator[tuple[int, Reading]]:
        for statement in split(tokens):
            first = statement[0]
            if first.kind != BODY:
                found = self._named(self._statement(statement))
                if found.uses or found.calls or found.alterations:
                    yield first.offset, found
            elif within(depth + 1, MAX_NESTING, "nested SQL bodies"):
                inner = tokenize(self.text, first.offset, first.offset + len(first.text))
                yield from self.read(inner, depth + 1)

    def _named(self, found: Reading) -> Reading:
        """Without what has no name that is known."""
        uses = tuple([use for use in found.uses if use.table])
        steps = tuple([step for step in found.alterations if step.table])
        return replace(found, uses=uses, alterations=steps, database=self.database)

    def _statement(self, tokens: list[Token]) -> Reading:
        verb, cursor = tokens[0].key, Cursor(tokens, 1)
        if loaded := read_load(tokens):
            return loaded
        if verb in QUERIES:
            return self._query(tokens)
        if verb == "PERFORM":
            return read_query([tokens[0]._replace(text="SELECT", key="SELECT"), *tokens[1:]])
        if verb in ("EXEC", "EXECUTE", "CALL"):
            return self._call(cursor)
        if verb == "ALTER" and (mutation := _mutation(tokens)):
            return read_query(mutation)
        if verb == "USE":
            name = cursor.table()[0]
            self.database = "" if name.lower() in _SYSTEM_DATABASES else name
        return self._schema(tokens) if verb in ("CREATE", "ALTER", "DROP", "RENAME") else Reading()

    def _query(self, tokens: list[Token]) -> Reading:
        """`SELECT a INTO x` makes the table `x`, unless that is a variable."""
        found = read_query(tokens)
        start, end = into_clause(tokens)
        target = Cursor(tokens[start + 1 : end])
        modifiers = target.skip(words("TEMP TEMPORARY UNLOGGED TABLE"))
        first = target.peek()
        name, schema = target.table()
        is_returned = any(token.key == "RETURNING" for token in tokens[:start])
        if not name or target or is_returned or first.key in _NO_NEW_TABLE:
            return found
        if first.text.lower() in self._variables:
            return found
        if modifiers & {"TEMP", "TEMPORARY"}:
            return replace(found, alterations=(m.Alteration(m.CREATE_TEMPORARY, name),))
        made = m.Alteration(m.CREATE_LIKE, name, schema)
        return replace(found, uses=(*found.uses, Use(m.WRITE, name, schema)), alterations=(made,))

    @cached_property
    def _variables(self) -> set[str]:
        """The names that stand before a type somewhere, as declared ones do."""
        return {name.lower() for name in _VARIABLE.findall(self.text)}

    def _call(self, cursor: Cursor) -> Reading:
        if cursor.peek(1).key == "=":
            cursor.at += 2
        start, name = cursor.peek().offset, "".join(cursor.path()[-1:])
        if name.lower() == "sp_rename" and (given := _RENAMING.match(self.text, start)):
            return Reading(alterations=tuple(renamed_by_procedure(*given.groups(""))))
        return Reading(calls=(name,) if name and UNKNOWN not in name else ())

    def _schema(self, tokens: list[Token]) -> Reading:
        found = tuple(alterations(tokens))
        starts = (at for at, t in enumerate(tokens[1:], 1) if t.key in ("SELECT", "WITH"))
        start = next((at for at in starts if tokens[at - 1].key == "AS"), 0)
        if not (found and start) or tokens[0].key != "CREATE":
            return Reading(alterations=found)
        query = read_query(tokens[start:])
        if found[0].action == m.CREATE_VIEW:
            sources = tuple([f"{use.schema}.{use.table}" for use in query.uses])
            return Reading(alterations=(replace(found[0], names=sources),))
        filled = [Use(m.WRITE, e.table, e.schema) for e in found if e.action != m.CREATE_TEMPORARY]
        return replace(query, uses=(*query.uses, *filled), alterations=found)
