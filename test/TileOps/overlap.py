# RUN: %python %s
"""A result may lie on its source, and not only element for element. It is as if the source were read first."""

import numpy as np
from tilebench import Bench

bench = Bench()


def add_case(name, source, result, answer, offset=0, first=None):
    """`source` and `result` are the arguments of their tiles. The result starts `offset` bytes past the source."""
    bench.case()
    others = [bench.tile(*first, fill=())] if first else []
    bench.free += 4096
    tile = bench.tile(*source[:3], fill=(), layout="DN" if source[2] == 1 else "ND")
    onto = bench.tile(*result, at=tile.address + offset, layout="DN" if result[2] == 1 else "ND")
    bench.op(name, [*others, tile], [onto])
    wanted = answer(*(each.values for each in [*others, tile]))
    bench.expect(onto, np.broadcast_to(wanted, onto.valid), 1e-3 if "sum" in name else 0, 1e-4 if "sum" in name else 0)


for rows, cols in ((16, 16), (5, 96), (3, 608)):
    add_case("tcvt", ("f32", rows, cols), ("bf16", rows, cols), lambda x: x)
    add_case("tcvt", ("f16", rows, cols), ("f32", rows, cols), lambda x: x)
    add_case("tcvt", ("f16", rows, cols), ("f32", rows, cols, (rows, cols - 3)), lambda x: x[:, :-3])
    for offset in (-32, 32, 4 * cols):
        add_case("tneg", ("f32", rows, cols), ("f32", rows, cols), np.negative, offset)
    add_case("tcolsum", ("f32", rows, cols), ("f32", 1, cols), lambda x: x.sum(axis=0, keepdims=True))
    add_case("trowmax", ("f32", rows, cols), ("f32", rows, 1), lambda x: x.max(axis=1, keepdims=True))
    add_case("trowexpand", ("f32", rows, 1), ("f32", rows, cols), lambda x: x)
    add_case("tcolexpand", ("f32", 1, cols), ("f32", rows, cols), lambda x: x)
    add_case("tcolexpandmul", ("f32", 1, cols), ("f32", rows, cols), np.multiply, first=("f32", rows, cols))

# The right half of a tile moves to the start of the tile, with a smaller pitch; and onto the left half.
for onto_half in (False, True):
    bench.case()
    parent = bench.tile("f32", 16, 64, fill=())
    half = bench.subview(parent, 0, 32, 16, 32)
    result = bench.subview(parent, 0, 0, 16, 32) if onto_half else bench.tile("f32", 16, 32, at=parent.address)
    bench.op("tabs", [half], [result])
    bench.expect(result, abs(half.values))

# The first source of a concatenation spreads out in place.
bench.case()
second, first = bench.tile("f16", 8, 16, fill=()), bench.tile("f16", 8, 48, fill=())
result = bench.tile("f16", 8, 64, at=first.address)
bench.op("tconcat", [first, second], [result])
bench.expect(result, np.hstack([first.values, second.values]))

bench.run()
