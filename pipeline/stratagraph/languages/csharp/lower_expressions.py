"""Lowers C#'s expressions: names, calls and object creation."""

from __future__ import annotations

from itertools import pairwise

from tree_sitter import Node

from stratagraph.languages.csharp import model as m
from stratagraph.languages.csharp.lower_types import (
    apply,
    expect_like,
    lower_as,
    lower_type,
    needs_type,
    select,
)
from stratagraph.languages.csharp.walker import FIELDS, KINDS, TRIVIA, CSharpWalker
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import NOTHING, READ
from stratagraph.syntax.lowering import one_line

_ROUTE_MAPPERS = frozenset(
    ("Map", "MapGet", "MapPost", "MapPut", "MapPatch", "MapDelete", "MapMethods")
)
_KEYWORD_VALUES: dict[str, ex.Expression] = {
    **{word: ex.TypeName(word, f.FILE) for word in m.KEYWORD_TYPES},
    **{word: ex.Literal("bool", word) for word in ("true", "false")},
}


# Names


def on_identifier(walker: CSharpWalker, node: Node) -> int:
    text = walker.source[node.start_byte : node.end_byte].decode()
    local = walker.locals.get(text)
    return walker.read(_named(walker, text, node), node) if local is None else local


def on_member_access_expression(walker: CSharpWalker, node: Node) -> int:
    expression, name = without_site(walker, node)
    return walker.read(expression, name)


on_member_binding_expression = on_generic_name = on_member_access_expression


def without_site(walker: CSharpWalker, node: Node) -> tuple[int, Node]:
    """An expression with no site for its last name, and the node of that name."""
    kind = node.kind_id
    if kind == KINDS.identifier:
        text = walker.source[node.start_byte : node.end_byte].decode()
        local = walker.locals.get(text)
        return _named(walker, text, node) if local is None else local, node
    if kind == KINDS.member_access_expression:
        children = node.children
        first, name = children[0], children[-1]
        if first.kind_id == KINDS.identifier and "." not in (text := walker.text(first)):
            target = _qualifier(walker, text, walker.text(name).partition("<")[0], first)
        else:
            target = walker.operand(first)
        return select(walker, target, name), name
    if kind == KINDS.member_binding_expression:
        name = node.children[-1]
        return select(walker, walker.tested, name), name
    if kind == KINDS.generic_name:
        children = node.named_children
        return apply(walker, without_site(walker, children[0])[0], children[-1]), node
    return walker.operand(node), node


def _named(walker: CSharpWalker, text: str, node: Node) -> int:
    """A name that is no local, or a dotted one."""
    first, _, rest = text.partition(".")
    if not rest:
        return walker.intern(ex.Name(text, walker.scope))
    return walker.members(_qualifier(walker, first, rest, node), rest, node)


def _qualifier(walker: CSharpWalker, word: str, rest: str, node: Node) -> int:
    """The first word of `word.rest`. If it is a name, `read_qualifiers` gives it its site."""
    target = walker.locals.get(word)
    if target is not None:
        return target
    if word in _KEYWORD_VALUES:
        return walker.intern(_KEYWORD_VALUES[word])
    if word in ("this", "base"):
        return walker.keyword(word)
    target = walker.intern(ex.Name(word, walker.scope))
    use = (target, walker.owner, rest)
    if use not in walker.qualifiers:
        walker.qualifiers[use] = node.start_point[0] + 1
    return target


def read_qualifiers(walker: CSharpWalker) -> None:
    """Their sites wait for the file's end: with a `Color Color`, `Color.Red` is the type's."""
    twins = {
        each.name
        for each in walker.definitions
        if each.kind == f.FIELD
        and each.signature.replace("?", "").endswith(f"{each.name} {each.name}")
    }
    for (name, owner, rest), line in walker.qualifiers.items():
        read = name
        if twins and ex.written_name(walker.expressions, name) in twins:
            whole = walker.intern(ex.Member(name, rest.partition(".")[0]))
            read = walker.special(m.QUALIFIER, whole)
        if (read, owner) not in walker.seen:
            walker.seen.add((read, owner))
            walker.sites += (READ, read, owner, line)


on_collection_element = on_expression_element = on_ref_expression = CSharpWalker.last
on_implicit_array_creation_expression = on_implicit_stackalloc_expression = CSharpWalker.last
on_arrow_expression_clause = CSharpWalker.last


def on_conditional_access_expression(walker: CSharpWalker, node: Node) -> int:
    children = node.children
    outer, walker.tested = walker.tested, walker.operand(children[0])
    value = walker.lower(children[-1])
    walker.tested = outer
    return value


def on_element_access_expression(walker: CSharpWalker, node: Node) -> int:
    children = node.children
    element = subscript_of(walker, walker.operand(children[0]), children[-1])
    return walker.read(walker.intern(element), node)


def on_element_binding_expression(walker: CSharpWalker, node: Node) -> int:
    element = subscript_of(walker, walker.tested, node)
    return walker.read(walker.intern(element), node)


