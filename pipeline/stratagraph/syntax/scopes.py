"""Expressions, and the locals that hold them while a file is walked in source order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from stratagraph.model import expressions as ex
from stratagraph.model.expressions import Expression
from stratagraph.model.facts import NOTHING
from stratagraph.model.gaps import within
from stratagraph.syntax.masking import TEXT_HOLDERS, mask_value
from stratagraph.syntax.secret_names import secrecy

# A local's name, or the index of an expression such as `this.x` whose type a test has narrowed.
Local = str | int
Outcome = dict[Local, int]  # what one path through the code has assigned

MAX_ALTERNATIVES = 256


class History(list[tuple[Local, int | None]]):
    """Each assignment in a `try`, on any path through it. None stands for a declaration."""

    def values_by_local(self) -> dict[Local, list[int]]:
        """The values that were given to the locals from outside the `try`."""
        values: dict[Local, list[int]] = {}
        inner = set()
        for local, value in self:
            if value is None:
                inner.add(local)
            elif local not in inner:
                values.setdefault(local, []).append(value)
        return values


class Scopes:
    """One flat map of locals, and a trail of changes to undo when a block or a branch ends.

    A block is lowered as `mark`, its statements, `end_block`. For branches, see `flow.py`.
    """

    # Attributes are slower on an object that has over 30 of them outside slots.
    __slots__ = ("expressions", "history", "interned", "locals", "trail")

    def __init__(self) -> None:
        self.expressions: list[Expression] = [ex.Unknown()]
        self.interned: dict[Expression, int] = {}
        self.locals: dict[Local, int] = {}
        self.trail: list[tuple[Local, int | None, bool]] = []  # local, old value, is declared
        self.history: History | None = None  # kept only inside a `try`

    def add(self, expression: Expression) -> int:
        """A new expression with an identity of its own, as a call has."""
        self.expressions.append(expression)
        return len(self.expressions) - 1

    def intern(self, expression: Expression) -> int:
        """An expression that is shared with its equals, and so evaluated once."""
        index = self.interned.get(expression)
        if index is None:
            index = self.interned[expression] = len(self.expressions)
            self.expressions.append(expression)
        return index

    def either(self, alternatives: Iterable[int]) -> int:
        expressions = self.expressions
        flat: dict[int, None] = {}
        for index in alternatives:
            expression = expressions[index]
            if type(expression) is ex.Either:
                flat.update(dict.fromkeys(expression.alternatives))
            else:
                flat[index] = None
        kept = [index for index in flat if not self._narrows_one_of(index, flat)]
        if len(kept) < 2:
            return kept[0] if kept else NOTHING
        first = expressions[kept[0]]
        if type(first) is ex.Typed:
            casts = [expressions[index] for index in kept]
            values = [e.value for e in casts if type(e) is ex.Typed and e.type == first.type]
            if len(values) == len(kept):
                return self.intern(ex.Typed(first.type, self.either(values)))
        if not within(len(kept), MAX_ALTERNATIVES, "values of one variable"):
            kept[MAX_ALTERNATIVES:] = [NOTHING]
        return self.intern(ex.Either(tuple(kept)))

    def _narrows_one_of(self, index: int, others: dict[int, None]) -> bool:
        expression = self.expressions[index]
        while type(expression) is ex.Narrowed:
            if expression.value in others:
                return True
            expression = self.expressions[expression.value]
            if type(expression) is ex.Either and all(i in others for i in expression.alternatives):
                return True
        return False

    def declare(self, name: str, value: int) -> None:
        """A local that ends with its block, and hides any other of that name until then."""
        self.trail.append((name, self.locals.get(name), True))
        self.locals[name] = value
        if self.history is not None:
            self.history.append((name, None))
        # Masked here, because a local's name is not kept in the facts.
        if type(self.expressions[value]) in TEXT_HOLDERS and secrecy(name):
            mask_value(self.expressions, value, name)

    def assign(self, local: Local, value: int) -> None:
        """A new value for a local, which outlives the block."""
        self.trail.append((local, self.locals.get(local), False))
        self.locals[local] = value
        if self.history is not None:
            self.history.append((local, value))
        if type(self.expressions[value]) in TEXT_HOLDERS and type(local) is str and secrecy(local):
            mask_value(self.expressions, value, local)

    def declare_all(self, declared: dict[str, int]) -> None:
        for name, value in declared.items():
            self.declare(name, value)

    def assign_all(self, outcome: Outcome) -> None:
        for local, value in outcome.items():
            self.assign(local, value)

    def mark(self) -> int:
        return len(self.trail)

    def declared_since(self, mark: int) -> dict[str, int]:
        return {str(name): self.locals[name] for name, _, is_new in self.trail[mark:] if is_new}

    def assigned_since(self, mark: int) -> Outcome:
        """What `rewind` would return, with nothing undone."""
        outcome: Outcome = {}
        hidden: dict[Local, int | None] = {}
        for local, previous, declared in reversed(self.trail[mark:]):
            if declared:
                outcome.pop(local, None)
                hidden[local] = previous
            elif local not in outcome:
                outcome[local] = hidden.get(local, self.locals.get(local)) or NOTHING
        return outcome

    def last_change(self, name: str) -> object:
        """A token that stays the same object until the local is assigned or declared again."""
        if name not in self.locals:
            return None
        return next((change for change in reversed(self.trail) if change[0] == name), None)

    def rewind(self, mark: int) -> Outcome:
        """Undo all since `mark`, and return what was assigned to locals from before it."""
        outcome: Outcome = {}
        trail, current = self.trail, self.locals
        while len(trail) > mark:
            local, previous, declared = trail.pop()
            if declared:
                outcome.pop(local, None)
            elif local not in outcome:
                outcome[local] = current[local]
            if previous is None:
                del current[local]
            else:
                current[local] = previous
        return outcome

    def end_block(self, mark: int) -> None:
        """Drop the block's declarations and keep its assignments."""
        if len(self.trail) > mark:
            self.assign_all(self.rewind(mark))

    def join(self, outcomes: Sequence[Outcome]) -> None:
        """Go on after branches. Leave out those that return; `{}` is a way round all of them."""
        for local, values in self.by_local(outcomes):
            self.assign(local, self.either(values))

    def widen(self, possible: dict[Local, list[int]]) -> None:
        """Let each local hold what it does now, or any of these values."""
        for local, values in possible.items():
            before = self.locals.get(local, local if isinstance(local, int) else None)
            self.assign(local, self.either(values if before is None else [before, *values]))

    def by_local(self, outcomes: Sequence[Outcome]) -> Iterator[tuple[Local, list[int]]]:
        """Each local that a path assigned, with its value on every path where it has one."""
        for local in {local: None for outcome in outcomes for local in outcome}:
            before = self.locals.get(local, local if isinstance(local, int) else None)
            values = [outcome.get(local, before) for outcome in outcomes]
            yield local, [value for value in values if value is not None]
