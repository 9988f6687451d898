"""As `callers`, but with `strata watch` running for the index."""

import os
import subprocess
import time
from contextlib import contextmanager

from stratagraph_jobs.resident.client import socket_path

from ..process import BenchmarkError
from . import callers

START_SECONDS = 600
SETTLING_SECONDS = 3


def run(bench):
    bench.index()
    with watching(bench.strata):
        yield from callers.run(bench)


@contextmanager
def watching(strata):
    command = [strata.executable, "watch", "--root", strata.root]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watcher:
        try:
            deadline = time.monotonic() + START_SECONDS
            watcher.stdout.readline()  # after its first look at every file
            while not os.path.exists(socket_path(str(strata.root / ".strata"))):
                if watcher.poll() is not None or time.monotonic() > deadline:
                    raise BenchmarkError("the watcher did not start")
                time.sleep(0.1)
            time.sleep(SETTLING_SECONDS)
            yield
        finally:
            watcher.kill()
