"""Nuxt's `useFetch` and `$fetch`, which need no import."""

from __future__ import annotations

from collections.abc import Iterator

from stratagraph.model import expressions as ex
from stratagraph.model.findings.http import Request
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Term
from stratagraph.rules.kits import clients as c
from stratagraph.rules.kits.records import results_of

rules = Rules()

_SENDERS = lazy_pattern(
    r"(?:(?:#app|#imports|nuxt/app|@vueuse/core)\.)?"
    r"(?:use(?:Lazy|Request)?Fetch|\$fetch(?:\.create)?(?:\.raw)?)"
    r"|.*\.<0>\.\$fetch"  # of a handler's event
)


@rules.on_call("useFetch useLazyFetch useRequestFetch $fetch create raw")
def sent(call: Term) -> Iterator[Request]:
    is_maker = call.written == "create" and call.argument(0).op is ex.RecordOf
    if _SENDERS.fullmatch(call.external) and not is_maker:
        yield from c.sent(call, _CLIENT)


def _bases(call: Term) -> list[str]:
    makers = [each for each in call.callee.origins() if each.written == "create"]
    options = [call.argument(1), *(each.argument(0) for each in makers)]
    return c.texts_of(each.entry("baseURL") for each in options)[:1] or [""]


_CLIENT = c.Client(
    "fetch",
    lambda call: results_of(call.argument(0)),
    lambda call: c.verbs_in(call.argument(1), "method"),
    _bases,
)
