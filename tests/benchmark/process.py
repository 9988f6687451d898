"""Measure a command together with every process that it starts. Linux only."""

import ctypes
import os
import resource
import shlex
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import psutil

PR_SET_CHILD_SUBREAPER = 36
ORPHAN_GRACE_SECONDS = 5
LONGEST_SAMPLE_GAP_SECONDS = 0.1


class BenchmarkError(Exception):
    """A tool failed, or did not do the work that was timed."""


class Run(NamedTuple):
    output: str
    figures: dict[str, float]


def measure(command, env=None, statuses=(0,)):
    """Run a command to its end. Processes that were running before are left out, and alone."""
    command = [str(part) for part in command]
    env = {**os.environ, **(env or {})}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    adopt_orphans()
    earlier = set(psutil.Process().children())
    finished = threading.Event()
    # Files, since a pipe would stay open for as long as a worker outlives the command.
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8") as output,
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors,
        ThreadPoolExecutor(1) as sampler,
    ):
        cpu_before, started = reaped_cpu_seconds(), time.perf_counter()
        process = subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
        )
        peak = sampler.submit(peak_memory, earlier, finished)
        try:
            status = process.wait()
            wall = time.perf_counter() - started
        finally:
            reap(earlier)
            finished.set()
        cpu = reaped_cpu_seconds() - cpu_before
        output.seek(0)
        errors.seek(0)
        if status not in statuses:
            raise BenchmarkError(f"{shlex.join(command)} gave {status}:\n{errors.read()[-2000:]}")
        return Run(output.read(), {"CPU s": cpu, "wall s": wall, "peak MB": peak.result() / 1e6})


def adopt_orphans():
    """A worker that its parent never waits for becomes our child, so its CPU time reaches us."""
    on, unused = ctypes.c_ulong(1), ctypes.c_ulong(0)
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, on, unused, unused, unused):
        raise OSError(ctypes.get_errno(), "cannot adopt orphaned processes")


def reaped_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def reap(earlier):
    while orphans := set(psutil.Process().children()) - earlier:
        _, alive = psutil.wait_procs(orphans, ORPHAN_GRACE_SECONDS)
        for orphan in alive:
            orphan.kill()


def peak_memory(earlier, finished):
    """The highest sum of proportional set sizes, in which a shared page counts once."""
    peak, gap = 0, 0.005  # Dense at first, for commands that are soon over.
    while not finished.wait(gap):
        total = 0
        for child in set(psutil.Process().children()) - earlier:
            with suppress(psutil.Error):
                total += sum(map(proportional_size, [child, *child.children(recursive=True)]))
        peak = max(peak, total)
        gap = min(gap * 1.2, LONGEST_SAMPLE_GAP_SECONDS)
    return peak


def proportional_size(process):
    try:
        return process.memory_full_info().pss
    except psutil.Error:  # It has just ended.
        return 0
