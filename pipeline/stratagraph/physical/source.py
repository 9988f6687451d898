"""What a scan asks of the place that holds the files: a work tree, or a commit in git's objects."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

MAX_PARSED_BYTES = 8 * 1024 * 1024

Keep = Callable[[str, bytes], None]  # takes a path and its bytes


class GitState(NamedTuple):
    branch: str | None  # None when HEAD is detached
    commit: str | None  # None before the first commit


class Survey(NamedTuple):
    """How a source differs from the stamps that the last scan stored."""

    stamps: dict[str, str | None]  # to store for the next survey; None deletes one
    touched: list[str]  # files that are new or may have changed, sorted
    removed: list[str]
    git: GitState | None


class Content(NamedTuple):
    """One file, measured."""

    path: str
    sha256: str | None  # None for a link, and for what could not be read
    size: int
    lines: int
    problem: str | None = None  # why the file is listed as skipped


class Source(Protocol):
    """Paths are relative to the root, with `/`, and always valid UTF-8. A source can be pickled."""

    def survey(self, stamps: Mapping[str, str], within: Sequence[str] = ()) -> Survey:
        """Compare with `stamps`, reading no content. `within` limits that to some paths."""

    def measure(self, paths: Sequence[str], keep: Keep | None = None) -> list[Content]:
        """`keep` is offered the bytes of each file that is small enough to be parsed."""

    def read(self, path: str) -> bytes:
        """A file's bytes. Raises OSError, also for a link or a path that leaves the root."""
