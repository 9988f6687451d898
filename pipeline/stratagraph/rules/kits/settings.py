"""The values that settings files and deployments give to the code that they apply to."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from stratagraph.model.findings.base import HOLE
from stratagraph.model.findings.settings import relaxed
from stratagraph.model.gaps import within
from stratagraph.model.languages import DOCUMENTS
from stratagraph.model.patterns import lazy_pattern
from stratagraph.projects.paths import ancestors, base_name, below
from stratagraph.rules.api import (
    Term,
    Tracer,
    Unit,
    concatenated,
    first_strings,
    remembered,
)
from stratagraph.rules.kits.deployments import (
    documents,
    environment,
    home_of_document,
    interpolated,
    whole_layout,
    workloads_in,
)
from stratagraph.semantic.unmasking import unmasked_key
from stratagraph.syntax.secrets import MASK

Pairs = list[tuple[str, str]]

ENV = "env"
MAX_NESTING = 10
_EXAMPLE = lazy_pattern(r"[.-](?:example|sample|template|dist)\b")
_TO_REPLACE = lazy_pattern(
    r"[A-Z_]+_(?:VAL|VALUE|PLACEHOLDER)|(?i:(?:change|replace)[_-]?me)|<[^<>]*>"
)
# Aspire tells each application where the others are.
_DISCOVERED = lazy_pattern(r"services(?::|__)([\w-]+?)(?::|__)https?(?::|__)0", re.I)
_PLACEHOLDER = lazy_pattern(r"\$\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")


class Source(NamedTuple):
    kind: str
    values: dict[str, list[tuple[str, str]]]  # by relaxed key: the key as written, and a value
    is_test: bool = False
    is_example: bool = False


def setting(tracer: Tracer, unit: Unit, key: str) -> list[str]:
    """Every value of `a.b-c`, `A:B` or `A_B` for the code in `unit`. Empty if it is set nowhere."""
    return _setting(tracer, unit, key, ())


def variable(tracer: Tracer, unit: Unit, name: str) -> list[str]:
    """The same for an environment variable, by its exact name."""
    return [value for _, value in _look_up(tracer, unit, name, is_variable=True)]


def expand_placeholders(tracer: Tracer, unit: Unit, text: str) -> list[str]:
    """`text` with each `${key}` and `${key:default}` filled in, or else a HOLE. Never empty."""
    return _expanded(tracer, unit, text, ())


def values_of(
    look_up: Callable[[Tracer, Unit, str], list[str]], key: Term, default: Term | None = None
) -> list[str]:
    """What a call such as `getenv(key, default)` gives. Empty if nothing is known."""
    # In a library's helper, the settings that count are those of whoever calls it.
    unit = key.frames[0].unit if key.frames else key.unit
    names = [unmasked_key(key.tracer.world, text) for text in key.texts()]
    found = [value for name in names for value in look_up(key.tracer, unit, name)]
    return found or (default.texts() if default else [])


def is_example(unit: Unit) -> bool:
    return _EXAMPLE.search(base_name(unit.path)) is not None


def flattened(tree: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    """A list's items are also values of the list's own key."""
    if isinstance(tree, dict):
        for key, value in tree.items():
            yield from flattened(value, f"{prefix}.{key}" if prefix and key else prefix or key)
    elif isinstance(tree, list):
        for position, value in enumerate(tree):
            yield from flattened(value, f"{prefix}.{position}")
            if isinstance(value, str):
                yield prefix, value
    elif tree is not None:
        yield prefix, tree


@remembered(on_cycle={}, lasting=True)
def spring_applications(tracer: Tracer) -> dict[str, str]:
    """The home of each `spring.application.name`."""
    homes: dict[str, str] = {}
    for unit in documents(tracer, "settings"):
        if unit.data()["kind"] == "spring" and not unit.is_test:
            for key, name in (p for tree in unit.data()["settings"] for p in flattened(tree)):
                if key == "spring.application.name":
                    name = re.sub(r"\$\{[^:}]*:([^}]*)\}", r"\1", name)
                    if "$" not in name or (name := unit.project.name if unit.project else ""):
                        homes.setdefault(name.lower(), home_of_document(tracer, unit))
    return homes


def home_of_settings(tracer: Tracer, unit: Unit) -> str | None:
    """A config server's file is for the application that it is named after."""
    kind = unit.data().get("kind")
    if kind == ENV:
        return unit.folder
    if kind != "served":
        return home_of_document(tracer, unit)
    stem, homes = base_name(unit.path).rpartition(".")[0].lower(), spring_applications(tracer)
    return homes.get(stem, homes.get(stem.rpartition("-")[0]))


def _setting(tracer: Tracer, unit: Unit, key: str, active: tuple[str, ...]) -> list[str]:
    if key in active or not within(len(active), MAX_NESTING, "settings that refer to each other"):
        return []
    values = [
        text
        for kind, value in _look_up(tracer, unit, key, is_variable=False)
        for text in (_expanded(tracer, unit, value, (*active, key)) if kind != ENV else [value])
    ]
    return first_strings(dict.fromkeys(values))


