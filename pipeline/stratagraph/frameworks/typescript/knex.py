"""Knex's query builder and schema builder. Its instance is often untyped, and told by its name."""

from __future__ import annotations

from collections.abc import Iterator

from stratagraph.model import expressions as ex
from stratagraph.model import sql as m
from stratagraph.model.findings.base import Finding
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Library, Rules, Term, Tracer, Unit, owner_of
from stratagraph.rules.kits.filters import entries_of
from stratagraph.rules.kits.models import (
    change,
    first_parameter,
    is_true,
    later_calls,
    name_in,
    requiring,
    snake_case,
)
from stratagraph.rules.kits.query_builders import Draft

rules = Rules()

_LIBRARY = Library.of("typescript/knex.toml")
_INSTANCE = lazy_pattern(r"(?i)\w*knex|db|trx|tx|database|transaction")
_SOURCES = ("from", "into", "table")
_WRITES = ("insert", "update", "upsert", "merge", "increment", "decrement")
_DELETES = ("del", "delete", "truncate")
_NESTING = (
    *("whereIn", "whereNotIn", "whereExists", "whereNotExists", "orWhereIn", "orWhereExists"),
    *("union", "unionAll", "from", "with", "withRecursive"),
)
_LISTING = lazy_pattern(
    r"select|columns?|first|pluck|distinct(?:On)?|groupBy|returning|onConflict"
    r"|(?:count|sum|avg|min|max)(?:Distinct)?"
)
_FILTERING = lazy_pattern(
    r"(?:(?:and|or)[WH]|[wh])(?:here|aving)(?!Raw|Exists|NotExists)\w*|orderBy"
)
_JOINING = lazy_pattern(r"join|\w+Join|using|updateFrom")
_TYPES = lazy_pattern(
    r"(?:big|tiny|small|medium)?(?:[iI]ncrements|[iI]nteger|[iI]nt)|text|string|float|double"
    r"|decimal|boolean|date|date[tT]ime|time|timestamp|binary|enum?|jsonb?|uuid|geometry|geography"
    r"|point|specificType"
)


def _is_knex(term: Term) -> bool:
    if term.external:
        return _LIBRARY.covers(term.external)
    is_named = _INSTANCE.fullmatch(term.name) is not None
    return is_named and term.type is None and not term.functions()


def _is_subquery(root: Term) -> bool:
    """Whether a chain starts on the builder that Knex gives a callback, or binds to its `this`."""
    if root.op is ex.ParameterRef:
        takers = [] if root.position else [root.at(root.function.context)]
    elif root.is_call and root.callee.op is ex.Member and not root.receiver:
        uses = root.tracer.uses_in(root.unit)
        calls = [root.at(index) for name in _NESTING for index in uses.get(name, ())]
        takers = [each for each in calls if owner_of(each) is owner_of(root)]
    else:
        return False
    links = [link for each in takers if each.written in _NESTING for link in each.chain()]
    return any(_is_knex(link.callee) for link in links)


@rules.on_call("batchInsert")
def batch(call: Term) -> Iterator[Finding]:
    if _is_knex(call.receiver):
        for each in call.supplied(lambda start: start.argument(0)):
            yield from _query(each)


@rules.on_file
def queries(tracer: Tracer, unit: Unit) -> Iterator[Finding]:
    if not _LIBRARY.is_used(tracer, unit):
        return
    for index, made in unit.facts.each(ex.Call):
        call = tracer.term(unit, index)
        if not made.arguments:
            continue
        if call.written in _SOURCES:
            chain = call.chain()
            is_builder = _is_knex(chain[-1]) or _is_subquery(chain[-1])
            is_start = is_builder and all(link.written != "schema" for link in chain)
        else:
            is_instance = not call.receiver or _INSTANCE.fullmatch(call.written)
            is_start = (
                bool(is_instance) and call.callee.op is not ex.Subscript and _is_knex(call.callee)
            )
        if is_start and not tracer.is_stand_in(unit, index):
            for each in call.supplied(lambda start: start.argument(0)):
                yield from _query(each)


