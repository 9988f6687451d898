"""A file's definitions as rows of `nodes` and of `symbols`."""

from __future__ import annotations

from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from stratagraph.model import facts as f
from stratagraph.model.expressions import written_name
from stratagraph.model.facts import Definition, Facts
from stratagraph.model.ids import file_id
from stratagraph.model.languages import Language
from stratagraph.model.rows import to_json

# Shapes: what layer 5 needs to know of a symbol's kind.
FILE_SHAPE, FUNCTION_SHAPE, MEMBER_SHAPE, CLASS_SHAPE, INTERFACE_SHAPE = range(5)
ANY_NUMBER = 255
_MODIFIERS = (("is_static", f.STATIC), ("is_abstract", f.ABSTRACT), ("is_generated", f.GENERATED))
_ANY_MODIFIER = f.STATIC | f.ABSTRACT | f.GENERATED


class Placement(NamedTuple):
    """What a file's rows need that its facts do not hold."""

    path: str
    number: int
    project: str | None
    scope: int


def add_symbol_rows(
    facts: Facts[Definition],
    file: Placement,
    language: Language,
    nodes: list[Any],
    symbols: list[Any],
) -> None:
    path, number, project, scope = file
    base, language_name = file_id(number), language.name
    in_test = language.is_test(path)
    symbols += (base, None, FILE_SHAPE, None, None, scope, in_test, None, None)
    definitions, expressions = facts.definitions, facts.expressions
    for each in sorted(definitions, key=attrgetter("slot")):  # SQLite loads rising ids quickest
        flags, kind = each.flags, each.kind
        if flags & f.HIDDEN:
            continue
        is_test = in_test or flags & f.TEST != 0
        outer = None if each.parent == f.FILE else definitions[each.parent]
        least = most = name = None
        tail = ""
        if kind == f.FUNCTION:
            shape = FUNCTION_SHAPE
            tail = f"{to_json([parameter.name for parameter in each.parameters])}}}"
            is_method = each.receiver or (outer is not None and outer.kind != f.FUNCTION)
            if is_method and each.form not in ("constructor", "property", "setter"):
                name, (least, most) = each.name, _argument_range(each)
        elif kind == f.TYPE:
            shape = INTERFACE_SHAPE if each.form == "interface" else CLASS_SHAPE
        else:
            shape = MEMBER_SHAPE
        annotations: tuple[str, ...] = ()
        if each.annotations:
            annotations = tuple([written_name(expressions, at) for at in each.annotations])
        head, middle = _shared_props(
            kind, each.form, each.visibility, annotations, is_test, flags & _ANY_MODIFIER
        )
        node = base | each.slot
        nodes += (node, f"{path}::{each.key}", kind, each.name, each.qualified_name, path)
        nodes += (each.line, each.end_line, language_name, project)
        nodes += (head, to_json(each.signature), middle, tail)
        parent = base if outer is None else base | outer.slot
        symbols += (node, parent, shape, name, each.line, scope, is_test, least, most)


@lru_cache(maxsize=4096)
def _shared_props(
    kind: str, form: str, visibility: str, annotations: tuple[str, ...], is_test: bool, flags: int
) -> tuple[str, str]:
    """The JSON before a symbol's signature, and that from there to a function's parameters."""
    props = {"visibility": visibility, "annotations": annotations, "is_test": is_test}
    props |= {name: True for name, flag in _MODIFIERS if flags & flag}
    end = ',"parameters":' if kind == f.FUNCTION else "}"
    return f'{{"form":{to_json(form)},"signature":', f",{to_json(props)[1:-1]}{end}"


def _argument_range(function: Definition) -> tuple[int, int]:
    least = most = 0
    for parameter in function.parameters:
        if parameter.flags & (f.VARIADIC | f.KEYWORDS):
            most = ANY_NUMBER
        elif not parameter.flags & f.RECEIVER:
            least += not parameter.flags & f.OPTIONAL
            most += 1
    return least, most
