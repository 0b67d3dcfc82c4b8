"""How long pto-sim takes, as a whole process: small kernels against a start of llvm-as-19, a large one against NumPy.

Each figure is a median of wall-clock times, taken in turn with those of its yardstick.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import ml_dtypes
import numpy as np
from compile_time import CASES, EXAMPLES
from numpy.typing import NDArray

YARDSTICK = ["llvm-as-19", "--version"]
SIZE, BLOCKS = 4096, 64

# It runs in a process of its own, as a child's peak memory counts that of its parent.
NUMPY_SOFTMAX = f"""
import os, time
import numpy as np

if not os.path.exists("x.npy"):
    np.save("x.npy", np.random.default_rng(1).standard_normal(({SIZE}, {SIZE}), np.float32))
x = np.load("x.npy")
start = time.perf_counter()
y = x - x.max(axis=1, keepdims=True)
np.exp(y, out=y)
y /= y.sum(axis=1, keepdims=True)
print(time.perf_counter() - start)
if not os.path.exists("y.npy"):
    np.save("y.npy", y)
"""


@dataclass
class Case:
    name: str
    source: Path
    ir: Path
    flags: list[str]


def measure(command: list[str], folder: Path | None = None) -> tuple[float, float]:
    """Milliseconds, and the peak megabytes."""
    start = time.perf_counter()
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    elapsed = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    # With findings, a kernel has still run to its end.
    if child.returncode not in (0, 2):
        raise subprocess.CalledProcessError(child.returncode, command)
    return 1000 * elapsed, usage.ru_maxrss / 1024


def buffer_flags(folder: Path, name: str, array: NDArray[np.generic]) -> list[str]:
    array.tofile(folder / name)
    return [f"--buffer={name}={folder / name}", f"--save={name}={folder / name}.out"]


def example_cases(folder: Path) -> Iterator[Case]:
    gate = folder / "topk_gate.pto"
    gate.write_bytes(subprocess.check_output([sys.executable, EXAMPLES / "topk_gate.py", "--emit", "--tokens=4"]))
    rng = np.random.default_rng(1)

    def values(count: int, dtype: type[np.generic] = np.float32) -> NDArray[np.generic]:
        return rng.standard_normal(count).astype(dtype)

    f16, bf16 = np.float16, ml_dtypes.bfloat16
    launches: dict[Path, list[NDArray[np.generic] | int]] = {
        EXAMPLES / "attention.pto": [values(4096, f16), values(8192, f16), values(8192, f16), values(4096), 128],
        EXAMPLES / "gemm.pto": [values(16384, f16), values(16384, f16), values(16384), 128, 128, 128],
        EXAMPLES / "quantize-fp8.pto": [values(8192, bf16), values(8192, np.uint8), values(256)],
        EXAMPLES / "rms-norm.pto": [values(8192, bf16), values(512, bf16), values(8192, bf16)],
        EXAMPLES / "softmax.pto": [values(6144), values(6144), 384],
        gate: [values(4 * 384), values(4 * 9, np.int32)],
    }
    for source, arguments in launches.items():
        ir, flags = folder / f"{source.stem}.ll", []
        subprocess.run(["ptoas", source, "--emit-vpto-llvm-ir", "-o", ir], check=True)
        for index, argument in enumerate(arguments):
            if isinstance(argument, int):
                flags.append(f"--arg={argument}")
            else:
                flags += [*buffer_flags(folder, f"b{index}", argument), f"--arg=b{index}"]
        yield Case(source.stem, source, ir, flags)


def conformance_cases(cases: Path, folder: Path) -> Iterator[Case]:
    """The first launch of each case that has a reference."""
    for ir in sorted(cases.rglob("reference.ll")):
        spec, data = json.loads(ir.with_name("case.json").read_text()), np.load(ir.with_name("data.npz"))
        launch = spec["launches"][0]
        flags = [f"--kernel={launch['kernel']}", f"--blocks={launch['blocks']}"]
        for name, size in spec["buffers"].items():
            flags += buffer_flags(folder, name, data[name] if name in data else np.zeros(size, np.uint8))
        flags += [f"--arg={each.get('buffer', each.get('scalar'))}" for each in launch["args"]]
        yield Case(f"{ir.parent.parent.name}/{ir.parent.name}", ir.with_name("kernel.pto"), ir, flags)


def time_case(case: Case, repeats: int) -> list[float]:
    """From IR, from .pto, and the yardstick."""
    commands = [["pto-sim", str(case.ir), *case.flags], ["pto-sim", str(case.source), *case.flags], YARDSTICK]
    rounds = [[measure(command)[0] for command in commands] for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def print_cases(title: str, times: dict[str, list[float]], shown: list[str]) -> None:
    median = [statistics.median(column) for column in zip(*times.values(), strict=True)]
    print(f"\n| {title} | From IR, ms | Yardsticks | From `.pto`, ms | Yardsticks |\n|---|--:|--:|--:|--:|")
    rows = [(f"`{name}`", times[name]) for name in dict.fromkeys(shown)]
    for name, (ir, source, yardstick) in [*rows, (f"Median of {len(times)}", median)]:
        print(f"| {name} | {ir:.1f} | {ir / yardstick:.2f} | {source:.1f} | {source / yardstick:.2f} |")
    print(f"| The yardstick, `{' '.join(YARDSTICK)}` | {median[2]:.1f} | 1.00 | | |")


def time_softmax(folder: Path, repeats: int) -> None:
    def numpy_milliseconds() -> float:
        return 1000 * float(subprocess.check_output([sys.executable, "-c", NUMPY_SOFTMAX], cwd=folder))

    command = ["pto-sim", str(EXAMPLES / "softmax-wide.pto"), f"--blocks={BLOCKS}", "--buffer=x=x.npy"]
    command += [f"--buffer=y=zeros:{4 * SIZE * SIZE}", "--arg=x", "--arg=y", f"--arg={SIZE}", f"--arg={SIZE}"]
    modes = {
        "Unchecked, one thread": ["--no-check", "--threads=1"],
        f"Unchecked, {os.cpu_count()} threads": ["--no-check"],
        "Checked, one thread": ["--threads=1"],
        f"Checked, {os.cpu_count()} threads": [],
        "Checked, with `--stats`": ["--stats=stats.json"],
    }
    numpy_milliseconds()
    for flags in modes.values():
        subprocess.run([*command, *flags, "--expect=y=y.npy", "--rtol=1e-5"], cwd=folder, check=True)

    numpy_times = []
    results: dict[str, list[tuple[float, float]]] = {name: [] for name in modes}
    for _ in range(repeats):
        numpy_times.append(numpy_milliseconds())
        for name, flags in modes.items():
            results[name].append(measure([*command, *flags], folder))
    baseline = statistics.median(numpy_times)
    times = {name: statistics.median(run[0] for run in runs) for name, runs in results.items()}
    unchecked = next(iter(times.values()))

    print(f"| {SIZE} x {SIZE} f32 softmax, {8 * SIZE * SIZE >> 20} MB of buffers", end="")
    print(" | ms | Times NumPy's | Times one unchecked thread's | Peak, MB |\n|---|--:|--:|--:|--:|")
    print(f"| NumPy, the arithmetic alone, in place | {baseline:.0f} | 1.00 | | |")
    for name, taken in times.items():
        peak = max(run[1] for run in results[name])
        print(f"| {name} | {taken:.0f} | {taken / baseline:.2f} | {taken / unchecked:.2f} | {peak:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    found = CASES if CASES.is_dir() else None
    parser.add_argument("cases", nargs="?", type=Path, default=found, help="a folder of conformance cases")
    cases = parser.parse_args().cases
    if cases and not any(cases.rglob("reference.ll")):
        parser.error(f"there is no case with a reference.ll below {cases}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        time_softmax(folder, 11)
        times = {case.name: time_case(case, 21) for case in example_cases(folder)}
        print_cases("Example, checked", times, list(times))
        if cases:
            times = {case.name: time_case(case, 3) for case in conformance_cases(cases, folder)}
            slowest = max(times, key=lambda name: times[name][0])
            print_cases("Case, checked", times, [*(name for name in times if name.startswith("seed/")), slowest])


if __name__ == "__main__":
    main()
