"""Django's querysets, related managers, and the `save` and `delete` of instances."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.frameworks.python.django_models import is_model
from stratagraph.model import expressions as ex
from stratagraph.model.findings.base import Finding
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import READ, WRITE
from stratagraph.rules.api import (
    Class,
    Rules,
    Symbol,
    Term,
    key_of,
    member_of,
    owner_of,
    type_around,
)
from stratagraph.rules.kits.filters import names_in, whole_rows
from stratagraph.rules.kits.models import MAX_DEPTH, entity_of, keys_of, later_calls, touching
from stratagraph.rules.kits.rows import fields_read
from stratagraph.rules.kits.tracking import changed_members

rules = Rules()


def _with_async(names: str) -> frozenset[str]:
    return frozenset([prefix + name for name in names.split() for prefix in ("", "a")])


_LAZY = frozenset(
    [
        "all",
        "filter",
        "exclude",
        "order_by",
        "values",
        "values_list",
        "annotate",
        "select_related",
        "prefetch_related",
        "only",
        "defer",
        "distinct",
        "using",
        "select_for_update",
        "reverse",
        "alias",
        "dates",
    ]
)
_READS = _with_async("get first last count exists aggregate latest earliest in_bulk iterator")
_BOTH = _with_async("get_or_create update_or_create")
_WRITES = _with_async("create update delete bulk_create bulk_update create_user create_superuser")
_LINKS = _with_async("add remove set clear")
_BY_NAME = lazy_pattern(
    r"order_by|values(_list)?|only|defer|latest|earliest|distinct|dates"
    r"|F|Count|Sum|Avg|Min|Max|Lower|Upper|Length|Coalesce|Concat|Cast|Trunc\w*|Extract\w*|\w+Agg"
)
_LOADING = ("select_related", "prefetch_related", "Prefetch")
_LABELLING = ("annotate", "alias", "aggregate", "aaggregate", "values")
_CONDITIONS = ("Q", "When")


@rules.on_call(" ".join(sorted(_LAZY | _READS | _BOTH | _WRITES | _LINKS)))
def manager(call: Term) -> Iterator[Finding]:
    held = call.receiver
    if held.op is not ex.Member or not (entity := _managed(held)):
        return
    if call.written in _LINKS:
        yield from touching(call.place, f"{entity}.through", WRITE)
        return
    # What is called on a row, as `get().delete()`, is the row's own.
    calls = [call, *(c for c in later_calls(call) if _is_on_queryset(c, call))]
    writes = [each for each in calls if each.written in _WRITES | _BOTH]
    passed = {link for each in writes for link in each.chain()}
    labels = {key for each in calls if each.written in _LABELLING for key in keys_of(each)}
    read = [path for each in calls for path in _members(each, each.written not in _WRITES)]
    read = [path for path in read if path.partition(".")[0] not in labels]
    if any(each not in passed or each.written in _BOTH for each in calls):
        yield from fields_read(call, entity)
        yield from touching(call.place, entity, READ, read)
    if writes:
        written = [key for each in writes for key in _set_by(each)]
        yield from touching(call.place, entity, WRITE, read, written)


def _is_on_queryset(call: Term, start: Term) -> bool:
    before = [link for link in call.chain()[1:] if link.is_call and link.index >= start.index]
    return all(link.written in _LAZY for link in before)


def _set_by(write: Term) -> list[str]:
    listed = names_in(write.argument(1, "fields")) if "bulk_update" in write.written else []
    keys = [*keys_of(write), *keys_of(write.argument(None, "defaults")), *listed]
    return [key for key in keys if "__" not in key]


def _members(call: Term, has_lookups: bool = True, depth: int = 0) -> list[str]:
    """`owner__name__iexact` is the path `owner.name.iexact`."""
    names = keys_of(call) if has_lookups and call.written not in _LABELLING else []
    given = [each.inner if each.op is ex.Spread else each for each in call.arguments]
    if has_lookups:
        names += [key for each in call.parts if each.op is ex.Spread for key in keys_of(each.inner)]
    if _BY_NAME.fullmatch(call.written):
        names += [name for each in given for name in names_in(each)]
    if call.written in _LOADING:
        names += whole_rows([name for each in given for name in names_in(each)])
    pending = [each.inner if each.op is ex.Pair else each for each in call.parts]
    for part in pending if depth < MAX_DEPTH else ():
        if part.op in (ex.Binary, ex.Either):
            pending += [each for each in part.operands if each not in pending]
        elif part.is_call and part.external.startswith(("django.db.models.", "django.contrib.")):
            if part.written in ("asc", "desc"):
                pending.append(part.receiver)
            elif part.written[:1].isupper() and part.written not in ("Subquery", "Exists"):
                names += _members(part, part.written in _CONDITIONS, depth + 1)
    return [name.replace("__", ".") for name in names]


def _managed(held: Term) -> str:
    """The entity of `Check.objects`, or of `project.check_set`."""
    tracer, holder, name = held.tracer, held.receiver, held.written
    is_related = name.endswith("_set")
    model = entity_of(holder) if is_related or holder.is_call else holder.type
    if model is None or not is_model(tracer, model):
        return ""
    member = member_of(tracer, model, name)
    made = tracer.term(member.unit, member.values[0]).written if member and member.values else ""
    if isinstance(holder.value, Class):
        is_manager = name in ("objects", "_default_manager") or re.search("[mM]anager", made)
        return key_of(model) if is_manager else ""
    return f"django:{model.name}.{name}" if member is None or made == "ManyToManyField" else ""


@rules.on_call("save asave delete adelete refresh_from_db")
def instance(call: Term) -> Iterator[Finding]:
    row = call.receiver
    if not row or (call.external and not call.external.startswith("django.")):
        return
    if any(each.written in _LAZY for each in row.origins() if each.is_call):
        return
    model = (
        type_around(owner_of(call))
        if row.op is ex.Super or row.written == "super"
        else entity_of(row)
    )
    if _is_model(call, model):
        written = names_in(call.argument(None, "update_fields"))
        if call.written.endswith("save") and not written:
            written = changed_members(call, row)
        access = READ if call.written == "refresh_from_db" else WRITE
        yield from touching(call.place, model, access, (), written)


@rules.on_call("get_object_or_404 get_list_or_404 aget_object_or_404", owner=r"django\.shortcuts")
def shortcut(call: Term) -> Iterator[Finding]:
    return touching(call.place, call.argument(0).type, READ, _members(call))


def _is_model(call: Term, symbol: Symbol | None) -> bool:
    return symbol is not None and is_model(call.tracer, symbol)
