"""ActiveRecord's `db/schema.rb` and its migrations."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from stratagraph.frameworks.ruby.blocks import (
    calls_around,
    calls_under,
    is_false,
    is_on_self,
    options_of,
    word,
    words,
)
from stratagraph.languages.ruby.inflections import singular
from stratagraph.model import expressions as ex
from stratagraph.model import sql as m
from stratagraph.model.findings.base import Finding
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Term, Tracer, Unit, remembered, source_file
from stratagraph.rules.kits.models import change
from stratagraph.rules.kits.sql import findings_in, is_sql

rules = Rules()

_MIGRATION = lazy_pattern(r"(.*?db)/(?:post_)?migrate/(\d+)_[^/]*$")
_TIMESTAMPS = ["created_at", "updated_at"]
_NOT_COLUMNS = lazy_pattern(
    r"index|foreign_key|change\w*|rename_index|\w+_constraint|.*\?|remove_\w+"
)
_STEPS = """
    create_table change_table drop_table rename_table create_join_table drop_join_table create_view
    add_column remove_column remove_columns rename_column add_reference add_belongs_to
    remove_reference remove_belongs_to add_timestamps remove_timestamps"""

Step = tuple[str, str, list[str]]  # an action, a table and names


class Dump(NamedTuple):
    version: int  # of the last migration that it includes
    columns: dict[str, list[str]]  # by table


@rules.on_call(_STEPS)
def step(call: Term) -> Iterator[Finding]:
    if not _changes_schema(call):
        return
    dump = _dump_including(call)
    for action, table, names in _steps(call):
        if dump is None:
            schema, _, bare = table.rpartition(".")
            yield from change(call, action, bare, schema, names)
        elif action in (m.DROP_COLUMNS, m.RENAME_COLUMN) and table in dump.columns:
            # The dump has the result. Only this tells that code names a column which is gone.
            old = names[:1] if action == m.RENAME_COLUMN else names
            if gone := [name for name in old if name not in dump.columns[table]]:
                yield from change(call, m.ADD_COLUMNS, table, "", gone)
                yield from change(call, m.DROP_COLUMNS, table, "", gone)


@rules.on_call("execute")
def execute(call: Term) -> Iterator[Finding]:
    if _changes_schema(call) and _dump_including(call) is None:
        yield from findings_in(filter(is_sql, call.argument(0).texts()), call.place)


def _changes_schema(call: Term) -> bool:
    around = list(calls_around(call))
    if not is_on_self(call) or call.symbol or any(each.written == "down" for each in around):
        return False
    names = (each.external for each in (call, *around))
    return any(each.startswith(("ActiveRecord.Migration", "ActiveRecord.Schema")) for each in names)


def _dump_including(call: Term) -> Dump | None:
    found = _MIGRATION.match(call.unit.path)
    schema = source_file(call.tracer, f"{found[1]}/schema.rb") if found else None
    dump = _dump(call.tracer, schema) if schema else None
    return dump if found and dump and int(found[2][:20]) <= dump.version else None


@remembered()
def _dump(tracer: Tracer, schema: Unit) -> Dump | None:
    for index in tracer.uses_in(schema).get("define", ()):
        define = tracer.term(schema, index)
        version = define.argument(None, "version").constant.replace("_", "")
        tables = (each for each in calls_under(define) if each.written == "create_table")
        columns = {table: names for each in tables for _, table, names in _steps(each)}
        return Dump(int(version[:20]) if version.isdecimal() else 0, columns)
    return None


def _steps(call: Term) -> Iterator[Step]:
    name, options = call.written, options_of(call)
    table, names = word(call.argument(0)), words(*call.arguments[1:])
    verb, _, what = name.partition("_")
    if what == "join_table":
        sides = sorted([table, *names[:1]])
        table = word(options["table_name"]) if "table_name" in options else "_".join(sides)
        keys = [f"{singular(each)}_id" for each in sides]
        yield (m.DROP, table, []) if verb == "drop" else (m.CREATE, table, keys + _added(call))
    elif name == "create_table":
        key = options.get("primary_key")
        keys = [] if is_false(options.get("id")) else words(key) if key else ["id"]
        yield m.CREATE, table, list(dict.fromkeys(keys + _added(call)))
    elif name == "create_view":
        yield m.CREATE_LIKE, table, []
    elif name == "change_table":
        for each in _column_calls(call):
            yield from ((action, table, named) for action, named in _column_step(each, 0))
    elif what == "table":
        yield (m.DROP, table, []) if verb == "drop" else (m.RENAME, table, names[:1])
    else:
        yield from ((action, table, named) for action, named in _column_step(call, 1))


def _column_calls(call: Term) -> Iterator[Term]:
    """Those on the `t` of a table's block."""
    return (each for each in calls_under(call) if each.receiver.op is ex.ParameterRef)


def _added(call: Term) -> list[str]:
    steps = (found for each in _column_calls(call) for found in _column_step(each, 0))
    return [name for action, names in steps if action == m.ADD_COLUMNS for name in names]


def _column_step(call: Term, first: int) -> Iterator[tuple[str, list[str]]]:
    """Of `t.string :a` or of `add_column :table, :a`, whose names start at the argument `first`."""
    name, names = call.written, words(*call.arguments[first:])
    action = m.DROP_COLUMNS if name.startswith("remove") else m.ADD_COLUMNS
    if name.endswith("timestamps"):
        yield action, _TIMESTAMPS
    elif name.endswith(("reference", "references", "belongs_to")):
        polymorphic = options_of(call).get("polymorphic")
        endings = ("id", "type") if polymorphic and not is_false(polymorphic) else ("id",)
        yield action, [f"{each}_{ending}" for each in names for ending in endings]
    elif name in ("rename", "rename_column"):
        yield m.RENAME_COLUMN, names[:2]
    elif name in ("column", "add_column", "remove_column", "primary_key"):
        yield action, names[:1]  # a type follows
    elif name == "remove_columns" or not _NOT_COLUMNS.fullmatch(name):
        yield action, names
