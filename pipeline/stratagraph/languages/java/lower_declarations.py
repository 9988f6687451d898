"""Lowers Java's imports, types, methods and fields, and `new`, which may declare a class."""

from __future__ import annotations

from tree_sitter import Node

from stratagraph.languages.java import forms
from stratagraph.languages.java.implied_members import add_implicit
from stratagraph.languages.java.lombok import Lombok
from stratagraph.languages.java.lower_expressions import lower_arguments
from stratagraph.languages.java.lower_statements import add_parameters, read_parameter
from stratagraph.languages.java.lower_types import read_modifiers, with_dimensions
from stratagraph.languages.java.walker import ANNOTATIONS, FIELDS, KINDS, LOCAL_TYPE, JavaWalker
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE, NOTHING, Definition

_INTERFACES = (KINDS.super_interfaces, KINDS.extends_interfaces)
_FORMS = {
    KINDS.class_declaration: "class",
    KINDS.interface_declaration: "interface",
    KINDS.annotation_type_declaration: "interface",
    KINDS.enum_declaration: "enum",
    KINDS.record_declaration: "record",
}
_FLAGS = {"static": f.STATIC, "abstract": f.ABSTRACT, "final": forms.FINAL}
_VISIBILITIES = frozenset(("public", "protected", "private"))
# Of JUnit and TestNG.
_TESTS = ("Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory")


def _read_header(walker: JavaWalker, definition: Definition, node: Node, end: int) -> None:
    """Set what the modifiers say, and the signature, which runs up to the offset `end`."""
    first, start = node.child(0), node.start_byte
    keywords: list[str] = []
    if first is not None and first.kind_id == KINDS.modifiers:
        keywords, definition.annotations = read_modifiers(walker, first)
        after = first.next_sibling
        while after is not None and after.is_extra:
            after = after.next_sibling
        start = after.start_byte if after else first.end_byte
    outer = None if definition.parent == FILE else walker.definitions[definition.parent]
    definition.visibility = "public" if outer and outer.form == "interface" else "package"
    for keyword in keywords:
        if keyword in _VISIBILITIES:
            definition.visibility = keyword
        else:
            definition.flags |= _FLAGS.get(keyword, 0)
    definition.signature = " ".join([*keywords, walker.header(start, end).rstrip("; ")])


# The file


def on_package_declaration(walker: JavaWalker, node: Node) -> int:
    for part in walker.parts(node):
        if part.kind_id in ANNOTATIONS:
            walker.lower(part)
        else:
            walker.facts.data["package"] = "".join(walker.text(part).split())
    return NOTHING


def on_import_declaration(walker: JavaWalker, node: Node) -> int:
    text = walker.text(node)
    if "/" in text:
        text = " ".join([walker.text(child) for child in node.children if not child.is_extra])
    words = text.rstrip(";").split()[1:]
    if len(words) > 1 and words[0] == "module":
        return _import_module(walker, "".join(words[1:]))
    is_static = words[:1] == ["static"]
    add_import(walker, "".join(words[is_static:]), is_static, node.start_point[0] + 1)
    return NOTHING


def add_import(walker: JavaWalker, path: str, is_static: bool, line: int) -> None:
    holder, _, name = path.rpartition(".")
    if not holder:
        return
    if path.startswith("lombok."):
        walker.lombok_imports.add(name)
    if name == forms.WILDCARDS:
        walker.facts.data["wildcards"].append(holder)
    names_holder = is_static or name == forms.WILDCARDS
    imported = walker.intern(ex.ModuleRef(holder if names_holder else path))
    walker.bind(forms.STATIC_IMPORT + name if is_static else name, imported)
    walker.sites += (f.IMPORTED, imported, FILE, line)


def _import_module(walker: JavaWalker, module: str) -> int:
    walker.bind(forms.MODULES, walker.intern(ex.ModuleRef(module)))
    walker.facts.data["wildcards"] += forms.usual_exports(module)
    return NOTHING


def on_module_declaration(walker: JavaWalker, node: Node) -> int:
    module = walker.text(node.child_by_field_id(FIELDS.name))
    for directive in walker.parts(node.child_by_field_id(FIELDS.body)):
        words = walker.text(directive).rstrip(";").split()
        if directive.kind_id == KINDS.exports_module_directive:
            walker.publish(forms.EXPORTS + module, walker.text(directive.named_child(0)))
        elif "transitive" in words:
            walker.publish(forms.REQUIRES + module, words[-1])
    return NOTHING


# Types


