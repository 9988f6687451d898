"""SWR's hooks. A key that is a URL is what the fetcher is given, and so what it requests."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from stratagraph.model import expressions as ex
from stratagraph.model.findings.base import HOLE
from stratagraph.model.findings.http import Request
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Term, is_null
from stratagraph.rules.kits import clients as c
from stratagraph.rules.kits.records import results_of
from stratagraph.rules.model import ANY

rules = Rules()

_HOOK = lazy_pattern(
    r"swr(?:/(?:immutable|infinite|mutation))?(?:\.default|\.useSWR\w*|\.preload)?"
)
_URL = lazy_pattern(rf"{HOLE}?/|https?://")


@rules.on_call("default swr swr/immutable swr/infinite swr/mutation useSWR preload")
def sent(call: Term) -> Iterator[Request]:
    # A fetcher that takes no key makes its own request.
    fetchers = call.argument(1).functions()
    if _HOOK.fullmatch(call.external) and all(each.parameters for each in fetchers):
        for request in c.sent(call, c.Client("swr", _keys, _verbs)):
            if _URL.match(request.url):
                # The fetcher may put a base of its own before the key.
                yield replace(request, url=_base(call) + request.url)


def _keys(call: Term) -> list[Term]:
    keys = []
    for result in results_of(call.argument(0)):
        for made in result.origins():
            key = made.operands[1] if ex.is_binary(made.expression, "&&") else made
            keys += key.parts[:1] if key.op is ex.ListOf else [key]
    return [key for key in keys if not is_null(key)]


def _fetches(call: Term) -> list[Term]:
    """The calls in the fetcher that are given a URL made from the key."""
    found = []
    for fetcher in call.argument(1).functions():
        for index, (owner, _) in call.tracer.owners(fetcher.unit).items():
            inner = call.tracer.term(fetcher.unit, index)
            url = inner.argument(0) if owner in (fetcher.index, fetcher.parent) else None
            key = ex.ParameterRef(fetcher.index, 0)
            if url and any(each.expression == key for each in (url, *url.operands)):
                found.append(inner)
    return found


def _verbs(call: Term) -> list[str]:
    for inner in _fetches(call):
        named = c.named_verb(inner)
        return c.verbs_in(inner.argument(1), "method") if named == [ANY] else named
    return [ANY if "mutation" in call.external else "GET"]


def _base(call: Term) -> str:
    for inner in _fetches(call):
        if (url := inner.argument(0)).op in (ex.Concat, ex.Binary):
            return c.texts_of(url.operands[:1])[0]
    return ""
