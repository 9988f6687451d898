"""The handlers of in-house buses: declared for a type, registered for one, or switching on it.

All are guesses, which the binder keeps where some bus carries that type or its kin.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import Place
from stratagraph.model.findings.messages import BUS, IN_PROCESS, Guess, Subscribe
from stratagraph.model.gaps import within
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import (
    Class,
    External,
    Instance,
    Library,
    Rules,
    Symbol,
    Term,
    Tracer,
    Unit,
    Value,
    Variable,
    bare_name,
    key_of,
)
from stratagraph.rules.kits.buses import base_names, publishing_calls, spellings, topic_of
from stratagraph.rules.kits.consumers import callbacks
from stratagraph.rules.kits.message_types import made_from, message_type
from stratagraph.semantic.types.values import is_open, substitute

_TAKES = lazy_pattern(r"_*(?:[Hh]andle|[Cc]onsume|[Rr]eceive|[Pp]rocess|[Oo]n)(?![a-z])")
_RUNS = lazy_pattern(r"(?i)(?:execute|run|invoke|accept|notify|__call__)_?(?:async)?")
_DECODES = lazy_pattern(
    r"(?i)isinstance|\w*(?:deseriali[sz]e|decode|unmarshal|parse)\w*|ToObject|(?:read|convert|treeTo)Value|fromJson"
)
_REGISTERS = "subscribe register on listen handle consume add"
_REGISTERING_VERBS = _REGISTERS.split()
_NOUNS = ("", "handler", "subscription", "subscriber", "consumer", "listener", "event", "to")
MAX_BASES = 200
_REGISTERING = frozenset(spellings(_REGISTERS, _NOUNS).split()) - {*spellings("add", ("",)).split()}


def add_in_house_buses(rules: Rules) -> None:
    publishing_calls(rules)
    rules.on_call(" ".join(sorted(_REGISTERING)))(_registered)
    rules.on_file(_handlers)


def method_taking(tracer: Tracer, owner: Symbol, name: str, kind: Value | None) -> Symbol | None:
    """The overload of that name for one type of message, which a parameter is or wraps."""
    resolver = tracer.world.resolver(owner.unit.language.family)
    methods = [
        each
        for each in (*owner.unit.inside(owner.index, name), *resolver.find_members(owner, name, 0))
        if each.kind == f.FUNCTION and each.outer and each.outer.form != "interface"
    ]
    for method in methods:
        bindings = resolver.receiver_bindings(resolver.own_instance(owner), method)
        for declared in resolver.parameter_types(method):
            if kind in [
                bindings.get(e, e) if isinstance(e, Variable) else e for e in _within(declared)
            ]:
                return method
    return methods[0] if len(set(methods)) == 1 else None


def handled(
    tracer: Tracer, owner: Symbol, library: Library, interfaces: str, methods: str
) -> Iterator[tuple[Value, Symbol]]:
    """Each message for which a class implements one of a library's interfaces, and its method."""
    if owner.form == "interface" or owner.flags & f.ABSTRACT:
        return
    for base, declaring in _all_bases(tracer, owner).items():
        if isinstance(base, External) and base.arguments and bare_name(base) in interfaces.split():
            kind = base.arguments[0]
            if kind and not is_open(kind) and library.has_name(tracer, declaring.unit, base.name):
                found = (method_taking(tracer, owner, name, kind) for name in methods.split())
                yield from ((kind, method) for method in found if method)


def _all_bases(tracer: Tracer, owner: Symbol) -> dict[Value | None, Symbol]:
    """Each with the type that names it. Unlike `ancestors`, it has `I<A>` beside `I<B>`."""
    resolver = tracer.world.resolver(owner.unit.language.family)
    found: dict[Value | None, Symbol] = {}
    below = [resolver.own_instance(resolver.parts(owner)[0])]
    for each in below:
        bindings = resolver.bind_arguments(each.symbol, each.arguments)
        for base in (substitute(base, bindings) for base in resolver.bases(each.symbol)):
            if base not in found and within(len(found), MAX_BASES, "base types"):
                found[base] = each.symbol
                below += [base] if isinstance(base, Instance) else []
    return found


def _within(kind: Value | None) -> Iterator[Value | None]:
    yield kind
    for argument in getattr(kind, "arguments", ()):
        yield from _within(argument)


def _handlers(tracer: Tracer, unit: Unit) -> Iterator[Subscribe]:
    switching: set[int] = set()
    for symbol in unit.symbols:
        if symbol.kind == f.FUNCTION:
            if symbol.parameters and _TAKES.match(symbol.name):
                switching.add(symbol.index)
            if symbol.annotations:
                for annotation in tracer.annotations(symbol, *_REGISTERING_VERBS):
                    if annotation.is_call:
                        yield from _decorated(annotation, symbol)
        elif symbol.bases and symbol.form != "interface" and not symbol.flags & f.ABSTRACT:
            yield from _declared(tracer, symbol)
    if switching:
        yield from _switched(tracer, unit, switching)


