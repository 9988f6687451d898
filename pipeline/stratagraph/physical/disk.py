"""A work tree's files as the operating system shows them: signatures, the clock, safe reads."""

from __future__ import annotations

import errno
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from stratagraph.physical.ledger import UNSETTLED
from stratagraph.physical.names import escape, on_disk, parent

ABSENT = "-"
GONE = (FileNotFoundError, NotADirectoryError)
_SECOND = 1_000_000_000
_KERNEL_TICK = 20_000_000  # file times trail the precise clock by less than this
_LEAST_CHUNK_BYTES, _CHUNK_BYTES = 1 << 12, 1 << 20
_READ_FLAGS = os.O_RDONLY | sum(
    getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY")
)


def signature(status: os.stat_result) -> str:
    """Numbers hash alike in every process, and one is quicker to spell and to store than four."""
    return hex(hash((status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)))


class Disk:
    """The root, for the length of one survey."""

    def __init__(self, root: Path, index: Path) -> None:
        self.base = os.path.join(root, "")
        self.index = os.path.join(index, "")

    def path(self, key: str) -> str:
        return on_disk(self.base, key)

    def stamp(self, status: os.stat_result) -> str:
        """The signature, unless a write from now on could leave it as it is."""
        changed = status.st_mtime_ns if os.name == "nt" else status.st_ctime_ns
        # Whole seconds betray a coarse file system, and FAT counts in twos.
        margin = 0 if changed % _SECOND else 2 * _SECOND
        return UNSETTLED if changed + margin >= self._now else signature(status)

    @cached_property
    def _now(self) -> int:
        """The file system's own time, where the index is on the root's file system."""
        with suppress(OSError):
            shared = os.stat(self.index).st_dev == os.stat(self.base).st_dev
            if shared and self.index != self.base:
                os.utime(self.index)
                return os.stat(self.index).st_mtime_ns
        return time.time_ns() - _KERNEL_TICK


class Controls:
    """The files that a decision rests on, missing ones included, each stamped before it is read."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self.stamps: dict[str, str] = {}

    def note(self, path: str) -> int:
        """Record a file, and return its mode, or 0 if there is none."""
        status = _status(path)
        stamp = _control_stamp(status, self._disk.stamp)
        self.stamps.setdefault(os.path.normpath(path).removeprefix(self._disk.base), stamp)
        return status.st_mode if status else 0

    def read(self, path: str, follow: bool = True) -> bytes:
        """Like git, take a file that cannot be read to be empty."""
        if stat.S_ISREG(self.note(path)):
            with suppress(OSError):
                return b"".join(read_chunks(os.path.realpath(path) if follow else path))
        return b""

    def encode(self) -> str:
        return "".join(f"{stamp} {escape(path)}//" for path, stamp in self.stamps.items())


def decode_controls(base: str, encoded: str) -> Iterator[tuple[str, str]]:
    """Each control file's absolute path, and its stamp."""
    for control in encoded.split("//")[:-1]:
        stamp, _, path = control.partition(" ")
        yield on_disk("" if os.path.isabs(path) else base, path), stamp


def controls_hold(base: str, encoded: str) -> bool:
    controls = decode_controls(base, encoded)
    return all(stamp == _control_stamp(_status(path), signature) for path, stamp in controls)


def checked_path(base: str, path: str, real_folders: set[str]) -> str:
    """Where `path` is on disk. Raises OSError if it leaves the root or goes through a link."""
    parts = path.replace(os.sep, "/").split("/")
    if "" in parts or ".." in parts or "\0" in path or os.path.splitdrive(path)[0]:
        raise OSError(errno.EINVAL, "not a path inside the root", path)
    unchecked, folder = [], parent(path)
    while folder and folder not in real_folders:
        if not stat.S_ISDIR(os.lstat(on_disk(base, folder[:-1])).st_mode):
            raise OSError(errno.ENOTDIR, "it lies behind a link", path)
        unchecked.append(folder)
        folder = parent(folder)
    real_folders.update(unchecked)
    return on_disk(base, path)


def read_chunks(path: str, status: os.stat_result | None = None) -> Iterator[bytes]:
    """A regular file's bytes. A link, a FIFO or a device raises OSError without being opened."""
    status = status or os.lstat(path)
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "not a regular file", path)
    descriptor = os.open(path, _READ_FLAGS)
    size = min(max(status.st_size, _LEAST_CHUNK_BYTES), _CHUNK_BYTES)  # a large buffer is mapped
    try:
        while chunk := os.read(descriptor, size):
            yield chunk
    finally:
        os.close(descriptor)


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (OSError, ValueError):
        return None


def _control_stamp(status: os.stat_result | None, sign: Callable[[os.stat_result], str]) -> str:
    """Of a folder such as `.git`, only its presence counts."""
    if status is None:
        return ABSENT
    return sign(status) if stat.S_ISREG(status.st_mode) else "+"
