"""Records of scalars that can be changed in place, from anywhere that a local buffer can."""

from __future__ import annotations

from collections.abc import Sequence

from ptodsl._ir.operation import static_int
from ptodsl._ir.trace import TraceError
from ptodsl._ir.types import DType
from ptodsl._ir.values import Operand, Value, describe
from ptodsl._surface.dtypes import element_type
from ptodsl._surface.memory import alloc_buffer, load, store

__all__ = ["declare_struct", "struct_get", "struct_set", "struct_type"]


class StructType:
    def __init__(self, fields: Sequence[DType | StructType]) -> None:
        self.fields = [each if isinstance(each, StructType) else element_type(each, "a field") for each in fields]


class Struct:
    def __init__(self, type: StructType) -> None:
        self.fields = [Struct(each) if isinstance(each, StructType) else alloc_buffer(1, each) for each in type.fields]


def struct_type(*fields: DType | StructType) -> StructType:
    return StructType(fields)


def declare_struct(type: StructType) -> Struct:
    if not isinstance(type, StructType):
        raise TraceError(f"pto.declare_struct takes a pto.struct_type, not {describe(type)}")
    return Struct(type)


def _field(struct: Struct, path: int | Sequence[int]) -> Value:
    field: Struct | Value = struct
    for step in path if isinstance(path, tuple | list) else [path]:
        number = static_int(step, "a field's number")
        if not isinstance(field, Struct) or number >= len(field.fields):
            raise TraceError(f"{describe(struct)} has no field {path}")
        field = field.fields[number]
    if not isinstance(field, Value):
        raise TraceError(f"field {path} is a struct; go on to one of its scalars")
    return field


def struct_get(struct: Struct, path: int | Sequence[int]) -> Value:
    """`path` is a field's number, or one for each level of nested structs."""
    return load(_field(struct, path))


def struct_set(struct: Struct, path: int | Sequence[int], value: Operand) -> None:
    store(value, _field(struct, path))
