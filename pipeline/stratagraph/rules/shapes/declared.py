"""The shape of a declared type, by its serializer's rules."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.shapes import BOOLEAN, LIST, NUMBER, OBJECT, TEXT
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.shapes import resources, schemas, serializers
from stratagraph.rules.shapes.tree import (
    MAX_DEPTH,
    OPEN_OBJECT,
    UNKNOWN,
    Field,
    Shape,
    all_optional,
    field_of,
    list_of,
    merged,
    opened,
    optional,
    overridden,
    picked,
    unchecked,
)
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.types.values import Instance, Value
from stratagraph.semantic.units import Symbol
from stratagraph.semantic.values.terms import Term, external_name
from stratagraph.semantic.values.tracing import Tracer

_SCALARS = {
    TEXT: re.compile(r"str|String|string|UUID|Uuid|Guid|EmailStr"),
    NUMBER: re.compile(
        r"number|[iuf](?:8|16|32|64|size)|u?(?:int|long|short)\d*|float\d*|double"
        r"|Int|Integer|Long|Short|Float|Double"
    ),
    BOOLEAN: re.compile(r"bool|boolean|Boolean"),
}
_LISTS = lazy_pattern(
    r"I?(?:ReadOnly|Readonly|Immutable|Mutable|Async|Observable)?"
    r"(?:Array|ArrayList|List|Set|HashSet|Collection|Enumerable|Iterable|Sequence)"
    r"|list|set|Vec|VecDeque|BTreeSet|Flux|Flow|Multi|slice|array|ArrayOf|\[\d*\]"
)
_MAPS = lazy_pattern(r"\w*(?:Map|Dictionary)|Record|dict|Dict|Mapping|map")
_OPTIONALS = {"Optional", "Option", "Nullable", "NotRequired", "nullable", "?", "*"}
# What stands around a body in a signature. The first type argument is the body.
_WRAPPERS = lazy_pattern(
    r"(?:Value)?Task|\w*Promise|Observable|Mono|Uni|Single|Call|CompletableFuture|CompletionStage"
    r"|(?:Action|Api)?Result|(?:Response|Http|Request)Entity|(?:Api|Axios|Http|Next)?Response"
    r"|Ok|Created|CreatedAtRoute|Accepted|JsonHttpResult|Json|Box|Arc|Rc|Annotated|Readonly"
    r"|Required|NonNullable|Awaited|ParameterizedTypeReference|TypeReference|class|typeof|&"
)
_EMPTY_BASES = lazy_pattern(
    r"BaseModel|TypedDict|SQLModel|Generic|[Oo]bject|Record|Serializable|Serialize|Deserialize"
    r"|Debug|Clone|Default|Copy|Hash|Eq|PartialEq|I?Comparable|IEquatable|ValueType"
)
_PICKING = {"Pick": True, "PickType": True, "Omit": False, "OmitType": False}  # are the names kept?
_INFERRING = ("infer", "input", "output", "TypeOf")  # zod's
_TYPE_MAKERS = ("PickType", "OmitType", "PartialType", "IntersectionType")  # NestJS's
_GETTER = lazy_pattern(r"(?:get|is)([A-Z])(\w*)")
_NOTHING_SAID = serializers.serialized([], [])

Arguments = tuple[Shape, ...]  # what a generic type was given


class Types:
    def __init__(self, tracer: Tracer) -> None:
        self.tracer, self.memory = tracer, tracer.memory

    def written(self, term: Term, depth: int = 0, given: Arguments = ()) -> Shape:
        """Of an expression that names a type. `given` fills the type parameters in it."""
        known = self.memory.expressions  # lives as long as the reads that it stands for
        key = (Types, term, depth, given)
        shape: Shape | None = known.get(key)
        if shape is None:
            shape = known[key] = self._written(term, depth, given)
        return shape

    def _written(self, term: Term, depth: int, given: Arguments) -> Shape:
        expression = term.expression
        if type(expression) is ex.TypeParameterRef:
            return given[expression.position] if expression.position < len(given) else UNKNOWN
        if type(expression) is ex.Either:
            return self._union(term.operands, depth, given)
        if type(expression) is ex.String:
            return Shape(TEXT)
        if type(expression) is ex.Special:
            return self._generic(expression.tag, term.operands, depth, given)
        if not term or depth > 2 * MAX_DEPTH:
            return UNKNOWN
        named = term.callee
        if term.is_call and named.written in _TYPE_MAKERS:
            return self._generic(named.written, term.arguments, depth, given)
        # A generated client brings a promise of its own.
        if (symbol := named.symbol) and symbol.kind == f.TYPE and not _is_promise(symbol):
            arguments = tuple(self.written(each, depth + 1, given) for each in term.type_arguments)
            return self.of_symbol(symbol, arguments, depth)
        return self._generic(named.written, term.type_arguments, depth, given)

    def resolved(self, value: Value | None, depth: int = 0) -> Shape:
        """Of the type that the resolver has found for a value."""
        name = external_name(value).rpartition(".")[2]
        inner = next(iter(getattr(value, "arguments", ())), None)
        if type(value) is Instance and not value.symbol.unit.is_library:
            arguments = tuple(self.resolved(each, depth + 1) for each in value.arguments)
            return self.of_symbol(value.symbol, arguments, depth)
        if inner and _LISTS.fullmatch(name):
            return list_of(self.resolved(inner, depth))
        if inner and (name in _OPTIONALS or _WRAPPERS.fullmatch(name)):
            return self.resolved(inner, depth)
        return _scalar(name)

    def _union(self, alternatives: list[Term], depth: int, given: Arguments) -> Shape:
        present = [each for each in alternatives if not is_nothing(each)]
        shape = merged(self.written(each, depth, given) for each in present)
        if len(present) > 1:
            shape = all_optional(shape)
        return optional(shape) if len(present) < len(alternatives) else shape

    def _generic(self, name: str, arguments: list[Term], depth: int, given: Arguments) -> Shape:
        if _is_map(name):
            return OPEN_OBJECT
        if not arguments:
            return _scalar(name)
        if name == "Results":  # one of several answers, of which some have a body
            shapes = [self.written(each, depth, given) for each in arguments]
            return merged(filter(None, shapes))
        if name in ("$Intersection", "IntersectionType"):
            return overridden(self.written(each, depth, given) for each in arguments)
        if name in _INFERRING and arguments[0].tag == "typeof":
            return unchecked(schemas.of_zod(arguments[0].operands[0], depth))
        if name == "$Lookup":
            return self._looked_up(arguments[0], arguments[-1], depth, given)
        if not (name in _PICKING or _has_first_argument(name)):
            return UNKNOWN
        first = self.written(arguments[0], depth, given)
        if name in _PICKING:
            names = _keys(arguments[-1])
            return opened(first) if names is None else picked(first, names, _PICKING[name])
        if _LISTS.fullmatch(name):
            return list_of(first)
        if name in _OPTIONALS:
            return optional(first)
        return all_optional(first) if name.startswith("Partial") else first

    def _looked_up(self, whole: Term, key: Term, depth: int, given: Arguments) -> Shape:
        """`Order["lines"]`. The member is found first, since `whole` may be a whole API's types."""
        if member := _member_at(whole, key):
            return self.written(member, depth + 1)
        shape = self.written(whole, depth, given)
        if key.literal is not None:
            return field_of(shape, key.literal)
        is_item = shape.kind == LIST and shape.fields
        return Shape(OBJECT, shape.fields, shape.unknowns) if is_item else UNKNOWN

    @remembered(on_cycle=UNKNOWN)
    def of_symbol(self, symbol: Symbol, arguments: Arguments, depth: int) -> Shape:
        if symbol.form == "alias":
            return self.written(self.tracer.term(symbol.unit, symbol.type), depth, arguments)
        annotations = self.tracer.annotations(symbol)
        resolver = self.tracer.world.resolver_of(symbol.unit.language)
        is_custom = serializers.is_custom(annotations) or any(
            resolver.own_members(symbol, name) for name in serializers.CUSTOM_METHODS
        )
        if symbol.form == "enum" or (symbol.type and not symbol.unit.children(symbol.index)):
            return UNKNOWN
        if depth >= MAX_DEPTH:
            return OPEN_OBJECT
        if (listed := resources.of_model_serializer(self.tracer, symbol, depth)) is not None:
            return listed
        if schemas.is_serializer(self.tracer, symbol):
            shape = schemas.of_serializer(
                self.tracer, symbol, lambda nested: self.of_symbol(nested, (), depth + 1)
            )
        else:
            parts = [*self._inherited(symbol, arguments, depth)]
            for part in resolver.parts(symbol):
                parts += self._own(part, annotations, arguments, depth)
            shape = overridden(parts)
        # A type with no fields stands for others, or is a map.
        is_custom = is_custom or not shape.fields or bool(symbol.unit.inside(symbol.index, "[]"))
        if serializers.defaults_every_field(annotations):
            shape = all_optional(shape)
        if is_custom:
            shape = opened(shape)
        return shape

    def _inherited(self, symbol: Symbol, arguments: Arguments, depth: int) -> Iterator[Shape]:
        for index in symbol.bases:
            base = self.tracer.term(symbol.unit, index)
            named = base.callee.symbol
            # An embedded field is a member too, and a tag may give it a name.
            if symbol.unit.inside(symbol.index, base.callee.written):
                continue
            if base.callee.written in (*_TYPE_MAKERS, *_PICKING, "Partial") and not named:
                yield self.written(base, depth, arguments)
            elif named and named.kind == f.TYPE:
                if named.form != "interface" or symbol.form == "interface":
                    yield self.written(base, depth, arguments)
            elif not _EMPTY_BASES.fullmatch(base.callee.written):
                yield OPEN_OBJECT

    def _own(
        self, symbol: Symbol, annotations: list[Term], arguments: Arguments, depth: int
    ) -> Iterator[Shape]:
        """A shape for each member that is serialized."""
        naming = serializers.naming_of(annotations, self._alias_generator(symbol))
        traits, members = symbol.unit.language.traits, symbol.unit.children(symbol.index)
        embedded = {self.tracer.term(symbol.unit, base).callee.written for base in symbol.bases}
        fields = {member.name.casefold() for member in members if member.kind == f.FIELD}
        for member in members:
            name = _serialized_name(member)
            if name is None or (member.kind == f.FUNCTION and name.casefold() in fields):
                continue
            declared = self.tracer.term(member.unit, member.type)
            said = self._said_of(member, declared)
            if said.is_ignored:
                continue
            shape = UNKNOWN if said.is_converted else self.written(declared, depth + 1, arguments)
            if said.is_open:
                yield OPEN_OBJECT
            elif said.is_inlined or (member.name in embedded and said.name is None):
                yield self.written(declared, depth, arguments)
            else:
                is_required = said.is_required
                if is_required is None:
                    is_required = traits.requires_fields and not shape.is_optional
                is_required |= "required" in member.signature.split()[:-1]
                key = "" if member.flags & f.HIDDEN else f"{member.unit.path}::{member.key}"
                yield Shape(OBJECT, (Field(said.name or naming(name), shape, is_required, key),))

    def _said_of(self, member: Symbol, declared: Term) -> serializers.Serialized:
        annotations = self.tracer.annotations(member)
        if declared.written == "Annotated":
            annotations += declared.type_arguments[1:]
        if member.kind == f.FIELD and member.unit.language.traits.serializes_private_fields:
            getter = f"get{member.name[:1].upper()}{member.name[1:]}"
            for each in member.unit.inside(member.parent, getter):
                annotations += self.tracer.annotations(each)
        if not annotations and not member.values:
            return _NOTHING_SAID
        values = [self.tracer.term(member.unit, each) for each in member.values]
        # A record's member is declared with its constructor's parameter.
        defaults = [_default_of(value) if value.parameter else value for value in values]
        return serializers.serialized(annotations, [each for each in defaults if each])

    def _alias_generator(self, symbol: Symbol) -> Term | None:
        resolver = self.tracer.world.resolver_of(symbol.unit.language)
        for config in resolver.find_members(symbol, "model_config", 0):
            for value in config.values:
                return self.tracer.term(config.unit, value).entry("alias_generator")
        return None


