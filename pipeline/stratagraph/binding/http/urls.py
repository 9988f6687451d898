"""Takes apart a URL that is only partly known."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from stratagraph.model.findings.base import HOLE, OPEN
from stratagraph.model.patterns import lazy_pattern
from stratagraph.syntax.secrets import MASK

_ABSOLUTE = lazy_pattern(
    rf"((?:[a-zA-Z{HOLE}][\w+.{HOLE}-]*:|{HOLE})?//)(?:[^/]*@)?([^/]*)(.*)", re.S
)
_WITHOUT_SCHEME = lazy_pattern(rf"()([\w.-]+:[\d{HOLE}]+|localhost)(/.*|)", re.S)
_PORT = lazy_pattern(rf"(.*?)(?::([\d{HOLE}]*))?", re.S)
_HOLES = lazy_pattern(f"(?:[{HOLE}{OPEN}]|{re.escape(MASK)})+")
_DOTS = lazy_pattern(r"^(?:\.{1,2}/)+")


class Url(NamedTuple):
    text: str  # without credentials, query or fragment
    host: str | None  # in lower case; HOLE for an unknown base; None for a page's own origin
    port: int  # 0: not given
    path: str  # with a leading slash


@lru_cache(maxsize=4096)
def parse_url(url: str) -> Url:
    """A part that is empty by default leaves two slashes in the path. They count as one."""
    parsed = _parsed(url)
    return parsed._replace(path=re.sub("//+", "/", parsed.path))


def _parsed(url: str) -> Url:
    text = re.split("[?#]", _HOLES.sub(HOLE, url.strip()), maxsplit=1)[0]
    if parts := _ABSOLUTE.fullmatch(text) or _WITHOUT_SCHEME.fullmatch(text):
        scheme, authority, path = parts.groups()
        address = _PORT.fullmatch(authority.lower())
        assert address is not None
        host, port = address[1], address[2] or ""
        if len(host) > 1 and host.endswith(HOLE) and not path:
            host, path = host[:-1], f"/{HOLE}"  # the hole is the path
        number = int(port) if port.isdecimal() and len(port) < 6 else 0
        return Url(scheme + authority + parts[3], host or HOLE, number, path or "/")
    if text.startswith(HOLE):
        path = re.sub(rf"^:[\d{HOLE}]+", "", text[1:])
        return Url(text, HOLE, 0, path if path.startswith("/") else f"/{path}")
    return Url(text, None, 0, text if text.startswith("/") else f"/{_DOTS.sub('', text)}")


def segments_of(path: str) -> list[str]:
    """A final slash counts for nothing."""
    inner = path.removeprefix("/").removesuffix("/")
    return inner.split("/") if inner else []
