"""Keeps strings together that one decision chose.

`(big ? "urns" : "kettles") + (big ? "/taps" : "/spouts")` is two strings, not four. The same goes
for two locals that one `if` or one `switch` assigns. Each such value is noted as a choice, and once
the file is lowered, a concatenation of related choices is rewritten to one alternative per path.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from tree_sitter import Node

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.syntax.scopes import MAX_ALTERNATIVES, Outcome

if TYPE_CHECKING:
    from stratagraph.syntax.lowering import Lowering

# How many expressions are looked at in one file. Past it, choices count as unrelated, which
# gives more strings and loses none.
WORK_BUDGET = 20_000
_WORD = re.compile(r"[\w$]+")
_MADE_OF_TEXTS = (ex.Concat, ex.Binary, ex.Typed)
_OPPOSITES = {"!=": "==", "!==": "==="}


class Decision:
    """One place where paths part. Those that test the same thing share their `identity`."""

    __slots__ = ("condition", "identity", "is_negated", "sites")

    def __init__(self, condition: Node | None = None, sites: tuple[int, int] = (0, 0)) -> None:
        self.condition = condition
        self.sites = sites  # where the condition's sites start and end in the walker's list
        self.identity = 0  # none, until the decision chooses a string
        self.is_negated = False


class _Choice(NamedTuple):
    identity: int  # of its decision
    values: tuple[int, ...]  # one for each path; that of a true condition is first


class _Tested(NamedTuple):
    identity: int
    last_site: int
    changes: list[object]  # the last change to each local that the condition names


class Choices:
    __slots__ = ("_budget", "_choices", "_count", "_is_related", "decisions", "walker")

    def __init__(self, walker: Lowering) -> None:
        self.walker = walker
        self.decisions: dict[str, _Tested] = {}  # those that chose a string, by their condition
        self._choices: dict[int, _Choice] = {}  # by expression
        self._count = 0
        self._is_related = False  # some decision has chosen twice
        self._budget = WORK_BUDGET

    def forget(self) -> None:
        self.decisions.clear()

    def join(self, outcomes: Sequence[Outcome], decision: Decision) -> None:
        """As `Scopes.join`, and notes which path gave each string."""
        walker = self.walker
        joined = {
            local: self.note(walker.either(values), values, decision)
            if len(values) == len(outcomes)
            else walker.either(values)
            for local, values in walker.by_local(outcomes)
        }
        walker.assign_all(joined)

    def note(self, joined: int, values: Sequence[int], decision: Decision) -> int:
        """`joined` is one of `values`. If they are strings, returns a copy that is a choice."""
        if (
            joined in values
            or len(values) > MAX_ALTERNATIVES
            or not any(map(self._is_text, values))
        ):
            return joined
        if decision.identity:
            self._is_related = True
        else:
            self._identify(decision)
        index = self.walker.add(self.walker.expressions[joined])
        ordered = tuple(reversed(values) if decision.is_negated else values)
        self._choices[index] = _Choice(decision.identity, ordered)
        return index

    def _is_text(self, index: int) -> bool:
        expression = self.walker.expressions[index]
        if type(expression) is ex.Typed:
            return self._is_text(expression.value)
        return type(expression) is ex.String or bool(self._parts(index))

    # The same condition, tested again

    def _identify(self, decision: Decision) -> None:
        decision.identity = self._count = self._count + 1
        if decision.condition is not None and self._is_pure(decision.sites):
            text, decision.is_negated = self._plain(decision.condition)
            self.decisions[text] = _Tested(self._count, decision.sites[1], self._changes(text))

    def recall(self, condition: Node | None, sites: tuple[int, int]) -> Decision | None:
        """An earlier decision on this condition, if nothing that it reads has changed since."""
        if condition is None:
            return None
        text, is_negated = self._plain(condition)
        earlier = self.decisions.get(text)
        if earlier is None or f.WRITTEN in self.walker.sites[earlier.last_site :: 4]:
            return None
        if any(a is not b for a, b in zip(earlier.changes, self._changes(text), strict=True)):
            return None
        decision = Decision(condition, sites)
        decision.identity, decision.is_negated = earlier.identity, is_negated
        return decision

    def assume(self, decision: Decision, holds: bool) -> None:
        """On one path of a repeated decision, locals hold what it chose on that path before."""
        walker, path = self.walker, int(holds == decision.is_negated)
        for local, value in list(walker.locals.items()):
            if (chosen := self._on_path(value, decision.identity, path)) != value:
                walker.assign(local, chosen)

    def _is_pure(self, sites: tuple[int, int]) -> bool:
        roles = self.walker.sites[sites[0] : sites[1] : 4]
        return f.CALLED not in roles and f.WRITTEN not in roles

    def _plain(self, condition: Node) -> tuple[str, bool]:
        """A condition's text without brackets and negations, and whether it was negated."""
        is_negated, text = False, self.walker.text
        while condition.named_child_count == 1 and condition.children[0].type in ("(", "!", "not"):
            is_negated ^= condition.children[0].type != "("
            condition = condition.named_children[0]
        parts = [text(child) for child in condition.children]
        if len(parts) == 3 and parts[1] in _OPPOSITES:
            is_negated, parts[1] = not is_negated, _OPPOSITES[parts[1]]
        return " ".join(parts) if len(parts) == 3 else text(condition), is_negated

    def _changes(self, text: str) -> list[object]:
        return [self.walker.last_change(word) for word in _WORD.findall(text)]

    # Rewriting

    def separate_paths(self) -> None:
        """Rewrite each concatenation in which two parts depend on one decision."""
        if not self._is_related:
            return
        expressions = self.walker.expressions
        paths = {choice.identity: len(choice.values) for choice in self._choices.values()}
        depends: dict[int, set[int]] = {}  # expression -> the decisions in it
        first = min(self._choices)
        for index, expression in enumerate(islice(expressions, first, None), first):
            if type(expression) not in _MADE_OF_TEXTS and index not in self._choices:
                continue
            if self._budget <= 0:  # rewriting adds to the list
                break
            parts = [depends[part] for part in self._parts(index) if part in depends]
            choice = self._choices.get(index)
            if parts or choice:
                depends[index] = set().union(*parts, [choice.identity] if choice else [])
                self._budget -= len(depends[index])
            if parts and not choice and (shared := _in_two(parts)):
                values = [self._on_path(index, shared, path) for path in range(paths[shared])]
                if index not in values:
                    expressions[index] = ex.Either(tuple(dict.fromkeys(values)))
                    self._choices[index] = _Choice(shared, tuple(values))

    def _parts(self, index: int) -> Sequence[int]:
        expression = self.walker.expressions[index]
        if index in self._choices:
            return self._choices[index].values
        if type(expression) is ex.Concat:
            return expression.parts
        if type(expression) is ex.Binary and expression.operator == "+":
            return (expression.left, expression.right)
        return (expression.value,) if type(expression) is ex.Typed else ()

    def _on_path(self, index: int, identity: int, path: int) -> int:
        """An expression as it is on one path of a decision."""
        walker, choice, parts = self.walker, self._choices.get(index), self._parts(index)
        if not parts or self._budget <= 0:
            return index
        self._budget -= 1
        if choice and choice.identity == identity:
            return self._on_path(choice.values[path], identity, path)
        chosen = tuple([self._on_path(part, identity, path) for part in parts])
        if chosen == parts:
            return index
        if not choice:
            return walker.add(_with_parts(walker.expressions[index], chosen))
        copy = walker.add(ex.Either(tuple(dict.fromkeys(chosen))))
        self._choices[copy] = _Choice(choice.identity, chosen)
        return copy


def _with_parts(expression: ex.Expression, parts: tuple[int, ...]) -> ex.Expression:
    if type(expression) is ex.Typed:
        return ex.Typed(expression.type, *parts)
    return ex.Binary("+", *parts) if type(expression) is ex.Binary else ex.Concat(parts)


def _in_two(sets: Sequence[set[int]]) -> int:
    """A member of two of the sets, or 0."""
    seen: set[int] = set()
    for each in sets:
        if shared := seen & each:
            return min(shared)
        seen |= each
    return 0