def _declared(tracer: Tracer, handler: Symbol) -> Iterator[Subscribe]:
    """`class H : IHandler<M>`, where the project's `IHandler<T>` has a method that takes a `T`."""
    resolver = tracer.world.resolver(handler.unit.language.family)
    ancestors = resolver.ancestors(resolver.parts(handler)[0])
    for base in _all_bases(tracer, handler) if any(a.arguments for a in ancestors) else ():
        generic = message_type(base)
        if not (generic and generic.arguments and (kind := message_type(generic.arguments[0]))):
            continue
        for method in generic.symbol.unit.children(generic.symbol.index):
            takes = _TAKES.match(method.name) or _RUNS.fullmatch(method.name)
            types = resolver.parameter_types(method) if takes else ()
            if any(Variable(generic.symbol, 0) in _within(each) for each in types):
                own = method_taking(tracer, handler, method.name, kind)
                if own is not None and own.outer is not generic.symbol:
                    yield from _subscribed(tracer, kind, tracer.place(own))


def _registered(call: Term) -> Iterator[Subscribe]:
    """`bus.subscribe(M, handler)`, `bus.Subscribe<M>(handler)`, `bus.Subscribe<M, H>()`."""
    given = [*call.type_arguments, *call.arguments]
    if not given or (function := call.symbol) is None or function.kind != f.FUNCTION:
        return
    if call.written.lower().startswith("subscribe"):
        yield from _for_callers(call, given[0].value)
    kind = named_type(given[0], is_type_argument=bool(call.type_arguments))
    if kind is None or (len(given) == 1 and not call.type_arguments):
        return
    handlers = [each for term in call.arguments for each in callbacks(term)]
    for term in () if handlers else given[1:]:
        if owner := message_type(term.value) or named_type(term):
            methods = owner.symbol.unit.children(owner.symbol.index)
            names = [each.name for each in methods if _TAKES.match(each.name)]
            handlers += filter(
                None, [method_taking(call.tracer, owner.symbol, n, kind) for n in names[:1]]
            )
    places = [call.tracer.place(each) for each in handlers]
    if not places and any(each.functions() for each in call.arguments):
        places = [call.place]
    for place in places:
        yield from _subscribed(call.tracer, kind, place)


def _for_callers(call: Term, given: Value | None) -> Iterator[Subscribe]:
    """In a generic helper, `Subscribe<T>(...)` is for the type that each of its callers states."""
    for each in _within(given.instance if isinstance(given, Class) else given):
        if isinstance(each, Variable) and each.symbol and each.symbol.kind == f.FUNCTION:
            for caller in call.tracer.callers(each.symbol):
                stated = caller.type_arguments[each.position :]
                is_rule = caller.written in _REGISTERING
                if stated and not is_rule and (kind := message_type(stated[0].value)):
                    yield from _subscribed(call.tracer, kind, caller.place)


def _decorated(annotation: Term, handler: Symbol) -> Iterator[Subscribe]:
    if annotation.symbol and (kind := named_type(annotation.argument(0))):
        yield from _subscribed(annotation.tracer, kind, annotation.tracer.place(handler))


def named_type(term: Term, is_type_argument: bool = False) -> Instance | None:
    """Of `M`, `typeof(M)`, `M.class` or `M.name`; in Go, of `M{}`."""
    if term.op is ex.Member and term.written in ("name", "Name", "__name__"):
        term = term.receiver
    if term.op is ex.Special and term.tag in ("typeof", "class"):
        return message_type(term.operands[0].value)
    is_empty = (
        term.op is ex.New and not term.parts and term.unit.language.traits.names_types_by_value
    )
    is_type = is_type_argument or is_empty or isinstance(term.value, Class)
    return message_type(term.value) if is_type else None


def _switched(tracer: Tracer, unit: Unit, functions: set[int]) -> Iterator[Subscribe]:
    """The types to which a handler narrows what it is given, or into which it decodes that."""
    expressions = unit.expressions
    decoding = [i for name, uses in unit.facts.uses.items() if _decodes(name) for i in uses]
    for index in sorted([*unit.facts.indexes(ex.Typed, ex.Narrowed), *decoding]):
        expression = expressions[index]
        op = type(expression)
        if type(expression) is ex.Typed or type(expression) is ex.Narrowed:
            source = expressions[expression.value]
            if type(source) is not ex.ParameterRef or source.function not in functions:
                continue
            named, inputs = (
                [tracer.term(unit, expression.type)],
                [tracer.term(unit, expression.value)],
            )
        elif op is ex.Call:
            if tracer.owners(unit).get(index, (f.FILE,))[0] not in functions:
                continue
            call = tracer.term(unit, index)
            named, inputs = call.type_arguments[:1] or call.arguments[-1:], made_from(call)
        else:
            continue
        for given in inputs:
            if (
                given.op is ex.ParameterRef
                and given.function.index in functions
                and _is_argument(given)
            ):
                terms = [
                    item
                    for each in named
                    for item in (each.items() if each.op is ex.TupleOf else [each])
                ]
                for kind in filter(
                    None, [named_type(each, is_type_argument=True) for each in terms]
                ):
                    if kind != given.value:
                        place = tracer.place(given.function)
                        yield from _subscribed(tracer, kind, place, systems=(BUS,))


@lru_cache(maxsize=16_384)
def _decodes(name: str) -> bool:
    return _DECODES.fullmatch(name) is not None


def _is_argument(parameter: Term) -> bool:
    function = parameter.function
    return not function.parameters[parameter.position].flags & f.RECEIVER


def _subscribed(
    tracer: Tracer, kind: Instance, place: Place, systems: tuple[str, ...] = (BUS, IN_PROCESS)
) -> Iterator[Subscribe]:
    for system in systems:
        guess = Guess("", base_names(tracer, kind) if system == BUS else ())
        yield Subscribe(system, topic_of(system, kind), place, "", key_of(kind.symbol), guess)
