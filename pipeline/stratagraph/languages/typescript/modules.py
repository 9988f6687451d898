"""Finds a specifier's file as tsc, Node and the bundlers do.

An answer depends on the importer's name as well as its folder: the name picks the tsconfig, and
whether JavaScript or TypeScript is tried first.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct

from stratagraph.projects.layout import Layout
from stratagraph.projects.model import Project
from stratagraph.projects.paths import (
    ancestors,
    base_name,
    below,
    child,
    is_outside,
    join,
    matches,
    parent,
)

Config = Mapping[str, Any]

_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs")
_TYPESCRIPT_FIRST = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".vue")
_JAVASCRIPT_FIRST = (".js", ".jsx", ".ts", ".tsx", ".mjs", ".cjs", ".mts", ".vue", ".d.ts")
_SOURCES_OF = {
    ".js": (".ts", ".tsx", ".d.ts", ".js", ".jsx"),
    ".jsx": (".tsx", ".ts", ".d.ts", ".jsx"),
    ".mjs": (".mts", ".d.mts", ".mjs"),
    ".cjs": (".cts", ".d.cts", ".cjs"),
}
_WRITTEN_SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".astro")
_EMITTED_SUFFIX = re.compile(r"(?:\.d\.[cm]?ts|\.[cm]?js|\.jsx)$")
_USUAL_OUTPUT = re.compile(
    r"(?:dist|build|lib|out|esm?|cjs|types)(?:[-.]\w+)?(?:/(?:esm?|es\d+|cjs|mjs|commonjs|types))?/"
)
# Frameworks set these in code or in generated files. None is a valid name for a package.
_USUAL_ALIASES = {"@/*": ["src/*", "*"], "~/*": ["src/*", "app/*", "*"], "$lib/*": ["src/lib/*"]}
_BUILT_IN = """
    assert buffer child_process cluster console constants crypto dgram dns domain events fs http
    http2 https inspector module net os path process punycode querystring readline repl stream
    string_decoder sys timers tls tty url util v8 vm worker_threads zlib
"""
_NODE_MODULES = frozenset(_BUILT_IN.split())


class Viewpoint(Struct, frozen=True):
    """All that an answer takes from the importer. Files that share it share their answers."""

    config: str  # the path of its tsconfig, if any
    manifest: str | None
    in_javascript: bool
    folder: str = ""  # given only for a relative specifier


def viewpoint_of(layout: Layout, importer: str, specifier: str) -> Viewpoint:
    anywhere, in_folder = layout.cached(_viewpoints, importer)
    return in_folder if specifier.startswith(".") else anywhere


def find_module(
    layout: Layout, importer: str, specifier: str, exists: Callable[[str], bool]
) -> str | None:
    """The imported file, or None if it is not in the repository."""
    return find_from(layout, viewpoint_of(layout, importer, specifier), specifier, exists)


def find_from(
    layout: Layout, viewpoint: Viewpoint, specifier: str, exists: Callable[[str], bool]
) -> str | None:
    specifier = specifier.partition("?")[0]
    if not specifier or ":" in specifier:
        return None
    return _Lookup(layout, viewpoint, exists).find(specifier)


def _viewpoints(layout: Layout, importer: str) -> tuple[Viewpoint, Viewpoint]:
    project = layout.project_of(importer, "typescript")
    manifest = project.manifest if project else None
    shared = _config_of(layout, importer), manifest, importer.endswith(_JAVASCRIPT)
    return Viewpoint(*shared), Viewpoint(*shared, parent(importer))


def split_specifier(specifier: str) -> tuple[str, str]:
    """A bare specifier's package name, and the path inside the package."""
    parts = specifier.split("/")
    length = 2 if specifier.startswith("@") else 1
    return "/".join(parts[:length]), "/".join(parts[length:])


