"""The VMI ops whose result types depend on their arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ptodsl._generated import ops
from ptodsl._ir.operation import is_scalar, operand, static_int
from ptodsl._ir.trace import TraceError
from ptodsl._ir.types import (
    DType,
    IntType,
    PtrType,
    VMIMaskType,
    VMIVRegType,
    bf16_pair,
    f4e1m2x2,
    f4e2m1x2,
    f32,
    integer,
    si32,
    ui8,
    ui16,
    ui32,
)
from ptodsl._ir.values import Operand, Value, expect
from ptodsl._surface.dtypes import element_type
from ptodsl._surface.vectors import lane_scalar

__all__ = [
    "bf16x2", "create_mask", "load_mask", "mask", "vbrc", "vcadd", "vcargmax", "vcargmin", "vci", "vcmax", "vcmin",
    "vcmul", "vcvt", "vexpdif", "vgather", "vgatherb", "vinterpret_cast", "vload", "vreg", "vshr",
    "vshrs", "vsstb", "vstore", "vunzip", "vzip",
]  # fmt: skip

# Two bf16 in one lane, which is what converts to and from a pair of fp4.
bf16x2 = bf16_pair

_MAX_LANES = 4096


def _size(lanes: int) -> int:
    """The compiler would refuse the type while parsing, when it cannot yet name the Python line."""
    if (size := static_int(lanes, "a vector's size", 1)) > _MAX_LANES:
        raise TraceError(f"a logical vector has 1 to {_MAX_LANES} lanes, not {size}")
    return size


def vreg(lanes: int, dtype: DType) -> VMIVRegType:
    """The type of a logical vector."""
    return VMIVRegType(_size(lanes), element_type(dtype, "a lane"))


def mask(lanes: int) -> VMIMaskType:
    """The type of a logical mask."""
    return VMIMaskType(_size(lanes))


def _vector(thing: object, name: str) -> tuple[Value, VMIVRegType]:
    return operand(thing, VMIVRegType, f"the input of pto.vmi.{name}")


def _unsigned(bits: int, name: str) -> DType:
    for dtype in ui8, ui16, ui32:
        if dtype.bits == bits:
            return dtype
    raise TraceError(f"pto.vmi.{name} would give lanes of {bits} bits; they can have 8, 16 or 32")


def _pointee(pointer: Value, name: str) -> DType:
    return expect(pointer, PtrType, f"the source of pto.vmi.{name}")[1].element


def vload(
    source: Value,
    offset: Operand = 0,
    *,
    size: int,
    to_dtype: DType | None = None,
    mask: Value | None = None,
    stride: Operand | None = None,
    block_stride: Operand | None = None,
    repeat_stride: Operand | None = None,
    dist_mode: str | None = None,
    group: int | None = None,
    pmode: str | None = None,
) -> Any:
    """Loads `size` lanes from `offset` elements past the pointer. The mode "dintlv" returns two vectors."""
    mode = str(dist_mode).lower()
    if (mode == "unpack") != (to_dtype is not None):
        raise TraceError('pto.vmi.vload takes to_dtype exactly when dist_mode is "unpack"')
    types = [vreg(size, to_dtype or _pointee(source, "vload"))] * (2 if mode == "dintlv" else 1)
    loaded = ops.vmi_vload(
        source, offset, stride, block_stride, repeat_stride, mask, dist_mode, group, pmode, results=types
    )
    return tuple(loaded) if mode == "dintlv" else loaded[0]


def load_mask(source: Value, offset: Operand = 0, *, size: int) -> Value:
    """A mask from `size` bits, lowest bit first, `offset` bytes past the pointer."""
    return ops.vmi_load_mask(source, offset, results=[mask(size)])[0]


def vstore(
    values: Value | Sequence[Value],
    destination: Value,
    offset: Operand = 0,
    mask: Value | None = None,
    *,
    stride: Operand | None = None,
    block_stride: Operand | None = None,
    repeat_stride: Operand | None = None,
    dist_mode: str | None = None,
    group: int | None = None,
    pmode: str | None = None,
) -> None:
    """Stores the active lanes at `offset` elements past the pointer. The mode "intlv" takes two vectors."""
    if isinstance(dist_mode, str) and dist_mode.lower() == "intlv":
        dist_mode = "dintlv"
    vectors = values if isinstance(values, Sequence) else [values]
    ops.vmi_vstore(destination, offset, vectors, stride, block_stride, repeat_stride, mask, dist_mode, group, pmode)


def vsstb(
    value: Value, destination: Value, offset: Operand, block_stride: Operand, mask: Value, *, pmode: str | None = None
) -> None:
    """vstore with a block stride."""
    vstore(value, destination, offset, mask, block_stride=block_stride, pmode=pmode)


def vgather(source: Value, offsets: Value, mask: Value, *, pmode: str | None = None) -> Value:
    """Lane i gets source[offsets[i]]."""
    offsets, type = _vector(offsets, "vgather")
    return ops.vmi_vgather(source, offsets, mask, pmode, results=[vreg(type.lanes, _pointee(source, "vgather"))])[0]


def vgatherb(source: Value, offsets: Value, mask: Value, *, pmode: str | None = None) -> Value:
    """vgather with offsets in bytes, one for each lane of the mask or for each 32-byte block."""
    mask, type = operand(mask, VMIMaskType, "the mask of pto.vmi.vgatherb")
    return ops.vmi_vgatherb(source, offsets, mask, pmode, results=[vreg(type.lanes, _pointee(source, "vgatherb"))])[0]


def create_mask(active_lanes: Operand, *, size: int, group: int | None = None) -> Value:
    """The first `active_lanes` lanes, of each group if there are groups."""
    type = mask(size)
    if group is None:
        return ops.vmi_create_mask(active_lanes, results=[type])[0]
    if type.lanes % static_int(group, "group", 1):
        raise TraceError(f"{size} lanes do not split into {group} equal groups")
    return ops.vmi_create_group_mask(active_lanes, group, type.lanes // static_int(group, "group"), results=[type])[0]


def vci(base: Operand, *, size: int, order: str | None = None, group: int | None = None) -> Value:
    """Lane i of each group gets base + i, or base - i for "DESC"."""
    base, dtype = lane_scalar(base, "the base of pto.vmi.vci", integers=si32)
    return ops.vmi_vci(base, order, group, results=[vreg(size, dtype)])[0]


def vbrc(value: Operand, *, size: int, group: int | None = None) -> Value:
    """A scalar in every lane, or each lane of a vector across its group."""
    if is_scalar(value):
        value, dtype = lane_scalar(value, "the input of pto.vmi.vbrc", integers=si32)
    else:
        value, type = _vector(value, "vbrc")
        dtype = type.element
    return ops.vmi_vbrc(value, group, results=[vreg(size, dtype)])[0]


def _reduced(source: Value, group: int | None, name: str) -> list[VMIVRegType]:
    return [vreg(1 if group is None else group, _vector(source, name)[1].element)]


def vcadd(
    source: Value, mask: Value, *, group: int | None = None, pmode: str | None = None, reassoc: bool | None = None
) -> Value:
    """The sum of the active lanes of each group. Floats add in the hardware's order, so they need `reassoc`."""
    results = _reduced(source, group, "vcadd")
    if reassoc is None and results[0].element.is_float:
        raise TraceError("pto.vmi.vcadd adds floats in an order of its own; pass reassoc=True to allow that")
    return ops.vmi_vcadd(source, mask, group, pmode, reassoc is not None, results=results)[0]


