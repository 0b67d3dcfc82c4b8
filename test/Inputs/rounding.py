"""What the hardware's rounding modes give, worked out without the simulator's arithmetic."""

import ml_dtypes
import numpy as np


def pick(exact, low, high, low_is_odd, mode):
    """Chooses between the magnitudes `low` <= |exact| <= `high`."""
    below, above = abs(exact) - low, high - abs(exact)
    goes_up = {
        "R": lambda: (below > above) | ((below == above) & low_is_odd),
        "A": lambda: below >= above,
        "F": lambda: exact < 0,
        "C": lambda: exact > 0,
        "Z": lambda: False,
        "O": lambda: ~low_is_odd,
    }[mode]()
    return np.copysign(np.where(goes_up & (below > 0), high, low), exact)


def to_whole(exact, mode):
    low = np.floor(abs(exact))
    return pick(exact, low, low + 1, low % 2 == 1, mode)


def to_f32(integers, mode):
    exact = integers.astype(np.longdouble)
    nearest = abs(integers.astype(np.float32))
    low = np.where(nearest > abs(exact), np.nextafter(nearest, np.float32(0)), nearest)
    high = np.nextafter(low, np.float32(np.inf))
    return pick(exact, low, high, low.view(np.uint32) % 2 == 1, mode).astype(np.float32)


class Format:
    """A float of at most 16 bits, as the table of its values."""

    def __init__(self, values, beyond=None):
        self.values = values
        self.ladder = np.unique(abs(values[np.isfinite(values)]))
        self.overflow = np.inf if np.isinf(values).any() else np.nan if np.isnan(values).any() else self.ladder[-1]
        self.has_negative_zero = np.signbit(values[values == 0]).any()
        # A value overflows if it rounds to the step after the last.
        self.steps = np.append(self.ladder, beyond or 2 * self.ladder[-1] - self.ladder[-2])

    def round(self, exact, mode, saturate=False):
        exact, largest = exact.astype(float), self.ladder[-1]
        index = np.minimum(np.searchsorted(self.steps, abs(exact), "right"), len(self.ladder)) - 1
        result = pick(exact, self.steps[index], self.steps[index + 1], index % 2 == 1, mode)
        overflows = (abs(result) > largest) & ((mode != "O") | np.isinf(exact)) | np.isinf(exact)
        result = np.copysign(np.minimum(abs(result), largest), exact)
        result = np.where(overflows, np.copysign(largest if saturate else self.overflow, exact), result)
        result = np.where(np.isnan(exact), 0 if saturate or np.isfinite(self.overflow) else np.nan, result)
        return result if self.has_negative_zero else result + 0.0


def every_value(dtype):
    size = np.dtype(dtype).itemsize
    return np.arange(256**size, dtype=f"uint{8 * size}").view(dtype)


def hif8_value(code):
    """After the sign, a prefix says how many bits the exponent has: its sign, then its size less a leading 1."""
    sign, rest = -1 if code & 0x80 else 1, f"{code & 0x7F:07b}"
    if code == 0x80 or rest == "1101111":
        return np.nan if code == 0x80 else sign * np.inf
    if rest.startswith("0000"):
        return sign * 2.0 ** (int(rest, 2) - 23) if code else 0.0
    prefix, width = next(
        pair for pair in [("11", 4), ("10", 3), ("01", 2), ("001", 1), ("0001", 0)] if rest.startswith(pair[0])
    )
    exponent, fraction = rest[len(prefix) :][:width], rest[len(prefix) + width :]
    power = int("1" + exponent[1:], 2) * (-1 if exponent[0] == "1" else 1) if width else 0
    return sign * int("1" + fraction, 2) * 2.0 ** (power - len(fraction))


def four_bit(magnitudes):
    return Format(np.concatenate([magnitudes, -magnitudes]))


with np.errstate(invalid="ignore"):
    FORMATS = {
        "f16": Format(every_value(np.float16).astype(float)),
        "bf16": Format(every_value(ml_dtypes.bfloat16).astype(float)),
        "f8E4M3FN": Format(every_value(ml_dtypes.float8_e4m3fn).astype(float)),
        "f8E5M2": Format(every_value(ml_dtypes.float8_e5m2).astype(float)),
        "!pto.hif8": Format(np.array([hif8_value(code) for code in range(256)]), beyond=1.5 * 2**15),
        "!pto.f4E2M1x2": four_bit(np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])),
        "!pto.f4E1M2x2": four_bit(np.arange(8) / 4),
    }
