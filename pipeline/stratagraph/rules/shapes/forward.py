"""A file's expressions by what they are made of, to follow a value to where it is used."""

from __future__ import annotations

from collections import defaultdict

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.units import Symbol, Unit
from stratagraph.semantic.values.terms import Term
from stratagraph.semantic.values.tracing import Tracer

_USING = tuple(kind for kind in ex.KINDS if kind is not ex.Concat and ex.has_operands(kind))


class Forward:
    def __init__(self, tracer: Tracer) -> None:
        self.tracer, self.memory = tracer, tracer.memory

    def users(self, term: Term) -> list[Term]:
        return term.each_at(self._users(term.unit).get(term.index, ()))

    def returning(self, term: Term) -> list[Symbol]:
        return self._returning(term.unit).get(term.index, [])

    def parameter(self, function: Symbol, position: int) -> list[Term]:
        found = self._parameters(function.unit).get((function.index, position), ())
        return [self.tracer.term(function.unit, each) for each in found]

    def calls_in(self, function: Symbol) -> list[Term]:
        """Those in its lambdas too."""
        calls = self._calls(function.unit).get(function.index, ())
        return [self.tracer.term(function.unit, each) for each in calls]

    def entered(self, call: Term, argument: Term) -> list[Term]:
        """The parameter that an argument is, inside the project's function that is called."""
        function = call.symbol
        if function is None or function.kind != f.FUNCTION:
            return []
        frames = self.tracer.entering(call)
        if not frames or frames[-1].function is not function:
            return []
        inside = [
            Term(self.tracer, function.unit, each.index, frames)
            for position in range(len(function.parameters))
            for each in self.parameter(function, position)
        ]
        return [each for each in inside if argument in self.tracer.step(each)]

    def method_calls(self, receiver: Term, *names: str) -> list[Term]:
        members = [e for e in self.users(receiver) if e.op is ex.Member and e.written in names]
        return [c for m in members for c in self.users(m) if c.is_call and c.callee == m]

    def read_site(self, term: Term) -> tuple[int, int] | None:
        return next(iter(self._reads(term.unit).get(term.index, ())), None)

    def read_only_by(self, function: Symbol) -> list[Term]:
        """The members that it reads, and nothing else in its file does."""
        return [
            self.tracer.term(function.unit, index)
            for index, sites in self._reads(function.unit).items()
            if all(owner == function.index for owner, _ in sites)
        ]

    # Each index is made only for the files that need it: most handlers' need no users.

    @remembered()
    def _users(self, unit: Unit) -> dict[int, list[int]]:
        users: dict[int, list[int]] = defaultdict(list)
        for number, expression in unit.whole().each(*_USING):
            if type(expression) is ex.Member or type(expression) is ex.Subscript:
                users[expression.target].append(number)
            elif type(expression) is ex.Call or type(expression) is ex.New:
                users[expression.callee].append(number)
                for argument in expression.arguments:
                    users[argument].append(number)
            elif type(expression) is ex.Pair or type(expression) is ex.Typed:
                users[expression.value].append(number)
            elif type(expression) is ex.Apply:
                users[expression.generic].append(number)
            else:
                for operand in ex.operands(expression):
                    users[operand].append(number)
        users.pop(f.NOTHING, None)
        return users

    @remembered()
    def _returning(self, unit: Unit) -> dict[int, list[Symbol]]:
        functions: dict[int, list[Symbol]] = defaultdict(list)
        for symbol in unit.whole().definitions:
            if symbol.kind == f.FUNCTION:
                for value in symbol.values:
                    functions[value].append(symbol)
        return functions

    @remembered()
    def _parameters(self, unit: Unit) -> dict[tuple[int, int], list[int]]:
        """By function and position."""
        parameters: dict[tuple[int, int], list[int]] = defaultdict(list)
        for number, each in unit.whole().each(ex.ParameterRef):
            parameters[each.function, each.position].append(number)
        return parameters

    @remembered()
    def _calls(self, unit: Unit) -> dict[int, list[int]]:
        """By the definition that makes them."""
        calls: dict[int, list[int]] = defaultdict(list)
        for site in unit.whole().sites():
            if site.role == f.CALLED:
                calls[site.owner].append(site.expression)
        return calls

    @remembered()
    def _reads(self, unit: Unit) -> dict[int, list[tuple[int, int]]]:
        """The definitions and the lines that read each member."""
        reads: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for site in unit.whole().sites():
            if site.role != f.CALLED:
                reads[site.expression].append((site.owner, site.line))
        return reads
