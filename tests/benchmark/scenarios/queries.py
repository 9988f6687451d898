"""Every query command on an index that is up to date, then some of them in a warm process."""

import json
import random
import time
from statistics import median, quantiles

import stratagraph

from ..bench import Result, medians
from ..process import BenchmarkError
from ..sources import Sources
from .callers import typical_function

SAMPLED_FUNCTIONS = 300
SAMPLED_REFERENCES = 30  # each reads all the source
LIMIT = 50
FUNCTIONS = """SELECT key FROM nodes
WHERE kind = 'Function' AND NOT json_extract(props, '$.is_test') ORDER BY key"""

MOST_CALLED = """SELECT key FROM nodes JOIN edges ON dst = id AND edges.kind = 'CALLS'
WHERE nodes.kind = 'Function' AND NOT json_extract(nodes.props, '$.is_test')
GROUP BY id ORDER BY count(*) DESC, key LIMIT 1"""
CYPHER = "MATCH (:Function)-[:CALLS]->(f) RETURN f.key, count(*) AS n ORDER BY n DESC LIMIT 5"
WITHOUT_ARGUMENTS = (
    *("endpoints", "requests", "topics", "map", "coverage", "overview", "churn"),
    *("deps", "deps --unused", "deps --undeclared", "unused", "unused --public"),
)


def run(bench):
    sources = Sources(bench.repository)
    name = typical_function(sources)
    bench.strata.update()
    index = stratagraph.open(bench.repository.root, fresh=False)
    yield from of_one_function(bench, index, index.find(name, kind="Function")[0])
    yield from of_the_whole(bench, index)
    yield from warm(index)
    yield from of_a_change(bench, sources)


def of_one_function(bench, index, function):
    for command in ("find", "show", "callers", "callees", "implementations"):
        yield timed(bench, command, command, function.key)
    for command in ("references", "impact"):
        yield timed(bench, command, command, function.key)
        yield timed(bench, f"{command}, most called", command, most_called(index))
    yield timed(bench, "outline", "outline", function.path)
    callers = index.callers(function, depth=3)
    yield timed(
        bench, "path", "path", (callers[-1].node if callers else function).key, function.key
    )
    for call in callers[:1]:
        yield timed(bench, "explain", "explain", f"{call.path}:{call.line}")


def of_the_whole(bench, index):
    for command in WITHOUT_ARGUMENTS:
        yield timed(bench, command, *command.split())
    for table in index.find("*", kind="Table", limit=1):
        yield timed(bench, "lineage", "lineage", table.key)
    yield timed(bench, "sql", "sql", "SELECT kind, count(*) FROM edges GROUP BY kind")
    yield timed(bench, "check", "check", statuses=(0, 1))  # the repository may have breaks
    yield timed(bench, "cypher", "cypher", CYPHER)
    yield timed(bench, "view", "view", bench.scratch / "view.html")
    for form in ("parquet", "graphml"):
        yield timed(bench, f"export {form}", "export", form, bench.scratch / "export")


def of_a_change(bench, sources):
    _, added = sources.add_function()
    bench.strata.update()
    first = bench.strata.run("impact", "--base", "HEAD", "--json")
    if added not in json.dumps(json.loads(first.output)["changed"]):
        raise BenchmarkError(f"{added} was added, but is not among the changes")
    yield Result("impact --base, the first time", first.figures)
    for command in ("impact", "check", "review"):
        yield timed(bench, f"{command} --base", command, "--base", "HEAD")
    # It gives 2 if it knows no runner for some of the tests.
    yield timed(bench, "tests --base", "tests", "--base", "HEAD", statuses=(0, 2))


def most_called(index):
    return index.sql(MOST_CALLED).rows[0][0]


def timed(bench, case, *arguments, statuses=(0,)):
    # The first run compiles the command's bytecode.
    _, *runs = [bench.strata.run(*arguments, statuses=statuses) for _ in range(1 + bench.runs)]
    return Result(case, medians([each.figures for each in runs]))


def warm(index):
    keys = [key for (key,) in index.sql(FUNCTIONS, limit=None).rows]
    keys = random.Random(0).sample(keys, min(len(keys), SAMPLED_FUNCTIONS))
    for query in (index.callers, index.references, index.impact):
        asked = keys[:SAMPLED_REFERENCES] if query == index.references else keys
        query(keys[0])  # Pays for the imports.
        times = []
        for key in asked:
            started = time.perf_counter()
            query(key, limit=LIMIT)
            times.append((time.perf_counter() - started) * 1000)
        cuts = quantiles(times, n=100, method="inclusive")
        figures = {"90th percentile ms": cuts[89], "99th percentile ms": cuts[98]}
        yield Result(f"{query.__name__}, warm", {"median ms": median(times), **figures})
