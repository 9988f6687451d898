"""Layer 4's task: a batch of files in; their pending edges, and what each has read, out."""

from __future__ import annotations

import gc
from array import array
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa

from stratagraph.errors import StrataError, debugging
from stratagraph.model.findings.base import Finding
from stratagraph.model.findings.tables import FindingRows
from stratagraph.model.gaps import Gap, collecting_gaps
from stratagraph.model.ids import file_number
from stratagraph.model.partitions import table_of
from stratagraph.projects.layout import Layout
from stratagraph.rules.book import RuleBook, RuleChoice
from stratagraph.rules.examine import applied, examine
from stratagraph.rules.registry import Matcher
from stratagraph.semantic.catalog import Catalog
from stratagraph.semantic.links import Links, link_file
from stratagraph.semantic.memory import OverBudget
from stratagraph.semantic.unmasking import with_names
from stratagraph.semantic.values.tracing import Tracer
from stratagraph.semantic.world import World

LOADED_PER_PACKED_BYTE = 24  # with what is remembered of the facts
DEFAULT_PACKED_BYTES = 32 * 1024 * 1024


class Evaluation:
    """What all tasks of one scan share. Each worker makes its own World from it."""

    def __init__(
        self,
        catalog: Catalog,
        layout: Layout,
        load: Callable[[str], bytes],
        rules: RuleChoice,
    ) -> None:
        self.catalog, self.layout, self.load, self.rules = catalog, layout, load, rules
        self.announce: Callable[[list[str]], None] | None = None  # as for `World`
        self.packed_bytes = DEFAULT_PACKED_BYTES
        self._tracer: Tracer | None = None

    @cached_property
    def book(self) -> RuleBook:
        return RuleBook(self.rules)

    def __getstate__(self) -> dict[str, Any]:
        """Another process loads the rules for itself."""
        return {name: value for name, value in vars(self).items() if name != "book"}

    def prepare(self, paths: Sequence[str]) -> None:
        """Load the code and the catalog's indexes that those files need, to share with workers."""
        world = self.tracer().world
        for family in {self.catalog.listings[path].family for path in paths}:
            world.library(world.resolver(family).language, "builtins")
            self.book.of(family)
            self.catalog.published(family, "")
        self._tracer = None

    def shapes_of(self, findings: list[Finding]) -> list[Finding]:
        if not any(each.domain in ("http", "messages") for each in findings):
            return []
        from stratagraph.rules.shapes.finder import finder_of

        assert self._tracer is not None
        return applied(Matcher(finder_of(self._tracer).wires, name="for shapes"), findings)

    def forget(self) -> None:
        self._tracer = None
        gc.collect()

    def tracer(self) -> Tracer:
        if self._tracer is not None and self._tracer.world.loaded_bytes > self.packed_bytes:
            self._tracer.world.forget()
            gc.collect()
        if self._tracer is None:
            world = World(self.catalog, self.layout, self.load, self.announce)
            self._tracer = Tracer(world, self.book)
        return self._tracer


class Evaluated(NamedTuple):
    tables: dict[str, pa.Table]
    reads: list[tuple[int, bytes]]
    problems: dict[str, str | None]
    gaps: dict[str, list[Gap]]
    unmasked: dict[str, str]  # as `World.unmasked`


def evaluate_batch(evaluation: Evaluation, paths: Sequence[str]) -> Evaluated:
    rows, findings = Links(), FindingRows()
    evaluated = Evaluated({}, [], {}, {}, {})
    for path in paths:
        _evaluate_file(evaluation, path, rows, findings, evaluated)
    evaluated.tables.update(findings.tables())
    evaluated.tables.update({name: table_of(name, flat) for name, flat in vars(rows).items()})
    return evaluated


def _evaluate_file(
    evaluation: Evaluation, path: str, rows: Links, findings: FindingRows, evaluated: Evaluated
) -> None:
    tracer = evaluation.tracer()
    world = tracer.world
    world.memory.start_file()
    unit = world.unit(path)
    assert unit is not None
    evaluated.problems[path] = None
    found: list[Finding] = []
    starts = [len(flat) for flat in vars(rows).values()]
    try:
        with collecting_gaps(world.memory.note):
            rules = evaluation.book.of(unit.language.family)
            link_file(world.resolver_of(unit.language), unit, rows)
            for finding in with_names(world, examine(tracer, unit, rules)):
                found.append(findings.checked(finding))
            if found:
                found += with_names(world, evaluation.shapes_of(found))
    except OverBudget as error:
        found.clear()
        # How far it came depends on what other files had left in memory, so nothing is kept.
        for flat, start in zip(vars(rows).values(), starts, strict=True):
            del flat[start:]
        evaluated.problems[path] = str(error)
    except StrataError:
        raise
    except RecursionError:
        evaluated.problems[path] = "partly resolved: nested too deeply"
    except Exception as error:  # one file must not stop a scan
        if debugging():
            raise
        evaluated.problems[path] = f"partly resolved: internal error ({type(error).__name__})"
    for finding in found:
        findings.add(unit.id, finding)
    evaluated.unmasked.update(world.unmasked)
    world.unmasked.clear()
    evaluated.gaps[path] = world.memory.take_gaps()
    evaluated.reads.append((file_number(unit.id), array("I", world.memory.reads).tobytes()))


def unresolved_file(catalog: Catalog, path: str) -> Evaluated:
    """For a file that crashes its worker."""
    reads = [(catalog.listings[path].number, b"")]
    problem = "not resolved: it crashes its worker, or needs too much memory"
    return Evaluated({}, reads, {path: problem}, {path: []}, {})
