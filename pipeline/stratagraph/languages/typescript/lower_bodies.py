"""Lowers the parameters and statements of the functions that wait in the walker."""

from __future__ import annotations

from tree_sitter import Node

from stratagraph.languages.typescript import forms
from stratagraph.languages.typescript.lower_assignments import destructure
from stratagraph.languages.typescript.lower_docs import (
    Tag,
    declare_templates,
    doc_type,
    tags_before,
)
from stratagraph.languages.typescript.lower_functions import lower_decorators, read_modifiers
from stratagraph.languages.typescript.lower_statements import give_back, lower_statements
from stratagraph.languages.typescript.lower_types import element_type, lower_type_parameters
from stratagraph.languages.typescript.walker import Body, EndedBlock, Walker
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import NOTHING, Definition, Parameter


def lower_waiting(walker: Walker) -> None:
    while walker.waiting:
        waiting, walker.waiting = walker.waiting, []
        _lower_each(walker, waiting)


def _lower_each(walker: Walker, waiting: list[tuple[int, Body | EndedBlock]]) -> None:
    trail, current = walker.trail, walker.locals
    for _, item in waiting:
        if isinstance(item, Body):
            lower_body(walker, item)
            continue
        mark = len(trail)
        trail += [(name, current.get(name), True) for name in item.locals]
        current.update(item.locals)
        _lower_each(walker, item.waiting)
        walker.end_block(mark)


def lower_body(walker: Walker, body: Body) -> None:
    node, definition = body.node, walker.definitions[body.index]
    around = (walker.narrowings, walker.type_names, walker.variables, walker.exposed)
    outside = walker.enter(body.index)
    walker.scope, walker.narrowings, walker.type_names = (
        body.scope,
        body.narrowings,
        body.type_names,
    )
    walker.variables, walker.exposed = set(), False
    if definition.flags & f.HIDDEN:
        walker.owner = _owner_of_hidden(walker, definition, body)
    if body.this is not None:
        walker.declare("this", body.this)
    is_value = node.kind_id in (walker.kind.function_expression, walker.kind.generator_function)
    if is_value and (own := node.child_by_field_id(walker.field.name)) is not None:
        walker.declare(walker.text(own), walker.reference_to(body.index))
    _lower_signature(walker, body, definition)
    block = node.child_by_field_id(walker.field.body)
    if walker.bundle and block is not None and not walker.bundle.may_send(block):
        walker.returns(walker.add(ex.Unknown()))
    elif block is not None and block.kind_id == walker.kind.statement_block:
        lower_statements(walker, block.named_children)
    elif block is not None:
        give_back(walker, walker.handlers[block.kind_id](walker, block))
    lower_waiting(walker)
    outcome = walker.leave(outside)
    if outcome:
        walker.join(({k: v for k, v in outcome.items() if k not in walker.variables}, {}))
    walker.narrowings, walker.type_names, walker.variables, walker.exposed = around


def _owner_of_hidden(walker: Walker, definition: Definition, body: Body) -> int:
    if definition.flags & forms.OVERLOAD:
        shown = walker.members.get((definition.parent, definition.name), body.index)
        if not walker.definitions[shown].flags & f.HIDDEN:
            return shown
    return body.owner


def _lower_signature(walker: Walker, body: Body, definition: Definition) -> None:
    node = body.node
    documented: dict[str, Tag] = {}
    if walker.is_typed:
        lower_type_parameters(walker, node)
    elif walker.has_docs and (tags := tags_before(walker, body.start)):
        declare_templates(walker, tags, node)
        documented = _apply_tags(walker, tags, definition, node)
    listed = node.child_by_field_id(walker.field.parameters)
    if listed is not None:
        for parameter in listed.named_children:
            if not parameter.is_extra:
                _lower_parameter(walker, parameter, definition, documented)
    elif (only := node.child_by_field_id(walker.field.parameter)) is not None:
        _lower_parameter(walker, only, definition, documented)
    if walker.is_typed:
        result = node.child_by_field_id(walker.field.return_type) or node.child_by_field_id(
            walker.field.type
        )
        if result is not None:
            definition.type = walker.lower(result) or walker.add(ex.Unknown())


