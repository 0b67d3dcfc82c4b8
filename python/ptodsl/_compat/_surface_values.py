from typing import TypeVar

from ptodsl._ir.values import Operand, Value
from ptodsl._ir.values import PackedValue as VecValue

__all__ = ["VecValue", "resolve_address_access", "unwrap_surface_value", "wrap_surface_value"]

_T = TypeVar("_T")


def wrap_surface_value(value: _T, **_: object) -> _T:
    return value


def unwrap_surface_value(value: _T) -> _T:
    return value


def resolve_address_access(buffer: Value, index: Operand = 0) -> tuple[Value, Operand]:
    return buffer, index
