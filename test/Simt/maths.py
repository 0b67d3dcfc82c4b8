# RUN: %python %s
"""A thread's maths and conversions, against NumPy and exact fractions."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
from runtest import FLOATS, TYPES, check, rng, run, sample
from threads import Threads

COUNT = 96
PAIRS = {"vector<2xf16>": "f16", "vector<2xbf16>": "bf16"}


def values_of(kind, special=True):
    return sample(PAIRS[kind], 2 * COUNT, special).reshape(COUNT, 2) if kind in PAIRS else sample(kind, COUNT, special)


def round_exactly(exact, dtype, mode):
    """Picks between the two neighbours of a Fraction in a float or integer type."""
    if dtype.kind in "iu":
        low, high, is_odd = math.floor(exact), math.ceil(exact), math.floor(exact) % 2
    else:
        near = np.array(float(exact), dtype)
        other = np.nextafter(near, np.array(np.inf if exact > Fraction(float(near)) else -np.inf, dtype))
        low, high = sorted([float(near), float(near if Fraction(float(near)) == exact else other)])
        is_odd = np.array(low, dtype).view(f"u{dtype.itemsize}") % 2
    lean = 2 * exact - Fraction(low) - Fraction(high)
    up = {
        "r": lean > 0 or (lean == 0 and is_odd),
        "a": lean > 0 or (lean == 0 and exact > 0),
        "f": False,
        "c": True,
        "z": exact < 0,
        "o": not is_odd,
    }
    chosen = high if up[mode] else low
    return (
        min(max(chosen, np.iinfo(dtype).min), np.iinfo(dtype).max)
        if dtype.kind in "iu"
        else math.copysign(chosen, exact)
    )


def fractions_of(array):
    return [Fraction(int(x) if array.dtype.kind in "iu" else float(x)) for x in array.flat]


def flushed(x):
    """A thread's f32 division, square root, exponential and power take subnormal numbers for zero."""
    return np.where((x.dtype == np.float32) & (np.abs(x) < np.finfo(np.float32).tiny), x * 0, x)


def test_functions():
    threads = Threads(COUNT)
    ieee = ["f16", "f32", "vector<2xf16>"]
    away = lambda x: np.copysign(np.floor(np.abs(x) + 0.5), x)  # noqa: E731
    for name, function, kinds, is_exact in [
        ("absf", np.abs, [*ieee, "vector<2xbf16>"], True),
        ("sqrt", np.sqrt, ieee, True),
        ("exp", np.exp, ieee, False),
        ("log", np.log, ieee, False),
        ("ceil", np.ceil, FLOATS, True),
        ("floor", np.floor, FLOATS, True),
        ("rint", np.rint, FLOATS, True),
        ("round", away, FLOATS, True),
    ]:
        for kind in kinds:
            x = values_of(kind)
            x.flat[:6] = [0.5, 1.5, 2.5, -0.5, -1.5, -2.5]
            flush = flushed if name in ("sqrt", "exp") else np.asarray
            want = flush(function(flush(x).astype(np.float64)).astype(x.dtype))
            threads.expect(
                f"pto.{name} {threads.load(kind, x)} : {kind} -> {kind}",
                kind,
                want,
                rtol=0 if is_exact else 2 * np.finfo(x.dtype).eps,
            )
    for kind in [*FLOATS, *PAIRS]:
        a, b, c = values_of(kind), values_of(kind, False), values_of(kind, False)
        operands = f"{threads.load(kind, a)}, {threads.load(kind, b)} : {kind}, {kind} -> {kind}"
        wide = a.astype(np.float64), b.astype(np.float64)
        threads.expect(f"pto.fmin {operands}", kind, np.fmin(*wide).astype(a.dtype))
        threads.expect(f"pto.fmax {operands}", kind, np.fmax(*wide).astype(a.dtype))
        if kind in ieee:
            power = flushed(np.power(flushed(a).astype(np.float64), wide[1]).astype(a.dtype))
            threads.expect(f"pto.pow {operands}", kind, power, rtol=2 * np.finfo(a.dtype).eps)
        # What is left of b * c after its rounded value is taken away shows whether the product was rounded.
        a = -(b * c)
        fused = [round_exactly(y * z + x, a.dtype, "r") for x, y, z in zip(*map(fractions_of, (a, b, c)), strict=True)]
        operands = ", ".join(threads.load(kind, array) for array in (b, c, a))
        threads.expect(
            f"pto.fma {operands} : {kind}, {kind}, {kind} -> {kind}", kind, np.array(fused, a.dtype).reshape(a.shape)
        )
    threads.run()


