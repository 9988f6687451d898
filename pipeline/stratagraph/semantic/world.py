"""The evaluator's only way to other files. Every question is recorded as a read, misses too."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from stratagraph.model.languages import DOCUMENTS, Language, language_of, languages_of
from stratagraph.projects.layout import Layout
from stratagraph.projects.model import Project
from stratagraph.semantic import keys
from stratagraph.semantic.catalog import Catalog
from stratagraph.semantic.memory import Memory
from stratagraph.semantic.units import LIBRARY, Symbol, Unit
from stratagraph.syntax.extraction import extract
from stratagraph.syntax.marks import TEXTS_KEY

if TYPE_CHECKING:
    from stratagraph.semantic.types.resolver import Resolver

_Namespace = tuple[int, dict[str, list[str]]]  # its key, and who publishes each name


class World:
    """The layout needs no reads: when it changes, every file of that family is evaluated again."""

    def __init__(
        self,
        catalog: Catalog,
        layout: Layout,
        load: Callable[[str], bytes],
        announce: Callable[[list[str]], None] | None = None,
    ) -> None:
        """`announce` hears the keys of several files before they are loaded one by one."""
        self.layout = layout
        self.memory = Memory()
        self.loaded_bytes = 0
        self._next_base = 1
        self._catalog = catalog
        self._load, self._announce = load, announce
        self._units: dict[str, Unit] = {}
        self._libraries: dict[tuple[str, str], Unit | None] = {}
        self._resolvers: dict[str, Resolver] = {}  # by package
        self._namespaces: dict[tuple[str, str], _Namespace] = {}
        self._masked_texts: dict[str, list[str]] = {}
        self.unmasked: dict[str, str] = {}  # the texts that findings use as names, by their marks
        self._manifests: dict[str, str] = {}  # by path
        self._viewers: dict[tuple[str, str], Unit] = {}

    def forget(self) -> None:
        """Make room. The tables over all documents stay: to make them again each time would take
        a time that grows with the square of the repository.
        """
        self.memory.forget()
        for path, unit in list(self._units.items()):
            if unit.language.family != DOCUMENTS or not unit.facts.published:
                vars(self._units.pop(path)).clear()  # its cycles would be slow to collect
        self._resolvers.clear()
        self._viewers.clear()
        self.loaded_bytes = 0

    def masked_texts(self, origin: str) -> list[str]:
        """What a file's marks stand for. It needs no read, since the marks change with the file."""
        if origin not in self._masked_texts:
            self._masked_texts[origin] = msgspec.msgpack.decode(self._load(TEXTS_KEY + origin))
        return self._masked_texts[origin]

    def resolver(self, family: str) -> Resolver:
        """That of the family's first language. It hands another language's files on."""
        return self.resolver_of(languages_of(family)[0])

    def resolver_of(self, language: Language) -> Resolver:
        resolver = self._resolvers.get(language.package)
        if resolver is None:
            module = import_module(f"{language.package}.resolve")
            resolver = self._resolvers[language.package] = module.RESOLVER(self, language)
        return resolver

    def exists(self, family: str, path: str) -> bool:
        """Whether a source file, or with a final slash a folder of them, is of that family."""
        self.memory.reads.add(keys.file_key(path))
        if path.endswith("/"):
            return self._catalog.files_under(family, path) > 0
        listing = self._catalog.listings.get(path)
        return listing is not None and listing.family == family

    def unit(self, path: str) -> Unit | None:
        self.memory.reads.add(keys.file_key(path))
        return self._unit(path) if path in self._catalog.listings else None

    def paths_starting(self, prefix: str) -> list[str]:
        """Of all source files and documents. The reader is evaluated again after every edit."""
        self.memory.reads.add(keys.ANYTHING)
        return sorted(path for path in self._catalog.listings if path.startswith(prefix))

    def is_published(self, family: str, namespace: str, name: str) -> bool:
        """Whether any file publishes the name, whatever its project."""
        key, names = self._namespaces.get((family, namespace)) or self._namespace(family, namespace)
        self.memory.reads.add(keys.name_key(key, name))
        return name in names

    def publishers(self, family: str, namespace: str, name: str) -> list[Unit]:
        """Every file that publishes the name, in path order, whatever its project."""
        return self._units_at(self._publishing(family, namespace, name))

    def viewer(self, unit: Unit) -> Unit:
        """One file that stands for its project, so that all of its files share their look-ups."""
        manifest = unit.project.manifest if unit.project else ""
        return self._viewers.setdefault((unit.package, manifest), unit)

    def visible_paths(self, viewer: Unit, namespace: str, name: str) -> list[str]:
        """The publishers that `viewer` can see, not loaded; those of its own project first."""
        family = viewer.language.family
        paths = self._publishing(family, namespace, name)
        if not paths:
            return []
        visible = self.layout.visible(viewer.project, family)
        own = viewer.project.manifest if viewer.project else ""
        found: tuple[list[str], list[str]] = [], []
        for path in paths:
            if (manifest := self._manifest_of(path, family)) in visible:
                found[manifest != own].append(path)
        return found[0] + found[1]

    def visible_publishers(self, viewer: Unit, namespace: str, name: str) -> list[Unit]:
        return self._units_at(self.visible_paths(viewer, namespace, name))

    def declared(self, viewer: Unit, namespace: str, name: str) -> list[Symbol]:
        """The definitions of that namespace and name that `viewer` can see."""
        written = (
            namespace.rpartition(":")[2] if viewer.language.namespaces_by_folder else namespace
        )
        return [
            symbol
            for unit in self.visible_publishers(viewer, namespace, name)
            for symbol in unit.named(name)
            if symbol.namespace == written
        ]

    def names_in(self, family: str, namespace: str) -> list[str]:
        key, names = self._namespace(family, namespace)
        self.memory.reads.add(key)
        return sorted(names)

    def mentioning(self, family: str, name: str, projects: frozenset[str]) -> list[Unit]:
        """The files of those projects that call, construct or assign to that name."""
        self.memory.reads.add(keys.mention_key(family, name))
        paths = self._catalog.mentioning(family, name)
        return self._units_at([p for p in paths if self._manifest_of(p, family) in projects])

    def library(self, language: Language, name: str) -> Unit | None:
        """The stub `library/<name>.stub` in the language's folder, if there is one."""
        key = (language.package, name)
        if key not in self._libraries:
            unit = None
            if packed := library_facts(language, name):
                unit = self._decoded(packed, name, LIBRARY, _stub_language(language), None)
            self._libraries[key] = unit
        return self._libraries[key]

    def _publishing(self, family: str, namespace: str, name: str) -> Sequence[str]:
        key, names = self._namespace(family, namespace)
        self.memory.reads.add(keys.name_key(key, name))
        return names.get(name, ())

    def _namespace(self, family: str, namespace: str) -> _Namespace:
        found = self._namespaces.get((family, namespace))
        if found is None:
            key, names = (
                keys.namespace_key(family, namespace),
                self._catalog.published(family, namespace),
            )
            found = self._namespaces[family, namespace] = (key, names)
        return found

    def _units_at(self, paths: Sequence[str]) -> list[Unit]:
        if self._announce and len(paths) > 1:
            listings = self._catalog.listings
            self._announce([listings[path].facts_key for path in paths if path not in self._units])
        return [*map(self._unit, paths)]

    def _unit(self, path: str) -> Unit:
        unit = self._units.get(path)
        if unit is None:
            listing, language = self._catalog.listings[path], language_of(path)
            assert language is not None
            packed = self._load(listing.facts_key)
            self.loaded_bytes += len(packed)
            project = self.layout.project_of(path, language.project_family)
            unit = self._decoded(packed, path, listing.number, language, project)
            self._units[path] = unit
        return unit

    def _decoded(
        self, packed: bytes, path: str, number: int, language: Language, project: Project | None
    ) -> Unit:
        unit = Unit(packed, path, number, language, project, self.memory, self._next_base)
        # Close together, since small integers are the quickest keys. A definition's index, or
        # FILE, may be added to a base too.
        self._next_base += len(unit.expressions) + len(unit.symbols) + 1
        return unit

    def _manifest_of(self, path: str, family: str) -> str:
        manifest = self._manifests.get(path)
        if manifest is None:
            project = self.layout.project_of(path, family)
            manifest = self._manifests[path] = project.manifest if project else ""
        return manifest


def library_facts(language: Language, name: str) -> bytes | None:
    """Those of a stub, packed. A process lowers each once."""
    if name in _stub_names(language.package):
        return _lower_stub(_stub_language(language), name)
    return None


def _stub_language(language: Language) -> Language:
    """The first of its folder."""
    return next(each for each in languages_of(language.family) if each.package == language.package)


def _library_folder(package: str) -> Path:
    return Path(import_module(package).__path__[0], "library")


@cache
def _stub_names(package: str) -> frozenset[str]:
    folder = _library_folder(package)
    entries = folder.iterdir() if folder.is_dir() else ()
    return frozenset(entry.name.removesuffix(".stub") for entry in entries)


@cache
def _lower_stub(language: Language, name: str) -> bytes:
    stub = _library_folder(language.package) / f"{name}.stub"
    return msgspec.msgpack.encode(extract(stub.read_bytes(), language))
