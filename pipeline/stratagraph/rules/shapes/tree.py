"""A shape: a tree of wire names, each with a kind and whether it is required."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from stratagraph.model.findings.base import Place
from stratagraph.model.findings.shapes import LIST, OBJECT, WireField
from stratagraph.model.patterns import lazy_pattern

MAX_DEPTH = 4  # of objects in objects
MAX_FIELDS = 250  # a deeper level that would pass this is left open
_NAME = lazy_pattern(r"[\w$@-]{1,64}")  # any other key is data, and might be a secret


class Shape(Struct, frozen=True, cache_hash=True):
    """A list has the fields of its items."""

    kind: str = ""
    fields: tuple[Field, ...] = ()
    unknowns: int = 0  # parts that may add fields: a spread, a map, a custom serializer
    is_optional: bool = False  # its type allows it to be missing

    def __bool__(self) -> bool:
        return bool(self.kind)


class Field(Struct, frozen=True):
    name: str
    shape: Shape
    is_required: bool = False
    member: str = ""
    read_at: Place | None = None


UNKNOWN = Shape(unknowns=1)
OPEN_OBJECT = Shape(OBJECT, unknowns=1)


def list_of(item: Shape) -> Shape:
    return Shape(LIST, item.fields, item.unknowns)


def optional(shape: Shape) -> Shape:
    return replace(shape, is_optional=True)


def all_optional(shape: Shape) -> Shape:
    return replace(shape, fields=tuple(replace(each, is_required=False) for each in shape.fields))


def unchecked(shape: Shape) -> Shape:
    """With nothing required at any depth, as a type is that no validator enforces."""
    fields = (replace(e, shape=unchecked(e.shape), is_required=False) for e in shape.fields)
    return replace(shape, fields=tuple(fields))


def opened(shape: Shape) -> Shape:
    return replace(all_optional(shape), unknowns=shape.unknowns + 1)


def overridden(parts: Iterable[Shape]) -> Shape:
    """One object of several, in which a later field replaces an earlier one of its name."""
    parts = list(parts)
    fields = {field.name: field for part in parts for field in part.fields}
    return Shape(OBJECT, tuple(fields.values()), sum(part.unknowns for part in parts))


def picked(shape: Shape, names: Collection[str], are_kept: bool) -> Shape:
    return replace(shape, fields=tuple(e for e in shape.fields if (e.name in names) == are_kept))


def field_of(shape: Shape, name: str) -> Shape:
    return next((each.shape for each in shape.fields if each.name == name), UNKNOWN)


def as_object(shapes: dict[str, Shape | None]) -> Shape:
    return Shape(OBJECT, tuple(Field(name, s) for name, s in shapes.items() if s is not None))


def at_path(path: Iterable[str], shape: Shape) -> Shape:
    """An object that holds the shape at that path."""
    for name in reversed(list(path)):
        shape = Shape(OBJECT, (Field(name, shape),))
    return shape


def merged(shapes: Iterable[Shape]) -> Shape:
    """The fields that any of them has. Its kind is known only where they agree."""
    every = list(shapes)
    # Two things that cannot be followed are equal, and still count twice.
    shapes = [each for each in every if not each.fields]
    shapes += dict.fromkeys(each for each in every if each.fields)
    if len(shapes) < 2:
        return shapes[0] if shapes else UNKNOWN
    namesakes: dict[str, list[Field]] = {}
    for field in (field for shape in shapes for field in shape.fields):
        namesakes.setdefault(field.name, []).append(field)
    kinds = {shape.kind for shape in shapes if shape.kind}
    fields = tuple(map(_merged_field, namesakes.values()))
    kind = kinds.pop() if len(kinds) == 1 else OBJECT if fields else ""
    if not fields and not all(shapes):  # a scalar on one path, and anything on another
        kind = ""
    return Shape(kind, fields, sum(s.unknowns for s in shapes), any(s.is_optional for s in shapes))


def _merged_field(fields: list[Field]) -> Field:
    if len(fields) == 1:
        return fields[0]
    return Field(
        fields[0].name,
        merged(each.shape for each in fields),
        any(each.is_required for each in fields),
        next((each.member for each in fields if each.member), ""),
        next((each.read_at for each in fields if each.read_at), None),
    )


@lru_cache(maxsize=256)  # many handlers give one large type
def flattened(shape: Shape) -> tuple[WireField, ...]:
    """A level is kept whole or not at all, so that a cut never looks like a loss."""
    rows: list[WireField] = []
    level = [("", Field("", shape))]
    while level:
        below = [
            (f"{path}.{each.name}" if path else each.name, each)
            for path, field in level
            for each in field.shape.fields
            if _NAME.fullmatch(each.name)
        ]
        is_cut = bool(rows) and len(rows) + len(level) + len(below) > MAX_FIELDS
        for path, field in level:
            inner = field.shape
            unknowns = inner.unknowns + (is_cut and bool(inner.fields))
            rows.append(
                WireField(
                    path, inner.kind, field.is_required, unknowns, field.member, field.read_at
                )
            )
        level = [] if is_cut else below
    return tuple(rows)