def subscript_of(walker: CSharpWalker, target: int, subscript: Node) -> ex.Subscript:
    keys = lower_arguments(walker, subscript)
    return ex.Subscript(target, keys[0] if keys else NOTHING)


# Calls


def on_invocation_expression(walker: CSharpWalker, node: Node) -> int:
    children = node.children
    callee, name = without_site(walker, children[0])
    expression = walker.expressions[callee]
    if type(expression) is ex.Member:
        if expression.name in _ROUTE_MAPPERS:
            name_handler(walker, expression.name, children[-1])
    elif type(expression) is ex.Name and expression.name == "nameof":
        return name_of(walker, children[-1])
    expecting = walker.expecting
    arguments = lower_arguments(walker, children[-1])
    if walker.expecting != expecting:
        return call_giving_types(walker, callee, arguments, name, ex.Call)
    return walker.call(callee, arguments, name)


def call_giving_types(
    walker: CSharpWalker, callee: int, arguments: list[int], at: Node, kind: type[ex.Invocation]
) -> int:
    """A call that gives some of its arguments their types."""
    index = walker.call(callee, arguments, at, kind)
    give_arguments_types(walker, kind, callee, arguments)
    while walker.out_variables and walker.out_variables[-1][1] in arguments:
        name, argument = walker.out_variables.pop()
        walker.declare(name, walker.special(m.ARGUMENT, index, argument))
    return index


def give_arguments_types(
    walker: CSharpWalker, kind: type[ex.Invocation], callee: int, arguments: list[int]
) -> None:
    """A `new()` takes its type from a copy of the call, so that no expression holds itself."""
    blanked = [
        placeholder_for(walker, each) if needs_type(walker, each) else each for each in arguments
    ]
    if blanked != arguments:
        copy = walker.add(kind(callee, tuple(blanked)))
        for argument, blank in zip(arguments, blanked, strict=True):
            if argument != blank:
                expect_like(walker, argument, walker.special(m.ARGUMENT, copy, blank))


def placeholder_for(walker: CSharpWalker, argument: int) -> int:
    expression = walker.expressions[argument]
    if type(expression) is ex.Pair:
        return walker.add(ex.Pair(expression.name, NOTHING))
    return walker.add(ex.Unknown())


def lower_arguments(walker: CSharpWalker, node: Node) -> list[int]:
    values = []
    handlers = walker.handlers
    for argument in node.named_children:
        if argument.kind_id == KINDS.argument:
            only = argument.child(0)
            if only is not None and only.is_named and argument.child_count == 1:
                values.append(handlers[only.kind_id](walker, only))
            else:
                values.append(marked_argument(walker, argument.children))
        elif argument.is_error:
            walker.descend(argument)
    return values


def marked_argument(walker: CSharpWalker, children: list[Node]) -> int:
    """One with a name, `ref` or `out`."""
    last, marks = children[-1], [child.type for child in children[:-1]]
    inferred = ""
    if "out" in marks and last.kind_id == KINDS.declaration_expression:
        declared = lower_type(walker, last.child_by_field_id(FIELDS.type))
        name = walker.text(last.child_by_field_id(FIELDS.name))
        value = walker.typed(declared) if declared else NOTHING
        walker.declare(name, value)
        inferred = "" if declared else name
    else:
        value = NOTHING if walker.text(last) == "_" and marks else walker.operand(last)
    if "out" in marks or "ref" in marks:
        walker.flow.choices.forget()  # the callee may change a condition
        value = walker.add(ex.Special(m.REFERENCE, (value,)))
    if ":" in marks:
        value = walker.add(ex.Pair(walker.text(children[0]), value))
    if inferred:
        walker.expecting += 1
        walker.out_variables.append((inferred, value))
    return value


def name_of(walker: CSharpWalker, arguments: Node) -> int:
    for argument in arguments.named_children:
        for child in argument.named_children:
            expression, name = without_site(walker, child)
            if walker.text(child) not in walker.locals:
                walker.sites += (f.MENTIONED, expression, walker.owner, name.start_point[0] + 1)
            last = walker.text(name).partition("<")[0].rpartition(".")[2]
            return walker.string(last.lstrip("@"))
    return NOTHING


def name_handler(walker: CSharpWalker, mapper: str, node: Node) -> None:
    route, *rest = walker.parts(node) or [node]
    handler = rest[-1].child(rest[-1].child_count - 1) if rest and rest[-1].children else None
    if handler is not None and handler.kind_id == KINDS.lambda_expression:
        written = one_line(walker.text(route)).removeprefix("pattern:")
        path = written.lstrip(" @$").strip('"')
        walker.handler_names[handler.start_byte] = f"{mapper} {path}".rstrip()


# Creation


def on_object_creation_expression(walker: CSharpWalker, node: Node) -> int:
    written = node.child_by_field_id(FIELDS.type)
    return create(walker, lower_type(walker, written), node, written or node)


