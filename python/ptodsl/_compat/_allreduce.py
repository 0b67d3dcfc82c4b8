"""Some releases of TileLang patch this module's tables, and choose among its strategies, to reduce signed integers.

Our one implementation takes those already, so every strategy is the same and the patches are not read.
"""

from typing import Any

from ptodsl import pto
from ptodsl.pto import shuffle_bfly, simt_allreduce_max, simt_allreduce_min, simt_allreduce_sum

__all__ = ["shuffle_bfly", "simt_allreduce_max", "simt_allreduce_min", "simt_allreduce_sum"]

_REDUCER_REDUX = {"sum": pto.redux_add, "max": pto.redux_max, "min": pto.redux_min}
_REDUCER_IDENTITY_DTYPE = {"f32": pto.f32, "f16": pto.f16, "si32": pto.si32, "ui32": pto.ui32}


def _simt_allreduce(
    value: pto.Value, scratch: pto.Value | None = None, *, reducer: str, dtype: str = "", **shape: Any
) -> pto.Value:
    reduce = {"sum": simt_allreduce_sum, "max": simt_allreduce_max, "min": simt_allreduce_min}[reducer]
    return reduce(value, scratch=scratch, **shape)


def _check_params(*_: object, **__: object) -> None:
    """The reduction checks its own arguments."""


def _is_pow2(number: int) -> bool:
    return number > 0 and number & number - 1 == 0


_emit_warp_reduce = _emit_cross_warp_reduce = _emit_ub_reduce = _simt_allreduce
_validate_scratch_buffer = _check_params
