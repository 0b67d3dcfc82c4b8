# RUN: %python %s
"""The data cache: what each core sees, the mistakes that are found, and a handshake under many interleavings."""

from pipes import BARRIER, GM, UB, copy_in, copy_out, in_block, load, outcome, store

import numpy as np
from runtest import check

MEET = "pto.set_cross_block <PIPE_S>, 0\npto.wait_cross_block <PIPE_S>, 0"
CORES, SEEDS = 24, range(1, 25)


def dcci(pointer):
    return f'pto.dcci {pointer} "SINGLE_CACHE_LINE" : {GM}'


def offset(name, pointer, index):
    return f"{name} = pto.addptr {pointer}, {index} : {GM} -> {GM}"


# Writer and reader each need a dcci.
write, warm = store("%w99", "%x", "%i0"), in_block(1, load("%old", "%x", "%i0"), store("%old", "%y", "%i1"))
read = [load("%new", "%x", "%i0"), store("%new", "%y", "%i0")]


def hand_over(after_write, before_read, **options):
    return outcome(
        warm, MEET, in_block(0, write, after_write), MEET, in_block(1, before_read, *read), MEET, blocks=2, **options
    )[0]


assert hand_over(dcci("%x"), dcci("%x")) == 99
assert hand_over(f'pto.dcci %y "ENTIRE_DATA_CACHE", "CACHELINE_OUT" : {GM}', dcci("%x")) == 99
assert hand_over(dcci("%x"), "", findings=["stale-read"], at=["%new = pto.load", "pto.store %w99"]) == 1
assert hand_over("", dcci("%x"), findings=["missing-dcci"], at=["%new = pto.load", "pto.store %w99"]) == 1
assert hand_over(dcci("%y"), dcci("%x"), findings=["missing-dcci"]) == 1
for elsewhere in [
    f'%x "ENTIRE_DATA_CACHE", "CACHELINE_UB" : {GM}',
    f'%x "SINGLE_CACHE_LINE", "CACHELINE_ATOMIC" : {GM}',
    f'%ub0 "ENTIRE_DATA_CACHE" : {UB}',
]:
    assert hand_over(f"pto.dcci {elsewhere}", dcci("%x"), findings=["missing-dcci"]) == 1
assert hand_over("", "", flags=["--no-check"]) == 1

# Copies and the _dev ops pass the cache by.
echo = [BARRIER, copy_in(0, 4), BARRIER, copy_out(0, 4)]
assert outcome(write, *echo, findings=["missing-dcci"], at=["mte_gm_ub", "pto.store"])[0] == 1
assert outcome(write, dcci("%x"), *echo)[0] == 99
assert outcome(f"pto.st_dev %w99, %x[%i0] : {GM}, i32", *echo)[0] == 99

# A store that is written back late undoes a copy to the same bytes.
overwrite = [BARRIER, copy_in(), BARRIER, copy_out(0, 4)]
early = store("%w99", "%y", "%i0")
for end in ("", BARRIER):
    assert outcome(early, *overwrite, end, findings=["missing-dcci"], says=["will be undone"])[0] == 99
assert outcome(early, dcci("%y"), *overwrite)[0] == 1

# A flag that stays in the writer's cache is named when its reader polls for ever.
poll = ["scf.while : () -> () {", dcci("%y"), load("%done", "%y", "%i0"), "%waits = arith.cmpi eq, %done, %w0 : i32"]
poll = in_block(1, *poll, "scf.condition(%waits) } do { scf.yield }")
outcome(in_block(0, early), poll, MEET, blocks=2, failure="deadlock", says=["data cache"], at=["pto.store %w99"])
outcome(in_block(0, early, dcci("%y")), poll, MEET, blocks=2)

# A line goes back whole, so of two cores that share one, the later undoes the other's store.
y = outcome(store("%w7", "%y", "%me"), MEET, blocks=2, findings=["shared-line"], says=["whole 64-byte line"])
assert sorted(y[:2]) == [0, 7]
check(outcome(f"pto.st_dev %w7, %y[%me] : {GM}, i32", MEET, blocks=2)[:2], 7)
check(outcome("%mine = arith.muli %me, %i16 : index", store("%w7", "%y", "%mine"), MEET, blocks=2)[:32:16], 7)


def handshake(flag_at, order, seed, **options):
    """Each block but the first writes its id, its kind and a flag, and flushes the lines in `order`.

    The first waits for each flag in turn, and copies to y the id and the kind that it then sees.
    """
    record = ["%start = arith.muli %core, %i32 : index", offset("%fields", "%x", "%start")]
    record.append(offset("%flag", "%fields", f"%i{flag_at}"))
    y = outcome(
        "%is_first = arith.cmpi eq, %block, %0 : i64",
        "scf.if %is_first {",
        f"scf.for %core = %i1 to %i{CORES} step %i1 {{",
        *record,
        "scf.while : () -> () {",
        dcci("%flag"),
        load("%done", "%flag", "%i0"),
        "%waits = arith.cmpi eq, %done, %w0 : i32",
        "scf.condition(%waits) } do { scf.yield }",
        load("%id", "%fields", "%i0"),
        load("%kind", "%fields", "%i1"),
        store("%id", "%y", "%core"),
        "%second = arith.addi %core, %i512 : index",
        store("%kind", "%y", "%second"),
        "} } else {",
        "%core = arith.addi %me, %i0 : index",
        *record,
        "%id = arith.trunci %block : i64 to i32",
        store("%id", "%fields", "%i0"),
        store("%w2", "%fields", "%i1"),
        store("%w1", "%flag", "%i0"),
        dcci(order[0]),
        # Other cores may run here.
        f"scf.for %delay = %i0 to %i40 step %i1 {{ {BARRIER} }}",
        *map(dcci, order[1:]),
        "}",
        x=np.zeros(32 * CORES, np.int32),
        blocks=CORES,
        flags=[f"--seed={seed}", *options.pop("flags", [])],
        **options,
    )
    return y[1:CORES], y[513 : 512 + CORES]


for seed in [0, *SEEDS]:
    for flag_at, order in [(2, ["%fields"])] + [(16, ["%fields", "%flag"])] * (seed < 4):
        ids, kinds = handshake(flag_at, order, seed)
        check(ids, np.arange(1, CORES), f"ids under seed {seed}")
        check(kinds, 2, f"kinds under seed {seed}")

# Flushing the flag first is caught even when the timing is lucky, as with seed 0.
WRONG_ORDER = (16, ["%flag", "%fields"])
ids, _ = handshake(*WRONG_ORDER, 0, findings=["missing-dcci"], says=["put its dcci first"])
check(ids, np.arange(1, CORES), "ids under a lucky interleaving")
for seed in SEEDS[:6]:
    handshake(*WRONG_ORDER, seed, findings=["missing-dcci"])

# Under some seeds the flag really arrives without the fields. A seed always gives the same run.
runs = [tuple(handshake(*WRONG_ORDER, seed, flags=["--no-check"])[0]) for seed in [*SEEDS[:8], SEEDS[0]]]
assert any(0 in ids for ids in runs) and len(set(runs)) > 1 and runs[0] == runs[-1]
