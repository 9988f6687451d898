"""A stored procedure or function that was removed, dropped or renamed, and is still called."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.query.breaks.comparison import Comparison, is_live
from stratagraph.query.contracts import Break, Contracts, is_migration
from stratagraph.query.graph import Edge


def removed_procedures(change: Comparison) -> Iterator[Break]:
    now, before, edits = change
    if not any(is_migration(path) or path.lower().endswith("sql") for path in edits.paths):
        return
    calls = _calls(now)
    for (key, name), edge in _calls(before).items():
        current = calls.get((key, name))
        if edge.prop("is_dropped") or (current and not current.prop("is_dropped")):
            continue
        caller, routine = now.graph.by_key(key), before.graph[edge.dst]
        if caller is None or not is_live(caller):
            continue
        line = current.line if current else edge.line
        if current is None and caller.path in edits.paths:
            spelled = re.compile(rf"(?i)(?<!\w){re.escape(name)}(?!\w)")
            lines = (n for n, text in change.lines_of(caller) if spelled.search(text))
            line = next((n for n in lines if n != caller.line), None)
        # A name that is put together, or kept in a constant, may have changed with the routine.
        if line is None or (current is None and _is_unspelled(change, name, routine.path)):
            continue
        user, provider = now.end(caller, line), before.end(routine)
        message = (
            f"the {routine.props['form']} {routine.name} is gone,"
            f" and {user.name} in {user.service} still calls it"
        )
        found = Break("removed-procedure", message, user, provider, name)
        yield found.doubted(_defined_anew(change, name))


def _calls(side: Contracts) -> dict[tuple[str, str], Edge]:
    """By the caller's key, and the routine's name in lower case."""
    graph = side.graph
    routines = graph.select("kind = 'Function' AND language = 'sql'")
    edges = graph.edges_into([each.id for each in routines], ["CALLS"])
    graph.load(edge.src for edge in edges)
    return {(graph[edge.src].key, graph[edge.dst].name.lower()): edge for edge in edges}


def _is_unspelled(change: Comparison, name: str, definition: str | None) -> bool:
    return any(
        name in edit.old.text.lower() and name not in edit.new.text.lower()
        for edit in change.edits.files
        if edit.old.is_source and edit.old.path != definition
    )


def _defined_anew(change: Comparison, name: str) -> str | None:
    defining = re.compile(rf"(?i)\bcreate\b[^(]*\W{re.escape(name)}(?!\w)")
    place = change.edits.first_added(defining)
    return place and f"{place} may define it, in a way that is not read"
