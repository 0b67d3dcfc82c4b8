"""Pointers, and the scalar unit's and SIMT threads' loads and stores."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ptodsl._generated import ops
from ptodsl._ir.operation import static_int, type_argument
from ptodsl._ir.trace import TraceError
from ptodsl._ir.types import DType, PackedType, PtrType, i64, index, integer
from ptodsl._ir.values import Operand, Value, adapt, advance, emit, emit_one, expect, retype
from ptodsl._surface.dtypes import element_type
from ptodsl._surface.scalars import bitcast

__all__ = [
    "addptr", "alloc_buffer", "castptr", "ld_dev", "ldg", "load", "load_scalar", "st_dev", "stg", "store",
    "store_scalar",
]  # fmt: skip


def addptr(pointer: Value, offset: Operand) -> Value:
    """The pointer `offset` elements further on."""
    return advance(pointer, offset)


def castptr(address: Operand, type: PtrType) -> Value:
    """A pointer from an address in bytes, or from a pointer to another element."""
    target = type_argument(type, PtrType, "the target of pto.castptr")
    if not isinstance(address, Value) or not isinstance(address.type, PtrType):
        address = adapt(address, i64, "an address")
    return address if address.type == target else emit_one("pto.castptr", [address], target)


def alloc_buffer(shape: int | Sequence[int], dtype: DType) -> Value:
    """A pointer to one thread's own elements. Made outside `pto.simt` blocks, they last from one block to the next."""
    extents = [static_int(each, "a buffer's extent", 1) for each in (shape if isinstance(shape, Sequence) else [shape])]
    pointer = PtrType(element_type(dtype, "a buffer's element"), "local")
    return ops.alloc_buffer(math.prod(extents), results=[pointer])[0]


def _address(pointer: Value, offset: Operand, contiguous: int | None) -> tuple[list[Value], DType]:
    """The pointer and offset of an access, and what it moves."""
    pointer, type = expect(pointer, PtrType, "the address of a load or store")
    size = 1 if contiguous is None else static_int(contiguous, "contiguous", 1)
    if size == 1 or (isinstance(type.element, PackedType) and type.element.size == size):
        return [pointer, adapt(offset, index, "an offset")], type.element
    packed = PackedType(type.element, size)
    assert isinstance(packed.carrier, DType)
    return [castptr(advance(pointer, offset), PtrType(packed.carrier, type.space)), index(0)], packed


def _in_memory(address: list[Value]) -> DType:
    return expect(address[0], PtrType, "the address")[1].element


def load(pointer: Value, offset: Operand = 0, *, contiguous: int | None = None) -> Value:
    """One element, or `contiguous` elements as a pto.Vec."""
    address, dtype = _address(pointer, offset, contiguous)
    return retype(emit("pto.load", address, [_in_memory(address)], keep_signs=True)[0], dtype)


def store(value: Operand, pointer: Value, offset: Operand = 0, *, contiguous: int | None = None) -> None:
    """Stores a scalar, or all elements of a pto.Vec, converted to the pointer's element type."""
    size = value.type.size if isinstance(value, Value) and isinstance(value.type, PackedType) else 1
    if contiguous not in (None, size):
        raise TraceError(f"contiguous is {contiguous}, but the value has {size} element{'s' * (size > 1)}")
    address, dtype = _address(pointer, offset, size)
    stored = retype(adapt(value, dtype, f"what is stored as {dtype}"), _in_memory(address))
    emit("pto.store", [*address, stored], keep_signs=True)


def _as_words(pointer: Value, offset: Operand) -> tuple[list[Value], DType]:
    (pointer, offset), dtype = _address(pointer, offset, None)
    space = expect(pointer, PtrType, "the address")[1].space
    return [castptr(pointer, PtrType(integer(dtype.bits), space)), offset], dtype


def ld_dev(pointer: Value, offset: Operand = 0) -> Value:
    """Reads one element of GM, past the data cache."""
    address, dtype = _as_words(pointer, offset)
    return bitcast(emit_one("pto.ld_dev", address, _in_memory(address)), dtype)


def st_dev(pointer: Value, offset: Operand, value: Operand) -> None:
    """Writes one element of GM, past the data cache."""
    address, dtype = _as_words(pointer, offset)
    emit("pto.st_dev", [*address, bitcast(adapt(value, dtype, f"what is stored as {dtype}"), _in_memory(address))])


def load_scalar(pointer: Value, offset: Operand = 0, *, bypass_l1: bool = False) -> Value:
    return ld_dev(pointer, offset) if bypass_l1 else load(pointer, offset)


def store_scalar(pointer: Value, offset: Operand, value: Operand, *, bypass_l1: bool = False) -> None:
    if bypass_l1:
        st_dev(pointer, offset, value)
    else:
        store(value, pointer, offset)


def ldg(pointer: Value, offset: Operand = 0, *, l1cache: str | None = None, l2cache: str | None = None) -> Value:
    """A SIMT thread's read of GM, with cache policies."""
    element = expect(pointer, PtrType, "the address of pto.ldg")[1].element
    return ops.ldg(pointer, offset, l1cache, l2cache, results=[element])[0]


def stg(
    value: Operand, pointer: Value, offset: Operand = 0, *, l1cache: str | None = None, l2cache: str | None = None
) -> None:
    """A SIMT thread's write to GM, with cache policies."""
    ops.stg(pointer, offset, value, l1cache, l2cache)