def on_class_declaration(walker: JavaWalker, node: Node) -> int:
    name, body = node.child_by_field_id(FIELDS.name), node.child_by_field_id(FIELDS.body)
    if name is None or body is None:
        return walker.descend(node)
    index = walker.define(f.TYPE, _FORMS[node.kind_id], walker.text(name), name, node)
    definition, superclass = walker.definitions[index], NOTHING
    if walker.current == FILE:
        definition.namespace = walker.facts.data["package"]
    elif walker.current != walker.scope:
        walker.declare(LOCAL_TYPE + definition.name, walker.intern(ex.DefinitionRef(index)))
    outside = walker.enter(index)
    _read_header(walker, definition, node, body.start_byte)
    walker.lower(node.child_by_field_id(FIELDS.type_parameters))
    for child in node.named_children:
        if child.kind_id == KINDS.superclass:
            definition.bases += walker.types_in(child)[:1]
            superclass = definition.bases[0] if definition.bases else NOTHING
        elif child.kind_id in _INTERFACES and child.named_child_count:
            definition.bases += walker.types_in(child.named_children[-1])
        elif child.kind_id == KINDS.permits:
            walker.descend(child)
    _lower_members(walker, index, superclass, body, node.child_by_field_id(FIELDS.parameters))
    walker.leave(outside)
    return NOTHING


on_interface_declaration = on_annotation_type_declaration = on_class_declaration
on_enum_declaration = on_record_declaration = on_class_declaration


def on_object_creation_expression(walker: JavaWalker, node: Node) -> int:
    named, parts = node.child_by_field_id(FIELDS.type), node.named_children
    if named is None:
        return walker.descend(node)
    if parts[0].start_byte == node.start_byte:  # `outer.new Inner()`
        name = named.named_children[0] if named.kind_id == KINDS.generic_type else named
        outer = walker.special(forms.TYPE_OF, walker.lower(parts[0]))
        created = walker.read(walker.member(outer, name), name)
    else:
        created = walker.handlers[named.kind_id](walker, named)
    made = walker.call(created, lower_arguments(walker, node), named, ex.New)
    if parts[-1].kind_id == KINDS.class_body:
        return walker.intern(ex.Typed(_anonymous_class(walker, created, parts[-1]), made))
    return made


def _anonymous_class(walker: JavaWalker, base: int, body: Node) -> int:
    index = walker.define(f.TYPE, "class", "", body, body)
    walker.definitions[index].flags = f.HIDDEN
    walker.definitions[index].bases = [base]
    outside = walker.enter(index)
    _lower_members(walker, index, base, body, None)
    walker.leave(outside)
    return walker.intern(ex.DefinitionRef(index))


def _lower_members(
    walker: JavaWalker, index: int, superclass: int, body: Node, components: Node | None
) -> None:
    outer = walker.superclass, walker.initialized, walker.components
    walker.superclass, walker.initialized, walker.components = superclass, [], []
    definitions = walker.definitions
    if definitions[index].parent != walker.scope:
        _hide_captured(walker, body)
    walker.scope = index
    for component in walker.parts(components):
        _define_component(walker, component)
    walker.descend(body)
    members = [i for i in range(index + 1, len(definitions)) if definitions[i].parent == index]
    fields = {definitions[i].name: i for i in members if definitions[i].kind == f.FIELD}
    add_implicit(walker, index, members, fields)
    if walker.lombok_imports:  # now, while a field's `values` is only its initializer
        Lombok(walker).add_members(index, members)
    for name, value in walker.initialized:
        if name in fields and value not in definitions[fields[name]].values:
            definitions[fields[name]].values.append(value)
    walker.superclass, walker.initialized, walker.components = outer


def _hide_captured(walker: JavaWalker, body: Node) -> None:
    """A local class's fields hide the locals around it."""
    for member in body.named_children:
        if member.kind_id == KINDS.field_declaration:
            for declarator in member.children_by_field_id(FIELDS.declarator):
                name = walker.text(declarator.child_by_field_id(FIELDS.name))
                if name in walker.locals:
                    walker.trail.append((name, walker.locals.pop(name), True))


def _define_component(walker: JavaWalker, node: Node) -> None:
    if not node.named_child_count or node.is_error:
        return
    name = node.child_by_field_id(FIELDS.name) or node.named_children[-1]
    index = walker.define(f.FIELD, "field", walker.text(name), name, node)
    definition, outside = walker.definitions[index], walker.enter(index)
    _read_header(walker, definition, node, node.end_byte)
    definition.visibility = "public"
    if parameter := read_parameter(walker, node):
        spreads = parameter.flags & f.VARIADIC
        definition.type = walker.array_of(parameter.type) if spreads else parameter.type
        walker.components.append(parameter)
    walker.leave(outside)


