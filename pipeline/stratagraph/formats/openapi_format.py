"""OpenAPI 2 and 3, in JSON files whose name suggests it and in any YAML file.

`data` has `servers` (URLs) and `operations`, each an `Operation` as a list. A path whose item is
in another file is under `references`; that file has it under `path_items`, by its JSON pointer.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from stratagraph.model.languages import DOCUMENTS, Language

if TYPE_CHECKING:
    from stratagraph.model.facts import Definition, Facts

_NAMES = (
    r"(?i:(?!appsettings|.*ocelot|tsconfig|package)"
    r"(?:.*(?:api|swagger|spec|oas).*|schema|docs?|v\d[\w.-]*)\.json)"
)
_TEST_PATHS = r"(?i)/(?:tests?|__tests__|testdata|fixtures|[^/]*\.\w*tests?)/"
LANGUAGES = (Language("json", DOCUMENTS, "openapi", file_names=_NAMES, test_paths=_TEST_PATHS),)

OPERATIONS = "operations"  # where a file publishes the ids of its operations, folded
MAX_VALUES = 5_000_000
_VERBS = ("get", "put", "post", "delete", "patch", "head", "options", "trace")
_VERSION = r"""["']?(?:openapi|swagger)["']?\s*:\s*["']?[23]"""
_PATH_KEY = r"""[\n{,](?:(?<=\n)[ \t]*+| ?)["']?(/[^"'\s]*)["']?[ \t]*:"""
_CONTROLLERS = (
    "x-openapi-router-controller",
    "x-swagger-router-controller",
    "x-eov-operation-handler",
)


class Operation(NamedTuple):
    method: str
    route: str
    name: str  # its id; without one, what generators make of the verb and the route
    module: str  # where its handler is said to be
    tag: str
    line: int


@lru_cache(maxsize=16_384)  # rules ask about every name that is called
def folded(name: str) -> str:
    """What all of an id's spellings in generated code have in common."""
    return re.sub(r"[\W_]", "", name).lower()


def lower(text: str, language: Language) -> Facts[Definition]:
    from stratagraph.formats.trees import facts_of

    return lower_spec(text, is_json=True) or facts_of()


def lower_spec(text: str, is_json: bool) -> Facts[Definition] | None:
    """None if it is neither a spec nor a part of one."""
    is_spec = ("openapi" in text or "swagger" in text) and re.search(
        _VERSION if is_json else f"(?m)^{_VERSION}", text
    )
    is_part = "operationId" in text and not re.search("(?m)^apiVersion:", text)
    if not (is_spec or is_part):
        return None
    from stratagraph.errors import StrataError
    from stratagraph.formats.trees import facts_of

    try:
        tree = _parsed(text, is_json)
    except StrataError as error:
        return facts_of(str(error) if is_spec and "{{" not in text else None)
    if is_spec and ("openapi" in tree or "swagger" in tree):
        facts = _of_spec(tree, text)
    else:
        facts = facts_of(path_items=dict(_path_items(tree, "")))
    listed = [facts.data.get("operations", ()), *facts.data.get("path_items", {}).values()]
    if names := sorted({folded(Operation(*each).name) for own in listed for each in own} - {""}):
        facts.published[OPERATIONS] = names
    return facts if facts.data else None


def _parsed(text: str, is_json: bool) -> dict[str, Any]:
    import json

    from stratagraph.errors import StrataError
    from stratagraph.formats.trees import read_yaml

    try:
        return _table(json.loads(text) if is_json else next(read_yaml(text, 1, MAX_VALUES), {}))
    except (ValueError, RecursionError):
        raise StrataError("not parsed: invalid JSON") from None


def _of_spec(tree: dict[str, Any], text: str) -> Facts[Definition]:
    from stratagraph.formats.trees import facts_of

    lines, references = _lines_of_paths(text), []
    operations: list[list[Any]] = []
    for route, item in _table(tree.get("paths")).items():
        if route.startswith("/"):
            line = lines.get(route, 1)
            operations += _operations(route, _table(item), line)
            if reference := _text(_table(item).get("$ref")):
                references.append([route, reference, line])
    if not operations and not references:
        return facts_of()
    return facts_of(servers=list(_servers(tree)), operations=operations, references=references)


def _operations(route: str, item: dict[str, Any], line: int) -> Iterator[list[Any]]:
    for verb in _VERBS:
        if isinstance(operation := item.get(verb), dict):
            module, name = "", _text(operation.get("operationId"))
            if re.fullmatch(r"[a-z_]\w*(?:\.\w+)+", name):  # as Connexion has it
                module, _, name = name.rpartition(".")
            stated = (_text(each.get(key)) for each in (operation, item) for key in _CONTROLLERS)
            tags = operation.get("tags")
            tag = _text(tags[0]) if tags and isinstance(tags, list) else ""
            module = module or next(filter(None, stated), "")
            name = name or (route and f"{verb} {route}")
            yield list(Operation(verb.upper(), route.partition("?")[0], name, module, tag, line))


def _path_items(tree: dict[str, Any], pointer: str) -> Iterator[tuple[str, list[list[Any]]]]:
    if operations := list(_operations("", tree, 1)):
        yield pointer, operations
    elif pointer.count("/") < 3:
        for key, value in tree.items():
            step = key.replace("~", "~0").replace("/", "~1")
            yield from _path_items(_table(value), f"{pointer}/{step}")


def _servers(tree: dict[str, Any]) -> Iterator[str]:
    """Without credentials, and with each variable's default."""
    host, base = _text(tree.get("host")), _text(tree.get("basePath"))
    urls = [f"//{host}{base}" if host else base] if host or base else []
    servers = tree.get("servers")
    for server in map(_table, servers if isinstance(servers, list) else []):
        url = _text(server.get("url"))
        for name, variable in _table(server.get("variables")).items():
            url = url.replace(f"{{{name}}}", _text(_table(variable).get("default")))
        urls.append(url)
    for url in urls:
        yield re.sub(r"(?<=//)[^/]*@|[?#].*", "", url)


def _lines_of_paths(text: str) -> dict[str, int]:
    lines: dict[str, int] = {}
    text, line, position = f"\n{text}", 0, 0
    for key in re.finditer(_PATH_KEY, text):
        line, position = line + text.count("\n", position, key.start(1)), key.start(1)
        lines.setdefault(key[1], line)
    return lines


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""
