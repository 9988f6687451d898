"""The packages that a project declares and does not use."""

from __future__ import annotations

import re
from posixpath import dirname

from stratagraph.errors import StrataError
from stratagraph.model.languages import traits_of
from stratagraph.projects.package_names import conventions_of
from stratagraph.query.graph import Graph, Node
from stratagraph.query.results import Page, Window
from stratagraph.query.services import Dependency
from stratagraph.query.texts import NOT_TEXT, PROSE, Texts

_LOCK_FILES = re.compile(r"[-.]lock\.\w+$|\.sum$")
# In a compiled requirements file, a pin with the comment that another package needs it.
_NEEDED_BY_ANOTHER = re.compile(
    r"^([\w.-]+)\S*==.*\n(?:\s+--hash.*\n)*\s+# via\s+(?:#\s+(?:-[rc] .*\s+#\s+)*)?\w[\w.-]*$", re.M
)


def unused_packages(
    graph: Graph, texts: Texts, projects: list[Node], window: Window
) -> Page[Dependency]:
    found: list[Dependency] = []
    skipped = set()
    files = graph.of_kind("File")
    for project in projects:
        conventions = conventions_of(project.props["ecosystem"])
        edges = graph.edges_from([project.id], ("DEPENDS_ON",))
        declared = [
            e for e in edges if graph[e.dst].kind == "Package" and not e.prop("is_indirect")
        ]
        if declared and not conventions.needs_imports:
            skipped.add(project.props["ecosystem"])
            continue
        folder = f"{dirname(project.path or '')}/".lstrip("/")
        idle = [
            Dependency(project, graph[edge.dst], edge.prop("version"))
            for edge in declared
            if not re.fullmatch(conventions.tools, graph[edge.dst].name)
            and not _is_used_under(graph, edge.dst, folder)
        ]
        inside = [file for file in files if file.label.startswith(folder)]
        found += sorted(_unmentioned(texts, project, inside, idle), key=lambda each: each.on.key)
    page = Page.of(found, window)
    if skipped:
        page.note = (
            f"not judged, as imports cannot tell: the packages of {', '.join(sorted(skipped))}"
        )
    return page


def _is_used_under(graph: Graph, package: int, folder: str) -> bool:
    users = graph.load(graph.source_ids([package], ("USES_PACKAGE",)))
    return any((user.path or "").startswith(folder) for user in users)


def _unmentioned(
    texts: Texts, project: Node, files: list[Node], idle: list[Dependency]
) -> list[Dependency]:
    """A setting or a script may load a package by its name."""
    conventions = conventions_of(project.props["ecosystem"])
    is_manifest = re.compile(rf"(^|/)({traits_of(project.language).manifests})$").search
    patterns = {}
    for each in idle:
        names = "|".join(re.escape(_plain(name)) for name in conventions.modules_of(each.on.name))
        patterns[each] = re.compile(rf"(?:{names})(?![\w-])")
    for file in files:
        path = file.label
        is_skipped = NOT_TEXT.search(path) or _LOCK_FILES.search(path) or path.endswith(PROSE)
        if (is_skipped and not is_manifest(path)) or not patterns:
            continue
        try:
            text = _plain(texts.data(file).decode(errors="replace"))
        except StrataError:
            if texts.is_away:
                raise
            continue  # a link or a huge file
        declarations = 1 if is_manifest(path) else 0
        needed = set(_NEEDED_BY_ANOTHER.findall(text)) if declarations else set()
        for each, pattern in list(patterns.items()):
            before = (text[found.start() - 1 : found.start()] for found in pattern.finditer(text))
            mentions = sum(not (char.isalnum() or char == "-") for char in before)
            if mentions > declarations or _plain(each.on.name) in needed:
                del patterns[each]
    return list(patterns)


def _plain(text: str) -> str:
    return text.lower().replace("_", "-")
