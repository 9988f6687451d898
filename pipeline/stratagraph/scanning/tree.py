"""Writes the nodes of layers 1 and 2: the tree of folders and files, and the projects in it."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from operator import itemgetter

from stratagraph.model.ids import file_id
from stratagraph.model.languages import language_of
from stratagraph.model.rows import NodeRow
from stratagraph.physical import nodes
from stratagraph.physical.source import GitState
from stratagraph.projects.layout import Layout
from stratagraph.projects.nodes import PROJECT_KINDS, project_rows
from stratagraph.scanning.physical import FileChanges
from stratagraph.scanning.projects import Projects
from stratagraph.scanning.tools import Tools
from stratagraph.store import records
from stratagraph.store.graph import Origin
from stratagraph.store.records import FileRecord


def write_tree(tools: Tools, files: FileChanges, projects: Projects, git: GitState | None) -> None:
    graph = tools.graph
    records.forget_files(tools.writer, files.removed)
    records.save_files(tools.writer, [tools.files[path] for path in sorted(files.changed)])
    # Layer 3 has written the File of each one that it listed, together with its symbols.
    listings = tools.catalog.listings
    unlisted = sorted(path for path in files.changed | projects.moved if path not in listings)
    graph.update_nodes(
        [_file_node(projects.layout, tools.files[path]) for path in unlisted],
        removed=[file_id(file.number) for file in files.removed.values()],
    )
    top_nodes, top_edges = nodes.top_rows(git)
    graph.replace_kinds(nodes.TOP_KINDS, top_nodes)
    graph.replace_edges(Origin.GIT, top_edges)
    if files.added or files.removed or projects.layout_changed:
        _write_folders(tools, files, projects)


def _write_folders(tools: Tools, files: FileChanges, projects: Projects) -> None:
    graph = tools.graph
    is_held = partial(records.holds_files, tools.writer.connection)
    added = sorted(files.added)  # neighbours ask for the same folder's id
    ids = {folder: nodes.folder_id(folder) for folder in _folders_above(files.added)}
    known = set() if tools.writer.is_new else graph.existing(ids.values())
    come = [folder for folder, id in ids.items() if id not in known]
    gone = [folder for folder in _folders_above(files.removed) if not is_held(folder)]
    graph.update_nodes([nodes.folder_node(f) for f in ("", *come)], map(nodes.folder_id, gone))
    graph.update_edges(
        Origin.FOLDERS,
        added=sorted(
            [nodes.contained(folder, ids[folder]) for folder in come]
            + [nodes.contained(path, file_id(tools.files[path].number)) for path in added],
            key=itemgetter(0),
        ),
        removed=[nodes.contained(folder, nodes.folder_id(folder)) for folder in gone]
        + [nodes.contained(path, file_id(file.number)) for path, file in files.removed.items()],
    )
    if projects.layout_changed or come or gone:
        layout = projects.layout
        homes = {each.folder for each in (*layout.projects.values(), *layout.built.projects)}
        project_nodes, project_edges = project_rows(layout, {"", *filter(is_held, homes)})
        graph.replace_kinds(PROJECT_KINDS, project_nodes)
        graph.replace_edges(Origin.PROJECTS, project_edges)


def _folders_above(paths: Iterable[str]) -> list[str]:
    """At any height, but for the root."""
    found = {""}
    for path in paths:
        while (path := path.rpartition("/")[0]) not in found:
            found.add(path)
    return sorted(found - {""})


def _file_node(layout: Layout, file: FileRecord) -> NodeRow:
    language = language_of(file.path)
    project = layout.owner_of(file.path, language.project_family if language else None)
    return nodes.file_node(file.content, file.number, language, project.name if project else None)
