"""The cube core's copies, whose arguments come in groups. docs/reference/cube.md has the layouts and units."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ptodsl._generated import ops
from ptodsl._ir.operation import group
from ptodsl._ir.trace import TraceError
from ptodsl._ir.types import PtrType
from ptodsl._ir.values import Operand, Value, adapt, expect, python_number

__all__ = [
    "mte_gm_l1_frac", "mte_l0c_gm", "mte_l0c_l1", "mte_l0c_ub", "mte_l1_l0a", "mte_l1_l0a_mx", "mte_l1_l0b",
    "mte_l1_l0b_mx",
]  # fmt: skip

_FIELDS = ("m_start", "k_start", "m_step", "k_step", "src_stride", "dst_stride")
_SCALE_FIELDS = ("x_start", "y_start", "x_step", "y_step", "src_stride", "dst_stride")


def mte_gm_l1_frac(
    source: Value,
    destination: Value,
    mode: str,
    *,
    shape: Sequence[Operand],
    src_layout: Sequence[Operand],
    dst_group: Sequence[Operand],
    ctrl: Sequence[Operand],
) -> None:
    """Loads n x d matrices from GM into fractals in L1."""
    inner, outer = (*group(src_layout, [1, 2], "src_layout"), None)[:2]
    rest: list[Any] = [*group(shape, [2], "shape"), inner, *group(dst_group, [4], "dst_group")]
    rest += [*group(ctrl, [2], "ctrl"), outer]
    ops.mte_gm_l1_frac(source, destination, mode, *rest)


def _controls(
    shape: dict[str, Operand | None], fields: Sequence[str], controls: dict[str, Operand | None]
) -> list[Operand]:
    """A shape and a start, or else the hardware's six fields."""
    given = {name: each for name, each in controls.items() if each is not None}
    sizes = [size for size in shape.values() if size is not None]
    if len(sizes) == 2 and given.keys() <= {"start_row", "start_col"}:
        return [*sizes, given.get("start_row", 0), given.get("start_col", 0)]
    if not sizes and given.keys() == set(fields):
        return [given[name] for name in fields]
    raise TraceError(f"give {' and '.join(shape)}, with start_row or start_col; or else all of {', '.join(fields)}")


def mte_l1_l0a(
    source: Value,
    destination: Value,
    m: Operand | None = None,
    k: Operand | None = None,
    *,
    transpose: bool = False,
    **controls: Operand | None,
) -> None:
    """Loads the left operand's fractals."""
    ops.mte_l1_l0a(source, destination, _controls({"m": m, "k": k}, _FIELDS, controls), transpose)


def mte_l1_l0b(
    source: Value,
    destination: Value,
    k: Operand | None = None,
    n: Operand | None = None,
    *,
    transpose: bool = False,
    **controls: Operand | None,
) -> None:
    """Loads the right operand's fractals."""
    ops.mte_l1_l0b(source, destination, _controls({"k": k, "n": n}, _FIELDS, controls), transpose)


def mte_l1_l0a_mx(
    source: Value, destination: Value, m: Operand | None = None, k: Operand | None = None, **controls: Operand | None
) -> None:
    """Loads the scales of the left operand at `destination`."""
    ops.mte_l1_l0a_mx(source, destination, _controls({"m": m, "k": k}, _SCALE_FIELDS, controls))


def mte_l1_l0b_mx(
    source: Value, destination: Value, k: Operand | None = None, n: Operand | None = None, **controls: Operand | None
) -> None:
    """Loads the scales of the right operand at `destination`."""
    ops.mte_l1_l0b_mx(source, destination, _controls({"k": k, "n": n}, _SCALE_FIELDS, controls))


def _fixpipe(
    destination: Value,
    *,
    unit_flag: str | None = None,
    pre_quant: Sequence[Any] | None = None,
    pre_relu: Sequence[Any] | None = None,
    layout: str | Sequence[Any] | None = None,
    loop3: Sequence[Operand] | None = None,
    sat: str | None = None,
) -> dict[str, Any]:
    """The clauses that all three moves out of L0C share, by the names in their records."""
    clauses: dict[str, Any] = {"unit_flag": unit_flag, "sat_mode": sat, "layout": layout}
    if pre_quant is not None:
        clauses["pre_quant"], clauses["pre_quant_mode"] = group(pre_quant, [2], "pre_quant")
    if pre_relu is not None:
        clauses["pre_relu_mode"], clauses["pre_relu"], clip = (*group(pre_relu, [1, 2, 3], "pre_relu"), None, None)[:3]
        element = expect(destination, PtrType, "the destination")[1].element
        clauses["clip"] = clip if isinstance(clip, Value | None) else adapt(clip, element, "the bound of pre_relu")
    if not isinstance(layout, str | None):
        clauses["layout"], clauses["layout_operand"] = group(layout, [2], "layout")
    if loop3 is not None:
        clauses["loop3"] = group(loop3, [3], "loop3")
    return clauses


def mte_l0c_l1(
    source: Value, destination: Value, m: Operand, n: Operand, src_stride: Operand, dst_stride: Operand, **clauses: Any
) -> None:
    """Writes a result to L1. The clauses are unit_flag, pre_quant, pre_relu, layout, loop3 and sat."""
    ops.mte_l0c_l1(source, destination, m, n, src_stride, dst_stride, **_fixpipe(destination, **clauses))


def mte_l0c_gm(
    source: Value,
    destination: Value,
    m: Operand,
    n: Operand,
    src_stride: Operand,
    dst_stride: Operand,
    sid: Operand = 0,
    l2_cache_ctrl: Operand = 0,
    *,
    atomic: Sequence[str] | None = None,
    **clauses: Any,
) -> None:
    """Writes a result to GM, with the clauses of mte_l0c_l1. `atomic` is a type and an op, as ("f32", "add")."""
    options = _fixpipe(destination, **clauses)
    if atomic is not None:
        options["atomic_type"], options["atomic_op"] = group(atomic, [2], "atomic")
    ops.mte_l0c_gm(source, destination, m, n, src_stride, dst_stride, sid, l2_cache_ctrl, **options)


def mte_l0c_ub(
    source: Value,
    destination: Value,
    m: Operand,
    n: Operand,
    src_stride: Operand,
    dst_stride: Operand,
    sub_blockid: Operand = 0,
    *,
    split: str | None = None,
    **clauses: Any,
) -> None:
    """Writes a result to one vector core's UB, or half to each, with the clauses of mte_l0c_l1."""
    core = None if split is not None and python_number(sub_blockid) == 0 else sub_blockid
    ops.mte_l0c_ub(source, destination, m, n, src_stride, dst_stride, core, split, **_fixpipe(destination, **clauses))
