# RUN: %python %s %S/Inputs/0.1.0
"""What release 0.1.0 wrote for its examples with --emit-vpto still compiles, and gives the right numbers."""

import sys
from pathlib import Path

import numpy as np
from runtest import check, rng, run

stored = Path(sys.argv[1])

scores, picks = rng.standard_normal((4, 384), np.float32), np.zeros((4, 9), np.int32)
run(stored / "topk-gate.pto", scores, picks, flags=["--model-faults"])
check(picks, np.argsort(-scores, axis=1)[:, :9], "top-k")

x, weight = rng.standard_normal((3, 1024), np.float32), rng.standard_normal(1024, np.float32)
y = np.zeros_like(x)
run(stored / "simt-rms-norm.pto", x, weight, y, len(x))
check(y, x / np.sqrt(np.mean(x.astype(float) ** 2, 1, keepdims=True) + 1e-6) * weight, "RMSNorm", rtol=1e-6)

x = rng.standard_normal((16, 4096), np.float32)
y, exp = np.zeros_like(x), np.exp(x.astype(float))
run(stored / "softmax-wide.pto", x, y, *x.shape)
check(y, exp / exp.sum(1, keepdims=True), "softmax", rtol=1e-5)

a, b = (rng.standard_normal(shape).astype(np.float16) for shape in ((129, 300), (300, 200)))
c = np.zeros((129, 200), np.float32)
run(stored / "gemm.pto", a, b, c, 129, 200, 300)
check(c, a.astype(float) @ b.astype(float), "GEMM", atol=1e-3)
