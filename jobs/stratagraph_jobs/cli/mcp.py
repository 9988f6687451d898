"""`strata mcp`."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import click

from stratagraph.errors import MissingExtra, StrataError
from stratagraph.execution.interpreter import collector_paused
from stratagraph.indexing.location import locate
from stratagraph_jobs.mcp.clients import CLIENTS, setting
from stratagraph_jobs.mcp.roots import Roots
from stratagraph_jobs.nightly.output import is_nightly

DEFAULT_PORT = 8765


@click.command()
@click.option(
    "--root",
    "roots",
    metavar="DIR",
    multiple=True,
    help="A repository, or a folder of them. May be repeated. [default: the nearest repository]",
)
@click.option(
    "--index",
    metavar="DIR",
    help="The first root's index, or a nightly one. [default: ROOT/.strata]",
)
@click.option("--http", is_flag=True, help="Serve streamable HTTP instead of stdio.")
@click.option("--host", help="Other than loopback, needs STRATA_MCP_TOKEN. [default: 127.0.0.1]")
@click.option(
    "--port", type=click.IntRange(0, 65535), help=f"0 picks a free one. [default: {DEFAULT_PORT}]"
)
@click.option("--json", "as_json", is_flag=True, help="Announce the URL as JSON.")
@click.option(
    "--setup",
    type=click.Choice(["all", *CLIENTS]),
    is_flag=False,
    flag_value="all",
    metavar="[CLIENT]",
    help=f"Only print the setting for {', '.join(CLIENTS)}, or for all.",
)
def mcp(
    roots: tuple[str, ...],
    index: str | None,
    http: bool,
    host: str | None,
    port: int | None,
    as_json: bool,
    setup: str | None,
) -> None:
    """Serve the graph to coding agents, over the Model Context Protocol."""
    if find_spec("mcp") is None:
        raise MissingExtra.named("mcp")
    if not http and (host is not None or port is not None):
        raise click.UsageError("--host and --port need --http")
    if index and not roots and is_nightly(Path(index).resolve()):
        allowed = Roots.of_nightly(Path(index).resolve())
    else:
        roots = roots or (_nearest_repository(),)
        allowed = Roots(roots, index)
    if setup:
        _print_settings(setup, roots, index)
        return
    with collector_paused():  # the SDK builds hundreds of models as it is imported
        from stratagraph_jobs.mcp.server import over_stdio, serve

    if http:
        from stratagraph_jobs.mcp.http import Http

        transport = Http(host or "127.0.0.1", DEFAULT_PORT if port is None else port)
        url = transport.url
        click.echo(json.dumps({"url": url}) if as_json else f"serving {url}", err=True)
        serve(allowed, transport)
    else:
        serve(allowed, over_stdio())


def _print_settings(client: str, roots: Sequence[str], index: str | None) -> None:
    """For one client, standard output holds the setting alone, to be piped or pasted."""
    options = [word for root in roots for word in ("--root", os.path.abspath(root))]
    if index:
        options += ["--index", os.path.abspath(index)]
    if client != "all":
        place, text = setting(client, options)
        click.echo(f"{place}:", err=True)
        click.echo(text)
        return
    settings = [(each, *setting(each, options)) for each in CLIENTS]
    click.echo("\n\n".join(f"For {each}, {place}:\n{text}" for each, place, text in settings))


def _nearest_repository() -> str:
    root = locate().root
    # Some clients start their servers there, and nobody has meant to hand it all over.
    if Path.home().resolve().is_relative_to(root):
        raise StrataError(f"the server was started in {root}: say what it may read with --root")
    return str(root)
