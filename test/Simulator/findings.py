# RUN: %python %s
"""What the simulator reports with or without its checks, and the ways in which a run ends early."""

from pipes import (
    BARRIER,
    GM,
    REGISTER,
    UB,
    copy_in,
    copy_out,
    in_block,
    kernel,
    load,
    move,
    outcome,
    scope,
    signal,
    store,
)

import numpy as np
from runtest import check, run

UB_BYTES, USABLE = 256 * 1024, 248 * 1024


def finds(kind, *lines, **options):
    return outcome(*lines, findings=[kind], flags=["--no-check"], **options)


# What is inside a buffer is still copied, and what is outside reads as zero.
y = finds(
    "out-of-bounds",
    copy_in(0, 4100),
    copy_out(32, 4068),
    says=["byte 0 of buffer 'arg0'", "4096 bytes"],
    at=["mte_gm_ub"],
)
check(y[1014:1018], [1023, 1024, 0, 0])
finds("out-of-bounds", copy_out(0, 4097), says=["write of 4097 bytes", "kernel 'test', block 0, vector core 0"])
finds("out-of-bounds", copy_in(UB_BYTES - 32, 33), says=["UB address 0x3ffe0"])
finds("out-of-bounds", scope(move(UB_BYTES - 224, 0)), at=["pto.vlds"])
finds("out-of-bounds", scope(move(0, USABLE - 32, 9)), at=["pto.vsts"], says=["outside the 248 KiB"])
outcome(scope(move(USABLE - 32, USABLE - 32, 8)))
finds("out-of-bounds", store("%w1", "%y", "%i1024"), blocks=5, says=["block 0", "5 times in all"])

# No address reaches the host's memory.
for address in (0, 8, 2**40 - 4, 2**47, 2**63 - 4, 2**63, 2**64 - 4):
    wild = f"%wild = pto.castptr %{address} : i64 -> {GM}"
    accesses = [
        copy_in(0, 64, "%wild"),
        copy_out(0, 64, "%wild"),
        load("%v", "%wild", "%i0"),
        store("%v", "%wild", "%i0"),
    ]
    outcome(copy_in(), BARRIER, wild, *(f"{access}\n{BARRIER}" for access in accesses), findings=["out-of-bounds"])
for address in (UB_BYTES, 2**31, 2**63 - 32, 2**64 - 32):
    outcome(copy_in(address), BARRIER, scope(move(address, address)), findings=["out-of-bounds"])

finds("misaligned", copy_in(16), says=["UB address 0x10 is not aligned to 32 bytes"], at=["mte_gm_ub"])
finds("misaligned", copy_out(4), at=["mte_ub_gm"])
finds("misaligned", scope(move(4, 256)), at=["pto.vlds"])
finds("misaligned", scope(move(0, 260, 1)), at=["pto.vsts"])
finds("misaligned", load("%v", "%ub2", "%i0"), store("%v", "%y", "%i0"), says=["aligned to 4 bytes"])
ALL = '%all = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>'
KEEP = f"pto.vsts %lanes, %ub512[%i0], %all : {REGISTER}, {UB}, !pto.mask<b32>"
gather = f"%lanes = pto.vgatherb %ub16, %offsets, %all : {UB}, {REGISTER}, !pto.mask<b32> -> {REGISTER}"
finds("misaligned", scope(ALL, f"%offsets = pto.vbr %w16 : i32 -> {REGISTER}", gather, KEEP), says=["address 0x10"])


def load_stream(address, *between):
    return scope(
        f"%state = pto.vldas %ub8 : {UB} -> !pto.align",
        *between,
        'pto.mem_bar "VST_VLD"',
        f"%lanes, %next = pto.vldus %ub{address}, %state : {UB}, !pto.align -> {REGISTER}, !pto.align",
        ALL,
        KEEP,
    )


