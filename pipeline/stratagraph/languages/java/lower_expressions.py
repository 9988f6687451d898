"""Lowers Java's expressions."""

from __future__ import annotations

import textwrap

from tree_sitter import Node

from stratagraph.languages.java import forms
from stratagraph.languages.java.lower_types import all_of, dotted_type, read_member, with_dimensions
from stratagraph.languages.java.walker import FIELDS, KINDS, LOCAL_TYPE, JavaWalker
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE, NOTHING
from stratagraph.syntax import escapes

_TESTS = frozenset(("==", "!=", "<", ">", "<=", ">="))
_ESCAPES = escapes.Escapes(
    codes=(escapes.OCTAL_TO_255, escapes.hexadecimal("u+", 4, 4)), letters="bfnrst"
)


# Names


def on_identifier(walker: JavaWalker, node: Node) -> int:
    return _read_name(walker, walker.source[node.start_byte : node.end_byte].decode(), node)


def _read_name(walker: JavaWalker, name: str, node: Node) -> int:
    """A simple or a dotted one."""
    value = walker.locals.get(name)
    if value is not None:
        return value
    if "." in name:
        first, _, rest = name.partition(".")
        return walker.read(walker.members(_read_name(walker, first, node), rest, node), node)
    local_type = walker.locals.get(LOCAL_TYPE + name)
    if local_type is not None and type(walker.expressions[local_type]) is ex.DefinitionRef:
        return walker.read(local_type, node)
    return walker.read(walker.intern(ex.Name(name, walker.scope)), node)


def on_this(walker: JavaWalker, node: Node) -> int:
    return NOTHING if walker.scope == FILE else walker.intern(ex.This(walker.scope))


def on_super(walker: JavaWalker, node: Node) -> int:
    return NOTHING if walker.scope == FILE else walker.intern(ex.Super(walker.scope))


def on_field_access(walker: JavaWalker, node: Node) -> int:
    target, name = node.child_by_field_id(FIELDS.object), node.child_by_field_id(FIELDS.field)
    if target is None or name is None:
        return walker.descend(node)
    if name.kind_id in (KINDS.this, KINDS.super):
        return _qualified(walker, ex.This if name.kind_id == KINDS.this else ex.Super, target)
    return read_member(walker, walker.handlers[target.kind_id](walker, target), name)


def _qualified(walker: JavaWalker, keyword: type[ex.This | ex.Super], qualifier: Node) -> int:
    """`Outer.this`, `Outer.super` or `Interface.super`."""
    named = dotted_type(walker, qualifier)
    name, around = ex.written_name(walker.expressions, named), walker.current
    while around != FILE:
        definition = walker.definitions[around]
        if definition.kind == f.TYPE and definition.name == name:
            return walker.intern(keyword(around))
        around = definition.parent
    return walker.intern(ex.Typed(named, NOTHING))


# Calls


def on_method_invocation(walker: JavaWalker, node: Node) -> int:
    parts, handlers = node.named_children, walker.handlers
    if len(parts) < 2:
        return walker.descend(node)
    if parts[-2].kind_id != KINDS.identifier:
        parts = walker.parts(node)
    name = parts[-2]
    before, _, text = walker.source[name.start_byte : name.end_byte].decode().rpartition(".")
    if text in ("super", "this"):  # after other statements; see `repairs.py`
        walker.lower_each(parts[:-2])
        return _chain_constructor(walker, name, walker.lower_all(parts[-1]))
    if len(parts) == 2:
        if before:
            callee = walker.callee(ex.Member(_read_name(walker, before, name), text))
        else:
            callee = walker.callee(ex.Name(text, walker.scope))
        return walker.call(callee, walker.lower_all(parts[-1]), name)
    if len(parts) > 3 and parts[1].kind_id == KINDS.super:
        receiver = _qualified(walker, ex.Super, parts[0])
    else:
        receiver = handlers[parts[0].kind_id](walker, parts[0])
    if before:
        receiver = walker.read(walker.members(receiver, before, name), name)
    callee = walker.callee(ex.Member(receiver, text))
    if len(parts) > 3 and (types := node.child_by_field_id(FIELDS.type_arguments)):
        callee = walker.intern(ex.Apply(callee, tuple(walker.types_in(types))))
    return walker.call(callee, walker.lower_all(parts[-1]), name)


