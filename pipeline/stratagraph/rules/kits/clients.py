"""What all HTTP clients share: finding the sender, the verb and the base address of a call."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import NamedTuple

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import HOLE, OPEN, Place
from stratagraph.model.findings.http import PREPARED, Request
from stratagraph.model.gaps import limited, within
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Symbol, Term, Tracer, Unit, is_known, owner_of
from stratagraph.rules.kits.urls import appended, origin_of, stands_alone, without_templates
from stratagraph.rules.model import ANY, VERBS
from stratagraph.semantic.values.dispatch import is_own_call
from stratagraph.semantic.values.subclasses import subclass_of

LOWER_VERBS = "get post put patch delete head options"
MAX_STEPS = 200
MAX_BASES = 32  # callers that are asked for no more than a base address
_PATH_NAME = lazy_pattern(r"(?i).*(path|endpoint|route|resource|suffix|ur[il])")
_KEY_NAME = lazy_pattern(r"(?i).*(ids?|name|key|slug|code|number|query|params)")
_CHOICE = lazy_pattern(r"(?i)method|verb|type")
_NO_NETWORK = lazy_pattern(r"(?:data|blob|about|file|mailto|javascript):(?!\d)")
_PUBLIC = lazy_pattern(r"https://[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}(?:/|$)")
_JOINED = (ex.Concat, ex.Binary, ex.Typed, ex.New)
_PLAIN = (ex.RecordOf, ex.Literal, ex.DefinitionRef, ex.String, ex.Concat)
_VERB = lazy_pattern(rf"(?i)(?:Method|Http|Map)?({'|'.join(sorted(VERBS))})")


class Client(NamedTuple):
    """Each function is given the call, in the context of one way of reaching it."""

    name: str
    url: Callable[[Term], list[Term]]
    verbs: Callable[[Term], list[str]]
    bases: Callable[[Term], list[str]] = lambda _: [""]
    join: Callable[[str, str], str] = appended
    is_generated: bool = False


def sent(call: Term, client: Client) -> Iterator[Request]:
    """The requests of a library's call: its function's own, or those of a wrapper's callers."""
    if not client.url(call):
        return
    reached = [(call, call)] if client.is_generated else _reached(call, call, client)
    for whole, sender in reached:
        urls = [text for term in client.url(whole) for text in term.texts()] or [HOLE]
        bases = [""] if all(map(stands_alone, urls)) else client.bases(whole)
        via = "generated" if client.is_generated else "wrapper" if sender.frames else "direct"
        via = PREPARED if _is_only_prepared(sender) else via
        for methods, texts in _paired(_as_asked(client.verbs(whole), sender), urls):
            joined = [client.join(base, url) for base, url in product(bases, texts)]
            yield from requests(methods, joined, client.name, sender.place, via)


def _is_only_prepared(sender: Term) -> bool:
    """`resource("/a")` returns `{get() {}, post() {}}`, of which its caller may use any or none."""
    followed = [frame.function for frame in sender.frames]
    calls = [sender.tracer.term(frame.unit, frame.call) for frame in sender.frames]
    for method in map(owner_of, [*calls[1:], sender] if calls else []):
        if method and method.form == "method" and method.outer in followed:
            return method not in followed
    return False


def _as_asked(verbs: list[str], sender: Term) -> list[str]:
    """A wrapper that branches on a verb sends only the one that its caller names."""
    for frame in reversed(sender.frames):
        named = _verbs_named(sender.tracer.term(frame.unit, frame.call))
        if len(named) == 1 and _is_told_the_verb(frame.function, sender):
            return list(named) if named & {*verbs} or ANY in verbs else []
    return verbs