finds("misaligned", load_stream(68), says=["start one here with vldas"])
# A stream misses a later store to the rest of its block, and only that.
finds("stale-read", load_stream(8, move(1024, 0, 3)), at=["pto.vldus"])
y = outcome(copy_in(0, 2048), BARRIER, load_stream(8, move(1024, 0, 2), move(1024, 32, 1)), BARRIER, copy_out(512))
check(y[:8], [3, 4, 5, 6, 7, 8, 258, 10])


def stream_of(count, flush_at):
    return scope(
        f"%lanes = pto.vbr %w7 : i32 -> {REGISTER}",
        "%empty = pto.init_align : !pto.align",
        f"%state = pto.vstus %empty, %w{count}, %lanes, %ub512 : !pto.align, i32, {REGISTER}, {UB} -> !pto.align",
        f"pto.vstas %state, %ub512, %w{flush_at} : !pto.align, {UB}, i32",
    )


check(outcome(stream_of(11, 11), BARRIER, copy_out(512, 44))[:11], 7)
finds("misaligned", stream_of(11, 0), says=["its stream stopped elsewhere"], at=["pto.vstas"])
UNKNOWN_72 = "%half = pto.get_block_idx\n%low = arith.trunci %half : i64 to i32\n%wmany = arith.addi %low, %w72 : i32"
finds("out-of-bounds", UNKNOWN_72, stream_of("many", 72), says=["288 bytes of a register"], at=["pto.vstus"])

# A copy of nothing touches nothing.
outcome(copy_in(UB_BYTES, 0), copy_out(0, 0), flags=["--no-check"])

# One line is one finding, however often it was inlined.
helper = f"func.func private @put(%to: {GM}) {{\n%i = arith.constant 9 : index\n%v = arith.constant 1 : i32\n"
helper += f"pto.store %v, %to[%i] : {GM}, i32\nreturn }}\n"
calls = [f"func.call @put({buffer}) : ({GM}) -> ()" for buffer in ("%x", "%y")]
report = run(helper + kernel(*calls), np.zeros(1, np.int32), np.zeros(1, np.int32), findings=["out-of-bounds"]).stderr
assert report.count("error:") == report.count("note: called from here") == 2, report

for name in ("divsi", "divui", "remsi", "remui"):
    divide = [load("%zero", "%y", "%i0"), f"%q = arith.{name} %w7, %zero : i32", store("%q", "%y", "%i1")]
    finds("division-by-zero", *divide, at=[name])

outcome(in_block(2, "pto.trap"), blocks=4, failure="trap", says=["block 2"], at=["pto.trap"])
outcome(signal("wait", "MTE2", "V", 2), failure="deadlock", says=["[PIPE_MTE2, PIPE_V, EVENT_ID2]"], at=["wait_flag"])
outcome(
    in_block(1, "pto.set_cross_block <PIPE_S>, 3", "pto.wait_cross_block <PIPE_S>, 3"),
    "pto.wait_cross_block <PIPE_S>, 4",
    blocks=2,
    failure="deadlock",
    says=["waits forever for cross-core signal 4", "block 1, vector core 0 waits for cross-core signal 3"],
)
meet = ["pto.set_cross_block <PIPE_S>, 0", "pto.wait_cross_block <PIPE_S>, 0"]
outcome(*meet, blocks=72)
outcome(*meet, blocks=73, failure="deadlock", says=["only 72 of the 73 blocks fit"])


def until_set(*lines):
    test = [f"%flag = pto.ld_dev %y[%i0] : {GM} -> i32", "%waits = arith.cmpi eq, %flag, %w0 : i32"]
    return "\n".join(["scf.while : () -> () {", *test, "scf.condition(%waits) } do {", *lines, "scf.yield }"])


outcome(until_set(), blocks=2, failure="deadlock", says=["a loop to end"])
outcome(in_block(0, until_set()), in_block(1, f"pto.st_dev %w1, %y[%i0] : {GM}, i32"), blocks=2)
count = [load("%n", "%x", "%i0"), "%more = arith.addi %n, %w1 : i32", store("%more", "%x", "%i0")]
outcome(until_set(*count), flags=["--max-steps=5000"], failure="step-limit", says=["5000 steps"])
endless_copy = f"""pto.mte_gm_ub %x, %ub0, %0, %32 nburst(%65535, %0, %0) loop(%2000000, %0, %0) loop(%2000000, %0, %0)
  : {GM}, {UB}, i64, i64, i64, loop i64, i64, i64, loop i64, i64, i64"""
