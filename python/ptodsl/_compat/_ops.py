from ptoas.mlir.dialects import pto as _pto

from ptodsl._ir.types import i1, i16, i32, i64
from ptodsl._ir.values import Value, adapt
from ptodsl.pto import const, get_laneid, get_tid_x, syncthreads

__all__ = [
    "_coerce_i1",
    "_coerce_i16",
    "_coerce_i32",
    "_coerce_i64",
    "_pto",
    "const",
    "get_laneid",
    "get_tid_x",
    "syncthreads",
]


def _coerce_i1(value: object, *, context: str) -> Value:
    return adapt(value, i1, context)


def _coerce_i16(value: object, *, context: str) -> Value:
    return adapt(value, i16, context)


def _coerce_i32(value: object, *, context: str) -> Value:
    return adapt(value, i32, context)


def _coerce_i64(value: object, *, context: str) -> Value:
    return adapt(value, i64, context)
