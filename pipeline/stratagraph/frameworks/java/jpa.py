"""JPA's entities, JPQL, and the EntityManager or Hibernate's Session."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import Finding, Place
from stratagraph.model.findings.data import BY_ANNOTATION, BY_CONVENTION, Model, Statement
from stratagraph.model.gaps import within
from stratagraph.model.sql import READ, WRITE, Use
from stratagraph.rules.api import (
    Library,
    Rules,
    Symbol,
    Term,
    Tracer,
    declared_type,
    key_of,
    lineage,
    owner_of,
    remembered,
    uses_package,
)
from stratagraph.rules.kits.java_annotations import annotations_from
from stratagraph.rules.kits.models import (
    MAX_DEPTH,
    entity_in,
    fields,
    filled_in,
    is_true,
    name_in,
    parent_key,
    relating,
    snake_case,
    touching,
)
from stratagraph.rules.kits.rows import fields_read
from stratagraph.rules.kits.settings import setting
from stratagraph.rules.kits.sql import findings_in, names_its_tables
from stratagraph.rules.kits.tracking import changed_members, tracked_writes

rules = Rules()

_PACKAGES = ("jakarta.persistence", "javax.persistence")
_MANAGER = (
    r"((jakarta|javax)\.persistence\.|org\.hibernate\.)?(EntityManager|Session|Criteria)\w*(\.\w+)*"
)
_STRATEGY_KEYS = (
    "quarkus.hibernate-orm.physical-naming-strategy",
    "jpa.default.properties.hibernate.physical_naming_strategy",
)
_WRITES = "persist merge remove save saveOrUpdate update delete"
_RANGE = r"(?i)(?:\b(from|join|update|into)(?:\s+fetch)?|,)\s+([\w.]+)(?:\s+as\b)?(?=\s+(\w+)|)"


@rules.on_annotation("Entity")
def entity(annotation: Term, symbol: Symbol) -> Iterator[Finding]:
    if not Library(_PACKAGES).is_written(annotation):
        return
    tracer, place = annotation.tracer, annotation.tracer.place(symbol)
    table, schema = _table(tracer, symbol)
    columns = tuple(_columns(tracer, symbol, 0))
    rank = BY_CONVENTION if _shares_table(tracer, symbol) else BY_ANNOTATION
    parent, name = parent_key(tracer, symbol), f"jpa:{_entity_name(tracer, symbol)}"
    yield Model(place, key_of(symbol), table, schema, columns, rank=rank, parent=parent)
    yield Model(place, name, table, schema, columns, rank=rank, parent=parent, is_alias=True)
    inherited = [m for each in _entities_above(tracer, symbol)[:1] for m in fields(tracer, each)]
    for member in fields(tracer, symbol):
        marks, other = _marks(tracer, member), _held_by(tracer, member)
        if other and any(mark.endswith(("ToOne", "ToMany")) for mark in marks):
            related = key_of(other)
            yield relating(place, key_of(symbol), member.name, related)
            yield Model(
                place, f"{name}.{member.name}", rank=BY_CONVENTION, parent=related, is_alias=True
            )
        for each in () if member in inherited else _with_embedded(tracer, member, 0):
            if joining := _join_table(tracer, symbol, each, _marks(tracer, each)):
                names = [_physical(tracer, symbol, n) for n in _join_columns(tracer, symbol, each)]
                joining = _physical(tracer, symbol, joining)
                yield Model(place, "", joining, schema, tuple([(n, n) for n in names]))
    if secondary := _given(_marks(tracer, symbol), "SecondaryTable"):
        yield Model(place, "", _physical(tracer, symbol, secondary), schema)


def _with_embedded(tracer: Tracer, member: Symbol, depth: int) -> Iterator[Symbol]:
    yield member
    held = _held_by(tracer, member)
    if held and _is_embedded(tracer, member, held) and within(depth, MAX_DEPTH, "embedded types"):
        for each in fields(tracer, held):
            yield from _with_embedded(tracer, each, depth + 1)


def _is_embedded(tracer: Tracer, member: Symbol, held: Symbol) -> bool:
    return "Embedded" in _marks(tracer, member) or "Embeddable" in _marks(tracer, held)


@remembered(on_cycle={})
def _marks(tracer: Tracer, symbol: Symbol) -> dict[str, Term]:
    """A property's annotations may be on its getter."""
    getter = f"get{symbol.name[:1].upper()}{symbol.name[1:]}"
    bearers = [*symbol.unit.inside(symbol.parent, getter), symbol]
    return {k: v for each in bearers for k, v in annotations_from(tracer, each, _PACKAGES).items()}