def _verbs_named(call: Term) -> set[str]:
    """By its arguments and their entries: `"POST"`, `{method: "POST"}`, `ApiType.POST`."""
    parts, named = call.parts, set()
    for part in parts:
        made = part.inner if part.op in (ex.Pair, ex.Typed) else part
        if made.op in (ex.RecordOf, ex.New) and within(len(parts), MAX_STEPS, "parts of a request"):
            parts += [each for each in made.parts if _CHOICE.search(_keyword(each))]
        elif made.op is ex.String or (
            made.op is ex.Member and _CHOICE.search(made.receiver.written)
        ):
            found = _VERB.fullmatch(made.written or made.constant)
            named |= {found[1].upper()} if found else set()
    return named


def _keyword(part: Term) -> str:
    return str(part.name) if part.op is ex.Pair else ""


def _is_told_the_verb(wrapper: Symbol, call: Term) -> bool:
    """It has a parameter that is named for one, or that is an object of the project's."""
    return any(
        _CHOICE.search(each.name) or call.tracer.term(wrapper.unit, each.type).type
        for each in wrapper.parameters
    )


def _paired(verbs: list[str], urls: list[str]) -> list[tuple[list[str], list[str]]]:
    """Where both vary, one condition chooses both: `id ? "PUT" : "POST"`, `id ? one : all`."""
    verbs = list(dict.fromkeys(verbs))
    by_path: dict[str, list[str]] = {}
    for url in urls:
        by_path.setdefault(_without_query(url)[len(origin_of(url)) :], []).append(url)
    if len(verbs) <= 1 or len(by_path) == 1:
        return [(verbs, urls)]
    if len(verbs) != len(by_path):
        return [([ANY], urls)]
    return [([verb], each) for verb, each in zip(verbs, by_path.values(), strict=True)]


def requests(
    verbs: Iterable[str], urls: Iterable[str], client: str, sender: Place, via: str
) -> Iterator[Request]:
    paths = dict.fromkeys(_without_query(without_templates(u)).replace(OPEN, HOLE) for u in urls)
    # Where a base is given or else is a public host, the one that is given stands for that host.
    public = {HOLE + path[len(origin_of(path)) :] for path in paths if _PUBLIC.match(path)}
    # An empty URL is what a variable held before it was given its value.
    known = [path for path in paths if path.strip(HOLE)] or [HOLE]
    for verb, url in product(dict.fromkeys(verbs), known):
        if not _NO_NETWORK.match(url) and url not in public:
            yield Request(verb, url, client, sender, via)


def _reached(call: Term, sender: Term, client: Client) -> list[tuple[Term, Term]]:
    """The call with its callers' arguments filled in, and as its sender reaches it."""
    if described := _describing_callers(call, client):
        return [reached for each in described for reached in _reached(each, each, client)]
    found = [call.tracer.texts(term) for term in client.url(call)]
    urls = [url for texts in found for url in map(_without_query, texts.strings) if OPEN in url]
    names = [name for texts in found for name in texts.open_names]
    lacks_base = any(OPEN in origin_of(url) and _has_path(url) for url in urls)
    lacks_path = any(_lacks_path(url, names) for url in urls)
    last = [_last_name(url, names) for url in urls]
    if not lacks_base and not lacks_path and all(map(_KEY_NAME.fullmatch, last)):
        return [(each, sender) for each in _by_subclass(call, client) or [call]]
    outer = call.tracer.outward(call, [each for texts in found for each in texts.open_in])
    if not lacks_base and not lacks_path:
        depth = _depth(call, client)
        lacks_path = any(_depth(each, client) > depth for each in outer)
    if not lacks_path:
        outer = [each for each in outer if lacks_base and _is_like(each.place, sender.place)]
        outer = limited(outer, MAX_BASES, "callers that may give a base address")
    reached = [r for each in outer for r in _reached(each, each if lacks_path else sender, client)]
    # A wrapper whose callers say no more than it does is one unknown request, not many.
    if any(_says_anything(each, client) for each, _ in reached):
        return reached
    return [(each, sender) for each in _by_subclass(call, client) or [call]]


