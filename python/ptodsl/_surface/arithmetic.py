"""Scalar arithmetic as functions, for generated code and for what has no operator."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from ptodsl._ir.operation import spelling
from ptodsl._ir.trace import TraceError
from ptodsl._ir.types import DType, i1, integer
from ptodsl._ir.values import Operand, Value, as_value, binary, compare, convert, emit, emit_one, meeting_type

__all__ = [
    "abs", "add", "addui_extended", "ceildiv", "cmp", "div", "floordiv", "max", "maximum", "min", "minimum", "mul",
    "mul_extended", "neg", "rem", "shl", "shr", "sub",
]  # fmt: skip

# `overflow=` and `fastmath=` only allow a compiler more, so code that ignores them is right too.
Promises = str | Sequence[str] | None

_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
# In the order of arith's numbers.
_FLOAT_PREDICATES = [
    "false",
    "oeq",
    "ogt",
    "oge",
    "olt",
    "ole",
    "one",
    "ord",
    "ueq",
    "ugt",
    "uge",
    "ult",
    "ule",
    "une",
    "uno",
    "true",
]


class _Binary(Protocol):
    def __call__(self, a: Operand, b: Operand, *, overflow: Promises = None, fastmath: Promises = None) -> Value: ...


def _binary(name: str, symbol: str, summary: str) -> _Binary:
    def function(a: Operand, b: Operand, *, overflow: Promises = None, fastmath: Promises = None) -> Value:
        return binary(symbol, a, b)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = summary
    return function


add = _binary("add", "+", "a + b")
sub = _binary("sub", "-", "a - b")
mul = _binary("mul", "*", "a * b")
div = _binary("div", "pto.div", "The quotient, rounded toward zero for integers.")
floordiv = _binary("floordiv", "//", "a // b")
ceildiv = _binary("ceildiv", "pto.ceildiv", "The quotient of integers, rounded up.")
rem = _binary("rem", "%", "The remainder, with the sign of a.")
shl = _binary("shl", "<<", "a << b")
shr = _binary("shr", ">>", "a >> b")
min = _binary("min", "pto.min", "The smaller. A NaN gives the other operand.")
max = _binary("max", "pto.max", "The larger. A NaN gives the other operand.")
minimum = _binary("minimum", "pto.minimum", "The smaller, or NaN if either is.")
maximum = _binary("maximum", "pto.maximum", "The larger, or NaN if either is.")


def neg(x: Operand, *, overflow: Promises = None, fastmath: Promises = None) -> Value:
    return -as_value(x, "the operand of pto.neg")


def abs(x: Operand, *, fastmath: Promises = None) -> Value:
    return as_value(x, "the operand of pto.abs").__abs__()


def cmp(a: Operand, b: Operand, predicate: str, *, fastmath: Promises = None) -> Value:
    """Compares as the operators do. Floats also take LLVM's predicates, such as "ult" and "uno"."""
    dtype = meeting_type("pto.cmp", a, b)
    predicate = spelling(predicate, [*_COMPARISONS, *(_FLOAT_PREDICATES if dtype.is_float else ())], "the predicate")
    if predicate in _COMPARISONS:
        return compare(_COMPARISONS[predicate], a, b)
    number = _FLOAT_PREDICATES.index(predicate)
    return emit_one("arith.cmpf", [convert(a, dtype), convert(b, dtype)], i1, f"predicate = {number}")


def with_signedness(dtype: DType, signedness: str) -> DType:
    is_signed = spelling(signedness, ("signed", "unsigned"), "signedness") == "signed"
    return integer(dtype.bits, "signed" if is_signed else "unsigned")


def _integers(what: str, a: Operand, b: Operand) -> list[Value]:
    if not (dtype := meeting_type(what, a, b)).is_integer:
        raise TraceError(f"{what} takes integers, not {dtype}")
    return [convert(a, dtype), convert(b, dtype)]


def addui_extended(a: Operand, b: Operand) -> tuple[Value, Value]:
    """The sum, and whether it wrapped as an unsigned number."""
    terms = _integers("pto.addui_extended", a, b)
    total, carry = emit("arith.addui_extended", terms, [terms[0].type, i1])
    return total, carry


def mul_extended(a: Operand, b: Operand, *, signedness: str | None = None) -> tuple[Value, Value]:
    """The low and the high half of the full product."""
    factors = _integers("pto.mul_extended", a, b)
    dtype = meeting_type("pto.mul_extended", a, b)
    if signedness is not None:
        dtype = with_signedness(dtype, signedness)
    name = "arith.mului_extended" if dtype.is_unsigned else "arith.mulsi_extended"
    low, high = emit(name, [convert(each, dtype) for each in factors], [dtype, dtype])
    return low, high
