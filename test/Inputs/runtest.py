"""Runs kernels in pto-sim on NumPy arrays. A run test is a Python file that starts with `# RUN: %python %s`."""

import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import ml_dtypes
import numpy as np

TYPES = {
    name: np.dtype(dtype)
    for name, dtype in {
        **{f"si{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
        **{f"ui{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
        "f16": np.float16,
        "bf16": ml_dtypes.bfloat16,
        "f32": np.float32,
        "f8E4M3FN": ml_dtypes.float8_e4m3fn,
        "f8E5M2": ml_dtypes.float8_e5m2,
    }.items()
}
INTEGERS = ["si8", "ui8", "si16", "ui16", "si32", "ui32"]
FLOATS = ["f16", "bf16", "f32"]

rng = np.random.default_rng(1)
np.seterr(all="ignore")


def sample(element, count=None, special=True):
    """Random values, by default a register of them; `special` mixes in the ends of the range, zeros and NaN."""
    dtype = TYPES[element]
    count = count or 256 // dtype.itemsize
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        values, edges = rng.integers(info.min, info.max, count, dtype, endpoint=True), [info.min, info.max, 0, 1]
    else:
        info = ml_dtypes.finfo(dtype)
        values = (4 * rng.standard_normal(count)).astype(dtype)
        edges = [info.min, info.max, info.smallest_subnormal, 0.0, -0.0, np.inf, -np.inf, np.nan]
    if special:
        values[rng.choice(count, 2 * len(edges), replace=False)] = np.array(2 * edges, dtype)
    return values


def maximum(a, b):
    """As numpy.maximum, which leaves open that +0 is above -0."""
    return np.where((a == b) & np.signbit(a), b, np.where(a == b, a, np.maximum(a, b)))


def minimum(a, b):
    return np.where((a == b) & ~np.signbit(a), b, np.where(a == b, a, np.minimum(a, b)))


def check(got, want, label="", rtol=0.0, atol=0.0):
    """Without a tolerance the bits must match, except that any NaN matches any other."""
    want = np.broadcast_to(want, got.shape)
    if got.dtype.kind in "iub":
        right = got == want
    else:
        a, b = got.astype(np.float64), want.astype(np.float64)
        right = np.isclose(a, b, rtol, atol, equal_nan=True)
        if not rtol and not atol:
            right &= np.isnan(a) | (np.signbit(a) == np.signbit(b))
    wrong = np.flatnonzero(~right)
    shown = "".join(f"\n  [{at}] is {got.flat[at]}, not {want.flat[at]}" for at in wrong[:5])
    assert not len(wrong), f"{label}: {len(wrong)} of {got.size} are wrong{shown}"


def declare_intrinsics(module):
    """Adds the declarations that IR written for a test leaves out."""
    declarations = {}
    for result, name, operands in re.findall(r"call (.+?) @(llvm\.hivm\.[\w.]+)\((.*)\)", module):
        operands = re.sub(r"> <[^>]*>", "> constant", operands)
        types = re.findall(r"(?:^|, )(ptr addrspace\(\d\)|<.+?>|\w+)", operands)
        if not re.search(rf"declare .*@{name}\(", module):
            declarations[name] = f"declare {result} @{name}({', '.join(types)})\n"
    return module + "\n" + "".join(declarations.values())


@dataclass
class Run:
    stdout: str
    stderr: str
    stats: dict


def run(kernel, *arguments, blocks=1, flags=(), findings=(), failure=None):
    """Runs `kernel` (a Path, .pto text or HIVM IR text) and updates the arrays among `arguments` in place.

    It must report just the kinds of finding in `findings`, and end early only with the kind `failure`.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folder, path = Path(scratch), kernel
        if isinstance(kernel, str):
            is_ir = re.search(r"(?m)^\s*define ", kernel)
            path = folder / ("kernel.ll" if is_ir else "kernel.pto")
            modules = filter(None, re.split(r"(?m)^(?=; ModuleID)", kernel))
            path.write_text("".join(map(declare_intrinsics, modules)) if is_ir else kernel)
        command = ["pto-sim", path, f"--blocks={blocks}", f"--stats={folder / 'stats'}", *flags]
        arrays = {}
        for index, argument in enumerate(arguments):
            if isinstance(argument, np.ndarray):
                name = arrays.setdefault(id(argument), (f"arg{index}", argument))[0]
            command.append(f"--arg={name if isinstance(argument, np.ndarray) else argument}")
        for name, array in arrays.values():
            (folder / name).write_bytes(array.tobytes())
            command += [f"--buffer={name}={folder / name}", f"--save={name}={folder / name}"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        kinds = set(re.findall(r"(?m)error: .* \[([\w-]+)\]$", done.stderr))
        expected = (1, {*findings, failure}) if failure else (2 if findings else 0, set(findings))
        assert (done.returncode, kinds) == expected, f"exit {done.returncode}, expected {expected}:\n{done.stderr}"
        if failure:
            return Run(done.stdout, done.stderr, {})
        for name, array in arrays.values():
            array[...] = np.frombuffer((folder / name).read_bytes(), array.dtype).reshape(array.shape)
        return Run(done.stdout, done.stderr, json.loads((folder / "stats").read_text()))
