"""Kysely: the interface that lists a database's tables, its builders, and its migrations."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from stratagraph.model import sql as m
from stratagraph.model.findings.base import Finding
from stratagraph.model.findings.data import Model
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Library, Rules, Term, declared_type, owner_of
from stratagraph.rules.kits.filters import entries_of
from stratagraph.rules.kits.models import (
    change,
    entity_in,
    fields,
    first_parameter,
    later_calls,
    name_in,
    returned_by,
    snake_case,
)
from stratagraph.rules.kits.query_builders import Draft

rules = Rules()

_LIBRARY = Library.of("typescript/kysely.toml")
_STARTS = "selectFrom insertInto replaceInto updateTable deleteFrom mergeInto"
_JOINING = lazy_pattern(r"\w+Join(?:Lateral)?|from|using")
_NAMING = lazy_pattern(
    r"select|returning|where|having|on|orderBy|groupBy|distinctOn|columns?|ref|count|sum|avg|min"
    r"|max|(?:where|having|on)Ref|"  # `eb("a", "=", 1)` has no name
)
_ON_COLUMNS = {
    "addColumn": m.ADD_COLUMNS,
    "dropColumn": m.DROP_COLUMNS,
    "renameColumn": m.RENAME_COLUMN,
    "renameTo": m.RENAME,
}


def _spelling(call: Term) -> Callable[[str], str]:
    return snake_case if call.tracer.calls_named(call.unit, "CamelCasePlugin") else str


def _schema(call: Term) -> str:
    return next((name_in(e.argument(0)) for e in call.chain() if e.written == "withSchema"), "")


@rules.on_call("Kysely", owner="kysely")
def database(call: Term) -> Iterator[Finding]:
    tracer, spell = call.tracer, _spelling(call)
    listing = call.type_arguments[0].type if call.type_arguments else None
    for member in fields(tracer, listing) if listing else ():
        if row := entity_in(declared_type(tracer, member)):
            schema, _, name = member.name.rpartition(".")
            columns = tuple([(each.name, spell(each.name)) for each in fields(tracer, row)])
            yield Model(tracer.place(member), f"kysely:{member.name}", spell(name), schema, columns)


@rules.on_call(_STARTS, library=_LIBRARY)
def query(call: Term) -> Iterator[Finding]:
    draft, defined = Draft(_spelling(call), _schema(call)), _defined(call)
    draft.has_other_rows = call.chain()[-1].parameter is not None and _is_nested(call)
    for each in call.argument(0).items():
        draft.add_table(name_in(each), defined)
    for step in _steps(call):
        given = step.arguments
        if _JOINING.fullmatch(step.written):
            draft.add_table(name_in(step.argument(0)), defined)
            draft.add_columns(map(name_in, given[1:]))
        elif step.written in ("values", "set", "doUpdateSet", "onDuplicateKeyUpdate"):
            record = returned_by(step.argument(0)) or step.argument(0)
            draft.written += [key for key, _ in entries_of(record)] or [name_in(record)]
        elif step.written == "as":
            draft.add_labels([name_in(step.argument(0))])
        elif _NAMING.fullmatch(step.written):
            named = given[::2] if step.written.endswith("Ref") else given[:1]
            texts = [name_in(item) for each in named for item in each.items()]
            draft.add_columns(re.sub(r" (?:asc|desc)$", "", text) for text in texts)
    return draft.statements(call.place, m.READ if call.written == "selectFrom" else m.WRITE)


def _is_nested(call: Term) -> bool:
    """A subquery starts from a lambda's parameter, and may name the outer query's columns."""
    return not call.chain()[-1].function.name


def _defined(call: Term) -> list[str]:
    """The CTEs of the function that a query is in."""
    uses = call.tracer.uses_in(call.unit)
    calls = [call.at(index) for name in ("with", "withRecursive") for index in uses.get(name, ())]
    return [
        name_in(e.argument(0)).partition("(")[0] for e in calls if owner_of(e) is owner_of(call)
    ]


def _steps(start: Term) -> list[Term]:
    """The calls on a builder, and those on the builders that its callbacks are handed."""
    steps = later_calls(start)
    for step in steps:
        for given in (item for each in step.arguments for item in (each, *each.operands)):
            if given.written == "as":
                steps += [given] if given not in steps else []
            elif builder := first_parameter(given):
                direct = map(step.at, step.tracer.uses_in(step.unit).get("", ()))
                inner = [*later_calls(builder), *(e for e in direct if e.callee == builder)]
                steps += [e for e in inner if e not in steps and not _is_subquery(e, builder)]
    return steps


def _is_subquery(step: Term, builder: Term) -> bool:
    inside = [link for link in step.chain() if link.index > builder.index]
    return step.written != "as" and any(link.written == "selectFrom" for link in inside)


@rules.on_call("createTable alterTable dropTable")
def migration(call: Term) -> Iterator[Finding]:
    is_on_schema = any(link.written == "schema" for link in (call.receiver, *call.chain()))
    if not is_on_schema or len(call.arguments) != 1 or not _LIBRARY.owns(call):
        return
    spell, later = _spelling(call), later_calls(call)
    schema, _, table = spell(name_in(call.argument(0))).rpartition(".")
    schema = schema or _schema(call)
    steps = [each for each in later if each.written in _ON_COLUMNS]
    if call.written == "dropTable":
        yield from change(call, m.DROP, table, schema)
    elif call.written == "createTable":
        names = [spell(name_in(each.argument(0))) for each in steps]
        is_whole = names and all(names) and not any(each.written == "$call" for each in later)
        action = m.CREATE if is_whole else m.CREATE_LIKE
        yield from change(call, action, table, schema, filter(None, names))
    else:
        for step in steps:
            given = step.arguments[: 2 if step.written == "renameColumn" else 1]
            names = [spell(name_in(each)) for each in given]
            yield from change(call, _ON_COLUMNS[step.written], table, schema, filter(None, names))
