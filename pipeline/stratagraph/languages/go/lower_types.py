"""Go's names, strings, type literals and signatures.

Types and values share one space of names, so both are lowered as Name.
"""

from __future__ import annotations

import re

from tree_sitter import Node

from stratagraph.languages.go import forms
from stratagraph.languages.go.walker import FIELDS, KINDS, GoWalker
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import NOTHING, READ, Parameter
from stratagraph.syntax import escapes

_ESCAPES = escapes.Escapes(
    codes=(
        escapes.as_byte(escapes.OCTAL),
        escapes.as_byte(escapes.HEX_2),
        escapes.UNICODE_4,
        escapes.UNICODE_8,
    )
)
_TAG = re.compile(r'([\w-]+):"((?:[^"\\]|\\.)*)"')
_TYPE_NAMES = (KINDS.type_identifier, KINDS.qualified_type, KINDS.generic_type)


# Names


def on_identifier(walker: GoWalker, node: Node) -> int:
    text = walker.source[node.start_byte : node.end_byte].decode()
    if "." in text:
        return on_selector_expression(walker, node, text)
    value = walker.locals.get(text)
    if value is None:
        value = walker.names.get(text) or walker.name(text)
        if text in walker.unread:
            return value
    elif value not in walker.local_symbols:
        return value
    return walker.read(value, node)


on_type_identifier = on_package_identifier = on_identifier


def selected(walker: GoWalker, node: Node, dotted: str = "") -> ex.Member:
    """`operand.name`, with no site. Pass the text of a node that is a dotted identifier."""
    if dotted:
        names = dotted.split(".")
        first = names.pop(0)
        target = walker.locals.get(first)
        if target is None:
            target = walker.names.get(first) or walker.name(first)
            if first not in walker.unread:
                walker.read(target, node)
    else:
        operand, node = node.child(0), node.child(node.child_count - 1)
        target = walker.handlers[operand.kind_id](walker, operand)
        names = walker.source[node.start_byte : node.end_byte].decode().split(".")
    last = names.pop()
    for name in names:
        target = walker.read(walker.intern(ex.Member(target, name)), node)
    return ex.Member(target, last)


def on_selector_expression(walker: GoWalker, node: Node, dotted: str = "") -> int:
    member = selected(walker, node, dotted)
    index = walker.intern(member)
    use = (index, walker.owner)
    if use not in walker.seen and member.target not in walker.standard:
        walker.seen.add(use)
        walker.sites += (READ, index, walker.owner, node.end_point[0] + 1)
    return index


on_qualified_type = on_selector_expression


on_parenthesized_type = on_negated_type = on_parenthesized_expression = GoWalker.lower_inner
on_comment = GoWalker.skip


# Strings


def on_interpreted_string_literal(walker: GoWalker, node: Node) -> int:
    raw = walker.source[node.start_byte : node.end_byte]
    index = walker.constants.get(raw)
    # One that was first only compared with has been forgotten since.
    if index is None or type(walker.expressions[index]) is not ex.String:
        text = raw.decode()[1:-1]
        index = walker.string(_ESCAPES.decode(text))
        walker.constants[raw] = index
    return index


def on_raw_string_literal(walker: GoWalker, node: Node) -> int:
    return walker.string(walker.text(node)[1:-1])


def string_at(walker: GoWalker, node: Node | None) -> str | None:
    """The text of a string literal."""
    if node is None or not node.type.endswith("string_literal"):
        return None
    expression = walker.expressions[walker.lower(node)]
    return expression.text if type(expression) is ex.String else None


# Type literals


def on_pointer_type(walker: GoWalker, node: Node) -> int:
    return walker.special(forms.POINTER, walker.lower_inner(node))


def on_slice_type(walker: GoWalker, node: Node) -> int:
    return walker.special(forms.SLICE, walker.lower(node.child_by_field_id(FIELDS.element)))


on_implicit_length_array_type = on_slice_type


