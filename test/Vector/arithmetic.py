# RUN: %python %s
"""Lane-by-lane arithmetic for every element type, including those that the compiler has to expand."""

from fractions import Fraction

import ml_dtypes
import numpy as np
from runtest import FLOATS, INTEGERS, TYPES, maximum, minimum, rng, sample
from scope import Scope, lanes_of, mask_type, masked, some_lanes, vreg


class Lanewise(Scope):
    """Three registers of random lanes and a random mask."""

    def __init__(self, element, spelling=None):
        super().__init__()
        self.element, self.spelling = element, spelling or element
        self.arrays = [sample(element) for _ in range(3)]
        self.active = some_lanes(lanes_of(element))
        self.governor = self.mask(self.active)

    def operand(self, data):
        if isinstance(data, np.ndarray):
            return self.load(data, self.spelling if data.dtype == TYPES[self.element] else None)
        return self.constant(data, self.element) if isinstance(data, np.generic) else data

    def test(self, name, operands, want, **tolerance):
        result = self.op(name, *map(self.operand, operands), self.governor)
        want = masked(self.active, want.astype(TYPES[self.element]))
        self.expect(result, want, f"{name} {self.spelling}", **tolerance)


def test_common(scope):
    a, b, _ = scope.arrays
    scalar = sample(scope.element, special=False)[0]
    for name, function in {"add": np.add, "mul": np.multiply, "max": maximum, "min": minimum}.items():
        scope.test(f"v{name}", [a, b], function(a, b))
        scope.test(f"v{name}s", [a, scalar], function(a, np.full_like(a, scalar)))
    scope.test("vsub", [a, b], a - b)
    scope.test("vneg", [a], -a)
    scope.test("vabs", [a], abs(a))
    scope.test("vrelu", [a], masked(a > 0, a))


