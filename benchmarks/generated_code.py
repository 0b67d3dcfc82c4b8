"""Vector instructions executed and estimated vector cycles: the examples at -O0 and by default.

It also runs two tokens of the top-k gate in both orders, and compares our code for each conformance case with the
case's reference.ll, if there are such cases.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from compile_time import CASES, EXAMPLES
from ptodsl import pto

sys.path.append(str(EXAMPLES))
from topk_gate import pick_experts

VECTOR_INSTRUCTION = re.compile(r"llvm\.hivm\.(v(?!ote)|p(?!rmt)|[cd]histv2|spr|mem\.bar)")
HAS_FINDINGS = 2

# How many buffers each takes, and then its numbers. No example's path depends on its data.
ARGUMENTS = {
    "attention.pto": (4, [256]),
    "quantize-fp8.pto": (3, []),
    "rms-norm.pto": (3, []),
    "softmax.pto": (2, [384]),
    "softmax-wide.pto": (2, [8, 4096]),
    "topk-gate.pto": (2, []),
}


@dataclass
class Cost:
    instructions: int = 0
    cycles: int = 0

    def add_run(self, kernel: Path, flags: list[str], scratch: Path) -> "Cost":
        file = scratch / "stats.json"
        done = subprocess.run(["pto-sim", kernel, f"--stats={file}", *flags], capture_output=True, text=True)
        if done.returncode not in (0, HAS_FINDINGS):
            raise SystemExit(f"{kernel}: {done.stderr}")
        stats = json.loads(file.read_text())
        self.instructions += sum(n for name, n in stats["intrinsics"].items() if VECTOR_INSTRUCTION.match(name))
        self.cycles += stats["vector_cycles"]
        return self


def compare_levels(name: str, kernel: Path, flags: list[str], scratch: Path) -> None:
    plain, tuned = (Cost().add_run(kernel, flags + level, scratch) for level in (["-O0"], []))
    print(f"| {name} | {plain.instructions:,} | {tuned.instructions:,} | {plain.cycles:,} | {tuned.cycles:,} |")


@pto.jit(kernel_kind="vector")
def two_tokens(*, interleaved: Annotated[bool, pto.const_expr]) -> None:
    experts, k = 384, 9
    scores = pto.castptr(0, pto.ptr(pto.f32, "ub"))
    picks = pto.castptr(2 * experts * 4, pto.ptr(pto.si32, "ub"))
    with pto.vecscope():
        if interleaved:
            pick_experts(scores, picks, 2, experts, k, experts)
        else:
            pick_experts(scores, picks, 1, experts, k, experts)
            pick_experts(scores + experts, picks + experts, 1, experts, k, experts)


def compare_examples(scratch: Path) -> None:
    print("| Example | Instructions, `-O0` | Default | Cycles, `-O0` | Default |\n|---|--:|--:|--:|--:|")
    for name, (buffers, numbers) in ARGUMENTS.items():
        flags = [f"--buffer=b{index}=zeros:{1 << 20}" for index in range(buffers)]
        flags += [f"--arg=b{index}" for index in range(buffers)] + [f"--arg={number}" for number in numbers]
        compare_levels(f"`{name}`", EXAMPLES / name, flags, scratch)
    for order, interleaved in ("one after the other", False), ("interleaved by hand (aabb)", True):
        kernel = scratch / "two-tokens.pto"
        kernel.write_text(two_tokens.compile(interleaved=interleaved).mlir_text())
        compare_levels(f"`topk_gate.py`, two tokens {order}", kernel, [], scratch)


def cost_of_case(folder: Path, kernel: str, scratch: Path) -> Cost:
    case, data = json.loads((folder / "case.json").read_text()), np.load(folder / "data.npz")
    buffers = []
    for name, size in case["buffers"].items():
        (data[name] if name in data else np.zeros(size, np.uint8)).tofile(scratch / name)
        buffers += [f"--buffer={name}={scratch / name}", f"--save={name}={scratch / name}"]
    cost = Cost()
    for launch in case["launches"]:
        flags = [f"--kernel={launch['kernel']}", f"--blocks={launch['blocks']}", *buffers]
        flags += [f"--arg={argument.get('buffer', argument.get('scalar'))}" for argument in launch["args"]]
        cost.add_run(folder / kernel, flags + (case["flags"] if kernel.endswith(".pto") else []), scratch)
    return cost


def compare_cases(group: Path, scratch: Path, list_each: bool) -> None:
    instructions, cycles = [], []
    for folder in sorted(reference.parent for reference in group.glob("*/reference.ll")):
        ours, theirs = (cost_of_case(folder, kernel, scratch) for kernel in ("kernel.pto", "reference.ll"))
        if not theirs.instructions or not theirs.cycles:
            continue
        instructions.append(max(ours.instructions, 1) / theirs.instructions)
        cycles.append(max(ours.cycles, 1) / theirs.cycles)
        if list_each:
            counts = f"{ours.instructions} / {theirs.instructions}", f"{ours.cycles} / {theirs.cycles}"
            print(f"| {folder.name} | 1 | {counts[0]} | {instructions[-1]:.3f} | {counts[1]} | {cycles[-1]:.3f} |")
    if not cycles:
        raise SystemExit(f"{group} holds no case with vector code and a reference.ll")
    figures = (f"{statistics.geometric_mean(ratios):.3f} | {max(ratios):.3f}" for ratios in (instructions, cycles))
    print(f"| `{group.name}` | {len(cycles)} | {' | '.join(figures)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    found = [group for group in (CASES / "vmi", CASES / "vector") if group.is_dir()]
    parser.add_argument("groups", nargs="*", type=Path, default=found, help="folders whose subfolders are cases")
    parser.add_argument("--each", action="store_true", help="give a row for each case too")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare_examples(Path(scratch))
        if options.groups:
            print("\n| Ours over the reference's | Cases | Instructions, geometric mean | Worst | Cycles | Worst |")
            print("|---|--:|--:|--:|--:|--:|")
        for group in options.groups:
            compare_cases(group, Path(scratch), options.each)


if __name__ == "__main__":
    main()
