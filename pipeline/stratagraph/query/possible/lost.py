"""A name that a change stops providing, and how to tell who still spells it."""

from __future__ import annotations

import re
from collections.abc import Collection

from stratagraph.query.contracts import End
from stratagraph.query.edits import TextFile


class Lost:
    what = ""
    """As a message says it: route, topic, column."""

    def __init__(self, name: str, provider: End, pattern: str, words: Collection[str] = ()) -> None:
        self.name, self.provider = name, provider
        self.pattern = re.compile(pattern)
        self.words = set(words) or {max(re.findall(r"\w+", name), key=len, default=name)}
        """A line that spells it has one of these as a whole word."""

    def is_kept(self, file: TextFile, index: int) -> bool:
        """Whether a line that `pattern` fits still provides it, so that nothing is lost."""
        return False

    def is_used(self, file: TextFile, index: int) -> bool:
        """Whether a line that `pattern` fits needs it, with no edge to explain the line."""
        return file.is_source


def end_in_base(name: str, file: TextFile, index: int) -> End:
    return End(name, file.service, file.path, index + 1, in_base=True)
