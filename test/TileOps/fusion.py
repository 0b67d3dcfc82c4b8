# RUN: %python %s
"""Random chains of tile ops on a few reused addresses, with loads, stores, loops and branches among them.

With and without fusion they must store the same bits. Those with no float sum must also match NumPy exactly.
Arguments: how many programs, and the seed.
"""

import random
import sys

import numpy as np
from runtest import check, maximum
from tilebench import TYPES, Bench, numbers

COUNT, SEED = map(int, sys.argv[1:] or (40, 1))
SHAPES = [
    (8, 64, 64),
    (17, 8, 8),
    (16, 32, 32),
    (3, 160, 131),
    (5, 256, 256),
    (2, 608, 600),
    (9, 320, 320),
    (1, 96, 96),
]
BINARY = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "max": maximum}
pick, bench = random.Random(SEED), Bench()


class Program:
    """Builds ops, and for each a function that does the same to a copy of UB."""

    def __init__(self, has_sums):
        rows, cols, valid_cols = pick.choice(SHAPES)
        self.has_sums, self.valid = has_sums, (rows, valid_cols)
        dynamic = pick.choice(["", "", "rows", "both"])
        bench.case(80 * 1024)
        self.start, self.stored = bench.free, []
        self.wide = [bench.tile("f32", rows, cols, self.valid, (-2, 2), dynamic) for _ in range(4)]
        self.narrow = [bench.tile("bf16", rows, cols, self.valid, None, dynamic, at=tile.address) for tile in self.wide]
        self.per_row = bench.tile("f32", 24, 1, (rows, 1), (-2, 2), "rows" * bool(dynamic), "DN")
        self.per_col = bench.tile("f32", 1, cols, (1, valid_cols), (-2, 2), "cols" * (dynamic == "both"))
        actions = self.block(depth=0)
        # Overwriting the tiles makes their last values dead, so that fusion may leave them unstored.
        scratch = bench.tile("ui8", 1, bench.free - self.start, at=self.start)
        bench.op("texpands", [bench.scalar(0, "i8")], [scratch])
        bench.expect(scratch, np.zeros(scratch.shape))
        self.memory = scratch.image.copy()
        for action in actions:
            action()

    def view(self, tile):
        return tile.within(self.memory)[: tile.valid[0], : tile.valid[1]]

    def op(self, name, ins, result, answer, scalars=()):
        bench.op(name, [*ins, *(bench.scalar(value, "f32") for value in scalars)], [result])

        def act():
            self.view(result)[...] = answer(*(self.view(tile).copy() for tile in ins), *map(np.float32, scalars))

        return [act]

    def load(self, tile):
        array = numbers("f32", self.valid, -2, 2)
        bench.op("tload", [bench.table("f32", array)], [tile])
        return [lambda: np.copyto(self.view(tile), array)]

    def store(self, tile):
        array, wanted = (np.zeros(tile.valid, TYPES[tile.element]) for _ in range(2))
        bench.op("tstore", [tile], [bench.table(tile.element, array)])
        self.stored.append((array, wanted, bench.lines[-1]))
        return [lambda: np.copyto(wanted, self.view(tile))]

    def nested(self, depth):
        trips = pick.choice([0, 1, 2, 2])
        start, end, step = bench.scalar(0).name, bench.scalar(trips, dynamic=True).name, bench.scalar(1).name
        if trips < 2 and pick.random() < 0.5:
            bench.lines.append(f"scf.if {bench.define(f'arith.cmpi ne, {start}, {end} : index', 'i1').name} {{")
        else:
            bench.lines.append(f"scf.for %trip{bench.count} = {start} to {end} step {step} {{")
        actions = self.block(depth + 1)
        bench.lines.append("}")
        return trips * actions

    def statement(self, depth):
        a, b, result = (pick.choice(self.wide) for _ in range(3))
        kind, answer = pick.choice(list(BINARY.items()))
        axis, line = pick.choice([("row", self.per_row), ("col", self.per_col)])
        choice = pick.random()
        if choice < 0.3:
            return self.op(f"t{kind}", [a, b], result, answer)
        if choice < 0.42:
            return self.op(f"t{kind}s", [a], result, answer, [pick.uniform(-1, 1)])
        if choice < 0.6:
            return self.op(f"t{axis}expand{kind}", [a, line], result, answer)
        if choice < 0.75:
            kind = pick.choice(["max", "sum"] if self.has_sums else ["max", "min"])
            reduce = getattr(np, kind)
            return self.op(f"t{axis}{kind}", [a], line, lambda x: reduce(x, axis=int(axis == "row"), keepdims=True))
        if choice < 0.83:
            narrow = self.narrow[self.wide.index(result)]
            there = self.op("tcvt", [a], narrow, lambda x: x)
            stored = self.store(narrow) if pick.random() < 0.3 else []
            return there + stored + self.op("tcvt", [narrow], result, lambda x: x)
        if choice < 0.95 or depth == 2:
            return self.load(a) if choice < 0.89 else self.store(a)
        return self.nested(depth)

    def block(self, depth):
        actions = [action for _ in range(pick.randint(3, 12)) for action in self.statement(depth)]
        return actions + self.store(pick.choice(self.wide))


programs = [Program(has_sums=number % 2) for number in range(COUNT)]
stored = [(program, *entry) for program in programs for entry in program.stored]
_, unfused = bench.run("--enable-op-fusion=false")
first = [array.copy() for _, array, _, _ in stored]
for _, array, _, _ in stored:
    array[...] = 0
_, fused = bench.run()
for (program, array, wanted, line), without_fusion in zip(stored, first, strict=True):
    check(array, without_fusion, line)
    # Zeros of either sign tie in NumPy's maximum.
    if not program.has_sums:
        check(array + array.dtype.type(0), wanted + array.dtype.type(0), line)


def count_stores(ran):
    return sum(count for name, count in ran.stats["intrinsics"].items() if ".vsts" in name)


assert count_stores(fused) < 0.9 * count_stores(unfused), (count_stores(fused), count_stores(unfused))
