"""SQL of any dialect as tokens. Literals, placeholders and rows of data all become `?`."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import UNKNOWN

WORD, QUOTED, VALUE, SIGN, BREAK, BODY = range(6)


class Token(NamedTuple):
    kind: int
    text: str  # a name without its quotes; a BODY's source
    key: str  # a word in capitals, or a sign; else ""
    offset: int


UNCLOSED = "'"  # the key of a string that has no end
END = Token(BREAK, "", "", 0)
_BACKSLASHES = lazy_pattern(r"""`\w+`|\w\\'\w""")
_BEFORE_BODY = frozenset(("AS", "DO", "PLPGSQL"))
_BEFORE_VALUE = frozenset(
    ("=", "<>", "!=", "<", ">", "<=", ">=", "LIKE", "BETWEEN", "THEN", "ELSE")
)
_GAP = lazy_pattern(r"[\s;]*(?:GO\s+)?", re.I)
_Match = Callable[[str, int, int], re.Match[str] | None]
LONG_LIST = 40  # tokens: so many values in a row are followed by another
MAX_INSERT = 600  # tokens before VALUES
_SUBQUERY = lazy_pattern(r"\(\s*select\s", re.I)


def tokenize(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    tokens: list[Token] = []
    end = len(text) if end is None else end
    has_backslashes = _BACKSLASHES.search(text, start, end) is not None
    is_mysql = False
    match = _pattern(has_backslashes, ";").match
    while found := match(text, start, end):
        group = found.lastgroup or ""
        at, start = found.span(group)
        piece = found[group]
        if group == "word":
            tokens.append(Token(WORD, piece, piece.upper(), at))
        elif group == "sign":
            tokens.append(Token(SIGN, piece, piece, at))
        elif group == "quoted":
            is_mysql |= piece[0] == "`"
            tokens.append(Token(QUOTED, piece[1:-1], "", at))
        elif group == "double":
            is_text = not text.startswith(".", start) and (is_mysql or _wants_value(tokens))
            tokens.append(_value(at) if is_text else Token(QUOTED, piece[1:-1], "", at))
        elif group == "rows":
            tokens.append(Token(WORD, "VALUES", "VALUES", at))
            if _SUBQUERY.search(piece):
                start = at + len("VALUES")
            else:
                tokens += Token(SIGN, "(", "(", at), _value(at), Token(SIGN, ")", ")", start - 1)
                start = _past_repeats(text, tokens, start, end, match)
        elif group == "dollars" and tokens and tokens[-1].key in _BEFORE_BODY:
            quote = len(found["tag"])
            tokens.append(Token(BODY, piece[quote:-quote], "", at + quote))
        elif group in ("batch", "delimiter"):
            tokens.append(Token(BREAK, "", "", at))
            if group == "delimiter":
                match = _pattern(has_backslashes, piece.split()[1]).match
        elif group == "connect":
            name = piece.split()[1].strip('";')
            tokens += Token(WORD, "USE", "USE", at), Token(QUOTED, name, "", at), END
        elif group == "copied":
            tokens += Token(WORD, "FROM", "FROM", at), _value(at), END
        elif group == "unclosed":
            tokens.append(Token(VALUE, "?", UNCLOSED, at))
        elif group != "command":
            tokens.append(_value(at))
    return tokens


def _past_repeats(text: str, tokens: list[Token], at: int, end: int, match: _Match) -> int:
    """Seed data repeats one INSERT with other rows, and the first of them says it all."""
    recent = reversed(tokens[-MAX_INSERT:])
    first = next((token for token in recent if token.key == "INSERT"), None)
    header = text[first.offset : tokens[-4].offset] if first else ""
    while header and (gap := _GAP.match(text, at, end)) and text.startswith(header, gap.end()):
        rows = match(text, gap.end() + len(header), end)
        if not rows or rows.lastgroup != "rows" or _SUBQUERY.search(rows["rows"]):
            break
        at = rows.end()
    return at


def _value(offset: int) -> Token:
    return Token(VALUE, "?", "", offset)


def _wants_value(tokens: list[Token]) -> bool:
    """MySQL and SQLite take "text" for a string."""
    at = len(tokens) - 1
    while at > 0 and tokens[at].key == "," and tokens[at - 1].kind == VALUE:
        at -= 2
        if len(tokens) - at > LONG_LIST:
            return True
    if at > 0 and tokens[at].key == "(":
        return tokens[at - 1].key in ("IN", "VALUES")
    return bool(tokens) and tokens[-1].key in _BEFORE_VALUE


@cache
def _pattern(has_backslashes: bool, delimiter: str) -> re.Pattern[str]:
    string = r"'(?:[^'\\]++|\\.|'')*+'" if has_backslashes else r"'(?:[^']++|'')*+'"
    row = rf"""(?:[^()'"]++|{string}|"[^"]*+")"""
    for _ in range(3):
        row = rf"""(?:[^()'"]++|{string}|"[^"]*+"|\({row}*+\))"""
    batch = "" if delimiter == ";" else f"|{re.escape(delimiter)}"
    return re.compile(
        rf"""(?:\s++|--[^\n]*+|/\*.*?(?:\*/|\Z)|\#(?=[\s\#-][^\w]|\s)[^\n]*+)*+(?:
         (?P<batch>(?<![^\n])(?:GO(?:[ ]+\d+)?;?|/)[ \t]*(?=\r?\n|\Z|--){batch})
        |(?P<delimiter>(?<![^\n])DELIMITER[ ]+\S+)
        |(?P<connect>\\c(?:onnect)?[ ]+[\w"-]+)|(?P<command>\\[^\n]*)
        |(?P<copied>FROM[ ]stdin\b[^;\n]{{0,200}};.*?(?:\n\\\.|\Z))
        |(?P<rows>VALUES\s*+\({row}*+\)(?:\s*+,\s*+\({row}*+\))*+)
        |(?P<value>E'(?:[^'\\]++|\\.|'')*+'|[NXB]?{string}
            |\d[\w.]*|\?\d*|\$\d+|%(?:\(\w+\))?[sdv]\b|:\#\{{[^}}]*\}}|[\#$]?\{{[\w.,=\[\] ]*\}}
            |sqlc\.(?:n?arg|embed|slice)\([^()]*\)
            |\{{\s*\w+\s*:\s*\w[\w(),'\s]*\}}|(?<![:\w]):\w+|@@?\w+|\$[a-z_]\w*+(?!\$))
        |(?P<dollars>(?P<tag>\$\w*\$).*?(?P=tag))
        |(?P<unclosed>(?:'|\$\w+\$).*)
        |(?P<word>\#{{0,2}}[\w{UNKNOWN}]++(?:\$\w+)*)
        |(?P<quoted>`[^`]*`|(?:(?<![\w)\]])|(?<=\b(?:FROM|JOIN|INTO))|(?<=\bUPDATE))
            \[[a-z_\#{UNKNOWN}][^\]\n',]{{0,128}}\])
        |(?P<double>"(?:[^"]|"")*+")
        |(?P<sign>::|:=|<>|!=|<=|>=|\|\||->>?|\#>>?|@>|<@|&&|=>|!?~\*?|@@|.))""",
        re.I | re.S | re.X,
    )


class Cursor:
    """Reads a statement from left to right. Past its end there is only END."""

    def __init__(self, tokens: list[Token], at: int = 0) -> None:
        self.tokens = tokens
        self.at = at

    def __bool__(self) -> bool:
        return self.at < len(self.tokens)

    def peek(self, ahead: int = 0) -> Token:
        at = self.at + ahead
        return self.tokens[at] if 0 <= at < len(self.tokens) else END

    def take(self, *keys: str) -> bool:
        """Passes the keys, if they all come next."""
        for ahead, key in enumerate(keys):
            if self.peek(ahead).key != key:
                return False
        self.at += len(keys)
        return True

    def skip(self, words: frozenset[str]) -> set[str]:
        start = self.at
        while self.peek().key in words:
            self.at += 1
        return {token.key for token in self.tokens[start : self.at]}

    def path(self) -> list[str]:
        """The parts of `a.b.c`. One that a placeholder stands for is UNKNOWN."""
        parts = []
        while (token := self.peek()).kind in (WORD, QUOTED, VALUE):
            parts.append(UNKNOWN if token.kind == VALUE else token.text)
            self.at += 1
            if not self.take("."):
                break
            if self.take("."):
                parts.append("")
        return parts

    def table(self) -> tuple[str, str]:
        """A name and its schema. The name is empty if it is not known, or not a lasting table's."""
        *_, schema, name = "", "", *self.path()
        return table_name(name, schema)

    def group(self) -> list[Token]:
        """What is inside the parentheses that come next."""
        start, depth = self.at, 0
        while self and (depth or (self.at == start and self.peek().key == "(")):
            key = self.tokens[self.at].key
            depth += (key == "(") - (key == ")")
            self.at += 1
        return self.tokens[start + 1 : self.at - 1] if self.at > start else []


_CATALOGS = frozenset(
    ("information_schema", "pg_catalog", "sys", "performance_schema", "mysql", "pg_temp", "temp")
)
_NO_TABLE = lazy_pattern(
    rf"|#.*|.*{UNKNOWN}.*|dual|(?:pg|sqlite)_\w+|sys(?:objects|columns|indexes|databases)", re.I
)


def table_name(name: str, schema: str) -> tuple[str, str]:
    if _NO_TABLE.fullmatch(name) or schema.lower() in _CATALOGS:
        return "", ""
    return name, "" if UNKNOWN in schema else schema


def separated(tokens: list[Token]) -> list[Cursor]:
    """The items of a list, by the commas outside any parentheses."""
    items: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token.key == "(") - (token.key == ")")
        if token.key == "," and not depth:
            items.append([])
        else:
            items[-1].append(token)
    return [Cursor(item) for item in items if item]


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())
