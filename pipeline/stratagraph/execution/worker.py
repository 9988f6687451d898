"""A process that runs tasks. A file that crashes a parser takes only this process with it.

Requests and replies are pickles on a pair of pipes. The process ends when its requests do, so it
never outlives its owner.
"""

from __future__ import annotations

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any, NoReturn, cast

from stratagraph.errors import StrataError
from stratagraph.execution.interpreter import ARRAY_LIBRARIES, run_on_large_stack, stop_collector

CRASHED = "crashed"  # in place of a result

_RESULT, _ERROR, _QUESTION = range(3)
# Not `multiprocessing`, whose children would run the user's main script again.
_START = """
import sys
sys.path[:0] = sys.argv[2:]
from stratagraph.execution.interpreter import hide_modules
hide_modules(sys.argv[1].split())
from stratagraph.execution.worker import serve_standard_streams
serve_standard_streams()
"""


class Worker:
    def __init__(
        self, pid: int, requests: IO[bytes], replies: IO[bytes], wait: Callable[[], Any]
    ) -> None:
        self.pid = pid
        self._requests, self._replies, self._wait = requests, replies, wait

    @classmethod
    def fork(cls, shared: Any, siblings: Iterable[Worker]) -> Worker:
        """Shares all that is loaded at no cost, but is not safe beside other threads."""
        (their_requests, requests), (replies, their_replies) = os.pipe(), os.pipe()
        pid = os.fork()
        if not pid:
            try:
                held = [pipe.fileno() for w in siblings for pipe in (w._requests, w._replies)]
                for descriptor in (requests, replies, *held):
                    os.close(descriptor)
                _serve(os.fdopen(their_requests, "rb"), os.fdopen(their_replies, "wb"), shared)
            finally:
                os._exit(1)
        os.close(their_requests)
        os.close(their_replies)
        return cls(
            pid,
            os.fdopen(requests, "wb"),
            os.fdopen(replies, "rb"),
            lambda: os.waitpid(pid, 0),
        )

    @classmethod
    def spawn(cls, needs_numpy: bool) -> Worker:
        hidden = "" if needs_numpy else " ".join(ARRAY_LIBRARIES)
        command = [sys.executable, "-P", "-c", _START, hidden, *_import_path()]
        # Dask sets this for its workers. It makes malloc map and unmap memory for every file.
        environment = {k: v for k, v in os.environ.items() if k != "MALLOC_TRIM_THRESHOLD_"}
        pipe = subprocess.PIPE
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment)
        assert process.stdin and process.stdout
        return cls(process.pid, process.stdin, process.stdout, process.wait)

    def share(self, pickled: bytes, memory_limit: int | None = None) -> None:
        """Replace the first argument of the calls to come."""
        if self.call(_share, (pickled, memory_limit)) is CRASHED:
            raise StrataError("a worker process ended as it started, perhaps for lack of memory")

    def call(
        self,
        function: Callable[[Any, Any], Any],
        batch: Any,
        answer: Callable[[Any], Any] = lambda question: None,
    ) -> Any:
        """`function(shared, batch)`, or CRASHED, after which this worker is only to be closed."""
        message: Any = (function, batch)
        while True:
            try:
                _send(self._requests, message)
                kind, value = pickle.load(self._replies)
            except (OSError, EOFError, pickle.UnpicklingError):
                return CRASHED
            if kind == _RESULT:
                return value
            if kind == _ERROR:
                raise value
            message = answer(value)

    def kill(self) -> None:
        """From any thread, until it is closed."""
        with suppress(OSError):
            os.kill(self.pid, getattr(signal, "SIGKILL", signal.SIGTERM))

    def close(self) -> None:
        self.kill()
        for finish in (self._requests.close, self._replies.close, self._wait):
            with suppress(OSError):
                finish()


def ask(question: Any) -> Any:
    """In a task: what its job's `answer` says."""
    _send(_replies, (_QUESTION, question))
    return _inbox.get()


def own_memory_limit() -> int | None:
    """In a task on a cluster: the bytes that Dask allows for it."""
    return _memory_limit


def call_pickled(shared: Any, work: bytes) -> bytes:
    """For a caller that only passes the work and the result on, and need not load their classes."""
    function, batch = pickle.loads(work)
    return pickle.dumps(function(shared, batch), pickle.HIGHEST_PROTOCOL)


def _import_path() -> list[str]:
    """This process's, without the folders that Python adds for being the current one or the main
    script's. Those may be the repository, whose code must never run.
    """
    script = getattr(sys.modules["__main__"], "__file__", None) or "."
    unsafe = {Path().resolve(), Path(script).resolve().parent} - {Path(__file__).parents[2]}
    return [folder for folder in sys.path if folder and Path(folder).resolve() not in unsafe]


def serve_standard_streams() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a plugin may print
    _serve(sys.stdin.buffer, replies, None)


_shared: Any = None
_memory_limit: int | None = None
_replies = cast(IO[bytes], None)
_inbox: SimpleQueue[Any] = SimpleQueue()


def _serve(requests: IO[bytes], replies: IO[bytes], shared: Any) -> NoReturn:
    global _shared, _replies
    _shared, _replies = shared, replies
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    stop_collector()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    try:
        run_on_large_stack(_work)
    finally:
        os._exit(1)


def _listen(requests: IO[bytes]) -> None:
    try:
        while True:
            _inbox.put(pickle.load(requests))
    finally:
        os._exit(0)


def _work() -> None:
    while True:
        function, batch = _inbox.get()
        try:
            _send(_replies, (_RESULT, function(_shared, batch)))
        except Exception as error:
            error.add_note(traceback.format_exc())
            _send(_replies, (_ERROR, error))


def _share(_: Any, given: tuple[bytes, int | None]) -> None:
    global _shared, _memory_limit
    _shared, _memory_limit = pickle.loads(given[0]), given[1]
    gc.collect()


def _send(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()
