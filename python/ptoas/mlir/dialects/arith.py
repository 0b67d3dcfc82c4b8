from ptodsl import pto
from ptodsl._ir.types import DType, integer
from ptodsl._ir.values import Value, expect


def _unsigned(value: Value) -> Value:
    return pto.cast(value, integer(expect(value, DType, "the operand")[1].bits, "unsigned"))


class BitcastOp:
    def __init__(self, type: DType, value: Value) -> None:
        self.result = pto.bitcast(value, type)


class ExtUIOp:
    def __init__(self, type: DType, value: Value) -> None:
        self.result = pto.cast(_unsigned(value), type)


class ShRUIOp:
    def __init__(self, value: Value, count: Value) -> None:
        self.result = pto.cast(_unsigned(value) >> count, expect(value, DType, "the operand")[1])
