# RUN: %python %s
"""What a scope costs beside its vector instructions: loops, branches, scalar arithmetic, spills and bank conflicts."""

import re

from runtest import run
from timedscope import MASK, UB, Body


def per_iteration(body):
    return (body.cycles(200) - body.cycles(100)) / 100


def bound_of(body):
    return re.search(r"bound by (.*) \(", run(body.kernel(200), 0, flags=["--profile", "--no-check"]).stdout)[1]


def with_inner_loop(trips):
    body = Body()
    body.lines.append("br label %inner\ninner:\n%j = phi i32 [0, %loop], [%nextJ, %inner]")
    body.store(body.op("vmins", body.load()))
    body.lines.append(f"%nextJ = add i32 %j, 1\n%goesOn = icmp ult i32 %nextJ, {trips}")
    body.lines.append("br i1 %goesOn, label %inner, label %last\nlast:")
    body.latch = "%last"
    return body


# The vendor's library takes 7, 8 and 15 cycles for a row of 2, 3 and 10 registers.
assert [per_iteration(with_inner_loop(trips)) for trips in (2, 3, 10)] == [7, 8, 15]
assert bound_of(with_inner_loop(2)) == "loop set-up and branches"

# A branch is slow, and makes its loop go round by another.
body = Body()
body.lines.append("%isFirst = icmp eq i32 %count, 0\nbr i1 %isFirst, label %then, label %last\nthen:")
body.store("%carried")
body.lines.append("br label %last\nlast:")
body.latch = "%last"
assert per_iteration(body) == 2 * 10

# An address that is linear in the counter is free, and so is an invariant. Anything else takes a cycle a step.
for steps, cycles in [
    (["mul i32 %count, 8", "add i32 {}, 64", "shl i32 {}, 2"], 1),
    (["ptrtoint ptr addrspace(1) %gm to i32", "urem i32 {}, 7", "mul i32 {}, 32"], 1),
    (["urem i32 %count, 7", "add i32 {}, 64", "mul i32 {}, 32"], 3),
]:
    body, offset = Body(), None
    for step in steps:
        offset = body.scalar_op(step.format(offset))
    body.load(offset)
    assert per_iteration(body) == cycles, steps
assert bound_of(body) == "scalar arithmetic"


def holding(count):
    body = Body()
    for value in [body.load() for _ in range(count)]:
        body.store(value)
    return body


# Each register too many is stored and loaded once more, and the load waits for the store.
fitting, spilling = per_iteration(holding(32)), per_iteration(holding(40))
assert fitting <= 1.5 * 32 and spilling >= 1.5 * 40 + 8 * 9, (fitting, spilling)
assert bound_of(holding(40)) == "spills"


def strided(stride, stores):
    body, operands = Body(), f"{UB} null, i32 {stride << 16}, i32 0, {MASK} %all"
    if stores:
        body.lines.append(f"call void @llvm.hivm.vsstb.{body.suffix}({body.type} %carried, {operands})")
    else:
        body.define(f"vsldb.{body.suffix}({operands})")
    return body


# UB has 16 banks of a block, and two of them share a write port. An odd stride reaches eight different ones.
assert [per_iteration(strided(stride, stores=False)) for stride in (17, 8, 16)] == [1, 4, 8]
assert [per_iteration(strided(stride, stores=True)) for stride in (17, 4, 8)] == [1, 4, 8]
assert bound_of(strided(16, stores=False)) == "bank conflicts"


def gathering(pitch):
    body, indices = Body(), ", ".join(f"i32 {pitch * lane}" for lane in range(64))
    body.define(f"vgather2.v300.{body.suffix}({UB} null, <64 x i32> <{indices}>, {MASK} %all)")
    return body


# A column of rows of 512 bytes lies in one sub-bank. Lanes that want the same word do not conflict.
assert [per_iteration(gathering(pitch)) for pitch in (0, 130, 128)] == [10, 10, 64]
