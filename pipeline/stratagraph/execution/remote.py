"""What runs on a cluster's workers.

Each task is handed to a child process. So a crash costs the cluster no worker, Dask's heartbeats
never wait for the interpreter's lock, and a worker's threads really run side by side.
"""

from __future__ import annotations

import os
import pickle
import sys
import threading
from importlib import metadata
from typing import Any, NamedTuple

import distributed

from stratagraph.code_version import code_version
from stratagraph.errors import StrataError
from stratagraph.execution.worker import CRASHED, Worker, call_pickled
from stratagraph.model.compression import decompressed

IDLE_SECONDS = 60  # after which a child ends, and gives back its memory
ANSWER_SECONDS = 120
_DASK_VERSION = metadata.version("distributed")


class Ticket(NamedTuple):
    job: str
    version: str
    needs_numpy: bool = False

    @property
    def questions(self) -> str:
        """The name of the queue that the scanner answers."""
        return f"strata-{self.job}"


def version() -> str:
    python = ".".join(map(str, sys.version_info[:2]))
    return f"stratagraph build {code_version()}, Python {python}, Dask {_DASK_VERSION}"


def check_version(scanners: str) -> None:
    if version() != scanners:
        raise StrataError(
            f"version mismatch: a worker has {version()}, and the scanner has {scanners}:"
            " install the same stratagraph, parsers and rule plugins on both"
        )


def run_task(ticket: Ticket, shared: list[bytes], work: bytes) -> bytes:
    check_version(ticket.version)
    child = _take_child(ticket)
    result: Any = CRASHED
    try:
        result = child.run(ticket, shared, work)
    finally:
        if result is CRASHED:
            child.worker.close()
        else:
            _rest(child)
    return pickle.dumps(CRASHED) if result is CRASHED else bytes(result)


class _Child:
    def __init__(self, has_numpy: bool) -> None:
        self.worker, self.has_numpy = Worker.spawn(has_numpy), has_numpy
        self.job = ""
        self._queues: list[Any] = []

    def run(self, ticket: Ticket, shared: list[bytes], work: bytes) -> Any:
        if self.job != ticket.job:
            self.worker.share(decompressed(b"".join(shared)), _memory_per_thread())
            self.job = ticket.job
        try:
            return self.worker.call(call_pickled, work, lambda asked: self._ask(ticket, asked))
        finally:
            while self._queues:
                self._queues.pop().close()

    def _ask(self, ticket: Ticket, question: Any) -> Any:
        if not self._queues:
            client = distributed.get_client()
            names = (ticket.questions, f"strata-{os.urandom(8).hex()}")
            self._queues = [distributed.Queue(name, client) for name in names]
        questions, replies = self._queues
        questions.put([replies.name, question])
        if not (reply := replies.get(timeout=ANSWER_SECONDS)):
            raise StrataError("the scanner could not answer a worker")
        return pickle.loads(reply)


def _memory_per_thread() -> int | None:
    worker = distributed.get_worker()
    limit = worker.memory_manager.memory_limit
    return limit // worker.state.nthreads if limit else None


_lock = threading.Lock()
_idle: dict[_Child, threading.Timer] = {}


def _take_child(ticket: Ticket) -> _Child:
    with _lock:
        if fit := [each for each in _idle if each.has_numpy == ticket.needs_numpy]:
            child = max(fit, key=lambda each: each.job == ticket.job)
            _idle.pop(child).cancel()
            return child
    return _Child(ticket.needs_numpy)


def _rest(child: _Child) -> None:
    def retire() -> None:
        with _lock:
            if _idle.get(child) is timer:
                del _idle[child]
                child.worker.close()

    timer = threading.Timer(IDLE_SECONDS, retire)
    timer.daemon = True
    with _lock:
        _idle[child] = timer
    timer.start()
