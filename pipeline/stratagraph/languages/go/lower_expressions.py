"""Go's expressions: calls, operators, composite literals and function literals."""

from __future__ import annotations

import re

from tree_sitter import Node

from stratagraph.languages.go import forms
from stratagraph.languages.go.lower_types import (
    read_parameters,
    read_results,
    selected,
    string_at,
)
from stratagraph.languages.go.walker import FIELDS, KINDS, GoWalker
from stratagraph.model import expressions as ex
from stratagraph.model.facts import CALLED, NOTHING

_TESTS = frozenset(("==", "!=", "<", "<=", ">", ">=", "&&", "||"))
# Predeclared functions that no package hides, and whose calls therefore need no site.
_INTRINSICS = forms.BASIC_TYPES - {"any", "error"} | {"len", "cap", "append", "make", "new"}
_VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "CONNECT", "TRACE", "ANY")
_ROUTE_METHODS = {
    **{spelling: verb for verb in _VERBS for spelling in (verb, verb.title())},
    **dict.fromkeys(("All", "Handle", "HandleFunc"), "ANY"),
}
_VALUES = (ex.String, ex.Literal, ex.Binary, ex.Call, ex.New, ex.Typed, ex.ParameterRef)
_FAILED = b"err != nil"
_NUMBERS = re.compile(rb"\{(?:[-\s,{}]|\d[\w.]*+)*+")
MAX_NUMBERS_BYTES = 40
MAX_PLAIN_BYTES = 80
_PATTERN = re.compile(r"(?:([A-Z]+) +)?(/.*)")


# Literals and operators


def on_nil(walker: GoWalker, node: Node) -> int:
    return walker.nil


def on_int_literal(walker: GoWalker, node: Node) -> int:
    raw = walker.source[node.start_byte : node.end_byte]
    index = walker.constants.get(raw)
    if index is None:
        kind = "int" if node.type == "int_literal" else "float64"
        index = walker.constants[raw] = walker.add(ex.Literal(kind, raw.decode()))
    return index


on_float_literal = on_int_literal


def on_true(walker: GoWalker, node: Node) -> int:
    return walker.intern(ex.Literal("bool", node.type))


on_false = on_true
on_iota = on_rune_literal = on_imaginary_literal = GoWalker.skip


def on_unary_expression(walker: GoWalker, node: Node) -> int:
    parts = node.children
    operand = parts[-1]
    value = walker.handlers[operand.kind_id](walker, operand)
    operator = parts[0].type
    if operator == "&" and operand.kind_id == KINDS.identifier and "." not in walker.text(operand):
        walker.flow.choices.forget()  # whoever gets the pointer may change a condition
    return walker.intern(ex.Element(value)) if operator == "<-" else value


def on_binary_expression(walker: GoWalker, node: Node) -> int:
    start, end = node.start_byte, node.end_byte
    if (
        end - start == len(_FAILED)
        and walker.source[start:end] == _FAILED
        and "err" in walker.locals
    ):
        return NOTHING
    parts = node.children
    first, last = parts[0], parts[-1]
    left = walker.handlers[first.kind_id](walker, first)
    since = len(walker.expressions)
    right = walker.handlers[last.kind_id](walker, last)
    operator = parts[1] if len(parts) == 3 else node.child_by_field_id(FIELDS.operator)
    if operator is None or (symbol := operator.type) in _TESTS:
        walker.compared(right, since)
        return NOTHING
    return walker.intern(ex.Binary(symbol, left, right))


def on_index_expression(walker: GoWalker, node: Node) -> int:
    operand = walker.lower(node.child_by_field_id(FIELDS.operand))
    return walker.intern(ex.Subscript(operand, walker.lower(node.child_by_field_id(FIELDS.index))))


def on_slice_expression(walker: GoWalker, node: Node) -> int:
    """Of the operand's type, but not of its value."""
    return walker.typed(walker.type_of(walker.lower_all(node)[0]))


def on_type_assertion_expression(walker: GoWalker, node: Node) -> int:
    value = walker.lower(node.child_by_field_id(FIELDS.operand))
    return walker.typed(walker.lower(node.child_by_field_id(FIELDS.type)), value)


def on_type_conversion_expression(walker: GoWalker, node: Node) -> int:
    written = node.child_by_field_id(FIELDS.type)
    if written is None or written.kind_id != KINDS.generic_type:
        return on_type_assertion_expression(walker, node)
    # The grammar reads `f[T](x)` and `handlers[key](x)` so too.
    callee = walker.lower(written)
    return walker.call(callee, [walker.lower(node.child_by_field_id(FIELDS.operand))], written)


def on_variadic_argument(walker: GoWalker, node: Node) -> int:
    return walker.intern(ex.Spread(walker.lower_inner(node)))


# Calls


