# RUN: %python %s
"""ldg and stg, and atomics from threads and from scalar code."""

import numpy as np
from runtest import TYPES, check, rng, run, sample
from threads import Threads


def test_global_accesses():
    threads = Threads(32)
    for element, kinds in {
        "ui8": ["i8", "f8E4M3FN", "!pto.hif8"],
        "ui16": ["i16", "bf16", "vector<2xi8>", "!pto.hif8x2"],
        "ui32": ["f32", "vector<2xf16>", "vector<4xf8E5M2>"],
        "ui64": ["i64", "f64", "vector<2xf32>"],
    }.items():
        for kind in kinds:
            for policy in ("", "l1cache(uncache) l2cache(nmlv)"):
                x = sample(element, 32)
                value = threads.load(kind, x)
                cell, pointer = threads.cell("%out", len(threads.answers), kind), f"!pto.ptr<{kind}, gm>"
                threads.lines.append(f"pto.stg {value}, {cell}[%zero] {policy} : {pointer}, {kind}")
                threads.expect(f"pto.ldg {cell}[%zero] {policy} : {pointer} -> {kind}", kind, x)
    threads.run()


UPDATES = {"add": np.add, "sub": np.subtract, "min": np.minimum, "max": np.maximum, "exch": lambda old, new: new}
BITWISE = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}


def test_each_atomic():
    threads = Threads(32)
    integers = [(f"{word[0]}i{bits}", f"i{bits}", word, 1) for word in ("signed", "unsigned") for bits in (32, 64)]
    floats = [(name, name, "", 1) for name in ("f16", "bf16", "f32")] + [
        (name, f"vector<2x{name}>", "", 2) for name in ("f16", "bf16")
    ]
    for element, kind, word, lanes in integers + floats:
        old, new = (sample(element, 32 * lanes, special=False).reshape(32, lanes) for _ in range(2))
        matches = rng.random((32, 1)) < 0.5
        compare = threads.load(kind, np.where(matches, old, new))
        before, given = threads.load(kind, old), threads.load(kind, new)
        updates = {
            **UPDATES,
            **(BITWISE if word else {}),
            "cas": lambda old, new, matches=matches: np.where(matches, new, old),
        }
        for name, update in updates.items():
            cell, pointer = threads.cell("%out", len(threads.answers) + 1, kind), f"!pto.ptr<{kind}, gm>"
            threads.lines.append(f"pto.store {before}, {cell}[%zero] : {pointer}, {kind}")
            operands = f"{compare}, {given}" if name == "cas" else given
            threads.expect(
                f"pto.atomic_{name} {cell}, {operands} l2cache(wtsred) {word} : {pointer}, {kind} -> {kind}", kind, old
            )
            threads.expect(
                f"pto.load {cell}[%zero] : {pointer} -> {kind}", kind, update(old, new).astype(TYPES[element])
            )
    threads.run()


def test_atomic_edges():
    threads = Threads(4)
    old, new = np.float32([np.nan, 1, 0.0, 2]), np.float32([np.nan, np.nan, -0.0, 2])
    for name, kind, before, operands, want in [
        ("max", "f32", old, [new[::-1]], np.float32([np.nan, 1, np.nan, np.nan])),
        ("cas", "f32", old, [new, np.full(4, 7, np.float32)], np.float32([7, 1, 0, 7])),
        ("min", "i32", np.int32([1, -1, 5, 0]), [np.int32([-1, 1, 3, 0])], np.int32([-1, -1, 3, 0])),
    ]:
        cell, pointer = threads.cell("%out", len(threads.answers), kind), f"!pto.ptr<{kind}, gm>"
        threads.lines.append(f"pto.store {threads.load(kind, before)}, {cell}[%zero] : {pointer}, {kind}")
        values = ", ".join(threads.load(kind, array) for array in operands)
        threads.op(f"pto.atomic_{name} {cell}, {values} : {pointer}, {kind} -> {kind}")
        threads.expect(f"pto.load {cell}[%zero] : {pointer} -> {kind}", kind, want)
    threads.run()


def test_histogram():
    """Each block counts in UB, then adds its counts to GM. Its scalar unit counts the blocks."""
    kernel = """
func.func @k(%keys: !pto.ptr<i32, gm>, %counts: !pto.ptr<i32, gm>, %blocks: !pto.ptr<i32, gm>) attributes {pto.kernel} {
  %address = arith.constant 0 : i64
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %length = arith.constant 256 : i64
  %bins = pto.castptr %address : i64 -> !pto.ptr<i32, ub>
  %block = pto.get_block_idx
  %start = arith.muli %block, %length : i64
  %offset = arith.index_cast %start : i64 to index
  %own = pto.addptr %keys, %offset : <i32, gm> -> <i32, gm>
  pto.section.simt<<<256, 1, 1>>> {
    %tid = pto.get_tid_x : i32
    %t = arith.index_cast %tid : i32 to index
    pto.store %zero, %bins[%t] : <i32, ub>, i32
    pto.syncthreads
    %key = pto.load %own[%t] : <i32, gm> -> i32
    %k = arith.index_cast %key : i32 to index
    %bin = pto.addptr %bins, %k : <i32, ub> -> <i32, ub>
    %0 = pto.atomic_add %bin, %one : !pto.ptr<i32, ub>, i32 -> i32
    pto.syncthreads
    %count = pto.load %bins[%t] : <i32, ub> -> i32
    %total = pto.addptr %counts, %t : <i32, gm> -> <i32, gm>
    %1 = pto.atomic_add %total, %count : !pto.ptr<i32, gm>, i32 -> i32
  }
  %2 = pto.atomic_add %blocks, %one : !pto.ptr<i32, gm>, i32 -> i32
  return
}"""
    keys, counts, blocks = rng.integers(0, 40, 4 * 256, np.int32), np.zeros(256, np.int32), np.zeros(1, np.int32)
    run(kernel, keys, counts, blocks, blocks=4)
    check(counts, np.bincount(keys, minlength=256), "histogram")
    assert blocks[0] == 4


test_global_accesses()
test_each_atomic()
test_atomic_edges()
test_histogram()
