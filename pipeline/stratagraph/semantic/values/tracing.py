"""Follows a value back to where it was made: through locals, members, returns and parameters."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.gaps import limited, within
from stratagraph.semantic.types.overloads import pair_arguments
from stratagraph.semantic.types.values import Class, Field, Function, Instance, Module, Record
from stratagraph.semantic.units import Symbol
from stratagraph.semantic.values.blanks import (
    is_blank,
    is_left_out,
    is_null,
    is_text,
    with_optional_parts,
)
from stratagraph.semantic.values.callers import ReverseLookups
from stratagraph.semantic.values.foreign import is_foreign
from stratagraph.semantic.values.subclasses import base_calls, overriding_values, subclass_of
from stratagraph.semantic.values.terms import Frame, Term
from stratagraph.semantic.values.texts import PossibleStrings, evaluate_texts
from stratagraph.semantic.world import World

MAX_FRAMES = 10
MAX_WRAPPERS = 6
MAX_SETTER_CALLS = 16
MAX_STEPS = 1000  # of one trace
MAX_CALLERS_FOLLOWED = 256  # for a parameter's values; a wrapper's callers are all followed
_MADE_IN_PLACE = frozenset(
    (ex.Unknown, ex.String, ex.Concat, ex.Literal, ex.New, ex.ListOf, ex.TupleOf, ex.RecordOf)
)
_PASS_THROUGH = (ex.Typed, ex.Narrowed, ex.Pair, ex.Assign, ex.Await)


class TextRules(Protocol):
    """What frameworks know of the strings that a library's calls and settings give."""

    def texts_for(self, term: Term) -> Sequence[Callable[[Term], Iterable[str] | None]]: ...

    def is_string_function(self, call: Term) -> bool: ...


