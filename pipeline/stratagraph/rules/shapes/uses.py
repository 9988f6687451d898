"""Follows a response, a request or a message forwards, to the fields that are read of it.

This may take a method for a field, and does no harm by it: the check only believes in a use of
what the other side gave.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import Place
from stratagraph.model.findings.shapes import BODY, HEADER, LIST, OBJECT, QUERY
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.shapes import resources, schemas
from stratagraph.rules.shapes.declared import Types
from stratagraph.rules.shapes.forward import Forward
from stratagraph.rules.shapes.tree import (
    MAX_DEPTH,
    UNKNOWN,
    Field,
    Shape,
    at_path,
    merged,
    unchecked,
)
from stratagraph.semantic.units import Symbol
from stratagraph.semantic.values.terms import Term

MAX_STEPS = 400
MAX_RETURNS = 2  # functions that a value is followed out of, besides the wrappers that sent it
MAX_CALLERS = 16
MAX_HANDOVERS = 2  # functions that a value is followed into

_PASSING = (ex.Await, ex.Narrowed, ex.Either, ex.Element, ex.Spread, ex.Special)
# The members of an envelope that hold its body, or the text of it.
_BODIES = lazy_pattern(
    r"json|data|[Bb]ody|get_json|getBody|[Cc]ontent|text|string|bytes|[Vv]alue|payload|getPayload"
    r"|ReadAs(?:String|Stream)Async|responseJSON"
)
_INNER_ENVELOPES = ("message", "req", "Request", "request", "input")
_QUERIES = lazy_pattern(r"query|query_params|args|GET|searchParams")
_ENVELOPE_ONLY = lazy_pattern(
    r"ok|[Ss]tatus\w*|[Hh]eaders?|url|error|request|config|key|id|type|code|length|path"
    r"|is(?:Pending|Loading|Fetching|Error|Success)"
)
# Methods whose result is still their receiver.
_SAME = lazy_pattern(
    r"catch|finally|unwrap|expect|map_err|error_for_status|with_context|context|ConfigureAwait"
    r"|toPromise|decode|toString|read|send|retrieve|block|execute|Result|ok_or|filter|slice|sort|find"
)
_CALLBACKS = lazy_pattern(r"then|done|success|subscribe|map|forEach|flatMap|filter|find|some|every")
# Calls that take a request that was built before, and give its response.
_SENDING = ("Do", "SendAsync", "Send", "send", "sendAsync", "execute", "newCall", "urlopen")
_PASSES_RESULT = ("then",)
_PART_GETTERS = {
    **dict.fromkeys(("query", "Query", "DefaultQuery", "GetQuery", "QueryParam"), QUERY),
    **dict.fromkeys(("input", "json"), BODY),
}
_KEY_GETTERS = ("get", "Get", "getlist", "pop", "fetch", "dig", "GetProperty", "getString", "path")
# Libraries' functions whose result is their argument, decoded or as it is.
_DECODERS = lazy_pattern(
    r"loads?|parse|json_decode|ReadAll|NewDecoder|NewReader|from_(?:str|slice|value)|readValue"
    r"|readTree|fromJson|Deserialize\w*|Unmarshal|string|GetString|(?:first|last)ValueFrom"
)
_QUERY_HOOKS = ("useQuery", "useSuspenseQuery")  # they take tRPC's `queryOptions()`
# Calls that fill a variable, or make an object of the type that they are given.
_FILLERS = lazy_pattern(
    r"Decode|Unmarshal|(?:Should)?Bind(?:JSON)?|BodyParser|readValue|fromJson|readEntity"
    r"|bodyTo(?:Mono|Flux)|toEntity|body|exchange|(?:get|post|patch)For(?:Object|Entity)"
)
_VALIDATORS = ("model_validate", "model_validate_json", "parse_obj", "load", "loads")
_ZOD_PARSERS = ("parse", "safeParse", "parseAsync", "safeParseAsync")


class Held(NamedTuple):
    """An expression, and what it holds of the thing that is followed."""

    term: Term
    path: tuple[str, ...] | None = None  # into the body; None for the envelope around it
    returns: int = 0
    handovers: int = 0


class Uses:
    """For one start. A request's paths begin with its part: `body`, `query` or `header`."""

    def __init__(self, types: Types, forward: Forward, at: Place, is_request: bool = False) -> None:
        self._types, self._forward, self._at, self._is_request = types, forward, at, is_request
        self._body = (BODY,) if is_request else ()
        self._found: list[Shape] = []
        self._waiting: list[Held] = []

    def of(self, starts: list[Held]) -> Shape | None:
        seen: set[tuple[Term, object]] = set()
        waiting = self._waiting = list(starts)
        while waiting and len(seen) < MAX_STEPS:
            held = waiting.pop()
            if (held.term, held.path) not in seen:
                seen.add((held.term, held.path))
                waiting += list(self._onward(held))
        return merged(self._found) if self._found else None

    def _onward(self, held: Held) -> Iterator[Held]:
        term = held.term
        if term.is_call:
            self._note_types_named_by(held)
        for user in self._forward.users(term):
            there = Held(user, held.path, held.returns, held.handovers)
            if user.op in _PASSING or (user.op is ex.Part and not user.position):
                yield there
            elif user.op is ex.Typed and user.inner == term:
                self._note_type(held, user.operands[0])
                yield there
            elif user.op is ex.Binary and user.tag in ("||", "??", "or"):
                yield there
            elif user.op is ex.Member:
                yield from self._member(there)
            elif user.op is ex.Subscript:
                yield from self._key(there, user.key, is_strict=True)
            elif user.op is ex.Pair:
                for call in self._forward.users(user):
                    if user.name == "data":
                        self._note_validator(held, call.callee)
                    if call.is_call:
                        yield from self._handed_on(held, call)
            elif user.is_call and user.callee != term:
                yield from self._argument_of(there)
                yield from self._handed_on(held, user)
        for function in self._forward.returning(term):
            yield from self._returned(held, function)

    def _member(self, held: Held) -> Iterator[Held]:
        member, name = held.term, held.term.written
        users = self._forward.users(member)
        generics = [
            call for each in users if each.op is ex.Apply for call in self._forward.users(each)
        ]
        calls = [each for each in (*users, *generics) if each.is_call and each.callee == member]
        is_getter = self._is_request and any(each.argument(0).literal for each in calls)
        if held.path is None and not is_getter and (part := self._part_named(name)) is not None:
            yield from (held._replace(term=each, path=part) for each in calls or [member])
        elif held.path is None and name in _INNER_ENVELOPES and not calls:
            yield held
        elif calls:
            for call in calls:
                yield from self._method(held._replace(term=call))
        elif held.path is not None or not (self._is_request or _ENVELOPE_ONLY.fullmatch(name)):
            is_written = any(each.op is ex.Assign and each.target == member for each in users)
            # The graph knows who reads a member that has a node.
            if not is_written and (member.symbol is None or member.symbol.flags & f.HIDDEN):
                yield from self._read(held, name)

    def _handed_on(self, held: Held, call: Term) -> Iterator[Held]:
        parameters = []
        if held.handovers < MAX_HANDOVERS:
            parameters = self._forward.entered(call, held.term)
        for each in parameters:
            declared = self._types.written(each.at(each.function.parameters[each.position].type))
            if held.path is not None and _has_members(declared):
                self._note(held, unchecked(declared))
            elif declared.kind in ("", OBJECT, LIST):
                yield held._replace(term=each, handovers=held.handovers + 1)
        if self._is_request and held.path and not parameters and len(held.path) == 1:
            self._found.append(at_path(held.path, UNKNOWN))  # whatever gets it may read any field

    def _part_named(self, name: str) -> tuple[str, ...] | None:
        if self._is_request:
            return request_part(name)
        return () if _BODIES.fullmatch(name) else None

    def _method(self, held: Held) -> Iterator[Held]:
        call, name = held.term, held.term.written
        if self._is_request and held.path is None:
            yield from self._asked_of_request(held)
        if name in _KEY_GETTERS and held.path is not None:
            yield from self._key(held, call.argument(0), is_strict=False)
        if _CALLBACKS.fullmatch(name):
            for function in call.argument(0).functions():
                yield from self.inside(held, function, 0)
        if _SAME.fullmatch(name) or _FILLERS.fullmatch(name) or "Json" in name:
            yield held

    def _asked_of_request(self, held: Held) -> Iterator[Held]:
        """`c.Query("page")`, `$request->input("zip")` and `$request->validate([...])`."""
        call = held.term
        if call.written == "validate" and call.arguments:
            self._note(held, resources.of_rules(call.argument(0)))
        elif (part := _PART_GETTERS.get(call.written)) and call.argument(0).literal:
            yield from self._read(held._replace(path=(part,)), call.argument(0).constant)

    def _key(self, held: Held, key: Term, is_strict: bool) -> Iterator[Held]:
        if key.literal is None:
            yield held  # an item of a list
        elif held.path is not None or not self._is_request:
            # A helper may read a key for only some of its callers.
            fails_without = is_strict and key.unit.language.traits.missing_key_raises
            fails_without = fails_without and not held.handovers
            yield from self._read(held, key.literal, fails_without and self._is_unguarded(held))

    def _is_unguarded(self, read: Held) -> bool:
        """Whether nothing in the file asks for the key in any gentler way, as `in` or `get` do."""
        key = read.term.key
        is_first_spelling = key.index == read.term.index - 1  # a test with `in` leaves no user
        is_only_indexed = all(each.op is ex.Subscript for each in self._forward.users(key))
        return is_first_spelling and is_only_indexed and len(read.path or ()) == 1

    def _read(self, held: Held, name: str, is_required: bool = False) -> Iterator[Held]:
        path = held.path or ()
        if len(path) <= MAX_DEPTH:
            field = Field(name, Shape(), is_required, read_at=self._place_of(held.term))
            self._found.append(at_path(path, Shape(fields=(field,))))
            yield held._replace(path=(*path, name))

    def _argument_of(self, held: Held) -> Iterator[Held]:
        call, name = held.term, held.term.written
        if name in _ZOD_PARSERS and (schema := schemas.of_zod(call.receiver)):
            self._note(held, schema)
        elif call.symbol is not None:
            self._note_validator(held, call.callee)
        elif name in _VALIDATORS and call.receiver.type:
            self._note_validator(held, call.receiver)
        elif held.path is None and name in (*_SENDING, *_QUERY_HOOKS):
            yield held
        elif _DECODERS.fullmatch(name):
            yield held._replace(path=self._body if held.path is None else held.path)

    def _returned(self, held: Held, function: Symbol) -> Iterator[Held]:
        term = held.term
        if function.form == "lambda":
            around = term.at(function.context)
            if around.is_call and around.written in _PASSES_RESULT:
                yield held._replace(term=around)
            return
        if not (self._is_request and held.path is None):
            self._note_type(held, term.at(function.type))
        if term.frames and term.frames[-1].function is function:
            *outer, frame = term.frames
            yield held._replace(term=Term(term.tracer, frame.unit, frame.call, tuple(outer)))
        elif held.returns < MAX_RETURNS and not (self._is_request or term.frames):
            # With a declared type, the graph knows who reads each field.
            is_typed = _has_members(self._types.written(term.at(function.type)))
            callers = () if is_typed else term.tracer.callers(function)[:MAX_CALLERS]
            for call in callers:
                if not call.unit.is_test:
                    yield held._replace(term=call, returns=held.returns + 1)

    def inside(self, held: Held, function: Symbol, position: int) -> Iterator[Held]:
        for parameter in self._forward.parameter(function, position):
            if parameter.unit is held.term.unit:
                parameter = held.term.at(parameter.index)
            self._note_type(held, parameter.at(function.parameters[position].type))
            yield held._replace(term=parameter)

    def _note_types_named_by(self, held: Held) -> None:
        """As in `get<Order>(url)`, `getForObject(url, Order.class)` and `Decode(&order)`."""
        call = held.term
        for argument in call.type_arguments[:1]:
            if "AsJson" not in call.written:  # that one names what is sent
                self._note_type(held, argument)
        if _FILLERS.fullmatch(call.written) and call.symbol is None:
            for argument in call.arguments:
                self._note_filled(held, argument)
        for function in (each for a in call.arguments for each in _success_callbacks(a)):
            for start in self.inside(held._replace(path=()), function, 0):
                self._waiting.append(start)

    def _note_filled(self, held: Held, argument: Term) -> None:
        if argument.op is ex.Typed and argument.inner.op is ex.New:  # a type token
            self._note_type(held, argument.inner.operands[0])
        elif argument.tag == "class":
            self._note_type(held, argument)
        elif not held.term.written.endswith(("Object", "Entity", "exchange", "body")):
            variable = argument.operands[0] if argument.op is ex.Special else argument
            self._note(held, self._types.resolved(variable.value))

    def _note_validator(self, held: Held, named: Term) -> None:
        symbol = named.type
        is_model = symbol and symbol.unit.language.traits.requires_fields and symbol.bases
        if symbol and is_model and held.path is not None:
            self._note(held, self._types.of_symbol(symbol, (), 0))

    def _note_type(self, held: Held, named: Term) -> None:
        shape = self._types.written(named)
        if shape.fields and all(each.name.isdecimal() for each in shape.fields):  # by status
            shape = merged(each.shape for each in shape.fields if each.name.startswith("2"))
        self._note(held, shape)

    def _note(self, held: Held, shape: Shape) -> None:
        if shape.fields:
            self._found.append(at_path(self._body if held.path is None else held.path, shape))

    def _place_of(self, read: Term) -> Place:
        """A read by key has no site, and is placed at what it is read from."""
        tracer, term = read.tracer, read
        while term:
            site = self._forward.read_site(term) or tracer.owners(term.unit).get(term.index)
            if site:
                return tracer.place_in(term.unit, *site)
            term = next(iter(term.operands), term.at(f.NOTHING))
        return self._at


def request_part(name: str) -> tuple[str, ...] | None:
    """The path of the part of a request that its member of that name holds."""
    if _BODIES.fullmatch(name):
        return (BODY,)
    if _QUERIES.fullmatch(name):
        return (QUERY,)
    return (HEADER,) if name == "headers" else None


def _has_members(shape: Shape) -> bool:
    return any(each.member for each in shape.fields)


def _success_callbacks(options: Term) -> list[Symbol]:
    return options.entry("success", "onSuccess").functions() if options.op is ex.RecordOf else []
