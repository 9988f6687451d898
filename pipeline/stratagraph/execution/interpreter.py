"""Every change that we make to how Python itself runs. docs/performance.md has measured gains.

Every command imports this at its start, so it imports nothing heavy.
"""

from __future__ import annotations

import atexit
import gc
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])

RECURSION_LIMIT = 60_000
STACK_BYTES = 250 * 1024 * 1024  # address space only, and within what every system allows
FRAME_SLOTS = 1 << 16
FILES_PER_REPOSITORY = 32
SWITCH_SECONDS = 0.0005
# pyarrow and DuckDB import these if they are installed, which takes longer than a small scan.
ARRAY_LIBRARIES = ("numpy", "pandas")

_lock = threading.Lock()
_deep_calls = 0
_usual_limit = 0


def run_on_large_stack(function: Callable[..., T], *arguments: Any) -> T:
    """Calls it on a stack that can hold a syntax tree's depth, whichever thread asks."""
    from concurrent.futures import Future

    outcome: Future[T] = Future()

    @preallocate_frames
    def run() -> None:
        try:
            with _raised_recursion_limit():
                result = function(*arguments)
            outcome.set_result(result)
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    with _lock:
        usual_size = threading.stack_size(STACK_BYTES)
        try:
            thread.start()
        finally:
            threading.stack_size(usual_size)
    try:
        return outcome.result()
    finally:
        thread.join()  # after Ctrl-C too: it may be using what the caller is about to close


def preallocate_frames(function: Function) -> Function:
    """Spares the recursion below this function thousands of system calls.

    CPython keeps frames in blocks of 16 KiB, and maps or unmaps one whenever calls cross its edge.
    One huge frame gets a block of twice its size, in which all the frames below it then fit.
    """
    function.__code__ = function.__code__.replace(co_stacksize=FRAME_SLOTS)
    return function


@contextmanager
def collector_paused() -> Iterator[None]:
    """Scans and wide queries make millions of objects and few cycles: collecting finds little."""
    collecting = gc.isenabled()
    if collecting:  # or it could undo another thread's `enable`, for good
        gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def allow_open_repositories(count: int) -> None:
    """Each holds its packs open, and many systems start a process with room for 256 files."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = FILES_PER_REPOSITORY * count + 256
        if 0 <= soft < wanted:  # a negative limit is none
            with suppress(ValueError, OSError):
                allowed = wanted if hard < 0 else min(wanted, hard)
                resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))


def stop_collector() -> None:
    """For a process that runs one command. What exists already is kept out of later, explicit
    collections, which in a forked worker would copy every page that it shares with its parent.
    """
    gc.disable()
    gc.freeze()


def skip_collection_at_exit() -> None:
    atexit.register(gc.freeze)


def hide_modules(names: Iterable[str]) -> None:
    """Makes importing them fail, as if they were not installed. Only for a process of our own."""
    modules: dict[str, Any] = sys.modules
    modules.update(dict.fromkeys(names))


def switch_threads_often() -> None:
    """SQLite gives up the interpreter at each row, and would then wait behind a busy thread."""
    sys.setswitchinterval(SWITCH_SECONDS)


@contextmanager
def _raised_recursion_limit() -> Iterator[None]:
    """The limit is the whole interpreter's, so the last to leave puts it back."""
    global _deep_calls, _usual_limit
    with _lock:
        if not _deep_calls:
            _usual_limit = sys.getrecursionlimit()
            sys.setrecursionlimit(RECURSION_LIMIT)
        _deep_calls += 1
    try:
        yield
    finally:
        with _lock:
            _deep_calls -= 1
            if not _deep_calls:
                sys.setrecursionlimit(_usual_limit)
