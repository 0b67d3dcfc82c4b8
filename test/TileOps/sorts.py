# RUN: %python %s
"""tsort32 and tmrgsort, against NumPy's stable sort."""

import numpy as np
from tilebench import TYPES, Bench, Operand, numbers

bench = Bench()


def sorted_records(values, indices, run):
    """Pairs of words, highest value first within each `run` elements of a row."""
    bits = values.view(f"u{values.itemsize}").astype(np.uint32)
    records = np.stack([bits, np.broadcast_to(indices, values.shape).astype(np.uint32)], axis=2)
    for start in range(0, values.shape[1], run):
        part = np.s_[:, start : start + run]
        order = np.lexsort((-np.nan_to_num(values[part].astype(float)), ~np.isnan(values[part])))
        records[part] = np.take_along_axis(records[part], order[..., None], axis=1)
    return records.reshape(len(values), -1)


def as_words(tile):
    """The same bytes, so that a test compares bits."""
    return bench.tile("ui32", tile.shape[0], tile.shape[1] * TYPES[tile.element].itemsize // 4, at=tile.address)


def scores(element, shape):
    values = numbers("i8", shape, -20, 20).astype(TYPES[element])
    values[values == 20], values[values == 19], values[values == -20] = np.nan, np.inf, -np.inf
    return values


for element, rows, cols, valid, index_rows, dynamic in [
    ("f32", 3, 64, 64, 3, ""),
    ("f16", 2, 96, 77, 1, ""),
    ("f32", 2, 16, 13, 2, ""),
    ("f32", 3, 128, 100, 3, "both"),
    ("f32", 1, 8256, 8256, 1, ""),
]:
    bench.case(160 * 1024)
    per_record = 8 // TYPES[element].itemsize
    source = bench.tile(element, rows, cols, (rows, valid), scores(element, (rows, cols)), dynamic)
    indices = bench.tile("ui32", index_rows, cols, (index_rows, valid), ())
    result = bench.tile(element, rows, cols * per_record, (rows, valid * per_record))
    words = as_words(result)
    bench.op("tsort32", [source, indices], [result])
    bench.expect(words, sorted_records(source.values, indices.values, 32))


def sorted_lists(element, lengths, run=None):
    """A tile of sorted records for each length, and all their values."""
    values = [scores(element, (1, length)) for length in lengths]
    starts = np.cumsum([0, *lengths])
    records = [
        sorted_records(each, start + np.arange(each.size), run or each.size).view(TYPES[element])
        for each, start in zip(values, starts, strict=False)
    ]
    return [bench.tile(element, *each.shape, fill=each) for each in records], np.hstack(values)


for element, length, block, dynamic in (
    ("f32", 256, 32, False),
    ("f16", 512, 64, True),
    ("f32", 4 * 4 * 260, 4, False),
):
    bench.case(96 * 1024)
    (source,), values = sorted_lists(element, [length], block)
    result = bench.tile(element, *source.shape)
    words = as_words(result)
    bench.op("tmrgsort", [source, bench.scalar(block * 8 // TYPES[element].itemsize, "i32", dynamic)], [result])
    bench.expect(words, sorted_records(values, np.arange(length), 4 * block))

# A result that is shorter than its sources gets the highest records, by way of the tmp tile.
executed = bench.define("arith.constant dense<0> : vector<4xi16>", "vector<4xi16>")
for element, lengths, kept in (("f32", [32, 20], 52), ("f16", [64, 8, 40], 30), ("f32", [16, 32, 48, 64], 100)):
    bench.case()
    per_record = 8 // TYPES[element].itemsize
    sources, values = sorted_lists(element, lengths)
    tmp, result = bench.tile(element, 1, sum(lengths) * per_record), bench.tile(element, 1, kept * per_record)
    words = as_words(result)
    bench.op("tmrgsort", [*sources, tmp], [result, Operand(executed.name, executed.spelling)])
    bench.expect(words, sorted_records(values, np.arange(values.size), values.size)[:, : 2 * kept])
    bench.expect(as_words(tmp), None)

# With `exhausted`, the merge ends with the first list that does.
bench.case()
lists = [np.array([[9, 7, 5, 3]], np.float32), np.array([[8, 2, 1, 0]], np.float32)]
sources = [bench.tile("f32", 1, 8, fill=sorted_records(each, 0, 4).view(np.float32)) for each in lists]
tmp, result = bench.tile("f32", 1, 16), bench.tile("f32", 1, 16)
bench.op("tmrgsort", [*sources, tmp], [result, executed], "{exhausted = true}")
bench.expect(result, [[9, 0, 8, 0, 7, 0, 5, 0, 3, 0]])

bench.run()
