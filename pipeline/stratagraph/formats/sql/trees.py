"""Parses a query with sqlglot, and sorts what it names into tables, columns and calls."""

from __future__ import annotations

import logging
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple, TypeVar

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from stratagraph.formats.sql.tokens import QUOTED, Token, table_name, words
from stratagraph.model.sql import READ, UNKNOWN, WRITE, Reading, Use

# Its warnings quote the query.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)

T = TypeVar("T")
Node = TypeVar("Node", bound=exp.Expr)

_DIALECTS = ("postgres", "mysql", "tsql", "sqlite", "oracle", "clickhouse")
_CLICKHOUSE = words("FINAL PREWHERE")
_TSQL = words("TOP NOLOCK APPLY OUTPUT")
_STAND_IN = "__unknown__"
_WRITES = (exp.Insert, exp.Update, exp.Delete, exp.Merge)
_TARGET_KEYS = ("tables", "this")
_SCOPES = (exp.Select, *_WRITES)
_PSEUDO_COLUMNS = words(
    "rowid rownum ctid xmin xmax oid sysdate systimestamp default current_user year month day"
    " hour minute second week quarter _part _partition_id _partition_value _shard_num _table"
)


class _Named(NamedTuple):
    table: exp.Table
    read: dict[str, None]
    written: dict[str, None]


def _once(question: Callable[[exp.Expr], T]) -> Callable[[exp.Expr], T]:
    """Every column asks about its scope, so the answer is kept on the scope's node."""

    def ask(node: exp.Expr) -> T:
        if question.__name__ not in node.meta:
            node.meta[question.__name__] = question(node)
        answer: T = node.meta[question.__name__]
        return answer

    return ask


def read_tree(tokens: list[Token]) -> Reading | None:
    tree = _parse(tokens)
    if tree is None:
        return None
    nodes = list(tree.walk())  # once: `find_all` would walk the tree for each question
    reading = _reading_of(nodes)
    for node in nodes:  # a scan runs with the collector off, so cycles would never be freed
        node.parent = None
        node.meta.clear()
    return reading


def _reading_of(nodes: list[exp.Expr]) -> Reading:
    def every(*kinds: type[Node]) -> list[Node]:
        return [node for node in nodes if isinstance(node, kinds)]

    defined = {cte.alias.lower(): cte for cte in every(exp.CTE)}
    targets = {id(table) for write in every(*_WRITES) for table in _targets(write)}
    aliases = {table.alias.lower() for table in every(exp.Table) if table.alias}
    columns = {
        id(table): _Named(table, {}, {})
        for table in every(exp.Table)
        if isinstance(table.this, exp.Identifier)
        and (id(table) in targets or not _is_defined(table, defined.get(table.name.lower())))
        and _aliased(table) is table
        and not _is_array(table, aliases)
        and not isinstance(table.parent, exp.Lock | exp.Into | exp.IndexTableHint)
    }
    for schema in every(exp.Schema):
        if id(schema.this) in columns:
            columns[id(schema.this)].written.update(
                dict.fromkeys(c.name for c in schema.expressions)
            )
    for merge in every(exp.Merge):
        inserted = [
            c.name for e in merge.find_all(exp.Insert) if e.this for c in e.this.expressions
        ]
        if id(merge.this) in columns:
            columns[id(merge.this)].written.update(dict.fromkeys(inserted))
    labels = {alias.alias.lower() for alias in every(exp.Alias) if _renames(alias)}
    undecided: dict[str, None] = {}
    for column in every(exp.Column):
        name, is_set = column.name, _is_assigned(column)
        if not isinstance(column.this, exp.Identifier) or _STAND_IN in name or not name.strip():
            continue
        if isinstance(column.parent, exp.Tuple) and isinstance(column.parent.parent, exp.Insert):
            continue  # the list of a MERGE's INSERT
        sources = _sources_of(column, is_set)
        is_plain = column.table or not (name.lower() in labels or name.lower() in _PSEUDO_COLUMNS)
        if len(sources) == 1 and id(sources[0]) in columns and (is_plain or is_set):
            named = columns[id(sources[0])]
            (named.written if is_set else named.read)[name] = None
        elif not column.table and any(id(source) in columns for source in sources):
            undecided[name] = None
    uses = []
    for identity, (table, read, written) in columns.items():
        name, schema_name = table_name(
            *(n.replace(_STAND_IN, UNKNOWN) for n in (table.name, table.db))
        )
        if name:
            access = WRITE if identity in targets else READ
            database = "" if _STAND_IN in table.catalog else table.catalog
            uses.append(Use(access, name, schema_name, "", tuple(read), tuple(written), database))
    calls = dict.fromkeys(call.name for call in every(exp.Anonymous))
    return Reading(tuple(dict.fromkeys(uses)), tuple(undecided), tuple(calls))


def _is_array(table: exp.Table, aliases: set[str]) -> bool:
    """A column whose items are joined as rows: `ARRAY JOIN tags`, or `FROM posts p, p.tags`."""
    join = table.parent
    return isinstance(join, exp.Join) and (join.kind == "ARRAY" or table.db.lower() in aliases)


def _is_defined(table: exp.Table, namesake: exp.CTE | None) -> bool:
    """Inside its own definition a name means the table, unless it recurs through a UNION."""
    if namesake is None or table.db:
        return False
    return table.find_ancestor(exp.CTE) is not namesake or isinstance(namesake.this, exp.Union)


