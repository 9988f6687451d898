"""A warm MCP server, as the SDK's client sees it over stdio: queries, and an edit then a query."""

import asyncio
import os
import random
import re
import time
from statistics import median, quantiles

from mcp import Client, StdioServerParameters

import stratagraph

from ..bench import Result
from ..process import BenchmarkError
from ..sources import Sources
from .queries import CYPHER, FUNCTIONS, SAMPLED_FUNCTIONS, most_called

EDITS = 10
REPEATS = 3
VIEWS = ("overview", "parts", "endpoints", "requests", "topics", "dependencies", "coverage")


def run(bench):
    bench.strata.update()
    yield from asyncio.run(measure(bench))


async def measure(bench):
    root = bench.repository.root
    index = stratagraph.open(root)
    keys = [key for (key,) in index.sql(FUNCTIONS, limit=None).rows]
    keys = random.Random(0).sample(keys, min(len(keys), SAMPLED_FUNCTIONS))
    phrases = [f"where do we {words_of(key)}" for key in keys]
    server = StdioServerParameters(
        command=str(bench.strata.executable),
        args=["mcp", "--root", str(root)],
        env=dict(os.environ),
    )
    results = []
    async with Client(server) as client:
        # A search comes first, as it waits for the text index to be built.
        for tool, argument, values in (
            ("search", "query", phrases),
            ("callers", "name", keys),
            ("source", "name", keys),
            ("impact", "name", keys),
        ):
            first = await timed(client, tool, {argument: values[0]})
            results.append(Result(f"{tool}, the server's first", {"ms": first}))
            times = [await timed(client, tool, {argument: value}) for value in values]
            results.append(Result(f"{tool}, warm", spread(times)))
        for case, (tool, arguments) in single_calls(keys[0], most_called(index)).items():
            first, *later = [await timed(client, tool, arguments) for _ in range(1 + REPEATS)]
            results.append(Result(case, {"first, ms": first, "later, median ms": median(later)}))
        sources, times = Sources(bench.repository), []
        for _ in range(1 + EDITS):
            _, name = sources.add_function()
            times.append(await timed(client, "callers", {"name": name}))
        results.append(Result("callers of a function just added", spread(times[1:])))
    return results


def single_calls(typical, busiest):
    """A tool and its arguments, by the name of the case."""
    return {
        "references": ("callers", {"name": typical, "references": True}),
        "references, most called": ("callers", {"name": busiest, "references": True}),
        "impact, most called": ("impact", {"name": busiest}),
        "unused": ("unused", {}),
        **{f"service_map, {view}": ("service_map", {"view": view}) for view in VIEWS},
        "query": ("query", {"statement": CYPHER}),
        "check": ("check", {}),
        "check, with a base": ("check", {"base": "HEAD"}),
    }


async def timed(client, tool, arguments):
    started = time.perf_counter()
    result = await client.call_tool(tool, arguments)
    milliseconds = (time.perf_counter() - started) * 1000
    text = result.content[0].text
    if result.is_error or "\nNot fresh" in text:
        raise BenchmarkError(f"{tool} {arguments}: {text[:500]}")
    return milliseconds


def spread(times):
    return {"median ms": median(times), "90th percentile ms": quantiles(times, n=10)[-1]}


def words_of(key):
    return " ".join(re.findall(r"[A-Z]?[a-z]+", key.partition("::")[2])).lower()
