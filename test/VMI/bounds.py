# RUN: env PYTHONPATH=%S/Inputs:%S/../Inputs %python %s
"""Vectors that end with the last byte of UB, where an access that strays fails."""

import itertools

import numpy as np
from logical import LogicalScope, vector
from runtest import TYPES, sample

UB_BYTES = 248 * 1024

scope = LogicalScope()
for element, length in itertools.product(["ui8", "ui16", "ui32"], [1, 7, 8, 32, 64, 100, 128, 192, 256, 300]):
    data = sample(element, length, special=False)
    kind = f"!pto.ptr<{element}, ub>"
    pointer = scope.define(f"pto.castptr {scope.constant(0, 'i64')} : i64 -> {kind}", kind, into=scope.prologue)
    offset = UB_BYTES // TYPES[element].itemsize - length
    scope.vstore(scope.input(data), pointer, offset)
    scope.define('pto.mem_bar "VV_ALL"')
    scope.output(scope.vload(pointer, offset, vector(length, element)), data, f"{length} x {element}")
    if element != "ui32":
        wide = scope.vmi("vcvt", scope.vload(pointer, offset, vector(length, element)), to=vector(length, "ui32"))
        scope.output(wide, data.astype(np.uint32), f"{length} x {element}, widened")
    scope.define('pto.mem_bar "VV_ALL"')
scope.check()
