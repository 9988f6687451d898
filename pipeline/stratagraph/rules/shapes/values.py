"""The shape of what an expression holds, as it would be serialized."""

from __future__ import annotations

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.shapes import BOOLEAN, NUMBER, OBJECT, TEXT
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.shapes import resources, schemas
from stratagraph.rules.shapes.declared import Types, is_nothing
from stratagraph.rules.shapes.forward import Forward
from stratagraph.rules.shapes.tree import (
    MAX_DEPTH,
    OPEN_OBJECT,
    UNKNOWN,
    Field,
    Shape,
    at_path,
    list_of,
    merged,
)
from stratagraph.semantic.values.terms import Term

MAX_STEPS = 12
MAX_ALTERNATIVES = 24
# Libraries' calls whose result is their argument, encoded or in an envelope.
_CARRIES_ARGUMENT = lazy_pattern(
    r"stringify|dumps|Marshal|Serialize(?:Object)?|writeValueAsString|writeValueAsBytes|toJson"
    r"|json_encode|jsonable_encoder|to_string|to_vec|asdict|from|byte|NewBuffer(?:String)?|NewReader"
    r"|jsonify|make_response|\w*(?:Json|JSON|Http|Next)?Response|Json|json|[Oo]k|Some|body|just"
    r"|Created\w*|Accepted\w*|OkObjectResult|JsonResult|(?:Response|Http)Entity|StringContent|Create"
    r"|response|GetBytes|SerializeToUtf8Bytes|resolve|FromResult|of"
)
# And those whose result is their receiver.
_CARRIES_RECEIVER = lazy_pattern(
    r"dict|model_dump(?:_json)?|encode|getBytes|unwrap|expect|into_response|clone|[Tt]oList|ToArray"
    r"|as_json|to_json|serializable_hash|serialize"
)
_BODY_KEYWORDS = ("content", "data", "body", "value")
_MUTATORS = ("update", "put", "putAll", "set", "setdefault", "Add", "merge", "pop", "assign")
_LITERAL_KINDS = {"boolean": BOOLEAN, "bool": BOOLEAN}
_LITERAL_KINDS |= dict.fromkeys(("int", "integer", "number", "float", "double", "long"), NUMBER)


