"""Keeps source files from their hashing to their parsing, so that each is read once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from stratagraph.model.languages import language_of
from stratagraph.physical.source import Content, Source


class HeldSource:
    """A forked worker shares what is held. Any other process gets none of it, and reads again."""

    def __init__(self, source: Source, room: int) -> None:
        """`room` is in bytes. What does not fit is read again."""
        self._source, self._room = source, room
        self._data: dict[str, bytes] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return HeldSource, (self._source, 0)

    def measure(self, paths: Sequence[str]) -> list[Content]:
        return self._source.measure(paths, self._keep if self._room else None)

    def read(self, path: str) -> bytes:
        return self._data[path] if path in self._data else self._source.read(path)

    def release(self) -> None:
        self._room, self._data = 0, {}

    def _keep(self, path: str, data: bytes) -> None:
        if len(data) <= self._room and language_of(path):
            self._data[path] = data
            self._room -= len(data)
