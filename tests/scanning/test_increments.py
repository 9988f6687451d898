"""How little a scan does, and what it still takes in."""

import os
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from graphs import read_graph, write_files
from stratagraph.errors import StrataError
from stratagraph.execution import budget
from stratagraph.physical.worktree import WorkTree
from stratagraph.scanning import services
from stratagraph.scanning.options import LAYERS, ScanOptions
from stratagraph.store import reader, reads
from stratagraph.store.database import open_reader

from .indexes import SHOP, assert_exact, git, indexer, strata_json

PRICES = SHOP["shop/prices.py"]


def holds(root, claim):
    return read_graph(root / ".strata").holds(claim)


def segments_of(root):
    return set(os.listdir(root / ".strata/segments"))


@pytest.mark.parametrize("max_unsorted", [0, 100])
@pytest.mark.parametrize(
    ("files", "parsed", "evaluated"),
    [
        ({"shop/prices.py": "\n\n" + PRICES}, 1, 1),
        ({"shop/prices.py": PRICES + "\ndef unused():\n    pass\n"}, 1, 1),
        ({"shop/prices.py": PRICES.replace("    return 1", "    tax()\n    return 1")}, 1, 1),
        ({"shop/prices.py": PRICES.replace("def tax", "def duty")}, 1, 2),
        ({"shop/new.py": "def price():\n    pass\n"}, 1, 1),
        ({"shop/copy.py": PRICES}, 0, 1),
        ({"picture.png": "no source"}, 0, 0),
        ({"pyproject.toml": SHOP["pyproject.toml"] + 'version = "2"\n'}, 0, 0),
    ],
    ids=["shift", "function", "body", "rename", "file", "copy", "no source", "manifest"],
)
def test_an_edit_evaluates_few_files(shop, monkeypatch, max_unsorted, files, parsed, evaluated):
    monkeypatch.setattr(reads, "MAX_UNSORTED", max_unsorted)
    indexer(shop).scan()
    write_files(shop, files)
    report = indexer(shop).scan()
    assert report.changed == 1
    if "pyproject.toml" in files:  # it may be read as a document too
        assert report.evaluated <= 1
    else:
        assert (report.parsed, report.evaluated) == (parsed, evaluated)
    assert_exact(shop)


def test_a_search_for_callers_outlasts_edits_around_a_namesakes_call(tmp_path):
    client = """import requests
class Client:
    def __init__(self, base):
        self.base = base
    def load(self):
        requests.get(self.base + "/items")
"""

    def evaluated_after(module, statement):
        main = (
            f'from {module} import Client\ndef main():\n    {statement}\n    Client("http://b")\n'
        )
        write_files(tmp_path, {"main.py": main})
        return indexer(tmp_path).scan().evaluated

    write_files(tmp_path, {"client.py": client, "shelf.py": "class Client:\n    pass\n"})
    evaluated_after("shelf", "pass")
    assert evaluated_after("shelf", "print()") == 1
    for module, is_sent in (("client", True), ("shelf", False)):
        assert evaluated_after(module, "print()") == 2
        assert holds(tmp_path, "ExternalService:GET http://b/items") == is_sent
        assert_exact(tmp_path)


def test_a_new_method_is_a_candidate_without_evaluating_its_callers(shop):
    indexer(shop).scan()
    write_files(shop, {"shop/card.py": "class Card:\n    def pay(self):\n        pass\n"})
    assert indexer(shop).scan().evaluated == 1
    assert holds(shop, "main.py::main -MAY_CALL-> shop/card.py::Card.pay")


