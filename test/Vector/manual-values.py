# RUN: %python %s
"""Results on which the vendor's manual and the specification differ. Each test names its page."""

import numpy as np
from rounding import FORMATS
from runtest import FLOATS, TYPES, rng, sample
from scope import Scope, lanes_of, masked, padded, some_lanes, vreg

scope = Scope()


def filled(element, *values):
    return np.resize(np.array(values, TYPES[element]), lanes_of(element))


def from_bits(*words):
    return filled("ui32", *words).view(np.float32)


def every_lane(element):
    return scope.mask(np.ones(lanes_of(element), bool))


def test_subnormals():
    """Div.md, Exp.md, Ln.md and Sqrt.md. The NaN of a division has every bit but the sign."""
    dividends, divisors = from_bits(0x3F800000, 0x0014440B), from_bits(0x8036A794, 0x0053E3CF)
    quotients = scope.op("vdiv", scope.load(dividends), scope.load(divisors), every_lane("f32"))
    scope.expect(quotients, filled("ui32", 0xFF800000, 0x7FFFFFFF), "vdiv of subnormals")
    for name, element, inputs, results in [
        ("vexp", "f16", [-9.703125 - 2**-7, -16.640625, 0], [0, 0, 1]),
        ("vexp", "f32", [-87.3365478515625, -103.2789306640625, 0], [0, 0, 1]),
        ("vln", "f16", [6e-5, 1], [-np.inf, 0]),
        ("vln", "f32", [1e-40, 1], [-np.inf, 0]),
        ("vsqrt", "f16", [6e-5, 2**-14], [0, 2**-7]),
        ("vsqrt", "f32", [1.0965174496326337e-38, 2**-126], [0, 2**-63]),
    ]:
        result = scope.op(name, scope.load(filled(element, *inputs)), every_lane(element))
        scope.expect(result, filled(element, *results), f"{name} {element}")
    # A product would keep these, so the optimiser may not multiply by the inverse.
    fours = scope.op("vbr", scope.constant(4, "f32"), to=vreg("f32"))
    quarters = scope.op("vdiv", scope.load(filled("f32", 2**-125, -(2**-125), 1)), fours, every_lane("f32"))
    scope.expect(quarters, filled("f32", 0, -0.0, 0.25), "vdiv by a power of two")


def test_left_shifts():
    """ShiftLeft.md: a signed lane keeps its sign bit. Signless lanes shift as unsigned ones do."""
    lanes, mask = filled("ui16", 0b1010101010101010), every_lane("ui16")
    for element, count, want in [
        ("si16", 1, 0b1101010101010100),
        ("si16", 3, 0b1101010101010000),
        ("si16", 17, 0),
        ("ui16", 1, 0b0101010101010100),
        ("i16", 1, 0b0101010101010100),
    ]:
        constant = scope.op("vbr", scope.constant(0b1010101010101010, "i16"), to=f"!pto.vreg<128x{element}>")
        for value in scope.load(lanes, element), constant:
            for name, counts in ("vshls", scope.constant(count, "i16")), ("vshl", scope.load(filled("si16", count))):
                scope.expect(scope.op(name, value, counts, mask), filled("ui16", want), f"{name} {element} {count}")


def test_leaky_zero(element):
    """LeakyRelu.md and Prelu.md: zero is scaled, as negative lanes are."""
    lanes, slopes = scope.load(filled(element, 0.0, -0.0, 2, -2)), scope.load(filled(element, -0.5))
    for name, slope in ("vlrelu", scope.constant(-0.5, element)), ("vprelu", slopes):
        result = scope.op(name, lanes, slope, every_lane(element))
        scope.expect(result, filled(element, -0.0, 0.0, 2, 1), f"{name} {element}")


def test_wide_block_sums(sign):
    """asc_reduce_sum_datablock.md: 16-bit lanes give 32-bit sums."""
    lanes, active, wide = sample(f"{sign}i16"), some_lanes(128), f"{sign}i32"
    want = padded(masked(active, lanes).reshape(8, 16).sum(1, TYPES[wide]), 64)
    scope.expect(scope.op("vcgadd", scope.load(lanes), scope.mask(active), to=vreg(wide)), want, f"vcgadd to {wide}")


