"""Lowers the types that JSDoc comments give to JavaScript."""

from __future__ import annotations

import re
from typing import NamedTuple

from tree_sitter import Node

from stratagraph.languages.typescript import forms
from stratagraph.languages.typescript.lower_types import (
    add_type_variable,
    keyword_type,
    on_this_type,
    type_named,
    union_type,
)
from stratagraph.languages.typescript.walker import TYPE_PREFIX, Walker
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.patterns import lazy_pattern

MAX_GAP = 80  # between a comment and what it describes
MAX_TYPE_TOKENS = 200
_GAP = re.compile(rb"\s*(?:export\s+(?:default\s+)?)?")
_MARGIN = lazy_pattern(r"\n\s*\*?")
_TAG = lazy_pattern(
    r"@(param|arg|returns?|type|typedef|prop|property|template|this|extends|augments|callback)"
    r"\b\s*(?:\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\})?\s*(\[?[\w$.]+(?:\s*,\s*\w+)*)?"
)
_IMPORT = lazy_pattern(r"@import\s+([\w$\s,{}*]+?)\s*from\s*['\"]([^'\"]+)")
_IMPORTED = lazy_pattern(r"([{}])|([\w$*]+)(?:\s+as\s+([\w$]+))?")
_TOKEN = lazy_pattern(r"""[\w$]+(?:[~#][\w$]+)*|'[^']*'|"[^"]*"|=>|\.\.\.|\.?<|\S""")
_SYNONYMS = {"arg": "param", "return": "returns", "prop": "property", "augments": "extends"}
_KEYWORDS = {"string", "number", "boolean", "void", "null", "undefined", "any", "unknown", "never"}
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">", ".<": ">"}


class Tag(NamedTuple):
    kind: str
    type: str
    name: str  # with `[` before it, if it is optional


def tags_before(walker: Walker, start: int) -> list[Tag]:
    """Those of the JSDoc comment that ends just before an offset."""
    source = walker.source
    end = source.rfind(b"*/", max(0, start - MAX_GAP), start)
    if end < 0 or not _GAP.fullmatch(source, end + 2, start):
        return []
    begin = source.rfind(b"/*", 0, end)
    if not source.startswith(b"/**", begin) or source.find(b"@typedef", begin, end) >= 0:
        return []
    return _tags(_MARGIN.sub(" ", source[begin:end].decode()))


def documented_type(walker: Walker, start: int, node: Node) -> int:
    """The `@type` of what starts at an offset."""
    if walker.has_docs:
        for tag in tags_before(walker, start):
            if tag.kind == "type":
                return doc_type(walker, tag.type or tag.name, node)
    return f.NOTHING


def doc_type(walker: Walker, text: str, node: Node) -> int:
    tokens = _TOKEN.findall(text)
    return _union(walker, tokens[::-1], node) if len(tokens) <= MAX_TYPE_TOKENS else f.NOTHING


def declare_templates(walker: Walker, tags: list[Tag], node: Node) -> None:
    parameters = walker.definitions[walker.current].type_parameters
    for tag in tags:
        if tag.kind == "template":
            for name in tag.name.lstrip("[").split(","):
                add_type_variable(walker, name.strip())
                parameters[-1] = (name.strip(), doc_type(walker, tag.type, node))


def on_comment(walker: Walker, node: Node) -> int:
    if walker.has_docs:
        comment = walker.source[node.start_byte : node.end_byte]
        if b"@import" in comment or b"@typedef" in comment or b"@callback" in comment:
            text = _MARGIN.sub(" ", comment.decode())
            for clause, specifier in _IMPORT.findall(text):
                _import_types(walker, clause, walker.module(specifier, node, f.IMPORTED_FOR_TYPES))
            _declare_types(walker, _tags(text), node)
    return f.NOTHING


def _import_types(walker: Walker, clause: str, module: int) -> None:
    in_braces = False
    for brace, name, alias in _IMPORTED.findall(clause):
        if brace:
            in_braces = brace == "{"
        else:
            member = walker.intern(ex.Member(module, name if in_braces else "default"))
            walker.bind(alias or name, module if name == "*" else member)