def test_moved_lines_do_not_bind_a_domain_again(shop, monkeypatch):
    bound, bind = [], services._bind
    monkeypatch.setattr(
        services, "_bind", lambda *a, **k: bound.append(a[2].domain) or bind(*a, **k)
    )
    start = "from fastapi import FastAPI\napp = FastAPI()\n"
    one, two = (f'@app.get("/{name}")\ndef {name}():\n    pass\n' for name in ("one", "two"))
    for text, binds in ((one + two, True), (f"\n{one}\n\n{two}", False), (two + one, True)):
        write_files(shop, {"api.py": start + text})
        bound.clear()
        indexer(shop).scan()
        assert ("http" in bound) == binds
        assert holds(shop, "Endpoint:GET /two -TRIGGERS-> api.py::two")
        assert_exact(shop)


def test_rows_that_did_not_change_are_not_written(shop):
    indexer(shop).scan()
    before = segments_of(shop)
    write_files(shop, {"main.py": SHOP["main.py"] + "# a remark\n"})
    report = indexer(shop).scan()
    assert (report.nodes_changed, report.edges_changed, segments_of(shop)) == (1, 0, before)


def test_scanning_twice_changes_nothing(shop):
    first = indexer(shop).scan()
    graph, segments = read_graph(shop / ".strata"), segments_of(shop)
    os.utime(shop / "main.py")
    again = indexer(shop).scan()
    assert (again.generation, again.changed, again.parsed) == (first.generation, 0, 0)
    assert (read_graph(shop / ".strata"), segments_of(shop)) == (graph, segments)


