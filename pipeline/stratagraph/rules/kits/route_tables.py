"""Routes, mounts and subscriptions that a loop declares: each row is read by itself."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.gaps import note_gap
from stratagraph.rules.api import Term, concatenated
from stratagraph.rules.kits.routes import best_known, paths

_ACCESSES = (ex.Member, ex.Part, ex.Subscript)
_LISTS = (ex.ListOf, ex.TupleOf)
_CONTAINERS = (ex.Call, ex.New, ex.RecordOf, *_LISTS)

MAX_DEPTH = 10  # of the expression around a loop's variable


class Row(NamedTuple):
    """One turn of a loop: its variable, and the item that this holds."""

    variable: Term | None = None
    item: Term | None = None

    def term(self, term: Term) -> Term:
        """`route.path`, as the item's own path."""
        if self.item is None or term == self.variable:
            return self.item or term
        if term.op is ex.Typed:
            return self.term(term.inner)
        if term.op not in _ACCESSES:
            return term
        whole = term.operands[0]
        filled = self.term(whole)
        return term if filled == whole else _part(filled, term)

    def paths(self, term: Term) -> list[str]:
        if self.item and self.item.op is ex.Pair and _is_first_of(term, self.variable):
            return [self.item.name]
        if self.item is not None and (parts := _joined_parts(term)):
            return best_known(concatenated([self.paths(part) for part in parts]))
        return paths(self.term(term))


def rows(call: Term) -> list[Row]:
    """One for each item of the table that a call's arguments come from; else an empty one."""
    for variable in _variables(call, 0):
        table = _table_of(variable)
        if table.written in ("items", "entries") and (pairs := pairs_viewed(table)):
            return [Row(variable, pair) for pair in pairs]
        if any(each.op in _LISTS for each in table.origins(callers=True)):
            lists = table.origins(callers=True)
            return [Row(variable, item) for each in lists for item in each.items()]
    return [Row()]


def pairs_viewed(view: Term) -> list[Term]:
    """The entries behind `Object.keys(table)`, `table.items()` and the like."""
    records = [o for o in (view.argument(0) or view.receiver).origins() if o.op is ex.RecordOf]
    parts = [part for record in records for part in record.parts]
    return [part for part in parts if part.op is ex.Pair]


def _variables(term: Term, depth: int) -> Iterator[Term]:
    op = term.op
    if op is ex.Element or op is ex.ParameterRef:
        if _table_of(term):
            yield term
    elif depth < MAX_DEPTH:
        if op in _CONTAINERS:
            parts = term.parts
        elif op in _ACCESSES:
            parts = [term.operands[0]]
        elif op is ex.Pair or op is ex.Typed:
            parts = [term.inner]
        else:
            parts = _joined_parts(term)
        for part in parts:
            yield from _variables(part, depth + 1)


def _table_of(variable: Term) -> Term:
    if variable.op is ex.Element:
        return variable.operands[0]
    if variable.op is ex.ParameterRef and variable.position == 0:
        around = variable.at(variable.function.context)
        if around.is_call and around.written in ("forEach", "ForEach", "map"):
            return around.receiver
    return variable.at(f.NOTHING)


def _joined_parts(term: Term) -> list[Term]:
    if term.op is ex.Concat or ex.is_binary(term.expression, "+"):
        return term.parts
    return []


def _is_first_of(term: Term, pair: Term | None) -> bool:
    return pair is not None and term.expression == ex.Part(pair.index, 0)


def _part(whole: Term, access: Term) -> Term:
    key: int | str = access.position if access.op is ex.Part else access.written
    if whole.op is ex.Pair and access.op is ex.Part:
        return whole.inner if key == 1 else access
    if access.op is ex.Subscript:
        text = access.key.texts()[0]
        key = int(text) if text.isdecimal() else text
    for made in whole.origins():
        if isinstance(key, int):
            if made.op in _LISTS and key < len(made.parts):
                return made.parts[key]
        elif found := made.entry(key) or _exported(made, key) or _field(made, key):
            return found
    return access


def _exported(module: Term, name: str) -> Term | None:
    imported = module.value
    unit = getattr(imported, "unit", None) if module.op is not ex.RecordOf else None
    for symbol in unit.inside(f.FILE, name) if unit else ():
        if symbol.kind == f.FIELD and symbol.values:
            return module.tracer.term(symbol.unit, symbol.values[-1])
    return None


def _field(made: Term, name: str) -> Term | None:
    """Of a struct or a record whose fields are given in order, or as its class sets it."""
    owner = made.type if made.is_call else None
    if owner is None:
        return None
    fields = [each.name for each in owner.unit.children(owner.index) if each.kind == f.FIELD]
    if name in fields and (given := made.argument(fields.index(name))):
        return given
    members = made.resolver.find_members(owner, name, 0)
    return next((made.tracer.term(m.unit, value) for m in members for value in m.values), None)


def keys_in(term: Term, texts: Callable[[Term], list[str]] = Term.texts) -> list[str]:
    """Of a dictionary by name, as in `xread({"orders": "$"})`. `texts` reads a computed key."""
    entries = [part for made in term.origins() if made.op is ex.RecordOf for part in made.parts]
    computed = [each.inner.operands[0] for each in entries if each.inner.op is ex.Special]
    written = [each.name for each in entries if each.op is ex.Pair]
    if any(name.startswith("[") for name in written):  # JavaScript's `{[name]: ...}`
        note_gap("a table or a topic is named by a computed key")
    written = [name for name in written if not name.startswith("[")]
    return written + [text for key in computed for text in texts(key)]