outcome(endless_copy, flags=["--max-steps=5000", "--no-check"], failure="step-limit")


def in_ir(*lines, **options):
    """For what our compiler never emits. The lines stand in a vector scope."""
    body = "\n".join(lines)
    out, row = np.zeros(64, np.int32), 256 << 25 | 1 << 4
    report = run(
        f"""define void @test_mix_aiv(ptr addrspace(1) %out, i32 %base) {{
entry:
  br label %scope
scope:
  %trip = phi i16 [ 0, %entry ], [ %next, %latch ]
  %enters = icmp slt i16 %trip, 1
  br i1 %enters, label %body, label %end
body:
  %all = call <256 x i1> @llvm.hivm.pset.b32(i32 0)
  {body}
  call void @llvm.hivm.vstsx1.v64i32(<64 x i32> %v, ptr addrspace(6) null, i32 0, i32 2, i32 0, <256 x i1> %all)
  br label %latch
latch:
  %next = add i16 %trip, 1
  br label %scope, !llvm.loop !0
end:
  call void @llvm.hivm.BARRIER(i64 6)
  call void @llvm.hivm.MOV.UB.TO.OUT.ALIGN.V2.DV(ptr addrspace(1) %out, ptr addrspace(6) null, i64 {row}, i64 0)
  ret void
}}
!0 = distinct !{{!0, !1}}
!1 = !{{!"llvm.loop.aivector_scope"}}""",
        out,
        64,
        **options,
    ).stderr
    assert not report or ("kernel.ll:10:" in report or "kernel.ll:11:" in report), report
    return out


def vci(name, base):
    return f"%v = call <64 x i32> @llvm.hivm.vci.{name}(i32 {base}, i32 0)"


lane, FAULTS = np.arange(64), ["--model-faults"]
check(in_ir(vci("v64i32", "%base"), flags=FAULTS), lane + 64)
check(in_ir(vci("v64i32", 0), flags=FAULTS), lane)
for name, base in [("v64i32", 64), ("v64s32", "%base")]:
    check(in_ir(vci(name, base), findings=["vci-base"]), lane + 64)
    check(in_ir(vci(name, base), findings=["vci-base"], flags=FAULTS), lane)
for line in ["%slot = alloca i32", "%id = call i64 @llvm.hivm.GET.BLOCK.IDX()", "call void @llvm.hivm.BARRIER(i64 6)"]:
    in_ir(line, vci("v64i32", 0), findings=["in-vector-scope"])
for call in [
    "@llvm.hivm.vdiv.s.x.v64i32(<64 x i32> {0}, <64 x i32> {0}, <256 x i1> %all)",
    "@llvm.hivm.vcadd.s.x.v128i16.v256i8(<256 x i8> {0}, <256 x i1> %all)",
    "@llvm.hivm.vmul.u.x.v256i8(<256 x i8> {0}, <256 x i8> {0}, <256 x i1> %all)",
    "@llvm.hivm.vrelu.x.v128i16(<128 x i16> {0}, <256 x i1> %all)",
    *(f"@llvm.hivm.{name}.x.v128bf16(<128 x bfloat> {{0}}, <256 x i1> %all)" for name in ("vabs", "vneg", "vexp")),
    "@llvm.hivm.vmuls.s.x.v256i8(<256 x i8> {0}, i8 2, <256 x i1> %all)",
    "@llvm.hivm.vmuls.s.x.v128bf16(<128 x bfloat> {0}, bfloat 1.0, <256 x i1> %all)",
]:
    in_ir("%v = call <64 x i32> " + call.format("zeroinitializer"), findings=["unsupported-op"])
