from ptodsl._ir.types import DType as _DType
from ptodsl._ir.types import IntType, Type, ui32
from ptodsl._ir.types import f16 as float16
from ptodsl._ir.types import f32 as float32
from ptodsl._ir.values import Value, of_type, retype

__all__ = ["_DType", "float16", "float32", "ui32"]


def _resolve(type: Type) -> Type:
    return type


def _integer_signedness(type: Type) -> str | None:
    return type.signedness if isinstance(type, IntType) else None


def _signless_integer_type(type: Type) -> Type:
    return type.carrier


def _strip_integer_signedness(value: Value) -> Value:
    return retype(value, value.type.carrier)


def _restore_integer_signedness(value: Value, type: _DType) -> Value:
    return of_type(type, value)
