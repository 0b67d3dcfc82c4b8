"""Device control flow as `with` blocks, for functions whose source is not rewritten."""

from __future__ import annotations

import builtins
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

from ptodsl._flow.merge import freeze
from ptodsl._flow.regions import Range, branch_block, emit_if, loop_block
from ptodsl._ir.trace import Block, TraceError, current_trace
from ptodsl._ir.types import DType, IntType, Type, i1, index
from ptodsl._ir.values import Operand, Unavailable, Value, adapt, as_value, block_argument, describe, emit, truth

__all__ = ["const_expr", "for_", "if_", "range", "static_range"]

_T = TypeVar("_T")

static_range = builtins.range


def const_expr(value: _T) -> _T:
    """Insists that `value` is known while tracing. As an annotation, it marks a parameter of `kernel.compile`."""
    if isinstance(value, Value):
        raise TraceError(f"pto.const_expr needs a Python value, not {describe(value)}")
    return value


def range(*bounds: Operand, unroll: str | None = None, unroll_factor: int | None = None) -> Range:
    """Python's `range` as a device loop, with a hint to unroll it fully ("enable") or by a factor."""
    if unroll not in (None, "enable", "full", "disable"):
        raise TraceError(f'unroll must be "enable", "full" or "disable", not {describe(unroll)}')
    if unroll_factor is None:
        return Range(*bounds, hint=f'pto.unroll = "{unroll}"' if unroll else "")
    if unroll or not isinstance(unroll_factor, int) or not 1 <= unroll_factor < 1 << 31:
        raise TraceError("unroll_factor must be a positive Python integer, and cannot be given with unroll")
    return Range(*bounds, hint=f"pto.unroll_factor = {unroll_factor:d} : i32")


def _type_of(thing: object) -> Type | None:
    return thing.type if isinstance(thing, Value) else None


class Branch:
    """The handle of `pto.if_`. Once the block has ended, each name given to `assign` is an attribute."""

    __slots__ = ("_arms", "_entered", "_merged")

    def __init__(self) -> None:
        self._arms: list[tuple[Block, dict[str, object]]] = [(branch_block(), {}), (branch_block(), {})]
        self._entered: set[int] = set()
        self._merged: dict[str, object] = {}

    def _arm(self, number: int) -> AbstractContextManager[None]:
        if number in self._entered:
            raise TraceError("each of then_ and else_ can be entered once, inside its pto.if_")
        self._entered.add(number)
        return current_trace().inside(self._arms[number][0])

    @property
    def then_(self) -> AbstractContextManager[None]:
        return self._arm(0)

    @property
    def else_(self) -> AbstractContextManager[None]:
        return self._arm(1)

    def assign(self, **values: object) -> None:
        for block, assigned in self._arms:
            if block is current_trace().block:
                assigned.update({name: freeze(value, f"'{name}'") for name, value in values.items()})
                return
        raise TraceError("assign must be called directly inside then_ or else_")

    def _match_truth_values(self) -> None:
        """An integer that meets an i1 counts as true or false: TileLang keeps booleans in bytes."""
        for (block, assigned), (_, others) in zip(self._arms, reversed(self._arms), strict=True):
            for name, value in assigned.items():
                if _type_of(others.get(name)) == i1 and (type(value) is int or isinstance(_type_of(value), IntType)):
                    with current_trace().inside(block):
                        assigned[name] = truth(value)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if name not in self._merged:
            raise TraceError(f"'{name}' can be read after the pto.if_ block, if both then_ and else_ assign it")
        if isinstance(value := self._merged[name], Unavailable):
            value.refuse()
        return value


@contextmanager
def if_(condition: Operand) -> Iterator[Branch]:
    """A device branch: `with pto.if_(c) as branch:`, then `with branch.then_:` and `with branch.else_:`."""
    test, branch = i1(truth(condition)), Branch()
    ops = current_trace().block.ops
    count = len(ops)
    yield branch
    if len(ops) != count:
        raise TraceError("inside pto.if_, put every operation under then_ or else_")
    branch._entered.update((0, 1))
    branch._match_truth_values()
    branch._merged = emit_if(test, branch._arms, lambda name: f"'{name}'")


class Loop:
    """A `pto.for_` loop. Inside it, `iv` is the loop variable and each carried name is an attribute."""

    __slots__ = ("_current", "_final", "_initial", "_next", "_range", "_scope")

    def __init__(self, bounds: Range, initial: dict[str, Value]) -> None:
        self._range = bounds
        self._initial = initial
        self._current: dict[str, Value] = {}
        self._next: dict[str, Value] = {}
        self._final: dict[str, Value] = {}

    def carry(self, **initial: Operand) -> Loop:
        values = {
            name: each if isinstance(each, Value) else as_value(each, f"'{name}'") for name, each in initial.items()
        }
        return Loop(self._range, {**self._initial, **values})

    @contextmanager
    def _body(self) -> Iterator[Value]:
        bounds, variable = self._range.counted()
        block = loop_block()
        with current_trace().inside(block):
            counter = block_argument(block, index)
            self._next = {name: block_argument(block, value.type) for name, value in self._initial.items()}
            self._current = {**self._next, "iv": variable(counter)}
            yield self._current["iv"]
            emit("scf.yield", list(self._next.values()))
        self._current = {}
        initial = self._initial.values()
        results = emit("scf.for", [*bounds, *initial], [each.type for each in initial], self._range.hint, (block,))
        self._final = dict(zip(self._initial, results, strict=True))

    def __enter__(self) -> Value:
        self._scope = self._body()
        return self._scope.__enter__()

    def __exit__(self, *exception: Any) -> None:
        self._scope.__exit__(*exception)

    def __getattr__(self, name: str) -> Value:
        if name.startswith("__"):
            raise AttributeError(name)
        if name not in self._current:
            raise TraceError(
                f"inside its block a loop has 'iv' and the names that it carries; there is no '{name}' here"
            )
        return self._current[name]

    def update(self, **values: Operand) -> None:
        """Sets what the next iteration gets. A name that is not given keeps its value."""
        for name, value in values.items():
            if name not in self._initial or not self._current:
                raise TraceError(f"'{name}' is not carried by a loop that is open here")
            type = self._initial[name].type
            if isinstance(type, DType):
                value = adapt(value, type, f"'{name}'")
            if not isinstance(value, Value) or value.type != type:
                raise TraceError(f"'{name}' is carried as {type}, and cannot become {describe(value)}")
            self._next[name] = value

    def final(self, name: str) -> Value:
        if name not in self._final:
            raise TraceError(f"'{name}' is not carried by a loop that has ended")
        return self._final[name]


def for_(
    start: Operand, stop: Operand, step: Operand = 1, *, unroll: str | None = None, unroll_factor: int | None = None
) -> Loop:
    """A device loop: `with pto.for_(0, n) as i:`. Use `carry` for values that pass from one iteration to the next."""
    return Loop(range(start, stop, step, unroll=unroll, unroll_factor=unroll_factor), {})