def test_sine_and_cosine():
    threads = Threads(2048)
    ranges = [rng.uniform(-limit, limit, threads.count) for limit in (1e-3, 7, 1e3, 2e5, 6e6)]
    any_bits = rng.integers(0, 2**32, threads.count, np.uint32).view(np.float32)
    near_zeros = rng.integers(1, 2**18, threads.count) * np.pi / 2
    for angles in (*ranges, any_bits, near_zeros):
        x = angles.astype(np.float32)
        x[:8] = np.arange(8) * np.pi / 2
        x[8:11] = np.inf, -np.inf, np.nan
        for name in ("sin", "cos"):
            want = getattr(np, name)(x.astype(np.float64)).astype(np.float32)
            threads.expect(f"pto.{name} {threads.load('f32', x)} : f32 -> f32", "f32", want, rtol=3e-7)
    threads.run()


def test_integers():
    threads = Threads(COUNT)
    for bits in (32, 64):
        for word in ("signed", "unsigned"):
            kind, element = f"i{bits}", f"{word[0]}i{bits}"
            a, b = sample(element, COUNT), sample(element, COUNT)
            products = a.astype(object) * b.astype(object)
            operands = f"{threads.load(kind, a)}, {threads.load(kind, b)} {word} : {kind}, {kind}"
            threads.expect(f"pto.mulhi {operands} -> {kind}", kind, (products >> bits).astype(a.dtype))
            if bits == 32:
                threads.expect(f"pto.mul_i32toi64 {operands} -> i64", "i64", products.astype(TYPES[f"{word[0]}i64"]))
            operands = f"{threads.load(element, a)}, {threads.load(element, b)} : {element}, {element}"
            threads.expect(f"pto.mulhi {operands} -> {element}", element, (products >> bits).astype(a.dtype))
    source, picks = rng.integers(0, 256, (COUNT, 8), np.uint8), rng.integers(0, 16, (COUNT, 4))
    selector = (picks << [0, 4, 8, 12]).sum(1).astype(np.uint32)
    operands = ", ".join(threads.load("i32", array) for array in (source[:, 4:], source[:, :4], selector))
    threads.expect(f"pto.prmt {operands} : i32, i32, i32 -> i32", "i32", np.take_along_axis(source, picks % 8, 1))
    threads.run()


def test_scalar_conversions():
    threads = Threads(COUNT)
    pairs = [(a, b) for a in FLOATS for b in [*FLOATS, "si32", "ui32"]] + [
        (a, b) for a in ("si32", "ui32") for b in FLOATS
    ]
    pairs += [pair for wide in ("si64", "ui64") for pair in [("f32", wide), (wide, "f32")]]
    for source, target in pairs:
        x = sample(source, COUNT, False)
        if source in FLOATS:
            x[:6] = [0.5, 1.5, -2.5, 1 + 2**-11, -1 - 2**-8, 6e4 if target in FLOATS or source == "f16" else -3e19]
        elif target == "f16":
            x >>= 17
        loaded = threads.load(source, x)
        for mode in "rafcz" + "o" * ((source, target) == ("f32", "f16")):
            # A type converts to itself by rounding to a whole number.
            dtype = TYPES["si64" if source == target else target]
            want = np.array([round_exactly(value, dtype, mode) for value in fractions_of(x)], dtype).astype(
                TYPES[target]
            )
            want = np.copysign(want, x) if source == target else want
            threads.expect(f"pto.convert {loaded} round({mode}) sat : {source} -> {target}", target, want)
    large = np.resize(np.float32([1e6, -1e6, 65504]), COUNT)
    loaded = threads.load("f32", large)
    threads.expect(f"pto.convert {loaded} round(r) nosat : f32 -> f16", "f16", large.astype(np.float16))
    threads.expect(
        f"pto.convert {loaded} round(r) sat : f32 -> f16", "f16", large.clip(-65504, 65504).astype(np.float16)
    )
    threads.run()


