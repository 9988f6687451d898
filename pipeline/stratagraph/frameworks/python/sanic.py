"""Sanic's applications, blueprints and groups of blueprints."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from itertools import product

from stratagraph.model.findings.http import Route, UnknownRoutes
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Symbol, Term, Tracer
from stratagraph.rules.kits.route_tables import Row
from stratagraph.rules.kits.routers import Made, Mount, Routers, in_context, mounted_at
from stratagraph.rules.kits.routes import (
    Handler,
    handler_at,
    handlers,
    joined,
    library_classes,
    paths,
    verb_methods,
    verbs,
)
from stratagraph.rules.model import VERBS

rules = Rules()

_ROUTER = lazy_pattern(r"sanic\.(?:\w+\.)?(Sanic|Sanic\.get_app|Blueprint|Blueprint\.group)")
# A version goes before all prefixes, wherever it is stated, so a path holds it between marks.
_MARK = "\0"
_VERSION = lazy_pattern(f"{_MARK}(.*?){_MARK}")


class _Sanic(Routers):
    mounting_calls = ("blueprint", "group", "copy")
    refusing_head = ("sanic",)

    def made(self, call: Term) -> Made | None:
        if _is_copy(call):
            return Made("sanic")
        kind = _kind(call)
        if not kind.startswith("Blueprint"):
            return Made("sanic") if kind else None
        prefix = call.argument(1 if kind == "Blueprint" else None, "url_prefix")
        return Made("sanic", tuple([_version(call) + each for each in paths(prefix)]))

    def mounts(self, call: Term, row: Row) -> Iterator[Mount]:
        if call.written == "blueprint":
            prefix = call.argument(None, "url_prefix")
            for mount in mounted_at(call, row, call.argument(0, "blueprint"), prefix):
                prefixes = [_version(call) + each for each in mount.prefixes]
                is_group = any(_kind(each).endswith("group") for each in mount.child.origins())
                yield mount._replace(prefixes=prefixes, replaces=bool(prefix) and not is_group)
        elif _is_copy(call):
            for original in call.receiver.origins():
                stated = call.argument(1, "url_prefix") or original.argument(1, "url_prefix")
                version = _version(call) or _version(original)
                prefixes = [version + each for each in paths(stated)]
                yield Mount(call, call, original, prefixes, replaces=True)
        elif call.written == "group" and _kind(call):
            yield from (Mount(call, call, each.inner or each, [""]) for each in call.arguments)

    def framework_of(self, term: Term) -> str:
        return "sanic" if _kind(term) else ""

    def template(self, framework: str, parts: tuple[str, ...]) -> str:
        versions = _VERSION.findall("".join(parts))
        route = joined(*versions[-1:], *(_VERSION.sub("", each) for each in parts))
        return re.sub(r"<(\w+)(?:[:=]([^>]*))?>", _parameter, route)


_ROUTERS = _Sanic()


@rules.on_annotation("route websocket get post put patch delete head options")
def decorated(decorator: Term, function: Symbol) -> Iterator[Route]:
    if decorator.is_call:
        name, handler = decorator.written.upper(), handler_at(decorator.tracer, function)
        methods = [name] if name in VERBS else verbs(decorator.argument(1, "methods")) or ["GET"]
        served = [(verb, handler) for verb in methods]
        yield from _routes(decorator, paths(decorator.argument(0, "uri")), served)


@rules.on_call("add_route add_websocket_route")
def added(written: Term) -> Iterator[Route]:
    for call, row in in_context(written, written.argument(1, "uri")):
        given = row.term(call.argument(0, "handler"))
        views = [each.receiver.type for each in given.origins() if each.written == "as_view"]
        served = [each for view in views if view for each in verb_methods(call.tracer, view)]
        methods = verbs(row.term(call.argument(2, "methods"))) or ["GET"]
        served = served or [(verb, each) for verb in methods for each in handlers(call, given)]
        yield from _routes(call, row.paths(call.argument(1, "uri")), served)


@rules.on_call("attach")
def attached(call: Term) -> Iterator[Route]:
    if view := call.receiver.type:
        prefixes = _ROUTERS.prefixes(call.argument(0, "to"))
        texts = [_version(call) + text for text in paths(call.argument(1, "uri"))]
        yield from _ROUTERS.routes(call, prefixes, texts, verb_methods(call.tracer, view))


@rules.on_subtype("HTTPMethodView", owner=r"sanic\.views")
def declared(tracer: Tracer, view: Symbol) -> Iterator[Route]:
    """`class Hoes(HTTPMethodView, attach=app, uri="/hoes")`"""
    keywords = {each.name: each.inner for each in map(partial(tracer.term, view.unit), view.values)}
    if "attach" in keywords and (uri := keywords.get("uri")):
        prefixes = _ROUTERS.prefixes(keywords["attach"])
        for prefix, path, (verb, handler) in product(
            prefixes, paths(uri), verb_methods(tracer, view)
        ):
            template = _ROUTERS.template("sanic", (*prefix.parts, path))
            yield Route(
                verb, template, "sanic", *handler, declared=prefix.declared, serves_head=False
            )


@rules.on_call("static")
def files(call: Term) -> Iterator[UnknownRoutes]:
    for prefix in _ROUTERS.prefixes(call.receiver):
        for path in paths(call.argument(0, "uri")):
            below = _ROUTERS.template("sanic", (*prefix.parts, path))
            yield UnknownRoutes(call.place, "static adds routes", below)


def _routes(call: Term, texts: list[str], served: list[tuple[str, Handler]]) -> Iterator[Route]:
    texts = [_version(call) + text for text in texts]
    return _ROUTERS.routes(call, _ROUTERS.prefixes(call.receiver), texts, served)


def _kind(term: Term) -> str:
    names = [term.external, *library_classes(term)]
    return next((found[1] for found in map(_ROUTER.fullmatch, names) if found), "")


def _is_copy(call: Term) -> bool:
    if call.written != "copy" or not call.parts:
        return False
    return any(_kind(each) == "Blueprint" for each in call.receiver.origins())


def _version(call: Term) -> str:
    given, start = call.argument(None, "version"), call.argument(None, "version_prefix")
    number = given.origins()[0].constant.removeprefix("v")
    if number in ("", "None"):
        return ""
    return f"{_MARK}{paths(start)[0] or '/v'}{number}{_MARK}"


def _parameter(found: re.Match[str]) -> str:
    name, kind = found.groups()
    if kind == "path":
        return f"{{*{name}}}"
    return f"{{{name}:{kind}}}" if kind in ("int", "float", "uuid") else f"{{{name}}}"
