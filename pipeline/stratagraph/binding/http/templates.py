"""Takes a route apart into the columns by which `fitting_routes.sql` matches paths to it."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from msgspec import Struct

from stratagraph.model.findings.base import HOLE, OPEN
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.rows import global_id, to_json

ANY_NUMBER = 1 << 16
# Kinds of segment, the most specific first.
LITERAL, MIXED, CONSTRAINED, PARAMETER, OPTIONAL, REST = range(6)

_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_SEGMENT = lazy_pattern(rf"/((?:{_BRACES}|[^/])*)")
_PARAMETER = lazy_pattern(f"({_BRACES})")
_PARTS = lazy_pattern(r"\{(\**)([^:=?]*)(.*)\}", re.S)
_NUMBER, _UUID = r"-?\d+", r"[0-9a-fA-F]{8}(?:-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}"
_NAMED_CONSTRAINTS = {  # in the syntax of RE2
    **dict.fromkeys(("int", "long", "min", "max", "range"), _NUMBER),
    **dict.fromkeys(("float", "double", "decimal"), r"-?[\d.,]+(?:[eE][-+]?\d+)?"),
    **dict.fromkeys(("guid", "uuid"), _UUID),
    "bool": "(?i:true|false)",
    "alpha": "[a-zA-Z]+",
    "slug": r"(?:[-\w]|[^\x00-\x7f])+",
}


class Segment(NamedTuple):
    kind: int
    text: str  # a literal's text, else a regular expression; "" takes anything


class Part(Struct, frozen=True):
    """What one segment of a path must be. With both fields empty, anything but empty."""

    literal: str
    pattern: str


class Template(NamedTuple):
    """A hole in a path is a parameter's value: it fits any parameter, and no literal."""

    name: str
    is_known: bool
    kinds: tuple[int, ...]  # of its segments
    form: int  # equal for routes that differ only in the names of parameters, or a final slash
    least: int  # segments that a path must have
    most: int
    takes_rest: bool
    has_words: bool
    all_words: tuple[str, ...]  # its literals in lower case, each once
    shape: int  # equal for routes with equal `least`, `most` and `literal_positions`
    # These three are about the segments before the first that may be left out.
    literal_positions: tuple[int, ...]  # counted from 1
    literal_words: tuple[str, ...]  # in lower case
    fixed: tuple[Part, ...]
    tail: str  # a regular expression for the rest of the path; "" takes anything

    def first_words(self) -> list[str]:
        """The literals before the first parameter."""
        numbered = enumerate(zip(self.literal_positions, self.literal_words, strict=True), 1)
        return [word for count, (position, word) in numbered if position == count]


@lru_cache(maxsize=4096)
def template_of(route: str, subtree: bool = False, ignores_case: bool = False) -> Template:
    route = route.replace(OPEN, HOLE)
    written = _SEGMENT.findall(route if route.startswith("/") else f"/{route}")
    segments = [_segment(each) for each in written if each] + [Segment(REST, "")] * subtree
    kinds = tuple([segment.kind for segment in segments])
    fixed = list(takewhile(lambda segment: segment.kind < OPTIONAL, segments))
    literals = {at: text.lower() for at, (kind, text) in enumerate(fixed, 1) if kind == LITERAL}
    least = sum(kind < OPTIONAL for kind in kinds)
    most = ANY_NUMBER if REST in kinds else len(kinds)
    return Template(
        name="/" + "/".join(_PARAMETER.sub(_bare, each) for each in written),
        is_known=HOLE not in route,
        kinds=kinds,
        form=global_id(to_json(segments)),
        least=least,
        most=most,
        takes_rest=REST in kinds,
        has_words=any(kind <= MIXED for kind in kinds),
        all_words=tuple(dict.fromkeys(text.lower() for kind, text in segments if kind == LITERAL)),
        shape=global_id(to_json([least, most, *literals])),
        literal_positions=tuple(literals),
        literal_words=tuple(literals.values()),
        fixed=tuple([_part(segment, ignores_case) for segment in fixed]),
        tail=_tail(segments[len(fixed) :], ignores_case),
    )


def _part(segment: Segment, ignores_case: bool) -> Part:
    if segment.kind == LITERAL:  # the join has compared it in lower case already
        return Part("" if ignores_case else segment.text, "")
    return Part("", "(?i)" * ignores_case + _pattern(segment) if segment.text else "")


def _tail(segments: list[Segment], ignores_case: bool) -> str:
    if segments in ([], [Segment(REST, "")]):
        return ""
    pieces = [f"(?:/{_pattern(each)}){'?' * (each.kind >= OPTIONAL)}" for each in segments]
    return "(?i)" * ignores_case + "".join(pieces)


def _pattern(segment: Segment) -> str:
    kind, text = segment
    anything = ".*" if kind == REST else "[^/]*"
    if kind == LITERAL:
        return re.escape(text)
    if not text:
        return anything if kind >= OPTIONAL else "[^/]+"
    return text if kind == MIXED else f"(?:{text}|{anything}{HOLE}{anything})"


def _parts(parameter: str) -> tuple[str, str, str]:
    """Its stars, its name, and what follows the name."""
    found = _PARTS.fullmatch(parameter)
    assert found is not None
    return found[1], found[2].strip(), found[3]


def _bare(parameter: re.Match[str]) -> str:
    stars, name, _ = _parts(parameter[0])
    return f"{{{stars[:1]}{name}}}"


def _segment(written: str) -> Segment:
    if "{" not in written and "*" not in written:
        return Segment(LITERAL, written)
    if written in ("*", "**"):
        return Segment(PARAMETER if written == "*" else REST, "")
    pieces = _PARAMETER.split(written)
    if len(pieces) != 3 or pieces[0] or pieces[2]:
        words = [re.escape(piece).replace(r"\*", ".*") for piece in pieces[::2]]
        if any(piece.startswith("{*") for piece in pieces[1::2]):
            return Segment(REST, ".*".join(words))
        # A hole may be any value, whatever the constraint.
        patterns = [_segment(piece).text or ".+" for piece in pieces[1::2]]
        values = [f"(?:{pattern}|.*{HOLE}.*)" for pattern in patterns]
        return Segment(MIXED, "".join(map("".join, zip(words, [*values, ""], strict=True))))
    stars, _, tail = _parts(pieces[1])
    is_optional = re.fullmatch(r"(?::\w+(?:\(.*\))?)*(?:\?|=.*)", tail) is not None
    constraint = re.sub(r"\?$|=[^)]*$", "", tail)[1:] if is_optional else tail[1:]
    if stars or constraint == "path":
        return Segment(REST, "")
    pattern = _constraint(constraint.strip())
    return Segment(OPTIONAL if is_optional else CONSTRAINED if constraint else PARAMETER, pattern)


def _constraint(written: str) -> str:
    if inner := re.fullmatch(r"regex\((.*)\)", written):
        return f"(?i:.*?(?:{inner[1].replace('{{', '{').replace('}}', '}')}).*)"
    if re.fullmatch(r"\w+(?:\([^)]*\))?(?::\w+(?:\([^)]*\))?)*", written):
        names = re.findall(r"(?:^|:)(\w+)", written)
        return next((_NAMED_CONSTRAINTS[n] for n in names if n in _NAMED_CONSTRAINTS), "")
    return written
