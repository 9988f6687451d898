"""Runs the routing DSL of Rails on a file's facts, to the table that `rails routes` prints."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import product
from typing import ClassVar, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from stratagraph.frameworks.ruby.blocks import (
    calls_in,
    calls_under,
    is_false,
    is_on_self,
    options_of,
    strings,
    word,
    words,
)
from stratagraph.frameworks.ruby.names import pluralized
from stratagraph.languages.ruby import forms
from stratagraph.languages.ruby.inflections import singular
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.gaps import within
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Term, source_file
from stratagraph.rules.kits.models import is_true

MAX_DEPTH = 32
MAX_CALLS = 100_000
_VERBS = ("get", "post", "put", "patch", "delete", "options", "head")
_CANONICAL = ("index", "create", "new", "show", "update", "destroy")
# A resource's own routes: the level, the verb and the action.
_ACTIONS = (
    ("collection", "GET", "index"),
    ("collection", "POST", "create"),
    ("new", "GET", "new"),
    ("member", "GET", "edit"),
    ("member", "GET", "show"),
    ("member", "PATCH", "update"),
    ("member", "PUT", "update"),
    ("member", "DELETE", "destroy"),
)
_INHERITED = ("to", "action", "via", "only", "except", "path_names", "constraints", "format")
# The calls by which gems add routes of their own.
_FROM_GEMS = lazy_pattern(r"\w+_(?:for|routes)|use_\w+|mount_\w+")

Options = dict[str, Term]


class Row(NamedTuple):
    verb: str
    path: str  # in the syntax of Rails: `/a/:id(/:page)`
    controller: str  # `admin/users`, or empty
    action: str
    name: str  # of its `_path` helper
    call: Term
    is_constrained: bool = False


class Mount(NamedTuple):
    """Another application below a path. With no `app`, a gem's routes."""

    path: str
    app: Term | None
    call: Term


class Resource(NamedTuple):
    path: str
    member_name: str
    collection_name: str
    parameter: str  # empty for a `resource`, which has no id


class Scope(Struct, frozen=True):
    path: str = ""
    module: str = ""
    controller: str = ""
    name: str = ""
    is_shallow: bool = False
    shallow_path: str = ""
    shallow_name: str = ""
    level: str = ""  # resources, nested, collection, member or new
    resource: Resource = Resource("", "", "", "")
    options: Options = {}  # those that the routes in it inherit
    defaults: Options = {}  # of `with_options`
    depth: int = 0