def on_call_expression(walker: GoWalker, node: Node) -> int:
    last = node.child_count - 1
    function, listed = node.child(0), node.child(last)
    kind = function.kind_id
    text = ""
    if kind == KINDS.identifier:
        text = walker.source[function.start_byte : function.end_byte].decode()
    if "." in text or kind == KINDS.selector_expression:
        method = selected(walker, function, text)
        callee = walker.intern(method)
        if verb := _ROUTE_METHODS.get(method.name):
            name_route_handlers(walker, verb, method.name, listed)
    elif kind == KINDS.identifier:
        local = walker.locals.get(text)
        if local is None and text in _INTRINSICS:
            return intrinsic(walker, text, walker.lower_all(listed), function)
        callee = walker.name(text) if local is None else local
    else:
        callee = walker.handlers[kind](walker, function)
        if kind == KINDS.parenthesized_expression and is_pointer_type(walker, function, callee):
            return walker.typed(callee, walker.lower_inner(listed))
    if last > 1 and node.child(1).type == "type_arguments":
        callee = walker.intern(ex.Apply(callee, tuple(walker.lower_all(node.child(1)))))
    arguments = walker.lower_all(listed) if listed.named_child_count else []
    call = walker.call(callee, arguments, function)
    if not text:  # in a chain, it is on the line of this method's name
        walker.sites[-1] = function.end_point[0] + 1
    return call


def is_pointer_type(walker: GoWalker, node: Node, named: int) -> bool:
    """`(*T)(x)` converts, where `(*local)(x)` calls."""
    expression = ex.leftmost(walker.expressions, named)
    if type(expression) is ex.Subscript:  # a generic type
        expression = ex.leftmost(walker.expressions, expression.target)
    is_name = isinstance(expression, (ex.Name, ex.ModuleRef, ex.DefinitionRef, ex.TypeParameterRef))
    return is_name and walker.source.startswith(b"(*", node.start_byte)


def intrinsic(walker: GoWalker, name: str, arguments: list[int], node: Node) -> int:
    if name == "len" or name == "cap":
        return NOTHING
    if name == "append":
        return walker.add(ex.Call(walker.name(name), tuple(arguments)))
    if name == "make" and arguments:
        return walker.add(ex.Typed(arguments[0], NOTHING))
    if len(arguments) != 1:
        return walker.call(walker.name(name), arguments, node)
    if name == "new":
        is_value = type(walker.expressions[arguments[0]]) in _VALUES
        return arguments[0] if is_value else walker.add(ex.New(arguments[0]))
    return walker.typed(walker.name(name), arguments[0])


def name_route_handlers(walker: GoWalker, verb: str, method: str, listed: Node) -> None:
    """A function literal that is given with a route is a function of its own."""
    if walker.source.find(b"func", listed.start_byte, listed.end_byte) < 0:
        return
    arguments = [each for each in listed.named_children if each.kind_id != KINDS.comment]
    route = string_at(walker, arguments[0]) if arguments else None
    if route is None:
        return
    if pattern := _PATTERN.fullmatch(route):
        verb, route = pattern[1] or verb, pattern[2]
    elif route and not method.isupper():  # `cache.Get("key", func...)`
        return
    for argument in arguments[1:]:
        if argument.kind_id == KINDS.call_expression and walker.text(argument.child(0)).endswith(
            "HandlerFunc"
        ):
            argument = argument.children[-1].named_child(0) or argument
        if argument.kind_id == KINDS.func_literal:
            walker.route_names[argument.start_byte] = f"{verb} {route or '/'}"


# Functions


def on_func_literal(walker: GoWalker, node: Node) -> int:
    index = walker.define_lambda(node)
    if name := walker.route_names.pop(node.start_byte, ""):
        handler = walker.definitions[index]
        handler.name, handler.flags, handler.signature = name, 0, function_header(walker, node)
    return closure(walker, index, node)


def closure(walker: GoWalker, index: int, node: Node) -> int:
    outside = walker.enter(index)
    lower_function(walker, node)
    if assigned := walker.leave(outside):
        walker.join((assigned, {}))
    return walker.add(ex.DefinitionRef(index))


def lower_function(walker: GoWalker, node: Node) -> None:
    """The signature and the body of the definition that has just been entered."""
    around = (walker.block_start, walker.result_names)
    walker.block_start = len(walker.trail)
    parameters = read_parameters(walker, node.child_by_field_id(FIELDS.parameters))
    walker.definitions[walker.current].type, results = read_results(walker, node)
    for parameter in parameters:
        walker.add_parameter(parameter)
    walker.result_names = [result.name for result in results if result.name != "_"]
    for result in results:
        if result.name != "_":
            walker.declare(result.name, walker.typed(result.type))
    body = node.child_by_field_id(FIELDS.body)
    if body is not None:
        walker.descend(body)
    walker.block_start, walker.result_names = around