def lower_arguments(walker: JavaWalker, call: Node) -> list[int]:
    return walker.lower_all(call.child_by_field_id(FIELDS.arguments))


def on_explicit_constructor_invocation(walker: JavaWalker, node: Node) -> int:
    walker.lower(node.child_by_field_id(FIELDS.object))
    keyword = node.child_by_field_id(FIELDS.constructor) or node
    return _chain_constructor(walker, keyword, lower_arguments(walker, node))


def _chain_constructor(walker: JavaWalker, keyword: Node, arguments: list[int]) -> int:
    """`this(...)` or `super(...)`."""
    created = walker.superclass
    if walker.text(keyword) == "this" and walker.scope != FILE:
        created = walker.intern(ex.DefinitionRef(walker.scope))
    if created:
        walker.call(created, arguments, keyword, ex.New)
    return NOTHING


def on_method_reference(walker: JavaWalker, node: Node) -> int:
    parts = walker.parts(node)
    named = walker.lower(parts[0])
    name = parts[-1] if len(parts) > 1 and parts[-1].kind_id == KINDS.identifier else None
    if name is None:
        walker.call(named, (), node, ex.New)
        return walker.add(ex.Special(forms.REFERENCE, (named, NOTHING)))
    method = walker.callee(ex.Member(named, walker.text(name)))
    reference = walker.add(ex.Special(forms.REFERENCE, (method,)))
    walker.has_functions = True
    walker.references[reference] = len(walker.sites) + 1
    return walker.read(reference, name)


# Operators


def on_assignment_expression(walker: JavaWalker, node: Node) -> int:
    left, operator = node.child_by_field_id(FIELDS.left), node.child_by_field_id(FIELDS.operator)
    if left is None or operator is None:
        return walker.descend(node)
    return _store(walker, left, operator.type[:-1], node.child_by_field_id(FIELDS.right))


def on_update_expression(walker: JavaWalker, node: Node) -> int:
    parts = walker.parts(node)
    return _store(walker, parts[0], "+", None) if parts else NOTHING


def _store(walker: JavaWalker, left: Node, operator: str, right: Node | None) -> int:
    name = walker.text(left) if left.kind_id == KINDS.identifier else ""
    if (old := walker.locals.get(name)) is not None:
        value = walker.lower(right)
        if operator:
            value = walker.add(ex.Binary(operator, old, value))
        return walker.reassign(name, value)
    if "." in name:
        first, _, rest = name.partition(".")
        target, name = walker.members(_read_name(walker, first, left), rest, left), ""
    elif name:
        target = walker.intern(ex.Name(name, walker.scope))
    elif left.kind_id == KINDS.field_access and (last := left.child_by_field_id(FIELDS.field)):
        receiver = walker.lower(left.child_by_field_id(FIELDS.object))
        target = walker.members(receiver, walker.text(last), last)
        name = walker.text(last) if type(walker.expressions[receiver]) is ex.This else ""
    else:
        target = walker.lower(left)
    value = walker.lower(right)
    walker.write(target, value, left)
    if operator:
        walker.read(target, left)
    elif name and _is_initializing(walker):
        walker.initialized.append((name, value))
    return walker.intern(ex.Typed(walker.special(forms.TYPE_OF, target), value))


def _is_initializing(walker: JavaWalker) -> bool:
    return (
        walker.current == walker.scope or walker.definitions[walker.current].form == "constructor"
    )


def on_binary_expression(walker: JavaWalker, node: Node) -> int:
    parts, handlers = node.children, walker.handlers
    if len(parts) != 3:
        parts = [each for each in parts if not each.is_extra]
    left = handlers[parts[0].kind_id](walker, parts[0])
    if (operator := parts[1].type) in ("&&", "||"):
        return walker.flow.logical(left, parts[-1], operator == "&&", lambda *_: walker.boolean)
    since = len(walker.expressions)
    right = handlers[parts[-1].kind_id](walker, parts[-1])
    if operator not in _TESTS:
        return walker.add(ex.Binary(operator, left, right))
    walker.compared(right, since)
    return walker.boolean