def test_an_edit_that_keeps_size_and_time_is_seen(shop):
    indexer(shop).scan()
    before = (shop / "shop/prices.py").stat()
    write_files(shop, {"shop/prices.py": PRICES.replace("tax", "fee")})
    os.utime(shop / "shop/prices.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert indexer(shop).scan().parsed == 1
    assert holds(shop, "shop/prices.py::fee")


def test_a_rename_and_a_switch_back_parse_nothing(shop):
    git(shop, "init", "-b", "main")
    git(shop, "add", ".")
    git(shop, "commit", "-m", "First")
    indexer(shop).scan()
    git(shop, "switch", "-c", "other")
    git(shop, "mv", "shop/cart", "shop/basket")
    report = indexer(shop).scan()
    assert (report.removed, report.changed, report.parsed) == (2, 2, 0)
    write_files(shop, {"shop/prices.py": "def cost():\n    pass\n"})
    git(shop, "commit", "-am", "Second")
    assert indexer(shop).scan().parsed == 1
    for branch in ("main", "other", "main"):
        git(shop, "switch", branch)
        assert indexer(shop).scan().parsed == 0
        assert holds(shop, f"GitSettings:{branch}")
    assert_exact(shop)


def test_a_deleted_file_leaves_nothing_behind(shop):
    import pyarrow.parquet as pq

    def rows():
        with closing(sqlite3.connect(shop / ".strata/graph.db")) as db:
            names = "SELECT name FROM sqlite_master WHERE type = 'table'"
            names += " AND name NOT IN ('changes', 'props_templates')"
            tables = [name for (name,) in db.execute(names)]
            counts = {t: db.execute(f"SELECT count(*) FROM {t}").fetchone() for t in tables}
        return counts, sum(pq.read_metadata(p).num_rows for p in shop.glob(".strata/segments/*"))

    indexer(shop).scan()
    before = rows()
    write_files(shop, {"old/card.py": "class Card:\n    def pay(self):\n        x.y()\ndef ("})
    assert indexer(shop).scan().skipped
    shutil.rmtree(shop / "old")
    indexer(shop).scan()
    assert rows() == before


def test_settings_count_even_if_they_are_ignored(shop):
    write_files(shop, {".gitignore": "strata.toml\n"})
    indexer(shop).scan()
    write_files(shop, {"strata.toml": 'exclude = ["cart/"]\n'})
    assert indexer(shop).scan().removed == 2
    rule = '[[rules]]\ncall = "acme.ask"\nkind = "query"\nsql = 0\n'
    write_files(shop, {"strata.toml": f'exclude = ["cart/"]\n{rule}'})
    assert indexer(shop).scan().evaluated >= 3


def test_a_subtree_scan_reads_only_that_subtree(shop):
    report = strata_json("scan", "shop/cart", "--root", shop, cwd=shop)
    assert (report["files"], report["parsed"]) == (2, 2)
    assert holds(shop, "Folder:. -CONTAINS-> Folder:shop")
    assert holds(shop, "Folder:shop -CONTAINS-> Folder:shop/cart")
    indexer(shop).scan()
    assert_exact(shop)
    total = "from shop.prices import tax\n\ndef total():\n    return tax()\n"
    write_files(shop, {"shop/cart/total.py": total, "outside.py": ""})
    assert strata_json("scan", "cart", cwd=shop / "shop")["changed"] == 1
    assert not holds(shop, "File:outside.py")
    assert holds(shop, "shop/cart/total.py::total -CALLS-> shop/prices.py::tax")
    assert holds(shop, "main.py::main -CALLS-> shop/cart/total.py::total")
    shutil.rmtree(shop / "shop/cart")
    assert indexer(shop).scan(["shop/cart"]).removed == 2
    (shop / "outside.py").unlink()
    assert_exact(shop)


def test_a_manifest_outside_the_subtree_is_recorded_as_it_was_read(shop):
    indexer(shop).scan()
    renamed = SHOP["pyproject.toml"].replace("shop", "store")
    write_files(shop, {"pyproject.toml": renamed, "tool/pyproject.toml": '[project]\nname = "t"\n'})
    indexer(shop).scan(["tool"])
    write_files(shop, {"pyproject.toml": SHOP["pyproject.toml"]})
    indexer(shop).scan()
    assert_exact(shop)


def test_a_path_through_a_link_to_the_root(shop, tmp_path):
    (tmp_path / "link").symlink_to(shop)
    assert indexer(shop).scan([tmp_path / "link/main.py"]).files == 1
    with pytest.raises(StrataError, match="not inside the root"):
        indexer(shop).scan([tmp_path / "elsewhere"])


@pytest.mark.parametrize("rewrites", [1, 100])
def test_a_file_that_changes_while_it_is_read(shop, rewrites, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(budget, "HELD_BYTES", 0)  # as in a large repository
    # On disk, since a forked process may do the reading.
    versions = tmp_path_factory.mktemp("versions")
    write_files(versions, {f"{n}.py": f"def version{n}():\n    pass\n" for n in range(rewrites)})

    class Restless(WorkTree):
        def read(self, path):
            if path == "main.py" and (version := next(versions.iterdir(), None)):
                write_files(shop, {path: version.read_text()})
                version.unlink()
            return super().read(path)

    warm = indexer(shop)
    report = warm.scan_source(Restless(*warm.location), None)
    is_still = rewrites == 1
    assert [each["path"] for each in report.skipped] == ([] if is_still else ["main.py"])
    assert holds(shop, "main.py::version0") == is_still
    warm.scan()
    assert_exact(shop)


def test_a_source_file_is_read_once(shop, monkeypatch):
    opened, real_open = Counter(), os.open

    def counting(path, *arguments, **options):
        opened[path] += 1
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(os, "open", counting)
    indexer(shop).scan(options=ScanOptions(scheduler="synchronous"))
    assert opened[str(shop / "main.py")] == 1


def test_progress_events_and_the_log_of_changes(shop):
    events = []
    first = indexer(shop).scan(options=ScanOptions(progress=events.append))
    last = {event.layer: event for event in events}
    assert tuple(last) == LAYERS
    assert all(event.done == event.total > 0 for event in last.values())
    write_files(shop, {"shop/prices.py": PRICES + "def fee():\n    pass\n"})
    indexer(shop).scan()
    with closing(open_reader(shop / ".strata")) as connection:
        changed = reader.changed_keys(connection, first.generation)
    assert changed == ["shop/prices.py", "shop/prices.py::fee"]
