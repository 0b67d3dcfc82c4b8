# RUN: env PYTHONPATH=%S/Inputs:%S/../Inputs %python %s
"""Forms of program that the difference test does not write."""

import numpy as np
from logical import LogicalScope, mask, vector
from runtest import check, run

WORDS, MASK, POINTER = vector(100, "si32"), mask(100), "!pto.ptr<si32, ub>"


def kernel(body):
    return f"""module attributes {{pto.target_arch = "a5", pto.kernel_kind = #pto.kernel_kind<vector>}} {{
  func.func @test(%gm: !pto.ptr<si32, gm>, %trips: i32) attributes {{pto.kernel}} {{
    %zero = arith.constant 0 : i64
    %once = arith.constant 1 : i64
    %bytes = arith.constant 400 : i64
    %ub = pto.castptr %zero : i64 -> {POINTER}
    {body}
    pto.barrier #pto.pipe<PIPE_ALL>
    pto.mte_ub_gm %ub, %gm, %bytes nburst(%once, %bytes, %bytes) : {POINTER}, !pto.ptr<si32, gm>, i64, i64, i64, i64
    return
  }}
}}"""


START = f"""
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : i32
    %base = builtin.unrealized_conversion_cast %trips : i32 to si32
    %ramp = pto.vmi.vci %base : si32 -> {WORDS}"""
STORE = f"pto.vmi.vstore %result, %ub[%c0] : {WORDS}, {POINTER}"
COUNTED = f"""{START}
    %result = scf.for %i = %c1 to %trips step %c1 iter_args(%x = %ramp) -> {WORDS} : i32 {{
      %doubled = pto.vmi.vadd %x, %x : {WORDS}, {WORDS} -> {WORDS}
      scf.yield %doubled : {WORDS}
    }}
    {STORE}"""
BRANCHING = f"""{START}
    cf.br ^test(%c1, %ramp : i32, {WORDS})
  ^test(%i: i32, %result: {WORDS}):
    %more = arith.cmpi slt, %i, %trips : i32
    cf.cond_br %more, ^body, ^done
  ^body:
    %doubled = pto.vmi.vadd %result, %result : {WORDS}, {WORDS} -> {WORDS}
    %next = arith.addi %i, %c1 : i32
    cf.br ^test(%next, %doubled : i32, {WORDS})
  ^done:
    {STORE}"""
STRICT = f"""pto.strict_vecscope(%ub, %trips) {{
  ^bb0(%out: {POINTER}, %count: i32):
    {COUNTED.replace("%ub", "%out").replace("%trips", "%count")}
    }} : ({POINTER}, i32) -> ()"""

for label, body in {"an inferred scope": COUNTED, "a loop of branches": BRANCHING, "a strict scope": STRICT}.items():
    result = np.zeros(100, np.int32)
    run(kernel(body), result, 4, flags=["--model-faults"])
    check(result, 8 * (4 + np.arange(100)), label)

# The store takes a register for each block, and no block spans two groups. The mask is built in other registers,
# which do.
BYTES, BYTE_MASK = vector(192, "ui8"), mask(192)
SPACED = f"""
    %c0 = arith.constant 0 : index
    %none = arith.constant 0 : i32
    %stride = arith.constant 2 : i16
    %count = arith.index_cast %trips : i32 to index
    %bytes_out = pto.castptr %zero : i64 -> !pto.ptr<ui8, ub>
    %result = pto.vmi.vbrc %none : i32 -> {WORDS}
    {STORE}
    %wide = pto.vmi.vci %trips : i32 -> {vector(192, "ui32")}
    %ramp = pto.vmi.vcvt %wide : {vector(192, "ui32")} -> {BYTES}
    %active = pto.vmi.create_group_mask %count {{num_groups = 2, group_size = 96}} : index -> {BYTE_MASK}
    pto.vmi.vstore %ramp, %bytes_out[%c0], %stride, %active : {BYTES}, !pto.ptr<ui8, ub>, {BYTE_MASK}"""
result, want, index = np.zeros(400, np.uint8), np.zeros(400, np.uint8), np.arange(192)
want[index // 32 * 64 + index % 32] = np.where(index % 96 < 85, np.minimum(85 + index, 255), 0)
run(kernel(SPACED), result, 85, flags=["--model-faults"])
check(result, want, "a run-time mask of groups that are not a power of two")

scope = LogicalScope()
remaining = scope.constant(250, "i32")
for count in (100, 100, 50, 0):
    active, remaining = scope.vmi("plt", remaining, to=[MASK, "i32"])
    scope.output_mask(active, np.arange(100) < count, f"a chain of plt, at {count}")
scope.check()
