"""Bun: a struct is a model where it embeds BaseModel, or where a query takes it for one."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.frameworks.go.gorm import struct_of, structs_in
from stratagraph.model.findings.base import Finding
from stratagraph.model.findings.data import Model, Statement
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import READ, WRITE, Use
from stratagraph.rules.api import Rules, Symbol, Term, Tracer, key_of, remembered
from stratagraph.rules.kits.filters import whole_rows
from stratagraph.rules.kits.models import (
    MAX_DEPTH,
    fields,
    later_calls,
    name_in,
    relating,
    snake_case,
    touching,
)
from stratagraph.rules.kits.plurals import GORM, plural
from stratagraph.rules.kits.query_builders import Draft
from stratagraph.rules.kits.tracking import changed_members

rules = Rules()

_LIBRARY = r"github\.com/uptrace/bun\b.*"
_NAMING = lazy_pattern(
    r"Where\w*|Column\w*|Order\w*|Group\w*|Having|JoinOn\w*|Returning|DistinctOn"
)
_JOINED = lazy_pattern(r'(?i)\bjoin\s+"?(\w+)(?![\w.(])')


def _tag(tracer: Tracer, member: Symbol) -> dict[str, str]:
    """The column's name is under "", and each option under its own."""
    text = "".join(name_in(each.argument(0)) for each in tracer.annotations(member, "bun"))
    first, *options = text.split(",")
    pairs = [each.partition(":") for each in (first if ":" in first else f":{first}", *options)]
    return {key.strip(): value for key, _, value in pairs}


@rules.on_subtype("BaseModel", owner=_LIBRARY)
def declared(tracer: Tracer, entity: Symbol) -> Iterator[Finding]:
    if any(_tag(tracer, each).get("table") for each in entity.unit.children(entity.index)):
        yield from _models(tracer, entity)


@remembered(on_cycle=())
def _models(tracer: Tracer, entity: Symbol) -> tuple[Model, ...]:
    place, key, others = tracer.place(entity), key_of(entity), []
    table = plural(snake_case(entity.name), GORM)
    for member in fields(tracer, entity):
        tag, other = _tag(tracer, member), struct_of(tracer, member)
        if member.name == "BaseModel":
            table = tag.get("table") or tag.get("") or table
        elif other and tag.keys() & {"rel", "m2m"}:
            through = f"{key} {member.name}" * ("m2m" in tag)
            others.append(relating(place, key, member.name, key_of(other), through))
            others += [Model(place, through, tag["m2m"])] if through else []
    named = dict(_columns(tracer, entity, "", 0))
    columns = named | {column: column for column in named.values()}
    schema, _, table = table.replace('"', "").rpartition(".")
    return Model(place, key, table, schema, tuple(columns.items())), *others


def _columns(tracer: Tracer, entity: Symbol, prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for member in fields(tracer, entity):
        tag, struct = _tag(tracer, member), struct_of(tracer, member)
        is_base = member.outer is not None and member.type in member.outer.bases
        is_left_out = tag.keys() & {"rel", "m2m", "scanonly"} or tag.get("") == "-"
        if struct and "embed" in tag and depth < MAX_DEPTH:
            yield from _columns(tracer, struct, prefix + tag["embed"], depth + 1)
        elif member.name[:1].isupper() and not (is_base or is_left_out):
            yield (
                member.name,
                prefix + (tag.get("column") or tag.get("") or snake_case(member.name)),
            )


@rules.on_call(
    "NewSelect NewInsert NewUpdate NewDelete NewMerge NewTruncateTable NewCreateTable",
    owner=_LIBRARY,
)
def query(call: Term) -> Iterator[Finding]:
    access = READ if call.written == "NewSelect" else WRITE
    steps = later_calls(call)
    read, written, draft = [], [], Draft()
    defined = [name_in(each.argument(0)) for each in steps if each.written.startswith("With")]
    for step in steps:
        text = " ".join(text for each in step.arguments[:1] for text in each.texts())
        if step.written in ("Table", "TableExpr"):
            draft.add_table(text, defined)
        elif step.written == "Join":
            for name in (each for each in _JOINED.findall(text) if each not in defined):
                yield Statement(call.place, (Use(READ, name),))
        elif step.written == "Relation":
            read += whole_rows([text])
        elif step.written in ("Set", "SetColumn", "Value"):
            written += re.findall(r"^\W*(\w+)", text)
        elif step.written == "Column":
            (read if access == READ else written).extend(map(name_in, step.arguments))
        elif _NAMING.fullmatch(step.written):
            read += re.findall(r"\w+", re.sub("'[^']*'", "", text))
    given = next((each.argument(0) for each in steps if each.written == "Model"), call.at(0))
    entities = structs_in(given) if given else []
    yield from draft.statements(call.place, READ if entities else access)
    if call.written == "NewInsert" and given:
        written += changed_members(call, given)
    for entity in entities:
        yield from _models(call.tracer, entity)
        if call.written != "NewCreateTable":
            yield from touching(call.place, entity, access, read, written)
