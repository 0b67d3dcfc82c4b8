# RUN: %python %s
"""Every value of each narrow float, and each side of every point where rounding to one changes its answer."""

import numpy as np
from rounding import FORMATS, every_value, to_whole
from runtest import TYPES, check
from stream import stream

BYTES = {**dict.fromkeys(FORMATS, 1), "f16": 2, "bf16": 2, "f32": 4}
FOUR_BITS = ["!pto.f4E2M1x2", "!pto.f4E1M2x2"]


def convert(values, source, target, variants):
    """The bytes that each of the variants, a list of attributes, gives."""
    lanes = {element: f"{256 // BYTES[element]}x{element}" for element in (source, target)}
    bits = 8 * BYTES[source]
    types = f"!pto.vreg<{lanes[source]}>, !pto.mask<b{bits}> -> !pto.vreg<{lanes[target]}>"
    body = [f"%out{index} = pto.vcvt %in0, %all{bits} {{{text}}} : {types}" for index, text in enumerate(variants)]
    return stream([(lanes[source], values)], body, {f"%out{index}": lanes[target] for index in range(len(body))})


def decode(raw, element):
    return FORMATS[element].values[raw.view(f"uint{8 * BYTES[element]}")]


def turning_points(target):
    steps = FORMATS[target].steps
    points = np.concatenate([steps, (steps[1:] + steps[:-1]) / 2, [np.inf, 3e38]]).astype(np.float32)
    points = np.concatenate([points, np.nextafter(points, np.float32(0)), np.nextafter(points, np.float32(np.inf))])
    return np.concatenate([points, -points, np.float32([np.nan])])


def test_rounding(source, target, modes):
    values = turning_points(target) if source == "f32" else every_value(TYPES[source])
    # Saturation matters only at the top, so the large formats try it in one mode.
    variants = [(mode, sat) for mode in modes for sat in ("NOSAT", "SAT") if sat == "NOSAT" or BYTES[target] == 1]
    variants += [("R", "SAT"), ("C", "SAT")] * (BYTES[target] == 2)
    results = convert(values, source, target, [f'rnd = "{mode}", sat = "{sat}"' for mode, sat in variants])
    for (mode, sat), raw in zip(variants, results, strict=True):
        got = decode(raw, target)[:: BYTES[source] // BYTES[target]]
        check(got, FORMATS[target].round(values, mode, sat == "SAT"), f"{source} to {target}, {mode} {sat}")
        if (mode, sat) == ("R", "NOSAT"):
            check(got, values.astype(np.float32).astype(TYPES[target]), f"{source} to {target} against ml_dtypes")


test_rounding("f32", "f16", "RAFCZO")
test_rounding("f32", "bf16", "RAFCZ")
test_rounding("bf16", "f16", "RAFCZO")
for target in ("f8E4M3FN", "f8E5M2"):
    for source in ("f32", "f16", "bf16"):
        test_rounding(source, target, "RAFCZ")
for source in ("f32", "f16"):
    test_rounding(source, "!pto.hif8", "A")

for source in ("f16", "bf16", "f8E4M3FN", "f8E5M2", "!pto.hif8"):
    want = FORMATS[source].values
    [raw] = convert(np.arange(len(want), dtype=np.uint32), source, "f32", [""])
    check(raw.view(np.float32), want, f"{source} to f32")

for element in FOUR_BITS:
    table, values = FORMATS[element], every_value(TYPES["bf16"])
    [raw] = convert(np.arange(256, dtype=np.uint32), element, "bf16", [""])
    check(decode(raw, "bf16"), table.values[np.stack(np.divmod(np.arange(256), 16)[::-1], 1).ravel()], element)
    for mode, raw in zip("RAFCZ", convert(values, "bf16", element, [f'rnd = "{m}"' for m in "RAFCZ"]), strict=True):
        got = table.values[np.stack([raw[::4] & 15, raw[::4] >> 4], 1).ravel()]
        check(got, table.round(values, mode), f"bf16 to {element}, {mode}")

for element in ("f16", "bf16"):
    values, register = every_value(TYPES[element]), f"!pto.vreg<128x{element}>"
    body = [f'%{m} = pto.vtrc %in0, %all16, "{m}" : {register}, !pto.mask<b16> -> {register}' for m in "RAFCZ"]
    results = stream([(f"128x{element}", values)], body, {f"%{mode}": f"128x{element}" for mode in "RAFCZ"})
    for mode, raw in zip("RAFCZ", results, strict=True):
        check(decode(raw, element), to_whole(values.astype(float), mode), f"vtrc {element} {mode}")
