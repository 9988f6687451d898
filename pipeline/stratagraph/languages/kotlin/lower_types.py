"""Lowers Kotlin's types, annotations and modifiers. `T?` is taken for `T`."""

from __future__ import annotations

from collections.abc import Iterable

from tree_sitter import Node

from stratagraph.languages.kotlin import forms
from stratagraph.languages.kotlin.walker import (
    KINDS,
    LOCAL_TYPE,
    TYPES,
    KotlinWalker,
    child_of_kind,
)
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE, NOTHING, Definition

_FLAGS = {
    "abstract": f.ABSTRACT,
    "sealed": f.ABSTRACT,
    "open": f.VIRTUAL,
    "override": f.OVERRIDE,
    "suspend": f.ASYNC,
    "const": f.STATIC,
    "expect": forms.EXPECT,
    "actual": forms.ACTUAL,
    "data": forms.DATA,
}
_VISIBILITIES = frozenset(("public", "internal", "protected", "private"))

on_line_comment = on_multiline_comment = on_type_modifiers = on_label = KotlinWalker.skip
on_type_projection_modifiers = on_use_site_target = KotlinWalker.skip


def on_user_type(walker: KotlinWalker, node: Node) -> int:
    found = NOTHING
    for part in node.named_children:
        kind = part.kind_id
        if kind == KINDS.type_arguments:
            found = walker.intern(ex.Apply(found, tuple(walker.lower_all(part))))
        elif kind == KINDS.type_identifier and found:
            found = walker.read(walker.intern(ex.Member(found, walker.name(part))), part)
        elif kind == KINDS.type_identifier:
            found = on_type_identifier(walker, part)
    return found


def on_type_identifier(walker: KotlinWalker, node: Node) -> int:
    name = walker.name(node)
    local = walker.locals.get(LOCAL_TYPE + name)
    if local is None:
        return walker.read(walker.intern(ex.TypeName(name, walker.type_scope)), node)
    is_class = type(walker.expressions[local]) is ex.DefinitionRef
    return walker.read(local, node) if is_class else local


def type_in(walker: KotlinWalker, node: Node) -> int:
    """The first type among a node's children."""
    for child in node.named_children:
        if child.kind_id in TYPES:
            return walker.handlers[child.kind_id](walker, child)
    return NOTHING


on_nullable_type = on_not_nullable_type = on_parenthesized_type = type_in
on_type_projection = on_receiver_type = on_parenthesized_user_type = type_in


def with_null(walker: KotlinWalker, declared: int, written: Iterable[Node]) -> int:
    """`T` or null, if one of the nodes is `T?`. Contracts need that of fields and bound values."""
    if declared and any(each.kind_id == KINDS.nullable_type for each in written):
        return walker.intern(ex.Either((declared, walker.intern(ex.Literal("null", "null")))))
    return declared


def on_function_type(walker: KotlinWalker, node: Node) -> int:
    parameters, result = [], NOTHING
    for child in node.named_children:
        if child.kind_id == KINDS.receiver_type:
            parameters.append(walker.special(forms.RECEIVER, type_in(walker, child)))
        elif child.kind_id == KINDS.function_type_parameters:
            for each in child.named_children:
                if each.kind_id == KINDS.parameter:
                    parameters.append(type_in(walker, each))
                elif each.kind_id in TYPES:
                    parameters.append(walker.lower(each))
        elif child.kind_id in TYPES:
            result = walker.lower(child)
    return walker.intern(ex.FunctionType(result, tuple(parameters)))


def on_type_parameters(walker: KotlinWalker, node: Node) -> int:
    if walker.current == FILE:
        return NOTHING
    declared = walker.definitions[walker.current].type_parameters
    written = []
    for parameter in node.named_children:
        if name := child_of_kind(parameter, KINDS.type_identifier):
            variable = walker.add(ex.TypeParameterRef(walker.current, len(declared)))
            walker.declare(LOCAL_TYPE + walker.name(name), variable)
            written.append((len(declared), parameter))
            declared.append((walker.name(name), NOTHING))
    for position, parameter in written:  # last, since a bound may name a later parameter
        declared[position] = (declared[position][0], type_in(walker, parameter))
    return NOTHING


def on_type_constraint(walker: KotlinWalker, node: Node) -> int:
    """One of `where T : A, T : B`. Only a parameter's first bound is kept."""
    name, bound = walker.text(child_of_kind(node, KINDS.type_identifier)), type_in(walker, node)
    declared = [] if walker.current == FILE else walker.definitions[walker.current].type_parameters
    if (name, NOTHING) in declared:
        declared[declared.index((name, NOTHING))] = (name, bound)
    return NOTHING


# Annotations and modifiers


def on_annotation(walker: KotlinWalker, node: Node) -> int:
    return walker.lower_inner(node)


def on_constructor_invocation(walker: KotlinWalker, node: Node) -> int:
    """In an annotation. Several plain arguments are one array, as Java would write them."""
    name = type_in(walker, node)
    arguments = walker.lower_all(child_of_kind(node, KINDS.value_arguments))
    plain = [each for each in arguments if type(walker.expressions[each]) is not ex.Pair]
    if len(plain) > 1:
        arguments = [walker.add(ex.ListOf(tuple(plain))), *arguments[len(plain) :]]
    return walker.add(ex.Call(name, tuple(arguments)))


def read_modifiers(walker: KotlinWalker, node: Node) -> tuple[list[str], list[int]]:
    """The keywords and the annotations."""
    text = walker.source[node.start_byte : node.end_byte]
    if b"@" not in text and b"/" not in text:
        return text.decode().split(), []
    keywords: list[str] = []
    annotations: list[int] = []
    for child in walker.parts(node):
        if child.kind_id == KINDS.annotation:
            annotations += filter(None, walker.lower_all(child))
        else:
            keywords.append(walker.text(child))
    return keywords, annotations


def read_header(walker: KotlinWalker, definition: Definition, node: Node, end: int) -> None:
    """Set what the modifiers say, and the signature, which runs up to the offset `end`."""
    first, start = node.child(0), node.start_byte
    keywords: list[str] = []
    if first is not None and first.kind_id == KINDS.modifiers:
        keywords, definition.annotations = read_modifiers(walker, first)
        start = first.end_byte
        if walker.source.find(b"DeprecationLevel.HIDDEN", first.start_byte, start) >= 0:
            definition.flags |= forms.LOW_PRIORITY
    if walker.loose_annotations:
        definition.annotations = walker.loose_annotations + definition.annotations
        walker.loose_annotations = []
    for keyword in keywords:
        if keyword in _VISIBILITIES:
            definition.visibility = keyword
        else:
            definition.flags |= _FLAGS.get(keyword, 0)
    written = walker.header(start, end).replace(",)", ")").rstrip(" {")
    definition.signature = " ".join([*keywords, written])
