"""Evaluates an expression to the set of strings that it may be."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import product
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from stratagraph.model import expressions as ex
from stratagraph.model.findings.base import HOLE, OPEN
from stratagraph.model.gaps import limited, within
from stratagraph.model.patterns import lazy_pattern
from stratagraph.semantic.units import Symbol
from stratagraph.semantic.values.dispatch import dispatched, overridden_for

if TYPE_CHECKING:
    from stratagraph.semantic.values.terms import Term

T = TypeVar("T")

MAX_STRINGS = 256
MAX_LENGTH = 250_000
CHARACTERS_PER_STEP = 512  # joined strings are kept while their file is evaluated
_NUMBER = lazy_pattern(rf"[\d{HOLE}{OPEN}]+")
_HOLES = lazy_pattern(f"{HOLE}{{2,}}")


class PossibleStrings(NamedTuple):
    strings: tuple[str, ...]
    open_in: tuple[Symbol, ...] = ()  # the functions whose parameters the OPEN marks stand for
    open_names: tuple[str, ...] = ()  # the names of those parameters, or of their entries


_Open = dict[Symbol | str, None]
_UNKNOWN = PossibleStrings((HOLE,))


def evaluate_texts(term: Term) -> PossibleStrings:
    memory, expression = term.tracer.memory, term.expression
    memory.spend(1)
    if type(expression) is ex.String:
        return PossibleStrings((expression.text,))
    known = memory.expressions  # lives as long as the reads that it stands for
    key = (PossibleStrings, term)
    # What is being evaluated, by a rule too, collects the functions that its parts leave open.
    around: _Open = known.get(OPEN, {})
    found: PossibleStrings | None = known.get(key)
    if found is None:
        known[key] = _UNKNOWN
        open_in: _Open = {}
        known[OPEN] = open_in
        try:
            strings = tuple(first_strings(dict.fromkeys(_strings(term, open_in))))
        finally:
            known[OPEN] = around
        functions = tuple([each for each in open_in if not isinstance(each, str)])
        names = tuple([each for each in open_in if isinstance(each, str)])
        found = known[key] = PossibleStrings(strings or (HOLE,), functions, names)
    if found.open_in:
        around.update(dict.fromkeys((*found.open_in, *found.open_names)))
    return found


def concatenated(parts: Iterable[Sequence[str]]) -> list[str]:
    """Every way of taking one string from each part, up to a limit."""
    return [_joined(choice) for choice in first_strings(product(*parts))]


def _joined(parts: Sequence[str]) -> str:
    text = "".join(parts)
    if not within(len(text), MAX_LENGTH, "characters in a string"):
        return HOLE
    # A long text is often built by appending, and a search for the pair is far quicker.
    return _HOLES.sub(HOLE, text) if HOLE + HOLE in text else text


def first_strings(values: Iterable[T]) -> list[T]:
    """As many of one string's values as are followed."""
    return limited(values, MAX_STRINGS, "values of one string")


def is_known(text: str) -> bool:
    return HOLE not in text and OPEN not in text


def _strings(term: Term, open_in: _Open) -> Iterable[str]:
    expression = term.expression
    if type(expression) is ex.Literal:
        traits, type_name = term.unit.language.traits, expression.type_name
        is_number = expression.text.isdecimal() and type_name not in traits.opaque_literals
        return (expression.text,) if is_number or type_name in traits.text_literals else ()
    for rule in term.tracer.rules.texts_for(term):
        if (strings := rule(term)) is not None:
            return strings
    op = type(expression)
    if op is ex.Concat or ex.is_binary(expression, "+"):
        parts = term.operands
        strings = concatenated([part.texts() for part in parts])
        term.tracer.memory.spend(sum(map(len, strings)) // CHARACTERS_PER_STEP)
        is_sum = op is ex.Binary and any(part.op is ex.Literal for part in parts)
        return [HOLE if is_sum and _NUMBER.fullmatch(text) else text for text in strings]
    sources = overridden_for(term) or term.tracer.step(term)
    earlier = [e for e in sources if not ex.is_literal(e.expression, "null")]
    if not earlier and op in (ex.Member, ex.ParameterRef):
        # An entry of an options object that is itself a parameter is as open as that is.
        for made in term.receiver.open_objects() if op is ex.Member else [term]:
            function = made.parameter[0] if made.parameter else None
            is_followed = any(frame.function is function for frame in made.frames)
            if function and term.tracer.name_of(function) and not is_followed:
                open_in[function] = None
                open_in[term.name] = None
                return (OPEN,)
    if not earlier and op is ex.Call:
        earlier = dispatched(term)
    return [text for each in earlier for text in each.texts()]
