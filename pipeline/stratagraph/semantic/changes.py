"""Which keys an edit changes, so that only their readers are evaluated again."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from typing import Any

import msgspec
from msgspec.structs import asdict

from stratagraph.model.expressions import DEFINITION_FIELDS
from stratagraph.model.facts import FILE, Definition, Facts
from stratagraph.semantic import keys
from stratagraph.semantic.catalog import published_by
from stratagraph.syntax.listing import Listing

_DECODER = msgspec.msgpack.Decoder(Facts[Definition])


def listing_changes(old: Listing | None, new: Listing | None) -> set[int]:
    """The keys by which a file is found. One of the two may be None."""
    either = old or new
    assert either is not None
    family = either.family
    changed = set() if old and new else {keys.file_key(either.path)}
    for namespace, name in _published(old) ^ _published(new):
        whole = keys.namespace_key(family, namespace)
        changed.update((whole, keys.name_key(whole, name)))
    changed.update(keys.mention_key(family, name) for name in _mentions(old) ^ _mentions(new))
    return changed


class Edit:
    """Two versions of a file. Few of its keys are read elsewhere, so each is compared on demand."""

    def __init__(self, path: str, old: bytes, new: bytes) -> None:
        self._versions = before, after = _Outline(old), _Outline(new)
        self.keys: dict[int, list[str]] = {}
        file = keys.file_key(path)
        for name in {keys.WHOLE, keys.DATA, *before.roots, *after.roots}:
            self.keys.setdefault(keys.name_key(file, name), []).append(name)

    def changes(self, key: int) -> bool:
        before, after = self._versions
        return any(
            name == keys.WHOLE or before.value(name) != after.value(name) for name in self.keys[key]
        )


def _published(listing: Listing | None) -> set[tuple[str, str]]:
    namespaces = published_by(listing) if listing else {}
    return {(space, name) for space, names in namespaces.items() for name in names.split("\n")}


def _mentions(listing: Listing | None) -> set[str]:
    return set(listing.mentions.split("\n")) if listing else set()


class _Outline:
    def __init__(self, packed: bytes) -> None:
        facts = self._facts = _DECODER.decode(packed)
        self.roots: dict[str, list[int]] = {}
        for index, definition in enumerate(facts.definitions):
            if definition.form == "lambda" and not definition.name:
                continue  # reached only through the expression that holds it
            outer = "" if definition.parent == FILE else facts.definitions[definition.parent].name
            self.roots.setdefault(definition.name, []).append(~index)
            self.roots.setdefault(keys.CHILDREN + outer, []).append(~index)
        for name, expressions in facts.bindings.items():
            self.roots.setdefault(name, []).extend(expressions)
        for name, expressions in facts.uses.items():
            self.roots[keys.USES + name] = expressions

    def value(self, name: str) -> Any:
        """All that a reader could reach from a key. Lines are no part of it."""
        if name == keys.DATA:
            return self._facts.data
        return _reachable(self._facts, self.roots.get(name, []), self._twins)

    @cached_property
    def _twins(self) -> dict[int, int]:
        """Tells apart the hidden definitions that share a key, where they have children."""
        definitions, seen, twins = self._facts.definitions, Counter[str](), {}
        for index in sorted({definition.parent for definition in definitions} - {FILE}):
            twins[index] = seen[definitions[index].key]
            seen[definitions[index].key] += 1
        return twins


def _reachable(facts: Facts[Definition], roots: list[int], twins: dict[int, int]) -> list[Any]:
    """The graph under expressions, and definitions given as `~index`, numbered in the order met."""
    order: dict[int, int] = {}
    queue: list[int] = []

    def visit(item: int) -> int:
        if item not in order:
            order[item] = len(queue)
            queue.append(item)
        return order[item]

    reached: list[Any] = [[visit(root) for root in roots]]
    for item in queue:
        if item >= 0:
            expression = facts.expressions[item]
            reached.append(expression.number)
            for name, value in asdict(expression).items():
                if name in DEFINITION_FIELDS:
                    reached.append(None if value == FILE else visit(~value))
                elif type(value) is tuple:
                    reached.append([visit(each) for each in value])
                else:
                    is_plain = type(value) is str or name == "position"
                    reached.append(value if is_plain else visit(value))
            continue
        d = facts.definitions[~item]
        reached += (d.kind, d.form, d.name, d.key, d.slot, d.flags, d.visibility, d.namespace)
        reached += (d.receiver, d.overload, d.signature, twins.get(~item, 0))
        reached.append(None if d.parent == FILE else visit(~d.parent))
        for expressions in ((d.type, d.context), d.values, d.bases, d.annotations):
            reached.append([visit(each) for each in expressions])
        reached.append([(name, visit(bound)) for name, bound in d.type_parameters])
        for p in d.parameters:
            reached.append(
                (p.name, p.flags, [visit(each) for each in (p.type, p.default, *p.annotations)])
            )
    return reached
