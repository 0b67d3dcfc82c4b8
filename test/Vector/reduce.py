# RUN: %python %s
"""Reductions and histograms, with some, all and no lanes active."""

import functools

import numpy as np
from runtest import FLOATS, INTEGERS, TYPES, maximum, minimum, rng, sample
from scope import Scope, lanes_of, masked, padded, some_lanes, vreg


def tree_sum(rows):
    while rows.shape[1] > 1:
        rows = rows[:, ::2] + rows[:, 1::2]
    return rows[:, 0]


def test_sums(scope, element, values, active):
    count, terms, operands = len(values), masked(active, values), (scope.load(values), scope.mask(active))
    wide = element if element in FLOATS else f"{element[:2]}{min(16 * values.itemsize, 32)}"
    total = padded(tree_sum(terms.astype(TYPES[wide])[None]), lanes_of(wide))
    scope.expect(scope.op("vcadd", *operands, to=vreg(wide)), total, f"vcadd {element}")
    scope.expect(scope.op("vcgadd", *operands), padded(tree_sum(terms.reshape(8, -1)), count), f"vcgadd {element}")
    if element in FLOATS:
        scope.expect(scope.op("vcpadd", *operands), padded(terms[::2] + terms[1::2], count), f"vcpadd {element}")


def ends_of(element):
    return (-np.inf, np.inf) if element in FLOATS else (np.iinfo(TYPES[element]).min, np.iinfo(TYPES[element]).max)


def test_extrema(scope, element, values, active):
    count, operands = len(values), (scope.load(values), scope.mask(active))
    ends, raw = ends_of(element), f"uint{8 * values.itemsize}"
    for name, better, identity in [("max", maximum, ends[0]), ("min", minimum, ends[1])]:
        candidates = np.where(active, values, values.dtype.type(identity))
        groups = functools.reduce(better, candidates.reshape(8, -1).T)
        best = functools.reduce(better, groups.reshape(8, 1))
        holders = active & (values == best)
        first = np.array([(candidates == best).argmax()], raw).view(values.dtype)
        want = padded(np.concatenate([best, first]), count).view(raw)
        scope.expect(scope.op(f"vc{name}", *operands), want, f"vc{name} {element}")
        if element == "bf16":
            continue
        scope.expect(scope.op(f"vcg{name}", *operands), padded(groups, count), f"vcg{name} {element}")
        value, mask = scope.op(f"vcb{name}", *operands, to=[vreg(element), operands[1].type])
        scope.expect(value, padded(best, count), f"vcb{name} {element}")
        scope.expect(mask, holders, f"lanes of vcb{name} {element}")


for element in INTEGERS + FLOATS:
    scope, count = Scope(), lanes_of(element)
    values = sample(element, special=element in INTEGERS)
    ties = rng.choice(values[:3], count)
    zeros = rng.choice([0.0, -0.0], count).astype(values.dtype)
    for lanes, active in [
        (values, some_lanes(count)),
        (values, np.ones(count, bool)),
        (values, np.zeros(count, bool)),
        (values, np.arange(count) == count - 1),
        (ties, some_lanes(count)),
        (zeros, some_lanes(count)),
        *((np.full_like(values, end), np.arange(count) > 4) for end in ends_of(element)),
    ]:
        test_extrema(scope, element, lanes, active)
        if element != "bf16":
            test_sums(scope, element, lanes, active)
    scope.run()

scope, samples, before, active = Scope(), sample("ui8"), sample("ui16"), some_lanes(256)
counts = np.bincount(samples[active], minlength=256)
for name, bins in [("dhistv2", counts), ("chistv2", counts.cumsum())]:
    for half, want in enumerate(bins.reshape(2, -1).astype(np.uint16)):
        result = scope.op(
            name, scope.load(before), scope.load(samples), scope.mask(active), scope.constant(half, "i32")
        )
        scope.expect(result, before + want, f"{name}, half {half}")
scope.run()
