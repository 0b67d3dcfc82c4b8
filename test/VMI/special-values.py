# RUN: env PYTHONPATH=%S/Inputs:%S/../Inputs %python %s
"""What the difference test's interpreter leaves out: NaN, infinities, hif8, E1M2 and rounding to odd."""

import itertools
import operator

import numpy as np
from logical import LogicalScope, mask, vector
from runtest import FLOATS, INTEGERS, TYPES, maximum, minimum, sample

LENGTH = 200


def convert(scope, value, element, attributes=""):
    length = int(value.type.split("<")[1].split("x")[0])
    return scope.vmi("vcvt", value, to=vector(length, element), attributes=attributes)


scope = LogicalScope()
every = scope.first(LENGTH, LENGTH)
for element in FLOATS:
    a, b = sample(element, LENGTH), sample(element, LENGTH)
    b[::7] = a[::7]
    x, y, exact = scope.input(a), scope.input(b), a.astype(float)
    for prefix, mode in itertools.product(["", "o"], ["eq", "ne", "lt", "le", "gt", "ge"]):
        want = (a < b) | (a > b) if prefix + mode == "one" else getattr(operator, mode)(a, b)
        holds = scope.vmi("vcmp", x, y, every, to=mask(LENGTH), attributes=f'{{cmp = "{prefix}{mode}"}}')
        scope.output_mask(holds, want, f"{element} {prefix}{mode}")
    scope.output(scope.vmi("vmax", x, y), maximum(a, b), f"{element} vmax")
    scope.output(scope.vmi("vmin", x, y), minimum(a, b), f"{element} vmin")
    for target in INTEGERS:
        limits = np.iinfo(TYPES[target])
        want = np.clip(np.rint(np.nan_to_num(exact)), limits.min, limits.max).astype(TYPES[target])
        scope.output(convert(scope, x, target), want, f"{element} saturated to {target}")
    for target in sorted({*FLOATS, "f8E5M2"} - {element}):
        want = a.astype(np.float32).astype(TYPES[target])
        scope.output(convert(scope, x, target, '{saturate = "NOSAT"}'), want, f"{element} to {target}")

    # A NaN in an inactive lane reaches no result.
    groups = np.where(np.arange(LENGTH) % 25 < 20, np.arange(LENGTH) % 9, np.nan).astype(a.dtype)
    active = scope.vmi(
        "create_group_mask", scope.constant(20), to=mask(LENGTH), attributes="{num_groups = 8, group_size = 25}"
    )
    for name, reduce in {"vcadd": np.nansum, "vcmax": np.nanmax, "vcmin": np.nanmin}.items():
        attributes = "{group = 8, reassoc}" if name == "vcadd" else "{group = 8}"
        result = scope.vmi(name, scope.input(groups), active, to=vector(8, element), attributes=attributes)
        scope.output(result, reduce(groups.astype(float).reshape(8, 25), 1).astype(a.dtype), f"{element} {name}")
scope.check()

scope = LogicalScope()
# hif8 holds these exactly, so they survive the way there and back from any type.
small = np.resize([0, 1, 2, 3, 5, 7, 12, 15, 16, 20, 24, 96], LENGTH)
for element in FLOATS + INTEGERS:
    want = small.astype(TYPES[element])
    scope.output(convert(scope, convert(scope, scope.input(want), "!pto.hif8"), element), want, f"{element} by hif8")

codes = np.arange(256, dtype=np.uint8)
for byte in (codes, codes.view(np.int8)):
    scope.output(convert(scope, scope.input(byte), "f16"), byte.astype(np.float16), f"every {byte.dtype} to f16")
nibbles = np.stack([codes & 15, codes >> 4], 1).ravel()
values = (np.where(nibbles & 8, -0.25, 0.25) * (nibbles & 7)).astype(TYPES["bf16"])
pairs = convert(scope, scope.input(codes, "!pto.f4E1M2x2"), "!pto.bf16x2")
scope.output(pairs, values, "E1M2 to bf16", "!pto.bf16x2")
scope.output(convert(scope, pairs, "!pto.f4E1M2x2"), codes, "bf16 to E1M2", "!pto.f4E1M2x2")

# From 2,048 on, f16 holds the even integers.
whole = np.arange(2048, 2048 + LENGTH)
odd = np.where(whole % 2, whole // 4 * 4 + 2, whole).astype(np.float16)
for element in ("f32", "si32", "ui16", "si16"):
    source = scope.input(whole.astype(TYPES[element]))
    scope.output(convert(scope, source, "f16", '{rounding = "O"}'), odd, f"{element} rounded to odd")
scope.check()
