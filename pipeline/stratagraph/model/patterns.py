"""Regular expressions that are compiled when they are first used.

A scan imports hundreds with its rules and uses few of them, and each takes 0.1 ms to compile.
"""

from __future__ import annotations

import re
from typing import Any, cast


def lazy_pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """In place of `re.compile`. Call its methods: the functions of `re` do not take it."""
    return cast("re.Pattern[str]", LazyPattern(source, flags))


class LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self.pattern, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, found)  # so that the next use does not come here
        return found
