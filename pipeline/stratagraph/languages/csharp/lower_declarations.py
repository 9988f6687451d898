"""Lowers C#'s usings, namespaces, types and members."""

from __future__ import annotations

from itertools import accumulate

from tree_sitter import Node

from stratagraph.languages.csharp import model as m
from stratagraph.languages.csharp.lower_expressions import create, read_qualifiers
from stratagraph.languages.csharp.lower_functions import (
    lower_body,
    lower_function,
    read_interface,
    read_modifiers,
    read_parameters,
    read_receiver,
    read_type_parameters,
)
from stratagraph.languages.csharp.lower_statements import hoist_functions
from stratagraph.languages.csharp.lower_types import lower_as, lower_type, on_ref_type
from stratagraph.languages.csharp.walker import FIELDS, KINDS, CSharpWalker
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FIELD, FILE, FUNCTION, HIDDEN, NOTHING, TYPE, Definition
from stratagraph.syntax.flow import Suspended

# Namespaces


def on_compilation_unit(walker: CSharpWalker, node: Node) -> int:
    children = node.named_children
    statements = [each for each in children if each.kind_id == KINDS.global_statement]
    if statements and not node.has_error:
        walker.facts.data["is_program"] = True
    hoist_functions(walker, [inner for each in statements for inner in each.named_children])
    for child in children:
        if child.kind_id == KINDS.global_statement:
            walker.descend(child)
        else:  # types do not see the locals of top-level statements
            outer, walker.locals = walker.locals, {}
            mark = len(walker.trail)
            walker.lower(child)
            walker.rewind(mark)
            walker.locals = outer
    read_qualifiers(walker)
    return NOTHING


def on_error(walker: CSharpWalker, node: Node) -> int:
    return on_compilation_unit(walker, node) if node.parent is None else walker.descend(node)


def on_using_directive(walker: CSharpWalker, node: Node) -> int:
    words = [child.type for child in node.children]
    parts = walker.parts(node)
    if not parts:
        return NOTHING
    kind = m.ALIAS if "=" in words else m.USING_STATIC if "static" in words else m.USING
    name = "".join(walker.text(parts[0]).split()).removeprefix("global::")
    add_using(walker, words[0] == "global", kind, name)
    if kind != m.USING:
        outer, walker.scope = walker.scope, define_scope(walker, m.IN_USING, node)
        walker.bind(walker.usings[-1], lower_type(walker, parts[-1]))
        walker.publish(m.DECLARED, name)
        walker.scope = outer
    return NOTHING


def add_using(walker: CSharpWalker, is_global: bool, kind: str, name: str) -> None:
    walker.usings.append(f"{m.GLOBAL if is_global else walker.namespace} {kind} {name}")
    if is_global:
        walker.publish(m.GLOBAL, m.USING)
    if kind == m.USING:
        walker.facts.data["wildcards"].append(name)


on_extern_alias_directive = CSharpWalker.skip


def on_namespace_declaration(walker: CSharpWalker, node: Node) -> int:
    name = node.child_by_field_id(FIELDS.name)
    outer, scope = walker.namespace, walker.scope
    walker.namespace = f"{outer}.{''.join(walker.text(name).split())}".strip(".")
    walker.scope = define_scope(walker, m.IN_NAMESPACE, node)
    walker.facts.data["namespaces"].append(walker.namespace)
    mark_namespace(walker)
    segments = walker.namespace.split(".")
    for segment, enclosing in zip(segments, accumulate(segments, "{}.{}".format), strict=True):
        walker.publish(m.SEGMENTS, segment)
        walker.publish(m.NAMESPACES, enclosing)
    for child in node.named_children:
        if child != name:
            walker.lower(child)
    walker.namespace, walker.scope = outer, scope
    mark_namespace(walker)
    return NOTHING


def mark_namespace(walker: CSharpWalker) -> None:
    """A member access has no scope, so its place among the expressions tells its namespace."""
    walker.interned.clear()
    walker.add(ex.Name("", walker.scope))


on_file_scoped_namespace_declaration = on_namespace_declaration


def define_scope(walker: CSharpWalker, form: str, node: Node) -> int:
    index = walker.define(TYPE, form, "", node, node)
    walker.definitions[index].flags = HIDDEN
    walker.definitions[index].signature = walker.namespace
    return index


# Types


