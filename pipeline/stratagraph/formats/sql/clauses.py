"""Takes out of a query the vendors' clauses that sqlglot would refuse or misread."""

from __future__ import annotations

from collections.abc import Iterator

from stratagraph.formats.sql.tokens import (
    QUOTED,
    VALUE,
    WORD,
    Cursor,
    Token,
    separated,
    table_name,
    tokenize,
    words,
)
from stratagraph.model.sql import UNKNOWN, WRITE, Use

_WRITING = words("INSERT UPDATE DELETE MERGE REPLACE")
_MODIFIERS = words("LOW_PRIORITY HIGH_PRIORITY DELAYED QUICK IGNORE")
_ON_CONFLICT = words("IGNORE REPLACE ABORT FAIL ROLLBACK")
_TYPES = words(
    "DATE TIME TIMESTAMP TIMESTAMPTZ TIMETZ DATETIME INTERVAL JSON JSONB UUID TEXT VARCHAR NUMERIC"
    " DECIMAL BIGINT INTEGER INT BOOLEAN BOOL INET CIDR BYTEA BINARY POINT REAL LTREE TSQUERY"
    " TSVECTOR REGCLASS _UTF8 _UTF8MB4 _BINARY _LATIN1"
)
_REWRITTEN = _TYPES | _WRITING | words("SETTINGS UPSERT")
_UNITS = words("MICROSECOND SECOND MINUTE HOUR DAY WEEK MONTH QUARTER YEAR")
_AFTER_OUTPUT = words("FROM WHERE VALUES SELECT DEFAULT OPTION EXEC EXECUTE )")
_CLAUSES = words("SELECT FROM JOIN WHERE GROUP HAVING ORDER SET LIMIT RETURNING")
_BEFORE_CONDITION = words("WHERE AND OR HAVING")
_COMPARISONS = words("= <> != < > <= >=")
_BEFORE_OPERAND = words("FROM JOIN WHERE AND OR BY SELECT LIMIT OFFSET HAVING ON IN")


def plain(tokens: list[Token]) -> list[Token]:
    """Without a write's `TOP (n)` and modifiers, and with `DATE '2020-01-01'` as a bare value."""
    kept: list[Token] = []
    cursor = Cursor(tokens)
    while cursor.at < len(tokens):
        token = tokens[cursor.at]
        cursor.at += 1
        if token.key not in _REWRITTEN:
            kept.append(token)
            continue
        if token.key in _TYPES and _is_at_value(cursor):
            kept.append(cursor.peek())
            cursor.at += 1
            while token.key == "INTERVAL" and cursor.peek().key.removesuffix("S") in _UNITS:
                cursor.at += 1
                cursor.take("TO")
            continue
        if token.key == "SETTINGS" and cursor.peek(1).key == "=":  # ClickHouse's options
            while cursor.peek(1).key == "=":
                cursor.at += 3
                cursor.take(",")
            continue
        is_replace = token.key in ("REPLACE", "UPSERT") and cursor.peek().key == "INTO"
        token = token._replace(text="INSERT", key="INSERT") if is_replace else token
        kept.append(token)
        if token.key in _WRITING:
            _pass_modifiers(cursor)
        if token.key == "INSERT" and (cursor.take("OVERWRITE") or cursor.take("INTO")):
            kept.append(Token(WORD, "INTO", "INTO", token.offset))
            cursor.take("TABLE")
    return kept


def _is_at_value(cursor: Cursor) -> bool:
    if cursor.peek(1).key == "TIME" and cursor.peek(3).kind == VALUE:  # WITH TIME ZONE
        cursor.at += 3
    return cursor.peek().kind == VALUE and cursor.peek(-2).key not in ("AT", "::", ".")


def _pass_modifiers(cursor: Cursor) -> None:
    if cursor.peek().key == "TOP" and cursor.peek(1).key == "(":
        cursor.at += 1
        cursor.group()
        cursor.take("PERCENT")
    if cursor.peek().key == "OR" and cursor.peek(1).key in _ON_CONFLICT:
        cursor.at += 2
    cursor.skip(_MODIFIERS)


def without_output(tokens: list[Token]) -> tuple[list[Token], list[Use]]:
    """T-SQL's `OUTPUT deleted.id INTO log` writes a second table."""
    if not any(token.key == "OUTPUT" for token in tokens):
        return tokens, []
    cursor, uses = Cursor(tokens), []
    while cursor and not _is_output(cursor):
        cursor.at += 1
    start = cursor.at
    while cursor and cursor.peek().key not in _AFTER_OUTPUT:
        if cursor.take("INTO"):
            uses.append(written_table(cursor))
        elif cursor.peek().key == "(":
            cursor.group()
        else:
            cursor.at += 1
    return tokens[:start] + tokens[cursor.at :], uses


