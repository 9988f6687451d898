"""Fetches one branch of a remote into a repository's objects, through dulwich."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple
from urllib.parse import quote, unquote

from dulwich.client import FetchPackResult, GitClient, LocalGitClient, get_transport_and_path
from dulwich.config import ConfigFile
from dulwich.file import FileLocked
from dulwich.objects import S_ISGITLINK, Commit, ObjectID, ShaFile, Tree
from dulwich.pack import PackData, PackInflater, read_pack_header
from dulwich.refs import Ref, check_ref_format
from dulwich.repo import Repo

from stratagraph.errors import StrataError
from stratagraph.physical.git import open_repository

TIMEOUT_SECONDS = 120
# Up to so many objects are stored loose, as git does: a pack for each push would slow every read.
FEW_OBJECTS = 200
STALE_LOCK_SECONDS = 3
COMMITS_OFFERED = 50
_USER = re.compile(r"(?<=://)\S*@")
_BRANCHES = b"refs/heads/"


class Tip(NamedTuple):
    branch: str
    commit: str


class NoSuchBranch(StrataError):
    """The remote answered, and has no such branch."""


class _FolderClient(LocalGitClient):
    """Opens a remote on this machine as we open any repository, so that it may use reftable."""

    @classmethod
    def _open_repo(cls, path: str | bytes | os.PathLike[str]) -> closing[Repo]:
        return closing(open_repository(Path(os.fsdecode(path)), search_above=False))


def fetch_branch(repository: Repo, url: str, branch: str | None, keep_as: str) -> Tip:
    """Fetch a branch, or the remote's default one, and hold it under the ref `keep_as`.

    No other ref and no work tree is touched, and the URL is not stored.
    """
    if branch is not None and not check_ref_format(Ref(_BRANCHES + branch.encode())):
        raise StrataError(f"{branch!r} is not a branch's name")
    wanted = Ref(b"HEAD" if branch is None else _BRANCHES + branch.encode())
    try:
        while True:
            try:
                result = _fetch(repository, url, wanted, Ref(keep_as.encode()))
                break
            except FileLocked as locked:
                _outlast(Path(os.fsdecode(locked.lockfilename)))
    except Exception as error:  # each transport has errors of its own, which may quote the URL
        cause = redacted(" ".join(str(error).split()) or type(error).__name__, url)
        raise StrataError(f"cannot fetch {without_credentials(url)}: {cause}") from None
    commit = result.refs.get(wanted)
    if commit is None:
        lacking = "no commits" if branch is None else f"no branch {branch!r}"
        raise NoSuchBranch(f"{without_credentials(url)} has {lacking}")
    default = result.symrefs.get(wanted, wanted).removeprefix(_BRANCHES).decode(errors="replace")
    return Tip(branch or default, commit.decode())


def remote_of(repository: Repo) -> tuple[str, str] | None:
    """The name and the address of `origin`, else of the only remote."""
    config, urls = repository.get_config(), {}
    for section in config.sections():
        if len(section) == 2 and section[0].lower() == b"remote":
            with suppress(KeyError, StopIteration):  # of several, git fetches from the first
                urls[os.fsdecode(section[1])] = next(iter(config.get_multivar(section, b"url")))
    name = next(iter(urls)) if len(urls) == 1 else "origin"
    if name not in urls:
        return None
    url = os.fsdecode(urls[name])
    return name, url if ":" in url else os.path.normpath(os.path.join(repository.path, url))


def without_credentials(url: str) -> str:
    """Without the user too, who is often a token, and without the query."""
    return _USER.sub("", url).partition("?")[0]


def redacted(message: str, url: str) -> str:
    """The message without any credential of that URL."""
    user = _USER.search(url)
    secrets = [*(user[0][:-1].split(":", 1) if user else ()), url.partition("?")[2]]
    spellings = {s for secret in secrets for s in (secret, unquote(secret), quote(secret)) if s}
    message = _USER.sub("", message)
    for spelling in sorted(spellings, key=len, reverse=True):
        message = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", "***", message)
    return message


def _fetch(repository: Repo, url: str, wanted: Ref, keep_as: Ref) -> FetchPackResult:
    client, path = _client(repository, url)
    store, is_folder = repository.object_store, type(client) is _FolderClient

    def missing(refs: Mapping[Ref, ObjectID], depth: int | None = None) -> list[ObjectID]:
        tip = refs.get(wanted)
        return [] if tip is None or tip in store else [tip]

    kept = repository.refs.follow(keep_as)[1]
    tips = (kept, *repository.refs.as_dict(Ref(_BRANCHES)).values())
    held = [tip for tip in tips if tip and tip in store]
    with closing(client):
        if not held:
            result = client.fetch(path, repository, missing, ref_prefix=[wanted])
        elif is_folder and (copied := _copy(repository, path, wanted)) is not None:
            result = copied
        else:
            # `fetch` would offer only the local branches, and get all since the clone each time.
            walker = _Offer(repository, held)
            with TemporaryFile(dir=store.path) as pack:
                result = client.fetch_pack(path, missing, walker, pack.write, ref_prefix=[wanted])
                if pack.tell() and (tip := result.refs.get(wanted)):
                    _store_pack(repository, tip, pack)
            repository.update_shallow(result.new_shallow, result.new_unshallow)
    commit = result.refs.get(wanted)
    if commit and commit != kept:
        repository.refs[keep_as] = commit
    return result


def _client(repository: Repo, url: str) -> tuple[GitClient, str]:
    """No transport may wait for ever, on a silent server or for an answer at the terminal."""
    patience = f"-o ConnectTimeout={TIMEOUT_SECONDS} -o ServerAliveInterval={TIMEOUT_SECONDS // 3}"
    config, defaults = repository.get_config_stack(), ConfigFile()
    defaults.set("core", "sshCommand", f"ssh -o BatchMode=yes {patience}")
    defaults.set("http", "timeout", str(TIMEOUT_SECONDS))  # `timeout` below holds for git:// alone
    config.backends.append(defaults)
    ssh = os.environ.get("GIT_SSH_COMMAND")
    client, path = get_transport_and_path(
        url, config, "pull", ssh_command=ssh, timeout=TIMEOUT_SECONDS
    )
    return _FolderClient() if type(client) is LocalGitClient else client, path


class _Offer:
    """The commits that we tell the remote we have: the tips, and what led to the first.

    In protocol 2, dulwich's own walker reads and sends the whole history on every fetch.
    """

    def __init__(self, repository: Repo, tips: list[ObjectID]) -> None:
        recent = repository.get_walker(tips[:1], max_entries=COMMITS_OFFERED)
        self._commits = iter(dict.fromkeys([*(entry.commit.id for entry in recent), *tips]))
        self.shallow = repository.get_shallow()

    def __next__(self) -> ObjectID | None:
        return next(self._commits, None)

    def ack(self, sha: ObjectID, /) -> None:
        """The remote's answers shorten nothing."""

    def nak(self) -> None:
        """The same."""


