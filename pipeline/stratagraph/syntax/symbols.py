"""A file and its definitions as rows of `nodes` and of `symbols`."""

from __future__ import annotations

from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from stratagraph.model import facts as f
from stratagraph.model.expressions import written_name
from stratagraph.model.facts import Definition, Facts
from stratagraph.model.ids import file_id
from stratagraph.model.languages import Language
from stratagraph.model.repeated_text import NO_TEMPLATE, Template, is_spelled_by
from stratagraph.model.rows import to_json
from stratagraph.physical.nodes import file_node
from stratagraph.physical.source import Content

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


class Rows:
    """Those of a batch of files, flat, in the order of their tables' columns."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.symbols: list[Any] = []
        self.templates: dict[Template, int] = {NO_TEMPLATE: 0}


def add_rows(
    rows: Rows, facts: Facts[Definition], file: Placement, content: Content, language: Language
) -> None:
    content = content._replace(path=file.path)
    node = file_node(content, file.number, language, file.project, facts.is_bundle)
    path = (len(file.path), None) if node.key == file.path else (0, file.path)
    rows.nodes += (node.id, node.key, node.kind, node.name, *path, 0, None, None, None)
    rows.nodes += (node.language, node.project, rows.templates[NO_TEMPLATE], "", node.props)
    _add_symbols(rows, facts, file, language)


def _add_symbols(rows: Rows, facts: Facts[Definition], file: Placement, language: Language) -> None:
    path, number, project, scope = file
    nodes, symbols, templates = rows.nodes, rows.symbols, rows.templates
    base, language_name, path_length = file_id(number), language.name, len(path)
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
        template = _template(
            kind, each.form, each.visibility, annotations, is_test, flags & _ANY_MODIFIER
        )
        node, key, qualified = base | each.slot, each.key, each.qualified_name
        nodes += (node, f"{path}::{key}", kind, each.name, path_length, None)
        nodes += (len(qualified), None) if is_spelled_by(key, qualified) else (0, qualified)
        nodes += (each.line, each.end_line, language_name, project)
        nodes += (templates.setdefault(template, len(templates)), to_json(each.signature), tail)
        parent = base if outer is None else base | outer.slot
        symbols += (node, parent, shape, name, each.line, scope, is_test, least, most)


@lru_cache(maxsize=4096)
def _template(
    kind: str, form: str, visibility: str, annotations: tuple[str, ...], is_test: bool, flags: int
) -> Template:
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