def _query(start: Term) -> Iterator[Finding]:
    before = [link for link in start.chain()[1:] if link.is_call and link.receiver]
    steps = [*before, *later_calls(start)]
    if not steps and start.argument(0).op is ex.RecordOf:  # the instance's own settings
        return
    is_snake = start.tracer.calls_named(start.unit, "knexSnakeCaseMappers")
    schema = next((name_in(e.argument(0)) for e in steps if e.written == "withSchema"), "")
    draft, defined = Draft(snake_case if is_snake else str, schema), _defined(start)
    is_settings = start.argument(0).entry("client", "connection")
    for name in () if is_settings else _aliased(start.argument(0)):
        draft.add_table(name, defined)
    for step in steps:
        name, first = step.written, step.argument(0)
        if _JOINING.fullmatch(name):
            for joined in _aliased(first):
                draft.add_table(joined, defined)
            draft.add_columns(map(name_in, step.arguments[1:]))
        elif name in _WRITES:
            draft.written += [key for key, _ in entries_of(first)] or [name_in(first)]
        elif _LISTING.fullmatch(name):
            draft.add_columns(text for each in step.arguments for text in _aliased(each))
        elif _FILTERING.fullmatch(name):
            keys = [name_in(v) if k == "column" else k for k, v in entries_of(first)]
            keys = [key for key in keys if name != "orderBy" or key not in ("order", "nulls")]
            draft.add_columns([*keys, *map(name_in, first.items())])
            if builder := first_parameter(first):
                steps += [each for each in later_calls(builder) if each not in steps]
        # What raw SQL selects has names of its own, by which the query may be ordered.
        draft.has_other_rows |= any(each.written == "raw" for each in step.arguments)
    is_write = any(each.written in (*_WRITES, *_DELETES, "batchInsert") for each in (start, *steps))
    yield from draft.statements(start.place, m.WRITE if is_write else m.READ)


def _aliased(given: Term) -> list[str]:
    """`"users as u"`, `{ u: "users" }`, or a list."""
    labelled = [f"{name_in(value)} as {key}" for key, value in entries_of(given)]
    return labelled or [name_in(each) for each in given.items()]


def _defined(call: Term) -> list[str]:
    uses = call.tracer.uses_in(call.unit)
    names = ("with", "withRecursive", "withMaterialized")
    calls = [call.at(index) for name in names for index in uses.get(name, ())]
    return [name_in(each.argument(0)) for each in calls if owner_of(each) is owner_of(call)]


@rules.on_call(
    "createTable createTableIfNotExists alterTable table dropTable dropTableIfExists renameTable"
)
def migration(call: Term) -> Iterator[Finding]:
    links = [call.receiver, *(link.receiver for link in call.chain())]
    if not any(link.written == "schema" and _is_knex(link.receiver) for link in links):
        return
    schema, _, table = name_in(call.argument(0)).rpartition(".")
    for link in (each for each in call.chain() if each.written == "withSchema"):
        schema = name_in(link.argument(0))
    builder = first_parameter(call.argument(1))
    steps = [each for each in later_calls(builder) if each.receiver == builder] if builder else []
    added = [name for step in steps for name in _added(step)]
    if call.written.startswith("drop"):
        yield from change(call, m.DROP, table, schema)
    elif call.written == "renameTable":
        yield from change(call, m.RENAME, table, schema, [name_in(call.argument(1))])
    elif call.written.startswith("create") and call.argument(1):
        is_whole = added and all(added) and not _is_passed_on(builder)
        action = m.CREATE if is_whole else m.CREATE_LIKE
        yield from change(call, action, table, schema, filter(None, added))
    else:
        for step in steps:
            names = [name_in(item) for each in step.arguments for item in each.items()]
            if step.written in ("dropColumn", "dropColumns"):
                yield from change(call, m.DROP_COLUMNS, table, schema, filter(None, names))
            elif step.written == "renameColumn":
                yield from change(call, m.RENAME_COLUMN, table, schema, names)
            elif step.written == "dropTimestamps":
                yield from change(call, m.DROP_COLUMNS, table, schema, ["created_at", "updated_at"])
            elif new := _added(step):
                marks = {each.written for each in later_calls(step)}
                changes = change(call, m.ADD_COLUMNS, table, schema, filter(None, new))
                is_filled = marks & {"defaultTo", "alter", "primary"}
                yield from requiring(changes, "notNullable" in marks and not is_filled)


def _added(step: Term) -> list[str]:
    if step.written == "timestamps":
        is_camel = is_true(step.argument(0).entry("useCamelCase") or step.argument(2))
        return ["createdAt", "updatedAt"] if is_camel else ["created_at", "updated_at"]
    if not _TYPES.fullmatch(step.written):
        return []
    return [name_in(step.argument(0)) if step.arguments else "id"]


def _is_passed_on(builder: Term) -> bool:
    """To a helper, which may add columns."""
    return any(builder.index in each.arguments for _, each in builder.unit.facts.each(ex.Call))