def _copy(repository: Repo, path: str, wanted: Ref) -> FetchPackResult | None:
    """From a folder, where dulwich would read all history to find a few new objects."""
    with open_repository(Path(path), search_above=False) as remote:
        names, tip = remote.refs.follow(wanted)
        if tip and not _store_loose(repository, tip, remote.object_store.__getitem__):
            return None
        return FetchPackResult({wanted: tip}, dict(pairwise(names)), None)


def _store_pack(repository: Repo, tip: ObjectID, pack: IO[bytes]) -> None:
    store, size = repository.object_store, pack.tell()
    pack.seek(0)
    _, count = read_pack_header(pack.read)
    pack.seek(0)
    if count <= FEW_OBJECTS:
        with PackData.from_file(BytesIO(pack.read()), repository.object_format, size) as data:
            objects = {each.id: each for each in PackInflater.for_pack_data(data, store.get_raw)}
        if _store_loose(repository, tip, objects.__getitem__):
            return
    pack.seek(0)
    store.add_thin_pack(pack.read, None)


def _store_loose(repository: Repo, tip: ObjectID, read: Callable[[ObjectID], ShaFile]) -> bool:
    """False, with nothing stored, if the tip brings many objects or the remote is shallow.

    Each is written after all that it names, so one that is there is whole, also after a kill.
    """
    store, seen, ordered = repository.object_store, set(), []
    pending: list[ObjectID | ShaFile] = [tip]
    while pending:
        item = pending.pop()
        if isinstance(item, ShaFile):
            ordered.append(item)
        elif item not in seen and item not in store:
            seen.add(item)
            if len(seen) > FEW_OBJECTS:
                return False
            try:
                found = read(item)
            except KeyError:
                return False
            pending += [found, *_named_by(found)]
    for each in ordered:
        store.add_object(each)
    return True


def _named_by(found: ShaFile) -> list[ObjectID]:
    if isinstance(found, Commit):
        return [found.tree, *found.parents]
    if isinstance(found, Tree):
        return [entry.sha for entry in found.iteritems() if not S_ISGITLINK(entry.mode)]
    return []


def _outlast(lock: Path) -> None:
    """A fetch that was killed leaves its lock, which would stop every later one."""
    with suppress(FileNotFoundError):
        held_since = lock.stat().st_mtime_ns
        time.sleep(STALE_LOCK_SECONDS)
        if lock.stat().st_mtime_ns == held_since:
            lock.unlink()
