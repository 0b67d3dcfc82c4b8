"""The physical vector ops whose result types depend on their arguments."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

from ptodsl._generated import ops
from ptodsl._ir.operation import Operation, is_scalar, operand, static_int, type_argument
from ptodsl._ir.trace import TraceError
from ptodsl._ir.types import DType, IntType, MaskType, PtrType, VRegType, f16, f32, i32, index, integer
from ptodsl._ir.values import Operand, Value, adapt, expect, python_number
from ptodsl._surface.dtypes import element_type

__all__ = [
    "make_mask",
    "pbitcast",
    "plds",
    "ppack",
    "psts",
    "punpack",
    "vaxpy",
    "vbitcast",
    "vbr",
    "vcadd",
    "vcgadd",
    "vci",
    "vcvt",
    "vdup",
    "vexpdif",
    "vgather2",
    "vgatherb",
    "vlds",
    "vldsx2",
    "vpack",
    "vscatter",
    "vsts",
    "vstsx2",
    "vstur",
    "vsunpack",
    "vunpack",
    "vzunpack",
]  # fmt: skip


def lane_scalar(thing: Operand, role: str, floats: DType = f32, integers: DType = i32) -> tuple[Value, DType]:
    """A scalar that gives lanes their type. Python's numbers and loop variables have none, and get the defaults."""
    number = python_number(thing)
    if number is not None or (isinstance(thing, Value) and thing.type == index):
        thing = adapt(thing, floats if isinstance(number, float) else integers, role)
    value, dtype = expect(thing, DType, role)
    return value, element_type(dtype, role)


def _vector(thing: Value, name: str) -> tuple[Value, DType]:
    value, type = operand(thing, VRegType, f"the input of pto.{name}")
    return value, type.element


def _target(dtype: object, name: str) -> VRegType:
    return dtype if isinstance(dtype, VRegType) else VRegType(element_type(dtype, f"the target of pto.{name}"))


def _pointee(pointer: Value, name: str) -> DType:
    return expect(pointer, PtrType, f"the source of pto.{name}")[1].element


def vlds(
    source: Value,
    offset: Operand = 0,
    vreg_type: VRegType | None = None,
    *,
    dist: str | None = None,
    post_update: str | bool | None = None,
) -> Any:
    """Loads a register from `offset` elements past the pointer. With `post_update`, also returns the next pointer."""
    loaded = ops.vlds(source, offset, dist, post_update=post_update)
    if vreg_type is None:
        return loaded
    return (vbitcast(loaded[0], vreg_type), loaded[1]) if isinstance(loaded, tuple) else vbitcast(loaded, vreg_type)


def _with_offset(op: Callable[..., Any], position: int) -> Callable[..., Any]:
    """`op`, whose offset at `position` may be left out, as it is after an element of a tile."""

    @functools.wraps(op)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if "offset" not in keywords and not any(map(is_scalar, arguments[position : position + 1])):
            arguments = (*arguments[:position], 0, *arguments[position:])
        return op(*arguments, **keywords)

    return call


vldsx2, vsts, vstsx2 = _with_offset(ops.vldsx2, 1), _with_offset(ops.vsts, 2), _with_offset(ops.vstsx2, 3)


# Kernels start a table at any element, which the instructions cannot do, so the compiler must see to it.
_ANY_BASE = "pto.any_base"


def _gather(name: str, source: Value, offsets: Value, mask: Value, result: VRegType) -> Value:
    op = Operation(name)
    op.value("source", source, PtrType)
    op.value("offsets", offsets, VRegType)
    op.value("mask", mask, MaskType)
    op.flag(_ANY_BASE, name == "vgather2")
    return op.emit(result)[0]


def vscatter(value: Value, destination: Value, offsets: Value, mask: Value) -> None:
    """Stores lane i (2i for bytes) to destination[offsets[i]]."""
    op = Operation("vscatter")
    op.value("value", value, VRegType)
    op.value("destination", destination, PtrType)
    op.value("offsets", offsets, VRegType)
    op.value("mask", mask, MaskType)
    op.flag(_ANY_BASE, True)
    op.emit()


