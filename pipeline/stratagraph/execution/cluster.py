"""The scanner's side of a dask.distributed cluster, whose workers need none of its files."""

from __future__ import annotations

import asyncio
import logging
import os
import pickle
import threading
import time
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

import dask.config
from dask.utils import parse_timedelta
from distributed import Client, Future, KilledWorker, Queue

from stratagraph.errors import StrataError
from stratagraph.execution.jobs import Job, Shares
from stratagraph.execution.remote import Ticket, check_version, run_task, version
from stratagraph.execution.worker import CRASHED
from stratagraph.model.compression import compressed

TASKS_PER_THREAD = 2
PIECE_BYTES = 4 * 1024 * 1024
POLL_SECONDS = 1
CLOSE_SECONDS = 5


class Cluster:
    def __init__(self, address: str) -> None:
        self._address = address
        self._patience = _seconds("stratagraph.worker-timeout", "30s")
        self._longest_silence = _seconds("stratagraph.silence-timeout", "60s")
        self._longest_stall = _seconds("stratagraph.stall-timeout", "10 minutes")
        self._is_silent = False
        self._threads: dict[str, int] = {}  # by worker
        self._threads_asked = 0.0
        logging.getLogger("distributed.client").addFilter(_is_no_cancellation)
        if "://" not in address and not address.rpartition(":")[2].isdigit():
            raise StrataError(
                f"{address} is not a scheduler: give tcp://HOST:PORT, tls://HOST:PORT,"
                " `synchronous` or `processes`"
            )
        timeout = _seconds("stratagraph.connect-timeout", "5s")
        try:
            self._client: Any = Client(address, timeout=timeout, set_as_default=False)
        except Exception as error:  # of the network, of TLS, or of the address
            raise self._failure("cannot be reached", error.__cause__ or error) from None
        try:
            with self._explained():
                self._check_workers()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with suppress(OSError):
            _within(2 * CLOSE_SECONDS, lambda: self._client.close(timeout=CLOSE_SECONDS))

    def run(self, job: Job, deliver: Callable[[int, Any], None]) -> None:
        ticket = Ticket(f"0{os.urandom(8).hex()}", version(), job.needs_numpy)
        running: dict[Future[Any], tuple[int, str]] = {}  # with its batch's number and its worker
        finished: SimpleQueue[Future[Any]] = SimpleQueue()
        shares = Shares(len(job.batches), job.neighbours_share)

        def fill(worker: str, threads: int) -> None:
            held = sum(holder == worker for _, holder in running.values())
            for _ in range(TASKS_PER_THREAD * threads - held):
                if (number := shares.next_for(worker)) is None:
                    return
                work = pickle.dumps((job.function, job.supply(job.batches[number])))
                key = (f"{job.layer}-{ticket.job}", number)
                where = {"workers": [worker], "allow_other_workers": True}
                future = self._client.submit(run_task, ticket, shared, work, key=key, **where)
                running[future] = (number, worker)
                future.add_done_callback(finished.put)

        def next_result() -> tuple[Future[Any], Any]:
            deadline = time.monotonic() + self._longest_stall
            while time.monotonic() < deadline:
                for worker, threads in self._workers().items():
                    fill(worker, threads)
                try:
                    future = finished.get(timeout=POLL_SECONDS)
                    return future, pickle.loads(future.result(timeout=self._longest_silence))
                except Empty:
                    pass
                except KilledWorker:
                    return future, CRASHED
                except TimeoutError:
                    if future.status == "error":
                        raise
                    finished.put(future)  # it was lost with its worker, and is being made again
            raise self._failure(
                f"has delivered no result for {self._longest_stall:g} s:"
                " check that the scheduler and the workers can reach each worker's port"
            )

        with self._answering(ticket, job.answer):
            with self._explained():
                shared = self._publish(job, ticket)
            for _ in job.batches:
                with self._explained():
                    future, result = next_result()
                    future.release()
                deliver(running.pop(future)[0], result)

    def _publish(self, job: Job, ticket: Ticket) -> list[Future[Any]]:
        """As tasks, since scattered data is lost with the workers that hold it."""
        packed = compressed(pickle.dumps(job.shared))
        name = f"{job.layer}-inputs-{ticket.job}"
        return [
            self._client.submit(bytes, packed[at : at + PIECE_BYTES], key=(name, at))
            for at in range(0, len(packed), PIECE_BYTES)
        ]

    @contextmanager
    def _answering(self, ticket: Ticket, answer: Callable[[Any], Any]) -> Iterator[None]:
        with self._explained():
            questions = self._ask(lambda: Queue(ticket.questions, self._client))
        replies: dict[str, Any] = {}
        failures: list[StrataError] = []

        def serve() -> None:
            with suppress(Exception):  # the scheduler is gone, which the scan's thread reports
                while request := questions.get():
                    name, question = request
                    if name not in replies:
                        replies[name] = Queue(name, self._client)
                    try:
                        replies[name].put(pickle.dumps(answer(question)))
                    except StrataError as error:
                        failures.append(error)
                        replies[name].put(b"")

        def hang_up() -> None:
            questions.put(0)
            thread.join()
            for queue in (questions, *replies.values()):
                queue.close()

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        try:
            yield
        except StrataError as error:
            raise (failures[0] if failures else error) from None
        finally:
            if self._client.status == "running" and not self._is_silent:
                with suppress(Exception):
                    self._ask(hang_up)

    def _ask(self, request: Callable[[], Any]) -> Any:
        """Dask waits for ever on a scheduler that is frozen, since its machine still answers."""
        try:
            return _within(self._longest_silence, request)
        except TimeoutError:
            self._is_silent = True
            raise

    def _workers(self) -> dict[str, int]:
        """The threads of each. One that is being restarted is waited for."""
        deadline = time.monotonic() + self._patience
        while True:
            if self._client.status != "running":
                raise self._failure("was lost")
            if not self._threads or time.monotonic() - self._threads_asked >= POLL_SECONDS:
                self._threads = self._ask(self._client.nthreads)
                self._threads_asked = time.monotonic()
            if self._threads:
                return self._threads
            if time.monotonic() > deadline:
                raise self._failure(f"has had no worker for {self._patience:g} s")
            time.sleep(0.2)

    def _check_workers(self) -> None:
        """One that joins later is checked by its first task."""
        self._workers()
        outcomes = self._ask(lambda: self._client.run(check_version, version(), on_error="return"))
        for outcome in outcomes.values():
            if isinstance(outcome, Exception) and not isinstance(outcome, OSError):
                raise outcome

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, futures.CancelledError) as error:
            raise self._failure("was lost", error) from None
        except ImportError as error:
            raise self._failure("lacks this version of stratagraph", error) from None
        except RuntimeError as error:  # how Dask says that the scheduler cannot load a task
            raise self._failure("cannot run the scan", error) from None

    def _failure(self, what: str, cause: BaseException | None = None) -> StrataError:
        why = f" ({' '.join(str(cause).split()) or type(cause).__name__})" if cause else ""
        return StrataError(f"the cluster at {self._address} {what}{why}")


def _within(seconds: float, function: Callable[[], Any]) -> Any:
    """Its result, or TimeoutError. A call that is given up on keeps no process alive."""
    outcome: futures.Future[Any] = futures.Future()

    def call() -> None:
        try:
            outcome.set_result(function())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    if not futures.wait([outcome], seconds).done:
        raise TimeoutError(f"no answer for {seconds:g} s")
    return outcome.result()


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    """Dask logs a traceback when a client is closed while it tries to connect again."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def _seconds(setting: str, default: str) -> float:
    return float(parse_timedelta(dask.config.get(setting, default)))
