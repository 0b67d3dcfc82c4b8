# RUN: %python %s
"""Each kind of race is found, with both lines and the remedy, and is gone once the remedy is in place."""

from pipes import BARRIER, GM, barrier, copy_in, copy_out, flag, in_block, load, move, outcome, scope, signal, store

import numpy as np
from runtest import check

X = np.arange(1, 65)
RACE = {"findings": ["race"]}


def needs(before, remedies, after, says, at, wrong=(), **options):
    """Returns y, which is the same with the race as without: only the checks can tell."""
    results = [outcome(*before, remedy, *after, **options) for remedy in remedies]
    results += [outcome(*before, other, *after, says=[says], at=at, **RACE, **options) for other in ["", *wrong]]
    for result in results:
        check(result, results[0], says)
    return results[0]


def locked(pipe, *lines, number=0):
    return "\n".join([f'pto.get_buf "PIPE_{pipe}", {number}, 0', *lines, f'pto.rls_buf "PIPE_{pipe}", {number}, 0'])


compute, finish = scope(move(0, 256)), [flag("V", "MTE3"), copy_out(256)]
start = [copy_in(), flag("MTE2", "V")]

# Read after write, write after read, and write after write, between pipes.
y = needs(
    [copy_in()],
    [flag("MTE2", "V"), BARRIER, flag("MTE2", "S"), flag("MTE2", "MTE3") + "\n" + flag("MTE3", "V")],
    [compute, *finish],
    "put set_flag and wait_flag [PIPE_MTE2, PIPE_V] between them",
    ["pto.vlds", "mte_gm_ub"],
    wrong=[flag("V", "MTE2"), barrier("MTE2"), flag("MTE2", "MTE3")],
)
check(y[:64], X + 1)
needs([*start, compute], [flag("V", "MTE3")], [copy_out(256)], "[PIPE_V, PIPE_MTE3]", ["mte_ub_gm", "pto.vsts"])
needs([*start, compute, *finish], [flag("V", "MTE2")], [copy_in()], "[PIPE_V, PIPE_MTE2]", ["mte_gm_ub", "pto.vlds"])
needs([*start, compute, *finish], [flag("MTE3", "V")], [scope(move(0, 256, 8))], "[PIPE_MTE3, PIPE_V]", ["pto.vsts"])
needs([*start, compute, *finish], [flag("MTE3", "MTE2")], [copy_in(512, gm="%y")], "buffer 'arg1'", ["mte_gm_ub"])

# A flag covers only the work before it was set.
outcome(signal("set", "MTE2", "V"), copy_in(), signal("wait", "MTE2", "V"), compute, *finish, **RACE)

# The scalar unit.
peek = [load("%v", "%ub0", "%i3"), store("%v", "%y", "%i0")]
assert needs([copy_in()], [flag("MTE2", "S")], peek, "[PIPE_MTE2, PIPE_S]", ["pto.load", "mte_gm_ub"])[0] == 4
needs([store("%w7", "%ub0", "%i0")], [flag("S", "MTE3")], [copy_out(0, 4)], "[PIPE_S, PIPE_MTE3]", ["mte_ub_gm"])

# Copies on one pipe may finish in any order.
needs([copy_in()], [barrier("MTE2")], [copy_in(224)], "put a barrier on PIPE_MTE2", ["%ub224", "%ub0"])
needs([copy_in(), BARRIER, copy_out()], [barrier("MTE3")], [copy_out(32, 4)], "barrier on PIPE_MTE3", ["%ub32"])
outcome(copy_in(), copy_in(256))

# Inside a scope a load may pass a store. The end of a scope is a fence. The optimiser would remove this load.
y = needs(
    [*start, "pto.vecscope {", move(0, 512)],
    ['pto.mem_bar "VST_VLD"', 'pto.mem_bar "VV_ALL"', "} pto.vecscope {"],
    [move(512, 256), "}", *finish],
    'put mem_bar "VST_VLD" between them',
    ["pto.vlds %ub512", "pto.vsts %b0_512"],
    wrong=['pto.mem_bar "VLD_VST"'],
    flags=["-O0", "--enable-vecscope-mem-bar=false"],
)
check(y[:64], X + 2)

# A load takes a whole register. Lanes that race, but are masked off, do no harm.
tail = [copy_in(0, 128), flag("MTE2", "V"), copy_in(128, 128)]
outcome(*tail, scope(move(0, 256, 32)), flag("V", "MTE3"), copy_out(256, 128))
outcome(*tail, scope(move(0, 256, 33)), flag("V", "MTE3"), copy_out(256, 132), **RACE)

# Buffer locks order the users of one number.
check(outcome(locked("MTE2", copy_in()), locked("V", compute), locked("MTE3", copy_out(256)))[:64], X + 1)
outcome(locked("MTE2", copy_in()), locked("V", compute, number=1), locked("MTE3", copy_out(256), number=1), **RACE)

# A lock waits only for the releases that come before it in the program.
outcome(locked("V", locked("MTE2", copy_in()), compute), *finish, findings=["race", "lock-unpaired"])
# It is no barrier within one pipe.
outcome(locked("MTE2", copy_in()), locked("MTE2", copy_in()), says=["barrier on PIPE_MTE2"], **RACE)

# Between blocks.
meet = "pto.set_cross_block <PIPE_MTE3>, 0\npto.wait_cross_block <PIPE_S>, 0"
send, receive = in_block(0, copy_in(), BARRIER, copy_out()), in_block(1, copy_in(gm="%y"))
needs([send], [meet], [receive], "write of block 0, vector core 0", ["mte_gm_ub %y", "mte_ub_gm"], [BARRIER], blocks=2)
outcome(copy_in(), BARRIER, copy_out(), blocks=3, says=["give each block its own data"], **RACE)
# A wait among blocks holds only the pipe that it names.
outcome(send, meet.replace("PIPE_S", "PIPE_MTE2"), receive, blocks=2)
outcome(send, meet.replace("PIPE_S", "PIPE_V"), receive, blocks=2, **RACE)
own_part = f"%offset = arith.muli %me, %i3 : index\n%mine = pto.addptr %y, %offset : {GM} -> {GM}"
check(outcome(own_part, copy_in(), BARRIER, copy_out(0, 12, "%mine"), blocks=50)[:150], np.tile([1, 2, 3], 50))
outcome("pto.set_atomic_s32", "pto.set_atomic_add", copy_in(), BARRIER, copy_out(), blocks=3)

# What the next kernel on the core would trip over.
outcome(signal("set", "V", "MTE2", 3), findings=["flag-left-set"], says=["EVENT_ID3"], at=["set_flag"])
outcome('pto.get_buf "PIPE_V", 5, 0', findings=["flag-left-set"], says=["holds buffer 5"], at=["get_buf"])

check(outcome(signal("set", "V", "MTE2"), copy_in(), compute, copy_out(256), flags=["--no-check"])[:64], X + 1)
