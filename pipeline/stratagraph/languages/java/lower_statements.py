"""Lowers Java's statements, patterns and lambdas: all that declares or changes locals."""

from __future__ import annotations

from functools import partial

from tree_sitter import Node

from stratagraph.languages.java import forms
from stratagraph.languages.java.lower_types import (
    dotted_type,
    read_modifiers,
    variable_type,
    with_dimensions,
)
from stratagraph.languages.java.walker import FIELDS, IDS, KINDS, JavaWalker
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE, NOTHING, Parameter
from stratagraph.syntax import c_statements
from stratagraph.syntax.conditions import Binds
from stratagraph.syntax.flow import Case

_YIELD = "<yield>"  # the label of a switch expression
_HOLD_STATEMENTS = IDS.kinds(
    "block constructor_body switch_block_statement_group labeled_statement if_statement"
    " for_statement enhanced_for_statement while_statement do_statement"
)
_STATEMENT_EXPRESSIONS = IDS.kinds(
    "method_invocation object_creation_expression assignment_expression update_expression"
)


on_constructor_body = c_statements.on_block
on_try_with_resources_statement = c_statements.on_try_statement


def on_for_statement(walker: JavaWalker, node: Node) -> int:
    return c_statements.lower_loop(walker, node, node, FIELDS.init)


on_while_statement = on_do_statement = on_for_statement


def on_enhanced_for_statement(walker: JavaWalker, node: Node) -> int:
    element = walker.intern(ex.Element(walker.lower(node.child_by_field_id(FIELDS.value))))
    each = partial(_declare, walker, node, element)
    return walker.flow.loop(node.child_by_field_id(FIELDS.body), each=each)


def on_return_statement(walker: JavaWalker, node: Node) -> int:
    if parts := walker.parts(node):
        _note_result(walker, walker.lower(parts[0]))
    return walker.flow.exit()


def _note_result(walker: JavaWalker, value: int) -> None:
    if walker.current != FILE and walker.needs_context(value):
        if declared := walker.definitions[walker.current].type:
            walker.typed(declared, value)
        else:
            function = walker.intern(ex.DefinitionRef(walker.current))
            walker.give_context(value, walker.special(forms.RESULT_OF, function))
    walker.returns(value)


# Locals


def on_local_variable_declaration(walker: JavaWalker, node: Node) -> int:
    declared = NOTHING
    for child in node.named_children:
        kind_id = child.kind_id
        if kind_id == KINDS.variable_declarator:
            _bind(walker, child, declared, walker.lower(child.child_by_field_id(FIELDS.value)))
        elif kind_id == KINDS.modifiers:
            walker.descend(child)
        else:
            declared = variable_type(walker, child) or declared
    return NOTHING


def on_resource(walker: JavaWalker, node: Node) -> int:
    if node.child_by_field_id(FIELDS.name) is None:
        return walker.descend(node)
    return _declare(walker, node, walker.lower(node.child_by_field_id(FIELDS.value)))


def on_catch_formal_parameter(walker: JavaWalker, node: Node) -> int:
    caught = [walker.types_in(c) for c in node.named_children if c.kind_id == KINDS.catch_type]
    values = [walker.typed(each, NOTHING) for types in caught for each in types]
    _bind(walker, node, NOTHING, walker.either(values))
    return NOTHING


def _declare(walker: JavaWalker, node: Node, value: int) -> int:
    _bind(walker, node, variable_type(walker, node.child_by_field_id(FIELDS.type)), value)
    return NOTHING


def _bind(walker: JavaWalker, declarator: Node, declared: int, value: int) -> None:
    if declared:
        if dimensions := declarator.child_by_field_id(FIELDS.dimensions):
            declared = with_dimensions(walker, declared, dimensions)
        value = walker.typed(declared, value)
    walker.declare(walker.text(declarator.child_by_field_id(FIELDS.name)), value)


# Patterns and switches


def on_instanceof_expression(walker: JavaWalker, node: Node) -> int:
    value = walker.lower(node.child_by_field_id(FIELDS.left))
    mark = walker.mark()
    if pattern := node.child_by_field_id(FIELDS.pattern):
        _lower_pattern(walker, pattern, value)
    else:
        tested = walker.lower(node.child_by_field_id(FIELDS.right))
        if not node.child_by_field_id(FIELDS.name):
            return walker.boolean
        _bind(walker, node, tested, value)
    bound = [Binds(*each) for each in walker.declared_since(mark).items()]
    walker.rewind(mark)
    return walker.flow.conditions.note(walker.add(walker.expressions[walker.boolean]), bound)


def _lower_pattern(walker: JavaWalker, pattern: Node, value: int) -> None:
    parts = walker.parts(pattern)
    if pattern.kind_id == KINDS.pattern and parts:
        _lower_pattern(walker, parts[0], value)
    elif pattern.kind_id == KINDS.record_pattern and parts:
        record = walker.typed(dotted_type(walker, parts[0]), value)
        for position, component in enumerate(walker.parts(parts[-1])):
            _lower_pattern(walker, component, walker.intern(ex.Part(record, position)))
    elif len(parts) > 1:
        declared = variable_type(walker, parts[-2])
        walker.declare(walker.text(parts[-1]), walker.typed(declared, value) if declared else value)


