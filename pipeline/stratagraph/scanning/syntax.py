"""Layer 3: parses the content that is not in the cache, and writes the symbols of changed files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from importlib import import_module
from typing import NamedTuple

from stratagraph.code_version import code_version
from stratagraph.execution.budget import TREE_BYTES_PER_BYTE
from stratagraph.execution.jobs import Job, batched
from stratagraph.model.languages import DOCUMENTS, Language, language_of
from stratagraph.model.partitions import columns_of
from stratagraph.model.rows import scope_id
from stratagraph.physical.content import without_content
from stratagraph.physical.source import MAX_PARSED_BYTES
from stratagraph.projects.layout import Layout
from stratagraph.scanning.held_source import HeldSource
from stratagraph.scanning.partition_changes import PartitionChanges
from stratagraph.scanning.physical import FileChanges, record_contents
from stratagraph.scanning.projects import Projects
from stratagraph.scanning.tools import Tools
from stratagraph.semantic.catalog import published_by
from stratagraph.semantic.world import library_facts
from stratagraph.store import records
from stratagraph.store.facts import FactCache
from stratagraph.store.reads import forget_reads
from stratagraph.store.records import FileRecord
from stratagraph.syntax.listing import Listing
from stratagraph.syntax.literals import literal_query
from stratagraph.syntax.symbols import Placement
from stratagraph.syntax.tasks import (
    Parse,
    Parsed,
    parse_batch,
    read_data,
    unparsed_file,
)

BYTES_PER_TASK = 500_000
BYTES_WORTH_PROCESSES = 1_500_000
MINIFIED = (".min.js", "-min.js", ".min.mjs", ".min.cjs")
RETRIES = 4


class Syntax(NamedTuple):
    old_listings: dict[str, Listing | None]  # what each file declared before, if that was replaced
    dropped: set[int]  # the numbers of files that are no longer source
    parsed: int  # how many files were not in the cache
    rows: PartitionChanges
    saved_again: set[str]  # files that changed between being hashed and being read


def parse_files(tools: Tools, files: FileChanges, projects: Projects) -> Syntax:
    replaced = files.changed | projects.moved  # a symbol's node names its project
    tools.reporter.begin("syntax", sum(language_of(path) is not None for path in replaced))
    with closing(FactCache(tools.writer.index)) as cache:
        if tools.writer.is_new:
            cache.start_over(code_version())
        else:
            in_use = partial(records.uses_facts, tools.writer.connection)
            cache.trim(len(tools.catalog.listings), in_use)
        parsing = _Parsing(tools, projects.layout, cache, files.held)
        known = [tools.files[path] for path in replaced - files.added]
        parsing.rows.take_rows("symbols", {f.number for f in (*known, *files.removed.values())})
        parsing.drop(files.removed.values())
        saved_again = _parse_until_still(tools, parsing, sorted(replaced))
        cache.release(old.facts_key for old in parsing.old_listings.values() if old)
        cache.commit()
    return Syntax(parsing.old_listings, parsing.dropped, parsing.parsed, parsing.rows, saved_again)


def _parse_until_still(tools: Tools, parsing: _Parsing, paths: list[str]) -> set[str]:
    """Tries again each file that was saved after it was hashed, and returns those files."""
    saved_again: set[str] = set()
    paths = parsing.parse(paths)
    for _ in range(RETRIES):
        if paths:
            saved_again |= record_contents(tools, tools.source.measure(paths))
            paths = parsing.parse(paths)
    if paths:  # their stamps are out of date too, so the next scan looks at them again
        unread = [without_content(path, "it kept changing while read") for path in paths]
        saved_again |= record_contents(tools, unread)
        parsing.parse(paths)
    return saved_again


class _Parsing:
    """Parses files, and puts their symbols in place of the old ones in the index."""

    def __init__(self, tools: Tools, layout: Layout, cache: FactCache, held: HeldSource) -> None:
        self._tools, self._layout, self._cache, self._held = tools, layout, cache, held
        self.rows = PartitionChanges(tools.segments, tools.writer.is_new)
        self.old_listings: dict[str, Listing | None] = {}
        self.dropped: set[int] = set()
        self.parsed = 0

    def parse(self, paths: list[str]) -> list[str]:
        """Returns the files that changed after they were hashed."""
        tools, cache, plan = self._tools, self._cache, self._plan(paths)
        changed_again: list[str] = []
        read, is_remote = self._held.read, tools.engine.is_remote
        unparsed = {item.facts_key: item for item in plan if not cache.has(item.facts_key)}

        def supplied(item: Parse) -> Parse:
            if item.facts_key not in unparsed and (packed := cache.get(item.facts_key)):
                return item._replace(packed=packed)
            return item._replace(data=read_data(read, item)) if is_remote else item

        def write(parsed: Parsed) -> None:
            self._write(parsed)
            changed_again.extend(parsed.changed_again)

        sizes = [item.content.size for item in unparsed.values()]
        task_bytes = tools.budget.task_bytes(BYTES_PER_TASK, sum(sizes))
        batches = batched(plan, lambda item: item.content.size + 200 * len(item.files), task_bytes)
        job = Job(
            "syntax",
            parse_batch,
            None if is_remote else read,
            batches,
            write,
            is_large=sum(sizes) > BYTES_WORTH_PROCESSES,
            memory=TREE_BYTES_PER_BYTE * max(sizes, default=0),
            may_crash=bool(unparsed) and not tools.is_repeat,
            in_order=True,
            supply=lambda batch: list(map(supplied, batch)),
            prepare=partial(_load_parsers, unparsed.values()),
            give_up=unparsed_file,
        )
        tools.engine.run(job)
        self._held.release()
        return changed_again

    def drop(self, files: Iterable[FileRecord]) -> None:
        """Takes out the symbols of files that are gone, or can no longer be read."""
        tools, files = self._tools, list(files)
        listed = [old for file in files if (old := tools.catalog.listings.get(file.path))]
        records.forget_sources(tools.writer, files)
        for old in listed:
            self.old_listings.setdefault(old.path, old)
            tools.catalog.drop(old.path)
        numbers = {old.number for old in listed}
        self.dropped |= numbers
        forget_reads(tools.writer, numbers)
        tools.graph.remove_symbols(numbers)

    def _plan(self, paths: list[str]) -> list[Parse]:
        """One item for each distinct content. Files that cannot be parsed are listed instead."""
        tools = self._tools
        plan: dict[str, Parse] = {}
        unread: dict[FileRecord, str | None] = {}
        for path in paths:
            file, language = tools.files[path], language_of(path)
            if language is None:
                continue
            if file.sha256 is None or _refusal(file):
                unread[file] = _refusal(file) if file.sha256 else None
                continue
            key = f"{file.sha256[:32]} {language.id} {code_version()}"
            if key not in plan:
                plan[key] = Parse(key, file.content, language, [])
            project = self._layout.project_of(path, language.project_family)
            scope = scope_id(language.family, project.manifest if project else "")
            owner = self._layout.owner_of(path, language.project_family)
            plan[key].files.append(
                Placement(path, file.number, owner.name if owner else None, scope)
            )
        self.drop(unread)
        problems = {file.path: why for file, why in unread.items()}
        records.save_problems(tools.writer, "syntax", problems)
        if unread:
            tools.reporter.advance(len(unread))
        return list(plan.values())

    def _write(self, parsed: Parsed) -> None:
        tools, listings = self._tools, parsed.listings
        self._cache.put(parsed.facts)
        numbers = [each.number for each in listings]
        tools.graph.replace_file_nodes(numbers, columns_of(parsed.nodes), parsed.templates)
        self.rows.put_rows("symbols", parsed.symbols)
        for listing in listings:
            self.old_listings.setdefault(listing.path, tools.catalog.listings.get(listing.path))
        spaces = [(each.number, name) for each in listings for name in published_by(each)]
        records.save_listings(tools.writer, listings, spaces)
        records.save_problems(tools.writer, "syntax", parsed.problems)
        records.save_gaps(tools.writer, "syntax", parsed.gaps)
        for listing in listings:
            tools.catalog.put(listing)
        new = {key for key, _ in parsed.facts}
        self.parsed += sum(listing.facts_key in new for listing in listings)
        tools.reporter.advance(len(listings))


def _load_parsers(items: Iterable[Parse]) -> None:
    """Once, before the workers are forked. Lowering the stubs, which layer 4 needs anyway, also
    compiles the patterns that every worker would.
    """
    sizes = Counter[Language]()
    for item in items:
        sizes[item.language._replace(stem="")] += item.content.size
    for language, size in sizes.items():
        import_module(f"{language.package}.lower")
        library_facts(language, "builtins")
        if size > BYTES_WORTH_PROCESSES and language.family != DOCUMENTS:
            literal_query(language.grammar)


def _refusal(file: FileRecord) -> str | None:
    if file.size > MAX_PARSED_BYTES:
        return f"not parsed: larger than the limit of {MAX_PARSED_BYTES >> 20} MiB"
    return "not parsed: minified" if file.path.endswith(MINIFIED) else None
