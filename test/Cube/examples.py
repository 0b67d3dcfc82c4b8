# RUN: %python %s %examples
"""The GEMM and attention examples against NumPy."""

import sys
from pathlib import Path

import numpy as np
from runtest import check, rng, run

examples = Path(sys.argv[1])


def normal(*shape):
    return rng.standard_normal(shape).astype(np.float16)


for m, n, k, blocks in [(256, 384, 384, 4), (129, 200, 300, 1), (1, 1, 1, 2)]:
    a, b, c = normal(m, k), normal(k, n), np.zeros((m, n), np.float32)
    for example in ("gemm.pto", "tile-gemm.pto"):
        c[...] = 0
        run(examples / example, a, b, c, m, n, k, blocks=blocks)
        check(c, a.astype(np.float64) @ b.astype(np.float64), f"{example}, {m} x {n} x {k}", atol=1e-3)

q, k, v = 3 * normal(128, 64), normal(192, 64), normal(192, 64)
scores = q.astype(np.float64) @ k.astype(np.float64).T / 8
weights = np.exp(scores - scores.max(axis=1, keepdims=True))
for seed in (0, 7):
    o = np.zeros((128, 64), np.float32)
    run(examples / "attention.pto", q, k, v, o, len(k), blocks=2, flags=[f"--seed={seed}"])
    check(o, weights / weights.sum(axis=1, keepdims=True) @ v, "attention", atol=2e-3)

# Without the wait for vector core 1's weights, the cube core reads L1 too early.
source = (examples / "attention.pto").read_text().replace("pto.wait_intra_block <PIPE_MTE1>, 17", "")
assert "of block 0, vector core 1" in run(source, q, k, v, o, 64, findings=["race", "flag-left-set"]).stderr
