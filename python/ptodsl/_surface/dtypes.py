"""The types that a kernel names."""

from __future__ import annotations

from ptodsl._ir.operation import spelling, static_int, type_argument
from ptodsl._ir.trace import TraceError
from ptodsl._ir.types import (
    REGISTER_BITS,
    DType,
    MaskType,
    PackedType,
    PtrType,
    RegisterType,
    VRegType,
    bf16,
    f4e1m2x2,
    f4e2m1x2,
    f8e4m3,
    f8e5m2,
    f8e8m0,
    f16,
    f32,
    f64,
    hif8,
    i1,
    i8,
    i16,
    i32,
    i64,
    index,
    si8,
    si16,
    si32,
    si64,
    ui8,
    ui16,
    ui32,
    ui64,
)
from ptodsl._surface.keywords import MemorySpace

__all__ = [
    "bf16", "bf16x2", "bytewidth", "elements_per_vreg", "f4e1m2x2", "f4e2m1x2", "f8e4m3", "f8e4m3x2", "f8e4m3x4",
    "f8e4m3x8", "f8e5m2", "f8e5m2x2", "f8e5m2x4", "f8e5m2x8", "f8e8m0", "f16", "f16x2", "f32", "f32x2", "f64",
    "float16", "float32", "gm_ptr", "hif8", "hif8x2", "i1", "i8", "i8x2", "i16", "i16x2", "i32", "i32x2", "i64",
    "index", "int8", "int16", "int32", "int64", "mask_b8", "mask_b16", "mask_b32", "mask_type", "ptr", "si8", "si16",
    "si32", "si64", "ui8", "ui16", "ui32", "ui64", "unspecified_value", "vreg", "vreg_type",
]  # fmt: skip

int8, int16, int32, int64, float16, float32 = i8, i16, i32, i64, f16, f32
f16x2, bf16x2, f32x2 = (PackedType(element, 2) for element in (f16, bf16, f32))
i8x2, i16x2, i32x2 = (PackedType(element, 2) for element in (i8, i16, i32))
hif8x2 = DType("hif8x2", "!pto.hif8x2", 16)
f8e4m3x2, f8e4m3x4, f8e4m3x8 = (PackedType(f8e4m3, size) for size in (2, 4, 8))
f8e5m2x2, f8e5m2x4, f8e5m2x8 = (PackedType(f8e5m2, size) for size in (2, 4, 8))
mask_b8, mask_b16, mask_b32 = (MaskType(bits) for bits in (8, 16, 32))

_SPACES = {key: space for name, space in vars(MemorySpace).items() if name.isupper() for key in (name.lower(), space)}


def element_type(dtype: object, role: str) -> DType:
    """A type that memory and registers can hold."""
    element = type_argument(dtype, DType, role)
    if element in (i1, index):
        raise TraceError(f"{role} cannot be {element}, which has no size; use {'i8' if element == i1 else 'i64'}")
    return element


def ptr(dtype: DType, space: str = "ub") -> PtrType:
    """The type of a pointer into "gm", "ub", "mat" (L1), "left", "right", "acc" (L0A to L0C), "bias" or "scaling"."""
    return PtrType(element_type(dtype, "a pointer's element"), _SPACES[spelling(space, list(_SPACES), "the memory")])


def gm_ptr(dtype: DType) -> PtrType:
    return ptr(dtype, "gm")


def bytewidth(dtype: DType) -> int:
    return (type_argument(dtype, DType, "the argument of pto.bytewidth").bits + 7) // 8


def elements_per_vreg(dtype: DType) -> int:
    return REGISTER_BITS // element_type(dtype, "a lane").bits


def vreg(dtype: DType) -> VRegType:
    return VRegType(element_type(dtype, "a lane"))


def vreg_type(lanes: int, dtype: DType) -> VRegType:
    type = vreg(dtype)
    if static_int(lanes, "the number of lanes") != type.lanes:
        raise TraceError(
            f"a vector register holds {type.lanes} lanes of {dtype}, not {lanes}; pto.vmi takes any length"
        )
    return type


def mask_type(granularity: str = "b32") -> MaskType:
    return MaskType(int(spelling(granularity, ("b8", "b16", "b32"), "a mask's granularity")[1:]))


def unspecified_value(type: RegisterType) -> RegisterType:
    """A start for a vector or mask variable that is assigned before its lanes matter."""
    return type_argument(type, RegisterType, "the argument of pto.unspecified_value")
