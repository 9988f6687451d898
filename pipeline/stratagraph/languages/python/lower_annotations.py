"""Annotations: expressions in which a string is code and a subscript applies a generic.

`Annotated[T, x]` stays an Apply with `x` as a value, for the rules that read it.
"""

from __future__ import annotations

import re

from tree_sitter import Node

from stratagraph.languages.python import forms
from stratagraph.languages.python.lower_literals import inner
from stratagraph.languages.python.walker import (
    GRAMMAR,
    IDENTIFIER,
    STRING,
    PythonWalker,
    first_part,
    kind,
    parts,
)
from stratagraph.model import expressions as ex
from stratagraph.model.facts import NOTHING, Definition
from stratagraph.syntax.lowering import one_line
from stratagraph.syntax.parsing import parse

GENERIC_TYPE, MEMBER_TYPE, SUBSCRIPT, CONSTRAINED = map(
    kind, ("generic_type", "member_type", "subscript", "constrained_type")
)
_WRAPPERS = frozenset(map(kind, ("type", "parenthesized_expression", "splat_type")))
_UNIONS = frozenset(map(kind, ("union_type", "binary_operator")))
_LISTS = frozenset(map(kind, ("list", "tuple")))
_STRINGS = frozenset((STRING, kind("concatenated_string")))
COMMENT = kind("comment")
_COMMENT = re.compile(rb",? +# *type: *(?!ignore)\w")
_SIGNATURE_COMMENT = re.compile(rb"\s*# *type: *\((.*)\) *->([^#\n]+)")
SITE_WIDTH = 4


def annotation(walker: PythonWalker, node: Node | None) -> int:
    if node is None:
        return NOTHING
    node_kind = node.kind_id
    if node_kind in _WRAPPERS:
        return annotation(walker, first_part(node))
    if node_kind in (GENERIC_TYPE, SUBSCRIPT):
        return _application(walker, node)
    if node_kind in _UNIONS:
        return walker.either([annotation(walker, each) for each in parts(node)])
    if node_kind in _STRINGS:
        literal = walker.expressions[walker.lower(node)]
        return _quoted(walker, literal.text, node) if type(literal) is ex.String else NOTHING
    if node_kind == COMMENT:
        return _quoted(walker, annotation_text(walker, node), node)
    if node_kind in _LISTS:
        return walker.intern(ex.ListOf(tuple([annotation(walker, each) for each in parts(node)])))
    if node_kind == MEMBER_TYPE:
        children = parts(node)
        names = walker.text(children[-1]).split(".")
        return walker.read_members(annotation(walker, children[0]), names, node)
    return walker.handlers[node_kind](walker, node)


on_type = annotation


def _application(walker: PythonWalker, node: Node) -> int:
    head, *given = parts(node)
    if node.kind_id == GENERIC_TYPE and given:
        given = parts(given[0])
    generic = annotation(walker, head)
    name = walker.origin(generic).rpartition(".")[2]
    types = 0 if name == "Literal" else 1 if name == "Annotated" else len(given)
    arguments = [annotation(walker, each) for each in given[:types]]
    for each in given[types:]:
        arguments.append(inner(walker, each) if each.kind_id in _WRAPPERS else walker.lower(each))
    return walker.intern(ex.Apply(generic, tuple(arguments)))


def type_comment(walker: PythonWalker, statement: Node) -> Node | None:
    """The `# type: T` after an assignment or a parameter."""
    found = walker.has_type_comments and _COMMENT.match(walker.source, statement.end_byte)
    if not found:
        return None
    return walker.root.descendant_for_byte_range(found.end() - 1, found.end())


def signature_comment(walker: PythonWalker, function: Definition, colon: Node) -> None:
    """Apply the `# type: (A, B) -> R` that may follow a function's header."""
    if found := _SIGNATURE_COMMENT.match(walker.source, colon.end_byte):
        listed = found[1].decode().replace("*", "")
        types = ex.operands(walker.expressions[_quoted(walker, f"[{listed}]", colon)])
        # From the end, since `self` may be left out.
        for parameter, written in zip(function.parameters[::-1], types[::-1], strict=False):
            if walker.expressions[written] != forms.ELLIPSIS:
                parameter.type = parameter.type or written
        function.type = _quoted(walker, found[2].decode().strip(), colon)


def annotation_text(walker: PythonWalker, node: Node) -> str:
    text = one_line(walker.text(node))
    if node.kind_id == COMMENT:
        return text.partition(":")[2].partition("#")[0].strip()
    return text


def _quoted(walker: PythonWalker, text: str, node: Node) -> int:
    if text.isidentifier():
        return walker.read(walker.look_up(text), node)
    quoted = f"({text})".encode()
    root = parse(quoted, GRAMMAR)
    if root.has_error:
        return NOTHING
    source, first_site, walker.source = walker.source, len(walker.sites), quoted
    value = annotation(walker, first_part(root))
    walker.source = source
    for line in range(first_site + SITE_WIDTH - 1, len(walker.sites), SITE_WIDTH):
        walker.sites[line] += node.start_point[0]
    return value


def type_parameters(walker: PythonWalker, node: Node | None) -> None:
    """Declare those of `def f[T: Bound]`, `class C[T = Default]` or `type A[T]`."""
    if node is None:
        return
    declared, is_default = walker.definitions[walker.current].type_parameters, False
    for each in node.children:
        if not each.is_named:
            is_default = walker.text(each) == "="  # the repaired tree has a comma here
        elif is_default and declared:
            name, bound = declared[-1]
            declared[-1] = (name, walker.special(forms.DEFAULTED, bound, annotation(walker, each)))
        elif not each.is_extra:
            _type_parameter(walker, each)


def _type_parameter(walker: PythonWalker, node: Node) -> None:
    name, bound = node, None
    while name.kind_id != IDENTIFIER and (children := parts(name)):
        if name.kind_id == CONSTRAINED:
            bound = children[-1]
        name = children[0]
    walker.add_type_parameter(walker.text(name))
    limit = annotation(walker, bound)
    constraints = walker.expressions[limit]
    if type(constraints) is ex.ListOf:
        limit = walker.either(constraints.items)
    walker.definitions[walker.current].type_parameters[-1] = (walker.text(name), limit)