def on_class_declaration(walker: CSharpWalker, node: Node) -> int:
    name = node.child_by_field_id(FIELDS.name)
    if name is None:
        return walker.descend(node)
    form = node.type.removesuffix("_declaration")
    index = walker.define(
        TYPE, "struct" if form == "union" else form, walker.text(name), name, node
    )
    definition = walker.definitions[index]
    walker.publish(m.TYPES, definition.name)
    if definition.parent == FILE:
        definition.namespace = walker.namespace
    around = walker.enclosing_type, walker.primary, walker.assigned, walker.extension
    walker.enclosing_type, walker.primary, walker.assigned, walker.extension = index, [], [], []
    outside = walker.enter(index)
    children = node.children
    read_type_parameters(walker, children)
    if definition.type_parameters:
        definition.overload = f"`{len(definition.type_parameters)}"
    base_lists = [child for child in children if child.kind_id == KINDS.base_list]
    base_calls = read_bases(walker, definition, base_lists[0]) if base_lists else []
    walker.scope = index
    start = read_modifiers(walker, definition, children)
    body = node.child_by_field_id(FIELDS.body)
    definition.signature = walker.header(start, (body or children[-1]).start_byte)
    if form == "delegate":
        define_invoke(walker, node)
    else:
        define_members(walker, definition, children, body, base_calls)
    walker.leave(outside)
    walker.enclosing_type, walker.primary, walker.assigned, walker.extension = around
    return NOTHING


on_struct_declaration = on_interface_declaration = on_record_declaration = on_class_declaration
on_enum_declaration = on_delegate_declaration = on_union_declaration = on_class_declaration


def read_bases(walker: CSharpWalker, definition: Definition, node: Node) -> list[Node]:
    """Returns the node that holds the arguments to the base's constructor, if there is one."""
    calls = []
    for child in walker.parts(node):
        if child.kind_id == KINDS.argument_list:
            calls.append(node)
        elif child.type == "primary_constructor_base_type":
            definition.bases.append(lower_type(walker, child.child(0)))
            calls.append(child)
        elif definition.form != "enum":
            definition.bases.append(lower_type(walker, child))
    return calls if definition.bases else []


def define_members(
    walker: CSharpWalker,
    definition: Definition,
    header: list[Node],
    body: Node | None,
    base_calls: list[Node],
) -> None:
    first = len(walker.definitions)
    parameters = next((each for each in header if each.kind_id == KINDS.parameter_list), None)
    if parameters is not None:
        outside = enter_hidden(walker, "constructor", definition.name, parameters)
        read_parameters(walker, parameters)
        declared = walker.definitions[first].parameters
        walker.primary = [(each.name, walker.locals[each.name]) for each in declared]
        for call in base_calls:
            create(walker, definition.bases[0], call, call)
        walker.leave(outside)
    walker.lower(body)
    if parameters is None and not walker.assigned:
        return
    members = {
        each.name: each
        for each in walker.definitions[first:]
        if each.parent == walker.current and each.kind == FIELD
    }
    for name, value in walker.assigned:
        if name in members:
            members[name].values.append(value)
    if parameters is not None:
        capture(walker, walker.definitions[first], parameters, members, definition.form == "record")


def capture(
    walker: CSharpWalker,
    constructor: Definition,
    node: Node,
    members: dict[str, Definition],
    is_record: bool,
) -> None:
    """A record's parameters are its properties. A class's are like fields, with no node."""
    written = {
        walker.text(each.child_by_field_id(FIELDS.name)): each for each in node.named_children
    }
    for parameter, (name, value) in zip(constructor.parameters, walker.primary, strict=True):
        if name in members:
            continue
        whole = written.get(name, node)
        at = whole.child_by_field_id(FIELDS.name) or whole
        member = walker.definitions[walker.define(FIELD, "property", name, at, whole)]
        is_list = parameter.flags & f.VARIADIC
        member.type = walker.array_of(parameter.type) if is_list else parameter.type
        member.values = [value]
        member.annotations = list(parameter.annotations)
        member.signature = walker.header(
            (whole.child_by_field_id(FIELDS.type) or at).start_byte, at.end_byte
        )
        member.flags = f.GENERATED if is_record else HIDDEN
        member.visibility = "public" if is_record else "private"


def define_invoke(walker: CSharpWalker, node: Node) -> None:
    outside = enter_hidden(walker, "method", "Invoke", node)
    walker.definitions[walker.current].type = on_ref_type(walker, node)
    read_parameters(walker, node.child_by_field_id(FIELDS.parameters))
    walker.leave(outside)


