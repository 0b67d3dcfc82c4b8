# RUN: %python %s
"""Bases that ptoas does not fold but LLVM can must reach vci in a register, whatever LLVM does."""

import re
import subprocess

import numpy as np
from command import compiled
from runtest import check, run


def kernel(body, bits=32):
    """`USE %base` stores an index register."""
    vector = f"!pto.vreg<{2048 // bits}xsi{bits}>"
    use = rf"""%indices = pto.vci \1 : i{bits} -> {vector}
      %all = pto.pset_b{bits} "PAT_ALL" : !pto.mask<b{bits}>
      pto.vsts %indices, %ub[%zero], %all : {vector}, !ub, !pto.mask<b{bits}>"""
    body = re.sub(r"USE (%\w+)", use, body)
    numbers = sorted(set(re.findall(r"%c(-?\d+)", body)))
    constants = "\n".join(f"%c{number} = arith.constant {number} : i32" for number in numbers)
    return f"""!ub = !pto.ptr<i32, ub>
    func.func @test(%gm: !pto.ptr<i32, gm>, %x: i32, %y: i32, %flag: i1) attributes {{pto.kernel}} {{
      %zero = arith.constant 0 : index
      %ub = pto.castptr %zero : index -> !ub
      {constants}
      {body}
      return
    }}"""


def loop(header, body):
    return f"scf.for {header} : i32 {{\n{body}\n}}"


SCALED = "%base = arith.muli %i, %c64 : i32\nUSE %base"
FOLDABLE = {
    "a counter under a condition": loop(
        "%i = %c0 to %c2 step %c1", f"%later = arith.cmpi sgt, %i, %c0 : i32\nscf.if %later {{\n{SCALED}\n}}"
    ),
    "a triangle of loops": loop("%i = %c0 to %c2 step %c1", loop("%j = %c0 to %i step %c1", SCALED)),
    "one trip at most": "%more = arith.extui %flag : i1 to i32\n%end = arith.addi %more, %c1 : i32\n"
    + loop("%i = %c1 to %end step %c1", SCALED),
    "a loop that may be unrolled": loop("%i = %c0 to %c3 step %c1", SCALED),
    "a value that a loop carries": """scf.for %i = %c0 to %x step %c1 iter_args(%base = %c64) -> i32 : i32 {
        USE %base
        scf.yield %c64 : i32
      }""",
    "a test of a related value": """%next = arith.addi %x, %c1 : i32
      %is = arith.cmpi eq, %next, %c64 : i32
      scf.if %is {
        USE %x
      }""",
    "a range of one": """%above = arith.cmpi sgt, %x, %c63 : i32
      %below = arith.cmpi slt, %x, %c65 : i32
      %is = arith.andi %above, %below : i1
      scf.if %is {
        USE %x
      }""",
    "terms that cancel": """%minus = arith.subi %c60, %x : i32
      %more = arith.addi %minus, %c4 : i32
      %base = arith.addi %more, %x : i32
      USE %base""",
    "two loads of one word": """%a = pto.load %gm[%zero] : !pto.ptr<i32, gm> -> i32
      %b = pto.load %gm[%zero] : !pto.ptr<i32, gm> -> i32
      %minus = arith.subi %c60, %b : i32
      %more = arith.addi %minus, %c4 : i32
      %base = arith.addi %more, %a : i32
      USE %base""",
    "bits that are shifted out": """%once = arith.muli %x, %c65536 : i32
      %twice = arith.shli %once, %c16 : i32
      %base = arith.addi %twice, %c64 : i32
      USE %base""",
}
kernels = {name: kernel(body) for name, body in FOLDABLE.items()}
kernels["a counter cut to a byte"] = kernel(
    loop("%i = %c64 to %c1024 step %c256", "%base = arith.trunci %i : i32 to i8\nUSE %base"), bits=8
)
for name, source in kernels.items():
    for strategy in ("sreg", "vadds"):
        emitted = compiled(source, "--emit-vpto-llvm-ir", f"--vci-base={strategy}")
        folded = subprocess.run(["opt", "-S", "-O2"], input=emitted, capture_output=True, check=True).stdout
        bases = re.findall(rb"call .*@llvm\.hivm\.vci\.\w+\(\w+ ([^,]+),", folded)
        assert bases and all(base == b"0" or base.startswith(b"%") for base in bases), (name, strategy, bases)

FREE = [
    "%sum = arith.addi %x, %y : i32\nUSE %sum",
    "%block = pto.get_block_idx\n%i = arith.trunci %block : i64 to i32\n" + SCALED,
    loop("%i = %c0 to %x step %c64", "%base = arith.addi %i, %y : i32\nUSE %base"),
]
for body in FREE:
    assert b"volatile" not in compiled(kernel(body)), body

COPY_OUT = """
    %none = arith.constant 0 : i64
    %one = arith.constant 1 : i64
    %row = arith.constant 256 : i64
    pto.barrier <PIPE_ALL>
    pto.mte_ub_gm %ub, %gm, %row nburst(%one, %none, %none) : !ub, !pto.ptr<i32, gm>, i64, i64, i64, i64"""
for name in ("a counter under a condition", "one trip at most", "a range of one", "terms that cancel"):
    indices = np.zeros(64, np.int32)
    run(kernel(FOLDABLE[name] + COPY_OUT), indices, 64, 0, 1, flags=["--model-faults"])
    check(indices, 64 + np.arange(64), name)