def vgather2(source: Value, offsets: Value, mask: Value, result_vreg_type: VRegType | None = None) -> Value:
    """Lane i gets source[offsets[i]]. Bytes are zero-extended to 16 bits."""
    element = _pointee(source, "vgather2")
    if element.bits == 8:
        element = integer(16, element.signedness if isinstance(element, IntType) else "unsigned")
    return _gather("vgather2", source, offsets, mask, _target(result_vreg_type or element, "vgather2"))


def vgatherb(source: Value, offsets: Value, mask: Value, result_vreg_type: VRegType | None = None) -> Value:
    """Block i gets the 32 bytes at byte offset offsets[i]."""
    return _gather(
        "vgatherb", source, offsets, mask, _target(result_vreg_type or _pointee(source, "vgatherb"), "vgatherb")
    )


def vbr(value: Operand) -> Value:
    """A scalar in every lane."""
    value, dtype = lane_scalar(value, "the input of pto.vbr")
    return ops.vbr(value, results=[VRegType(dtype)])[0]


def vci(base: Operand, order: str | None = None) -> Value:
    """Lane i of N gets base + i, or base + N - 1 - i for "DESC"."""
    base, dtype = lane_scalar(base, "the base of pto.vci")
    return ops.vci(base, order, results=[VRegType(dtype)])[0]


def vdup(value: Operand, mask: Value, position: str | None = None) -> Value:
    """A scalar, or the "LOWEST" or "HIGHEST" lane of a register, in every active lane."""
    mask, granularity = operand(mask, MaskType, "the mask of pto.vdup")
    if is_scalar(value):
        bits = granularity.lane_bits
        value, dtype = lane_scalar(value, "the input of pto.vdup", f16 if bits == 16 else f32, integer(bits))
    else:
        value, dtype = _vector(value, "vdup")  # type: ignore[arg-type]
    return ops.vdup(value, mask, position, results=[VRegType(dtype)])[0]


def vaxpy(alpha: Operand, x: Value, y: Value, mask: Value) -> Value:
    """alpha * x + y."""
    return ops.vaxpy(x, y, alpha, mask)


def vexpdif(vector: Value, maximum: Value, mask: Value, part: str = "ODD") -> Value:
    """exp(vector - maximum) in f32. `part` picks the "EVEN" or the "ODD" lanes of f16."""
    return ops.vexpdif(vector, maximum, mask, part)


def vstur(align: Value, vector: Value, destination: Value, mode: str = "NO_POST_UPDATE") -> Value:
    """Appends the lanes that vsqz kept to a store stream."""
    return ops.vstur(align, vector, destination, mode)


def vcadd(vector: Value, mask: Value) -> Value:
    """The sum, in lane 0. Integers of 8 and 16 bits widen to twice their bits."""
    vector, dtype = _vector(vector, "vcadd")
    if isinstance(dtype, IntType) and dtype.bits < 32:
        dtype = integer(2 * dtype.bits, dtype.signedness)
    return ops.vcadd(vector, mask, results=[VRegType(dtype)])[0]


def vcgadd(vector: Value, mask: Value) -> Value:
    """The sum of each 32-byte block, in lanes 0 to 7 of the same type."""
    vector, dtype = _vector(vector, "vcgadd")
    return ops.vcgadd(vector, mask, results=[VRegType(dtype)])[0]


def vcvt(
    vector: Value,
    dtype: DType | VRegType,
    mask: Value,
    *,
    rnd: str | None = None,
    sat: str | None = None,
    part: str | None = None,
) -> Value:
    """Converts the active lanes. Where the width changes, `part` says which narrow lanes are read or written."""
    return ops.vcvt(vector, mask, rnd, sat, part, results=[_target(dtype, "vcvt")])[0]


def vbitcast(vector: Value, dtype: DType | VRegType) -> Value:
    """The same bits with another element type."""
    vector, target = _vector(vector, "vbitcast")[0], _target(dtype, "vbitcast")
    return vector if vector.type == target else ops.vbitcast(vector, results=[target])[0]


