# RUN: %python %s
"""Prints, asserts and timestamps give the text that Python's formatting gives, and the records of the format."""

import re
import struct

import numpy as np
import printring
from command import compiled
from debugkernel import kernel, on_both_cores, run_saving
from runtest import TYPES, run, sample

# Every type, with the ends of its range, from scalar code and from a vector scope.
for element, format in [
    *[(f"si{bits}", "%d|%+5d|%-6i|%07d") for bits in (8, 16, 32, 64)],
    *[(f"ui{bits}", "%u|%x|%#06X|%o") for bits in (8, 16, 32, 64)],
    *[(name, "%f|%.3e|%-12g|%+8.2f") for name in ("f16", "bf16", "f32")],
]:
    values = sample(element, 32)
    values[values == 0] = 1  # Python shows 0 by %#X with a prefix, and C does not.
    want = "".join(format % (4 * (float(x) if "f" in element else int(x),)) + "\n" for x in values)
    body = f"""
    %ub = pto.castptr #0:i64 : i64 -> !pto.ptr<{element}, ub>
    scf.for %i = #0 to #32 step #1 {{
      %x = pto.load %gm[%i] : !pto.ptr<{element}, gm> -> {element}
      PRINT
      pto.store %x, %ub[%i] : !pto.ptr<{element}, ub>, {element}
    }}
    pto.barrier <PIPE_ALL>
    pto.vecscope {{
      scf.for %i = #0 to #32 step #1 {{
        %x = pto.load %ub[%i] : !pto.ptr<{element}, ub> -> {element}
        PRINT
      }}
    }}""".replace("PRINT", f'pto.print "FORMAT\\n", %x, %x, %x, %x : {", ".join(4 * [element])}')
    got = run(kernel(body, f"%gm: !pto.ptr<{element}, gm>").replace("FORMAT", format), values).stdout
    assert got.replace("-nan", "+nan") == 2 * want, (element, got, want)

# The conversion gives a signless integer its sign. Text passes through unchanged.
body = r"""
%ub = pto.castptr #4096:i64 : i64 -> !pto.ptr<f32, ub>
%yes = arith.cmpi slt, %n, #0:i32 : i32
pto.print "%d %u %lx %d %d %c %p 100%% {0} \"é\"\n", %n, %n, %n, #-7, %yes, #65:i8, %ub
  : i32, i32, i32, index, i1, i8, !pto.ptr<f32, ub>
pto.print ""
pto.print ins("%d", %n : i32)"""
assert run(kernel(body, "%n: i32"), -2).stdout == '-2 4294967294 fffffffe -7 1 A 0x1000 100% {0} "é"\n-2'

# The chip has 36 rings for cube cores and 72 for vector cores, which the blocks take in turn. Records match the format
# byte for byte.
body = r"""%block = pto.get_block_idx %half = pto.get_subblock_idx
  pto.print "%d.%d %g\n", %block, %half, %x : i64, i64, f32"""
# The vendor's host knows no %g, and gets a format of its own first.
STORED = "%d.%d %f\n\0\1pto%d.%d %g\n"
for name, source, cubes, halves in [
    ("vector", kernel(body, "%x: f32"), 0, 1),
    ("cube", kernel(body, "%x: f32", "cube"), 1, 0),
    ("mixed", on_both_cores(body, "%x: f32"), 1, 2),
]:
    for blocks, flags in [(1, []), (36, ["--seed=5"]), (36, ["--no-check", "--threads=4"]), (300, [])]:
        done, saved = run_saving("save-print-buffer", source, 1.5, blocks=blocks, flags=[*flags, "--print-block=2048"])
        cores = [(block % 36, block, block, 0) for block in range(blocks * cubes)]
        cores += [(min(blocks, 36) + at % 72, at, *divmod(at, halves)) for at in range(blocks * halves)]
        want = [(slot, printring.message(STORED, b, h, 1.5, block=index)) for slot, index, b, h in cores]
        got = [(slot, record) for slot, ring in enumerate(printring.split(saved)) for record in ring.unread()]
        assert sorted(got) == sorted(want), name
        lines = [f"{block}.{half} 1.5" for _, _, block, half in cores]
        assert done.stdout.splitlines() == lines or blocks > 36, name
        live = run(source, 1.5, blocks=blocks, flags=flags).stdout
        assert sorted(live.splitlines()) == sorted(lines), name
        if "--no-check" in flags:
            assert live == run(source, 1.5, blocks=blocks, flags=["--no-check", "--threads=1"]).stdout, name

# An assert is silent until it fails. Then it names its core and line, and nothing after it is printed.
body = r"""scf.for %i = #0 to #5 step #1 {
  %fine = arith.cmpi ult, %i, %n : index
  pto.assert %fine, "%d is too far", %i : index
  pto.print "%d\n", %i : index
}"""
for source, core in [
    (kernel(body, "%n: index"), "vector core 0"),
    (kernel(f"pto.vecscope {{ {body} }}", "%n: index"), "vector core 0"),
    (kernel(body, "%n: index", "cube"), "cube core"),
]:
    assert run(source, 5).stdout == "0\n1\n2\n3\n4\n"
    done, saved = run_saving("save-print-buffer", source, 2, failure="trap")
    assert done.stdout == f"0\n1\nblock 0, {core}: kernel.pto:5: assertion failed: 2 is too far\n", done.stdout
    assert re.search(r"kernel\.pto:5:\d+: error: .*\[trap\]", done.stderr), done.stderr
    last = [record for ring in printring.split(saved) for record in ring.unread()][-1]
    assert last == printring.message("kernel.pto:5: assertion failed: %d is too far\n", 2, type=printring.ASSERT)
    # A null pointer silences it, but it still stops the kernel.
    assert run(source, 2, flags=["--print-block=0"], failure="trap").stdout == ""
    assert run(source, 5, flags=["--print-block=0"]).stdout == ""

