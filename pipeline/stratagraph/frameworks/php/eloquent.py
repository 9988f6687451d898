"""Eloquent's models and queries, and the query builder behind `DB::table`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from stratagraph.frameworks.php.classes import method_of, names_in
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import Finding
from stratagraph.model.findings.data import Model, Statement
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import READ, WRITE, Use
from stratagraph.rules.api import (
    Class,
    External,
    Instance,
    Rules,
    Symbol,
    Term,
    Tracer,
    Value,
    alternatives,
    full_name,
    is_known,
    key_of,
    language_resolver,
    lineage,
    outside_bases,
    remembered,
)
from stratagraph.rules.kits.models import keys_of, later_calls, name_in, snake_case
from stratagraph.rules.kits.plurals import plural
from stratagraph.rules.kits.query_builders import Draft

rules = Rules()

_ELOQUENT = "Illuminate.Database.Eloquent"
_PLURALS = (
    (r"(?:^|_)(audio|data|equipment|feedback|information|media|metadata|news|staff)$", r"\g<0>"),
    (r"(?<=_)(series|species)$|(?<=[a-z])ies$", r"\g<0>"),
)
_BY_COLUMN = """
where orWhere whereIn orWhereIn whereNotIn whereNull orWhereNull whereNotNull whereBetween
whereDate whereNot whereLike whereJsonContains firstWhere orderBy orderByDesc latest oldest pluck
value sum avg min max increment decrement"""
_BY_COLUMNS = "select addSelect groupBy"
_READS = """
all get first firstOrFail sole find findOrFail findMany findOrNew firstOrNew count exists
doesntExist paginate simplePaginate cursorPaginate cursor lazy chunk chunkById each
with has whereHas"""
_WRITES = """
create forceCreate createQuietly createMany insert insertGetId insertOrIgnore upsert update
updateQuietly updateOrInsert updateOrCreate firstOrCreate save saveQuietly saveOrFail
saveMany delete deleteQuietly forceDelete destroy restore truncate touch increment decrement"""
_RELATIONS = """
hasOne hasMany belongsTo belongsToMany morphOne morphMany morphToMany morphedByMany hasOneThrough
hasManyThrough"""
_IS_WRITE, _TAKES_COLUMN = frozenset(_WRITES.split()), frozenset(_BY_COLUMN.split())
_JOINS = ("join", "leftJoin", "rightJoin", "crossJoin")
_HIDES_SOURCES = lazy_pattern(r"(?i).*(join|raw|sub|from|withCount|withSum|withAvg|withMax)")


@remembered(on_cycle="")
def table_of(tracer: Tracer, model: Symbol) -> str:
    """Empty if the class is no model, or its table is not known."""
    if f"{_ELOQUENT}.Model" not in outside_bases(tracer, model):
        return ""
    if getter := method_of(tracer, model, "getTable"):
        return "".join([name_in(tracer.term(getter.unit, each)) for each in getter.values[:1]])
    for owner in lineage(tracer, model):
        for attribute in tracer.annotations(owner, "Table"):
            if name := name_in(attribute.argument(0, "name")):
                return name
    if given := _property(tracer, model, "table"):
        return name_in(given)
    name = snake_case(model.name)
    is_pivot = f"{_ELOQUENT}.Relations.Pivot" in outside_bases(tracer, model)
    return name if is_pivot else plural(name, _PLURALS)


def _property(tracer: Tracer, model: Symbol, name: str) -> Term:
    for owner in lineage(tracer, model):
        for member in owner.unit.inside(owner.index, name):
            if member.kind == f.FIELD and member.values:
                return tracer.term(member.unit, member.values[-1])
    return tracer.term(model.unit, f.NOTHING)


@rules.on_subtype("Model", owner=re.escape(_ELOQUENT))
def model(tracer: Tracer, symbol: Symbol) -> Iterator[Model]:
    """Only migrations have all of its columns."""
    if not symbol.flags & (f.ABSTRACT | f.HIDDEN) and (table := table_of(tracer, symbol)):
        fillable = filter(str.isidentifier, names_in(_property(tracer, symbol, "fillable")))
        schema, _, name = table.rpartition(".")
        columns = tuple((each, each) for each in fillable)
        yield Model(tracer.place(symbol), key_of(symbol), name, schema, columns)


class _Queried(NamedTuple):
    model: Symbol
    table: str
    is_row: bool
    is_plain: bool  # no relation or builder of the project's, which may have joined other tables


def _queried(receiver: Term) -> _Queried | None:
    """The model of a class, a query or a row."""
    value = receiver.value
    return None if value is None or type(value) is External else _model_in(receiver.tracer, value)


@remembered()
def _model_in(tracer: Tracer, values: Value) -> _Queried | None:
    for value in alternatives(values):
        held = value.instance if isinstance(value, Class) else value
        if not isinstance(held, Instance):
            continue
        model, is_row, is_plain = held.symbol, held is value, True
        for base in language_resolver(tracer, model.unit).lineage(held):
            if isinstance(base, Instance) and full_name(base.symbol) == f"{_ELOQUENT}.Builder":
                row = next(iter(base.arguments), None)
                model = row.symbol if isinstance(row, Instance) else model
                is_row, is_plain = False, base.symbol is held.symbol
        if not model.flags & f.ABSTRACT and (table := table_of(tracer, model)):
            return _Queried(model, table, is_row, is_plain)
    return None


@rules.on_call(f"{_BY_COLUMN} {_BY_COLUMNS} {_READS} {_WRITES}")
def query(call: Term) -> Iterator[Finding]:
    """Each call of a chain reports its own columns."""
    queried = _queried(call.receiver)
    if queried is None or call.symbol is not None:
        return
    model, draft = queried.model, Draft()
    draft.add_table(queried.table)
    is_query = (result := _queried(call)) is not None and not result.is_row
    chain = [each for each in later_calls(call) if _is_on_query(each, model)] if is_query else []
    is_write = any(each.written in _IS_WRITE for each in (call, *chain))
    earlier = call.receiver
    while earlier.is_call:
        chain.append(earlier)
        earlier = earlier.receiver
    # A scope may have joined other tables or given labels, and so may whoever passed the query.
    is_hidden = any(each.symbol or _HIDES_SOURCES.match(each.written) for each in chain)
    draft.has_other_rows = is_hidden or not (queried.is_plain and type(earlier.value) is Class)
    _add(draft, call)
    if queried.is_row and call.written.startswith("save"):
        draft.written += _assigned(call, model)
    draft.written = [each for each in draft.written if not _is_mutated(call.tracer, model, each)]
    if not queried.is_plain and call.written in ("increment", "decrement"):
        draft.written = []  # it may be a pivot's
    yield from draft.statements(call.place, WRITE if is_write else READ)


def _is_on_query(call: Term, model: Symbol) -> bool:
    queried = _queried(call.receiver)
    return queried is not None and queried.model is model and not queried.is_row


def _add(draft: Draft, call: Term) -> None:
    name, first = call.written, call.argument(0)
    if name in _JOINS:
        draft.add_table(name_in(first))
        draft.add_columns(map(name_in, call.arguments[1:]))
    elif name in _BY_COLUMNS.split():
        draft.add_columns(filter(is_known, names_in(*call.arguments)))
    elif name in ("increment", "decrement"):
        draft.written.append(name_in(first))
    elif name in _TAKES_COLUMN:
        draft.add_columns(keys_of(first) if first.op is ex.RecordOf else [first.literal or ""])
    elif name in _IS_WRITE and not name.startswith("save"):
        given = call.arguments[:2]
        rows = [row for each in given for row in (each.parts if each.op is ex.ListOf else [each])]
        draft.written += [key for row in rows if row.op is ex.RecordOf for key in keys_of(row)]


def _assigned(save: Term, model: Symbol) -> list[str]:
    """The attributes that the function gives to the row before it saves it."""
    owners = save.tracer.owners(save.unit)
    writes = [save.at(i) for i, _ in save.unit.whole().each(ex.Assign) if i < save.index]
    return [
        write.target.written
        for write in writes
        if write.target.receiver == save.receiver
        and owners[write.index][0] == owners[save.index][0]
        and (write.target.symbol is None or write.target.symbol.flags & f.HIDDEN)
    ]


def _is_mutated(tracer: Tracer, model: Symbol, attribute: str) -> bool:
    """An attribute with a mutator need not be a column."""
    studly = attribute.title().replace("_", "")
    return bool(method_of(tracer, model, f"set{studly}Attribute"))


@rules.on_call(_RELATIONS, owner=re.escape(f"{_ELOQUENT}.Model"))
def relation(call: Term) -> Iterator[Statement]:
    """Whoever uses a relation calls its method, and so reaches its tables."""
    related, own = call.argument(0, "related").type, call.receiver.type
    tables = [table_of(call.tracer, related)] if related else []
    if call.written == "belongsToMany" and related and own:
        given = call.argument(1, "table")
        usual = "_".join(sorted(snake_case(each.name) for each in (own, related)))
        tables.append(
            table_of(call.tracer, given.type) if given.type else name_in(given) if given else usual
        )
    if uses := tuple(Use(READ, each) for each in tables if each.isidentifier()):
        yield Statement(call.place, uses)


@rules.on_call(
    "table", owner=r".*(Facades\.DB(\.connection)?|Database\.(Connection|Capsule)[\w.]*)"
)
def builder(written: Term) -> Iterator[Finding]:
    for call in written.supplied(lambda each: each.argument(0)):
        later = later_calls(call)
        for table in filter(is_known, call.argument(0).texts()):
            draft = Draft()
            draft.add_table(table)
            for each in later:
                draft.has_other_rows |= each.written not in _JOINS and bool(
                    _HIDES_SOURCES.match(each.written)
                )
                _add(draft, each)
            is_write = any(each.written in _IS_WRITE for each in later)
            yield from draft.statements(call.place, WRITE if is_write else READ)
