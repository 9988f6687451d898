"""Strings, numbers and displays."""

from __future__ import annotations

from tree_sitter import Node

from stratagraph.languages.python import forms
from stratagraph.languages.python.walker import VALUE, PythonWalker, field, kind, parts
from stratagraph.model import expressions as ex
from stratagraph.model.facts import NOTHING
from stratagraph.syntax import escapes

INTERPOLATION, PAIR, STRING_CONTENT = map(kind, ("interpolation", "pair", "string_content"))
KEY = field("key")
STAR = ord("*")

_ESCAPES = escapes.Escapes(codes=(*escapes.C_CODES, escapes.UNICODE_NAME), keeps_unknown=True)
_QUOTES = "'\""


def on_string(walker: PythonWalker, node: Node) -> int:
    raw = walker.source[node.start_byte : node.end_byte]
    index = walker.constants.get(raw)
    # One that was first only compared with has been forgotten since.
    if index is not None and type(walker.expressions[index]) is ex.String:
        return index
    text = raw.decode()
    if text[:1] in _QUOTES:
        prefix = ""
    else:
        quoted = text.lstrip("bBfFrRtTuU")
        prefix, text = text[: len(text) - len(quoted)].lower(), quoted
        if "f" in prefix or "t" in prefix:
            return _interpolated(walker, node, is_raw="r" in prefix)
    text = text[3:-3] if text[:3] in ('"""', "'''") else text[1:-1]
    index = walker.constants[raw] = walker.string(text if "r" in prefix else _ESCAPES.decode(text))
    return index


def _interpolated(walker: PythonWalker, node: Node, is_raw: bool) -> int:
    pieces = []
    for child in node.named_children:
        if child.kind_id == STRING_CONTENT:
            text = walker.text(child).replace("{{", "{").replace("}}", "}")
            pieces.append(walker.string(text if is_raw else _ESCAPES.decode(text)))
        elif child.kind_id == INTERPOLATION:
            pieces += [walker.lower(each) for each in parts(child)][:1]
    return _joined(walker, pieces)


def on_concatenated_string(walker: PythonWalker, node: Node) -> int:
    pieces: list[int] = []
    for child in parts(node):
        index = walker.lower(child)
        expression = walker.expressions[index]
        pieces += expression.parts if type(expression) is ex.Concat else (index,)
    return _joined(walker, pieces)


def _joined(walker: PythonWalker, pieces: list[int]) -> int:
    expressions = [walker.expressions[piece] for piece in pieces]
    texts = [each.text for each in expressions if type(each) is ex.String]
    if len(texts) == len(pieces):
        return walker.string("".join(texts))
    return walker.add(ex.Concat(tuple(pieces)))


def on_integer(walker: PythonWalker, node: Node) -> int:
    raw = walker.source[node.start_byte : node.end_byte]
    index = walker.constants.get(raw)
    if index is None:
        index = walker.constants[raw] = walker.intern(ex.Literal("int", raw.decode()))
    return index


def on_float(walker: PythonWalker, node: Node) -> int:
    return walker.intern(ex.Literal("float", walker.text(node)))


def on_true(walker: PythonWalker, node: Node) -> int:
    return walker.intern(ex.Literal("bool", "True"))


def on_false(walker: PythonWalker, node: Node) -> int:
    return walker.intern(ex.Literal("bool", "False"))


def on_none(walker: PythonWalker, node: Node) -> int:
    return walker.intern(forms.NONE)


def on_ellipsis(walker: PythonWalker, node: Node) -> int:
    return walker.intern(forms.ELLIPSIS)


def items(walker: PythonWalker, node: Node) -> list[int]:
    """A star is told by the text: in `*a.b()` the grammar may hang it on `a` alone."""
    handlers, source, found = walker.handlers, walker.source, []
    for child in node.named_children:
        value = handlers[child.kind_id](walker, child)
        if source[child.start_byte] == STAR:
            found.append(walker.add(ex.Spread(value)))
        elif value or not child.is_extra:
            found.append(value)
    return found


def inner(walker: PythonWalker, node: Node) -> int:
    """The value of a node that wraps one expression."""
    value = NOTHING
    for child in node.named_children:
        value = walker.handlers[child.kind_id](walker, child) or value
    return value


on_list_splat = on_dictionary_splat = on_parenthesized_list_splat = inner
on_parenthesized_expression = on_if_clause = on_decorator = inner


def on_list(walker: PythonWalker, node: Node) -> int:
    return walker.add(ex.ListOf(tuple(items(walker, node))))


on_set = on_list


def on_tuple(walker: PythonWalker, node: Node) -> int:
    return walker.add(ex.TupleOf(tuple(items(walker, node))))


on_expression_list = on_tuple_expression = on_pattern_list = on_tuple


def on_dictionary(walker: PythonWalker, node: Node) -> int:
    entries = []
    for child in node.named_children:
        value = walker.handlers[child.kind_id](walker, child)
        if value:
            is_pair = type(walker.expressions[value]) is ex.Pair
            entries.append(value if is_pair else walker.add(ex.Spread(value)))
    return walker.add(ex.RecordOf(tuple(entries)))


def on_pair(walker: PythonWalker, node: Node) -> int:
    key = walker.lower(node.child_by_field_id(KEY))
    value = walker.lower(node.child_by_field_id(VALUE))
    name = walker.expressions[key]
    if type(name) is ex.String:
        return walker.add(ex.Pair(name.text, value))
    return walker.special(forms.DICT, key, value)
