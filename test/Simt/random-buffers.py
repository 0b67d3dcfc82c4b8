# RUN: %python %s
"""Random programs whose sections, in loops and branches, update buffers that live across them."""

import numpy as np
from runtest import check, rng, run

THREADS, LENGTH, BUFFERS = 3, 4, 3


class Program:
    """Each method returns a piece of text, and a function of the loop counter that does the same in NumPy."""

    def __init__(self):
        self.buffers = np.zeros((BUFFERS, LENGTH, THREADS), np.int16)
        self.digest = np.arange(1, THREADS + 1, dtype=np.int16)

    def update(self, number, buffer, place, reads):
        """Mixes an element into the thread's digest, and replaces it. Place None is the loop counter."""
        offset = "%i" if place is None else f"%c{place}"
        access = f"%b{buffer}[{offset}] : <i16, local>"
        text = f"""
        %old{number} = {f"pto.load {access} -> i16" if reads else "arith.constant 1 : i16"}
        %digest{number} = pto.load %out[%t] : <i16, gm> -> i16
        %scaled{number} = arith.muli %digest{number}, %factor : i16
        %new{number} = arith.addi %scaled{number}, %old{number} : i16
        pto.store %new{number}, %out[%t] : <i16, gm>, i16
        pto.store %new{number}, {access}, i16"""

        def act(counter):
            element = self.buffers[buffer, counter if place is None else place]
            element[:] = self.digest[:] = self.digest * np.int16(31) + (element if reads else np.int16(1))

        return text, act

    @staticmethod
    def joined(pieces, before="", after=""):
        return before + "".join(text for text, _ in pieces) + after, lambda counter: [act(counter) for _, act in pieces]

    def section(self, updates):
        head = f"\npto.section.simt<<<{THREADS}, 1, 1>>> {{\n%tid = pto.get_tid_x : i32\n"
        pieces = [self.update(number, *update) for number, update in enumerate(updates)]
        return self.joined(pieces, head + "%t = arith.index_cast %tid : i32 to index", "\n}")

    def statement(self, ready, in_loop, depth=0):
        """Reads only the buffers in `ready`, to which it may add."""
        kind = int(rng.integers(5 if depth < 2 else 3))
        if kind == 0 or not ready:
            ready.append(buffer := rng.integers(BUFFERS))
            return self.section([(buffer, place, False) for place in range(LENGTH)])
        if kind < 3:
            places = [*range(LENGTH), *[None] * in_loop]
            return self.section([(rng.choice(ready), rng.choice(places), True) for _ in range(rng.integers(3))])
        loops, inner = kind == 3 and not in_loop, list(ready)
        text, act = self.joined([self.statement(inner, in_loop or loops, depth + 1) for _ in range(2)])
        if loops:
            return f"\nscf.for %i = %c0 to %c{LENGTH} step %c1 {{{text}\n}}", lambda _: [*map(act, range(LENGTH))]
        taken = rng.integers(2)
        return f"\nscf.if %flag{taken} {{{text}\n}}", lambda counter: taken and act(counter)


for _ in range(25):
    program, ready = Program(), []
    body, act = program.joined([program.statement(ready, False) for _ in range(6)])
    lines = [f"%c{n} = arith.constant {n} : index" for n in range(LENGTH + 1)] + ["%factor = arith.constant 31 : i16"]
    lines += [f"%b{n} = pto.alloc_buffer {LENGTH} : !pto.ptr<i16, local>" for n in range(BUFFERS)]
    head = "func.func @k(%out: !pto.ptr<i16, gm>, %flag0: i1, %flag1: i1) attributes {pto.kernel} {"
    kernel = "\n".join([head, *lines, body, "return }"])
    got = program.digest.copy()
    run(kernel, got, 0, 1)
    act(None)
    check(got, program.digest, kernel)
