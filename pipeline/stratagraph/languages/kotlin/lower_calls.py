"""Lowers Kotlin's calls and lambdas."""

from __future__ import annotations

from tree_sitter import Node

from stratagraph.languages.kotlin import forms
from stratagraph.languages.kotlin.lower_members import lower_function
from stratagraph.languages.kotlin.lower_statements import VARIABLES, declare_variables
from stratagraph.languages.kotlin.lower_types import type_in
from stratagraph.languages.kotlin.walker import (
    COMMENTS,
    IDS,
    KINDS,
    LOCAL_TYPE,
    KotlinWalker,
    child_of_kind,
)
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import NOTHING, Parameter

# The grammar may take `a ?: f<T> { }` for a call of `a ?: f`.
_MISREAD_CALLEES = IDS.kinds(
    "elvis_expression additive_expression multiplicative_expression infix_expression"
    " equality_expression comparison_expression conjunction_expression disjunction_expression"
    " prefix_expression spread_expression"
)
_PASSING_RECEIVER = frozenset(("let", "also", "takeIf", "takeUnless"))
_SCOPE_FUNCTIONS = _PASSING_RECEIVER | {"apply", "run"}
_NEVER_RETURNING = frozenset(("error", "TODO", "exitProcess"))
_ASSERTING = frozenset(("require", "check", "assertTrue"))
_LIST_MAKERS = frozenset(
    ("listOf", "setOf", "arrayOf", "mutableListOf", "mutableSetOf", "arrayListOf", "listOfNotNull")
)
_VERBS = frozenset(("get", "post", "put", "patch", "delete", "head", "options"))
_SOCKETS = frozenset(("webSocket", "sse"))


def on_call_expression(walker: KotlinWalker, node: Node) -> int:
    parts = node.named_children
    called, suffixes = parts[0], parts[-1].named_children
    # The grammar may also take `f(a) { }` for a call of `f(a)`.
    if called.kind_id == KINDS.call_expression and _is_only_lambda(suffixes):
        inner = called.named_children
        if not child_of_kind(inner[-1], KINDS.annotated_lambda):
            called, suffixes = inner[0], inner[-1].named_children + suffixes
    while called.kind_id in _MISREAD_CALLEES:
        *before, called = walker.parts(called)
        walker.lower_each(before)
    callee, at, arguments = _lower_callee(walker, called)
    named = walker.expressions[callee]
    name = named.name if type(named) is ex.Name or type(named) is ex.Member else ""
    for suffix in suffixes:
        kind = suffix.kind_id
        if kind == KINDS.value_arguments:
            arguments += walker.lower_all(suffix)
        elif kind == KINDS.type_arguments:
            callee = walker.intern(ex.Apply(callee, tuple(walker.lower_all(suffix))))
        elif kind == KINDS.annotated_lambda:
            arguments.append(_lower_trailing(walker, suffix, named, name, arguments))
    is_type = name[:1].isupper() and not name.isupper()
    call = walker.call(callee, arguments, at, ex.New if is_type else ex.Call)
    if type(named) is ex.Member and name in _SCOPE_FUNCTIONS:
        return _after_scope_function(walker, named, call, arguments)
    return _after_call(walker, name, call, arguments) if type(named) is ex.Name else call


def _after_scope_function(
    walker: KotlinWalker, callee: ex.Member, call: int, arguments: list[int]
) -> int:
    """Its value is its receiver, or what its block gives."""
    block = walker.expressions[arguments[0] if len(arguments) == 1 else NOTHING]
    if type(block) is not ex.DefinitionRef:
        return call
    is_result = callee.name in ("let", "run")
    values = walker.definitions[block.definition].values if is_result else [callee.target]
    return walker.intern(ex.Typed(walker.type_of(call), walker.either(values)))


def _is_only_lambda(suffixes: list[Node]) -> bool:
    return len(suffixes) == 1 and suffixes[0].kind_id == KINDS.annotated_lambda


def _after_call(walker: KotlinWalker, name: str, call: int, arguments: list[int]) -> int:
    """What some of the standard functions mean for control flow and for values."""
    if name in _LIST_MAKERS:
        return walker.typed(walker.type_of(call), walker.add(ex.ListOf(tuple(arguments))))
    if name in _ASSERTING and arguments:
        walker.flow.conditions.assume(arguments[0], True)
    elif name in _NEVER_RETURNING and len(arguments) < 2 and _is_standard(walker, name):
        return walker.flow.exit()
    return call


def _is_standard(walker: KotlinWalker, name: str) -> bool:
    return f"fun {name}(".encode() not in walker.source


def _lower_callee(walker: KotlinWalker, node: Node) -> tuple[int, Node, list[int]]:
    """What is called, the node of its name, and any argument that stands before it."""
    if node.kind_id == KINDS.simple_identifier:
        return _named_callee(walker, walker.name(node)), node, []
    if node.kind_id == KINDS.navigation_expression:
        parts = node.named_children
        tokens = parts[-1].children
        if tokens and tokens[-1].kind_id == KINDS.simple_identifier and tokens[0].type != "::":
            receiver = walker.handlers[parts[0].kind_id](walker, parts[0])
            name = walker.name(tokens[-1])
            local = walker.locals.get(name)
            if local is not None and _takes_receiver(walker, local):
                return local, tokens[-1], [receiver]
            return walker.member_callee(receiver, name), tokens[-1], []
    return walker.lower(node), node, []


