# RUN: %python %s
"""A wait holds only its own pipe, and the work behind it runs later with the operands that it was issued with."""

import random
from collections import Counter
from pipes import BARRIER, GM, copy_in, copy_out, flag, in_block, load, move, outcome, scope, signal, store

import numpy as np
from runtest import check

X = np.arange(1, 1025)
MODES = [[], ["--no-check"], ["--seed=5"]]


def lock(verb, pipe, number=0, mode=0):
    return f'pto.{verb}_buf "PIPE_{pipe}", {number}, {mode}'


# The stages of a kernel, issued last to first.
backwards = [signal("wait", "V", "MTE3"), copy_out(256), signal("wait", "MTE2", "V"), scope(move(0, 256))]
backwards += [signal("set", "V", "MTE3"), copy_in(), signal("set", "MTE2", "V")]
for flags in MODES:
    check(outcome(*backwards, flags=flags)[:64], X[:64] + 1)

# Each queued copy keeps its own round's addresses, and the atomic mode of its time.
y = outcome(
    signal("wait", "MTE2", "MTE3"),
    "pto.set_atomic_s32\npto.set_atomic_add",
    "scf.for %row = %i0 to %i256 step %i64 {",
    f"%to = pto.addptr %y, %row : {GM} -> {GM}",
    copy_out(0, 256, "%to"),
    copy_out(0, 256, "%to"),
    "}",
    "pto.set_atomic_none",
    copy_in(),
    signal("set", "MTE2", "MTE3"),
)
check(y[:256], np.tile(2 * X[:64], 4))

# A queued launch of threads.
threads = [
    "pto.section.simt<<<64, 1, 1>>> {\n%tid = pto.get_tid_x : i32\n%t = arith.index_cast %tid : i32 to index",
    load("%v", "%ub0", "%t"),
    store("%v", "%y", "%t"),
    "}",
]
check(outcome(signal("wait", "MTE2", "V"), *threads, copy_in(), signal("set", "MTE2", "V"))[:64], X[:64])

# A lock waits for a release that is itself in a queue.
y = outcome(
    *(signal("wait", "S", "MTE2"), lock("get", "MTE2"), copy_in(), lock("rls", "MTE2")),
    *(lock("get", "MTE3"), copy_out(), lock("rls", "MTE3"), signal("set", "S", "MTE2")),
)
check(y[:64], X[:64])

# Each block's copy out waits for a signal that it sends only later, from another pipe.
own = f"%offset = arith.muli %me, %i64 : index\n%mine = pto.addptr %y, %offset : {GM} -> {GM}"
meeting = [own, "pto.wait_cross_block <PIPE_MTE3>, 0", copy_out(0, 256, "%mine"), copy_in()]
for flags in MODES:
    check(outcome(*meeting, "pto.set_cross_block <PIPE_MTE2>, 0", blocks=3, flags=flags)[:192], np.tile(X[:64], 3))

# The same while another block keeps busy, polling for what comes after the wait.
busy = f"""scf.while (%n = %w0) : (i32) -> i32 {{
pto.st_dev %n, %y[%i16] : {GM}, i32
%seen = pto.ld_dev %y[%i0] : {GM} -> i32
%clear = arith.cmpi eq, %seen, %w0 : i32
scf.condition(%clear) %n : i32 }} do {{ ^round(%m: i32):
%more = arith.addi %m, %w1 : i32
scf.yield %more : i32 }}"""
wait, meet = "pto.wait_cross_block <PIPE_V>, 0", "pto.set_cross_block <PIPE_MTE3>, 0"
answer = f"pto.st_dev %w1, %y[%i0] : {GM}, i32"
outcome(in_block(0, wait, answer, meet), in_block(1, busy, meet, wait), blocks=2, flags=["--seed=1"])

# Queued work follows a scalar load only if what frees it is issued after that load.
held = [copy_in(), BARRIER, signal("wait", "V", "MTE2"), copy_in()]
peek = [load("%v", "%ub0", "%i3"), store("%v", "%y", "%i0")]
outcome(*held, *peek, signal("set", "V", "MTE2"))
outcome(*held, signal("set", "V", "MTE2"), *peek, says=["[PIPE_MTE2, PIPE_S]"], findings=["race"])

