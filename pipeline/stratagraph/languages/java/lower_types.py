"""Lowers Java's types, annotations and modifiers."""

from __future__ import annotations

from collections.abc import Sequence

from tree_sitter import Node

from stratagraph.languages.java import forms
from stratagraph.languages.java.walker import ANNOTATIONS, FIELDS, KINDS, LOCAL_TYPE, JavaWalker
from stratagraph.model import expressions as ex
from stratagraph.model.facts import FILE, NOTHING

on_line_comment = on_block_comment = JavaWalker.skip

# Types


def on_integral_type(walker: JavaWalker, node: Node) -> int:
    name = walker.source[node.start_byte : node.end_byte].decode()
    return walker.intern(ex.TypeName(name, FILE))


on_floating_point_type = on_boolean_type = on_void_type = on_integral_type


def on_type_identifier(walker: JavaWalker, node: Node) -> int:
    first, _, rest = walker.source[node.start_byte : node.end_byte].decode().partition(".")
    found = walker.locals.get(LOCAL_TYPE + first)
    if found is None:
        found = walker.read(walker.intern(ex.TypeName(first, walker.scope)), node)
    elif type(walker.expressions[found]) is ex.DefinitionRef:
        found = walker.read(found, node)
    return walker.read(walker.members(found, rest, node), node) if rest else found


def on_scoped_type_identifier(walker: JavaWalker, node: Node) -> int:
    parts = node.named_children
    return read_member(walker, walker.lower(parts[0]), parts[-1])


def read_member(walker: JavaWalker, target: int, name: Node) -> int:
    return walker.read(walker.members(target, walker.text(name), name), name)


def dotted_type(walker: JavaWalker, node: Node | None) -> int:
    """A type where the grammar has plain identifiers: an annotation's or a pattern's."""
    if node is None:
        return NOTHING
    if node.kind_id == KINDS.identifier:
        return on_type_identifier(walker, node)
    parts = node.named_children
    if node.kind_id in (KINDS.generic_type, KINDS.scoped_type_identifier) or len(parts) < 2:
        return walker.lower(node)
    return read_member(walker, dotted_type(walker, parts[0]), parts[-1])


def on_generic_type(walker: JavaWalker, node: Node) -> int:
    parts = node.named_children
    generic = walker.handlers[parts[0].kind_id](walker, parts[0])
    arguments = walker.types_in(parts[-1])
    return walker.intern(ex.Apply(generic, tuple(arguments))) if arguments else generic


def on_wildcard(walker: JavaWalker, node: Node) -> int:
    """A bounded wildcard stands for its bound, whichever the direction."""
    bounds = walker.types_in(node)
    return bounds[-1] if bounds else walker.special(forms.WILDCARD)


on_annotated_type = JavaWalker.lower_inner


def on_array_type(walker: JavaWalker, node: Node) -> int:
    element = walker.lower(node.named_children[0])
    return with_dimensions(walker, element, node.child_by_field_id(FIELDS.dimensions))


def with_dimensions(walker: JavaWalker, element: int, dimensions: Node | None) -> int:
    if dimensions is not None:
        for _ in range(walker.source.count(b"[", dimensions.start_byte, dimensions.end_byte)):
            element = walker.array_of(element)
    return element


def all_of(walker: JavaWalker, types: Sequence[int]) -> int:
    if len(types) > 1:
        return walker.intern(ex.Special(forms.ALL_OF, tuple(types)))
    return types[0] if types else NOTHING


def variable_type(walker: JavaWalker, node: Node | None) -> int:
    """NOTHING where the type is left to be inferred, by `var` or by Lombok's `val`."""
    if node is None or walker.source[node.start_byte : node.end_byte] in (b"var", b"val"):
        return NOTHING
    return walker.handlers[node.kind_id](walker, node)


def on_type_parameters(walker: JavaWalker, node: Node) -> int:
    if walker.current == FILE:
        return NOTHING
    declared = walker.definitions[walker.current].type_parameters
    bounds = []
    for parameter in walker.parts(node):
        for part in parameter.named_children:
            if part.kind_id == KINDS.type_identifier:
                variable = walker.add(ex.TypeParameterRef(walker.current, len(declared)))
                walker.declare(LOCAL_TYPE + walker.text(part), variable)
                declared.append((walker.text(part), NOTHING))
            elif part.kind_id == KINDS.type_bound and declared:
                bounds.append((len(declared) - 1, part))
    for position, bound in bounds:  # last, since a bound may name a later parameter
        declared[position] = (declared[position][0], all_of(walker, walker.types_in(bound)))
    return NOTHING


# Annotations and modifiers


def on_marker_annotation(walker: JavaWalker, node: Node) -> int:
    return dotted_type(walker, node.child_by_field_id(FIELDS.name))


def on_annotation(walker: JavaWalker, node: Node) -> int:
    name = dotted_type(walker, node.child_by_field_id(FIELDS.name))
    return walker.add(
        ex.Call(name, tuple(walker.lower_all(node.child_by_field_id(FIELDS.arguments))))
    )


def on_element_value_pair(walker: JavaWalker, node: Node) -> int:
    key = walker.text(node.named_children[0])
    return walker.add(ex.Pair(key, walker.lower(node.child_by_field_id(FIELDS.value))))


def read_modifiers(walker: JavaWalker, node: Node) -> tuple[list[str], list[int]]:
    """The keywords and the annotations."""
    text = walker.source[node.start_byte : node.end_byte]
    if b"@" not in text and b"/" not in text:
        return text.decode().split(), []
    keywords, annotations = [], []
    for child in node.children:
        if child.kind_id in ANNOTATIONS:
            annotations.append(walker.handlers[child.kind_id](walker, child))
        elif not child.is_named:
            keywords.append(child.type)
    return keywords, annotations