def _named_callee(walker: KotlinWalker, name: str) -> int:
    local = walker.locals.get(name)
    if local is None:
        return walker.locals.get(LOCAL_TYPE + name) or walker.callee(walker.lookup(name))
    is_function = type(walker.expressions[local]) is ex.DefinitionRef
    if is_function or type(_declared_type(walker, local)) is ex.FunctionType:
        return local
    # Only the local's type can tell whether it is called, or a function of the same name.
    scope = walker.hidden_scope(forms.SHADOWING_LOCAL)
    walker.definitions[scope].values = [local]
    return walker.add(ex.Name(name, scope))


def _declared_type(walker: KotlinWalker, local: int) -> ex.Expression:
    value, declared = walker.expressions[local], NOTHING
    if type(value) is ex.Typed:
        declared = value.type
    elif type(value) is ex.ParameterRef:
        declared = walker.definitions[value.function].parameters[value.position].type
    return walker.expressions[declared]


def _takes_receiver(walker: KotlinWalker, local: int) -> bool:
    declared = _declared_type(walker, local)
    if type(declared) is not ex.FunctionType or not declared.parameters:
        return False
    return ex.is_special(walker.expressions[declared.parameters[0]], forms.RECEIVER)


def on_value_argument(walker: KotlinWalker, node: Node) -> int:
    if node.child_count == 1:
        return walker.lower(node.child(0))
    tokens = node.children
    last = tokens[-1]
    if last.kind_id in COMMENTS:
        last = walker.parts(node)[-1]
    value = walker.handlers[last.kind_id](walker, last)
    if len(tokens) > 2 and tokens[0].kind_id == KINDS.simple_identifier:
        return walker.add(ex.Pair(walker.name(tokens[0]), value))
    return value


def on_infix_expression(walker: KotlinWalker, node: Node) -> int:
    parts = walker.parts(node)
    if len(parts) != 3:
        return walker.descend(node)
    left, name, right = walker.lower(parts[0]), walker.name(parts[1]), walker.lower(parts[2])
    if name == "to" and type(key := walker.expressions[left]) is ex.String:
        walker.add(ex.Pair(key.text, right))  # so that masking knows the value by its key
    return walker.call(walker.member_callee(left, name), [right], parts[1])


# Lambdas


def _lower_trailing(
    walker: KotlinWalker, node: Node, callee: ex.Expression, name: str, arguments: list[int]
) -> int:
    literal = child_of_kind(node, KINDS.lambda_literal)
    if literal is None:
        return NOTHING
    index = walker.define_lambda(literal)
    function = walker.definitions[index]
    function.flags |= forms.TRAILING
    label = walker.text(child_of_kind(node, KINDS.label)).rstrip("@") or name
    if walker.has_routes and type(callee) is ex.Name:
        _name_handler(walker, function, name, arguments)
    passed = callee.target if type(callee) is ex.Member and name in _PASSING_RECEIVER else NOTHING
    return _lower_lambda(walker, index, literal, label, passed)


def _name_handler(
    walker: KotlinWalker, handler: f.Definition, name: str, arguments: list[int]
) -> None:
    """A lambda that is given with a route is a function of its own, named as `GET /orders`."""
    if name.lower() in _VERBS or name in _SOCKETS:
        first = walker.expressions[arguments[0] if arguments else NOTHING]
        path = first.text if type(first) is ex.String else ""
        handler.name = f"{'GET' if name in _SOCKETS else name.upper()} {path or '/'}"
        handler.flags &= ~f.HIDDEN


def on_lambda_literal(walker: KotlinWalker, node: Node) -> int:
    return _lower_lambda(walker, walker.define_lambda(node), node, "", NOTHING)


def _lower_lambda(walker: KotlinWalker, index: int, node: Node, label: str, passed: int) -> int:
    """`passed` is its one argument, where the call alone tells that."""
    walker.labels[index] = label
    outer_it = walker.locals.get("it", NOTHING)
    outside = walker.enter(index)
    if not passed:
        walker.declare(forms.THIS, walker.intern(walker.lookup(forms.THIS)))
    listed = child_of_kind(node, KINDS.lambda_parameters)
    if listed is None:
        # If it turns out to take no argument, `it` is that of the lambda around it.
        walker.add_parameter(Parameter("it", default=outer_it, flags=f.OPTIONAL))
        if passed:
            walker.declare("it", passed)
    for variable in walker.parts(listed):
        if variable.kind_id in VARIABLES:
            _add_parameter(walker, variable, passed)
    result = walker.lower(child_of_kind(node, KINDS.statements))
    if walker.flow.is_reachable:
        walker.note_result(index, result)
    if assigned := walker.leave(outside):
        walker.join((assigned, {}))
    return walker.intern(ex.DefinitionRef(index))


def _add_parameter(walker: KotlinWalker, variable: Node, passed: int) -> None:
    name = child_of_kind(variable, KINDS.simple_identifier)
    parameter = Parameter(walker.name(name), type_in(walker, variable)) if name else Parameter("_")
    value = walker.add_parameter(parameter)
    if name is None or (passed and not parameter.type):
        declare_variables(walker, variable, passed or value)


def on_anonymous_function(walker: KotlinWalker, node: Node) -> int:
    index = walker.define_lambda(node)
    outside = walker.enter(index)
    lower_function(walker, walker.definitions[index], node)
    walker.leave(outside)
    return walker.intern(ex.DefinitionRef(index))
