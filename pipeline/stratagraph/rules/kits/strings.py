"""What the string functions of all languages come down to."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import count, product
from urllib.parse import quote

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import HOLE, OPEN
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import (
    Rules,
    Symbol,
    Term,
    TextRule,
    concatenated,
    first_strings,
    full_name,
    is_known,
    owner_of,
    type_around,
)
from stratagraph.rules.kits.urls import slashed

_PERCENT = lazy_pattern(
    r"%(?:\((?P<name>\w+)\)|(?P<number>\d+)\$)?[-+#0,]*\d*(?:\.\d+)?(?:\[(?P<index>\d+)\])?"
    r"(?P<verb>[a-zA-Z%])"
)
_BRACES = lazy_pattern(r"\{\{|\}\}|\{(?P<name>\w*)(?P<rest>[^{}]*)\}")
_JOINER = lazy_pattern(r"(?i)(?:combine|join|concat)_?(?:ur[il]|path)|(?:ur[il]|path)_?join")
# Alternatives with no group, and with one repeat each at most.
_ATOM = r"(?:\\.|\[(?:\\.|[^\\\[\]&|~]|&(?!&))+\]|[^\\*+?()\[\]{}|])"
_SIMPLE = lazy_pattern(rf"{_ATOM}+(?:[*+?]{_ATOM}*)?(?:\|{_ATOM}+(?:[*+?]{_ATOM}*)?)*")
MAX_SEARCHED = 1000
_MARKS = lazy_pattern(f"[{HOLE}{OPEN}]")


def function(rules: Rules, names: str, rule: TextRule, owners: str | None = None) -> None:
    """Adds a function or a method. `owners` are last names, as `String` in `String.join`."""

    def checked(call: Term) -> Iterable[str] | None:
        if call.symbol is not None:
            return None
        if owners is not None:
            owner = call.external.rpartition(".")[0] or call.receiver.written
            if re.split("[./]", owner)[-1] not in owners.split():
                return None
        return rule(call)

    rules.text_of_call(names)(checked)


def first_argument(call: Term) -> list[str]:
    return call.argument(0).texts()


def receiver(call: Term) -> list[str]:
    return call.receiver.texts()


def operands(call: Term) -> list[Term]:
    """A method's receiver, then its arguments."""
    return [call.receiver, *call.arguments]


def applied(change: Callable[..., str], terms: Sequence[Term]) -> list[str]:
    """`change` of each combination of the terms' strings."""
    return [change(*each) for each in first_strings(product(*[t.texts() for t in terms]))]


def replaced(text: str, old: str, new: str, times: int = -1) -> str:
    return text.replace(old, new, times) if old and is_known(old) else _vague(text)


def replaced_pattern(text: str, pattern: str, new: str) -> str:
    """Only a simple pattern is applied: running any of the project's could take for ever."""
    if not is_known(pattern) or not _SIMPLE.fullmatch(pattern) or len(text) > MAX_SEARCHED:
        return _vague(text)
    try:
        return re.sub(pattern, lambda _: new, text)
    except re.error:  # another language's syntax
        return _vague(text)


def _vague(text: str) -> str:
    return OPEN if OPEN in text else HOLE


def encoded(term: Term) -> list[str]:
    """One segment of a path or value of a query, so no caller can make a URL of it."""
    return [HOLE if _MARKS.search(text) else quote(text, safe="") for text in term.texts()]


def percent_format(template: Term, values: Sequence[Term], named: Term | None = None) -> list[str]:
    """`%s`, `%(name)s`, `%1$s` and `%[1]s`."""

    def fill(text: str) -> list[str]:
        following = count()

        def value(field: re.Match[str]) -> list[str]:
            if field["verb"] in "%n":
                return ["%" if field["verb"] == "%" else "\n"]
            if field["name"]:
                return named.entry(field["name"]).texts() if named else [HOLE]
            number = field["number"] or field["index"]
            texts = _texts_at(values, int(number) - 1 if number else next(following))
            return [f'"{each}"' for each in texts] if field["verb"] == "q" else texts

        return substituted(text, _PERCENT, value)

    return [filled for text in template.texts() for filled in fill(text)]


def brace_format(template: Term, values: Sequence[Term], call: Term) -> list[str]:
    """`{}`, `{0}` and `{name}`, which is a keyword of the call."""

    def fill(text: str) -> list[str]:
        following = count()

        def value(field: re.Match[str]) -> list[str]:
            name = field["name"]
            if name is None:
                return [field[0][0]]
            if field["rest"].startswith((".", "[")):
                return [HOLE]
            if name and not name.isdecimal():
                return call.argument(None, name).texts()
            return _texts_at(values, int(name) if name else next(following))

        return substituted(text, _BRACES, value)

    return [filled for text in template.texts() for filled in fill(text)]


