# RUN: env PYTHONPATH=%S/Inputs:%S/../Inputs %python %s
"""Loads under a mask, stores of a run-time number of lanes, and masks in memory."""

import itertools

import numpy as np
from logical import LogicalScope, mask, vector
from runtest import TYPES, rng, sample

UB_BYTES = 248 * 1024


def load_mask(scope, flags, offset):
    packed = np.concatenate([np.zeros(offset, np.uint8), np.packbits(flags, bitorder="little")])
    pointer, kind = scope.memory(packed, "ui8"), mask(len(flags))
    return scope.define(f"pto.vmi.load_mask {pointer}[{scope.constant(offset)}] : {pointer.type} -> {kind}", kind)


def masked_load(scope, pointer, offset, active, kind):
    operands = f"{pointer}[{scope.constant(offset)}], {active} : {pointer.type}, {active.type}"
    return scope.define(f"pto.vmi.vload {operands} -> {kind}", kind)


def first_at_run_time(scope, count, length):
    counts = scope.memory(np.array([count], np.int32), "i32")
    number = scope.define(f"pto.load_scalar {counts}[{scope.constant(0)}] : {counts.type} -> i32", "i32")
    return scope.vmi("create_mask", scope.define(f"arith.index_cast {number} : i32 to index", "index"), to=mask(length))


scope = LogicalScope()
for length, offset, element in itertools.product([8, 64, 200, 384], [0, 3], ["ui8", "ui32"]):
    label = f"{length} bits of {element} at {offset}"
    flags = rng.random(length) < 0.5
    data = sample(element, offset + length, special=False)
    loaded = masked_load(
        scope, scope.memory(data, element), offset, load_mask(scope, flags, offset), vector(length, element)
    )
    scope.output(loaded, np.where(flags, data[offset:], 0).astype(data.dtype), label)

    positive = scope.vmi(
        "vcmps",
        loaded,
        scope.constant(0, element[1:]),
        scope.first(length, length),
        attributes='{cmp = "gt"}',
        to=mask(length),
    )
    want = np.full(64, 0xA5, np.uint8)
    pointer = scope.memory(want.copy(), "ui8")
    scope.define(
        f"pto.vmi.store_mask {positive}, {pointer}[{scope.constant(offset)}] : {positive.type}, {pointer.type}"
    )
    want[offset:][: length // 8] = np.packbits(flags & (data[offset:] > 0), bitorder="little")
    scope.expect_memory(pointer, want, label + ", stored")
scope.check()

# The inactive lanes lie past the end of UB, where a read fails.
scope = LogicalScope()
for element, count in itertools.product(["ui8", "ui16", "ui32"], [0, 5, 32]):
    kind = f"!pto.ptr<{element}, ub>"
    pointer = scope.define(f"pto.castptr {scope.constant(0, 'i64')} : i64 -> {kind}", kind, into=scope.prologue)
    data, end = sample(element, 32, special=False), UB_BYTES // TYPES[element].itemsize
    scope.vstore(scope.input(data), pointer, end - 32)
    scope.define('pto.mem_bar "VV_ALL"')
    want = np.zeros(300, data.dtype)
    want[:count] = data[32 - count :]
    loaded = masked_load(scope, pointer, end - count, scope.first(count, 300), vector(300, element))
    scope.output(loaded, want, f"{count} x {element}")
    scope.define('pto.mem_bar "VV_ALL"')
scope.check()

scope = LogicalScope()
for element, count in itertools.product(["ui8", "ui32"], [-1, 0, 5, 70, 999]):
    data = sample(element, 100, special=False)
    want = np.zeros(110, data.dtype)
    pointer, value, tail = scope.memory(want.copy(), element), scope.input(data), first_at_run_time(scope, count, 100)
    scope.define(
        f"pto.vmi.vstore {value}, {pointer}[{scope.constant(3)}], {tail} : {value.type}, {pointer.type}, {tail.type}"
    )
    want[3:][: len(data[: max(count, 0)])] = data[: max(count, 0)]
    scope.expect_memory(pointer, want, f"the first {count} x {element}")
executed = scope.check().stats["intrinsics"]
assert not any("vscatter" in name for name in executed), executed
