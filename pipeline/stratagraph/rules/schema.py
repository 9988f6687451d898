"""Reads and checks frameworks and their rules, ours and those of strata.toml alike."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from msgspec.structs import replace

from stratagraph.errors import StrataError
from stratagraph.model.languages import code_families
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.model import ANY, VERBS, Declaration, Framework
from stratagraph.rules.values import check_patterns, read_fields, refuse_unknown
from stratagraph.settings import SETTINGS_FILE

LANGUAGES = tuple(code_families())
SUBJECTS = (
    "endpoints",
    "requests",
    "gateways",
    "grpc",
    "graphql",
    "data",
    "messages",
    "entries",
    "settings",
    "injection",
)


class Kind(NamedTuple):
    """Each field but the first is keys, with spaces between."""

    module: str  # in kinds/
    triggers: str  # it needs one of these
    needs: str = ""  # and one of these
    optional: str = ""


_BASE = "base base_from base_setting"
_ORDER = "syntax first_wins ignores_case refuses_head"
KINDS = {
    "publish": Kind(
        "messages",
        "call",
        "topic message",
        "exchange system bases reaches_bases topic_setting variant",
    ),
    "subscribe": Kind(
        "messages",
        "call annotation subtype_of",
        "topic message pattern queue",
        "handler system handler_methods handler_marker placeholders exchange key variant",
    ),
    "relay": Kind("messages", "call", "topic", "system to_system key exchange variant"),
    "task": Kind(
        "tasks",
        "call annotation",
        "system",
        "topic handler handler_marker registers dotted_names arguments_from",
    ),
    "bind": Kind("messages", "call", "queue", "key exchange to_exchange system"),
    "exchange": Kind("messages", "call", "exchange", "exchange_type system"),
    "request": Kind(
        "requests",
        "call annotation",
        "url",
        f"method method_in method_entry default_method {_BASE} join own_origin generated label",
    ),
    "route": Kind(
        "routes",
        "call annotation",
        "route",
        f"method default_method handler handler_methods class_views router {_BASE} {_ORDER}",
    ),
    "router": Kind("routes", "call types", "", f"prefix optional_prefix needs_mount {_ORDER}"),
    "group": Kind("routes", "call", "", "router prefix"),
    "mount": Kind("routes", "call", "child", "router prefix replaces_prefix callback"),
    "unknown_routes": Kind("prefixes", "call annotation", "", "prefix base"),
    "prefix": Kind("prefixes", "annotation", "prefix"),
    "file_route": Kind("files", "folder", "file", "exports index base page"),
    "query": Kind("data", "call annotation assignment", "sql table procedure", "access system"),
    "connection": Kind("data", "call", "", "system"),
    "collections": Kind("data", "store"),
    "setting": Kind("texts", "call holder", "", "key default source"),
    "text": Kind("texts", "call", "function", "text operands"),
    "entry": Kind(
        "entries",
        "call annotation subtype_of",
        "",
        "entry_type handler handler_methods schedule label",
    ),
}
TEXT_FUNCTIONS = (
    *("same", "lower", "upper", "strip", "lstrip", "rstrip", "removeprefix", "removesuffix"),
    *("replace", "replace_pattern", "concat", "join", "join_path", "resolve", "encode"),
    *("percent_format", "brace_format"),
)
_CONDITIONS = ("owner", "proof", "when", "unless")
_HEADER = ("title", "name", "language", "modules", "packages", "names", "always", "reads")
_QUALIFIED = lazy_pattern(r"\S.*(?:\.|::)[\w$!]+")


def read_declared(declared: Mapping[str, list[dict[str, Any]]]) -> list[Framework]:
    """The `rules` and `frameworks` of strata.toml. The rules count as one more framework."""
    tables = declared.get("frameworks", [])
    with _blaming(SETTINGS_FILE):
        loose = _with_rules(
            Framework(SETTINGS_FILE, "declared"), {"rules": declared.get("rules", [])}
        )
    found = [loose] if loose.rules else []
    for number, table in enumerate(tables, 1):
        found.append(read_framework(table, f"{SETTINGS_FILE}: framework {number}"))
    return found


def read_framework(table: dict[str, Any], where: str, ours: Framework | None = None) -> Framework:
    """`ours` is what the path of a built-in file says. Only such a file may name code to run."""
    with _blaming(where):
        header = (*_HEADER, "code") if ours else _HEADER
        refuse_unknown(table, (*header, "defaults", "selectors", "rules"), "a framework")
        fields = read_fields(Framework, {key: table[key] for key in header if key in table}, {})
        framework = replace(ours or Framework(), **fields)
        if not framework.title:
            raise ValueError("a framework needs a 'title'")
        if not ours and not set(framework.language) <= set(LANGUAGES):
            raise ValueError(f"'language' must be one of {', '.join(LANGUAGES)}")
        if not ours:
            check_patterns(framework)
        refuse_unknown(framework.reads, SUBJECTS, "'reads'")
        name = framework.name or framework.title.lower()
        packages = framework.packages or framework.modules
        return _with_rules(replace(framework, name=name, packages=packages), table)


def is_qualified(name: str) -> bool:
    return _QUALIFIED.fullmatch(name) is not None


@contextmanager
def _blaming(where: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, StrataError) as error:
        raise StrataError(f"{where}: {error}") from None


def _with_rules(framework: Framework, table: dict[str, Any]) -> Framework:
    rows, defaults = table.get("rules", []), table.get("defaults", {})
    selectors = table.get("selectors", {})
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise ValueError("'rules' must be a list of tables")
    if not isinstance(defaults, dict) or not isinstance(selectors, dict):
        raise ValueError("'defaults' and 'selectors' must be tables")
    refuse_unknown(defaults, Declaration.__struct_fields__[1:], "'defaults'")
    has_routers = any(row.get("kind") == "router" for row in rows)
    rules = []
    for number, row in enumerate(rows, 1):
        name = f" ({row['call']!r})" if isinstance(row.get("call"), str) else ""
        with _blaming(f"rule {number}{name}"):
            rule = _read_rule(row, defaults, selectors)
            if not framework.path:
                check_patterns(rule)
            if rule.kind in ("group", "mount") and not has_routers:
                raise ValueError(f"a {rule.kind} rule needs a router rule beside it")
            is_on_router = has_routers and rule.kind in ("route", "group", "mount")
            if not (is_on_router or framework.modules or framework.names):
                _check_names_are_proven(rule)
            rules.append(rule)
    return replace(framework, rules=tuple(rules))


def _read_rule(
    row: dict[str, Any], defaults: dict[str, Any], selectors: dict[str, Any]
) -> Declaration:
    name = row.get("kind")
    if not isinstance(name, str) or name not in KINDS:
        raise ValueError(f"'kind' must be one of {', '.join(KINDS)}")
    triggers, needs, optional = (keys.split() for keys in KINDS[name][1:])
    conditions = () if name in ("file_route", "collections") else _CONDITIONS
    known = [*triggers, *needs, *optional, *conditions, "language"]
    given = {key: value for key, value in defaults.items() if key in known} | row
    del given["kind"]
    refuse_unknown(given, known, f"a {name} rule")
    if "call" in triggers and not given.keys() & set(triggers):
        raise ValueError(_NOT_QUALIFIED)
    for keys in (triggers, needs):
        if keys and not given.keys() & set(keys):
            raise ValueError(f"a {name} rule needs {_either(keys)}")
    rule = Declaration(name, **read_fields(Declaration, given, selectors))
    _check_values(rule)
    if rule.kind in ("publish", "subscribe", "bind", "exchange", "relay"):
        return _with_system(rule)
    return rule


_NOT_QUALIFIED = (
    "'call' must be a qualified name, as in \"acme.bus.Client.emit\","
    " unless its framework lists 'modules'"
)


def _either(keys: list[str]) -> str:
    return " or ".join(map(repr, keys))


def _check_names_are_proven(rule: Declaration) -> None:
    """A bare `get` would match every library's."""
    names = (*rule.call, *rule.annotation, *rule.subtype_of, *rule.assignment)
    if not (rule.owner or rule.proof == "shape" or all(map(is_qualified, names))):
        raise ValueError(_NOT_QUALIFIED)