# Methods


def on_method_declaration(walker: JavaWalker, node: Node) -> int:
    name, body = node.child_by_field_id(FIELDS.name), node.child_by_field_id(FIELDS.body)
    if name is None:
        return walker.descend(node)
    result, listed = node.child_by_field_id(FIELDS.type), node.child_by_field_id(FIELDS.parameters)
    form = "method" if result else "constructor"
    if walker.current == FILE and walker.text(name) == "main":
        _import_module(walker, "java.base")  # as the compiler does for a file with no class
    index = walker.define(f.FUNCTION, form, walker.text(name), name, node)
    method, outside = walker.definitions[index], walker.enter(index)
    default = None if listed or body else node.child_by_field_id(FIELDS.value)
    _read_header(walker, method, node, body.start_byte if body else node.end_byte)
    walker.lower(node.child_by_field_id(FIELDS.type_parameters))
    method.type = with_dimensions(
        walker, walker.lower(result), node.child_by_field_id(FIELDS.dimensions)
    )
    add_parameters(walker, listed)
    if node.kind_id == KINDS.compact_constructor_declaration:
        for component in walker.components:
            walker.add_parameter(component)
    method.overload = walker.overload_of(method.parameters)
    if listed and (after := listed.next_named_sibling) and after.kind_id == KINDS.throws:
        walker.descend(after)
    if _is_test(walker, method):
        method.flags |= f.TEST
    if body is not None:
        walker.lower(body)
    elif "native " not in method.signature:
        method.flags |= f.ABSTRACT
    if default is not None:  # of an annotation's element
        method.signature = method.signature.partition(" default ")[0]
        walker.returns(walker.lower(default))
    walker.leave(outside)
    return NOTHING


on_constructor_declaration = on_compact_constructor_declaration = on_method_declaration
on_annotation_type_element_declaration = on_method_declaration


def _is_test(walker: JavaWalker, method: Definition) -> bool:
    expressions = walker.expressions
    for annotation in method.annotations:
        if ex.written_name(expressions, annotation) in _TESTS:
            return True
    if walker.scope == FILE or method.visibility != "public" or not method.type:
        return False
    # TestNG's @Test on a class marks its public methods, and JUnit 3 goes by name.
    owner = walker.definitions[walker.scope]
    if ex.written_name(expressions, walker.superclass).endswith("TestCase"):
        return method.name.startswith("test") and not method.parameters
    return any(ex.written_name(expressions, each) == "Test" for each in owner.annotations)


# Fields


def on_field_declaration(walker: JavaWalker, node: Node) -> int:
    declared = node.child_by_field_id(FIELDS.type)
    for declarator in node.named_children:
        if declarator.kind_id != KINDS.variable_declarator or declared is None:
            continue
        name = declarator.child_by_field_id(FIELDS.name) or declarator
        index = walker.define(f.FIELD, "field", walker.text(name), name, node)
        member, outside = walker.definitions[index], walker.enter(index)
        _read_header(walker, member, node, declared.end_byte)
        dimensions = declarator.child_by_field_id(FIELDS.dimensions)
        member.signature += f" {member.name}{walker.text(dimensions)}"
        if walker.scope != FILE and walker.definitions[walker.scope].form == "interface":
            member.flags |= f.STATIC | forms.FINAL
        if member.flags & f.STATIC and member.flags & forms.FINAL:
            member.form = "constant"
        member.type = with_dimensions(walker, walker.lower(declared), dimensions)
        if initializer := declarator.child_by_field_id(FIELDS.value):
            member.values.append(value := walker.lower(initializer))
            if walker.needs_context(value):
                walker.typed(member.type, value)
        walker.leave(outside)
    return NOTHING


on_constant_declaration = on_field_declaration


def on_enum_constant(walker: JavaWalker, node: Node) -> int:
    name = node.child_by_field_id(FIELDS.name)
    if name is None or walker.scope == FILE:
        return NOTHING
    index = walker.define(f.FIELD, "constant", walker.text(name), name, node)
    constant, outside = walker.definitions[index], walker.enter(index)
    _read_header(walker, constant, node, name.end_byte)
    constant.flags, constant.visibility = f.STATIC | forms.FINAL, "public"
    constant.type = walker.intern(ex.DefinitionRef(walker.scope))
    if node.child_by_field_id(FIELDS.arguments):
        constant.values.append(
            walker.call(constant.type, lower_arguments(walker, node), name, ex.New)
        )
    if body := node.child_by_field_id(FIELDS.body):
        _anonymous_class(walker, constant.type, body)
    walker.leave(outside)
    return NOTHING