def _integer_lanes(vector: Value, name: str, widths: tuple[int, int]) -> tuple[Value, IntType]:
    vector, dtype = _vector(vector, name)
    if not isinstance(dtype, IntType) or dtype.bits not in widths:
        raise TraceError(f"pto.{name} takes integers of {widths[0]} or {widths[1]} bits, not {dtype}")
    return vector, dtype


def vpack(vector: Value, part: str) -> Value:
    """The low half of each lane, unsigned, in the "LOWER" or "HIGHER" half of the result."""
    vector, dtype = _integer_lanes(vector, "vpack", (16, 32))
    return ops.vpack(vector, part, results=[VRegType(integer(dtype.bits // 2, "unsigned"))])[0]


def _unpack(vector: Value, part: int, signed: bool | None) -> Value:
    vector, dtype = _integer_lanes(vector, "vunpack", (8, 16))
    op = ops.vsunpack if (not dtype.is_unsigned if signed is None else signed) else ops.vzunpack
    return op(
        vector, static_int(part, "the half to unpack"), results=[VRegType(integer(2 * dtype.bits, dtype.signedness))]
    )[0]


def vunpack(vector: Value, part: int) -> Value:
    """The lower (0) or upper (1) half of the lanes, widened by their sign."""
    return _unpack(vector, part, None)


def vsunpack(vector: Value, part: int) -> Value:
    return _unpack(vector, part, True)


def vzunpack(vector: Value, part: int) -> Value:
    return _unpack(vector, part, False)


class _TailMask(Value):
    """A mask that also unpacks into the mask and the count that is left. TileLang uses it as the mask alone."""

    __slots__ = ("rest",)

    def __init__(self, mask: Value, rest: Value) -> None:
        super().__init__(mask.name, mask.type, mask.block)
        self.rest = rest

    def __iter__(self) -> Iterator[Value]:
        return iter((self, self.rest))


def make_mask(dtype: DType, lanes: Operand | str) -> Any:
    """A mask for lanes of `dtype`, from a pattern or a count. `mask, left = make_mask(dtype, left)` steps a count."""
    bits = MaskType(element_type(dtype, "the type of pto.make_mask").bits).lane_bits
    if isinstance(lanes, str):
        return getattr(ops, f"pset_b{bits}")(lanes)
    mask, rest = getattr(ops, f"plt_b{bits}")(lanes)
    return _TailMask(mask, lanes.type(rest) if isinstance(lanes, Value) and isinstance(lanes.type, DType) else rest)


def pbitcast(mask: Value, type: MaskType) -> Value:
    """The same mask bits at another granularity."""
    mask, source = operand(mask, MaskType, "the input of pto.pbitcast")
    target = type_argument(type, MaskType, "the target of pto.pbitcast")
    return mask if source == target else ops.pbitcast(mask, results=[target])[0]


def ppack(mask: Value, part: str) -> Value:
    """Every second bit, in the "LOWER" or "HIGHER" half of the result."""
    mask, type = operand(mask, MaskType, "the input of pto.ppack")
    return ops.ppack(mask, part, results=[type])[0]


def punpack(mask: Value, part: str) -> Value:
    """The "LOWER" or "HIGHER" half of the bits, each followed by a zero."""
    mask, type = operand(mask, MaskType, "the input of pto.punpack")
    return ops.punpack(mask, part, results=[type])[0]


def plds(source: Value, offset: Operand = 0, *, dist: str = "NORM") -> Value:
    """Loads a mask from an offset in bytes. It has the granularity of the pointer's elements."""
    return ops.plds(source, offset, dist, results=[MaskType(_pointee(source, "plds").bits)])[0]


def psts(
    mask: Value, destination: Value, offset: Operand = 0, *, dist: str = "NORM", post_update: str | bool | None = None
) -> Any:
    """Stores a mask at an offset in bytes."""
    return ops.psts(mask, destination, offset, dist, post_update=post_update)
