"""The files of a folder on disk, as git would list them.

Every query surveys the work tree, so where nothing has changed this is one `lstat` for each stamp.
What reads rules or lists folders is in `walk`, which is imported only when it is needed.
"""

from __future__ import annotations

import os
import stat
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from stratagraph.errors import StrataError
from stratagraph.physical.disk import (
    ABSENT,
    GONE,
    Disk,
    checked_path,
    controls_hold,
    decode_controls,
    read_chunks,
    signature,
)
from stratagraph.physical.folders import FolderStamp
from stratagraph.physical.ledger import GIT_KEY, Ledger, is_folder
from stratagraph.physical.names import ancestors, on_disk, outermost, parent
from stratagraph.physical.source import MAX_PARSED_BYTES, Content, GitState, Keep, Survey

if TYPE_CHECKING:
    from stratagraph.physical.walk import Walk

_RULES_VERSION = 2  # raise it when the same tree would give other files
_GIT_VARIABLES = (
    "HOME",
    "XDG_CONFIG_HOME",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
)
# A change to one of these may change what else its folder holds.
_RULE_NAMES = frozenset({".git", ".gitignore", "strata.toml", "pyvenv.cfg", "conda-meta"})


class WorkTree:
    """A `Source`. `index` is the index's folder, which is left out and need not exist."""

    def __init__(self, root: Path, index: Path) -> None:
        self.root = root.resolve()
        self.index = index.resolve()
        self._base = os.path.join(self.root, "")
        self._real_folders: set[str] = set()  # seen to be no links, since the last survey

    def survey(self, stamps: Mapping[str, str], within: Sequence[str] = ()) -> Survey:
        if not os.path.isdir(self.root):
            raise StrataError(f"cannot read {self.root}: there is no such folder")
        self._real_folders = set()
        comparison = _Comparison(Disk(self.root, self.index), Ledger(stamps))
        paths = outermost([widened(path) for path in within])
        for path in paths:
            comparison.compare_path(path)
        if not paths:
            comparison.compare_all()
        return comparison.ledger.survey(comparison.git_state())

    def measure(self, paths: Sequence[str], keep: Keep | None = None) -> list[Content]:
        from stratagraph.physical.content import (
            NAME_PROBLEM,
            measure_chunks,
            unreadable,
            without_content,
        )

        contents = []
        for path in paths:
            try:
                location = checked_path(self._base, path, self._real_folders)
                status = os.lstat(location)
                if stat.S_ISDIR(status.st_mode):
                    contents.append(without_content(path, "the folder cannot be read"))
                    continue
                is_escaped = "\\x" in path and not os.fsencode(location).endswith(path.encode())
                problem = NAME_PROBLEM if is_escaped else None
                if stat.S_ISLNK(status.st_mode):
                    contents.append(without_content(path, problem))
                    continue
                chunks: Iterable[bytes] = read_chunks(location, status)
                if keep and status.st_size <= MAX_PARSED_BYTES:
                    data = b"".join(chunks)
                    keep(path, data)
                    chunks = [data]
                contents.append(measure_chunks(path, chunks, problem))
            except OSError as error:
                contents.append(unreadable(path, error))
        return contents

    def read(self, path: str) -> bytes:
        return b"".join(read_chunks(checked_path(self._base, path, self._real_folders)))

    def watched_folders(self, stamps: Mapping[str, str]) -> dict[str, set[str] | None]:
        """The folders to watch, each without its subfolders, to hear of any change that counts.

        One that holds no sources comes with the names that matter in it.
        """
        sources = {self._base}
        controls = [stamps.get(GIT_KEY, "").partition(" | ")[2]]
        for key, stamp in stamps.items():
            if is_folder(key):
                sources.add(on_disk(self._base, key))
                controls.append(FolderStamp.decode(stamp).controls)
        names: dict[str, set[str]] = {}
        for path, _ in decode_controls(self._base, "".join(controls)):
            folder, name = os.path.split(path)
            # A branch's file comes and goes as refs are packed, and so may its folder.
            while name and not os.path.isdir(folder):
                folder, name = os.path.split(folder)
            names.setdefault(folder, set()).add(name)
        return {**names, **dict.fromkeys(map(os.path.dirname, sources))}


