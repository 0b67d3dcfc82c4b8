# RUN: %python %s
"""The emitted order fits the register files where some order can, and there is an error where spills overflow."""

import re

import numpy as np
from command import ptoas
from runtest import sample
from scope import Scope, vreg

MASK = "!pto.mask<b32>"


def peak(scope, *flags):
    """The most vectors and masks that are live at once in the straight-line HIVM IR."""
    done = ptoas("--emit-vpto-llvm-ir", *flags, source=scope.kernel())
    assert done.returncode == 0, done.stderr
    lines = done.stdout.decode().splitlines()
    kinds = dict(re.findall(r"(%\d+) = call <\d+ x (\w+)>", "\n".join(lines)))
    live, vectors, masks = set(), 0, 0
    for line in reversed(lines):
        result, _, operands = line.strip().rpartition(" = ")
        live = live - {result} | set(re.findall(r"%\d+", operands)) & kinds.keys()
        count = sum(kinds[value] == "i1" for value in live)
        vectors, masks = max(vectors, len(live) - count), max(masks, count)
    return vectors, masks


def store(scope, value, mask, want):
    pointer = scope.memory(np.zeros(64, np.float32))
    scope.define(f"pto.vsts {value}, {pointer}[{scope.constant(0)}], {mask} : {value.type}, {pointer.type}, {MASK}")
    scope.expect_memory(pointer, want, "result")


def start(count):
    scope = Scope()
    return scope, scope.op("pset_b32", "PAT_ALL", to=MASK), [sample("f32", special=False) for _ in range(count)]


def fits_only_when_optimised(scope):
    (vectors, masks), (our_vectors, our_masks) = peak(scope, "-O0"), peak(scope)
    assert vectors > 32 or masks > 7, (vectors, masks)
    assert our_vectors <= 32 and our_masks <= 7, (our_vectors, our_masks)
    scope.run(["9.0.0"])


# Fifty chains, written a stage at a time. Many more would overflow the spill stack, and -O0 would reorder them too.
scope, every, data = start(50)
values = [scope.load(row) for row in data]
masks = [scope.op("vcmps", value, scope.constant(0, "f32"), every, "gt", to=MASK) for value in values]
values = [scope.op("vsqrt", value, mask) for value, mask in zip(values, masks, strict=True)]
for value, row in zip(values, data, strict=True):
    store(scope, value, every, np.sqrt(np.maximum(row, 0)))
fits_only_when_optimised(scope)

# One chain goes twice through forty splats and masks, so no order helps: they have to be rebuilt.
scope, every, [want] = start(1)
value = scope.load(want)
splats = [scope.op("vbr", scope.constant(index + 1, "f32"), to=vreg("f32")) for index in range(40)]
masks = [scope.op("plt_b32", scope.constant(63 - index, "i32"), to=[MASK, "i32"])[0] for index in range(40)]
for index in [*range(40)] * 2:
    value = scope.op("vsub", splats[index], value, masks[index])
    value = scope.op(
        "vmul", value, scope.op("vdup", scope.op("vcmax", scope.op("vabs", value, every), every), every), every
    )
    value = scope.op("vmins", value, scope.constant(1, "f32"), every)
    want = np.where(np.arange(64) < 63 - index, np.float32(index + 1) - want, np.float32(0))
    want = np.minimum(want * np.abs(want).max(), np.float32(1))
store(scope, value, every, want)
fits_only_when_optimised(scope)

# A loop with forty invariants hoists only as many as fit.
scope, every, data = start(40)
bounds = [scope.constant(bound) for bound in (0, 100, 1)]
scope.define(f"scf.for %trip = {bounds[0]} to {bounds[1]} step {bounds[2]} {{")
value, want = scope.op("vbr", scope.define("arith.index_cast %trip : index to i32", "i32"), to=vreg("si32")), 99
value = scope.op("vcvt", value, every, to=vreg("f32"), attributes='{rnd = "R"}')
for row in data:
    value, want = scope.op("vadd", value, scope.load(row), every), want + row
store(scope, value, every, want)
scope.define("}")
before = ptoas("--emit-vpto", source=scope.kernel()).stdout.decode().partition("scf.for")[0].count("pto.vlds")
assert 16 <= before <= 30, before
scope.run(["9.0.0"])


def error_for(count, *flags):
    """Each of `count` values is needed before and after their sum is known."""
    scope, every, data = start(count)
    values = [scope.op("vexp", scope.load(row), every) for row in data]
    total = values[0]
    for value in values[1:]:
        total = scope.op("vadd", total, value, every)
    for value in values:
        store(scope, scope.op("vdiv", value, total, every), every, None)
    done = ptoas("--emit-vpto-llvm-ir", *flags, source=scope.kernel())
    found = re.match(r"<stdin>:(\d+):\d+: error: (\d+) vector registers .* spill stack", done.stderr.decode())
    assert done.returncode == bool(found) and (found or not done.stderr), done.stderr
    return found and (scope.kernel().splitlines()[int(found[1]) - 1], int(found[2]))


# The stack holds 24 vectors beside the 32 registers.
for flags in ([], ["-O0"]):
    assert not error_for(55, *flags)
    line, live = error_for(56, *flags)
    assert live == 57 and re.search(r"pto\.v(add|exp|lds)", line), (line, live)

# As written, these overflow the stack: 64 loads come before any store, and 64 ramps are each used twice, far apart.
scope, every, data = start(64)
for value, row in [(scope.load(row), row) for row in data]:
    store(scope, value, every, row)
for _ in range(2):
    for first in range(64):
        ramp = scope.op("vci", scope.constant(first, "f32"), to=vreg("f32"))
        store(scope, ramp, every, np.arange(first, first + 64, dtype=np.float32))
    scope.define('pto.mem_bar "VV_ALL"')
for flags in ([], ["-O0"]):
    scope.run(["9.0.0"], flags)
