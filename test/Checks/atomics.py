# RUN: %python %s
"""Atomics and flags in GM order what they really order, and hide nothing else."""

from pipes import BARRIER, GM, REGISTER, UB, copy_in, copy_out, flag, fresh, in_block, load, outcome, scope, store

import numpy as np
from runtest import check

RACE = {"findings": ["race"]}
ZEROS = np.zeros(1024, np.int32)


def threads(*lines, count=128):
    top = "%tid = pto.get_tid_x : i32\n%t = arith.index_cast %tid : i32 to index"
    return "\n".join([f"pto.section.simt<<<{count}, 1, 1>>> {{", top, *lines, "}"])


def when_equal(left, right, *lines):
    name = f"%equal{next(fresh)}"
    return "\n".join([f"{name} = arith.cmpi eq, {left}, {right} : i32", f"scf.if {name} {{", *lines, "}"])


def count_up(word=0, name="%ticket"):
    return (
        f"{name}_at = pto.addptr %x, %i{word} : {GM} -> {GM}\n{name} = pto.atomic_add {name}_at, %w1 : {GM}, i32 -> i32"
    )


def poll(word):
    test = f"%flag = pto.ld_dev %x[%i{word}] : {GM} -> i32\n%clear = arith.cmpi eq, %flag, %w0 : i32"
    return f"scf.while : () -> () {{ {test}\nscf.condition(%clear) }} do {{ scf.yield }}"


def raise_flag(word):
    return f"pto.st_dev %w1, %x[%i{word}] : {GM}, i32"


def test_sum_of_threads():
    """Whichever thread reads the sum, it needs a barrier or the last ticket."""
    report = [load("%sum", "%x", "%i0"), store("%sum", "%y", "%i0")]
    for reader in ("%w0", "%w127"):
        outcome(threads(count_up(), when_equal("%tid", reader, *report)), x=ZEROS.copy(), **RACE)
        y = outcome(threads(count_up(), "pto.syncthreads", when_equal("%tid", reader, *report)), x=ZEROS.copy())
        assert y[0] == 128
    assert outcome(threads(count_up(), when_equal("%ticket", "%w127", *report)), x=ZEROS.copy())[0] == 128


def test_ticket_carries_data():
    """The last ticket follows each thread's earlier store, but not a later one, nor one before another counter."""
    own, peek = store("%w1", "%ub0", "%t"), [load("%v", "%ub0", "%i5"), store("%v", "%y", "%i0")]
    last = when_equal("%ticket", "%w127", *peek)
    assert outcome(threads(own, count_up(), last), x=ZEROS.copy())[0] == 1
    outcome(threads(count_up(), own, last), x=ZEROS.copy(), **RACE)
    outcome(threads(count_up(), own, count_up(1, "%other"), last), x=ZEROS.copy(), **RACE)


def test_bytes_of_one_word():
    narrow = f"%bytes = pto.castptr %y : {GM} -> !pto.ptr<i8, gm>\n%byte = arith.trunci %tid : i32 to i8"
    put = "pto.store %byte, %bytes[{}] : !pto.ptr<i8, gm>, i8"
    check(outcome(threads(narrow, put.format("%t"))).view(np.uint8)[:128], np.arange(128))
    outcome(threads(narrow, put.format("%t"), when_equal("%tid", "%w3", put.format("%i0"))), **RACE)


def test_threads_of_two_blocks():
    value = "%value = arith.trunci %block : i64 to i32"
    for atomic in ([count_up()], [count_up(), when_equal("%ticket", "%w999", store("%w1", "%x", "%i64"))]):
        outcome(value, threads(*atomic, store("%value", "%y", "%t")), x=ZEROS.copy(), blocks=2, **RACE)
    # The block with the last ticket may read what the other stored before its own.
    last = when_equal("%ticket", "%w1", load("%v", "%y", "%i0"), store("%v", "%y", "%i64"))
    hand_over = threads(store("%w7", "%y", "%me"), "pto.threadfence", count_up(), last, count=1)
    assert outcome(hand_over, x=ZEROS.copy(), blocks=2)[64] == 7


def test_atomic_copies_after_a_plain_one():
    start = [copy_in(), BARRIER, in_block(0, copy_out()), BARRIER]
    adds = ["pto.set_atomic_s32\npto.set_atomic_add", copy_out()]
    outcome(*start, *adds, blocks=8, **RACE)
    meet = "pto.set_cross_block <PIPE_MTE3>, 0\npto.wait_cross_block <PIPE_MTE3>, 0"
    check(outcome(*start, meet, *adds, blocks=8)[:64], 9 * np.arange(1, 65))


def test_whose_flag():
    def hand_over(other_word, polled, **options):
        producer = in_block(0, copy_in(), BARRIER, copy_out())
        consumer = in_block(2, poll(polled), copy_in(gm="%y"))
        flags = [in_block(0, raise_flag(512)), in_block(1, raise_flag(other_word))]
        outcome(producer, BARRIER, *flags, consumer, x=ZEROS.copy(), blocks=3, **options)

    hand_over(513, 512)
    hand_over(513, 513, **RACE)
    hand_over(512, 512, **RACE)


def test_no_reader_is_forgotten():
    """The last block overwrites what nine others have read, and may miss the flag of any one of them."""
    for missed in (0, 4, 8, None):
        readers = [in_block(each, copy_in(gm="%y"), BARRIER, raise_flag(512 + 16 * each)) for each in range(9)]
        polls = [poll(512 + 16 * each) for each in range(9) if each != missed]
        writer = in_block(9, copy_in(), BARRIER, *polls, copy_out())
        outcome(*readers, writer, x=ZEROS.copy(), blocks=10, **({} if missed is None else RACE))


def test_discarded_load():
    """Thread 1 loads what thread 0 stores. The select's condition may come before or after that load."""
    peek = load("%v", "%ub0", "%i0")
    for reader, options in [("%w0", {}), ("%w1", RACE)]:
        wanted = f"%wanted = arith.cmpi eq, %tid, {reader} : i32"
        for steps in ([wanted, peek], [peek, wanted]):
            choose = ["%kept = arith.select %wanted, %v, %w0 : i32", store("%kept", "%y", "%t")]
            outcome(
                threads(when_equal("%tid", "%w0", store("%w7", "%ub0", "%i0")), *steps, *choose, count=2), **options
            )


def test_racing_load_that_is_only_compared():
    compare = scope(
        '%all = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>',
        f"%data = pto.vlds %ub0[%i0] : {UB} -> {REGISTER}",
        f'%set = pto.vcmps %data, %w0, %all, "ne" : {REGISTER}, i32, !pto.mask<b32> -> !pto.mask<b32>',
        f'pto.psts %set, %ub256[%i0], "NORM" : !pto.mask<b32>, {UB}, index',
    )
    for x in (ZEROS, ZEROS + 5):
        outcome(copy_in(), compare, BARRIER, copy_out(256, 32), x=x, **RACE)
    outcome(copy_in(), flag("MTE2", "V"), compare, BARRIER, copy_out(256, 32))


test_sum_of_threads()
test_ticket_carries_data()
test_bytes_of_one_word()
test_threads_of_two_blocks()
test_atomic_copies_after_a_plain_one()
test_whose_flag()
test_no_reader_is_forgotten()
test_discarded_load()
test_racing_load_that_is_only_compared()
