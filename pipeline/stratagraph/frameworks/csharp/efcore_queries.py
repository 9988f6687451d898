"""EF Core's reads and writes: through a DbSet, through the context, or by a tracked change."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.frameworks.csharp.efcore_models import is_context, set_element
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import Finding
from stratagraph.model.findings.data import Store
from stratagraph.model.sql import READ, WRITE
from stratagraph.projects.layout import Layout
from stratagraph.rules.api import (
    Field,
    Rules,
    Symbol,
    Term,
    Tracer,
    Unit,
    key_of,
    language_resolver,
    layout_of,
    owner_of,
)
from stratagraph.rules.kits.filters import whole_rows
from stratagraph.rules.kits.models import (
    entity_in,
    filled_in,
    later_calls,
    library_base,
    name_in,
    returned_by,
    touching,
)
from stratagraph.rules.kits.rows import fields_read
from stratagraph.rules.kits.templates import add_templates
from stratagraph.rules.kits.tracking import changed_members, tracked_writes

rules = Rules()

add_templates(
    rules,
    "FromSql FromSqlInterpolated SqlQuery ExecuteSql ExecuteSqlAsync ExecuteSqlInterpolated"
    " ExecuteSqlInterpolatedAsync",
)

_CHANGES = "Add AddAsync AddRange AddRangeAsync Update UpdateRange Remove RemoveRange"
_WRITING = re.compile(r"(?:(?:Add|Update|Remove)(?:Range)?|Execute(?:Delete|Update))(?:Async)?")
_CONTEXT = r"(.*\.)?\w*DbContext"
_SPECIFIED = re.compile(r"(?:Ardalis\.Specification\..*)?(?:I|IRead)?RepositoryBase")
_SAVING = "SaveChanges SaveEntities Save SaveAll Commit Complete"
_NAMES = (ex.Member, ex.Name)
_LOADING = ("Collection", "Reference")
_UNSEEN = ("Attach", "AttachRange", "Entry")


@rules.on_file
def sets(tracer: Tracer, unit: Unit) -> Iterator[Finding]:
    if not _uses_ef(tracer, unit):
        return
    resolver, expressions = language_resolver(tracer, unit), unit.expressions
    for site in resolver.sites(unit):
        index = site.expression
        if site.role == f.READ and type(expressions[index]) in _NAMES:
            member = resolver.meaning(unit, index)
            if type(member) is Field and _is_set(member.symbol):
                yield from _used(tracer.term(unit, index), site.owner, site.line)


def _uses_ef(tracer: Tracer, unit: Unit) -> bool:
    return not unit.project or layout_of(tracer).cached(_has_ef, unit.project.manifest)


def _has_ef(layout: Layout, manifest: str) -> bool:
    seen = layout.visible(layout.projects[manifest], "csharp") & layout.projects.keys()
    packages = [name.lower() for each in seen for name in layout.projects[each].packages]
    return not packages or any("entityframework" in name for name in packages)


def _is_set(member: Symbol) -> bool:
    return ex.written_name(member.unit.expressions, member.type) == "DbSet"


@rules.on_call("Set", owner=_CONTEXT)
def generic_set(call: Term) -> Iterator[Finding]:
    owner = owner_of(call)
    if owner is None or (owner.form != "constructor" and not _is_set(owner)):
        yield from _used(call, owner.index if owner else f.FILE, call.place.line)


def _used(table: Term, owner: int, line: int) -> Iterator[Finding]:
    tracer, unit = table.tracer, table.unit
    owners = tracer.owners(unit)
    calls = [each for each in later_calls(table) if owners.get(each.index, (owner,))[0] == owner]
    writes = [each for each in calls if _writes(each, table)]
    # What only leads up to a write is no read.
    passed = {link.index for each in writes for link in each.chain()}
    reads = [each for each in calls if each.index not in passed and each.written not in _UNSEEN]
    if writes:
        reads = [each for each in reads if not any(link in writes for link in each.chain())]
    is_read = reads or not calls or _elements(table)
    members = _members(table, calls)
    changed = [returned_by(each.argument(0)).written for each in _setters(writes)]
    changed += [name for each in writes for name in changed_members(each, each.argument(0))]
    members += whole_rows([name_in(e.argument(0)) for e in calls if e.written == "Include"])
    function = None if owner == f.FILE else unit.symbols[owner]
    element = set_element(table.value) or next((each.value for each in table.type_arguments), None)
    store = _store(table.receiver)
    for entity, place in filled_in(element, tracer, function, tracer.place_in(unit, owner, line)):
        if is_read:
            if reads and reads[0].place.key == place.key:
                yield from fields_read(reads[0], entity, store)
            yield from touching(place, entity, READ, members, store=store)
        if writes:
            read = [name for name in members if name not in changed]
            yield from touching(place, entity, WRITE, read, changed, store)
        for each in calls:
            if each.written in ("Include", "ThenInclude"):
                related = entity_in(returned_by(each.argument(0)).value)
                yield from touching(place, related, READ, store=store)


def _writes(call: Term, table: Term) -> bool:
    """`Add` on a list that a query gave is no write."""
    is_direct = call.receiver == table or set_element(call.receiver.value) is not None
    return bool(_WRITING.fullmatch(call.written)) and (is_direct or call.written[0] == "E")


def _setters(writes: list[Term]) -> list[Term]:
    links = [link for each in writes for link in returned_by(each.argument(0)).chain()]
    return [link for link in links if link.written == "SetProperty"]


def _members(table: Term, calls: list[Term]) -> list[str]:
    """Those that the query's lambdas and range variable name, while the rows are still entities."""
    facts, element = table.unit.facts, set_element(table.value)
    lambdas = {
        given.function.index
        for call in calls
        if element in getattr(call.receiver.value, "arguments", ())
        for given in call.arguments
        if given.op is ex.DefinitionRef
    }
    rows = [index for index, each in facts.each(ex.ParameterRef) if each.function in lambdas]
    paths = dict.fromkeys([*rows, *_elements(table)], "")
    if not paths:
        return []
    for index, member in facts.each(ex.Member):
        if member.target in paths:
            paths[index] = f"{paths[member.target]}.{member.name}"
    return [path[1:] for path in paths.values() if path]