def _given(marks: dict[str, Term], *names: str, key: str = "name") -> str:
    return next((name_in(marks[name].argument(None, key)) for name in names if name in marks), "")


def _held_by(tracer: Tracer, member: Symbol) -> Symbol | None:
    return entity_in(declared_type(tracer, member))


def _entity_name(tracer: Tracer, symbol: Symbol) -> str:
    return _given(_marks(tracer, symbol), "Entity") or symbol.name


def _table(tracer: Tracer, symbol: Symbol) -> tuple[str, str]:
    marks = _marks(tracer, symbol)
    name = _given(marks, "Table") or _entity_name(tracer, symbol)
    return _physical(tracer, symbol, name), _given(marks, "Table", key="schema")


def _physical(tracer: Tracer, symbol: Symbol, name: str) -> str:
    """Spring Boot puts every name in snake case, unless it is given another strategy."""
    unit = symbol.unit
    if not uses_package(tracer, unit, "org.springframework.boot"):
        chosen = [each for key in _STRATEGY_KEYS for each in setting(tracer, unit, key)]
        return snake_case(name) if any(re.search("Underscores|Snake", e) for e in chosen) else name
    strategies = setting(tracer, unit, "spring.jpa.hibernate.naming.physical-strategy")
    if any("Standard" in each for each in strategies):
        return name
    return re.sub(r"(?<=[a-z\d])(?=[A-Z][a-z\d])", "_", name).lower()


def _entities_above(tracer: Tracer, symbol: Symbol) -> list[Symbol]:
    return [each for each in lineage(tracer, symbol)[1:] if "Entity" in _marks(tracer, each)]


def _shares_table(tracer: Tracer, symbol: Symbol) -> bool:
    above = _entities_above(tracer, symbol)
    inheritance = _marks(tracer, above[-1]).get("Inheritance") if above else None
    strategy = inheritance.argument(None, "strategy").written if inheritance else ""
    return bool(above) and strategy in ("", "SINGLE_TABLE")


def _columns(tracer: Tracer, symbol: Symbol, depth: int) -> Iterator[tuple[str, str]]:
    for member in fields(tracer, symbol):
        marks, held = _marks(tracer, member), _held_by(tracer, member)
        is_elsewhere = marks.keys() & {"Transient", "OneToMany", "ManyToMany", "ElementCollection"}
        if member.form == "property":  # Kotlin's, which stores nothing
            continue
        if is_elsewhere or member.flags & f.STATIC or _given(marks, "OneToOne", key="mappedBy"):
            continue
        if held and _is_embedded(tracer, member, held):
            yield from (
                _columns(tracer, held, depth + 1)
                if within(depth, MAX_DEPTH, "embedded types")
                else ()
            )
        else:
            default = member.name + "_id" * bool(marks.keys() & {"ManyToOne", "OneToOne"})
            name = _given(marks, "Column", "JoinColumn") or default
            yield member.name, _physical(tracer, symbol, name)


def _join_table(tracer: Tracer, owner: Symbol, member: Symbol, marks: dict[str, Term]) -> str:
    if named := _given(marks, "JoinTable", "CollectionTable"):
        return named
    if "ElementCollection" in marks:
        return f"{_entity_name(tracer, owner)}_{member.name}"
    is_owning = not _given(marks, "ManyToMany", "OneToMany", key="mappedBy")
    if not (marks.keys() & {"ManyToMany", "OneToMany"} and is_owning) or "JoinColumn" in marks:
        return ""
    other = _held_by(tracer, member)
    if other is None or uses_package(tracer, owner.unit, "org.springframework.boot"):
        return f"{_table(tracer, owner)[0]}_{snake_case(member.name)}"
    return f"{_table(tracer, owner)[0]}_{_table(tracer, other)[0]}"


def _join_columns(tracer: Tracer, owner: Symbol, member: Symbol) -> list[str]:
    """By default, each side is named after the member that leads to it."""
    marks, other = _marks(tracer, member), _held_by(tracer, member)
    table = marks.get("JoinTable") or marks.get("CollectionTable")
    own, far = (
        [name_in(e.argument(None, "name")) for e in table.argument(None, key).items()]
        if table
        else []
        for key in ("joinColumns", "inverseJoinColumns")
    )
    backs = [
        each.name
        for each in (fields(tracer, other) if other else ())
        if _given(_marks(tracer, each), "ManyToMany", key="mappedBy") == member.name
    ]
    own = own or [f"{next(iter(backs), _entity_name(tracer, owner))}_id"]
    if "ElementCollection" not in marks:
        far = far or [f"{member.name}_id"]
    elif other and _is_embedded(tracer, member, other):
        far = [column for _, column in _columns(tracer, other, 1)]
    else:
        far = [_given(marks, "Column") or member.name]
    return [name for name in (*own, *far) if name]


