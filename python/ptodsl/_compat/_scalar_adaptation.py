from ptodsl._ir.types import DType, i1
from ptodsl._ir.values import Value, adapt


def coerce_runtime_integer_value(value: object, type: DType, *, context: str) -> Value:
    return adapt(value, type, context)


def coerce_runtime_i1_value(value: object, *, context: str) -> Value:
    return adapt(value, i1, context)
