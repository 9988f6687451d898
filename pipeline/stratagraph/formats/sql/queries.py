"""The tables and columns of a query. sqlglot is loaded for the first one that needs it."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import repeat

from msgspec.structs import replace

from stratagraph.formats.sql import clauses
from stratagraph.formats.sql.tokens import QUOTED, Cursor, Token, words
from stratagraph.model.gaps import within
from stratagraph.model.sql import READ, UNKNOWN, WRITE, Reading, Use

MAX_TOKENS = 20_000  # a longer query gives its tables alone
MAX_TEXT = 2000
_BEFORE_TARGET = words("INSERT REPLACE UPSERT INTO")
_NO_TABLE = words("SELECT LATERAL UNNEST ONLY SET OF SKIP NOWAIT VALUES TABLE")


def read_query(written: list[Token]) -> Reading:
    tokens, outputs = clauses.without_output(clauses.plain(written))
    start, end = clauses.into_clause(tokens)
    tokens = tokens[:start] + tokens[end:]
    if not tokens:
        return Reading()
    found = _plain_insert(tokens)
    if not found and within(
        len(tokens), MAX_TOKENS, "words in a query, whose columns are not read"
    ):
        found = _parsed(*list(zip(*tokens, strict=True))[:3])
    found = replace(found, text=shown(written)) if found else Reading(_tables_by_position(tokens))
    uses = [use for use in (*found.uses, *outputs) if use.table]
    if clauses.may_hide_definitions(tokens):
        uses = [replace(use, is_doubtful=use.access == READ) for use in uses]
    return replace(found, uses=tuple(uses))


def _plain_insert(tokens: list[Token]) -> Reading | None:
    """Seed data is all of this form."""
    cursor = Cursor(tokens)
    is_insert = cursor.skip(_BEFORE_TARGET)
    if not is_insert or any(t.key in ("SELECT", "UPDATE", "RETURNING") for t in tokens):
        return None
    use = clauses.written_table(cursor)
    is_whole = not cursor or cursor.peek().key in ("VALUES", "VALUE", "FORMAT", "DEFAULT")
    return Reading((use,)) if is_whole else None


@lru_cache(maxsize=4096)
def _parsed(
    kinds: tuple[int, ...], texts: tuple[str, ...], keys: tuple[str, ...]
) -> Reading | None:
    """Takes the tokens without their offsets, which differ for one query in two places."""
    for attempt in clauses.readings_of_unknowns(list(map(Token, kinds, texts, keys, repeat(0)))):
        if not clauses.lacks_a_condition(attempt):  # else each dialect would be tried in vain
            from stratagraph.formats.sql.trees import read_tree

            if found := read_tree(attempt):
                return found
    return None


def _tables_by_position(tokens: list[Token]) -> tuple[Use, ...]:
    """For a query that does not parse, as one that is built in pieces: the names after FROM,
    JOIN, INTO and UPDATE.
    """
    keys = [token.key for token in tokens]
    hidden = {  # what WITH defines, and aliases
        token.text.lower()
        for at, token in enumerate(tokens)
        if keys[at + 1 : at + 3] == ["AS", "("]
        or (at > 1 and keys[at - 1] == "AS")
        or (at > 1 and keys[at - 2] in ("FROM", "JOIN") and keys[at - 1] != "(")
        or (at > 0 and keys[at - 1] in ("WITH", "RECURSIVE"))
    }
    uses: dict[Use, None] = {}
    in_query = [True]  # not so in `EXTRACT(x FROM y)`
    for at, key in enumerate(keys):
        before = keys[at - 1] if at else "("
        if key == "(":
            in_query.append(keys[at + 1 : at + 2] in (["SELECT"], ["DELETE"]))
        elif key == ")" and len(in_query) > 1:
            in_query.pop()
        is_target = (
            (key == "INTO" and before in _BEFORE_TARGET | {"MERGE"})
            or (key == "UPDATE" and before in ("(", ")") and "SET" in keys)
            or (key == "FROM" and before == "DELETE")
        )
        is_join = key == "JOIN" and before != "ARRAY"
        if is_target or is_join or (key == "FROM" and in_query[-1] and before != "DISTINCT"):
            cursor = Cursor(tokens, at + 1)
            if cursor.peek().key not in _NO_TABLE:
                name, schema = cursor.table()
                is_function = cursor.peek().key == "(" and key != "INTO"
                if name and not is_function and hidden.isdisjoint([name.lower(), schema.lower()]):
                    uses[Use(WRITE if is_target else READ, name, schema)] = None
    return tuple(uses)


def shown(tokens: list[Token]) -> str:
    spelled = (f'"{t.text}"' if t.kind == QUOTED else t.text for t in tokens[: MAX_TEXT + 1])
    text = re.sub(r" (?=[,).]|::)|(?:(?<=[(.])|(?<=::)) ", "", " ".join(spelled))
    return text.replace(UNKNOWN, "{}")[:MAX_TEXT]
