"""A file that is not worth evaluating, or cannot be, is listed, and the scan goes on."""

import json

import pytest

import stratagraph
from cluster.daemons import with_faults
from graphs import scan, write_files
from plugins import add_call_rule
from scanning.indexes import assert_exact, strata
from stratagraph.semantic import memory

FILLER = "".join(
    f"function f{n}(a) {{ function inner() {{}} return f{n + 1}(a) }}\n" for n in range(1000)
)
SENDER = 'function load() { return fetch("/api/orders") }\n'
SERVER = 'from flask import Flask\napp = Flask("a")\n@app.get("/api/orders")\ndef load(): ...\n'
BUNDLES = {
    "banner": f"/*! Widgets v1.2.3 */\n{FILLER}{SENDER}",
    "bundler": f'if (typeof define === "function" && define.amd) define(f1);\n{FILLER}{SENDER}',
    "minified": (FILLER + SENDER).replace("\n", ""),
}


@pytest.mark.parametrize("form", BUNDLES)
def test_a_bundle_keeps_its_outline_and_its_requests(tmp_path, form):
    root = tmp_path / "shop"
    write_files(root, {"lib.js": BUNDLES[form], "server.py": SERVER})
    graph = scan(root)
    assert graph.holds("lib.js::f1") and not graph.holds("lib.js::f1.inner")
    assert not graph.holds("lib.js::f1 -CALLS-> lib.js::f2")
    assert graph.holds("lib.js::load -CALLS_ENDPOINT-> Endpoint:GET /api/orders")
    assert json.loads(graph.node("File:lib.js").props)["is_bundle"]

    index = stratagraph.open(root=root)
    assert "1 bundle only outlined" in index.coverage().summary
    assert [hit.node.path for hit in index.search("load")] == ["server.py", "lib.js"]
    assert not index.check().not_seen and not index.unused(public=True)

    write_files(root, {"lib.js": SENDER})
    assert "bundle" not in index.coverage().summary
    assert_exact(root)


@pytest.mark.parametrize(
    "body",
    [
        pytest.param("  return f2(\n    1)\n", id="plain"),
        pytest.param('  if (f2("}")) {\n}\n', id="ends where its indentation does not say"),
    ],
)
def test_a_bundle_keeps_its_lines_around_a_body_that_is_not_read(tmp_path, body):
    sender = 'function load() {\n  return fetch("/api/orders")\n}\n'
    script = f"/*! Widgets v1.2.3 */\nfunction quiet() {{\n{body}}}\n{sender}{FILLER}"
    write_files(tmp_path, {"lib.js": script, "server.py": SERVER})
    graph = scan(tmp_path)
    assert graph.holds("lib.js::load -CALLS_ENDPOINT-> Endpoint:GET /api/orders")
    quiet, load = graph.node("lib.js::quiet"), graph.node("lib.js::load")
    assert (quiet.line, quiet.end_line, load.line) == (2, 5, 6)
    assert not stratagraph.open(root=tmp_path).status()["skipped"]


def test_a_long_script_with_a_licence_or_a_line_of_data_is_no_bundle(tmp_path):
    script = f'/** @license MIT */\nconst logo = "{"A" * 9000}";\n{FILLER}'
    write_files(tmp_path, {"app.js": script})
    assert scan(tmp_path).holds("app.js::f1 -CALLS-> app.js::f2")


def test_a_file_past_its_budget_is_listed_and_costs_no_other_its_edges(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "MOST_STEPS", 100)
    chain = "".join(f"def f{n}():\n    return f{n + 1}()\nf{n}().go()\n" for n in range(200))
    write_files(tmp_path, {"costly.py": chain, "plain.py": "def a():\n    b()\ndef b(): ...\n"})
    graph = scan(tmp_path)
    assert graph.holds("plain.py::a -CALLS-> plain.py::b") and graph.holds("costly.py::f0")
    assert not graph.holds("costly.py::f0 -CALLS-> costly.py::f1")
    (skipped,) = stratagraph.open(root=tmp_path).status()["skipped"]
    assert skipped["path"] == "costly.py" and "100 steps" in skipped["reason"]


@pytest.mark.parametrize(("length", "is_listed"), [(10, False), (20_000, True)])
def test_joining_long_strings_counts_to_the_budget(tmp_path, monkeypatch, length, is_listed):
    monkeypatch.setattr(memory, "MOST_STEPS", 2000)
    choices = " + ".join(f'("a" if wanted({n}) else "b")' for n in range(7))
    source = f'import requests\nrequests.get("/{"x" * length}" + {choices})\n'
    write_files(tmp_path, {"a.py": source})
    scan(tmp_path)
    skipped = stratagraph.open(root=tmp_path).status()["skipped"]
    assert any("2,000 steps" in each["reason"] for each in skipped) == is_listed


@pytest.mark.parametrize(
    "ask",
    [
        lambda call: call.argument(0).origins(),
        lambda call: call.argument(0).items(),
        lambda call: call.argument(1).texts(),
        lambda call: call.chain(),
        lambda call: call.operands,
        lambda call: call.arguments,
        lambda call: call.tracer.callers(call.symbol),
        lambda call: call.tracer.calls_named(call.unit, "walk"),
    ],
)
def test_a_rule_that_asks_the_same_again_and_again_runs_out_of_budget(tmp_path, monkeypatch, ask):
    asked = []

    def circling(call):
        for _ in range(1000):  # as good as for ever
            asked.append(ask(call))
        return ()

    monkeypatch.setattr(memory, "MOST_STEPS", 100)
    add_call_rule(monkeypatch, "walk", circling)
    source = "class A:\n    def walk(self, a, b): ...\nA().walk([1], 'b')\n"
    write_files(tmp_path, {"a.py": source})
    scan(tmp_path)
    (skipped,) = stratagraph.open(root=tmp_path).status()["skipped"]
    assert "100 steps" in skipped["reason"] and 0 < len(asked) <= 100


def test_a_file_that_crashes_the_parser_is_named_in_a_small_scan(shop):
    write_files(shop, {"fatal.py": "'CRASH_PARSING'\n"})
    report = json.loads(strata("scan", "--json", cwd=shop, env=with_faults()).stdout)
    assert [each["path"] for each in report["skipped"]] == ["fatal.py"]
