"""Turns each framework's way of writing a path into that of a Route."""

from __future__ import annotations

import re
from collections.abc import Callable

from stratagraph.model.gaps import limited
from stratagraph.model.patterns import lazy_pattern

MAX_VARIANTS = 128
_ANGLES = lazy_pattern(r"<(?:(\w+)(?:\([^)]*\))?:)?(\w+)>")
_COLON = lazy_pattern(r"(?<!:):([A-Za-z_]\w*)(?:\(((?:[^()]|\([^()]*\))*)\))?([?*+]?)")
_STAR = lazy_pattern(r"(?<=/)\*(\w*)(?=/|$)")
_TOKEN = lazy_pattern(
    r"\\.|\[(?:\\.|[^\]])*\]|\((?:\?P?<\w+>|\?[a-z]*:|\?<?[=!])?|\{[\d,]+\}|.", re.S
)
_QUANTIFIER = lazy_pattern(r"[*+?]|\{[\d,]+\}")


def from_angles(route: str) -> str:
    """Django's and Flask's `<int:id>`."""

    def parameter(found: re.Match[str]) -> str:
        converter, name = found.groups()
        if converter == "path":
            return f"{{*{name}}}"
        return f"{{{name}}}" if converter in (None, "str", "string") else f"{{{name}:{converter}}}"

    return _ANGLES.sub(parameter, route)


def from_colons(route: str) -> str:
    """`:id`, `:id?`, `:id(\\d+)`, `*` and `*rest`, as in Express and Gin."""

    def parameter(found: re.Match[str]) -> str:
        name, pattern, count = found.groups()
        if count in ("*", "+") or pattern in ("*", ".*", ".+"):
            return f"{{*{name}}}"
        return f"{{{name}:(?:{pattern})}}" if pattern and not count else f"{{{name}{count}}}"

    route = re.sub(r"(?<=/)(:\w+)\{((?:[^{}:]|\{[\d,]+\})+)\}", r"\1(\2)", route)  # Hono's
    route = re.sub(r"\{/:(\w+)\}", r"/:\1?", route).replace("/(.*)", "/*")
    route = re.sub(r"\{(/?\*\w+)\}", r"\1", route)
    return _STAR.sub(lambda star: f"{{*{star[1] or '_'}}}", _COLON.sub(parameter, route))


def from_regex(pattern: str) -> list[str]:
    """A group that captures is a parameter. Any other gives a route for each alternative."""
    return _alternatives(_TOKEN.findall(re.sub(r"^\(\?[a-z]+\)", "", pattern))[::-1])


def _alternatives(tokens: list[str]) -> list[str]:
    """Takes tokens from the end of the list, up to the one that closes the group."""
    finished: list[str] = []
    texts = [""]
    while tokens and (token := tokens.pop()) != ")":
        if token == "|":
            finished, texts = finished + texts, [""]
        else:
            options = _options(token, tokens)
            longer = (text + option for text in texts for option in options)
            texts = limited(longer, MAX_VARIANTS, "variants of one route")
    return list(dict.fromkeys(finished + texts))


def _options(token: str, tokens: list[str]) -> list[str]:
    before = tokens[:] if token[0] == "(" else []
    inner = _alternatives(tokens) if token[0] == "(" else []
    body = "".join(reversed(before[len(tokens) :])).removesuffix(")")
    count = ""
    while tokens and _QUANTIFIER.fullmatch(tokens[-1]):
        count += tokens.pop()
    if token in ("^", "$", r"\A", r"\Z") or (inner and token[-1] in "=!"):
        return [""]
    if inner and token[-1] == ":":
        return ["", *inner] if count[:1] in ("?", "*") else inner
    if inner:
        name = token.partition("<")[2][:-1] or "_"
        if re.fullmatch(r"\.[*+]\??", body):
            return [f"{{*{name}}}"]
        return [f"{{{name}?}}" if count == "?" else f"{{{name}:(?:{body})}}"]
    if token == "." and count:
        return ["{*_}"]
    if token[0] == "[" or re.fullmatch(r"\\[dwsDWS]", token):
        return [f"{{_:(?:{token}{count})}}"]
    return [""] if token == "/" and count[:1] in ("?", "*") else [token[-1]]


def from_braces(route: str) -> str:
    """`{id}` stays. `{rest:path}`, `{rest:.*}` and `{rest...}` take any number of segments."""
    return re.sub(r"\{(\w+)(?::path|:\.[*+]|\.\.\.)\}", r"{*\1}", route)


def from_brackets(route: str) -> list[str]:
    """FastRoute's `/news[/{year}[/{month}]]` gives a route for each part that may be left out."""
    route = re.sub(r"\{(\w+):(?!\.[*+]\})(?:[^{}]|\{[^{}]*\})*\}", r"{\1}", route)
    parts = from_braces(route).rstrip("]").split("[")
    return ["".join(parts[:end]) for end in range(1, len(parts) + 1)]


def from_any(route: str) -> str:
    if "<" in route:
        return from_angles(route)
    return from_colons(route) if re.search(r"/[:*]", route) else from_braces(route)


SYNTAXES: dict[str, Callable[[str], list[str]]] = {
    "any": lambda route: [from_any(route)],
    "braces": lambda route: [from_braces(route)],
    "colons": lambda route: [from_colons(route)],
    "angles": lambda route: [from_angles(route)],
    "brackets": from_brackets,
    "regex": from_regex,
}
