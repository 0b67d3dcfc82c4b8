"""Flags, buffer locks and signals. Each takes its id as a Python number or as a device value."""

from __future__ import annotations

from collections.abc import Callable

from ptodsl._generated import ops
from ptodsl._ir.operation import static_int
from ptodsl._ir.types import i64
from ptodsl._ir.values import Operand, Value, adapt

__all__ = [
    "get_buf", "rls_buf", "set_cross_block", "set_flag", "set_intra_block", "wait_cross_block", "wait_flag",
    "wait_intra_block", "wait_intra_core",
]  # fmt: skip

_EVENTS = 8


def split_id(id: Operand) -> tuple[int | None, Value | None]:
    """The id as an attribute, or else as an operand."""
    if isinstance(id, Value) and id.number is None:
        return None, adapt(id, i64, "an id")
    return static_int(id, "an id"), None


def _flag(static: Callable[..., None], dynamic: Callable[..., None], source: str, target: str, id: Operand) -> None:
    is_known = not isinstance(id, Value) or id.number is not None
    if is_known and (number := static_int(id, "event_id")) < _EVENTS:
        static(source, target, f"EVENT_ID{number}")
    else:
        # The compiler finds a free id for a constant past the last.
        dynamic(source, target, id)


def set_flag(source: str, target: str, event_id: Operand = 0) -> None:
    """Sets a flag once the pipe `source` has finished its work so far."""
    _flag(ops.set_flag, ops.set_flag_dyn, source, target, event_id)


def wait_flag(source: str, target: str, event_id: Operand = 0) -> None:
    """Holds the pipe `target` until the flag is set, and clears it."""
    _flag(ops.wait_flag, ops.wait_flag_dyn, source, target, event_id)


def get_buf(pipe: str, buf_id: Operand, mode: int = 0) -> None:
    ops.get_buf(pipe, *split_id(buf_id), mode)


def rls_buf(pipe: str, buf_id: Operand, mode: int = 0) -> None:
    ops.rls_buf(pipe, *split_id(buf_id), mode)


def set_cross_block(pipe: str, event_id: Operand) -> None:
    ops.set_cross_block(pipe, *split_id(event_id))


def wait_cross_block(pipe: str, event_id: Operand) -> None:
    ops.wait_cross_block(pipe, *split_id(event_id))


def set_intra_block(pipe: str, event_id: Operand) -> None:
    ops.set_intra_block(pipe, *split_id(event_id))


def wait_intra_block(pipe: str, event_id: Operand) -> None:
    ops.wait_intra_block(pipe, *split_id(event_id))


wait_intra_core = wait_intra_block