def truncated_quotient(a, b):
    a, b = a.astype(np.int64), b.astype(np.int64)
    return np.sign(a) * np.sign(b) * (abs(a) // abs(b))


def test_integers(element, spelling=None):
    scope = Lanewise(element, spelling)
    test_common(scope)
    a, b, c = scope.arrays
    bits = 8 * a.itemsize
    scope.test("vand", [a, b], a & b)
    scope.test("vor", [a, b], a | b)
    scope.test("vxor", [a, b], a ^ b)
    scope.test("vnot", [a], ~a)
    scope.test("vmula", [a, b, c], a + b * c)
    counts = rng.integers(0, bits, len(a)).astype(f"int{bits}")

    def shifted_left(by):
        sign = a.dtype.type(np.iinfo(a.dtype).min * (scope.spelling[0] == "s"))
        return (a << by) & ~sign | a & sign

    scope.test("vshl", [a, counts], shifted_left(counts.astype(a.dtype)))
    scope.test("vshr", [a, counts], a >> counts.astype(a.dtype))
    for count in (0, 3, bits - 1):
        scope.test("vshls", [a, scope.constant(count, "i16")], shifted_left(a.dtype.type(count)))
        scope.test("vshrs", [a, scope.constant(count, "i16")], a >> a.dtype.type(count))
    divisors = np.where(b == 0, ~b, b)
    scope.test("vdiv", [a, divisors], truncated_quotient(a, divisors))
    scope.run()


def fused(a, b, c):
    """a * b + c, rounded once: exact arithmetic picks among the neighbours of an estimate."""
    result = (a.astype(float) * b.astype(float) + c.astype(float)).astype(a.dtype)
    raw = f"uint{8 * a.itemsize}"
    for lane in np.flatnonzero(np.isfinite(result) & (result != 0)):
        exact = Fraction(float(a[lane])) * Fraction(float(b[lane])) + Fraction(float(c[lane]))
        codes = (int(result.view(raw)[lane]) + np.arange(-1, 2)).astype(raw)
        nearby = [pair for pair in zip(codes.view(a.dtype), codes, strict=True) if np.isfinite(pair[0])]
        result[lane] = min(nearby, key=lambda pair: (abs(Fraction(float(pair[0])) - exact), pair[1] % 2))[0]
    return result


def flushed(values, dtype):
    """Rounded to `dtype`, with zero for its subnormals."""
    rounded = values.astype(dtype)
    return np.where(abs(rounded) < ml_dtypes.finfo(dtype).smallest_normal, rounded * dtype.type(0), rounded)


def test_floats(element):
    scope = Lanewise(element)
    test_common(scope)
    a, b, c = scope.arrays
    scalar, info = a.dtype.type(0.3), ml_dtypes.finfo(a.dtype)
    normal = flushed(a, a.dtype)
    scope.test("vdiv", [a, b], flushed(normal / flushed(b, a.dtype), a.dtype))
    scope.test("vsqrt", [a], np.sqrt(normal))
    one_unit = {"rtol": float(info.eps)}
    scope.test("vexp", [a], flushed(np.exp(a.astype(float)), a.dtype), **one_unit)
    scope.test("vln", [a], np.log(normal.astype(float)), **one_unit)
    scope.test("vlrelu", [a, scalar], np.where(a > 0, a, a * scalar))
    scope.test("vprelu", [a, b], np.where(a > 0, a, a * b))
    scope.test("vmula", [a, b, c], fused(b, c, a))
    scope.test("vmadd", [a, b, c], fused(a, b, c))
    scope.test("vaxpy", [a, b, scalar], fused(a, np.full_like(a, scalar), b))
    # What is left of a product after its rounded value is taken away is zero unless the op is fused.
    x, y = sample(element, special=False), sample(element, special=False)
    scope.test("vmula", [-(x * y), x, y], fused(x, y, -(x * y)))
    if element != "bf16":
        for part, word in enumerate(["EVEN", "ODD"]):
            taken = slice(part, None, 2) if element == "f16" else slice(None)
            want = np.exp((a.astype(np.float32) - b.astype(np.float32)).astype(float)).astype(np.float32)
            result = scope.op("vexpdif", scope.load(a), scope.load(b), scope.governor, word, to=vreg("f32"))
            scope.expect(result, masked(scope.active, want)[taken], f"vexpdif {element} {word}", rtol=2e-7, atol=2e-45)
    scope.run()


def test_carries(element):
    scope = Lanewise(element)
    a, b, _ = scope.arrays
    b[:8] = [*a[:4], *~a[4:8]]
    carry_in, active = rng.random(64) < 0.5, scope.active
    left, right = (array.view(np.uint32).astype(np.int64) for array in (a, b))
    for name, exact, carries in [
        ("vaddc", left + right, left + right >= 2**32),
        ("vsubc", left - right, left >= right),
        ("vaddcs", left + right + carry_in, left + right + carry_in >= 2**32),
        ("vsubcs", left - right - ~carry_in, left >= right + ~carry_in),
    ]:
        operands = [scope.load(a), scope.load(b), *([scope.mask(carry_in)] if name.endswith("s") else [])]
        result, carry = scope.op(name, *operands, scope.governor, to=[vreg(element), mask_type(64)])
        scope.expect(result, masked(active, exact.astype(a.dtype)), f"{name} {element}")
        scope.expect(carry, carries & active, f"carry of {name} {element}")
    product = a.astype(TYPES[element[:2] + "64"]) * b
    halves = scope.op("vmull", scope.load(a), scope.load(b), scope.governor, to=[vreg(element)] * 2)
    for index, half in enumerate(halves):
        scope.expect(half, masked(active, product.view(a.dtype)[index::2]), f"vmull {element} half {index}")
    scope.run()


def test_64_bits(element):
    scope, a, b, active = Scope(), sample(element), sample(element), some_lanes(32)
    for name, want in [("vadd", a + b), ("vsub", a - b)]:
        result = scope.op(name, scope.load(a), scope.load(b), scope.mask(np.repeat(active, 2)))
        scope.expect(result, masked(active, want), f"{name} {element}")
    scope.run()


for element in INTEGERS:
    test_integers(element)
for bits in (8, 16, 32):
    test_integers(f"si{bits}", f"i{bits}")
for element in FLOATS:
    test_floats(element)
for sign in "su":
    test_carries(f"{sign}i32")
    test_64_bits(f"{sign}i64")
