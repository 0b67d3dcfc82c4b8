"""What rewritten statements call. A Python condition or sequence runs at once; a device one is traced."""

from __future__ import annotations

import builtins
import functools
import operator
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

from ptodsl._flow.merge import UNBOUND, Hole, fill, freeze, hole_types, hole_values, join, may_be_none, outline
from ptodsl._flow.regions import Range, branch_block, emit_if, loop_block
from ptodsl._flow.variables import Snapshot, Variables, cells_of, read_cell, write_cell
from ptodsl._generated import ops
from ptodsl._ir.promotion import default_type
from ptodsl._ir.trace import Block, TraceError, current_trace
from ptodsl._ir.types import DType, Type, i1, index
from ptodsl._ir.values import Operand, Unavailable, Value, adapt, binary, block_argument, emit, of_type, truth
from ptodsl._surface import debug

__all__ = [
    "and_", "assert_", "builtin", "caught", "chain", "choose", "declared", "for_", "if_", "in_", "is_", "jumped_out",
    "not_", "or_", "scope", "truth", "while_",
]  # fmt: skip

Thunk = Callable[[], object]

# After a device `break`, every later item of a Python sequence is traced, and the sequence may be endless.
_MAX_GUARDED_ITERATIONS = 4096


def _restore(variables: Variables, patterns: Snapshot, values: Iterable[Value] = ()) -> None:
    remaining = iter(values)
    variables.write({slot: fill(pattern, remaining) for slot, pattern in patterns.items()})


def _branch(condition: Value, arms: Sequence[Thunk], dead: Collection[str] = (), roots: Sequence[Any] = ()) -> object:
    """Traces both arms from the same state. Merges the variables, and returns what the arms return, merged."""
    variables = Variables(roots or arms, dead)
    entry = variables.read()
    result_slot = (-1, None)
    traced = []
    for arm in arms:
        block = branch_block()
        with current_trace().inside(block):
            result = freeze(arm(), "this expression")
            traced.append((block, {**variables.read(), result_slot: result}))
        _restore(variables, entry)
    variables.require_same_keys(*(left for _, left in traced))
    merged = emit_if(
        condition, traced, lambda slot: "this expression" if slot is result_slot else variables.title(slot)
    )
    result = merged.pop(result_slot)
    variables.write(merged)
    variables.bury_dead()
    if isinstance(result, Unavailable):
        result.refuse()
    return result


def _nothing() -> None:
    pass


def if_(test: object, then: Thunk, otherwise: Thunk = _nothing, *, dead: Collection[str]) -> None:
    condition = truth(test)
    if isinstance(condition, Value):
        _branch(condition, (then, otherwise), dead)
    else:
        (then if condition else otherwise)()


def choose(test: object, then: Thunk, otherwise: Thunk) -> object:
    condition = truth(test)
    if isinstance(condition, Value):
        return _branch(condition, (then, otherwise))
    return then() if condition else otherwise()


def and_(left: object, right: Thunk) -> object:
    return choose(left, right, lambda: False if isinstance(left, Value) and left.type == i1 else left)


def or_(left: object, right: Thunk) -> object:
    return choose(left, lambda: True if isinstance(left, Value) and left.type == i1 else left, right)


def not_(operand: object) -> object:
    condition = truth(operand)
    return ~condition if isinstance(condition, Value) else not condition


def is_(left: object, right: object) -> object:
    """Python would compare the stand-in, and never find it to be None, True or False."""
    for thing, other in (left, right), (right, left):
        if isinstance(thing, Unavailable):
            thing.refuse()
        if other is None and thing is not None and may_be_none(thing):
            raise TraceError(
                "only some paths of device control flow leave this None, and the device cannot test for that; "
                "start from a number, or keep a flag beside it"
            )
        if isinstance(other, bool) and isinstance(thing, Value) and thing.type == i1:
            return thing if other else ~thing
    return left is right


def in_(item: object, collection: Any) -> object:
    if isinstance(item, Value) and isinstance(collection, Collection):
        return functools.reduce(operator.or_, [item == each for each in collection] or [False])
    return item in collection


def jumped_out(*flags: object) -> None:
    """Follows a `with` block that holds a jump past later statements."""
    for flag in flags:
        if isinstance(flag, Value) and not flag.block.is_open:
            raise TraceError(
                f"`break`, `continue` and `return` cannot leave {flag.block.title} on a device condition; "
                "put the rest of the block under an `if`"
            )


def caught() -> None:
    """Starts an `except` block. Tracing takes every path, so an exception says nothing about the device's."""
    import traceback

    frames = traceback.walk_tb(sys.exc_info()[2])
    if any(frame.f_code in (_branch.__code__, _Carried.trace.__code__) for frame, _ in frames):
        raise TraceError("an exception cannot leave a device branch or loop, and be caught outside it")


