"""A monorepo of 5,000 source files or more, and one of ten times as many. No peer takes part."""

import shutil
import sqlite3
from contextlib import closing

from stratagraph.model.languages import language_of

from ..bench import Result
from ..monorepo import add_copies
from ..process import BenchmarkError
from ..sources import Sources
from ..tools import Strata
from .resident import watching
from .schedulers import digest

SMALL_SOURCE_FILES = 5000
FACTOR = 10
MEMORY_LIMIT = "4GB"
TIGHT_LIMIT_MB = 500
RESIDENT_RUNS = 5


class FirstCopy:
    """As much of a repository as `Sources` needs."""

    def __init__(self, root):
        self.root = root / "copy0"

    def files(self):
        return sorted(path for path in self.root.rglob("*") if path.is_file())


def run(bench):
    files, root = bench.repository.files(), bench.scratch / "monorepo"
    copies = copies_in_small(bench)
    strata, small = Strata(bench.strata.executable, root), None
    try:
        for numbers in (range(copies), range(copies, FACTOR * copies)):
            add_copies(files, bench.repository.root, root, numbers)
            shutil.rmtree(root / ".strata", ignore_errors=True)
            figures = strata.run("scan", "--memory-limit", MEMORY_LIMIT).figures
            size = f"{source_files(strata):,} source files"
            index = sum(path.stat().st_size for path in (root / ".strata").rglob("*"))
            ratios = {f"{m}, over the small one's": figures[m] / small[m] for m in small or ()}
            yield Result(f"{size}: full index", figures | ratios | {"index MB": index / 1e6})
            if small is None:
                yield Result(f"{size}: within {TIGHT_LIMIT_MB} MB", tight_scan(strata))
            small = figures
            for case, measured in small_steps(strata):
                yield Result(f"{size}: {case}", measured.figures)
    finally:
        shutil.rmtree(root, ignore_errors=True)


def copies_in_small(bench):
    bench.strata.update()
    return -(-SMALL_SOURCE_FILES // source_files(bench.strata))


def tight_scan(strata):
    expected = digest(strata.root)
    shutil.rmtree(strata.root / ".strata")
    figures = strata.run("scan", "--memory-limit", f"{TIGHT_LIMIT_MB}MB").figures
    if figures["peak MB"] > TIGHT_LIMIT_MB or digest(strata.root) != expected:
        raise BenchmarkError(f"the limit was passed, or the graph differs: {figures}")
    return figures


def small_steps(strata):
    sources = Sources(FirstCopy(strata.root))
    sources.add_function()
    strata.update()  # Compiles what an increment imports.
    yield "no change", strata.update()
    _, name = sources.add_function()
    yield "a function added", strata.update()
    yield "its callers", strata.callers(name)
    with watching(strata):
        runs = [strata.callers(name) for _ in range(RESIDENT_RUNS)]
    yield "its callers, beside a watcher", sorted(runs, key=wall_seconds)[RESIDENT_RUNS // 2]


def wall_seconds(run):
    return run.figures["wall s"]


def source_files(strata):
    """Those that strata indexes, without manifests, settings and other documents."""
    with closing(sqlite3.connect(strata.root / ".strata/graph.db")) as graph:
        paths = graph.execute("SELECT path FROM nodes WHERE kind = 'File'").fetchall()
    languages = [language_of(path) for (path,) in paths]
    count = sum(each is not None and each.family != "documents" for each in languages)
    if not count:
        raise BenchmarkError("there is no source file")
    return count
