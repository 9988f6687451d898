"""The calls that add a route to one of Go's routers."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from stratagraph.frameworks.go.http_routers import GoRouters
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.expressions import written_name
from stratagraph.model.findings.http import Route
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Symbol, Term, Tracer, Unit, member_of
from stratagraph.rules.kits.route_tables import Row
from stratagraph.rules.kits.routers import Prefix, in_context
from stratagraph.rules.kits.routes import Shapes, handlers, verbs
from stratagraph.rules.model import ANY, VERBS

rules = Rules()

_ROUTERS = GoRouters()
_BY_VERB = " ".join(f"{verb} {verb.title()}" for verb in VERBS)
_OTHERS = "Any All Handle HandleFunc Handler HandlerFunc Method MethodFunc Match Add"
_PATTERN = lazy_pattern(r"(?:([A-Z]+)\s+)?[\w.:-]*(.*)", re.S)  # a verb, a host and a path
# A project's own context has a name such as `WebContext`.
_REQUEST_TYPE = lazy_pattern(r"ResponseWriter|Request|Conn|\w*(?:Context|Ctx)")


class _Handlers(Shapes):
    def of_object(self, term: Term) -> list[Symbol]:
        method = member_of(term.tracer, own, "ServeHTTP") if (own := term.type) else None
        return [method] if method else []

    def may_hold_one(self, argument: Term) -> bool:
        own = argument.type
        return (
            own is None or own.form not in ("struct", "interface") or bool(self.of_object(argument))
        )

    def can_be_wrapped(self, function: Symbol) -> bool:
        return any(map(_REQUEST_TYPE.fullmatch, _parameter_types(function)))

    def is_middleware(self, maker: Symbol, tracer: Tracer) -> bool:
        return not {"Handler", "HandlerFunc"}.isdisjoint(_parameter_types(maker))


def _parameter_types(function: Symbol) -> Iterator[str]:
    expressions = function.unit.expressions
    for parameter in function.parameters:
        declared = expressions[parameter.type]
        is_context = type(declared) is ex.Member and expressions[declared.target] == ex.ModuleRef(
            "context"
        )
        if not (parameter.flags & f.RECEIVER or is_context):
            named = declared.operands[0] if ex.is_special(declared, "*") else parameter.type
            yield written_name(expressions, named)


HANDLERS = _Handlers()


@rules.on_call(f"{_BY_VERB} {_OTHERS}")
def added(written: Term) -> Iterator[Route]:
    name, count = written.written, len(written.arguments)
    is_last_link = name in ("Handler", "HandlerFunc") and count == 1
    if count == 1 and "gofiber" in written.external:  # `app.RouteChain("/a").Get(handler)`
        is_last_link = name.upper() in VERBS and ".Route" in written.external.rpartition("/")[2]
        is_last_link = is_last_link and written.receiver.is_call
    if count < (3 if name in ("Add", "Match") else 2) and not is_last_link:
        return
    if not written.receiver or written.symbol or not written.external:
        return
    if is_last_link and not written.receiver.origins()[0].is_call:
        return  # a conversion: `http.HandlerFunc(f)`
    for framework in dict.fromkeys(each.framework for each in _prefixes(written)):
        takes_verb = count > 2 and name not in ("Any", "All") and name.upper() not in VERBS
        if framework == "net/http" and name not in ("Handle", "HandleFunc"):
            continue  # `http.Post` is a client's
        path = written.argument(None if is_last_link else int(takes_verb))
        for call, row in in_context(written, path):
            yield from _routes(call, row, framework, call.at(path.index), takes_verb)


@rules.on_file
def handed_on(tracer: Tracer, unit: Unit) -> Iterator[Route]:
    """A router's method that is passed to the code which adds routes: `attach(group.Handle)`."""

    def may_be_handed_on(callee: int) -> bool:
        is_parameter = type(unit.expressions[callee]) is ex.ParameterRef
        return is_parameter and _may_take_path(tracer.term(unit, callee))

    for index, _ in unit.calls_by_callee(may_be_handed_on):
        written = tracer.term(unit, index)
        if written.op is not ex.Call or len(written.parts) < 2:
            continue
        if not any("/" in text for each in written.arguments[:2] for text in each.texts()):
            continue
        for method in written.callee.origins(callers=True):
            if method.op is ex.Member and method.written in f"{_BY_VERB} {_OTHERS}".split():
                yield from _added_by(written, method)


