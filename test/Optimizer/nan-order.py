# RUN: %python %s
"""When two NaNs meet, the same one comes out with the optimiser as without: the left one of a maximum or minimum."""

import numpy as np
from scope import Scope, vreg

negative = np.full(64, 0xFFC00001, np.uint32).view(np.float32)
scope = Scope()
every = scope.op("pset_b32", "PAT_ALL", to="!pto.mask<b32>")
loaded, splat = scope.load(negative), scope.op("vbr", scope.constant(float("nan"), "f32"), to=vreg("f32"))
for name in "vmax", "vmin":
    for operands, bits in ((splat, loaded), 0x7FC00000), ((loaded, splat), 0xFFC00001):
        result = scope.op("vbitcast", scope.op(name, *operands, every), to=vreg("ui32"))
        scope.expect(result, np.full(64, bits, np.uint32), name)
scope.run(["9.0.0"], [])
