# RUN: %python %s
"""Each pair of types that vcvt takes, in each part, rounding and saturation, under a mask."""

import itertools

import numpy as np
from rounding import FORMATS, to_f32, to_whole
from runtest import FLOATS, TYPES, rng, sample
from scope import Scope, lanes_of, masked, some_lanes, vreg

TARGETS = {
    "f32": ["f16", "bf16", "f8E4M3FN", "f8E5M2", "si16", "si32", "si64"],
    "f16": ["f32", "bf16", "f8E4M3FN", "f8E5M2", "si8", "ui8", "si16", "si32"],
    "bf16": ["f32", "f16", "f8E4M3FN", "f8E5M2", "si32"],
    "f8E4M3FN": ["f32"],
    "f8E5M2": ["f32"],
    "si8": ["f16", "si16", "si32"],
    "ui8": ["f16", "ui16", "ui32"],
    "si16": ["f16", "f32", "ui8", "si32", "ui32"],
    "ui16": ["ui8", "ui32"],
    "si32": ["f32", "ui8", "si16", "ui16", "si64"],
    "ui32": ["ui8", "si16", "ui16"],
    "si64": ["f32", "si32"],
}


def is_integer(element):
    return TYPES[element].kind in "iu"


def choices(source, target):
    """The roundings and saturations that make a difference."""
    narrows = TYPES[target].itemsize <= TYPES[source].itemsize
    if is_integer(source):
        return ("RAFCZ" if narrows and not is_integer(target) else [None]), narrows and is_integer(target)
    if is_integer(target):
        return "RAFCZ", (source, target) != ("f16", "si32")
    return ("RAFCZ" if narrows else [None]), narrows and (source, target) != ("f16", "bf16")


def make_input(source, target, saturate):
    values = sample(source)
    if is_integer(source):
        return values >> rng.integers(0, 8 * values.itemsize, len(values)).astype(values.dtype) * (
            rng.random(len(values)) < 0.7
        )
    if source in FLOATS:
        scaled = values.astype(float) * rng.choice([1, 1, 50, 1e4, 1e9, 1e18], len(values))
        values = np.where(rng.random(len(values)) < 0.3, np.round(2 * scaled) / 2, scaled).astype(values.dtype)
    if is_integer(target) and not saturate:
        # What is out of range has no defined result.
        info, exact = np.iinfo(TYPES[target]), values.astype(float)
        values[~((exact > info.min + 1) & (exact < info.max - 1))] = 2.5
    return values


def converted(values, source, target, mode, saturate):
    dtype = TYPES[target]
    if not is_integer(target):
        if target == "f32":
            return to_f32(values, mode) if mode else values.astype(dtype)
        return FORMATS[target].round(values, mode or "R", saturate).astype(dtype)
    whole = values if is_integer(source) else np.nan_to_num(to_whole(values.astype(float), mode))
    info = np.iinfo(dtype)
    saturate = saturate or (source, target) == ("si16", "ui32")
    exact = [min(max(int(value), info.min), info.max) if saturate else int(value) for value in whole]
    return np.array([value % 2**64 for value in exact], np.uint64).astype(dtype)


def test_pair(scope, source, target):
    count, result_count = lanes_of(source), lanes_of(target)
    parts = {1: [None], 2: ["EVEN", "ODD"], 4: ["P0", "P1", "P2", "P3"]}[
        max(count, result_count) // min(count, result_count)
    ]
    modes, may_saturate = choices(source, target)
    active = some_lanes(count)
    mask = scope.mask(np.repeat(active, 2) if count == 32 else active)
    for saturate in [False, True][: 1 + may_saturate]:
        values = make_input(source, target, saturate)
        register = scope.load(values)
        for mode, (part, word) in itertools.islice(
            zip(itertools.cycle(modes), itertools.cycle(enumerate(parts))), max(len(modes), len(parts))
        ):
            options = {"rnd": mode, "sat": may_saturate and ("SAT" if saturate else "NOSAT"), "part": word}
            attributes = "{" + ", ".join(f'{key} = "{value}"' for key, value in options.items() if value) + "}"
            each = masked(active, converted(values, source, target, mode, saturate))
            want = each[part :: len(parts)] if count > result_count else np.zeros(result_count, each.dtype)
            if count <= result_count:
                want[part :: len(parts)] = each
            result = scope.op("vcvt", register, mask, to=vreg(target), attributes=attributes)
            scope.expect(result, want.copy(), f"{source} to {target} {attributes}")


for source, targets in TARGETS.items():
    scope = Scope()
    for target in targets:
        test_pair(scope, source, target)
    scope.run()

scope, active = Scope(), some_lanes(64)
values, factor = make_input("f32", "f16", False), np.float32(0.3)
register, mask = scope.load(values), scope.mask(active)
for mode in "RAFCZ":
    want = masked(active, to_whole(values.astype(float), mode).astype(np.float32))
    scope.expect(scope.op("vtrc", register, mask, mode), want, f"vtrc {mode}")
    for part, word in enumerate(["EVEN", "ODD"]):
        want = np.zeros(128, np.float16)
        want[part::2] = masked(active, FORMATS["f16"].round(values * factor, mode))
        result = scope.op("vmulscvt", register, scope.constant(factor, "f32"), mask, mode, word, to=vreg("f16"))
        scope.expect(result, want, f"vmulscvt {mode} {word}")
scope.run()
