"""Turns gateways' path templates into the regular expressions that a Forward holds."""

from __future__ import annotations

import re

from stratagraph.model.patterns import lazy_pattern

Rewrite = tuple[str, str]

_TOKEN = lazy_pattern(r"/?(?:\{\*+[\w-]*\}|\*\*)|/?\{[\w-]+(?::[^/]*)?\??\}|\*|.", re.S)


def path_pattern(template: str, ignores_case: bool = False) -> str:
    """For `/a/{id}/*/**`, `{*rest}` and `{id?}`. Each parameter is a named group."""

    def translate(found: re.Match[str]) -> str:
        token = found[0]
        if len(token) == 1:
            return "[^/]*" if token == "*" else re.escape(token)
        slash, group = "/" * token.startswith("/"), f"?P<{_group(token)}>" * ("{" in token)
        if token.lstrip("/{").startswith("*"):
            return f"(?:{slash}({group}.*))?"
        return f"(?:{slash}({group}[^/]+)){'?' * token.endswith('?}')}"

    body = _TOKEN.sub(translate, "/" + template.strip("/"))
    return f"{'(?i)' * ignores_case}^{body}/?$"


def to_template(pattern: str, template: str) -> Rewrite:
    """Makes the path `template`, with the parameters that `path_pattern` has caught."""
    literal = template.replace("\\", "\\\\")
    return pattern, re.sub(r"\{[^{}]*\}", lambda found: rf"\g<{_group(found[0])}>", literal)


def specificity(template: str) -> tuple[int, ...]:
    """Lower for a literal than for a parameter, and for that than for a catch-all."""
    segments = template.strip("/").split("/")
    return tuple(
        [3 if "{*" in s or "**" in s else 2 if "{" in s or "*" in s else 1 for s in segments]
    )


def without_prefix(prefix: str) -> Rewrite:
    return f"(?i)^/{re.escape(prefix.strip('/'))}(?=/|$)", ""


def without_segments(count: int) -> Rewrite:
    return f"^(?:/[^/]+){{0,{count}}}", ""


def with_prefix(prefix: str) -> Rewrite:
    return "^", ("/" + prefix.strip("/")).rstrip("/").replace("\\", "\\\\")


def substitution(pattern: str, replacement: str) -> Rewrite:
    """Where the replacement has `$1` or `${name}`, which YAML makes people write `$\\{name}`."""
    literal = replacement.replace("$\\{", "${").replace("\\", "\\\\")
    return pattern, re.sub(r"\$(?:(\d)|\{(\w+)\})", lambda m: rf"\g<{m[1] or m[2]}>", literal)


def whole_substitution(pattern: str, replacement: str) -> Rewrite:
    """The same where the replacement is the whole new path, as in nginx."""
    flags = "(?i)" * pattern.startswith("(?i)")
    return substitution(f"{flags}^.*?(?:{pattern.removeprefix(flags)}).*$", replacement)


def origin(url: str) -> str:
    """Without its path."""
    return re.sub(r"(//[^/]*)/.*", r"\1", url)


def number(text: object, default: int = 0) -> int:
    return int(text) if isinstance(text, str) and re.fullmatch(r"-?[0-9]{1,9}", text) else default


def _group(parameter: str) -> str:
    return "p_" + re.sub(r"\W", "", parameter.partition(":")[0])
