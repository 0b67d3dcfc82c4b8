# RUN: %python %s
"""tcvt and the quantising ops, against NumPy and the rounding rules of Inputs/rounding.py."""

from itertools import cycle, product

import ml_dtypes
import numpy as np
import rounding
from runtest import rng
from tilebench import SHAPES, TYPES, Bench, is_integer, numbers

MODES = {"RINT": "R", "ROUND": "A", "FLOOR": "F", "CEIL": "C", "TRUNC": "Z", "NONE": "R"}
FP4 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])
FORMATS = {
    name: rounding.Format(rounding.every_value(TYPES[name]).astype(float))
    for name in ("f16", "bf16", "f8E4M3FN", "f8E5M2")
}
WRAPPING = {("f16", "i8"), ("f16", "ui8"), ("f16", "i16"), ("f32", "i16"), ("i32", "i16"), ("i64", "i32")}
bench, shapes, modes = Bench(), cycle(SHAPES), cycle(MODES)


def converted(values, source, result, mode, saturates):
    if result == "f32":
        if source == "f32":
            return rounding.to_whole(values.astype(float), mode)
        return rounding.to_f32(values, mode) if is_integer(source) else values
    if not is_integer(result):
        return FORMATS[result].round(values.astype(float), mode, saturates)
    whole = values if is_integer(source) else rounding.to_whole(values.astype(float), mode)
    exact, limits = np.vectorize(int, [object])(whole), np.iinfo(TYPES[result])
    kept = np.clip(exact, limits.min, limits.max) if saturates else (exact - limits.min) % 2**limits.bits + limits.min
    return kept.astype(TYPES[result])


def add_conversion(source, result, shape, satmode=None):
    rows, cols, valid, options = shape
    # Floats have halves, so that ties occur, and most fit the result.
    spread = 2.0 ** rng.integers(0, 66 if result == "i64" else 13, (rows, cols))
    fill = numbers(source, (rows, cols))
    fill = fill >> rng.integers(0, 8 * fill.itemsize, fill.shape).astype(fill.dtype) if is_integer(source) else fill
    fill = fill if is_integer(source) or TYPES[source].itemsize == 1 else np.round(fill.astype(float) * spread) / 2
    mode = "RINT" if TYPES[result].itemsize == 1 and not is_integer(result) else next(modes)
    bench.case()
    tile, onto = (
        bench.tile(source, rows, cols, valid, fill, **options),
        bench.tile(result, rows, cols, valid, **options),
    )
    attributes = f"rmode = #pto<round_mode {mode}>" + f", satmode = #pto<saturation_mode {satmode}>" * bool(satmode)
    bench.op("tcvt", [tile], [onto], f"{{{attributes}}}")
    saturates = satmode == "ON" if satmode else (source, result) not in WRAPPING and result not in ("f16", "bf16")
    bench.expect(onto, converted(tile.values, source, result, MODES[mode], saturates))


PLAIN = ["i8", "ui8", "i16", "ui16", "i32", "ui32", "f16", "bf16", "f32"]
for source, result in product(PLAIN, PLAIN):
    # A word is rounded twice on its way to bf16.
    if (source != result or source == "f32") and not (source.endswith("i32") and result == "bf16"):
        add_conversion(source, result, next(shapes))
for source, result in (("f32", "f8E4M3FN"), ("f16", "f8E5M2"), ("f8E4M3FN", "f32"), ("f8E5M2", "f32")):
    add_conversion(source, result, next(shapes))
for (source, result), satmode in product([("f16", "i8"), ("i32", "ui8"), ("i32", "f16")], ("ON", "OFF")):
    add_conversion(source, result, SHAPES[0], satmode)
for source, result in (("f32", "i64"), ("i32", "i64"), ("i64", "f32"), ("i64", "i32")):
    for shape in (SHAPES[0], SHAPES[4], SHAPES[7]):
        add_conversion(source, result, shape, "ON" if shape is SHAPES[4] else None)


def pack_fp4(values):
    """The nearest codes, with ties to the even one, and the first of each pair in the low nibble."""
    magnitude = abs(rounding.Format(FP4).round(values, "R", saturate=True))
    codes = np.searchsorted(FP4[:8], magnitude) + 8 * np.signbit(values)
    return codes[:, ::2] | codes[:, 1::2] << 4


