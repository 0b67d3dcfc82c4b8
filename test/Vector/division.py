# RUN: %python %s
"""The device has no integer vdiv. Its expansion is exact: for all bytes, and beside each multiple for wider lanes."""

import numpy as np
from runtest import INTEGERS, TYPES, check, rng
from scope import lanes_of
from stream import stream


def hard_pairs(dtype):
    info = np.iinfo(dtype)
    if info.bits == 8:
        return np.repeat(np.arange(256), 256), np.tile(np.arange(256), 256)

    def of_any_size(count):
        return rng.integers(info.min, info.max, count, np.int64, endpoint=True) >> rng.integers(0, info.bits, count)

    edges = np.add.outer([0, info.min, info.max, *2 ** np.arange(info.bits)], [-1, 0, 1]).ravel()
    divisors = np.concatenate([np.repeat(edges, len(edges)), of_any_size(100_000)])
    dividends = np.concatenate([np.tile(edges, len(edges)), of_any_size(100_000)])
    multiples = dividends - np.fmod(dividends, np.where(divisors == 0, 1, divisors))
    return np.concatenate([dividends, multiples, multiples - 1]), np.tile(divisors, 3)


for element in INTEGERS:
    dtype, lanes = TYPES[element], f"{lanes_of(element)}x{element}"
    a, b = (values.astype(dtype) for values in hard_pairs(dtype))
    a, b = a[b != 0], b[b != 0]
    bits, register = 8 * dtype.itemsize, f"!pto.vreg<{lanes}>"
    body = [f"%q = pto.vdiv %in0, %in1, %all{bits} : {register}, {register}, !pto.mask<b{bits}> -> {register}"]
    [got] = stream([(lanes, a), (lanes, b)], body, {"%q": lanes})
    a, b = a.astype(np.int64), b.astype(np.int64)
    check(got.view(dtype), (np.sign(a) * np.sign(b) * (abs(a) // abs(b))).astype(dtype), f"vdiv {element}")
