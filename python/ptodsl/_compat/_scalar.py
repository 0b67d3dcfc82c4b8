from ptodsl._ir.types import DType, PtrType
from ptodsl._ir.values import Operand, Value, expect
from ptodsl.pto import addptr, castptr, cmp, load, max, min, select, store

__all__ = ["cmp", "load", "max", "min", "select", "store"]


def _emit_llvm_byte_pointer(address: Value, offset: Operand, type: DType) -> Value:
    return addptr(castptr(address, PtrType(type, expect(address, PtrType, "the address")[1].space)), offset)
