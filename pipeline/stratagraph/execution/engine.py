"""Runs each layer's Dask graph on the scheduler that suits the amount of work."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any

from stratagraph.errors import StrataError
from stratagraph.execution.budget import Budget
from stratagraph.execution.interpreter import run_on_large_stack
from stratagraph.execution.jobs import InOrder, Job
from stratagraph.execution.pool import Pool, can_fork
from stratagraph.execution.worker import CRASHED

if TYPE_CHECKING:
    from stratagraph.execution.cluster import Cluster

LOCAL_SCHEDULERS = (None, "synchronous", "processes")
MOST_CRASHING_FILES = 20  # past this, it is not the files' fault

Deliver = Callable[[int, Any], None]  # gets a batch's number and its result


class Engine:
    def __init__(self, scheduler: str | None, workers: int | None, budget: Budget) -> None:
        self.scheduler = scheduler  # None leaves the choice to each job's size
        self._workers, self._budget = workers, budget
        self._cluster: Cluster | None = None
        self.is_remote = scheduler not in LOCAL_SCHEDULERS

    def connect(self) -> None:
        if self.is_remote:
            from stratagraph.execution.cluster import Cluster

            self._cluster = Cluster(str(self.scheduler))

    def close(self) -> None:
        if self._cluster is not None:
            self._cluster.close()

    def processes(self, job: Job) -> int:
        """How many of this machine's the job gets. With 0 the scanner runs it."""
        scheduler = self.scheduler
        is_forced = (
            scheduler == "processes" or job.is_risky or self._budget.is_tight_for(job.memory)
        )
        if scheduler == "synchronous":
            return 0
        least = int(is_forced or (job.may_crash and can_fork()))
        if not (is_forced or job.is_large):
            return least
        workers = self.cores()
        workers = min(workers, len(job.batches), self._budget.workers or workers)
        return workers if workers > 1 else least

    def cores(self) -> int:
        """How many of this machine's the scanner may keep busy."""
        if self.scheduler == "synchronous":
            return 1
        from dask.system import CPU_COUNT

        return self._workers or int(CPU_COUNT)

    def run(self, job: Job) -> None:
        """A batch whose worker dies is run again item by item. An item is blamed only if it kills
        a worker there, and once more with nothing else running.
        """
        crashed = self._attempt(job)
        if not crashed:
            return
        job = job._replace(is_risky=True)
        if job.give_up is None:
            suspects = self._attempt(job._replace(batches=crashed))
        else:
            items = [[item] for batch in crashed for item in batch]
            suspects = self._attempt(job._replace(batches=items))
        if len(suspects) > (MOST_CRASHING_FILES if job.give_up else 0):
            raise StrataError(f"workers keep dying in the {job.layer} layer: is memory short?")
        for batch in suspects:
            if job.give_up and self._attempt(job._replace(batches=[batch])):
                job.sink(job.give_up(batch[0]))

    def _attempt(self, job: Job) -> list[Any]:
        """Returns the batches whose worker died."""
        if not job.batches:
            return []
        crashed = []

        def take(number: int, result: Any) -> None:
            if result == CRASHED:
                crashed.append(job.batches[number])
            else:
                job.sink(result)

        deliver = InOrder(take) if job.in_order and not self._budget.limit else take
        if self._cluster is not None and not job.needs_source:
            self._cluster.run(job, deliver)
            return crashed
        size = self.processes(job)
        with closing(Pool(job, size, self._budget.limit) if size else _InScanner(job)) as executor:
            # As after an edit, where importing Dask would outlast the work.
            if size <= 1 and (len(job.batches) == 1 or not (job.is_large or self.scheduler)):
                _run_in_turn(job, executor, deliver)
            else:
                _schedule(job, executor, deliver)
        return crashed


class _InScanner:
    """In place of a Pool."""

    at_once = 1

    def __init__(self, job: Job) -> None:
        self._job = job

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        done: Future[Any] = Future()
        done.set_result(function(*arguments))
        return done

    def run(self, batch: Any) -> Any:
        return run_on_large_stack(self._job.function, self._job.shared, self._job.supply(batch))

    def make_room(self) -> None:
        pass

    def close(self) -> None:
        pass


def _run_in_turn(job: Job, executor: Pool | _InScanner, deliver: Deliver) -> None:
    futures: Iterable[Future[Any]] = (executor.submit(executor.run, b) for b in job.batches)
    if isinstance(executor, Pool):  # it starts only once it has every task
        futures = list(futures)
    for number, future in enumerate(futures):
        deliver(number, future.result())
        executor.make_room()


def _schedule(job: Job, executor: Pool | _InScanner, deliver: Deliver) -> None:
    from dask.local import get_async
    from dask.task_spec import Task

    def finished(key: Any, box: list[Any], *_: Any) -> None:
        # Emptied, or the scheduler would keep every result to the end.
        deliver(numbers[key], box.pop())
        executor.make_room()

    # Of a flat graph, Dask starts first the key that is last as text.
    last = len(job.batches) - 1
    numbers = {f"{job.layer}-{n:09}": last - n for n in range(last + 1)}
    graph = {
        key: Task(key, partial(_boxed, executor.run, job.batches[number]))
        for key, number in numbers.items()
    }
    callbacks = [(None, None, None, finished, None)]
    submit: Any = executor.submit
    get_async(submit, executor.at_once, graph, list(graph), callbacks=callbacks, chunksize=1)


def _boxed(function: Callable[[Any], Any], batch: Any) -> list[Any]:
    return [function(batch)]
