# RUN: %python %s
"""Dumps of GM, UB, registers, masks and VMI values show NumPy's numbers; a scope stages what fits."""

import re

import numpy as np
import printring
from debugkernel import dumps, kernel, on_both_cores, run_saving
from runtest import TYPES, check, rng, run, sample
from scope import Scope


def expect(text, *arrays):
    found = dumps(text)
    assert len(found) == len(arrays), text
    for (id, _, got), want in zip(found, arrays, strict=True):
        if isinstance(got, list):
            assert got == want.tolist(), (id, got, want)
        else:
            check(got, want.astype(np.float32), f"dump {id}")


def with_ub(element, size, body, parameters=""):
    """%ub holds the first `size` bytes of %gm."""
    gm, ub = (f"!pto.ptr<{element}, {space}>" for space in ("gm", "ub"))
    return kernel(
        f"""%ub = pto.castptr #512:i64 : i64 -> {ub}
        pto.mte_gm_ub %gm, %ub, #0:i64, #{size}:i64 nburst(#1:i64, #0:i64, #0:i64) : {gm}, {ub}, i64, i64, i64, i64, i64
        {body.replace("!gm", gm).replace("!ub", ub)}""",
        f"%gm: {gm}{parameters}",
    )


WAIT = 'pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]'

# Memory of every type. Outside a scope a dump waits for the copy by itself.
for element, data_type in printring.DATA_TYPES.items():
    values = sample(element, 64, special=element != "f8E4M3FN")
    body = """%second = pto.addptr %ub, #1 : !ub -> !ub
    pto.dump %gm, %n {id = 1} : !gm
    pto.dump %second, %n {id = 2} : !ub
    pto.vecscope { pto.dump %second, %n {id = 3} : !ub  pto.dump %ub, #0 : !ub }"""
    done, saved = run_saving("save-print-buffer", with_ub(element, values.nbytes, body, ", %n: index"), values, 37)
    expect(done.stdout, values[:37], values[1:38], values[1:38], values[:0])
    first, *others = printring.split(saved)[1].unread()
    assert first[12:] == printring.tensor(values[:37].tobytes(), data_type, 1, position=0)[12:], element
    want = [printring.tensor(values[1:38].tobytes(), data_type, id, 1, 512 + values.itemsize) for id in (2, 3)]
    assert others == [*want, printring.tensor(b"", data_type, 8, 1, 512)], element

# A dump of GM sees what the core has cached and what a copy has written since, on every kind of core.
values = np.arange(64, dtype=np.float32)
body = """pto.store #7:i32, %ub[#0] : !ub, i32 pto.barrier <PIPE_ALL>
%old = pto.load %gm[#16] : !gm -> i32
pto.print "%d\\n", %old : i32
%far = pto.addptr %gm, #16 : !gm -> !gm
pto.mte_ub_gm %ub, %far, #32:i64 nburst(#1:i64, #0:i64, #0:i64) : !ub, !gm, i64, i64, i64, i64
pto.store #9:i32, %gm[#1] : !gm, i32
pto.dump %gm, #32 : !gm"""
data = np.arange(32, dtype=np.int32)
done = run(with_ub("i32", 32, "pto.barrier <PIPE_ALL>\n" + body), data)
expect(done.stdout, np.array([0, 9, *range(2, 16), 7, *range(1, 8), *range(24, 32)]))
done = run(on_both_cores("pto.dump %gm, #64 : !pto.ptr<f32, gm>", "%gm: !pto.ptr<f32, gm>"), values, blocks=2)
expect(done.stdout, *6 * [values])
cores = {f"block {block}, {core}" for block in (0, 1) for core in ("cube core", "vector core 0", "vector core 1")}
assert set(re.findall(r"(?m)^(.*): dump", done.stdout)) == cores

# A count that is negative or larger than the ring is dropped before anything is read.
for count in (-1, 1 << 40, 9000):
    body = "pto.dump %gm, %n : !gm pto.vecscope { pto.dump %ub, %n : !ub }"
    done = run(with_ub("f32", 32, body, ", %n: index"), values, count)
    assert done.stdout == "" and "dropped: 2;" in done.stderr, done

