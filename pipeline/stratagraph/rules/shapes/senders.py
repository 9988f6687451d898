"""What a call puts into a request. A part that is listed as closed is known to have no more."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.model import expressions as ex
from stratagraph.model.findings.base import HOLE, OPEN
from stratagraph.model.findings.http import Request
from stratagraph.model.findings.shapes import BODY, HEADER, OBJECT, QUERY, TEXT
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.shapes.forward import Forward
from stratagraph.rules.shapes.tree import OPEN_OBJECT, Field, Shape, as_object, field_of, merged
from stratagraph.rules.shapes.values import Values
from stratagraph.semantic.values.terms import Term

MAX_CHAIN, MAX_SPREADS = 8, 2
_BODY_OPTIONS = ("json", "data", "body", "content")
_QUERY_OPTIONS = ("params", "query", "searchParams", "qs")
_OPTIONS = {*_BODY_OPTIONS, *_QUERY_OPTIONS, "headers", "method", "url"}
_BODY_METHODS = ("json", "body", "bodyValue", "send", "SetBody", "setBody")
_QUERY_METHOD = lazy_pattern(r"quer|param", re.I)
_NEVER_OPTIONS = (ex.String, ex.Concat, ex.Literal, ex.New, ex.DefinitionRef)
_URL_OPTIONS = ("url", "uri", "path", "requestUri")
_URL_FORMS = (
    ex.String,
    ex.Concat,
    ex.Binary,
    ex.Name,
    ex.Member,
    ex.ParameterRef,
    ex.Typed,
    ex.Either,
    ex.Call,
    ex.New,
)
_URL_BUILDER = lazy_pattern(r"URL|Ur[il]\w*|toUri\w*|build\w*|[Tt]oString|String|href|.*Query.*")
_WITHOUT_BODY = ("GET", "HEAD", "DELETE")
_UNKNOWN = f"[{HOLE}{OPEN}]"
# An unknown piece that could hold a query: one that ends the path and is not a whole segment.
_HIDDEN_QUERY = lazy_pattern(rf"[^/=]{_UNKNOWN}+$|[?&][^=&]*{_UNKNOWN}")


def sent_by(call: Term, request: Request, values: Values, forward: Forward) -> Shape:
    calls = _chain_around(call, forward)
    options = [options for each in calls for options in _options_of(each)]
    entries = [entry for each in options for entry in _entries_of(each)]

    def given(names: tuple[str, ...]) -> list[Shape]:
        return [
            values.of(entry.inner)
            for entry in entries
            if entry.op is ex.Pair and entry.name in names
        ]

    bodies = given(_BODY_OPTIONS)
    bodies += [
        values.of(c.argument(0)) for c in calls if c.written in _BODY_METHODS and c.arguments
    ]
    others = [
        each for each in call.arguments if not _is_options(each) and not _is_text(each, values)
    ]
    if not bodies and request.via == "generated":  # `{url, ...options}`
        spreads = (each.inner for each in call.argument(0).operands if each.op is ex.Spread)
        bodies = [body for each in spreads if (body := field_of(values.of(each), "body")).fields]
    if not bodies and request.method not in _WITHOUT_BODY:
        bodies = [shape for shape in map(values.of, others) if shape.fields][:1]
        others = others[len(bodies) :]

    urls = [each for link in calls for each in link.arguments[:2] if each.op in _URL_FORMS]
    urls += [each.inner for each in entries if each.name in _URL_OPTIONS]
    queries = [in_urls(urls), *given(_QUERY_OPTIONS)]
    if request.method == "GET":  # some clients put `data` into the URL
        queries, bodies = queries + bodies, []
    is_open = any(each.op is not ex.Special and not each.functions() for each in others)
    is_open |= any(_QUERY_METHOD.search(each.written) for each in calls)
    is_open |= any(each.op is ex.Spread for each in entries)
    headers = given(("headers",))
    return as_object(
        {
            BODY: merged(bodies) if bodies else None,
            QUERY: merged([*queries, *[OPEN_OBJECT] * is_open]),
            HEADER: merged(headers) if headers else None,
        }
    )


def _chain_around(call: Term, forward: Forward) -> list[Term]:
    """The calls that made its receiver, and those that a builder goes on with."""
    calls = [each for each in call.chain() if each.is_call]
    last = call
    for _ in range(MAX_CHAIN):
        members = [each for each in forward.users(last) if each.op is ex.Member]
        following = [c for m in members for c in forward.users(m) if c.is_call and c.callee == m]
        if len(following) != 1:
            break
        last = following[0]
        calls.append(last)
    return calls


def _options_of(call: Term) -> list[Term]:
    """What has options as its entries: the call, by its keywords, and its literal arguments."""
    given = [each for each in call.arguments if each.op not in _NEVER_OPTIONS]
    return [call, *(made for each in filter(_is_options, given) for made in each.origins())]


def _is_options(argument: Term) -> bool:
    records = [each for each in argument.origins() if each.op is ex.RecordOf]
    return any(entry.name in _OPTIONS for record in records for entry in record.operands)


def _is_text(argument: Term, values: Values) -> bool:
    if argument.op in (ex.String, ex.Concat, ex.Binary):
        return argument.tag in ("", "+")
    if argument.op in (ex.New, ex.Special, ex.RecordOf):
        return False
    has_literal = any(text.strip(HOLE + OPEN) for text in argument.texts())
    return has_literal or values.of(argument).kind == TEXT


def _entries_of(options: Term, depth: int = 0) -> Iterator[Term]:
    """Its pairs and its spreads, and the entries of what it spreads."""
    for holder in options.origins() if depth else [options]:
        for part in holder.parts:
            if part.op is ex.Pair or part.op is ex.Spread:
                yield part
            if part.op is ex.Spread and depth < MAX_SPREADS:
                yield from _entries_of(part.inner, depth + 1)


def in_urls(terms: list[Term]) -> Shape:
    """The query in those of the terms that are URLs. A Request's own `url` has lost it."""
    shapes: list[Shape] = []
    for term in terms:
        if texts := [text for text in term.texts() if "/" in text or "?" in text]:
            shapes += map(_in_url, texts)
            # A builder may have added parameters that its text does not show.
            is_built = any(_URL_BUILDER.fullmatch(each.written) for each in term.origins())
            shapes += [OPEN_OBJECT] * is_built
    return merged(shapes) if shapes else OPEN_OBJECT


def _in_url(url: str) -> Shape:
    pairs = filter(None, url.partition("?")[2].split("&"))
    fields = tuple(Field(pair.partition("=")[0], Shape()) for pair in pairs)
    return Shape(OBJECT, fields, unknowns=int(bool(_HIDDEN_QUERY.search(url))))
