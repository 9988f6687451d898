"""Diesel. `table!` makes a module of the table's name, so a query names its table by a path."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.model import expressions as ex
from stratagraph.model.findings.base import Finding
from stratagraph.model.findings.data import Model, Statement
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import READ, WRITE, Use
from stratagraph.rules.api import Library, Rules, Symbol, Term, Tracer, Unit, remembered
from stratagraph.rules.kits.models import (
    entity_in,
    fields,
    later_calls,
    members_around,
    nested_terms,
    snake_case,
)

rules = Rules()

_LIBRARY = Library.of("rust/diesel.toml")
_RENAMED = r'(?:#\[sql_name\s*=\s*"([^"]*)"\]\s*(?:#\[[^\]]*\]\s*)*)?(?:r#)?'
_HEADER = lazy_pattern(rf"{_RENAMED}\b(?:(\w+)\.)?(\w+)\s*(?:\([^()]*\))?\s*\{{")
_COLUMN = lazy_pattern(rf"{_RENAMED}\b(\w+)\s*->")
_WRITES = "insert_into insert_or_ignore_into replace_into update delete copy_from"
_JOINS = ("inner_join", "left_join", "left_outer_join")
_READS = (
    "filter or_filter find select load first get_result get_results order order_by limit offset"
    f" count distinct distinct_on group_by into_boxed for_update {' '.join(_JOINS)}"
)


@rules.on_call("table! table", library=_LIBRARY)
def table(call: Term) -> Iterator[Finding]:
    text = re.sub(r"\buse\b[^;]*;", "", call.argument(0).literal or "")
    if (header := _HEADER.search(text)) and (found := _COLUMN.findall(text, header.end())):
        columns = tuple([(member, renamed or member) for renamed, member in found])
        name, schema = header[1] or header[3], header[2] or ""
        # Outside the schema's file, it may only give a type to the rows of a raw query.
        is_local = "schema" not in call.unit.path
        yield Model(call.place, f"diesel:{header[3]}", name, schema, columns, is_alias=is_local)


@remembered(on_cycle=frozenset())
def _opened(tracer: Tracer, unit: Unit) -> frozenset[str]:
    """The tables whose `dsl` the file imports from."""
    members = [each for _, each in unit.whole().each(ex.Member) if each.name == "dsl"]
    return frozenset([ex.written_name(unit.expressions, each.target) for each in members])


def _module(path: Term) -> str:
    """`users` for `users::id`, `users::dsl::id` and `users::columns::id`."""
    above = path.receiver
    if above.written in ("dsl", "columns") and not above.receiver:
        opened = _opened(path.tracer, path.unit)
        return min(opened) if len(opened) == 1 else ""
    return above.receiver.written if above.written in ("dsl", "columns") else above.written


def _table(term: Term) -> str:
    term = term.inner if term.op is ex.Typed else term
    if term.op is ex.Member and term.written == "table" and term.symbol is None:
        return _module(term)
    is_path = term.op in (ex.Name, ex.Member) and term.symbol is None
    return term.written if is_path and term.written in _opened(term.tracer, term.unit) else ""


def _table_of(tracer: Tracer, struct: Symbol | None) -> str:
    marks = tracer.annotations(struct) if struct else []
    for mark in marks:
        if given := mark.argument(None, "table_name"):
            return given.written or given.constant
    derived = [tracer.term(struct.unit, base).written for base in struct.bases] if struct else []
    return f"{snake_case(struct.name)}s" if struct and "Identifiable" in derived else ""


def _members_of(tracer: Tracer, struct: Symbol | None) -> list[str]:
    names = []
    for member in fields(tracer, struct) if struct else ():
        given = [each.argument(None, "column_name") for each in tracer.annotations(member)]
        names.append(next((each.written or each.constant for each in given if each), member.name))
    return names


@rules.on_call(_WRITES, owner=r"diesel(\.\w+)?")
def write(call: Term) -> Iterator[Finding]:
    target = call.argument(0)
    name = next(filter(None, map(_table, target.chain())), "")
    written = []
    steps = later_calls(call)
    for step in (each for each in steps if each.written in ("set", "values")):
        written += _members_of(call.tracer, entity_in(step.argument(0).value))
        assigning = [each for each in nested_terms(step) if each.is_call and each.written == "eq"]
        written += [each.receiver.written for each in assigning]
    name = name or _table_of(call.tracer, entity_in(target.value))
    read = [each for each in _named(call, name, [call, *steps]) if each not in written]
    return _statement(call, name, WRITE, read, written)


@rules.on_call(f"{_READS} belonging_to")
def read(call: Term) -> Iterator[Finding]:
    is_related = call.written == "belonging_to"
    name = _table_of(call.tracer, call.receiver.type) if is_related else _table(call.receiver)
    if not name or _is_written(call):
        return
    steps = [call, *later_calls(call)]
    joins = [term for each in steps if each.written in _JOINS for term in nested_terms(each)]
    for each in dict.fromkeys([name, *filter(None, map(_table, joins))]):
        yield from _statement(call, each, READ, _named(call, each, steps), [])


def _is_written(call: Term) -> bool:
    """As in `update(users.filter(...))`."""
    uses = call.tracer.uses_in(call.unit)
    writes = [call.at(index) for name in ("update", "delete") for index in uses.get(name, ())]
    return any(call in each.argument(0).chain() for each in writes)


def _named(call: Term, table: str, steps: list[Term]) -> list[str]:
    names = [each.written for each in members_around(call) if _module(each) == table]
    for term in (term for step in steps for term in nested_terms(step)):
        is_opened = term.op is ex.Name and table in _opened(call.tracer, call.unit)
        if (is_opened and not term.symbol) or (term.op is ex.Member and _module(term) == table):
            names.append(term.written)
        elif term.written in ("as_select", "as_returning") and term.is_call:
            struct = term.receiver.type
            names += _members_of(call.tracer, struct) * (_table_of(call.tracer, struct) == table)
    return list(dict.fromkeys(names))


def _statement(
    call: Term, table: str, access: str, read: list[str], written: list[str]
) -> Iterator[Statement]:
    """`schema.rs` may not be checked in. Then the migrations have the table under that name."""
    if table:
        by_model = Use(access, entity=f"diesel:{table}", read=tuple(read), written=tuple(written))
        by_name = Use(access, table, is_doubtful=True)
        yield Statement(call.place, (by_model, by_name), columns=tuple(read))
