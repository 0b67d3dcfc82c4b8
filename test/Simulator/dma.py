# RUN: %python %s
"""Copies with strides, loops, padding and atomics, and launches of many blocks."""

import itertools
import re
from pipes import BARRIER, GM, UB, copy_in, copy_out, kernel, outcome

import numpy as np
from command import compiled, refused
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
        # The rest of a row's last block gets the row's first element, unless another row follows at once.
        if size and (levels[0][2] != size or target == (levels[0][0] - 1) * size):
            want[target + size :][: -(target + size) % 32] = x[source]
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
    test_padding(element, 3, 32 // TYPES[element].itemsize)


def rows_in(size, count, source_stride, stride, ub=0, pad=""):
    types = ", pad i32, i64, i64" * bool(pad)
    copy = f"pto.mte_gm_ub %x, %ub{ub}, %0, {size} nburst({count}, {source_stride}, {stride}) {pad}"
    return f"{copy} : {GM}, {UB}, i64, i64, i64, i64, i64{types}"


def at_run_time(number):
    return f"%half = pto.get_block_idx\n%n = arith.addi %half, %{number} : i64"


# One instruction takes 4095 rows, so more are split, in both directions.
for count in ("%5000", "%n"):
    x, y = sample("si32", 10000), np.zeros(10000, np.int32)
    rows_out = f"pto.mte_ub_gm %ub0, %y, %4 nburst({count}, %4, %8) : {UB}, {GM}, i64, i64, i64, i64"
    run(kernel(at_run_time(5000), rows_in("%4", count, "%8", "%4"), BARRIER, rows_out), x, y)
    check(y, x * (np.arange(10000) % 2 == 0), f"{count} rows")

# A value that does not fit its field is an error as a constant, and a finding at run time.
refused(kernel(rows_in("%32", "%2", "%32", "%128", pad="pad(%w0, %9, %0)")), "at most 8 elements (32 bytes), not 9")
for number, copy in [
    (9, rows_in("%32", "%2", "%32", "%128", pad="pad(%w0, %n, %0)")),
    (64, rows_in("%32", "%2", "%32", "%128", pad="pad(%w0, %0, %n)")),
    (2**21 + 32, rows_in("%n", "%1", "%0", "%0")),
    (2**21 + 32, rows_in("%32", "%2", "%32", "%n")),
    (2**45, rows_in("%32", "%2", "%n", "%32")),
]:
    outcome(at_run_time(number), copy, findings=["field-overflow"], at=["mte_gm_ub"])

# The rows of one copy arrive in any order.
outcome(rows_in("%64", "%2", "%64", "%32"), findings=["race"], says=["its rows overlap"])
overlapping = f"pto.mte_ub_gm %ub0, %y, %32 nburst(%2, %32, %28) : {UB}, {GM}, i64, i64, i64, i64"
outcome(copy_in(), BARRIER, overlapping, findings=["race"], says=["writes byte 28 of buffer 'arg1' twice"])

# Padding without a pad value is undefined, which matters only if it is used.
unset = (
    f"%no = arith.constant false\npto.copy_gm_to_ubuf %x, %ub0, %0, %1, %32, %0, %2, %no, %0, %32, %64 : {GM}, {UB}, "
)
unset += "i64, i64, i64, i64, i64, i1, i64, i64, i64"
check(outcome(unset, BARRIER, copy_out(0, 32))[:8], np.arange(1, 9))
outcome(unset, BARRIER, copy_out(0, 36), findings=["undefined-value"], says=["no pad value"])

# An atomic sum of f16 overflows to infinity, though CTRL starts by asking for 65504.
x, y = np.full(128, 60000, np.float16), np.full(128, 60000, np.float16)
source = kernel(copy_in(), BARRIER, "pto.set_atomic_f16\npto.set_atomic_add", copy_out())
run(source, x, y)
check(y, np.float16(np.inf))
y[:] = 60000
run(kernel(copy_in(), BARRIER, f"pto.set_ctrl %{1 << 60 | 2 << 6} : i64", copy_out()), x, y)
check(y, np.float16(65504))

# The loop counts and the atomic mode of an earlier kernel do not matter, and later kernels find them reset.
ir = compiled(kernel(copy_in(), BARRIER, copy_out())).decode()
header = re.search(r"define .*\n", ir)[0]
left_over = "".join(f"call void @llvm.hivm.SET.LOOP.SIZE.{way}(i64 0)\n" for way in ("OUTTOUB", "UBTOOUT"))
x, y = sample("si32"), np.ones(64, np.int32)
run(ir.replace(header, f"{header}{left_over}call void @llvm.hivm.SET.CTRL(i64 {4 << 6})\n"), x, y)
check(y, x, "after another kernel")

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
