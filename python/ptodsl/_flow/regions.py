"""The ops of device branches and loops, which native and explicit control flow share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from ptodsl._flow.merge import fill, hole_types, hole_values, join
from ptodsl._ir.trace import Block, TraceError, current_trace
from ptodsl._ir.types import index
from ptodsl._ir.values import Operand, Value, adapt, emit, emit_one, python_number

_Key = TypeVar("_Key")


def branch_block() -> Block:
    return Block("a branch of a device `if`")


def loop_block() -> Block:
    return Block("a device loop")


def emit_if(
    condition: Value, arms: Sequence[tuple[Block, Mapping[_Key, object]]], title: Callable[[_Key], str]
) -> dict[_Key, object]:
    """Each arm is a traced block and what it leaves, frozen. Returns what both leave, merged."""
    (then_block, first), (else_block, second) = arms
    patterns = {key: join(first[key], second[key], title(key)) for key in first if key in second}
    for block, left in arms:
        with current_trace().inside(block):
            emit("scf.yield", [value for key in patterns for value in hole_values(patterns[key], left[key])])
    types = [type for pattern in patterns.values() for type in hole_types(pattern)]
    results = iter(emit("scf.if", [condition], types, regions=(then_block, else_block)))
    return {key: fill(pattern, results) for key, pattern in patterns.items()}


class Range:
    """The bounds of a device loop, and how to unroll it."""

    __slots__ = ("hint", "start", "step", "stop")

    def __init__(self, *bounds: Operand, hint: str = "") -> None:
        if not 1 <= len(bounds) <= 3:
            raise TraceError(f"range takes 1 to 3 arguments, not {len(bounds)}")
        start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
        self.start, self.stop, self.step = (adapt(each, index, "a bound of range") for each in (start, stop, step))
        self.hint = hint
        if python_number(self.step.number) == 0:
            raise TraceError("the step of range must not be zero")

    def __iter__(self) -> Range:
        return self

    def __next__(self) -> Value:
        raise TraceError("pto.range makes a loop only in a `for` statement of a @pto.jit or @pto.func function")

    def counted(self) -> tuple[list[Value], Callable[[Value], Value]]:
        """Bounds for a counter that goes up, as the device's loops need, and the loop variable for a count."""
        if self.step.number is not None and self.step.number > 0:
            return [self.start, self.stop, self.step], lambda counter: counter
        trips = -emit_one("arith.floordivsi", [self.start - self.stop, self.step], index)
        return [index(0), trips, index(1)], lambda counter: self.start + counter * self.step
