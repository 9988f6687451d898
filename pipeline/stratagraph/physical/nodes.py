"""Files, folders and git's state as nodes and edges. The root is the Folder `.`."""

from __future__ import annotations

from functools import lru_cache

from stratagraph.model.ids import file_id
from stratagraph.model.languages import Language
from stratagraph.model.rows import EdgeRow, NodeRow, global_id, global_node, to_json
from stratagraph.physical.source import Content, GitState

TOP_KINDS = ("FilesStructure", "GitSettings")


@lru_cache(maxsize=1024)  # each of its files asks
def folder_id(folder: str) -> int:
    return global_id(f"Folder:{folder or '.'}")


def folder_node(folder: str) -> NodeRow:
    path = folder or "."
    return global_node("Folder", path, path.rpartition("/")[2], path=path)


def contained(path: str, node: int) -> EdgeRow:
    return EdgeRow(folder_id(path.rpartition("/")[0]), "CONTAINS", node)


def file_node(
    content: Content,
    number: int,
    language: Language | None,
    project: str | None,
    is_bundle: bool = False,
) -> NodeRow:
    path = content.path
    props = {
        "sha256": content.sha256,
        "lines": content.lines,
        "size": content.size,
        "is_test": language is not None and language.is_test(path),
    }
    if is_bundle:
        props["is_bundle"] = True
    # A bare path is the key, unless it could be taken for a symbol's or another kind's.
    key = f"File:{path.replace(':', '%3A')}" if ":" in path else path
    name = path.rpartition("/")[2]
    return NodeRow(
        file_id(number),
        key,
        "File",
        name,
        None,
        path,
        None,
        None,
        language.name if language else None,
        project,
        to_json(props),
    )


def top_rows(git: GitState | None) -> tuple[list[NodeRow], list[EdgeRow]]:
    top = global_node("FilesStructure", ".", "files")
    nodes, edges = [top], [EdgeRow(top.id, "CONTAINS", folder_id(""))]
    if git is not None:
        props = to_json({"commit": git.commit, "branch": git.branch})
        nodes.append(global_node("GitSettings", ".", git.branch or "HEAD", props=props))
        edges.append(EdgeRow(top.id, "CONTAINS", nodes[1].id))
    return nodes, edges
