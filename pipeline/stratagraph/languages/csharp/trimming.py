"""Takes out of a file what cannot reach the graph, to spare the parser. Every line stays."""

from __future__ import annotations

import re

from stratagraph.languages.csharp.model import KEYWORD_TYPES

_LONG_STRING_MARKS = (b'@"', b'@$"', b'"""')
_COMMENT_LINE = re.compile(rb"\n//[^*\n]*+(?=\n)")  # a `*` might end a block comment

_PAST_MODEL = re.compile(
    rb"void BuildTargetModel\(ModelBuilder \w+\)\s*\{\s*#pragma warning disable 612, 618\n"
)
_PAST_MODEL_END = b"#pragma warning restore 612, 618"
_TYPE_USE = re.compile(rb'(?:<|typeof\(|new )([^"(){}\n]*)')
_COLUMN_TYPES = frozenset(
    name.encode()
    for name in (*KEYWORD_TYPES, "Guid", "DateTime", "DateTimeOffset", "TimeSpan", "DateOnly")
)


def trimmed(source: bytes) -> bytes:
    return _without_margins(_without_past_model(source))


def _without_past_model(source: bytes) -> bytes:
    """EF Core writes the whole model of that day beside each migration, which can be a fifth of a
    product's source. It names entities by strings, and no rule reads what is out of date. It is
    kept if it names a type that may be the project's.
    """
    found = _PAST_MODEL.search(source)
    if found is None or (end := source.find(_PAST_MODEL_END, found.end())) < 0:
        return source
    body = source[found.end() : end]
    types = re.findall(rb"\w+", b" ".join(set(_TYPE_USE.findall(body))))
    if not _COLUMN_TYPES.issuperset(types):
        return source
    return source[: found.end()] + b"\n" * body.count(b"\n") + source[end:]


def _without_margins(source: bytes) -> bytes:
    """Indentation and comment lines cost a fifth of the parser's time."""
    starts = [at for mark in _LONG_STRING_MARKS if (at := source.find(mark)) >= 0]
    end = min(starts, default=len(source))  # from there on, a margin may be part of a string
    kept = _COMMENT_LINE.sub(b"\n", b"\n".join(map(bytes.lstrip, source[:end].split(b"\n"))))
    # Accessors with no body say nothing. At the end of a line they cannot be in a string.
    return kept.replace(b" { get; set; }\n", b"{}\n") + source[end:]
