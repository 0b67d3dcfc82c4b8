# RUN: %python %s
"""Formats are checked against their arguments, and debug ops against where they stand, at the user's line."""

import subprocess

from command import refused
from debugkernel import kernel

PARAMETERS = "%n: i32, %x: f32, %big: ui64, %fine: i1, %gm: !pto.ptr<f32, gm>"
UB = "%ub = pto.castptr #0:i64 : i64 -> !pto.ptr<f32, ub>"
ROW = f"{UB} %row = pto.vlds %ub[#0] : !pto.ptr<f32, ub> -> !pto.vreg<64xf32>"

for message, problem in [
    ('"%d"', "has a format for 1 value, but is given 0"),
    ('"100%% %d", %n, %n : i32, i32', "has a format for 1 value, but is given 2"),
    ('"%d %d", %n, %x : i32, f32', "cannot print value 2, a 'f32', with '%d'; use '%f'"),
    ('"%5.2f", %n : i32', "with '%5.2f'; use '%d'"),
    ('"%d", %big : ui64', "use '%u'"),
    ('"%p", %n : i32', "use '%d'"),
    ('"%x", %gm : !pto.ptr<f32, gm>', "use '%p'"),
    ('"%f", %row : !pto.vreg<64xf32>', "use pto.vdump"),
    ('"%s", %n : i32', "'%s' is not a conversion"),
    ('"%n", %n : i32', "'%n' is not a conversion"),
    ('"%*d", %n, %n : i32, i32', "'%*' is not a conversion"),
    ('"100%"', "'%' is not a conversion"),
    ('"%1000d", %n : i32', "more than 3 digits"),
    (r'"a\00b"', "a NUL would end the text early"),
    (f'"{33 * "%d"}"{33 * ", %n"} : i32{32 * ", i32"}', "at most 32 values"),
]:
    for op in ("pto.print", "pto.assert %fine,"):
        refused(kernel(f"{ROW} {op} {message}", PARAMETERS), problem, line="3")

LONG = "!pto.vmi.vreg<512xf32>"
for body, problem in [
    ("pto.timestamp {id = -1}", "attribute 'id'"),
    ("pto.pmu {} {func_id = 4294967296}", "attribute 'func_id'"),
    ("pto.pmu { pto.pmu {} }", "cannot be inside another"),
    ("%l1 = pto.castptr #0:i64 : i64 -> !pto.ptr<f32, l1> pto.dump %l1, #1 : !pto.ptr<f32, l1>", "GM or UB"),
    (f"{UB} %v = pto.vmi.vload %ub[#0] : !pto.ptr<f32, ub> -> {LONG} pto.vdump %v : {LONG}", "use pto.dump after"),
    (f"{ROW} pto.timestamp pto.vdump %row : !pto.vreg<64xf32>", "cannot leave its vector scope"),
    ('pto.section.simt<<<32, 1, 1>>> { pto.print "thread" }', "cannot run in SIMT threads"),
]:
    refused(kernel(body, PARAMETERS), problem, line="3")
refused(kernel(f"{UB} pto.dump %ub, #1 : !pto.ptr<f32, ub>", kind="cube"), "cube", line="3")
refused(kernel("pto.pmu {}"), "needs CANN 9.0.0", "--cann-output-version=9.0.0-beta.1", line="3")

for flag, problem in [
    ("--print-block=100", "a multiple of 64 from 256 on, not 100"),
    ("--pmu-records=4000000000", "more than 4 GiB"),
    ("--save-pmu-buffer=unused", "the launch had no such buffer"),
    *[(f"--{name}=no/such/folder/file", "no/such/folder") for name in ("pmu", "save-pmu-buffer", "save-print-buffer")],
]:
    source = kernel('pto.print "ran"')
    done = subprocess.run(["pto-sim", "-", flag], input=source, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and problem in done.stderr, (flag, done)
    assert not done.stdout or "unused" in flag, (flag, done)
