"""Vector functions that take two instructions. They work on physical and on VMI vectors."""

from __future__ import annotations

from collections.abc import Callable

from ptodsl._generated import ops
from ptodsl._ir.trace import TraceError
from ptodsl._ir.types import VectorType, VMIVRegType, VRegType
from ptodsl._ir.values import Operand, Value, adapt, expect

__all__ = ["vaddrelu", "vands", "vors", "vrec", "vrsqrt", "vsubrelu", "vsubs", "vxors"]


def _op(name: str, vector: Value) -> Callable[..., Value]:
    is_logical = isinstance(expect(vector, VectorType, "the input")[1], VMIVRegType)
    op: Callable[..., Value] = getattr(ops, f"vmi_{name}" if is_logical else name)
    return op


def _spread(scalar: Operand, vector: Value) -> Value:
    """`scalar` in every lane of a vector like `vector`."""
    type = expect(vector, VectorType, "the input")[1]
    broadcast = ops.vbr if isinstance(type, VRegType) else ops.vmi_vbrc
    return broadcast(adapt(scalar, type.element, "the scalar"), results=[type])[0]


def _bitwise(name: str, vector: Value, bits: Operand, mask: Value) -> Value:
    element = expect(vector, VectorType, "the input")[1].element
    if not element.is_integer:
        raise TraceError(f"pto.{name}s takes integer lanes, not {element}; use pto.vbitcast first")
    return _op(name, vector)(vector, _spread(bits, vector), mask)


def vands(vector: Value, scalar: Operand, mask: Value) -> Value:
    return _bitwise("vand", vector, scalar, mask)


def vors(vector: Value, scalar: Operand, mask: Value) -> Value:
    return _bitwise("vor", vector, scalar, mask)


def vxors(vector: Value, scalar: Operand, mask: Value) -> Value:
    return _bitwise("vxor", vector, scalar, mask)


def vsubs(vector: Value, scalar: Operand, mask: Value) -> Value:
    element = expect(vector, VectorType, "the input")[1].element
    return _op("vadds", vector)(vector, -adapt(scalar, element, "the scalar"), mask)


def vrec(vector: Value, mask: Value) -> Value:
    """1 / vector."""
    return _op("vdiv", vector)(_spread(1, vector), vector, mask)


def vrsqrt(vector: Value, mask: Value) -> Value:
    """1 / sqrt(vector)."""
    return vrec(_op("vsqrt", vector)(vector, mask), mask)


def vaddrelu(lhs: Value, rhs: Value, mask: Value) -> Value:
    return _op("vrelu", lhs)(_op("vadd", lhs)(lhs, rhs, mask), mask)


def vsubrelu(lhs: Value, rhs: Value, mask: Value) -> Value:
    return _op("vrelu", lhs)(_op("vsub", lhs)(lhs, rhs, mask), mask)