# A dump that no scope has room for ends the scope, whether that was written or inferred.
rows = sample("si32", 1024)
double = """%row = pto.vlds %ub[#0] : !ub -> !row
%all = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>
%sum = pto.vadd %row, %row, %all : !row, !row, !pto.mask<b32> -> !row
pto.vsts %sum, %ub[#0], %all : !row, !ub, !pto.mask<b32>
pto.dump %ub, #COUNT : !ub
pto.vdump %all : !pto.mask<b32>""".replace("!row", "!pto.vreg<64xsi32>")
for count in (400, 507, 1024):
    for body in (double, f"pto.vecscope {{ {double} }}"):
        done = run(with_ub("si32", rows.nbytes, WAIT + body.replace("COUNT", str(count))), rows)
        expect(done.stdout, np.concatenate([2 * rows[:64], rows[64:count]]), np.ones(64, int))

# Registers and masks.
for elements in (["f32", "f16", "bf16", "f8E5M2", "si8"], ["ui8", "si16", "ui16", "si32", "ui32", "si64"]):
    scope, arrays = Scope(), [sample(element) for element in elements]
    for array in arrays:
        value = scope.load(array)
        scope.define(f"pto.vdump {value} : {value.type}")
    expect(run(scope.kernel(), np.frombuffer(scope.image, np.uint8).copy()).stdout, *arrays)
scope, masks = Scope(), [rng.random(lanes) < 0.5 for lanes in (64, 128, 256)]
for active in masks:
    mask = scope.mask(active)
    scope.define(f"pto.vdump {mask} : {mask.type}")
for version in ("9.0.0", "9.0.0-beta.1"):
    image = np.frombuffer(scope.image, np.uint8).copy()
    expect(run(scope.kernel(), image, flags=[f"--cann-output-version={version}"]).stdout, *masks)

# VMI values come out in logical order, whatever layout the conversion gives them.
for length in (1, 6, 64, 100, 256):
    halves = (4 * rng.standard_normal(256)).astype(TYPES["f16"])
    half, wide, mask = (f"!pto.vmi.{kind}" for kind in (f"vreg<{length}xf16>", f"vreg<{length}xf32>", "mask<Nxpred>"))
    mask = mask.replace("N", str(length))
    body = f"""{WAIT}
    %half = pto.vmi.vload %ub[#0] : !ub -> {half}
    %wide = pto.vmi.vcvt %half : {half} -> {wide}
    %square = pto.vmi.vmul %wide, %wide : {wide}, {wide} -> {wide}
    %all = pto.vmi.create_mask #{length} : index -> {mask}
    %less = pto.vmi.vcmp %square, %wide, %all {{cmp = "lt"}} : {wide}, {wide}, {mask} -> {mask}
    pto.vdump %square : {wide}
    pto.vdump %less : {mask}
    pto.vdump %half : {half}"""
    x = halves[:length].astype(np.float32)
    expect(run(with_ub("f16", 512, body), halves).stdout, x * x, x * x < x, x)

# A scope has room for seven registers. It keeps the first, and the next run of the scope starts afresh.
rows = sample("si32", 640).reshape(10, 64)
body = f"""{WAIT}
scf.for %round = #0 to #2 step #1 {{
  pto.vecscope {{
    scf.for %at = #0 to #640 step #64 {{
      %row = pto.vlds %ub[%at] : !ub -> !pto.vreg<64xsi32>
      pto.vdump %row : !pto.vreg<64xsi32>
    }}
  }}
}}"""
done = run(with_ub("si32", rows.nbytes, body), rows)
expect(done.stdout, *rows[:7], *rows[:7])
assert "dropped: 6;" in done.stderr, done.stderr

# However full the staging area is, an assert that fails is heard.
body = r"""pto.vecscope {
  scf.for %i = #0 to #500 step #1 {
    pto.print "."
    %fine = arith.cmpi ult, %i, #400 : index
    pto.assert %fine, "%d %d", %i, %i : index, index
  }
}"""
done = run(kernel(body), failure="trap")
assert re.fullmatch(r"\.{200,255}block 0, vector core 0: kernel.pto:7: assertion failed: 400 400\n", done.stdout), done

# Never-written memory may be looked at.
assert len(dumps(run(with_ub("f32", 32, "pto.dump %ub, #64 : !ub"), values).stdout)) == 1
body = f"{WAIT} %row = pto.vlds %ub[#0] : !ub -> !pto.vreg<64xf32> pto.vdump %row : !pto.vreg<64xf32>"
check(dumps(run(with_ub("f32", 32, body), values).stdout)[0][2][:8], values[:8])
