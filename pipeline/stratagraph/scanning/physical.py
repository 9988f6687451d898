"""Layer 1: hashes the touched files, to learn which have really changed."""

from __future__ import annotations

from itertools import chain
from typing import NamedTuple

from stratagraph.execution.jobs import Job, batched
from stratagraph.model.languages import language_of
from stratagraph.physical.source import Content, Survey
from stratagraph.scanning.held_source import HeldSource
from stratagraph.scanning.tools import Tools
from stratagraph.store.records import FileRecord

FILES_PER_TASK = 1000
FILES_WORTH_PROCESSES = 20_000


class FileChanges(NamedTuple):
    changed: set[str]  # paths that are new, or whose content is
    added: set[str]
    removed: dict[str, FileRecord]
    held: HeldSource

    def with_changed(self, paths: set[str]) -> FileChanges:
        return self._replace(changed=self.changed | paths)


def measure_files(tools: Tools, survey: Survey) -> FileChanges:
    tools.reporter.begin("physical", len(survey.touched))
    contents: list[Content] = []

    def collect(measured: list[Content]) -> None:
        contents.extend(measured)
        tools.reporter.advance(len(measured))

    batches = batched(survey.touched, lambda _: 1, FILES_PER_TASK)
    is_large = len(survey.touched) > FILES_WORTH_PROCESSES
    held = HeldSource(tools.source, 0 if is_large else tools.budget.held_bytes)
    tools.engine.run(
        Job("physical", HeldSource.measure, held, batches, collect, is_large, needs_source=True)
    )
    removed = {path: tools.files.pop(path) for path in survey.removed if path in tools.files}
    added = {content.path for content in contents if content.path not in tools.files}
    changed = record_contents(tools, _in_order_of_parsing(contents))
    tools.writer.set_meta(files=len(tools.files))
    return FileChanges(changed, added, removed, held)


def record_contents(tools: Tools, contents: list[Content]) -> set[str]:
    """Gives each new file a number. Returns the paths whose record is new or different."""
    changed = set()
    last_number = tools.writer.meta("last_number") or 0
    for path, *measures in contents:
        known = tools.files.get(path)
        if known is None:
            last_number += 1
        record = FileRecord._make((path, known.number if known else last_number, *measures))
        if record != known:
            tools.files[path] = record
            changed.add(path)
    tools.writer.set_meta(last_number=last_number)
    return changed


def _in_order_of_parsing(contents: list[Content]) -> list[Content]:
    """Numbered so, files reach SQLite with rising ids, and fill its pages. Layer 3 takes copies
    of one content together, and what it cannot parse is written after it.
    """
    copies: dict[str | None, list[Content]] = {}
    others = []
    for content in sorted(contents):
        if language_of(content.path):
            copies.setdefault(content.sha256, []).append(content)
        else:
            others.append(content)
    return [*chain.from_iterable(copies.values()), *others]