for cols, valid, dynamic in ((128, 128, ""), (384, 330, ""), (384, 200, "both")):
    bench.case()
    source = bench.tile("bf16", 3, cols, (3, valid), (), dynamic)
    pairs = bench.tile("!pto.f4E2M1x2", 3, cols // 2, (3, valid // 2), dynamic=dynamic)
    back = bench.tile("bf16", 3, cols, (3, valid), dynamic=dynamic)
    codes = pack_fp4(source.values.astype(float))
    bench.op("tcvt", [source], [pairs])
    bench.expect(pairs, codes)
    bench.op("tcvt", [pairs], [back])
    bench.expect(back, FP4[np.stack([codes & 15, codes >> 4], axis=2).reshape(3, valid)])

for shape, element in zip((SHAPES[2], SHAPES[4], SHAPES[6]), ("i8", "i16", "i8"), strict=True):
    rows, cols, valid, options = shape
    bench.case()
    scale, offset = (bench.tile("f32", rows, 1, (valid[0], 1), (1, 30), layout="DN") for _ in range(2))
    source, result = (
        bench.tile(element, rows, cols, valid, (), **options),
        bench.tile("f32", rows, cols, valid, **options),
    )
    bench.op("tdequant", [source, scale, offset], [result])
    bench.expect(result, (source.values.astype(np.float32) - offset.values) * scale.values)
    source = bench.tile("f32", rows, cols, valid, (), **options)
    for kind, element, offsets in (("SYM", "i8", []), ("ASYM", "ui8", [offset])):
        result, limits = bench.tile(element, rows, cols, valid, **options), np.iinfo(TYPES[element])
        bench.op("tquant", [source, scale, *offsets], [result], f"{{quant_type = #pto<quant_type INT8_{kind}>}}")
        scaled = source.values * scale.values + sum(each.values for each in offsets)
        bench.expect(result, np.clip(np.rint(scaled), limits.min, limits.max))


def add_mx(element, is_fp4, algorithm, axis, form=""):
    rows, cols = (64, 40) if axis == 0 else (19, 320)
    bench.case(96 * 1024)
    fill = numbers("f32", (rows, cols)) * 2.0 ** rng.integers(-6, 6, (rows, 1))
    fill[np.s_[0, :32] if axis else np.s_[:32, 0]] = 0
    source = bench.tile(element, rows, cols, fill=fill)
    x = source.values.astype(float)
    largest = abs(x.reshape((-1, 32, cols) if axis == 0 else (rows, -1, 32))).max(axis=axis + 1)
    top = 6 if is_fp4 else 448
    if algorithm == "ocp":
        power = np.floor(np.log2(largest)) - np.floor(np.log2(top))
    else:
        power = np.ceil(np.log2(largest.astype(np.float32) * (np.float32(1) / np.float32(top)), dtype=float))
    power = np.maximum(power, -127)
    scaled = x * np.repeat(2.0**-power, 32, axis)
    codes = pack_fp4(scaled) if is_fp4 else np.clip(scaled, -448, 448).astype(ml_dtypes.float8_e4m3fn).view(np.uint8)
    wanted = [codes, power + 127, largest, 2.0**-power]
    if form == "flat":
        wanted[1:] = [each.reshape(1, -1) for each in wanted[1:]]
    if form == "interleave":
        wanted[1] = wanted[1].T.reshape(1, -1)
    if form == "boxes":
        wanted.append(np.pad(wanted[1], ((0, 13), (0, 0))).reshape(2, 16, -1, 2).swapaxes(1, 2).reshape(1, -1))
    elements = ["!pto.f4E2M1x2" if is_fp4 else "ui8", "ui8", element, element, "ui8"]
    results = [bench.tile(kind, *values.shape) for kind, values in zip(elements, wanted, strict=False)]
    attributes = f"quant_type = #pto<quant_type {'MXFP4_E2M1' if is_fp4 else 'MXFP8'}>"
    attributes += f", quantScaleAlg = #pto<quant_scale_alg {algorithm}>, grpAxis = #pto<mx_group_axis axis{axis}>"
    bench.op("tquant.mx", [source], results, f"{{{attributes}{', interleave = true' * (form == 'interleave')}}}")
    for result, values in zip(results, wanted, strict=True):
        bench.expect(result, values)


for case in [
    ("f32", False, "ocp", 1, "boxes"),
    ("bf16", False, "nv", 1, "flat"),
    ("f16", True, "ocp", 1),
    ("f32", False, "nv", 0),
    ("bf16", True, "ocp", 0, "interleave"),
    ("f16", True, "nv", 0),
]:
    add_mx(*case)

bench.run()
