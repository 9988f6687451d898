"""The files of one commit, read from git's objects as a checkout would give them.

A stamp is an object's id, so a survey opens only the trees that differ from the last scan's.
"""

from __future__ import annotations

import errno
import os
import stat
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from dulwich.errors import ChecksumMismatch, FileFormatException
from dulwich.objects import S_ISGITLINK, ObjectID, ShaFile, Tree

from stratagraph.errors import StrataError
from stratagraph.physical.attributes import ATTRIBUTES_FILE, as_checked_out
from stratagraph.physical.content import NAME_PROBLEM, measure_chunks, without_content
from stratagraph.physical.git import is_partial_clone, open_repository, resolve_revision
from stratagraph.physical.ledger import GIT_KEY, UNSETTLED, Ledger
from stratagraph.physical.names import ancestors, escape, outermost, parent
from stratagraph.physical.policy import Policy, digest, is_skipped_folder
from stratagraph.physical.source import MAX_PARSED_BYTES, Content, GitState, Keep, Survey
from stratagraph.physical.submodules import OpenCommit


class _Entry(NamedTuple):
    path: bytes  # as git spells it, from the root
    mode: int
    id: ObjectID
    home: OpenCommit  # a submodule that can be read is a folder whose home is its own commit
    home_path: bytes  # from the top of its home


class _MissingObject(OSError):
    """Unlike an unreadable file on disk, this stops a scan: the file is there, and not empty."""


