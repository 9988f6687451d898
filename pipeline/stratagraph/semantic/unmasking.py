"""Puts masked texts back where a finding uses them as names, so that masking costs no link.

`NEW_TOKEN = "auth.token.issued"` looks like a credential until something publishes to it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

import msgspec

from stratagraph.model.findings.base import HOLE, Finding
from stratagraph.model.findings.data import DataFinding
from stratagraph.model.findings.entries import Entry
from stratagraph.model.findings.http import Forward, Host, Operation, Request, Route
from stratagraph.model.findings.messages import MessageFinding
from stratagraph.model.findings.settings import SettingFinding
from stratagraph.model.patterns import lazy_pattern
from stratagraph.semantic.world import World
from stratagraph.syntax.marks import MARK
from stratagraph.syntax.secrets import mask_credentials

_ANY = lazy_pattern(r".*", re.S)
_NONE = lazy_pattern("(?!)")
# In SQL a number or a quoted text is a value.
_DATA_NAME = lazy_pattern(r"[^\W\d][\w.-]*")
_BASE_ADDRESS = lazy_pattern(r"(?:https?://|/)\S*|[a-z][a-z\d.-]*:\d+")
_HOST = lazy_pattern(r"[a-z\d.-]+(?::\d+)?")
# A key in a URL's path is one that a service has issued, and those are never plain words.
_PATH_WORDS = lazy_pattern(r"[a-z/_-]{1,40}")
_BEFORE_HOST = lazy_pattern(r"[^/]*//(?:[^/]*@)?[^/@]*")
_OUTSIDE = lazy_pattern(r"[^/]*//[^/]*\.[a-z]+(?::\d+)?/")  # where a path has no route to fit
_USER_INFO = lazy_pattern(r"[^/]*@")


def with_names(world: World, findings: Iterable[Finding]) -> Iterator[Finding]:
    """The findings with each mark replaced: by its text if that is a name, else by a HOLE."""
    for finding in findings:
        encoded = msgspec.json.encode(finding)
        if b"xmasked" in encoded.lower():
            yield _unmasked(world, finding)
        else:
            yield finding


def unmasked_key(world: World, key: str) -> str:
    """For a text that is only looked up, as a setting's name is. It must not be stored."""
    return MARK.sub(lambda mark: _text_of(world, mark, _ANY), key)


def _unmasked(world: World, finding: Finding) -> Finding:
    if isinstance(finding, Request):
        finding = msgspec.structs.replace(finding, url=_unmasked_url(world, finding.url))
    elif isinstance(finding, Forward):
        finding = msgspec.structs.replace(finding, target=_unmasked_url(world, finding.target))
    if isinstance(finding, (MessageFinding, Route, Operation, Host, Entry, SettingFinding)):
        name = _ANY
    else:
        name = _DATA_NAME if isinstance(finding, DataFinding) else _NONE

    def in_json(mark: re.Match[str]) -> str:
        return msgspec.json.encode(_name_of(world, mark, name)).decode()[1:-1]

    encoded = MARK.sub(in_json, msgspec.json.encode(finding).decode())
    return msgspec.json.decode(encoded, type=type(finding))


def _unmasked_url(world: World, url: str) -> str:
    def replaced(mark: re.Match[str]) -> str:
        before = url[: mark.start()]
        if "?" in before or _USER_INFO.match(url, mark.end()):
            return HOLE
        if not before:
            return _name_of(world, mark, _BASE_ADDRESS)
        if _BEFORE_HOST.fullmatch(before):
            return _name_of(world, mark, _HOST)
        return HOLE if _OUTSIDE.match(before) else _name_of(world, mark, _PATH_WORDS)

    return MARK.sub(replaced, url)


def _name_of(world: World, mark: re.Match[str], name: re.Pattern[str]) -> str:
    text = _text_of(world, mark, name)
    if text != HOLE:
        world.unmasked[mark[0]] = text
    return text


def _text_of(world: World, mark: re.Match[str], name: re.Pattern[str]) -> str:
    texts = world.masked_texts(mark["origin"])
    position = int(mark["position"])
    if position < len(texts) and name.fullmatch(texts[position]):
        return mask_credentials(texts[position])
    return HOLE
