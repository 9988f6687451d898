"""The routes of Rails, their `_path` helpers, and the requests of templates and of tests."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from stratagraph.frameworks.ruby.blocks import (
    block_of,
    calls_under,
    constant_at,
    is_on_self,
    options_of,
)
from stratagraph.frameworks.ruby.paths import variants
from stratagraph.frameworks.ruby.rails_router import Mount, Router, Row, Scope
from stratagraph.languages.ruby.inflections import camelized
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import HOLE, Finding
from stratagraph.model.findings.http import Request, Route, UnknownRoutes
from stratagraph.model.patterns import lazy_pattern
from stratagraph.projects.paths import child
from stratagraph.rules.api import (
    Rules,
    Symbol,
    Term,
    Tracer,
    Unit,
    member_of,
    outside_bases,
    parts_of,
    remembered,
    source_file,
)
from stratagraph.rules.kits import clients
from stratagraph.rules.kits.models import is_true, snake_case
from stratagraph.rules.kits.routes import Handler, declared_by, handler_at

rules = Rules()

_DRAWS = ("draw", "append", "prepend")
_PARAMETER = lazy_pattern(r"\{[^{}]*\}")


@rules.on_call(" ".join(_DRAWS))
def draw(call: Term) -> Iterator[Finding]:
    if not _is_draw(call) or call.unit.language.is_test(call.unit.path):
        return
    router, engine = _router(call.tracer, call.unit, call.index), _engine(call)
    for prefix in (mount_points(call.tracer, engine) if engine else None) or [""]:
        for position, row in enumerate(router.rows):
            yield _route(prefix, row, position)
        for mount in router.mounts:
            if not (mount.app and _has_known_routes(mount.app)):
                name = (mount.app.external if mount.app else "") or mount.call.written
                reason = f"{name.replace('.', '::')} adds routes"
                path = variants(f"{prefix}/{mount.path}")[0].partition("{")[0]
                yield UnknownRoutes(mount.call.place, reason, path)


def _is_draw(call: Term) -> bool:
    return call.receiver.written == "routes" and block_of(call) is not None


def _engine(draw: Term) -> Symbol | None:
    owner = draw.receiver.receiver.type
    return owner if owner and "Rails.Engine" in outside_bases(draw.tracer, owner) else None


def _has_known_routes(app: Term) -> bool:
    bases = outside_bases(app.tracer, app.type) if app.type else []
    return any(each.startswith(("Rails.Engine", "Grape.API", "Sinatra.")) for each in bases)


@remembered()
def _router(tracer: Tracer, unit: Unit, index: int) -> Router:
    call, module = tracer.term(unit, index), ""
    if engine := _engine(call):
        isolated = "isolate_namespace" in tracer.uses_in(engine.unit)
        module = snake_case(engine.qualified_name.rpartition(".")[0]) if isolated else ""
    router = Router(_is_api_only(tracer, unit))
    router.run(calls_under(call), Scope(module=module.replace(".", "/")))
    return router


def _is_api_only(tracer: Tracer, routes: Unit) -> bool:
    settings = source_file(tracer, child(routes.folder, "application.rb"))
    if settings is None:
        return False
    writes = (tracer.term(settings, each) for each in tracer.uses_in(settings).get("api_only", ()))
    return any(is_true(each.inner) for each in writes)


def _draws(tracer: Tracer, viewer: Unit) -> list[Term]:
    calls = (call for name in _DRAWS for call in tracer.calls_named(viewer, name))
    return [e for e in calls if _is_draw(e) and not e.unit.language.is_test(e.unit.path)]


def mount_points(tracer: Tracer, app: Symbol) -> list[str]:
    """The paths at which an application's routes mount an engine or a Rack application."""
    mounts: list[Mount] = []
    for call in _draws(tracer, app.unit):
        if _engine(call) is None:
            mounts += _router(tracer, call.unit, call.index).mounts
    own = parts_of(tracer, app)[0]
    return [each.path for each in mounts if each.app and each.app.type is own]


def _route(prefix: str, row: Row, position: int) -> Route:
    route, *longer = variants(f"{prefix}/{row.path}")
    with_format = [f"{e}.{{format}}" for e in (route, *longer) if not e.endswith(("}", "/"))]
    place, owner, triggers = _handler(row)
    return Route(
        row.verb,
        route,
        "rails",
        place,
        owner,
        triggers,
        row.call.place,
        # A constraint is not evaluated, so such a route takes only what no plain one does.
        order=(int("{*" in route), int(row.is_constrained), position),
        aliases=(*longer, *with_format),
    )


