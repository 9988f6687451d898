"""Follows a query, a changeset or a struct back to its tables, and notes the columns on the way."""

from __future__ import annotations

from collections.abc import Iterable

from stratagraph.frameworks.elixir.ecto_schemas import associated, associated_by_name, schema_of
from stratagraph.frameworks.elixir.macros import is_atom, is_from, words
from stratagraph.languages.elixir.lower_names import CLOSURE
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.gaps import within
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import READ, Use
from stratagraph.rules.api import Symbol, Term, Unit, key_of, owner_of, type_around
from stratagraph.rules.kits.models import keys_of, name_in

Source = Symbol | str  # a schema, or a table's name

_MACROS = (
    "from join where or_where select select_merge order_by prepend_order_by group_by having"
    " or_having limit offset distinct lock preload update exclude first last reverse_order windows"
    " subquery union union_all except except_all intersect intersect_all with_cte recursive_ctes"
    " with_ties put_query_prefix"
)
MAX_STEPS = 2000
QUERY_MACROS = frozenset(_MACROS.split())
_ON_CHANGESET = lazy_pattern(
    r"(cast|validate|put|apply)\w*!?|\w*(change|changes|constraint|_unique|_lock)|add_error|merge"
)
_GIVES_RECORDS = lazy_pattern(r"(get|get_by|one|all|all_by|stream|insert|update|preload|reload)!?")
_TAKES_QUERY = lazy_pattern(r"subquery|exists|all|any|(union|except|intersect)(_all)?|as")
_TAKES_FIELDS = ("where", "or_where", "select", "order_by", "group_by", "distinct")
_NESTING = (ex.RecordOf, ex.ListOf, ex.TupleOf, ex.Either)


class Trace:
    """Of one statement."""

    def __init__(self) -> None:
        self.read: dict[Source, list[str]] = {}  # every table on the way, with its columns
        self.written: list[str] = []
        self.open_in: list[Symbol] = []  # the functions whose parameters hide a source
        self.seen: dict[Term, list[Source]] = {}
        self._bindings: dict[tuple[Unit, int], list[Source]] = {}

    def uses(self, targets: list[Source], access: str) -> tuple[Use, ...]:
        found = []
        for source in dict.fromkeys([*targets, *self.read]):
            own = access if source in targets else READ
            read, written = self.read.get(source, ()), self.written if own != READ else ()
            table, entity = (source, "") if isinstance(source, str) else ("", key_of(source))
            found.append(Use(own, table, "", entity, _distinct(read), _distinct(written)))
        return tuple(found)

    def note(self, sources: Iterable[Source], columns: Iterable[str] = ()) -> None:
        for source in sources:
            self.read.setdefault(source, []).extend(columns)

    def sources(self, term: Term) -> list[Source]:
        """What the value selects from, or is a record of."""
        if term and term not in self.seen and within(len(self.seen), MAX_STEPS, "parts of a query"):
            self.seen[term] = []
            self.seen[term] = list(dict.fromkeys(self._sources(term)))
        return self.seen.get(term, [])

    def records(self, term: Term) -> list[Source]:
        """The same for what an earlier statement gave, whose tables are not this one's."""
        earlier = Trace()
        earlier.seen, earlier.open_in = self.seen, self.open_in
        return earlier.sources(term)

    def preload(self, owners: list[Source], given: Term) -> None:
        for item in given.items():
            if is_atom(item):
                self.note(_across(item, owners, name_in(item)))
            for name in keys_of(item) if item.op is ex.RecordOf else ():
                self.note(found := _across(item, owners, name))
                self.preload(found, item.entry(name))

    def _sources(self, term: Term) -> Iterable[Source]:
        op, operands = term.op, term.operands
        if op in (ex.String, ex.Concat):
            return _table(term)
        if op is ex.New:
            self.written += keys_of(term)
        if op in (ex.ModuleRef, ex.Apply, ex.New, ex.Typed):
            named = operands[0] if op in (ex.New, ex.Typed) else term
            if (found := _schema(term, named.type)) or op is not ex.Typed:
                return found
        if op is ex.Call:
            return self._called(term)
        if op is ex.TupleOf and len(operands) == 2:  # `{"table", Schema}` or `{:ok, record}`
            return self.sources(operands[is_atom(operands[0])])
        if op in (ex.Spread, ex.Element) or (op is ex.Part and term.position == 1):
            return self.sources(operands[0])
        if op in (ex.RecordOf, ex.ListOf) or ex.is_special(term.expression, CLOSURE):
            return self._each(each for each in operands[:1] if each.op is not ex.Pair)
        earlier = term.tracer.step(term)
        if op is ex.Member and not earlier:
            return _across(term, Trace().sources(term.receiver), term.written)
        if op is ex.ParameterRef and not earlier:
            self.open_in.append(term.function)
        return self._each(earlier)

    def _each(self, terms: Iterable[Term]) -> list[Source]:
        return [source for term in terms for source in self.sources(term)]

    def _called(self, call: Term) -> list[Source]:
        name, first, second = call.written, call.argument(0), call.argument(1)
        if name in QUERY_MACROS and is_from(call, "Ecto.Query"):
            return self._query(call)
        if _ON_CHANGESET.fullmatch(name) and is_from(call, "Ecto.Changeset"):
            self.written += _changed_by(call)
            return self.sources(first)
        if name in ("assoc", "build_assoc") and (is_from(call, "Ecto") or not call.receiver):
            owners = self._bindings.get((first.unit, first.index)) or self.records(first)
            for step in words(second):
                if owners:
                    owners = _across(call, owners, step)
                else:
                    owners = _schema(call, associated_by_name(call.tracer, call.unit, step))
            return owners if words(second) else []
        if call.external in ("struct", "struct!", "hd", "List.first", "Ecto.put_meta"):
            return self.sources(first)
        if _GIVES_RECORDS.fullmatch(name) and call.receiver and _is_named_repo(call.receiver):
            return self.records(first)
        if call.symbol is None:
            return []
        # What a schema's own function makes of a parameter is one of its queries or changesets.
        home = call.receiver.type if call.receiver else type_around(owner_of(call))
        return self._each(call.tracer.step(call)) or _schema(call, home)

    def _query(self, call: Term) -> list[Source]:
        first, *rest = call.arguments or [call.at(f.NOTHING)]
        sources = self._bind(first) if _is_binding(first) else self.sources(first)
        self.note(sources)
        clauses = [(call.written, each) for each in rest]
        if call.written == "from":
            pairs = [part for each in rest if each.op is ex.RecordOf for part in each.parts]
            clauses = [(pair.name, pair.inner) for pair in pairs]
        for position, (keyword, given) in enumerate(clauses):
            is_first = position == (keyword == "join") and call.written != "from"
            if is_first and given.op is ex.ListOf and position < len(clauses) - 1:
                self._bindings.update({(call.unit, i.index): sources for i in given.parts[:1]})
            elif keyword.endswith("join") and _is_binding(given):
                self.note(self._bind(given))
            elif keyword == "preload":
                self.preload(sources, given)
            elif keyword == "update":
                self.written += updated_by(given)
            elif _TAKES_QUERY.fullmatch(keyword):
                self.note(self.sources(given))
            else:
                self.note(sources, _fields(keyword, given) if keyword in _TAKES_FIELDS else ())
                self._clause(given)
        return sources

    def _bind(self, binding: Term) -> list[Source]:
        """`u in User`, or `[u, p] in query`."""
        variable = binding.operands[0]
        sources = self.sources(binding.operands[1])
        first = variable.parts[:1] if variable.op is ex.ListOf else [variable]
        self._bindings.update({(binding.unit, each.index): sources for each in first if each})
        return sources

    def _clause(self, clause: Term) -> None:
        parts = [clause]
        for term in parts:
            inner = term.parts if term.op in _NESTING else []
            if term.op is ex.Member:
                self.note(self._bindings.get((term.unit, term.target.index), ()), [term.written])
            elif term.op in (ex.Pair, ex.Binary):
                inner = term.parts
            elif term.op is ex.Call and not term.receiver and term.written not in ("from", "as"):
                if _TAKES_QUERY.fullmatch(term.written):
                    self.note(self.sources(term.argument(0)))
                else:
                    inner = term.parts
            parts += inner if within(len(parts), MAX_STEPS, "parts of a query") else []


