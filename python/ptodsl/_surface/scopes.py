"""The `with` blocks that say where code runs."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from ptodsl._generated import ops
from ptodsl._ir.operation import spelling, static_int
from ptodsl._ir.trace import Block, TraceError, current_trace
from ptodsl._ir.values import Operand, Value, emit

__all__ = ["init_core", "section", "vecscope"]

# The one bit of CTRL that init_core keeps, and the settings that TileLang's kernels expect to start with.
_KEPT_CONTROL = 1 << 48
_INITIAL_CONTROL = 0x8
_INITIAL_STORE_ATOMIC = 0b00100100


@contextmanager
def region(name: str, title: str, attributes: str = "", operands: Sequence[Value] = ()) -> Iterator[None]:
    block = Block(title)
    emit(name, operands, attributes=attributes, regions=(block,))
    with current_trace().inside(block):
        yield


def vecscope() -> AbstractContextManager[None]:
    """Code that the vector unit runs as one launch. Scalars and pointers may enter it, and no value leaves it."""
    return region("pto.vecscope", "a pto.vecscope")


@contextmanager
def thread_section(dims: Sequence[Operand], max_threads: int | None = None) -> Iterator[None]:
    counts = [static_int(count, "a number of threads", 1) for count in dims]
    if max_threads is not None and math.prod(counts) > max_threads:
        raise TraceError(f"{math.prod(counts)} threads are launched, but max_threads is {max_threads}")
    sizes = ", ".join(f"dim{axis} = {count} : i32" for axis, count in zip("XYZ", counts, strict=True))
    trace = current_trace()
    trace.launches += 1
    outer, trace.in_simt = trace.in_simt, True
    try:
        with region("pto.section.simt", "a pto.simt block", sizes):
            yield
    finally:
        trace.in_simt = outer


@contextmanager
def section(kind: str) -> Iterator[None]:
    """The part of a mixed kernel that the "cube" core or the "vector" cores run."""
    kind = spelling(kind, ("cube", "vector"), "a section's kind")
    trace = current_trace()
    outer, trace.core, trace.has_sections = trace.core, kind, True
    try:
        with region(f"pto.section.{kind}", f"a {kind} section"):
            yield
    finally:
        trace.core = outer


@contextmanager
def sub_kernel() -> Iterator[None]:
    """Vector code gets a scope of its own, which orders its stores before later loads. Other code stays in line."""
    trace, block = current_trace(), Block("a pto.tileop")
    registers, launches = trace.registers, trace.launches
    with trace.inside(block):
        yield
    if trace.registers > registers and trace.launches == launches:
        emit("pto.vecscope", regions=(block,))
    else:
        trace.block.ops += block.ops


def init_core() -> None:
    """Resets the control registers that an earlier kernel may have left changed."""
    ops.set_ctrl(ops.get_ctrl() & _KEPT_CONTROL | _INITIAL_CONTROL)
    if current_trace().core == "cube":
        ops.set_mov_pad_val(0)
    else:
        ops.set_loop_size_ubtoout(1, 1)
        ops.set_loop_size_outtoub(1, 1)
    ops.set_store_atomic_cfg(_INITIAL_STORE_ATOMIC)
