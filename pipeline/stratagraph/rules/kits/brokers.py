"""What a call of a message broker's client publishes, subscribes to or binds."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import product

from msgspec.structs import replace

from stratagraph.model import expressions as ex
from stratagraph.model.findings.base import HOLE, Finding
from stratagraph.model.findings.messages import (
    PUBSUB,
    RABBITMQ,
    UNNAMED,
    Binding,
    Exchange,
    Publish,
)
from stratagraph.model.gaps import note_gap
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Term, is_known
from stratagraph.rules.kits.buses import typed_publishes
from stratagraph.rules.kits.consumers import Listener, listeners, subscriptions
from stratagraph.rules.kits.message_types import carried_type
from stratagraph.rules.kits.route_tables import Row, keys_in, rows
from stratagraph.rules.kits.selectors import (
    Selector,
    in_callers,
    listed,
    made_by,
    select,
    strings,
    texts_of,
    together,
)

_DECLARES = (
    "queue_declare declare_queue get_queue assertQueue queueDeclare QueueDeclare QueueDeclareAsync"
)
# Between words, for any one word, and for all the rest.
_WILDCARDS = {"nats": (".", "*", ">"), "mqtt": ("/", "+", "#"), "amqp": (".", "*", "#")}
_DEFAULT_EXCHANGE = ("default_exchange", "Empty")
_EXCHANGE_TYPE = lazy_pattern("direct|topic|fanout|headers")


def publish(
    call: Term, system: str, topic: Selector, message: Selector = "", exchange: Selector = ""
) -> Iterator[Publish]:
    payloads = select(call, message)
    if typed := list(typed_publishes(call, select(call, topic), payloads)):
        # Whoever subscribes to the type's name with the broker's own client gets it too.
        yield from typed if exchange else (replace(each, carriers=(system,)) for each in typed)
        return
    for each in in_callers(call, topic, exchange):
        carried = next(filter(None, map(carried_type, select(each, message))), None)
        for name, target in _asked_for(each, list(_routes(each, topic, exchange))):
            if target or name.strip(HOLE):
                yield Publish(system, short_name(system, name), each.place, target, carried)
            elif name:
                note_unknown_topic(each, system)


def note_unknown_topic(call: Term, system: str) -> None:
    if not call.place.is_test:
        note_gap(f"a message is sent over {system} to a topic whose name is not known")


def _asked_for(call: Term, routes: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Of all the queues that `getQueue(name).add(...)` can give, the one of that name."""
    getters = [call.receiver] if len(routes) > 1 else []
    for each in getters:
        if not each.is_call:
            getters += [earlier for earlier in call.tracer.step(each) if earlier not in getters]
    asked = [text for each in getters if each.is_call for text in each.argument(0).texts()]
    named = [route for route in routes if route[0] in asked]
    return named if named and all(map(is_known, asked)) else routes


def subscribe(
    call: Term, system: str, topic: Selector, handler: Selector = ""
) -> Iterator[Finding]:
    for each in in_callers(call, topic, lambda inner: _passed_on(select(inner, handler))):
        table = rows(each)
        if len(table) > 1 and any(table[0].term(h) != h for h in select(each, handler)):
            yield from _by_rows(each, table, system, topic, handler)
        elif found := [source for term in select(each, topic) for source in sources(system, term)]:
            takers = listeners(each, select(each, handler))
            yield from subscriptions(call.tracer, system, found, takers)


def _by_rows(
    call: Term, table: list[Row], system: str, topic: Selector, handler: Selector
) -> Iterator[Finding]:
    """A loop over names and their handlers."""
    for row in table:
        names = [name for term in select(call, topic) for name in row.paths(term)]
        found = [(short_name(system, name), name_pattern(system, name)) for name in names]
        takers = listeners(call, list(map(row.term, select(call, handler))))
        yield from subscriptions(call.tracer, system, found, takers)


def bind(
    call: Term,
    system: str,
    queue: Selector,
    key: Selector,
    exchange: Selector = "",
    feeds_exchange: bool = False,
) -> Iterator[Binding]:
    for each in in_callers(call, queue, key, exchange):
        asking: list[Listener | None] = [*listeners(each, [])] if each.frames else [None]
        queues = [name for term in select(each, queue) for name, _ in sources(system, term)]
        routes = list(_routes(each, key, exchange, default_key=""))
        # Several queues and several keys are those of a client that is set up in many places.
        named = _declared_name(queue)
        pairs = together(each, named, key) if len(queues) > 1 and len(routes) > 1 else []
        for text, source in routes:
            own = [name for name in queues if (name, text) in pairs]
            for name, who in product(own or queues, asking):
                asker = (who.path, who.place, who.is_callback) if who else ()
                yield Binding(
                    system, name, short_name(system, text), source, feeds_exchange, *asker
                )