# The loader hands over the buffer only when the metadata asks for it.
ir = compiled(kernel('pto.print "here"')).decode()
assert re.search(r'\{ i16 4, i16 4, i32 1 \}\], section ".ascend.meta"', ir), ir
assert re.search(r"@g_sysPrintFifoSpace = .*global ptr addrspace\(1\) null", ir), ir
assert run(ir).stdout == "here"
assert run(ir.replace(".ascend.meta", ".other")).stdout == ""
assert run(ir.replace("i16 4, i32 1 }", "i16 4, i32 2 }")).stdout == ""
ir = compiled(kernel("pto.assert %fine", "%fine: i1")).decode()
assert re.search(r'\{ i16 4, i16 4, i32 1 \}, .*\{ i16 4, i16 4, i32 5 \}\], section ".ascend.meta"', ir), ir

# Timestamps share the kernel's entry time, and move on by at least the work between them.
body = """pto.timestamp {id = 70000}
scf.for %i = #0 to %n step #1 { pto.store #1:i32, %gm[#0] : !pto.ptr<i32, gm>, i32 }
pto.timestamp"""
source, gaps = kernel(body, "%gm: !pto.ptr<i32, gm>, %n: index"), []
for trips in (0, 1000):
    done, saved = run_saving("save-print-buffer", source, np.zeros(1, TYPES["si32"]), trips)
    first, second = printring.split(saved)[1].unread()
    (start, entry), (end, _) = (struct.unpack_from("<Q8xQ", record, 16) for record in (first, second))
    assert [first, second] == [printring.timestamp(70000, start, entry), printring.timestamp(5, end, entry)]
    assert entry <= start < end
    assert done.stdout.endswith(f"block 0, vector core 0: timestamp 5: {end} ticks, {end - entry} since entry\n")
    gaps.append(end - start)
assert gaps[1] - gaps[0] >= 1000, gaps

# The counter keeps an even pace in a short loop that does some work.
body = "scf.for %i = #0 to #200 step #1 { %now = pto.get_sys_cnt pto.st_dev %now, %gm[%i] : !pto.ptr<i64, gm>, i64 }"
ticks = np.zeros(200, np.int64)
run(kernel(body, "%gm: !pto.ptr<i64, gm>"), ticks)
assert len(set(np.diff(ticks))) == 1 and ticks[1] > ticks[0], ticks

# A wait with a limit of a second sees the flag of a core that runs later, and ends soon if there is none.
body = r"""%block = pto.get_block_idx %waits = arith.cmpi eq, %block, #0:i64 : i64
scf.if %waits {
  %start = pto.get_sys_cnt %end = arith.addi %start, #1000000000:i64 : i64
  %seen = scf.while () : () -> i32 {
    %flag = pto.ld_dev %gm[#0] : !pto.ptr<i32, gm> -> i32
    %now = pto.get_sys_cnt
    %early = arith.cmpi ult, %now, %end : i64
    %unset = arith.cmpi eq, %flag, #0:i32 : i32
    %again = arith.andi %early, %unset : i1
    scf.condition(%again) %flag : i32
  } do { ^bb0(%flag: i32): scf.yield }
  pto.print "%d", %seen : i32
} else { pto.st_dev #1:i32, %gm[#0] : !pto.ptr<i32, gm>, i32 }"""
for blocks, seen in [(2, "1"), (1, "0")]:
    for flags in ([], ["--seed=1"], ["--no-check"]):
        source, flags = kernel(body, "%gm: !pto.ptr<i32, gm>"), ["--max-steps=100000", *flags]
        assert run(source, np.zeros(1, np.int32), blocks=blocks, flags=flags).stdout == seen, (blocks, flags)

# Code outside the sections runs on all three cores. A callee prints in its caller's scope, on both vector cores.
body = r"""pto.print "all\n"
pto.section.vector {
  %half = pto.get_subblock_idx
  pto.vecscope {
    scf.for %i = #0 to #2 step #1 {
      func.call @show(%half, %i) : (i64, index) -> ()
      pto.timestamp {id = 1}
    }
  }
}"""
callee = r"""func.func private @show(%half: i64, %i: index) {
  pto.vecscope { pto.print "%d:%d\n", %half, %i : i64, index }
  return
}"""
source = kernel("pto.section.cube { pto.barrier <PIPE_ALL> }" + body, kind=None)
source = source.replace("func.func", callee + "func.func")
lines = re.sub(r"block 0, vector core (.): timestamp 1.*", r"t\1", run(source, flags=["--print-drain=end"]).stdout)
assert lines.split() == ["all", "all", "0:0", "t0", "0:1", "t0", "all", "1:0", "t1", "1:1", "t1"], lines
