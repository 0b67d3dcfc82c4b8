# RUN: %python %s
"""Sequences, transposes, concatenation, gathers, scatters and single elements, against NumPy."""

from itertools import cycle, product

import numpy as np
from tilebench import SHAPES, TYPES, Bench, Operand, numbers

ELEMENTS = cycle(["f32", "i8", "f16", "ui32", "bf16"])
ROW_MAJOR = [shape for shape in SHAPES if "layout" not in shape[3]]
bench = Bench()

for (rows, cols, valid, options), element, descends in zip(SHAPES, cycle(["i32", "ui16", "i16"]), cycle([0, 1])):
    bench.case()
    result, counts = bench.tile(element, rows, cols, valid, **options), np.arange(valid[0] * valid[1]).reshape(valid)
    bench.op(
        "tci",
        [bench.scalar(64, element, dynamic=rows > 4)],
        [result],
        f"{{descending = {str(bool(descends)).lower()}}}",
    )
    bench.expect(result, 64 - counts if descends else 64 + counts)

for (rows, cols, valid, options), element, (diagonal, upper) in zip(
    SHAPES, ELEMENTS, cycle(product([0, 2, -3], [0, 1]))
):
    bench.case()
    result = bench.tile(element, rows, cols, valid, **options)
    bench.op("ttri", [bench.scalar(diagonal, "i32")], [result], f"{{upperOrLower = {upper} : i32}}")
    bench.expect(result, (np.triu if upper else np.tril)(np.ones(valid), diagonal))


def philox(counter, key, rounds):
    """On Python's integers; the counter is one number of 128 bits."""
    x = [counter >> 32 * word & 0xFFFFFFFF for word in range(4)]
    for step in range(rounds):
        keys = [(word + step * gain) & 0xFFFFFFFF for word, gain in zip(key, (0x9E3779B9, 0xBB67AE85), strict=True)]
        (high0, low0), (high1, low1) = divmod(x[0] * 0xD2511F53, 2**32), divmod(x[2] * 0xCD9E8D57, 2**32)
        x = [high1 ^ x[1] ^ keys[0], low1, high0 ^ x[3] ^ keys[1], low0]
    return x


