# RUN: env PYTHONPATH=%S/Inputs:%S/../Inputs %python %s
"""vcmul, vcargmax and vcargmin."""

import itertools

import numpy as np
from logical import LogicalScope, mask, vector
from runtest import TYPES, rng

scope = LogicalScope()
for element, (groups, size) in itertools.product(["si8", "ui16", "bf16", "f32"], [(1, 64), (1, 100), (4, 16), (3, 7)]):
    label, length, dtype = f"{groups} x {size} x {element}", groups * size, TYPES[element]
    # Products of these are exact in any order.
    data = rng.choice([1, 3, 5] if dtype.kind in "iu" else [-1, 0.5, 1, 2], (groups, size)).astype(dtype)
    count = scope.constant(size - 2)
    active = scope.vmi(
        "create_group_mask", count, attributes=f"{{num_groups = {groups}, group_size = {size}}}", to=mask(length)
    )
    source, compact = scope.input(data.ravel()), vector(groups, element)
    text = f"pto.vmi.vcmul {source}, {active} {{group = {groups}, reassoc}} : {source.type}, {active.type} -> {compact}"
    scope.output(scope.define(text, compact), np.prod(data[:, :-2], axis=1, dtype=dtype), label)

    if dtype.kind not in "iu" and groups > 1:
        data[1, [3, 4]] = np.nan
    source = scope.input(data.ravel())
    positions = scope.vmi(
        "vci", scope.constant(0, "i32"), attributes=f"{{group = {groups}}}", to=vector(length, "si32")
    )
    for name, find in ("vcargmax", np.argmax), ("vcargmin", np.argmin):
        found = scope.vmi(
            name, source, positions, active, attributes=f"{{group = {groups}}}", to=vector(groups, "si32")
        )
        scope.output(found, find(data[:, :-2].astype(float), axis=1).astype(np.int32), f"{name} of {label}")
scope.check()
