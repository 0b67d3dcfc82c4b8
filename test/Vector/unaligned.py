# RUN: %python %s
"""The streams that load and store at any element, and the AR register."""

import numpy as np
from runtest import FLOATS, INTEGERS, TYPES, sample
from scope import Scope, lanes_of, some_lanes, vreg

ALIGN = "!pto.align"


def start_store(scope, skipped):
    """Some streams start before the scope."""
    return scope.define(f"pto.init_align : {ALIGN}", ALIGN, into=scope.prologue if skipped == 5 else None)


def target(scope, element, skipped, written, label):
    """A pointer `skipped` elements into random data, which must end up with the bytes of `written` there."""
    want = sample(element, 1024)
    pointer = scope.memory(want)
    want[skipped:].view(np.uint8)[: written.nbytes] = written.view(np.uint8)
    scope.expect_memory(pointer, want.view(np.uint8), f"{label} {element} from {skipped}")
    return advance(scope, pointer, skipped)


def advance(scope, pointer, count):
    text = f"pto.addptr {pointer}, {scope.constant(count)} : {pointer.type} -> {pointer.type}"
    return scope.define(text, pointer.type, into=scope.prologue)


def test_loads(scope, element, skipped):
    count, memory = lanes_of(element), sample(element, 1024)
    pointer = advance(scope, scope.memory(memory), skipped)
    state = scope.op("vldas", pointer, to=ALIGN)
    for trip in range(2):
        step = scope.constant(count)
        value, state, pointer = scope.op("vldus", pointer, state, step, to=[vreg(element), ALIGN, pointer.type])
        scope.expect(value, memory[skipped + trip * count :][:count], f"vldus {element} from {skipped}, trip {trip}")
    value, _ = scope.op("vldus", pointer, state, to=[vreg(element), ALIGN])
    scope.expect(value, memory[skipped + 2 * count :][:count], f"last vldus {element} from {skipped}")


def test_stores(scope, element, skipped):
    pieces = [(sample(element), length) for length in (1, 0, lanes_of(element), 37, 2)]
    written = np.concatenate([values[:length] for values, length in pieces])
    pointer, state = target(scope, element, skipped, written, "vstus"), start_store(scope, skipped)
    for values, length in pieces[:-1]:
        operands = state, scope.constant(length, "i32"), scope.load(values), pointer
        state, pointer = scope.op("vstus", *operands, to=[ALIGN, pointer.type])
    last = scope.constant(pieces[-1][1], "i32")
    state = scope.op("vstus", state, last, scope.load(pieces[-1][0]), pointer)
    scope.op("vstas", state, pointer, last, to=[])


def test_compaction(scope, element, skipped):
    pieces = [(sample(element), some_lanes(lanes_of(element))) for _ in range(3)]
    written = np.concatenate([values[active] for values, active in pieces])
    pointer, state = target(scope, element, skipped, written, "vstur"), start_store(scope, skipped)
    scope.define('pto.sprclr "AR"')
    for values, active in pieces:
        kept = scope.op("vsqz", scope.load(values), scope.mask(active))
        state = scope.op("vstur", state, kept, pointer, "POST_UPDATE")
    scope.op("vstar", state, pointer, to=[])
    for name, offset in [("sprsts", 12), ("sprsti", 3)]:
        size = scope.memory(np.zeros(8, np.uint32))
        scope.define(f'pto.{name} "AR", {size}[{scope.constant(offset, "i32")}] : {size.type}, i32')
        scope.expect_memory(size, np.uint32([0, 0, 0, written.nbytes, 0]), f"{name} {element}")


def test_masks(scope, element, skipped):
    masks = [some_lanes(lanes_of(element)) for _ in range(5)]
    written = np.packbits(np.concatenate(masks), bitorder="little")
    # Each mask's bits must start at a multiple of their own size.
    start = skipped * (lanes_of(element) // 8) // TYPES[element].itemsize
    pointer, state = target(scope, element, start, written, "pstu"), start_store(scope, skipped)
    for active in masks:
        state, pointer = scope.op("pstu", state, scope.mask(active), pointer, to=[ALIGN, pointer.type])
    scope.op("vstas", state, pointer, scope.constant(0, "i32"), to=[])


for element in INTEGERS + FLOATS:
    scope = Scope()
    for skipped in (0, 5, lanes_of(element) // 8 - 1):
        for test in [test_loads, test_stores, test_compaction] + [test_masks] * (element in ("ui16", "ui32")):
            test(scope, element, skipped)
    scope.run()
