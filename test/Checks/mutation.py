# RUN: %python %s
"""Deletes each flag and barrier of random kernels in turn. Takes [COUNT].

pto-sim must report a race just when a search of every pair of accesses finds one. That search keeps no clocks and
forgets nothing: it works out, for each op, the set of all ops that are complete before it starts.
"""

import itertools
import random
import sys
from dataclasses import dataclass
from pipes import BARRIER, GM, barrier, copy_in, copy_out, fresh, load, move, outcome, scope, signal, store

PIPES = ["S", "V", "MTE2", "MTE3"]
# Vector code has the first two registers of UB, and scalar code the words of the third.
SLOTS, WORDS = [0, 256], 512
# A vector load races only if its data reaches GM, so each one leaves a block here, which is copied out at the end.
KEPT = 1024


@dataclass(eq=False)
class Op:
    text: str
    pipe: str
    reads: frozenset = frozenset()
    writes: frozenset = frozenset()
    # For a wait: its set.
    awaits: "Op | None" = None

    @property
    def orders(self):
        return not self.reads and not self.writes


def span(memory, start, size):
    return frozenset((memory, word) for word in range(start, start + size, 4))


def random_work(rng, number):
    ub, row = rng.choice([*SLOTS, WORDS]), rng.randrange(3)
    size = 32 if ub == WORDS else 256
    local, far = span("ub", ub, size), span("y", 256 * row, size)
    word, other = rng.sample(range(8), 2)
    name = f"%word{next(fresh)}"
    source, target = rng.choices(SLOTS, k=2)
    compute = scope(move(source, KEPT + 32 * number, lanes=8), move(source, target))
    put = Op(store("%w7", f"%ub{WORDS}", f"%i{word}"), "S", writes=span("ub", WORDS + 4 * word, 4))
    get = Op(load(name, f"%ub{WORDS}", f"%i{other}"), "S", reads=span("ub", WORDS + 4 * other, 4))
    return rng.choice(
        [
            [Op(copy_in(ub, size, f"%row{row}"), "MTE2", far, local)],
            [Op(copy_out(ub, size, f"%row{row}"), "MTE3", local, far)],
            [Op(compute, "V", span("ub", source, 256), span("ub", target, 256))],
            [put],
            [get, Op(put.text.replace("%w7", name), "S", writes=put.writes)],
        ]
    )


def first_race(ops):
    """The first two ops that touch a word, one to write it, with nothing to order them."""
    before = {}
    for at, op in enumerate(ops):
        known = {op.awaits} if op.awaits else set()
        for earlier in ops[:at]:
            is_sync = earlier.awaits or "barrier" in earlier.text
            holds_all = earlier.pipe == "ALL" or (earlier.pipe == "S" and (earlier.awaits or earlier.reads))
            drains = op.pipe == "ALL" or (op.pipe == earlier.pipe and op.orders and not op.awaits)
            in_order = op.pipe == earlier.pipe and (is_sync or (op.pipe in ("S", "V") and not op.orders))
            if holds_all or drains or in_order:
                known.add(earlier)
        # That a scalar load or wait has been passed says nothing of the scalar stores before it.
        before[op] = known.union(*(before[each] for each in known if each.pipe != "S" or not each.reads))
        for earlier in ops[:at]:
            shared = earlier.writes & (op.reads | op.writes) or earlier.reads & op.writes
            if shared and earlier not in before[op]:
                return earlier, op
    return None


def random_kernel(rng):
    """Random work, and then an order for each race, from some place between its two ops."""
    ops = [op for number in range(rng.randrange(8, 24)) for op in random_work(rng, number)]
    ids = {pair: itertools.count() for pair in itertools.permutations(PIPES, 2)}
    while race := first_race(ops):
        first, second = race
        start, end = sorted(rng.choices(range(ops.index(first) + 1, ops.index(second) + 1), k=2))
        if first.pipe == second.pipe:
            ops.insert(end, Op(barrier(first.pipe), first.pipe))
        elif (event := next(ids[first.pipe, second.pipe])) > 7 or rng.random() < 0.05:
            ops.insert(end, Op(BARRIER, "ALL"))
        else:
            sets = Op(signal("set", first.pipe, second.pipe, event), first.pipe)
            ops.insert(end, Op(signal("wait", first.pipe, second.pipe, event), second.pipe, awaits=sets))
            ops.insert(start, sets)
    return ops


def agrees(ops, flags):
    """Returns whether there is a race."""
    rows = [f"%row{row} = pto.addptr %y, %i{64 * row} : {GM} -> {GM}" for row in range(3)]
    races = first_race(ops) is not None
    lines = [*rows, copy_in(0, 2 * KEPT), BARRIER, *(op.text for op in ops), BARRIER, copy_out(KEPT, KEPT, "%x")]
    outcome(*lines, findings=["race"] * races, flags=flags)
    return races


results = []
for seed in range(int(sys.argv[1]) if sys.argv[1:] else 25):
    ops, flags = random_kernel(random.Random(seed)), ["-O0"] * (seed % 2)
    assert not agrees(ops, flags)
    for cut in (op for op in ops if op.awaits or "barrier" in op.text):
        kept = [op for op in ops if op not in (cut, cut.awaits)]
        try:
            results.append(agrees(kept, flags))
        except AssertionError as error:
            race = first_race(kept) or ()
            listing = "\n".join("RACES " * (op in race) + op.text for op in kept)
            raise AssertionError(f"seed {seed}: {error}\n{listing}") from None
assert 0 < sum(results) < len(results)
print(f"{len(results)} deletions, of which {sum(results)} leave a race")
