"""Lowers C#'s functions, from methods to lambdas, and the headers that all declarations share."""

from __future__ import annotations

from tree_sitter import Node

from stratagraph.languages.csharp import model as m
from stratagraph.languages.csharp.lower_expressions import create
from stratagraph.languages.csharp.lower_statements import hoist_functions, lower_result
from stratagraph.languages.csharp.lower_types import lower_type, on_ref_type, read_type, type_name
from stratagraph.languages.csharp.walker import FIELDS, IDS, KINDS, TRIVIA, CSharpWalker
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE, FUNCTION, NOTHING, Definition, Parameter

_FLAGS = {
    b"static": f.STATIC,
    b"const": f.STATIC,
    b"abstract": f.ABSTRACT,
    b"virtual": f.VIRTUAL,
    b"override": f.OVERRIDE,
    b"async": f.ASYNC,
    b"partial": f.PARTIAL,
    b"file": m.FILE_LOCAL,
}
_VISIBILITIES = {word.encode(): word for word in ("public", "private", "protected", "internal")}
_PARAMETER_FLAGS = {"this": f.RECEIVER, "ref": m.BY_REFERENCE, "out": m.BY_REFERENCE}
_TEST_ATTRIBUTES = frozenset(
    ("Test", "TestCase", "TestCaseSource", "TestFixture", "TestClass", "TestMethod")
)
_LAMBDA_PARAMETERS = IDS.kinds("parameter_list implicit_parameter")
_AFTER_PARAMETER = frozenset(map(IDS.token, ",)]"))
# Expressions that may be a statement, and so the body of a lambda that returns nothing.
_STATEMENT_LIKE = IDS.kinds(
    "invocation_expression assignment_expression await_expression object_creation_expression"
    " conditional_access_expression postfix_unary_expression prefix_unary_expression"
    " throw_expression"
)
_TEST_ENDINGS = ("Fact", "Theory", "TestMethod")


# Headers


def read_modifiers(walker: CSharpWalker, definition: Definition, children: list[Node]) -> int:
    """Attributes, flags and visibility. Returns where the signature starts."""
    start, visibility = -1, ""
    for child in children:
        kind = child.kind_id
        if kind == KINDS.modifier:
            begin = child.start_byte
            start = begin if start < 0 else start
            word = walker.source[begin : child.end_byte]
            definition.flags |= _FLAGS.get(word, 0)
            if word in _VISIBILITIES and visibility != "protected":
                visibility = _VISIBILITIES[word]
        elif kind == KINDS.attribute_list:
            definition.annotations += lower_attributes(walker, child)
        elif kind not in TRIVIA:
            start = child.start_byte if start < 0 else start
            break
    definition.visibility = visibility or default_visibility(walker, definition)
    if definition.line in walker.inactive_lines:
        definition.flags |= m.FALLBACK
    for annotation in definition.annotations:
        name = ex.written_name(walker.expressions, annotation).removesuffix("Attribute")
        if name in _TEST_ATTRIBUTES or name.endswith(_TEST_ENDINGS):
            definition.flags |= f.TEST
    return max(start, 0)


def default_visibility(walker: CSharpWalker, definition: Definition) -> str:
    if definition.parent == FILE:
        is_shared = definition.kind == f.TYPE and not definition.flags & m.FILE_LOCAL
        return "internal" if is_shared else "private"
    is_open = walker.definitions[definition.parent].form in ("interface", "enum")
    return "public" if is_open else "private"


def lower_attributes(walker: CSharpWalker, node: Node) -> list[int]:
    found = []
    for attribute in node.named_children:
        if attribute.kind_id == KINDS.attribute:
            children = attribute.children
            name = type_name(walker, children[0])
            walker.read(walker.special(m.ATTRIBUTE, name), attribute)
            given = walker.parts(children[-1]) if len(children) > 1 else ()
            arguments = [attribute_argument(walker, each) for each in given]
            found.append(walker.intern(ex.Call(name, tuple(arguments))))
    return found


def attribute_argument(walker: CSharpWalker, node: Node) -> int:
    value = walker.last(node)
    return walker.add(ex.Pair(walker.text(node.child(0)), value)) if node.child_count > 2 else value


def on_attribute_list(walker: CSharpWalker, node: Node) -> int:
    lower_attributes(walker, node)
    return NOTHING


on_global_attribute = on_attribute_list


