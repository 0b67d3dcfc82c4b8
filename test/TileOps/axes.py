# RUN: %python %s
"""Reductions and broadcasts along rows and columns, against NumPy."""

from itertools import cycle

import numpy as np
from runtest import maximum, minimum, rng
from tilebench import SHAPES, TYPES, Bench, is_integer, numbers, ulps

NUMBERS = ["f32", "i8", "f16", "ui16", "i32", "bf16", "ui8", "i16", "ui32"]
bench, layouts = Bench(), cycle(["DN", "ND"])


def line_tile(axis, element, shape, fill=None):
    """A tile with an element for each row, in either of the usual layouts, or for each column."""
    rows, cols, valid, options = shape
    dynamic = options.get("dynamic", "")
    if axis == "col":
        return bench.tile(element, 1, cols, (1, valid[1]), fill, "cols" * (dynamic == "both"))
    layout = next(layouts)
    pitch = 1 if layout == "DN" else 32 // TYPES[element].itemsize
    return bench.tile(element, rows, pitch, (valid[0], 1), fill, "rows" * bool(dynamic), layout)


def reduce(kind, values, axis, element):
    if not values.shape[axis]:
        limits = np.iinfo(values.dtype) if is_integer(element) else None
        lowest, highest = (limits.min, limits.max) if limits else (-np.inf, np.inf)
        shape = (1, values.shape[1]) if axis == 0 else (values.shape[0], 1)
        return np.full(shape, {"prod": 1, "max": lowest, "min": highest}.get(kind, 0))
    return getattr(np, kind)(values if is_integer(element) else values.astype(np.float64), axis=axis, keepdims=True)


elements = cycle(NUMBERS)
for axis in ("row", "col"):
    for kind in ("sum", "prod", "max", "min", "argmax", "argmin"):
        for shape in SHAPES:
            element, (rows, cols, valid, options) = next(elements), shape
            fill = () if is_integer(element) else (0.9, 1.1) if kind == "prod" else (1, 2) if kind == "sum" else ()
            # Few values, so that the extreme occurs several times.
            fill = numbers("ui8", (rows, cols), 0, 40) if kind.startswith("arg") else fill
            bench.case()
            source = bench.tile(element, rows, cols, valid, fill, **options)
            if kind.startswith("arg") and not is_integer(element):
                source.whole[rng.random((rows, cols)) < 0.003] = np.nan
            result = line_tile(axis, "i32" if kind.startswith("arg") else element, shape)
            bench.op(f"t{axis}{kind}", [source], [result])
            is_exact = is_integer(element) or kind not in ("sum", "prod")
            wanted = reduce(kind, source.values, int(axis == "row"), element)
            bench.expect(result, wanted, 0 if is_exact else max(ulps(element), 1e-5))

BROADCASTS = {"": lambda _, b: b, "add": np.add, "sub": np.subtract, "mul": np.multiply, "max": maximum, "min": minimum}
BROADCASTS |= {"div": np.divide, "expdif": lambda a, b: np.exp((a - b).astype(np.float64))}
shapes = cycle(SHAPES)
for axis in ("row", "col"):
    for kind, answer in BROADCASTS.items():
        for element in ["f32", "f16", "bf16"] if kind in ("div", "expdif") else NUMBERS[: 9 if kind == "" else 5]:
            rows, cols, valid, options = shape = next(shapes)
            fill = (1, 3) if kind in ("div", "expdif") else ()
            bench.case()
            full, line = bench.tile(element, rows, cols, valid, fill, **options), line_tile(axis, element, shape, fill)
            result = bench.tile(element, rows, cols, valid, **options)
            bench.op(f"t{axis}expand{kind}", [full, line] if kind else [line], [result])
            wanted = np.broadcast_to(answer(full.values, line.values), valid)
            bench.expect(result, wanted, ulps(element, 2) if kind == "expdif" else 0)

# The repeated source may come first. Of a wider tile, only column 0 counts.
bench.case()
line, full, result = bench.tile("f32", 16, 8, fill=()), bench.tile("f32", 16, 32, fill=()), bench.tile("f32", 16, 32)
bench.op("trowexpandsub", [line, full], [result])
bench.expect(result, line.values[:, :1] - full.values)

# Counts are cumulative, and take only the elements whose higher bytes are those in the second tile.
for element, byte, dynamic in [("ui16", 1, ""), ("ui16", 0, "both"), *(("ui32", byte, "") for byte in range(4))]:
    size = TYPES[element].itemsize
    bench.case()
    parts = numbers("ui8", (3, 608, size), 0, 1)
    parts[..., byte] = numbers("ui8", (3, 608))
    source = bench.tile(element, 3, 608, (3, 555), parts.view(TYPES[element])[..., 0], dynamic)
    wanted_bytes = bench.tile(
        "ui8", *((32, 1) if size == 2 else (3, 32)), fill=(0, 1), layout="DN" if size == 2 else "ND"
    )
    counts = np.ones((3, 555), bool)
    for higher in range(byte + 1, size):
        row = np.s_[:3] if size == 2 else size - 1 - higher
        counts &= parts[:, :555, higher] == wanted_bytes.whole[row, :1]
    result = bench.tile("ui32", 3, 256)
    bench.op("thistogram", [source, wanted_bytes], [result], f"{{byte = {byte} : i32}}")
    bench.expect(result, ((parts[:, :555, byte, None] <= np.arange(256)) & counts[..., None]).sum(axis=1))

bench.run()
