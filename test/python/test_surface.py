"""Functions are generated from the ops' records, so a change to a record can take one away unnoticed."""

import re
from pathlib import Path

from ptodsl import pto

# `with` blocks, operators and other functions make these.
SPELT_OTHERWISE = re.compile(
    r"assert|section\..*|strict_vecscope|struct_.et|extract_lane|undef|.*_dyn|sync\..*|pldi|inttoptr"
    r"|vmi\.(plt|create_group_mask|constant_mask)"
    r"|multi_tile_get|tensor_view_addr|tile_buf_addr|t(alloc_to|pop_from)_ai.|initialize_l2.*_pipe|declare_.*"
    r"|cmo\..*|fence\..*|.*async.*"
)
MADE_BY_THE_COMPILER = re.compile(
    r"opaque|debug_ptr|pmu_base|.*_space|bind_tile|tile_storage|tsend|tclaim|textract_scales|ring_.*"
)
ONLY_IN_TEXT = re.compile(
    r"fusion_region|yield|(local|eventid)_array_.et"
    r"|vmi\.(constant|fma|cmp.|resize|shuffle|channel_.*|active_prefix_index|compress.*|masked_load|expand_load|gather|scatter)"
)


def test_every_op_of_the_reference_has_a_function():
    reference = (Path(__file__).parents[2] / "docs/reference/ops.md").read_text()
    ops = set(re.findall(r"(?m)^\| `pto\.([\w.]+)`", reference))
    functions = {*vars(pto), *(f"vmi.{name}" for name in vars(pto.vmi)), *(f"t{name}" for name in vars(pto.tile))}
    assert {"vadd", "vmi.vadd"} <= ops
    missing = {op for op in ops - functions if op.replace(".", "_") not in functions}
    exempt = SPELT_OTHERWISE, MADE_BY_THE_COMPILER, ONLY_IN_TEXT
    assert [op for op in missing if not any(pattern.fullmatch(op) for pattern in exempt)] == []
