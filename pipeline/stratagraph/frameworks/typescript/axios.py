"""Axios, with its instances and defaults, and the clients that are shaped like it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.model import expressions as ex
from stratagraph.model.findings.base import HOLE
from stratagraph.model.findings.http import Request
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import UNNAMED_CALLS, Rules, Term
from stratagraph.rules.kits import clients as c

rules = Rules()

_INSTANCE = r"(?:\.default)?(?:\.(?:create|extend|defaults|agent))*"
_LIBRARY = lazy_pattern(
    rf"(?:(?:window\.)?(?P<axios>axios)(?:\.Axios(?:Instance|Static)?)?"
    rf"|(?P<nest>@nestjs/(?:axios|common))\.HttpService(?:\.axiosRef)?"
    rf"|(?P<other>ky|got|ofetch|superagent|supertest|request|request-promise(?:-native)?|needle)"
    rf"(?:\.(?:ofetch|\$fetch|KyInstance|Got|SuperTest))?){_INSTANCE}"
)
_BASES = ("baseURL", "prefixUrl", "baseUrl")
_MAKERS = ("create", "extend", "defaults")
_WITH_BODY = ("post", "put", "patch", "postForm", "putForm", "patchForm")
_LIKELY = lazy_pattern(r"(?i).*(axios|http|api|client|instance).*")


@rules.on_call(f"{c.LOWER_VERBS} {' '.join(_WITH_BODY[3:])} request del")
def method(call: Term) -> Iterator[Request]:
    if not call.receiver:
        return
    name = c.library_of(call) if _LIKELY.fullmatch(call.receiver.name) else call.external
    if not name and call.receiver.written == "$axios" and call.symbol is None:
        name = "axios.get"  # put on Vue's prototype
    if library := _LIBRARY.fullmatch(name.rpartition(".")[0]):
        yield from _sent(call, library, has_verb=call.written != "request")


@rules.on_call(
    "axios default create extend defaults AxiosInstance ky got ofetch request request-promise",
)
def itself(call: Term) -> Iterator[Request]:
    """`axios(config)`, `instance(url, config)`."""
    library = _LIBRARY.fullmatch(call.external)
    is_maker = call.written in _MAKERS and not any(o.is_call for o in call.callee.origins())
    if library and not is_maker and call.op is ex.Call and library["other"] != "supertest":
        yield from _sent(call, library, has_verb=False)


@rules.on_call(UNNAMED_CALLS)
def chosen_by_name(call: Term) -> Iterator[Request]:
    """`axios[verb](url)`."""
    callee = call.callee
    client = callee.target if callee.op is ex.Subscript else None
    if client and (library := _LIBRARY.fullmatch(client.external)):
        yield from c.sent(
            call,
            c.Client(
                library["other"] or "axios",
                c.argument(0),
                lambda call: c.verbs([call.at(callee.key.index)]),
                lambda call: _bases(call.at(client.index), not library["other"]) or [""],
            ),
        )


def _sent(call: Term, library: re.Match[str], has_verb: bool) -> Iterator[Request]:
    name = library["other"] or "axios"
    is_method = has_verb or (call.written == "request" and bool(call.receiver))

    def options(call: Term) -> Term:
        if c.has_entries(call.argument(0)) or not (has_verb or call.argument(1)):
            return call.argument(0)
        return call.argument(2 if name == "axios" and call.written in _WITH_BODY else 1)

    def verbs(call: Term) -> list[str]:
        if not has_verb:
            return c.verbs_in(options(call), "method")
        return ["DELETE"] if call.written == "del" else c.named_verb(call)

    def bases(call: Term) -> list[str]:
        own = c.texts_of([options(call).entry(*_BASES)])
        found = own or _bases(call.receiver if is_method else call.callee, name == "axios")
        return found or [HOLE if library["nest"] else ""]

    yield from c.sent(call, c.Client(name, url_or_options, verbs, bases))


def url_or_options(call: Term) -> list[Term]:
    first = call.argument(0)
    return c.option(first, "url", "uri") if c.has_entries(first) else c.given(first)


def _bases(client: Term, is_axios: bool = False) -> list[str]:
    origins = client.origins(callers=True)
    instances = [made for made in origins if made.is_call and made.written in _MAKERS]
    defaults = [
        (write.target.receiver.receiver, write.inner)
        for write in client.tracer.writes_named(client.unit, "baseURL", "own")
        if write.target.receiver.written == "defaults"
        and (not write.place.is_test or write.unit is client.unit)
    ]
    own = [value for holder, value in defaults if any(c.is_same(holder, m) for m in instances)]
    own = own or [made.argument(0).entry(*_BASES) for made in instances]
    shared = [value for holder, value in defaults if not any(o.is_call for o in holder.origins())]
    inherited = [base for m in instances if m.written == "extend" for base in _bases(m.receiver)]
    return c.texts_of(own) or inherited or c.texts_of(shared if is_axios else ())
