"""Lowers C#'s assignments and operators."""

from __future__ import annotations

from functools import partial

from tree_sitter import Node

from stratagraph.languages.csharp import model as m
from stratagraph.languages.csharp.lower_expressions import without_site
from stratagraph.languages.csharp.lower_types import expect, expect_like, lower_type, on_ref_type
from stratagraph.languages.csharp.walker import FIELDS, KINDS, TRIVIA, CSharpWalker
from stratagraph.model import expressions as ex
from stratagraph.model.facts import FILE, NOTHING
from stratagraph.syntax import c_statements

# Assignment


def on_assignment_expression(walker: CSharpWalker, node: Node) -> int:
    children = node.children
    left, right = children[0], children[-1]
    expecting = walker.expecting
    value = walker.operand(right)
    operator = "=" if len(children) < 3 else children[1].type
    return store(walker, left, value, operator[:-1], walker.expecting != expecting)


def store(
    walker: CSharpWalker, left: Node, value: int, operator: str = "", needs_a_type: bool = False
) -> int:
    kind = left.kind_id
    if kind in (KINDS.tuple_expression, KINDS.declaration_expression):
        deconstruct(walker, left, value)
        return value
    name = walker.text(left) if kind == KINDS.identifier else ""
    if name == "_":
        return value
    target, at = without_site(walker, left)
    if needs_a_type:
        expect_like(walker, value, target)
    if operator:
        value = walker.intern(ex.Binary(operator, target, value))
    if name in walker.locals:
        return walker.reassign(name, value)
    if walker.is_constructing:
        written = walker.expressions[target]
        if type(written) is ex.Member and type(walker.expressions[written.target]) is ex.This:
            name = written.name
        walker.assigned.append((name, value))
    walker.write(target, value, at)
    return target


def deconstruct(walker: CSharpWalker, node: Node, value: int) -> None:
    """Declare or assign each part of `var (a, b)` or `(a, T b)`."""
    if node.kind_id == KINDS.tuple_expression:
        for position, argument in enumerate(walker.parts(node)):
            for place in argument.children[-1:]:
                store(walker, place, walker.intern(ex.Part(value, position)))
    else:
        designate(walker, node.children[-1], lower_type(walker, node.child(0)), value)


def designate(walker: CSharpWalker, node: Node, declared: int, value: int) -> None:
    if node.kind_id == KINDS.identifier:
        walker.declare(walker.text(node), walker.typed(declared, value) if declared else value)
    elif node.kind_id == KINDS.parenthesized_variable_designation:
        for position, child in enumerate(walker.parts(node)):
            designate(walker, child, NOTHING, walker.intern(ex.Part(value, position)))


def on_declaration_expression(walker: CSharpWalker, node: Node) -> int:
    deconstruct(walker, node, NOTHING)
    return NOTHING


# Operators


def on_parenthesized_expression(walker: CSharpWalker, node: Node) -> int:
    inner = [child for child in node.children[:-1] if child.kind_id not in TRIVIA]
    return walker.operand(inner[-1]) if inner else NOTHING


on_checked_expression = on_parenthesized_expression


def on_binary_expression(walker: CSharpWalker, node: Node) -> int:
    children, expecting = node.children, walker.expecting
    middle = children[1] if len(children) == 3 else node.child_by_field_id(FIELDS.operator)
    operator, last = middle.type if middle else "", children[-1]
    left = walker.operand(children[0])
    if operator not in ("&&", "||", "??"):
        return walker.intern(ex.Binary(operator, left, walker.operand(last)))

    def combine(left: int, right: int) -> int:
        if operator == "??" and walker.expecting != expecting:
            expect_like(walker, right, left)
        return walker.intern(ex.Binary(operator, left, right))

    if last.kind_id == KINDS.throw_expression:  # the value is `left`, but no longer nullable
        return combine(left, walker.descend(last))
    return walker.flow.logical(left, partial(walker.operand, last), operator == "&&", combine)


def on_conditional_expression(walker: CSharpWalker, node: Node) -> int:
    chosen = partial(walker.operand, node.child_by_field_id(FIELDS.consequence))
    return walker.flow.branch(node.child(0), chosen, partial(walker.last, node), has_value=True)


on_throw_expression = c_statements.on_throw_statement


def on_prefix_unary_expression(walker: CSharpWalker, node: Node) -> int:
    children = node.children
    operator, last = children[0].type, children[-1]
    if operator in ("++", "--"):
        return increment(walker, last, operator)
    value = walker.operand(last)
    if operator == "-" and type(number := walker.expressions[value]) is ex.Literal:
        return walker.intern(ex.Literal(number.type_name, f"-{number.text}"))
    result = walker.intern(ex.Binary(operator, value, NOTHING))
    return walker.flow.conditions.negated(result, value) if operator == "!" else result


def on_postfix_unary_expression(walker: CSharpWalker, node: Node) -> int:
    children = node.children
    operator = children[-1].type
    return (
        walker.operand(children[0]) if operator == "!" else increment(walker, children[0], operator)
    )


def increment(walker: CSharpWalker, node: Node, operator: str) -> int:
    return store(walker, node, walker.intern(ex.Literal("int", "1")), operator[:1])


def on_range_expression(walker: CSharpWalker, node: Node) -> int:
    walker.descend(node)
    return walker.typed(walker.intern(ex.TypeName("Range", FILE)))


def on_await_expression(walker: CSharpWalker, node: Node) -> int:
    return walker.intern(ex.Await(walker.last(node)))


def on_cast_expression(walker: CSharpWalker, node: Node) -> int:
    declared = lower_type(walker, node.child_by_field_id(FIELDS.type))
    value = walker.last(node)
    expect(walker, value, declared)
    return walker.typed(declared, value)


def on_as_expression(walker: CSharpWalker, node: Node) -> int:
    children = node.children
    return walker.typed(lower_type(walker, children[-1]), walker.operand(children[0]))


def on_default_expression(walker: CSharpWalker, node: Node) -> int:
    declared = on_ref_type(walker, node)
    return walker.typed(declared) if declared else walker.intern(ex.Literal("default", "default"))


def on_typeof_expression(walker: CSharpWalker, node: Node) -> int:
    return walker.special(m.TYPEOF, on_ref_type(walker, node))


def on_sizeof_expression(walker: CSharpWalker, node: Node) -> int:
    on_ref_type(walker, node)
    return walker.typed(walker.intern(ex.TypeName("int", FILE)))