class CommitTree:
    """A `Source`. A `repository` below the top of its work tree makes that folder the root."""

    def __init__(
        self, repository: Path, commit: str, branch: str | None, with_submodules: bool = False
    ) -> None:
        self.repository = repository.resolve()
        self.branch = branch
        self._with_submodules = with_submodules
        opened = open_repository(self.repository)
        try:
            self.commit = resolve_revision(opened, commit)
        except StrataError:
            opened.close()
            raise
        self._top = OpenCommit(opened, ObjectID(self.commit.encode()))
        self._listings: dict[str, dict[str, _Entry]] = {}
        self._small_files: dict[ObjectID, bytes] = {}
        # A whole survey fills these two.
        self.unread_submodules: dict[str, str] = {}  # each one's commit, by its path
        self.submodule_clones: set[Path] = set()  # git's folders of those that were read

    def __reduce__(self) -> tuple[type[CommitTree], tuple[Path, str, str | None, bool]]:
        return CommitTree, (self.repository, self.commit, self.branch, self._with_submodules)

    def survey(self, stamps: Mapping[str, str], within: Sequence[str] = ()) -> Survey:
        ledger = Ledger(stamps)
        ledger.remove(GIT_KEY)
        paths = outermost(within)
        try:
            for path in paths:
                self._compare_path(ledger, path)
            if not paths:
                self._compare_tree(ledger, "", self._root)
        except OSError as error:
            raise self._unreadable(error) from error
        return ledger.survey(GitState(self.branch, self.commit))

    def measure(self, paths: Sequence[str], keep: Keep | None = None) -> list[Content]:
        contents = []
        for path in paths:
            try:
                entry = self._entry(path)
                problem = NAME_PROBLEM if entry and entry.path != path.encode() else None
                if entry and stat.S_ISLNK(entry.mode):
                    contents.append(without_content(path, problem))
                else:
                    data = self.read(path)
                    contents.append(measure_chunks(path, [data], problem))
                    if keep and len(data) <= MAX_PARSED_BYTES:
                        keep(path, data)
            except _MissingObject as error:
                raise self._unreadable(error) from error
            except OSError as error:
                contents.append(without_content(path, f"cannot be read: {error.strerror}"))
        return contents

    def read(self, path: str) -> bytes:
        entry = self._entry(path)
        if entry is None:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        if not stat.S_ISREG(entry.mode):
            raise OSError(errno.EINVAL, "not a regular file", path)
        attribute_files = [
            (self._small_file(file), entry.path[len(file.path) - len(ATTRIBUTES_FILE) :])
            for file in self._attribute_files(path)
        ]
        return as_checked_out(_object(entry).as_raw_string(), attribute_files)

    def recorded_id(self, path: str) -> str | None:
        """The id of a file's blob, a folder's tree or a submodule's commit."""
        try:
            entry = self._entry(path)
        except OSError as error:
            raise self._unreadable(error) from error
        return (entry.id if entry.home_path else entry.home.id).decode() if entry else None

    def _unreadable(self, error: OSError) -> StrataError:
        return StrataError(f"cannot read commit {self.commit}: {error.strerror}")

    def _compare_path(self, ledger: Ledger, path: str) -> None:
        changes_before = len(ledger.delta)
        entry = self._entry(path)
        chain = [path, *(folder[:-1] for folder in ancestors(path) if folder)]
        key = None
        if entry and all(name in self._admitted(parent(name), name) for name in chain):
            key = _key(path, entry)
        for other in {path, path + "/"} - {key}:
            ledger.remove(other)
        if entry and key == path:
            ledger.put_file(path, self._stamp(path, entry))
        elif entry and key:
            self._compare_tree(ledger, key, entry)
        if len(ledger.delta) != changes_before:
            for folder in ancestors(path):
                ledger.put(folder, UNSETTLED)

    def _compare_tree(self, ledger: Ledger, top: str, tree: _Entry) -> None:
        pending, submodules = [(top, tree)], []
        while pending:
            folder, tree = pending.pop()
            stamp = self._stamp(folder, tree)
            if ledger.get(folder) == stamp:
                continue
            kept = {_key(path, entry): entry for path, entry in self._admitted(folder).items()}
            for key in self._former_children(ledger, folder, tree):
                if key not in kept:
                    ledger.remove(key)
            ledger.put(folder, stamp)
            rules = self._rules_digest(folder + "*")
            for key, entry in kept.items():
                if stat.S_ISDIR(entry.mode):
                    pending.append((key, entry))
                else:
                    ledger.put_file(key, _file_stamp(entry, rules))
            submodules += self._note_submodules(folder)
        # Git may gain or lose a submodule's objects while the trees above it stay the same.
        for path in submodules:
            for folder in ancestors(path):
                ledger.put(folder, UNSETTLED)

    def _note_submodules(self, folder: str) -> list[str]:
        found = []
        for name, entry in self._listing(folder).items():
            is_unread = S_ISGITLINK(entry.mode)
            if (is_unread or not entry.home_path) and self._policy.admits(entry.path, True):
                found.append(folder + name)
                if is_unread:
                    self.unread_submodules[folder + name] = entry.id.decode()
                else:
                    self.submodule_clones.add(Path(entry.home.repository.controldir()))
        return found

    def _former_children(self, ledger: Ledger, folder: str, tree: _Entry) -> Iterable[str]:
        """From the tree last scanned, if git still has it: quicker than a pass over all keys."""
        kind, _, rest = ledger.stamps.get(folder, "").partition(" ")
        if kind == "tree":
            try:
                former = self._read_tree(tree._replace(id=ObjectID(rest.split()[0].encode())))
            except OSError:
                return ledger.children(folder)
            return [_key(folder + name, entry) for name, entry in former.items()]
        return ledger.children(folder)

    def _admitted(self, folder: str, only: str | None = None) -> dict[str, _Entry]:
        listing = self._listing(folder)
        if folder and is_skipped_folder(listing.__contains__):
            return {}
        return {
            folder + name: entry
            for name, entry in listing.items()
            if only in (None, folder + name)
            and not S_ISGITLINK(entry.mode)
            and self._policy.admits(entry.path, stat.S_ISDIR(entry.mode))
        }

    def _stamp(self, key: str, entry: _Entry) -> str:
        rules = self._rules_digest(key)
        if stat.S_ISDIR(entry.mode):
            return f"tree {entry.id.decode()} {self._policy.digest} {rules}"
        return _file_stamp(entry, rules)

    def _rules_digest(self, key: str) -> str:
        files = self._attribute_files(key)
        return digest(b"\0".join(file.path + file.id for file in files)) if files else ""

    def _attribute_files(self, key: str) -> list[_Entry]:
        """Outermost first. Those of a repository do not reach into its submodules."""
        folders = list(ancestors(key))
        holder = self._entry(folders[0][:-1]) if len(folders) > 1 else self._root
        found = (self._listing(folder).get(ATTRIBUTES_FILE) for folder in reversed(folders))
        return [f for f in found if f and holder and stat.S_ISREG(f.mode) and f.home is holder.home]

    def _entry(self, path: str) -> _Entry | None:
        folder = parent(path)
        return self._listing(folder).get(path[len(folder) :])

    def _listing(self, folder: str) -> dict[str, _Entry]:
        """A folder's entries by name; none if the commit has no such folder."""
        if folder not in self._listings:
            for key in reversed([folder, *ancestors(folder)]):
                if key not in self._listings:
                    tree = self._entry(key[:-1]) if key else self._root
                    is_folder = tree and stat.S_ISDIR(tree.mode)
                    self._listings[key] = self._read_tree(tree) if tree and is_folder else {}
        return self._listings[folder]

    def _read_tree(self, folder: _Entry) -> dict[str, _Entry]:
        tree = _object(folder)
        if not isinstance(tree, Tree):
            raise OSError(errno.EIO, f"git's object {folder.id.decode()} is not a tree")
        prefix, home_prefix = (path and path + b"/" for path in (folder.path, folder.home_path))
        entries = {}
        for name, mode, object_id in tree.iteritems(name_order=True):
            if name in (b"", b".", b"..") or b"/" in name:  # git checks out none of these
                continue
            entry = _Entry(prefix + name, mode, object_id, folder.home, home_prefix + name)
            if self._with_submodules and S_ISGITLINK(mode):
                inner = folder.home.submodule(entry.home_path, object_id)
                entry = _Entry(entry.path, stat.S_IFDIR, inner.tree, inner, b"") if inner else entry
            entries[escape(name)] = entry
        return entries

    def _small_file(self, entry: _Entry) -> bytes:
        if entry.id not in self._small_files:
            self._small_files[entry.id] = _object(entry).as_raw_string()
        return self._small_files[entry.id]

    @cached_property
    def _policy(self) -> Policy:
        return Policy(self.read, self._listing("").__contains__)

    @cached_property
    def _root(self) -> _Entry:
        root = _Entry(b"", stat.S_IFDIR, self._top.tree, self._top, b"")
        top = Path(self._top.repository.path).resolve()
        if not self._top.repository.bare and self.repository.is_relative_to(top):
            for name in self.repository.relative_to(top).parts:
                entry = self._read_tree(root).get(escape(name))
                if entry is None or not stat.S_ISDIR(entry.mode):
                    raise OSError(errno.ENOENT, f"it has no folder {escape(name)}")
                root = entry._replace(path=b"")
        return root


def _object(entry: _Entry) -> ShaFile:
    repository = entry.home.repository
    try:
        return repository.object_store[entry.id]
    except (KeyError, ChecksumMismatch, FileFormatException, zlib.error) as error:
        reason = f"git's object for {escape(entry.path) or 'the root'} is missing or damaged"
        if is_partial_clone(repository):
            commit = entry.home.id.decode()[:12]
            reason += f" (the clone is partial: `git archive {commit} > /dev/null` fetches it)"
        raise _MissingObject(errno.EIO, reason) from error


def _key(path: str, entry: _Entry) -> str:
    return path + "/" if stat.S_ISDIR(entry.mode) else path


def _file_stamp(entry: _Entry, rules: str) -> str:
    return f"{'link' if stat.S_ISLNK(entry.mode) else 'blob'} {entry.id.decode()} {rules}"