def enter_hidden(
    walker: CSharpWalker, form: str, name: str, node: Node
) -> tuple[int, int, int, int, Suspended]:
    index = walker.define(FUNCTION, form, name, node, node)
    walker.definitions[index].flags = HIDDEN
    return walker.enter(index)


def on_extension_declaration(walker: CSharpWalker, node: Node) -> int:
    *walker.extension, body = node.named_children or [node]
    walker.descend(body)
    walker.extension = []
    return NOTHING


# Members


def on_constructor_declaration(walker: CSharpWalker, node: Node) -> int:
    name = node.child_by_field_id(FIELDS.name) or node
    walker.is_constructing = True
    lower_function(
        walker, walker.define(FUNCTION, "constructor", walker.text(name), name, node), node
    )
    walker.is_constructing = False
    return NOTHING


def on_field_declaration(walker: CSharpWalker, node: Node) -> int:
    children = node.children
    for child in children:
        if child.kind_id == KINDS.variable_declaration:
            written, *declarators = child.named_children
            for declarator in declarators:
                if declarator.kind_id == KINDS.variable_declarator:
                    define_field(walker, node, children, written, declarator.children)
    return NOTHING


on_event_field_declaration = on_field_declaration


def define_field(
    walker: CSharpWalker, node: Node, header: list[Node], written: Node, declarator: list[Node]
) -> None:
    index = walker.define(FIELD, "field", walker.text(declarator[0]), declarator[0], node)
    field = walker.definitions[index]
    outside = walker.enter(index)
    start = read_modifiers(walker, field, header)
    field.signature = f"{walker.header(start, written.end_byte)} {field.name}"
    if "const " in field.signature:
        field.form = "constant"
    field.type = lower_type(walker, written)
    if len(declarator) > 2:
        initialize_member(walker, field, declarator[-1])
    walker.leave(outside)


def initialize_member(walker: CSharpWalker, member: Definition, node: Node) -> None:
    for name, value in walker.primary:
        walker.declare(name, value)
    member.values.append(lower_as(walker, node, member.type))


def on_enum_member_declaration(walker: CSharpWalker, node: Node) -> int:
    name = node.child_by_field_id(FIELDS.name) or node
    index = walker.define(FIELD, "constant", walker.text(name), name, node)
    member = walker.definitions[index]
    if walker.current != FILE:
        member.type = walker.intern(ex.DefinitionRef(walker.current))
    outside = walker.enter(index)
    read_modifiers(walker, member, node.children)
    member.flags |= f.STATIC
    member.signature = member.name
    if value := node.child_by_field_id(FIELDS.value):
        member.values.append(walker.lower(value))
    walker.leave(outside)
    return NOTHING


def on_property_declaration(walker: CSharpWalker, node: Node) -> int:
    name, written = node.child_by_field_id(FIELDS.name), node.child_by_field_id(FIELDS.type)
    parameters = None if name else node.child_by_field_id(FIELDS.parameters)
    at = name or parameters or node
    index = walker.define(FIELD, "property", walker.text(name) or m.INDEXER, at, node)
    member = walker.definitions[index]
    outside = walker.enter(index)
    children = node.children
    member.signature = walker.header(read_modifiers(walker, member, children), at.end_byte)
    if walker.extension:
        read_receiver(walker, member)
    member.type = lower_type(walker, written)
    if "." in member.signature:
        read_interface(walker, member, node)
    if parameters:
        member.overload += read_parameters(walker, parameters)
    if walker.source.find(b"field", at.end_byte, node.end_byte) >= 0 and walker.field_is_keyword:
        walker.declare("field", walker.typed(member.type))
    for child in children[-4:]:
        if child.kind_id == KINDS.accessor_list:
            read_accessors(walker, member, child)
    if value := node.child_by_field_id(FIELDS.value):
        if value.kind_id == KINDS.arrow_expression_clause:
            lower_body(walker, value)
        else:
            initialize_member(walker, member, value)
    walker.leave(outside)
    return NOTHING


on_indexer_declaration = on_event_declaration = on_property_declaration


def read_accessors(walker: CSharpWalker, member: Definition, node: Node) -> None:
    for accessor in node.named_children:
        if body := accessor.child_by_field_id(FIELDS.body):
            if walker.text(accessor.child_by_field_id(FIELDS.name)) == "get":
                lower_body(walker, body)
            else:
                mark = len(walker.trail)
                walker.declare("value", walker.typed(member.type))
                walker.lower(body)
                walker.rewind(mark)
