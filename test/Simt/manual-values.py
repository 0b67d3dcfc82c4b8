# RUN: %python %s
"""Results of threads and of scalar atomics that the vendor's manual states."""

from pipes import BARRIER, GM, UB, copy_in, copy_out, kernel, outcome, store

import numpy as np
from runtest import TYPES, check, run
from threads import Threads


def test_arithmetic():
    threads = Threads(2)
    tiny, four = threads.load("f32", np.float32([2e-38, 1e-40])), threads.load("f32", np.float32([4, 0.5]))
    threads.expect(f"arith.divf {tiny}, {four} : f32", "f32", np.float32([0, 0]))
    threads.expect(f"arith.mulf {tiny}, {four} : f32", "f32", np.float32([2e-38, 1e-40]) * np.float32([4, 0.5]))
    large = threads.load("f16", np.float16([60000, -60000]))
    threads.expect(f"arith.addf {large}, {large} : f16", "f16", np.float16([np.inf, -np.inf]))
    # 41 lies between 40 and 48, and its lowest 14 bits are the threshold for rounding up.
    near = threads.load("vector<2xf32>", np.tile(np.float32(41).view(np.uint32) + np.uint32([0, 0x3FFF]), (2, 1)))
    packed = threads.op(f"pto.convert {near} round(h) sat : vector<2xf32> -> !pto.hif8x2")
    wide = f"pto.convert {packed} round(r) nosat : !pto.hif8x2 -> vector<2xf32>"
    threads.expect(wide, "vector<2xf32>", np.float32([[48, 40], [48, 40]]))
    threads.run()


def test_shuffles():
    threads = Threads(2)
    operands = f"{threads.load('f32', np.float32([1, 2]))}, {threads.load('i32', np.int32([1, 1]))}"
    threads.expect(
        f"pto.shuffle_down {operands} {{width = 32 : i32}} : f32, i32 -> f32", "f32", np.float32([2, np.nan])
    )
    threads.run()


def test_old_halves(element, in_threads):
    """The instruction's own old value is wrong, and the scalar unit has no such instruction."""
    pointer = f"!pto.ptr<{element}, gm>"
    body = f"""%at = arith.index_cast %id : i32 to index
      %cell = pto.addptr %sums, %i1 : {pointer} -> {pointer}
      %old = pto.atomic_add %cell, %one : {pointer}, {element} -> {element}
      pto.store %old, %olds[%at] : {pointer}, {element}"""
    head = "pto.section.simt<<<40, 1, 1>>> { %id = pto.get_tid_x : i32"
    source = kernel(
        f"%sums = pto.castptr %x : {GM} -> {pointer}\n%olds = pto.castptr %y : {GM} -> {pointer}",
        f"%one = arith.constant 1.0 : {element}",
        head if in_threads else "scf.for %id = %w0 to %w40 step %w1 : i32 {",
        body + "}",
    )
    sums, olds = np.array([7, 0], TYPES[element]), np.zeros(64, TYPES[element])
    run(source, sums, olds)
    check(sums, np.array([7, 40], sums.dtype))
    check(np.sort(olds[:40].astype(np.float32)), np.arange(40, dtype=np.float32))


test_arithmetic()
test_shuffles()
for element, in_threads in [("f16", True), ("bf16", True), ("f16", False)]:
    test_old_halves(element, in_threads)

# The scalar unit has no atomics in UB.
add = f"%old = pto.atomic_add %ub4, %w10 : {UB}, i32 -> i32"
check(outcome(copy_in(), BARRIER, add, store("%old", "%ub0", "%i0"), BARRIER, copy_out())[:3], [2, 12, 3])

# On the scalar unit too, a conversion follows its own `nosat`, not the CTRL that the kernel finds.
narrow = """%large = pto.load %x[%i0] : !pto.ptr<i32, gm> -> i32
%real = arith.sitofp %large : i32 to f32
%half = pto.convert %real round(r) nosat : f32 -> f16
%bits = pto.bitcast %half : f16 -> i16
%word = arith.extui %bits : i16 to i32"""
assert outcome(narrow, store("%word", "%y", "%i0"), x=np.int32([70000]))[0] == 0x7C00

# A barrier waits for every thread, even one that has ended.
first_only = "%id = pto.get_tid_x : i32\n%first = arith.cmpi eq, %id, %w0 : i32\nscf.if %first { pto.syncthreads }"
outcome("pto.section.simt<<<64, 1, 1>>> {", first_only, "}", findings=["divergent-barrier"])
