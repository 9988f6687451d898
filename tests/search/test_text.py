import json
import random
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import stratagraph
from graphs import write_files
from scanning.indexes import git
from stratagraph.search import loading, ranking
from stratagraph.search.words import words

from .conftest import SHOP, labels, stored

STRATA = [sys.executable, "-c", "from stratagraph_jobs.cli import main; main()"]


def edit(index, path, old, new):
    (index.root / path).write_text((index.root / path).read_text().replace(old, new))


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("charge_card", "charge_card"),
        ("ChargeCard", "charge_card"),
        ("`charge_card()`", "charge_card"),
        ("InvoicePrinter.render", "InvoicePrinter.render"),
        ("paper_size", "InvoicePrinter.paper_size"),
        ("cart.ts", "web/cart.ts"),
        ("where do we try again", "charge_card"),
        ("declined", "charge_card"),
        ("the basket", "cartTotal"),
        ("zeppelins", "refund"),
        ("quokka_total", "refund"),
        ("bitmap", "shrinkPicture"),
        ("where is a re fund", "refund"),
    ],
)
def test_names_docs_signatures_and_bodies_are_searched(shop, query, first):
    assert labels(shop.search(query))[0] == first


@pytest.mark.parametrize(
    ("text", "split"),
    [
        ("parseHTTPUrl2(user_IDs)", "parse http url2 user ids"),
        ("größeBerechnen номер_заказа", "größe berechnen номер заказа"),
        ("重试payment", "重 试 payment"),
    ],
)
def test_identifiers_are_split(text, split):
    assert words(text) == split


def test_a_scan_makes_no_text_index_and_following_makes_none(shop):
    shop.update_search()
    assert not stored(shop, "text")
    shop.update_search(build_text=True)
    assert b"zeppelin" in stored(shop, "text")


def test_kinds_paths_and_pages(shop):
    assert labels(shop.search("invoice", kind="type")) == ["InvoicePrinter"]
    assert labels(shop.search("charge card", path="./tests/")) == ["test_charge_card"]
    assert not shop.search("charge card", path="test")
    every = labels(shop.search("billing", None))
    assert len(every) > 4
    assert labels(shop.search("billing", 2)) + labels(shop.search("billing", 99, 2)) == every


def test_a_folder_is_not_its_neighbours_and_common_words_count_in_it(indexed, monkeypatch):
    monkeypatch.setattr(ranking, "MOST_ROWS", 4)
    paths = ("a/x.py", "a.b/x.py", "a-b/x.py", "a0/x.py", "ab/x.py")
    index = indexed(dict.fromkeys(paths, "def f(): common()\n") | {"b.py": "def g(): rare()\n"})
    assert [hit.node.path for hit in index.search("rare common", path="a")] == ["a/x.py"]


def test_all_the_words_beat_a_short_name_that_has_one(indexed):
    others = "".join(f"def other{n}(): pass\n" for n in range(9))
    code = "def __hash__(): return hash(a)\ndef encode(password): return hash(password)\n"
    hits = indexed({"a.py": code + others}).search("where do we hash a password")
    assert labels(hits) == ["encode", "__hash__"]


def test_words_are_never_syntax(shop):
    parts = ['"', "'", "*", "(", ")", "NEAR", "AND", "NOT", "name:", "-", "^", "{", "\0", " ", "é"]
    chance = random.Random(0)
    for _ in range(100):
        noise = "".join(chance.choices(parts, k=5))
        assert "refund" in labels(shop.search(f"{noise} zeppelin {noise}"))
        shop.search(f"{noise}?")
    assert "refund" in labels(shop.search("basket NOT zeppelin"))


@pytest.mark.parametrize("options", [{"query": " "}, {"query": "a" * 2001}, {"query": "\ud800"}])
def test_a_bad_query_is_refused(shop, options):
    with pytest.raises(stratagraph.StrataError):
        shop.search(**options)
    with pytest.raises(stratagraph.StrataError, match="no Table"):
        shop.search("a", kind="Table")


def test_an_edit_that_moves_no_line_is_followed(shop):
    assert shop.search("zeppelin")
    edit(shop, "shop/billing.py", "zeppelin", "narwhals")
    assert not shop.search("zeppelin")
    assert labels(shop.search("narwhal")) == ["refund"]


@pytest.mark.parametrize("whole_file", [False, True])
def test_a_deleted_function_leaves_nothing(shop, whole_file):
    assert shop.search("quokka")
    text = SHOP["shop/billing.py"]
    if whole_file:
        (shop.root / "shop/billing.py").unlink()
    else:
        edit(shop, "shop/billing.py", text[text.index("def refund") : text.index("class")], "")
    assert not shop.search("refund zeppelin quokka")
    assert not [word for word in (b"efund", b"eppelin", b"uokka") if word in stored(shop, "text")]


