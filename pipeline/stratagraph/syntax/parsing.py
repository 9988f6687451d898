"""Bytes to a tree-sitter tree."""

from __future__ import annotations

import threading
import time
from functools import cache
from typing import Any, cast

import webencodings
from tree_sitter import Language, Node, Parser
from tree_sitter_language_pack import get_language

from stratagraph.errors import StrataError

MAX_PARSE_SECONDS = 30
# Below this size even the worst error recovery is quick, and the clock is not worth its cost.
TIMED_FROM_BYTES = 200_000
CHUNK_BYTES = 4096


class _Parsers(threading.local):
    """A parser keeps its buffers from one file to the next. Two threads must not share one."""

    def __init__(self) -> None:
        self.of = cache(lambda grammar_name: Parser(grammar(grammar_name)))


_parsers = _Parsers()


def decode(data: bytes) -> str:
    """Text as a byte-order mark says, else UTF-8, with every line ending in a line feed."""
    text: str = webencodings.decode(data, "utf-8")[0]
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def parse(source: bytes, grammar_name: str) -> Node:
    if len(source) < TIMED_FROM_BYTES:
        return _parsers.of(grammar_name).parse(source).root_node
    parser = Parser(grammar(grammar_name))  # one that is stopped would go on where it was
    deadline = time.thread_time() + MAX_PARSE_SECONDS
    earliest = time.monotonic() + MAX_PARSE_SECONDS  # this clock needs no system call

    def is_late(*_: object) -> bool:
        return time.monotonic() > earliest and time.thread_time() > deadline

    try:
        tree = parser.parse(
            lambda offset, _: source[offset : offset + CHUNK_BYTES], progress_callback=is_late
        )
    except ValueError:
        raise StrataError(f"not parsed within {MAX_PARSE_SECONDS} s") from None
    return tree.root_node


@cache
def grammar(name: str) -> Language:
    return get_language(cast(Any, name))


def first_error(node: Node) -> int:
    """The line of the first syntax error under `node`."""
    while not node.is_error:
        broken = next((child for child in node.children if child.has_error), None)
        if broken is None:
            break
        node = broken
    return node.start_point[0] + 1
