"""Layer 4: evaluates the changed files, and those that read something that has changed."""

from __future__ import annotations

import json
from contextlib import closing
from functools import partial
from typing import NamedTuple

from stratagraph.execution.interpreter import run_on_large_stack
from stratagraph.execution.jobs import Job, batched
from stratagraph.execution.shipping import Depot, Received, evaluate_shipped
from stratagraph.model.findings.tables import PARTITIONS
from stratagraph.rules.book import RuleChoice
from stratagraph.rules.tasks import (
    LOADED_PER_PACKED_BYTE,
    Evaluated,
    Evaluation,
    evaluate_batch,
    unresolved_file,
)
from stratagraph.scanning.frameworks import frameworks_in_use
from stratagraph.scanning.masked_texts import FactsAndMaskedTexts
from stratagraph.scanning.options import FEW_FILES
from stratagraph.scanning.partition_changes import PartitionChanges
from stratagraph.scanning.projects import Projects
from stratagraph.scanning.stored_catalog import StoredCatalog, load_catalog
from stratagraph.scanning.syntax import Syntax
from stratagraph.scanning.tools import Tools
from stratagraph.semantic import keys
from stratagraph.semantic.catalog import Catalog, folders_of
from stratagraph.semantic.changes import Edit, listing_changes
from stratagraph.store import records
from stratagraph.store.facts import FactReader
from stratagraph.store.reads import readers_by_key, save_reads, sort_reads
from stratagraph.store.segments import owners

BYTES_PER_TASK = 1_000_000
BYTES_WORTH_PROCESSES = 3_000_000
# Past this share of the files, finding out what changed costs more than it saves.
SHARE_WORTH_COMPARING = 0.25
ALWAYS_WORTH_COMPARING = 100
KEPT_PARTITIONS = ("unresolved", "method_sets", *PARTITIONS.values())


class Semantic(NamedTuple):
    evaluated: set[int]  # file numbers
    linked: list[tuple[set[int], set[int]]]  # for each batch, its files and those they link to
    rows: PartitionChanges


def evaluate_files(tools: Tools, projects: Projects, syntax: Syntax) -> Semantic:
    in_use, changed_families = frameworks_in_use(tools, projects, syntax)
    projects = projects._replace(unsettled_families=projects.unsettled_families | changed_families)
    with closing(FactReader(tools.writer.index)) as load:
        paths = sorted(run_on_large_stack(_dirty_paths, tools, projects, syntax, load))
    tools.reporter.begin("semantic", len(paths))
    numbers = {tools.files[path].number for path in paths}
    rows = PartitionChanges(tools.segments, tools.writer.is_new)
    linked = []
    known_names: dict[str, str] = json.loads(tools.writer.meta("unmasked") or "{}")
    names = dict(known_names)
    for partition in KEPT_PARTITIONS:
        rows.take_rows(partition, numbers | syntax.dropped)

    def write(evaluated: Evaluated) -> None:
        for partition, table in evaluated.tables.items():
            rows.put_rows(partition, table)
        if links := evaluated.tables.get("links"):
            linked.append(({number for number, _ in evaluated.reads}, owners(links["dst"])))
        names.update(evaluated.unmasked)
        save_reads(tools.writer, evaluated.reads)
        records.save_problems(tools.writer, "semantic", evaluated.problems)
        records.save_gaps(tools.writer, "semantic", evaluated.gaps)
        tools.reporter.advance(len(evaluated.reads))

    size = sum(tools.files[path].size for path in paths)
    task_bytes = tools.budget.task_bytes(BYTES_PER_TASK, size)
    batches = batched(paths, lambda path: tools.files[path].size + 200, task_bytes)
    is_large, memory = size > BYTES_WORTH_PROCESSES, size * LOADED_PER_PACKED_BYTE
    with closing(FactReader(tools.writer.index)) as load:
        catalog = tools.catalog
        may_use_workers = is_large or tools.engine.scheduler or tools.budget.limit
        if isinstance(catalog, StoredCatalog) and (may_use_workers or len(paths) > FEW_FILES):
            catalog = tools.state.catalog = load_catalog(tools.writer.connection)
        load_facts = load.stored if tools.engine.is_remote else load
        load_all = FactsAndMaskedTexts(load_facts, catalog, tools.source, known_names)
        evaluation = Evaluation(
            catalog, projects.layout, load_all, RuleChoice(projects.rules, in_use)
        )
        job = Job("semantic", evaluate_batch, evaluation, batches, write, is_large)._replace(
            memory=memory,
            neighbours_share=True,
            prepare=partial(evaluation.prepare, paths),
            give_up=partial(unresolved_file, catalog),
        )
        evaluation.packed_bytes = tools.budget.packed_bytes(tools.engine.processes(job))
        tools.engine.run(_shipped(job, evaluation) if tools.engine.is_remote and paths else job)
    # A workspace's files are evaluated again where their sources are not at hand.
    if projects.layout.built.repositories and names != known_names:
        tools.writer.set_meta(unmasked=json.dumps(load_all.still_of_use(names)))
    if tools.budget.is_tight_for(memory):
        evaluation.forget()
    sort_reads(tools.writer)
    return Semantic(numbers, linked, rows)


def _shipped(job: Job, evaluation: Evaluation) -> Job:
    depot = Depot(evaluation.catalog, evaluation.load, job.is_large)
    received = Received()
    evaluation.load, evaluation.announce = received, received.fetch
    return job._replace(function=evaluate_shipped, supply=depot.supply, answer=depot.answer)


def _dirty_paths(tools: Tools, projects: Projects, syntax: Syntax, load: FactReader) -> set[str]:
    """The changed files, and those whose last evaluation read something that has changed."""
    listings = tools.catalog.listings
    most = max(ALWAYS_WORTH_COMPARING, SHARE_WORTH_COMPARING * len(listings))
    if tools.writer.is_new or len(syntax.old_listings) > most:
        return set(listings)
    changed, edits = _folder_changes(tools.catalog, syntax), []
    if syntax.old_listings or projects.unsettled_families:
        changed.add(keys.ANYTHING)
    for path, old in syntax.old_listings.items():
        new = listings.get(path)
        changed |= listing_changes(old, new)
        if old and new and old.facts_key != new.facts_key:
            edits.append(Edit(path, load(old.facts_key), load(new.facts_key)))
    dirty = {path for path in syntax.old_listings if path in listings}
    if projects.unsettled_families:
        changed.add(keys.LAYOUT)
        dirty.update(
            p for p, each in listings.items() if each.family in projects.unsettled_families
        )
    readers = readers_by_key(tools.writer, changed.union(*(edit.keys for edit in edits)))
    own = {listings[path].number for path in dirty}
    found = {number for key in changed for number in readers.get(key, ())} | own
    for edit in edits:
        for key in edit.keys.keys() & readers.keys():
            if not readers[key] <= found and edit.changes(key):
                found |= readers[key]
    return dirty.union(records.source_paths(tools.writer.connection, found - own).values())


def _folder_changes(catalog: Catalog, syntax: Syntax) -> set[int]:
    """The folders that have got their first source file of a family, or lost their last."""
    gained: dict[tuple[str, str], int] = {}
    for path, old in syntax.old_listings.items():
        new = catalog.listings.get(path)
        if (listing := old or new) and not (old and new):
            for folder in folders_of(path):
                place = (listing.family, folder)
                gained[place] = gained.get(place, 0) + (1 if new else -1)
    return {
        keys.file_key(folder)
        for (family, folder), count in gained.items()
        if catalog.files_under(family, folder) in (0, count)
    }
