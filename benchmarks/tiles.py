"""Tile-level kernels: how planning and synchronisation grow, compile time, and how many flags are needless."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from compile_time import CASES, EXAMPLES, compile_command, measure

sys.path.append(str(EXAMPLES.parent / "test/Inputs"))
from tilekernel import add, allocate, kernel, load, store
from tileprograms import random_program

STAGES = ("PlanMemory", "InsertSync")
FLAG = re.compile(r"( *)pto\.(set|wait)_flag(_dyn)?\[(\S+, \S+), ([^\]]*)\]")


def long_kernel(ops: int) -> str:
    """Loops of ten groups, each of which loads two new tiles, adds them and stores the sum."""
    groups = [
        allocate(f"a{index}", f"b{index}", f"sum{index}")
        + load(f"a{index}", 8 * index)
        + load(f"b{index}", "%i")
        + add(f"a{index}", f"b{index}", f"sum{index}")
        + store(f"sum{index}", 8 * index)
        for index in range(ops // 4)
    ]
    loops = ("".join(groups[first : first + 10]) for first in range(0, len(groups), 10))
    return str(kernel("".join(f"scf.for %i = %c0 to %n step %c1 {{ {body} }}\n" for body in loops), 2 * ops))


def stage_milliseconds(source: Path) -> float:
    done = subprocess.run([*compile_command(source), "--mlir-timing"], capture_output=True, text=True, check=True)
    return 1000 * sum(
        float(seconds) for name in STAGES for seconds in re.findall(rf"([\d.]+) \(.*\)\s+{name}", done.stderr)
    )


def growth(scratch: Path) -> None:
    print("| Tile ops | Planning and synchronising, ms | Whole compile, ms |\n|--:|--:|--:|")
    for ops in 2000, 20_000:
        source = scratch / "long.pto"
        source.write_text(long_kernel(ops))
        stages = statistics.median(stage_milliseconds(source) for _ in range(5))
        print(f"| {ops:,} | {stages:.0f} | {measure(compile_command(source), 3)[0]:.0f} |")


def model_cases() -> None:
    yardstick = measure(["llvm-as-19", os.devnull, "-o", os.devnull], 41)[0]
    cases = {
        case.with_name("kernel.pto"): json.loads(case.read_text())["flags"] for case in CASES.glob("model/*/case.json")
    }
    for output, flag in [("HIVM IR", "--emit-vpto-llvm-ir"), ("C++", "--pto-backend=emitc")] if cases else []:
        commands = [["ptoas", str(source), flag, "-o", os.devnull, *flags] for source, flags in cases.items()]
        times = [measure(command, 5)[0] / yardstick for command in commands]
        print(f"\nModel cases to {output}: {statistics.median(times):.2f} yardsticks, and {max(times):.1f} at most.")


def added_flags(lines: list[str]) -> list[list[int]]:
    """The lines of each flag: a set and a wait, with those around the loop if it goes round one."""
    groups: list[list[int]] = []
    opened: dict[tuple[str, str], list[tuple[int, int, str]]] = defaultdict(list)
    for number, line in enumerate(lines):
        if (flag := FLAG.match(line)) and not flag[3]:
            parts = opened[flag[4], flag[5]]
            parts.append((number, len(flag[1]), flag[2]))
            if flag[2] == "wait" and parts[0][1] == len(flag[1]):
                groups.append([part[0] for part in opened.pop((flag[4], flag[5]))])
    # A flag whose ids take turns is set and awaited with run-time ids in its loop, so it cannot be cut out like this.
    turning = {flag[4] for flag in map(FLAG.match, lines) if flag and flag[3]}
    return [
        group
        for group in groups
        if len(group) > 2
        or not any(pipes in lines[group[0]] and "scf.for" in "".join(lines[slice(*group)]) for pipes in turning)
    ]


def has_finding(text: str, arguments: list[Any], scratch: Path) -> bool:
    flags = []
    names: dict[int, str] = {}
    for argument in arguments:
        if not isinstance(argument, int) and id(argument) not in names:
            names[id(argument)] = f"b{len(names)}"
            flags.append(f"--buffer={names[id(argument)]}=zeros:{argument.nbytes}")
        flags.append(f"--arg={names.get(id(argument), argument)}")
    (scratch / "cut.pto").write_text(text)
    return subprocess.run(["pto-sim", scratch / "cut.pto", "-O0", *flags], capture_output=True).returncode != 0


def needless_flags(programs: int, scratch: Path) -> None:
    """Deletes each added flag in turn, and runs the rest with other trip counts and with overlapping tensors."""
    counts: dict[bool, list[bool]] = {False: [], True: []}
    for seed in range(programs):
        program = random_program(seed)
        command = ["ptoas", "--emit-vpto", *program.flags]
        lines = subprocess.run(
            command, input=program.text, capture_output=True, text=True, check=True
        ).stdout.splitlines()
        tensors = program.tensors()
        same = [[tensors[0]] * len(tensors)] if program.kind == "vector" else [[*tensors[:2], tensors[0]]]
        launches = [[*each, n, m, 3] for each in (tensors, *same) for n in (4, 0, 1, 2, 3) for m in (4, 0, 1, 2)]
        for group in added_flags(lines):
            text = "\n".join(line for number, line in enumerate(lines) if number not in group)
            is_guarded = "scf.if" in lines[group[0] - 1] and lines[group[0] + 2].strip() == "}"
            counts[is_guarded].append(not any(has_finding(text, launch, scratch) for launch in launches))
    for is_guarded, kind in (False, "that always run"), (True, "that run only if arguments overlap"):
        needless, tried = sum(counts[is_guarded]), len(counts[is_guarded])
        print(f"\nOf {tried:,} flags {kind}, {needless} ({needless / tried:.1%}) can be deleted with no finding.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=15)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        growth(Path(scratch))
        model_cases()
        needless_flags(options.programs, Path(scratch))


if __name__ == "__main__":
    main()
