"""In one process: the time from a saved edit to an answer that holds it. No peer takes part."""

import time
from contextlib import closing
from statistics import median, quantiles

import stratagraph
from scanning.indexes import indexer
from stratagraph_jobs.watcher import Watcher

from ..bench import Result
from ..process import BenchmarkError
from ..sources import Sources

EDITS_PER_RUN = 100


def run(bench):
    sources = Sources(bench.repository)
    bench.strata.update()
    index = stratagraph.open(bench.repository.root, fresh=False)
    watcher = Watcher(indexer(bench.repository.root))
    cases = {
        "the change is looked for": lambda path: index.refresh(),
        "the changed file is named": lambda path: index.refresh([path]),
        "a watcher catches up": lambda path: watcher.catch_up(),
    }

    def milliseconds_to_answer(refresh):
        path, name = sources.add_function()
        started, cpu_before = time.perf_counter(), time.process_time()
        refresh(path)
        found = index.find(name)
        elapsed, cpu = time.perf_counter() - started, time.process_time() - cpu_before
        if not found:
            raise BenchmarkError(f"{name} was added to {path}, but not found")
        return elapsed * 1000, cpu * 1000

    with closing(watcher):
        for case, refresh in cases.items():
            milliseconds_to_answer(refresh)  # The first edit pays for the imports.
            trials = [milliseconds_to_answer(refresh) for _ in range(EDITS_PER_RUN * bench.runs)]
            figures = {}
            for clock, times in zip(("wall", "CPU"), zip(*trials, strict=True), strict=True):
                figures[f"median, {clock} ms"] = median(times)
                cuts = quantiles(times, n=100, method="inclusive")
                figures[f"99th percentile, {clock} ms"] = cuts[-1]
            yield Result(case, figures)
