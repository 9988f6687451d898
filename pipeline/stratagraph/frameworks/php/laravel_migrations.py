"""Laravel's schema builder."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.frameworks.php.classes import names_in
from stratagraph.model import expressions as ex
from stratagraph.model import sql as m
from stratagraph.model.findings.base import Finding
from stratagraph.model.findings.data import Change
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Symbol, Term, is_known
from stratagraph.rules.kits.models import change, snake_case

rules = Rules()

MAX_HELPERS = 3  # one inside another

_SCHEMA = r".*(Facades\.Schema|Schema\.Builder|\.getSchemaBuilder|Manager\.schema)(\.connection)?"
_NAMED = lazy_pattern(
    r"(unsigned)?(big|medium|small|tiny|long)?(increments|integer|text|decimal|double|float)"
    r"|string|char|boolean|binary|enum|set|jsonb?|(date|time|datetime|timestamp)(tz)?|year|uuid|ulid"
    r"|id|foreign(id|uuid|ulid)|(ip|mac)address|geometry|geography|point|polygon|(ts)?vector"
    r"|softdeletes(tz|datetime)?|rawcolumn|computed|schemalessattributes"
)
_FIXED = (  # what a method adds when it is given no name
    (r"(nullable)?(timestamps|datetimes)(tz)?", "created_at updated_at"),
    (r"softdeletes(tz|datetime)?", "deleted_at"),
    (r"remembertoken", "remember_token"),
    (r"(id|uuid|ulid)", r"\1"),
    (r"(ip|mac)address", r"\1_address"),
)
_NO_COLUMN = lazy_pattern(
    r"(drop|rename)?(primary|unique|(raw|spatial|vector)?index|foreign|fulltext)(ifexists)?"
    r"|engine|charset|collation|comment|temporary|innodb|gettable|after"
)


@rules.on_call("create table", owner=_SCHEMA)
def table(call: Term) -> Iterator[Finding]:
    functions = call.argument(1).functions()
    steps = [(each, *_step(each)) for f in functions for each in _blueprint_calls(call, f)]
    for name in filter(is_known, call.argument(0).texts()):
        schema, _, name = name.rpartition(".")
        if call.written == "create":
            yield from change(call, m.CREATE if functions else m.CREATE_LIKE, name, schema)
        for at, action, columns in steps:
            if action:
                yield Change(at.place, m.Alteration(action, name, schema, tuple(columns)))


@rules.on_call("drop dropIfExists rename dropColumns", owner=_SCHEMA)
def whole_table(call: Term) -> Iterator[Finding]:
    action = {"rename": m.RENAME, "dropColumns": m.DROP_COLUMNS}.get(call.written, m.DROP)
    names = names_in(call.argument(1))
    for name in filter(is_known, call.argument(0).texts()):
        if all(map(is_known, names)):
            yield from change(call, action, name, "", names)


def _blueprint_calls(
    asking: Term, function: Symbol, position: int = 0, depth: int = 0
) -> Iterator[Term]:
    """The calls on a function's parameter, also in the functions that it is passed to."""
    tracer, unit, blueprint = (
        asking.tracer,
        function.unit,
        ex.ParameterRef(function.index, position),
    )
    for index, _ in unit.whole().each(ex.Call):
        call = tracer.term(unit, index)
        given = [each.expression for each in call.arguments]
        if call.receiver.expression == blueprint:
            inner = call.argument(1).functions() if call.written == "after" else []
            yield call
            yield from (each for f in inner for each in _blueprint_calls(call, f))
        elif blueprint in given:
            if call.symbol and depth < MAX_HELPERS:
                yield from _blueprint_calls(call, call.symbol, given.index(blueprint), depth + 1)
            else:
                yield call


def _step(call: Term) -> tuple[str, list[str]]:
    """An action and its columns. To add none stands for columns that are not known."""
    method = call.written.lower()
    if _NO_COLUMN.fullmatch(method):
        return "", []
    if method == "renamecolumn":
        names = names_in(*call.arguments)
        is_whole = len(names) == 2 and all(map(is_known, names))
        return (m.RENAME_COLUMN, names) if is_whole else (m.ADD_COLUMNS, [])
    if method in ("dropcolumn", "removecolumn", "dropconstrainedforeignid"):
        return m.DROP_COLUMNS, list(filter(is_known, names_in(*call.arguments)))
    names = _columns(call, method.removeprefix("drop").removeprefix("constrained"))
    action = m.DROP_COLUMNS if method.startswith("drop") else m.ADD_COLUMNS
    return action, names if all(map(is_known, names)) else []


def _columns(call: Term, method: str) -> list[str]:
    first = call.argument(int(method == "addcolumn"), "column")
    if method == "foreignidfor":
        model = first.type.name if first.type else first.operands[0].written if first.tag else ""
        return (
            call.argument(1).texts()
            if call.argument(1)
            else [f"{snake_case(model)}_id"][: bool(model)]
        )
    if method.endswith("morphs"):
        return [f"{name}_{part}" for name in first.texts() for part in ("type", "id")]
    if (
        call.parts
        and (_NAMED.fullmatch(method) or method == "addcolumn")
        and first.op is not ex.Literal
    ):
        return first.texts()
    fixed = (
        found.expand(names) for start, names in _FIXED if (found := re.fullmatch(start, method))
    )
    return next(fixed, "").split()