def read_type_parameters(walker: CSharpWalker, children: list[Node]) -> None:
    """Declare those of the current definition, with their constraints."""
    parameters = walker.definitions[walker.current].type_parameters
    for child in children:
        if child.kind_id == KINDS.type_parameter_list:
            for parameter in walker.parts(child):
                walker.add_type_parameter(walker.text(parameter.child_by_field_id(FIELDS.name)))
        elif child.kind_id == KINDS.type_parameter_constraints_clause:
            name, *constraints = walker.parts(child) or [child]
            bounds = [bound for each in constraints if (bound := lower_constraint(walker, each))]
            if not bounds and any(walker.text(each) == "class" for each in constraints):
                bounds = [walker.intern(ex.TypeName("object", FILE))]
            for position, (declared, _) in enumerate(parameters):
                if bounds and declared == walker.text(name):
                    bound = walker.special(m.ALL_OF, *bounds) if bounds[1:] else bounds[0]
                    parameters[position] = (declared, bound)


def lower_constraint(walker: CSharpWalker, node: Node) -> int:
    word = walker.text(node)
    if word in ("struct", "unmanaged"):
        return walker.intern(ex.TypeName("ValueType", FILE))
    return NOTHING if word in ("notnull", "default") else on_ref_type(walker, node)


def read_parameters(walker: CSharpWalker, node: Node | None) -> str:
    """Declare those of the current definition. Returns their types as written, for its key."""
    written: list[bytes] = []
    loose: list[Node] = []  # the grammar gives the parts of a `params` parameter no node
    for child in node.children[1:] if node else ():
        kind = child.kind_id
        if kind == KINDS.parameter:
            written.append(read_parameter(walker, child.children))
        elif kind not in _AFTER_PARAMETER:
            if kind not in TRIVIA and (child.is_named or loose or child.type == "params"):
                loose.append(child)
        elif loose:
            written.append(read_parameter(walker, loose))
            loose = []
    return f"({''.join(b','.join(written).decode().split())})"


def read_parameter(walker: CSharpWalker, children: list[Node]) -> bytes:
    parameter = Parameter("")
    default = None
    if len(children) > 2:
        kept = []
        for child in children:
            kind = child.type
            if kind == "=":
                default = children[-1]
                parameter.flags |= f.OPTIONAL
                break
            if kind == "attribute_list":
                parameter.annotations += tuple(lower_attributes(walker, child))
            elif kind == "modifier":
                parameter.flags |= _PARAMETER_FLAGS.get(walker.text(child), 0)
            elif kind == "params":
                parameter.flags |= f.VARIADIC
            elif child.is_named and child.kind_id not in TRIVIA:
                kept.append(child)
        children = kept
    if not children:
        return b""
    first, name = children[0], children[-1]
    parameter.name = walker.source[name.start_byte : name.end_byte].decode()
    if len(children) > 1 and first.kind_id != KINDS.modifier:
        parameter.type = lower_type(walker, first)
    if parameter.flags & f.VARIADIC:
        element = walker.intern(ex.Element(walker.typed(parameter.type)))
        parameter.type = walker.special(m.TYPE_OF_VALUE, element)
    if default:
        parameter.default = walker.lower(default)
    walker.add_parameter(parameter)
    written = walker.source[first.start_byte : first.end_byte]
    return written + b"&" if parameter.flags & m.BY_REFERENCE else written


def read_interface(walker: CSharpWalker, definition: Definition, node: Node) -> None:
    """Note the interface that a member implements explicitly. It may be part of a dotted name."""
    written, _, definition.name = definition.name.rpartition(".")
    if written:
        definition.bases = [read_type(walker, written, node.child_by_field_id(FIELDS.name) or node)]
    for child in node.children:
        if child.kind_id == KINDS.explicit_interface_specifier:
            definition.bases = [lower_type(walker, child.child(0))]
            written = "".join(walker.text(child.child(0)).split())
    if written:
        definition.flags |= m.EXPLICIT
        definition.overload += f"[{written}]"


# Functions


def on_method_declaration(walker: CSharpWalker, node: Node) -> int:
    name = node.child_by_field_id(FIELDS.name) or node
    index = walker.define(FUNCTION, "method", walker.text(name), name, node)
    return lower_function(walker, index, node, node.child_by_field_id(FIELDS.returns))


def on_local_function_statement(walker: CSharpWalker, node: Node) -> int:
    if node.start_byte not in walker.local_functions:
        hoist_functions(walker, [node])
    index = walker.local_functions[node.start_byte]
    return lower_function(walker, index, node, node.child_by_field_id(FIELDS.type))


def on_operator_declaration(walker: CSharpWalker, node: Node) -> int:
    operator = node.child_by_field_id(FIELDS.operator) or node
    index = walker.define(FUNCTION, "method", f"operator {operator.type}", operator, node)
    return lower_function(walker, index, node, node.child_by_field_id(FIELDS.type))


def on_conversion_operator_declaration(walker: CSharpWalker, node: Node) -> int:
    result = node.child_by_field_id(FIELDS.type)
    is_implicit = any(child.type == "implicit" for child in node.children)
    name = m.CONVERSION if is_implicit else "explicit operator"
    index = walker.define(FUNCTION, "method", name, result or node, node)
    lower_function(walker, index, node, result)
    walker.definitions[index].overload += "".join(walker.text(result).split())
    return NOTHING


