"""Server-sent events that have a name. One that has none is only a response."""

from __future__ import annotations

from collections.abc import Iterator
from operator import methodcaller

from stratagraph.model import expressions as ex
from stratagraph.model.findings.base import Finding
from stratagraph.model.findings.messages import Publish
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Term, is_known
from stratagraph.rules.kits.brokers import note_unknown_topic
from stratagraph.rules.kits.consumers import listeners, subscriptions
from stratagraph.rules.kits.selectors import in_callers, select

rules = Rules()

SYSTEM = "sse"
_BUILT_IN = ("open", "error", "message")
_EVENT_LINE = lazy_pattern(r"event: ?(?P<name>[^\r\n]+)\r?\n")
_NAME_AT = {"SSEvent": "0", "writeSSE": "0.event", "ServerSentEvent": "event"}


@rules.on_call("addEventListener")
def listened(call: Term) -> Iterator[Finding]:
    if call.argument(0).literal not in _BUILT_IN and "EventSource" in _made_of(call):
        for each in in_callers(call, "0"):
            names = [(name, "") for name in each.argument(0).texts() if _is_named(name)]
            yield from subscriptions(
                call.tracer, SYSTEM, names, listeners(each, [each.argument(1)])
            )


@rules.on_call(" ".join(_NAME_AT))
def sent(call: Term) -> Iterator[Publish]:
    return _published(call, _NAME_AT[call.written]) if call.written in _NAME_AT else iter(())


@rules.on_call("name event", owner=r".*(?:SseEmitter|ServerSentEvent|sse\.Event)\b.*")
def built(call: Term) -> Iterator[Publish]:
    return _published(call, "0")


@rules.on_call("write Write WriteAsync WriteString Fprint Fprintf")
def written(call: Term) -> Iterator[Publish]:
    for text in call.arguments[:2]:
        first = text.operands[0] if text.op in (ex.Concat, ex.Binary) and text.operands else text
        if first.constant.startswith("event:"):
            for each in call.supplied(methodcaller("at", text.index), _has_name):
                lines = map(_EVENT_LINE.match, each.at(text.index).texts())
                names = [line["name"] for line in lines if line and _is_named(line["name"])]
                yield from (Publish(SYSTEM, name, each.place) for name in names)


def _published(call: Term, selector: str) -> Iterator[Publish]:
    for each in in_callers(call, selector):
        names = [text for term in select(each, selector) for text in term.texts()]
        if not all(map(is_known, names)):
            note_unknown_topic(each, SYSTEM)
        yield from (Publish(SYSTEM, name, each.place) for name in names if _is_named(name))


def _made_of(call: Term) -> str:
    """The names of the receiver's type, and of what made it."""
    return " ".join([call.external, *(each.written for each in call.receiver.origins())])


def _has_name(text: str) -> bool:
    return is_known(text.partition("\n")[0])


def _is_named(name: str) -> bool:
    return bool(name) and is_known(name) and name not in _BUILT_IN and "%" not in name