class _Lookup:
    def __init__(self, layout: Layout, viewpoint: Viewpoint, exists: Callable[[str], bool]) -> None:
        self.layout = layout
        self.viewpoint = viewpoint
        self.exists = exists
        self.config = _configs(layout).get(viewpoint.config, {})
        self.in_javascript = viewpoint.in_javascript

    def find(self, specifier: str) -> str | None:
        if specifier in (".", "..") or specifier.startswith(("./", "../")):
            return self._relative(specifier)
        if found := self._first(_substituted(self.config.get("paths", {}), specifier)):
            return found
        base = self.config.get("baseUrl")
        if base is not None and (found := self._path(join(base, specifier))):
            return found
        if self.viewpoint.manifest is None:
            return None
        project = self.layout.projects[self.viewpoint.manifest]
        if specifier.startswith("#"):
            return self._subpath_import(project, specifier)
        if aliased := _substituted(_USUAL_ALIASES, specifier):
            if _substituted(self.config.get("paths", {}), specifier):
                return None
            return self._first(join(project.folder, target) for target in aliased)
        return self._package(project, specifier) or self._in_sources(project, specifier)

    def _in_sources(self, project: Project, specifier: str) -> str | None:
        """A bundler can be told in code to look in `src` too. Only a path with a folder counts."""
        name, subpath = split_specifier(specifier)
        is_package = name in _NODE_MODULES or self.layout.uses_package(project, name)
        if self.config or is_package or not subpath:
            return None
        return self._path(join(project.folder, f"src/{specifier}"))

    def _relative(self, specifier: str) -> str | None:
        path = join(self.viewpoint.folder, specifier)
        if specifier.rpartition("/")[2] in ("", ".", ".."):
            return self._folder(path)
        if found := self._path(path):
            return found
        roots = self.config.get("rootDirs", ())
        rests = [rest for root in roots if (rest := below(path, root))]
        if rests and (found := self._first(child(root, min(rests, key=len)) for root in roots)):
            return found
        owner = self.layout.project_of(path, "typescript")
        return self._unbuilt(owner, path) if owner else None

    def _subpath_import(self, project: Project, specifier: str) -> str | None:
        for target in _substituted(project.settings.get("imports", {}), specifier):
            follow = self._entry if target.startswith("./") else self._package
            if found := follow(project, target):
                return found
        return None

    def _package(self, project: Project, specifier: str) -> str | None:
        name, subpath = split_specifier(specifier)
        package = self.layout.cached(_package_named, project.manifest, name)
        if package is None:
            return None
        if (exports := package.settings.get("exports")) is not None:
            targets = _substituted(exports, f"./{subpath}" if subpath else ".")
        else:
            targets = [subpath] if subpath else _main_targets(package)
        return self._entries(package, targets)

    def _entries(self, package: Project, targets: list[str]) -> str | None:
        found = [path for target in targets if (path := self._entry(package, target))]
        if self.in_javascript:
            found.sort(key=lambda path: ".d." in path)
        return found[0] if found else None

    def _entry(self, package: Project, target: str) -> str | None:
        """What a package.json points at. The source comes before its compiled copy."""
        path = join(package.folder, target)
        return (
            self._compiled_from(package, path)
            or self._file(path)
            or self._file(child(path, "index"))
            or self._unbuilt(package, path)
        )

    def _compiled_from(self, package: Project, path: str) -> str | None:
        for output, sources in self.layout.cached(_outputs, package.manifest):
            if (rest := below(path, output)) is not None:
                for source in sources:
                    if found := self._source_of(join(source, rest)):
                        return found
        return None

    def _unbuilt(self, package: Project, path: str) -> str | None:
        """The source of a missing file that lies in a build's output."""
        if found := self._compiled_from(package, path):
            return found
        rest = below(path, package.folder) or ""
        output = _USUAL_OUTPUT.match(rest + "/")
        if output is None:
            return None
        return self._source_of(join(child(package.folder, "src"), rest[output.end() :]))

    def _source_of(self, emitted: str) -> str | None:
        stem = _EMITTED_SUFFIX.sub("", emitted)
        own = emitted.replace(".d.mts", ".mjs").replace(".d.cts", ".cjs")
        return (
            (self._file(own) if own.endswith((".mjs", ".cjs")) else None)
            or self._file(stem)
            or (self._file(child(stem, "index")) if stem == emitted else None)
        )

    def _first(self, paths: Iterable[str]) -> str | None:
        return next(filter(None, map(self._path, paths)), None)

    def _path(self, path: str) -> str | None:
        return self._file(path) or self._folder(path)

    def _folder(self, folder: str) -> str | None:
        if package := self.layout.project_at(folder, "typescript"):
            exported = (package.settings.get("exports") or {}).get(".", [])
            return self._entries(package, _main_targets(package) + exported)
        return self._file(child(folder, "index"))

    def _file(self, path: str) -> str | None:
        if not path or is_outside(path):
            return None
        return next(filter(self.exists, self._spellings(path)), None)

    def _spellings(self, path: str) -> Iterator[str]:
        stem, dot, extension = path.rpartition(".")
        suffix = dot + extension if dot and "/" not in extension else ""
        if suffix in _WRITTEN_SUFFIXES or (suffix in _SOURCES_OF and self.in_javascript):
            yield path
        if suffix in _SOURCES_OF:
            suffixes = _SOURCES_OF[suffix]
        else:
            stem, suffixes = path, _JAVASCRIPT_FIRST if self.in_javascript else _TYPESCRIPT_FIRST
        for each in suffixes:
            for platform in self.config.get("moduleSuffixes") or ("",):
                yield stem + platform + each
        if suffix:
            yield path  # JSON, a style sheet or another asset


