"""Compiles and simulates random VMI programs, and compares their memory with an interpreter's."""

import argparse
import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from builder import TooLarge
from elements import Unspecified
from generator import Generator
from interpreter import interpret
from ir import kernel_text

MODES = {
    "best": ["--vmi-layouts=best"],
    "unoptimised": ["--vmi-layouts=best", "-O0"],
    "plain": ["--vmi-layouts=plain", "--vmi-poison-padding"],
    "random": ["--vmi-layouts=random", "--vmi-poison-padding"],
}
PROGRAMS_PER_KERNEL = 100
# A few programs keep more vectors live than the device has room for, and are rightly refused.
TOO_WIDE, TOO_WIDE_SHARE = "too wide", 0.03


def valid_programs(first_seed):
    """Each program with its seed and its answer. Seeds whose answer VMI leaves open are skipped."""
    for seed in itertools.count(first_seed):
        try:
            program = Generator(seed).program()
            yield seed, program, interpret(program)
        except (TooLarge, Unspecified):
            continue


def difference(program, expected, got):
    """The first difference in words, or None."""
    got = got.copy()
    for output in program.outputs:
        element, span = output.element, slice(output.start - program.origin, output.end - program.origin)
        want, have = expected[span].view(element.raw), got[span].view(element.raw)
        wrong = want != have
        if output.approximate:
            wrong &= ~np.isclose(element.decode(have), element.decode(want), 2.0 ** (3 - element.mantissa), 1e-6)
        if wrong.any():
            at = np.flatnonzero(wrong)[0]
            return f"{wrong.sum()} wrong behind {output.pointer.name}: [{at}] is {have[at]:#x}, not {want[at]:#x}"
        got[span] = expected[span]
    return None if np.array_equal(got, expected) else "an input was overwritten"


def check(cases, flags, folder):
    """Yields a report for each of `cases` that is refused or wrong, or TOO_WIDE."""
    kernel, ir, buffer = folder / "kernel.pto", folder / "kernel.ll", folder / "buffer.bin"
    kernel.write_text(kernel_text([program for _, program, _ in cases]))
    np.concatenate([program.memory for _, program, _ in cases]).tofile(buffer)
    for command in (
        ["ptoas", kernel, "--emit-vpto-llvm-ir", *flags, "-o", ir],
        ["pto-sim", ir, "--model-faults", f"--buffer=b={buffer}", f"--save=b={buffer}", "--arg=b", "--arg=1"],
    ):
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode == 0:
            continue
        if len(cases) == 1 and "overflows Bisheng's spill stack" in done.stderr:
            yield TOO_WIDE
            return
        parts = [cases[: len(cases) // 2], cases[len(cases) // 2 :]] if len(cases) > 1 else []
        reports = [report for part in parts for report in check(part, flags, folder)]
        yield from reports or [f"seed {cases[0][0]}: {command[0]} exited {done.returncode}: {done.stderr[:400]}"]
        return
    memories = np.split(np.fromfile(buffer, np.uint8), np.cumsum([len(expected) for _, _, expected in cases]))
    for (seed, program, expected), got in zip(cases, memories, strict=False):
        if report := difference(program, expected, got):
            yield f"seed {seed}: {report}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first program's seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--modes", nargs="+", choices=MODES, default=list(MODES))
    parser.add_argument("--flag", action="append", default=[], help="another flag for ptoas")
    parser.add_argument("--show", action="store_true", help="print the kernel instead of running it")
    options = parser.parse_args()
    cases = itertools.islice(valid_programs(options.seed), options.count)
    if options.show:
        print(kernel_text([program for _, program, _ in cases]))
        return 0

    failures = too_wide = 0
    with tempfile.TemporaryDirectory() as folder:
        while batch := list(itertools.islice(cases, PROGRAMS_PER_KERNEL)):
            for mode in options.modes:
                for report in check(batch, MODES[mode] + options.flag, Path(folder)):
                    if report == TOO_WIDE:
                        too_wide += 1
                        continue
                    print(f"{mode}, {report}", flush=True)
                    failures += 1
            last_seed = batch[-1][0]
    seeds = f"seeds {options.seed} to {last_seed}"
    print(f"{options.count} programs ({seeds}) in {len(options.modes)} modes: {failures} failed, {too_wide} too wide")
    return 1 if failures or too_wide > TOO_WIDE_SHARE * options.count * len(options.modes) else 0


sys.exit(main())
