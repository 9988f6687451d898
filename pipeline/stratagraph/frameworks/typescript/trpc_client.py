"""Calls of tRPC's procedures. A client is a proxy, so a call's resolved name spells the path."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.model import expressions as ex
from stratagraph.model.findings.http import TRPC, Request
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Term, Tracer, Unit
from stratagraph.rules.kits.clients import library_methods_called, library_of

rules = Rules()

_SENDING = """
query mutate subscribe useQuery useSuspenseQuery useInfiniteQuery useSuspenseInfiniteQuery
usePrefetchQuery usePrefetchInfiniteQuery useMutation useSubscription useLazyQuery fetch prefetch
fetchInfinite prefetchInfinite ensureData queryOptions infiniteQueryOptions mutationOptions
subscriptionOptions"""
_PATH = r"(?P<path>[\w$-]+(?:\.[\w$-]+)*)"
# What stands between a client and its paths.
_ACCESS = r"(?:\.(?:use(?:Utils|Context|TRPC|TRPCClient|\w*Queries\.<0>)|createClient))*"
_CLIENT = lazy_pattern(
    r"(?:@trpc/[\w/-]+|trpc-[\w/-]+)\.(?:(?:experimental_)?create\w+"
    r"|(?:Create)?TRPC\w*(?:Client|React|Proxy))"
    rf"{_ACCESS}(?:(?<=Utils)\.client|(?<=Context)\.client|(?<=Helpers)\.trpc)?\.{_PATH}\.\w+"
)
_HOOK = lazy_pattern(r"\.use\w*(?:Query|Mutation|Subscription)\b")
_CALLER = lazy_pattern(
    r"@trpc/[\w/-]+\.(?:initTRPC\.[\w.]*?\bcreateCaller(?:Factory)?|createHydrationHelpers\.trpc)"
    rf"\.{_PATH}"
)


@rules.on_call(_SENDING)
def sent(call: Term) -> Iterator[Request]:
    name = call.external
    if not name and call.symbol is None and call.receiver.op is ex.Member:
        name = _through_parameter(call.callee)
    for each in (name, *(f"{o.external}.{call.written}" for o in _alternatives(call))):
        found = _CLIENT.fullmatch(each)
        if found and not _HOOK.search(found["path"]):  # else it is called on a hook's result
            yield Request(TRPC, f"/{found['path']}", "trpc", call.place)


@rules.on_file
def called_directly(tracer: Tracer, unit: Unit) -> Iterator[Request]:
    """A caller runs a procedure with no network: `caller.orders.list()`."""
    for call, found in library_methods_called(tracer, unit, _CALLER.fullmatch):
        is_client = found["path"].rpartition(".")[2] in _SENDING.split()
        if not is_client and _is_plain_path(call.callee, found["path"]):
            yield Request(TRPC, f"/{found['path']}", "trpc caller", call.place)


def _alternatives(call: Term) -> list[Term]:
    """`(isNew ? api.orders.add : api.orders.change).useMutation()`"""
    return call.receiver.origins() if call.receiver.op is ex.Either else []


def _through_parameter(callee: Term) -> str:
    """The resolved name, where the client is an untyped parameter."""
    names = []
    while callee.receiver.op is ex.Member:
        names.append(callee.written)
        callee = callee.receiver
    if callee.receiver.op is not ex.ParameterRef or not re.search(
        "(?i)trpc|api|client|utils", callee.receiver.name
    ):
        return ""
    return ".".join([library_of(callee), *reversed(names)])


def _is_plain_path(callee: Term, path: str) -> bool:
    """In `(await caller.orders.list()).map(...)`, the last name is the result's."""
    for _ in path.split("."):
        if callee.op is not ex.Member:
            return False
        callee = callee.receiver
    return True
