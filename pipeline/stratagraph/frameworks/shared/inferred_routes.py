"""Routes of a library that has no rules, told by their shape: `thing.get("/path", handler)`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from msgspec.structs import replace

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.http import INFERRED, Route
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import (
    Function,
    Library,
    Rules,
    Symbol,
    Term,
    alternatives,
    imported_by,
    uses_package,
)
from stratagraph.rules.catalog import built_in
from stratagraph.rules.kits.clients import library_of
from stratagraph.rules.kits.route_syntax import from_any
from stratagraph.rules.kits.route_tables import Row
from stratagraph.rules.kits.routers import Made, Mount, Prefix, Routers, in_context, mounted_at
from stratagraph.rules.kits.routes import Handler, handler_at, handlers, joined, paths, verbs
from stratagraph.rules.model import ANY

rules = Rules()

_VERBS = ("get", "post", "put", "patch", "delete", "head", "options")
_NAMES = " ".join(name for verb in _VERBS for name in (verb, verb.title(), verb.upper()))
_GROUPS = ("group", "Group", "Party", "party", "prefix", "Prefix", "basePath", "scope", "Route")
_MOUNTS = ("mount", "Mount", "use", "include_router", "register_blueprint", "PartyFunc")
# Their `get("/a", callback)` asks, stores or pretends.
_NO_SERVER = lazy_pattern(
    r"(?i)client|request|fetch|agent|needle|jquery|mock|msw|mirage|nock|pretender|cypress|sinon"
    r"|cache|redis|etcd|consul|zookeeper|kazoo|firebase|storage|uplink|retrofit|feign|refit"
    r"|restease|^(?:java|System|std|builtins|node:)\b"
)
_RESULT = lazy_pattern(r"(?i)e|err(?:or)?|data|result|res(?:ponse)?|body|value")
_PATH = lazy_pattern(r"/\S*")


class _AnyRouters(Routers):
    mounting_calls = (*_MOUNTS, *_GROUPS)

    def made(self, call: Term) -> Made | None:
        if not _unread_library(call) or self.derived(call):
            return None
        return Made(INFERRED, tuple(paths(call.argument(None, "prefix", "url_prefix"))))

    def derived(self, call: Term) -> tuple[Term, Term] | None:
        if call.written in _GROUPS and call.receiver and _is_path(call.argument(0)):
            return call.receiver, call.argument(0)
        is_chained = call.written.lower() in (*_VERBS, "use") and call.receiver
        return (call.receiver, call.at(f.NOTHING)) if is_chained else None

    def mounts(self, call: Term, row: Row) -> Iterable[Mount]:
        keyword = call.argument(None, "prefix", "url_prefix")
        prefix, child = (keyword, call.argument(0)) if keyword else map(call.argument, (0, -1))
        if len(call.parts) > 1 and _unread_library(call) and _is_path(prefix):
            for mount in mounted_at(call, row, child, prefix):
                yield mount._replace(is_group=call.written not in ("use", "mount"))

    def template(self, framework: str, parts: tuple[str, ...]) -> str:
        return from_any(joined(*parts))


_ROUTERS = _AnyRouters()


@rules.on_call(_NAMES)
def called(written: Term) -> Iterator[Route]:
    given = written.arguments
    if len(given) < 2 or not _may_be_path(given[0]):
        return
    handler = next(filter(_is_handler, reversed(given[1:])), None)
    if handler is None or written.place.is_test or not (library := _unread_library(written)):
        return
    for call, row in in_context(written, given[0]):
        found = handlers(call, row.term(call.at(handler.index)))
        served = [(call.written.upper(), each) for each in found]
        yield from _routes(call, library, row.paths(call.argument(0)), served)


@rules.on_annotation(f"{_NAMES} route Route")
def annotated(annotation: Term, function: Symbol) -> Iterator[Route]:
    owner, tracer = function.outer, annotation.tracer
    has_body = not function.flags & f.ABSTRACT and not (owner and owner.form == "interface")
    if function.kind != f.FUNCTION or not has_body or not annotation.is_call:
        return
    if tracer.place(function).is_test or not (library := _unread_library(annotation)):
        return
    methods = [annotation.written.upper()]
    if methods == ["ROUTE"]:
        methods = verbs(annotation.argument(None, "methods", "method")) or [ANY]
    stated = tracer.annotations(owner) if owner and owner.kind == f.TYPE else []
    above = [
        e.argument(0) for e in stated if _unread_library(e) == library and _is_path(e.argument(0))
    ]
    own = [text for text in paths(annotation.argument(0, "path")) if _PATH.fullmatch(text)]
    texts = [
        joined(prefix, text) for prefix in (paths(above[0]) if above else [""]) for text in own
    ]
    served = [(verb, handler_at(tracer, function)) for verb in methods]
    yield from _routes(annotation, library, texts, served)


def _routes(
    call: Term, library: str, texts: list[str], served: list[tuple[str, Handler]]
) -> Iterator[Route]:
    if texts := list(filter(_PATH.fullmatch, texts)):
        prefixes = _ROUTERS.prefixes(call.receiver) or [Prefix(INFERRED)]
        for route in _ROUTERS.routes(call, prefixes, texts, served):
            yield replace(route, framework=library, origin=INFERRED)


def _may_be_path(term: Term) -> bool:
    """At little cost, since most calls of `get` are a map's."""
    return term.op is not ex.Literal and (term.literal or "/").startswith("/")


def _is_path(term: Term) -> bool:
    return bool(term) and _may_be_path(term) and all(map(_PATH.fullmatch, paths(term)))


def _is_handler(term: Term) -> bool:
    """A function of the project's, or middleware around one. A client's callback is none."""
    for value in alternatives(term.value):
        if isinstance(value, Function) and not value.symbols[0].unit.is_library:
            parameters = value.symbols[0].parameters
            return not parameters or not _RESULT.fullmatch(parameters[0].name)
    return term.op is ex.Call and any(not e.is_call and _is_handler(e) for e in term.arguments)


def _unread_library(call: Term) -> str:
    """The name of the library whose call it is, if that has no rules and may be a server."""
    name = library_of(call)
    if not name or _NO_SERVER.search(name) or _NO_SERVER.search(call.receiver.name):
        return ""
    tracer, unit = call.tracer, call.unit
    library = _unread(unit.language.family, name)
    # The language's own objects, such as a `Map`, are from no package.
    is_from_package = (
        (unit.language.traits.has_wildcard_imports and "." in name)
        or name.startswith(imported_by(tracer, unit))
        or uses_package(tracer, unit, library, name.rpartition("/")[0] or library)
    )
    return library if library and is_from_package else ""


@lru_cache(maxsize=4096)
def _unread(family: str, name: str) -> str:
    for framework in built_in(family):
        is_named = framework.names and re.match(framework.names, name)
        if is_named or Library.of(framework).covers(name):
            return ""
    folders, _, last = name.rpartition("/")
    module = last.partition(".")[0]
    # `github.com/kataras/iris/v12` is `iris`.
    return folders.rpartition("/")[2] if re.fullmatch(r"v\d+", module) else module
