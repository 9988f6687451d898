"""The `strata` command."""

from __future__ import annotations

import codecs
import io
import sys

import click

from stratagraph.execution import interpreter
from stratagraph_jobs.cli.group import MODULE_OF, Commands

# pyarrow and DuckDB import NumPy and pandas wherever those are installed, which takes longer than
# a small scan. These commands alone need them.
_NEED_NUMPY = ("search", "embed", "mcp", "watch", "cluster")
# Dask and pyarrow load these if they can, for notebooks and for cloud storage.
_WIDGETS = "dask.widgets.widgets"
_CLOUD_STORAGE = ("pyarrow._azurefs", "pyarrow._gcsfs", "pyarrow._hdfs", "pyarrow._s3fs")
_SERVERS = ("watch", "mcp", "nightly", "cluster", "push")


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="stratagraph")
def strata() -> None:
    """One graph of a repository's files, projects, symbols, calls, endpoints, tables and topics."""


def is_query(name: str) -> bool:
    """Whether the command only asks the graph, so that a resident process may run it instead."""
    from stratagraph_jobs.cli.common import QueryCommand

    is_candidate = MODULE_OF.get(name) not in (None, *_SERVERS) and name != "embed"
    return is_candidate and isinstance(
        strata.get_command(click.Context(strata), name), QueryCommand
    )


def writes_utf8() -> bool:
    return codecs.lookup(getattr(sys.stdout, "encoding", None) or "utf-8").name == "utf-8"


def main() -> None:
    command, arguments = next(iter(sys.argv[1:]), ""), sys.argv[2:]
    uses_cluster = any(":" in argument for argument in arguments) and any(
        argument.startswith("--scheduler") for argument in arguments
    )
    if command in MODULE_OF and command not in _NEED_NUMPY and not uses_cluster:
        interpreter.hide_modules((*interpreter.ARRAY_LIBRARIES, _WIDGETS))
        if command != "nightly" and not any("://" in argument for argument in arguments):
            interpreter.hide_modules(_CLOUD_STORAGE)
    if MODULE_OF.get(command) not in _SERVERS and command != "embed":
        interpreter.stop_collector()
    interpreter.skip_collection_at_exit()
    if isinstance(sys.stdout, io.TextIOWrapper) and not writes_utf8():
        # A pipe on Windows is often cp1252, which cannot spell most names.
        sys.stdout.reconfigure(errors="backslashreplace")
    strata()
