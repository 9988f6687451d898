"""Lowers C#'s statements, patterns and queries: all that declares locals."""

from __future__ import annotations

from functools import partial

from tree_sitter import Node

from stratagraph.languages.csharp import model as m
from stratagraph.languages.csharp.lower_operators import deconstruct, designate
from stratagraph.languages.csharp.lower_types import (
    expect_like,
    lower_as,
    lower_type,
    needs_type,
    on_ref_type,
)
from stratagraph.languages.csharp.walker import FIELDS, KINDS, TRIVIA, CSharpWalker
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE, NOTHING
from stratagraph.syntax import c_statements
from stratagraph.syntax.flow import Case


def on_block(walker: CSharpWalker, node: Node) -> int:
    mark, statements, handlers = len(walker.trail), node.named_children, walker.handlers
    hoist_functions(walker, statements)
    for statement in statements:
        handlers[statement.kind_id](walker, statement)
    walker.end_block(mark)
    return NOTHING


def hoist_functions(walker: CSharpWalker, statements: list[Node]) -> None:
    """A local function can be called before it is declared."""
    for node in statements:
        if node.kind_id == KINDS.local_function_statement:
            name = node.child_by_field_id(FIELDS.name) or node
            index = walker.define(f.FUNCTION, "function", walker.text(name), name, node)
            walker.local_functions[node.start_byte] = index
            walker.declare(walker.text(name), walker.intern(ex.DefinitionRef(index)))


def on_variable_declaration(walker: CSharpWalker, node: Node) -> int:
    written, *declarators = node.named_children
    declared = NOTHING if written.kind_id == KINDS.implicit_type else lower_type(walker, written)
    for declarator in declarators:
        if declarator.kind_id == KINDS.variable_declarator:
            children = declarator.children
            value = initial_value(walker, children, declared)
            designate(walker, children[0], declared, value)
    return NOTHING


def initial_value(walker: CSharpWalker, declarator: list[Node], declared: int) -> int:
    if len(declarator) < 3:
        return NOTHING
    last = declarator[-1]
    return lower_as(walker, last, declared) if last.is_named else walker.keyword(last.type)


# Results


def on_return_statement(walker: CSharpWalker, node: Node) -> int:
    for child in node.children[1:-1]:
        if child.kind_id not in TRIVIA:
            lower_result(walker, child)
    return walker.flow.exit()


def lower_result(walker: CSharpWalker, node: Node) -> None:
    """Lower what the current function or property returns."""
    expecting = walker.expecting
    value = walker.operand(node)
    walker.returns(value)
    if walker.expecting != expecting and walker.current != FILE and needs_type(walker, value):
        function = walker.definitions[walker.current]
        if function.type:
            result = walker.typed(function.type)
        else:
            result = walker.special(m.RESULT, walker.intern(ex.DefinitionRef(walker.current)))
        is_async = function.flags & f.ASYNC
        expect_like(walker, value, walker.intern(ex.Await(result)) if is_async else result)


def on_yield_statement(walker: CSharpWalker, node: Node) -> int:
    for child in walker.parts(node):
        value = walker.lower(child)
        if walker.current != FILE:
            results = walker.typed(walker.definitions[walker.current].type)
            expect_like(walker, value, walker.intern(ex.Element(results)))
    return walker.flow.exit() if walker.text(node.child(1)) == "break" else NOTHING


# Branches and loops


def on_for_statement(walker: CSharpWalker, node: Node) -> int:
    return c_statements.lower_loop(walker, node, node, FIELDS.initializer)


on_while_statement = on_do_statement = on_for_statement


on_using_statement = on_fixed_statement = c_statements.on_block


def on_catch_declaration(walker: CSharpWalker, node: Node) -> int:
    declared = on_ref_type(walker, node)
    if name := node.child_by_field_id(FIELDS.name):
        designate(walker, name, declared, NOTHING)
    return NOTHING


def on_foreach_statement(walker: CSharpWalker, node: Node) -> int:
    mark, left = walker.mark(), node.child_by_field_id(FIELDS.left)
    element = walker.intern(ex.Element(walker.operand(node.child_by_field_id(FIELDS.right))))

    def bind() -> int:
        if left and left.kind_id in (KINDS.tuple_expression, KINDS.declaration_expression):
            deconstruct(walker, left, element)
        elif left:
            designate(walker, left, on_ref_type(walker, node), element)
        return NOTHING

    walker.flow.loop(node.child_by_field_id(FIELDS.body), each=bind)
    walker.end_block(mark)
    return NOTHING


def on_switch_statement(walker: CSharpWalker, node: Node) -> int:
    subject = walker.operand(node.child_by_field_id(FIELDS.value))
    cases = [
        Case(
            partial(_lower_section, walker, section, subject),
            is_default=walker.text(section.child(0)) == "default",
            falls_through=walker.source[section.end_byte - 1 : section.end_byte] == b":",
        )
        for section in walker.parts(node.child_by_field_id(FIELDS.body))
    ]
    return walker.flow.switch(cases, shares_locals=True)


