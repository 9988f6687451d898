"""The members of a workspace, as its index holds them."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from stratagraph.errors import StrataError
from stratagraph.execution.interpreter import allow_open_repositories
from stratagraph.physical.commit import CommitTree
from stratagraph.physical.git import open_repository
from stratagraph.physical.source import Content, Keep, Source, Survey
from stratagraph.physical.worktree import WorkTree
from stratagraph.settings import SETTINGS_FILE
from stratagraph.store.members import MemberRecord, kept_files

# Is told of a member's folder and whether git's objects are read there. It may raise.
Guard = Callable[[Path, bool], None]


class RecordedMember:
    """A `Source` that is as the index has it. It opens the member's own files only for a text that
    the index does not keep, or if the index is built anew.
    """

    def __init__(self, index: Path, record: MemberRecord, guard: Guard | None = None) -> None:
        self._index, self._record, self._guard = index, record, guard

    def __reduce__(self) -> tuple[type[RecordedMember], tuple[Path, MemberRecord]]:
        return RecordedMember, (self._index, self._record)

    @property
    def folder(self) -> Path:
        return Path(os.path.realpath(self._index / self._record.root))

    def survey(self, stamps: Mapping[str, str], within: Sequence[str] = ()) -> Survey:
        if stamps:
            return Survey({}, [], [], None)
        if self._record.commit is None:  # a work tree has moved on since
            raise StrataError("the index must be built anew, and its last good files are gone")
        return self._original.survey(stamps)

    def measure(self, paths: Sequence[str], keep: Keep | None = None) -> list[Content]:
        return self._original.measure(paths, keep)

    def read(self, path: str) -> bytes:
        if path in self._kept:
            return self._kept[path]
        if path == SETTINGS_FILE and self._record.kept:  # it would have been kept
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        try:
            original = self._original
        except StrataError as error:
            raise OSError(errno.ENOENT, f"its repository is not here ({error})") from None
        return original.read(path)

    @cached_property
    def _kept(self) -> dict[str, bytes]:
        return kept_files(self._index, self._record.kept) if self._record.kept else {}

    @cached_property
    def _original(self) -> Source:
        folder, commit = self.folder, self._record.commit
        if not folder.is_dir():
            raise StrataError(f"there is no folder {folder}")
        if self._guard:
            self._guard(folder, commit is not None)
        return CommitTree(folder, commit, None) if commit else WorkTree(folder, self._index)


def recorded_members(
    index: Path, records: Mapping[str, MemberRecord], guard: Guard | None = None
) -> dict[str, RecordedMember]:
    allow_open_repositories(len(records))
    return {name: RecordedMember(index, record, guard) for name, record in records.items()}


def find_member(root: Path, records: Mapping[str, MemberRecord], given: str | None) -> str:
    """The member of which `root` is a checkout: by its path, its remote's URL or its name."""
    candidates = [given] if given else _candidates(root, records)
    if len(candidates) == 1 and candidates[0] in records:
        return candidates[0]
    problem = f"it has no member {given}" if given else f"which of its members is {root}?"
    names = ", ".join(list(records)[:20]) + ", ..." * (len(records) > 20)
    raise StrataError(f"the workspace has {names}: {problem} Name it with --member")


def _candidates(root: Path, records: Mapping[str, MemberRecord]) -> list[str]:
    from stratagraph.physical.fetch import remote_of

    addresses = [_address(str(root))]
    with suppress(StrataError), open_repository(root) as repository:
        if remote := remote_of(repository):
            addresses.append(_address(remote[1]))
    last_words = [address.rpartition("/")[2] for address in reversed(addresses)]
    named = [name for word in last_words for name in records if name.lower() == word]
    for address in addresses:
        same = [name for name, each in records.items() if _address(each.source) == address]
        if same:  # two branches of one repository may both be members
            return [name for name in named if name in same][:1] or same
    return named[:1]


def _address(url: str) -> str:
    """The same for a repository's HTTP and SSH URLs: its host and its path."""
    bare = re.sub(r"^[\w+]+://|\?.*", "", url)
    bare = re.sub(r"^[^/]*@", "", bare)
    bare = re.sub(r"^([^/:]+):(?:\d+/|/)?", r"\1/", bare)
    return bare.rstrip("/").removesuffix(".git").rstrip("/").lower()
