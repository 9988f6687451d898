"""Assignments, and the variables and attributes that they define."""

from __future__ import annotations

from tree_sitter import Node

from stratagraph.languages.python import forms
from stratagraph.languages.python.lower_annotations import (
    GENERIC_TYPE,
    SUBSCRIPT,
    annotation,
    annotation_text,
    type_comment,
    type_parameters,
)
from stratagraph.languages.python.lower_conditions import (
    OPERATOR,
    PARENTHESIZED,
    forget_narrowing,
    unnarrowed,
)
from stratagraph.languages.python.lower_definitions import named_lambda
from stratagraph.languages.python.lower_expressions import subscript
from stratagraph.languages.python.lower_literals import STAR, inner
from stratagraph.languages.python.walker import (
    ATTRIBUTE,
    BODY,
    IDENTIFIER,
    LEFT,
    RIGHT,
    TYPE,
    PythonWalker,
    first_part,
    kind,
    parts,
)
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE, NOTHING

FOR_IN, AS_TARGET, LAMBDA = kind("for_in_clause"), kind("as_pattern_target"), kind("lambda")
_NAMES = (IDENTIFIER, ATTRIBUTE)
_TYPE_VARIABLES = ("TypeVar", "ParamSpec", "TypeVarTuple")
_PLAIN_VALUES = (ex.Unknown, ex.Literal, ex.String, ex.Concat, ex.ListOf, ex.RecordOf, ex.TupleOf)


def on_assignment(walker: PythonWalker, node: Node) -> int:
    left, right = node.child_by_field_id(LEFT), node.child_by_field_id(RIGHT)
    if left is None:
        return walker.descend(node)
    declared = node.child_by_field_id(TYPE) or type_comment(walker, node)
    name = walker.name_at(left)
    if name is not None:
        if right is not None and right.kind_id == LAMBDA:
            annotation(walker, declared)
            return named_lambda(walker, left, right, node)
        if walker.space is not None:
            return _assign_member(walker, walker.space, left, declared, right, node)
    value = NOTHING if right is None else walker.handlers[right.kind_id](walker, right)
    if name is not None:
        if declared is not None:
            walker.frame.declared[name] = annotation(walker, declared)
        _store_name(walker, name, left, value, node)
    elif left.kind_id in _NAMES:
        _store_attribute(walker, left, value, node, declared)
    else:
        store(walker, left, value, node)
    return value


def _assign_member(
    walker: PythonWalker,
    space: int,
    at: Node,
    declared: Node | None,
    right: Node | None,
    whole: Node,
) -> int:
    name = walker.text(at)
    if _rewraps(walker, space, name, right):
        return walker.lower(right)
    index = walker.variable(space, name, at, whole)
    member, outer_owner = walker.definitions[index], walker.owner
    _declare(walker, index, declared)
    is_alias = bool(member.type) and walker.typing_name(member.type) == "TypeAlias"
    if space != FILE or is_alias:
        walker.owner = index
    value = annotation(walker, right) if is_alias else walker.lower(right)
    if is_alias:
        member.kind, member.form, member.type = f.TYPE, "alias", value
    elif right is not None and isinstance(call := walker.expressions[value], ex.Call):
        _note_type_variable(walker, index, call, right)
    walker.owner = outer_owner
    _store_member(walker, index, value)
    return value


def _rewraps(walker: PythonWalker, space: int, name: str, right: Node | None) -> bool:
    """`f = decorate(f)` leaves the name to the function, as a decorator does."""
    earlier = walker.members.get((space, name))
    if earlier is None or right is None or walker.definitions[earlier].kind == f.FIELD:
        return False
    arguments = right.child_by_field_name("arguments")
    return arguments is not None and name in map(walker.text, arguments.named_children)


def _declare(walker: PythonWalker, index: int, declared: Node | None) -> None:
    if declared is not None:
        member, outer_owner, walker.owner = walker.definitions[index], walker.owner, index
        written = annotation(walker, declared)
        walker.owner = outer_owner
        if not member.type:
            member.type = written
            member.signature += f": {annotation_text(walker, declared)}"


