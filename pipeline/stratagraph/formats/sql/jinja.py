"""A dbt model as plain SQL. Nothing of its template is run."""

from __future__ import annotations

import re

from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import READ, UNKNOWN, Use

_IS_TEMPLATE = lazy_pattern(r"\{\{-?\s*(?:ref|source|config)\s*\(")
_PIECE = lazy_pattern(r"\{#.*?(?:#\}|\Z)|\{%.*?(?:%\}|\Z)|\{\{.*?(?:\}\}|\Z)", re.S)
_REFERENCE = lazy_pattern(r"""\b(ref|source)\s*\(\s*['"]([\w-]+)['"](?:\s*,\s*['"](\w+)['"])?""")
_SETTING = lazy_pattern(r"""\b(alias|materialized)\s*=\s*['"](\w+)['"]""")


def is_template(text: str) -> bool:
    return _IS_TEMPLATE.search(text) is not None


def rendered(text: str) -> str:
    """On the same lines. Of an `if`, the first branch is taken."""
    pieces, done = [], 0
    skipping: list[bool] = []  # for each open `if`
    for piece in _PIECE.finditer(text):
        before = text[done : piece.start()]
        pieces.append("\n" * before.count("\n") if any(skipping) else before)
        tag = re.match(r"\{%[-+\s]*(\w+)", piece[0])
        keyword = tag[1] if tag else ""
        if keyword == "if":
            skipping.append(False)
        elif skipping and keyword in ("else", "elif", "endif"):
            skipping[-1:] = [] if keyword == "endif" else [True]
        elif piece[0].startswith("{{") and not any(skipping):
            pieces.append(_value(piece[0]))
        pieces.append("\n" * piece[0].count("\n"))
        done = piece.end()
    return "".join(pieces) + text[done:]


def _value(expression: str) -> str:
    if not is_template(expression):
        return UNKNOWN
    # With its schema, a model is told from a CTE of its name.
    named = references(expression) if not re.match(r"\W*config", expression) else []
    return f"{named[0].schema or 'public'}.{named[0].table}" if named else ""


def references(text: str) -> list[Use]:
    """Also those that are handed to a macro, or stand in a branch that is not taken."""
    pieces = [piece for piece in _PIECE.findall(text) if not piece.startswith("{#")]
    found = [each for piece in pieces for each in _REFERENCE.findall(piece)]
    return [Use(READ, last or first, first * (kind == "source")) for kind, first, last in found]


def settings(text: str) -> dict[str, str]:
    return {
        k: v for each in _PIECE.findall(text) if "config" in each for k, v in _SETTING.findall(each)
    }
