"""ent: the tables that its schemas describe, and the calls of its generated client.

A member is known in lower case with no underscores, since `owner_id` is `OwnerID` in the client.
"""

from __future__ import annotations

from collections.abc import Iterator

from stratagraph.model import expressions as ex
from stratagraph.model.findings.base import Finding
from stratagraph.model.findings.data import BY_CONVENTION, Model
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import CREATE, READ, WRITE
from stratagraph.rules.api import Rules, Symbol, Term, Tracer, is_known, key_of, members_named
from stratagraph.rules.kits.models import (
    MAX_DEPTH,
    change,
    later_calls,
    name_in,
    nested_terms,
    relating,
    snake_case,
    touching,
)
from stratagraph.rules.kits.plurals import plural

rules = Rules()

_READS = "Query Get GetX"
_WRITES = (
    "Create CreateBulk MapCreateBulk Update UpdateOne UpdateOneID Delete DeleteOne DeleteOneID"
)
_SETTER = lazy_pattern(r"(?:SetNillable|Set|Add|Append|Clear|Remove)(\w+?)(?:IDs)?")
_FOLLOWING = lazy_pattern(r"(?:With|Query|Has)([A-Z]\w*?)(?:With)?")
_PREDICATE = lazy_pattern(
    r"(?:Field|By)?(\w+?)(?:EQ|NEQ|NotIn|In|GTE?|LTE?|IsNil|NotNil|HasPrefix|HasSuffix"
    r"|Contains(?:Fold)?|EqualFold)?"
)
_Steps = dict[str, Term]  # a builder's calls by name. Its first one is under ""


def _folded(name: str) -> str:
    return name.replace("_", "").lower()


def _listed(tracer: Tracer, schema: Symbol, method: str, depth: int = 0) -> list[Term]:
    """What a method of a schema returns, after what those of its mixins do."""
    found = []
    for mixin in _listed(tracer, schema, "Mixin", MAX_DEPTH) if depth < MAX_DEPTH else ():
        found += _listed(tracer, mixin.type, method, depth + 1) if mixin.type else [mixin]
    for member in members_named(tracer, schema, method):
        values = [tracer.term(member.unit, each) for each in member.values]
        found += [item for value in values for item in _items(value)]
    return found


def _items(listed: Term) -> list[Term]:
    return [
        e
        for item in listed.items()
        for e in (_appended(item) if item.written == "append" else [item])
    ]


def _appended(call: Term) -> list[Term]:
    return [
        e for each in call.arguments for e in _items(each.inner if each.op is ex.Spread else each)
    ]


def _steps(builder: Term) -> _Steps:
    links = [link for link in builder.origins()[0].chain() if link.is_call]
    return {link.written: link for link in links} | {"": links[-1] if links else builder}


def _target(edge: Term) -> Symbol | None:
    """The `Pet` of `edge.To("pets", Pet.Type)`."""
    return edge.argument(1).origins()[0].receiver.type


def _table(tracer: Tracer, schema: Symbol) -> str:
    for mark in _listed(tracer, schema, "Annotations"):
        if name := name_in(mark.argument(0 if mark.written == "Table" else None, "Table")):
            return name
    start, joint, last = snake_case(schema.name).rpartition("_")
    return start + joint + plural(last, ())


def _fields(tracer: Tracer, schema: Symbol) -> dict[str, str]:
    marks = _listed(tracer, schema, "Annotations")
    columns = {} if any(each.written == "ID" for each in marks) else {"id": "id"}
    for steps in map(_steps, _listed(tracer, schema, "Fields")):
        if "/mixin." in steps[""].external:
            kinds = ("create", "update")
            names = [
                f"{k}_time" for k in kinds if steps[""].written.lower() in ("time", f"{k}time")
            ]
            columns |= {_folded(name): name for name in names}
        elif name := name_in(steps[""].argument(0)):
            stored = steps.get("StorageKey")
            columns[_folded(name)] = (name_in(stored.argument(0)) if stored else "") or name
    return columns


