"""Runs the regular expressions of gateways, which may be invalid or may never end.

They are not left to DuckDB, whose RE2 has no lookahead, which nginx and Ingress rules often use.
"""

from __future__ import annotations

import re
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from stratagraph.model.gaps import note_gap
from stratagraph.model.patterns import lazy_pattern

if TYPE_CHECKING:
    import regex

MAX_SECONDS = 2
_TOO_SLOW = f"a gateway's pattern took more than {MAX_SECONDS} seconds"
_INVALID = "a gateway's rewrite cannot be read"
# Most patterns are ours, made from a prefix or a route. Those end at once, so they need no
# timeout, and `re` spares them the `regex` package, which is slow to import and to compile.
_PREFIX = lazy_pattern(r"\^[\w/-]*", re.A)
_ROUTE = lazy_pattern(
    r"""(?x) (?:\(\?i\))? \^
    (?: [\w/-] | \\[.-] | \(\?:/\(\?P<\w+>\[\^/\]\+\)\)(?![\w\\-]) )*  # words, and parameters
    (?: \(\?:/\(\?P<\w+>(?:\.\*|\[\^/\]\+)\)\)\? )?  # any rest, or an optional parameter
    (?: (?:/\?)?\$ | \(\?[:=]/\|\$\) )?""",
    re.A,
)


def search(pattern: str, text: str) -> bool:
    if _PREFIX.fullmatch(pattern):
        return text.startswith(pattern[1:])
    if route := _as_route(pattern):
        return route.search(text) is not None
    import regex

    try:
        return _compiled(pattern).search(text, timeout=MAX_SECONDS) is not None
    except TimeoutError:
        note_gap(_TOO_SLOW)
    except regex.error:
        pass
    return False


def replace(pattern: str, replacement: str, text: str) -> str | None:
    """`text` with its first match replaced; None if that cannot be told."""
    if route := _as_route(pattern):
        with suppress(re.error, IndexError):  # `regex` reads more forms of replacement
            return route.sub(replacement, text, count=1)
    import regex

    try:
        return _compiled(pattern).sub(replacement, text, count=1, timeout=MAX_SECONDS)
    except TimeoutError:
        note_gap(_TOO_SLOW)
    except (regex.error, IndexError):
        note_gap(_INVALID)
    return None


@lru_cache(maxsize=16_384)
def _as_route(pattern: str) -> re.Pattern[str] | None:
    with suppress(re.error):  # two parameters of one name
        return re.compile(pattern) if _ROUTE.fullmatch(pattern) else None
    return None


@lru_cache(maxsize=16_384)
def _compiled(pattern: str) -> regex.Pattern[str]:
    import regex

    return regex.compile(pattern)
