"""SQLAlchemy, Flask-SQLAlchemy and SQLModel: mapped classes, Core tables, and their statements."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import Finding
from stratagraph.model.findings.data import BY_CONVENTION, Model
from stratagraph.model.gaps import within
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import READ, WRITE
from stratagraph.rules.api import (
    Class,
    Rules,
    Symbol,
    Term,
    Tracer,
    Unit,
    key_of,
    lineage,
    member_of,
    outside_bases,
    owner_of,
)
from stratagraph.rules.kits.models import (
    entity_of,
    fields,
    is_true,
    keys_of,
    later_calls,
    members_around,
    name_in,
    parent_key,
    snake_case,
    touching,
)
from stratagraph.rules.kits.rows import fields_read
from stratagraph.rules.kits.tracking import changed_members, tracked_writes

rules = Rules()

LIBRARY = r"(flask_)?(sqlalchemy|sqlmodel)\b.*"
_SESSION = lazy_pattern(r"(?i)(?:\w*_)?(?:session|db|sess)")
_CHANGES = {"insert", "update", "delete"}
_NO_COLUMN = ("relationship", "Relationship", "association_proxy", "column_property", "synonym")
MAX_PARTS = 2000  # of one statement's arguments


@rules.on_file
def models(tracer: Tracer, unit: Unit) -> Iterator[Finding]:
    for symbol in unit.symbols:
        may_be_mapped = symbol.kind == f.TYPE and (symbol.bases or symbol.annotations)
        if may_be_mapped and (table := _table(tracer, symbol)) is not None:
            yield _model(tracer, symbol, table)
            yield from _relationships(tracer, symbol)


def _table(tracer: Tracer, symbol: Symbol) -> str | None:
    """None for what is not mapped, and empty for what shares its parent's table."""
    bases = " ".join(outside_bases(tracer, symbol))
    is_orm = "sqlalchemy" in bases or "sqlmodel" in bases
    if not is_orm and not symbol.unit.inside(symbol.index, "__tablename__"):
        return None
    if is_true(
        _value(tracer, next(iter(symbol.unit.inside(symbol.index, "__abstract__")), None), symbol)
    ):
        return None
    if core := _core_table(_value(tracer, member_of(tracer, symbol, "__table__"), symbol)):
        return name_in(core.argument(0))
    named = member_of(tracer, symbol, "__tablename__")
    if named and named.kind == f.FUNCTION:
        is_mixin = named.outer is symbol or not _columns(tracer, symbol)
        return None if is_mixin else _computed(_value(tracer, named, symbol), symbol)
    if named:
        return name_in(_value(tracer, named, symbol)) or None if named.outer is symbol else ""
    if "sqlmodel" in bases:
        keywords = [tracer.term(symbol.unit, each) for each in symbol.values]
        flags = [each.inner for each in keywords if each.name == "table"]
        return symbol.name.lower() if any(map(is_true, flags)) else None
    if "flask_sqlalchemy" in bases and ".Model" in bases and _columns(tracer, symbol):
        return (
            ""
            if any(_table(tracer, each) for each in lineage(tracer, symbol)[1:2])
            else snake_case(symbol.name)
        )
    return None


def _computed(result: Term, symbol: Symbol) -> str | None:
    """The usual `declared_attr`s: `cls.__name__.lower()`, or a call that makes snake case."""
    if result.written == "lower" and result.receiver.written == "__name__":
        return symbol.name.lower()
    return snake_case(symbol.name) if re.search("snake|underscore", result.written) else None


def _value(tracer: Tracer, member: Symbol | None, near: Symbol) -> Term:
    values = member.values if member else []
    return tracer.term((member or near).unit, next(iter(values), f.NOTHING))


def _model(tracer: Tracer, symbol: Symbol, table: str) -> Model:
    options = _value(tracer, member_of(tracer, symbol, "__table_args__"), symbol)
    schema = "".join(name_in(each.entry("schema")) for each in options.items())
    model = Model(tracer.place(symbol), key_of(symbol), table, schema, _columns(tracer, symbol))
    if table:
        return model
    parent = parent_key(tracer, symbol)
    return Model(
        model.place, model.entity, columns=model.columns, rank=BY_CONVENTION, parent=parent
    )