def substituted(
    text: str, fields: re.Pattern[str], value: Callable[[re.Match[str]], list[str]]
) -> list[str]:
    parts, end = [], 0
    for field in fields.finditer(text):
        parts += [[text[end : field.start()]], value(field)]
        end = field.end()
    return concatenated([*parts, [text[end:]]])


def _texts_at(values: Sequence[Term], position: int) -> list[str]:
    return values[position].texts() if 0 <= position < len(values) else [HOLE]


def joined(separators: Sequence[str], values: Sequence[Term]) -> list[str]:
    """Of several values, or of the items of one list."""
    if len(values) == 1:
        lists = values[0].origins()
        if len(lists) != 1 or lists[0].op not in (ex.ListOf, ex.TupleOf) or not values[0].items():
            return [HOLE]
        added = [call.argument(0) for call in calls_on(lists[0], "append push add Add")]
        values = [*(v for item in lists[0].parts for v in _spread(item)), *added]
    parts = [part for value in values for part in (separators, value.texts())]
    return concatenated(parts[1:])


def _spread(item: Term) -> list[Term]:
    """`*parts` stands for all that the caller passes, and is open until a caller is followed."""
    if item.op is not ex.Spread:
        return [item]
    whole = item.inner
    return (whole.op is ex.ParameterRef and item.tracer.step(whole)) or [whole]


def calls_on(made: Term, names: str) -> list[Term]:
    """The calls of those methods on an object, in the file that makes it, in order."""
    uses = made.tracer.uses_in(made.unit)
    calls = map(made.at, sorted(i for name in names.split() for i in uses.get(name, ())))
    return [call for call in calls if call.is_call and _start(call, names).index == made.index]


def _start(call: Term, names: str) -> Term:
    """The local that a chain of those methods begins with."""
    while True:
        if call.op is ex.Typed and call.inner:
            call = call.inner
        elif call.op is ex.Call and call.written in names.split():
            call = call.receiver
        else:
            return call


def built(read: Term, types: str, appends: str) -> list[str] | None:
    """What a string builder holds where it is read. An append in a branch counts as made."""
    made = _start(read.receiver, appends)
    kind = made.operands[0] if made.op is ex.Typed else made
    if made.op not in (ex.New, ex.Typed) or kind.written not in types.split():
        return None
    owners = read.tracer.owners(read.unit)
    owner = owners.get(read.index, (f.FILE,))[0]
    start = made.argument(0)
    parts = [start.texts()] if start and start.op is not ex.Literal else []
    for call in calls_on(made, appends):
        if call.index < read.index and owners.get(call.index, (f.FILE,))[0] == owner:
            given = call.arguments
            if call.written == "AppendFormat":
                parts.append(brace_format(call.argument(0), given[1:], call))
            elif given:
                parts.append(given[0].texts())
            if call.written == "AppendLine":
                parts.append(["\n"])
    return concatenated(parts) if parts else [HOLE]


def url_joiner(call: Term) -> list[str] | None:
    """The project's own `CombineUri(params string[] parts)`, whose loop cannot be evaluated."""
    symbol = call.symbol if _JOINER.search(call.written) else None
    if symbol and symbol.parameters and symbol.parameters[-1].flags & f.VARIADIC:
        return applied(slashed, call.arguments)
    return None


def enum_name(term: Term) -> list[str] | None:
    """An enum's constant, where its text is its name."""
    symbol = term.symbol
    if symbol is None or symbol.kind != f.FIELD or symbol.form != "constant":
        return None
    owner = symbol.outer
    if owner is None or owner.form != "enum" or owner.unit.inside(owner.index, "toString"):
        return None
    return [symbol.name]


def type_name(of: Term, is_full: bool) -> list[str] | None:
    """Of `typeof(T)`, `T.class`, or the type of an object: `x.GetType()`, `x.getClass()`."""
    types: list[Symbol | None] = []
    for made in of.origins():
        if made.op is ex.Special and made.tag in ("typeof", "class"):
            types.append(made.operands[0].type)
        elif made.is_call and made.written in ("GetType", "getClass"):
            objects = made.receiver.origins() if made.receiver else []
            types += [o.type if o.op in (ex.New, ex.This) else None for o in objects]
            types += [] if objects else [type_around(owner_of(made))]
            # `this` is taken for its own class, unless that is abstract.
            types = [None if each and each.flags & f.ABSTRACT else each for each in types]
    names = [HOLE if t is None else full_name(t) if is_full else t.name for t in types]
    return names or None
