"""Element types. Vectors are arrays of raw bits, and arithmetic is done in int64 or float64."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

ROUND = {
    "R": np.rint,
    "A": lambda x: np.copysign(np.floor(np.abs(x) + 0.5), x),
    "F": np.floor,
    "C": np.ceil,
    "Z": np.trunc,
}
ROUND["H"] = ROUND["A"]


class Unspecified(Exception):
    """The program reached a value that VMI leaves open, such as the bits of a NaN."""


@dataclass(frozen=True)
class Element:
    """As itself, a type that is only moved."""

    name: str
    bits: int

    @property
    def size(self):
        return self.bits // 8

    @property
    def raw(self):
        return np.dtype(f"u{self.size}")


@dataclass(frozen=True)
class Integer(Element):
    @property
    def signed(self):
        return self.name.startswith("s")

    def decode(self, bits):
        return (bits.view(f"i{self.size}") if self.signed else bits).astype(np.int64)

    def encode(self, values, saturate=False):
        if saturate:
            lowest = -(1 << (self.bits - 1)) if self.signed else 0
            values = np.clip(values, lowest, lowest + (1 << self.bits) - 1)
        return np.asarray(values).astype(np.int64).astype(self.raw)


@dataclass(frozen=True)
class Float(Element):
    mantissa: int
    min_exponent: int
    largest: float
    has_infinity: bool = True

    @cached_property
    def magnitudes(self):
        """For the narrow types, the value of each code without its sign."""
        exponent, fraction = np.divmod(np.arange(1 << (self.bits - 1)), 1 << self.mantissa)
        scaled = fraction + np.where(exponent > 0, 1 << self.mantissa, 0)
        values = np.ldexp(scaled.astype(float), np.maximum(exponent, 1) - 1 + self.min_exponent - self.mantissa)
        count = np.count_nonzero(values <= self.largest)
        values[count:] = np.nan
        values[count : count + self.has_infinity] = np.inf
        return values

    def decode(self, bits):
        if self.bits == 32:
            return bits.view(np.float32).astype(float)
        sign = 1 << (self.bits - 1)
        return np.where(bits & sign, -1.0, 1.0) * self.magnitudes[bits & (sign - 1)]

    def encode(self, values, saturate=False, mode="R"):
        values = np.asarray(values, float)
        if np.isnan(values).any() or ((saturate or not self.has_infinity) and np.isinf(values).any()):
            raise Unspecified
        step = np.ldexp(1.0, np.maximum(np.frexp(values)[1] - 1, self.min_exponent) - self.mantissa)
        size = np.abs(ROUND[mode](values / step) * step)
        inward = {"Z": True, "F": values > 0, "C": values < 0}.get(mode, False)
        clamped = saturate | (inward & np.isfinite(values))
        size = np.where(size > self.largest, np.where(clamped, self.largest, np.inf), size)
        if not self.has_infinity and np.isinf(size).any():
            raise Unspecified
        if self.bits == 32:
            return np.copysign(size, values).astype(np.float32).view(self.raw)
        codes = np.searchsorted(self.magnitudes, size) | (np.signbit(values).astype(int) << (self.bits - 1))
        return codes.astype(f"u{max(self.size, 1)}")


def integer(sign, bits):
    return Integer(f"{sign}{bits}", bits)


F32 = Float("f32", 32, 23, -126, float(np.finfo(np.float32).max))
F16 = Float("f16", 16, 10, -14, 65504.0)
BF16 = Float("bf16", 16, 7, -126, 255 * 2.0**120)
FP8 = [Float("f8E4M3FN", 8, 3, -6, 448.0, False), Float("f8E5M2", 8, 2, -14, 57344.0)]
FP4 = Float("f4E2M1", 4, 1, 0, 6.0, False)
FP4_PAIR = Element("!pto.f4E2M1x2", 8)
BF16_PAIR = Element("!pto.bf16x2", 32)

INTEGERS = [integer(sign, bits) for sign in ("i", "si", "ui") for bits in (8, 16, 32)]
FLOATS = [F32, F16, BF16]
NUMBERS = INTEGERS + FLOATS
EVERY = [*NUMBERS, *FP8, FP4_PAIR, BF16_PAIR, Element("!pto.hif8", 8), Element("!pto.f8E8M0", 8)]
