"""Doctrine's repositories, its entity manager, and DQL."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from stratagraph.frameworks.php.classes import class_named, types_of
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import Finding
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import READ, WRITE
from stratagraph.rules.api import Instance, Rules, Symbol, Term, Tracer, Unit, language_resolver
from stratagraph.rules.kits.models import keys_of, later_calls, lower_first, touching

if TYPE_CHECKING:
    from stratagraph.languages.php.resolve import PhpResolver

rules = Rules()

_MANAGER = r"Doctrine\..*Manager\w*(\.get\w*Manager)?|.*\.(getEntityManager|getManager|_em)"
_FINDER = lazy_pattern(
    r"find(?:One)?By([A-Z]\w*)|find(?:All|(?:One)?By)?|count|matching|createQueryBuilder"
)
_SOURCE = lazy_pattern(
    r"(?i)\b(from|join|update|delete(?! from))\s+([\w\\]+\\\w+)\s+(?:as\s+)?(\w+)"
)


@rules.on_file
def repositories(tracer: Tracer, unit: Unit) -> Iterator[Finding]:
    """A finder's name may hold a field's, so no list of names can find them all."""
    uses, resolver = tracer.uses_in(unit), cast("PhpResolver", language_resolver(tracer, unit))
    for found in filter(None, map(_FINDER.fullmatch, uses)):
        for call in (tracer.term(unit, index) for index in uses[found[0]]):
            is_the_librarys = call.is_call and (
                call.external or not call.symbol or call.symbol.flags & f.HIDDEN
            )
            entity = resolver.held_by(call.receiver.value) if is_the_librarys else None
            if not isinstance(entity, Instance):
                continue
            if found[0] == "createQueryBuilder":
                yield from _built(call, entity.symbol, call.argument(0).literal or "")
            else:
                read = [lower_first(found[1])] if found[1] else keys_of(call.argument(0))
                yield from touching(call.place, entity.symbol, READ, read)


@rules.on_call("find persist remove refresh", owner=_MANAGER)
def managed(call: Term) -> Iterator[Finding]:
    access = WRITE if call.written in ("persist", "remove") else READ
    for entity in filter(None, [call.argument(0).type]) or types_of(call.argument(0)):
        yield from touching(call.place, entity, access)


@rules.on_call("from update delete", owner=r"Doctrine\..*(createQueryBuilder|ORM\.QueryBuilder).*")
def builder(call: Term) -> Iterator[Finding]:
    if entity := call.argument(0).type:
        first = [link for link in call.chain() if link.is_call][-1]
        yield from _built(
            first if first.unit is call.unit else call, entity, call.argument(1).literal or ""
        )


def _built(start: Term, entity: Symbol, alias: str) -> Iterator[Finding]:
    calls = [start, *later_calls(start)]
    given = [part for each in calls for part in each.arguments]
    given += [inner for part in given if part.is_call for inner in part.arguments]
    text = " ".join(t for part in given if part.op in (ex.String, ex.Concat) for t in part.texts())
    is_write = any(each.written in ("update", "delete") for each in calls)
    assigned = " ".join(each.argument(0).literal or "" for each in calls if each.written == "set")
    read, written = _members(text, alias), _members(assigned, alias)
    return touching(start.place, entity, WRITE if is_write else READ, read, written)


@rules.on_call("createQuery", owner=_MANAGER)
def dql(call: Term) -> Iterator[Finding]:
    for text in call.argument(0).texts():
        access = READ if text.lstrip().lower().startswith("select") else WRITE
        for _, name, alias in _SOURCE.findall(text):
            entity = class_named(call.tracer, call.unit, name)
            yield from touching(call.place, entity, access, _members(text, alias))
            access = READ


def _members(text: str, alias: str) -> list[str]:
    return re.findall(rf"\b{re.escape(alias)}\.(\w+)", text) if alias else []
