# RUN: %python %s
"""Programs in which moving, sharing or repeating an op would change its result."""

from pipes import BARRIER, REGISTER, UB, copy_in, copy_out, kernel, outcome, scope, store

import numpy as np
from command import refused
from runtest import check

MASK = "!pto.mask<b32>"
ALL = f'%all = pto.pset_b32 "PAT_ALL" : {MASK}'
LEVELS = [[], ["-O0"]]


def keep(value, address):
    return f"pto.vsts {value}, %ub{address}[%i0], %all : {REGISTER}, {UB}, {MASK}"


def test_counter_near_its_limit(bits, upper, step):
    constants = [f"%{name} = arith.constant {n} : i{bits}" for name, n in [("from", 0), ("to", upper), ("step", step)]]
    loop = f"""%zeros = pto.vbr %w0 : i32 -> {REGISTER}
    %trips = scf.for %at = %from to %to step %step iter_args(%count = %zeros) -> {REGISTER} : i{bits} {{
      %next = pto.vadds %count, %w1, %all : {REGISTER}, i32, {MASK} -> {REGISTER}
      scf.yield %next : {REGISTER}
    }}"""
    for flags in LEVELS:
        lines = [*constants, scope(ALL, loop, keep("%trips", 0)), BARRIER, copy_out()]
        assert outcome(*lines, flags=["--max-steps=100000", *flags])[0] == len(range(0, upper, step))


def test_conversions_around_a_change_of_control():
    def narrow(name):
        halves = "!pto.vreg<128xi16>"
        return f"""{name}h = pto.vcvt %wide, %all {{sat = "NOSAT", part = "EVEN"}} : {REGISTER}, {MASK} -> {halves}
        {name} = pto.vbitcast {name}h : {halves} -> {REGISTER}"""

    first = [ALL, f"%wide = pto.vbr %w70000 : i32 -> {REGISTER}", narrow("%a"), keep("%a", 0)]
    first.append(f"pto.set_ctrl %{1 << 60} : i64")
    for flags in LEVELS:
        y = outcome(*first, narrow("%b"), keep("%b", 256), BARRIER, copy_out(0, 512), flags=flags)
        check(y[[0, 64]], [70000 % 65536, 32767])
    refused(kernel(*first, keep("%a", 256)), "cannot leave its vector scope")


def test_scalar_stores_around_a_barrier():
    before = [copy_in(), BARRIER, store("%w50", "%ub0", "%i3"), 'pto.mem_bar "ST_VLD"']
    copy = [ALL, f"%data = pto.vlds %ub0[%i0] : {UB} -> {REGISTER}", keep("%data", 256)]
    after = ['pto.mem_bar "VST_ST"', store("%w60", "%ub256", "%i4"), BARRIER, copy_out(256)]
    check(outcome(*before, *copy, *after)[:6], np.int32([1, 2, 3, 50, 60, 6]))


for loop in [(16, 32000, 8192), (16, 32760, 64), (8, 127, 2), (32, 2**31 - 5, 2**28)]:
    test_counter_near_its_limit(*loop)
test_conversions_around_a_change_of_control()
test_scalar_stores_around_a_barrier()
