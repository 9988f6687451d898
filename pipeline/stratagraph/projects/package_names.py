"""Which declared package a name from outside the repository belongs to.

No package is installed or fetched, so this goes by the conventions in `package_names.toml`.
"""

from __future__ import annotations

import re
import sys
import tomllib
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from itertools import accumulate, takewhile

from msgspec import Struct, convert

from stratagraph.model.rows import global_id
from stratagraph.projects.layout import Layout
from stratagraph.projects.model import Project

_SEPARATORS = re.compile(r"[./:\\]+")
_PUNCTUATION = re.compile(r"[\W_]+")
_WORD = re.compile(r"[a-z\d]+")
_LONGEST_PREFIX = 10  # parts of a name
_SHARED_GROUP = 2  # parts, as in `org.apache`
_REMEMBERED_NAMES = 16_384  # the projects of a repository ask about the same ones

_Words = tuple[str, ...]
_Worded = tuple[_Words, frozenset[str], int]  # a package's group, its own words and its id


class Conventions(Struct, dict=True):
    naming: str = "exact"
    affixes: str = "(?!)"
    modules: dict[str, str] = {}
    needs_imports: bool = False
    tools: str = "(?!)"
    root: str = "(?!)"
    standard: str = ""

    @cached_property
    def standard_roots(self) -> frozenset[str]:
        return frozenset(self.standard.split())

    def modules_of(self, package: str) -> list[str]:
        """What the package may be imported as, the most likely first."""
        bare = re.sub(self.affixes, "", package.lower())
        listed = self.modules.get(package.lower(), "").split()
        return [package, *listed, *[bare] * (bare not in ("", package.lower()))]


@cache
def conventions_of(ecosystem: str) -> Conventions:
    conventions = convert(_table().get(ecosystem, {}), Conventions)
    if ecosystem == "pypi":
        conventions.standard = " ".join([conventions.standard, *sys.stdlib_module_names])
    return conventions


class PackageNames(dict[str, tuple[int, ...]]):
    """From a qualified name to the ids of its Package: several where the name cannot tell."""

    def __init__(self, suppliers: list[Project]) -> None:
        self._by_module: dict[str, int] = {}
        self._is_exact = conventions_of(suppliers[0].ecosystem).naming == "exact"
        ranked: list[tuple[int, str, int]] = []
        by_words: dict[_Words, dict[_Worded, None]] = {}  # by the start of the group
        for project in suppliers:
            goes_by_words = conventions_of(project.ecosystem).naming == "words"
            for name in sorted(project.packages):
                ranked += _ranked_modules(project.ecosystem, name, self._is_exact)
                if goes_by_words:
                    entry = _worded(project.ecosystem, name)
                    by_words.setdefault(entry[0][:_SHARED_GROUP], {})[entry] = None
        self._by_words = {start: tuple(entries) for start, entries in by_words.items()}
        for _, module, package in sorted(ranked):
            self._by_module.setdefault(module, package)

    def __missing__(self, name: str) -> tuple[int, ...]:
        found = self[name] = self._by_prefix(name) or self._by_shared_words(name)
        return found

    def _by_prefix(self, name: str) -> tuple[int, ...]:
        for prefix in _prefixes(name, self._is_exact):
            if package := self._by_module.get(prefix):
                return (package,)
        return ()

    def _by_shared_words(self, name: str) -> tuple[int, ...]:
        if not self._by_words:
            return ()
        words, by_words = _words(name), self._by_words
        near = by_words.get(words[:1], ()) + by_words.get(words[:_SHARED_GROUP], ())
        return _sharing_most(words, near) if near else ()


@lru_cache(maxsize=_REMEMBERED_NAMES)
def _sharing_most(words: _Words, packages: tuple[_Worded, ...]) -> tuple[int, ...]:
    scores: dict[int, tuple[int, int]] = {}
    for group, own, package in packages:
        if words[: len(group)] == group or not own.isdisjoint(words):
            shared = sum(takewhile(bool, map(str.__eq__, group, words)))
            named = len(own.intersection(words[shared:]))
            if shared == len(group) or named:
                scores[package] = (shared, named)
    best = max(scores.values(), default=None)
    return tuple([package for package, score in scores.items() if score == best])


@lru_cache(maxsize=_REMEMBERED_NAMES)
def _ranked_modules(ecosystem: str, name: str, is_exact: bool) -> list[tuple[int, str, int]]:
    """Each module that a package may be imported as, between its rank and the package's id."""
    package, modules = package_id(ecosystem, name), conventions_of(ecosystem).modules_of(name)
    return [(rank, m if is_exact else _folded(m), package) for rank, m in enumerate(modules)]


@lru_cache(maxsize=_REMEMBERED_NAMES)
def _worded(ecosystem: str, name: str) -> _Worded:
    group, *own = re.split("[:/]", name.lower())
    return _words(group), frozenset(_words(" ".join(own))), package_id(ecosystem, name)


def _folded(module: str) -> str:
    return (module if module.isalnum() else _PUNCTUATION.sub("", module)).lower()


@lru_cache(maxsize=_REMEMBERED_NAMES)
def _prefixes(name: str, is_exact: bool) -> list[str]:
    """The modules that a name may be in, the longest first."""
    if is_exact:
        ends = [found.start() for found in _SEPARATORS.finditer(name)] + [len(name)]
        return [name[:end] for end in reversed(ends[:_LONGEST_PREFIX])]
    return [*accumulate(map(_folded, _SEPARATORS.split(name)[:_LONGEST_PREFIX]))][::-1]


@lru_cache(maxsize=_REMEMBERED_NAMES)
def _words(name: str) -> _Words:
    return tuple(_WORD.findall(name.lower()))


def package_names(layout: Layout, manifest: str) -> PackageNames | None:
    """For `Layout.cached`. None if the project has no packages."""
    suppliers = layout.suppliers(layout.projects[manifest])
    return PackageNames(suppliers) if any(each.packages for each in suppliers) else None


def package_id(ecosystem: str, name: str) -> int:
    return global_id(f"Package:{ecosystem}/{name}")


@cache
def _table() -> dict[str, object]:
    return tomllib.loads(files(__package__).joinpath("package_names.toml").read_text("utf-8"))