def is_nothing(term: Term) -> bool:
    return ex.is_literal(term.expression, "null") or term.written in ("undefined", "None", "void")


def _is_promise(symbol: Symbol) -> bool:
    return symbol.name.endswith("Promise") and len(symbol.type_parameters) == 1


@cache
def _is_map(name: str) -> bool:
    return _MAPS.fullmatch(name) is not None


@cache
def _has_first_argument(name: str) -> bool:
    is_named = name in ("Partial", "PartialType") or name in _OPTIONALS
    return bool(is_named or _LISTS.fullmatch(name) or _WRAPPERS.fullmatch(name))


def _keys(term: Term) -> set[str] | None:
    """Of `"a" | "b"` and `["a", "b"]`. None if any of them is not written out."""
    if term.op is ex.Typed:  # `as const`
        term = term.inner
    keys = term.operands if term.op in (ex.Either, ex.ListOf) else [term]
    return None if any(key.literal is None for key in keys) else {key.constant for key in keys}


def _member_at(whole: Term, key: Term) -> Term | None:
    """The type of the member that `whole[key]` names, where no type parameter is involved."""
    if whole.written == "$Lookup":
        whole = _member_at(whole.type_arguments[0], whole.type_arguments[-1]) or whole
    owner = whole.symbol if whole.op is not ex.Apply and key.constant else None
    members = owner.unit.inside(owner.index, key.constant) if owner else ()
    return next((key.tracer.term(each.unit, each.type) for each in members), None)


def _default_of(parameter: Term) -> Term:
    return parameter.at(parameter.function.parameters[parameter.position].default)


@cache
def _scalar(name: str) -> Shape:
    kind = next((kind for kind, names in _SCALARS.items() if names.fullmatch(name)), "")
    return Shape(kind) if kind else UNKNOWN


def _serialized_name(member: Symbol) -> str | None:
    """None for what no serializer writes."""
    reaches_private = member.unit.language.traits.serializes_private_fields
    if member.flags & f.STATIC or member.form == "constant" or not member.name:
        return None
    if member.kind == f.FIELD:
        is_hidden = member.visibility != "public" and not reaches_private
        is_skipped = "transient" in member.signature.split() or member.name == "model_config"
        return None if is_hidden or is_skipped else member.name
    if member.kind == f.FUNCTION and member.visibility == "public" and not member.parameters:
        getter = _GETTER.fullmatch(member.name) if reaches_private else None
        if getter:
            return getter[1].lower() + getter[2]
        if member.form == "property" and not member.annotations:
            return member.name
    return None