def _lower_section(walker: CSharpWalker, section: Node, subject: int) -> int:
    children = section.named_children
    hoist_functions(walker, children)
    for child in children:
        lower_pattern(walker, child, subject)
    return NOTHING


def on_switch_expression(walker: CSharpWalker, node: Node) -> int:
    subject = walker.operand(node.child(0))
    arms = [arm for arm in node.named_children if arm.kind_id == KINDS.switch_expression_arm]
    cases = [Case(partial(_lower_arm, walker, arm, subject)) for arm in arms]
    return walker.flow.switch(cases, is_exhaustive=True, takes_break=False, has_value=True)


def _lower_arm(walker: CSharpWalker, arm: Node, subject: int) -> int:
    *tests, result = arm.children
    for test in tests:
        lower_pattern(walker, test, subject)
    return walker.operand(result)


# Patterns


def on_is_pattern_expression(walker: CSharpWalker, node: Node) -> int:
    children = node.children
    subject = walker.operand(children[0])
    lower_pattern(walker, children[-1], subject)
    return walker.intern(ex.Binary("is", subject, NOTHING))


def on_is_expression(walker: CSharpWalker, node: Node) -> int:
    children = node.children
    subject = walker.operand(children[0])
    # It may be a constant as well as a type.
    if children[-1].kind_id == KINDS.identifier and "." not in walker.text(children[-1]):
        walker.lower(children[-1])
    else:
        lower_type(walker, children[-1])
    return walker.intern(ex.Binary("is", subject, NOTHING))


def lower_pattern(walker: CSharpWalker, node: Node, subject: int) -> None:
    """Lower a pattern that `subject` is tested against, or any other node as usual."""
    kind = node.type
    if kind in ("declaration_pattern", "var_pattern", "recursive_pattern", "type_pattern"):
        written = node.child_by_field_id(FIELDS.type)
        if declared := lower_type(walker, written):
            subject = walker.typed(declared, subject)
        for child in walker.parts(node)[bool(written) :]:
            lower_pattern_clause(walker, child, subject)
    elif kind == "list_pattern":
        for child in walker.parts(node):
            is_whole = child.type in ("slice_pattern", "identifier")
            part = subject if is_whole else walker.intern(ex.Element(subject))
            if child.kind_id == KINDS.identifier:
                lower_pattern_clause(walker, child, part)
            else:
                lower_pattern(walker, child, part)
    elif kind.endswith("_pattern") and kind not in ("constant_pattern", "relational_pattern"):
        for child in node.named_children:
            lower_pattern(walker, child, subject)
    else:
        walker.lower(node)


def lower_pattern_clause(walker: CSharpWalker, node: Node, subject: int) -> None:
    kind = node.type
    if not kind.endswith("_pattern_clause"):
        designate(walker, node, NOTHING, subject)
        return
    for position, subpattern in enumerate(walker.parts(node)):
        children = walker.parts(subpattern)
        part = walker.intern(ex.Part(subject, position))
        if kind == "property_pattern_clause" and len(children) > 1:
            part = subject
            for name in walker.text(children[0]).split("."):
                part = walker.read(walker.intern(ex.Member(part, name.strip())), subpattern)
        for pattern in children[-1:]:
            lower_pattern(walker, pattern, part)


# Queries


def on_query_expression(walker: CSharpWalker, node: Node) -> int:
    mark = len(walker.trail)
    source = result = NOTHING
    for clause in walker.parts(node):
        kind, children = clause.type, walker.parts(clause)
        if kind in ("from_clause", "join_clause"):
            sequence = range_variable(walker, clause, children)
            source = source or sequence
        elif kind == "let_clause" and children:
            walker.declare(walker.text(children[0]), walker.last(clause))
        elif kind == "select_clause":
            result = walker.last(clause)
        elif kind == "group_clause" and children:
            result = walker.special(m.GROUP, walker.last(clause), walker.lower(children[0]))
        elif kind == "identifier":
            walker.declare(walker.text(clause), result)
        else:
            walker.descend(clause)
    walker.join((walker.rewind(mark), {}))  # the query may never run
    return walker.special(m.QUERY, source, result)


def range_variable(walker: CSharpWalker, clause: Node, children: list[Node]) -> int:
    """Declare the variable of a `from` or a `join`, and return what it ranges over."""
    name = clause.child_by_field_id(FIELDS.name)
    if name is None or name not in children:
        return NOTHING
    rest = children[children.index(name) + 1 :]
    source = walker.lower(rest[0]) if rest else walker.last(clause)
    designate(walker, name, on_ref_type(walker, clause), walker.intern(ex.Element(source)))
    for child in rest[1:]:
        if child.type == "join_into_clause":
            joined = walker.special(m.QUERY, NOTHING, walker.locals.get(walker.text(name), NOTHING))
            walker.declare(walker.text(child.children[-1]), joined)
        else:
            walker.lower(child)
    return source
