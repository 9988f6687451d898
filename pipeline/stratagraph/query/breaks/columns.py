"""An insert that lacks a column which is NOT NULL and has no default."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, partial

from stratagraph.query.breaks.comparison import Comparison, is_live, line_at
from stratagraph.query.contracts import Break, Contracts, End, folded, is_migration
from stratagraph.query.graph import Node

_CREATES = re.compile(r"(?i)insert|create|persist|\.add(?:range|_all)?(?:async)?\(")
_CHANGES = re.compile(r"(?i)update|delete|remove|destroy")


def required_columns(change: Comparison) -> Iterator[Break]:
    now, before, edits = change
    required = "kind = 'Column' AND json_extract(props, '$.is_required')"
    was_required = {each.key for each in before.graph.select(required)}
    writers_of = cache(partial(_writers, now))
    for column in now.graph.select(required):
        is_new = column.key not in was_required
        (table,) = now.graph.sources(column, "CONTAINS")
        former = before.graph.by_key(table.key)
        if former is None or not former.props["declared"] or table.is_test:
            continue
        writers = [each for each in writers_of(table) if is_new or each[0].path in edits.paths]
        for writer, line in writers:
            inserts = _inserts(now, writer, table)
            if inserts:
                old = before.graph.by_key(writer.key)
                earlier = _inserts(before, old, table) if old else []
                had_it = bool(earlier) and not _lacking(earlier, column)
                lacking = _lacking(inserts, column) if is_new or had_it else []
                users = [now.end(writer, query.line) for query in lacking]
            else:
                is_unset = is_new and not before.graph.by_key(column.key)
                users = _unaware(change, writer, line, table, column) if is_unset else []
            for user in users:
                provider = now.end(column)
                message = (
                    f"{column.label} is {'now ' * is_new}NOT NULL with no default,"
                    f" and {user.name} in {user.service} inserts rows without it"
                )
                found = Break("required-column", message, user, provider, column.key)
                yield found.doubted(_trigger(change, column))


def _writers(side: Contracts, table: Node) -> list[tuple[Node, int | None]]:
    edges = side.graph.edges_from([table.id], ["QUERIED_BY"])
    side.graph.load({edge.dst for edge in edges})
    found = [(side.graph[edge.dst], edge.line) for edge in edges if edge.prop("access") == "write"]
    # What stands outside any routine in a script is seed data, which may run at any version.
    kept = [
        (n, line) for n, line in found if is_live(n) and (n.kind, n.language) != ("File", "sql")
    ]
    return sorted(kept, key=lambda each: each[0].order)


def _inserts(side: Contracts, writer: Node, table: Node) -> list[tuple[Node, str]]:
    """The function's INSERTs into the table, each with its list of columns, which may be empty."""
    start = re.compile(
        rf'(?i)\binsert [\w ]*?(?:[\w"]+\.)*"?\b{re.escape(table.name)}\b"? ?(?:\(([^()]*)\))?'
    )
    queries = [each for each in side.graph.sources(writer, "QUERIED_BY") if each.kind == "Query"]
    return [(query, names) for query in queries for names in start.findall(query.props["text"])]


def _lacking(inserts: list[tuple[Node, str]], column: Node) -> list[Node]:
    """Nothing is claimed of a list with a part that is not known."""
    return [
        query
        for query, names in inserts
        if re.fullmatch(r'[\w", .]+', names)
        and not names.upper().startswith("SELECT ")
        and column.name.lower() not in re.findall(r"\w+", names.lower())
    ]


def _unaware(
    change: Comparison, writer: Node, line: int | None, table: Node, column: Node
) -> list[End]:
    """An ORM's or a builder's insert cannot set a new column that no code on its way spells."""
    now, _, edits = change
    entities = list(filter(None, map(now.graph.by_key, table.props["entities"])))
    written = line_at(edits.new_file(writer.path or ""), line)
    constructs = any(each in entities for each in now.graph.targets(writer, "CALLS"))
    if _CHANGES.search(written) or not (constructs or _CREATES.search(written)):
        return []
    bases = now.graph.closure([each.id for each in entities], ["INHERITS"], inward=False)
    paths = {each.path or "" for each in (writer, table, *entities, *now.graph.load(bases))}
    paths = {each for each in paths if not (is_migration(each) or each.endswith(".sql"))}
    texts = [edits.new_file(path).text for path in paths]
    if not all(texts):  # generated, or not at hand
        return []
    for file, index in edits.added():
        if file.is_source and not is_migration(file.path):
            texts.append(file.lines[index])
    # A relation's member lacks the `_id` of its column.
    stem = folded(re.sub(r"(?<=.)(?:_id|Id|ID)$", "", column.name))
    return [] if stem in folded(" ".join(texts)) else [now.end(writer, line)]


def _trigger(change: Comparison, column: Node) -> str | None:
    filling = re.compile(rf'(?i)\bnew\."?{re.escape(column.name)}\b|\binstead of insert\b')
    place = change.edits.first_added(filling)
    return place and f"a trigger may fill it, at {place}"
