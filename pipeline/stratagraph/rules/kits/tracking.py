"""What a function changes in the entities that an ORM tracks, and later writes by itself."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.data import Statement, Store
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import WRITE
from stratagraph.rules.api import Class, Symbol, Term, Tracer, Unit, owner_of, remembered
from stratagraph.rules.kits.models import entity_of, filled_in, keys_of, lower_first, touching

_SETTER = lazy_pattern(r"set([A-Z]\w*)")


class Edit(NamedTuple):
    at: Term  # an assignment, or a call of one of the entity's own methods
    row: Term
    members: tuple[str, ...]


def tracked_writes(
    tracer: Tracer, function: Symbol | None, until: Term | None = None, store: Store | None = None
) -> Iterator[Statement]:
    """For a function that saves. A new object is not tracked before it is added."""
    for edit in _edits(tracer, function) if function else ():
        if (until is None or edit.at.index < until.index) and not _is_new(edit.row):
            found = filled_in(edit.row.value, tracer, function, edit.at.place)
            if not found and (held := entity_of(edit.row)):
                found = [(held, edit.at.place)]
            for entity, place in found:
                yield from touching(place, entity, WRITE, (), edit.members, store)


def changed_members(save: Term, row: Term) -> list[str]:
    """Those that the function around `save` has given to that object."""
    owner = owner_of(save)
    steps = _steps_by_row(save.tracer, owner).get(row, ()) if owner else ()
    made = [each for each in row.origins() if each.op is ex.RecordOf or _is_construction(each)]
    given = [key for each in made for key in keys_of(each)]
    return given + [name for step in steps if step != save for name in _written_by(step)]


def _edits(tracer: Tracer, function: Symbol) -> list[Edit]:
    edits = []
    for step, row in _steps_on_rows(tracer, function):
        if members := _written_by(step):
            edits.append(Edit(step, row, members))
    return edits


@remembered(on_cycle={})
def _steps_by_row(tracer: Tracer, function: Symbol) -> dict[Term, list[Term]]:
    found: dict[Term, list[Term]] = {}
    for step, row in _steps_on_rows(tracer, function):
        found.setdefault(row, []).append(step)
    return found


def _steps_on_rows(tracer: Tracer, function: Symbol) -> Iterator[tuple[Term, Term]]:
    """Each assignment and call on another object than the function's own, with that object."""
    for step in _steps(tracer, function):
        row = step.target.receiver if step.op is ex.Assign else step.receiver
        if row and row.op is not ex.This:
            yield step, row


def _written_by(step: Term) -> tuple[str, ...]:
    if step.op is ex.Assign:
        return (step.target.written,)
    method = step.symbol
    is_own = method is not None and method.kind == f.FUNCTION and method.outer is not None
    assigned = _assigned_in(step.tracer, method) if method and is_own else ()
    setter = _SETTER.fullmatch(step.written)
    return assigned or ((lower_first(setter[1]),) if setter and step.arguments else ())


@remembered(on_cycle=())
def _assigned_in(tracer: Tracer, method: Symbol) -> tuple[str, ...]:
    """The members of its own object that a method assigns, also through its other methods."""
    names: list[str] = []
    for step in _steps(tracer, method):
        named = step.target if step.op is ex.Assign else step.callee
        is_own = named.op in (ex.Name, ex.DefinitionRef) or _is_self(named.receiver)
        if is_own and step.op is ex.Assign:
            names.append(named.written)
        elif is_own and (called := step.symbol) and called.kind == f.FUNCTION and called.outer:
            names += _assigned_in(tracer, called)
    return tuple(dict.fromkeys(filter(None, names)))


def _is_self(term: Term) -> bool:
    parameter = term.parameter
    is_receiver = parameter and parameter[0].parameters[parameter[1]].flags & f.RECEIVER
    return term.op is ex.This or bool(is_receiver)


def _is_new(row: Term) -> bool:
    is_initializer = row.op is ex.Typed and not row.inner
    return is_initializer or all(map(_is_construction, row.origins()))


def _is_construction(term: Term) -> bool:
    return term.op is ex.New or (term.is_call and isinstance(term.callee.value, Class))


def _steps(tracer: Tracer, function: Symbol) -> list[Term]:
    unit = function.unit
    return [tracer.term(unit, i) for i in _steps_by_owner(tracer, unit).get(function.index, ())]


@remembered()
def _steps_by_owner(tracer: Tracer, unit: Unit) -> dict[int, list[int]]:
    steps: dict[int, list[int]] = {}
    for index, (owner, _) in tracer.owners(unit).items():
        steps.setdefault(owner, []).append(index)
    return steps