def on_unary_expression(walker: JavaWalker, node: Node) -> int:
    operand = walker.lower(node.child_by_field_id(FIELDS.operand))
    operator = chr(walker.source[node.start_byte])
    if operator == "!":
        return walker.flow.conditions.negated(walker.boolean, operand)
    value = walker.expressions[operand]
    if type(value) is ex.Literal and operator == "-":
        return walker.intern(ex.Literal(value.type_name, f"-{value.text}"))
    return walker.add(ex.Binary("-", walker.intern(ex.Literal("int", "0")), operand))


def on_ternary_expression(walker: JavaWalker, node: Node) -> int:
    parts = map(node.child_by_field_id, (FIELDS.condition, FIELDS.consequence, FIELDS.alternative))
    return walker.flow.branch(*parts, has_value=True)


on_parenthesized_expression = on_guard = JavaWalker.lower_inner


def on_cast_expression(walker: JavaWalker, node: Node) -> int:
    types = [walker.lower(each) for each in node.children_by_field_id(FIELDS.type)]
    return walker.typed(all_of(walker, types), walker.lower(node.child_by_field_id(FIELDS.value)))


# Arrays and literals


def on_array_access(walker: JavaWalker, node: Node) -> int:
    parts = [*walker.lower_all(node), NOTHING, NOTHING]
    return walker.intern(ex.Subscript(parts[0], parts[1]))


def on_array_initializer(walker: JavaWalker, node: Node) -> int:
    return walker.add(ex.ListOf(tuple(walker.lower_all(node))))


on_element_value_array_initializer = on_array_initializer


def on_array_creation_expression(walker: JavaWalker, node: Node) -> int:
    created = walker.lower(node.child_by_field_id(FIELDS.type))
    for dimension in node.children_by_field_id(FIELDS.dimensions):
        if dimension.named_child_count:
            walker.descend(dimension)
            created = walker.array_of(created)
        else:
            created = with_dimensions(walker, created, dimension)
    return walker.intern(ex.Typed(created, walker.lower(node.child_by_field_id(FIELDS.value))))


def on_class_literal(walker: JavaWalker, node: Node) -> int:
    return walker.special(forms.CLASS_OF, all_of(walker, walker.types_in(node)))


def on_string_literal(walker: JavaWalker, node: Node) -> int:
    text = walker.source[node.start_byte + 1 : node.end_byte - 1].decode(errors="replace")
    if text.startswith('""'):
        # The closing quotes count towards the indentation that is removed.
        lines = textwrap.dedent(text.partition("\n")[2][:-1]).split("\n")
        text = "\n".join([line.rstrip() for line in lines])[:-1].rstrip(" \t")
    return walker.string(_ESCAPES.decode(text)) or walker.typed(walker.primitive("String"), NOTHING)


def on_character_literal(walker: JavaWalker, node: Node) -> int:
    return walker.intern(ex.Literal("char", _ESCAPES.decode(walker.text(node)[1:-1])))


def on_decimal_integer_literal(walker: JavaWalker, node: Node) -> int:
    text = walker.source[node.start_byte : node.end_byte].decode()
    return walker.intern(ex.Literal("long" if text[-1:] in "lL" else "int", text.rstrip("lL")))


on_hex_integer_literal = on_octal_integer_literal = on_decimal_integer_literal
on_binary_integer_literal = on_decimal_integer_literal


def on_decimal_floating_point_literal(walker: JavaWalker, node: Node) -> int:
    text = walker.text(node)
    return walker.intern(ex.Literal("float" if text[-1:] in "fF" else "double", text))


on_hex_floating_point_literal = on_decimal_floating_point_literal


def on_true(walker: JavaWalker, node: Node) -> int:
    return walker.intern(ex.Literal("boolean", node.type))


on_false = on_true


def on_null_literal(walker: JavaWalker, node: Node) -> int:
    return walker.intern(ex.Literal("null", "null"))
