# RUN: %python %s %examples
"""A kernel pays for print and the PMU only on the cores where they can run."""

import re
import sys
from pathlib import Path

from command import compiled
from debugkernel import kernel

TRACES = re.compile(rb"g_sysPrintFifoSpace|g_ptoPmuSpace|\.ascend\.meta|__pto_|SYS\.CNT|pto\.debug")

for example in Path(sys.argv[1]).glob("*.pto"):
    source = example.read_text()
    if not re.search(r"pto\.(print|assert|v?dump|timestamp|pmu)", source):
        assert not TRACES.search(compiled(source)), example

# Ops that cannot run, and an assert that cannot fail, leave the very same code.
body = """%ub = pto.castptr #0:i64 : i64 -> !pto.ptr<f32, ub>
%never = arith.cmpi eq, #0, #1 : index
%always = arith.cmpi ne, #0, #1 : index
%x = pto.vlds %ub[#0] : !pto.ptr<f32, ub> -> !pto.vreg<64xf32>
INSIDE
%all = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>
pto.vsts %x, %ub[#64], %all : !pto.vreg<64xf32>, !pto.ptr<f32, ub>, !pto.mask<b32>
OUTSIDE"""
inside = 'scf.if %never { pto.vdump %x : !pto.vreg<64xf32> } pto.assert %always, "fine"'
outside = 'scf.if %never { pto.pmu { pto.print "no" } pto.timestamp }'
plain = compiled(kernel(body.replace("INSIDE", "").replace("OUTSIDE", "")))
assert compiled(kernel(body.replace("INSIDE", inside).replace("OUTSIDE", outside))) == plain

mixed = kernel('pto.section.cube { pto.barrier <PIPE_ALL> } pto.section.vector { pto.print "here" }', kind=None)
modules = {b"_mix_aiv" in module: module for module in compiled(mixed).split(b"; ModuleID")[1:]}
assert TRACES.search(modules[True]) and not TRACES.search(modules[False])
assert b"g_ptoPmuSpace" not in modules[True]
