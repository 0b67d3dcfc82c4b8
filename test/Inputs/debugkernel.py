"""Small kernels that print or count, and readers for what pto-sim makes of them."""

import csv
import re
import tempfile
from pathlib import Path

import numpy as np
from runtest import run


def kernel(body, parameters="", kind="vector"):
    """`body` is on line 3, and may use #N for an index constant and #N:TYPE for another."""
    constants = {}

    def name(match):
        key = (match[1], match[2] or "index")
        return constants.setdefault(key, f"%constant{len(constants)}")

    body = re.sub(r"#(-?\d+)(?::(\w+))?", name, body)
    made = " ".join(f"{value} = arith.constant {number} : {type}" for (number, type), value in constants.items())
    kind = f", pto.kernel_kind = #pto.kernel_kind<{kind}>" if kind else ""
    return (
        f'module attributes {{pto.target_arch = "a5"{kind}}} {{\n'
        f"func.func @kernel({parameters}) attributes {{pto.kernel}} {{ {made}\n{body}\nreturn\n}}\n}}\n"
    )


def on_both_cores(body, parameters=""):
    return kernel(f"pto.section.cube {{ {body} }}\npto.section.vector {{ {body} }}", parameters, kind=None)


def run_saving(flag, source, *arguments, flags=(), **options):
    """The run, and the bytes of the file that `flag` names."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "saved"
        return run(source, *arguments, flags=[f"--{flag}={path}", *flags], **options), path.read_bytes()


def read_csv(text):
    return [{name: int(cell, 0) for name, cell in row.items()} for row in csv.DictReader(text.decode().splitlines())]


def pmu_rows(source, *arguments, **options):
    return read_csv(run_saving("pmu", source, *arguments, **options)[1])


def dumps(text):
    """The id, element type and values of each dump, in order."""
    found = []
    for id, count, type, rows in re.findall(r"(?m)^.*: dump (\d+): (\d+) x (\w+) .*\n((?:  \[.*\n)*)", text):
        words = re.sub(r"\[\d+\]", "", rows).split()
        assert len(words) == int(count), text
        found.append((int(id), type, np.array(words, np.float32) if "f" in type or "e" in type else [*map(int, words)]))
    return found