def vcmul(
    source: Value, mask: Value, *, group: int | None = None, pmode: str | None = None, reassoc: bool = False
) -> Value:
    """The product of the active lanes of each group. Floats multiply in no fixed order, so they need `reassoc`."""
    return ops.vmi_vcmul(source, mask, group, pmode, reassoc, results=_reduced(source, group, "vcmul"))[0]


def vcargmax(source: Value, index: Value, mask: Value, *, group: int | None = None) -> Value:
    """The least index among the active lanes of each group that hold its maximum."""
    return ops.vmi_vcargmax(source, index, mask, group, results=_reduced(index, group, "vcargmax"))[0]


def vcargmin(source: Value, index: Value, mask: Value, *, group: int | None = None) -> Value:
    """The least index among the active lanes of each group that hold its minimum."""
    return ops.vmi_vcargmin(source, index, mask, group, results=_reduced(index, group, "vcargmin"))[0]


def vcmax(source: Value, mask: Value, *, group: int | None = None, pmode: str | None = None) -> Value:
    """The maximum of the active lanes of each group."""
    return ops.vmi_vcmax(source, mask, group, pmode, results=_reduced(source, group, "vcmax"))[0]


def vcmin(source: Value, mask: Value, *, group: int | None = None, pmode: str | None = None) -> Value:
    """The minimum of the active lanes of each group."""
    return ops.vmi_vcmin(source, mask, group, pmode, results=_reduced(source, group, "vcmin"))[0]


