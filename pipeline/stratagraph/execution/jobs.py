"""A layer's work, and how it is divided, for whichever scheduler runs it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")

MOST_HELD_RESULTS = 24


class Job(NamedTuple):
    """`function(shared, batch)` for each batch. All the other functions run in the scanner."""

    layer: str
    function: Callable[[Any, Any], Any]
    shared: Any
    batches: Sequence[Any]
    sink: Callable[[Any], None]  # gets each result
    is_large: bool = False  # worth starting processes for
    is_risky: bool = False  # has crashed a worker, so the scanner must not run it
    may_crash: bool = False  # runs native code on users' bytes: worth a worker where that is cheap
    needs_source: bool = False  # reads the scanner's disk, so it never goes to a cluster
    needs_numpy: bool = False
    memory: int = 0  # about the most that it would take in one process
    neighbours_share: bool = False  # a worker is quicker at the batch after the one it has done
    in_order: bool = False  # its results are cheaper to write in the order of their batches
    prepare: Callable[[], None] = lambda: None  # loads what every forked worker would
    supply: Callable[[Any], Any] = lambda batch: batch  # adds the bulky parts, just in time
    answer: Callable[[Any], Any] = lambda question: None  # what a task `ask`s
    give_up: Callable[[Any], Any] | None = None  # the result for an item that crashes its worker


def batched(items: Iterable[T], weight: Callable[[T], int], limit: int) -> list[list[T]]:
    """Runs of items, each about as heavy as the limit."""
    batches: list[list[T]] = []
    load = limit
    for item in items:
        if load >= limit:
            batches.append([])
            load = 0
        batches[-1].append(item)
        load += weight(item)
    return batches


class InOrder:
    """Passes results on in the order of their batches, unless that would hold too many back."""

    def __init__(self, sink: Callable[[int, Any], None]) -> None:
        self._sink = sink
        self._held: dict[int, Any] = {}
        self._next = 0

    def __call__(self, number: int, result: Any) -> None:
        self._held[number] = result
        while self._held:
            first = min(self._held)
            if first > self._next and len(self._held) <= MOST_HELD_RESULTS:
                return
            self._next = max(self._next, first + 1)
            self._sink(first, self._held.pop(first))


class Shares:
    """Deals out the numbers of batches: in order, or to each worker a run of neighbours."""

    def __init__(self, count: int, in_runs: bool) -> None:
        self._in_runs = in_runs
        self._left: dict[object, range] = {None: range(count)}

    def next_for(self, worker: object) -> int | None:
        worker = worker if self._in_runs else None
        if not self._left.get(worker):
            richest, run = max(self._left.items(), key=lambda item: len(item[1]))
            kept = 0 if richest is None else len(run) // 2
            self._left[richest], self._left[worker] = run[:kept], run[kept:]
        run = self._left[worker]
        self._left[worker] = run[1:]
        return run[0] if run else None