def _handler(row: Row) -> Handler:
    tracer = row.call.tracer
    controller = (
        _controller_class(tracer, row.call.unit, row.controller) if row.controller else None
    )
    action = member_of(tracer, controller, row.action) if controller and row.action else None
    if action is not None and action.kind == f.FUNCTION:
        return handler_at(tracer, action, controller)
    return declared_by(row.call)


@remembered()
def _controller_class(tracer: Tracer, routes: Unit, name: str) -> Symbol | None:
    """By its name, else by its file, since a project may spell `Api` as `API`."""
    if found := constant_at(tracer, routes, f"{camelized(name)}Controller"):
        return found
    root = f"/{routes.path}".rpartition("/config/")[0]
    unit = source_file(tracer, f"{root}/app/controllers/{name}_controller.rb".lstrip("/"))
    types = [each for each in unit.whole().definitions if each.kind == f.TYPE] if unit else []
    return next((each for each in types if each.name.endswith("Controller")), None)


# Requests


@rules.text_of(ex.Call)
def path_helper(call: Term) -> list[str] | None:
    """`story_path(story)` is `/stories/{}`."""
    name, _, ending = call.written.rpartition("_")
    if ending not in ("path", "url") or call.symbol is not None:
        return None
    if not (is_on_self(call) or call.receiver.written in ("url_helpers", "main_app", "helpers")):
        return None
    path = _own_routes(call).by_name.get(name)
    return None if path is None else [path]


class _Paths(NamedTuple):
    """An application's paths, with a HOLE for each parameter."""

    by_name: dict[str, str]
    verbs: dict[str, list[str]]


def _own_routes(call: Term) -> _Paths:
    folder = call.unit.project.folder if call.unit.project else ""
    routes = source_file(call.tracer, child(folder, "config/routes.rb"))
    return _paths_in(call.tracer, routes) if routes else _Paths({}, {})


@remembered(on_cycle=_Paths({}, {}))
def _paths_in(tracer: Tracer, routes: Unit) -> _Paths:
    found = _Paths({}, {})
    for index in tracer.uses_in(routes).get("draw", ()):
        call = tracer.term(routes, index)
        if _is_draw(call) and not _engine(call):
            for row in _router(tracer, routes, index).rows:
                path = _PARAMETER.sub(HOLE, variants(row.path)[0])
                found.by_name.setdefault(row.name, path)
                found.verbs.setdefault(path, []).append(row.verb)
    return found


@rules.on_call("link_to button_to form_with form_for form_tag")
def from_template(call: Term) -> Iterator[Request]:
    if not is_on_self(call) or call.symbol is not None:
        return
    name, options = call.written, options_of(call)
    has_label = name in ("link_to", "button_to") and block_of(call) is None
    url = options.get("url") if name in ("form_with", "form_for") else call.argument(int(has_label))
    stated = options.get("method")
    if "data" in options:
        stated = stated or options["data"].entry("turbo_method", "turbo-method", "method")
    if "html" in options:
        stated = stated or options["html"].entry("method")
    client = "link" if name == "link_to" else "form"
    for path in _own_paths(url):
        verbs = ["GET" if client == "link" else "POST"]
        if stated:
            verbs = clients.verbs([stated])
        elif name == "form_for" or "model" in options:
            # A form for a record is sent with PATCH once the record is saved.
            served = _own_routes(call).verbs.get(path, [])
            verbs = [verb for verb in ("POST", "PATCH") if verb in served] or ["ANY"]
        yield from clients.requests(verbs, [path], client, call.place, "direct")


@rules.on_call("get post put patch delete head")
def from_test(call: Term) -> Iterator[Request]:
    is_test = call.unit.language.is_test(call.unit.path)
    if is_test and is_on_self(call) and call.symbol is None and "to" not in options_of(call):
        for path in _own_paths(call.argument(0)):
            yield from clients.requests(
                [call.written.upper()], [path], "rails", call.place, "direct"
            )


def _own_paths(url: Term | None) -> list[str]:
    return [text for text in url.texts() if re.match("/(?!/)", text)] if url else []
