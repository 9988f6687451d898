"""requests, httpx, aiohttp, urllib3 and urllib, Locust's client, and the test clients."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from stratagraph.model import expressions as ex
from stratagraph.model.findings.base import HOLE
from stratagraph.model.findings.http import Request
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Term, is_null, member_of
from stratagraph.rules.kits import clients as c
from stratagraph.rules.kits.urls import appended, prefixed, resolved

rules = Rules()


class _Library(NamedTuple):
    name: str
    owners: str
    join: Callable[[str, str], str] = appended


_LIBRARIES = (
    _Library("requests", r"requests(\.api|(\.sessions)?\.[Ss]ession)?|requests_cache\.\w+Session"),
    _Library("httpx", r"httpx(\.(Async)?Client)?"),
    _Library("aiohttp", r"aiohttp((\.client)?\.ClientSession)?", resolved),
    _Library("urllib3", r"urllib3(\.PoolManager)?"),
    _Library("locust", r"locust\..*(client|HttpSession)", prefixed),
    _Library(
        "test client",
        r"(fastapi|starlette)\.testclient\.TestClient|flask\..*(test_client|FlaskClient)"
        r"|(django|rest_framework)\.test\..*[Cc]lient",
    ),
)
_OWNER = lazy_pattern("|".join(f"(?P<_{at}>{each.owners})" for at, each in enumerate(_LIBRARIES)))
_LIKELY = lazy_pattern(r"(?i).*(client|session|http)")
_TAKE_A_VERB = ("request", "stream", "build_request")


@rules.on_call(f"{c.LOWER_VERBS} {' '.join(_TAKE_A_VERB)}")
def send(call: Term) -> Iterator[Request]:
    library = _library(call)
    if library is None:
        return
    has_verb = (call.external.rpartition(".")[2] or call.written) in _TAKE_A_VERB
    yield from c.sent(
        call,
        c.Client(
            library.name,
            lambda call: _keyword(call, int(has_verb), "url", "path"),
            (lambda call: c.verbs(_keyword(call, 0, "method"))) if has_verb else c.named_verb,
            lambda call: _bases(call, library),
            library.join,
        ),
    )


def _library(call: Term) -> _Library | None:
    name, receiver = call.external, call.receiver
    if not name and receiver.written == "client" and _is_locust_file(call):
        name = "locust.User.client.get"
    elif not name and _LIKELY.fullmatch(receiver.name):
        name = c.library_of(call)
    found = _OWNER.fullmatch(name.rpartition(".")[0].replace(".__enter__", ""))
    return _LIBRARIES[int(found.lastgroup[1:])] if found and found.lastgroup else None


def _is_locust_file(call: Term) -> bool:
    """A task that is a plain function is handed its user, with no type."""
    return call.symbol is None and ex.ModuleRef("locust") in call.unit.whole().expressions


def _keyword(call: Term, position: int, *names: str) -> list[Term]:
    given = call.argument(position, *names)
    if given and given.op is not ex.Spread:
        return [given]
    return [value for name in names for value in call.tracer.entries(call, name)] or [
        value
        for each in call.arguments
        if each.op is ex.Spread
        for value in c.option(each.operands[0], *names)
    ]


def _bases(call: Term, library: _Library) -> list[str]:
    if library.name == "test client":
        return [""]
    if library.name == "locust":
        this = call.receiver.receiver.type
        host = this and member_of(call.tracer, this, "host")
        return c.texts_of(call.tracer.term(host.unit, v) for v in host.values) if host else [HOLE]
    made = call.receiver.origins(callers=True)
    if any(each.argument(None, "app") or each.entry("transport").entry("app") for each in made):
        return [""]
    position = 0 if library.name == "aiohttp" else None
    bases = [b for m in made for b in c.set_on(m, "base_url") or [m.argument(position)]]
    return c.texts_of(bases) or [HOLE]


@rules.on_call("Request", r"urllib\.request|urllib2")
def urllib_request(call: Term) -> Iterator[Request]:
    yield from c.sent(call, c.Client("urllib", c.argument(0, "url"), _urllib_verbs))


@rules.on_call("Request", r"requests(\.models)?|httpx")
def prepared(call: Term) -> Iterator[Request]:
    """In a test, one is mostly made for a mock's answer."""
    if not call.place.is_test:
        name = call.external.partition(".")[0]
        yield from c.sent(call, c.Client(name, c.argument(1, "url"), _first_verbs))


@rules.on_call("request", r"http\.client\.HTTPS?Connection")
def on_connection(call: Term) -> Iterator[Request]:
    yield from c.sent(call, c.Client("http.client", c.argument(1, "url"), _first_verbs, _hosts))


@rules.on_call("getattr")
def chosen_by_name(call: Term) -> Iterator[Request]:
    """`getattr(session, verb)(url)`."""
    getter = call.callee
    found = _OWNER.fullmatch(getter.argument(0).external.replace(".__enter__", ""))
    if getter.is_call and found and found.lastgroup:
        library = _LIBRARIES[int(found.lastgroup[1:])]
        client = c.Client(
            library.name,
            lambda call: _keyword(call, 0, "url"),
            lambda call: c.verbs([call.callee.argument(1)]),
            lambda _: [HOLE],
        )
        yield from c.sent(call, client)


def _first_verbs(call: Term) -> list[str]:
    return c.verbs([call.argument(0, "method")])


def _hosts(call: Term) -> list[str]:
    made = call.receiver.origins()
    return [f"http://{host}" for host in c.texts_of(m.argument(0, "host") for m in made)] or [HOLE]


@rules.on_call("urlopen", r"urllib(\.request)?|urllib2")
def urlopen(call: Term) -> Iterator[Request]:
    if not any(made.written == "Request" for made in call.argument(0, "url").origins(callers=True)):
        yield from c.sent(call, c.Client("urllib", c.argument(0, "url"), _urllib_verbs))


def _urllib_verbs(call: Term) -> list[str]:
    data = call.argument(1, "data")
    has_body = data and not is_null(data)
    return c.verbs(c.set_on(call, "method"), "POST" if has_body else "GET")


@rules.on_call("call_api param_serialize")
def generated(call: Term) -> Iterator[Request]:
    """The clients that openapi-generator and swagger-codegen write."""
    path = call.argument(0, "resource_path")
    if call.receiver.written == "api_client" and path.op is ex.String:
        verbs = c.verbs([call.argument(1, "method")])
        yield from c.requests(verbs, [HOLE + path.texts()[0]], "openapi", call.place, "generated")
