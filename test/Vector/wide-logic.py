# RUN: %python %s
"""Bitwise ops and selection on 64-bit lanes, which the hardware runs as pairs of words."""

import numpy as np
from runtest import rng, sample
from scope import Scope

scope = Scope()
for element in ("si64", "ui64"):
    a, b, active = sample(element), sample(element), rng.random(32) < 0.6
    # Only the even bits of the mask count.
    mask = scope.mask(np.stack([active, rng.random(32) < 0.5], axis=1).ravel())
    left, right = scope.load(a), scope.load(b)
    for name, want in {"vand": a & b, "vor": a | b, "vxor": a ^ b}.items():
        scope.expect(scope.op(name, left, right, mask), np.where(active, want, 0), f"{name} {element}")
    scope.expect(scope.op("vnot", left, mask), np.where(active, ~a, 0), f"vnot {element}")
    scope.expect(scope.op("vsel", left, right, mask), np.where(active, a, b), f"vsel {element}")
scope.run()
