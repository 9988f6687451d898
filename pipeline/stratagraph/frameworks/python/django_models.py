"""Django's models and migrations."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.model import facts as f
from stratagraph.model import sql as m
from stratagraph.model.findings.base import Finding
from stratagraph.model.findings.data import BY_CONVENTION, Connection, Model
from stratagraph.model.patterns import lazy_pattern
from stratagraph.projects.paths import base_name, child, parent
from stratagraph.rules.api import (
    Rules,
    Symbol,
    Term,
    Tracer,
    Unit,
    files_calling,
    key_of,
    layout_of,
    lineage,
    outside_bases,
    remembered,
    source_file,
)
from stratagraph.rules.kits.addresses import address, address_in, store_at
from stratagraph.rules.kits.models import change, is_true, name_in, relating

rules = Rules()

_BASES = "Model AbstractUser AbstractBaseUser TimeStampedModel MPTTModel PolymorphicModel"
_LIBRARIES = r"(django|django_extensions|model_utils|mptt|polymorphic)\..*"
_OPERATIONS = r"django\.db\.migrations(\.\w+)*"
_APP = lazy_pattern(r"(.*?)/?(?:\b(?:models|migrations)/.*|[^/]*)")
_ON_MODELS = "CreateModel DeleteModel RenameModel AlterModelTable"
_ON_FIELDS = "AddField RemoveField RenameField AlterField"
_NO_COLUMN = ("ManyToManyField", "GenericForeignKey", "CompositePrimaryKey")
_KEYS = ("ForeignKey", "OneToOneField")


@remembered(on_cycle=False)
def is_model(tracer: Tracer, symbol: Symbol) -> bool:
    return any(
        re.match(_LIBRARIES, name) and name.rpartition(".")[2] in _BASES.split()
        for name in outside_bases(tracer, symbol)
    )


@rules.on_file
def settings(tracer: Tracer, unit: Unit) -> Iterator[Finding]:
    for databases in unit.inside(f.FILE, "DATABASES"):
        defaults = [tracer.term(unit, value).entry("default") for value in databases.values]
        addresses = [
            address_in(name) or address(name, host)
            for each in defaults
            for name in (each.entry("NAME") or each.argument(0, "default")).texts()
            for host in each.entry("HOST").texts()
        ]
        known = addresses if any(addresses) else ["./default"]
        yield Connection(tracer.place(databases), store_at(known))


@rules.on_subtype(_BASES, owner=_LIBRARIES)
def model(tracer: Tracer, symbol: Symbol) -> Iterator[Finding]:
    if _is_abstract(tracer, symbol):
        return
    place, key, table = tracer.place(symbol), key_of(symbol), _table(tracer, symbol)
    above = lineage(tracer, symbol)[1:]
    if is_true(_option(tracer, symbol, "proxy")):
        concrete = next((each for each in above if is_model(tracer, each)), None)
        yield Model(place, key, rank=BY_CONVENTION, parent=key_of(concrete) if concrete else "")
        return
    columns: dict[str, str] = {}
    has_key = False
    for owner in (symbol, *(each for each in above if _is_abstract(tracer, each))):
        for member in owner.unit.children(owner.index):
            made = tracer.term(member.unit, next(iter(member.values), f.NOTHING))
            has_key |= made.written == "CompositePrimaryKey"
            if member.kind == f.FIELD and made.is_call and made.written.endswith(("Field", *_KEYS)):
                if is_true(made.argument(None, "primary_key")):
                    has_key, columns["pk"] = True, _column(member.name, made)
                yield from _relation(made, symbol, member.name, table)
                if column := _column(member.name, made):
                    columns |= {member.name: column, column: column}
    for base in (e for e in above if is_model(tracer, e) and not _is_abstract(tracer, e)):
        if not has_key:  # a row of the base's table is its key
            has_key, link = True, f"{base.name.lower()}_ptr"
            columns |= dict.fromkeys((link, f"{link}_id", "pk", "id"), f"{link}_id")
    columns |= {} if has_key else {"id": "id", "pk": "id"}
    yield Model(place, key, table, "", tuple(columns.items()))
    yield Model(place, f"django:{symbol.name}", rank=BY_CONVENTION, parent=key, is_alias=True)


def _relation(field: Term, owner: Symbol, name: str, table: str) -> Iterator[Model]:
    """Its join table, and the managers on both sides, which are known as `django:Type.name`."""
    is_many = field.written.endswith("ManyToManyField")
    if not is_many and not field.written.endswith(_KEYS):
        return
    place, target = field.tracer.place(owner), field.argument(0, "to")
    other = target.type.name if target.type else name_in(target).rpartition(".")[2]
    other = owner.name if other == "self" else other
    back = name_in(field.argument(None, "related_name")) or f"{owner.name.lower()}_set"
    far = key_of(target.type) if target.type else f"django:{other}"
    through = f"django:{owner.name}.{name}.through" * is_many
    if named := field.argument(None, "through"):
        through = key_of(named.type) if named.type else f"django:{name_in(named).split('.')[-1]}"
    queried_as = name_in(field.argument(None, "related_query_name")) or back.removesuffix("_set")
    yield relating(place, key_of(owner), name, far, through)
    for member in dict.fromkeys((queried_as, back)):
        yield relating(place, far, member, key_of(owner), through)
    managers = {f"{other}.{back}": key_of(owner)}
    if is_many:
        managers[f"{owner.name}.{name}"] = far
    for manager, entity in managers.items():
        yield Model(place, f"django:{manager}", rank=BY_CONVENTION, parent=entity, is_alias=True)
    if is_many and not field.argument(None, "through"):
        joining = name_in(field.argument(None, "db_table")) or f"{table}_{name}"
        sides = [
            f"{each.lower()}_id" for each in (owner.name, other) if each and other != owner.name
        ]
        yield Model(
            place,
            f"django:{owner.name}.{name}.through",
            joining,
            "",
            tuple([(c, c) for c in ("id", *sides)]),
        )
        yield Model(place, f"django:{other}.{back}.through", joining, is_alias=True)


def _column(name: str, field: Term) -> str:
    if not name or field.written.endswith(_NO_COLUMN):
        return ""
    return name_in(field.argument(None, "db_column")) or name + "_id" * field.written.endswith(
        _KEYS
    )


def _option(tracer: Tracer, symbol: Symbol, name: str) -> Term:
    unit = symbol.unit
    found = [
        each for meta in unit.inside(symbol.index, "Meta") for each in unit.inside(meta.index, name)
    ]
    return tracer.term(unit, next((value for each in found for value in each.values), f.NOTHING))


def _is_abstract(tracer: Tracer, symbol: Symbol) -> bool:
    return is_true(_option(tracer, symbol, "abstract"))


def _table(tracer: Tracer, symbol: Symbol) -> str:
    label = name_in(_option(tracer, symbol, "app_label")) or _label(tracer, symbol.unit)
    return name_in(_option(tracer, symbol, "db_table")) or f"{label}_{symbol.name.lower()}"


def _label(tracer: Tracer, unit: Unit) -> str:
    found = _APP.fullmatch(unit.path)
    folder = found[1] if found else ""
    apps = source_file(tracer, child(folder, "apps.py"))
    labels = [
        tracer.term(e.unit, v) for e in (apps.named("label") if apps else ()) for v in e.values
    ]
    return next(map(name_in, labels), "") or base_name(folder)


@rules.on_call(_ON_MODELS, owner=_OPERATIONS)
def model_operation(call: Term) -> Iterator[Finding]:
    before, after = _tables(call.tracer, call.unit.folder).get(
        (call.unit.path, call.index), ("", "")
    )
    if call.written == "CreateModel":
        pairs = [each.items() for each in call.argument(1, "fields").items()]
        names = [_column(name_in(pair[0]), pair[1]) for pair in pairs if len(pair) == 2]
        yield from change(call, m.CREATE, after, "", filter(None, names))
    elif before != after and not _is_state_only(call):
        yield from change(call, m.RENAME if after else m.DROP, before, "", [after] if after else [])


@rules.on_call(_ON_FIELDS, owner=_OPERATIONS)
def field_operation(call: Term) -> Iterator[Finding]:
    table = _tables(call.tracer, call.unit.folder).get((call.unit.path, call.index), ("", ""))[0]
    name = name_in(call.argument(1, "name", "old_name"))
    if call.written in ("AddField", "AlterField"):
        if column := _column(name, call.argument(2, "field")):
            yield from change(call, m.ADD_COLUMNS, table, "", [column])
        return
    for suffix in () if _is_state_only(call) else ("", "_id"):  # only one of the two is there
        if call.written == "RemoveField":
            yield from change(call, m.DROP_COLUMNS, table, "", [name + suffix])
        else:
            names = [name + suffix, name_in(call.argument(2, "new_name")) + suffix]
            yield from change(call, m.RENAME_COLUMN, table, "", names)


def _is_state_only(operation: Term) -> bool:
    calls = operation.tracer.uses_in(operation.unit).get("SeparateDatabaseAndState", ())
    lists = [operation.at(each).argument(1, "state_operations") for each in calls]
    return any(operation in each.items() for each in lists)


@remembered(on_cycle={})
def _tables(tracer: Tracer, folder: str) -> dict[tuple[str, int], tuple[str, str]]:
    """For each operation of one app, its model's table before it and after it."""
    project = layout_of(tracer).project_of(child(folder, "*"), "python")
    projects = frozenset([project.manifest if project else ""])
    steps = {
        (unit.path, index): tracer.term(unit, index)
        for kind in f"{_ON_MODELS} {_ON_FIELDS}".split()
        for unit in files_calling(tracer, "python", kind, projects)
        if parent(unit.path) == folder
        for index in tracer.uses_in(unit).get(kind, ())
    }
    given: dict[str, str] = {}  # by model, where it is not the default; empty for a proxy
    tables = {}
    for at, call in sorted(steps.items(), key=lambda step: step[0]):
        label, kind = _label(tracer, call.unit), call.written
        keywords = ("model_name",) if "Field" in kind else ("name", "old_name")
        name = name_in(call.argument(0, *keywords)).lower()
        before = after = given.get(name, f"{label}_{name}") if name else ""
        options = call.argument(2, "options")
        if kind == "CreateModel" and is_true(options.entry("proxy")):
            after = given[name] = ""
        elif kind in ("CreateModel", "AlterModelTable"):
            given.pop(name, None)
            chosen = name_in(options.entry("db_table") or call.argument(1, "table"))
            after = given.setdefault(name, chosen) if chosen else f"{label}_{name}"
        elif kind == "RenameModel":
            new = name_in(call.argument(1, "new_name")).lower()
            after = given.setdefault(new, before) if name in given else f"{label}_{new}"
        elif kind == "DeleteModel":
            after = ""
        tables[at] = before, after
    return tables