def jpql(text: str, place: Place) -> Iterator[Finding]:
    from stratagraph.formats.sql.queries import shown
    from stratagraph.formats.sql.tokens import tokenize

    text = shown(tokenize(text))
    entities: dict[str, str] = {}  # by alias
    uses: list[Use] = []
    for keyword, name, alias in re.findall(_RANGE, text):
        start, _, last = name.rpartition(".")
        if start in entities and keyword:
            entities[alias] = f"{entities[start]}.{last}"
        elif last[:1].isupper() and start not in entities:
            entities[alias] = f"jpa:{last}"
        else:
            continue
        is_written = not uses and text[:6].lower() in ("update", "delete", "insert")
        assigning = re.search(r"(?i)\bset\b.*?(?=\bwhere\b|$)", text) if is_written else None
        written = re.findall(rf"\b{alias}\.(\w+) =", assigning[0]) if assigning else []
        read = [each for each in re.findall(rf"\b{alias}\.([\w.]+)", text) if each not in written]
        access = WRITE if is_written else READ
        uses.append(Use(access, "", "", entities[alias], tuple(read), tuple(written)))
    if uses:
        yield Statement(place, tuple(uses), text=text)


@rules.on_call("createQuery createSelectionQuery createMutationQuery")
def query(call: Term) -> Iterator[Finding]:
    if re.match(_MANAGER, call.external):
        for each in call.supplied(lambda c: c.argument(0), names_its_tables):
            for text in each.argument(0).texts():
                yield from jpql(text, each.place)


@rules.on_call("createNamedQuery", owner=_MANAGER)
def named_query(call: Term) -> Iterator[Finding]:
    for kind in ("NamedQuery", "NamedNativeQuery"):
        for declared in call.tracer.calls_named(call.unit, kind):
            if name_in(declared.argument(None, "name")) == name_in(call.argument(0)) != "":
                text = declared.argument(None, "query").texts()[0]
                yield from (
                    jpql(text, call.place)
                    if kind == "NamedQuery"
                    else findings_in([text], call.place)
                )


@rules.on_call(f"find get load getReference refresh from {_WRITES}", owner=_MANAGER)
def operation(call: Term) -> Iterator[Finding]:
    access = WRITE if call.written in _WRITES.split() else READ
    given = call.argument(0).value
    for found, place in filled_in(given, call.tracer, owner_of(call), call.place):
        written = changed_members(call, call.argument(0)) if access == WRITE else []
        if access == READ and place == call.place:
            yield from fields_read(call, found)
        yield from touching(place, found, access, (), written)


@rules.on_annotation("Transactional")
def transaction(annotation: Term, symbol: Symbol) -> Iterator[Finding]:
    """What a transaction changes in a loaded entity is written when it ends."""
    tracer = annotation.tracer
    methods = [symbol] if symbol.kind == f.FUNCTION else symbol.unit.children(symbol.index)
    for method in () if is_true(annotation.argument(None, "readOnly")) else methods:
        has_own = method is not symbol and tracer.annotations(method, "Transactional")
        if method.kind == f.FUNCTION and method.form != "constructor" and not has_own:
            yield from tracked_writes(tracer, method)


@rules.on_call("flush commit", owner=r"((jakarta|javax)\.persistence|org\.hibernate)\..*")
def flushed(call: Term) -> Iterator[Finding]:
    return tracked_writes(call.tracer, owner_of(call), call)


@rules.on_call("get join fetch", owner=r"(jakarta|javax)\.persistence\..*")
def criteria(call: Term) -> Iterator[Finding]:
    """`root.get("owner").get("name")`, or the same with the metamodel's `Pet_.owner`."""
    path: list[str] = []
    root = call
    while root.is_call and root.written in ("get", "join", "fetch"):
        path.insert(0, name_in(root.argument(0)) or root.argument(0).written)
        root = root.receiver.inner if root.receiver.op is ex.Typed else root.receiver
    given = root.argument(0).value if root.written == "from" else root.value
    members = [".".join(path) + ".*" * (call.written != "get")]
    if root.written == "from" or root.external.endswith(".Root"):
        yield from touching(call.place, entity_in(given), READ, members)
