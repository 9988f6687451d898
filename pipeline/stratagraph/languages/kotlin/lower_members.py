"""Lowers Kotlin's functions, constructors and properties."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from tree_sitter import Node

from stratagraph.languages.kotlin import forms
from stratagraph.languages.kotlin.lower_types import (
    read_header,
    read_modifiers,
    type_in,
    with_null,
)
from stratagraph.languages.kotlin.walker import (
    COMMENTS,
    IDS,
    KINDS,
    TYPES,
    KotlinWalker,
    child_of_kind,
)
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE, NOTHING, Definition, Parameter

_ACCESSORS = IDS.kinds("getter setter")
_MODIFIERS = IDS.kinds("modifiers parameter_modifiers")
_MISREAD = IDS.kinds("prefix_expression infix_expression annotation")
_EQUALS, _COMMA = IDS.token("="), IDS.token(",")
_TESTS = ("Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory")


def lower_declarations(walker: KotlinWalker, body: Node, parameters: dict[str, int]) -> None:
    """Those of a file or a class. `parameters` are the primary constructor's."""
    parts = walker.parts(body)
    for position, part in enumerate(parts):
        kind = part.kind_id
        if kind == KINDS.property_declaration:
            # The grammar makes an accessor on a line of its own the property's sibling.
            after = parts[position + 1 : position + 3]
            if not after or after[0].kind_id not in _ACCESSORS:
                after = []
            _lower_property(walker, part, [a for a in after if a.kind_id in _ACCESSORS], parameters)
        elif kind == KINDS.anonymous_initializer:
            mark = walker.mark()
            walker.declare_all(parameters)
            walker.flow.contain(child_of_kind(part, KINDS.statements))
            walker.rewind(mark)
        elif kind in _MISREAD:
            _keep_annotations(walker, part)
        elif part.is_error:
            lower_declarations(walker, part, parameters)
        elif kind not in _ACCESSORS:
            walker.handlers[kind](walker, part)


def _keep_annotations(walker: KotlinWalker, node: Node) -> None:
    """The grammar may take `@A @B("x")` for the annotated expression `("x")`."""
    loose = walker.loose_annotations
    while node.kind_id == KINDS.prefix_expression and len(parts := walker.parts(node)) == 2:
        loose.append(walker.lower(parts[0]))
        node = parts[1]
    if node.kind_id == KINDS.parenthesized_expression and loose:
        loose[-1] = walker.add(ex.Call(loose[-1], (walker.lower(node),)))
    elif node.kind_id == KINDS.annotation:
        loose.append(walker.lower(node))
    else:
        loose.clear()
        line = node.start_point[0] + 1
        walker.facts.problem = walker.facts.problem or f"partly parsed: syntax error at line {line}"
        walker.lower(node)


# Functions


def on_function_declaration(walker: KotlinWalker, node: Node) -> int:
    name = child_of_kind(node, KINDS.simple_identifier)
    if name is None:
        return walker.descend(node)
    is_method = walker.current == walker.type_scope != FILE
    form = "method" if is_method else "function"
    index = walker.define(f.FUNCTION, form, walker.name(name), name, node)
    function, outside = walker.definitions[index], walker.enter(index)
    if function.parent == FILE:
        function.namespace = walker.facts.data["package"]
    body = child_of_kind(node, KINDS.function_body)
    read_header(walker, function, node, body.start_byte if body else node.end_byte)
    lower_function(walker, function, node)
    function.overload = walker.overload_of(function.parameters)
    for annotation in function.annotations:
        written = ex.written_name(walker.expressions, annotation)
        function.flags |= f.TEST if written in _TESTS else f.STATIC if written == "JvmStatic" else 0
    if body is None and is_method and not walker.definitions[function.parent].flags & forms.EXPECT:
        function.flags |= f.ABSTRACT
    walker.leave(outside)
    return NOTHING


def lower_function(walker: KotlinWalker, function: Definition, node: Node) -> None:
    """The parameters, the result and the body of the current definition."""
    has_parameters = False
    for part in node.named_children:
        kind = part.kind_id
        if kind == KINDS.function_value_parameters:
            has_parameters = True
            _add_parameters(walker, part)
        elif kind == KINDS.function_body:
            _lower_body(walker, part)
        elif kind in TYPES and has_parameters:
            function.type = walker.handlers[kind](walker, part)
        elif kind == KINDS.receiver_type or kind in TYPES:
            _add_receiver(walker, function, part)
        elif kind in (KINDS.type_parameters, KINDS.type_constraints):
            walker.lower(part)


def _add_receiver(walker: KotlinWalker, extension: Definition, written: Node) -> None:
    extension.flags |= f.EXTENSION
    if extension.parent == walker.type_scope != FILE:
        walker.publish(forms.MEMBER_EXTENSIONS, extension.name)
    walker.add_parameter(Parameter(forms.THIS, walker.lower(written), flags=f.RECEIVER))


def _lower_body(walker: KotlinWalker, body: Node) -> int:
    first, function = body.child(0), walker.definitions[walker.current]
    if first is not None and first.kind_id == _EQUALS:
        walker.note_result(walker.current, walker.lower_inner(body))
    else:
        if function.kind == f.FUNCTION and not function.type:
            function.type = walker.builtin("Unit")
        walker.descend(body)
    return NOTHING


def _add_parameters(walker: KotlinWalker, listed: Node) -> None:
    """A parameter's modifiers and its default are its siblings, up to the next comma."""
    tokens: list[Node] = []
    for child in [*listed.children[1:-1], None]:
        if child is None or child.kind_id == _COMMA:
            if (parameter := parameter_from(walker, tokens)).name:
                walker.add_parameter(parameter)
            tokens = []
        elif child.kind_id == KINDS.parameter:
            tokens += child.named_children
        else:
            tokens.append(child)


