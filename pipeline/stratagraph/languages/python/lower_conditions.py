"""Conditions, and what they tell of the types of locals and attributes."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tree_sitter import Node

from stratagraph.languages.python import forms
from stratagraph.languages.python.lower_literals import inner
from stratagraph.languages.python.walker import (
    IDENTIFIER,
    LEFT,
    NAME_FIELD,
    RIGHT,
    PythonWalker,
    field,
    first_part,
    kind,
    parts,
)
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import NOTHING
from stratagraph.syntax.conditions import Narrows
from stratagraph.syntax.scopes import Local

NAMED_EXPRESSION, PARENTHESIZED = kind("named_expression"), kind("parenthesized_expression")
OPERATOR, OPERATORS = field("operator"), field("operators")

_ASSUMED_VERSION = (3, 11)
_VERSION_TEST = re.compile(r"sys\.version_info(?:\[0?:?\d?\])? *(>=|<) *(\([\d, ]{1,12}\)|\d)")
_PLATFORM_TEST = re.compile(
    r"""(?:sys\.platform|os\.name) *(==|!=|\.startswith\() *["'](\w+)["']\)?"""
)


def tested_local(walker: PythonWalker, node: Node, value: int) -> Local | None:
    """What a test of this node narrows."""
    while node.kind_id == PARENTHESIZED and (children := parts(node)):
        node = children[0]
    if node.kind_id == NAMED_EXPRESSION:
        node = node.child_by_field_id(NAME_FIELD) or node
    if node.kind_id == IDENTIFIER and (name := walker.text(node)) in walker.locals:
        return name
    value = unnarrowed(walker, value)
    return (
        value if isinstance(walker.expressions[value], (ex.Name, ex.Member, ex.Subscript)) else None
    )


def unnarrowed(walker: PythonWalker, value: int) -> int:
    return walker.flow.conditions.unnarrowed(value)


def note_test(
    walker: PythonWalker, test: int, node: Node, value: int, found: int, exact: bool
) -> None:
    """`test` is true if `node` has that type and, where it is `exact`, only then."""
    local = tested_local(walker, node, value)
    if local is not None:
        excluded = [Narrows(local, value, walker.special(forms.EXCLUDED, found))] if exact else []
        walker.flow.conditions.note(test, [Narrows(local, value, found)], excluded)


def forget_narrowing(walker: PythonWalker, mark: int) -> None:
    """Undo all since `mark` but what `:=` has assigned."""
    for local, value in walker.rewind(mark).items():
        plain, before = unnarrowed(walker, value), walker.locals.get(local, NOTHING)
        if isinstance(local, str) and plain != unnarrowed(walker, before):
            walker.assign(local, plain)


def static_truth(walker: PythonWalker, node: Node | None, test: int) -> bool | None:
    """What a type checker decides of a test, set up for Python 3.11 on Linux."""
    if ex.written_name(walker.expressions, test) == "TYPE_CHECKING":
        return True
    text = "" if walker.space is None else walker.text(node)
    if version := _VERSION_TEST.fullmatch(text):
        is_reached = tuple(map(int, re.findall(r"\d+", version[2]))) <= _ASSUMED_VERSION
        return is_reached == version[1].startswith(">")
    if platform := _PLATFORM_TEST.fullmatch(text):
        return (platform[2] in ("linux", "posix")) != (platform[1] == "!=")
    return False if text.startswith("not ") and text.endswith("TYPE_CHECKING") else None


def on_not_operator(walker: PythonWalker, node: Node) -> int:
    return _negated(walker, inner(walker, node))


def _negated(walker: PythonWalker, test: int) -> int:
    return walker.flow.conditions.negated(walker.intern(ex.Literal("bool", "")), test)


def on_boolean_operator(walker: PythonWalker, node: Node) -> int:
    is_and = walker.text(node.child_by_field_id(OPERATOR)) == "and"
    first, mark = walker.lower(node.child_by_field_id(LEFT)), walker.mark()

    def result(left: int, right: int) -> int:
        values, proofs = (right,) if is_and else (left, right), walker.flow.conditions.proofs
        if left in proofs or right in proofs or walker.mark() > mark:
            return walker.add(ex.Either(values))  # it proves other things than its operands do
        return right if is_and else walker.either(values)

    return walker.flow.logical(first, node.child_by_field_id(RIGHT), is_and, result)


def on_conditional_expression(walker: PythonWalker, node: Node) -> int:
    children = parts(node)
    if len(children) != 3:
        return walker.descend(node)
    chosen, condition, otherwise = children
    return walker.flow.branch(condition, chosen, otherwise, has_value=True)


def on_comparison_operator(walker: PythonWalker, node: Node) -> int:
    children = node.named_children
    since = len(walker.expressions)
    values = [walker.mention(child) for child in children]
    walker.compared(values[-1] if values else f.NOTHING, since)
    if len(values) == 2 and ex.is_special(walker.expressions[values[0]], forms.CLASS_OF):
        return _compared_class(walker, node, children[0], values)
    return walker.intern(ex.Literal("bool", ""))


def _compared_class(walker: PythonWalker, node: Node, left: Node, values: Sequence[int]) -> int:
    """`type(x) is C`, `x.__class__ != C`."""
    operator = walker.text(node.child_by_field_id(OPERATORS))
    test = walker.add(ex.Literal("bool", ""))
    tested = left.child_by_field_name("object")
    if (arguments := left.child_by_field_name("arguments")) is not None:
        tested = first_part(arguments)
    if tested is not None:
        note_test(
            walker,
            test,
            tested,
            ex.operands(walker.expressions[values[0]])[0],
            values[1],
            exact=False,
        )
    return test if operator in ("is", "==", "in") else _negated(walker, test)


def on_assert_statement(walker: PythonWalker, node: Node) -> int:
    values = [walker.lower(child) for child in node.named_children]
    if values:
        walker.flow.conditions.assume(values[0], True)
    return NOTHING
