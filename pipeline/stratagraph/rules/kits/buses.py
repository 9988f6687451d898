"""In-house buses and mediators, which route a message by its type.

A bus is proven where a message's type gives a broker its key. Else it is guessed, from a call that
takes messages of any type, and the binder keeps the guess only if a handler takes one of them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.messages import BUS, IN_PROCESS, Guess, Publish
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import (
    External,
    Instance,
    Rules,
    Term,
    Tracer,
    Value,
    Variable,
    bare_name,
    full_name,
    imported_by,
    key_of,
)
from stratagraph.rules.kits.message_types import Supply, bases_of, made_from, message_type, supplies
from stratagraph.semantic.types.overloads import pair_arguments

PROVEN = ""  # in place of a guessed bus's name

_BROADCASTS = "publish emit raise fire broadcast post produce enqueue"
_DISPATCHES = "send dispatch"
_NOUNS = ("", "event", "events", "message", "command", "query")
_TYPE_OF = ("GetType", "getClass", "type", "TypeOf", "__class__", "constructor")
_ADDRESS = lazy_pattern("(?i)topic|queue|channel|subject|routing|destination|stream|entity_?path")
_ANY = ("", "object", "any", "unknown")


def publishing_calls(rules: Rules) -> None:
    for verbs, system in ((_BROADCASTS, BUS), (_DISPATCHES, IN_PROCESS)):

        def rule(call: Term, system: str = system) -> Iterator[Publish]:
            return _guessed(call, system)

        rules.on_call(spellings(verbs, _NOUNS))(rule)


def typed_publishes(call: Term, keys: list[Term], payloads: list[Term]) -> Iterator[Publish]:
    """Of a broker's call whose key is the name of a message's type, or is asked of the message."""
    sent = [part for each in payloads for part in made_from(each, into_members=False)]
    return publishes_by_type(call, [message for key in keys for message in _named_by(key, sent)])


def publishes_by_type(call: Term, messages: list[Term]) -> Iterator[Publish]:
    for message in dict.fromkeys(messages):
        is_open = all(not made.is_call for made in message.origins())
        bases = (is_open and _open_bases(call, message.value)) or frozenset()
        found = supplies(call, message, bases)
        yield from (sent_by_type(supply, BUS, PROVEN, bases) for supply in found)


def sent_by_type(
    supply: Supply,
    system: str,
    bus: str | None = None,
    bases: frozenset[str] = frozenset(),
    reaches_bases: bool = False,
) -> Publish:
    call, kind = supply
    above = bases_of(call.tracer, kind) if reaches_bases else []
    return Publish(
        system,
        topic_of(system, kind),
        call.place,
        message=key_of(kind.symbol) if isinstance(kind, Instance) else None,
        also=tuple(topic_of(system, each) for each in above),
        guess=None if bus is None else Guess(bus, tuple(sorted(bases))),
    )


def topic_of(system: str, kind: Value | None) -> str:
    """Within a process a type is itself; between services each may have a copy of that name."""
    if system == BUS or not isinstance(kind, Instance):
        return bare_name(kind)
    if system != IN_PROCESS:
        return full_name(kind.symbol)
    arguments = ",".join(topic_of(system, each) for each in kind.arguments)
    return key_of(kind.symbol) + (f"<{arguments}>" if arguments else "")


def base_names(tracer: Tracer, kind: Instance | External) -> tuple[str, ...]:
    return tuple(bare_name(each) for each in bases_of(tracer, kind))


def spellings(verbs: str, nouns: tuple[str, ...]) -> str:
    """Each verb with each noun, in snake, camel and Pascal case, with and without `async`."""
    names = []
    for words in ([v, n, end] for v in verbs.split() for n in nouns for end in ("", "async")):
        pascal = "".join(map(str.capitalize, words))
        names += ["_".join(filter(None, words)), pascal, pascal[0].lower() + pascal[1:]]
    return " ".join(dict.fromkeys(names))


def _named_by(key: Term, sent: list[Term]) -> Iterator[Term]:
    if all(re.search(r"\w", text) for text in key.texts()):
        return
    for part in made_from(key):
        if part.op in (ex.Call, ex.Member) and part.written in _TYPE_OF:
            message = part.argument(0) or part.receiver
            if not any(made.op is ex.This for made in message.origins()):
                yield message
        elif part.op is ex.Special and part.tag == "typeof":
            variable = part.operands[0].value
            named = getattr(variable, "instance", None)
            yield from (
                each for each in sent if isinstance(named, Variable) and each.value == named
            )


def _guessed(call: Term, system: str) -> Iterator[Publish]:
    if (run := call.tracer.function_run_by(call)) is not None:
        function = run[1]
        types = call.resolver.parameter_types(function)
        pairs = pair_arguments(call.resolver, *run, call.unit, call.unit.call_at(call.index)) or ()
        if any(
            _ADDRESS.search(function.parameters[at].name) and _is_own_name(call.at(each))
            for at, each in pairs
        ):
            return  # a wrapper around a broker: the name routes the message, and not its type
        bus, given = key_of(function), [(call.at(each), types[at]) for at, each in pairs]
    elif _is_packaged_here(call):
        bus, given = call.external, [(each, None) for each in call.arguments]
    else:
        return
    is_plain = run is None or call.written.lower().startswith("publish")
    for argument, declared in given:
        bases = _open_bases(call, declared)
        if bases is None or not (is_plain or _may_be_message(argument, bases)):
            continue
        found = [each for each in supplies(call, argument, bases) if message_type(each.type)]
        for supply in found:
            shared = bases or frozenset(_own_bases(call.tracer, supply.type)[-1:])
            yield sent_by_type(supply, system, bus, shared)
        if found:
            return


def _is_own_name(argument: Term) -> bool:
    """Whether it is a text, and not one that is made from a type."""
    if message_type(argument.value) or ex.is_literal(argument.expression, "null"):
        return False
    if argument.literal == "":
        return False
    return not any(part.written in (*_TYPE_OF, "nameof") for part in made_from(argument))


def _open_bases(call: Term, declared: Value | None) -> frozenset[str] | None:
    """The base type that a parameter asks of messages, if any. None: it takes no messages."""
    if isinstance(declared, Variable):
        declared = call.resolver.bound(declared)
    name = bare_name(declared)
    if isinstance(declared, Instance) and message_type(declared):
        return frozenset([name])
    return frozenset() if name.lower() in _ANY else None


def _may_be_message(argument: Term, bases: frozenset[str]) -> bool:
    """Most calls with such names pass nothing that is worth a search."""
    if isinstance(argument.value, Variable):
        return True
    is_choice = argument.op in (ex.Either, ex.Typed, ex.ListOf)
    kinds = [message_type(each.value) for each in (argument.items() if is_choice else [argument])]
    return any(
        kind.symbol.name not in bases
        or kind.symbol.form == "interface"
        or kind.symbol.flags & f.ABSTRACT
        for kind in kinds
        if kind
    )


def _own_bases(tracer: Tracer, kind: Instance | External) -> list[str]:
    return [bare_name(each) for each in bases_of(tracer, kind) if message_type(each)]


def _is_packaged_here(call: Term) -> bool:
    """A bus whose source is in the repository, though its users take it as a built package."""
    family = call.unit.language.family
    if not call.unit.language.traits.has_wildcard_imports or not (
        owner := call.external.rpartition(".")[0]
    ):
        return False
    namespace, _, name = owner.rpartition(".")
    opened = [namespace] if namespace else imported_by(call.tracer, call.unit)
    return any(call.tracer.world.is_published(family, each, name) for each in opened)