def _describing_callers(call: Term, client: Client) -> list[Term]:
    """The call as each caller reaches it, where they make an object that holds its URL."""
    for member in (part for url in client.url(call) for part in _pieces(url)):
        holder = member.receiver
        if holder.op is ex.ParameterRef and _PATH_NAME.fullmatch(member.written) and member.symbol:
            outer = call.tracer.outward(call, [holder.function])
            if member.unit is call.unit and any(
                made.is_call and not made.frames and made.entry(member.written)
                for each in outer
                for made in each.at(holder.index).origins()
            ):
                return outer
    return []


def _by_subclass(call: Term, client: Client) -> list[Term]:
    """The call as made on each kind of object, where a base class leaves its path to them."""
    for member in (part for url in client.url(call) for part in _pieces(url, ex.Name)):
        is_own = member.op is ex.Name or member.receiver.op is ex.This or is_own_call(member)
        declared = member.symbol if is_own and not call.frames else None
        if declared is None or declared.outer is None:
            continue
        if declared.flags & f.STATIC and not (member.is_call and member.receiver):
            continue
        is_abstract = declared.flags & f.ABSTRACT
        if is_abstract or not any(text and is_known(text) for text in member.texts()):
            outer = call.tracer.outward(call, filter(None, [owner_of(call)]))
            outer = [each for each in outer if is_abstract or _is_on_subclass(each, declared)]
            by_urls = {tuple(_urls(each, client)): each for each in outer}
            by_urls.pop(tuple(_urls(call, client)), None)
            return list(by_urls.values())
    return []


def _is_on_subclass(call: Term, member: Symbol) -> bool:
    caller = call.tracer.term(call.frames[0].unit, call.frames[0].call)
    return subclass_of(member, caller.receiver, caller.callee) is not None


def _pieces(url: Term, also: type[ex.Expression] = ex.Member) -> Iterator[Term]:
    """The members that a URL is put together from, in its own function."""
    parts = [url]
    for part in parts:
        if part.op in (ex.Member, also) or (also is ex.Name and is_own_call(part)):
            yield part
        elif part.op in _JOINED and within(len(parts), MAX_STEPS, "parts of a request"):
            parts += [part.inner] if part.op is ex.Typed else part.parts


def _lacks_path(url: str, names: list[str]) -> bool:
    """Whether a parameter is the path, and not only a key in it."""
    if any(_PATH_NAME.fullmatch(each) for each in _inner_names(url, names)):
        return True
    name = _last_name(url, names)
    if not _has_path(url):
        return not (url.endswith(f"/{OPEN}") and _KEY_NAME.fullmatch(name))
    return url.rstrip(f"/{HOLE}").endswith(OPEN) and _PATH_NAME.fullmatch(name) is not None


def _inner_names(url: str, names: list[str]) -> list[str]:
    """Those of the parameters before a last key: `path` in `{base}/{path}/{id}`."""
    if not url.endswith(f"{OPEN}/{OPEN}") or not _KEY_NAME.fullmatch(_last_name(url, names)):
        return []
    return names[: url.count(OPEN)][-2:-1]


def _last_name(url: str, names: list[str]) -> str:
    """That of the parameter behind the last OPEN: names come in the order of their use."""
    return "".join(names[: url.count(OPEN)][-1:])


def _is_like(caller: Place, sender: Place) -> bool:
    return sender.is_test or not caller.is_test


def _without_query(url: str) -> str:
    return re.split("[?#]", url, maxsplit=1)[0]


def _has_path(url: str) -> bool:
    path = url[len(origin_of(url)) :] if "/" in url else url
    return bool(path.strip(f"/{HOLE}{OPEN}"))


def _urls(call: Term, client: Client) -> list[str]:
    return [_without_query(text) for term in client.url(call) for text in term.texts()]


def _depth(call: Term, client: Client) -> int:
    return max((url.count("/") for url in _urls(call, client)), default=0)


def _says_anything(call: Term, client: Client) -> bool:
    return any(url.strip(f"/{HOLE}{OPEN}") for url in _urls(call, client))


# Parts of a call


def argument(position: int | None, *keywords: str) -> Callable[[Term], list[Term]]:
    return lambda call: given(call.argument(position, *keywords))


