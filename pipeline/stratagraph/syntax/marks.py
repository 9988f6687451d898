"""Marks, which stand in the facts for the texts that masking has taken out.

A mark says where its text is: in which content, and which of that content's masked texts it is.
So the text can be read again from the source if it turns out to be a name, such as a topic's.
A mark is spelled as an identifier, and so passes through SQL and string functions as a name would.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from hashlib import sha256
from zlib import crc32

MASK = "***"  # stands for a text that nothing will ask for again
MARK = re.compile(r"xmasked(?P<origin>\d{15})(?P<position>\d+)x", re.I)
# With an origin after it, the key under which a scan's loader of facts gives the masked texts.
TEXTS_KEY = "masked texts of "


class MaskedTexts:
    """What is taken out of one file. The scan does not store it."""

    def __init__(self, data: bytes, language_id: str) -> None:
        self.texts: list[str] = []
        self._data, self._language_id = data, language_id

    @cached_property
    def origin(self) -> str:
        return origin_of(sha256(self._data).hexdigest(), self._language_id)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[MaskedTexts | None] = ContextVar("masked texts", default=None)


def mark_for(text: str) -> str:
    """What to keep in place of `text`. It is a plain MASK unless a file is being lowered."""
    if MARK.fullmatch(text):
        return text
    masked = _current.get()
    if masked is None:
        return MASK
    masked.texts.append(text)
    return f"xmasked{masked.origin}{len(masked.texts) - 1}x"


def has_marks() -> bool:
    """Whether any text has been taken out of the file that is being lowered."""
    masked = _current.get()
    return masked is not None and bool(masked.texts)


def text_behind(mark: str) -> str:
    """Undoes `mark_for`, while the same file is being lowered."""
    found, masked = MARK.fullmatch(mark), _current.get()
    if found and masked and found["origin"] == masked.origin:
        return masked.texts[int(found["position"])]
    return mark


def origin_of(content_hash: str, language_id: str) -> str:
    """Changes with the content, so an edit of a masked text reaches all that have read its mark."""
    return f"{int(content_hash[:12], 16) ^ crc32(language_id.encode()):015d}"
