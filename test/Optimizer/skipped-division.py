# RUN: %python %s
"""A division that the program skips when its divisor is zero is not moved to where it would run."""

import numpy as np
from runtest import check, run

V, UB, GM, M = "!pto.vreg<64xf32>", "!pto.ptr<f32, ub>", "!pto.ptr<f32, gm>", "!pto.mask<b32>"
DIVISIONS = {"remui": np.remainder, "remsi": np.remainder, "floordivsi": np.floor_divide, "divui": np.floor_divide}


def kernel(name):
    """Adds q to the `count` rows that start at row q, where q is 7 divided by `count`."""
    return f"""func.func @test(%gm: {GM}, %count: i32) attributes {{pto.kernel}} {{
      %c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %c7 = arith.constant 7 : i32
      %c64 = arith.constant 64 : i32
      %zero = arith.constant 0 : i64
      %once = arith.constant 1 : i64
      %size = arith.constant 2048 : i64
      %ub = pto.castptr %zero : i64 -> {UB}
      pto.mte_gm_ub %gm, %ub, %zero, %size nburst(%once, %size, %size) : {GM}, {UB}, i64, i64, i64, i64, i64
      pto.barrier #pto.pipe<PIPE_ALL>
      pto.vecscope {{
        %all = pto.pset_b32 "PAT_ALL" : {M}
        scf.for %i = %c0 to %count step %c1 : i32 {{
          %q = arith.{name} %c7, %count : i32
          %real = arith.sitofp %q : i32 to f32
          %row = arith.addi %q, %i : i32
          %elements = arith.muli %row, %c64 : i32
          %at = arith.index_cast %elements : i32 to index
          %x = pto.vlds %ub[%at] : {UB} -> {V}
          %y = pto.vadds %x, %real, %all : {V}, f32, {M} -> {V}
          pto.vsts %y, %ub[%at], %all : {V}, {UB}, {M}
        }}
      }}
      pto.barrier #pto.pipe<PIPE_ALL>
      pto.mte_ub_gm %ub, %gm, %size nburst(%once, %size, %size) : {UB}, {GM}, i64, i64, i64, i64
      return
    }}"""


for name, divide in DIVISIONS.items():
    for flags in [], ["-O0"], ["-O0", "--enable-vpto-soft-postupdate"]:
        for count in 0, 3:
            got, want = np.ones((2, 8, 64), np.float32)
            if count:
                q = divide(7, count)
                want[q : q + count] += q
            run(kernel(name), got, count, flags=flags)
            check(got, want, f"{name} by {count} with {flags}")