def _declare_types(walker: Walker, tags: list[Tag], node: Node) -> None:
    starts = [i for i, tag in enumerate(tags) if tag.kind in ("typedef", "callback")]
    for start, end in zip(starts, [*starts[1:], len(tags)], strict=False):
        head, rest = tags[start], tags[start + 1 : end]
        is_object = any(tag.kind == "property" for tag in rest)
        outer, walker.current = walker.current, f.FILE
        index = walker.define(f.TYPE, "interface" if is_object else "alias", head.name, node, node)
        definition = walker.definitions[index]
        definition.flags = f.HIDDEN | forms.EXPORTED
        outside, type_names = walker.enter(index), walker.type_names
        declare_templates(walker, tags, node)
        for tag in rest:
            if tag.kind == "property":
                member = walker.define(f.FIELD, "field", tag.name.lstrip("["), node, node)
                walker.definitions[member].flags = f.HIDDEN
                walker.definitions[member].type = doc_type(walker, tag.type, node)
        if head.kind == "callback":
            results = [tag.type for tag in rest if tag.kind == "returns"] or [""]
            texts = [results[0], *[tag.type for tag in rest if tag.kind == "param"]]
            types = [doc_type(walker, text, node) for text in texts]
            definition.type = walker.intern(ex.FunctionType(types[0], tuple(types[1:])))
        elif not is_object:
            definition.type = doc_type(walker, head.type, node)
        walker.leave(outside)
        walker.current, walker.type_names = outer, type_names


# The tokens are reversed, so that the next is the last.


def _union(walker: Walker, tokens: list[str], node: Node) -> int:
    parts = [_postfix(walker, tokens, node)]
    while _take(tokens, "|"):
        parts.append(_postfix(walker, tokens, node))
    return union_type(walker, parts)


def _postfix(walker: Walker, tokens: list[str], node: Node) -> int:
    while _take(tokens, "?", "!", "...", "readonly"):
        pass
    value = _primary(walker, tokens, node)
    while tokens:
        if _take(tokens, "["):
            _skip_to(tokens, "]")
            value = walker.builtin_type("Array", value)
        elif _take(tokens, "<", ".<"):
            arguments = _listed(walker, tokens, ">", node)
            value = walker.intern(
                ex.Apply(value or walker.builtin_type("Record"), tuple(arguments))
            )
        elif _take(tokens, "&"):
            value = walker.builtin_type(forms.INTERSECTION, value, _postfix(walker, tokens, node))
        elif not _take(tokens, "=", "?", "!"):
            break
    return value


def _primary(walker: Walker, tokens: list[str], node: Node) -> int:
    token = tokens.pop() if tokens else "*"
    if token == "(":
        inner = _listed(walker, tokens, ")", node)
        if _take(tokens, "=>"):
            return walker.intern(ex.FunctionType(_union(walker, tokens, node), tuple(inner)))
        return inner[0] if inner else f.NOTHING
    if token == "function" and _take(tokens, "("):
        inner = _listed(walker, tokens, ")", node)
        result = _union(walker, tokens, node) if _take(tokens, ":") else f.NOTHING
        return walker.intern(ex.FunctionType(result, tuple(inner)))
    if token == "[":
        return walker.intern(ex.TupleOf(tuple(_listed(walker, tokens, "]", node))))
    if token == "{":
        _skip_to(tokens, "}")
    elif token == "typeof":
        return walker.special(forms.TYPE_OF, _primary(walker, tokens, node))
    elif token[0] in "'\"":
        return walker.string(token[1:-1])
    elif token[0].isalpha() or token[0] in "_$":
        return _named(walker, token, tokens, node)
    return f.NOTHING


def _named(walker: Walker, name: str, tokens: list[str], node: Node) -> int:
    if name in _KEYWORDS:
        return keyword_type(walker, name)
    if name in ("Object", "object"):
        return f.NOTHING
    if name == "this":
        return on_this_type(walker, node)
    if name == "import" and _take(tokens, "(") and tokens:
        value = walker.module(tokens.pop()[1:-1], node, f.IMPORTED_FOR_TYPES)
        _take(tokens, ")")
    elif name in walker.locals and TYPE_PREFIX + name not in walker.locals:
        value = walker.locals[name]
    else:
        value = type_named(walker, "Array" if name == "array" else name, node)
    while _take(tokens, ".") and tokens:
        value = walker.mention(walker.intern(ex.Member(value, tokens.pop())), node)
    return value


def _listed(walker: Walker, tokens: list[str], closer: str, node: Node) -> list[int]:
    items = []
    while tokens and not _take(tokens, closer):
        if tokens[-2:-1] == [":"] or tokens[-3:-1] == [":", "?"]:  # a label
            _skip_to(tokens, ":")
        items.append(_union(walker, tokens, node))
        if not _take(tokens, ","):
            _skip_to(tokens, closer)
            break
    return items


def _tags(text: str) -> list[Tag]:
    return [Tag(_SYNONYMS.get(kind, kind), type_, name) for kind, type_, name in _TAG.findall(text)]


def _take(tokens: list[str], *wanted: str) -> bool:
    if tokens and tokens[-1] in wanted:
        tokens.pop()
        return True
    return False


def _skip_to(tokens: list[str], closer: str) -> None:
    while tokens and (token := tokens.pop()) != closer:
        if token in _CLOSERS:
            _skip_to(tokens, _CLOSERS[token])
