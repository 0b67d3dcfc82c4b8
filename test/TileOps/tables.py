# RUN: %python %s
"""mgather, mscatter and tprint, which reach GM."""

from itertools import product

import numpy as np
from runtest import check, rng
from tilebench import Bench, numbers

bench, scattered = Bench(), []


def index_tile(by_rows, shape, size, bounds, layout="ND"):
    """Also gives the indices after the rule for those out of bounds, and which of them count."""
    limit = size if bounds == "undefined" else 2 * size
    shape = shape if not by_rows else (1, shape[0]) if layout == "ND" else (shape[0], 1)
    tile = bench.tile("i32", *shape, fill=rng.integers(0, limit, shape), layout=layout)
    indices = tile.values.ravel() if by_rows else tile.values
    counts = (indices < size) | (bounds in ("clamp", "wrap"))
    return tile, np.minimum(indices, size - 1) if bounds == "clamp" else indices % size, counts


for (by_rows, bounds), element in zip(
    product((True, False), ("undefined", "clamp", "wrap", "zero")), 2 * ["f32", "f16", "i8", "i32"], strict=True
):
    bench.case()
    array = numbers(element, (11, 27))
    entries = array if by_rows else array.ravel()
    result = bench.tile(element, 8, 32, (8, 27), dynamic="both" * (bounds == "wrap"))
    tile, indices, counts = index_tile(by_rows, result.valid, len(entries), bounds, "DN" if bounds == "clamp" else "ND")
    attributes = f"{{coalesce = #pto<coalesce {'row' if by_rows else 'elem'}>, gatherOob = #pto<gather_oob {bounds}>}}"
    bench.op("mgather", [bench.table(element, array), tile], [result], attributes)
    # A copy also fills the rest of the block in which a row ends.
    bench.expect(result, None)
    bench.expect(result, np.where(counts[:, None] if by_rows else counts, entries[indices], 0))

UPDATES = {"none": lambda _, new: new, "add": np.add, "max": np.maximum, "min": np.minimum}
for by_rows, (atomic, bounds, element) in product(
    (True, False),
    [("none", "skip", "f16"), ("add", "wrap", "f32"), ("max", "clamp", "i32"), ("min", "undefined", "f32")],
):
    bench.case()
    array, source = numbers(element, (11, 27)), bench.tile(element, 8, 32, (8, 27), ())
    wanted = array.copy()
    entries, values = (wanted, source.values) if by_rows else (wanted.reshape(-1), source.values.ravel())
    tile, indices, counts = index_tile(by_rows, source.valid, len(entries), bounds)
    for index, value in zip(indices[counts], values[counts.ravel()], strict=True):
        entries[index] = UPDATES[atomic](entries[index], value)
    attributes = f"{{scatterAtomicOp = #pto<scatter_atomic_op {atomic}>, scatterOob = #pto<scatter_oob {bounds}>}}"
    bench.op("mscatter", [source, tile], [bench.table(element, array)], attributes)
    scattered.append((array, wanted, bench.lines[-1]))

bench.case()
bench.op("tprint", [bench.tile("f16", 4, 16, (2, 2), [[1.5], [-20], [0], [0]])], [], "{printFormat = 1 : i32}")
bench.op("tprint", [bench.table("ui8", np.array([[1, 200, 3]], np.uint8))], [])

_, ran = bench.run()
for array, wanted, line in scattered:
    check(array, wanted, line)
printed = "tile of 2x2 f16:\n    1.50     1.50 \n  -20.00   -20.00 \nview of 1x3 ui8:\n       1      200        3 \n"
assert printed in ran.stdout, ran
