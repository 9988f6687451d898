"""Turns msgspec Structs into typed Arrow columns and back. The types come from the annotations."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import accumulate, chain, pairwise, repeat
from operator import attrgetter
from typing import Any, TypeVar

import pyarrow as pa
from msgspec import Struct, inspect

S = TypeVar("S", bound=Struct)

_LARGEST = (1 << 63) - 1
_SCALARS = {inspect.StrType: pa.string(), inspect.IntType: pa.int64(), inspect.BoolType: pa.bool_()}


def table_of_structs(kind: type[S], rows: Sequence[S]) -> pa.Table:
    """A column for each field. A tuple becomes a list, and a Struct in a field a struct."""
    fields = _fields(kind)
    columns = [_array(each.type, list(map(attrgetter(each.name), rows))) for each in fields]
    return pa.Table.from_arrays(columns, [each.name for each in fields])


def structs_of_table(kind: type[S], table: pa.Table) -> list[S]:
    """Columns that are no fields of `kind` are left out."""
    columns = [_values(each.type, table[each.name].combine_chunks()) for each in _fields(kind)]
    return list(map(kind, *columns))


@cache
def _fields(kind: type[Struct]) -> tuple[inspect.Field, ...]:
    described = inspect.type_info(kind)
    assert isinstance(described, inspect.StructType)
    return described.fields


def _array(kind: inspect.Type, values: list[Any]) -> pa.Array:
    # `from_arrays` with a mask, and `is_valid`, would import pyarrow.compute, which takes 30 ms.
    present = None
    if isinstance(kind, inspect.UnionType):
        kind = _without_none(kind)
        present = pa.array([value is not None for value in values], pa.bool_()).buffers()[1]
    if isinstance(kind, inspect.StructType):
        parts = [
            _array(each.type, list(map(getattr, values, repeat(each.name), repeat(None))))
            for each in kind.fields
        ]
        types = [(each.name, part.type) for each, part in zip(kind.fields, parts, strict=True)]
        return pa.Array.from_buffers(pa.struct(types), len(values), [present], children=parts)
    if isinstance(kind, inspect.VarTupleType | inspect.TupleType):
        tuples = [value or () for value in values]
        offsets = pa.array([0, *accumulate(map(len, tuples))], pa.int32()).buffers()[1]
        items = _array(_item_type(kind), list(chain.from_iterable(tuples)))
        listed = pa.list_(pa.field("element", items.type))  # as Parquet names it
        return pa.Array.from_buffers(listed, len(values), [present, offsets], children=[items])
    scalar = pa.string() if isinstance(kind, inspect.LiteralType) else _SCALARS[type(kind)]
    try:
        return pa.array(values, scalar)
    except OverflowError:  # a number from someone's settings
        return pa.array([value and min(value, _LARGEST) for value in values], scalar)


def _values(kind: inspect.Type, array: pa.Array) -> list[Any]:
    values: list[Any]
    if isinstance(kind, inspect.UnionType):
        kind = _without_none(kind)
    if isinstance(kind, inspect.StructType):
        parts = [_values(each.type, array.field(each.name)) for each in kind.fields]
        values = list(map(kind.cls, *parts))
    elif isinstance(kind, inspect.VarTupleType | inspect.TupleType):
        items = _values(_item_type(kind), array.values)
        values = [tuple(items[start:end]) for start, end in pairwise(array.offsets.to_pylist())]
    else:
        values = array.to_pylist()
        return values
    if not array.null_count:
        return values
    bits = [None, array.buffers()[0]]
    is_there = pa.Array.from_buffers(pa.bool_(), len(array), bits, offset=array.offset).to_pylist()
    return [value if there else None for value, there in zip(values, is_there, strict=True)]


def _without_none(union: inspect.UnionType) -> inspect.Type:
    (kind,) = [each for each in union.types if not isinstance(each, inspect.NoneType)]
    return kind


def _item_type(kind: inspect.VarTupleType | inspect.TupleType) -> inspect.Type:
    """A tuple of fixed length must have items of one type."""
    return kind.item_type if isinstance(kind, inspect.VarTupleType) else kind.item_types[0]
