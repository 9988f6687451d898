"""Memoisation that keeps track of what each result has read.

A result is kept with the keys that were read to compute it, and each use of it reads them again.
So a file's reads are complete however warm the cache was, which makes increments exact.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from msgspec import Struct

from stratagraph.errors import StrataError
from stratagraph.model.gaps import Gap
from stratagraph.semantic import keys

Method = TypeVar("Method", bound=Callable[..., Any])

MOST_SEARCH_READS = 5000
# For one file: expressions evaluated, and what rules ask for to walk on: steps of traces, strings,
# parts of expressions, callers and uses. Those count each time, so that no walk can be endless.
MOST_STEPS = 3_000_000
_LASTING: set[Callable[..., Any]] = set()


class OverBudget(StrataError):
    """One file has taken more work than any that people write."""


class _Entry(Struct):
    """One result. It stands in the table while it is computed, so that a cycle finds it."""

    result: Any
    reads: tuple[int, ...] = ()  # as sets they took a quarter of the evaluator's memory
    counted_in: _Entry | None = None  # the `scope` that last took them in, and need not again
    is_final: bool = False  # it is computed, and no cycle cut it short
    is_cut: bool = False


_Table = dict[tuple[Any, ...], _Entry]  # by arguments


class Memory:
    def __init__(self) -> None:
        self.reads: set[int] = set()
        # Whose `reads` they are: the file's, or a result's.
        self.scope = self._of_file = _Entry(None)
        self.expressions: dict[Any, Any] = {}  # values, valid for the current `reads` alone
        self.results: defaultdict[Any, _Table] = defaultdict(dict)  # by method
        # What a cycle cut short depends on where the cycle was entered. It is kept for one file
        # only, so that no file's edges depend on which files were evaluated before it.
        self._provisional: list[tuple[_Table, tuple[Any, ...]]] = []
        self._gap_keys: dict[Gap, int] = {}
        self.steps = 0

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MOST_STEPS:
            raise OverBudget(f"not resolved: it needs more than {MOST_STEPS:,} steps of work")

    def note(self, gap: Gap) -> None:
        """A gap travels as a negative key in `reads`, so each user of a kept result has it too."""
        self.reads.add(self._gap_keys.setdefault(gap, -1 - len(self._gap_keys)))

    def take_gaps(self) -> list[Gap]:
        """The current file's gaps. Only real keys are left in `reads`."""
        noted = [gap for gap, key in self._gap_keys.items() if key in self.reads]
        self.reads.difference_update(self._gap_keys.values())
        return noted

    def start_file(self) -> None:
        self.reads = set()
        self.scope = self._of_file = _Entry(None)
        self.expressions = {}
        while self._provisional:
            table, arguments = self._provisional.pop()
            del table[arguments]
        self.steps = 0

    def is_outermost(self) -> bool:
        """Whether no result is being computed. Then `expressions` lasts for the whole file, and
        to remember one of the file's own names as well would mostly be wasted.
        """
        return self.scope is self._of_file

    def coarsen(self, most_reads: int = MOST_SEARCH_READS) -> None:
        """After a search through very many files. Most edits would concern its readers anyway,
        and a list of keys for each of them would grow with the square of the repository.
        """
        if len(self.reads) > most_reads:
            self.replace_reads(keys.ANYTHING)

    def replace_reads(self, key: int) -> None:
        """Keep one key for the current result. It must change whenever one of its reads does."""
        self.reads.intersection_update(self._gap_keys.values())
        self.reads.add(key)

    def forget(self) -> None:
        self.start_file()
        for method in self.results.keys() - _LASTING:
            del self.results[method]

    def compute(
        self, method: Callable[..., Any], arguments: tuple[Any, ...], table: _Table, on_cycle: Any
    ) -> Any:
        outer, outer_reads, outer_expressions = self.scope, self.reads, self.expressions
        entry = self.scope = table[arguments] = _Entry(on_cycle)
        reads = self.reads = set()
        self.expressions = {}
        try:
            result = method(*arguments)
            self.spend(1 + len(self.expressions))
        except BaseException:
            del table[arguments]
            raise
        finally:
            outer_reads |= reads
            self.scope, self.reads, self.expressions = outer, outer_reads, outer_expressions
            outer.is_cut |= entry.is_cut
        entry.result, entry.reads = result, tuple(reads)
        if entry.is_cut:
            self._provisional.append((table, arguments))
        else:
            entry.is_final, entry.counted_in = True, outer
        return result


def remembered(on_cycle: Any = None, lasting: bool = False) -> Callable[[Method], Method]:
    """Memoise a method across files, by its positional arguments. This is the only safe cache.

    Its object needs a `memory`. A call that needs its own result gets `on_cycle`.
    A `lasting` result outlives `World.forget`: the only units in it may be publishing documents.
    """

    def decorate(method: Method) -> Method:
        if lasting:
            _LASTING.add(method)

        @wraps(method)
        def recall(*arguments: Any) -> Any:
            memory: Memory = arguments[0].memory
            table = memory.results[method]
            entry = table.get(arguments)
            if entry is None:
                return memory.compute(method, arguments, table, on_cycle)
            scope = memory.scope
            if entry.counted_in is not scope:
                if entry.is_final:
                    entry.counted_in = scope
                elif entry is not scope:  # what needs only itself is the same from anywhere
                    scope.is_cut = True
                memory.reads.update(entry.reads)
            return entry.result

        return cast(Method, recall)

    return decorate