def _is_output(cursor: Cursor) -> bool:
    is_row = cursor.peek(1).text.lower() in ("inserted", "deleted") or cursor.peek(1).kind == VALUE
    return cursor.peek().key == "OUTPUT" and is_row


def written_table(cursor: Cursor) -> Use:
    """A table's name, and the list of its columns if one follows."""
    *_, database, schema, name = "", "", "", *cursor.path()
    name, schema = table_name(name, schema)
    written = column_names(cursor.group())
    return Use(WRITE, name, schema, written=written, database=database.replace(UNKNOWN, ""))


def column_names(listed: list[Token]) -> tuple[str, ...]:
    firsts = [item.peek() for item in separated(listed)]
    return tuple([t.text for t in firsts if t.kind in (WORD, QUOTED) and UNKNOWN not in t.text])


def into_clause(tokens: list[Token]) -> tuple[int, int]:
    """Where the INTO of `SELECT a INTO x FROM` or `RETURNING a INTO x` starts and ends."""
    keys = [token.key for token in tokens]
    verb = ""
    for at, key in enumerate(keys):
        if (
            key in _WRITING and keys[at + 1 : at + 2] != ["("] and keys[at - 1] != "FOR"
        ) or key in ("SELECT", "RETURNING"):
            verb = key
        elif key == "INTO" and verb in ("SELECT", "RETURNING"):
            ends = (n for n in range(at, len(keys)) if keys[n] in ("FROM", "WHERE"))
            return at, next(ends, len(keys))
    return 0, 0


def readings_of_unknowns(tokens: list[Token]) -> Iterator[list[Token]]:
    """An unknown piece may be a name or a value, or else a whole clause, which is left out."""
    if not any(token.text == UNKNOWN for token in tokens):
        yield tokens
        return
    whole: list[Token] = []
    shortened: list[Token] = []
    may_be_whole = True
    clauses = [""]  # the one that is open at each depth of parentheses
    for at, token in enumerate(tokens):
        if token.key == "(":
            clauses.append("")
        elif token.key == ")" and len(clauses) > 1:
            clauses.pop()
        elif token.key in _CLAUSES:
            clauses[-1] = token.key
        is_clause = token.text == UNKNOWN and at > 0 and not _wants_operand(tokens[at - 1])
        if is_clause and clauses[-1] == "WHERE" and _ends_comparison(tokens[at - 2 : at]):
            may_be_whole = False  # no name or value can stand here
        if is_clause and clauses[-1] in ("FROM", "JOIN") and Cursor(tokens, at + 1).take(","):
            # It may have begun another list, so what follows the comma is no table.
            whole += tokenize("ORDER BY ?")
            shortened += tokenize("ORDER BY ?")
        else:
            whole.append(token)
            shortened += [] if is_clause else [token]
    if may_be_whole:
        yield whole
    if shortened != whole:
        yield shortened


def lacks_a_condition(tokens: list[Token]) -> bool:
    """As in `WHERE a AND GROUP BY b`, where an optional piece is empty. No dialect takes that."""
    keys = [token.key for token in tokens]
    for at, key in enumerate(keys):
        if key in _BEFORE_CONDITION and keys[at - 1] not in (".", "AS"):
            first, second, *_ = *keys[at + 1 : at + 3], ")", ")"
            if first == ")" or second == "BY" or (first in ("AND", "OR") and second != "("):
                return True
    return False


def _ends_comparison(pair: list[Token]) -> bool:
    return len(pair) == 2 and pair[0].key in _COMPARISONS and pair[1].kind == VALUE


def _wants_operand(token: Token) -> bool:
    is_sign = token.kind not in (WORD, QUOTED, VALUE) and token.key != ")"
    return is_sign or token.key in _BEFORE_OPERAND


def may_hide_definitions(tokens: list[Token]) -> bool:
    """Whether an unknown piece among a WITH's definitions may define names of its own."""
    cursor = Cursor(tokens)
    while tokens[0].key == "WITH" and cursor and cursor.peek().key not in {"SELECT", *_WRITING}:
        if UNKNOWN in cursor.peek().text:
            return True
        if not cursor.group():
            cursor.at += 1
    return False