def test_edits_give_what_a_new_index_gives(shop, indexed):
    shop.search("a")
    (shop.root / "web/cart.ts").rename(shop.root / "web/basket.ts")
    shop.search("a")
    edit(shop, "shop/billing.py", "def refund", "def total(card): pass\ndef repay")
    files = {str(p.relative_to(shop.root)): p.read_text() for p in shop.root.glob("[!.]*/*")}
    answers = [
        i.search("total card basket").to_json()["items"] for i in (shop, indexed(files, "b"))
    ]
    assert answers[0] == answers[1]
    assert len(answers[0]) > 3


@pytest.mark.parametrize(
    "saved", [{"encoding": "utf-16"}, {"encoding": "utf-8-sig", "newline": "\r\n"}]
)
def test_a_file_as_people_save_it(indexed, saved):
    index = indexed({"cart.ts": {"text": SHOP["web/cart.ts"], **saved}})
    assert labels(index.search("basket")) == ["cartTotal"]


def test_a_file_that_changed_after_the_scan_is_read_later(shop):
    stale = stratagraph.open(root=shop.root, fresh=False)
    edit(shop, "shop/billing.py", "zeppelin", "narwhals")
    answer = stale.search("refund")
    assert labels(answer) == ["refund"]
    assert "only their names" in answer.note
    edit(shop, "shop/billing.py", "narwhals", "zeppelin")
    answer = stale.search("zeppelin")
    assert (labels(answer), answer.note) == (["refund"], None)


@pytest.mark.parametrize("was_searched", [False, True])
def test_a_read_only_index_is_searched_and_left_alone(shop, was_searched):
    if was_searched:
        shop.search("a")
    before = stored(shop, "text")
    shop.folder.chmod(0o555)
    assert labels(stratagraph.open(root=shop.root).search("zeppelin")) == ["refund"]
    assert stored(shop, "text") == before
    with pytest.raises(stratagraph.StrataError, match="read-only"):
        shop.embed()


@pytest.mark.parametrize("was_searched", [False, True])
def test_an_index_away_from_its_sources(shop, tmp_path, was_searched):
    if was_searched:
        shop.search("a")
    shutil.copytree(shop.folder, tmp_path / "away")
    shutil.rmtree(shop.root)
    away = stratagraph.open(index=tmp_path / "away")
    assert labels(away.search("shrink the bitmap")) == ["shrinkPicture"]
    assert bool(away.search("zeppelin")) == was_searched


def test_a_link_in_place_of_the_database_is_not_written_through(shop, tmp_path):
    (tmp_path / "mine").write_text("mine")
    (shop.folder / "text.db").symlink_to(tmp_path / "mine")
    assert shop.search("zeppelin")
    assert (tmp_path / "mine").read_text() == "mine"


@pytest.mark.parametrize("harm", ["garbage", "cut", "PRAGMA user_version = 99", "DROP TABLE words"])
def test_a_damaged_or_other_format_is_built_again(shop, harm):
    shop.search("a")
    path = shop.folder / "text.db"
    if harm in ("garbage", "cut"):
        path.write_bytes(b"x" * 9000 if harm == "garbage" else path.read_bytes()[:9000])
    else:
        with closing(sqlite3.connect(path)) as db:
            db.execute(harm)
    assert labels(shop.search("zeppelin")) == ["refund"]


def test_a_killed_build_and_searches_at_once(indexed):
    index = indexed({f"m{n}.py": f"def f{n}():\n    return walrus\n" for n in range(60)})
    killed = (
        "import os, sys, stratagraph; stratagraph.open(root=sys.argv[1])"
        ".search('a', progress=lambda p: p.done == 40 and os.kill(os.getpid(), 9))"
    )
    assert subprocess.run([sys.executable, "-c", killed, index.root]).returncode == -9
    with ThreadPoolExecutor(6) as pool:
        totals = pool.map(lambda _: stratagraph.open(index.root).search("walrus").total, range(6))
    assert list(totals) == [60] * 6


def test_an_overtaken_snapshot_does_not_roll_the_text_back(shop):
    from stratagraph.query.results import Window
    from stratagraph.search.ranking import Scope

    with shop.snapshot() as old:
        assert old.file("web/cart.ts")
        write_files(shop.root, {"new.py": "def walrus(): pass\n"})
        assert shop.search("walrus")
        asked = ("walrus", Scope(), Window(), False, None)
        assert not shop._searcher.search(old, shop.texts(old), *asked)
    assert b"walrus" in stored(shop, "text")


