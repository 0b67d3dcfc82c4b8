# RUN: %python %s
"""The estimate against the counts of the vendor's cycle-accurate model, as VfSimulator publishes them."""

from statistics import fmean

from timedscope import Body


def horner(body, value, square, terms):
    value = body.op("vadds", value)
    for _ in range(terms):
        value = body.op("vadds", body.op("vmul", value, square))
    return value


def gelu(body):
    x = body.load()
    half = body.op("vmuls", x)
    clamped = body.op("vmaxs", body.op("vmins", body.op("vmuls", x)))
    square = body.op("vmul", clamped, clamped)
    numerator = body.op("vmul", horner(body, body.op("vmuls", square), square, 4), clamped)
    erf = body.op("vdiv", numerator, horner(body, square, square, 4))
    body.store(body.op("vmul", body.op("vadds", erf), half))


def silu(body, is_gated=False):
    x, gate = body.load(), body.load() if is_gated else None
    denominator = body.op("vadds", body.op("vexp", body.op("vmuls", x)))
    result = body.op("vmul", x, body.op("vdiv", body.op("vadds", body.op("vmuls", x)), denominator))
    body.store(body.op("vmul", result, gate) if is_gated else result)


def swiglu(body):
    silu(body, is_gated=True)


def fan_out(body):
    x = body.load()
    a, b, c, d = (body.op("vadds", x) for _ in range(4))
    body.store(body.op("vadd", body.op("vadd", a, b), body.op("vadd", c, d)))


def diamond(body):
    x, y = body.load(), body.load()
    a, b = (body.op("vadds", x) for _ in range(2))
    body.store(body.op("vadd", body.op("vadd", a, y), body.op("vadd", b, y)))


def chains(name, length, count=1):
    def write(body):
        for _ in range(count):
            body.store(body.chain(name, body.load(), length))

    return write


# Name, loop body, iterations, how the loop is run, reference cycles.
CASES = [
    ("GELU", gelu, 16, {}, 446),
    ("GELU", gelu, 64, {}, 1502),
    ("GELU", gelu, 96, {}, 2245),
    ("GELU", gelu, 96, {"unroll": 2}, 2021),
    ("GELU", gelu, 96, {"unroll": 8}, 1718),
    ("SiLU", silu, 16, {}, 160),
    ("SiLU", silu, 64, {}, 386),
    ("SwiGLU", swiglu, 16, {}, 180),
    ("SwiGLU", swiglu, 96, {}, 678),
    ("fan-out", fan_out, 64, {}, 285),
    ("diamond", diamond, 64, {}, 221),
    ("twice 4 vadds", chains("vadds", 4, 2), 64, {}, 319),
    ("4 vadds", chains("vadds", 4), 128, {"passes": 128}, 36641),
    ("64 vadds", chains("vadds", 64), 64, {"passes": 8}, 37281),
    ("512 vadds", chains("vadds", 512), 16, {}, 21823),
    ("512 vexp", chains("vexp", 512), 16, {}, 95492),
]

errors = []
for name, write, iterations, shape, reference in CASES:
    body, unroll = Body(), shape.get("unroll", 1)
    write(body)
    body.interleave(unroll)
    estimate = body.cycles(iterations // unroll, passes=shape.get("passes", 1))
    errors.append(abs(estimate / reference - 1))
    print(f"{name:14}{iterations:4} {shape or ''!s:16}{reference:6}{estimate:6} {estimate / reference - 1:+6.1%}")
print(f"mean {fmean(errors):.1%}, worst {max(errors):.1%}")
assert fmean(errors) <= 0.08 and max(errors) <= 0.15