assert philox(0, (0, 0), 10) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8], "the generator's published answer"
for cols, valid, per_row, rounds, dynamic in (
    (512, 512, 128, 10, ""),
    (264, 254, 62, 7, ""),
    (320, 299, 107, 10, "both"),
):
    bench.case()
    result, start = bench.tile("ui32", 2, cols, (2, valid), dynamic=dynamic), 7 * 2**64 - 20
    words = [bench.scalar(word, "i32") for word in (5, 9, -20, -1, 6, 0)]
    bench.op("trandom", words, [result], f"{{rounds = {rounds} : i32}}")
    blocks = [[philox(start + row * per_row + at, (5, 9), rounds) for at in range(-(-valid // 4))] for row in range(2)]
    bench.expect(result, np.reshape(blocks, (2, -1))[:, :valid])

for (rows, cols, valid, options), element in zip(SHAPES, ELEMENTS, strict=False):
    bench.case()
    source, result = bench.tile(element, rows, cols, valid, (), **options), bench.tile(element, cols, rows, valid[::-1])
    bench.op("ttrans", [source], [result])
    bench.expect(result, source.values.T)

    second = bench.tile(element, rows, 64, (valid[0], 37), (), **options)
    result = bench.tile(element, rows, cols + 64, (valid[0], valid[1] + 37), **options)
    bench.op("tconcat", [source, second], [result])
    bench.expect(result, np.hstack([source.values, second.values]))

for (rows, cols, valid, options), element, index_type in zip(SHAPES, ELEMENTS, cycle(["i32", "ui16", "i16"])):
    bench.case()
    table, indices = (
        bench.tile(element, 6, 160, fill=()),
        bench.tile(index_type, rows, cols, valid, (0, 959), **options),
    )
    result = bench.tile(element, rows, cols, valid, **options)
    bench.op("tgather", [table, indices], [result])
    bench.expect(result, table.whole.ravel()[indices.values])

for (rows, cols, valid, options), element, index_type in zip(ROW_MAJOR, ELEMENTS, cycle(["i32", "ui16", "i16"])):
    bench.case()
    source = bench.tile(element, rows, cols, valid, (), **options)
    indices = bench.tile(index_type, rows, cols, valid, (0, rows * cols // 3), **options)
    result, wanted = bench.tile(element, rows, cols), np.zeros(rows * cols, TYPES[element])
    for index, value in zip(indices.values.flat, source.values.flat, strict=True):
        wanted[index] = value
    bench.op("tscatter", [source, indices], [result])
    bench.expect(result, wanted.reshape(rows, cols))

    per_block = 32 // TYPES[element].itemsize
    table, blocks = bench.tile(element, 8, 4 * per_block, fill=()), -(-cols // per_block)
    offsets = bench.tile("ui32", rows, blocks, fill=32 * numbers("ui32", (rows, blocks), 0, 31))
    result = bench.tile(element, rows, cols, valid, **options)
    bench.op("tgatherb", [table, offsets], [result])
    bench.expect(result, table.whole.reshape(32, -1)[offsets.values // 32].reshape(rows, -1)[: valid[0], : valid[1]])

PATTERNS = {
    "P0101": (2, 0),
    "P1010": (2, 1),
    "P0001": (4, 0),
    "P0010": (4, 1),
    "P0100": (4, 2),
    "P1000": (4, 3),
    "P1111": (1, 0),
}
for ((pattern, (period, phase)), axis), shape, element in zip(
    product(PATTERNS.items(), ("row", "col")), cycle(ROW_MAJOR), ELEMENTS
):
    rows, cols, valid, options = shape
    factors = (1, period) if axis == "row" else (period, 1)
    picked = np.s_[:, phase::period] if axis == "row" else np.s_[phase::period]
    spread_shape = (rows * factors[0], cols * factors[1], (valid[0] * factors[0], valid[1] * factors[1]))
    attributes = f'{{maskPattern = #pto.mask_pattern<{pattern}>, axis = "{axis}"}}'
    bench.case(96 * 1024)
    source, packed = (
        bench.tile(element, *spread_shape, (), **options),
        bench.tile(element, rows, cols, valid, **options),
    )
    bench.op("tgather", [source], [packed], attributes)
    bench.expect(packed, source.values[picked])
    result, wanted = bench.tile(element, *spread_shape, **options), np.zeros_like(source.values)
    wanted[picked] = source.values[picked]
    bench.op("tscatter", [packed], [result], attributes)
    bench.expect(result, wanted)

for element, mode, holds, dynamic in (("f32", "gt", np.greater, ""), ("i16", "eq", np.equal, "both")):
    bench.case()
    source = bench.tile(element, 3, 160, (3, 150), numbers("ui8", (3, 160), 0, 5), dynamic)
    result, counts = bench.tile("i32", 3, 32, fill=-1), bench.tile("i32", 1, 8, (1, 3))
    bench.op(
        "tgather",
        [source, bench.scalar(3, element)],
        [result, counts],
        f"{{cmpMode = #pto<cmp {mode}>, offset = 7 : i32}}",
    )
    passes, wanted = holds(source.values, 3), np.full((3, 32), -1)
    for row in range(3):
        found = 7 + 150 * row + np.flatnonzero(passes[row])[:32]
        wanted[row, : len(found)] = found
    bench.expect(result, wanted)
    bench.expect(counts, passes.sum(axis=1)[None])

for element in ("f16", "i32"):
    bench.case()
    sources = [bench.tile(element, 6, 96, (6, valid), ()) for valid in (90, 50)]
    counts = [bench.tile("i32", 6, 8, (6, 1), (0, 99)) for _ in range(2)]
    result = bench.tile(element, 6, 112, (6, 100), ())
    wanted = result.values
    for row in range(6):
        joined = np.hstack(
            [tile.values[row, : count.values[row, 0]] for tile, count in zip(sources, counts, strict=True)]
        )
        wanted[row, : len(joined)] = joined[:100]
    bench.op("tconcatidx", sources + counts, [result])
    bench.expect(result, wanted)

for element in ("f16", "ui32", "i8"):
    bench.case()
    source, result = bench.tile(element, 4, 32, fill=()), bench.tile(element, 4, 32, fill=())
    scalar_type, offset = element.lstrip("u"), bench.scalar(70, dynamic=True)
    value = bench.define(
        f"pto.tgetval ins({source.name}, {offset.name} : {source.spelling}, index) outs : {scalar_type}", scalar_type
    )
    wanted = result.values
    wanted[3, 5] = source.values[2, 6]
    bench.op("tsetval", [bench.scalar(101), Operand(value.name, scalar_type)], [result])
    bench.expect(result, wanted)

bench.run()
