from ptodsl import pto
from ptodsl._ir.types import DType, PackedType, PtrType
from ptodsl._ir.values import Value, expect, extract


def _pointer_to(element: DType, pointer: Value) -> Value:
    return pto.castptr(pointer, PtrType(element, expect(pointer, PtrType, "the address")[1].space))


class ExtractElementOp:
    def __init__(self, vector: Value, position: Value) -> None:
        self.res = self.result = extract(expect(vector, PackedType, "the vector")[0], position)


class LoadOp:
    def __init__(self, type: DType, pointer: Value) -> None:
        self.res = self.result = pto.load(_pointer_to(type, pointer))


class StoreOp:
    def __init__(self, value: Value, pointer: Value) -> None:
        pto.store(value, _pointer_to(expect(value, DType, "what is stored")[1], pointer))
