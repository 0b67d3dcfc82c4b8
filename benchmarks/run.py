"""Runs every benchmark in this folder, and prints their Markdown tables. Use the Python that has ptoas installed."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve()
BENCHMARKS = ["compile_time", "tiles", "tile_code", "generated_code", "simulator", "gemm", "device_times", "python_api"]


def main() -> None:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for name in BENCHMARKS:
        print(f"\n## {name}\n", flush=True)
        subprocess.run([sys.executable, HERE.with_name(f"{name}.py")], env=os.environ | {"PATH": path}, check=True)


if __name__ == "__main__":
    main()