def test_first_nan(element):
    """Reduce.md: a NaN wins, and the position is that of the first."""
    lanes = sample(element, special=False)
    lanes[[3, 11, 40]] = np.nan
    for name in ("vcmax", "vcmin"):
        result = scope.op(name, scope.load(lanes), scope.mask(np.arange(len(lanes)) != 3))
        position = np.array([11], f"uint{8 * lanes.itemsize}").view(lanes.dtype)
        scope.expect(result, padded(np.concatenate([lanes[3:4], position]), len(lanes)), f"{name} {element}")


def hybrid(value, half):
    """The rule of Cast.md, on the bits of a normal f32 or f16."""
    bits = int(np.float32(value).view(np.uint32))
    exponent, fraction = (bits >> 23 & 255) - 127, f"{bits & 0x7FFFFF:023b}"
    if abs(exponent) < 4 or not -23 <= exponent <= 15:
        return value
    kept = 0 if exponent == -23 else 1 if exponent < -15 else 2 if abs(exponent) > 7 else 3
    digits, threshold = "1" + fraction, fraction[9] + "1" if half else fraction[9:]
    steps = int("0" + digits[:kept], 2) + (digits[kept:][: len(threshold)] >= threshold)
    return np.copysign(steps * 2.0 ** (exponent + 1 - kept), value)


def test_hybrid_rounding(element, lowest):
    count, table = lanes_of(element), FORMATS["!pto.hif8"]
    exponents = np.resize(np.arange(lowest, 16), count)
    lanes = (rng.choice([-1, 1], count) * rng.uniform(1, 1.99, count) * 2.0**exponents).astype(TYPES[element])
    want = table.round(np.array([hybrid(float(lane), element == "f16") for lane in lanes]), "A")
    assert (want != table.round(lanes, "A")).any()
    codes = (table.values == want[:, None]).argmax(1).astype(f"uint{8 * lanes.itemsize}")
    options = {"to": "!pto.vreg<256x!pto.hif8>", "attributes": '{rnd = "H"}'}
    scope.expect(scope.op("vcvt", scope.load(lanes), every_lane(element), **options), codes, f"hybrid {element}")


def test_four_bit_pairs():
    """Cast.md: the mask bit of the even lane governs both halves of a byte."""
    active, lanes = rng.random(128) < 0.5, scope.load(filled("bf16", 1, -6))
    result = scope.op("vcvt", lanes, scope.mask(active), to="!pto.vreg<256x!pto.f4E2M1x2>")
    scope.expect(result, masked(active[::2], filled("ui32", 0xF2)), "fp4 pairs under a mask")


def test_negative_to_unsigned():
    """Cast.md: widening saturates."""
    result = scope.op("vcvt", scope.load(filled("si16", -5, 0, 7, 0)), every_lane("si16"), to=vreg("ui32"))
    scope.expect(result, filled("ui32", 0, 7), "si16 to ui32")


def test_block_store_mask(element):
    """The page on the strided StoreAlign: the mask counts elements, where that of the load counts blocks."""
    before, lanes, active = sample(element, 2 * lanes_of(element)), sample(element), some_lanes(lanes_of(element))
    pointer, want = scope.memory(before), before.reshape(16, -1).copy()
    want[1::2] = np.where(active.reshape(8, -1), lanes.reshape(8, -1), want[1::2])
    strides = scope.constant(2, "i16"), scope.constant(1, "i16")
    scope.op("vsstb", scope.load(lanes), pointer, *strides, scope.mask(active), to=[])
    scope.expect_memory(pointer, want, f"vsstb {element}")


test_subnormals()
test_left_shifts()
for element in FLOATS:
    test_leaky_zero(element)
    test_first_nan(element)
for sign in "su":
    test_wide_block_sums(sign)
test_hybrid_rounding("f32", -25)
test_hybrid_rounding("f16", -14)
test_four_bit_pairs()
test_negative_to_unsigned()
for element in ("ui8", "si16", "f32"):
    test_block_store_mask(element)
scope.run()