def _main_targets(package: Project) -> list[str]:
    return [*package.settings.get("main", ()), "index"]


def _substituted(patterns: Mapping[str, list[str]], name: str) -> list[str]:
    """The targets of the exact key, else of the `*` pattern with the longest prefix."""
    if name in patterns:
        return patterns[name]
    fitting = []
    for pattern in patterns:
        prefix, star, suffix = pattern.partition("*")
        if star and name.startswith(prefix) and name[len(prefix) :].endswith(suffix):
            fitting.append((len(prefix), len(suffix), pattern))
    if not fitting:
        return []
    start, end, pattern = max(fitting)
    return [target.replace("*", name[start : len(name) - end]) for target in patterns[pattern]]


def _package_named(layout: Layout, manifest: str, name: str) -> Project | None:
    """The project that a walk up through node_modules folders would come to."""
    start = layout.projects[manifest]
    if name == start.name and start.settings.get("exports") is not None:
        return start
    for folder in ancestors(start.folder):
        if project := layout.project_at(folder, "typescript"):
            if linked := project.settings.get("links", {}).get(name):
                return layout.projects[linked]
            if name in project.packages or name in _NODE_MODULES:
                return None
            if member := project.settings.get("members", {}).get(name):
                return layout.projects[member]
    return None


def _configs(layout: Layout) -> Mapping[str, Config]:
    ecosystem = layout.ecosystems.get("typescript")
    return ecosystem.configs if ecosystem else {}


def _configs_by_folder(layout: Layout) -> dict[str, list[str]]:
    """Each folder's configurations, with the one that an editor would open first."""
    folders: dict[str, list[str]] = {}
    ranks = {"tsconfig.json": 0, "jsconfig.json": 1}
    for path in sorted(_configs(layout), key=lambda path: (ranks.get(base_name(path), 2), path)):
        if _configs(layout)[path]["standalone"]:
            folders.setdefault(parent(path), []).append(path)
    return folders


def _config_of(layout: Layout, importer: str) -> str:
    """The nearest configuration that includes the file, also by reference; else the nearest."""
    configs = _configs(layout)
    by_folder = layout.cached(_configs_by_folder)
    nearest = ""
    for folder in ancestors(parent(importer)):
        paths = by_folder.get(folder, [])
        queue = paths[:1]
        for path in queue:
            queue += (each for each in configs[path]["references"] if each not in queue)
        candidates = {path: configs[path] for path in (*queue, *paths[1:])}
        for path, config in candidates.items():
            if _includes(config, importer):
                return path
        # A file that is only imported, or only bundled, is compiled with its neighbours.
        aliasing = (
            path for path, each in candidates.items() if "paths" in each or "baseUrl" in each
        )
        own = (path for path in aliasing if configs[path]["folder"] == folder)
        nearest = nearest or next(own, "")
        if nearest and layout.project_at(folder, "typescript"):
            break
    return nearest


def _includes(config: Config, path: str) -> bool:
    def under(globs: list[str]) -> bool:
        return any(matches(path, child(glob, "**")) for glob in globs)

    return path in config["files"] or (under(config["include"]) and not under(config["exclude"]))


def _outputs(layout: Layout, manifest: str) -> list[tuple[str, list[str]]]:
    """A package's output folders, deepest first, each with the folders that may be its source."""
    folder = layout.projects[manifest].folder
    configs = _configs(layout)
    outputs = [
        (config[option], config["sources"])
        for path in layout.cached(_configs_by_folder).get(folder, ())
        for config in [configs[path]]
        for option in ("outDir", "declarationDir")
        if config.get(option, folder) != folder
    ]
    return sorted(outputs, key=lambda output: -len(output[0]))
