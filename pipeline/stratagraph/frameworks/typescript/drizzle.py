"""Drizzle. A query is told by the table that it is given, so its `db` need not have a type."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import HOLE, OPEN, Finding
from stratagraph.model.findings.data import BY_CONVENTION, Model
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import READ, WRITE
from stratagraph.rules.api import Rules, Symbol, Term
from stratagraph.rules.kits.filters import entries_of, paths_in
from stratagraph.rules.kits.models import (
    MAX_DEPTH,
    first_parameter,
    later_calls,
    members_around,
    name_in,
    relating,
    returned_by,
    snake_case,
    touching,
)
from stratagraph.rules.kits.rows import fields_read

rules = Rules()

_LIBRARY = r"drizzle-orm\b.*"
_DIALECTS = ("pg", "mysql", "sqlite", "singlestore", "mssql", "cockroach", "gel")
_MAKERS = ["table", *(f"{d}Table{end}" for d in _DIALECTS for end in ("", "Creator"))]
_JOINS = " ".join(f"{kind}Join" for kind in ("left", "right", "inner", "full", "cross"))
_BEFORE_TARGET = lazy_pattern(r"(?i)\b(?:update|into|delete\s+from|truncate(?:\s+table)?)\s*$")


@rules.on_call(" ".join(_MAKERS), owner=_LIBRARY)
def table(call: Term) -> Iterator[Finding]:
    if not (name := name_in(call.argument(0))) or not call.argument(1):
        return
    for creator in (each for each in call.callee.origins() if each.is_call):
        pattern = returned_by(creator.argument(0)).texts()[0]
        name = re.sub(f"[{HOLE}{OPEN}]", name, pattern)
    schema = "".join(name_in(e.argument(0)) for e in call.chain()[1:] if "Schema" in e.written)
    setups = call.tracer.calls_named(call.unit, "drizzle")
    is_snake = any(name_in(e.argument(-1).entry("casing")) == "snake_case" for e in setups)
    columns = []
    for member, made in entries_of(returned_by(call.argument(1)) or call.argument(1)):
        builders = [link for each in made.origins()[:1] for link in each.chain() if link.is_call]
        given = name_in(builders[-1].argument(0)) if builders else ""
        columns.append((member, given or (snake_case(member) if is_snake else member)))
    yield Model(call.place, _key(call), name, schema, tuple(columns))
    if exported := _holder(call):
        alias = f"drizzle:{exported.name}"
        yield Model(call.place, alias, rank=BY_CONVENTION, parent=_key(call), is_alias=True)


def _holder(call: Term) -> Symbol | None:
    """The constant that holds a table. Relational queries go by its name."""
    for each in call.unit.symbols:
        values = [call.at(value) for value in each.values] if each.kind == f.FIELD else []
        if any(call in value.chain() for value in values):
            return each
    return None


def _key(made: Term) -> str:
    return f"{made.unit.path}::table {name_in(made.argument(0))}"


def _entity(term: Term, depth: int = 0) -> str:
    if not term.external.startswith("drizzle-orm") and term.value is not None:
        return ""
    for made in term.origins():
        made = made.receiver if made.written == "enableRLS" else made
        if made.is_call and made.external.startswith("drizzle-orm"):
            if made.written in ("alias", "aliasedTable") and depth < MAX_DEPTH:
                return _entity(made.argument(0), depth + 1)
            if made.external.rpartition(".")[2] in _MAKERS:
                return _key(made)
    return ""


@rules.on_call("relations", owner=_LIBRARY)
def relations(call: Term) -> Iterator[Finding]:
    if entity := _entity(call.argument(0)):
        for member, made in entries_of(returned_by(call.argument(1))):
            yield relating(call.place, entity, member, _entity(made.argument(0)))


@rules.on_call("defineRelations defineRelationsPart", owner=_LIBRARY)
def all_relations(call: Term) -> Iterator[Finding]:
    """`{ users: { posts: r.many.posts() } }`."""
    for name, members in entries_of(returned_by(call.argument(1))):
        for member, made in entries_of(members):
            yield relating(call.place, f"drizzle:{name}", member, f"drizzle:{made.written}")


@rules.on_call(f"from insert update delete $count {_JOINS}")
def builder(call: Term) -> Iterator[Finding]:
    if not call.receiver or not (entity := _entity(call.argument(0))):
        return
    written = []
    for each in later_calls(call):
        if each.written in ("values", "set"):
            written += [key for key, _ in entries_of(each.argument(0))]
        elif each.written.startswith(("onConflict", "onDuplicate")):
            written += [key for key, _ in entries_of(each.argument(0).entry("set"))]
    access = WRITE if call.written in ("insert", "update", "delete") else READ
    yield from touching(call.place, entity, access, _named_around(call, entity), written)


def _named_around(call: Term, entity: str) -> list[str]:
    """Conditions are often put together apart from the query, so the whole function counts."""
    return [each.written for each in members_around(call) if _entity(each.receiver) == entity]


@rules.on_call("sql", owner=_LIBRARY)
def template(call: Term) -> Iterator[Finding]:
    """A table in a template stands for its name."""
    parts = call.argument(0).operands if call.argument(0).op is ex.Concat else []
    for before, part in pairwise(parts):
        if entity := _entity(part):
            access = WRITE if _BEFORE_TARGET.search(before.constant) else READ
            yield from touching(call.place, entity, access, _named_around(call, entity))


@rules.on_call("findMany findFirst")
def relational(call: Term) -> Iterator[Finding]:
    """`db.query.users.findMany({ with: { posts: true } })`."""
    if call.receiver.receiver.written in ("query", "_query"):
        name = call.receiver.written
        yield from fields_read(call, f"drizzle:{name}")
        read = [e.written for e in members_around(call) if e.receiver.written == name]
        yield from touching(call.place, f"drizzle:{name}", READ, [*read, *_paths(call.argument(0))])


def _paths(options: Term, depth: int = 0) -> Iterator[str]:
    for key, value in entries_of(options, depth):
        if key == "with":
            for relation, inner in entries_of(value, depth):
                yield from (f"{relation}.{path}" for path in ("*", *_paths(inner, depth + 1)))
        elif row := first_parameter(value):
            members = value.unit.facts.each(ex.Member)
            yield from (each.name for _, each in members if each.target == row.index)
        else:
            yield from paths_in(value, frozenset(("AND", "OR", "NOT")))