def updated_by(updates: Term) -> list[str]:
    """The columns of `set: [a: 1], inc: [b: 1]`."""
    return [name for kind in keys_of(updates) for name in _keys(updates.entry(kind))]


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, names)))


def _keys(term: Term) -> list[str]:
    return [] if term.is_call else keys_of(term)


def _fields(keyword: str, given: Term) -> list[str]:
    """Those named with no binding: `where: [name: x]`, `order_by: [desc: :name]`."""
    if keyword.endswith("where"):
        return _keys(given)
    values = [given.entry(key) for key in _keys(given)] if keyword == "order_by" else []
    return [name_in(each) for each in values or given.items() if is_atom(each)]


def _changed_by(call: Term) -> list[str]:
    if call.written == "cast":
        return words(call.argument(2))
    if call.written in ("put_change", "force_change", "update_change", "put_embed", "cast_embed"):
        return words(call.argument(1))
    return _keys(call.argument(1)) if call.written == "change" else []


def _is_binding(term: Term) -> bool:
    return ex.is_binary(term.expression, "in")


def _is_named_repo(receiver: Term) -> bool:
    module = receiver.type
    return (module.name if module else receiver.name or receiver.external).lower().endswith("repo")


def _schema(term: Term, module: Symbol | None) -> list[Source]:
    is_elixir = module is not None and module.unit.language.family == "elixir"
    return [module] if module and is_elixir and schema_of(term.tracer, module) else []


def _across(term: Term, owners: list[Source], name: str) -> list[Source]:
    ends = [associated(term.tracer, each, name) for each in owners if not isinstance(each, str)]
    return [source for end in ends for source in _schema(term, end)]


def _table(text: Term) -> list[Source]:
    """A common table expression is joined by its name too."""
    name = name_in(text)
    ctes = map(text.at, text.tracer.uses_in(text.unit).get("with_cte", ()))
    is_cte = any(name == name_in(each.argument(1)) for each in ctes)
    return [name] if name.isidentifier() and not is_cte else []
