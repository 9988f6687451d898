"""Lowers a Go file's package, imports and declarations."""

from __future__ import annotations

import re
from functools import lru_cache

from tree_sitter import Node

from stratagraph.languages.go import forms, recovery
from stratagraph.languages.go.builds import written_constraint
from stratagraph.languages.go.lower_expressions import function_header, lower_function
from stratagraph.languages.go.lower_statements import unpacked, values_for
from stratagraph.languages.go.lower_types import (
    add_fields,
    add_interface_elements,
    add_type_parameters,
    declare_symbol,
    string_at,
    type_header,
)
from stratagraph.languages.go.walker import FIELDS, KINDS, GoWalker
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE, NOTHING, Definition

_TEST = re.compile(r"func (?:Test|Benchmark|Fuzz)(?![a-z])\w*\(\w* ?\*(?:testing\.)?[TBFM]\)")
_RECEIVER = re.compile(r"[(*\s]*(\w+)\s*(?:\[(.*)\])?", re.DOTALL)
_TYPE_PARAMETER = re.compile(rb"[\[,]\s*(\w+)(?=[\s,])")
_IMPORT_NAME = re.compile(r"(?:^|/)(?:go-|go\.)?([^/]+?)(?:[-.]go|\.v\d+|\.git)?(?:/v\d+)?$")
_TYPE_FORMS = {"struct_type": "struct", "interface_type": "interface", "function_type": "delegate"}


def on_source_file(walker: GoWalker, root: Node) -> int:
    if not root.has_error:
        for node in root.named_children:
            walker.has_functions = False  # no literal of an earlier declaration can be passed here
            walker.lower(node)
        return NOTHING
    for source, node in recovery.declarations(walker.source, root):
        walker.source = source
        if node.type == "source_file" or node.is_error:
            walker.descend(node)
        else:
            walker.lower(node)
    return NOTHING


def on_error(walker: GoWalker, node: Node) -> int:
    return walker.descend(node) if node.parent else on_source_file(walker, node)


def on_package_clause(walker: GoWalker, node: Node) -> int:
    if not walker.package:
        walker.package = walker.facts.data["package"] = walker.text(node.children[-1])
        walker.publish(forms.PACKAGES, walker.package)
        if constraint := written_constraint(walker.source[: node.start_byte].decode()):
            walker.facts.data["build"] = constraint
    return NOTHING


def on_import_spec(walker: GoWalker, node: Node) -> int:
    path = string_at(walker, node.child_by_field_id(FIELDS.path))
    if not path:
        return NOTHING
    module = walker.intern(ex.ModuleRef(path))
    alias = walker.text(node.child_by_field_id(FIELDS.name))
    if alias == "_":
        walker.imported(module, node)
    elif alias == ".":
        walker.bind(forms.DOT_IMPORTS, module)
        walker.facts.data.setdefault("wildcards", []).append(path)
    elif path in forms.STANDARD:
        walker.declare(alias or path.rpartition("/")[2], module)
        walker.standard.add(module)
    elif alias:
        walker.declare(alias, module)
    else:
        # Only the package itself can tell its name. These are what it is likely to be.
        walker.bind(forms.UNNAMED_IMPORTS, module)
        for name in _likely_names(path):
            walker.bind(name, module)
        walker.unread.add(path.rpartition("/")[2])
    return NOTHING


def publish_if_top_level(walker: GoWalker, index: int) -> Definition:
    definition = walker.definitions[index]
    if definition.parent == FILE:
        definition.namespace = walker.package
    return definition


# Functions


def on_function_declaration(walker: GoWalker, node: Node) -> int:
    name = node.child_by_field_id(FIELDS.name)
    if name is None:
        return walker.descend(node)
    index = declare_symbol(walker, f.FUNCTION, "function", name, node)
    function = publish_if_top_level(walker, index)
    function.signature = function_header(walker, node)
    if _TEST.match(function.signature):
        function.flags = f.TEST
    outside = walker.enter(index)
    add_type_parameters(walker, node)
    lower_function(walker, node)
    walker.leave(outside)
    return NOTHING


def on_method_declaration(walker: GoWalker, node: Node) -> int:
    name, listed = node.child_by_field_id(FIELDS.name), node.child_by_field_id(FIELDS.receiver)
    receivers = walker.parts(listed)
    written = receivers[0].child_by_field_id(FIELDS.type) if receivers else None
    receiver = _RECEIVER.match(walker.text(written))
    if name is None or written is None or receiver is None:
        return on_function_declaration(walker, node)
    index = declare_symbol(walker, f.FUNCTION, "method", name, node)
    method = walker.definitions[index]
    method.receiver, method.signature = receiver[1], function_header(walker, node)
    walker.publish(forms.methods_namespace(walker.package, method.receiver), method.name)
    outside = walker.enter(index)
    owner = walker.read(walker.name(method.receiver), written)
    if receiver[2]:
        # A Part of a generic type is one of its type parameters.
        for position, parameter in enumerate(receiver[2].split(",")):
            walker.declare(parameter.strip(), walker.intern(ex.Part(owner, position)))
    if listed := node.child_by_field_id(FIELDS.parameters):  # see `recovery.parse_repaired`
        for parameter in _TYPE_PARAMETER.findall(walker.source, name.end_byte, listed.start_byte):
            walker.add_type_parameter(parameter.decode())
    if this := walker.text(receivers[0].child_by_field_id(FIELDS.name)):
        walker.declare(this, walker.add(ex.This(index)))
    lower_function(walker, node)
    walker.leave(outside)
    return NOTHING


