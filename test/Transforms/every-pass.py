# RUN: %python %s %tblgen
"""Every pass has a description in its record, and a test that runs it alone."""

import json
import re
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
# The optimiser's passes leave dead ops for this one, so their tests may run it afterwards.
CLEAN_UP = "pto-simplify"

listed = subprocess.check_output(["pto-opt", "--help"], text=True)
passes = set(re.findall(r"(?m)^\s+--(pto-[\w-]+)", re.search(r"(?s)Passes:(.*)Pass Pipelines:", listed)[1]))
assert CLEAN_UP in passes
# This one belongs to pto-opt, and only prints analyses.
passes.remove("pto-test-print")

described = set()
for file in (TESTS.parent / "include").rglob("Passes.td"):
    records = json.loads(subprocess.check_output([*sys.argv[1:], "--dump-json", file]))
    described |= {records[name]["argument"] for name in records["!instanceof"]["Pass"] if records[name]["description"]}

tested = set()
for file in TESTS.glob("*/*.pto"):
    for command in re.findall(r"RUN[:].*?\bpto-opt ([^|\n]*)", file.read_text()):
        first, *rest = re.findall(r"--(pto-[\w-]+)", command) or [None]
        if rest == [] or (rest == [CLEAN_UP] and file.parent.name == "Optimizer"):
            tested.add(first)

lacking = {"a description": sorted(passes - described), "a test that runs it alone": sorted(passes - tested)}
assert not any(lacking.values()), f"passes without {lacking}"
