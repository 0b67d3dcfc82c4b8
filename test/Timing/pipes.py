# RUN: %python %s
"""The cycles of copies and products, and of a whole kernel whose blocks share GM and queue for the cores."""

import json

import numpy as np
from debugkernel import run_saving
from runtest import run

GM, UB = "ptr addrspace(1)", "ptr addrspace(6)"
M, MTE2 = 2, 4
memory = np.zeros(1 << 20, np.uint8)


def kernel(*lines, core="aiv"):
    return "\n".join([f"define void @timed_mix_{core}({GM} %gm) {{", *lines, "ret void", "}"])


def stats(*lines, core="aiv", flags=("--no-check",), **options):
    return run(kernel(*lines, core=core), memory, flags=list(flags), **options).stats


def load(row_bytes, rows=1, pitch=None):
    strides = (pitch or row_bytes) | row_bytes << 40
    operands = f"{UB} null, {GM} %gm, i64 {rows << 4 | row_bytes << 25}, i64 {strides}"
    return f"call void @llvm.hivm.MOV.OUT.TO.UB.ALIGN.V2.u8.DV({operands})"


def barrier(pipe):
    return f"call void @llvm.hivm.BARRIER(i64 {pipe})"


def load_cycles(*lines, **options):
    return stats(*lines, **options)["pipe_cycles"]["MTE2"]


# 128 bytes a cycle, and 90 cycles of latency. Checking changes nothing.
assert load_cycles(load(12800)) == load_cycles(load(12800), flags=[]) == 100 + 90
# Copies overlap their latencies, unless a barrier parts them.
assert load_cycles(*[load(12800)] * 4) == 4 * 100 + 90
assert load_cycles(*[load(12800), barrier(MTE2)] * 4) == 4 * (100 + 90)
# A row costs the lines of GM that it touches.
assert [load_cycles(load(32, 400, pitch)) - 90 for pitch in (32, 128, 4096 // 2)] == [100, 400, 400]

# A few cores are limited by their own ports, and many by the chip. Then more blocks take more time.
chip_rate, size = 2950, 128 * 1000
alone, few, full, tenfold = (stats(load(size), blocks=blocks) for blocks in (1, 16, 72, 720))
assert alone["kernel_cycles"] == few["kernel_cycles"] < 1100
assert abs(72 * size / full["kernel_cycles"] / chip_rate - 1) < 0.05
assert tenfold["kernel_cycles"] == 10 * full["kernel_cycles"]
assert tenfold["pipe_cycles"]["MTE2"] == 10 * full["pipe_cycles"]["MTE2"]
for flags in (["--no-check", "--threads=3"], ["--seed=5"], []):
    assert stats(load(size), blocks=73, flags=flags)["kernel_cycles"] == full["kernel_cycles"] + alone["kernel_cycles"]

# The timeline ends when the kernel does.
done, trace = run_saving("trace", kernel(load(1280)), memory, blocks=200)
ends = [event["ts"] + event["dur"] for event in json.loads(trace)["traceEvents"] if event["ph"] == "X"]
assert max(ends) == done.stats["kernel_cycles"] > 2 * min(ends)


def mad(name, m, k, n, unit_flag=0):
    pointers = ", ".join(f"ptr addrspace({space}) null" for space in (5, 3, 4))
    return f"call void @llvm.hivm.{name}({pointers}, i64 {m | k << 12 | n << 24 | unit_flag << 55})"


def cube_cycles(*lines):
    return stats(*lines, core="aic")["pipe_cycles"]["M"]


# A cycle adds this many products to each of 16 x 16 results.
tf32 = f"call void @llvm.hivm.SET.CTRL(i64 {1 << 46})"
for name, setting, depth in [
    ("MAD.f162f32.c310", "", 16),
    ("MAD.s8.c310", "", 32),
    ("MMAD.MX.e4m3e4m3", "", 32),
    ("MAD.f322f32.c310", "", 1),
    ("MAD.f322f32.c310", tf32, 8),
]:
    one = mad(name, 64, 128, 64)
    assert cube_cycles(setting, one, one) - cube_cycles(setting, one) == 16 * 128 // depth, (name, setting)
# Extents count in whole fractals.
half = "MAD.f162f32.c310"
assert cube_cycles(mad(half, 17, 17, 17)) == cube_cycles(mad(half, 32, 32, 32)) > cube_cycles(mad(half, 16, 32, 32))
small = mad(half, 16, 16, 16)
assert cube_cycles(*[small, barrier(M)] * 10) == 10 * cube_cycles(small) > 4 * cube_cycles(*[small] * 10)


def store(unit_flag):
    operands = f"{GM} %gm, ptr addrspace(5) null, i64 {64 << 4 | 64 << 16 | 64 << 32}, i64 {64 | unit_flag << 32}"
    return f"call void @llvm.hivm.FIX.L0C.TO.OUT.f32.EXT({operands})"


# Through unit flags a store follows a product closely, but cannot overtake it.
slow = mad("MAD.f322f32.c310", 64, 128, 64, unit_flag=3)
product, copy, both = (stats(*lines, core="aic")["kernel_cycles"] for lines in ([slow], [store(0)], [slow, store(3)]))
assert product < both < product + copy - 100, (product, copy, both)