def chain(left: object, *links: tuple[Callable[[object, object], object], Thunk]) -> object:
    """`a < b < c`: each link is a comparison and its right operand."""
    (comparison, operand), rest = links[0], links[1:]
    right = operand()
    return and_(comparison(left, right), lambda: chain(right, *rest)) if rest else comparison(left, right)


def assert_(test: object, message: Thunk) -> None:
    condition = truth(test)
    if isinstance(condition, Value) and current_trace().in_simt:
        # Threads cannot print.
        _branch(condition, (_nothing, ops.trap))
    elif isinstance(condition, Value):
        text = message()
        debug.assert_(condition, None if text is None else str(text).replace("%", "%%"))
    elif not condition:
        text = message()
        raise AssertionError(*() if text is None else (text,))


def declared(thing: object, annotation: Thunk) -> object:
    """`x: pto.i32 = 1` converts to that type. Any other annotation is for a type checker, and may not exist here."""
    with suppress(NameError, AttributeError):
        if isinstance(dtype := annotation(), DType):
            return adapt(thing, dtype, f"what is declared as {dtype}")
    return thing


def _extreme(function: Callable[..., object], *arguments: Any, **options: Any) -> object:
    items = list(arguments[0] if len(arguments) == 1 else arguments)
    if options or not any(isinstance(item, Value) for item in items):
        return function(items, **options)
    name = f"pto.{function.__name__}"
    return functools.reduce(
        lambda a, b: binary(name, a, b), sorted(items, key=lambda item: not isinstance(item, Value))
    )


def builtin(function: Callable[..., object]) -> Callable[..., object]:
    """The device's form of `range`, `min` or `max`, unless the name means something else here."""
    if function is builtins.range:
        return Range
    return functools.partial(_extreme, function) if function in (builtins.min, builtins.max) else function


class _Carried:
    """What a loop carries from one iteration to the next.

    The types are known only once the body has been traced: a variable may start as a Python number or as None, and an
    item of a list may turn out to change. So the body is traced again until the patterns stop changing.
    """

    def __init__(
        self, blocks: Sequence[Callable[..., object]], assigned: Collection[str], dead: Collection[str]
    ) -> None:
        self._variables = Variables(blocks, dead)
        self._entry = self._variables.read()
        self._assigned = [slot for slot in self._entry if self._variables.variable(slot) in assigned]
        self._patterns = dict(self._entry)
        self._settled = False
        # When an enclosing loop is traced again, starting afresh would double the work at each level of a nest.
        situation = (blocks[-1].__code__, *map(outline, self._entry.values()))
        self._known = current_trace().carried_holes.setdefault(situation, {})
        self._patterns.update({slot: hole for slot, hole in self._known.items() if slot in self._patterns})
        for slot in self._assigned:
            if isinstance(value := self._entry[slot], Value) and slot not in self._known:
                self._patterns[slot] = Hole(value.type, may_be_none(value))

    def trace(self, attempt: Callable[[], tuple[Block, ...]]) -> tuple[Block, ...]:
        while True:
            self._settled = True
            try:
                blocks = attempt()
            except (ArithmeticError, ValueError):
                # Python computed with a first value, such as a divisor of 0, on a path that the device never takes.
                numbers = {
                    slot: each for slot in self._assigned if isinstance(each := self._patterns[slot], int | float)
                }
                if not numbers:
                    raise
                self._patterns.update({slot: Hole(default_type(number)) for slot, number in numbers.items()})
            else:
                if self._settled:
                    self._known.update({slot: each for slot, each in self._patterns.items() if type(each) is Hole})
                    return blocks

    def types(self) -> list[Type]:
        return [type for pattern in self._patterns.values() for type in hole_types(pattern)]

    def enter(self, block: Block) -> None:
        _restore(self._variables, self._patterns, [block_argument(block, type) for type in self.types()])
        self._variables.bury_dead()

    def _values(self, snapshot: Snapshot) -> list[Value]:
        return [
            value
            for slot, pattern in self._patterns.items()
            for value in hole_values(pattern, snapshot.get(slot, UNBOUND))
        ]

    def current(self) -> list[Value]:
        """The values that leave the block being traced."""
        snapshot = self._variables.read()
        self._variables.require_same_keys(self._entry, snapshot)
        for slot, pattern in self._patterns.items():
            self._patterns[slot] = join(pattern, snapshot.get(slot, UNBOUND), self._variables.title(slot))
            self._settled &= self._patterns[slot] is pattern
        return self._values(snapshot) if self._settled else []

    def initial(self) -> list[Value]:
        return self._values(self._entry)

    def leave(self, results: Sequence[Value]) -> None:
        _restore(self._variables, self._patterns, results)
        self._variables.bury_dead()


