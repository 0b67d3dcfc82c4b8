"""Constants, conversions and choices of scalars."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ptodsl._generated import ops
from ptodsl._ir import values
from ptodsl._ir.operation import group, is_scalar, spelling, static_int, type_argument
from ptodsl._ir.promotion import common_type
from ptodsl._ir.trace import TraceError
from ptodsl._ir.types import DType, IntType, PackedType, f16, f32, f64, i1, i64, index, integer
from ptodsl._ir.values import Operand, Value, as_value, describe, emit_one, expect, python_number, truth
from ptodsl._surface.arithmetic import Promises, max, min, with_signedness
from ptodsl._surface.dtypes import element_type

__all__ = ["Vec", "bitcast", "cast", "const", "convert", "index_cast", "mul_i32toi64", "select"]

_ROUNDINGS = {"to_nearest_even": "r", "to_nearest_away": "a", "downward": "f", "upward": "c", "toward_zero": "z"}


def const(value: Operand | str, dtype: DType | None = None) -> Value:
    """A constant. Without `dtype`, an int is an index, a float an f32 and a bool an i1."""
    return as_value(value, "a constant") if dtype is None else type_argument(dtype, DType, "dtype")(value)


def cast(
    value: Operand,
    dtype: DType | Value,
    *,
    rounding: str | None = None,
    saturation: str | None = None,
    overflow: Promises = None,
    fastmath: Promises = None,
) -> Value:
    """Converts as C does, unless `rounding` or `saturation` says otherwise. A pto.Vec keeps its length."""
    # PTOAS writes pto.Vec(T, n) for the type too.
    target = dtype.type if isinstance(dtype, values.PackedValue) else dtype
    target = type_argument(target, DType, "the target of pto.cast")
    number = python_number(value)
    saturates = saturation is not None and spelling(saturation, ("sat", "nosat"), "saturation") == "sat"
    if number is not None and rounding is None and (target.is_integer or not saturates):
        if isinstance(target, IntType) and target != i1 and saturates:
            number = 0 if math.isnan(number) else int(sorted((target.lowest, number, target.highest))[1])
        elif isinstance(target, IntType) and target != i1 and math.isfinite(number):
            number = int(number) if target.holds(int(number)) else int(number) % (1 << target.bits)
        return values.of_type(target, number)
    value, source = expect(as_value(value, "the operand of pto.cast"), DType, "the operand of pto.cast")
    if isinstance(source, IntType) and isinstance(target, IntType):
        if saturates and source.lowest < target.lowest:
            value = max(value, target.lowest)
        if saturates and source.highest > target.highest:
            value = min(value, target.highest)
        return values.of_type(target, value)
    if isinstance(source, PackedType) and not isinstance(target, PackedType):
        target = PackedType(target, source.size)
    lanes = [each.element if isinstance(each, PackedType) else each for each in (source, target)]
    is_plain = rounding is None and saturation is None and all(each.is_integer or each.is_float for each in lanes)
    if is_plain or source == target:
        return values.of_type(target, value)
    to_integer = target.is_integer
    rounding, saturation = rounding or ("z" if to_integer else "r"), saturation or ("sat" if to_integer else "nosat")
    return convert(value, target, rounding=rounding, saturation=saturation)


def index_cast(first: Operand | DType, value: Operand = 0, *, signedness: str | None = None) -> Value:
    """`index_cast(value)` converts to an index, and `index_cast(dtype, value)` from one."""
    if isinstance(first, DType):
        return cast(value, first)
    if signedness is not None and isinstance(first, Value) and isinstance(first.type, IntType):
        first = cast(first, with_signedness(first.type, signedness))
    return cast(first, index)


def convert(value: Operand, dtype: DType, *, rounding: str, saturation: str, signedness: str | None = None) -> Value:
    """Converts with a SIMT thread's instruction, in any of its rounding modes."""
    target = type_argument(dtype, DType, "the target of pto.convert")
    if target.is_integer and signedness is None:
        signedness = "unsigned" if target.is_unsigned else "signed"
    return ops.convert(value, _ROUNDINGS.get(rounding, rounding), saturation, signedness, results=[target])[0]


def bitcast(value: Operand, dtype: DType) -> Value:
    """The same bits as another type of the same size."""
    target = element_type(dtype, "the target of pto.bitcast")
    if (number := python_number(value)) is not None and target.bits <= 64:
        floats = {16: f16, 32: f32, 64: f64}
        value = (integer(target.bits) if isinstance(number, int) else floats.get(target.bits, f32))(number)
    value, source = expect(value, DType, "the operand of pto.bitcast")
    if source.bits != target.bits:
        raise TraceError(f"pto.bitcast cannot turn the {source.bits} bits of {source} into {target}")
    if source.is_integer and target.is_integer:
        return values.of_type(target, value)
    is_plain = all(each.is_integer or each.is_float for each in (source, target))
    return emit_one("arith.bitcast" if is_plain else "pto.bitcast", [i64(value) if source == index else value], target)


def select(condition: Operand, if_true: Operand, if_false: Operand) -> Value:
    """Chooses between two values, both of which are computed."""
    test = i1(truth(condition))
    if is_scalar(if_true) and is_scalar(if_false):
        role = "a choice of pto.select"
        if dtype := common_type(values.scalar_or_number(if_true, role), values.scalar_or_number(if_false, role)):
            return emit_one("arith.select", [test, dtype(if_true), dtype(if_false)], dtype)
    elif isinstance(if_true, Value) and isinstance(if_false, Value) and if_true.type == if_false.type:
        return emit_one("arith.select", [test, if_true, if_false], if_true.type)
    raise TraceError(f"pto.select cannot choose between {describe(if_true)} and {describe(if_false)}")


def mul_i32toi64(a: Operand, b: Operand, *, signedness: str | None = None) -> Value:
    """The full product of two 32-bit integers."""
    is_unsigned = signedness == "unsigned" if signedness else isinstance(a, Value) and a.type == integer(32, "unsigned")
    factors = [integer(32, "unsigned" if is_unsigned else "signed")(each) for each in (a, b)]
    return ops.mul_i32toi64(
        factors[0], factors[1], signedness, results=[integer(64, "unsigned" if is_unsigned else "signed")]
    )[0]


def Vec(dtype: DType, size: int, *, init: Operand | Sequence[Operand] = 0) -> Value:
    """`size` elements that one thread holds as one value. `init` is one scalar for all, or one for each."""
    type = PackedType(element_type(dtype, "the element of pto.Vec"), static_int(size, "the size of pto.Vec", 1))
    if isinstance(init, Sequence):
        return values.pack(group(init, [type.size], "init"), type)
    return values.of_type(type, init)
