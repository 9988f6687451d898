"""What a scan remembers of each file, for the next one."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from stratagraph.model.gaps import Gap
from stratagraph.physical.source import Content
from stratagraph.store.writer import Writer


class FileRecord(NamedTuple):
    path: str
    number: int
    sha256: str | None
    size: int
    lines: int
    problem: str | None

    @property
    def content(self) -> Content:
        return Content(self.path, self.sha256, self.size, self.lines, self.problem)


def load_stamps(connection: sqlite3.Connection) -> dict[str, str]:
    return dict(connection.execute("SELECT key, stamp FROM stamps"))


def load_files(connection: sqlite3.Connection) -> dict[str, FileRecord]:
    return {row[0]: FileRecord._make(row) for row in connection.execute("SELECT * FROM files")}


def load_listings(connection: sqlite3.Connection) -> Iterable[tuple[Any, ...]]:
    return connection.execute("SELECT * FROM listings")


def is_unchanged(connection: sqlite3.Connection, content: Content) -> bool:
    query = "SELECT path, sha256, size, lines, problem FROM files WHERE path = ?"
    return bool(connection.execute(query, (content.path,)).fetchone() == content)


def holds_files(connection: sqlite3.Connection, folder: str) -> bool:
    query = "SELECT 1 FROM files WHERE path > ? AND path < ? LIMIT 1"
    return bool(connection.execute(query, (f"{folder}/", f"{folder}0")).fetchone())  # after "/"


def save_files(writer: Writer, files: Collection[FileRecord]) -> None:
    writer.put("files", files)
    save_problems(writer, "physical", {file.path: file.problem for file in files})


def save_listings(
    writer: Writer, listings: Collection[tuple[Any, ...]], namespaces: Iterable[tuple[int, str]]
) -> None:
    if not writer.is_new:
        writer.delete("namespaces", "number", [listing[1] for listing in listings])
    writer.put("listings", listings)
    writer.put("namespaces", namespaces)


def forget_sources(writer: Writer, files: Collection[FileRecord]) -> None:
    """What was derived from the content of files that are gone, or can no longer be parsed."""
    for table in ("listings", "namespaces"):
        writer.delete(table, "number", [file.number for file in files])
    for layer in ("syntax", "semantic"):
        save_problems(writer, layer, {file.path: None for file in files})
        save_gaps(writer, layer, {file.path: () for file in files})


def forget_files(writer: Writer, paths: Collection[str]) -> None:
    writer.delete("files", "path", paths)
    save_problems(writer, "physical", dict.fromkeys(paths))


def save_problems(writer: Writer, layer: str, reasons: Mapping[str, str | None]) -> None:
    """None clears a file's problem."""
    if not writer.is_new:
        solved = [(layer, path) for path, reason in reasons.items() if not reason]
        writer.connection.executemany("DELETE FROM problems WHERE layer = ? AND path = ?", solved)
    writer.put("problems", [(layer, path, reason) for path, reason in reasons.items() if reason])


def replace_problems(writer: Writer, layer: str, reasons: Mapping[str, str]) -> None:
    writer.delete("problems", "layer", [layer])
    save_problems(writer, layer, reasons)


def save_gaps(writer: Writer, step: str, by_owner: Mapping[str, Iterable[Gap]]) -> None:
    """Replaces the gaps that a step noted for each of those files, or for "", the whole scan."""
    if not writer.is_new:
        owners = [(step, owner) for owner in by_owner]
        writer.connection.executemany("DELETE FROM gaps WHERE step = ? AND owner = ?", owners)
    rows = [
        (step, owner, gap.path or owner, gap.kind, gap.reason)
        for owner, gaps in by_owner.items()
        for gap in gaps
    ]
    writer.put("gaps", rows)


def forget_gaps(writer: Writer, step: str) -> None:
    writer.delete("gaps", "step", [step])


def uses_facts(connection: sqlite3.Connection, key: str) -> bool:
    return bool(connection.execute("SELECT 1 FROM listings WHERE facts_key = ?", (key,)).fetchone())


def source_paths(connection: sqlite3.Connection, numbers: Iterable[int]) -> dict[int, str]:
    query = "SELECT number, path FROM listings WHERE number IN (SELECT value FROM json_each(?))"
    return dict(connection.execute(query, (json.dumps(list(numbers)),)))
