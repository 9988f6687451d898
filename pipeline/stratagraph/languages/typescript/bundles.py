"""Recognises a bundle: a library's release or a build's output, checked in as one large script.

Nobody edits one, yet it can hold most of a repository's functions. So only its top level gives
symbols, and a function's body is read only if it holds a text that could be a URL.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import lru_cache

from tree_sitter import Node

from stratagraph.model.facts import FILE, FUNCTION, HIDDEN, Definition

SMALLEST_BYTES = 48 * 1024
LARGEST_WRITTEN_BYTES = 1024 * 1024  # a script past this is a bundle, whatever it looks like
HEAD_BYTES = 4096
MINIFIED_LINE_BYTES = 5000
MINIFIED_FUNCTIONS = 20  # on such a line; one with fewer is data

_BUNDLER = re.compile(
    rb"\bdefine\.amd\b|webpackBootstrap|webpackChunk|webpackJsonp|\bvar __(?:commonJS|defProp) ="
)
_BANNER = re.compile(rb"\s*/\*(?:[^*]|\*(?!/)){0,1000}")
_RELEASED = re.compile(rb"^\s*/\*!|@preserve|(?i:licen[cs]e)")
_VERSION = re.compile(rb"\bv?\d+\.\d+\.\d+")
_URL = re.compile(rb"""["'`}](?:/[\w-]{2,}[/?"'`]|https?://(?!www\.)\w)""")
_BODY_START = re.compile(rb"(?:function\b[^(){}\n]{0,200}\([^(){}\n]{0,400}\)|=>) ?\{(?=\n)")


class Bundle:
    def __init__(self, source: bytes) -> None:
        self._urls = [found.start() for found in _URL.finditer(source)]

    def may_send(self, body: Node) -> bool:
        first = bisect_left(self._urls, body.start_byte)
        return first < len(self._urls) and self._urls[first] < body.end_byte


def without_unread_bodies(source: bytes) -> bytes:
    """Spares the parser the bodies that hold no URL, where indentation shows their end.

    Every line stays in place. Indentation can mislead, so the result may not parse.
    """
    kept: list[bytes] = []
    done = position = 0
    while found := _BODY_START.search(source, position):
        start = position = found.end()
        line = source[source.rfind(b"\n", 0, start) + 1 : start]
        margin = line[: len(line) - len(line.lstrip(b" \t"))]
        after = _line_within(len(margin)).search(source, start)
        if after is None or not source.startswith(margin + b"}", after.end()):
            continue
        body = source[start : after.end()]
        is_whole = body.count(b"{") == body.count(b"}") and body.count(b"/*") == body.count(b"*/")
        if is_whole and not _URL.search(body):
            kept += (source[done:start], b"\n" * body.count(b"\n"))
            done = position = after.end()
    return b"".join([*kept, source[done:]])


@lru_cache(maxsize=256)
def _line_within(margin: int) -> re.Pattern[bytes]:
    """The break before a line that is not blank, and is indented by at most that many bytes."""
    return re.compile(rb"\n(?=[ \t]{0,%d}[^ \t\n])" % margin)


def is_bundle(source: bytes) -> bool:
    if len(source) < SMALLEST_BYTES:
        return False
    if len(source) > LARGEST_WRITTEN_BYTES:
        return True
    banner = _BANNER.match(source)
    if banner and _RELEASED.search(banner[0]) and _VERSION.search(banner[0]):
        return True
    return bool(_BUNDLER.search(source, 0, HEAD_BYTES)) or any(
        len(line) > MINIFIED_LINE_BYTES
        and line.count(b"function") + line.count(b"=>") > MINIFIED_FUNCTIONS
        for line in source.split(b"\n")
    )


def hide_inner_definitions(definitions: list[Definition]) -> None:
    for each in definitions:
        if each.parent != FILE:
            outer = definitions[each.parent]
            if outer.kind == FUNCTION or outer.flags & HIDDEN:
                each.flags |= HIDDEN