def _apply_tags(
    walker: Walker, tags: list[Tag], definition: Definition, node: Node
) -> dict[str, Tag]:
    """Returns the parameters' tags, by name and by position."""
    for tag in tags:
        if tag.kind == "returns" and tag.type:
            definition.type = doc_type(walker, tag.type, node) or walker.add(ex.Unknown())
        elif tag.kind == "this" and tag.type:
            walker.declare("this", walker.typed(doc_type(walker, tag.type, node), NOTHING))
        elif tag.kind == "type" and definition.form == "property":
            definition.type = doc_type(walker, tag.type, node)
        elif tag.kind == "type":
            function = walker.intern(ex.DefinitionRef(walker.current))
            definition.context = walker.typed(doc_type(walker, tag.type, node), function)
    own = [tag for tag in tags if tag.kind == "param" and "." not in tag.name]
    return {tag.name.lstrip("["): tag for tag in own} | {str(i): t for i, t in enumerate(own)}


def _lower_parameter(
    walker: Walker, node: Node, function: Definition, documented: dict[str, Tag]
) -> None:
    kinds = walker.kind
    if node.kind_id == kinds.identifier and not documented:
        walker.add_parameter(Parameter(walker.source[node.start_byte : node.end_byte].decode()))
        return
    parameter, pattern, default = Parameter(""), node, None
    if node.kind_id == kinds.assignment_pattern:
        pattern = node.child_by_field_id(walker.field.left) or node
        default = node.child_by_field_id(walker.field.right)
    elif node.type.endswith("_parameter"):
        pattern = node.child_by_field_id(walker.field.pattern) or node
        default = node.child_by_field_id(walker.field.value)
        if (annotation := node.child_by_field_name("type")) is not None:
            parameter.type = walker.lower(annotation) or walker.add(ex.Unknown())
        if pattern.kind_id == kinds.this:
            walker.declare("this", walker.typed(parameter.type, walker.locals.get("this", NOTHING)))
            return
        parameter.annotations = tuple(lower_decorators(walker, node))
    if default is not None or node.type == "optional_parameter":
        parameter.flags, parameter.default = f.OPTIONAL, walker.lower(default)
    is_rest = pattern.kind_id == kinds.rest_pattern
    if is_rest:
        pattern, parameter.flags = walker.first(pattern) or pattern, f.VARIADIC
    is_name = pattern.kind_id == kinds.identifier
    parameter.name = walker.text(pattern) if is_name else _outline(pattern)
    if tag := documented.get(parameter.name if is_name else str(len(function.parameters))):
        parameter.type = doc_type(walker, tag.type, node)
        is_rest = is_rest and not tag.type.lstrip().startswith("...")
    if is_rest:
        parameter.type = element_type(walker, parameter.type)
    value = walker.add_parameter(parameter)
    if not is_name:
        destructure(walker, pattern, value, walker.declare_local)
    elif function.form == "constructor" and pattern.start_byte > node.start_byte:
        _parameter_property(walker, node, pattern, parameter, value)


def _parameter_property(
    walker: Walker, node: Node, at: Node, parameter: Parameter, value: int
) -> None:
    if not any(child.type in ("accessibility_modifier", "readonly") for child in node.children):
        return
    constructor, walker.current = walker.current, walker.definitions[walker.current].parent
    index = walker.define_named(f.FIELD, "field", parameter.name, at, node)
    walker.current = constructor
    member = walker.definitions[index]
    end = (node.child_by_field_name("type") or at).end_byte
    member.signature = walker.header(read_modifiers(walker, node, member), end)
    member.type, member.values = parameter.type, [value]
    member.annotations = list(parameter.annotations)
    outer, walker.owner = walker.owner, index
    walker.lower(node.child_by_field_name("type"))
    walker.owner = outer


def _outline(pattern: Node) -> str:
    return "[...]" if pattern.type == "array_pattern" else "{...}"
