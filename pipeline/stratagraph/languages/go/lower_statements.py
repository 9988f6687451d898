"""Go's statements: blocks, assignments and branches."""

from __future__ import annotations

from functools import partial

from tree_sitter import Node

from stratagraph.languages.go import forms
from stratagraph.languages.go.lower_expressions import closure, function_header, on_func_literal
from stratagraph.languages.go.lower_types import declare_symbol, selected
from stratagraph.languages.go.walker import FIELDS, IDS, KINDS, GoWalker
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import NOTHING
from stratagraph.syntax import c_statements
from stratagraph.syntax.flow import Case
from stratagraph.syntax.lowering import Handler

_CASES = IDS.kinds("expression_case type_case communication_case default_case")
_DEFINE = IDS.token(":=")
_NEVER_RETURN = (b"panic(", b"os.Exit(", b"log.Fatal", b"log.Panic")


# Blocks


def _in_block(walker: GoWalker, handler: Handler, node: Node) -> int:
    """Lower a node in a scope of its own."""
    around, walker.block_start = walker.block_start, len(walker.trail)
    handler(walker, node)
    walker.end_block(walker.block_start)
    walker.block_start = around
    return NOTHING


def on_block(walker: GoWalker, node: Node) -> int:
    return _in_block(walker, GoWalker.descend, node)


def on_expression_statement(walker: GoWalker, node: Node) -> int:
    child = node.child(0)
    if child is not None:
        walker.handlers[child.kind_id](walker, child)
    return (
        walker.flow.exit() if walker.source.startswith(_NEVER_RETURN, node.start_byte) else NOTHING
    )


def on_return_statement(walker: GoWalker, node: Node) -> int:
    listed = walker.parts(node)
    if listed:
        values = walker.lower_all(listed[0])
    else:
        values = [walker.locals.get(name, NOTHING) for name in walker.result_names]
    if values:
        walker.returns(walker.one_or_tuple(values))
    return walker.flow.exit()


# Assignments


def values_for(walker: GoWalker, names: list[Node], right: Node | None, defines: bool) -> list[int]:
    """One value for each name. A function literal that defines a name is a symbol."""
    handlers = walker.handlers
    values: list[int] = []
    for node in right.named_children if right else ():
        kind = node.kind_id
        if kind == KINDS.comment:
            continue
        if kind == KINDS.func_literal and defines and len(values) < len(names):
            values.append(named_function(walker, names[len(values)], node))
        else:
            values.append(handlers[kind](walker, node))
    return values if len(values) == len(names) else unpacked(walker, values, len(names))


def unpacked(walker: GoWalker, values: list[int], count: int) -> list[int]:
    """The results of a call, or a value and its `ok`."""
    if len(values) == 1 and type(walker.expressions[values[0]]) is ex.Call:
        return [walker.add(ex.Part(values[0], position)) for position in range(count)]
    return (values + [NOTHING] * count)[:count]


def named_function(walker: GoWalker, name: Node, literal: Node) -> int:
    if walker.text(name) == "_":
        return on_func_literal(walker, literal)
    index = declare_symbol(walker, f.FUNCTION, "function", name, literal)
    walker.definitions[index].signature = function_header(walker, literal).replace(
        "func", f"func {walker.text(name)}", 1
    )
    value = closure(walker, index, literal)
    walker.local_symbols.add(value)
    return value


def on_short_var_declaration(walker: GoWalker, node: Node) -> int:
    parts = node.children
    names = walker.parts(parts[0])
    for position, value in enumerate(values_for(walker, names, parts[-1], True)):
        name = names[position]
        text = walker.source[name.start_byte : name.end_byte].decode()
        if text == "_":
            continue
        if len(names) > 1 and text in walker.locals and is_declared_here(walker, text):
            reassign(walker, text, value)
        else:
            walker.declare(text, value)
    return NOTHING


def is_declared_here(walker: GoWalker, name: str) -> bool:
    trail = walker.trail
    for position in range(walker.block_start, len(trail)):
        if trail[position][0] == name and trail[position][2]:
            return True
    return False


def reassign(walker: GoWalker, name: str, value: int) -> None:
    # No rule follows an error's value, and `err` is assigned more than all others together.
    if name == "err":
        walker.flow.choices.forget()
    elif walker.locals[name] not in walker.local_symbols:
        walker.reassign(name, value)


def on_assignment_statement(walker: GoWalker, node: Node) -> int:
    parts = node.children
    targets = walker.parts(parts[0])
    operator = parts[1].type[:-1] if parts[1].kind_id != KINDS.comment else ""
    for position, value in enumerate(values_for(walker, targets, parts[-1], False)):
        store(walker, targets[position], value, operator)
    return NOTHING


