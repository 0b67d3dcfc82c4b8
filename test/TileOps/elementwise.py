# RUN: %python %s
"""Each elementwise op, on each of its types, against NumPy. The cases take the shapes in turn."""

from itertools import cycle

import numpy as np
from runtest import FLOATS, maximum, minimum, sample
from tilebench import SHAPES, TYPES, Bench, is_integer, numbers, ulps

INTEGERS = ["i8", "ui8", "i16", "ui16", "i32", "ui32"]
NUMBERS = INTEGERS + FLOATS
POSITIVE, COUNTS, SMALL = (1, 100), (0, 7), (-3, 3)


def divide(a, b):
    return np.trunc(a.astype(np.float64) / b).astype(np.int64) if a.dtype.kind in "iu" else a / b


def power(a, b):
    if a.dtype.kind not in "iu":
        return a.astype(np.float64) ** b.astype(np.float64)
    return np.where((b >= 0) | (abs(a) == 1), a ** abs(b), 0)


def relu(a):
    return np.where(a > 0, a, a.dtype.type(0))


def wide(function):
    return lambda a: function(a.astype(np.float64))


# The ops of one row differ in whether the second operand is a tile or a scalar. The last column is in ulps.
OPS = [
    ("tabs", NUMBERS, [()], abs, 0),
    ("tneg", NUMBERS, [()], np.negative, 0),
    ("tnot", INTEGERS, [()], np.invert, 0),
    ("trelu", NUMBERS, [()], relu, 0),
    ("texp", FLOATS, [SMALL], wide(np.exp), 2),
    ("tlog", FLOATS, [POSITIVE], wide(np.log), 2),
    ("tsqrt", FLOATS, [POSITIVE], wide(np.sqrt), 1),
    ("trsqrt", FLOATS, [POSITIVE], wide(lambda a: a**-0.5), 2),
    ("trecip", NUMBERS, [(1, 3)], lambda a: divide(np.ones_like(a), a), 0),
    ("tadd tadds", NUMBERS, [(), ()], np.add, 0),
    ("tsub tsubs", NUMBERS, [(), ()], np.subtract, 0),
    ("tmul tmuls", NUMBERS, [(), ()], np.multiply, 0),
    ("tdiv tdivs", NUMBERS, [(-100, 127), POSITIVE], divide, 0),
    ("tmax tmaxs", NUMBERS, [(), ()], maximum, 0),
    ("tmin tmins", NUMBERS, [(), ()], minimum, 0),
    ("trem trems", NUMBERS, [(), POSITIVE], np.remainder, 0),
    ("tfmod tfmods", NUMBERS, [(), POSITIVE], np.fmod, 0),
    ("trem tfmod", ["i16", "i32", "f32"], [(), (-9, -1)], None, 0),
    ("tpow tpows", ["i8", "ui16", "i32"], [SMALL, (-2, 9)], power, 0),
    ("tpow tpows", FLOATS, [(0.5, 4), SMALL], power, 8),
    ("tand tands", INTEGERS, [(), ()], np.bitwise_and, 0),
    ("tor tors", INTEGERS, [(), ()], np.bitwise_or, 0),
    ("txor txors", INTEGERS, [(), ()], np.bitwise_xor, 0),
    ("tshl tshls", INTEGERS, [(), COUNTS], np.left_shift, 0),
    ("tshr tshrs", INTEGERS, [(), COUNTS], np.right_shift, 0),
    ("tprelu tlrelu", FLOATS, [(), ()], lambda a, b: np.where(a > 0, a, a * b), 0),
    ("taddrelu", NUMBERS, [(), ()], lambda a, b: relu(a + b), 0),
    ("taddc taddsc", ["i16", "f16", "f32"], [(), (), ()], lambda a, b, c: a + b + c, 0),
    ("tsubc tsubsc", ["i32", "bf16", "f32"], [(), (), ()], lambda a, b, c: a - b + c, 0),
]

bench, shapes = Bench(), cycle(SHAPES)


def add_case(name, element, ranges, answer, error, with_scalar, shape):
    rows, cols, valid, options = shape
    bench.case()
    ins = [bench.tile(element, rows, cols, valid, fill, **options) for fill in ranges]
    values = [tile.values for tile in ins]
    if with_scalar:
        values[1] = numbers(element, (1, 1), *ranges[1])
        ins[1] = bench.scalar(
            values[1][0, 0].view(f"i{values[1].itemsize}" if is_integer(element) else TYPES[element]), element
        )
    result = bench.tile(element, rows, cols, valid, **options)
    bench.op(name, ins, [result])
    bench.expect(result, answer(*values), 0 if is_integer(element) else ulps(element, error))


for names, elements, ranges, answer, error in OPS:
    for number, name in enumerate(names.split()):
        for element in elements:
            by_name = {"trem": np.remainder, "tfmod": np.fmod}.get(name)
            add_case(name, element, ranges, answer or by_name, error, answer and number == 1, next(shapes))

for shape in SHAPES:
    for element in ("i8", "f16", "f32"):
        add_case("tadd", element, [(), ()], np.add, 0, False, shape)

for element in [*NUMBERS, "i64"]:
    rows, cols, valid, options = next(shapes) if element != "i64" else SHAPES[4]
    bench.case()
    result, value = bench.tile(element, rows, cols, valid, **options), -(2**40) - 3 if element == "i64" else 7
    bench.op("texpands", [bench.scalar(value, element)], [result])
    bench.expect(result, np.full(valid, value))

