"""This machine's worker processes, as an executor for Dask's local scheduler."""

from __future__ import annotations

import pickle
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from stratagraph.execution.jobs import Job, Shares
from stratagraph.execution.worker import CRASHED, Worker

WATCH_SECONDS = 0.05


def can_fork() -> bool:
    return sys.platform == "linux" and threading.active_count() == 1


class Pool:
    """It takes all of a job's tasks first, and then one thread for each worker runs its share."""

    def __init__(self, job: Job, size: int, memory_limit: int | None) -> None:
        self._job = job
        self.at_once = len(job.batches)
        self._shares = Shares(len(job.batches), job.neighbours_share)
        self._tasks: list[tuple[Future[Any], Callable[[], Any]]] = []
        # Twice as many as workers, so that none idles while the writer is busy.
        self._room = threading.Semaphore(2 * size)
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._threads = [threading.Thread(target=self._drive, daemon=True) for _ in range(size)]
        self._workers: dict[threading.Thread, Worker] = {}
        if can_fork():
            job.prepare()
            for thread in self._threads:
                self._workers[thread] = Worker.fork(job.shared, self._workers.values())
        if memory_limit:
            watch = threading.Thread(target=self._watch, args=(memory_limit,), daemon=True)
            self._threads.append(watch)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future: Future[Any] = Future()
        self._tasks.append((future, partial(function, *arguments)))
        if len(self._tasks) == len(self._job.batches):
            for thread in self._threads:
                thread.start()
        return future

    def run(self, batch: Any) -> Any:
        """The body of a task."""
        job, thread = self._job, threading.current_thread()
        if (worker := self._workers.get(thread)) is None:
            worker = self._workers[thread] = Worker.spawn(job.needs_numpy)
            worker.share(pickle.dumps(job.shared))
        result = worker.call(job.function, job.supply(batch))
        if result is CRASHED:
            with self._lock:
                self._workers.pop(thread).close()
        return result

    def make_room(self) -> None:
        """A result has been written."""
        self._room.release()

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            for worker in list(self._workers.values()):
                worker.kill()
        self._room.release(len(self._threads))
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join()
        for worker in self._workers.values():
            worker.close()

    def _drive(self) -> None:
        while self._room.acquire():
            with self._lock:
                number = self._shares.next_for(threading.current_thread())
            if number is None or self._closed.is_set():
                return
            future, task = self._tasks[number]
            try:
                future.set_result(task())
            except BaseException as error:
                future.set_exception(error)

    def _watch(self, limit: int) -> None:
        from stratagraph.execution.watchdog import largest_if_over

        while not self._closed.wait(WATCH_SECONDS):
            with self._lock:
                by_pid = {worker.pid: worker for worker in list(self._workers.values())}
                # It looks only now and then, so it acts a little early.
                if pid := largest_if_over(limit * 9 // 10, list(by_pid)):
                    by_pid[pid].kill()