def _declared_name(queue: Selector) -> Selector:
    """A queue's name, or the name in the call that declared it."""

    def name(call: Term) -> list[Term]:
        given = select(call, queue)
        makers = [maker for term in given for maker in made_by(term, _DECLARES)]
        return [each for maker in makers for each in select(maker, "queue name 0")] or given

    return name


def short_name(system: str, name: str) -> str:
    """Without the project, the account or the host that a cloud's full name starts with."""
    if system in ("sqs", "sns"):
        return re.split("[/:]", name.rstrip("/"))[-1]
    return name.rpartition("/")[2] if system == PUBSUB else name


def name_pattern(system: str, name: str) -> str:
    """The regular expression for a name with that broker's wildcards. Empty if it has none."""
    if system == "redis" and re.search(r"[*?]", name):
        return re.escape(name).replace(r"\*", ".*").replace(r"\?", ".")
    if system == "asynq" and name.endswith(":"):  # its handlers are chosen by prefix
        return f"{re.escape(name)}.*"
    if system not in _WILDCARDS:
        return ""
    separator, one, rest = _WILDCARDS[system]
    words = re.sub(r"^\$share/[^/]+/", "", name).split(separator)
    if one not in words and words[-1] != rest:
        return ""
    between = re.escape(separator)
    pattern = between.join(f"[^{separator}]+" if w == one else re.escape(w) for w in words)
    if words[-1] != rest:
        return pattern
    start = pattern.removesuffix(re.escape(rest))
    # NATS's `>` needs a word more, and the others' `#` does not.
    return (
        f"{start}.+" if rest == ">" or not start else f"{start.removesuffix(between)}({between}.*)?"
    )


def _regular_expressions(term: Term) -> list[str]:
    """The patterns of a term that is a compiled regular expression."""
    found: list[str] = []
    for made in term.origins():
        if ex.is_literal(made.expression, "RegExp"):
            source = made.constant
            found.append(source if source.startswith("^") else f".*{source}")
            found[-1] += "" if source.endswith(("$", ".*")) else ".*"
        elif made.is_call and made.written in ("compile", "RegExp") and made.symbol is None:
            found += made.argument(0).texts()
    return found


def sources(system: str, term: Term) -> Iterator[tuple[str, str]]:
    """Names and their patterns. A queue with no name is known by where it is declared."""
    for item in listed(term):
        if patterns := _regular_expressions(item):
            yield from ((pattern, pattern) for pattern in patterns)
            continue
        if keys := keys_in(item, texts_of):
            yield from ((key, name_pattern(system, key)) for key in keys)
            continue
        declared = made_by(item, _DECLARES) if system == RABBITMQ else []
        for origin in declared or [item]:
            for name in (strings(origin, "queue name 0") or [""]) if declared else texts_of(item):
                if system == RABBITMQ and not name.strip(HOLE):
                    yield f"{UNNAMED}{origin.unit.path}#{origin.index if declared else ''}", ""
                elif system == "kafka" and name.startswith("^"):
                    yield name, f"{name}.*"
                else:
                    yield short_name(system, name), name_pattern(system, name)


def _routes(
    call: Term, key: Selector, exchange: Selector, default_key: str | None = None
) -> Iterable[tuple[str, ...]]:
    """Keys, each with its exchange. The default exchange's name is empty."""
    given = [made for each in select(call, exchange) for made in each.origins()]
    if not exchange or (given and all(each.written in _DEFAULT_EXCHANGE for each in given)):
        targets = [""]
    elif given and select(call, key):
        return together(call, key, exchange)
    else:
        targets = strings(call, exchange) or [HOLE]
    return product(strings(call, key) or ([] if default_key is None else [default_key]), targets)


def _passed_on(handlers: list[Term]) -> list[Term]:
    return [made for each in handlers for made in each.origins() if made.op is ex.ParameterRef]


def exchanges(call: Term, name: Selector, kind: Selector) -> Iterator[Exchange]:
    for each in in_callers(call, name, kind):
        given = [made for term in select(each, kind) for made in term.origins()]
        words = [word for made in given for word in (*made.texts(), made.written)]
        found = _EXCHANGE_TYPE.search(" ".join(words).lower())
        for exchange in strings(each, name) if found or not given else ():
            yield Exchange(exchange, found[0] if found else "direct")
