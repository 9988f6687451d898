"""Actix Web. A scope, a resource and a handler's attribute are routers that `service` mounts."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from stratagraph.frameworks.rust.builders import Builders, links, verbs_named
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.http import Route
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Library, Rules, Symbol, Term, Tracer
from stratagraph.rules.kits.route_tables import Row
from stratagraph.rules.kits.routers import Made, Mount, in_context, mounted_at
from stratagraph.rules.kits.routes import handler_at, handlers, paths, verbs
from stratagraph.rules.model import ANY, VERBS

rules = Rules()

_LIBRARY = Library.of("rust/actix.toml")
_BY_VERB = " ".join(VERBS).lower()
_ATTRIBUTE = lazy_pattern(rf"(actix_web(?:_codegen)?\.)?(?:route|{_BY_VERB.replace(' ', '|')})")
_RESOURCES = ("actix_web.resource", "actix_web.Resource.new")
_SCOPES = ("actix_web.scope", "actix_web.Scope.new", "utoipa_actix_web.scope")
_TAIL = lazy_pattern(r"\{(\w+)(?::\.[*+]\}|\}\*)")


class _Actix(Builders):
    framework = "actix"
    types = re.compile(r"actix_web\.(?:App|Scope|Resource|ServiceConfig)\b")
    mounting_calls = ("service", "configure")
    first_wins = (framework,)

    def made(self, call: Term) -> Made | None:
        name = call.external
        if name == "actix_web.App.new":
            return Made(self.framework)
        if name in _SCOPES or name in _RESOURCES:
            return Made(self.framework, tuple(paths(call.argument(0))), needs_mount=True)
        return Made(self.framework, needs_mount=True) if _is_attribute(call) else None

    def mounts(self, call: Term, row: Row) -> Iterable[Mount]:
        if not self.owns(call):
            return
        given, no_prefix = call.argument(0), call.at(f.NOTHING)
        for mount in mounted_at(call, row, given, no_prefix):
            if call.written == "configure":
                yield mount._replace(is_group=True)
            else:
                yield from (mount._replace(child=each) for each in _services(mount.child))

    def template(self, framework: str, parts: tuple[str, ...]) -> str:
        """No slash is dropped: `/` in the scope `/a` is `/a/`."""
        route = "".join(part if part[0] == "/" else f"/{part}" for part in parts if part)
        return _TAIL.sub(r"{*\1}", route or "/")


_ACTIX = _Actix()


def _is_attribute(term: Term) -> bool:
    """It has no crate's name after `#[macro_use] extern crate`."""
    found = _ATTRIBUTE.fullmatch(term.external)
    return found is not None and bool(found[1] or _LIBRARY.is_used(term.tracer, term.unit))


def _services(given: Term) -> Iterator[Term]:
    for item in given.items():
        listed = item.arguments if item.external == "actix_web.services" else [item]
        for each in listed:
            stated = [a for h in each.functions() for a in each.tracer.annotations(h)]
            yield from list(filter(_is_attribute, stated)) or [each]


@rules.on_annotation(f"route {_BY_VERB}")
def annotated(attribute: Term, function: Symbol) -> Iterator[Route]:
    if not attribute.is_call or not _is_attribute(attribute):
        return
    tracer, verb = attribute.tracer, attribute.external.rpartition(".")[2].upper()
    given = [each for each in attribute.parts if each.op is ex.Pair]
    methods = verbs(*(each for each in given if each.name == "method"))
    served = [(each, handler_at(tracer, function)) for each in methods or [verb] if each in VERBS]
    texts = [_module_prefix(tracer, function) + path for path in paths(attribute.argument(0))]
    yield from _ACTIX.routes(attribute, _ACTIX.prefixes(attribute), texts, served)


def _module_prefix(tracer: Tracer, function: Symbol) -> str:
    """Of `#[scope("/a")] mod a { ... }`."""
    stated = tracer.annotations(function.outer, "scope") if function.outer else []
    return paths(stated[0].argument(0))[0] if stated else ""


@rules.on_call("route")
def added(written: Term) -> Iterator[Route]:
    """`route("/a", web::get().to(h))`. A resource has its path already."""
    if not _ACTIX.owns(written):
        return
    path = written.argument(0 if len(written.arguments) == 2 else None)
    for call, row in in_context(written, path):
        chain = [each for each in links(row.term(call.argument(-1))) if each.is_call]
        given = next((each.argument(0) for each in chain if each.written == "to"), call.at(0))
        methods = _verbs(chain) or _verbs(_guards(call))
        yield from _routes(call, row.paths(call.at(path.index)), methods, given)


@rules.on_call(f"to {_BY_VERB}", owner=r"actix_web\.Resource")
def shorthand(call: Term) -> Iterator[Route]:
    methods = _verbs([call]) or _verbs(_guards(call))
    return _routes(call, [""], methods, call.argument(0))


def _routes(call: Term, texts: list[str], methods: list[str], given: Term) -> Iterator[Route]:
    served = [(verb, each) for verb in methods or [ANY] for each in handlers(call, given)]
    return _ACTIX.routes(call, _ACTIX.prefixes(call.receiver), texts, served)


def _guards(call: Term) -> list[Term]:
    return [each for each in links(call.receiver) if each.written == "guard"]


def _verbs(chain: list[Term]) -> list[str]:
    found = []
    for link in chain:
        if link.written in ("method", "guard"):
            found += verbs_named(link.argument(0))
        elif (name := link.external.rpartition(".")[2].upper()) in VERBS:
            found.append(name)
    return found