def while_(test: Thunk, body: Thunk, *, assigned: Collection[str], dead: Collection[str]) -> None:
    _loop_while(_Carried((test, body), assigned, dead), [], lambda: truth(test()), lambda: body() or [])


def _loop_while(carried: _Carried, counters: list[Value], test: Callable[..., Any], body: Callable[..., Any]) -> None:
    """`test` and `body` take the counters, and `body` returns their next values."""
    trace = current_trace()

    def attempt() -> tuple[Block, ...]:
        before, after = loop_block(), loop_block()
        with trace.inside(before):
            counts = [block_argument(before, index) for _ in counters]
            carried.enter(before)
            condition = test(*counts)
            emit("scf.condition", [i1(condition), *counts, *carried.current()])
        with trace.inside(after):
            counts = [block_argument(after, index) for _ in counters]
            carried.enter(after)
            emit("scf.yield", [*(counts if condition is False else body(*counts)), *carried.current()])
        return before, after

    blocks = carried.trace(attempt)
    initial = [*counters, *carried.initial()]
    carried.leave(emit("scf.while", initial, [each.type for each in initial], regions=blocks)[len(counters) :])


def for_(
    items: Iterable[object],
    body: Callable[[object], None],
    broke: Thunk | None = None,
    *,
    assigned: Collection[str],
    dead: Collection[str],
) -> None:
    """`broke` reads the flag that `break` sets, in a loop that has one."""
    if not isinstance(items, Range):
        _unroll(items, body, broke, dead)
        return
    (start, stop, step), variable = items.counted()
    carried = _Carried((body,), assigned, dead)
    if broke is not None:

        def test(counter: Value) -> Operand:
            return (counter < stop) & of_type(i1, not_(broke()))

        def iterate(counter: Value) -> list[Value]:
            body(variable(counter))
            return [counter + step]

        _loop_while(carried, [start], test, iterate)
        return

    def attempt() -> tuple[Block, ...]:
        block = loop_block()
        with current_trace().inside(block):
            counter = block_argument(block, index)
            carried.enter(block)
            body(variable(counter))
            emit("scf.yield", carried.current())
        return (block,)

    blocks = carried.trace(attempt)
    carried.leave(emit("scf.for", [start, stop, step, *carried.initial()], carried.types(), items.hint, blocks))


def _unroll(
    items: Iterable[object], body: Callable[[object], None], broke: Thunk | None, dead: Collection[str]
) -> None:
    if isinstance(items, Value):
        raise TraceError(f"cannot loop over a device value of type {items.type}; did you mean range(...)?")
    stopped: Value | bool = False
    guarded = 0
    for item in items:
        if isinstance(stopped, Value):
            guarded += 1
            if guarded > _MAX_GUARDED_ITERATIONS:
                raise TraceError("this loop is unrolled, and is too long for a run-time `break`; use range or while")
            _branch(stopped, (_nothing, functools.partial(body, item)), dead, roots=(body,))
        else:
            body(item)
        stopped = broke is not None and truth(broke())
        if stopped is True:
            break


class _SetBySection(Unavailable):
    """A variable that one kind of core changed. The other kind still has the value from before."""

    __slots__ = ("before", "core")

    def __init__(self, name: str, core: str, before: object) -> None:
        super().__init__(f"'{name}' was changed in a {core} section, and its value cannot leave that section")
        self.core = core
        self.before = before


def scope(variables: Thunk) -> AbstractContextManager[Callable[[], AbstractContextManager[None]]]:
    """Starts a `with` statement that uses `variables`. The result is called once the statement's own items are open."""
    return nullcontext(functools.partial(_scope_body, current_trace().core, variables))


@contextmanager
def _scope_body(outer_core: str | None, variables: Thunk) -> Iterator[None]:
    core = current_trace().core
    if core is None or core == outer_core:
        yield
        return
    entry = [(name, cell, read_cell(cell)) for name, cell in cells_of(variables)]
    for _, cell, content in entry:
        if isinstance(content, _SetBySection) and content.core != core:
            write_cell(cell, content.before)
    inside = [read_cell(cell) for _, cell, _ in entry]
    yield
    for (name, cell, outside), before in zip(entry, inside, strict=True):
        if read_cell(cell) is before:
            write_cell(cell, outside)
        elif before is not UNBOUND:
            write_cell(cell, _SetBySection(name, core, before if before is outside else outside))
