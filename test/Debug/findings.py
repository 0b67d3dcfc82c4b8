# RUN: %python %s
"""A kernel that writes into the print or PMU buffers, or into the staging area, is told so at its line."""

import re

import numpy as np
from command import refused
from debugkernel import kernel, on_both_cores
from runtest import run

GM, UB = "!pto.ptr<i32, gm>", "!pto.ptr<i32, ub>"
WRITES = [
    f"pto.store #77:i32, %to[#0] : {GM}, i32",
    f"pto.st_dev #77:i32, %to[#0] : {GM}, i32",
    f"pto.mte_ub_gm %ub, %to, #4:i64 nburst(#1:i64, #0:i64, #0:i64) : {UB}, {GM}, i64, i64, i64, i64",
]


def damage(op, space, offset, write):
    return kernel(f"""{op} %space = pto.{space}_space %at = arith.addi %space, #{offset}:i64 : i64
    %to = pto.castptr %at : i64 -> {GM} %ub = pto.castptr #0:i64 : i64 -> {UB}
    pto.store #77:i32, %ub[#0] : {UB}, i32 pto.barrier <PIPE_ALL>
    {write}""")


SIZES = ["--print-block=1024", "--pmu-records=14"]
for op, space in [('pto.print "a"', "print"), ("pto.pmu {}", "pmu")]:
    for write in WRITES:
        for offset, owner in [(512, "cube core"), (1024 + 512, "vector core 0")]:
            done = run(damage(op, space, offset, write), flags=SIZES, findings=["debug-buffer"])
            assert re.search(rf"kernel\.pto:6:\d+: error: .* damages the records of block 0, {owner}", done.stderr)

    # The host survives a damaged head, with or without the checks, and says whose it is.
    for flags, findings in [([], ["debug-buffer"]), (["--no-check"], [])]:
        for offset, owner in [(16, "cube core"), (1024 + 16, "vector core 0")]:
            source = damage(op, space, offset, WRITES[1])
            done = run(source, flags=[*SIZES, *flags], findings=[*findings, "corrupt-buffer"])
            assert f"block 0, {owner}: magic is 77" in done.stderr, done.stderr

# A vector scope stages its prints after the last byte that the kernel may use.
END = 248 << 10
source = kernel(
    f"""%ub = pto.castptr %at : i64 -> {UB} pto.store #1:i32, %ub[#0] : {UB}, i32 pto.barrier <PIPE_ALL>
    pto.vecscope {{ pto.print "a" }} pto.barrier <PIPE_ALL>
    %kept = pto.load %ub[#0] : {UB} -> i32 pto.print "%d", %kept : i32""",
    "%at: i64",
)
assert run(source, END - 4).stdout == "a1"
run(source, END, findings=["out-of-bounds"])
refused(source.replace("%ub = pto.castptr %at", f"%end = arith.constant {END} : i64 %ub = pto.castptr %end"), "0x3e003")

# A print publishes none of the kernel's own cached data, so two cores in one line are still found.
body = f"""%block = pto.get_block_idx %at = arith.index_cast %block : i64 to index
pto.store #1:i32, %gm[%at] : {GM}, i32
PRINT"""
for text in ("", 'pto.print "a" pto.pmu {} pto.timestamp'):
    source = kernel(body.replace("PRINT", text), f"%gm: {GM}")
    run(source, np.zeros(16, np.int32), blocks=2, findings=["shared-line"])

# The ops' own traffic is never a finding, even when the core whose head all cores read drops records.
source = on_both_cores(f'scf.for %i = #0 to #3 step #1 {{ pto.pmu {{ pto.print "{"x" * 200}" pto.print "y" }} }}')
for seed in range(6):
    done = run(source, blocks=4, flags=["--print-block=256", f"--seed={seed}"])
    assert done.stdout == "y" * 36 and "dropped: 36;" in done.stderr, done
