"""Splits identifiers and prose into the plain words that are indexed, embedded and asked for."""

from __future__ import annotations

import re
from functools import lru_cache

from stratagraph.syntax.secrets import SHORTEST_TOKEN, mask

TOKEN = re.compile(r"\w+")
_SEPARATORS = re.compile(r"[\W_]+")
_SEPARATORS_BLANKED = re.sub(rb"[^\w\x80-\xff]", b" ", bytes(range(256)))
# Chinese, Japanese and Thai have no spaces: each character is a word, and a query is a phrase.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_PART = re.compile(
    rf"[{_UNSPACED}]|[A-Z]{{2,}}s(?![a-z])|[A-Z]+(?![^\W\dA-Z_{_UNSPACED}])\d*"
    rf"|[A-Z]?[^\W\dA-Z_{_UNSPACED}]+\d*|\d+"
)


def words(text: str) -> str:
    """`parse http url` for `parseHTTPUrl()`. What looks like a generated key is left out."""
    # Splitting bytes is several times quicker than finding the tokens with a pattern.
    runs = text.encode(errors="replace").translate(_SEPARATORS_BLANKED).split()
    return " ".join(filter(None, map(_words_of_run, runs)))


def folded(name: str) -> str:
    """The same for `get_user`, `GetUser` and `get user`."""
    return _SEPARATORS.sub("", name).lower()


@lru_cache(maxsize=1 << 17)
def _words_of_run(run: bytes) -> str:
    """It is one token, unless it has separators from outside ASCII."""
    return " ".join(filter(None, map(_parts, TOKEN.findall(run.decode()))))


def _parts(token: str) -> str:
    return " ".join(_PART.findall(mask(token) if len(token) >= SHORTEST_TOKEN else token)).lower()
