"""The ways in which a base address and a path are joined. Either may be only partly known."""

from __future__ import annotations

import re
from functools import reduce

from stratagraph.model.findings.base import HOLE, OPEN
from stratagraph.model.patterns import lazy_pattern

_ABSOLUTE = lazy_pattern(rf"(?:[a-zA-Z{HOLE}{OPEN}][\w+.{HOLE}-]*:)?//")
_ORIGIN = lazy_pattern(rf"[^/?#]*//[^/?#]*|[{HOLE}{OPEN}][^/?#]*|")
_PARENT = lazy_pattern(r"(?<=[^/:])/(?!\.\./)[^/]+/\.\.(?=/)|/\.(?=/)")
_TEMPLATE = lazy_pattern(r"\{(?:[^{}]|\{[^{}]*\})*\}")


def stands_alone(url: str) -> bool:
    """Whether it has a host, or begins with something unknown, which may be one."""
    return url.startswith((HOLE, OPEN)) or _ABSOLUTE.match(url) is not None


def resolved(base: str, reference: str) -> str:
    """As a browser does: a leading slash drops the base's path, and any path its last segment."""
    if not base or stands_alone(reference):
        return reference
    origin = origin_of(base)
    path = re.split("[?#]", base[len(origin) :])[0]
    if reference.startswith("/"):
        return origin + reference
    if not reference or reference[0] in "?#":
        return origin + path + reference
    url, changes = origin + (path[: path.rfind("/") + 1] or "/") + reference, 1
    while changes:
        url, changes = _PARENT.subn("", url, count=1)
    return url


def appended(base: str, path: str) -> str:
    """After the base's own path, with one slash between, unless it is a whole URL."""
    return path if stands_alone(path) else slashed(base, path)


def prefixed(base: str, path: str) -> str:
    """The two as they are, unless the path is a whole URL."""
    return path if stands_alone(path) else base + path


def slashed(*parts: str) -> str:
    """With one slash between each two."""
    given = [part for part in parts if part] or [""]
    return reduce(lambda left, right: f"{left.rstrip('/')}/{right.lstrip('/')}", given)


def origin_of(url: str) -> str:
    found = _ORIGIN.match(url)
    return found[0] if found else ""


def without_templates(url: str) -> str:
    """`/orders/{id}` with a HOLE for each variable."""
    return _TEMPLATE.sub(HOLE, url)
