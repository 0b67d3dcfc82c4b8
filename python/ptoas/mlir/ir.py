"""MLIR's way of asking about types, answered with ptodsl's types."""

from __future__ import annotations

from contextlib import AbstractContextManager

from ptodsl._ir import types


def InsertionPoint(block: AbstractContextManager[None]) -> AbstractContextManager[None]:
    return block


class IntegerType(types.IntType):
    """Calling the class is a cast, as in MLIR."""

    def __init__(self, type: object) -> None:
        if not isinstance(type, types.IntType) or type == types.index:
            raise ValueError(f"{type} is not an integer type")
        super().__init__(type.bits, type.signedness)
        self.width = type.bits
        self.is_signless = type.signedness == "signless"
        self.is_signed = type.signedness == "signed"

    @staticmethod
    def isinstance(type: object) -> bool:
        return isinstance(type, types.IntType) and type != types.index

    @staticmethod
    def get_signless(width: int) -> IntegerType:
        return IntegerType(types.integer(width))

    @staticmethod
    def get_signed(width: int) -> IntegerType:
        return IntegerType(types.integer(width, "signed"))

    @staticmethod
    def get_unsigned(width: int) -> IntegerType:
        return IntegerType(types.integer(width, "unsigned"))


class F16Type:
    @staticmethod
    def get() -> types.DType:
        return types.f16


class F32Type:
    @staticmethod
    def get() -> types.DType:
        return types.f32
