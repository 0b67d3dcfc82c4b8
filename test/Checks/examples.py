# RUN: %python %s %examples
"""Each example runs without a finding, and has one as soon as any of its flag pairs or barriers is deleted."""

import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from runtest import TYPES, rng

# The numbers that each kernel takes, large enough for its loops to come round again.
NUMBERS = {
    "attention": [192],
    "gemm": [129, 300, 300],
    "simt-rms-norm": [3],
    "softmax": [200],
    "softmax-wide": [16, 4096],
    "tile-gemm": [129, 300, 300],
    "tile-softmax": [100, 200],
}


def deletions(lines):
    """The line numbers of each barrier, of each flag that is set and at once awaited, and of each other signal."""
    groups = defaultdict(list)
    for number, line in enumerate(lines):
        before, after = lines[number - 1], "".join(lines[number + 1 : number + 2])
        if re.match(r"pto\.(barrier|pipe_barrier|mem_bar|syncthreads|dcci)", line):
            # The end of a kernel waits for all its pipes anyway.
            if after != "return":
                groups[number].append(number)
        elif line.startswith("pto.set_flag") and after == line.replace("set_", "wait_"):
            groups[number] += [number, number + 1]
        elif pipes := re.match(r'pto\.(?:set|wait)_flag\w*\[("\w+", "\w+")', line):
            if before != line.replace("wait_", "set_") or before == line:
                groups[pipes[1]].append(number)
        elif signal := re.match(r"pto\.(?:set|wait)_(intra|cross)_block <\w+>, (\d+)", line):
            groups[signal[1], int(signal[2]) % 16].append(number)
        elif lock := re.match(r'pto\.(?:get|rls)_buf\w* ("\w+", [%\w]+)', line):
            groups[lock[1]].append(number)
    return groups.values()


def as_written(example):
    """The compiler would put a deleted mem_bar back."""
    return ["--enable-vecscope-mem-bar=false"] if "pto.mem_bar" in example.read_text() else []


def launch_flags(example, folder):
    signature = re.search(r"func\.func @\w+\(([^)]*)\)\s*attributes \{pto\.kernel", example.read_text())[1]
    numbers, flags = iter(NUMBERS.get(example.stem, [])), []
    for name, kind in re.findall(r"%(\w+): (!pto\.ptr<[^,]+|!?\w+)", signature):
        if not kind.startswith("!"):
            number = next(numbers, None)
            assert number is not None, f"add the arguments of {example.name} to NUMBERS"
            flags.append(f"--arg={number}")
            continue
        element = kind.removeprefix("!pto.ptr<")
        np.resize(rng.standard_normal(4099).astype(TYPES.get(element, np.float32)), 1 << 18).tofile(folder / name)
        flags += [f"--buffer={name}={folder / name}", f"--arg={name}"]
    return flags


missed, tried = [], 0
with tempfile.TemporaryDirectory() as scratch:
    for example in sorted(Path(sys.argv[1]).glob("*.pto")):
        command = ["pto-sim", "-", *as_written(example), *launch_flags(example, Path(scratch))]
        lines = [line.split("//")[0].strip() for line in example.read_text().splitlines()]
        for deleted in [[], *deletions(lines)]:
            text = "\n".join("" if number in deleted else line for number, line in enumerate(lines))
            done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=120)
            if not deleted:
                assert done.returncode == 0, f"{example.name}:\n{done.stderr}"
            elif done.returncode != 2 or not re.search(r"\[(race|missing-dcci|stale-read)\]", done.stderr):
                missed.append(f"{example.name}:{deleted[0] + 1}: {lines[deleted[0]]} {done.stderr}")
            tried += bool(deleted)
assert not missed, "deleting these is not found:\n" + "\n".join(missed)
assert tried >= 20, tried
print(tried, "deletions were found")
