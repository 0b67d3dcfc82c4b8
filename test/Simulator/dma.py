# RUN: %python %s
"""Copies with strides, loops, padding and atomics, and launches of many blocks."""

import itertools
from pipes import BARRIER, GM, UB, copy_in, copy_out, kernel, outcome

import numpy as np
from runtest import TYPES, check, maximum, minimum, run, sample

SIZE = 16384


def group(word, numbers):
    return f"{word}({', '.join(f'%{number}' for number in numbers)})"


def rows(levels):
    """The (source, destination) of each row. A level is a count and the two strides, innermost first."""
    counts, *strides = np.array(levels).T
    return [np.dot(strides, trips) for trips in itertools.product(*map(range, counts))]


def describe(levels):
    groups = " ".join([group("nburst", levels[0]), *(group("loop", level) for level in levels[1:])])
    return groups, ", loop i64, i64, i64" * len(levels[1:])


def test_strides(size, levels):
    """A plain copy follows each, and must not inherit the loops."""
    x, y = sample("ui8", SIZE), sample("ui8", SIZE)
    groups, types = describe(levels)
    want = y.copy()
    for source, target in rows(levels):
        want[target:][:size] = x[source:][:size]
    load = f"pto.mte_gm_ub %x, %ub0, %0, %{size} {groups} : {GM}, {UB}, i64, i64, i64, i64, i64{types}"
    run(kernel(copy_in(0, SIZE, "%y"), BARRIER, load, copy_in(SIZE, SIZE), BARRIER, copy_out(0, SIZE)), x, y)
    check(y, want, f"GM to UB {levels}")

    levels = [(count, target, source) for count, source, target in levels]
    groups, types = describe(levels)
    for source, target in rows(levels):
        want[target:][:size] = x[source:][:size]
    store = f"pto.mte_ub_gm %ub0, %y, %{size} {groups} : {UB}, {GM}, i64, i64, i64, i64{types}"
    run(kernel(copy_in(0, SIZE), BARRIER, store, BARRIER, copy_out(0, SIZE, "%x")), x, y)
    check(y, want, f"UB to GM {levels}")


LEVELS = [(3, 51, 64), (2, 170, 256), (3, 400, 640), (2, 1300, 2048), (2, 3001, 8192)]
for depth in range(1, 6):
    test_strides(45, LEVELS[:depth])
test_strides(10, [(7, 16, 10)])
test_strides(0, LEVELS[:1])
test_strides(32, [(0, 32, 32)])
test_strides(32, [LEVELS[0], (0, 32, 32)])


def test_padding(element, left, right):
    """The pad goes on to the end of the 32-byte block, and no further."""
    x, y, pad = sample(element, 1024), sample(element, 1024), sample(element, special=False)[0]
    want, per_block, scalar = y.copy(), 32 // x.itemsize, element.lstrip("su")
    for row in range(3):
        line = want[row * 256 // x.itemsize :][: -(-(left + 5 + right) // per_block) * per_block]
        line[:] = pad
        line[left:][:5] = x[7 * row :][:5]
    gm, ub = f"!pto.ptr<{element}, gm>", f"!pto.ptr<{element}, ub>"
    lines = [
        f"%pad = arith.constant 0x{pad.tobytes()[::-1].hex()} : {scalar}",
        f"%from = pto.castptr %x : {GM} -> {gm}\n%to = pto.castptr %0 : i64 -> {ub}",
        f"pto.mte_gm_ub %from, %to, %0, %{5 * x.itemsize} nburst(%3, %{7 * x.itemsize}, %256)",
        f"pad(%pad, %{left}, %{right}) : {gm}, {ub}, i64, i64, i64, i64, i64, pad {scalar}, i64, i64",
    ]
    run(kernel(copy_in(0, y.nbytes, "%y"), BARRIER, *lines, BARRIER, copy_out(0, y.nbytes)), x, y)
    check(y, want, f"padding of {element}, {left} and {right}")


for element in ("ui8", "si16", "f16", "bf16", "f32"):
    test_padding(element, 0, 0)
    test_padding(element, 3, 25)

within = f"pto.mte_ub_ub %ub0, %ub2048, %2 nburst(%3, %1, %4) : {UB}, {UB}, i64, i64, i64, i64"
want = np.arange(1, 1025).reshape(-1, 8)
for row in range(3):
    want[64 + 6 * row :][:2] = want[3 * row :][:2]
check(outcome(copy_in(0, 4096), BARRIER, within, BARRIER, copy_out(0, 4096)), want.ravel(), "UB to UB")

# Block b combines row b of x into y. Blocks do so in order, on any number of threads.
for element, (name, combine) in itertools.product(
    ["si8", "si16", "si32", "f16", "bf16", "f32"], {"add": np.add, "max": maximum, "min": minimum}.items()
):
    x, y = sample(element, 5 * 256 // TYPES[element].itemsize, special=False).reshape(5, -1), sample(element)
    want = y.copy()
    for row in x:
        want = combine(want, row)
    mine = f"%offset = arith.muli %me, %i64 : index\n%mine = pto.addptr %x, %offset : {GM} -> {GM}"
    modes = [f"pto.set_atomic_{element.replace('si', 's')}", f"pto.set_atomic_{name}"]
    flags = ["--no-check", "--threads=3"] * (name == "add")
    run(
        kernel(mine, copy_in(gm="%mine"), BARRIER, *modes, copy_out(), "pto.set_atomic_none"),
        x,
        y,
        blocks=5,
        flags=flags,
    )
    check(y, want, f"atomic {name} of {element}")

queries = [
    "%count = pto.get_block_num",
    "%both = arith.muli %count, %block : i64",
    "%v = arith.trunci %both : i64 to i32",
]
for flags in ([], ["--seed=5"], ["--no-check", "--threads=4"]):
    y = outcome(*queries, f"pto.st_dev %v, %y[%me] : {GM}, i32", blocks=300, flags=flags)
    check(y[:300], 300 * np.arange(300), f"block numbers {flags}")
