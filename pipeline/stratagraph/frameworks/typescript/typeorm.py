"""TypeORM: entities, repositories, the entity manager, query builders and migrations."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model import sql as m
from stratagraph.model.findings.base import Finding
from stratagraph.model.findings.data import BY_CONVENTION, Model
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import (
    Class,
    Rules,
    Symbol,
    Term,
    Tracer,
    Value,
    instance_of,
    key_of,
    owner_of,
)
from stratagraph.rules.kits.filters import names_in, paths_in, whole_rows
from stratagraph.rules.kits.models import (
    change,
    entity_in,
    entity_of,
    fields,
    filled_in,
    keys_of,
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
from stratagraph.rules.kits.tracking import changed_members

rules = Rules()

_LIBRARY = r"typeorm\b.*"
_REPOSITORY = lazy_pattern(r"typeorm.*\.(?:Tree|Mongo|Abstract)?Repository")
_READS = (
    "find findBy findOne findOneBy findOneOrFail findOneByOrFail findAndCount findAndCountBy"
    " findByIds count countBy exist exists existsBy sum average minimum maximum preload findTrees"
)
_WRITES = (
    "save insert update upsert delete remove softDelete softRemove restore recover increment"
    " decrement clear"
)
_OPTIONS = frozenset(("where", "order", "select"))
_JOINS = lazy_pattern(r"(?:left|inner)Join\w*")


@rules.on_annotation("Entity ViewEntity ChildEntity", owner=_LIBRARY)
def entity(annotation: Term, symbol: Symbol) -> Iterator[Finding]:
    tracer, key = annotation.tracer, key_of(symbol)
    place, table = tracer.place(symbol), _table(tracer, symbol)
    schema = name_in(annotation.argument(-1).entry("schema"))
    columns = []
    for member in fields(tracer, symbol):
        marks = {each.written: each for each in tracer.annotations(member)}
        if column := _column(member, marks):
            columns.append((member.name, _physical(tracer, symbol, column, marks)))
        relation = next(
            (marks[name] for name in marks if re.fullmatch(r"\w+To(One|Many)", name)), None
        )
        if relation and (other := returned_by(relation.argument(0)).type):
            through = f"{key} {member.name}" if "JoinTable" in marks else ""
            yield relating(place, key, member.name, key_of(other), through)
            if joining := marks.get("JoinTable"):
                default = snake_case(f"{table}_{member.name}_{_table(tracer, other)}")
                name = name_in(joining.argument(0).entry("name")) or default
                yield Model(place, through, name, schema)
    if annotation.written == "ChildEntity":
        parent = parent_key(tracer, symbol)
        yield Model(place, key, "", "", tuple(columns), rank=BY_CONVENTION, parent=parent)
    else:
        yield Model(place, key, table, schema, tuple(columns))


@rules.on_call("EntitySchema", owner=_LIBRARY)
def entity_schema(call: Term) -> Iterator[Finding]:
    options = call.argument(0)
    table = name_in(options.entry("tableName")) or snake_case(name_in(options.entry("name")))
    columns = tuple([(name, name) for name in keys_of(options.entry("columns"))])
    yield Model(call.place, _schema_key(call), table, name_in(options.entry("schema")), columns)


def _schema_key(made: Term) -> str:
    return f"{made.unit.path}::EntitySchema {name_in(made.argument(0).entry('name'))}"


def _table(tracer: Tracer, symbol: Symbol) -> str:
    given = [each.argument(0) for each in tracer.annotations(symbol, "Entity", "ViewEntity")]
    return (given and name_in(given[0].entry("name") or given[0])) or snake_case(symbol.name)


def _physical(tracer: Tracer, entity: Symbol, column: str, marks: dict[str, Term]) -> str:
    is_named = any(mark.argument(-1).entry("name") for mark in marks.values())
    is_snake = not is_named and tracer.calls_named(entity.unit, "SnakeNamingStrategy")
    return snake_case(column) if is_snake else column


def _column(member: Symbol, marks: dict[str, Term]) -> str:
    if marks.keys() & {"OneToMany", "ManyToMany"}:
        return ""
    for name, mark in marks.items():
        if name.endswith("Column") and name != "VirtualColumn":
            default = member.name + "Id" * (name == "JoinColumn")
            return name_in(mark.argument(-1).entry("name")) or default
    return f"{member.name}Id" if "ManyToOne" in marks else ""


@rules.on_call(f"{_READS} {_WRITES}", owner=_LIBRARY)
def operation(call: Term) -> Iterator[Finding]:
    if ".createQueryBuilder." in call.external:
        return
    access = m.WRITE if call.written in _WRITES.split() else m.READ
    given = [each for each in call.arguments if not isinstance(each.value, Class)]
    first, second, *_ = *given, call.at(f.NOTHING), call.at(f.NOTHING)
    if call.written in ("save", "insert", "upsert"):
        read, written = [], changed_members(call, first)
    elif call.written in ("increment", "decrement"):
        read, written = paths_in(first), [name_in(second)]
    else:
        read, written = paths_in(first, _OPTIONS), keys_of(second)
        read += names_in(first.entry("select"))
        read += names_in(first) if call.written in ("sum", "average", "minimum", "maximum") else []
    relations = first.entry("relations")
    read += whole_rows([*paths_in(relations), *names_in(relations)])
    for link in call.chain()[1:]:
        for made in link.argument(0).origins() if link.written == "getRepository" else ():
            if made.op is ex.New and made.written == "EntitySchema":
                yield from touching(call.place, _schema_key(made), access, read, written)
    for found, place in filled_in(_subject(call), call.tracer, owner_of(call), call.place):
        if call.written.startswith("find") and place == call.place:
            yield from fields_read(call, found)
        yield from touching(place, found, access, read, written)


@rules.on_call("createQueryBuilder", owner=_LIBRARY)
def builder(call: Term) -> Iterator[Finding]:
    later = later_calls(call)
    writes = [each for each in later if each.written in _WRITES.split()]
    named = [e.argument(0).type for e in later if e.written in ("from", "into", "update")]
    subject = next(filter(None, named), None) or entity_in(_subject(call))
    own = [e.argument(1) for e in later if e.written == "from"] or [call.argument(-1)]
    paths = {name_in(own[0]): ""}  # the path to each alias
    read = []
    for join in (each for each in later if _JOINS.fullmatch(each.written)):
        first = int("Map" in join.written)
        joined, alias = join.argument(first), join.argument(first + 1)
        start, _, member = name_in(joined).partition(".")
        if start in paths and member:
            paths[name_in(alias)] = f"{paths[start]}{member}."
            read.append(f"{paths[start]}{member}.*")
        else:
            yield from touching(call.place, joined.type, m.READ)
    given = [item for each in later for item in each.argument(0).items()]
    text = re.sub("'[^']*'", "", " ".join(text for each in given for text in each.texts()))
    read += [paths[a] + name for a, name in re.findall(r'(\w+)\."?(\w+)', text) if a in paths]
    read += re.findall(r"(?<![:\w])\w+", text) if "" in paths else []
    read += [
        p for e in later if e.written.lower().endswith("where") for p in paths_in(e.argument(0))
    ]
    written = [
        key for e in later if e.written in ("set", "values") for key in keys_of(e.argument(0))
    ]
    yield from touching(call.place, subject, m.WRITE if writes else m.READ, read, written)


def _subject(call: Term) -> Value | None:
    """The entity of a repository, of an active record, or of the manager's first argument."""
    for link in (call.receiver, *call.chain()[1:]):
        if link.is_call and re.fullmatch(r"get(?:Tree|Mongo)?Repository", link.written):
            return link.argument(0).value
        if (base := library_base(link, link.value, _REPOSITORY)) and base.arguments:
            return base.arguments[0]
    is_active = ".BaseEntity." in call.external
    found = entity_of(call.receiver if is_active else call.argument(0))
    return instance_of(call.tracer, found) if found else None


@rules.on_call(
    "createTable dropTable renameTable addColumn addColumns dropColumn dropColumns renameColumn"
    " changeColumn",
    owner=r"typeorm\b.*QueryRunner",
)
def migration(call: Term) -> Iterator[Finding]:
    table = call.argument(0)
    schema, _, name = _named(table).rpartition(".")
    given = [_named(item) for each in call.arguments[1:] for item in each.items()]
    if call.written == "createTable":
        options = _options(table)
        schema = schema or name_in(options.entry("schema"))
        given = [_named(each) for each in options.entry("columns").items()]
    action = {
        "createTable": m.CREATE if all(given) else m.CREATE_LIKE,
        "dropTable": m.DROP,
        "renameTable": m.RENAME,
        "addColumn": m.ADD_COLUMNS,
        "dropColumn": m.DROP_COLUMNS,
    }.get(call.written.removesuffix("s"), m.RENAME_COLUMN)
    yield from change(call, action, name, schema, filter(None, given))


def _options(made: Term) -> Term:
    return next((each.argument(0) for each in made.origins() if each.op is ex.New), made)


def _named(term: Term) -> str:
    """A name, or a Table or a TableColumn."""
    return name_in(_options(term).entry("name") or term)
