# RUN: env PYTHONPATH=%S/Inputs:%S/../Inputs %python %s
"""The ops that are built from others, for each width and for lengths that do not fill registers."""

import itertools

import numpy as np
from logical import LogicalScope, mask, vector
from runtest import rng, sample


def mask_of(scope, flags):
    lanes = ", ".join("true" if flag else "false" for flag in flags)
    kind = mask(len(flags))
    return scope.define(f"pto.vmi.constant_mask {{value = dense<[{lanes}]> : vector<{len(flags)}xi1>}} : {kind}", kind)


def spelt(scope, name, text, to):
    return scope.define(f"pto.vmi.{name} {text} -> {to}", to)


for element, length in itertools.product(["ui8", "f16", "f32"], [8, 64, 100, 256]):
    scope, label, kind = LogicalScope(), f"{length} x {element}", vector(length, element)
    data, others = (sample(element, length, special=False) for _ in range(2))
    flags = rng.random(length) < 0.4
    x, y, active = scope.input(data), scope.input(others), mask_of(scope, flags)
    packed = np.concatenate([data[flags], np.zeros(length - flags.sum(), data.dtype)])
    scope.output(scope.vmi("compress", x, active, to=kind), packed, f"compress {label}")
    counts = scope.vmi("active_prefix_index", active, to=vector(length, "i32"))
    scope.output(counts, (np.cumsum(flags) - flags).astype(np.int32), f"prefix {label}", "i32")

    table, three = scope.memory(np.concatenate([others[:3], data]), element), scope.constant(3)
    types = f"{table.type}, {active.type}, {kind}"
    loaded = spelt(scope, "masked_load", f"{table}[{three}], {active}, {y} : {types}", kind)
    scope.output(loaded, np.where(flags, data, others), f"masked_load {label}")
    spread = others.copy()
    spread[flags] = data[: flags.sum()]
    scope.output(spelt(scope, "expand_load", f"{table}[{three}], {active}, {y} : {types}", kind), spread, label)

    want = np.ones(length + 3, data.dtype)
    target = scope.memory(want.copy(), element)
    scope.define(f"pto.vmi.compress_store {x}, {target}[{three}], {active} : {kind}, {target.type}, {active.type}")
    want[3:][: flags.sum()] = data[flags]
    scope.expect_memory(target, want, f"compress_store {label}")
    scope.check()

    scope = LogicalScope()
    x, y, active = scope.input(data), scope.input(others), mask_of(scope, flags)
    order = rng.permutation(length).astype(np.uint32)
    table, offsets, target = scope.memory(data, element), scope.input(order), scope.memory(others.copy(), element)
    types = f"{table.type}, {offsets.type}, {active.type}"
    gathered = spelt(scope, "gather", f"{table}[{offsets}], {active}, {y} : {types}, {kind}", kind)
    scope.output(gathered, np.where(flags, data[order], others), f"gather {label}")
    scope.define(f"pto.vmi.scatter {x}, {target}[{offsets}], {active} : {kind}, {types}")
    want = others.copy()
    want[order[flags]] = data[flags]
    scope.expect_memory(target, want, f"scatter {label}")

    for indices in (
        np.arange(length // 2) + 3,
        rng.integers(0, length, 4),
        np.arange(length - 1)[::-1],
        np.full(length + 9, 5),
    ):
        moved = spelt(scope, "shuffle", f"{x}{indices.tolist()} : {kind}", vector(len(indices), element))
        scope.output(moved, data[indices], f"shuffle {label}")
    for count in 2, 4:
        channels = scope.vmi("channel_split", x, to=[vector(length // count, element)] * count)
        scope.output(channels[1], data[1::count], f"split {label}")
        merged = scope.vmi("channel_merge", *reversed(channels), to=kind)
        scope.output(merged, data.reshape(-1, count)[:, ::-1].ravel(), f"merge {label}")
    scope.check()

scope, kind = LogicalScope(), vector(100, "f32")
a, b, c = rng.integers(-9, 9, (3, 100)).astype(np.float32)
x, y, z = map(scope.input, (a, b, c))
scope.output(scope.vmi("fma", x, y, z, to=kind), a * b + c, "fma")
scope.output_mask(spelt(scope, "cmpf", f'"olt", {x}, {y} : {kind}, {kind}', mask(100)), a < b, "cmpf")
for text, want in ("2.5", np.full(100, 2.5)), (str(a.tolist()), a):
    given = scope.define(f'"pto.vmi.constant"() {{value = dense<{text}> : tensor<100xf32>}} : () -> {kind}', kind)
    scope.output(given, want.astype(np.float32), "constant")

words, more = rng.integers(0, 1 << 32, (2, 100), np.uint32)
x, y = scope.input(words), scope.input(more)
for predicate, want in ("slt", words.view(np.int32) < more.view(np.int32)), ("uge", words >= more):
    scope.output_mask(spelt(scope, "cmpi", f'"{predicate}", {x}, {y} : {x.type}, {y.type}', mask(100)), want, predicate)
low, high = scope.vmi("vunzip", x, to=[vector(100, "ui16")] * 2)
scope.output(high, (words >> 16).astype(np.uint16), "vunzip")
scope.output(scope.vmi("vzip", high, low, to=x.type), words << 16 | words >> 16, "vzip")

every = scope.first(100, 100)
difference, no_borrow = scope.vmi("vsubc", x, y, every, to=[x.type, mask(100)])
scope.output(difference, words - more, "vsubc")
chained, _ = scope.vmi("vsubcs", y, x, no_borrow, every, to=[x.type, mask(100)])
scope.output(chained, more - words - (words < more).astype(np.uint32), "vsubcs")
scope.check()

for element in "ui16", "f16":
    scope, matrix = LogicalScope(), sample(element, 256, special=False)
    source, target = scope.memory(matrix, element), scope.memory(np.zeros_like(matrix), element)
    scope.define(f"pto.vtranspose {target}, {source} : {target.type}, {source.type}")
    scope.expect_memory(target, matrix.reshape(16, 16).T.ravel(), f"vtranspose {element}")
    scope.check()