class Values:
    def __init__(self, types: Types, forward: Forward) -> None:
        self._types, self._forward = types, forward

    def of(self, term: Term, depth: int = 0, steps: int = 0) -> Shape:
        if not term or steps > MAX_STEPS:
            return UNKNOWN
        known = self._types.memory.expressions  # lives as long as the reads that it stands for
        key = (Values, term, depth)
        if key not in known:
            known[key] = UNKNOWN
            known[key] = self._of(term, depth, steps + 1)
        shape: Shape = known[key]
        return shape

    def of_any(self, terms: list[Term], depth: int = 0, steps: int = 0) -> Shape:
        present = [each for each in terms if not is_nothing(each)]
        shapes = [self.of(each, depth, steps) for each in present[:MAX_ALTERNATIVES]]
        return merged(shapes + [UNKNOWN] * (len(present) > MAX_ALTERNATIVES))

    def _of(self, term: Term, depth: int, steps: int) -> Shape:
        expression = term.expression
        if type(expression) is ex.RecordOf:
            return self._record(term, term.operands, depth, steps)
        if type(expression) is ex.ListOf:
            return list_of(self.of_any(term.operands, depth, steps))
        if type(expression) is ex.TupleOf:  # a body with its status, in either order
            shapes = [self.of(each, depth, steps) for each in term.operands]
            return next((each for each in shapes if each.fields), UNKNOWN)
        if type(expression) is ex.String or type(expression) is ex.Concat:
            return Shape(TEXT)
        if type(expression) is ex.Literal:
            kind = _LITERAL_KINDS.get(expression.type_name)
            return Shape(kind) if kind else UNKNOWN
        if type(expression) is ex.Typed:
            # What is really there is written, where a structural type names only a part of it.
            held = self.of(term.inner, depth, steps)
            declared = self._types.written(term.at(expression.type), depth)
            return held if held.fields or not declared else declared
        if type(expression) is ex.Special and len(expression.operands) == 1:  # `&x`, `x?`
            return self.of(term.operands[0], depth, steps)
        if term.is_call and (shape := self._made_by(term, depth, steps)) is not None:
            return shape
        if term.written == "data" and (shape := self._serializer_data(term.receiver, depth)):
            return shape
        if term.op is ex.Member and term.written == "data" and term.receiver.written == "jsonify":
            return self.of(term.receiver, depth, steps)
        return self._from_earlier(term, depth, steps)

    def _from_earlier(self, term: Term, depth: int, steps: int) -> Shape:
        """By its declared type, else by where it comes from, else by the resolver's type."""
        declared = self._types.written(_declared_type(term), depth)
        if declared and not (declared.unknowns and not declared.fields):
            return declared
        earlier = term.tracer.step(term)
        is_untyped = term.parameter and term.parameter[0].name and not _declared_type(term)
        if is_untyped and not (earlier or depth or term.frames):
            earlier = term.tracer.passed_to(term)  # a function that sends what it is given
        if earlier:
            shape = self.of_any(earlier, depth, steps)
            if shape.fields:
                return shape
        return self._types.resolved(term.value, depth)

    def _made_by(self, call: Term, depth: int, steps: int) -> Shape | None:
        """None for a call of the project's own function."""
        if contents := resources.resource_contents(call):
            # A setting decides whether it is put under `data`, so it counts as given both ways.
            inner = self.of_any(contents, depth, steps)
            return merged([inner, at_path(["data"], inner)])
        symbol, name = call.symbol, call.written
        if symbol and symbol.kind == f.TYPE:
            arguments = tuple(self._types.written(e, depth + 1) for e in call.type_arguments)
            return self._types.of_symbol(symbol, arguments, depth)
        if symbol:
            return None
        pairs = [each for each in call.parts if each.op is ex.Pair]
        if (
            pairs
            and len(pairs) == len(call.parts)
            and (call.op is ex.New or name in ("dict", "jsonify"))
        ):
            return self._record(call, pairs, depth, steps)
        if name in ("as_json", "to_json") and (only := call.argument(None, "only")):
            more = (call.argument(None, "methods"), call.argument(None, "include"))
            return merged(map(resources.of_permitted, filter(None, (only, *more))))
        if name.startswith("render") and (blueprint := call.receiver.type):
            return self._types.of_symbol(blueprint, (), depth)
        if name in ("plainToClass", "plainToInstance"):
            return self._types.written(call.argument(0), depth)
        if name in ("dump", "dumps") and (shape := self._serializer_data(call.receiver, depth)):
            return shape
        if name == "map" and (functions := call.argument(0).functions()):
            results = [call.tracer.term(each.unit, v) for each in functions for v in each.values]
            return list_of(self.of_any(results, depth, steps))
        if _CARRIES_ARGUMENT.fullmatch(name) and call.parts:
            bodies = [call.argument(None, *_BODY_KEYWORDS), *call.arguments]
            shapes = (self.of(each, depth, steps) for each in bodies)
            return next((each for each in shapes if each.fields), UNKNOWN)
        if _CARRIES_RECEIVER.fullmatch(name) and not call.parts:
            return self.of(call.receiver, depth, steps)
        return self._types.resolved(call.value, depth)

    def _serializer_data(self, serializer: Term, depth: int) -> Shape:
        """Of `OrderSerializer(order).data` and `OrderSchema().dump(order)`."""
        shapes = []
        for made in serializer.origins():
            symbol = made.symbol if made.is_call else None
            if symbol and symbol.kind == f.TYPE and schemas.is_serializer(made.tracer, symbol):
                shape = self._types.of_symbol(symbol, (), depth)
                shapes.append(list_of(shape) if made.argument(None, "many") else shape)
        return merged(shapes)

    def _record(self, record: Term, entries: list[Term], depth: int, steps: int) -> Shape:
        if depth >= MAX_DEPTH:
            return OPEN_OBJECT
        fields: dict[str, Field] = {}
        unknowns = 0
        for name, value in [*map(_entry, entries), *self._added_to(record)]:
            if name:
                fields[name] = Field(name, self.of(value, depth + 1, steps))
            else:
                spread = self.of(value, depth, steps)
                fields |= {field.name: field for field in spread.fields}
                unknowns += spread.unknowns
        return Shape(OBJECT, tuple(fields.values()), unknowns)

    def _added_to(self, record: Term) -> list[tuple[str, Term]]:
        """What later statements put into it. An entry with no name is one that is not known."""
        nothing, added = record.at(f.NOTHING), []
        holders = [record]
        for holder in holders:
            for user in self._forward.users(holder):
                if user.op in (ex.Typed, ex.Either) and user not in holders:
                    holders.append(user)
                elif user.op is ex.Call and user.written in _MUTATORS:
                    added.append(("", nothing))
                elif user.op in (ex.Member, ex.Subscript):
                    name = user.key.literal if user.op is ex.Subscript else user.written
                    for later in self._forward.users(user):
                        if later.op is ex.Assign and later.target == user:
                            added.append((name, later.inner) if name else ("", nothing))
                        elif later.op is ex.Call and name in _MUTATORS:
                            added.append(("", nothing))
        return added


def _entry(entry: Term) -> tuple[str, Term]:
    is_computed = entry.op is ex.Pair and not entry.name
    name = entry.name if entry.op is ex.Pair else ""
    return name, entry.at(f.NOTHING) if is_computed else entry.inner


def _declared_type(term: Term) -> Term:
    """That of a parameter, a member or a function's result. Inside a wrapper, the caller knows."""
    if parameter := term.parameter:
        function, position = parameter
        is_followed = any(frame.function is function for frame in term.frames)
        return term.at(f.NOTHING if is_followed else function.parameters[position].type)
    symbol = term.symbol if term.op in (ex.Name, ex.Member, ex.Call) else None
    if symbol is None or symbol.kind == f.TYPE:
        return term.at(f.NOTHING)
    return term.tracer.term(symbol.unit, symbol.type)