def test_the_command_and_what_it_imports(shop):
    shop.search("a")
    command = [STRATA[0], "-X", "importtime", *STRATA[1:], "search", "try", "again", "--json"]
    done = subprocess.run(command, cwd=shop.root, capture_output=True, text=True, check=True)
    first = json.loads(done.stdout)["items"][0]
    assert (first["key"], first["match"]) == ("shop/billing.py::charge_card", "words")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"dask", "duckdb", "pyarrow", "dulwich", "tree_sitter", "numpy"}


def test_prose_is_found_by_its_words_and_settings_by_their_keys(indexed):
    files = {
        "docs/refunds.md": "# Giving money back\n\nA walrus approves it.\n\nThe password: sesame\n",
        "config/app.yml": "mail:\n  retryLimit: 3\n  greeting: aardvark\n",
        "k8s/api.yaml": "env:\n  - name: FEATURE_LLAMA\n    value: ocelot\n",
        ".env.example": "PELICAN_URL=https://ibis.example\n",
        "package-lock.json": '{\n"walrus": 1\n}\n',
    }
    index = indexed(files)
    for query, path in [
        ("who approves", "docs/refunds.md"),
        ("walrus", "docs/refunds.md"),
        ("mail retry limit", "config/app.yml"),
        ("FEATURE_LLAMA", "k8s/api.yaml"),
        ("pelican", ".env.example"),
    ]:
        assert {hit.node.path for hit in index.search(query)} == {path}
    assert not any(index.search(value) for value in ("sesame", "aardvark", "ocelot", "ibis"))


def test_a_sentence_without_vectors_says_what_would_improve_it(shop):
    assert "strata embed" in str(shop.search("take the money"))
    assert shop.search("charge_card").hint is None
    assert shop.search("take the money", vectors=False).hint is None


def all_rows(index):
    with closing(sqlite3.connect(index.folder / "text.db")) as text:
        joined = "SELECT key, digest, words.* FROM documents JOIN words ON words.rowid = id"
        return sorted(text.execute(joined)), sorted(text.execute("SELECT * FROM sources"))


def test_workers_build_what_one_process_builds(shop, indexed, monkeypatch):
    shop.search("refund")
    monkeypatch.setattr(loading, "SHARED_FROM_BYTES", 0)
    monkeypatch.setattr(loading, "BATCH_BYTES", 1)
    monkeypatch.setattr("dask.system.CPU_COUNT", 2)
    monkeypatch.setattr(loading, "rows_of", None)  # so this process cannot have done it
    shared = indexed(SHOP, "shared")
    assert labels(shared.search("declined")) == ["charge_card"]
    assert all_rows(shared) == all_rows(shop)


def test_a_new_work_tree_starts_from_its_siblings_text(shop, indexed, monkeypatch):
    git(shop.root, "init", "--initial-branch=main")
    git(shop.root, "add", "--all")
    git(shop.root, "commit", "--message", "first")
    write_files(shop.root, {"untracked.py": "def only_here():\n    pass  # a wombat\n"})
    assert labels(shop.search("wombat")) == ["only_here"]
    git(shop.root, "worktree", "add", "-b", "feature", shop.root.parent / "feature")
    changed = {"web/cart.ts": "/** Counts lemurs. */\nexport function census() {}\n"}
    feature, unrelated = indexed(changed, "feature"), indexed(SHOP | changed, "unrelated")
    unrelated.search("lemurs")

    read, rows_of = [], loading.rows_of
    monkeypatch.setattr(loading, "rows_of", lambda t: read.append(t.file.path) or rows_of(t))
    assert labels(feature.search("lemurs")) == ["census"]
    assert read == ["web/cart.ts"]
    assert all_rows(feature) == all_rows(unrelated)
    assert b"wombat" not in stored(feature, "text")
    assert not (feature.folder / "text.db").stat().st_mode & 0o077
    assert labels(shop.search("wombat")) == ["only_here"]


@pytest.mark.parametrize("word", ["ocelot", "marmot", "gecko"])
def test_literals_that_nothing_evaluates_are_searched(indexed, word):
    files = {
        "errors.py": 'def fail():\n    raise Error("the first half, " "and an ocelot")\n',
        "row.go": 'package row\nimport "example.com/marmot"\n'
        'type Row struct {\n\tName string `db:"gecko"`\n}\n',
    }
    assert len(indexed(files).search(word)) == 1
