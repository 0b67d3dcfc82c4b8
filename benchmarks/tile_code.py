"""The estimated cycles of the tile-level examples, beside those of the examples that do the same by hand."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from compile_time import EXAMPLES

BUFFER_BYTES = 1 << 24
GEMM_SIDE = 1024


def stats_of(source: str, buffers: int, *numbers: int) -> Any:
    """No example's path depends on its data, so the buffers hold zeros."""
    flags = [flag for at in range(buffers) for flag in (f"--buffer=b{at}=zeros:{BUFFER_BYTES}", f"--arg=b{at}")]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "stats.json")
        command = ["pto-sim", "-", "--no-check", f"--stats={file}", *flags, *(f"--arg={each}" for each in numbers)]
        subprocess.run(command, input=source, text=True, check=True)
        return json.loads(file.read_text())


def example(name: str) -> str:
    return (EXAMPLES / f"{name}.pto").read_text()


def with_constant_columns(softmax: str) -> str:
    start = "attributes {pto.kernel} {"
    constant = f"{start} %columns = arith.constant 384 : index"
    return softmax.replace(", %columns: index", "").replace(start, constant)


def main() -> None:
    softmax, rms_norm = stats_of(example("softmax"), 2, 384), stats_of(example("rms-norm"), 3)
    print("| Kernel | Vector cycles in tiles | By hand | Kernel's cycles in tiles | By hand |\n|---|--:|--:|--:|--:|")
    for name, tiles, by_hand in [
        ("Softmax, 16 x 384", stats_of(with_constant_columns(example("tile-softmax")), 2, 16), softmax),
        ("The same, with a run-time width", stats_of(example("tile-softmax"), 2, 16, 384), softmax),
        ("RMS norm, 16 x 512", stats_of(example("tile-rms-norm"), 3), rms_norm),
    ]:
        cells = (f"{stats[key]:,}" for key in ("vector_cycles", "kernel_cycles") for stats in (tiles, by_hand))
        print(f"| {name} | {' | '.join(cells)} |")
    print()
    for name in "tile-gemm", "gemm":
        stats = stats_of(example(name), 3, *[GEMM_SIDE] * 3)
        busy = stats["pipe_cycles"]["M"] / stats["kernel_cycles"]
        print(
            f"`{name}.pto` at {GEMM_SIDE} cubed: {stats['kernel_cycles']:,} cycles, with the cube busy for {busy:.0%}."
        )


if __name__ == "__main__":
    main()