def on_array_type(walker: GoWalker, node: Node) -> int:
    length = node.child_by_field_id(FIELDS.length)
    walker.lower(length)
    tag = f"[{walker.text(length).rpartition('.')[2]}]"
    return walker.special(tag, walker.lower(node.child_by_field_id(FIELDS.element)))


def on_map_type(walker: GoWalker, node: Node) -> int:
    key = walker.lower(node.child_by_field_id(FIELDS.key))
    return walker.special(forms.MAP, key, walker.lower(node.child_by_field_id(FIELDS.value)))


def on_channel_type(walker: GoWalker, node: Node) -> int:
    tag = "".join([child.type for child in node.children if not child.is_named])
    return walker.special(tag, walker.lower_inner(node))


def on_generic_type(walker: GoWalker, node: Node) -> int:
    parts = node.named_children
    return walker.intern(ex.Apply(walker.lower(parts[0]), tuple(walker.lower_all(parts[-1]))))


def on_type_instantiation_expression(walker: GoWalker, node: Node) -> int:
    generic, *arguments = walker.lower_all(node)
    return walker.intern(ex.Apply(generic, tuple(arguments)))


def on_type_elem(walker: GoWalker, node: Node) -> int:
    terms = walker.lower_all(node)
    return terms[0] if len(terms) == 1 else NOTHING


on_type_constraint = on_type_elem


def on_function_type(walker: GoWalker, node: Node) -> int:
    types = [
        walker.special(forms.VARIADIC, each.type) if each.flags else each.type
        for each in read_parameters(walker, node.child_by_field_id(FIELDS.parameters))
    ]
    return walker.intern(ex.FunctionType(read_results(walker, node)[0], tuple(types)))


# Signatures


def read_parameters(walker: GoWalker, node: Node | None) -> list[Parameter]:
    found = []
    source = walker.source
    for declaration in node.named_children if node else ():
        kind = declaration.kind_id
        if kind != KINDS.parameter_declaration and kind != KINDS.variadic_parameter_declaration:
            continue
        *names, last = declaration.named_children
        declared = walker.handlers[last.kind_id](walker, last)
        flags = 0 if kind == KINDS.parameter_declaration else f.VARIADIC
        if not names:
            found.append(Parameter("_", declared, NOTHING, flags))
        for name in names:
            if name.kind_id == KINDS.identifier:
                text = source[name.start_byte : name.end_byte].decode()
                found.append(Parameter(text, declared, NOTHING, flags))
    return found


def read_results(walker: GoWalker, function: Node) -> tuple[int, list[Parameter]]:
    """The type of what a function returns, and its list of results if it has one."""
    node = function.child_by_field_id(FIELDS.result)
    if node is None or node.kind_id != KINDS.parameter_list:
        return walker.lower(node), []
    results = read_parameters(walker, node)
    return walker.one_or_tuple([each.type for each in results]), results


def add_type_parameters(walker: GoWalker, declaration: Node) -> None:
    listed = declaration.child_by_field_id(FIELDS.type_parameters)
    if listed is None:
        return
    # A constraint may name a parameter that comes after it.
    pairs = [
        (walker.text(name), group.child_by_field_id(FIELDS.type))
        for group in listed.named_children
        for name in group.children_by_field_id(FIELDS.name)
        if name.is_named
    ]
    for name, _ in pairs:
        walker.add_type_parameter(name)
    bounds = [(name, walker.lower(constraint)) for name, constraint in pairs]
    walker.definitions[walker.current].type_parameters = bounds


# Structs and interfaces


def declare_symbol(
    walker: GoWalker, kind: str, form: str, at: Node, whole: Node, name: str = ""
) -> int:
    name = name or walker.source[at.start_byte : at.end_byte].decode()
    index = walker.define(kind, form, name, at, whole)
    if not name[:1].isupper():
        walker.definitions[index].visibility = "package"
    return index


