# RUN: %python %s
"""Branches, switches and assertions give the answers that Python does."""

import numpy as np
from runtest import check, run

KERNEL = """
func.func private @collatz(%start: i64) -> i64 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c3 = arith.constant 3 : i64
  cf.br ^test(%start, %c0 : i64, i64)
^test(%n: i64, %steps: i64):
  %done = arith.cmpi eq, %n, %c1 : i64
  cf.cond_br %done, ^exit, ^step
^step:
  %next = arith.addi %steps, %c1 : i64
  %low = arith.trunci %n : i64 to i1
  cf.cond_br %low, ^odd, ^even
^odd:
  %triple = arith.muli %n, %c3 : i64
  %up = arith.addi %triple, %c1 : i64
  cf.br ^test(%up, %next : i64, i64)
^even:
  %down = arith.shrui %n, %c1 : i64
  cf.br ^test(%down, %next : i64, i64)
^exit:
  return %steps : i64
}

func.func @kernel(%data: !pto.ptr<i64, gm>, %count: index) attributes {pto.kernel} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  scf.for %i = %c0 to %count step %c1 {
    %n = pto.load %data[%i] : !pto.ptr<i64, gm> -> i64
    %positive = arith.cmpi sgt, %n, %zero : i64
    cf.assert %positive, "needs a positive number"
    %result = scf.index_switch %i -> i64
    case 2 { scf.yield %zero : i64 }
    case 5 { scf.yield %n : i64 }
    default {
      %steps = func.call @collatz(%n) : (i64) -> i64
      scf.yield %steps : i64
    }
    pto.store %result, %data[%i] : !pto.ptr<i64, gm>, i64
  }
  return
}
"""


def collatz(n):
    return 0 if n == 1 else 1 + collatz(3 * n + 1 if n % 2 else n // 2)


data = np.arange(1, 33)
want = [{2: 0, 5: n}.get(index, collatz(n)) for index, n in enumerate(data.tolist())]
run(KERNEL, data, len(data))
check(data, want)
run(KERNEL, np.zeros(1, np.int64), 1, failure="trap")
