# RUN: %python %s
"""Structs keep their fields apart, through calls, loops and vector scopes."""

import numpy as np
from command import refused
from runtest import check, run

TYPE = "!s = !pto.struct<i32, !pto.struct<i32, f32>>"
KERNEL = """
func.func private @count(%s: !s, %by: i32) {
  %old = pto.struct_get %s[1, 0] : !s -> i32
  %new = arith.addi %old, %by : i32
  pto.struct_set %s[1, 0], %new : !s, i32
  return
}
func.func @test(%gm: !pto.ptr<i32, gm>, %n: i32) attributes {pto.kernel} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %at = arith.constant 0 : index
  %none = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %row = arith.constant 256 : i64
  %s = pto.declare_struct -> !s
  pto.struct_set %s[0], %n : !s, i32
  pto.struct_set %s[1, 0], %c1 : !s, i32
  scf.for %i = %c0 to %n step %c1 : i32 {
    func.call @count(%s, %i) : (!s, i32) -> ()
  }
  %ub = pto.castptr %none : i64 -> !pto.ptr<i32, ub>
  pto.vecscope {
    %all = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>
    %sum = pto.struct_get %s[1, 0] : !s -> i32
    %ramp = pto.vci %sum : i32 -> !pto.vreg<64xi32>
    %factor = pto.struct_get %s[0] : !s -> i32
    %scaled = pto.vmuls %ramp, %factor, %all : !pto.vreg<64xi32>, i32, !pto.mask<b32> -> !pto.vreg<64xi32>
    pto.vsts %scaled, %ub[%at], %all : !pto.vreg<64xi32>, !pto.ptr<i32, ub>, !pto.mask<b32>
  }
  pto.barrier <PIPE_ALL>
  pto.mte_ub_gm %ub, %gm, %row nburst(%one, %row, %row) : !pto.ptr<i32, ub>, !pto.ptr<i32, gm>
  return
}"""
result = np.zeros(64, np.int32)
run(TYPE + KERNEL, result, 5, flags=["--model-faults"])
check(result, 5 * (1 + sum(range(5)) + np.arange(64)))

CASES = {
    "finds no field 2 in": "%x = pto.struct_get %s[1, 2] : !s -> i32",
    "finds no field 0 in 'i32'": "%x = pto.struct_get %s[0, 0] : !s -> i32",
    "go on to one of its scalars": "%x = pto.struct_get %s[1] : !s -> i32",
    "accesses a field of type 'f32', not 'i1'": "pto.struct_set %s[1, 1], %flag : !s, i1",
    "a struct cannot have a field of type 'index'": "%t = pto.declare_struct -> !pto.struct<index>",
    "cannot take a struct": "%t = arith.select %flag, %s, %s : !s",
}
for message, line in CASES.items():
    refused(f"{TYPE} func.func @k(%flag: i1) {{ %s = pto.declare_struct -> !s\n{line}\nreturn }}", message, line=2)
