"""The project's own servlets, wherever they are mapped."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from stratagraph.frameworks.java.code_prefixes import context_paths
from stratagraph.model import facts as f
from stratagraph.model.findings.http import Route
from stratagraph.rules.api import Rules, Symbol, Term, Tracer, full_name, member_of
from stratagraph.rules.kits.deployments import documents
from stratagraph.rules.kits.routes import best_known, handler_at, joined, paths
from stratagraph.rules.kits.selectors import listed, uses_of
from stratagraph.rules.kits.settings import setting
from stratagraph.rules.model import ANY, VERBS

rules = Rules()

_REGISTRATIONS = ("addServlet", "addServletWithMapping", "ServletRegistrationBean")


@rules.on_subtype("HttpServlet GenericServlet")
def servlet(tracer: Tracer, symbol: Symbol) -> Iterator[Route]:
    if symbol.flags & f.ABSTRACT:
        return
    methods = {verb: member_of(tracer, symbol, f"do{verb.title()}") for verb in VERBS}
    served = {verb: method for verb, method in methods.items() if method}
    served = served or {ANY: member_of(tracer, symbol, "service") or symbol}
    for pattern in dict.fromkeys(_patterns(tracer, symbol)):
        for context, verb in product(_contexts(tracer, symbol), served):
            # `*.do` takes that ending at any depth, and `/` all that no other servlet takes.
            path = f"{{*_}}{pattern[1:]}" if pattern.startswith("*.") else pattern.removesuffix("*")
            handler = handler_at(tracer, served[verb], symbol)
            subtree = pattern == "/" or pattern.endswith("/*")
            yield Route(verb, joined(context, path, ""), "servlet", *handler, subtree=subtree)


def _contexts(tracer: Tracer, symbol: Symbol) -> list[str]:
    in_code = context_paths(tracer, symbol.unit)
    return best_known(in_code or setting(tracer, symbol.unit, "server.servlet.context-path"))


def _patterns(tracer: Tracer, symbol: Symbol) -> Iterator[str]:
    for annotation in tracer.annotations(symbol, "WebServlet"):
        if given := annotation.argument(0, "value", "urlPatterns"):
            yield from paths(given)
    for document in documents(tracer, "servlets"):
        if not document.is_test:
            yield from document.data()["servlets"].get(full_name(symbol), ())
    calls = (c for name in _REGISTRATIONS for c in tracer.calls_named(symbol.unit, name))
    for call in calls:
        is_alike = call.place.is_test == tracer.place(symbol).is_test
        if is_alike and any(_holds(each, symbol) for each in call.arguments):
            mapped = uses_of(call, "addMapping", "addUrlMappings", "setUrlMappings")
            terms = [*call.arguments, *(each for use in mapped for each in use.arguments)]
            texts = (text for term in terms for item in listed(term) for text in item.texts())
            yield from (text for text in texts if text.startswith(("/", "*.")))


def _holds(given: Term, servlet: Symbol) -> bool:
    """`new A()`, `A.class`, or a holder of either."""
    for made in given.origins():
        inner = made.arguments if made.written == "ServletHolder" else []
        if made.tag == "class":
            inner = made.operands
        if made.type is servlet or any(_holds(each, servlet) for each in inner):
            return True
    return False
