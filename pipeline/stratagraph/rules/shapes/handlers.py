"""What a handler takes from a request, and what it answers with."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import Place
from stratagraph.model.findings.shapes import BODY, HEADER, OBJECT, QUERY
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.shapes import resources, schemas
from stratagraph.rules.shapes.declared import Types
from stratagraph.rules.shapes.forward import Forward
from stratagraph.rules.shapes.serializers import has_default
from stratagraph.rules.shapes.tree import (
    OPEN_OBJECT,
    Field,
    Shape,
    all_optional,
    at_path,
    field_of,
    merged,
    unchecked,
)
from stratagraph.rules.shapes.uses import MAX_HANDOVERS, Held, Uses, request_part
from stratagraph.rules.shapes.values import Values
from stratagraph.semantic.units import Symbol
from stratagraph.semantic.values.terms import Frame, Term

# What marks a parameter: an annotation, its default's maker, or the type around its own.
_PARTS = {
    **dict.fromkeys(("RequestBody", "FromBody", "Body", "Json"), BODY),
    **dict.fromkeys(("RequestParam", "FromQuery", "QueryParam", "QueryValue", "Query"), QUERY),
    **dict.fromkeys(("QueryMap", "AsParameters"), QUERY),
    **dict.fromkeys(("RequestHeader", "FromHeader", "HeaderParam", "Header"), HEADER),
}
_REQUIRED_BY_DEFAULT = ("RequestParam", "RequestHeader", "QueryValue")
_REQUIRING = ("NotNull", "NotBlank", "NotEmpty", "Required", "BindRequired")
# Frameworks that take a parameter with no mark from the request, by its type.
_BINDS_BY_TYPE = lazy_pattern(r"fastapi|ninja|litestar|asp|minimal|refit|feign|jax", re.I)
_REQUIRES_SCALARS = lazy_pattern(r"fastapi|ninja|litestar|minimal", re.I)
_SERVICE = lazy_pattern(
    r"I[A-Z]\w+|\w*(?:Service|Services|Context|Repository|Client|Manager|Session)"
)
_PATH_PARAMETER = lazy_pattern(r"\{\*?([\w$]+)")
_WHOLE_PART = lazy_pattern(r"Headers|Map$")  # a type that takes all parameters or all headers
_REQUEST = lazy_pattern(r"[_$]?(?:r|c|req|request|ctx|context|event)")
# Calls that write the response, where it is not returned.
_RESPONDING = lazy_pattern(
    r"json|send|respond|JSON|IndentedJSON|Encode|(?:write|respond|send|render)(?:With)?(?:JSON|Json)"
)
_WRITER = lazy_pattern(r"w|rw|c|ctx|context|res|response|reply")
_RESPONSE_KEYWORDS = ("response_model", "response")


class Handlers:
    def __init__(self, types: Types, values: Values, forward: Forward) -> None:
        self._types, self._values, self._forward = types, values, forward
        self._tracer = types.tracer

    def gives(self, handler: Symbol, owner: Symbol | None) -> Shape:
        if handler.kind == f.TYPE:  # a view whose methods are all the library's
            return self._serializer_class(handler)
        for annotation in self._tracer.annotations(handler):
            if model := annotation.argument(None, *_RESPONSE_KEYWORDS):
                return self._types.written(model)
        declared = self._types.written(self._tracer.term(handler.unit, handler.type))
        if declared.fields:
            # `ActionResult<T>` takes any other body too, as in `Ok(new { items })`.
            results = (self._tracer.term(handler.unit, value) for value in handler.values)
            others = [
                each for each in results if each.written == "Ok" and _is_anonymous(each.argument(0))
            ]
            return merged([declared, *map(self._values.of, others)])
        calls = self._forward.calls_in(handler)
        written = self._written_in(handler, ())
        returned = [self._tracer.term(handler.unit, value) for value in handler.values]
        shapes = [*written.values()]
        shapes += [self._values.of(each) for each in returned if each not in written]
        if owner and any(call.written == "get_serializer" for call in calls):
            shapes.append(self._serializer_class(owner))
        return merged(shapes)

    def returns(self, function: Symbol) -> Shape:
        declared = self._types.written(self._tracer.term(function.unit, function.type))
        returned = [self._tracer.term(function.unit, value) for value in function.values]
        return declared if declared.fields else self._values.of_any(returned)

    def _written_in(self, function: Symbol, frames: tuple[Frame, ...]) -> dict[Term, Shape]:
        """What it writes as the response, itself or in a function that it hands the writer to."""
        written = {}
        for each in self._forward.calls_in(function):
            call = Term(self._tracer, each.unit, each.index, frames)
            if call.written == "render" and (body := call.argument(None, "json")):
                named = call.argument(None, "serializer", "each_serializer")
                written[call] = self._types.written(named) if named else self._values.of(body)
            elif _RESPONDING.fullmatch(call.written) and call.arguments:
                written[call] = self._written_by(call)
            elif len(frames) < MAX_HANDOVERS and any(map(_is_writer, call.arguments)):
                inner = self._tracer.entering(call) if call.symbol else ()
                if len(inner) > len(frames):
                    shapes = self._written_in(inner[-1].function, inner).values()
                    written |= {call: merged(shapes)} if shapes else {}
        for index in function.unit.whole().uses.get("body", ()):  # Koa's `ctx.body = ...`
            write = Term(self._tracer, function.unit, index, frames)
            context = write.target.receiver
            if write.op is ex.Assign and _is_writer(context) and context.function is function:
                written[write] = self._values.of(write.inner)
        return written

    def _written_by(self, call: Term) -> Shape:
        """The body is the last argument that is an object, after a status or a writer."""
        shapes = [self._values.of(each) for each in reversed(call.arguments)]
        return next((each for each in shapes if each.fields), shapes[0])

    def _serializer_class(self, view: Symbol) -> Shape:
        resolver = self._tracer.world.resolver_of(view.unit.language)
        members = resolver.find_members(view, "serializer_class", 0)
        named = [self._tracer.term(each.unit, value) for each in members for value in each.values]
        return merged(map(self._types.written, named))

    def takes(self, handler: Symbol, place: Place, framework: str, route: str) -> Shape | None:
        """Also what a declared client's method sends, whose parameters are marked alike."""
        if handler.kind != f.FUNCTION:
            return None
        shapes: list[Shape] = []
        bound: list[Shape] = []
        starts: list[Held] = []
        for position, parameter in enumerate(handler.parameters):
            if parameter.flags & f.RECEIVER:
                continue
            if shape := self._bound(handler, parameter, framework, route):
                bound.append(shape)
            elif _REQUEST.fullmatch(parameter.name):
                starts += map(Held, self._forward.parameter(handler, position))
                validated = resources.of_form_request(
                    self._tracer.term(handler.unit, parameter.type)
                )
                shapes += [at_path([BODY], validated)] if validated else []
        if sum(bool(field_of(each, BODY)) for each in bound) > 1:
            # FastAPI then puts each under its name. Elsewhere, all but one are services.
            bound = list(map(unchecked, bound))
        shapes += bound
        registration = self._tracer.term(handler.unit, handler.context)
        shapes += filter(None, map(schemas.of_middleware, registration.arguments))
        shapes += self._asked_in(handler)
        starts += self._parts_of_global_request(handler)
        for call in self._forward.calls_in(handler):
            if call.written == "params" and not call.parts:  # Rails has both parts in one
                starts += [Held(call, (BODY,)), Held(call, (QUERY,))]
        read = Uses(self._types, self._forward, place, is_request=True).of(starts)
        shapes += [read] if read is not None else []
        return merged(shapes) if shapes else None

    def _asked_in(self, function: Symbol, is_helper: bool = False) -> Iterator[Shape]:
        """Where the request is no parameter: Ktor's `call.receive<T>()` and Rails' `params`."""
        for call in self._forward.calls_in(function):
            name = call.written
            if name == "receive" and call.receiver.written == "call" and call.type_arguments:
                yield at_path([BODY], self._types.written(call.type_arguments[0]))
            elif name in ("permit", "expect") and _is_on_params(call):
                root = call.receiver.argument(0).literal
                permitted = resources.of_permitted(call)
                # Rails puts a JSON body under the model's name by itself.
                yield at_path([BODY], permitted)
                yield at_path([BODY, root] if root else [BODY], permitted)
            elif name == "require" and _is_on_params(call) and not is_helper:
                key = call.argument(0).literal
                if key and not self._forward.method_calls(call, "permit", "permit!"):
                    yield at_path([BODY], Shape(OBJECT, (Field(key, Shape(), is_required=True),)))
            elif name.endswith("_params") and not is_helper and call.symbol:
                yield from self._asked_in(call.symbol, is_helper=True)

    def _parts_of_global_request(self, handler: Symbol) -> list[Held]:
        """Flask's `request` is imported. `request.args` is then one expression in the whole file,
        and what is read of it is the handler's only if nothing else in the file reads it.
        """
        if not handler.unit.bound("request"):
            return []
        calls = self._forward.calls_in(handler)
        own = [each for each in calls if each.receiver.op is ex.Name]
        own += self._forward.read_only_by(handler)
        parts = [(each, request_part(each.written)) for each in own]
        return [
            Held(term, part) for term, part in parts if part and term.receiver.written == "request"
        ]

    def _bound(
        self, handler: Symbol, parameter: f.Parameter, framework: str, route: str
    ) -> Shape | None:
        """The part of the request that the framework puts into a parameter."""
        declared = self._tracer.term(handler.unit, parameter.type)
        default = declared.at(parameter.default)
        marks = [declared.at(each) for each in parameter.annotations]
        if (alias := declared.symbol) and alias.form == "alias":  # `type Me = Annotated[...]`
            aliased = self._tracer.term(alias.unit, alias.type)
            declared = aliased if aliased.written == "Annotated" else declared
        if declared.written == "Annotated":
            marks += declared.type_arguments[1:]
        marks += [default] if default.is_call else []
        if declared.written in _PARTS and declared.type_arguments:
            return at_path(
                [_PARTS[declared.written]], self._types.written(declared.type_arguments[0])
            )
        shape = self._types.written(declared)
        mark = next((each for each in marks if each.written in _PARTS), None)
        part = (
            _PARTS[mark.written] if mark else self._part_by_type(declared, marks, shape, framework)
        )
        if part is None or parameter.name.lower() in _PATH_PARAMETER.findall(route.lower()):
            return None
        name = (
            mark
            and (mark.argument(None, "value", "name", "Name", "alias") or mark.argument(0)).literal
        )
        if mark is default:
            name = mark.argument(None, "alias").literal
        if mark and mark.written == "RequestBody" and not _validates(declared):
            is_validated = any(each.written in ("Valid", "Validated") for each in marks)
            shape = shape if is_validated else unchecked(shape)
        if mark and mark.argument(None, "embed"):
            name = name or parameter.name
        if shape.fields and not (name and part == BODY):
            is_skippable = shape.is_optional or (part == QUERY and not _validates(declared))
            return at_path([part], all_optional(shape) if is_skippable else shape)
        if part == BODY and not name:
            return None
        if not name and (shape.kind == OBJECT or _WHOLE_PART.search(declared.written)):
            return at_path([part], OPEN_OBJECT)
        is_required = _is_required(mark, marks, default, framework) and not shape.is_optional
        field = Field(name or parameter.name, shape if part == BODY else Shape(), is_required)
        return at_path([part], Shape(OBJECT, (field,)))

    def _part_by_type(
        self, declared: Term, marks: list[Term], shape: Shape, framework: str
    ) -> str | None:
        is_marked = any(each.written not in ("Valid", *_REQUIRING) for each in marks)
        if (
            is_marked
            or not _BINDS_BY_TYPE.search(framework)
            or _SERVICE.fullmatch(declared.written)
        ):
            return None
        return BODY if shape.fields else QUERY if shape and shape.kind != OBJECT else None


def _is_anonymous(value: Term) -> bool:
    return value.op is ex.RecordOf or (value.op is ex.New and not value.written)


def _is_writer(term: Term) -> bool:
    return term.op is ex.ParameterRef and _WRITER.fullmatch(term.name) is not None


def _is_on_params(call: Term) -> bool:
    return "params" in (call.receiver.written, call.receiver.receiver.written)


def _validates(declared: Term) -> bool:
    return declared.unit.language.traits.requires_fields


def _is_required(mark: Term | None, marks: list[Term], default: Term, framework: str) -> bool:
    if any(each.written in _REQUIRING for each in marks):
        return True
    if mark is not None and mark is default:  # `Query(...)` or `Query(None)`
        return not has_default(mark)
    if default:
        return False
    if mark is not None and mark.written in _REQUIRED_BY_DEFAULT:
        is_optional = mark.argument(None, "required").constant == "false"
        return not (is_optional or mark.argument(None, "defaultValue"))
    return bool(_REQUIRES_SCALARS.search(framework))
