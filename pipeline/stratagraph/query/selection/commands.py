"""The chosen test files as commands, and as a shell script that runs them."""

from __future__ import annotations

import re
import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from posixpath import dirname
from typing import NamedTuple

from stratagraph.errors import StrataError, printable
from stratagraph.projects.paths import ancestors
from stratagraph.query.graph import Graph, Node
from stratagraph.query.results import Answer
from stratagraph.query.selection.choice import ChosenFile
from stratagraph.query.selection.runners import OTHER, RUNNERS, Batch, Runner
from stratagraph.query.tables import Table, some_of

_BY_NAME = {runner.name: runner for runner in (*RUNNERS, OTHER)}
_BROWSER_TESTS = re.compile(r"\.cy\.\w+$|(?:^|/)(?:cypress|playwright)/")


@dataclass(frozen=True)
class Options:
    runner: str | None = None
    program: str | None = None
    arguments: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.runner is not None and self.runner not in _BY_NAME:
            raise StrataError(f"no runner is named {self.runner}: they are {', '.join(_BY_NAME)}")
        if self.runner is None and (self.program or self.arguments):
            raise StrataError("a program or arguments are one runner's: name the runner")
        if self.runner == OTHER.name and not _words(self.program or ""):
            raise StrataError("the runner `other` needs a program to give the files to")


class Command(NamedTuple):
    runner: str
    folder: str
    """Where to run it, from the repository's root."""
    arguments: list[str]
    """The program first."""

    def __str__(self) -> str:
        line = shlex.join(self.arguments)
        return line if self.folder == "." else f"(cd {shlex.quote(f'./{self.folder}')} && {line})"


@dataclass(repr=False)
class Plan(Answer):
    commands: list[Command]
    """Empty if there is nothing to run."""
    files: list[ChosenFile]
    without_runner: list[str]
    """Chosen files that no command runs. Unless one runner was asked for, `ok` is then false."""
    base: str | None = None
    ok: bool = True

    def tables(self) -> list[Table]:
        return [Table("", ["command"], [[str(each)] for each in self.commands], "")]

    def to_text(self, width: int | None = None) -> str:
        """A script that runs every command, and fails if any does."""
        # The script may be the shell's standard input, which a runner must not read.
        lines = [f"{command} </dev/null || failed=1" for command in self.commands]
        if not self.ok:
            reason = f"strata: no runner is known for {printable(some_of(self.without_runner))}"
            lines += [f"echo {shlex.quote(reason)} >&2", "failed=2"]
        if not lines:
            return "exit 0  # no test needs to run"
        return "\n".join(["failed=0", *lines, 'exit "$failed"'])


def plan(graph: Graph, files: list[ChosenFile], options: Options) -> Plan:
    finder, wanted = _RunnerFinder(graph), _BY_NAME.get(options.runner or "")
    batches: dict[tuple[Runner, str | None], list[str]] = defaultdict(list)
    unknown = []
    for file in files:
        runner, manifest = finder.find(file.name, wanted)
        if runner is OTHER and wanted is not OTHER:
            unknown.append(file.name)
        elif wanted in (None, runner):
            batches[runner, manifest].append(file.name)
    commands = [
        Command(
            runner.name,
            call.folder or ".",
            [*_words(options.program or call.program), *call.arguments, *options.arguments],
        )
        for (runner, manifest), paths in batches.items()
        for call in runner.calls(Batch(graph, manifest, paths))
    ]
    answer = Plan(commands, files, unknown, ok=bool(wanted or not unknown))
    if unknown:
        answer.note = f"no runner is known for {some_of(unknown)}: see --runner and --program"
    return answer


class _RunnerFinder:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._files_in = cache(self._list_files)
        self._packages_in = cache(self._list_packages)
        self._manifest = cache(self._find_manifest)

    def find(self, path: str, wanted: Runner | None) -> tuple[Runner, str | None]:
        """The runner with the nearest manifest. Where none has one, that which was asked for."""
        candidates = [runner for runner in RUNNERS if re.search(runner.files, path)]
        if _BROWSER_TESTS.search(path):
            return OTHER, None
        for folder in ancestors(dirname(path)):
            # A project that has both is run by the one that was asked for.
            for runner in sorted(candidates, key=lambda each: each is not wanted):
                if self._manifest(runner, folder) and self._is_installed(runner, folder):
                    return runner, self._nearest_manifest(runner, path)
        if wanted in candidates or len(candidates) == 1:
            runner = wanted if wanted and wanted in candidates else candidates[0]
            return runner, self._nearest_manifest(runner, path)
        return OTHER, None

    def _nearest_manifest(self, runner: Runner, path: str) -> str | None:
        found = (self._manifest(runner, folder) for folder in ancestors(dirname(path)))
        return next(filter(None, found), None)

    def _find_manifest(self, runner: Runner, folder: str) -> str | None:
        files = self._files_in(folder)
        return next(
            (each.path for each in files if re.fullmatch(runner.manifests, each.name)), None
        )

    def _is_installed(self, runner: Runner, folder: str) -> bool:
        if not runner.packages:
            return True
        is_set_up = any(
            each.name.startswith(f"{runner.name}.config.") for each in self._files_in(folder)
        )
        return is_set_up or any(re.fullmatch(runner.packages, p) for p in self._packages_in(folder))

    def _list_files(self, folder: str) -> list[Node]:
        node = self._graph.by_key(f"Folder:{folder or '.'}")
        return self._graph.targets(node, "CONTAINS") if node else []

    def _list_packages(self, folder: str) -> list[str]:
        graph, node = self._graph, self._graph.by_key(f"Folder:{folder or '.'}")
        projects = graph.sources(node, "LOCATED_IN") if node else []
        return [each.name for project in projects for each in graph.targets(project, "DEPENDS_ON")]


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError as error:
        raise StrataError(f"cannot read the program {command!r}: {error}") from None