def _elements(table: Term) -> list[int]:
    """The variables of the loops and queries over a set."""
    elements = table.unit.facts.each(ex.Element)
    return [index for index, each in elements if each.iterable == table.index]


def _store(context: Term) -> Store:
    held = context.type
    return Store(context=key_of(held)) if held and is_context(context.tracer, held) else Store()


@rules.on_call(f"{_CHANGES} Find FindAsync", owner=_CONTEXT)
def through_context(call: Term) -> Iterator[Finding]:
    is_read = call.written.startswith("Find")
    for given in call.type_arguments or ([] if is_read else call.arguments):
        for entity, place in filled_in(given.value, call.tracer, owner_of(call), call.place):
            yield from touching(
                place, entity, READ if is_read else WRITE, store=_store(call.receiver)
            )


@rules.on_call(" ".join(f"{name} {name}Async" for name in _SAVING.split()))
def tracked_changes(call: Term) -> Iterator[Finding]:
    """Besides the context's own method, these are the usual names in a unit of work."""
    is_own = call.symbol is not None and _uses_ef(call.tracer, call.unit)
    if is_own or call.written.startswith("SaveChanges"):
        yield from tracked_writes(call.tracer, owner_of(call), call, _store(call.receiver))


@rules.on_call("Entry", owner=_CONTEXT)
def entry(call: Term) -> Iterator[Finding]:
    """`Entry(row).State = Modified`, and `Entry(row).Collection(r => r.Items).Load()`."""
    states = [call.at(index) for index in call.tracer.uses_in(call.unit).get("State", ())]
    given = [e.inner.written for e in states if e.op is ex.Assign and e.target.receiver == call]
    later = later_calls(call)
    loaded = [returned_by(e.argument(0)).written for e in later if e.written in _LOADING]
    store = _store(call.receiver)
    for entity, place in filled_in(call.argument(0).value, call.tracer, owner_of(call), call.place):
        if set(given) - {"Detached", "Unchanged"}:
            yield from touching(place, entity, WRITE, store=store)
        if loaded:
            yield from touching(place, entity, READ, whole_rows(loaded), store=store)


@rules.on_call(
    "GetByIdAsync GetBySpecAsync FirstOrDefaultAsync SingleOrDefaultAsync ListAsync CountAsync"
    " AnyAsync AddAsync AddRangeAsync UpdateAsync UpdateRangeAsync DeleteAsync DeleteRangeAsync",
    owner=_SPECIFIED.pattern,
)
def specification_repository(call: Term) -> Iterator[Finding]:
    """Ardalis.Specification's repositories."""
    base = library_base(call, call.receiver.value, _SPECIFIED)
    if base and base.arguments:
        access = WRITE if call.written.startswith(("Add", "Update", "Delete")) else READ
        yield from touching(call.place, entity_in(base.arguments[0]), access)