def parameter_from(walker: KotlinWalker, tokens: Sequence[Node]) -> Parameter:
    parameter = Parameter("")
    for token in tokens:
        kind = token.kind_id
        if kind in COMMENTS:
            continue
        if parameter.flags & f.OPTIONAL:
            parameter.default = walker.flow.contain(token)
            if walker.has_functions:
                walker.typed(parameter.type, parameter.default)
            break
        if kind == KINDS.simple_identifier:
            parameter.name = walker.name(token)
        elif kind in TYPES:
            parameter.type = walker.handlers[kind](walker, token)
        elif kind == _EQUALS:
            parameter.flags |= f.OPTIONAL
        elif kind in _MODIFIERS:
            keywords, annotations = read_modifiers(walker, token)
            parameter.annotations = tuple(annotations)
            parameter.flags |= f.VARIADIC if "vararg" in keywords else 0
    if parameter.annotations:
        parameter.type = with_null(walker, parameter.type, tokens)
    return parameter


def on_secondary_constructor(walker: KotlinWalker, node: Node) -> int:
    listed = child_of_kind(node, KINDS.function_value_parameters)
    if listed is None or walker.type_scope == FILE:
        return walker.descend(node)
    owner = walker.definitions[walker.type_scope]
    index = walker.define(f.FUNCTION, "constructor", owner.name, listed, node)
    constructor, outside = walker.definitions[index], walker.enter(index)
    read_header(walker, constructor, node, listed.end_byte)
    _add_parameters(walker, listed)
    constructor.overload = walker.overload_of(constructor.parameters)
    if chained := child_of_kind(node, KINDS.constructor_delegation_call):
        is_own = walker.source.startswith(b"this", chained.start_byte)
        made = [walker.intern(ex.DefinitionRef(walker.type_scope))] if is_own else owner.bases[:1]
        arguments = walker.lower_all(child_of_kind(chained, KINDS.value_arguments))
        for each in made:
            walker.call(each, arguments, chained, ex.New)
    walker.lower(child_of_kind(node, KINDS.statements))
    walker.leave(outside)
    return NOTHING


# Properties


def _lower_property(
    walker: KotlinWalker, node: Node, accessors: list[Node], parameters: dict[str, int]
) -> None:
    """A Member, which also makes the calls of its accessors."""
    variable = child_of_kind(node, KINDS.variable_declaration)
    name = variable and child_of_kind(variable, KINDS.simple_identifier)
    if variable is None or name is None:
        return
    index = walker.define(f.FIELD, "field", walker.name(name), name, node)
    member, outside = walker.definitions[index], walker.enter(index)
    if member.parent == FILE:
        member.namespace = walker.facts.data["package"]
    read_header(walker, member, node, variable.end_byte)
    if member.flags & f.STATIC:
        member.form = "constant"
    if member.parent == FILE or walker.definitions[member.parent].form == "object":
        member.flags |= f.STATIC
    for part in walker.parts(node):
        kind = part.kind_id
        if kind == KINDS.variable_declaration:
            member.type = with_null(walker, type_in(walker, part), part.named_children)
        elif kind == KINDS.receiver_type:
            _add_receiver(walker, member, part)
        elif kind in _ACCESSORS:
            accessors = [*accessors, part]
        elif kind in (KINDS.type_parameters, KINDS.type_constraints):
            walker.lower(part)
        elif part.start_byte >= variable.end_byte:
            mark = walker.mark()
            walker.declare_all(parameters)
            walker.note_result(index, walker.flow.contain(part))
            walker.rewind(mark)
            if kind == KINDS.property_delegate and member.form == "field":
                member.form = "property"
    for accessor in accessors:
        _lower_accessor(walker, member, accessor)
    walker.leave(outside)


def _lower_accessor(walker: KotlinWalker, member: Definition, node: Node) -> None:
    mark = walker.mark()
    member.end_line = max(member.end_line, node.end_point[0] + 1)
    declared = member.type or walker.special(forms.TYPE_OF, next(iter(member.values), NOTHING))
    walker.declare("field", walker.typed(declared))
    for part in node.named_children:
        if part.kind_id == KINDS.modifiers:
            member.annotations = member.annotations + read_modifiers(walker, part)[1]
        elif part.kind_id == KINDS.parameter_with_optional_type:
            name = child_of_kind(part, KINDS.simple_identifier) or part
            walker.declare(walker.name(name), walker.typed(declared))
        elif part.kind_id in TYPES:
            member.type = member.type or walker.lower(part)
        elif part.kind_id == KINDS.function_body:
            if node.kind_id == KINDS.getter and not member.values:
                member.form = "property"  # it stores nothing
            stored = list(member.values)
            walker.flow.contain(partial(_lower_body, walker, part))
            if node.kind_id == KINDS.setter:
                member.values = stored
    walker.rewind(mark)


def on_property_delegate(walker: KotlinWalker, node: Node) -> int:
    """The value of `by lazy { v }` is `v`."""
    delegate = walker.lower_inner(node)
    call = walker.expressions[delegate]
    if type(call) is ex.Call and ex.written_name(walker.expressions, delegate) == "lazy":
        for argument in call.arguments[-1:]:
            if type(given := walker.expressions[argument]) is ex.DefinitionRef:
                return walker.either(walker.definitions[given.definition].values)
    return walker.special(forms.DELEGATE, delegate)
