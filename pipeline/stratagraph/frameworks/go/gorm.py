"""GORM: a struct is a model where a query or AutoMigrate takes it for one."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import Finding
from stratagraph.model.findings.data import Model, Statement
from stratagraph.model.gaps import within
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import READ, WRITE, Use
from stratagraph.rules.api import (
    Rules,
    Symbol,
    Term,
    Tracer,
    Unit,
    declared_type,
    key_of,
    members_named,
    outside_bases,
    remembered,
)
from stratagraph.rules.kits.filters import names_in
from stratagraph.rules.kits.models import (
    MAX_DEPTH,
    entity_in,
    fields,
    keys_of,
    name_in,
    snake_case,
    touching,
)
from stratagraph.rules.kits.plurals import GORM, plural
from stratagraph.rules.kits.tracking import changed_members

rules = Rules()

_LIBRARY = r"(gorm\.io|github\.com/jinzhu)/gorm\..*"
_WRITES = (
    "Create CreateInBatches Save Delete Update Updates UpdateColumn UpdateColumns FirstOrCreate"
)
_READS = "Find First Take Last FindInBatches FirstOrInit Related Count Pluck Scan Row Rows"
_HAS_NO_MODEL = ("Count", "Pluck", "Scan", "Update", "UpdateColumn")
_FILTERS = ("Where", "Or", "Not")
_BUILT_IN = ("ID", "CreatedAt", "UpdatedAt", "DeletedAt")
_JOINED = lazy_pattern(r"(?i)\bjoin\s+[`\"]?(\w+)(?![\w.(])")


@rules.on_call("AutoMigrate CreateTable", owner=_LIBRARY)
def migrate(call: Term) -> Iterator[Finding]:
    for given in call.arguments:
        for item in given.inner.items() if given.op is ex.Spread else [given]:
            for entity in structs_in(item):
                yield from _models(call.tracer, entity)


@rules.on_call(f"{_READS} {_WRITES}", owner=_LIBRARY)
def finisher(call: Term) -> Iterator[Finding]:
    chain = call.chain()
    links = {link.written: link for link in reversed(chain[1:]) if link.is_call}
    if "Raw" in links or links.keys() & {*_READS.split()} - {"Count"}:
        return
    if "Association" in links or call.written == "Related":  # it fills what it is given
        if call.written not in ("Find", "Related"):
            return
        links.pop("Model", None)
    access = WRITE if call.written in _WRITES.split() else READ
    conditions = [t for link in chain for given in link.arguments[:2] for t in given.texts()]
    for name in _JOINED.findall(" ".join(conditions)):
        yield Statement(call.place, (Use(READ, name),))
    if "Table" in links:
        named = re.match(r"(?:(\w+)\.)?(\w+)(?: |$)", name_in(links["Table"].argument(0)))
        yield from (
            [Statement(call.place, (Use(access, named[2], named[1] or ""),))] if named else ()
        )
        return
    stated = links["G"].type_arguments[:1] if "G" in links else []  # `gorm.G[User](db)`
    if not stated and "Model" not in links and call.written in _HAS_NO_MODEL:
        return
    written = _set_by(call) if access == WRITE else []
    if call.written in ("Save", "Create"):
        written += changed_members(call, call.argument(0))
    conditions += [key for e in chain if e.written in _FILTERS for key in _keys(e.argument(0))]
    conditions += [t for e in chain if e.written == "Select" for a in e.parts for t in names_in(a)]
    read = [word for word in re.findall(r"\w+", " ".join(conditions)) if word not in written]
    for entity in structs_in(stated[0] if stated else links.get("Model", call).argument(0)):
        models = _models(call.tracer, entity)
        known = {member for member, _ in models[0].columns}  # so no word of a literal is kept
        yield from models
        if call.written == "FirstOrCreate":
            yield from touching(call.place, entity, READ)
        yield from touching(call.place, entity, access, filter(known.__contains__, read), written)
        loaded = [name_in(e.argument(0)) for e in chain if e.written in ("Preload", "Joins")]
        for member in fields(call.tracer, entity) if loaded else ():
            is_loaded = member.name in [name.partition(".")[0] for name in loaded]
            if is_loaded and (related := struct_of(call.tracer, member)):
                yield from _models(call.tracer, related)
                yield from touching(call.place, related, READ)


def _set_by(call: Term) -> list[str]:
    first = call.argument(0)
    return [name_in(first)] if call.written in _HAS_NO_MODEL else _keys(first)


def _keys(given: Term) -> list[str]:
    """Of a map or a struct's literal, also behind a pointer."""
    return (
        [key for each in given.origins() for key in keys_of(each)]
        if given.op is not ex.Call
        else []
    )


