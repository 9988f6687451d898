"""Handlers for the statements that the grammars of Java, C# and Go name and shape alike.

A language lists this module first among its walker's parts, and replaces those that differ.
"""

from __future__ import annotations

from functools import partial

from tree_sitter import Node

from stratagraph.model.facts import NOTHING
from stratagraph.syntax.static_walker import StaticWalker


def on_block(walker: StaticWalker, node: Node) -> int:
    mark = len(walker.trail)
    walker.descend(node)
    walker.end_block(mark)
    return NOTHING


def on_expression_statement(walker: StaticWalker, node: Node) -> int:
    child = node.child(0)
    return NOTHING if child is None else walker.handlers[child.kind_id](walker, child)


def on_if_statement(walker: StaticWalker, node: Node) -> int:
    part, fields = node.child_by_field_id, walker.fields
    return walker.flow.branch(
        part(fields.condition), part(fields.consequence), part(fields.alternative)
    )


def lower_loop(walker: StaticWalker, node: Node, header: Node, initializer: int) -> int:
    """A `while`, a `do` or a `for`. `initializer` is the id of that field of `header`."""
    mark, fields = walker.mark(), walker.fields
    walker.lower_each(header.children_by_field_id(initializer))
    condition = header.child_by_field_id(fields.condition)
    walker.flow.loop(
        node.child_by_field_id(fields.body),
        condition=condition,
        update=partial(walker.lower_each, header.children_by_field_id(fields.update)),
        tests_last=node.type == "do_statement",
        is_endless=walker.text(condition).strip("( )") in ("", "true"),
    )
    walker.end_block(mark)
    return NOTHING


def on_try_statement(walker: StaticWalker, node: Node) -> int:
    parts, mark = walker.parts(node), walker.mark()
    cleanup = parts.pop() if parts and parts[-1].type == "finally_clause" else None
    body = [part for part in parts if part.type != "catch_clause"]
    handlers = [part for part in parts if part.type == "catch_clause"]
    walker.flow.try_(partial(walker.lower_each, body), handlers, cleanup=cleanup)
    walker.end_block(mark)
    return NOTHING


def on_throw_statement(walker: StaticWalker, node: Node) -> int:
    walker.descend(node)
    return walker.flow.exit()


def on_labeled_statement(walker: StaticWalker, node: Node) -> int:
    label, *statements = walker.parts(node)
    walker.flow.goto_target(walker.text(label))
    return walker.flow.labelled(walker.text(label), partial(walker.lower_each, statements))


def on_break_statement(walker: StaticWalker, node: Node) -> int:
    return walker.flow.break_(_label(walker, node))


def on_continue_statement(walker: StaticWalker, node: Node) -> int:
    return walker.flow.continue_(_label(walker, node))


def on_goto_statement(walker: StaticWalker, node: Node) -> int:
    """`goto case` and `goto default` are taken for the end of their case."""
    target = node.child(1)
    return walker.flow.goto(walker.text(target)) if target and target.is_named else NOTHING


def _label(walker: StaticWalker, jump: Node) -> str:
    return "".join(map(walker.text, walker.parts(jump)))
