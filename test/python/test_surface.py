"""Functions are generated from the ops' records, so a change to a record can take one away unnoticed."""

import re
from pathlib import Path

from ptodsl import pto

# `with` blocks, operators and other functions make these.
SPELT_OTHERWISE = re.compile(
    r"assert|section\..*|strict_vecscope|struct_.et|extract_lane|undef|.*_dyn|sync\..*|pldi|inttoptr"
    r"|vmi\.(plt|create_group_mask|constant_mask)"
)
MADE_BY_THE_COMPILER = re.compile(r"opaque|debug_ptr|pmu_base|.*_space")


def test_every_op_of_the_reference_has_a_function():
    reference = (Path(__file__).parents[2] / "docs/ops.md").read_text()
    ops = set(re.findall(r"(?m)^\| `pto\.([\w.]+)`", reference))
    functions = {*vars(pto), *(f"vmi.{name}" for name in vars(pto.vmi))}
    assert {"vadd", "vmi.vadd"} <= ops
    assert [
        op for op in ops - functions if not SPELT_OTHERWISE.fullmatch(op) and not MADE_BY_THE_COMPILER.fullmatch(op)
    ] == []
