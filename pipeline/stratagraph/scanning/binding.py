"""Layer 5: runs each join whose inputs changed, and writes its edges back."""

from __future__ import annotations

from collections import Counter, defaultdict

import pyarrow as pa

from stratagraph.binding.joins import Joins
from stratagraph.execution.jobs import batched
from stratagraph.model.ids import file_number
from stratagraph.model.languages import families
from stratagraph.model.partitions import SCHEMAS, columns_of
from stratagraph.model.rows import scope_id
from stratagraph.projects.layout import Layout
from stratagraph.scanning.lines import moved_lines
from stratagraph.scanning.partition_changes import PartitionChanges
from stratagraph.scanning.physical import FileChanges
from stratagraph.scanning.projects import Projects
from stratagraph.scanning.semantic import Semantic
from stratagraph.scanning.services import bind_services
from stratagraph.scanning.syntax import Syntax
from stratagraph.scanning.tools import Tools
from stratagraph.store.database import SPILL_FOLDER
from stratagraph.store.graph import Origin, Row
from stratagraph.syntax.symbols import CLASS_SHAPE

FILES_WORTH_THREADS = 1000


def bind_edges(
    tools: Tools, changes: FileChanges, projects: Projects, syntax: Syntax, semantic: Semantic
) -> None:
    joins = tools.state.joins = tools.state.joins or Joins(tools.writer.index / SPILL_FOLDER)
    own = semantic.evaluated | syntax.dropped
    cores = tools.engine.cores() if len(own) > FILES_WORTH_THREADS else 1
    joins.start(tools.segments.paths, tools.budget.join_bytes, cores)
    groups = _groups(tools, own)
    tools.reporter.begin("binding", len(groups) + 1)
    for files in groups:
        among = {"links": files, "symbols": _linked_files(semantic, files)}
        tools.graph.replace_links(files, joins.run("links", files, among))
        tools.reporter.advance()
    tools.segments.discard("links")
    # A change of projects changes who sees whom, and so any join.
    all_new = tools.writer.is_new or bool(projects.unsettled_families)
    symbols = _differing_rows(syntax.rows, "symbols", without="line")
    asking = (
        own if all_new else _move_unresolved(tools, semantic.rows) | _files_with_altered(symbols)
    )
    _bind_unresolved(tools, projects.layout, joins, asking, symbols)
    if all_new or _a_type_changed(symbols) or _differing_rows(semantic.rows, "method_sets"):
        _bind_method_sets(tools, projects.layout, joins)
    bind_services(tools, joins, changes, projects, semantic.rows)
    tools.reporter.advance()


def _linked_files(semantic: Semantic, files: list[int]) -> set[int]:
    """Those files and all that they link to, so that a join's cost follows its own size."""
    own = set(files)
    return own.union(
        *(targets for sources, targets in semantic.linked if not own.isdisjoint(sources))
    )


def _bind_unresolved(
    tools: Tools, layout: Layout, joins: Joins, asking: set[int], symbols: set[Row]
) -> None:
    for files in _groups(tools, asking):
        tools.graph.replace_unresolved(files, joins.run("unresolved", files, {"unresolved": files}))
    visibility = layout.cached(_visibility)
    guessing = asking | _files_with_new_candidates(joins, symbols)
    # Each of these joins reads every symbol, and gives few rows.
    for files in _groups(tools, guessing, times=10):
        guesses = joins.run("may_call", files, {"unresolved": files}, visibility=visibility)
        tools.graph.replace_guesses(files, guesses)


def _bind_method_sets(tools: Tools, layout: Layout, joins: Joins) -> None:
    columns = []
    if tools.segments.paths("method_sets"):
        columns = joins.run("implements", visibility=layout.cached(_visibility))
    tools.graph.replace_edges(Origin.METHOD_SETS, zip(*columns, strict=True))


def _groups(tools: Tools, files: set[int], times: int = 1) -> list[list[int]]:
    return batched(sorted(files), lambda _: 1, times * tools.budget.files_per_join)


def _differing_rows(
    changes: PartitionChanges, partition: str, without: str | None = None
) -> set[Row]:
    columns = [name for name in SCHEMAS[partition].names if name != without]

    def rows(tables: list[pa.Table]) -> set[Row]:
        return {row for t in tables for row in zip(*columns_of(t.select(columns)), strict=True)}

    return rows(changes.taken.get(partition, [])) ^ rows(changes.put.get(partition, []))


def _move_unresolved(tools: Tools, changes: PartitionChanges) -> set[int]:
    """Returns the files whose unresolved calls differ in more than their lines."""
    before, after = (
        _rows_by_file(rows.get("unresolved", [])) for rows in (changes.taken, changes.put)
    )
    asking = set()
    for file in before.keys() | after.keys():
        old, new, lines = before[file], after[file], None
        if [(*row[:2], row[3]) for row in old] == [(*row[:2], row[3]) for row in new]:
            lines = moved_lines((was[2], now[2]) for was, now in zip(old, new, strict=True))
        if lines is None:
            asking.add(file)
        elif lines:
            tools.graph.move_unresolved(file, lines)
            tools.graph.move_edges(Origin.GUESSES, file, lines)
    return asking


def _rows_by_file(tables: list[pa.Table]) -> dict[int, list[Row]]:
    files: dict[int, list[Row]] = defaultdict(list)
    for row in sorted(row for table in tables for row in zip(*columns_of(table), strict=True)):
        files[file_number(row[0])].append(row)
    return files


def _a_type_changed(symbols: set[Row]) -> bool:
    """A symbol that was altered is among the differing rows twice: as it was, and as it is."""
    return 2 in Counter(row[0] for row in symbols if row[2] >= CLASS_SHAPE).values()


def _files_with_altered(symbols: set[Row]) -> set[int]:
    """Those with a symbol that is still there, but is not what it was."""
    return {
        file_number(id) for id, count in Counter(row[0] for row in symbols).items() if count == 2
    }


def _files_with_new_candidates(joins: Joins, symbols: set[Row]) -> set[int]:
    names = sorted({name for _, _, _, name, *_ in symbols if name})
    return set(joins.run("may_call_files", names=pa.table({"name": names}))[0]) if names else set()


def _visibility(layout: Layout) -> pa.Table:
    pairs = [
        (scope_id(family, project.manifest if project else ""), scope_id(family, seen))
        for family in families()
        for project in (None, *layout.members(family))
        for seen in layout.visible(project, family)
    ]
    return pa.table(list(map(list, zip(*pairs, strict=True))), names=["scope", "sees"])
