# RUN: %python %s
"""The high-precision modes, on numbers from the whole range of each type, subnormal ones too."""

import ml_dtypes
import numpy as np
from runtest import rng
from tilebench import TYPES, Bench, numbers, ulps

SHAPE = (8, 256)
bench = Bench()


def any_numbers(element):
    dtype, limits = TYPES[element], ml_dtypes.finfo(TYPES[element])
    values = numbers(f"ui{8 * dtype.itemsize}", SHAPE).view(dtype)
    edges = [0.0, -0.0, 1, -1, 2, -3, 0.5, np.inf, -np.inf, np.nan, limits.max, limits.smallest_subnormal]
    values[0] = rng.choice(np.array(edges, dtype), SHAPE[1])
    values[1] = (rng.integers(-999, 999, SHAPE[1]) * float(limits.smallest_subnormal)).astype(dtype)
    return values


def add_case(name, element, operands, answer, error=0, is_precise=True):
    bench.case()
    ins, result = [bench.tile(element, *SHAPE, fill=fill) for fill in operands], bench.tile(element, *SHAPE)
    bench.op(name, ins, [result], "{precisionType = #pto<precision high_precision>}" * is_precise)
    tiniest = float(ml_dtypes.finfo(TYPES[element]).smallest_subnormal)
    bench.expect(result, answer(*(tile.values.astype(float) for tile in ins)), ulps(element, error), error * tiniest)


for element in ("f32", "f16", "bf16"):
    a, b = any_numbers(element), any_numbers(element)
    add_case("tdiv", element, [a, b], np.divide)
    add_case("trecip", element, [a], np.reciprocal)
    add_case("tsqrt", element, [a], np.sqrt)
    add_case("trsqrt", element, [a], lambda x: 1 / np.sqrt(x), 1)
    add_case("tlog", element, [a], np.log, 1)
    add_case("texp", element, [(-105, 89)], np.exp, 3)
    add_case("tfmod", element, [a, b], np.fmod)
    add_case("trem", element, [a, b], np.remainder)
    add_case("tpow", element, [a, b], np.power, 3)
    add_case("tpow", element, [(0, 4), (-60, 60)], np.power, 3)

# Quotients that are subnormal, and so are rounded at a bit of their own.
add_case("tdiv", "f32", [(2.0**-126, 2.0**-125), (1, 8)], np.divide)
# Without the mode a remainder is still exact up to a quotient of 2^46, and a power has C's special cases.
add_case("tfmod", "f32", [(-1e12, 1e12), (0.1, 9)], np.fmod, is_precise=False)
special = np.array([0.0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, np.inf, -np.inf, np.nan])
add_case("tpow", "f32", [rng.choice(special, SHAPE) for _ in range(2)], np.power, 4, is_precise=False)

bench.run()
