"""One gateway's rules: which of them takes a request, and what it makes of the URL."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

from stratagraph.binding.http.patterns import replace, search
from stratagraph.binding.http.urls import Url, parse_url
from stratagraph.model.findings.base import HOLE
from stratagraph.model.findings.http import Forward
from stratagraph.model.patterns import lazy_pattern

# The plain text at a pattern's start. A character that a quantifier follows is not plain.
_START = lazy_pattern(r"(?:\(\?i\))?\^((?:(?:[\w/-]|\\[.-])(?![?*{]))*)", re.A)


class Gateway:
    def __init__(self, rules: list[Forward]) -> None:
        self._rules = sorted(rules, key=lambda rule: rule.rank)
        self._ports = {rule.port for rule in rules}
        self._hosts = {glob for rule in rules for glob in rule.hosts}
        self._has_default = not all(rule.hosts for rule in rules)
        self._by_start: dict[str, list[int]] = {}
        for position, rule in enumerate(self._rules):
            self._by_start.setdefault(_start_of(rule.pattern), []).append(position)
        self.starts = self._by_start.keys()  # in lower case; it takes no path with another
        self._lengths = set(map(len, self.starts))

    def taking(self, method: str, url: Url) -> list[Forward]:
        """Several, where a rule has a target for each environment."""
        path = url.path.lower()
        starts = self._by_start.keys() & {path[:length] for length in self._lengths}
        named = {glob for glob in self._hosts if url.host and fnmatchcase(url.host, glob)}
        found: list[Forward] = []
        for position in sorted([at for start in starts for at in self._by_start[start]]):
            rule = self._rules[position]
            if found and rule.rank != found[0].rank:
                break
            takes_verb = not rule.methods or method in rule.methods or method == "ANY"
            if takes_verb and self._listens(rule, url, named) and search(rule.pattern, url.path):
                found.append(rule)
        return found

    def _listens(self, rule: Forward, url: Url, named: set[str]) -> bool:
        if url.port and url.port in self._ports and rule.port not in (0, url.port):
            return False
        if named:
            return not named.isdisjoint(rule.hosts)
        return not (url.host and rule.hosts and self._has_default)

    @staticmethod
    def forwarded(rule: Forward, path: str) -> Url | None:
        """None if a rewrite cannot be run."""
        for pattern, replacement in rule.rewrites:
            if (rewritten := replace(pattern, replacement, path)) is None:
                return None
            path = rewritten
        target = parse_url(rule.target)
        path = path.partition("?")[0].removeprefix("/")
        return Url(target.text, target.host, target.port, f"{target.path.removesuffix('/')}/{path}")


def forwarded_prefix(rule: Forward) -> str | None:
    """What the paths start with that the rule passes on, as their target sees them."""
    start = _written_start(rule.pattern)
    tails = (f"/{HOLE}", HOLE, "", f"/{HOLE}/{HOLE}")
    sample = next((start + tail for tail in tails if search(rule.pattern, start + tail)), None)
    if sample is None and rule.rewrites:
        return None
    onward = Gateway.forwarded(rule, sample or start)
    return onward.path.partition(HOLE)[0].rstrip("/") if onward else None


def _start_of(pattern: str) -> str:
    return _written_start(pattern).lower()


def _written_start(pattern: str) -> str:
    """What every path that fits starts with."""
    start = None if "|" in pattern.removesuffix("(?:/|$)") else _START.match(pattern)
    return start[1].replace("\\", "") if start else ""