class Router:
    def __init__(self, is_api_only: bool) -> None:
        self.rows: list[Row] = []
        self.mounts: list[Mount] = []
        self._is_api_only = is_api_only
        self._concerns: dict[str, Term] = {}
        self._calls_run = 0

    def run(self, calls: list[Term], scope: Scope) -> None:
        if not within(scope.depth, MAX_DEPTH, "nested scopes of routes"):
            return
        scope = replace(scope, depth=scope.depth + 1)
        for call in calls:
            self._calls_run += 1
            if not within(self._calls_run, MAX_CALLS, "calls that declare routes"):
                return
            name, is_own = call.written, is_on_self(call) or call.receiver.op is ex.ParameterRef
            if is_own and name in self._STEPS:
                self._STEPS[name](self, call, scope, scope.defaults | options_of(call))
            elif is_own and (method := call.symbol) and method.kind == f.FUNCTION:
                self.run(calls_in(call.tracer, method.unit, method.index), scope)
            elif name not in ("direct", "resolve", "redirect"):
                if is_own and _FROM_GEMS.fullmatch(name):
                    self.mounts.append(Mount(scope.path, None, call))
                self.run(calls_under(call), scope)

    # Scopes

    def _scope(self, call: Term, scope: Scope, options: Options) -> None:
        given = [each for each in call.arguments if each.op is not ex.RecordOf]
        paths = ["/".join(parts) for parts in product(*map(_paths, given))]
        for path in paths if given else _paths(options.get("path")):
            self.run(calls_under(call), _entered(scope, path, options))

    def _namespace(self, call: Term, scope: Scope, options: Options) -> None:
        scope = _nested(scope)
        for name in strings(call.argument(0)):
            path = _paths(options["path"])[0] if "path" in options else name
            self.run(calls_under(call), _entered(scope, path, options, name))

    def _controller(self, call: Term, scope: Scope, options: Options) -> None:
        self.run(calls_under(call), replace(scope, controller=word(call.argument(0))))

    def _shallow(self, call: Term, scope: Scope, options: Options) -> None:
        self.run(calls_under(call), replace(scope, is_shallow=True))

    def _constraints(self, call: Term, scope: Scope, options: Options) -> None:
        constrained = scope.options | {"constraints": call}
        self.run(calls_under(call), replace(scope, options=constrained))

    def _with_options(self, call: Term, scope: Scope, options: Options) -> None:
        self.run(calls_under(call), replace(scope, defaults=options))

    def _level(self, call: Term, scope: Scope, options: Options) -> None:
        self.run(calls_under(call), _at_level(scope, call.written))

    def _concern(self, call: Term, scope: Scope, options: Options) -> None:
        self._concerns[word(call.argument(0))] = call

    def _use_concerns(self, call: Term, scope: Scope, options: Options) -> None:
        self._run_concerns(words(*call.arguments), scope)

    def _run_concerns(self, names: list[str], scope: Scope) -> None:
        for name in names:
            if name in self._concerns:
                self.run(calls_under(self._concerns[name]), scope)

    def _draw(self, call: Term, scope: Scope, options: Options) -> None:
        config = f"/{call.unit.path}".rpartition("/routes")[0]
        for name in strings(call.argument(0)):
            if unit := source_file(call.tracer, f"{config}/routes/{name}.rb".lstrip("/")):
                self.run(calls_in(call.tracer, unit, f.FILE), scope)
            else:
                self.mounts.append(Mount(scope.path, None, call))

    def _mount(self, call: Term, scope: Scope, options: Options) -> None:
        app = call.argument(0)
        app, at = app.operands if app.tag == forms.ENTRY else (app, options.get("at"))
        self.mounts += [Mount(_joined(scope.path, path), app, call) for path in _paths(at)]

    # Resources

    def _resources(self, call: Term, scope: Scope, options: Options) -> None:
        scope = _nested(scope)
        for name in words(*(e.inner if e.op is ex.Spread else e for e in call.arguments)):
            is_single = call.written == "resource"
            own = {
                key: options[key] for key in options.keys() - {"as", "controller", "only", "except"}
            }
            inner = replace(
                _entered(scope, "", own),
                level="resources",
                resource=_resource(name, options, is_single),
                controller=_text(options, "controller")
                or (pluralized(name) if is_single else name),
            )
            self.run(calls_under(call), inner)
            self._run_concerns(words(options["concerns"]) if "concerns" in options else [], inner)
            limits = options if options.keys() & {"only", "except"} else scope.options
            for level, verb, action in _ACTIONS:
                if self._has_action(action, limits) and not (is_single and action == "index"):
                    at = _at_level(inner, level)
                    step, label = ("", "") if action != "edit" else (_path_name(at, action), action)
                    path, helper = _whole_path(at.path, step, at.options), _helper_name(at, label)
                    self.rows.append(Row(verb, path, _controller(at, ""), action, helper, call))

    def _has_action(self, action: str, limits: Options) -> bool:
        if "except" in limits and action in words(limits["except"]):
            return False
        if "only" in limits:
            return action in words(limits["only"])
        return not (self._is_api_only and action in ("new", "edit"))

    # Single routes

    def _root(self, call: Term, scope: Scope, options: Options) -> None:
        if scope.level == "resources":
            scope = _at_level(scope, "collection")
        to = call.argument(0) or options.get("to")
        self._add(call, scope, ["GET"], "", options | ({"to": to} if to else {}), "root")

    def _match(self, call: Term, scope: Scope, options: Options) -> None:
        given = [each for each in call.arguments if each.op is not ex.RecordOf]
        first = next(iter(call.parts), call)
        if first.op is ex.Pair and not given:  # `get "path" => "controller#action"`
            paths, options = [first.name], options | {"to": first.inner}
            options = {k: v for k, v in options.items() if k != first.name or k == "to"}
        elif first.tag == forms.ENTRY:
            paths, options = strings(first.operands[0]), options | {"to": first.operands[1]}
        else:
            paths = [text for each in given for text in strings(each)]
        if "on" in options:
            scope = _at_level(scope, word(options["on"]))
        elif scope.level == "resources":
            scope = _nested(scope) if scope.resource.parameter else _at_level(scope, "member")
        verbs = [call.written]
        if call.written == "match":
            via = options.get("via") or scope.options.get("via")
            verbs = (words(via) if via else []) or ["all"]
        verbs = ["ANY" if verb == "all" else verb.upper() for verb in verbs]
        for position, path in enumerate(paths):
            self._add(call, scope, verbs, path, options, turn=(position, len(paths)))

    def _add(
        self,
        call: Term,
        scope: Scope,
        verbs: list[str],
        path: str,
        options: Options,
        label: str = "",
        turn: tuple[int, int] = (0, 1),
    ) -> None:
        """`turn` is the place of this path among those that a loop gives the call."""
        options = scope.options | options
        controller, action = _destination(path, options, turn)
        is_plain = re.fullmatch(r"[\w/-]+", path) is not None
        is_canonical = path in _CANONICAL and scope.level in ("collection", "member", "new")
        is_symbol = call.index in call.unit.bound(forms.NAMED_BY_SYMBOL)
        step = "" if is_canonical and is_symbol else path
        if "path" in options and not is_false(options["path"]):
            step = _paths(options["path"])[0]
        if "as" in options:
            label = word(options["as"])
        elif is_plain and not is_canonical:
            label = re.sub("[-/]", "_", path.strip("/"))
        whole = _whole_path(scope.path, step, options)
        is_constrained = "constraints" in options or any(f":{key}" in whole for key in options)
        controller = "" if controller is None else _controller(scope, controller)
        name = _helper_name(scope, label) if label or is_canonical else ""
        self.rows += [Row(v, whole, controller, action, name, call, is_constrained) for v in verbs]

    _STEPS: ClassVar[dict[str, Callable[[Router, Term, Scope, Options], None]]] = {
        **dict.fromkeys((*_VERBS, "match"), _match),
        **dict.fromkeys(("member", "collection", "new", "nested"), _level),
        **dict.fromkeys(("resources", "resource"), _resources),
        "root": _root,
        "scope": _scope,
        "namespace": _namespace,
        "controller": _controller,
        "shallow": _shallow,
        "constraints": _constraints,
        "with_options": _with_options,
        "concern": _concern,
        "concerns": _use_concerns,
        "draw": _draw,
        "mount": _mount,
    }