# Types


def on_type_spec(walker: GoWalker, node: Node) -> int:
    name, written = node.child_by_field_id(FIELDS.name), node.child_by_field_id(FIELDS.type)
    if name is None or written is None:
        return NOTHING
    form = "alias" if node.type == "type_alias" else _TYPE_FORMS.get(written.type, "named")
    index = declare_symbol(walker, f.TYPE, form, name, node)
    declared = publish_if_top_level(walker, index)
    head = walker.header(node.start_byte, written.start_byte)
    shape = form if form in ("struct", "interface") else type_header(walker, written)
    declared.signature = f"type {head} {shape}"
    if walker.current != FILE:
        walker.declare(declared.name, walker.add(ex.DefinitionRef(index)))
        walker.local_symbols.add(walker.locals[declared.name])
    elif form == "alias" and shape.isidentifier():
        walker.publish(forms.aliases_namespace(walker.package, shape), declared.name)
    outside = walker.enter(index)
    add_type_parameters(walker, node)
    if form == "struct":
        add_fields(walker, written, 0)
    elif form == "interface":
        add_interface_elements(walker, written)
    else:
        declared.type = walker.lower(written)
    walker.leave(outside)
    return NOTHING


on_type_alias = on_type_spec

# Variables and constants


def on_const_declaration(walker: GoWalker, node: Node) -> int:
    repeated: tuple[int, list[int]] = (NOTHING, [])
    for spec in node.named_children:
        if spec.kind_id == KINDS.const_spec:
            repeated = define_variables(walker, spec, "const", repeated)
    return NOTHING


def on_var_spec(walker: GoWalker, node: Node) -> int:
    define_variables(walker, node, "var", (NOTHING, []))
    return NOTHING


def define_variables(
    walker: GoWalker, spec: Node, keyword: str, repeated: tuple[int, list[int]]
) -> tuple[int, list[int]]:
    """Returns the type and the values, which a constant that has neither repeats."""
    names = [name for name in spec.children_by_field_id(FIELDS.name) if name.is_named]
    written, right = spec.child_by_field_id(FIELDS.type), spec.child_by_field_id(FIELDS.value)
    if written is None and right is None:
        declared, values = repeated[0], unpacked(walker, repeated[1], len(names))
    else:
        first = len(walker.definitions)
        values = values_for(walker, names, right, True)
        declared = NOTHING if walker.current == FILE else walker.lower(written)
        for index in range(first, len(walker.definitions)):
            if walker.definitions[index].form == "function":
                publish_if_top_level(walker, index)
    for name, value in zip(names, values, strict=True):
        text = walker.text(name)
        if value in walker.local_symbols and symbol_name(walker, value) == text:
            if walker.current != FILE:
                walker.declare(text, value)
        elif walker.current != FILE:
            walker.declare(text, walker.add(ex.Typed(declared, value)) if declared else value)
        elif text == "_":
            declared = walker.lower(written) or declared
        else:
            declared = package_variable(walker, name, spec, keyword, value, declared)
    return declared, values


def symbol_name(walker: GoWalker, value: int) -> str:
    named = walker.expressions[value]
    return walker.definitions[named.definition].name if type(named) is ex.DefinitionRef else ""


def package_variable(
    walker: GoWalker, name: Node, spec: Node, keyword: str, value: int, repeated_type: int
) -> int:
    form = "constant" if keyword == "const" else "variable"
    index = declare_symbol(walker, f.FIELD, form, name, spec)
    variable = publish_if_top_level(walker, index)
    variable.signature = f"{keyword} {variable.name}"
    variable.values = [value] if value else []
    variable.type = repeated_type
    if not value and (path := _embedded_file(walker, spec)):
        directive = walker.intern(ex.Member(walker.intern(ex.ModuleRef("embed")), "embed"))
        variable.annotations = [
            walker.intern(ex.Call(directive, (walker.intern(ex.String(path)),)))
        ]
    if written := spec.child_by_field_id(FIELDS.type):
        variable.signature += f" {type_header(walker, written)}"
        outside = walker.enter(index)
        variable.type = walker.lower(written)
        walker.leave(outside)
    return variable.type


def _embedded_file(walker: GoWalker, spec: Node) -> str:
    """The path in a `//go:embed` on the line above."""
    above = walker.source[max(spec.start_byte - 300, 0) : spec.start_byte]
    found = re.search(rb"//go:embed +([\w./-]+)\s+(?:var\s+)?\Z", above)
    return found[1].decode() if found else ""


@lru_cache(maxsize=4096)
def _likely_names(path: str) -> list[str]:
    """`yaml` for `gopkg.in/yaml.v3`, `redis` for `go-redis/v9`, and `v1` too for `core/v1`."""
    found = _IMPORT_NAME.search(path)
    stem = found[1] if found else path
    words = re.split(r"[-.]", stem)
    return list(dict.fromkeys([path.rpartition("/")[2], "".join(words), words[-1], words[0]]))
