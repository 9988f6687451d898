"""Python's mains, console scripts and Django's management commands."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.languages.python.forms import MAIN_BLOCK
from stratagraph.languages.python.modules import find_module
from stratagraph.model import facts as f
from stratagraph.model.findings.entries import Entry
from stratagraph.model.patterns import lazy_pattern
from stratagraph.projects.layout import Layout
from stratagraph.rules.api import (
    Module,
    Rules,
    Symbol,
    Tracer,
    Unit,
    Value,
    has_file,
    language_resolver,
    layout_of,
    project_symbol,
    source_file,
)
from stratagraph.rules.kits.entries import entry_at, functions_run, method_entry

rules = Rules()

_COMMAND = lazy_pattern(r"(?:^|/)management/commands/([^_/][^/]*)\.py$")
_HANDLERS = ("handle", "handle_label", "handle_app_config")


@rules.on_file
def main(tracer: Tracer, unit: Unit) -> Iterator[Entry]:
    calls = unit.bound(MAIN_BLOCK)
    is_package_main = f"/{unit.path}".endswith("/__main__.py")
    if calls or is_package_main:
        sites = tracer.owners(unit)
        calls = [i for i in calls or sites if i in sites and sites[i][0] == f.FILE]
        place = tracer.place_in(unit, f.FILE, min((sites[i][1] for i in calls), default=1))
        runs = functions_run(tracer.term(unit, index) for index in calls)
        yield Entry("main", "python", place, runs=runs)


@rules.on_file
def scripts(tracer: Tracer, unit: Unit) -> Iterator[Entry]:
    stem = unit.path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
    for manifest, command, module, name in layout_of(tracer).cached(_scripts).get(stem, ()):
        if module_at(tracer, manifest, module) is unit:
            symbol = symbol_in(tracer, unit, name)
            if symbol and symbol.kind != f.FIELD:
                yield entry_at(tracer, "script", "python", symbol, command)
            else:  # an object that is called, as Typer's app is
                place = tracer.place(symbol) if symbol else tracer.place_in(unit, f.FILE, 1)
                yield Entry("script", "python", place, name=command)


@rules.on_file
def management_command(tracer: Tracer, unit: Unit) -> Iterator[Entry]:
    """Django finds one by its folder and its class's name."""
    if "management" in unit.path and (found := _COMMAND.search(unit.path)):
        for command in unit.inside(f.FILE, "Command"):
            if command.kind == f.TYPE:
                name = found[1]
                handled = [
                    *method_entry(tracer, "script", "django", command, *_HANDLERS, name=name)
                ]
                yield from handled or [entry_at(tracer, "script", "django", command, name)]


def module_at(tracer: Tracer, importer: str, dotted: str) -> Unit | None:
    path = find_module(
        layout_of(tracer), importer, dotted, 0, lambda p: has_file(tracer, "python", p)
    )
    return source_file(tracer, path) if path else None


def symbol_in(tracer: Tracer, module: Unit, dotted: str) -> Symbol | None:
    resolver = language_resolver(tracer, module)
    value: Value | None = Module(module)
    for name in dotted.split("."):
        value = resolver.member(resolver.settle(value), name)
    return project_symbol(value)


def _scripts(layout: Layout) -> dict[str, list[tuple[str, str, str, str]]]:
    """Manifest, command, module and attribute, by the module's last name."""
    found: dict[str, list[tuple[str, str, str, str]]] = {}
    for project in layout.members("python"):
        for command, target in sorted(project.settings.get("scripts", {}).items()):
            module, _, name = re.sub(r"\s|\[.*", "", target).partition(":")
            script = (project.manifest, command, module, name)
            found.setdefault(module.rpartition(".")[2], []).append(script)
    return found