def on_struct_type(walker: GoWalker, node: Node) -> int:
    """A struct or an interface with no name."""
    is_struct = node.kind_id == KINDS.struct_type
    if node.end_byte - node.start_byte == len("struct{}" if is_struct else "interface{}"):
        return walker.name("struct{}" if is_struct else "any")
    index = walker.define(f.TYPE, "struct" if is_struct else "interface", "", node, node)
    walker.definitions[index].flags = f.HIDDEN
    # The fields of a function's own table of values are nobody's concern.
    around = walker.definitions[walker.owner] if walker.owner != f.FILE else None
    shown = around is not None and (around.kind == f.TYPE or around.form == "field")
    outside = walker.enter(index)
    if is_struct:
        add_fields(walker, node, 0 if shown else f.HIDDEN)
    else:
        add_interface_elements(walker, node)
    walker.leave(outside)
    return walker.add(ex.DefinitionRef(index))


on_interface_type = on_struct_type


def add_fields(walker: GoWalker, struct: Node, flags: int) -> None:
    for body in struct.named_children:
        for field in body.named_children:
            if field.kind_id == KINDS.field_declaration:
                add_field(walker, field, flags)


def add_field(walker: GoWalker, node: Node, flags: int) -> None:
    written = node.child_by_field_id(FIELDS.type)
    if written is None:
        return
    tag = node.child_by_field_id(FIELDS.tag)
    names = [name for name in node.children_by_field_id(FIELDS.name) if name.is_named]
    shape = type_header(walker, written)
    for name in names or [written]:
        text = walker.text(name) if names else shape.partition("[")[0].rpartition(".")[2]
        if text == "_":
            walker.lower(written)
            continue
        index = declare_symbol(walker, f.FIELD, "field", name, node, text)
        field = walker.definitions[index]
        field.flags = flags if names else flags | forms.EMBEDDED
        outside = walker.enter(index)
        field.type = walker.handlers[written.kind_id](walker, written)
        walker.leave(outside)
        if tag is not None:
            field.annotations = lower_tags(walker, tag)
        if names:
            field.signature = f"{text} {shape}"
        else:
            field.signature = walker.header(node.start_byte, written.end_byte)
            walker.definitions[walker.current].bases.append(field.type)


def type_header(walker: GoWalker, written: Node) -> str:
    """A type as a signature shows it: without the body of a struct or an interface."""
    text = walker.header(written.start_byte, written.end_byte)
    head, brace, rest = text.partition("{")
    return head.rstrip() if brace and rest[:1] != "}" else text


def lower_tags(walker: GoWalker, node: Node) -> list[int]:
    """`json:"id"` is the annotation `tag.json("id")`."""
    module = walker.intern(ex.ModuleRef("tag"))
    return [
        walker.intern(ex.Call(walker.intern(ex.Member(module, key)), (walker.string(value),)))
        for key, value in _TAG.findall(string_at(walker, node) or "")
    ]


def add_interface_elements(walker: GoWalker, node: Node) -> None:
    interface = walker.definitions[walker.current]
    for element in node.named_children:
        if element.kind_id == KINDS.method_elem:
            add_interface_method(walker, element)
        elif element.kind_id == KINDS.type_elem:
            if embedded := on_type_elem(walker, element):
                interface.bases.append(embedded)
            if not embedded or element.named_children[0].kind_id not in _TYPE_NAMES:
                interface.flags |= forms.CONSTRAINT


def add_interface_method(walker: GoWalker, node: Node) -> None:
    index = declare_symbol(walker, f.FUNCTION, "method", node.children[0], node)
    method = walker.definitions[index]
    method.flags = f.ABSTRACT
    method.signature = walker.header(node.start_byte, node.end_byte)
    outside = walker.enter(index)
    method.parameters = read_parameters(walker, node.child_by_field_id(FIELDS.parameters))
    method.type = read_results(walker, node)[0]
    walker.leave(outside)