def _note_type_variable(walker: PythonWalker, index: int, call: ex.Call, node: Node) -> None:
    """`T = TypeVar("T", bound=B)` is a Member that has itself as a type parameter."""
    arguments = node.child_by_field_name("arguments")
    if arguments and walker.typing_name(call.callee) in _TYPE_VARIABLES:
        limits, default = [], NOTHING
        for each in parts(arguments)[1:]:
            keyword = walker.text(each.child_by_field_name("name"))
            if keyword in ("", "bound"):
                limits.append(annotation(walker, parts(each)[-1] if keyword else each))
            elif keyword == "default":
                default = annotation(walker, parts(each)[-1])
        member, bound = walker.definitions[index], walker.either(limits)
        bound = walker.special(forms.DEFAULTED, bound, default) if default else bound
        member.type_parameters = [(member.name, bound)]


def _store_member(walker: PythonWalker, index: int, value: int) -> None:
    member = walker.definitions[index]
    is_reassigned = bool(member.values)
    walker.add_value(index, value)
    walker.bind_definition(index)
    if is_reassigned and member.parent == FILE:
        _narrow_to(walker, walker.intern(ex.Name(member.name, FILE)), value)


def _narrow_to(walker: PythonWalker, target: int, value: int) -> None:
    if type(walker.expressions[value]) not in _PLAIN_VALUES:
        assigned = walker.special(forms.ASSIGNED, value)
        walker.assign(target, walker.intern(ex.Narrowed(assigned, target)))
    elif target in walker.locals:
        walker.assign(target, target)


def store(walker: PythonWalker, target: Node, value: int, whole: Node | None = None) -> None:
    """With no `whole` statement, as for a loop's variable, a new name is only a local."""
    name = walker.name_at(target)
    if name is not None:
        _store_name(walker, name, target, value, whole)
    elif target.kind_id in _NAMES:
        _store_attribute(walker, target, value, whole or target, None)
    elif target.kind_id == SUBSCRIPT:
        index = subscript(walker, target)
        walker.write(index, value, target)
        if index in walker.locals:
            walker.assign(index, index)
    else:
        for each, part in unpack(walker, target, value):
            store(walker, each, part, whole)


def _store_name(walker: PythonWalker, name: str, at: Node, value: int, whole: Node | None) -> None:
    space = walker.space
    if name in walker.frame.globals:
        _store_global(walker, name, value, at)
    elif space is None or (whole is None and (space, name) not in walker.members):
        walker.set_local(name, value)
    else:
        _store_member(walker, walker.variable(space, name, at, whole or at), value)


def unpack(walker: PythonWalker, pattern: Node, value: int) -> list[tuple[Node, int]]:
    targets = parts(pattern)
    is_wrapper = pattern.kind_id in (AS_TARGET, PARENTHESIZED)
    if is_wrapper or (len(targets) == 1 and walker.source[pattern.start_byte] == STAR):
        return [(each, value) for each in targets]
    whole = walker.expressions[value]
    items = whole.items if type(whole) is ex.TupleOf else ()
    found, shift = [], 0
    for position, each in enumerate(targets):
        if walker.source[each.start_byte] == STAR:
            part = walker.intern(ex.ListOf((walker.intern(ex.Element(value)),)))
            shift = len(targets)  # those after a star count from the end
        elif len(items) == len(targets):
            part = items[position]
        else:
            part = walker.intern(ex.Part(value, position - shift)) if value else NOTHING
        found.append((each, part))
    return found


def _store_global(walker: PythonWalker, name: str, value: int, at: Node) -> None:
    if name not in walker.top:
        index = walker.members[FILE, name] = walker.variable(FILE, name, at, at)
        walker.top[name] = [walker.intern(ex.DefinitionRef(index))]
    known = walker.members.get((FILE, name))
    if known is not None and walker.definitions[known].kind == f.FIELD:
        walker.add_value(known, value)
    target = walker.intern(ex.Name(name, FILE))
    walker.write(target, value, at)
    _narrow_to(walker, target, value)


def _store_attribute(
    walker: PythonWalker, node: Node, value: int, whole: Node, declared: Node | None
) -> None:
    dotted = walker.text(node) if node.kind_id == IDENTIFIER else ""
    receiver, name, at = walker.split_attribute(node, dotted)
    this = walker.expressions[unnarrowed(walker, receiver)]
    if ex.is_special(this, forms.CLS):
        this = walker.expressions[this.operands[0]]
    if type(this) is ex.This:
        index = walker.members.get((this.definition, name))
        if index is None:
            index = walker.members[this.definition, name] = walker.variable(
                this.definition, name, at, whole
            )
            walker.definitions[index].flags |= forms.ON_INSTANCE
        if walker.definitions[index].kind == f.FIELD:
            walker.add_value(index, value)
            _declare(walker, index, declared)
    else:
        annotation(walker, declared)
    target = walker.intern(ex.Member(receiver, name))
    walker.write(target, value, at)
    _narrow_to(walker, target, value)