def _relationships(tracer: Tracer, symbol: Symbol) -> Iterator[Model]:
    """They may name their class in a string, so each class is known by its bare name too."""
    key, targets = key_of(symbol), {}
    for member in fields(tracer, symbol):
        made = _value(tracer, member, symbol)
        if made.written.lower() == "relationship":
            named = made.argument(0) or tracer.term(member.unit, member.type)
            while named.op in (ex.Apply, ex.Subscript, ex.Either):
                named = named.operands[0 if named.op is ex.Either else -1]
            targets[f"{key}.{member.name}"] = f"sqlalchemy:{named.written or name_in(named)}"
            if secondary := _core_table(made.argument(None, "secondary")):
                targets[f"{key}.{member.name}.through"] = _core_key(secondary)
    for alias, entity in {**targets, f"sqlalchemy:{symbol.name}": key}.items():
        yield Model(tracer.place(symbol), alias, rank=BY_CONVENTION, parent=entity, is_alias=True)


def _columns(tracer: Tracer, symbol: Symbol) -> tuple[tuple[str, str], ...]:
    is_sqlmodel = any("sqlmodel" in name for name in outside_bases(tracer, symbol))
    columns = []
    for member in fields(tracer, symbol):
        made, kind = _value(tracer, member, symbol), tracer.term(member.unit, member.type).written
        made = made.argument(None, "sa_column") or made
        is_typed = kind == "Mapped" or (is_sqlmodel and member.type and kind != "ClassVar")
        if made.written in ("Column", "mapped_column") or (
            is_typed and made.written not in _NO_COLUMN
        ):
            given = (
                made.argument(0, "name") if made.written in ("Column", "mapped_column") else None
            )
            columns.append((member.name, (given and name_in(given)) or member.name))
    return tuple([pair for pair in columns if not pair[0].startswith("__")])


@rules.on_call("Table", owner=LIBRARY)
def core_table(call: Term) -> Iterator[Finding]:
    names = [
        name_in(each.argument(0, "name")) for each in call.arguments if each.written == "Column"
    ]
    if name := name_in(call.argument(0)):
        schema, columns = name_in(call.argument(None, "schema")), [(n, n) for n in names if n]
        yield Model(call.place, _core_key(call), name, schema, tuple(columns))


@rules.on_call("map_imperatively mapper", owner=LIBRARY)
def imperative(call: Term) -> Iterator[Finding]:
    entity, table = call.argument(0, "class_").type, _core_table(call.argument(1, "local_table"))
    if entity and table:
        yield Model(call.place, key_of(entity), rank=BY_CONVENTION, parent=_core_key(table))


def _core_table(term: Term) -> Term | None:
    made = (each for each in term.origins() if each.written == "Table" and each.is_call)
    return next((each for each in made if re.match(LIBRARY, each.external)), None)


def _core_key(call: Term) -> str:
    return f"{call.unit.path}::Table {name_in(call.argument(0))}"


def _entity(term: Term) -> str:
    if term.op not in (ex.Name, ex.Member, ex.DefinitionRef, ex.Call, ex.This, ex.ParameterRef):
        return ""
    if isinstance(term.value, Class):
        return key_of(term.type) if term.type else ""
    core = _core_table(term) if re.match(LIBRARY, term.external) else None
    return _core_key(core) if core else ""


def _relation(term: Term) -> str:
    """`User.posts` or `user.posts`."""
    member = term.symbol if term.op is ex.Member else None
    if member is None or member.kind != f.FIELD or term.receiver.type is None:
        return ""
    is_relation = _value(term.tracer, member, member).written.lower() == "relationship"
    return f"{key_of(term.receiver.type)}.{member.name}" if is_relation else ""


