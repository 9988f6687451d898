"""The built-in frameworks, known by their headers, and which of them a repository uses."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable
from functools import cache

from stratagraph.model.patterns import lazy_pattern
from stratagraph.projects.layout import Layout
from stratagraph.rules.model import Framework
from stratagraph.rules.schema import read_framework

FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "frameworks")
SHARED = "shared"  # the folder of those that serve several languages
_END_OF_HEADER = lazy_pattern(r"^\[", re.M)


@cache
def built_in(family: str) -> tuple[Framework, ...]:
    """Without their rules, which `with_rules` reads."""
    shared = [each for each in _headers(SHARED) if family in each.language]
    return (*_headers(family), *shared)


@cache
def with_rules(path: str) -> Framework:
    return _read(path, is_whole=True)


def reads_package(family: str, package: str) -> bool:
    """Whether a dependency of a manifest is one that some framework's rules read."""
    starts = tuple(start.lower() for each in built_in(family) for start in each.packages)
    return package.lower().startswith(starts)


def imported_frameworks(family: str, imports: Collection[str]) -> set[str]:
    """The paths of the frameworks that those imports are from."""
    return {each.path for each in built_in(family) if _imports_any(imports, each.modules)}


def named_frameworks(family: str, layout: Layout) -> set[str]:
    """The paths of those that a manifest names. With no manifest, any may be in use."""
    projects = layout.members(family)
    if not projects:
        return {each.path for each in built_in(family)}
    packages = {
        name.lower()
        for project in projects
        for name in (*project.packages, *project.settings.get("implied", ()))
    }
    return {
        each.path
        for each in built_in(family)
        if _starts_any(packages, tuple(map(str.lower, each.packages)))
    }


def _imports_any(imports: Collection[str], modules: tuple[str, ...]) -> bool:
    """`from google.cloud import pubsub` imports only a package above the framework's."""
    parents = {module.rpartition(".")[0] for module in modules}
    return _starts_any(imports, modules) or not parents.isdisjoint(imports)


def _starts_any(names: Iterable[str], starts: tuple[str, ...]) -> bool:
    return any(name.startswith(starts) for name in names)


@cache
def _headers(folder: str) -> list[Framework]:
    path = os.path.join(FOLDER, folder)
    names = sorted(os.listdir(path)) if os.path.isdir(path) else []
    return [_read(f"{folder}/{name}", is_whole=False) for name in names if name.endswith(".toml")]


def _read(path: str, is_whole: bool) -> Framework:
    import tomli

    with open(os.path.join(FOLDER, path), encoding="utf-8") as file:
        text = file.read()
    table = tomli.loads(text if is_whole else _END_OF_HEADER.split(text, 1)[0])
    folder, name = path.removesuffix(".toml").split("/")
    return read_framework(table, f"frameworks/{path}", Framework("", name, (folder,), path=path))