def on_destructor_declaration(walker: CSharpWalker, node: Node) -> int:
    name = node.child_by_field_id(FIELDS.name) or node
    return lower_function(
        walker, walker.define(FUNCTION, "method", f"~{walker.text(name)}", name, node), node
    )


def lower_function(walker: CSharpWalker, index: int, node: Node, result: Node | None = None) -> int:
    definition = walker.definitions[index]
    outside = walker.enter(index)
    children = node.children
    start = read_modifiers(walker, definition, children)
    kinds = [child.kind_id for child in children]
    if walker.extension:
        read_receiver(walker, definition)
    if KINDS.type_parameter_list in kinds:
        read_type_parameters(walker, children)
        definition.overload = f"`{len(definition.type_parameters)}"
    if KINDS.explicit_interface_specifier in kinds or "." in definition.name:
        read_interface(walker, definition, node)
    definition.type = lower_type(walker, result)
    definition.overload += read_parameters(walker, node.child_by_field_id(FIELDS.parameters))
    if definition.parameters and definition.parameters[0].flags & f.RECEIVER:
        definition.flags |= f.EXTENSION | f.STATIC
        walker.publish(m.EXTENSIONS, definition.name)
    body = node.child_by_field_id(FIELDS.body)
    end = (body or children[-1]).start_byte
    if KINDS.constructor_initializer in kinds:
        initializer = children[kinds.index(KINDS.constructor_initializer)]
        end = initializer.start_byte
        chain_constructor(walker, initializer)
    definition.signature = walker.header(start, end)
    if body is not None:
        lower_body(walker, body)
    elif definition.flags & f.PARTIAL:
        definition.flags |= m.FALLBACK
    walker.leave(outside)
    return NOTHING


def read_receiver(walker: CSharpWalker, definition: Definition) -> None:
    """A member of an `extension` block takes its type parameters, and its receiver as a first
    parameter. A static member does too, so that the extended type is matched in the same way.
    """
    read_type_parameters(walker, walker.extension)
    for child in walker.extension:
        if child.kind_id != KINDS.receiver_parameter:
            continue
        if definition.flags & f.STATIC:
            definition.flags |= m.EXTENDS_TYPE
            walker.add_parameter(Parameter("", on_ref_type(walker, child)))
        else:
            read_parameter(walker, child.children)
    for parameter in definition.parameters:
        parameter.flags |= f.RECEIVER
    if definition.kind == f.FIELD and definition.parameters:
        definition.flags |= f.EXTENSION | f.STATIC
        walker.publish(m.EXTENSIONS, definition.name)
        walker.publish(m.EXTENSIONS, m.PROPERTIES)


def lower_body(walker: CSharpWalker, node: Node) -> None:
    if node.kind_id == KINDS.arrow_expression_clause:
        lower_result(walker, node.children[-1])
    else:
        walker.lower(node)


def chain_constructor(walker: CSharpWalker, node: Node) -> None:
    for child in node.children:
        if target := walker.keyword(child.type):
            create(walker, walker.special(m.TYPE_OF_VALUE, target), node, child)


def on_lambda_expression(walker: CSharpWalker, node: Node) -> int:
    children = node.children
    body = children[-1]
    index = walker.define_lambda(node)
    definition = walker.definitions[index]
    if name := walker.handler_names.pop(node.start_byte, None):
        definition.name, definition.flags = name, 0
    outside = walker.enter(index)
    if name or children[0].kind_id not in _LAMBDA_PARAMETERS:
        start = read_modifiers(walker, definition, children)
        definition.type = on_ref_type(walker, node)
        if name:
            definition.signature = walker.header(start, body.start_byte).removesuffix(" =>")
    parameters = node.child_by_field_id(FIELDS.parameters)
    if parameters is None:
        definition.flags |= f.GENERATED  # `delegate { }` takes whatever it is given
    elif parameters.kind_id == KINDS.parameter_list:
        read_parameters(walker, parameters)
    else:  # `x =>`, or `(x, out y) =>`
        for child in children:
            if child.kind_id == KINDS.implicit_parameter:
                walker.add_parameter(Parameter(walker.text(child)))
    if body.kind_id == KINDS.block:
        walker.lower(body)
        if definition.values:
            definition.flags |= m.GIVES_VALUE
        elif all(last.type != "throw_statement" for last in body.named_children[-1:]):
            definition.flags |= m.GIVES_NOTHING
    else:
        lower_result(walker, body)
        if body.kind_id not in _STATEMENT_LIKE:
            definition.flags |= m.GIVES_VALUE
    if outcome := walker.leave(outside):
        walker.join((outcome, {}))
    walker.expecting += 1
    return walker.add(ex.DefinitionRef(index))


on_anonymous_method_expression = on_lambda_expression
