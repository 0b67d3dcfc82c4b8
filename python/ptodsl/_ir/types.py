"""The types of device values. Two types are equal if the IR spells them alike."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, Literal

REGISTER_BITS = 2048

Signedness = Literal["signless", "signed", "unsigned"]


class Type:
    __slots__ = ("name", "text")
    # What a message calls a value of this class.
    noun = "a device value"

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return self.name

    @property
    def carrier(self) -> Type:
        """The type in the IR. Scalar integers are signless there, and only the tracer knows their sign."""
        return self

    def resolve(self) -> Type:
        """The type itself. TileLang's helpers ask a type for its MLIR form."""
        return self


class DType(Type):
    """The type of a scalar, a lane or an element of memory. This base class is for those without arithmetic."""

    __slots__ = ("bits", "numpy_name")
    noun = "a scalar"
    is_integer = False
    is_float = False
    is_unsigned = False
    # Users call a type to make a value of it. Values are built on types, so their module supplies this.
    make_value: ClassVar[Callable[[DType, Any], Any]]

    def __init__(self, name: str, text: str, bits: int, numpy_name: str = "") -> None:
        super().__init__(name, text)
        self.bits = bits
        self.numpy_name = numpy_name

    def __call__(self, value: object) -> Any:
        """A constant of this type, or a device value converted to it. "-inf" is a number, and "0xFC00" its bits."""
        return self.make_value(value)


class FloatType(DType):
    __slots__ = ()
    is_float = True


class IntType(DType):
    __slots__ = ("is_unsigned", "signedness")
    is_integer = True

    def __init__(self, bits: int, signedness: Signedness, name: str = "") -> None:
        name = name or {"signless": "i", "signed": "si", "unsigned": "ui"}[signedness] + str(bits)
        self.signedness = signedness
        self.is_unsigned = signedness == "unsigned" or bits == 1
        super().__init__(name, name, bits, "bool" if bits == 1 else f"{'u' * self.is_unsigned}int{bits}")

    @property
    def carrier(self) -> IntType:
        return self if self.signedness == "signless" else integer(self.bits)

    @property
    def lowest(self) -> int:
        return 0 if self.is_unsigned else -(1 << self.bits - 1)

    @property
    def highest(self) -> int:
        return self.lowest + (1 << self.bits) - 1

    def holds(self, number: int) -> bool:
        return self.lowest <= number <= self.highest

    def holds_bits_of(self, number: int) -> bool:
        """Whether `number` fits when it is read as signed or as unsigned."""
        return -(1 << self.bits - 1) <= number < 1 << self.bits


class PackedType(DType):
    """A few elements that one SIMT thread holds as one value."""

    __slots__ = ("element", "size")
    noun = "a pto.Vec"

    def __init__(self, element: DType, size: int) -> None:
        text = f"vector<{size}x{element.text}>"
        super().__init__(f"{element}x{size}", text, size * element.bits, element.numpy_name)
        self.element = element
        self.size = size

    @property
    def carrier(self) -> Type:
        return PackedType(self.element.carrier, self.size) if isinstance(self.element, IntType) else self


class PtrType(Type):
    __slots__ = ("element", "space")
    noun = "a pointer"

    def __init__(self, element: DType, space: str) -> None:
        super().__init__(f'ptr({element}, "{space}")', f"!pto.ptr<{element.text}, {space}>")
        self.element = element
        self.space = space


class RegisterType(Type):
    """A type whose values live in the vector unit, and end with their vector scope."""

    __slots__ = ()
    noun = "a vector or mask"


class VectorType(RegisterType):
    __slots__ = ("element", "lanes")
    noun = "a vector"
    element: DType
    lanes: int


class VRegType(VectorType):
    __slots__ = ()
    noun = "a physical vector"

    def __init__(self, element: DType) -> None:
        self.element = element
        self.lanes = REGISTER_BITS // element.bits
        super().__init__(f"vreg({self.lanes}, {element})", f"!pto.vreg<{self.lanes}x{element.text}>")


class MaskType(RegisterType):
    __slots__ = ("lane_bits",)
    noun = "a physical mask"

    def __init__(self, lane_bits: int) -> None:
        # 64-bit lanes use b32.
        self.lane_bits = min(lane_bits, 32)
        super().__init__(f"mask_b{self.lane_bits}", f"!pto.mask<b{self.lane_bits}>")


class VMIVRegType(VectorType):
    __slots__ = ()
    noun = "a VMI vector"

    def __init__(self, lanes: int, element: DType) -> None:
        super().__init__(f"vmi.vreg({lanes}, {element})", f"!pto.vmi.vreg<{lanes}x{element.text}>")
        self.element = element
        self.lanes = lanes


class VMIMaskType(RegisterType):
    __slots__ = ("lanes",)
    noun = "a VMI mask"

    def __init__(self, lanes: int) -> None:
        super().__init__(f"vmi.mask({lanes})", f"!pto.vmi.mask<{lanes}xpred>")
        self.lanes = lanes


class AlignType(RegisterType):
    __slots__ = ()
    noun = "the state of an unaligned stream"

    def __init__(self) -> None:
        super().__init__("align", "!pto.align")


_SIGNS: tuple[Signedness, ...] = ("signless", "signed", "unsigned")
_INTEGERS = {(bits, sign): IntType(bits, sign) for bits in (1, 8, 16, 32, 64) for sign in _SIGNS}


def integer(bits: int, signedness: Signedness = "signless") -> IntType:
    return _INTEGERS[bits, signedness]


i1, i8, i16, i32, i64 = (integer(bits) for bits in (1, 8, 16, 32, 64))
si8, si16, si32, si64 = (integer(bits, "signed") for bits in (8, 16, 32, 64))
ui8, ui16, ui32, ui64 = (integer(bits, "unsigned") for bits in (8, 16, 32, 64))
index = IntType(64, "signless", "index")

f16 = FloatType("f16", "f16", 16, "float16")
bf16 = FloatType("bf16", "bf16", 16, "bfloat16")
f32 = FloatType("f32", "f32", 32, "float32")
f64 = FloatType("f64", "f64", 64, "float64")

f8e4m3 = DType("f8e4m3", "f8E4M3FN", 8, "float8_e4m3fn")
f8e5m2 = DType("f8e5m2", "f8E5M2", 8, "float8_e5m2")
f8e8m0 = DType("f8e8m0", "!pto.f8E8M0", 8, "float8_e8m0fnu")
hif8 = DType("hif8", "!pto.hif8", 8)
f4e1m2x2 = DType("f4e1m2x2", "!pto.f4E1M2x2", 8)
f4e2m1x2 = DType("f4e2m1x2", "!pto.f4E2M1x2", 8)
bf16_pair = DType("vmi.bf16x2", "!pto.bf16x2", 32, "bfloat16")
