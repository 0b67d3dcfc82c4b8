# RUN: %python %s
"""A loop that waits for its running maximum gets faster, whatever its trip count. A float sum keeps its order."""

from functools import reduce

import numpy as np
from runtest import check, rng, run

V, UB, GM, M = "!pto.vreg<64xf32>", "!pto.ptr<f32, ub>", "!pto.ptr<f32, gm>", "!pto.mask<b32>"
ROWS = 200
rows = rng.standard_normal((ROWS, 64), np.float32)


def cycles(name, combine, count, *flags):
    """Folds the first `count` rows into row 0."""
    kernel = f"""func.func @test(%gm: {GM}, %count: i32) attributes {{pto.kernel}} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c64 = arith.constant 64 : index
      %zero = arith.constant 0 : i64
      %once = arith.constant 1 : i64
      %size = arith.constant {rows.nbytes} : i64
      %end = arith.index_cast %count : i32 to index
      %ub = pto.castptr %zero : i64 -> {UB}
      pto.mte_gm_ub %gm, %ub, %zero, %size nburst(%once, %size, %size) : {GM}, {UB}, i64, i64, i64, i64, i64
      pto.barrier #pto.pipe<PIPE_ALL>
      pto.vecscope {{
        %all = pto.pset_b32 "PAT_ALL" : {M}
        %first = pto.vlds %ub[%c0] : {UB} -> {V}
        %total = scf.for %row = %c1 to %end step %c1 iter_args(%so_far = %first) -> {V} {{
          %at = arith.muli %row, %c64 : index
          %x = pto.vlds %ub[%at] : {UB} -> {V}
          %next = pto.{name} %so_far, %x, %all : {V}, {V}, {M} -> {V}
          scf.yield %next : {V}
        }}
        pto.vsts %total, %ub[%c0], %all : {V}, {UB}, {M}
      }}
      pto.barrier #pto.pipe<PIPE_ALL>
      pto.mte_ub_gm %ub, %gm, %size nburst(%once, %size, %size) : {UB}, {GM}, i64, i64, i64, i64
      return
    }}"""
    got = rows.copy()
    stats = run(kernel, got, count, flags=list(flags)).stats
    check(got[0], reduce(combine, rows[:count]), f"{name} of {count} rows")
    return stats["vector_cycles"]


for count in range(1, 11):
    cycles("vmax", np.maximum, count)
assert cycles("vmax", np.maximum, ROWS) < 0.5 * cycles("vmax", np.maximum, ROWS, "-O0")
assert cycles("vadd", np.add, ROWS) == cycles("vadd", np.add, ROWS, "-O0")
