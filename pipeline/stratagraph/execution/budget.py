"""Divides `--memory-limit` between the scanner, its workers, SQLite and DuckDB.

The figures are a little above what real repositories were measured to take.
"""

from __future__ import annotations

from stratagraph.errors import StrataError
from stratagraph.rules.tasks import DEFAULT_PACKED_BYTES, LOADED_PER_PACKED_BYTE
from stratagraph.store.writer import CACHE_BYTES

MB = 1_000_000
SCANNER_BYTES, SCANNER_BYTES_PER_FILE = 130 * MB, 4000
WORKER_BYTES, WORKER_BYTES_PER_FILE = 60 * MB, 1500  # before it has loaded any facts
LEAST_ROOM = 80 * MB  # for a worker's trees or facts
TREE_BYTES_PER_BYTE = 300  # of the densest source; most takes 35
JOINED_BYTES_PER_FILE = 100_000
HELD_BYTES = 64 * MB  # of source, from its hashing to its parsing
FILES_PER_JOIN = 3000  # bounds the rows that are in memory on their way to SQLite
ENOUGH_TASKS, MOST_TASK_GROWTH = 160, 4


class Budget:
    def __init__(self, limit: int | None, files: int) -> None:
        self.limit = limit
        self.cache_bytes, self.files_per_join = CACHE_BYTES, FILES_PER_JOIN
        self.workers: int | None = None  # the most that fit
        self.join_bytes: int | None = None
        self.held_bytes = 0 if limit else HELD_BYTES
        if limit is None:
            return
        scanner = SCANNER_BYTES + SCANNER_BYTES_PER_FILE * files
        self._worker = WORKER_BYTES + WORKER_BYTES_PER_FILE * files
        least = scanner + self._worker + LEAST_ROOM
        if limit < least:
            raise StrataError(
                f"a memory limit of {limit / MB:,.0f} MB cannot be kept:"
                f" {files:,} files need at least {-(-least // MB):,} MB"
            )
        self.cache_bytes = min(CACHE_BYTES, 2 * MB + (limit - least) // 10)
        self._spare = limit - scanner - self.cache_bytes
        self.workers = max(1, self._spare // (self._worker + LEAST_ROOM))
        self.join_bytes = self._spare // 2
        self.files_per_join = min(FILES_PER_JOIN, self._spare // 2 // JOINED_BYTES_PER_FILE)

    def packed_bytes(self, workers: int) -> int:
        """How much of the facts each of so many evaluators may hold."""
        if self.workers is None:
            return DEFAULT_PACKED_BYTES
        return packed_bytes_in(self._spare // max(1, min(workers, self.workers)) - self._worker)

    def task_bytes(self, least: int, total: int) -> int:
        """How much source a task gets. Each task has a fixed cost, above all on a cluster."""
        if self.limit:
            return least
        return min(max(least, total // ENOUGH_TASKS), MOST_TASK_GROWTH * least)

    def is_tight_for(self, needed: int) -> bool:
        """Then the work goes to a process, which can be watched, and gives all its memory back."""
        return self.limit is not None and needed > self._spare // 4


def packed_bytes_in(room: int) -> int:
    return min(DEFAULT_PACKED_BYTES, max(room, LEAST_ROOM) // LOADED_PER_PACKED_BYTE)