def _may_take_path(parameter: Term) -> bool:
    """By its declared type, which spares tracing the arguments of most callbacks."""
    declared = parameter.at(parameter.function.parameters[parameter.position].type)
    signature = declared.match(ex.FunctionType)
    if signature is None:
        return True
    return any(declared.at(each).written == "string" for each in signature.parameters[:2])


def _added_by(written: Term, method: Term) -> Iterator[Route]:
    name = method.written
    takes_verb = len(written.arguments) > 2 and name.upper() not in (*VERBS, "ANY", "ALL")
    path = written.argument(int(takes_verb))
    for framework in dict.fromkeys(each.framework for each in _prefixes(method)):
        if framework != "net/http" or name in ("Handle", "HandleFunc"):
            for call, row in in_context(written, path):
                yield from _routes(call, row, framework, call.at(path.index), takes_verb, method)


def _prefixes(call: Term) -> list[Prefix]:
    package = call.external.partition(".")[0]
    # Of the standard library, only net/http has a router.
    return _ROUTERS.prefixes(call.receiver) if package in ("net/http", "github") else []


def _routes(
    call: Term, row: Row, framework: str, path: Term, takes_verb: bool, method: Term | None = None
) -> Iterator[Route]:
    """`method` is the router's, where the call does not name it itself."""
    method = method or call
    # Echo's middleware follows the handler; that of others comes before it.
    given = row.term(call.argument(1 + takes_verb if framework == "echo" else -1))
    if any(_ROUTERS.routers_in(given)):
        return
    name = method.written.upper()
    methods = [name] if name in VERBS else verbs(row.term(call.argument(0))) if takes_verb else []
    prefixes = [each for each in _prefixes(method) if each.framework == framework]
    texts, is_prefix = row.paths(path), False
    if framework == "gorilla":
        links = _links(call)
        methods = verbs(
            *(row.term(a) for c in links if c.written == "Methods" for a in c.arguments)
        )
        if not path:
            prefixes, texts, is_prefix = _path_in_chain(call, row, links)
    found = handlers(call, given, HANDLERS)
    for text in texts:
        own = methods
        if framework in ("net/http", "chi") and (pattern := _PATTERN.fullmatch(text)):
            own, text = [pattern[1]] if pattern[1] else methods, pattern[2]
        served = [(verb, handler) for verb in own or [ANY] for handler in found]
        subtree = is_prefix or (framework == "net/http" and text.endswith("/"))
        for route in _ROUTERS.routes(call, prefixes, [text], served):
            yield replace(route, subtree=subtree)


def _links(call: Term) -> list[Term]:
    """The calls of a route's chain: `r.Path("/a").Handler(h).Methods("GET")`."""
    uses = call.tracer.uses_in(call.unit)
    later = (call.at(at) for name in ("Methods", "Path") for at in uses.get(name, ()))
    ends = [each for each in later if each.index > call.index and call in each.chain()]
    return list(dict.fromkeys(link for end in (call, *ends) for link in end.chain()))


def _path_in_chain(call: Term, row: Row, links: list[Term]) -> tuple[list[Prefix], list[str], bool]:
    """The router's prefixes, the paths, and whether these take all that is below them."""
    own = links[: next((at for at, c in enumerate(links) if c.written == "Subrouter"), None)]
    later = [link for link in links if link.index > call.index and link.unit is call.unit]
    for link in (*later, *own):
        if link.written in ("Path", "PathPrefix"):
            router = call.receiver if link in later else link.receiver
            return _ROUTERS.prefixes(router), row.paths(link.argument(0)), link.written != "Path"
    return [], [], False
