"""Lowers calls, `new`, dynamic imports and JSX elements."""

from __future__ import annotations

from tree_sitter import Node

from stratagraph.languages.typescript.inline_handlers import name_handlers, name_resolver
from stratagraph.languages.typescript.lower_expressions import (
    lower_member,
    on_template_string,
    prefixed,
)
from stratagraph.languages.typescript.lower_types import with_type_arguments
from stratagraph.languages.typescript.repairs import tag_arguments
from stratagraph.languages.typescript.walker import Walker
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import NOTHING
from stratagraph.syntax.html_forms import FORM

_VERBS = frozenset(("get", "post", "put", "patch", "delete", "all", "head", "options"))
_LOCATORS = ("require.resolve", "import.meta.resolve", "import.meta.glob")
_RESOLVERS = frozenset(("query", "mutation", "subscription", "action"))


def lower_callee(walker: Walker, node: Node) -> tuple[int, Node]:
    """What is called, with no site, and the node that gives the call its line."""
    kind = node.kind_id
    if kind == walker.kind.member_expression:
        return lower_member(walker, node), node.child_by_field_id(walker.field.property) or node
    if kind == walker.kind.identifier:
        return walker.name_value(walker.source[node.start_byte : node.end_byte].decode()), node
    if kind == walker.kind.super:
        return walker.locals.get("super()", NOTHING), node
    return walker.handlers[kind](walker, node), node


def on_call_expression(walker: Walker, node: Node) -> int:
    function = node.child_by_field_id(walker.field.function)
    listed = node.child_by_field_id(walker.field.arguments)
    if function is None or listed is None:
        return walker.descend(node)
    # The grammar reads `await (x).y()` as a call of `await`, and so never awaits the whole.
    misread = walker.source.startswith((b"await (", b"await("), node.start_byte)
    if misread and function.kind_id == walker.kind.identifier:
        return walker.intern(ex.Await(walker.lower(walker.first(listed))))
    # It also reads `await f<T>()` as a call of `await f`, and `!f<T>()` as one of `!f`.
    prefixes = []
    while function.kind_id in walker.prefix_kinds:
        prefixes.append(function.children[0].type)
        function = function.children[-1]
    callee, at = lower_callee(walker, function)
    type_arguments = (
        node.child_by_field_id(walker.field.type_arguments) if walker.is_typed else None
    )
    named = walker.expressions[callee]
    if listed.kind_id == walker.kind.template_string:
        arguments = [on_template_string(walker, listed)]
        type_arguments = tag_arguments(walker.source, walker.grammar_name, at, listed)
    else:
        arguments = walker.lower_all(listed)
    if arguments:
        if type(named) is ex.Member:
            if named.name in _VERBS or named.name in ("route", "on", "openapi"):
                name_handlers(walker, named.name, named.target, arguments)
            elif named.name in _RESOLVERS and len(arguments) == 1:
                name_resolver(walker, named.name, node, arguments[0])
            elif named.name in ("resolve", "glob") and walker.text(function) in _LOCATORS:
                _note_files(walker, arguments[0], at)
            elif named.name == "createHandlers":
                name_resolver(walker, "handle", node, arguments[-1])
        elif (module := _loaded(walker, function, arguments[0])) is not None:
            return module
    applied = with_type_arguments(walker, callee, type_arguments) if type_arguments else callee
    call = walker.call(applied, arguments, at)
    if type(named) is ex.DefinitionRef:
        walker.give_context(callee, call)
    if misread and not prefixes:
        prefixes.append("await")
    while prefixes:
        call = prefixed(walker, prefixes.pop(), call)
    return call


def _loaded(walker: Walker, function: Node, argument: int) -> int | None:
    """The module that `require("x")` or `import("x")` gives."""
    specifier = walker.expressions[argument]
    if type(specifier) is not ex.String:
        return None
    name = walker.source[function.start_byte : function.end_byte]
    if name == b"import":
        if _is_type_import(walker, function):
            return walker.module(specifier.text, function, f.IMPORTED_FOR_TYPES)
        module = walker.module(specifier.text, function, f.IMPORTED_LATER)
        promise = walker.intern(ex.Member(walker.builtin_type("Promise"), "resolve"))
        return walker.intern(ex.Call(promise, (module,)))
    if (
        name != b"require"
        or type(walker.expressions[walker.name_value("require")]) is ex.DefinitionRef
    ):
        return None
    walker.is_module = True
    return walker.module(specifier.text, function)


def _is_type_import(walker: Walker, keyword: Node) -> bool:
    """`typeof import("x")` and `import("x").T` are parsed as calls."""
    around = keyword.parent and keyword.parent.parent
    if around is None or around.type not in ("type_query", "member_expression"):
        return False
    name = walker.text(around.child_by_field_id(walker.field.property))
    return name not in ("then", "catch", "finally")


def on_new_expression(walker: Walker, node: Node) -> int:
    constructor = node.child_by_field_id(walker.field.constructor)
    if constructor is None:
        return walker.descend(node)
    callee, at = lower_callee(walker, constructor)
    if walker.is_typed:
        callee = with_type_arguments(
            walker, callee, node.child_by_field_id(walker.field.type_arguments)
        )
    listed = node.child_by_field_id(walker.field.arguments)
    arguments = [] if listed is None else walker.lower_all(listed)
    is_url = len(arguments) == 2 and walker.text(at) == "URL"
    if is_url and listed and walker.text(walker.parts(listed)[-1]) == "import.meta.url":
        _note_files(walker, arguments[0], at)
    return walker.call(callee, arguments, at, ex.New)


def _note_files(walker: Walker, argument: int, at: Node) -> None:
    """A file that is named for a bundler or a worker to load counts as imported."""
    given = walker.expressions[argument]
    for index in given.items if type(given) is ex.ListOf else [argument]:
        specifier = walker.expressions[index]
        if type(specifier) is ex.String and not specifier.text.startswith("!"):
            walker.module(specifier.text, at)


def on_jsx_opening_element(walker: Walker, node: Node) -> int:
    """An element is a call of its component, with the attributes as one object."""
    name = node.child_by_field_id(walker.field.name)
    entries = [walker.lower(each) for each in node.children_by_field_id(walker.field.attribute)]
    if name is None:
        return NOTHING
    if name.kind_id == walker.kind.identifier and walker.source[name.start_byte] >= ord("a"):
        if walker.text(name) == "form":
            _note_form(walker, name, entries)
        return NOTHING
    callee, at = lower_callee(walker, name)
    walker.call(callee, [walker.compound(ex.RecordOf, entries)], at)
    return NOTHING


def _note_form(walker: Walker, at: Node, entries: list[int]) -> None:
    pairs = [walker.expressions[entry] for entry in entries]
    given = {pair.name: pair.value for pair in pairs if type(pair) is ex.Pair}
    if "action" in given:
        walker.mention(walker.special(FORM, given["action"], given.get("method", NOTHING)), at)
        walker.facts.data[FORM] = True


on_jsx_self_closing_element = on_jsx_opening_element


def on_jsx_attribute(walker: Walker, node: Node) -> int:
    name, *value = node.named_children or [node]
    return walker.pair(walker.text(name), walker.lower(value[-1]) if value else walker.truth(True))


on_jsx_closing_element = on_jsx_text = Walker.skip
