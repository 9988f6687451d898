"""ActiveRecord's models, and the queries and attributes through which code uses their tables."""

from __future__ import annotations

from collections.abc import Iterator

from stratagraph.frameworks.ruby.blocks import (
    class_setting,
    constant_at,
    declarations,
    options_of,
    word,
    words,
)
from stratagraph.frameworks.ruby.names import tableized
from stratagraph.languages.ruby import containers
from stratagraph.languages.ruby.inflections import singular
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.data import Model, Statement
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import READ, WRITE
from stratagraph.rules.api import (
    Class,
    External,
    Instance,
    Rules,
    Symbol,
    Term,
    Tracer,
    Unit,
    declared_type,
    key_of,
    language_resolver,
    lineage,
    outside_bases,
    parts_of,
    remembered,
)
from stratagraph.rules.kits.models import entity_in, is_true, snake_case, touching

rules = Rules()

_WRITES = lazy_pattern(
    r"(?:save|create|update|destroy|delete|insert|upsert|touch|toggle|increment|decrement"
    r"|find_or_create_by|create_or_find_by|first_or_create)"
    r"(?:_all|_by|_columns?|_attributes?|_counters?)?!?"
)
_NAMES_COLUMNS = lazy_pattern(
    r"order|reorder|group|select|reselect|pluck|pick|sum|average|minimum|maximum|count|touch"
    r"|joins|left_joins|left_outer_joins|includes|preload|eager_load"
)
_NAMES_ONE_COLUMN = lazy_pattern(r"update_(?:column|attribute)|(?:toggle|increment|decrement)\w*!?")
_ON_CLASS = containers.GIVE_RECORD | containers.GIVE_RECORDS | {"exists?", "ids", "any?", "none?"}
_ATTRIBUTE = lazy_pattern(r"(?:saved_change_to_)?(\w+?)(?:_was|_changed\?|_before_last_save|[?=])?")
_WORD = lazy_pattern(r"(?<![:\w.'])[a-z_]\w*(?![\w.(])")


@rules.on_subtype("Base", "ActiveRecord")
def model(tracer: Tracer, owner: Symbol) -> Iterator[Model]:
    place, table = tracer.place(owner), table_of(tracer, parts_of(tracer, owner)[0])
    # A migration's own models are for tables that may be long gone.
    if not table or not owner.name or "/migrate/" in owner.unit.path:
        return
    relations = []
    for part in lineage(tracer, owner):
        for each in part.unit.children(part.index):
            if each.flags & f.GENERATED and (other := entity_in(declared_type(tracer, each))):
                relations.append((each.name, key_of(other)))
    schema, _, name = table.rpartition(".")
    entity = key_of(parts_of(tracer, owner)[0])
    yield Model(place, entity, name, schema, relations=tuple(relations), mirrors_table=True)


@remembered(on_cycle="")
def table_of(tracer: Tracer, owner: Symbol) -> str:
    """Empty for an abstract class, and where the name is not known."""
    abstract = class_setting(tracer, owner, "abstract_class")
    if (abstract and is_true(abstract)) or any(
        declarations(tracer, owner, "primary_abstract_class")
    ):
        return ""
    if stated := class_setting(tracer, owner, "table_name"):
        return word(stated) or _without_affixes(stated)
    above = (
        e for e in lineage(tracer, owner) if e.form == "class" and e not in parts_of(tracer, owner)
    )
    parent = next(above, None)
    if parent is not None and (shared := table_of(tracer, parent)):
        return shared
    return _prefix(tracer, owner) + tableized(tracer, owner.unit, owner.name)


def _without_affixes(stated: Term) -> str:
    """Of `"#{table_name_prefix}users"`, where the prefix is a deployment's choice."""
    if stated.op is not ex.Concat:
        return ""
    parts = [
        e for e in stated.operands if e.written not in ("table_name_prefix", "table_name_suffix")
    ]
    return word(parts[0]) if len(parts) == 1 else ""


def _prefix(tracer: Tracer, owner: Symbol) -> str:
    path = owner.qualified_name.rpartition(".")[0]
    outer = constant_at(tracer, owner.unit, path) if path else None
    if outer is not None and containers.MODEL_BASE in outside_bases(tracer, outer):
        return f"{singular(table)}_" if (table := table_of(tracer, outer)) else ""
    while path:
        module = constant_at(tracer, owner.unit, path)
        if module and (stated := class_setting(tracer, module, "table_name_prefix")):
            return word(stated)
        engine = constant_at(tracer, owner.unit, f"{path}.Engine")
        if engine and any(declarations(tracer, engine, "isolate_namespace")):
            return snake_case(path).replace(".", "_") + "_"
        path = path.rpartition(".")[0]
    return ""


@rules.on_file
def uses(tracer: Tracer, unit: Unit) -> Iterator[Statement]:
    if "/migrate/" in unit.path:
        return
    resolver, seen = language_resolver(tracer, unit), set()
    for index, call in unit.facts.each(ex.Call):
        target = resolver.meaning(unit, call.callee)
        if type(target) is External and target.name.startswith("ActiveRecord."):
            use = call, tracer.owners(unit).get(index, (f.FILE,))[0]
            if use not in seen:
                seen.add(use)
                yield from _used_by(tracer.term(unit, index), target.name)


def _used_by(call: Term, resolved: str) -> Iterator[Statement]:
    owner, name = resolved.rpartition(".")[::2]
    on = call.receiver.value
    entity = entity_in(on) if owner in (containers.MODEL_BASE, containers.RELATION) else None
    if entity is None or entity.form != "class":
        return
    is_write = _WRITES.fullmatch(name) is not None
    if is_write:
        named, is_lookup = _named(call), "_by" in name
        read, written = (named, named if "create" in name else []) if is_lookup else ([], named)
        yield from touching(call.place, entity, WRITE, read, written)
    elif type(on) is Instance and name not in ("reload", "lock!"):
        attribute = _ATTRIBUTE.fullmatch(name)
        if attribute and (name[-1] == "=" or not call.parts):
            is_set = name[-1] == "="
            read, written = ([], [attribute[1]]) if is_set else ([attribute[1]], [])
            access = WRITE if is_set else READ
            yield from touching(call.place, entity, access, read, written, needs_column=True)
    elif type(on) is not Class or name in _ON_CLASS or _NAMES_COLUMNS.fullmatch(name):
        yield from touching(call.place, entity, READ, _named(call))
    elif name.startswith("find_by_") and name != "find_by_sql":
        yield from touching(call.place, entity, READ, name[8:].rstrip("!").split("_and_"))


def _named(call: Term) -> list[str]:
    """The columns and associations that a call names. The binder drops what is neither."""
    name, found = call.written, []
    for key, value in options_of(call).items():
        inner = [each.name for each in value.parts if each.op is ex.Pair]
        found += [f"{key}.{each}" for each in inner] if value.op is ex.RecordOf else [key]
    if _NAMES_COLUMNS.fullmatch(name):
        found += [each for text in words(*call.arguments) for each in _WORD.findall(text)]
    elif name in ("where", "not", "having", "update_all") or _NAMES_ONE_COLUMN.fullmatch(name):
        found += [each for text in call.argument(0).texts() for each in _WORD.findall(text)]
    return found