def _paths(term: Term | None) -> list[str]:
    return [""] if term is None or is_false(term) else strings(term) or [""]


def _text(options: Options, name: str) -> str:
    return word(options[name]) if name in options else ""


def _joined(*parts: str, by: str = "/") -> str:
    return by.join(part.strip(by) for part in parts if part.strip(by))


def _whole_path(start: str, step: str, options: Options) -> str:
    needs_format = "format" in options and is_true(options["format"]) and ":format" not in step
    return _joined(start, step) + (".:format" if needs_format else "")


def _entered(scope: Scope, path: str, options: Options, namespace: str = "") -> Scope:
    name = _text(options, "as") if "as" in options else namespace
    module = _text(options, "module") if "module" in options else namespace
    is_nested = scope.level == "nested" and not namespace
    shallow_path = _text(options, "shallow_path") or ("" if is_nested else path)
    shallow_name = _text(options, "shallow_prefix") or ("" if is_nested else name)
    return replace(
        scope,
        path=_joined(scope.path, path),
        module=_joined(scope.module, module),
        controller=_text(options, "controller") or scope.controller,
        name=_joined(scope.name, name, by="_"),
        is_shallow=is_true(options["shallow"]) if "shallow" in options else scope.is_shallow,
        shallow_path=_joined(scope.shallow_path, shallow_path),
        shallow_name=_joined(scope.shallow_name, shallow_name, by="_"),
        options=scope.options | {key: options[key] for key in _INHERITED if key in options},
    )


def _resource(name: str, options: Options, is_single: bool) -> Resource:
    path = _paths(options["path"])[0] if "path" in options else name
    name = _text(options, "as") or name
    if is_single:
        return Resource(path, name, name, "")
    collection = f"{name}_index" if singular(name) == name else name
    return Resource(path, singular(name), collection, _text(options, "param") or "id")


def _nested(scope: Scope) -> Scope:
    """What stands directly in a resource's block is below one of its members."""
    return _at_level(scope, "nested") if scope.level == "resources" else scope


def _at_level(scope: Scope, level: str) -> Scope:
    resource, step = scope.resource, ""
    if level in ("member", "nested") and resource.parameter:
        own = f"{resource.member_name}_" if level == "nested" else ""
        step = f":{own}{resource.parameter}"
        if scope.is_shallow:
            scope = replace(scope, path=scope.shallow_path, name=scope.shallow_name)
    elif level == "new":
        step = _path_name(scope, "new")
    name = _joined(scope.name, resource.member_name, by="_") if level == "nested" else scope.name
    return replace(scope, level=level, path=_joined(scope.path, resource.path, step), name=name)


def _path_name(scope: Scope, action: str) -> str:
    names = scope.options.get("path_names")
    return (word(names.entry(action)) if names else "") or action


def _helper_name(scope: Scope, label: str) -> str:
    resource, outer = scope.resource, scope.name
    parts = {
        "collection": (label, outer, resource.collection_name),
        "new": (label, "new", outer, resource.member_name),
        "member": (label, outer, resource.member_name),
    }
    return _joined(*parts.get(scope.level, (outer, label)), by="_")


def _controller(scope: Scope, named: str) -> str:
    name = named or scope.controller
    return name[1:] if name.startswith("/") else _joined(scope.module, name) if name else ""


def _destination(path: str, options: Options, turn: tuple[int, int]) -> tuple[str | None, str]:
    """A controller and an action. No controller is that of the scope, and None is no controller."""

    def chosen(name: str) -> str:
        texts = words(options[name]) if name in options else []
        return texts[turn[0]] if len(texts) == turn[1] else "".join(texts[:1])

    controller, action, to = chosen("controller"), chosen("action"), chosen("to")
    if "#" in to:
        named, _, action = to.partition("#")
        return named or controller, action
    if "to" in options:
        return (controller, to) if to else (None, "")
    bare = path.removesuffix("(.:format)").strip("/").replace("-", "_")
    if action or not re.fullmatch(r"[\w/]+", bare):
        return controller, action
    named, _, action = bare.rpartition("/")
    return named or controller, action