def structs_in(given: Term) -> list[Symbol]:
    direct = entity_in(given.value)
    origins = [] if direct and direct.form == "struct" else given.origins(callers=True)
    found = [direct, *(entity_in(each.value) for each in origins)]
    return [each for each in dict.fromkeys(found) if each and each.form == "struct"]


@remembered(on_cycle=())
def _models(tracer: Tracer, entity: Symbol) -> tuple[Model, ...]:
    """Its own, then its join tables."""
    place, joining = tracer.place(entity), []
    for member in fields(tracer, entity):
        if name := _tag(tracer, member).get("many2many"):
            joining.append(Model(place, "", name))
    schema, _, table = _table(tracer, entity).rpartition(".")
    named = dict(_columns(tracer, entity, "", 0))
    columns = named | {column: column for column in named.values()}
    return Model(place, key_of(entity), table, schema, tuple(columns.items())), *joining


def _table(tracer: Tracer, entity: Symbol) -> str:
    for method in members_named(tracer, entity, "TableName"):
        if method.kind == f.FUNCTION:
            return name_in(tracer.term(method.unit, next(iter(method.values), f.NOTHING)))
    prefix, is_singular = _strategy(tracer, entity.unit)
    name = snake_case(entity.name)
    return prefix + (name if is_singular else plural(name, GORM))


def _strategy(tracer: Tracer, unit: Unit) -> tuple[str, bool]:
    strategies = tracer.calls_named(unit, "NamingStrategy")
    prefix = next((name_in(each.argument(None, "TablePrefix")) for each in strategies), "")
    flags = [each.argument(None, "SingularTable") for each in strategies]
    flags += [each.argument(0) for each in tracer.calls_named(unit, "SingularTable")]
    return prefix, any("true" in (flag.written, flag.constant) for flag in flags)


def _columns(tracer: Tracer, entity: Symbol, prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    if any(name.endswith("gorm.Model") for name in outside_bases(tracer, entity)):
        yield from ((name, snake_case(name)) for name in _BUILT_IN)
    for member in fields(tracer, entity):
        tag, struct = _tag(tracer, member), struct_of(tracer, member)
        is_base = (
            member.type in (member.outer.bases if member.outer else ()) or member.name == "Model"
        )
        is_value = not (struct or is_base) or tag.keys() & {"type", "serializer", "column"}
        if struct and "embedded" in tag and within(depth, MAX_DEPTH, "embedded types"):
            yield from _columns(tracer, struct, prefix + tag.get("embeddedprefix", ""), depth + 1)
        elif is_value and member.name[:1].isupper() and "-" not in tag:
            name = snake_case(member.name.replace("IDs", "Ids"))
            yield member.name, prefix + (tag.get("column") or name)


def struct_of(tracer: Tracer, member: Symbol) -> Symbol | None:
    found = entity_in(declared_type(tracer, member))
    return found if found and found.form == "struct" else None


def _tag(tracer: Tracer, member: Symbol) -> dict[str, str]:
    text = ";".join(name_in(each.argument(0)) for each in tracer.annotations(member, "gorm"))
    pairs = [part.partition(":") for part in text.split(";") if part]
    return {key.strip().lower(): value.strip() for key, _, value in pairs}