@rules.on_subtype("Schema", owner=r"entgo\.io/ent")
def schema(tracer: Tracer, symbol: Symbol) -> Iterator[Finding]:
    place, key = tracer.place(symbol), key_of(symbol)
    yield Model(place, key, _table(tracer, symbol), "", tuple(_fields(tracer, symbol).items()))
    yield Model(place, f"ent:{symbol.name}", rank=BY_CONVENTION, parent=key, is_alias=True)
    for steps in map(_steps, _listed(tracer, symbol, "Edges")):
        first = steps[""]
        if other := _target(first):
            name = name_in(first.argument(0))
            yield relating(place, key, _folded(name), key_of(other))
            if first.written == "To":
                yield from _stored(tracer, symbol, other, name, steps)


def _may_be(given: Term, name: str) -> bool:
    """A mixin holds the name in a field, which has another value in each schema."""
    return any(text == name or not is_known(text) for text in given.texts())


def _stored(
    tracer: Tracer, owner: Symbol, other: Symbol, name: str, steps: _Steps
) -> Iterator[Model]:
    """An edge is a foreign key on its single side, or else a join table."""
    inverses = [
        each
        for each in map(_steps, _listed(tracer, other, "Edges"))
        if "Ref" in each and _may_be(each["Ref"].argument(0), name)
    ]
    inverse = next((e for e in inverses if _target(e[""]) is owner), {})
    is_unique = "Unique" in steps
    if "From" in steps:  # `To("children").From("parent").Unique()`: both sides in one chain
        is_unique = any(link.written == "Unique" for link in steps["From"].chain())
        inverse = {k: v for k, v in steps.items() if v.index >= steps["From"].index}
    if steps.keys() & {"Field", "Through"} or inverse.keys() & {"Field", "Through"}:
        return
    options = {e.written: e for e in steps["StorageKey"].arguments} if "StorageKey" in steps else {}
    given = {key: [name_in(each) for each in call.arguments] for key, call in options.items()}
    place, own = tracer.place(owner), snake_case(owner.name)
    if not is_unique and "Unique" not in inverse and (inverse or other is owner):
        far = name.removesuffix("s") if other is owner else snake_case(other.name)
        columns = tuple([(c, c) for c in given.get("Columns", [f"{own}_id", f"{far}_id"])])
        yield Model(place, "", given.get("Table", [f"{own}_{name}"])[0], "", columns)
    else:
        holder = owner if is_unique and "Unique" not in inverse else other
        column = given.get("Column", [f"{own}_{name}"])[0]
        yield Model(place, key_of(holder), "", "", ((column, column),), is_partial=True)


@rules.on_call("Table", owner=r"entgo\.io/ent/dialect/sql/schema")
def generated_table(call: Term) -> Iterator[Finding]:
    """Where `migrate/schema.go` is checked in, it has every column."""
    names = [name_in(each.entry("Name")) for each in call.argument(None, "Columns").items()]
    if names and all(names):
        yield from change(call, CREATE, name_in(call.argument(None, "Name")), "", names)


@rules.on_call(f"{_READS} {_WRITES}")
def operation(call: Term) -> Iterator[Finding]:
    if not (name := _entity_name(call)):
        return
    read, written, above = [], [], ""
    for step in later_calls(call):
        if setter := _SETTER.fullmatch(step.written):
            written.append(_folded(setter[1]))
        elif following := _FOLLOWING.fullmatch(step.written):
            read.append(f"{above}{_folded(following[1])}.*")
            above += f"{_folded(following[1])}." * step.written.startswith("Query")
        elif not above:
            read += _predicates(step, name.lower())
    access = READ if call.written in _READS.split() else WRITE
    yield from touching(call.place, f"ent:{name}", access, read, written)


def _entity_name(call: Term) -> str:
    """Of `client.User.Query()`, or of `user.Update()` on a row."""
    held, kind = call.receiver, call.receiver.type
    if held.op is ex.Member and (kind is None or kind.name == f"{held.written}Client"):
        return held.written if held.written[:1].isupper() else ""
    method = call.symbol
    result = call.tracer.term(method.unit, method.type).type if method else None
    return kind.name if kind and result and result.name == f"{kind.name}UpdateOne" else ""


def _predicates(step: Term, package: str) -> Iterator[str]:
    for term in nested_terms(step):
        if term.op is ex.Member and term.receiver.written == package:
            if following := _FOLLOWING.fullmatch(term.written):
                yield f"{_folded(following[1])}.*"
            if predicate := _PREDICATE.fullmatch(term.written):
                yield from (_folded(term.written), _folded(predicate[1]))