def on_implicit_object_creation_expression(walker: CSharpWalker, node: Node) -> int:
    place = walker.add(ex.Unknown())
    index = create(walker, place, node, node)
    walker.untyped[index] = place
    walker.expecting += 1
    return index


def create(walker: CSharpWalker, created: int, node: Node, at: Node) -> int:
    arguments = []
    for child in node.named_children:
        if child.kind_id == KINDS.argument_list:
            arguments += lower_arguments(walker, child)
        elif child.kind_id == KINDS.initializer_expression:
            arguments += initialize(walker, walker.typed(created), child)
    return call_giving_types(walker, created, arguments, at, ex.New)


def initialize(walker: CSharpWalker, target: int, node: Node) -> list[int]:
    """The Pairs of an object or collection initializer."""
    pairs, items, entries = [], [], []
    for child in walker.parts(node):
        if child.kind_id == KINDS.assignment_expression:
            children = child.children
            left, right = children[0], children[-1]
            if left.kind_id == KINDS.identifier:
                value = set_member(walker, walker.member(target, left), right, left)
                pairs.append(walker.add(ex.Pair(walker.text(left), value)))
            else:
                place = subscript_of(walker, target, left)
                entries.append((place.key, set_member(walker, walker.intern(place), right, left)))
        elif child.kind_id == KINDS.initializer_expression:
            values = [walker.operand(each) for each in walker.parts(child)] or [NOTHING]
            give_arguments_types(walker, ex.Call, walker.intern(ex.Member(target, "Add")), values)
            entries.append((values[0], values[-1]))
        else:
            items.append(walker.operand(child))
            expect_like(walker, items[-1], walker.intern(ex.Element(target)))
    if items:
        pairs.append(walker.add(ex.Pair(m.ITEMS, walker.add(ex.ListOf(tuple(items))))))
    elif entries:
        keyed = [(walker.expressions[key], value) for key, value in entries]
        known = [
            walker.add(ex.Pair(key.text, value)) for key, value in keyed if type(key) is ex.String
        ]
        pairs.append(walker.add(ex.Pair(m.ITEMS, walker.add(ex.RecordOf(tuple(known))))))
    return pairs


def set_member(walker: CSharpWalker, target: int, right: Node, at: Node) -> int:
    if right.kind_id == KINDS.initializer_expression:
        return walker.add(ex.RecordOf(tuple(initialize(walker, walker.read(target, at), right))))
    expecting = walker.expecting
    value = walker.write(target, walker.operand(right), at)
    if walker.expecting != expecting:
        expect_like(walker, value, target)
    return value


def on_with_expression(walker: CSharpWalker, node: Node) -> int:
    record, pairs = walker.operand(node.child(0)), []
    for child in node.named_children:
        if child.type == "with_initializer":
            name, value = child.children[0], child.children[-1]
            written = set_member(walker, walker.member(record, name), value, name)
            pairs.append(walker.add(ex.Pair(walker.text(name), written)))
    return walker.add(ex.Special(m.WITH, (record, *pairs)))


def on_anonymous_object_creation_expression(walker: CSharpWalker, node: Node) -> int:
    pairs, name = [], ""
    children = [child for child in node.children[2:] if child.kind_id not in TRIVIA]
    for child, following in pairwise(children):
        if following.type == "=":
            name = walker.text(child)
        elif following.type in (",", "}"):
            name = name or walker.text(child).rpartition(".")[2].strip()
            pairs.append(walker.add(ex.Pair(name, walker.operand(child))))
            name = ""
    return walker.add(ex.RecordOf(tuple(pairs)))


def on_initializer_expression(walker: CSharpWalker, node: Node) -> int:
    return walker.add(ex.ListOf(tuple(walker.lower_all(node))))


def on_array_creation_expression(walker: CSharpWalker, node: Node) -> int:
    declared = lower_type(walker, node.child_by_field_id(FIELDS.type))
    last = node.children[-1]
    filled = last.kind_id == KINDS.initializer_expression
    return walker.typed(declared, lower_as(walker, last, declared) if filled else NOTHING)


on_stackalloc_expression = on_array_creation_expression


def on_collection_expression(walker: CSharpWalker, node: Node) -> int:
    """A list with no type of its own."""
    return walker.typed(NOTHING, on_initializer_expression(walker, node))


def on_spread_element(walker: CSharpWalker, node: Node) -> int:
    return walker.intern(ex.Spread(walker.last(node)))


def on_tuple_expression(walker: CSharpWalker, node: Node) -> int:
    items = []
    for argument in walker.parts(node):
        children = argument.children or [argument]
        item = walker.operand(children[-1])
        if children[0].kind_id in (KINDS.identifier, KINDS.member_access_expression):
            item = walker.intern(ex.Pair(walker.text(children[0]).rpartition(".")[2], item))
        items.append(item)
    return walker.add(ex.TupleOf(tuple(items)))
