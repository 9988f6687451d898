"""Reads YAML and JSON into plain trees whose leaves are text, and trims them for keeping."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from stratagraph.errors import StrataError
from stratagraph.model.facts import Definition, Facts
from stratagraph.projects.files import ManifestFiles, Table, tables
from stratagraph.syntax.secrets import mask_setting

NAMESPACE = "deployment"  # where a file publishes the keys of its data
MAX_DEPTH = 64
MAX_VALUES = 200_000  # in one document, with its aliases written out
MAX_TEXT = 2000


def facts_of(problem: str | None = None, **data: Any) -> Facts[Definition]:
    kept = {key: value for key, value in data.items() if value}
    return Facts(data=kept, published={NAMESPACE: list(kept)} if kept else {}, problem=problem)


def without_secrets(value: Any, name: str = "", depth: int = 0) -> Any:
    """A setting is judged by its whole name, and one that is named by its sibling by that too."""
    if depth > MAX_DEPTH:
        raise StrataError("not parsed: nested too deeply")
    if isinstance(value, dict):
        labels = [v for k, v in value.items() if k.lower() in ("name", "key") and type(v) is str]
        return {
            key: without_secrets(
                item, ".".join([name, *(labels if key.lower() == "value" else ()), key]), depth + 1
            )
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [without_secrets(item, name, depth + 1) for item in value]
    text = "" if value is None else str(value).lower() if type(value) is bool else str(value)
    return mask_setting(name, text) if len(text) <= MAX_TEXT else None


def read_json(text: str) -> tuple[Table, str | None]:
    """What stands before a fault, and the fault."""
    files = ManifestFiles(lambda _: text.encode())
    return files.json("document"), files.problems.get("document")


def read_yaml(
    text: str, first_line: int = 1, most: int = MAX_VALUES, keeps_tags: bool = False
) -> Iterator[Any]:
    """Each document. It is built from events, since libyaml's own loader recurses without limit.

    With `keeps_tags`, `!Ref x` is read as `{"!Ref": "x"}`.
    """
    import yaml

    stack: list[tuple[list[Any], str | None, int]] = []  # items, anchor, the count at its start
    items: list[Any] = []
    anchors: dict[str, tuple[Any, int]] = {}
    tags: list[str | None] = []  # of what is on the stack
    count = 0
    try:
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(text)
        events: Iterator[Any] = iter(loader.get_event, None)
        for event in events:
            kind = type(event)
            count += 1
            if kind is yaml.ScalarEvent:
                items.append({event.tag: event.value} if keeps_tags and event.tag else event.value)
                if event.anchor:
                    anchors[event.anchor] = event.value, 1
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                stack.append((items, event.anchor, count))
                tags.append(event.tag if keeps_tags else None)
                items = []
                if len(stack) > MAX_DEPTH:
                    raise StrataError("not parsed: nested too deeply")
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                value = _mapping(items) if kind is yaml.MappingEndEvent else items
                items, anchor, start = stack.pop()
                value = {tag: value} if (tag := tags.pop()) else value
                items.append(value)
                if anchor:
                    anchors[anchor] = value, count - start
            elif kind is yaml.AliasEvent:
                value, size = anchors.get(event.anchor, ("", 1))
                items.append(value)
                count += size
            elif kind is yaml.DocumentEndEvent:
                yield items.pop()
            if count > most:
                raise StrataError(f"not parsed: more than {most:,} values")
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise StrataError(
            f"invalid YAML at line {first_line + (mark.line if mark else 0)}"
        ) from None


def _mapping(items: list[Any]) -> Table:
    mapping = {k: v for k, v in zip(items[::2], items[1::2], strict=True) if type(k) is str}
    if (merged := mapping.pop("<<", None)) is not None:
        for inherited in tables(merged if isinstance(merged, list) else [merged]):
            mapping = inherited | mapping
    return mapping