def _check_values(rule: Declaration) -> None:
    if rule.language and rule.language not in LANGUAGES:
        raise ValueError(f"'language' must be one of {', '.join(LANGUAGES)}")
    if rule.kind == "text" and rule.function not in TEXT_FUNCTIONS:
        raise ValueError(f"'function' must be one of {', '.join(TEXT_FUNCTIONS)}")
    for verb in (rule.default_method or ANY, *rule.exports.values()):
        if verb not in (*VERBS, ANY):
            raise ValueError(f"{verb!r} is no verb: the verbs are {', '.join(VERBS)} and {ANY}")
    if rule.subtype_of and not rule.handler_methods:
        raise ValueError("'subtype_of' needs 'handler_methods'")
    if rule.kind in ("entry", "task") and rule.call and not rule.handler:
        kind = "an entry" if rule.kind == "entry" else "a task"
        raise ValueError(f"{kind} rule for a call needs 'handler'")


def _with_system(rule: Declaration) -> Declaration:
    if rule.exchange and rule.system not in ("", "rabbitmq"):
        raise ValueError("'exchange' is for the system \"rabbitmq\" alone")
    is_by_type = rule.message and not (rule.topic or rule.pattern or rule.queue)
    is_typed = rule.system in ("", "bus", "in-process") or rule.bases or rule.subtype_of
    if is_by_type and (rule.exchange or not is_typed):
        raise ValueError("'system' and 'exchange' need a 'topic'")
    if rule.subtype_of and not is_by_type:
        raise ValueError("'subtype_of' needs 'message', and takes no 'topic'")
    return replace(rule, system=rule.system or ("rabbitmq" if rule.exchange else "bus"))
