# RUN: %python %s %examples
"""A profile and a trace of a .pto kernel name the lines on which its ops stand."""

import json
import re
import sys
from pathlib import Path

import numpy as np
from debugkernel import run_saving

path = Path(sys.argv[1]) / "softmax-wide.pto"
lines = ["", *path.read_text().splitlines()]
OPS = {"vector scope": "pto.vecscope", "wait": "pto.wait_flag", "MOV.OUT": "pto.mte_gm_ub", "MOV.UB.": "pto.mte_ub_gm"}

for flags in ([], ["-O0"]):
    x, y = np.ones((2, 256), np.float32), np.zeros((2, 256), np.float32)
    done, trace = run_saving("trace", path, x, y, 2, 256, flags=["--profile", *flags])
    (scope,) = re.findall(r":(\d+):\d+: bound by", done.stdout)
    assert "pto.vecscope" in lines[int(scope)], done.stdout
    rows = re.findall(r":(\d+): (vdiv|vcadd|vcmax)$", done.stdout, re.MULTILINE)
    assert rows and all(f"pto.{op}" in lines[int(line)] for line, op in rows), done.stdout

    shown = set()
    for event in json.loads(trace)["traceEvents"]:
        if event["ph"] == "X":
            (op,) = (op for name, op in OPS.items() if event["name"].startswith(name))
            assert op in lines[int(re.search(r"\.pto:(\d+)", event["args"]["source"])[1])], event
            shown.add(op)
    assert shown == set(OPS.values()), shown