class _Comparison:
    """One survey."""

    def __init__(self, disk: Disk, ledger: Ledger) -> None:
        self._disk = disk
        self.ledger = ledger
        settings = [_RULES_VERSION, disk.base, disk.index, *map(os.environ.get, _GIT_VARIABLES)]
        self._environment = f"{zlib.crc32(ascii(settings).encode()):x}"

    def compare_all(self) -> None:
        stamps = self.ledger.stamps
        folders = self._compare(stamps.items())
        if FolderStamp.decode(stamps.get("")).context != self._environment:
            folders.add("")
        if folders:
            self._walk.refresh(folders)

    def compare_path(self, path: str) -> None:
        ledger, changes_before = self.ledger, len(self.ledger.delta)
        is_edit = path in ledger.stamps and self._is_still_a_file(path)
        if is_edit:
            self._compare([(path, ledger.stamps[path])])
        else:
            self._walk.reconsider(path, lambda: self._compare_below(path + "/"))
        if len(ledger.delta) == changes_before:
            return
        # The folders above were not listed, so their stamps must not vouch for this path.
        for folder in ancestors(path):
            stamp = FolderStamp.decode(ledger.get(folder))
            if not (is_edit and stamp.names):
                ledger.put(folder, FolderStamp(context=stamp.context).encode())

    def git_state(self) -> GitState | None:
        summary, _, encoded = self.ledger.stamps.get(GIT_KEY, "").partition(" | ")
        environment, *fields = summary.split(" ")
        if environment == self._environment and controls_hold(self._disk.base, encoded):
            return GitState(fields[0] or None, fields[1] or None) if fields else None
        state, controls = self._walk.git_state()
        summary = " ".join([self._environment, *(field or "" for field in state or ())])
        self.ledger.put(GIT_KEY, f"{summary} | {controls.encode()}")
        return state

    def _compare_below(self, folder: str) -> set[str]:
        stamps = self.ledger.stamps
        below = (item for item in stamps.items() if item[0].startswith(folder))
        return self._compare(below) if folder in stamps else set()

    def _compare(self, stamps: Iterable[tuple[str, str]]) -> set[str]:
        """Stamp again the files that changed, and return the folders that did."""
        base, lstat, folders = self._disk.base, os.lstat, set()
        current: str | None
        for key, stamp in stamps:
            try:
                status = lstat(on_disk(base, key))
                current = signature(status)
            except OSError as error:
                current = None if isinstance(error, GONE) else ABSENT
            if current == stamp or key == GIT_KEY:
                continue
            if is_folder(key):
                if not stamp.startswith(f"{current}|") or (
                    stamp[-1] != "|" and not controls_hold(base, FolderStamp.decode(stamp).controls)
                ):
                    folders.add(key)
            elif current is None:
                self.ledger.remove(key)
                folders.add(self._unsettle(parent(key)))
            elif current == ABSENT:
                self.ledger.put_file(key, ABSENT)
            else:
                self.ledger.put_file(key, self._disk.stamp(status))
                if stat.S_ISDIR(status.st_mode):  # perhaps readable again
                    folders.add(self._unsettle(parent(key)))
        return folders

    def _unsettle(self, folder: str) -> str:
        """Have a folder decided again even if it holds the same names."""
        if stamp := self.ledger.get(folder):
            self.ledger.put(folder, FolderStamp.decode(stamp)._replace(names="").encode())
        return folder

    def _is_still_a_file(self, path: str) -> bool:
        try:
            mode = os.lstat(checked_path(self._disk.base, path, set())).st_mode
        except OSError:
            return False
        return stat.S_ISREG(mode) or stat.S_ISLNK(mode)

    @cached_property
    def _walk(self) -> Walk:
        from stratagraph.physical.walk import Walk

        return Walk(self._disk, self.ledger, self._environment)


def widened(path: str) -> str:
    """All that a change to the path can bear on."""
    names = path.split("/")
    for depth, name in enumerate(names):
        if name in _RULE_NAMES:
            return "/".join(names[:depth])
    return path
