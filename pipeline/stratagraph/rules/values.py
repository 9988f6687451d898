"""Checks each value of a framework's TOML against the field that it fills."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

from msgspec import Struct

from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.model import ANY, VERBS, Search, Selector

MAX_NESTING = 16
_STEP = r"(?:-?[0-9]{1,3}|[^\W\d]\w*|\*)"
_PATH = lazy_pattern(rf"(?:[0-9]:-?[0-9]?|-?[0-9]{{1,3}}|[^\W\d]\w*)(?:\.{_STEP})*")
_SEARCH_KEYS = ("from", *Search.__struct_fields__[1:], "or_itself")


def refuse_unknown(table: Mapping[str, Any], known: Collection[str], what: str) -> None:
    for key in table:
        if key not in known:
            close = get_close_matches(key, known, 1)
            hint = f"did you mean {close[0]!r}?" if close else f"{what} takes {', '.join(known)}"
            raise ValueError(f"unknown key {key!r} ({hint})")


def read_fields(
    struct: type[Struct], table: Mapping[str, Any], selectors: Mapping[str, Any], depth: int = 0
) -> dict[str, Any]:
    """Each field's annotation, as its source has it, says how its value is written."""
    fields: dict[str, Any] = {}
    for key, value in table.items():
        form = struct.__annotations__[key]
        if key == "method" and isinstance(value, str) and value.upper() in (*VERBS, ANY):
            fields[key] = value.upper()
        elif form == "Selector":
            fields[key] = _selector(key, value, selectors, depth)
        elif form == "tuple[Selector, ...]":
            if not isinstance(value, list):
                raise ValueError(f"{key!r} must be a list")
            fields[key] = tuple(_selector(key, each, selectors, depth) for each in value)
        else:
            fields[key] = _plain(key, value, form)
    return fields


def _plain(key: str, value: Any, form: str) -> Any:
    if form == "Words":
        # A symbol's key holds a path, which may have spaces in it.
        if isinstance(value, str):
            value = [value] if "::" in value else value.split()
        if not isinstance(value, list) or not value or not all(map(_is_text, value)):
            raise ValueError(f"{key!r} must be a name, or a list of names")
        return tuple(value)
    if form == "bool":
        if not isinstance(value, bool):
            raise ValueError(f"{key!r} must be true or false")
    elif form == "dict[str, str]":
        if not isinstance(value, dict) or not all(map(_is_text, value.values())):
            raise ValueError(f"{key!r} must be a table of strings")
    elif form.startswith("Literal"):
        choices = re.findall(r"'([\w]+)'", form)
        if value not in choices:
            raise ValueError(f"{key!r} must be one of {', '.join(choices)}")
    elif not _is_text(value):
        raise ValueError(f"{key!r} must be a string, and not empty")
    return value


def check_patterns(value: Any) -> None:
    """Compiles every pattern in a framework. Ours are compiled only when needed, and by a test."""
    if isinstance(value, tuple):
        for each in value:
            check_patterns(each)
    elif isinstance(value, Struct):
        for key, form in type(value).__annotations__.items():
            field = getattr(value, key)
            if form != "Pattern":
                check_patterns(field)
                continue
            try:
                re.compile(field)
            except re.error as error:
                raise ValueError(f"{key!r} is no regular expression: {error}") from None


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value)


def _selector(key: str, value: Any, named: Mapping[str, Any], depth: int) -> Selector:
    if depth > MAX_NESTING:
        raise ValueError(f"{key!r} is nested too deeply, or refers to itself")
    if isinstance(value, dict):
        return _search(value, named, depth + 1)
    if isinstance(value, list) and value:
        return tuple(_selector(key, each, named, depth + 1) for each in value)
    if isinstance(value, str) and value.startswith("$"):
        if value[1:] not in named:
            raise ValueError(f"{key!r} refers to {value}, which is not in 'selectors'")
        return _selector(key, named[value[1:]], named, depth + 1)
    paths = str(value).split() if type(value) in (int, str) else []
    if not paths or not all(map(_PATH.fullmatch, paths)):
        raise ValueError(
            f"{key!r} must name an argument: a position, a keyword, an entry such as "
            f'"0.{key}", or a list of those'
        )
    return " ".join(paths)


def _search(table: dict[str, Any], named: Mapping[str, Any], depth: int) -> Selector:
    refuse_unknown(table, _SEARCH_KEYS, "a selector")
    steps = {key: value for key, value in table.items() if key not in ("from", "or_itself")}
    start = _selector("from", table.get("from", "receiver"), named, depth)
    search = Search(start, **read_fields(Search, steps, named, depth))
    return (search, start) if _plain("or_itself", table.get("or_itself", False), "bool") else search
