"""Printing from the device, and counting its cycles. docs/reference/debug-ops.md describes the ops."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ptodsl._generated import ops
from ptodsl._ir.operation import static_int
from ptodsl._ir.trace import TraceError
from ptodsl._ir.types import i1, i64
from ptodsl._ir.values import VALUE_IN_TEXT, Operand, adapt, truth
from ptodsl._surface.scopes import region

__all__ = ["assert_", "pmu", "print", "trap"]


def _check_format(format: object, example: str) -> None:
    if isinstance(format, str) and VALUE_IN_TEXT in format:
        raise TraceError(f"Python formats text while tracing, when a device value has no number yet; write {example}")


def print(format: str, *values: Operand) -> None:
    """Prints scalars when the kernel runs, as C's printf does. Python's own `print` runs while tracing."""
    _check_format(format, 'pto.print("%d", x)')
    ops.print(format, values)


def assert_(condition: Operand, format: str | None = None, *values: Operand) -> None:
    """Unless the condition holds, prints the line and the message, and stops the kernel."""
    if values and format is None:
        raise TraceError("pto.assert_ needs a format for its values")
    _check_format(format, 'pto.assert_(condition, "%d", x)')
    ops.assert_(i1(truth(condition)), format, values)


def trap(message: str | None = None) -> None:
    """Stops the kernel, after printing the line and `message` if there is one. That is plain text, not a format."""
    if message is None:
        ops.trap()
    else:
        assert_(False, message.replace("%", "%%"))


@contextmanager
def pmu(task: Operand | None = None, *, func_id: int = 0) -> Iterator[None]:
    """Counts the work of a `with` block, and stores one record. No value leaves the block."""
    tasks = [] if task is None else [adapt(task, i64, "the task of pto.pmu")]
    with region("pto.pmu", "a pto.pmu block", f"func_id = {static_int(func_id, 'func_id')} : i64", tasks):
        yield
