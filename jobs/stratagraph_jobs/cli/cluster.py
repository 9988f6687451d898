"""`strata cluster`."""

from __future__ import annotations

import logging
import os
import signal
import threading
from contextlib import suppress
from importlib.util import find_spec

import click

from stratagraph.errors import StrataError
from stratagraph_jobs.cli.engine import byte_size

LOOPBACK = "127.0.0.1"
PORT = click.IntRange(0, 65535)
# As in cluster/dask/dask.yaml, which gives the reasons.
DASK_SETTINGS = {
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.system-monitor.interval": "2s",
    "distributed.admin.tick.interval": "500ms",
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.scheduler.work-stealing": False,
    "distributed.worker.memory.monitor-interval": "2s",
    "distributed.worker.profile.enabled": False,
}


@click.command(context_settings={"show_default": True})
@click.option("--workers", type=click.IntRange(1), help="[default: one a core]")
@click.option("--memory-limit", metavar="SIZE", callback=byte_size, help="Of each worker.")
@click.option("--port", type=PORT, default=8786, help="The scheduler's. 0 takes a free one.")
@click.option("--dashboard-port", type=PORT, default=8787)
def cluster(workers: int | None, memory_limit: int | None, port: int, dashboard_port: int) -> None:
    """Run a Dask cluster on this machine's loopback address, until Ctrl-C."""
    import dask.config
    from dask.system import CPU_COUNT
    from distributed import LocalCluster

    # Or each process that Dask starts would import from the current folder, often a repository.
    os.environ["PYTHONSAFEPATH"] = "1"
    dask.config.set(DASK_SETTINGS)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        running = LocalCluster(
            n_workers=workers or CPU_COUNT,
            threads_per_worker=1,
            memory_limit=memory_limit or "auto",
            host=LOOPBACK,
            scheduler_port=port,
            dashboard_address=f"{LOOPBACK}:{dashboard_port}",
            silence_logs=logging.ERROR,
        )
    except (OSError, RuntimeError) as error:
        cause = error
        while isinstance(cause.__cause__, OSError | RuntimeError):
            cause = cause.__cause__
        raise StrataError(f"cannot start a cluster on port {port}: {cause}") from None
    with running, suppress(KeyboardInterrupt):
        click.echo(f"strata scan --scheduler {running.scheduler_address}")
        shown = running.dashboard_link if find_spec("bokeh") else "needs `pip install bokeh`"
        click.echo(f"dashboard: {shown}")
        threading.Event().wait()
