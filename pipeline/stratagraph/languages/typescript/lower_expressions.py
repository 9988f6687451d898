"""Lowers names, literals and operators."""

from __future__ import annotations

from functools import partial

from tree_sitter import Node

from stratagraph.languages.typescript import forms
from stratagraph.languages.typescript.lower_conditions import assume
from stratagraph.languages.typescript.lower_docs import documented_type
from stratagraph.languages.typescript.lower_types import imported_type, with_type_arguments
from stratagraph.languages.typescript.walker import Walker
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import MENTIONED, NOTHING, READ
from stratagraph.syntax import escapes

_ESCAPES = escapes.Escapes(
    codes=(escapes.OCTAL_TO_255, escapes.HEX_2, escapes.UNICODE_4, escapes.UNICODE_BRACED),
    letters="bfnrtv",
)
_INVOKERS = frozenset(("call", "apply", "bind"))
_ARITHMETIC = frozenset(("-", "*", "/", "%", "**", "&", "|", "^", "<<", ">>", ">>>"))


def on_type_query(walker: Walker, node: Node) -> int:
    queried = walker.first(node)
    imported = queried is not None and imported_type(walker, queried)
    return walker.special(forms.TYPE_OF, imported or lower_operand(walker, queried))


# Names. These are the hottest handlers, so they spell out what the helpers would do.


def on_identifier(walker: Walker, node: Node, role: int = READ) -> int:
    name = walker.source[node.start_byte : node.end_byte].decode()
    value = walker.locals.get(name)
    if value is None:
        key = ex.Name(name, walker.scope)
        value = walker.interned.get(key) or walker.intern(key)
    elif value not in walker.symbolic:
        return walker.narrowings.get(value, value)
    use = (value if role == READ else ~value, walker.owner)
    if use not in walker.seen:
        walker.seen.add(use)
        walker.sites += (role, value, walker.owner, node.start_point[0] + 1)
    return walker.narrowings.get(value, value)


def on_member_expression(walker: Walker, node: Node, role: int = READ) -> int:
    value = lower_member(walker, node)
    use = (value if role == READ else ~value, walker.owner)
    if use not in walker.seen:
        walker.seen.add(use)
        walker.sites += (role, value, walker.owner, node.end_point[0] + 1)
    return walker.narrowings.get(value, value)


def lower_member(walker: Walker, node: Node) -> int:
    """A member expression with no site of its own."""
    target = node.child_by_field_id(walker.field.object)
    at = node.child_by_field_id(walker.field.property)
    if target is None or at is None:
        return walker.descend(node)
    name = walker.source[at.start_byte : at.end_byte].decode()
    role = READ if name in _INVOKERS else MENTIONED
    kind = target.kind_id
    if kind == walker.kind.identifier:
        value = on_identifier(walker, target, role)
    elif kind == walker.kind.member_expression:
        value = on_member_expression(walker, target, role)
    else:
        value = walker.handlers[kind](walker, target)
    return walker.intern(ex.Member(value, name))


def lower_operand(walker: Walker, node: Node | None) -> int:
    if node is None:
        return NOTHING
    kind = node.kind_id
    if kind == walker.kind.identifier:
        return on_identifier(walker, node, MENTIONED)
    if kind == walker.kind.member_expression:
        return on_member_expression(walker, node, MENTIONED)
    if kind == walker.kind.parenthesized_expression and not walker.has_docs:
        return lower_operand(walker, walker.first(node))
    if kind == walker.kind.binary_expression:
        return on_binary_expression(walker, node, is_operand=True)
    return walker.handlers[kind](walker, node)


def on_this(walker: Walker, node: Node) -> int:
    value = walker.locals.get("this", NOTHING)
    return walker.narrowings.get(value, value)


def on_super(walker: Walker, node: Node) -> int:
    return walker.locals.get("super", NOTHING)


def on_meta_property(walker: Walker, node: Node) -> int:
    return walker.intern(ex.Name(walker.text(node), f.FILE))


def on_subscript_expression(walker: Walker, node: Node) -> int:
    target = lower_operand(walker, node.child_by_field_id(walker.field.object))
    key = walker.lower(node.child_by_field_id(walker.field.index))
    value = walker.intern(ex.Subscript(target, key))
    if ex.written_name(walker.expressions, target) == "env":
        walker.read(value, node)  # so that a setting's reader is known
    return walker.narrowings.get(value, value)


# Literals


def on_string(walker: Walker, node: Node) -> int:
    text = walker.source[node.start_byte + 1 : node.end_byte - 1].decode(errors="ignore")
    return walker.string(_ESCAPES.decode(text))


def on_template_string(walker: Walker, node: Node) -> int:
    parts, start = [], node.start_byte + 1
    for child in node.named_children:
        if child.kind_id == walker.kind.template_substitution:
            if start < child.start_byte:
                parts.append(walker.string(_unescaped(walker.source[start : child.start_byte])))
            parts.append(walker.lower(walker.first(child)))
            start = child.end_byte
    if start < node.end_byte - 1 or not parts:
        parts.append(walker.string(_unescaped(walker.source[start : node.end_byte - 1])))
    if start == node.start_byte + 1:
        return parts[0]
    return walker.intern(ex.Concat(tuple(parts)))


def on_number(walker: Walker, node: Node) -> int:
    text = walker.source[node.start_byte : node.end_byte].decode()
    return walker.intern(ex.Literal("number", text))


def on_true(walker: Walker, node: Node) -> int:
    return walker.truth(True)


def on_false(walker: Walker, node: Node) -> int:
    return walker.truth(False)


