"""Gradle builds. Scripts are read for their declarative parts, and never run.

A project that the settings include and that has no script is identified by the path which its
build.gradle would have.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, lru_cache, partial

from stratagraph.languages.java import gradle_notation as notation
from stratagraph.languages.java.gradle_catalog import Catalog, read_catalog
from stratagraph.languages.java.gradle_script import Statement, quoted, statements
from stratagraph.projects.files import ManifestFiles, expand
from stratagraph.projects.model import Project
from stratagraph.projects.paths import (
    ancestors,
    base_name,
    below,
    child,
    closest,
    folder_name,
    is_outside,
    join,
    parent,
)

_NOT_DEPENDENCIES = ("buildscript", "constraints", "dependencyManagement", "components", "modules")
_PROJECT_BLOCKS = ("allprojects", "subprojects", "project", "configure")
_PASSED_ON = ("api", "compile", "compileOnlyApi")
_STATEMENTS_KEPT = 8192  # each project of a build is asked about all those of the root's script


def read_builds(paths: list[str], taken: set[str], files: ManifestFiles) -> list[Project]:
    """The projects of every build. `taken` has the folders that have a pom.xml."""
    tops = {parent(path): path for path in paths if _stem(path) == "settings"}
    builds = [_Build(top, settings, paths, taken, files) for top, settings in tops.items()]
    known = {folder for build in builds for folder in build.folders.values()}
    for path in paths:
        folder = parent(path)
        if _stem(path) != "build" or folder in known:
            continue
        known.add(folder)
        # Settings often include folders in a loop, which is not followed here.
        owners = [build for above in ancestors(folder) for build in builds if build.top == above]
        if owners and owners[0].has_computed_members and base_name(folder) != "buildSrc":
            owners[0].adopt(folder)
        else:
            builds.append(_Build(folder, None, paths, taken, files))
    projects = (project for build in builds for project in build.projects())
    return list({project.folder: project for project in projects}.values())


def _stem(path: str) -> str:
    return base_name(path).removesuffix(".kts").removesuffix(".gradle")


class _Build:
    def __init__(
        self,
        top: str,
        settings: str | None,
        paths: list[str],
        taken: set[str],
        files: ManifestFiles,
    ) -> None:
        self.top = top
        self.settings = settings
        self.paths = paths
        self.taken = taken
        self.files = files
        self.statements = cache(partial(statements, files=files))
        self._with_applied = cache(lambda owner: list(self._read_with_applied(owner)))
        self.folders = {":": top}  # by project path
        self.names = {":": folder_name(top)}
        self.has_computed_members = False
        self.catalog: Catalog = read_catalog("libs", child(top, "gradle/libs.versions.toml"), files)
        for statement in self.statements(settings) if settings else ():
            self._read_setting(statement)

    def adopt(self, folder: str) -> None:
        self.folders[notation.absolute((below(folder, self.top) or "").replace("/", ":"))] = folder

    def _read_setting(self, statement: Statement) -> None:
        text, words = statement.text, quoted(statement.text)
        subject = notation.PROJECT.search(text)
        if include := re.search(r"(?:^|\) *)include(Flat)?\b", text):
            words = quoted(text[include.end() :])
            self.has_computed_members |= not words or any("$" in word for word in words)
            for path in (notation.absolute(word) for word in words if "$" not in word):
                self.folders[path] = join(
                    self.top, "../" * bool(include[1]) + path[1:].replace(":", "/")
                )
        elif re.match(r"rootProject\.name\s*=", text) and words and "$" not in words[0]:
            self.names[":"] = words[0]
        elif subject and len(words) > 1 and re.search(r"\.projectDir\s*=", text):
            self.folders[notation.absolute(subject[1])] = self._place(words[-1], self.top)
        elif subject and len(words) > 1 and re.search(r"\.name\s*=", text):
            self.names[notation.absolute(subject[1])] = words[-1]
        elif text.startswith("from") and statement.blocks and words and words[0].endswith(".toml"):
            name = (quoted(statement.blocks[-1]) or statement.blocks[-1:])[0]
            self.catalog |= read_catalog(name, self._place(words[0], self.top), self.files)
        elif statement.blocks and "include" in text:
            self.has_computed_members = True

    def _place(self, path: str, folder: str) -> str:
        rest, is_rooted = re.subn(r"^\$\{?(?:\w+\.)?(?:root|settings)[\w.]*\}?", ".", path)
        return join(self.top if is_rooted else folder, re.sub(r"^\$\{?projectDir\}?", ".", rest))

    def _name(self, path: str) -> str:
        return self.names.get(path) or path.rpartition(":")[2]

    def _script(self, path: str) -> str | None:
        stems = (child(self.folders[path], stem) for stem in ("build", self._name(path)))
        scripts = (stem + suffix for stem in stems for suffix in (".gradle", ".gradle.kts"))
        return next((script for script in scripts if script in self.paths), None)

    def _manifest(self, path: str) -> str:
        if self.folders[path] in self.taken:
            return child(self.folders[path], "pom.xml")
        fallback = self.settings if path == ":" else None
        return self._script(path) or fallback or child(self.folders[path], "build.gradle")

    def projects(self) -> Iterator[Project]:
        for path, folder in self.folders.items():
            if "$" not in folder and not is_outside(folder):
                yield self._project(path)

    def _project(self, path: str) -> Project:
        folder = self.folders[path]
        project = Project(self._manifest(path), self._name(path), "maven", "java", folder)
        variables: dict[str, str] = {}
        for home in (self.top, folder):
            text = self.files.text(child(home, "gradle.properties")) or ""
            variables.update(re.findall(r"(?m)^[ \t]*([\w.]+)[ \t]*[=:][ \t]*(.*\S)", text))
        public: set[str] = set()
        implied: list[str] = []
        linked: list[str] = []
        peers: list[str] = []
        for statement, applies in self._configuration(path):
            text = statement.text
            if not _declares_dependency(statement):
                variables.update(_assignments(statement))
                if applies is not False and "srcDir" in text:
                    linked += (self._place(word, folder) for word in quoted(text))
                if applies is not False and (plugin := notation.plugin(*statement)):
                    implied.append(plugin)
            elif applies is not False:
                packages = dict(notation.packages(text, variables, self.catalog))
                siblings = dict.fromkeys(self._siblings(text, path))
                # A BOM is no dependency, and one that is not certain only gives sight.
                if applies is None or re.search(r"\b(?:enforcedP|p)latform\s*\(", text):
                    implied += packages
                    peers += siblings
                    continue
                project.packages = packages | project.packages
                project.siblings |= siblings
                if re.split(r"\W", text.lstrip("\"'"))[0] in _PASSED_ON:
                    public.update(packages, siblings)
        project.settings = {
            "build": "gradle",
            "group": expand(variables.get("group", ""), notation.VARIABLE, variables),
            "private": sorted({*project.packages, *project.siblings} - public),
            "implied": implied,
            "peers": peers,
            "linked": [each for each in linked if below(each, folder) is None],
        }
        return project

    def _configuration(self, path: str) -> Iterator[tuple[Statement, bool | None]]:
        """The statements of the project and of those above it, and whether each is about it."""
        for owner in sorted(self.folders, key=len):
            if owner in (":", path) or path.startswith(owner + ":"):
                applies = cache(partial(notation.applies, owner=owner, path=path))
                for statement in self._with_applied(owner):
                    yield statement, applies(statement.blocks)

    def _read_with_applied(self, owner: str) -> Iterator[Statement]:
        """A project's script, with the scripts and convention plugins that it applies."""
        script = self._script(owner)
        pending = self.statements(script)[::-1] if script else []
        seen = {script}
        while pending:
            yield (statement := pending.pop())
            blocks, applied = statement.blocks, None
            if re.match(r"apply\s*\(?\s*from\b", statement.text) and quoted(statement.text):
                home = self.top if "rootProject" in statement.text else self.folders[owner]
                applied = self._place(quoted(statement.text)[-1], home)
            elif plugin := notation.plugin(*statement):
                defined = (each for each in self.paths if "/src/" in each and _stem(each) == plugin)
                applied = closest(script or "", defined)
                blocks = tuple(block for block in blocks if block != "plugins")
            if applied and applied not in seen:
                seen.add(applied)
                inner = reversed(self.statements(applied))
                pending += (Statement(blocks + each.blocks, each.text) for each in inner)

    def _siblings(self, text: str, own: str) -> Iterator[str]:
        for stated in notation.PROJECT.findall(text):
            path = stated if stated.startswith(":") else f"{own.rstrip(':')}:{stated}"
            renamed = (each for each, name in self.names.items() if path == f":{name}")
            if found := path if path in self.folders else next(renamed, None):
                yield self._manifest(found)
        for accessor in re.findall(r"\bprojects((?:\.\w+)+)", text):
            for path in self.folders:
                if re.sub("[-_]", "", path).replace(":", ".").lower() == accessor.lower():
                    yield self._manifest(path)


@lru_cache(_STATEMENTS_KEPT)
def _declares_dependency(statement: Statement) -> bool:
    names = _block_names(statement)
    if "dependencies" not in names or any(name in _NOT_DEPENDENCIES for name in names):
        return False
    is_direct = all(name in ("if", "else") for name in names[names.index("dependencies") + 1 :])
    return is_direct and not re.match(r"(?:def|val|var|if|else|println)\b", statement.text)


@lru_cache(_STATEMENTS_KEPT)
def _assignments(statement: Statement) -> list[tuple[str, str]]:
    """The variables that a statement sets. A task has a group and a version of its own."""
    is_top = all(name in _PROJECT_BLOCKS for name in _block_names(statement))
    assigned = notation.ASSIGNMENT.findall(statement.text)
    return [(key, value) for key, value in assigned if is_top or key not in ("group", "version")]


def _block_names(statement: Statement) -> list[str]:
    """`commonMain.dependencies`, of a multiplatform source set, counts by its last name."""
    return [
        "dependencies" if block.endswith(".dependencies") else re.split(r"\W", block)[0]
        for block in statement.blocks
    ]
