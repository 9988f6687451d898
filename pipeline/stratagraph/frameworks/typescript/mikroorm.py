"""MikroORM: entities, and their use through the entity manager or a repository."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from stratagraph.model.findings.base import Finding
from stratagraph.model.findings.data import BY_ANNOTATION, BY_CONVENTION, Model, Store
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import READ, WRITE
from stratagraph.rules.api import (
    Class,
    Rules,
    Symbol,
    Term,
    declared_type,
    key_of,
    lineage,
    owner_of,
    uses_package,
)
from stratagraph.rules.kits.filters import entries_of, names_in, paths_in, whole_rows
from stratagraph.rules.kits.models import (
    entity_in,
    entity_of,
    fields,
    is_true,
    later_calls,
    library_base,
    name_in,
    parent_key,
    relating,
    returned_by,
    snake_case,
    touching,
)
from stratagraph.rules.kits.rows import fields_read
from stratagraph.rules.kits.tracking import changed_members, tracked_writes

rules = Rules()

_LIBRARY = r"@mikro-orm/.*"
_REPOSITORY = lazy_pattern(r"@mikro-orm/.*Repository")
_READS = "find findOne findOneOrFail findAll findAndCount findByCursor count populate"
_CREATES = "create insert insertMany nativeInsert upsert upsertMany"
_WRITES = (
    f"{_CREATES} nativeUpdate nativeDelete persist persistAndFlush remove removeAndFlush assign"
)
_RELATIONS = ("ManyToOne", "OneToOne", "OneToMany", "ManyToMany")


@rules.on_annotation("Entity", owner=_LIBRARY)
def entity(annotation: Term, symbol: Symbol) -> Iterator[Finding]:
    tracer, options, key = annotation.tracer, annotation.argument(0), key_of(symbol)
    if is_true(options.entry("abstract")) or options.entry("expression"):
        return
    place, is_mongo = tracer.place(symbol), uses_package(tracer, symbol.unit, "@mikro-orm/mongodb")
    spell: Callable[[str], str] = str if is_mongo else snake_case
    default = snake_case(symbol.name).replace("_", "-" if is_mongo else "_")
    table = name_in(options.entry("tableName", "collection")) or default
    schema, columns = name_in(options.entry("schema")), []
    for member in fields(tracer, symbol):
        for mark in tracer.annotations(member, "Property", "PrimaryKey", "Enum", *_RELATIONS):
            given = mark.argument(-1)
            is_inverse = given.entry("mappedBy") or (
                returned_by(mark.argument(1)) and not is_true(given.entry("owner"))
            )
            is_stored = given.entry("persist").constant != "false" and not is_inverse
            through = ""
            if mark.written == "ManyToMany" and is_stored and not is_mongo:
                if pivot := returned_by(given.entry("pivotEntity")).type:
                    through = key_of(pivot)
                else:
                    through, named = f"{key} {member.name}", name_in(given.entry("pivotTable"))
                    yield Model(place, through, named or f"{table}_{spell(member.name)}", schema)
            if mark.written in _RELATIONS:
                other = returned_by(mark.argument(0).entry("entity") or mark.argument(0)).type
                if other := other or entity_in(declared_type(tracer, member)):
                    yield relating(place, key, member.name, key_of(other), through)
            if is_stored and not mark.written.endswith("Many"):
                suffix = "_id" * (mark.written in _RELATIONS and not is_mongo)
                named = name_in(given.entry("fieldName", "name", "joinColumn"))
                columns.append((member.name, named or spell(member.name) + suffix))
    marks = [mark for each in lineage(tracer, symbol)[1:] for mark in tracer.annotations(each)]
    is_shared = any(mark.argument(0).entry("discriminatorColumn") for mark in marks)
    store, rank = (
        Store("mongo" if is_mongo else "sql"),
        BY_CONVENTION if is_shared else BY_ANNOTATION,
    )
    yield Model(place, key, table, schema, tuple(columns), store, rank, parent_key(tracer, symbol))


@rules.on_call("EntitySchema defineEntity", owner=_LIBRARY)
def schema(call: Term) -> Iterator[Finding]:
    options = call.argument(0)
    if not (key := _schema_key(call)) or is_true(options.entry("abstract")):
        return
    name = name_in(options.entry("name")) or key.rpartition("::")[2]
    properties, columns = options.entry("properties"), []
    for member, given in entries_of(returned_by(properties) or properties):
        given = returned_by(given) or given
        links = {link.written: link for link in given.chain()}  # `p.manyToOne(Shelf).fieldName(..)`
        kind = name_in(given.entry("kind", "reference"))
        is_many = kind in ("1:m", "m:n") or links.keys() & {"oneToMany", "manyToMany"}
        if not (is_many or given.entry("mappedBy") or "mappedBy" in links):
            is_key = kind in ("m:1", "1:1") or links.keys() & {"manyToOne", "oneToOne"}
            named = (
                links["fieldName"].argument(0) if "fieldName" in links else given.entry("fieldName")
            )
            columns.append((member, name_in(named) or snake_case(member) + "_id" * bool(is_key)))
    table = name_in(options.entry("tableName", "collection")) or snake_case(name)
    yield Model(call.place, key, table, name_in(options.entry("schema")), tuple(columns))


def _schema_key(made: Term) -> str:
    if mapped := made.argument(0).entry("class").type:
        return key_of(mapped)
    name = name_in(made.argument(0).entry("name"))
    return f"{made.unit.path}::schema {name}" if name else ""


def _subject(call: Term) -> tuple[Symbol | str | None, list[Term]]:
    """The entity, and the arguments other than its class."""
    first = call.argument(0)
    if isinstance(first.value, Class):
        return first.type, call.arguments[1:]
    for made in first.origins():
        if made.is_call and made.written in ("EntitySchema", "defineEntity"):
            return _schema_key(made), call.arguments[1:]
    for link in (call.receiver, *call.chain()[1:]):
        if link.is_call and link.written == "getRepository":
            return link.argument(0).type, call.arguments
        if (base := library_base(link, link.value, _REPOSITORY)) and base.arguments:
            return entity_in(base.arguments[0]), call.arguments
    return entity_of(first), call.arguments


@rules.on_call(f"{_READS} {_WRITES}", owner=_LIBRARY)
def operation(call: Term) -> Iterator[Finding]:
    subject, given = _subject(call)
    first, second, *_ = *given, call.at(0), call.at(0)
    name, read, written = call.written, [], []
    if name in _CREATES.split() or name.startswith("persist"):
        written = [key for key, _ in entries_of(first)] + changed_members(call, first)
    elif name in ("nativeUpdate", "assign"):
        read, written = paths_in(first), [key for key, _ in entries_of(second)]
    elif name == "populate":
        read = whole_rows(names_in(second))
    else:
        yield from fields_read(call, subject)
        options = first if name == "findAll" else second
        read = paths_in(options.entry("where") or first) + paths_in(options.entry("orderBy"))
        read += names_in(options.entry("fields")) + whole_rows(names_in(options.entry("populate")))
    yield from touching(
        call.place, subject, READ if name in _READS.split() else WRITE, read, written
    )


@rules.on_call("flush transactional", owner=_LIBRARY)
def flushed(call: Term) -> Iterator[Finding]:
    return tracked_writes(call.tracer, owner_of(call), call)


@rules.on_call("createQueryBuilder qb", owner=_LIBRARY)
def builder(call: Term) -> Iterator[Finding]:
    read, written, access = [], [], READ
    for step in later_calls(call):
        named = [*paths_in(step.argument(0)), *names_in(step.argument(0))]
        if step.written in ("insert", "update", "delete", "truncate"):
            access = WRITE
            written += named if step.written != "delete" else []
        else:
            named = [name.partition(".")[2] or name for name in named] + named
            read += whole_rows(named) if "join" in step.written.lower() else named
    return touching(call.place, _subject(call)[0], access, read, written)
