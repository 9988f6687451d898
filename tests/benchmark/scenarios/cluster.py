"""Who spends the CPU time of a first scan of 50,000 source files, on a cluster of one worker and
on one of eight. All run on this machine, so wall time says nothing. No peer takes part.
"""

import shutil

from ..bench import Result
from ..monorepo import add_copies
from ..process import BenchmarkError
from ..tools import Strata
from .scale import FACTOR, copies_in_small, source_files
from .schedulers import digest, local_cluster

WORKERS = (1, 8)
WORKER_MEMORY = "2GB"


def run(bench):
    root, copies = bench.scratch / "monorepo", FACTOR * copies_in_small(bench)
    strata, graphs, alone = Strata(bench.strata.executable, root), set(), None
    try:
        add_copies(bench.repository.files(), bench.repository.root, root, range(copies))
        for workers in WORKERS:
            figures = first_scan(strata, workers)
            graphs.add(digest(root))
            if len(graphs) > 1:
                raise BenchmarkError(f"{workers} workers gave another graph")
            alone = alone or figures["workers' CPU s"]
            figures["workers' CPU, over one's"] = figures["workers' CPU s"] / alone
            yield Result(f"{source_files(strata):,} source files, cluster of {workers}", figures)
    finally:
        shutil.rmtree(root, ignore_errors=True)


def first_scan(strata, workers):
    shutil.rmtree(strata.root / ".strata", ignore_errors=True)
    options = ("--workers", str(workers), "--memory-limit", WORKER_MEMORY)
    with local_cluster(strata, *options) as (scheduler, address):
        before = cpu_seconds(scheduler)
        scanner = strata.run("scan", "--scheduler", address).figures
        scheduling, working = (b - a for a, b in zip(before, cpu_seconds(scheduler), strict=True))
    return {
        "scanner's CPU s": scanner["CPU s"],
        "scheduler's CPU s": scheduling,
        "workers' CPU s": working,
        "scanner's share": scanner["CPU s"] / (scanner["CPU s"] + scheduling + working),
        "scanner's peak MB": scanner["peak MB"],
    }


def cpu_seconds(scheduler):
    """The scheduler's, and that of every process below it, with those that have ended."""
    below = sum(sum(each.cpu_times()[:4]) for each in scheduler.children(recursive=True))
    return sum(scheduler.cpu_times()[:2]), below
