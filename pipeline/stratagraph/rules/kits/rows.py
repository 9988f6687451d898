"""The fields that a function reads from the rows which its own query gave."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from stratagraph.model import expressions as ex
from stratagraph.model.findings.data import Statement, Store
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import READ, Use
from stratagraph.rules.api import Symbol, Term, Tracer, Unit, key_of, remembered
from stratagraph.rules.kits.models import lower_first

MAX_STEPS = 12  # from a field back to the query. A longer way is taken to lead elsewhere
_GETTER = lazy_pattern(r"(?:get|is)([A-Z]\w*)")
_ITEMS = (ex.Element, ex.Subscript, ex.Part)
_LEADING_TO_CALLS = frozenset((ex.Call, ex.Typed, ex.Narrowed, ex.Await, *_ITEMS))
# After one of these, the rows are no longer entities.
_PROJECTING = lazy_pattern(r"Select\w*|GroupBy|Join|map|flatMap|then|values\w*|reduce")


def fields_read(
    query: Term, entity: Symbol | str | None, store: Store | None = None
) -> Iterator[Statement]:
    """They count only where they are mapped, since a row has other members too."""
    names = _fields_by_source(query.tracer, query.unit).get(query.index)
    if names and entity:
        key = entity if isinstance(entity, str) else key_of(entity)
        use = Use(READ, entity=key, read=tuple(dict.fromkeys(names)), is_doubtful=True)
        yield Statement(query.place, (use,), store or Store())


@remembered()
def _fields_by_source(tracer: Tracer, unit: Unit) -> dict[int, list[str]]:
    facts = unit.whole()
    found: dict[int, list[str]] = {}
    called = {call.callee for _, call in facts.each(ex.Call)}
    assigned = {write.target for _, write in facts.each(ex.Assign)}
    for index, member in facts.each(ex.Member):
        if type(facts.expressions[member.target]) not in _LEADING_TO_CALLS:
            continue
        getter = _GETTER.fullmatch(member.name) if index in called else None
        if getter or (index not in called and index not in assigned):
            for source in _calls_before(facts.expressions, member.target):
                found.setdefault(source, []).append(
                    lower_first(getter[1]) if getter else member.name
                )
    return found


def _calls_before(expressions: Sequence[ex.Expression], index: int) -> Iterator[int]:
    for _ in range(MAX_STEPS):
        value = expressions[index]
        if type(value) is ex.Call:
            callee = expressions[value.callee]
            callee = expressions[callee.generic] if type(callee) is ex.Apply else callee
            if type(callee) is ex.Member and _PROJECTING.fullmatch(callee.name):
                return
            yield index
            if type(callee) is not ex.Member or _GETTER.fullmatch(callee.name):
                return
            index = callee.target
        elif type(value) is ex.Typed or type(value) is ex.Narrowed or type(value) is ex.Await:
            index = value.value
        elif type(value) in _ITEMS:
            index = ex.operands(value)[0]
        else:
            return
