# RUN: %python %s
"""Comparisons, selection, and the ops that make and combine masks."""

import operator

import numpy as np
from runtest import FLOATS, INTEGERS, rng, sample
from scope import Scope, lanes_of, mask_type, some_lanes


def test_comparisons(element):
    scope, count = Scope(), lanes_of(element)
    a, b, active = sample(element), sample(element), some_lanes(count)
    scalar = sample(element, special=False)[0]
    a[::5], b[::3] = scalar, a[::3]
    # There is no mask of 64-bit lanes: the bit of the low word stands for the lane.
    words = max(count, 64) // count
    left, right, mask = scope.load(a), scope.load(b), scope.mask(np.repeat(active, words))
    for mode in ("eq", "ne", "lt", "le", "gt", "ge"):
        holds = getattr(operator, mode)
        for name, operand, other in [("vcmp", right, b), ("vcmps", scope.constant(scalar, element), scalar)]:
            result = scope.op(name, left, operand, mask, mode, to=mask.type)
            scope.expect(result, holds(a, other) & active, f"{name} {mode} {element}")
    if words == 1:
        scope.expect(scope.op("vsel", left, right, mask), np.where(active, a, b), f"vsel {element}")
    scope.run()


def test_masks(bits):
    scope, count = Scope(), 2048 // bits
    lane, kind = np.arange(count), mask_type(count)
    patterns = {f"VL{length}": lane < length for length in (1, 2, 3, 4, 8, 16, 32, 64, 128)}
    patterns |= {"ALL": lane >= 0, "ALLF": lane < 0, "H": lane < count // 2, "Q": lane < count // 4}
    patterns |= {"M3": lane % 3 == 0, "M4": lane % 4 == 0}
    for pattern, want in patterns.items():
        for name in (f"pset_b{bits}", f"pge_b{bits}"):
            scope.expect(scope.op(name, f"PAT_{pattern}", to=kind), want, f"{name} {pattern}")
    for total in (0, 1, count - 1, count, count + 7, 100_000):
        first, left = scope.op(f"plt_b{bits}", scope.constant(total, "i32"), to=[kind, "i32"])
        second, _ = scope.op(f"plt_b{bits}", left, to=[kind, "i32"])
        for trip, mask in enumerate([first, second]):
            scope.expect(mask, lane + trip * count < total, f"plt_b{bits} {total}, trip {trip}")
            mask = scope.op(f"pltm_b{bits}", scope.constant(trip, "i16"), scope.constant(total, "i32"), to=kind)
            scope.expect(mask, lane + trip * count < total, f"pltm_b{bits} {total}, trip {trip}")

    a, b, c = rng.random((3, count)) < 0.5
    x, y, z = map(scope.mask, (a, b, c))
    for name, want in {"pand": a & b & c, "por": (a | b) & c, "pxor": (a ^ b) & c, "psel": np.where(c, a, b)}.items():
        scope.expect(scope.op(name, x, y, z), want, f"{name} b{bits}")
    scope.expect(scope.op("pnot", x, z), ~a & c, f"pnot b{bits}")
    for name, wants in {
        f"pintlv_b{bits}": np.stack([a, b], 1).reshape(2, -1),
        f"pdintlv_b{bits}": np.concatenate([a, b]).reshape(-1, 2).T,
    }.items():
        for result, want in zip(scope.op(name, x, y, to=[kind, kind]), wants, strict=True):
            scope.expect(result, want, name)
    for half, word in enumerate(["LOWER", "HIGHER"]):
        if bits > 8:
            want = np.roll(np.concatenate([a, np.zeros_like(a)]), half * count)
            scope.expect(scope.op("ppack", x, word, to=mask_type(2 * count)), want, f"ppack b{bits} {word}")
        if bits < 32:
            want = a.reshape(2, -1)[half]
            scope.expect(scope.op("punpack", x, word, to=mask_type(count // 2)), want, f"punpack b{bits} {word}")
    scope.expect(scope.op("pbitcast", x, to=mask_type(256)), a, f"pbitcast b{bits}")
    scope.run()


for element in [*INTEGERS, *FLOATS, "si64"]:
    test_comparisons(element)
for bits in (8, 16, 32):
    test_masks(bits)
