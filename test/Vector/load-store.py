# RUN: %python %s
"""Every distribution of the aligned loads and stores, the strided and indexed ones, and those of masks."""

import numpy as np
from runtest import FLOATS, INTEGERS, rng, sample
from scope import Scope, lanes_of, mask_type, masked, some_lanes, vreg

ELEMENTS = [*INTEGERS, *FLOATS, "f8E4M3FN"]


def load(scope, pointer, offset, element, dist="NORM", post=False):
    types = [vreg(element), *[pointer.type] * post]
    access = f'{pointer}[{scope.constant(offset)}] {{dist = "{dist}"}}'
    return scope.define(f"pto.vlds {access} : {pointer.type} -> {', '.join(types)}", *types)


def store(scope, value, pointer, offset, mask, dist, post=False):
    access = f'{pointer}[{scope.constant(offset)}], {mask} {{dist = "{dist}"}}'
    types = f"{value.type}, {pointer.type}, {mask.type}" + f" -> {pointer.type}" * post
    return scope.define(f"pto.vsts {value}, {access} : {types}", *[pointer.type] * post)


def test_loads(scope, element):
    count, memory = lanes_of(element), sample(element, 4 * lanes_of(element))
    bits, block, pointer = 8 * memory.itemsize, count // 8, scope.memory(memory)
    at = memory[block:]
    raw = at.view(f"uint{bits}")
    wants = {
        "NORM": at[:count],
        "BRC_BLK": np.tile(at[:block], 8),
        f"UNPK_B{bits}": raw[: count // 2].astype(f"uint{2 * bits}"),
    }
    if bits < 32:
        wants |= {f"US_B{bits}": at[: count // 2].repeat(2), f"DS_B{bits}": at[: 2 * count : 2].copy()}
        wants[f"SPLT2CHN_B{bits}"] = at[:count].reshape(8, -1, 2).transpose(0, 2, 1).ravel()
    if bits == 8:
        wants |= {"UNPK4": raw[:64].astype(np.uint32), "SPLT4CHN": at[:256].reshape(8, 8, 4).transpose(0, 2, 1).ravel()}
    else:
        wants[f"E2B_B{bits}"] = at[:8].repeat(block)
    for dist, want in wants.items():
        scope.expect(load(scope, pointer, block, element, dist), want, f"vlds {dist} {element}")
    scope.expect(load(scope, pointer, 3, element, f"BRC_B{bits}"), memory[3:4].repeat(count), f"vlds BRC {element}")

    first, moved = load(scope, pointer, 2 * block, element, post=True)
    scope.expect(first, memory[:count], f"post-update vlds {element}")
    scope.expect(load(scope, moved, -block, element), at[:count], f"negative offset {element}")

    for dist, unit in [(f"DINTLV_B{bits}", 1), ("BDINTLV", block)]:
        types = [vreg(element)] * 2
        access = f'{pointer}[{scope.constant(block)}], "{dist}"'
        pair = scope.define(f"pto.vldsx2 {access} : {pointer.type}, index -> {', '.join(types)}", *types)
        for index, result in enumerate(pair):
            scope.expect(result, at[: 2 * count].reshape(-1, 2, unit)[:, index].ravel(), f"vldsx2 {dist} {element}")


def test_stores(scope, element):
    count, values, other = lanes_of(element), sample(element), sample(element)
    bits, block, active = 8 * values.itemsize, count // 8, some_lanes(count)
    value, mask, raw = scope.load(values), scope.mask(active), values.view(f"uint{bits}")

    def target(written, where, offset, label):
        """A pointer to random bytes that must end up with `written` at `offset` elements."""
        before = sample("ui8", 768)
        pointer, want = scope.memory(before, element), before.copy()
        place = want[offset * values.itemsize :][: written.nbytes].view(written.dtype)
        place[where] = written[where]
        scope.expect_memory(pointer, want, f"{label} {element}")
        return pointer

    packed = {f"PK_B{bits}": raw.astype(f"uint{bits // 2}")} if bits > 8 else {}
    packed |= {"PK4_B32": raw.astype(np.uint8)} if bits == 32 else {}
    for dist, written in {f"NORM_B{bits}": raw, **packed}.items():
        store(scope, value, target(written, active, block, dist), block, mask, dist)
    if bits == 32:
        store(scope, value, target(raw[::2].copy(), active[::2], block, "PK_B64"), block, mask, "PK_B64")
    merges = {8: {"MRG4CHN_B8": 4, "MRG2CHN_B8": 2}, 16: {"MRG2CHN_B16": 2}, 32: {}}[bits]
    for dist, channels in merges.items():
        merged, groups = raw.reshape(8, channels, -1).transpose(0, 2, 1).ravel(), some_lanes(count // channels)
        store(scope, value, target(merged, groups.repeat(channels), block, dist), block, scope.mask(groups), dist)
    store(scope, value, target(raw[:1], ..., 3, "1PT"), 3, scope.mask(np.zeros(count, bool)), f"1PT_B{bits}")

    pointer = target(np.tile(raw, 2), np.tile(active, 2), 0, "post-update vsts")
    store(scope, value, store(scope, value, pointer, count, mask, f"NORM_B{bits}", True), 0, mask, f"NORM_B{bits}")

    pointer = target(np.stack([values, other], 1).ravel(), ..., block, "vstsx2")
    access = f'{pointer}[{scope.constant(block)}], "INTLV_B{bits}", {mask}'
    types = f"{value.type}, {value.type}, {pointer.type}, index, {mask.type}"
    scope.define(f"pto.vstsx2 {value}, {scope.load(other)}, {access} : {types}")


def test_blocks(scope, element):
    count, memory, values = lanes_of(element), sample(element, 4 * lanes_of(element)), sample(element)
    blocks, source, chosen = memory.reshape(32, -1), scope.memory(memory), np.array([1, 1, 0, 1, 0, 1, 1, 1], bool)
    mask, strides = scope.mask(chosen.repeat(count // 8)), [scope.constant(3, "i16"), scope.constant(2, "i16")]
    want = masked(chosen[:, None], blocks[2::3][:8]).ravel()
    scope.expect(scope.op("vsldb", source, *strides, mask, to=vreg(element)), want, f"vsldb {element}")
    result, moved = scope.op("vsldb", source, *strides, mask, to=[vreg(element), source.type])
    scope.expect(result, masked(chosen[:, None], blocks[::3][:8]).ravel(), f"post-update vsldb {element}")
    scope.expect(load(scope, moved, 0, element), blocks[2:10].ravel(), f"pointer after vsldb {element}")

    pointer, want = scope.memory(memory), blocks.copy()
    want[2::3][:8][chosen] = values.reshape(8, -1)[chosen]
    scope.op("vsstb", scope.load(values), pointer, *strides, mask, to=[])
    scope.expect_memory(pointer, want, f"vsstb {element}")

    picks = rng.integers(0, 32, 64).astype(np.uint32)
    result = scope.op("vgatherb", source, scope.load(32 * picks), scope.mask(np.resize(chosen, 64)), to=vreg(element))
    scope.expect(result, masked(chosen[:, None], blocks[picks[:8]]).ravel(), f"vgatherb {element}")


def test_indexed(scope, element):
    memory, values = sample(element, 1024), sample(element)
    count, is_byte = min(len(values), 128), memory.itemsize == 1
    indices, active = rng.permutation(1024)[:count].astype(f"uint{2048 // count}"), some_lanes(count)
    # An inactive lane's index may point anywhere.
    offsets, mask = scope.load(np.where(active, indices, ~indices)), scope.mask(active)
    source, pointer, want = scope.memory(memory), scope.memory(memory), memory.copy()
    gathered = masked(active, memory.view(np.uint8)[indices].astype(np.uint16) if is_byte else memory[indices])
    for name in ["vgather2", "vgather2_bc"][: 1 + (count == 64)]:
        result = scope.op(name, source, offsets, mask, to=vreg("ui16" if is_byte else element))
        scope.expect(result, gathered, f"{name} {element}")
    want[indices[active]] = values[:: 1 + is_byte][active]
    scope.op("vscatter", scope.load(values), pointer, offsets, mask, to=[])
    scope.expect_memory(pointer, want, f"vscatter {element}")


def test_mask_transfers():
    scope, memory, kind, active = Scope(), sample("ui8"), mask_type(256), rng.random(256) < 0.5
    source, mask = scope.memory(memory), scope.mask(active)
    for form in "si":
        for dist, unit in [("NORM", 32), ("US", 16), ("DS", 32)]:
            bits = np.unpackbits(memory[unit:], bitorder="little").astype(bool)
            want = {"NORM": bits[:256], "US": bits[:128].repeat(2), "DS": bits[:512:2]}[dist]
            text = f'pto.pld{form} {source}[{scope.constant(unit if form == "s" else 1)}], "{dist}"'
            scope.expect(scope.define(f"{text} : {source.type}, index -> {kind}", kind), want, f"pld{form} {dist}")
            _, moved = scope.define(f"{text} : {source.type}, index -> {kind}, {source.type}", kind, source.type)
            scope.expect(load(scope, moved, 0, "ui8", "BRC_B8"), memory[[unit] * 256], f"after pld{form} {dist}")
        for dist, unit in [("NORM", 32), ("PK", 16)]:
            pointer, want = scope.memory(memory), memory.copy()
            want[unit : 2 * unit] = np.packbits(active[:: 32 // unit], bitorder="little")
            access = f'{pointer}[{scope.constant(unit if form == "s" else 1)}], "{dist}"'
            scope.define(f"pto.pst{form} {mask}, {access} : {kind}, {pointer.type}, index")
            scope.expect_memory(pointer, want, f"pst{form} {dist}")
    scope.run()


for element in ELEMENTS:
    scope = Scope()
    for test in (test_loads, test_stores, test_blocks, test_indexed):
        test(scope, element)
    scope.run()
test_mask_transfers()
