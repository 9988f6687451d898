"""The graph is the same wherever, and in whatever batches, it is made."""

import pytest

from graphs import write_files
from scanning.indexes import differences, full_scan, indexer
from scanning.test_random_edits import CASES, read_case
from stratagraph.execution import budget, jobs
from stratagraph.scanning import physical as measure
from stratagraph.scanning import semantic as evaluate
from stratagraph.scanning import syntax as parse
from stratagraph.scanning.options import ScanOptions


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    """Every third case, each in a folder, and what a scan in one process gives."""
    root = tmp_path_factory.mktemp("engine") / "repository"
    for path in CASES[::3]:
        write_files(root / path.stem, read_case(path))
    return root, full_scan(root, root.with_name("index"), scheduler="synchronous")


@pytest.mark.parametrize("scheduler", ["synchronous", "processes"])
def test_small_batches_on_every_scheduler(everything, scheduler, tmp_path, monkeypatch):
    root, expected = everything
    size = 1 if scheduler == "synchronous" else 5000
    monkeypatch.setattr(measure, "FILES_PER_TASK", 50)
    monkeypatch.setattr(parse, "BYTES_PER_TASK", size)
    monkeypatch.setattr(evaluate, "BYTES_PER_TASK", size)
    monkeypatch.setattr(budget, "FILES_PER_JOIN", 50)
    indexer(root, tmp_path).scan(options=ScanOptions(scheduler=scheduler, workers=2))
    assert not differences(tmp_path, expected)


def test_the_order_in_which_files_arrive_does_not_matter(everything, tmp_path):
    root, expected = everything
    warm, folders = indexer(root, tmp_path), sorted(root.iterdir(), reverse=True)
    for start in range(3):
        warm.scan(folders[start::3])
    assert not differences(tmp_path, expected)


def test_results_wait_for_earlier_ones_but_not_without_bound(monkeypatch):
    monkeypatch.setattr(jobs, "MOST_HELD_RESULTS", 2)
    passed = []
    in_order = jobs.InOrder(lambda number, result: passed.append(result))
    for number in (1, 0, 5, 4, 3, 2, 6):
        in_order(number, number)
    assert passed == [0, 1, 3, 4, 5, 2, 6]
