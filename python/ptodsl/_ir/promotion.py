"""The type in which two scalars meet, in arithmetic or where control flow joins."""

from __future__ import annotations

from ptodsl._ir.types import DType, IntType, PackedType, f32, i1, index, integer, si64, ui64

_SIGN_RANK = {"signless": 0, "signed": 1, "unsigned": 2}


def default_type(number: float) -> DType:
    if isinstance(number, bool):
        return i1
    if isinstance(number, int):
        return index if number < 1 << 63 else ui64
    return f32


def common_type(a: DType | float, b: DType | float) -> DType | None:
    """Each side is a type or a Python number. None if they have no common type."""
    if not isinstance(a, DType):
        return common_type(
            b if isinstance(b, DType) else default_type(b), a if isinstance(b, DType) else default_type(a)
        )
    if not isinstance(b, DType):
        return _with_number(a, b)
    if a == b:
        return a
    if isinstance(a, PackedType) or isinstance(b, PackedType):
        return _with_packed(a, b) if isinstance(a, PackedType) else common_type(b, a)
    if isinstance(a, IntType) and isinstance(b, IntType):
        return max(a, b, key=lambda each: (each == index, each.bits, _SIGN_RANK[each.signedness]))
    if a.is_float and b.is_float:
        return f32 if a.bits == b.bits else max(a, b, key=lambda each: each.bits)
    if a.is_float and b.is_integer:
        return a
    return b if a.is_integer and b.is_float else None


def masked_type(dtype: IntType, mask: int) -> IntType | None:
    """A literal mask is a bit pattern, and does not widen the other side. As in C, its top bit makes it unsigned."""
    if not dtype.holds_bits_of(mask):
        return None
    return dtype if mask < 0 or dtype.holds(mask) else integer(dtype.bits, "unsigned")


def shifted_type(shifted: DType | float, common: DType) -> DType:
    """A shift has the type of its left side. A narrow count must not make a Python number there narrow."""
    if isinstance(shifted, DType):
        return shifted
    return common if common.bits >= 32 else default_type(shifted)


def _with_number(dtype: DType, number: float) -> DType | None:
    if not isinstance(dtype, IntType):
        return dtype if dtype.is_float or isinstance(dtype, PackedType) else None
    if not isinstance(number, int):
        return f32
    if dtype.bits == 64 or dtype.holds(number):
        return dtype
    return si64 if si64.holds(number) else ui64


def _with_packed(packed: PackedType, other: DType) -> DType | None:
    """A scalar spreads over the elements. Two packed values must agree, but for the sign."""
    if isinstance(other, PackedType):
        return packed if packed.carrier == other.carrier else None
    return packed if common_type(packed.element, other) == packed.element else None
