"""A file's facts, loaded and placed at a path.

Reach definitions only through a Unit's methods, which record the read. A symbol that they
return may be read freely, as may its expressions and its `outer` chain, but not its lines.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any, TypeVar, cast

import msgspec

from stratagraph.model.expressions import Expression, Invocation
from stratagraph.model.facts import FILE, TYPE, Definition, Facts
from stratagraph.model.ids import file_id
from stratagraph.model.languages import Language
from stratagraph.projects.model import Project
from stratagraph.semantic import keys
from stratagraph.semantic.memory import Memory

T = TypeVar("T")
AnyKind = TypeVar("AnyKind", bound=Expression)

LIBRARY = -1  # the file number of a library stub


class Unit:
    def __init__(
        self,
        packed: bytes,
        path: str,
        number: int,
        language: Language,
        project: Project | None,
        memory: Memory,
        base: int,
    ) -> None:
        self.facts = _DECODER.decode(packed)
        self.path = path
        self.folder = path.rpartition("/")[0]
        self.id = file_id(number)
        self.is_library = number == LIBRARY
        self.language = language
        self.package = language.package
        self.project = project
        self.expressions = self.facts.expressions
        self.calls = cast("Sequence[Invocation]", self.expressions)  # as `call_at`, for hot loops
        self.symbols = self.facts.definitions
        self.base = base  # added to an expression's index, to tell it from other files'
        self.is_test = language.is_test(path)
        self._memory = memory
        self._key = keys.file_key(path)
        self._data_reads = () if self.is_library else (keys.name_key(self._key, keys.DATA),)
        self._whole_reads = () if self.is_library else (keys.name_key(self._key, keys.WHOLE),)
        self._named: dict[str, list[Symbol]] = {}
        self._children: dict[int, list[Symbol]] | None = None
        for index, symbol in enumerate(self.symbols):
            symbol.unit, symbol.index = self, index
            if symbol.parent != FILE:
                symbol.outer = self.symbols[symbol.parent]
            self._named.setdefault(symbol.name, []).append(symbol)

    def __repr__(self) -> str:
        return f"<{self.path}>"

    def call_at(self, index: int) -> Invocation:
        """The expression at `index`, which the caller knows to be a Call or a New."""
        return self.calls[index]

    def calls_by_callee(self, ask: Callable[[int], T | None]) -> list[tuple[int, T]]:
        """Asks once about each callee. Gives each Call and New whose answer is true, with that."""
        known = self._memory.expressions  # several rules ask, all for the file at hand
        by_callee: dict[int, list[int]] | None = known.get((Invocation, self))
        if by_callee is None:
            by_callee, calls = defaultdict(list), self.calls
            for index in self.facts.indexes(Invocation):
                by_callee[calls[index].callee].append(index)
            known[Invocation, self] = by_callee
        answers: list[Any] = list(map(ask, by_callee))
        groups = compress(zip(by_callee.values(), answers, strict=True), answers)
        return sorted([(index, answer) for indexes, answer in groups for index in indexes])

    def expect(self, index: int, kind: type[AnyKind]) -> AnyKind:
        """The expression at `index`, which lowering always makes of that class."""
        expression = self.expressions[index]
        assert isinstance(expression, kind)
        return expression

    def named(self, name: str) -> list[Symbol]:
        """The definitions of that name, at any depth."""
        if not self.is_library:
            self._memory.reads.add(keys.name_key(self._key, name))
        return self._named.get(name) or []

    def inside(self, parent: int, name: str) -> list[Symbol]:
        """Those directly under one definition, or under FILE."""
        found = self.named(name)
        if not found or (len(found) == 1 and found[0].parent == parent):
            return found
        return [symbol for symbol in found if symbol.parent == parent]

    def children(self, parent: int) -> list[Symbol]:
        self._read(keys.CHILDREN + ("" if parent == FILE else self.symbols[parent].name))
        if self._children is None:
            self._children = {}
            for symbol in self.symbols:
                self._children.setdefault(symbol.parent, []).append(symbol)
        return self._children.get(parent, [])

    def bound(self, name: str) -> list[int]:
        self._read(name)
        return self.facts.bindings.get(name) or []

    def uses_of(self, name: str) -> list[int]:
        """Its calls and assignments of that name. Only what they are made of counts as read."""
        self._read(keys.USES + name)
        return self.facts.uses.get(name) or []

    def data(self) -> dict[str, Any]:
        self._memory.reads.update(self._data_reads)
        return self.facts.data

    def whole(self) -> Facts[Symbol]:
        """All of it, sites and lines too. The reader is evaluated again after any edit here."""
        self._memory.reads.update(self._whole_reads)
        return self.facts

    def _read(self, name: str) -> None:
        if not self.is_library:
            self._memory.reads.add(keys.name_key(self._key, name))


if TYPE_CHECKING:

    class Symbol(Definition):
        """A definition that knows its file. It is equal to itself alone."""

        unit: Unit = cast(Unit, None)
        index: int = 0
        outer: Symbol | None = None

else:
    # The decoder must not see the types of what is filled in after decoding.
    Symbol = msgspec.defstruct(
        "Symbol",
        [("unit", Any, None), ("index", int, 0), ("outer", Any, None)],
        bases=(Definition,),
        namespace={"__repr__": lambda self: f"<{self.unit.path}::{self.key}>"},
    )

_DECODER = msgspec.msgpack.Decoder(Facts[Symbol])


def node_id(symbol: Symbol) -> int:
    return symbol.unit.id | symbol.slot


def full_name(symbol: Symbol) -> str:
    """With the namespace of its outermost definition: `java.util.Map.Entry`."""
    outermost = symbol
    while outermost.outer is not None:
        outermost = outermost.outer
    namespace = outermost.namespace
    return f"{namespace}.{symbol.qualified_name}" if namespace else symbol.qualified_name


def type_around(symbol: Symbol | None) -> Symbol | None:
    while symbol is not None and symbol.kind != TYPE:
        symbol = symbol.outer
    return symbol
