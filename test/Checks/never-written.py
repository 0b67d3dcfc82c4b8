# RUN: %python %s
"""Never-written memory is a finding when it reaches GM or a branch, and not when it is only loaded."""

from pipes import BARRIER, REGISTER, UB, copy_in, copy_out, load, move, outcome, scope, store

import numpy as np
from runtest import check

FOUND = {"findings": ["never-written"]}
half = [copy_in(0, 128), BARRIER]

outcome(*half, copy_out(0, 132), says=["UB address 0x80 was never written", "byte 128 of buffer 'arg1'"], **FOUND)
outcome(*half, copy_out(0, 132), flags=["--no-check"])

# The junk lanes are masked off, left out of the copy, or overwritten before it.
check(outcome(*half, scope(move(0, 256, 32)), BARRIER, copy_out(256, 128))[:32], np.arange(2, 34))
outcome(*half, scope(move(0, 256)), BARRIER, copy_out(256, 128))
outcome(*half, scope(move(0, 256)), BARRIER, copy_in(384, 128), BARRIER, copy_out(256))
outcome(*half, scope(move(0, 256)), BARRIER, copy_out(256, 132), at=["mte_ub_gm", "pto.vlds"], **FOUND)

# Of two causes in one copy, the report has the one behind the byte that it names.
outcome(
    *half, scope(move(0, 256)), BARRIER, copy_out(256, 512), says=["byte 128 of"], at=["mte_ub_gm", "vlds"], **FOUND
)


def reduction(name, lanes, kind=REGISTER):
    return scope(
        f"%mask, %rest = pto.plt_b32 %w{lanes} : i32 -> !pto.mask<b32>, i32",
        f"%all = pto.vlds %ub0[%i0] : {UB} -> {kind}",
        f"%one = pto.{name} %all, %mask : {kind}, !pto.mask<b32> -> {kind}",
        f"pto.vsts %one, %ub256[%i0], %mask : {kind}, {UB}, !pto.mask<b32>",
    )


all_but_last = [load(f"%x{at}", "%x", f"%i{at}") + "\n" + store(f"%x{at}", "%ub0", f"%i{at}") for at in range(56, 63)]
for name in ("vcadd", "vcmax", "vcmin"):
    outcome(*half, reduction(name, 32), BARRIER, copy_out(256, 4))
    outcome(*half, reduction(name, 64), BARRIER, copy_out(256, 4), **FOUND)
    # One lane of junk is found among floats that no number could beat.
    ends = np.tile(np.float32([np.inf if name == "vcadd" else -np.inf, np.inf]), 32)
    for lanes, options in [(63, {}), (64, FOUND)]:
        floats = reduction(name, lanes, "!pto.vreg<64xf32>")
        outcome(copy_in(0, 224), BARRIER, *all_but_last, BARRIER, floats, BARRIER, copy_out(256, 4), x=ends, **options)

# Scalar code: a value, an address and a branch.
junk = load("%junk", "%ub0", "%i32")
outcome(*half, junk, store("%junk", "%y", "%i0"), at=["pto.store", "pto.load"], **FOUND)
outcome(*half, junk, store("%junk", "%ub0", "%i0"))
index = "%low = arith.andi %junk, %w255 : i32\n%index = arith.index_cast %low : i32 to index"
outcome(*half, junk, index, store("%w1", "%y", "%index"), says=["decides where this writes to GM"], **FOUND)
branch = ["%is_zero = arith.cmpi eq, %junk, %w0 : i32", "scf.if %is_zero {", BARRIER, "}"]
outcome(*half, junk, *branch, says=["decides this branch"], at=["scf.if", "pto.load"], **FOUND)

# One block's UB does not carry over to the next.
first_only = ["%first = arith.cmpi eq, %block, %0 : i64", "scf.if %first {", *half, "} else {", copy_out(0, 4), "}"]
outcome(*first_only, blocks=2, says=["block 1"], **FOUND)

# The stack starts as junk too.
LOCAL = "!pto.ptr<i32, local>"
stack = [f"%words = pto.alloc_buffer 4 : {LOCAL}", f"pto.store %w7, %words[%me] : {LOCAL}, i32"]
for index, options in [("%i0", {}), ("%i1", FOUND)]:
    outcome(*stack, f"%word = pto.load %words[{index}] : {LOCAL} -> i32", store("%word", "%y", "%i0"), **options)