@rules.on_call("select insert update delete query exists")
def statement(call: Term) -> Iterator[Finding]:
    is_query = call.written == "query" and _is_session(call.receiver)
    if re.match(LIBRARY, call.external) or is_query:
        on_table = _entity(call.receiver) or _relation(call.receiver)
        if on_table or not any(link.written == "query" for link in call.chain()[1:]):
            yield from _statement(call, on_table, [call, *later_calls(call)])


@rules.on_call("filter filter_by get get_or_404 all first count order_by paginate join options")
def model_query(call: Term) -> Iterator[Finding]:
    """Flask-SQLAlchemy's `User.query`."""
    query = call.receiver
    if query.op is ex.Member and query.written == "query" and (entity := _entity(query.receiver)):
        yield from _statement(call, entity, [call, *later_calls(call)])


def _statement(start: Term, subject: str, calls: list[Term]) -> Iterator[Finding]:
    members: dict[str, list[str]] = {subject: []} if subject else {}
    parts = [part for call in calls for part in call.parts]
    relations = {subject} if subject == _relation(start.receiver) else set()
    for part in parts:
        relations.add(_relation(part))
        holder = part.receiver.receiver if part.receiver.written == "c" else part.receiver
        if entity := _entity(part) or _relation(part):
            members.setdefault(entity, [])
        elif part.op is ex.Member and (entity := _entity(holder)):
            members.setdefault(entity, []).append(part.written)
        elif part.written not in ("select", "query"):
            parts += _operands(part) if within(len(parts), MAX_PARTS, "parts of a query") else ()
    for entity, read in members.items():
        read += _compared(start, entity)
    writes = any({call.written, call.external.rpartition(".")[2]} & _CHANGES for call in calls)
    named = [key for call in calls if call.written == "filter_by" for key in keys_of(call)]
    setting = [call for call in calls if call.written in ("values", "update")]
    written = [
        key for call in setting for each in (call, call.argument(0)) for key in keys_of(each)
    ]
    for position, (entity, read) in enumerate(members.items()):
        yield from touching(start.place, f"{entity}.through" * (entity in relations), READ)
        if position:
            yield from touching(start.place, entity, READ, read)
        else:
            yield from touching(
                start.place, entity, WRITE if writes else READ, read + named, written
            )


def _compared(call: Term, entity: str) -> Iterator[str]:
    """A comparison keeps no operands, so these are all that the function names of the entity."""
    for member in members_around(call):
        holder = member.receiver.receiver if member.receiver.written == "c" else member.receiver
        if _entity(holder) == entity:
            yield member.written


def _operands(term: Term) -> list[Term]:
    if term.op in (ex.Call, ex.ListOf, ex.TupleOf, ex.Either, ex.Binary, ex.Pair, ex.Special):
        return term.operands
    return [term.receiver] if term.op is ex.Member else []


@rules.on_call(
    "add add_all merge delete get get_one get_or_404 bulk_save_objects bulk_insert_mappings",
)
def unit_of_work(call: Term) -> Iterator[Finding]:
    if call.receiver and (re.match(LIBRARY, call.external) or _is_session(call.receiver)):
        given, is_read = call.argument(0), call.written.startswith("get")
        if isinstance(given.value, Class) == (is_read or call.written.endswith("mappings")):
            yield from fields_read(call, entity_of(given) if is_read else None)
            written = changed_members(call, given) if call.written in ("add", "merge") else []
            yield from touching(
                call.place, entity_of(given), READ if is_read else WRITE, (), written
            )


@rules.on_call("commit flush")
def tracked_changes(call: Term) -> Iterator[Finding]:
    if call.receiver and (re.match(LIBRARY, call.external) or _is_session(call.receiver)):
        yield from tracked_writes(call.tracer, owner_of(call), call)


def _is_session(receiver: Term) -> bool:
    """One that has no known type is told by its name, and by being handed a mapped class."""
    name = receiver.written
    if receiver.op is ex.ParameterRef:
        name = receiver.function.parameters[receiver.position].name
    return _SESSION.fullmatch(name) is not None and receiver.value is None
