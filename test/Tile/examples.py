# RUN: %python %s %examples
"""The tile-level softmax and RMS norm, against NumPy."""

import sys
from pathlib import Path

import numpy as np
from runtest import TYPES, check, rng, run

for rows, columns in (1, 1), (100, 130), (64, 384):
    x = (30 * rng.standard_normal((rows, columns))).astype(np.float32)
    y, exp = np.zeros_like(x), np.exp(x.astype(float))
    run(Path(sys.argv[1], "tile-softmax.pto"), x, y, rows, columns, blocks=2)
    check(y, exp / exp.sum(1, keepdims=True), f"{rows} x {columns}", rtol=1e-5, atol=1e-30)

x, weight = (rng.standard_normal(shape).astype(TYPES["bf16"]) for shape in ((48, 512), 512))
y, wide = np.zeros_like(x), x.astype(float)
run(Path(sys.argv[1], "tile-rms-norm.pto"), x, weight, y, blocks=3)
want = wide / np.sqrt((wide * wide).mean(1, keepdims=True) + 1e-6) * weight.astype(float)
check(y.astype(float), want, "RMS norm", rtol=2**-8)
