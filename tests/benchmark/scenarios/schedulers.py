"""A first index on each scheduler, which must all give one graph. No peer takes part."""

import shutil
import subprocess
from contextlib import closing, contextmanager
from hashlib import sha256

import psutil

from stratagraph.store.database import open_reader

from ..bench import Result
from ..process import BenchmarkError


def run(bench):
    graphs = set()
    with local_cluster(bench.strata) as (_, address):
        for scheduler in ("synchronous", "processes", address):
            shutil.rmtree(bench.strata.root / ".strata", ignore_errors=True)
            figures = bench.strata.run("scan", "--scheduler", scheduler).figures
            graphs.add(digest(bench.strata.root))
            if len(graphs) > 1:
                raise BenchmarkError(f"{scheduler} gave another graph")
            yield Result(
                "a cluster (the scanner only)" if scheduler == address else scheduler, figures
            )


@contextmanager
def local_cluster(strata, *options):
    """Its process, which is the scheduler, and its address."""
    command = [strata.executable, "cluster", "--port", "0", "--dashboard-port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as cluster:
        try:
            yield psutil.Process(cluster.pid), cluster.stdout.readline().split()[-1]
        finally:
            cluster.terminate()


def digest(root):
    """Of the graph. Every first scan of the same files gives the same ids."""
    hashed = sha256()
    with closing(open_reader(root / ".strata")) as graph:
        for query in ("nodes ORDER BY id", "edges ORDER BY src, kind, dst, props"):
            for row in graph.execute(f"SELECT * FROM {query}"):
                hashed.update(ascii(row).encode())
    return hashed.hexdigest()