def _expanded(tracer: Tracer, unit: Unit, text: str, active: tuple[str, ...]) -> list[str]:
    if "${" not in text:
        return [text]
    parts = [[piece] for piece in _PLACEHOLDER.split(text)]
    for at in range(1, len(parts), 2):
        key, has_default, default = parts[at][0].partition(":")
        parts[at] = _setting(tracer, unit, key.strip(), active) or (
            _expanded(tracer, unit, default, active) if has_default else [HOLE]
        )
    return concatenated(parts)


def _look_up(tracer: Tracer, unit: Unit, key: str, is_variable: bool) -> list[tuple[str, str]]:
    """The kinds and values of the nearest sources that have the key."""
    holders = _sources(tracer).get(relaxed(key))
    if not holders:
        discovered = _DISCOVERED.fullmatch(key)
        return [(ENV, f"http://{discovered[1]}")] if discovered else []
    kinds = (ENV, *(() if is_variable else unit.language.traits.settings_files))
    is_test, short = unit.is_test, relaxed(key)
    for homes, is_own in _homes(tracer, unit, holders):
        for takes_examples in (False, True):
            found = [
                (source.kind, value)
                for home in homes
                for source in holders.get(home, ())
                if source.kind in kinds and (is_own or source.kind == ENV)
                if source.is_example == takes_examples and (is_test or not source.is_test)
                for written, value in source.values[short]
                if written == key or not is_variable
            ]
            if found:
                return list(dict.fromkeys(found))
    return []


def _homes(
    tracer: Tracer, unit: Unit, holders: dict[str, list[Source]]
) -> Iterator[tuple[list[str], bool]]:
    """Groups of folders, the nearest first, and whether more than their variables apply."""
    project, layout = unit.project, tracer.world.layout
    start = home_of_settings(tracer, unit) if unit.language.family == DOCUMENTS else None
    folders = list(ancestors(unit.folder if start is None else start))
    top = len(project.folder) if project and start is None else len(start or "")
    yield [unit.path], True
    yield from (([folder], True) for folder in folders if len(folder) >= top)
    if project and start is None:
        # A library runs with its users' settings, and a module's packages with its programs'.
        inside = [home for home in holders if below(home, project.folder)]
        yield [home for home in inside if layout.project_of(f"{home}/*", None) is project], True
        users = layout.dependents(project, unit.language.family) & layout.projects.keys()
        yield sorted({layout.projects[manifest].folder for manifest in users}), True
    yield from (([folder], False) for folder in folders if len(folder) < top)


@remembered(on_cycle={}, lasting=True)
def _sources(tracer: Tracer) -> dict[str, dict[str, list[Source]]]:
    """By relaxed key, then by home."""
    whole_layout(tracer)
    index: dict[str, dict[str, list[Source]]] = {}
    for home, kind, unit, pairs in _declared(tracer):
        source = Source(kind, {}, unit.is_test, is_example(unit))
        for key, value in pairs:
            is_given = value not in (None, MASK, HOLE) and not _TO_REPLACE.fullmatch(value)
            if is_given and (value or kind != ENV):
                source.values.setdefault(relaxed(key), []).append((key, value))
        for key in source.values:
            index.setdefault(key, {}).setdefault(home, []).append(source)
    return index


def _declared(tracer: Tracer) -> Iterator[tuple[str, str, Unit, Pairs]]:
    units = (unit for key in ("settings", "image", "workloads") for unit in documents(tracer, key))
    for unit in dict.fromkeys(units):
        for home, kind, pairs in given_in(tracer, unit):
            if home is not None:
                yield home, kind, unit, pairs


def given_in(tracer: Tracer, unit: Unit) -> Iterator[tuple[str | None, str, Pairs]]:
    """What a file sets: for which folder, if that is known, as which kind, and to what."""
    data = unit.data()
    if "settings" in data:
        kind, trees, home = data["kind"], data["settings"], home_of_settings(tracer, unit)
        pairs = [pair for tree in trees for pair in flattened(tree)]
        if kind == ENV:
            yield home, ENV, _variables(trees[0])
        elif base_name(unit.path).lower() == "launchsettings.json":
            pairs = [(key.partition(".environmentVariables.")[2], value) for key, value in pairs]
            yield home, ENV, [pair for pair in pairs if pair[0]]
        else:
            yield home, kind, pairs
    if "image" in data:
        yield unit.folder, ENV, _variables(data["image"]["env"])
    for workload in workloads_in(tracer, unit):
        if not workload.is_foreign:
            # Functions share their code, and each handler's file has its own variables.
            handlers = workload.files if "function" in workload.entry else ()
            for home in (*handlers, workload.home):
                yield home, ENV, list(environment(tracer, workload).items())


def _variables(values: dict[str, str | None]) -> Pairs:
    return [(name, interpolated(value or "", values)) for name, value in values.items()]
