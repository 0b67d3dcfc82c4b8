# RUN: %python %s
"""Ops that fill lanes from a scalar, or move them within registers."""

import numpy as np
from runtest import FLOATS, INTEGERS, TYPES, rng, sample
from scope import Scope, lanes_of, masked, padded, some_lanes, vreg


def test_moves(scope, element, a, active):
    count, b = len(a), sample(element)
    x, y, mask = scope.load(a), scope.load(b), scope.mask(active)
    for name, wants in {
        "vintlv": np.stack([a, b], 1).reshape(2, -1),
        "vdintlv": np.concatenate([a, b]).reshape(-1, 2).T,
    }.items():
        results = scope.op(name, x, y, to=[x.type, x.type])
        for result, want, half in zip(results, wants.copy(), ["LOWER", "HIGHER"], strict=True):
            scope.expect(result, want, f"{name} {element}")
            scope.expect(scope.op(name + "v2", x, y, half), want, f"{name}v2 {element} {half}")
    indices = rng.integers(0, count, count).astype(f"uint{8 * a.itemsize}")
    scope.expect(scope.op("vselr", x, scope.load(indices)), a[indices], f"vselr {element}")
    scope.expect(scope.op("vsel", x, y, mask), np.where(active, a, b), f"vsel {element}")
    scope.expect(scope.op("vsqz", x, mask), padded(a[active], count), f"vsqz {element}")
    for position, lane in [("LOWEST", a[0]), ("HIGHEST", a[-1])]:
        result = scope.op("vdup", x, mask, attributes=f'{{position = "{position}"}}')
        scope.expect(result, masked(active, np.full_like(a, lane)), f"vdup {element} {position}")


def test_fills(scope, element, active):
    value = sample(element, special=False)[0]
    scalar, full = scope.constant(value, element), np.full(len(active), value)
    scope.expect(scope.op("vbr", scalar, to=vreg(element)), full, f"vbr {element}")
    scope.expect(
        scope.op("vdup", scalar, scope.mask(active), to=vreg(element)), masked(active, full), f"vdup {element}"
    )


def test_widths(scope, element, a, active):
    bits, x = 8 * a.itemsize, scope.load(a)
    before = (active.cumsum() - active).astype(a.dtype)
    scope.expect(scope.op("vusqz", x, scope.mask(active)), before, f"vusqz {element}")
    for half, word in enumerate(["LOWER", "HIGHER"]):
        if bits > 8:
            want = np.roll(padded(a.astype(f"uint{bits // 2}"), 2 * len(a)), half * len(a))
            scope.expect(scope.op("vpack", x, word, to=vreg(f"ui{bits // 2}")), want, f"vpack {element} {word}")
        if bits < 32:
            name, wide = "vsunpack" if element[0] == "s" else "vzunpack", f"{element[:2]}{2 * bits}"
            result = scope.define(f"pto.{name} {x}, {scope.constant(half)} : {x.type} -> {vreg(wide)}", vreg(wide))
            scope.expect(result, a.reshape(2, -1)[half].astype(TYPES[wide]), f"{name} {element} {half}")


for element in [*INTEGERS, *FLOATS, "f8E4M3FN", "f8E5M2"]:
    scope, active = Scope(), some_lanes(lanes_of(element))
    test_moves(scope, element, sample(element), active)
    if element in INTEGERS + FLOATS:
        test_fills(scope, element, active)
    if element in INTEGERS:
        test_widths(scope, element, sample(element), active)
    scope.run()

# Descending indices end at the base. Both ways of protecting a base must survive the toolchain's fault.
scope = Scope()
for element in [*INTEGERS, "f16", "f32"]:
    for base in (0, 100, -3) if element[0] != "u" else (0, 100):
        rising = (base + np.arange(lanes_of(element))).astype(TYPES[element])
        for order, want in [("ASC", rising), ("DESC", rising[::-1].copy())]:
            attributes = f'{{order = "{order}"}}'
            result = scope.op("vci", scope.constant(base, element), to=vreg(element), attributes=attributes)
            scope.expect(result, want, f"vci {element} {base} {order}")
for strategy in ("sreg", "vadds"):
    scope.run(flags=["--model-faults", f"--vci-base={strategy}"])
