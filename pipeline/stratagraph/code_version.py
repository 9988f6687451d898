"""A checksum of the code that derives a graph. An index that other code wrote is derived again."""

from __future__ import annotations

import os
import sys
import zlib
from contextlib import suppress
from functools import cache

_DERIVING_PACKAGES = (
    *("physical", "projects", "syntax", "languages", "semantic", "frameworks", "binding"),
    *("formats", "model", "rules", "scanning", "indexing", "store"),
)
_DERIVING_MODULES = ("settings.py",)


@cache
def code_version() -> str:
    """Changes with the code that derives a graph, so that an upgrade never leaves a mixed one."""
    package = os.path.dirname(__file__)
    paths = [os.path.join(package, name) for name in _DERIVING_MODULES]
    for name in _DERIVING_PACKAGES:
        paths += _files_under(os.path.join(package, name))
    content = _checksum_of(paths, os.path.join(package, "__pycache__", "code_version.txt"))
    return f"{zlib.crc32(ascii((content, _deriving_distributions())).encode()):08x}"


def _files_under(folder: str) -> list[str]:
    found = []
    for entry in sorted(os.scandir(folder), key=lambda each: each.name):
        if not entry.is_dir():
            found.append(entry.path)
        elif entry.name != "__pycache__":
            found += _files_under(entry.path)
    return found


def _checksum_of(paths: list[str], note: str) -> str:
    """Every command asks, and there are a thousand files. So the answer is noted beside the
    bytecode, if that folder can be written, and holds while their sizes and times do.
    """
    stamps = [(s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in map(os.stat, paths)]
    stamp = f"{hash(tuple(stamps))}\n"
    with suppress(OSError, ValueError), open(note, "rb") as noted:
        checksum, _, noted_stamp = noted.read().decode().partition(" ")
        if noted_stamp == stamp:
            return checksum
    running = 0
    for path in paths:
        with open(path, "rb", buffering=0) as source:
            running = zlib.crc32(source.read(), running)
    checksum = f"{running:08x}"
    with suppress(OSError), open(note, "wb") as new:
        new.write(f"{checksum} {stamp}".encode())
    return checksum


def _deriving_distributions() -> list[str]:
    """The parsers and the rule plugins, with their versions. `importlib.metadata` is too slow."""
    return sorted(
        {
            name
            for folder, name in _distributions()
            if name.startswith(("tree_sitter", "sqlglot")) or _is_rule_plugin(folder, name)
        }
    )


def has_rule_plugins() -> bool:
    """Whether a distribution in a folder of `sys.path` has an entry point for rules."""
    return any(_is_rule_plugin(folder, name) for folder, name in _distributions())


def _is_rule_plugin(folder: str, name: str) -> bool:
    with suppress(OSError), open(f"{folder}/{name}/entry_points.txt", "rb") as entry_points:
        return b"[stratagraph.rules]" in entry_points.read()
    return False


def _distributions() -> list[tuple[str, str]]:
    """Each folder of metadata, after the folder that it is in."""
    found = []
    for folder in filter(os.path.isdir, sys.path):
        with suppress(OSError):
            names = os.listdir(folder)
            found += [(folder, n) for n in names if n.endswith((".dist-info", ".egg-info"))]
    return found
