"""Tells the objects that a library made from data: a response's body, a row, a parsed file."""

from __future__ import annotations

from stratagraph.model import expressions as ex
from stratagraph.model.patterns import lazy_pattern
from stratagraph.semantic.types.values import External
from stratagraph.semantic.units import Symbol
from stratagraph.semantic.values.terms import Term

MAX_DEPTH = 8
# These give back an object that the project's own code has made or set up.
_CONTAINER = lazy_pattern(
    r"(?i)get(?:Required|Keyed)*(?:Service|Bean|Instance|Object)|inject|resolve|Depends|use\w+"
    r"|bind|\w*copy|clone|new|default"
)
_PARTS = (ex.Member, ex.Element, ex.Subscript, ex.Part)


def is_foreign(made: Term, kind: Symbol | None, depth: int = 0) -> bool:
    """Whether an object of that type, or the one that it is a part of, is a library's work."""
    if depth > MAX_DEPTH or not (made.op is ex.Call or made.op in _PARTS):
        return False
    if made.op is ex.Call and type(made.resolver.target(made.unit, made.index)) is External:
        # `require(settings)` and `container.get(Settings)` are handed what they give back.
        is_handed = not made.receiver.is_call and [e.type for e in made.arguments] == [kind]
        return not is_handed and not _CONTAINER.fullmatch(made.written)
    if made.op is ex.Call and made.tracer.entering(made) and not made.receiver:
        return False
    whole = made.receiver if made.op is ex.Call else made.operands[0]
    origins = whole.origins() if whole else []
    return bool(origins) and all(is_foreign(each, kind, depth + 1) for each in origins)