def on_inc_statement(walker: GoWalker, node: Node) -> int:
    store(walker, node.children[0], NOTHING, "")
    return NOTHING


on_dec_statement = on_inc_statement


def store(walker: GoWalker, target: Node, value: int, operator: str) -> None:
    kind = target.kind_id
    text = ""
    if kind == KINDS.identifier:
        text = walker.source[target.start_byte : target.end_byte].decode()
    if "." in text or kind == KINDS.selector_expression:
        place = walker.intern(selected(walker, target, text))
    elif kind == KINDS.identifier:
        if text == "_":
            return
        before = walker.locals.get(text)
        if before is not None:
            if operator:
                value = walker.intern(ex.Binary(operator, before, value))
            reassign(walker, text, value)
            return
        place = walker.name(text)
    else:
        place = walker.lower(target)
        if type(walker.expressions[place]) is not ex.Subscript:
            walker.flow.choices.forget()  # a write through a pointer may change a condition
            return
    if operator:
        value = walker.intern(ex.Binary(operator, place, value))
    walker.write(place, value, target)


def bind_all(walker: GoWalker, clause: Node, values: list[int]) -> int:
    """The variables of a `range` or of a `select` case, which `:=` makes new."""
    defines = any(child.kind_id == _DEFINE for child in clause.children)
    for target, value in zip(walker.parts(clause.child_by_field_id(FIELDS.left)), values):  # noqa: B905
        if defines:
            walker.declare(walker.text(target), value)
        else:
            store(walker, target, value, "")
    return NOTHING


def on_receive_statement(walker: GoWalker, node: Node) -> int:
    return bind_all(walker, node, [walker.lower(node.child_by_field_id(FIELDS.right)), NOTHING])


# Branches and loops


def on_if_statement(walker: GoWalker, node: Node) -> int:
    if node.child_by_field_id(FIELDS.initializer) is None:
        return c_statements.on_if_statement(walker, node)
    return _in_block(walker, _lower_if, node)


def _lower_if(walker: GoWalker, node: Node) -> int:
    walker.lower(node.child_by_field_id(FIELDS.initializer))
    return c_statements.on_if_statement(walker, node)


def on_for_statement(walker: GoWalker, node: Node) -> int:
    return _in_block(walker, _lower_for, node)


def _lower_for(walker: GoWalker, node: Node) -> int:
    header, body = (walker.parts(node) or [node])[0], node.child_by_field_id(FIELDS.body)
    if header == body or header.kind_id == KINDS.for_clause:
        return c_statements.lower_loop(walker, node, header, FIELDS.initializer)
    if header.kind_id != KINDS.range_clause:
        return walker.flow.loop(body, condition=header, is_endless=header.kind_id == KINDS.true)
    ranged = walker.lower(header.child_by_field_id(FIELDS.right))
    values = [walker.special(forms.KEY, ranged), walker.intern(ex.Element(ranged))]
    return walker.flow.loop(body, each=partial(bind_all, walker, header, values))


def on_expression_switch_statement(walker: GoWalker, node: Node) -> int:
    return _in_block(walker, _lower_switch, node)


on_type_switch_statement = on_select_statement = on_expression_switch_statement


def _lower_switch(walker: GoWalker, node: Node) -> int:
    walker.lower(node.child_by_field_id(FIELDS.initializer))
    subject = walker.lower(node.child_by_field_id(FIELDS.value))
    alias = walker.text(node.child_by_field_id(FIELDS.alias))
    cases = [
        Case(
            partial(_lower_case, walker, case, alias, subject),
            is_default=case.kind_id == KINDS.default_case,
            falls_through=_falls_through(walker, case),
        )
        for case in node.named_children
        if case.kind_id in _CASES or case.is_error
    ]
    return walker.flow.switch(cases, is_exhaustive=node.kind_id == KINDS.select_statement)


def _falls_through(walker: GoWalker, case: Node) -> bool:
    if walker.source.find(b"fallthrough", case.start_byte, case.end_byte) < 0:
        return False
    statements = [each for body in walker.parts(case)[-1:] for each in walker.parts(body)]
    return bool(statements) and statements[-1].kind_id == KINDS.fallthrough_statement


def _lower_case(walker: GoWalker, node: Node, alias: str, subject: int) -> int:
    """In a type switch, `alias` has the case's type where that is a single one."""
    around, walker.block_start = walker.block_start, len(walker.trail)
    parts = walker.parts(node)
    body = parts.pop() if parts and parts[-1].kind_id == KINDS.statement_list else None
    tested = [walker.lower(part) for part in parts]
    if alias:
        is_single = len(tested) == 1 and walker.text(parts[0]) != "nil"
        walker.declare(alias, walker.typed(tested[0], subject) if is_single else subject)
    walker.lower(body)
    walker.block_start = around
    return NOTHING