# Junk that a queued scope loads is still traced.
outcome(*backwards[:5], copy_in(0, 4), signal("set", "MTE2", "V"), findings=["never-written"])

# Real deadlocks: a cycle of pipes, and a scalar unit that waits for the pipe that it has yet to free.
STUCK = {"failure": "deadlock"}
cycle = [signal("wait", "MTE2", "V"), signal("set", "V", "MTE2"), signal("wait", "V", "MTE2")]
says = ["forever for the flag [PIPE_MTE2, PIPE_V", "PIPE_MTE2 of block 0, vector core 0 waits for the flag [PIPE_V,"]
outcome(*cycle, signal("set", "MTE2", "V"), says=says, **STUCK)
for stall in (BARRIER, 'pto.dsb "ALL"', flag("V", "S")):
    outcome(signal("wait", "MTE2", "V"), stall, signal("set", "MTE2", "V"), says=["PIPE_S of block 0"], **STUCK)
flood = ["scf.for %round = %i0 to %i2000 step %i1 {", copy_out(0, 0), "}"]
outcome(signal("wait", "V", "MTE3"), *flood, signal("set", "V", "MTE3"), says=["earlier work on PIPE_MTE3"], **STUCK)

# What the vendor leaves undefined.
twice = [signal("set", "MTE2", "V")] * 2 + [signal("wait", "MTE2", "V")] * 2
outcome(*twice, findings=["flag-set-twice"], at=["set_flag", "set_flag"])
outcome(signal("wait", "S", "MTE2"), *twice, signal("set", "S", "MTE2"), findings=["flag-set-twice"])
outcome(signal("wait", "S", "MTE2"), flag("MTE2", "V"), flag("MTE2", "V"), signal("set", "S", "MTE2"))
for uses, says in [
    ([lock("rls", "V")], "no get_buf before it"),
    ([lock("get", "V"), lock("get", "MTE2"), lock("rls", "MTE2")], "before the rls_buf of PIPE_V"),
    ([lock("get", "V"), lock("rls", "V", mode=1)], "another pipe or mode"),
]:
    outcome(*uses, findings=["lock-unpaired"], says=[says])


def random_kernel(rng):
    """Steps on four registers of UB with a flag on each hazard, as a list for each pipe, and what y must hold."""
    pipes, users, events = {"MTE2": [], "V": [], "MTE3": []}, {}, Counter()
    ub, y = {}, np.zeros(1024, np.int32)
    for step in range(10):
        pipe = rng.choice(list(pipes)) if ub else "MTE2"
        source, target = rng.choice(list(ub) or [0]), 256 * rng.randrange(4)
        touched = {"MTE2": [target], "V": [source, target], "MTE3": [source]}[pipe]
        for other in sorted({users.get(address, pipe) for address in touched} - {pipe}):
            pipes[other].append(signal("set", other, pipe, events[other, pipe]))
            pipes[pipe].append(signal("wait", other, pipe, events[other, pipe]))
            events[other, pipe] += 1
        users.update(dict.fromkeys(touched, pipe))
        row = f"%row{step} = pto.addptr {'%x' if pipe == 'MTE2' else '%y'}, %i{64 * step} : {GM} -> {GM}\n"
        if pipe == "MTE2":
            pipes[pipe].append(f"{row}pto.barrier <PIPE_MTE2>\n{copy_in(target, 256, f'%row{step}')}")
            ub[target] = X[64 * step :][:64]
        elif pipe == "V":
            pipes[pipe].append(scope(move(source, target)))
            ub[target] = ub[source] + 1
        else:
            pipes[pipe].append(row + copy_out(source, 256, f"%row{step}"))
            y[64 * step :][:64] = ub[source]
    return list(pipes.values()), y


# However the pipes' instructions are interleaved in the text, the result is the same.
for seed in range(8):
    rng = random.Random(seed)
    pipes, want = random_kernel(rng)
    turns = [index for index, steps in enumerate(pipes) for _ in steps]
    rng.shuffle(turns)
    lines = [pipes[index].pop(0) for index in turns]
    check(outcome(*lines, flags=MODES[seed % 3]), want, f"seed {seed}")
    if seed < 3:
        lines.remove(next(line for line in lines if "set_flag" in line))
        outcome(*lines, **STUCK)
