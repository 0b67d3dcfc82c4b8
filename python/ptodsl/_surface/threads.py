"""What SIMT threads do together, beyond single ops."""

from __future__ import annotations

from collections.abc import Callable

from ptodsl._flow.explicit import for_, if_
from ptodsl._generated import ops
from ptodsl._ir.operation import static_int, type_argument
from ptodsl._ir.trace import TraceError
from ptodsl._ir.types import DType, PtrType
from ptodsl._ir.values import Value, binary, expect
from ptodsl._surface.memory import load, store

__all__ = [
    "get_block_dim", "get_grid_dim", "get_tid", "resume", "simt_allreduce_max", "simt_allreduce_min",
    "simt_allreduce_sum",
]  # fmt: skip

_WARP = 32


def get_tid() -> tuple[Value, Value, Value]:
    return ops.get_tid_x(), ops.get_tid_y(), ops.get_tid_z()


def get_block_dim() -> tuple[Value, Value, Value]:
    return ops.get_block_dim_x(), ops.get_block_dim_y(), ops.get_block_dim_z()


def get_grid_dim() -> tuple[Value, Value, Value]:
    return ops.get_grid_dim_x(), ops.get_grid_dim_y(), ops.get_grid_dim_z()


def resume(dtype: DType, *, slot: int) -> Value:
    """The value that this thread of the previous launch gave to `keep`."""
    return ops.resume(slot, results=[type_argument(dtype, DType, "the type of pto.resume")])[0]


def _is_power_of_two(number: int) -> bool:
    return number & number - 1 == 0


def _allreduce(
    symbol: str,
    redux: Callable[[Value], Value],
    value: Value,
    threads: int,
    scale: int,
    offset: int,
    scratch: Value | None,
) -> Value:
    value, dtype = expect(value, DType, "what an allreduce combines")
    threads, scale = static_int(threads, "threads", 1), static_int(scale, "scale", 1)
    offset = static_int(offset, "thread_offset")
    if threads % scale:
        raise TraceError(f"threads must be a multiple of scale, but they are {threads} and {scale}")
    # First each run of `width` threads combines its values without memory.
    fits_warps = _is_power_of_two(threads) and scale <= _WARP and offset % min(threads, _WARP) == 0
    width = min(threads, _WARP) if fits_warps else scale
    if (width, scale, dtype.bits) == (_WARP, 1, 32):
        value = redux(value)
    else:
        for step in range((width // scale).bit_length() - 1):
            value = binary(symbol, value, ops.shuffle_bfly(value, scale << step))
    if width == threads:
        return value
    if scratch is None or expect(scratch, PtrType, "scratch")[1].element.carrier != dtype.carrier:
        raise TraceError(f"an allreduce over {threads} threads needs scratch, a pointer to {dtype} in UB")
    thread = ops.get_tid_x() - offset
    with if_(thread % width < scale) as leader, leader.then_:
        store(value, scratch, thread // width * scale + thread % scale)
    ops.syncthreads()
    first = thread // threads * (threads // width * scale) + thread % scale
    loop = for_(1, threads // width).carry(total=dtype(load(scratch, first)))
    with loop as run:
        loop.update(total=binary(symbol, loop.total, dtype(load(scratch, first + run * scale))))
    ops.syncthreads()
    return loop.final("total")


def simt_allreduce_sum(
    value: Value, *, threads: int, scale: int = 1, thread_offset: int = 0, scratch: Value | None = None
) -> Value:
    """In each run of `threads` threads from `thread_offset`, the sum over those whose numbers agree modulo `scale`.

    Unless `threads` is a power of two up to 32, `scratch` must have an element for each thread; for a larger power of
    two, `scale` elements for each warp are enough.
    """
    return _allreduce("+", ops.redux_add, value, threads, scale, thread_offset, scratch)


def simt_allreduce_max(
    value: Value, *, threads: int, scale: int = 1, thread_offset: int = 0, scratch: Value | None = None
) -> Value:
    return _allreduce("pto.max", ops.redux_max, value, threads, scale, thread_offset, scratch)


def simt_allreduce_min(
    value: Value, *, threads: int, scale: int = 1, thread_offset: int = 0, scratch: Value | None = None
) -> Value:
    return _allreduce("pto.min", ops.redux_min, value, threads, scale, thread_offset, scratch)
