# RUN: %python %s
"""A long loop whose chain nearly fills the issue queue is unrolled, and runs faster for it."""

import numpy as np
from runtest import check, rng, run

V, UB, GM, M = "!pto.vreg<64xf32>", "!pto.ptr<f32, ub>", "!pto.ptr<f32, gm>", "!pto.mask<b32>"
rows = rng.integers(-99, 99, (128, 64)).astype(np.float32)


def cycles(hint):
    """Replaces each x by |x| + |x| * |x|."""
    kernel = f"""func.func @test(%gm: {GM}) attributes {{pto.kernel}} {{
      %c0 = arith.constant 0 : index
      %c64 = arith.constant 64 : index
      %end = arith.constant {rows.size} : index
      %zero = arith.constant 0 : i64
      %once = arith.constant 1 : i64
      %size = arith.constant {rows.nbytes} : i64
      %ub = pto.castptr %zero : i64 -> {UB}
      pto.mte_gm_ub %gm, %ub, %zero, %size nburst(%once, %size, %size) : {GM}, {UB}, i64, i64, i64, i64, i64
      pto.barrier #pto.pipe<PIPE_ALL>
      pto.vecscope {{
        %all = pto.pset_b32 "PAT_ALL" : {M}
        scf.for %at = %c0 to %end step %c64 {{
          %x = pto.vlds %ub[%at] : {UB} -> {V}
          %a = pto.vabs %x, %all : {V}, {M} -> {V}
          %b = pto.vabs %a, %all : {V}, {M} -> {V}
          %y = pto.vmula %a, %b, %b, %all : {V}, {V}, {V}, {M} -> {V}
          pto.vsts %y, %ub[%at], %all : {V}, {UB}, {M}
        }} {hint}
      }}
      pto.barrier #pto.pipe<PIPE_ALL>
      pto.mte_ub_gm %ub, %gm, %size nburst(%once, %size, %size) : {UB}, {GM}, i64, i64, i64, i64
      return
    }}"""
    got = rows.copy()
    stats = run(kernel, got).stats
    check(got, abs(rows) + rows * rows, hint)
    return stats["vector_cycles"]


chosen, rolled = cycles(""), cycles('{pto.unroll = "disable"}')
assert chosen < rolled, (chosen, rolled)
