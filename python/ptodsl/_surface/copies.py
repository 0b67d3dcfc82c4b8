"""Bulk copies. `nburst` is the number of rows, then the source's and the destination's stride or gap."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ptodsl._generated import ops
from ptodsl._ir.operation import group, spelling
from ptodsl._ir.types import PtrType, i32, integer
from ptodsl._ir.values import Operand, Value, adapt, expect

__all__ = [
    "mte_gm_l1", "mte_gm_ub", "mte_l1_bt", "mte_l1_fb", "mte_l1_ub", "mte_load", "mte_store", "mte_ub_gm",
    "mte_ub_l1", "mte_ub_ub",
]  # fmt: skip

Triple = Sequence[Operand]

# In the order of their encodings.
_STORE_POLICIES = (
    "nmfv", "nmlv", "nmprs", "nmred", "naci", "napw", "napi", "nared",
    "wbhfv", "wbhlv", "wbhprs", "wbhred", "wtsfv", "wtslv", "wtsprs", "wtsred",
)  # fmt: skip


def _loops(loops: Sequence[Triple] | None) -> list[tuple[Any, ...]]:
    return [group(loop, [3], "each of loops") for loop in loops or ()]


def _columns(loops: Sequence[Triple] | None) -> list[Any]:
    return [[loop[column] for loop in _loops(loops)] for column in range(3)]


def mte_gm_ub(
    source: Value,
    destination: Value,
    l2_cache_ctl: Operand,
    len_burst: Operand,
    *,
    nburst: Triple,
    loops: Sequence[Triple] | None = None,
    pad: Sequence[Operand] | None = None,
) -> None:
    """Copies rows of `len_burst` bytes from GM to UB. `pad` is a value, and how many of it go left and right."""
    padding: list[Any] = [] if pad is None else list(group(pad, [1, 3], "pad"))
    if padding and not isinstance(padding[0], Value):
        element = expect(destination, PtrType, "the destination")[1].element
        dtype = element if element.is_float else integer(element.bits) if element.bits < 32 else i32
        padding[0] = adapt(padding[0], dtype, "the pad value")
    ops.mte_gm_ub(
        source, destination, l2_cache_ctl, len_burst, *group(nburst, [3], "nburst"), *_columns(loops), *padding
    )


def mte_ub_gm(
    source: Value,
    destination: Value,
    len_burst: Operand,
    *,
    nburst: Triple,
    loops: Sequence[Triple] | None = None,
    l2_cache: str = "nmfv",
) -> None:
    """Copies rows of `len_burst` bytes from UB to GM."""
    policy = _STORE_POLICIES.index(spelling(l2_cache, _STORE_POLICIES, "l2_cache"))
    rows, source_stride, destination_stride = group(nburst, [3], "nburst")
    ops.mte_ub_gm(source, destination, len_burst, rows, source_stride, destination_stride, policy, *_columns(loops))


def _looped(op: Callable[..., None], *head: Operand, nburst: Triple, loops: Sequence[Triple] | None) -> None:
    op(*head, *group(nburst, [3], "nburst"), [each for loop in _loops(loops) for each in loop])


def mte_gm_l1(
    source: Value, destination: Value, len_burst: Operand, *, nburst: Triple, loops: Sequence[Triple] | None = None
) -> None:
    """Copies rows of `len_burst` bytes from GM to L1."""
    _looped(ops.mte_gm_l1, source, destination, len_burst, nburst=nburst, loops=loops)


def mte_l1_ub(
    source: Value, destination: Value, len_burst: Operand, *, nburst: Triple, loops: Sequence[Triple] | None = None
) -> None:
    """Copies rows of 32-byte blocks from L1 to UB."""
    _looped(ops.mte_l1_ub, source, destination, len_burst, nburst=nburst, loops=loops)


def _gapped(op: Callable[..., None], source: Value, destination: Value, len_burst: Operand, nburst: Triple) -> None:
    rows, source_gap, destination_gap = group(nburst, [3], "nburst")
    op(source, destination, rows, len_burst, source_gap, destination_gap)


def mte_ub_ub(source: Value, destination: Value, len_burst: Operand, *, nburst: Triple) -> None:
    """Copies rows of 32-byte blocks within UB."""
    _gapped(ops.mte_ub_ub, source, destination, len_burst, nburst)


def mte_ub_l1(source: Value, destination: Value, len_burst: Operand, *, nburst: Triple) -> None:
    """Copies rows of 32-byte blocks from UB to L1."""
    _gapped(ops.mte_ub_l1, source, destination, len_burst, nburst)


def mte_l1_bt(source: Value, destination: Value, len_burst: Operand, *, nburst: Triple) -> None:
    """Copies rows of 32-byte blocks from L1 to the bias table."""
    _gapped(ops.mte_l1_bt, source, destination, len_burst, nburst)


def mte_l1_fb(source: Value, destination: Value, len_burst: Operand, *, nburst: Triple) -> None:
    """Copies rows of 64-byte units from L1 to the fixpipe's buffer."""
    _gapped(ops.mte_l1_fb, source, destination, len_burst, nburst)


def mte_load(source: Value, destination: Value, l2_cache_ctl: Operand, len_burst: Operand, **groups: Any) -> None:
    """`mte_gm_ub`, or `mte_gm_l1` for a destination in L1."""
    if expect(destination, PtrType, "the destination")[1].space == "l1":
        mte_gm_l1(source, destination, len_burst, **groups)
    else:
        mte_gm_ub(source, destination, l2_cache_ctl, len_burst, **groups)


mte_store = mte_ub_gm
