"""Records the forms of HTML and of templates.

Each is a Special with the tag FORM, of its action and its method, and has a site for its line.
`data[FORM]` is set where a file has any.
"""

from __future__ import annotations

import re

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import Definition, Facts
from stratagraph.model.patterns import lazy_pattern

FORM = "html form"

_VALUE = r"""(?:"(?:\{[{%].{0,200}?[%}]\}|[^"])*+"|'[^']*'|\{(?:[^{}]|\{[^{}]*\})*+\})"""
_TAG = lazy_pattern(rf"""(?is)<!--.*?(?:-->|\Z)|<form\b((?:{_VALUE}|[^<>"'{{]){{0,400}}+)>""")
_ATTRIBUTE = lazy_pattern(rf"(?s)([\w:.@-]+)\s*=\s*({_VALUE}|[^\s>]+)")
_PLACEHOLDER = lazy_pattern(r"(?s)\{[{%].{0,200}?[%}]\}|<[%?].{0,200}?[%?]>|\$?\{[^{}]*\}")
_OVERRIDE = lazy_pattern(r"""(?i)name=["']_method["'][^<>]{0,80}value=["'](\w+)|_method=(\w+)""")
_SEARCHED_FOR_OVERRIDE = 1000  # characters from the form's start


def add_forms(facts: Facts[Definition], markup: str) -> None:
    sites: list[int] = []
    line, counted = 1, 0
    for tag in _TAG.finditer(markup):
        attributes = {name.lower(): value for name, value in _ATTRIBUTE.findall(tag[1] or "")}
        action = _action(attributes)
        if not action:
            continue
        line, counted = line + markup.count("\n", counted, tag.start()), tag.start()
        body = markup[tag.start() : tag.start() + _SEARCHED_FOR_OVERRIDE].partition("</form")[0]
        override = _OVERRIDE.search(body)
        method = attributes.get("method") or (attributes.get(":method") and "{}")
        method = (override[1] or override[2]) if override else (method or "GET").strip("\"'")
        form = ex.Special(FORM, (_text(facts, action), _text(facts, method)))
        sites.extend((f.MENTIONED, _add(facts, form), f.FILE, line))
        facts.data[FORM] = True
    if sites:
        facts.set_sites([*facts.site_numbers(), *sites])


def _action(attributes: dict[str, str]) -> str:
    """Of a plain attribute, of a template literal in Vue's or Svelte's, or of Thymeleaf's."""
    written = attributes.get("action") or attributes.get(":action") or ""
    if link := re.fullmatch(r'"@\{([^(]*).*\}"', attributes.get("th:action", "")):
        return link[1]
    if literal := re.fullmatch(r"""["{]\s*[`'"](.*)[`'"]\s*["}]""", written):
        return literal[1]
    return "" if ":action" in attributes else written.strip("\"'")


def _text(facts: Facts[Definition], written: str) -> int:
    """A template's placeholders are unknown parts."""
    parts = []
    for piece in _PLACEHOLDER.split(written):
        parts += [_add(facts, ex.String(piece)), f.NOTHING]
    return _add(facts, ex.Concat(tuple(parts[:-1])))


def _add(facts: Facts[Definition], expression: ex.Expression) -> int:
    facts.expressions.append(expression)
    return len(facts.expressions) - 1
