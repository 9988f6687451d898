"""The well-known frameworks among a project's packages that no rule reads."""

from __future__ import annotations

import fnmatch
import tomllib
from collections.abc import Collection, Iterator
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple


class UnreadFramework(NamedTuple):
    title: str
    carries: str
    """routes, procedures, requests, data or messages."""
    package: str


def unread_frameworks(ecosystem: str, packages: Collection[str]) -> Iterator[UnreadFramework]:
    names = sorted(name.lower() for name in packages)
    if not names:
        return
    listed = "\n".join(names)
    for carries, frameworks in _table().get(ecosystem, {}).items():
        for title, written in frameworks.items():
            patterns = written.split()
            # Compiling a pattern takes far longer than looking for its plain parts.
            likely = [each for each in patterns if all(map(listed.__contains__, each.split("*")))]
            found = [name for pattern in likely for name in fnmatch.filter(names, pattern)]
            if found and not any(f"!{name}" in patterns for name in names):
                yield UnreadFramework(title, carries, found[0])


def packages_with_rules(declared: dict[str, Any]) -> tuple[str, ...]:
    """How the names of the packages start that the user's own rules read."""
    if not any(declared.values()):
        return ()
    from stratagraph.rules.schema import read_declared

    return tuple(start.lower() for each in read_declared(declared) for start in each.packages)


@cache
def _table() -> dict[str, dict[str, dict[str, str]]]:
    return tomllib.loads(files(__package__).joinpath("unread_frameworks.toml").read_text("utf-8"))
