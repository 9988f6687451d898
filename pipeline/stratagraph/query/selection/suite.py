"""A repository's test files. A set of them is an integer, with one bit for each file."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from posixpath import dirname
from typing import NamedTuple

from stratagraph.model.ids import SLOT_MASK
from stratagraph.model.languages import language_of, traits_of
from stratagraph.projects.paths import ancestors
from stratagraph.projects.unread import unread_language
from stratagraph.query.graph import Graph
from stratagraph.query.not_seen import is_source, is_test_file

_FILES = "SELECT id, path, project, language FROM nodes WHERE kind = 'File' ORDER BY path"
_PROJECTS = """SELECT id, name, path, json_extract(props, '$.ecosystem') FROM nodes
WHERE kind = 'Project' ORDER BY path"""
_TEST_FUNCTIONS = """SELECT name, json_extract(props, '$.annotations') FROM nodes
WHERE id BETWEEN ? AND ? AND +kind = 'Function' AND instr(props, '"is_test":true')"""
_TEST_NAME = re.compile(r"test|.*_test_?(/0)?$")
_TEST_ANNOTATION = re.compile(r'(?:[Tt]est|Fact|Theory|TestMethod|Test(?:Case|Factory)\w*|_case)"')
_DATA_FOLDER = re.compile(r"(?i)(?:^|/)(?:_*fixtures?_*|test_?data|__mocks__|__snapshots__)/")
# Of the test files that nothing imports, those that a runner's settings load.
_SUPPORT = re.compile(r"(?i)set-?up|teardown|bootstrap|/(?:support/|pest\.)|\.(?:d|config)\.\w+$")


class File(NamedTuple):
    id: int
    path: str
    project: str | None
    language: str | None
    is_test: bool


class Project(NamedTuple):
    id: int
    name: str
    manifest: str
    ecosystem: str


class Suite:
    def __init__(self, graph: Graph) -> None:
        rows = graph.connection.execute(_FILES)
        self.files = {row[0]: File._make((*row, _is_test(row[1], row[3]))) for row in rows}
        self.ranks = {file: rank for rank, file in enumerate(self.files)}
        self.folders: dict[str, list[File]] = defaultdict(list)
        for file in self.files.values():
            self.folders[dirname(file.path)].append(file)
        self.subfolders: dict[str, list[str]] = defaultdict(list)
        for folder in self.folders:
            self.subfolders[dirname(folder)].append(folder)
        self.projects = list(map(Project._make, graph.connection.execute(_PROJECTS)))
        self.project_folders = {dirname(project.manifest) for project in self.projects}
        names = {project.id: project.name for project in self.projects}
        self._dependents: dict[str | None, set[str]] = defaultdict(set)
        for edge in graph.edges_into(names, ("DEPENDS_ON",)):
            self._dependents[names[edge.dst]].add(names[edge.src])
        in_tests = [file.id for file in self.files.values() if file.is_test]
        self.imported_tests = {file for _, file in graph.pairs_into(in_tests, ("IMPORTS",))}
        self.tests = [file for file in self.files.values() if self._holds_tests(graph, file)]
        self.bits = {file.id: 1 << number for number, file in enumerate(self.tests)}
        self._by_project: dict[str | None, int] = defaultdict(int)
        self._by_folder: dict[str, int] = defaultdict(int)
        for file in self.tests:
            self._by_project[file.project] |= self.bits[file.id]
            for folder in ancestors(dirname(file.path)):
                self._by_folder[folder] |= self.bits[file.id]

    def file_of(self, node: int) -> File | None:
        return self.files.get(node & ~SLOT_MASK)

    def is_data(self, file: File) -> bool:
        return _DATA_FOLDER.search(file.path) is not None

    def listed(self, tests: int) -> list[File]:
        bits = f"{tests:b}"[::-1]
        return [file for file, bit in zip(self.tests, bits, strict=False) if bit == "1"]

    def under(self, folder: str) -> int:
        return self._by_folder.get(folder, 0)

    def beside(self, file: File) -> int:
        return sum(self.bits.get(each.id, 0) for each in self.folders[dirname(file.path)])

    def of_project(self, name: str | None) -> int:
        return self._by_project.get(name, 0)

    def with_dependents(self, names: Iterable[str | None]) -> list[str | None]:
        """Those projects, then all that depend on them, nearest first."""
        found = list(dict.fromkeys(names))
        seen = set(found)
        for name in found:
            new = sorted(self._dependents.get(name, set()) - seen)
            seen.update(new)
            found += new
        return found

    def seeing(self, project: str | None) -> int:
        """The tests of a project and of those that depend on it."""
        return sum(map(self.of_project, self.with_dependents([project])))

    def _holds_tests(self, graph: Graph, file: File) -> bool:
        traits = traits_of(file.language)
        if not (file.is_test or traits.has_inline_tests) or not is_source(file.path):
            return False
        if re.search(traits.folder_setup, f"/{file.path}"):
            return False
        if file.is_test and re.search(traits.collected_tests, f"/{file.path}"):
            return True
        if self.is_data(file):
            return False
        language = language_of(file.path)
        is_unread = language is None or language.is_mostly_unread or traits.is_outline
        if traits.has_test_blocks or is_unread:
            ending = "/" + "/".join(file.path.split("/")[-2:])
            return file.id not in self.imported_tests and not _SUPPORT.search(ending)
        functions = graph.connection.execute(_TEST_FUNCTIONS, (file.id, file.id | SLOT_MASK))
        return any(
            _TEST_NAME.match(name) or _TEST_ANNOTATION.search(annotations or "")
            for name, annotations in functions.fetchall()
        )


def _is_test(path: str, language: str | None) -> bool:
    """Most files with no language are data, for which it is slow to ask and does not matter."""
    return bool(language or unread_language(path)) and is_test_file(path)
