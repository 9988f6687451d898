"""Carries the project's types through common libraries, as `repository.findById(id)` does.

The call itself stays External, which is what framework rules match.
"""

from __future__ import annotations

from collections.abc import Sequence

from stratagraph.languages.java.conversions import Conversions
from stratagraph.model import expressions as ex
from stratagraph.model.facts import FILE
from stratagraph.semantic.memory import remembered
from stratagraph.semantic.types.overloads import choose_overloads
from stratagraph.semantic.types.values import External, Function, Instance, Value
from stratagraph.semantic.units import Symbol, Unit


class Described(Conversions):
    def eval_call(self, unit: Unit, expression: ex.Invocation, index: int) -> Value | None:
        target = self.typed_target(unit, index)
        found = None if target is None else self.result(target, unit, expression)
        if found is None and type(plain := self.target(unit, index)) is External:
            return self.result(plain, unit, expression)
        return found

    def typed_target(self, unit: Unit, index: int) -> Value | None:
        """What a call runs, with a library's method replaced by its description."""
        target, call = self.target(unit, index), unit.call_at(index)
        if type(target) is not External or target.is_result or type(call) is ex.New:
            return target
        callee = unit.expressions[call.callee]
        owner, _, name = target.name.rpartition(".")
        receiver = self.value(unit, callee.target) if type(callee) is ex.Member else External(owner)
        for described in self.descriptions(self.receivers(receiver)[0]):
            if methods := self.methods(described.symbol, name):
                chosen = choose_overloads(self, Function(methods, described), unit, call)
                if len(chosen) == 1:
                    return Function(chosen, described)
        return target

    def element(self, iterable: Value) -> Value | None:
        found = super().element(iterable)
        for described in () if found else self.descriptions(iterable):
            found = found or super().element(described)
        return found

    def descriptions(self, value: Value | None) -> list[Instance]:
        """Those of a type and of all above it, the nearest first."""
        if type(value) is Instance:
            if not any(map(self._describing, self.ancestors(value.symbol))):
                return []  # as for most, so its type arguments need not be filled in
            outside = [each for each in self.lineage(value) if type(each) is External]
            return [described for each in outside for described in self.descriptions(each)]
        symbols = self._describing(value)
        if not symbols or type(value) is not External:
            return []
        described = [Instance(symbol, value.arguments) for symbol in symbols]
        return described + [above for each in described for above in self.descriptions(each)]

    def _describing(self, value: Value | None) -> Sequence[Symbol]:
        if type(value) is External and "." in value.name:
            return self._by_name().get(value.name, ())
        return ()

    @remembered()
    def _by_name(self) -> dict[str, list[Symbol]]:
        """The stub imports each type that it describes."""
        stub = self.world.library(self.language, "described")
        assert stub is not None
        names = [imported.specifier for _, imported in stub.facts.each(ex.ModuleRef)]
        return {name: stub.inside(FILE, name.rpartition(".")[2]) for name in names}
