"""Several repositories as one source, each in a folder of its name."""

from __future__ import annotations

import errno
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import groupby
from typing import Any

from stratagraph.errors import StrataError
from stratagraph.physical.source import Content, Keep, Source, Survey
from stratagraph.settings import SETTINGS_FILE, read_settings

_FILES = "\0file/"  # starts the stamps that list the files, so that a member's can be removed


class MemberFailed(StrataError):
    """One member cannot be read. A scan without its new state may still succeed."""

    def __init__(self, member: str, reason: str) -> None:
        super().__init__(member, reason)
        self.member, self.reason = member, reason

    def __str__(self) -> str:
        return f"{self.member}: {self.reason}"


class Workspace:
    """A `Source`, which is always surveyed whole."""

    def __init__(self, members: Mapping[str, Source]) -> None:
        self.members = dict(sorted(members.items()))

    def survey(self, stamps: Mapping[str, str], within: Sequence[str] = ()) -> Survey:
        whole = Survey({}, [], [], None)
        own: dict[str, dict[str, str]] = {name: {} for name in self.members}
        for key, stamp in stamps.items():
            name, _, rest = key.removeprefix(_FILES).partition("/")
            if name not in own:
                whole.stamps[key] = None
                if key.startswith(_FILES):
                    whole.removed.append(f"{name}/{rest}")
            elif not key.startswith(_FILES):
                own[name][rest] = stamp
        for name, member in self.members.items():
            with _blaming(name):
                part = member.survey(own[name])
            whole.stamps.update({f"{name}/{key}": stamp for key, stamp in part.stamps.items()})
            whole.touched.extend(f"{name}/{path}" for path in part.touched)
            whole.removed.extend(f"{name}/{path}" for path in part.removed)
        whole.stamps.update({_FILES + path: None for path in whole.removed})
        whole.stamps.update({_FILES + path: "" for path in whole.touched})
        whole.touched.sort()
        return whole

    def measure(self, paths: Sequence[str], keep: Keep | None = None) -> list[Content]:
        contents = []
        for name, run in groupby(paths, lambda path: path.partition("/")[0]):
            with _blaming(name):
                own = [path.partition("/")[2] for path in run]
                measured = self.members[name].measure(own, keep and partial(_keep_in, name, keep))
            contents += [each._replace(path=f"{name}/{each.path}") for each in measured]
        return contents

    def read(self, path: str) -> bytes:
        if path == SETTINGS_FILE:
            return self._all_rules()
        name, _, rest = path.partition("/")
        if name not in self.members:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return self.members[name].read(rest)

    def _all_rules(self) -> bytes:
        """Each member applies its own globs, but a rule about a shared bus must reach them all."""
        merged: dict[str, list[dict[str, Any]]] = {}
        for name, member in self.members.items():
            with _blaming(name), suppress(OSError):
                for key, tables in read_settings(member.read(SETTINGS_FILE)).declared.items():
                    kept = merged.setdefault(key, [])
                    kept += [table for table in tables if table not in kept]
        return "\n".join(f"{key} = {_as_toml(kept)}" for key, kept in merged.items()).encode()


def _keep_in(member: str, keep: Keep, path: str, data: bytes) -> None:
    keep(f"{member}/{path}", data)


def member_names(source: Source) -> list[str]:
    """Empty for a single repository."""
    return list(source.members) if isinstance(source, Workspace) else []


@contextmanager
def _blaming(member: str) -> Iterator[None]:
    try:
        yield
    except StrataError as error:
        raise MemberFailed(member, str(error)) from error


def _as_toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_as_toml(k)} = {_as_toml(v)}' for k, v in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_as_toml, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)
