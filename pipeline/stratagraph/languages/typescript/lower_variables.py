"""Lowers `const`, `let` and `var`. In a file or a namespace, a variable is a Member."""

from __future__ import annotations

from functools import partial

from tree_sitter import Node

from stratagraph.languages.typescript import forms
from stratagraph.languages.typescript.lower_assignments import destructure
from stratagraph.languages.typescript.lower_docs import documented_type
from stratagraph.languages.typescript.lower_expressions import lower_operand
from stratagraph.languages.typescript.lower_objects import named_value, on_object
from stratagraph.languages.typescript.walker import Walker
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import NOTHING


def on_lexical_declaration(walker: Walker, node: Node, is_var: bool = False) -> int:
    for declarator in node.named_children:
        name = declarator.child_by_field_id(walker.field.name)
        if name is None:
            walker.lower(declarator)
        else:
            _declare_variable(walker, node, declarator, name, is_var)
    return NOTHING


def on_variable_declaration(walker: Walker, node: Node) -> int:
    return on_lexical_declaration(walker, node, True)


def _declare_variable(
    walker: Walker, statement: Node, node: Node, name: Node, is_var: bool
) -> None:
    given = node.child_by_field_id(walker.field.value)
    is_name = name.kind_id == walker.kind.identifier
    count = len(walker.definitions)
    if given is None:
        value = walker.null
    elif not is_name or (walker.exposed and given.kind_id in walker.naming_kinds):
        value = lower_operand(walker, given)
    elif given.kind_id == walker.kind.object:
        value = on_object(walker, given, walker.text(name))
    else:
        whole = statement if statement.named_child_count == 1 else node
        value = named_value(walker, given, name, whole, "function")
        if len(walker.definitions) > count and isinstance(walker.expressions[value], ex.Invocation):
            _qualify_methods(walker, count, walker.text(name))
    first_site = len(walker.sites)
    if walker.is_typed:
        annotation = node.child_by_field_id(walker.field.type)
        declared = walker.lower(annotation)
    else:
        annotation, declared = None, documented_type(walker, statement.start_byte, node)
    if declared and value in walker.literal_methods:
        walker.give_this(walker.literal_methods[value], walker.typed(declared, value))
    is_new = walker.is_defined_at(value, count)
    if is_new and walker.definitions[count].name == walker.text(name):
        _own_sites(walker, first_site, count)
        if declared:
            walker.definitions[count].context = walker.typed(declared, value)
        if is_var and not walker.exposed:
            walker.make_local(count)
            _declare_var(walker, name, value)
        else:
            walker.declare_definition(count)
        return
    if walker.exposed:
        _expose_variable(walker, statement, node, name, declared, value, first_site)
        return
    if declared or annotation is not None:
        value = walker.typed(declared, value)
    elif is_name and walker.is_required(value):
        walker.symbolic.add(value)
    elif walker.is_typed and is_name and _fixes_type(walker, statement, value):
        value = walker.typed(walker.special(forms.TYPE_OF, value), value)
    if not is_var:
        destructure(walker, name, value, walker.declare_local)
    elif given is not None or walker.text(name) not in walker.variables:
        destructure(walker, name, value, partial(_declare_var, walker))


def _fixes_type(walker: Walker, statement: Node, value: int) -> bool:
    """A variable that starts as an object keeps that type, whatever is assigned later."""
    is_object = isinstance(walker.expressions[value], (ex.New, ex.Call, ex.Await, ex.This))
    return is_object and not walker.source.startswith(b"const", statement.start_byte)


def _qualify_methods(walker: Walker, first: int, name: str) -> None:
    """In `const app = make({ run() {} })`, the method is `app.run`."""
    for method in walker.definitions[first:]:
        if method.parent == walker.current and method.form in ("method", "property", "setter"):
            method.receiver = f"{name}.{method.receiver}" if method.receiver else name


def _declare_var(walker: Walker, node: Node, value: int) -> None:
    name = walker.source[node.start_byte : node.end_byte].decode()
    walker.variables.add(name)
    walker.assign(name, value)


def _own_sites(walker: Walker, first: int, owner: int) -> None:
    """Give a symbol the uses in its type annotation, which was lowered before it existed."""
    for site in range(first, len(walker.sites), 4):
        if walker.sites[site] not in f.IMPORT_ROLES:
            walker.seen.discard((walker.sites[site + 1], walker.sites[site + 2]))
            walker.sites[site + 2] = owner


def _expose_variable(
    walker: Walker,
    statement: Node,
    node: Node,
    pattern: Node,
    declared: int,
    value: int,
    sites: int,
) -> None:
    is_constant = walker.source.startswith(b"const", statement.start_byte)
    keyword = walker.text(statement.child(0))
    annotation = node.child_by_field_name("type")
    is_name = pattern.kind_id == walker.kind.identifier
    typed = walker.typed(declared, value) if declared else value

    def expose(at: Node, held: int) -> None:
        name = walker.text(at)
        if walker.current == f.FILE and walker.is_required(held):
            walker.bind(name, held)
            return
        form = "constant" if is_constant else "variable"
        index = walker.define_named(f.FIELD, form, name, at, node)
        member = walker.definitions[index]
        member.signature = f"{keyword} {name}"
        member.values.append(held)
        if is_name:
            member.signature = (
                f"{keyword} {walker.header(at.start_byte, (annotation or at).end_byte)}"
            )
            member.type = declared
            if annotation is not None and not declared:
                member.values[0] = walker.typed(NOTHING, held)
            _own_sites(walker, sites, index)

    destructure(walker, pattern, value if is_name else typed, expose)