def given(*terms: Term) -> list[Term]:
    return [term for term in terms if term]


def option(options: Term, *names: str) -> list[Term]:
    """An entry's values. Options that come from a parameter stand for it, so that it is OPEN."""
    if found := [value for name in names for value in options.tracer.entries(options, name)]:
        return found
    return options.open_objects()


def has_entries(term: Term) -> bool:
    return any(made.op is ex.RecordOf for made in term.origins())


def named_verb(call: Term, default: str = ANY) -> list[str]:
    """The verb that a method's name begins with: `postForObject`, `GetAsync`."""
    found = _VERB.match(call.external.rpartition(".")[2]) or _VERB.match(call.written)
    return [found[1].upper() if found else default]


def verbs(terms: Iterable[Term], default: str = "GET") -> list[str]:
    """Of strings and of constants such as `HttpMethod.Post`; the default, if none is given."""
    found = []
    for term in filter(None, terms):
        for made in term.origins(callers=True):
            if (made.op is ex.ParameterRef and made.frames) or ex.is_literal(
                made.expression, "null"
            ):
                continue  # the caller leaves it out
            is_wrapped = made.is_call and (made.op is ex.New or made.written == "valueOf")
            names = [made.written, *(made.argument(0) if is_wrapped else made).texts()]
            found += [v[1].upper() for v in map(_VERB.fullmatch, names) if v] or [ANY]
    return [verb for verb in found if verb != ANY] or found or [default]


def verbs_in(options: Term, *names: str) -> list[str]:
    """Of an options object: GET where it has no such entry, and ANY where it cannot be seen."""
    found = []
    for made in options.origins(callers=True) if options else ():
        parts = made.arguments if made.is_call and made.written == "assign" else [made]
        entries = [each for part in parts for name in names for each in set_on(part, name)]
        is_seen = made.op in _PLAIN or (made.op is ex.ParameterRef and made.frames)
        found += verbs(entries) if entries or is_seen else [ANY]
    return [verb for verb in found if verb != ANY] or found or ["GET"]


def set_on(made: Term, name: str) -> list[Term]:
    """What an object's property is given: by assignments in the file that makes it, else there."""
    uses = map(made.at, made.tracer.uses_in(made.unit).get(name, ()))
    written = [
        write.inner
        for write in uses
        if write.op is ex.Assign and is_same(write.target.receiver, made)
    ]
    return written or made.tracer.entries(made, name)


def is_same(term: Term, made: Term) -> bool:
    """Whether the term may hold that object, in whatever context."""
    return any(each.unit is made.unit and each.index == made.index for each in trail(term))


def trail(term: Term) -> list[Term]:
    """The term and all that it has its value from, the nearest first."""
    found = [term]
    for each in found:
        if within(len(found), MAX_STEPS, "parts of a request"):
            found += [earlier for earlier in term.tracer.step(each) if earlier not in found]
    return found


def texts_of(terms: Iterable[Term]) -> list[str]:
    return [text for term in terms if term for text in term.texts()]


def library_of(call: Term) -> str:
    """The library's name for a call, also where only tracing tells what its receiver is."""
    if (name := call.external) or call.symbol is not None or not call.receiver:
        return name
    owners = (each.external for each in call.receiver.origins(callers=True))
    return next((f"{owner}.{call.written}" for owner in owners if owner), "")


def library_methods_called(
    tracer: Tracer, unit: Unit, match: Callable[[str], re.Match[str] | None]
) -> list[tuple[Term, re.Match[str]]]:
    """The calls whose resolved names fit, for a client whose methods may have any name."""

    def fitting(callee: int) -> re.Match[str] | None:
        is_method = type(unit.expressions[callee]) is ex.Member
        return match(tracer.term(unit, callee).external) if is_method else None

    calls = [(tracer.term(unit, index), found) for index, found in unit.calls_by_callee(fitting)]
    return [(call, found) for call, found in calls if call.op is ex.Call]
