"""The keys of message findings. A topic is bound with all who use it, and so is an exchange."""

from __future__ import annotations

import re

from stratagraph.binding.domain import Keys, shown
from stratagraph.model.findings.base import Place
from stratagraph.model.findings.messages import (
    Binding,
    Exchange,
    MessageFinding,
    Publish,
    Relay,
    Subscribe,
)
from stratagraph.model.patterns import lazy_pattern

_ANY_TOPIC = "any topic"
_FIRST_WORD = lazy_pattern(r"((?:\w|\\-)+)\\\.(?![?*{])")  # of a regular expression


def keys_of(finding: MessageFinding) -> Keys:
    if isinstance(finding, Exchange):
        return Keys([_exchange_key(finding.name)])
    ties, wants = [], []
    if isinstance(finding, Binding):
        names, exchanges = [finding.queue, finding.key], [finding.exchange]
        if finding.feeds_exchange:
            exchanges.append(finding.queue)
        if not finding.exchange and (finding.feeds_exchange or re.search("[*#]", finding.key)):
            wants.append(_ANY_TOPIC)
    elif isinstance(finding, Relay):
        names, exchanges = [finding.topic, finding.to_topic or finding.topic], [finding.to_exchange]
        if finding.pattern:
            wants.append(_fitting(finding.pattern))
    elif isinstance(finding, Publish):
        names, exchanges = [finding.topic, *finding.also], [finding.exchange]
        ties.append(publisher_key(finding.publisher))
    else:
        assert isinstance(finding, Subscribe)
        names, exchanges = [finding.topic], []
        if finding.pattern:
            wants.append(_fitting(finding.pattern))
    if isinstance(finding, Publish | Subscribe) and finding.guess:
        ties += [f"base {base}" for base in finding.guess.bases]
        if finding.guess.bus:
            ties.append(f"bus {finding.guess.bus}")
    ties += [*map(topic_key, names), *map(_exchange_key, filter(None, exchanges))]
    return Keys(ties, [_ANY_TOPIC, *(_starting(name.partition(".")[0]) for name in names)], wants)


def topic_key(name: str) -> str:
    """Queues have these keys too, since a message can be sent straight to one."""
    return f"topic {shown(name)}"


def publisher_key(publisher: Place) -> str:
    """One edge lists all the topics that lead from a function to a subscriber."""
    return f"publisher {publisher.key}"


def _exchange_key(name: str) -> str:
    return f"exchange {name}"


def _fitting(pattern: str) -> str:
    """A key that every topic offers that may fit the pattern."""
    first = None if "|" in pattern else _FIRST_WORD.match(pattern)
    return _starting(first[1].replace("\\", "")) if first else _ANY_TOPIC


def _starting(word: str) -> str:
    return f"topics starting {word}"