def on_null(walker: Walker, node: Node) -> int:
    return walker.null


on_undefined = on_null


def on_regex(walker: Walker, node: Node) -> int:
    return walker.intern(ex.Literal("RegExp", walker.text(node.child_by_field_name("pattern"))))


def on_array(walker: Walker, node: Node) -> int:
    return walker.compound(ex.ListOf, walker.lower_all(node))


def on_spread_element(walker: Walker, node: Node) -> int:
    return walker.intern(ex.Spread(lower_operand(walker, walker.first(node))))


# Operators


def on_parenthesized_expression(walker: Walker, node: Node) -> int:
    value = walker.lower(walker.first(node))
    if walker.has_docs and (declared := documented_type(walker, node.start_byte, node)):
        return walker.typed(declared, value)
    return value


def on_non_null_expression(walker: Walker, node: Node) -> int:
    return walker.lower(walker.first(node))


on_jsx_expression = on_computed_property_name = on_non_null_expression


def on_sequence_expression(walker: Walker, node: Node) -> int:
    values = walker.lower_all(node)
    return values[-1] if values else NOTHING


def on_as_expression(walker: Walker, node: Node) -> int:
    value, *declared = walker.lower_all(node) or [NOTHING]
    if declared:
        return walker.typed(declared[0], value)
    expression = walker.expressions[value]
    return (
        walker.add(ex.TupleOf(tuple(expression.items))) if type(expression) is ex.ListOf else value
    )


def on_satisfies_expression(walker: Walker, node: Node) -> int:
    values = walker.lower_all(node) or [NOTHING]
    walker.typed(values[-1], values[0])
    return values[0]


def on_type_assertion(walker: Walker, node: Node) -> int:
    parts = walker.parts(node) or [node]
    return walker.typed(walker.lower(walker.first(parts[0])), walker.lower(parts[-1]))


def on_instantiation_expression(walker: Walker, node: Node) -> int:
    generic = walker.lower(walker.first(node))
    return with_type_arguments(walker, generic, node.child_by_field_name("type_arguments"))


def on_await_expression(walker: Walker, node: Node) -> int:
    return walker.intern(ex.Await(walker.lower(walker.first(node))))


def on_yield_expression(walker: Walker, node: Node) -> int:
    value = walker.lower(walker.first(node))
    delegates = any(child.type == "*" for child in node.children)
    return walker.returns(walker.intern(ex.Element(value)) if delegates else value)


def on_unary_expression(walker: Walker, node: Node) -> int:
    value = lower_operand(walker, node.child_by_field_id(walker.field.argument))
    return prefixed(walker, node.children[0].type, value)


def prefixed(walker: Walker, operator: str, value: int) -> int:
    if operator == "await":
        return walker.intern(ex.Await(value))
    if operator in ("!", "typeof"):
        return walker.intern(ex.Binary(operator, value, NOTHING))
    return walker.null if operator == "void" else walker.intern(ex.Literal("number", ""))


def on_binary_expression(walker: Walker, node: Node, is_operand: bool = False) -> int:
    children = node.children
    if len(children) != 3:
        children = [child for child in children if not child.is_extra]
        if len(children) != 3:
            return walker.descend(node)
    left, sign, right = children
    operator = sign.type
    if operator in ("&&", "||", "??"):
        first = (
            lower_operand(walker, left) if is_operand or operator == "&&" else walker.lower(left)
        )
        return _logical(walker, operator, first, right, is_operand)
    first, second = lower_operand(walker, left), lower_operand(walker, right)
    if operator in _ARITHMETIC:
        return walker.intern(ex.Literal("number", ""))
    return walker.intern(ex.Binary(operator, first, second))


def _logical(walker: Walker, operator: str, first: int, right: Node, is_operand: bool) -> int:
    def combined(first: int, second: int) -> int:
        if second in walker.holders:
            return walker.holding(walker.either((first, second)), [second])
        return walker.intern(ex.Binary(operator, first, second))

    narrowings = walker.narrowings
    if operator != "??":
        assume(walker, first, operator == "&&")
    step = partial(lower_operand, walker, right) if is_operand else right
    value = walker.flow.logical(first, step, operator == "&&", combined)
    walker.narrowings = narrowings
    return value


def lower_branch(walker: Walker, node: Node, has_value: bool) -> int:
    """An `if` or a `?:`. If one side exits, what narrowed the other side holds after it."""
    condition = node.child_by_field_id(walker.field.condition)
    alternative = node.child_by_field_id(walker.field.alternative)
    tested, before = NOTHING, walker.narrowings
    values, ends = [], []

    def test() -> int:
        nonlocal tested, before
        tested, before = lower_operand(walker, condition), walker.narrowings
        return tested

    def side(holds: bool, body: Node | None) -> int:
        walker.narrowings = before
        assume(walker, tested, holds)
        values.append(walker.lower(body))
        if walker.flow.is_reachable:
            ends.append(walker.narrowings)
        return values[-1]

    def otherwise() -> int:
        if alternative is None and ends:  # nothing would use its narrowings
            ends.append(before)
            return NOTHING
        return side(False, alternative)

    then = partial(side, True, node.child_by_field_id(walker.field.consequence))
    value = walker.flow.branch(condition, then, otherwise, has_value=has_value, test=test)
    walker.narrowings = ends[0] if len(ends) == 1 else before
    return walker.holding(value, values)


def on_ternary_expression(walker: Walker, node: Node) -> int:
    return lower_branch(walker, node, has_value=True)


def _unescaped(raw: bytes) -> str:
    return _ESCAPES.decode(raw.decode(errors="ignore"))
