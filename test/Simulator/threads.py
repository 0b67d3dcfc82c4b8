# RUN: %python %s %examples
"""Blocks on any number of host threads give the bytes, counts and findings that they give one after another."""

import sys
from pathlib import Path

import numpy as np
from runtest import check, rng, run

SOFTMAX = Path(sys.argv[1], "softmax-wide.pto")
MODES = [[], *(["--no-check", f"--threads={threads}"] for threads in (1, 2, 5, 0))]

for rows, columns, blocks in [(200, 1024, 23), (3, 16384, 8), (70, 64, 70)]:
    x = 4 * rng.standard_normal((rows, columns), np.float32)
    exp = np.exp(x.astype(float) - x.max(axis=1, keepdims=True))
    outcomes = []
    for flags in MODES:
        y = np.zeros_like(x)
        stats = run(SOFTMAX, x, y, rows, columns, blocks=blocks, flags=flags).stats
        check(y, exp / exp.sum(axis=1, keepdims=True), flags, rtol=1e-5)
        outcomes.append((y.tobytes(), stats))
    assert all(each == outcomes[0] for each in outcomes)

# Every block but the first few writes outside the buffer. The finding names the lowest, and counts them all.
x = np.ones((40, 64), np.float32)
reports = {
    run(SOFTMAX, x, x[:5].copy(), 40, 64, blocks=40, flags=flags, findings=["out-of-bounds"]).stderr for flags in MODES
}
assert len(reports) == 1 and "block 5, vector core 0; 35 times" in min(reports), reports

# Rounding makes a float sum depend on its order, which is that of the blocks. The first block is the slowest.
SUM = """define void @sum_mix_aiv(ptr addrspace(1) %terms, ptr addrspace(1) %total) {
entry:
  %block = call i64 @llvm.hivm.GET.BLOCK.IDX()
  %first = icmp eq i64 %block, 0
  %delay = select i1 %first, i32 300000, i32 1
  br label %idle
idle:
  %count = phi i32 [0, %entry], [%next, %idle]
  %next = add i32 %count, 1
  %more = icmp ult i32 %next, %delay
  br i1 %more, label %idle, label %add
add:
  %term = getelementptr [8 x float], ptr addrspace(1) %terms, i64 %block
  call void @llvm.hivm.MOV.OUT.TO.UB.ALIGN.V2.f32.DV(ptr addrspace(6) null, ptr addrspace(1) %term, i64 BURST, i64 0)
  call void @llvm.hivm.BARRIER(i64 6)
  call void @llvm.hivm.SET.CTRL(i64 64)
  call void @llvm.hivm.MOV.UB.TO.OUT.ALIGN.V2.DV(ptr addrspace(1) %total, ptr addrspace(6) null, i64 BURST, i64 0)
  ret void
}""".replace("BURST", str(1 << 4 | 32 << 25))
terms = (rng.standard_normal((64, 8)) * 10.0 ** rng.integers(-3, 4, (64, 8))).astype(np.float32)
for flags in MODES:
    total = np.zeros(8, np.float32)
    run(SUM, terms, total, blocks=len(terms), flags=flags)
    check(total, terms.cumsum(axis=0, dtype=np.float32)[-1], flags)
