# RUN: %python %s %examples/simt-rms-norm.pto

import sys
from pathlib import Path

import numpy as np
from runtest import check, rng, run

x, weight = rng.standard_normal((11, 1024), np.float32), rng.standard_normal(1024, np.float32)
y = np.zeros_like(x)
run(Path(sys.argv[1]), x, weight, y, len(x), blocks=4)
wide = x.astype(np.float64)
check(y, wide / np.sqrt(np.mean(wide * wide, 1, keepdims=True) + 1e-6) * weight, "RMSNorm", rtol=1e-6)