def _parse(tokens: list[Token]) -> exp.Expr | None:
    is_tsql = any(token.key in _TSQL or token.key[:1] == "#" != token.key for token in tokens)
    likely = ["tsql"] if is_tsql else []
    if any(
        b.key in _CLICKHOUSE or (a.key, b.key) == ("ARRAY", "JOIN") for a, b in pairwise(tokens)
    ):
        likely.append("clickhouse")
    for dialect in dict.fromkeys([*likely, *_DIALECTS]):
        quote = "`" if dialect == "mysql" else '"'
        spelled = [quote + t.text + quote if t.kind == QUOTED else _word(t) for t in tokens]
        text = " ".join(spelled).replace(UNKNOWN, _STAND_IN)
        text = f"{text} ".replace(" IN ? ", " IN (?) ")  # Dapper and others expand a list there
        try:
            tree = sqlglot.parse_one(text, dialect=dialect)
        except (SqlglotError, RecursionError, ValueError, IndexError, AttributeError, TypeError):
            continue  # it fails in all these ways on what is not SQL
        if isinstance(tree, (exp.Query, *_WRITES)):
            return tree
    return None


def _word(token: Token) -> str:
    if token.text[:1] == "#" and token.text[-1].isalnum():
        return _STAND_IN
    return "IN" if token.key == "IN" else token.text


@_once
def _targets(write: exp.Expr) -> list[exp.Expr]:
    """MySQL's UPDATE of a join writes the tables whose columns it sets."""
    named = write.args.get("tables") or [write.this]
    tables = [each.this if isinstance(each, exp.Schema) else each for each in named]
    tables = [each for each in tables if isinstance(each, exp.Table)]
    if isinstance(write, exp.Update) and tables and tables[0].args.get("joins"):
        assigned = [pair.this for pair in write.expressions if isinstance(pair.this, exp.Column)]
        qualifiers = {(each.table or tables[0].alias_or_name).lower() for each in assigned}
        joined = [each for each in _sources(write) if each.alias_or_name.lower() in qualifiers]
        tables = joined or tables
    return tables if isinstance(write, exp.Insert) else [_behind(_aliased(e)) for e in tables]


@_once
def _behind(target: exp.Expr) -> exp.Expr:
    """T-SQL writes through a derived table, or a CTE, to the table that it selects from.

    In PostgreSQL a target is always a real table, and a CTE of its name is read somewhere else.
    """
    query: exp.Expr | None = target if isinstance(target, exp.Subquery) else None
    if isinstance(target, exp.Table) and not target.db:
        name, root = target.name.lower(), target.root()
        query = next((e for e in root.find_all(exp.CTE) if e.alias.lower() == name), None)
        uses = [e for e in root.find_all(exp.Table) if e.name.lower() == name and _aliased(e) is e]
        if len(uses) > 1:
            return target
    source = query.this.args.get("from_") or query.this.args.get("from") if query else None
    return _behind(source.this) if source and source.this is not target else target


@_once
def _aliased(table: exp.Expr) -> exp.Expr:
    """In `UPDATE t SET ... FROM tabs t`, the first `t` is the table that follows."""
    scope = table.parent
    is_bare = isinstance(table, exp.Table) and not table.alias and not table.db
    if is_bare and isinstance(scope, exp.Update | exp.Delete) and table.arg_key in _TARGET_KEYS:
        for source in _sources(scope):
            is_other = source is not table and source.arg_key != "tables"
            if is_other and source.alias_or_name.lower() == table.name.lower():
                return source
    return table


@_once
def _sources(scope: exp.Expr) -> list[exp.Expr]:
    """The tables and derived tables of one SELECT or write."""
    ends = (*_SCOPES, exp.With, exp.Where, exp.Subquery, exp.Lock, exp.Into)
    found = scope.walk(prune=lambda node: node is not scope and isinstance(node, ends))
    derived = (exp.Subquery, exp.Lateral, exp.Unnest, exp.Values)
    return [n for n in found if isinstance(n, exp.Table) or (isinstance(n, derived) and n.alias)]


def _sources_of(column: exp.Column, is_set: bool) -> list[exp.Expr]:
    """What the column may belong to: by its qualifier, else all that its scope can see."""
    seen: list[exp.Expr] = []
    scope = column.find_ancestor(*_SCOPES)
    if is_set and not column.table and (write := column.find_ancestor(*_WRITES)):
        return _targets(write if write.this else write.find_ancestor(exp.Merge) or write)[:1]
    while scope is not None:
        sources = [s for s in _sources(scope) if not isinstance(s, exp.Table) or _aliased(s) is s]
        if named := [s for s in sources if s.alias_or_name.lower() == column.table.lower()]:
            return [_behind(named[0]) if is_set else named[0]]
        seen += sources
        outer = scope.find_ancestor(*_SCOPES, exp.CTE, exp.From, exp.Join)
        is_closed = isinstance(outer, exp.CTE | exp.From | exp.Join | exp.Insert)
        is_closed |= isinstance(outer, exp.Delete) and outer.this is scope.parent
        scope = None if is_closed and not column.table else scope.find_ancestor(*_SCOPES)
    return [] if column.table else seen


def _is_assigned(column: exp.Column) -> bool:
    side = column.parent if isinstance(column.parent, exp.Tuple) else column  # `SET (a, b) =`
    pair = side.parent
    is_target = isinstance(pair, exp.EQ) and pair.this is side and pair.arg_key == "expressions"
    return is_target and pair is not None and isinstance(pair.parent, exp.Update | exp.OnConflict)


def _renames(alias: exp.Alias) -> bool:
    return alias.this.name.lower() != alias.alias.lower() or not isinstance(alias.this, exp.Column)
