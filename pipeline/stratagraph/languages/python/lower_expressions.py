"""Attributes, calls, subscripts and operators."""

from __future__ import annotations

from tree_sitter import Node

from stratagraph.languages.python import forms
from stratagraph.languages.python.lower_annotations import annotation
from stratagraph.languages.python.lower_conditions import OPERATOR, note_test, unnarrowed
from stratagraph.languages.python.lower_imports import import_dynamically, unpaired
from stratagraph.languages.python.lower_literals import inner, items
from stratagraph.languages.python.walker import (
    ATTRIBUTE,
    IDENTIFIER,
    LEFT,
    NAME_FIELD,
    RIGHT,
    VALUE,
    PythonWalker,
    kind,
    parts,
)
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE, NOTHING

ARGUMENT_LIST = kind("argument_list")
_MEANINGFUL_CALLS = frozenset(
    ("super", "type", "isinstance", "issubclass", "cast", "import_module", "append", "extend")
)
_MEANINGFUL_CALLS |= {"exit", "_exit"}
_EXITS = ("sys.exit", "os._exit", "exit")
_GUARD_PREFIXES = ("is", "_is")


def on_call(walker: PythonWalker, node: Node) -> int:
    at, given = node.child(0), node.child(node.child_count - 1)
    at_kind, name = at.kind_id, ""
    if at_kind == IDENTIFIER:
        name = walker.source[at.start_byte : at.end_byte].decode()
    if "." in name or at_kind == ATTRIBUTE:
        target, name, at = walker.split_attribute(at, name)
        if name == "__class__":
            callee = walker.special(forms.CLASS_OF, target)
        else:
            callee = walker.intern(ex.Member(target, name))
    elif at_kind == IDENTIFIER:
        callee = walker.look_up(name)
    else:
        callee = walker.handlers[at_kind](walker, at)
    if given.kind_id != ARGUMENT_LIST:
        return walker.call(callee, [walker.lower(given)], at)
    if name in _MEANINGFUL_CALLS:
        return _meaningful_call(walker, callee, name, at, given)
    arguments = items(walker, given) if given.named_child_count else []
    call = walker.call(callee, arguments, at)
    if name.startswith(_GUARD_PREFIXES) and arguments:
        guard = walker.special(forms.GUARDED, call)
        note_test(walker, call, given.named_children[0], arguments[0], guard, exact=False)
    return call


def _meaningful_call(walker: PythonWalker, callee: int, name: str, at: Node, given: Node) -> int:
    if name == "cast" and walker.typing_name(callee) and len(nodes := parts(given)) == 2:
        wanted = walker.special(forms.CAST, annotation(walker, nodes[0]))
        return walker.add(ex.Typed(wanted, unpaired(walker, walker.lower(nodes[1]))))
    arguments = items(walker, given)
    origin = "" if name in ("append", "extend") else walker.origin(callee)
    if origin == "super":
        return _super(walker, arguments)
    if origin == "type" and len(arguments) == 1:
        return walker.special(forms.CLASS_OF, arguments[0])
    call = walker.call(callee, arguments, at)
    if origin in ("isinstance", "issubclass") and len(arguments) == 2:
        exact = origin == "isinstance"
        found = arguments[1] if exact else walker.special(forms.SUBCLASS, arguments[1])
        note_test(walker, call, parts(given)[0], arguments[0], found, exact)
    elif origin == "importlib.import_module" and arguments:
        return import_dynamically(walker, arguments, at) or call
    elif origin in _EXITS:
        walker.flow.exit()
    elif walker.space == FILE and not origin:
        _extend_all(walker, callee, arguments)
    return call


def _extend_all(walker: PythonWalker, callee: int, arguments: list[int]) -> None:
    """`__all__.append(...)`, `__all__.extend(...)`."""
    method, listed = walker.expressions[callee], walker.members.get((FILE, "__all__"))
    if (
        listed is not None
        and type(method) is ex.Member
        and walker.expressions[unnarrowed(walker, method.target)] == ex.Name("__all__", FILE)
    ):
        walker.definitions[listed].values += arguments


def _super(walker: PythonWalker, arguments: list[int]) -> int:
    around = walker.current
    while around != FILE and walker.definitions[around].kind != f.TYPE:
        around = walker.definitions[around].parent
    own_name = "" if around == FILE else walker.definitions[around].name
    if len(arguments) == 2 and ex.written_name(walker.expressions, arguments[0]) != own_name:
        return walker.special(forms.SUPER_OF, *arguments)
    return NOTHING if around == FILE else walker.intern(ex.Super(around))


def on_keyword_argument(walker: PythonWalker, node: Node) -> int:
    first, last = node.child(0), node.child(node.child_count - 1)
    name = walker.source[first.start_byte : first.end_byte].decode()
    return walker.add(ex.Pair(name, walker.handlers[last.kind_id](walker, last)))


def on_subscript(walker: PythonWalker, node: Node) -> int:
    index = subscript(walker, node)
    entry = walker.expressions[index]
    if (
        type(entry) is ex.Subscript
        and ex.written_name(walker.expressions, entry.target) == "environ"
    ):
        return walker.read(index, node)  # so that a setting's reader is known
    if type(entry) is ex.Subscript:
        walker.imply(index, entry.target, node)
    return walker.locals.get(index, index)


def subscript(walker: PythonWalker, node: Node) -> int:
    target, *keys = items(walker, node)
    starred = walker.expressions[target]
    if type(starred) is ex.Spread:
        target = starred.value
    key = keys[0] if len(keys) == 1 else walker.add(ex.TupleOf(tuple(keys)))
    return walker.intern(ex.Subscript(target, key))


def on_slice(walker: PythonWalker, node: Node) -> int:
    walker.descend(node)
    return walker.intern(ex.Literal("slice", ":"))


def on_binary_operator(walker: PythonWalker, node: Node) -> int:
    left = walker.lower(node.child_by_field_id(LEFT))
    right = walker.lower(node.child_by_field_id(RIGHT))
    index = walker.add(ex.Binary(walker.text(node.child_by_field_id(OPERATOR)), left, right))
    walker.imply(index, left, node)
    return index


def on_unary_operator(walker: PythonWalker, node: Node) -> int:
    value = inner(walker, node)
    operand = walker.expressions[value]
    if type(operand) is not ex.Literal:
        return value
    return walker.intern(ex.Literal(operand.type_name, "".join(walker.text(node).split())))


def on_await(walker: PythonWalker, node: Node) -> int:
    return walker.intern(ex.Await(inner(walker, node)))


def on_yield(walker: PythonWalker, node: Node) -> int:
    value = inner(walker, node)
    if walker.space is None:
        function = walker.definitions[walker.current]
        if not function.flags & forms.GENERATOR:
            function.flags |= forms.GENERATOR
            function.values.clear()
        delegates = any(child.type == "from" for child in node.children)
        walker.returns(walker.intern(ex.Element(value)) if delegates else value)
    return NOTHING


def on_named_expression(walker: PythonWalker, node: Node) -> int:
    value = walker.lower(node.child_by_field_id(VALUE))
    walker.set_local(walker.text(node.child_by_field_id(NAME_FIELD)), value)
    return value
