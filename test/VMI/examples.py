# RUN: %python %s %examples
"""The VMI examples, against NumPy."""

import sys
from pathlib import Path

import numpy as np
from runtest import TYPES, check, rng, run

examples, blocks, bf16 = Path(sys.argv[1]), 3, TYPES["bf16"]

for columns in (1, 100, 384):
    x = (30 * rng.standard_normal((16 * blocks, 384))).astype(np.float32)
    y, want = np.ones_like(x), np.zeros(x.shape)
    run(examples / "softmax.pto", x, y, columns, blocks=blocks)
    exp = np.exp(x[:, :columns].astype(float))
    want[:, :columns] = exp / exp.sum(1, keepdims=True)
    check(y, want, f"softmax of {columns} columns", rtol=1e-5, atol=1e-30)

x, weight = rng.standard_normal((16 * blocks, 512)).astype(bf16), rng.standard_normal(512).astype(bf16)
y, exact = np.zeros_like(x), x.astype(float)
run(examples / "rms-norm.pto", x, weight, y, blocks=blocks)
want = exact / np.sqrt((exact * exact).mean(1, keepdims=True) + 1e-6) * weight.astype(float)
check(y, want, "RMSNorm", rtol=2**-8)

x = (rng.standard_normal((256 * blocks, 32)) * 10.0 ** rng.integers(-3, 4, (256 * blocks, 1))).astype(bf16)
x[5] = 0
q, scale = np.zeros(x.shape, TYPES["f8E4M3FN"]), np.zeros((len(x), 1), np.float32)
run(examples / "quantize-fp8.pto", x, q, scale, blocks=blocks)
want = np.maximum(np.abs(x.astype(np.float32)).max(1, keepdims=True), np.float32(1e-4)) / np.float32(448)
check(scale, want, "scales")
check(q, (x.astype(np.float32) / want).astype(q.dtype), "quantised values")
