"""Lowers C#'s types and literals, and gives `new()` and lambdas the type that is expected."""

from __future__ import annotations

from tree_sitter import Node

from stratagraph.languages.csharp import model as m
from stratagraph.languages.csharp.walker import FIELDS, IDS, KINDS, CSharpWalker
from stratagraph.model import expressions as ex
from stratagraph.model.facts import FILE, NOTHING
from stratagraph.syntax import escapes

_ESCAPES = escapes.Escapes(
    codes=(escapes.hexadecimal("x", 1, 4), escapes.UNICODE_4, escapes.UNICODE_8),
    letters="0abefnrtv",
)
_COMPOUND_NAMES = IDS.kinds("generic_name qualified_name")
_INTEGER_TYPES = {"": "int", "u": "uint", "l": "long"}
_REAL_TYPES = {"f": "float", "m": "decimal"}


on_comment = on_documentation_comment = on_preproc_pragma = on_preproc_region = CSharpWalker.skip
on_preproc_endregion = on_preproc_nullable = on_preproc_define = CSharpWalker.skip


# Types


def lower_type(walker: CSharpWalker, node: Node | None) -> int:
    """A type, with a site for each name in it. `var` is NOTHING."""
    if node is None:
        return NOTHING
    kind = node.kind_id
    if kind == KINDS.identifier:
        return read_type(walker, walker.source[node.start_byte : node.end_byte].decode(), node)
    if kind in _COMPOUND_NAMES:
        return walker.read(type_name(walker, node), node)
    return walker.handlers[kind](walker, node)


def read_type(walker: CSharpWalker, text: str, at: Node) -> int:
    """The same for a simple or dotted name."""
    local = walker.locals.get(text)
    if local and type(walker.expressions[local]) is ex.TypeParameterRef:
        return local
    return walker.read(_named_type(walker, text, at), at)


def _named_type(walker: CSharpWalker, text: str, at: Node) -> int:
    if "." not in text:
        return walker.intern(ex.TypeName(text, walker.scope))
    first, _, rest = text.partition(".")
    return walker.members(read_type(walker, first, at), rest, at)


def type_name(walker: CSharpWalker, node: Node) -> int:
    """A simple, generic or qualified name, with no site for its last part."""
    kind = node.kind_id
    if kind == KINDS.identifier:
        return _named_type(walker, walker.text(node), node)
    children = node.named_children
    if kind == KINDS.generic_name:
        return apply(walker, type_name(walker, children[0]), children[-1])
    if kind == KINDS.qualified_name:
        return select(walker, lower_type(walker, children[0]), children[-1])
    if kind == KINDS.alias_qualified_name:
        is_global = walker.text(children[0]) == "global"
        root = walker.intern(ex.ModuleRef("")) if is_global else type_name(walker, children[0])
        return select(walker, root, children[-1])
    return lower_type(walker, node)


def select(walker: CSharpWalker, target: int, name: Node) -> int:
    """`target.name` or `target.name<...>`."""
    if name.kind_id != KINDS.generic_name:
        return walker.members(target, walker.source[name.start_byte : name.end_byte].decode(), name)
    children = name.named_children
    return apply(walker, select(walker, target, children[0]), children[-1])


def apply(walker: CSharpWalker, generic: int, arguments: Node) -> int:
    types = [lower_type(walker, child) for child in walker.parts(arguments)]
    unbound = types or [NOTHING] * (arguments.child_count - 1)
    return walker.intern(ex.Apply(generic, tuple(unbound)))


def on_predefined_type(walker: CSharpWalker, node: Node) -> int:
    return walker.intern(ex.TypeName(walker.source[node.start_byte : node.end_byte].decode(), FILE))


on_implicit_type = CSharpWalker.skip


def on_alias_qualified_name(walker: CSharpWalker, node: Node) -> int:
    return walker.read(type_name(walker, node), node)


on_qualified_name = on_alias_qualified_name


def on_nullable_type(walker: CSharpWalker, node: Node) -> int:
    return walker.special(m.NULLABLE, lower_type(walker, node.child(0)))


def on_array_type(walker: CSharpWalker, node: Node) -> int:
    children = node.named_children
    walker.descend(children[-1])
    return walker.array_of(lower_type(walker, children[0]))


def on_ref_type(walker: CSharpWalker, node: Node) -> int:
    return lower_type(walker, node.child_by_field_id(FIELDS.type))


on_scoped_type = on_pointer_type = on_ref_type


def on_tuple_type(walker: CSharpWalker, node: Node) -> int:
    items = []
    for element in walker.parts(node):
        item = lower_type(walker, element.child_by_field_id(FIELDS.type))
        name = element.child_by_field_id(FIELDS.name)
        items.append(walker.intern(ex.Pair(walker.text(name), item)) if name else item)
    return walker.special(m.TUPLE_TYPE, *items)


# Expected types