class Tracer(ReverseLookups):
    def __init__(self, world: World, rules: TextRules) -> None:
        super().__init__(world)
        self.rules = rules
        self._spreading: set[Term] = set()

    def texts(self, term: Term) -> PossibleStrings:
        return evaluate_texts(term)

    def origins(self, term: Term, callers: bool) -> list[Term]:
        earlier = self.step(term)
        if not earlier and not callers:  # most terms are their own origin
            return [term]
        seen: set[Term] = set()
        found, stack = [], [term]
        while stack and within(len(seen), MAX_STEPS, "steps to a value"):
            current = stack.pop()
            if current not in seen:
                seen.add(current)
                earlier = self.step(current)
                if not earlier and callers and current.op is ex.ParameterRef:
                    earlier = self.passed_to(current)
                if earlier:
                    stack += reversed(earlier)
                else:
                    found.append(current)
        return found

    def step(self, term: Term) -> list[Term]:
        """What a term has its value from. Nothing, if it makes the value or that is not known."""
        memory = self.memory
        memory.spend(1)  # also for a step that is known, so that no walk over them can be endless
        if type(term.unit.expressions[term.index]) in _MADE_IN_PLACE:
            return []
        known = memory.expressions  # lives as long as the reads that it stands for
        earlier: list[Term] | None = known.get(term)
        if earlier is None:
            known[term] = []
            earlier = known[term] = self._step(term)
        return earlier

    def _step(self, term: Term) -> list[Term]:
        expression = term.expression
        if type(expression) in (ex.Name, ex.Member, ex.DefinitionRef):
            return self._named(term)
        if type(expression) is ex.Call:
            return self._returned(term)
        if type(expression) is ex.ParameterRef:
            return self._argument(term, term.unit.symbols[expression.function], expression.position)
        if type(expression) is ex.Either:
            return with_optional_parts(term.operands) if term.frames else term.operands
        if type(expression) is ex.Binary and expression.operator in ("||", "??", "or"):
            given, default = term.operands
            if is_left_out(given):
                return [default]
            is_given = term.frames and all(map(is_text, given.origins()))
            return [given] if is_given else [given, default]
        if type(expression) is ex.This:
            return self.receivers(term, expression.definition)
        if type(expression) is ex.Element:
            return self._listed(term.at(expression.iterable))
        if type(expression) is ex.Part:
            return self._part(term.at(expression.whole), expression.position)
        if isinstance(expression, _PASS_THROUGH):
            return [term.at(expression.value)] if expression.value else []
        return self._indexed(term) if type(expression) is ex.Subscript else []

    def _part(self, whole: Term, position: int) -> list[Term]:
        parts = []
        for made in whole.origins():
            if listed := made.match(ex.Items):
                if -len(listed.items) <= position < len(listed.items):
                    parts.append(made.at(listed.items[position]))
            elif made.is_call and position == 0:
                # `client, err := dial()`: the first result of a library's call stands for the call.
                parts.append(made)
        return parts

    def _listed(self, whole: Term) -> list[Term]:
        return self.items(whole) if any(o.op in _LISTS for o in whole.origins()) else []

    def _indexed(self, term: Term) -> list[Term]:
        whole, key = term.operands
        if key.literal is not None:
            return self.entries(whole, key.literal) + self._assigned(term)
        items, number = self._listed(whole), key.match(ex.Literal)
        if number and number.text.isdecimal():
            return items[int(number.text) :][:1]
        return items if key and all(map(is_text, items)) else []

    def _named(self, term: Term) -> list[Term]:
        meaning = term.resolver.meaning(term.unit, term.index)
        if type(meaning) is Field and not meaning.symbol.unit.is_library:
            return self._member_values(term, meaning.symbol)
        if term.op is ex.Member:
            receiver = term.receiver
            if isinstance(module := receiver.value, Module):
                bound = term.resolver.exported_expressions(module.unit, term.written)
                return [self.term(unit, index) for unit, index in bound]
            if isinstance(meaning, (Function, Class)):
                return []
            return self.entries(receiver, term.written)
        if isinstance(meaning, Record):
            return [self.term(meaning.unit, meaning.expression)]
        if term.op is ex.Name and not isinstance(meaning, (Function, Class)):
            held = [term.at(index) for index in term.unit.bound(term.written)]
            may_be_global = term.unit.language.traits.has_implicit_globals
            return held or (self._assigned(term) if may_be_global else [])
        return []

    def _assigned(self, term: Term) -> list[Term]:
        """What the file assigns to an entry, `config["URL"]`, or to an undeclared name."""
        uses = map(term.at, self.uses_in(term.unit).get(term.written, ()))
        writes = [use.operands for use in uses if use.op is ex.Assign]
        return [value for target, value in writes if _is_spelled_alike(target, term)]

    def _member_values(self, term: Term, member: Symbol) -> list[Term]:
        if member.outer is None or member.flags & f.STATIC:
            return self.held(term, member, None)
        if self._is_option(member):
            return self.held(term, member, [])
        holders = [term.receiver] if term.op is ex.Member else self.receivers(term, member.parent)
        origins = [made for holder in holders for made in holder.origins()]
        if member.outer.form in _SHAPES and any(each.open_objects() for each in holders):
            # An object of such a type is a literal that the function's caller writes.
            return [given for made in origins for given in self._entry_of(made, member.name)]
        return self.held(term, member, [each for made in origins for each in self._concrete(made)])

    def _concrete(self, made: Term) -> list[Term]:
        """A parameter that has an interface's type is the objects that are passed to it."""
        kind = made.type if made.op is ex.ParameterRef else None
        return made.origins(callers=True) if kind and kind.form == "interface" else [made]

    def held(self, term: Term, member: Symbol, objects: list[Term] | None) -> list[Term]:
        """A member's values in those objects, as `term` reads it. With None, it is static."""
        # `Code = ""` only fills the place until the object is given its data.
        is_filler = is_blank if objects is not None and member.kind == f.FIELD else is_null
        own = [value for value in member.values if not is_filler(self.term(member.unit, value))]
        contexts: list[tuple[Frame, ...]] = []
        subclasses: dict[Symbol | None, None] = {}
        # The object's own construction says more than all constructions of its type.
        for made in objects or [term.at(f.NOTHING)] * (objects is not None):
            if given := self._entry_of(made, member.name):
                return given
            if overriding := overriding_values(made, member):
                return overriding
            frames = self.entering(made) if made.is_call else ()
            kind = subclass_of(member, made, term)
            subclasses[kind] = None
            upward = base_calls(term, kind, member.outer, frames) if kind else []
            contexts += filter(None, [*map(self.entering, upward)] or [frames])
        # `T data` holds something else for each user, so other objects say nothing of this one.
        if not contexts and self.term(member.unit, member.type).op is ex.TypeParameterRef:
            return []
        values = [
            Term(self, member.unit, value, frames)
            for frames in contexts or [() if objects is None else term.frames]
            for value in own
        ]
        # What the project puts into objects of its own says nothing of one that a library made.
        if objects and not contexts and all(is_foreign(each, member.outer) for each in objects):
            return [each for each in values if not each.parameter]
        if not values and member.kind == f.FIELD:
            kinds = list(subclasses) if subclasses and None not in subclasses else [None]
            written = [each for kind in kinds for each in self._written(member, kind, is_filler)]
            stored = _outside_tests(dict.fromkeys(written), term)
            values = [
                each for value in stored for each in self._values_from_callers(value, contexts)
            ]
            # Where the caller's own file sets it, the other set-ups are for other objects.
            callers = [frame.unit for frame in term.frames[:1]]
            values = [v for v in values if v.frames and v.frames[0].unit in callers] or values
        return limited(values, MAX_CALLERS_FOLLOWED, "values of one field")

    def _written(
        self, member: Symbol, subclass: Symbol | None, is_filler: Callable[[Term], bool]
    ) -> list[Term]:
        every = self.written_to(member, subclass)
        given = [each for each in every if not is_filler(each)]
        if given or subclass is None or member.visibility == "public":
            return given
        # It is set for other subclasses alone, so here it keeps its blank.
        return [each for each in every if each.literal == ""]

    def _is_option(self, member: Symbol) -> bool:
        """Whether a lambda such as `func(c *Client) { c.name = name }` may replace the member."""
        if not member.unit.language.traits.has_option_functions:
            return False
        for write in self.writes_named(member.unit, member.name, "own"):
            target = write.target
            parameter = target.receiver.parameter
            if parameter and not parameter[0].name and target.symbol is member:
                return True
        return False

    def _values_from_callers(self, stored: Term, contexts: list[tuple[Frame, ...]]) -> list[Term]:
        """If a field is set from a parameter, as in `setUrl(u) { this.url = u }`, return what the
        callers pass. Neither a setter nor a factory counts as a wrapper.
        """
        is_text_function = self.rules.is_string_function(stored)
        first = stored.argument(0) if is_text_function else stored
        parts = first.operands if first.op in (ex.Concat, ex.Binary) else [first]
        functions = [part.parameter[0] for part in parts if part.parameter]
        if inside := [frames for frames in contexts if frames[-1].function in functions]:
            return [Term(self, stored.unit, stored.index, frames) for frames in inside]
        called = _outside_tests_by_site(self._from_callers(stored, functions))
        if len(called) > MAX_SETTER_CALLS and all(each.form == "method" for each in functions):
            return []  # a builder's field, which holds something else for each of its users
        return called or [stored]

    def entries(self, term: Term, name: str) -> list[Term]:
        return [found for made in term.origins() for found in self._entry_of(made, name)]

    def _entry_of(self, made: Term, name: str) -> list[Term]:
        expression = made.expression
        if type(expression) is ex.RecordOf:
            entries = expression.entries
        elif type(expression) is ex.Call or type(expression) is ex.New:
            entries = expression.arguments
        else:
            return []
        for index in reversed(entries):
            entry = made.unit.expressions[index]
            if type(entry) is ex.Pair and entry.name == name:
                return [made.at(entry.value)]
            if type(entry) is ex.Spread and (spread := made.at(index)) not in self._spreading:
                self._spreading.add(spread)
                try:
                    if found := self.entries(made.at(entry.value), name):
                        return found
                finally:
                    self._spreading.discard(spread)
        return []

    def items(self, term: Term) -> list[Term]:
        return self._unseen_items(term, 0, set())

    def _unseen_items(self, term: Term, depth: int, seen: set[Term]) -> list[Term]:
        if not term or depth >= MAX_FRAMES:
            return []
        items: list[Term] = []
        for made in term.origins():
            if made in seen:  # `routes += [...]` may be among the origins of its own left side
                continue
            seen.add(made)
            if made.op in _LISTS:
                for item in made.operands:
                    if item.op is ex.Spread:
                        items += self._unseen_items(item.operands[0], depth + 1, seen)
                    else:
                        items.append(item)
            elif ex.is_binary(made.expression, "+") and self._is_list(made):
                left, right = made.operands
                # A long sum leans left, so only its right sides count as nesting.
                items += self._unseen_items(left, depth, seen)
                items += self._unseen_items(right, depth + 1, seen)
            else:
                items.append(made)
        return list(dict.fromkeys(items))

    def _is_list(self, total: Term) -> bool:
        seen, sums = {total}, [total]
        for each in sums:
            for made in (o for side in each.operands for o in side.origins()):
                if made.op in _LISTS:
                    return True
                if made.op is ex.Binary and made not in seen:
                    seen.add(made)
                    sums.append(made)
        return False

    # Into and out of functions

    def function_run_by(self, call: Term) -> tuple[Function, Symbol] | None:
        resolver = call.resolver
        target = resolver.target(call.unit, call.index)
        if type(target) is Class and type(target.instance) is Instance:
            target = resolver.constructor(target.instance, call.unit, call.unit.call_at(call.index))
        if type(target) is Function and not target.symbols[0].unit.is_library:
            declared = target.symbols[0]  # may be an overload's bare signature
            is_hidden = declared.flags & f.HIDDEN
            return target, (resolver.stand_in(declared) if is_hidden else None) or declared
        return None

    def entering(self, call: Term) -> tuple[Frame, ...]:
        """The context inside the function that a call runs; empty if it cannot be followed."""
        run = self.function_run_by(call)
        if run is None or not within(len(call.frames) + 1, MAX_FRAMES, "nested calls to a value"):
            return ()
        frame = Frame(run[1], call.unit, call.index)
        return () if frame in call.frames else (*call.frames, frame)

    def _returned(self, call: Term) -> list[Term]:
        traits, name = call.unit.language.traits, call.written
        for receiver, method in traits.identity_calls:
            if name == method and call.receiver.written == receiver:
                return call.arguments[:1]
        if name in traits.computing_calls:
            computed = [each for each in call.arguments[:1] if each.op is ex.DefinitionRef]
            return [call.at(value) for each in computed for value in each.function.values]
        frames = self.entering(call)
        if not frames or (function := frames[-1].function).form == "constructor":
            return []
        values = [Term(self, function.unit, value, frames) for value in function.values]
        return [value for value in values if not is_null(value)]

    def _argument(self, term: Term, function: Symbol, position: int) -> list[Term]:
        for depth in reversed(range(len(term.frames))):
            if (frame := term.frames[depth]).function is function:
                if frame.call == f.NOTHING:  # see `as_called`
                    return list(filter(None, [term.at(function.parameters[position].default)]))
                call = Term(self, frame.unit, frame.call, term.frames[:depth])
                return self._given(call, function, position)
        around = term.at(function.context)
        loop_methods = term.unit.language.traits.loop_methods
        if position == 0 and around.op is ex.Call and around.written in loop_methods:
            return self._listed(around.receiver)
        # An object's settings come from wherever it is made: a constructor is no wrapper.
        if function.form != "constructor":
            return []
        default = function.parameters[position].default
        return self.passed_to(term) or ([term.at(default)] if default else [])

    def passed_to(self, parameter: Term) -> list[Term]:
        if parameter.parameter is None:
            return []
        function, position = parameter.parameter
        calls = _outside_tests(self.callers(function), parameter)
        calls = [call for call in calls if not self.is_test_beside(call, function)]
        return [a for c in calls[:MAX_CALLERS_FOLLOWED] for a in self._given(c, function, position)]

    def _given(self, call: Term, function: Symbol, position: int) -> list[Term]:
        # A call that `callers` found by an injected name has no target of its own.
        run = self.function_run_by(call) or (Function((function,)), function)
        if function.form == "constructor" and run[1] is not function:
            return []
        if position == 0 and call.resolver.receivers_filled(run[0], function):
            return [call.receiver] if call.receiver else []
        pairs = pair_arguments(
            call.resolver, run[0], function, call.unit, call.unit.call_at(call.index)
        )
        given = [call.at(argument) for at, argument in pairs or () if at == position]
        default = function.parameters[position].default
        return given or (
            [self.term(function.unit, default)] if default and pairs is not None else []
        )

    def receivers(self, term: Term, holder: int) -> list[Term]:
        """What a method of the type `holder` is called on, in the term's context."""
        for depth in reversed(range(len(term.frames))):
            frame = term.frames[depth]
            function = frame.function
            if function.unit is term.unit and holder in (function.parent, function.index):
                call = Term(self, frame.unit, frame.call, term.frames[:depth])
                made = call if function.form == "constructor" else call.receiver
                return [made] if made and made.op is not ex.Super else []
        return []

    def supplied(
        self, call: Term, needed: Callable[[Term], Term], enough: Callable[[str], bool]
    ) -> Iterator[Term]:
        texts = self.texts(needed(call))
        outer = [] if all(map(enough, texts.strings)) else self.outward(call, texts.open_in)
        if not outer:
            yield call
        for each in outer:
            yield from self.supplied(each, needed, enough)

    def as_called(self, term: Term) -> list[Term]:
        """The term as the callers of its function fill it in; with none, as the defaults do."""
        functions = self.texts(term).open_in
        called = _outside_tests_by_site(self._from_callers(term, functions))
        defaults = tuple([Frame(each, term.unit, f.NOTHING) for each in functions])
        return called or [Term(self, term.unit, term.index, (*defaults, *term.frames))]

    def outward(self, call: Term, functions: Iterable[Symbol]) -> list[Term]:
        """The call as each caller reaches it, of the first of those functions that has callers."""
        unit, index = (
            (call.frames[0].unit, call.frames[0].call) if call.frames else (call.unit, call.index)
        )
        if index not in self.owners(unit):
            return self._from_callers(call, functions)
        owner = self.owners(unit)[index][0]
        around = [] if owner == f.FILE else [unit.symbols[owner]]
        while around and around[-1].outer is not None:
            around.append(around[-1].outer)
        # A parameter of any other function got here through a field: its callers make no call.
        inside = [
            each for each in functions if each in around or (not each.name and each.unit is unit)
        ]
        return self._from_callers(call, inside)

    def _from_callers(self, call: Term, functions: Iterable[Symbol]) -> list[Term]:
        followed = {frame.function for frame in call.frames}
        for function in functions:
            if function not in followed and (callers := self.callers(function)):
                if not within(len(call.frames) + 1, MAX_WRAPPERS, "wrappers around one call"):
                    break
                frames = [(Frame(function, c.unit, c.index), *call.frames) for c in callers]
                return [Term(self, call.unit, call.index, each) for each in frames]
        return []


_SHAPES = ("interface", "alias", "object")
_LISTS = (ex.ListOf, ex.TupleOf)


def _outside_tests(terms: Iterable[Term], asking: Term) -> list[Term]:
    """What a test passes says nothing of the value that the product's own code has."""
    if asking.unit.is_test:
        return list(terms)
    return [term for term in terms if not term.unit.is_test]


def _outside_tests_by_site(terms: list[Term]) -> list[Term]:
    return [term for term in terms if not term.place.is_test]


def _is_spelled_alike(one: Term, other: Term) -> bool:
    """A name is the same in any scope, since it is no local."""
    if one.index == other.index or one.op is not other.op:
        return one.index == other.index
    if one.op is ex.Subscript:
        return all(map(_is_spelled_alike, one.operands, other.operands))
    is_named = one.op in (ex.Name, ex.Member) and one.written == other.written
    return is_named and _is_spelled_alike(one.receiver, other.receiver)
