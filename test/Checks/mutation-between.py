# RUN: %python %s
"""Deletes each flag and barrier between the blocks, or the threads, of random kernels in turn. Takes [COUNT].

pto-sim must report a race just when a search of every pair of accesses finds one, and say the same on any number of
host threads.
"""

import itertools
import random
import sys
from dataclasses import dataclass
from pipes import BARRIER, GM, copy_in, copy_out, fresh, in_block, kernel, load, store

import numpy as np
from runtest import run

BLOCKS, THREADS, ROWS = 3, 64, 4


@dataclass(eq=False)
class Step:
    """`accesses` holds (agent, place, whether it writes). After the step, each of `to` knows what `by` knew."""

    text: str
    accesses: tuple = ()
    by: tuple = ()
    to: tuple = ()


def first_race(steps, agents):
    """The position of the first step that has an access with nothing to order it after a conflicting one."""
    known, seen = [set() for _ in range(agents)], []
    for at, step in enumerate(steps):
        news = set().union(*(known[agent] for agent in step.by))
        for agent in step.to:
            known[agent] |= news
        for agent, place, writes in step.accesses:
            for number, (other, theirs, wrote) in enumerate(seen):
                if place == theirs and (writes or wrote) and number not in known[agent]:
                    return at, other, agent
            known[agent].add(len(seen))
            seen.append((agent, place, writes))
    return None


class Blocks:
    """Blocks copy rows of %y. A flag in %x leads from one block to another, and a signal from all to all."""

    agents = blocks = BLOCKS

    def __init__(self, rng):
        self.rng, self.flags = rng, itertools.count()

    def work(self):
        block, row, writes = self.rng.randrange(BLOCKS), self.rng.randrange(ROWS), self.rng.random() < 0.5
        copy = copy_out(0, 256, f"%row{row}") if writes else copy_in(0, 256, f"%row{row}")
        return Step(in_block(block, copy, BARRIER), [(block, row, writes)])

    def order(self, first, second):
        if self.rng.random() < 0.3:
            meet = "pto.set_cross_block <PIPE_MTE3>, 0\npto.wait_cross_block <PIPE_S>, 0"
            return Step(meet, by=range(BLOCKS), to=range(BLOCKS))
        # The flags are neighbouring words.
        word = f"%x[%i{64 + next(self.flags)}]"
        test = f"%flag = pto.ld_dev {word} : {GM} -> i32\n%waits = arith.cmpi eq, %flag, %w0 : i32"
        poll = f"scf.while : () -> () {{\n{test}\nscf.condition(%waits) }} do {{ scf.yield }}"
        text = in_block(first, f"pto.st_dev %w1, {word} : {GM}, i32") + "\n" + in_block(second, poll)
        return Step(text, by=[first], to=[second])

    def text(self, steps):
        rows = [f"%row{row} = pto.addptr %y, %i{64 * row} : {GM} -> {GM}" for row in range(ROWS)]
        return kernel(*rows, copy_in(), BARRIER, *(step.text for step in steps))


class Threads:
    """Each thread touches one word of a row of %y, some way along from its own. What it reads, it adds up in %x."""

    agents, blocks = THREADS, 1

    def __init__(self, rng):
        self.rng = rng

    def work(self):
        row, shift, writes = self.rng.randrange(ROWS), self.rng.choice([0, 0, 1, 32]), self.rng.random() < 0.5
        name = f"%p{next(fresh)}"
        lines = [f"{name}s = arith.addi %t, %i{shift} : index", f"{name}r = arith.remui {name}s, %i{THREADS} : index"]
        lines.append(f"{name} = arith.addi {name}r, %i{THREADS * row} : index")
        if writes:
            lines.append(store("%id", "%y", name))
        else:
            lines += [load(f"{name}v", "%y", name), load(f"{name}o", "%x", "%t")]
            lines += [f"{name}n = arith.addi {name}v, {name}o : i32", store(f"{name}n", "%x", "%t")]
        return Step("\n".join(lines), [(each, (row, (each + shift) % THREADS), writes) for each in range(THREADS)])

    def order(self, first, second):
        return Step("pto.syncthreads", by=range(THREADS), to=range(THREADS))

    def text(self, steps):
        head = [f"pto.section.simt<<<{THREADS}, 1, 1>>> {{", "%id = pto.get_tid_x : i32"]
        return kernel(*head, "%t = arith.index_cast %id : i32 to index", *(step.text for step in steps), "}")


def agrees(kind, steps):
    """Returns whether there is a race."""
    races = first_race(steps, kind.agents) is not None
    outcomes = set()
    for threads in (1, 3):
        x, y = np.zeros(1024, np.int32), np.arange(1024, dtype=np.int32)
        x[:64] = range(64)
        options = {"blocks": kind.blocks, "flags": [f"--threads={threads}"], "findings": ["race"] * races}
        report = run(kind.text(steps), x, y, **options).stderr
        outcomes.add((y.tobytes(), *(line.rpartition("/")[2] for line in report.splitlines())))
    assert len(outcomes) == 1, outcomes
    return races


for make in (Blocks, Threads):
    results = []
    for seed in range(int(sys.argv[1]) if sys.argv[1:] else 12):
        kind = make(rng := random.Random(seed))
        steps = [kind.work() for _ in range(rng.randrange(2, 14))]
        while race := first_race(steps, kind.agents):
            steps.insert(race[0], kind.order(*race[1:]))
        # Some order is there to no purpose.
        steps.insert(rng.randrange(len(steps)), kind.order(*rng.sample(range(BLOCKS), 2)))
        assert not agrees(kind, steps)
        for cut in (step for step in steps if step.by):
            try:
                results.append(agrees(kind, [step for step in steps if step is not cut]))
            except AssertionError as error:
                raise AssertionError(f"seed {seed}, without step {steps.index(cut)}: {error}") from None
    assert 0 < sum(results) < len(results)
    print(f"{make.__name__}: {len(results)} deletions, of which {sum(results)} leave a race")