def expect(walker: CSharpWalker, value: int, declared: int) -> None:
    """Tell a `new()` or a lambda in `value` which type it must have."""
    expression = walker.expressions[value]
    if placeholder := walker.untyped.pop(value, None):
        walker.expressions[placeholder] = walker.expressions[declared]
    elif type(expression) is ex.DefinitionRef:
        walker.give_context(value, walker.typed(declared, value))
    elif type(expression) is ex.ListOf or type(expression) is ex.TupleOf:
        whole = walker.typed(declared)
        for position, item in enumerate(expression.items):
            part = ex.Element(whole) if type(expression) is ex.ListOf else ex.Part(whole, position)
            expect_like(walker, item, walker.intern(part))
    else:
        for inner in _wrapped(expression):
            expect(walker, inner, declared)


def _wrapped(expression: ex.Expression) -> tuple[int, ...]:
    """The parts of an expression that must have the same type as the whole."""
    if type(expression) is ex.Pair or (type(expression) is ex.Typed and not expression.type):
        return (expression.value,)
    return expression.alternatives if type(expression) is ex.Either else ()


def expect_like(walker: CSharpWalker, value: int, other: int) -> None:
    if needs_type(walker, value):
        expect(walker, value, walker.special(m.TYPE_OF_VALUE, other))


def needs_type(walker: CSharpWalker, value: int) -> bool:
    expression = walker.expressions[value]
    if type(expression) is ex.DefinitionRef:
        function = walker.definitions[expression.definition]
        return function.form == "lambda" and not function.context
    if value in walker.untyped:
        return True
    if type(expression) is ex.ListOf or type(expression) is ex.TupleOf:
        inner = expression.items
    else:
        inner = _wrapped(expression)
    return bool(inner) and any(needs_type(walker, each) for each in inner)


def lower_as(walker: CSharpWalker, node: Node, declared: int) -> int:
    expecting = walker.expecting
    value = walker.handlers[node.kind_id](walker, node)
    if walker.expecting != expecting and declared:
        expect(walker, value, declared)
    return value


# Literals


def on_integer_literal(walker: CSharpWalker, node: Node) -> int:
    text = walker.source[node.start_byte : node.end_byte].decode()
    digits = text.rstrip("uUlL")
    return walker.intern(
        ex.Literal(_INTEGER_TYPES.get(text[len(digits) :].lower(), "ulong"), digits)
    )


def on_real_literal(walker: CSharpWalker, node: Node) -> int:
    text = walker.text(node)
    kind = _REAL_TYPES.get(text[-1:].lower(), "double")
    return walker.intern(ex.Literal(kind, text.rstrip("fFdDmM")))


def on_boolean_literal(walker: CSharpWalker, node: Node) -> int:
    return walker.intern(ex.Literal("bool", walker.text(node)))


def on_null_literal(walker: CSharpWalker, node: Node) -> int:
    return walker.intern(ex.Literal("null", "null"))


def on_character_literal(walker: CSharpWalker, node: Node) -> int:
    return walker.intern(ex.Literal("char", _ESCAPES.decode(walker.text(node)[1:-1])))


def on_string_literal(walker: CSharpWalker, node: Node) -> int:
    text = walker.source[node.start_byte + 1 : node.end_byte].decode()
    if text.endswith('"'):
        return walker.string(_ESCAPES.decode(text[:-1]))
    span = walker.intern(ex.TypeName("ReadOnlySpan", FILE))
    utf8 = walker.intern(ex.Apply(span, (walker.intern(ex.TypeName("byte", FILE)),)))
    return walker.typed(utf8, walker.string(_ESCAPES.decode(text[:-3])))


def on_verbatim_string_literal(walker: CSharpWalker, node: Node) -> int:
    return walker.string(walker.text(node)[2:].rpartition('"')[0].replace('""', '"'))


def on_raw_string_literal(walker: CSharpWalker, node: Node) -> int:
    text = walker.text(node).removesuffix("u8").strip('"')
    if "\n" in text:
        body, _, margin = text.partition("\n")[2].rpartition("\n")
        text = "\n".join([line.removeprefix(margin) for line in body.split("\n")])
    return walker.string(text)


def on_interpolated_string_expression(walker: CSharpWalker, node: Node) -> int:
    children = node.children
    prefix, is_raw = walker.text(children[0]), children[-1].is_named
    parts = []
    start = children[min(1, len(children) - 1)].end_byte
    for child in children[2:]:
        is_hole = child.kind_id == KINDS.interpolation
        if is_hole or child == children[-1]:
            text = walker.source[start : child.start_byte].decode()
            if not is_raw:
                text = text.replace('""', '"') if "@" in prefix else _ESCAPES.decode(text)
                text = text.replace("{{", "{").replace("}}", "}")
            if text:
                parts.append(walker.string(text))
            start = child.end_byte
        if is_hole:
            parts += [walker.lower(each) for each in walker.parts(child)[1:-1]][:1]
    return walker.intern(ex.Concat(tuple(parts)))
