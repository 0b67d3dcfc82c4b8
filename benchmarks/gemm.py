"""How long examples/gemm.pto takes to simulate, against NumPy's f32 product on one thread.

Both are medians of wall-clock times. The simulator's is that of its whole process, so it includes compiling the kernel
and reading the matrices.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KERNEL = Path(__file__).resolve().parent.parent / "examples/gemm.pto"
SIZE, BLOCKS, RUNS = 2048, 32, 7

PREPARE = f"""
import time
import numpy as np

a, b = np.random.default_rng(1).standard_normal((2, {SIZE}, {SIZE})).astype(np.float16)
np.save("a.npy", a)
np.save("b.npy", b)
a, b, times = a.astype(np.float32), b.astype(np.float32), []
for _ in range({RUNS}):
    start = time.perf_counter()
    c = a @ b
    times.append(time.perf_counter() - start)
np.save("c.npy", c)
print(np.median(times))
"""


def numpy_seconds(folder: str) -> float:
    """Also leaves the operands and the product in `folder`. BLAS reads its thread count only as it loads."""
    one_thread = {name: "1" for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")}
    return float(subprocess.check_output([sys.executable, "-c", PREPARE], cwd=folder, env=os.environ | one_thread))


def simulator_seconds(folder: str, *flags: str) -> float:
    command = ["pto-sim", str(KERNEL), f"--blocks={BLOCKS}", "--buffer=a=a.npy", "--buffer=b=b.npy"]
    command += [f"--buffer=c=zeros:{4 * SIZE * SIZE}", "--arg=a", "--arg=b", "--arg=c", *[f"--arg={SIZE}"] * 3]
    start = time.perf_counter()
    subprocess.run([*command, *flags], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        baseline = numpy_seconds(folder)
        simulator_seconds(folder, "--expect=c=c.npy", "--atol=0.01")
        print(f"| {SIZE} x {SIZE} x {SIZE} GEMM | ms | Times NumPy's |\n|---|---|---|")
        print(f"| NumPy, f32, one thread | {1000 * baseline:.0f} | 1.0 |")
        for flags in ([], ["--threads=1"], ["--no-check"]):
            seconds = statistics.median(simulator_seconds(folder, *flags) for _ in range(RUNS))
            print(f"| `{' '.join(['pto-sim', *flags])}`, f16 | {1000 * seconds:.0f} | {seconds / baseline:.1f} |")


if __name__ == "__main__":
    main()