# Known divisors have code of their own.
for element, divisors in (("i32", (2, 3, 7, 64, 1000, 2**31 - 1)), ("ui32", (8, 7)), ("i16", (4, 5)), ("i8", (2, 64))):
    bench.case()
    source = bench.tile(element, 2, 128, fill=sample(f"s{element}".replace("su", "u"), 256).reshape(2, 128))
    for divisor in divisors:
        result = bench.tile(element, 2, 128)
        bench.op("tdivs", [source, bench.scalar(divisor, element)], [result])
        bench.expect(result, divide(source.values, divisor))

# A scalar may come first, be known only at run time, or have another type than the tile.
bench.case()
source, results = bench.tile("f16", 3, 48, fill=POSITIVE), [bench.tile("f16", 3, 48) for _ in range(3)]
bench.op("tdivs", [bench.scalar(3, "f16"), source], results[:1])
bench.expect(results[0], np.float16(3) / source.values)
bench.op("tmuls", [source, bench.scalar(0.1, "f32")], results[1:2])
bench.expect(results[1], source.values * np.float16(0.1))
bench.op("tadds", [source, bench.scalar(-5, "i32", dynamic=True)], results[2:])
bench.expect(results[2], source.values - np.float16(5))

for source_type, result_type in (("f32", "f32"), ("f16", "f32"), ("bf16", "bf16")):
    source, result = bench.tile(source_type, 3, 80, fill=()), bench.tile(result_type, 3, 80, fill=())
    bench.op("taxpy", [source, bench.scalar(1.5, source_type)], [result])
    bench.expect(result, result.values.astype(np.float64) + 1.5 * source.values.astype(np.float64))

# Layouts may differ, a subview keeps its parent's pitch, and tiles in boxes work if all are alike.
bench.case()
rows, columns = bench.tile("f32", 16, 24, fill=()), bench.tile("f32", 16, 24, fill=(), layout="DN")
for layout in ("ND", "DN"):
    result = bench.tile("f32", 16, 24, layout=layout)
    bench.op("tsub", [rows, columns], [result])
    bench.expect(result, rows.values - columns.values)
window, result = bench.subview(rows, 3, 8, 9, 8), bench.subview(bench.tile("f32", 12, 32), 1, 16, 9, 8)
bench.op("tneg", [window], [result])
bench.expect(result, -window.values)
boxes, result = bench.tile("f16", 32, 48, fill=(), layout="NZ"), bench.tile("f16", 32, 48, layout="NZ")
bench.op("tabs", [boxes], [result])
bench.expect(result, abs(boxes.values))

# The valid regions of a partial op's sources cross, so that all four kinds of place occur.
for formula, answer in (("add", np.add), ("mul", np.multiply), ("max", maximum), ("min", minimum)):
    for element, dynamic in (("f32", ""), ("ui8", "both"), ("i16", "")):
        bench.case()
        first = bench.tile(element, 3, 320, (3, 300), (), dynamic)
        second, result = bench.tile(element, 6, 96, (5, 70), (), dynamic), bench.tile(element, 6, 320, (6, 310))
        limits = (np.iinfo if is_integer(element) else np.finfo)(TYPES[element])
        wanted = np.full(
            result.valid, {"add": 0, "mul": 1, "max": limits.min, "min": limits.max}[formula], TYPES[element]
        )
        wanted[:3, :300], wanted[:5, :70] = first.values, second.values
        wanted[:3, :70] = answer(first.values[:, :70], second.values[:3])
        bench.op(f"tpart{formula}", [first, second], [result])
        bench.expect(result, wanted)

for name, wins in (("tpartargmax", np.greater), ("tpartargmin", np.less)):
    bench.case()
    values = [bench.tile("f16", 4, 96, valid, numbers("i8", (4, 96), 0, 3)) for valid in ((4, 90), (2, 33))]
    indices = [bench.tile("i32", 4, 96, tile.valid, ()) for tile in values]
    results = [bench.tile(element, 4, 96, (4, 90)) for element in ("f16", "i32")]
    takes_second = np.zeros((4, 90), bool)
    takes_second[:2, :33] = wins(values[1].values, values[0].values[:2, :33])
    bench.op(name, values + indices, results)
    for result, (first, second) in zip(results, (values, indices), strict=True):
        bench.expect(result, np.where(takes_second, second.whole[:, :90], first.values))

# A mask has a bit for each element, and its rows are a pitch apart.
MODES = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}
row_major = cycle(shape for shape in SHAPES if "layout" not in shape[3])
for (mode, holds), element in zip(cycle(MODES.items()), 2 * NUMBERS):
    rows, cols, valid, options = next(row_major)
    bench.case()
    a, b = (bench.tile(element, rows, cols, valid, numbers("ui8", (rows, cols), 0, 2), **options) for _ in range(2))
    pitch = -(-cols // 256) * 32
    for name, other, value in (("tcmp", b, b.values), ("tcmps", bench.scalar(1, element), 1)):
        mask = bench.tile("ui8", rows, pitch)
        bench.op(name, [a, other], [mask], f"{{cmpMode = #pto<cmp {mode}>}}")
        bench.expect(mask, np.packbits(holds(a.values, value), axis=1, bitorder="little"))
    mask = bench.tile("i32", rows, pitch // 4, fill=())
    bits = np.unpackbits(mask.values.view(np.uint8), axis=1, bitorder="little")[: valid[0], : valid[1]]
    for name, others, value in (("tsel", [b], b.values), ("tsels", [b, bench.scalar(9, element)], 9)):
        result = bench.tile(element, rows, cols, valid, **options)
        bench.op(name, [mask, a, *others], [result])
        bench.expect(result, np.where(bits, a.values, value))

bench.run()