def on_switch_expression(walker: JavaWalker, node: Node) -> int:
    selector = walker.lower(node.child_by_field_id(FIELDS.condition))
    cases = walker.parts(node.child_by_field_id(FIELDS.body))
    labels = [
        label for case in cases for label in case.children if label.kind_id == KINDS.switch_label
    ]
    # The grammar has one node for the statement and the expression.
    is_statement = node.parent is not None and node.parent.kind_id in _HOLD_STATEMENTS
    return walker.flow.switch(
        [
            Case(
                partial(_lower_case, walker, case, selector),
                falls_through=case.kind_id != KINDS.switch_rule,
            )
            for case in cases
        ],
        is_exhaustive=not is_statement or any(map(partial(_makes_exhaustive, walker), labels)),
        shares_locals=bool(cases) and cases[0].kind_id != KINDS.switch_rule,
        has_value=not is_statement,
        label="" if is_statement else _YIELD,
    )


def _makes_exhaustive(walker: JavaWalker, label: Node) -> bool:
    """The compiler demands that a switch on patterns covers every value."""
    last = label.children[-1]
    return walker.text(last) == "default" or any(p.kind_id == KINDS.pattern for p in label.children)


def _lower_case(walker: JavaWalker, case: Node, selector: int) -> int:
    value = NOTHING
    for child in walker.parts(case):
        if child.kind_id == KINDS.switch_label:
            _lower_label(walker, child, selector)
        else:
            value = walker.lower(child)
    return value


def _lower_label(walker: JavaWalker, label: Node, selector: int) -> None:
    for part in label.named_children:
        if part.kind_id == KINDS.identifier and "." not in walker.text(part):
            name = walker.intern(ex.Name(walker.text(part), walker.scope))
            walker.read(walker.special(forms.CASE, walker.member(selector, part), name), part)
        elif part.kind_id == KINDS.pattern:
            _lower_pattern(walker, part, selector)
        else:
            walker.flow.conditions.assume(walker.lower(part), True)


def on_yield_statement(walker: JavaWalker, node: Node) -> int:
    return walker.flow.break_(_YIELD, walker.lower_inner(node))


# Functions


def on_lambda_expression(walker: JavaWalker, node: Node) -> int:
    index = walker.define_lambda(node)
    function = walker.definitions[index]
    outside = walker.enter(index)
    parameters = node.child_by_field_id(FIELDS.parameters)
    body = node.child_by_field_id(FIELDS.body)
    if parameters is not None and parameters.kind_id == KINDS.identifier:
        walker.add_parameter(Parameter(walker.text(parameters)))
    else:
        add_parameters(walker, parameters)
    if body is not None and body.kind_id == KINDS.block:
        walker.lower(body)
        last = walker.parts(body)[-1:]
        if function.values or (
            last and last[0].kind_id in (KINDS.throw_statement, KINDS.while_statement)
        ):
            function.flags |= forms.FITS_VALUE
        if not function.values:
            function.flags |= forms.FITS_VOID
    elif body is not None:
        _note_result(walker, walker.lower(body))
        function.flags |= forms.FITS_VALUE
        if body.kind_id in _STATEMENT_EXPRESSIONS:
            function.flags |= forms.FITS_VOID
    walker.leave(outside)
    return walker.intern(ex.DefinitionRef(index))


def add_parameters(walker: JavaWalker, listed: Node | None) -> None:
    for node in listed.named_children if listed else ():
        if node.kind_id == KINDS.identifier:
            walker.add_parameter(Parameter(walker.text(node)))
        elif parameter := read_parameter(walker, node):
            walker.add_parameter(parameter)


def read_parameter(walker: JavaWalker, node: Node) -> Parameter | None:
    if node.kind_id not in (KINDS.formal_parameter, KINDS.spread_parameter):
        return None
    parts = node.named_children
    annotations = (
        tuple(read_modifiers(walker, parts[0])[1]) if parts[0].kind_id == KINDS.modifiers else ()
    )
    if node.kind_id == KINDS.spread_parameter:
        name = walker.text(parts[-1].child_by_field_id(FIELDS.name))
        element = walker.lower(parts[min(parts[0].kind_id == KINDS.modifiers, len(parts) - 1)])
        return Parameter(name, element, NOTHING, f.VARIADIC, annotations)
    declared = variable_type(walker, node.child_by_field_id(FIELDS.type))
    declared = with_dimensions(walker, declared, node.child_by_field_id(FIELDS.dimensions))
    return Parameter(
        walker.text(node.child_by_field_id(FIELDS.name)), declared, NOTHING, 0, annotations
    )