def function_header(walker: GoWalker, node: Node) -> str:
    body = node.child_by_field_id(FIELDS.body)
    return walker.header(node.start_byte, body.start_byte if body else node.end_byte)


# Composite literals


def on_composite_literal(walker: GoWalker, node: Node) -> int:
    parts = node.children
    written = parts[0]
    index = composite(walker, walker.handlers[written.kind_id](walker, written), parts[-1])
    if type(walker.expressions[index]) is ex.New:  # only a literal that names its type calls it
        walker.sites += (CALLED, index, walker.owner, written.end_point[0] + 1)
    return index


def composite(walker: GoWalker, made: int, body: Node) -> int:
    """A slice is a ListOf and a map a RecordOf. Any other type is taken for a struct: a New."""
    shape = walker.expressions[made]
    if type(shape) is ex.Special and shape.tag == forms.POINTER:
        return composite(walker, shape.operands[0], body)
    if type(shape) is ex.Special and shape.tag == forms.MAP:
        entries = lower_entries(walker, body, made, shape.operands[0], shape.operands[1])
        return walker.add(ex.Typed(made, walker.add(ex.RecordOf(tuple(entries)))))
    if type(shape) is ex.Special and shape.tag[0] == "[":
        start, end = body.start_byte, body.end_byte
        if end - start > MAX_NUMBERS_BYTES and _NUMBERS.fullmatch(walker.source, start, end):
            return walker.typed(made)  # a table of numbers names nothing
        items = lower_entries(walker, body, made, walker.name("int"), shape.operands[0])
        return walker.add(ex.Typed(made, walker.add(ex.ListOf(tuple(items)))))
    entries = lower_entries(walker, body, made, NOTHING, NOTHING)
    index = walker.add(ex.New(made, tuple(entries)))
    if walker.has_functions:
        for entry in entries:
            walker.give_context(entry, index)
    return index


def lower_entries(
    walker: GoWalker, body: Node, made: int, key_type: int, element_type: int
) -> list[int]:
    """The two types are NOTHING where the literal's own type is only a name."""
    entries = []
    source, constants, owner = walker.source, walker.constants, walker.owner
    has_members = not key_type and not is_own_table(walker, made)
    for entry in body.named_children:
        kind = entry.kind_id
        start, end = entry.start_byte, entry.end_byte
        raw = source[start:end] if end - start <= MAX_PLAIN_BYTES else b""
        if kind == KINDS.literal_element:
            entries.append(constants.get(raw) or lower_element(walker, entry, made, element_type))
        elif kind == KINDS.keyed_element:
            # Tables repeat `Name: 1` over and over, and one Pair serves them all.
            index = None if key_type else constants.get(raw)
            if index is None:
                head = raw or source[start : start + MAX_PLAIN_BYTES]
                key, _, rest = head.partition(b":")
                name = key.decode(errors="replace").rstrip()
                if key_type or not name.isidentifier():
                    entries.append(map_entry(walker, entry, made, key_type, element_type))
                    continue
                value = lower_element(walker, entry.child_by_field_id(FIELDS.value), made, NOTHING)
                index = walker.add(ex.Pair(name, value))
                if raw and rest.lstrip() in constants:
                    constants[raw] = index
            elif type(pair := walker.expressions[index]) is ex.Pair:
                name, value = pair.name, pair.value
            if has_members and (made, name, owner) not in walker.fields_set:
                set_field(walker, made, name, value, entry)
            entries.append(index)
        elif kind != KINDS.comment:
            walker.lower(entry)
    return entries


def map_entry(walker: GoWalker, node: Node, made: int, key_type: int, element_type: int) -> int:
    """Its name is empty unless the key is a string."""
    parts = node.children
    key = walker.expressions[lower_element(walker, parts[0], made, key_type, forms.KEY_TYPE)]
    value = lower_element(walker, parts[-1], made, element_type)
    return walker.add(ex.Pair(key.text if type(key) is ex.String else "", value))


def is_own_table(walker: GoWalker, made: int) -> bool:
    """Whether the type is a struct with no name, whose fields are no nodes."""
    shape = walker.expressions[made]
    return type(shape) is ex.DefinitionRef and not walker.definitions[shape.definition].name


def lower_element(
    walker: GoWalker, node: Node | None, made: int, elided: int, part: str = forms.ELEMENT_TYPE
) -> int:
    value = node.child(0) if node is not None and node.child_count else None
    if value is None:
        return NOTHING
    kind = value.kind_id
    if kind == KINDS.literal_value:
        return composite(walker, elided or walker.special(part, made), value)
    return walker.handlers[kind](walker, value)


def set_field(walker: GoWalker, made: int, name: str, value: int, node: Node) -> None:
    """One site for each field that a symbol sets. Every value is in its Pair."""
    walker.fields_set.add((made, name, walker.owner))
    walker.write(walker.intern(ex.Member(made, name)), value, node)