def on_augmented_assignment(walker: PythonWalker, node: Node) -> int:
    left = node.child_by_field_id(LEFT)
    if left is None:
        return walker.descend(node)
    before, operand = walker.lower(left), walker.lower(node.child_by_field_id(RIGHT))
    operator = walker.text(node.child_by_field_id(OPERATOR))[:-1]
    value = walker.add(ex.Binary(operator, before, operand))
    if walker.name_at(left) is None:
        walker.write(unnarrowed(walker, before), value, left)
    elif walker.space is None or (walker.space, walker.text(left)) in walker.members:
        store(walker, left, value)
    else:
        walker.write(unnarrowed(walker, before), value, left)
    return NOTHING


def on_type_alias_statement(walker: PythonWalker, node: Node) -> int:
    left, right = node.child_by_field_id(LEFT), node.child_by_field_id(RIGHT)
    head = first_part(left) if left else None
    if head is None or right is None:
        return NOTHING
    if head.kind_id not in (IDENTIFIER, GENERIC_TYPE):
        return _assign_to_class(walker, head, inner(walker, right))
    at, parameters = (head, None) if head.kind_id == IDENTIFIER else parts(head)[:2]
    assert at is not None
    index = walker.define(f.TYPE, "alias", walker.text(at), at, node)
    alias = walker.definitions[index]
    alias.signature = walker.header(node.start_byte, head.end_byte)
    alias.visibility = walker.visibility(alias.name, alias.parent)
    walker.bind_definition(index)
    outside = walker.enter(index)
    type_parameters(walker, parameters)
    alias.type = annotation(walker, right)
    walker.leave(outside)
    return NOTHING


def _assign_to_class(walker: PythonWalker, target: Node, value: int) -> int:
    """The grammar takes `type(x).name = value` for an alias."""
    children = parts(target)
    if target.kind_id != ATTRIBUTE:
        return walker.descend(target)
    if children[0].kind_id != PARENTHESIZED or not walker.name_at(children[-1]):
        return walker.lower(children[0])
    owner = walker.special(forms.CLASS_OF, walker.lower(children[0]))
    return walker.write(walker.member(owner, children[-1]), value, target)


# Comprehensions


def on_list_comprehension(walker: PythonWalker, node: Node) -> int:
    return walker.add(ex.ListOf((_comprehend(walker, node),)))


on_set_comprehension = on_generator_expression = on_list_comprehension


def on_dictionary_comprehension(walker: PythonWalker, node: Node) -> int:
    entry = _comprehend(walker, node)
    return (
        walker.add(ex.RecordOf((entry,))) if type(walker.expressions[entry]) is ex.Pair else entry
    )


def _comprehend(walker: PythonWalker, node: Node) -> int:
    mark = walker.mark()
    for clause in parts(node)[1:]:
        if clause.kind_id == FOR_IN:
            iterable = walker.lower(clause.child_by_field_id(RIGHT))
            if (target := clause.child_by_field_id(LEFT)) is not None:
                _declare_targets(walker, target, element_of(walker, iterable))
        else:
            walker.flow.conditions.assume(walker.lower(clause), True)
    body = node.child_by_field_id(BODY)
    value = walker.lower(body)
    if body is not None and walker.source[body.start_byte] == STAR:  # `[*row for row in rows]`
        value = element_of(walker, value)
    forget_narrowing(walker, mark)
    return value


def element_of(walker: PythonWalker, iterable: int) -> int:
    return walker.intern(ex.Element(iterable)) if iterable else NOTHING


def _declare_targets(walker: PythonWalker, target: Node, value: int) -> None:
    name = walker.name_at(target)
    if name is not None:
        walker.declare(name, value)
    elif target.kind_id not in (*_NAMES, SUBSCRIPT):
        for each, part in unpack(walker, target, value):
            _declare_targets(walker, each, part)