def test_pair_conversions():
    threads = Threads(COUNT)
    wide = sample("f32", 2 * COUNT, False).reshape(COUNT, 2)
    for element in ("f16", "bf16", "f8E4M3FN", "f8E5M2"):
        kind, narrow = f"vector<2x{element}>", wide.astype(TYPES[element])
        threads.expect(
            f"pto.convert {threads.load('vector<2xf32>', wide)} round(r) nosat : vector<2xf32> -> {kind}", kind, narrow
        )
        for back in ("f32", "f16") if element.startswith("f8") else ("f32",):
            threads.expect(
                f"pto.convert {threads.load(kind, narrow)} round(r) nosat : {kind} -> vector<2x{back}>",
                f"vector<2x{back}>",
                narrow.astype(TYPES[back]),
            )

    # HiFloat8 has three mantissa bits from 1 to 16.
    dense = rng.uniform(1, 14, (COUNT, 2)).astype(np.float32)
    step = np.exp2(np.floor(np.log2(dense)) - 3)
    packed = threads.op(
        f"pto.convert {threads.load('vector<2xf32>', dense)} round(a) sat : vector<2xf32> -> !pto.hif8x2"
    )
    threads.expect(
        f"pto.convert {packed} round(r) nosat : !pto.hif8x2 -> vector<2xf32>",
        "vector<2xf32>",
        np.floor(dense / step + 0.5) * step,
    )

    pair = wide.clip(-6, 6).astype(TYPES["bf16"])
    nibbles = pair.astype(np.float32).astype(ml_dtypes.float4_e2m1fn)
    byte = nibbles.view(np.uint8)[:, 0] | nibbles.view(np.uint8)[:, 1] << 4
    kind = "!pto.f4E2M1x2"
    threads.expect(
        f"pto.convert {threads.load('vector<2xbf16>', pair)} round(r) nosat : vector<2xbf16> -> {kind}", kind, byte
    )
    threads.expect(
        f"pto.convert {threads.load(kind, byte)} round(r) nosat : {kind} -> vector<2xbf16>",
        "vector<2xbf16>",
        nibbles.astype(np.float32).astype(pair.dtype),
    )
    threads.run()


def test_math_dialect():
    threads = Threads(COUNT)
    functions = {
        "absf": np.abs,
        "sqrt": np.sqrt,
        "rsqrt": lambda x: x**-0.5,
        "exp": np.exp,
        "exp2": np.exp2,
        "log": np.log,
        "log2": np.log2,
        "sin": np.sin,
        "cos": np.cos,
        "ceil": np.ceil,
        "floor": np.floor,
        "roundeven": np.rint,
    }
    for kind in ("f32", "bf16"):
        x = sample(kind, COUNT, False)
        loaded = threads.load(kind, x)
        for name, function in functions.items():
            want = function(x.astype(np.float64)).astype(x.dtype)
            threads.expect(f"math.{name} {loaded} : {kind}", kind, want, rtol=3 * float(ml_dtypes.finfo(x.dtype).eps))
    integers = sample("si32", COUNT)
    threads.expect(f"math.absi {threads.load('i32', integers)} : i32", "i32", np.abs(integers))
    threads.run()


def test_llvm_dialect():
    threads = Threads(COUNT)
    a, b, x = sample("si32", COUNT), sample("si32", COUNT), sample("f32", COUNT)
    left, right, real = threads.load("i32", a), threads.load("i32", b), threads.load("f32", x)
    threads.expect(f"llvm.sub {left}, {right} : i32", "i32", a - b)
    threads.expect(f"llvm.sitofp {left} : i32 to f32", "f32", a.astype(np.float32))
    threads.expect(f'llvm.icmp "ult" {left}, {right} : i32', "i1", a.view(np.uint32) < b.view(np.uint32))
    threads.expect(f'llvm.fcmp "ult" {real}, {threads.op("llvm.mlir.zero : f32")} : f32', "i1", ~(x >= 0))
    threads.expect(f'llvm.fcmp "_true" {real}, {real} : f32', "i1", np.ones(COUNT, bool))
    pair = threads.op("llvm.mlir.constant(dense<[1.0, -2.0]> : vector<2xf16>) : vector<2xf16>")
    halves = np.tile(np.float16([1, -2]), (COUNT, 1))
    threads.expect(f"llvm.bitcast {pair} : vector<2xf16> to i32", "i32", halves)
    threads.expect(f"pto.shuffle_idx {pair}, %t : vector<2xf16>, i32 -> vector<2xf16>", "vector<2xf16>", halves)
    threads.expect(f"math.exp2 {pair} : vector<2xf16>", "vector<2xf16>", np.exp2(halves))
    threads.run()


def test_constant_bitcast_in_ir():
    got = np.zeros(2, np.uint32)
    module = """define void @k_mix_aiv(ptr addrspace(1) %out) {
      store i32 bitcast (<2 x i16> <i16 1, i16 2> to i32), ptr addrspace(1) %out
      %next = getelementptr i32, ptr addrspace(1) %out, i64 1
      store <2 x i16> bitcast (i32 262147 to <2 x i16>), ptr addrspace(1) %next
      ret void
    }"""
    run(module, got)
    check(got.view(np.uint16), [1, 2, 3, 4], "constant bitcasts")


test_functions()
test_sine_and_cosine()
test_integers()
test_scalar_conversions()
test_pair_conversions()
test_math_dialect()
test_llvm_dialect()
test_constant_bitcast_in_ir()