def vcvt(
    source: Value,
    to_dtype: DType,
    *,
    rounding: str | None = None,
    saturate: str | None = None,
    pmode: str | None = None,
) -> Value:
    """Converts each lane."""
    source, type = _vector(source, "vcvt")
    if to_dtype in (f4e1m2x2, f4e2m1x2) and saturate == "SAT":
        # The conversion to fp4 always saturates, and its op has no way to say so.
        saturate = None
    return ops.vmi_vcvt(source, rounding, saturate, pmode, results=[vreg(type.lanes, to_dtype)])[0]


def vinterpret_cast(source: Value, to_dtype: DType) -> Value:
    """The same bytes, as lanes of another type."""
    source, type = _vector(source, "vinterpret_cast")
    lanes, rest = divmod(type.lanes * type.element.bits, element_type(to_dtype, "to_dtype").bits)
    if rest:
        raise TraceError(f"{type} is not a whole number of {to_dtype} lanes")
    return source if to_dtype == type.element else ops.vmi_vinterpret_cast(source, results=[vreg(lanes, to_dtype)])[0]


def vunzip(source: Value, to_dtype: DType | None = None) -> tuple[Value, ...]:
    """The low and the high half of each lane, as `to_dtype` or else as unsigned integers."""
    source, type = _vector(source, "vunzip")
    half = vreg(type.lanes, to_dtype or _unsigned(type.element.bits // 2, "vunzip"))
    return tuple(ops.vmi_vunzip(source, results=[half, half]))


def vzip(low: Value, high: Value, to_dtype: DType | None = None) -> Value:
    """Lanes from their halves, as `to_dtype` or else as unsigned integers."""
    low, type = _vector(low, "vzip")
    return ops.vmi_vzip(low, high, results=[vreg(type.lanes, to_dtype or _unsigned(2 * type.element.bits, "vzip"))])[0]


def vexpdif(x: Value, maximum: Value, mask: Value | None = None, *, pmode: str | None = None) -> Value:
    """exp(x - maximum), in f32."""
    return ops.vmi_vexpdif(x, maximum, mask, pmode, results=[vreg(_vector(x, "vexpdif")[1].lanes, f32)])[0]


def vshr(lhs: Operand, rhs: Operand, mask: Value | None = None, *, pmode: str | None = None) -> Value:
    """Shifts right by one count, or by one for each lane. The shift is logical only for unsigned lanes."""
    element = lhs.type.element if isinstance(lhs, Value) and isinstance(lhs.type, VMIVRegType) else None
    if not isinstance(element, IntType) or element.signedness != "signless":
        return ops.vmi_vshr(lhs, rhs, mask, pmode)
    # The op itself takes signless lanes to be unsigned.
    assert isinstance(lhs, Value)
    signed = vinterpret_cast(lhs, integer(element.bits, "signed"))
    return vinterpret_cast(ops.vmi_vshr(signed, rhs, mask, pmode), element)


vshrs = vshr
