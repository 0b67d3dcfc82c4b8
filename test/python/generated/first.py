"""The first generation: `scalar`, signless integers, and index, i64 and si32 mixed without casts."""

# ruff: noqa: E501
# fmt: off
from ptodsl import pto, scalar
from ptodsl._ops import _coerce_i64 as _tl_coerce_i64
from ptodsl._surface_values import wrap_surface_value as _tl_wrap_surface_value

from generated import helpers


@pto.jit(name="subtract_row_maximum", kernel_kind="vector", target="a5", mode="explicit")
def subtract_row_maximum(x: pto.ptr(pto.f16, "gm"), y: pto.ptr(pto.f32, "gm"), rows: pto.si32):
    arena = pto.castptr(pto.const(0, dtype=pto.i64), pto.ptr(pto.i8, "ub"))
    version = pto.const(0, dtype=pto.int64)
    pto.set_flag("MTE3", "MTE2", event_id=0)
    pto.set_flag("MTE3", "MTE2", event_id=1)
    for wave in range(0, ((rows + 1) // 2), 1):
        __cond_0 = ((wave * 2) + pto.get_block_idx()) < rows
        if ((wave * 2) + pto.get_block_idx()) < rows:
            pto.wait_flag("MTE3", "MTE2", event_id=version & 1)
            pto.mte_gm_ub(pto.addptr(x, ((scalar.cast(wave, pto.si64) * 768) + (pto.get_block_idx() * 384))), pto.addptr(pto.castptr(arena, pto.ptr(pto.f16, "ub")), (version & 1) * 384), 0, 768, nburst=(scalar.min(1, rows - wave), 768, 768))
            pto.set_flag("MTE2", "V", event_id=version & 1)
            pto.wait_flag("MTE2", "V", event_id=version & 1)
            top = pto.vmi.vreg(128, pto.f32)
            mask = pto.vmi.create_mask(128, size=128)
            top = pto.vmi.vbrc(pto.f32(float("-inf")), size=128)
            for part in range(0, 3, 1):
                top = pto.vmi.vmax(top, pto.vmi.vcvt(pto.vmi.vload(pto.castptr(arena, pto.ptr(pto.f16, "ub")), (((version & 1) * 384) + (part * 128)), size=128), to_dtype=pto.f32), mask)
            spread = pto.vmi.vbrc(pto.vmi.vmuls(pto.vmi.vcmax(top, mask, group=1), float.fromhex("-0x1p+0"), pto.vmi.create_mask(1, size=1)), group=1, size=128)
            for part_1 in pto.static_range(0, 3):
                wide = pto.vmi.vcvt(pto.vmi.vload(pto.castptr(arena, pto.ptr(pto.f16, "ub")), (((version & 1) * 384) + (part_1 * 128)), size=128), to_dtype=pto.f32)
                pto.vmi.vstore(pto.vmi.vadd(wide, spread, mask), pto.addptr(pto.castptr(arena, pto.ptr(pto.f32, "ub")), ((version & 1) * 384) + 384), (part_1 * 128), mask)
            pto.set_flag("V", "MTE3", event_id=version & 1)
            pto.wait_flag("V", "MTE3", event_id=version & 1)
            pto.mte_ub_gm(pto.castptr(scalar.muli(_tl_coerce_i64(((version & 1) * 384) + 384, context="offset"), pto.const(4, dtype=pto.int64)), pto.ptr(pto.f32, "ub")), pto.addptr(y, ((wave * 2) + pto.get_block_idx()) * 384), 1536, nburst=(1, 1536, 1536), l2_cache="naci")
            pto.set_flag("MTE3", "MTE2", event_id=version & 1)
            version = _tl_wrap_surface_value(_tl_coerce_i64(version + 1, context="store"))
    pto.wait_flag("MTE3", "MTE2", event_id=0)
    pto.wait_flag("MTE3", "MTE2", event_id=1)


@pto.jit(name="scale_and_clamp", kernel_kind="vector", target="a5", mode="explicit")
def scale_and_clamp(x: pto.ptr(pto.f32, "gm"), scale: pto.f32, count: pto.i32):
    arena = pto.castptr(pto.const(0, dtype=pto.i64), pto.ptr(pto.i8, "ub"))
    pto.mte_gm_ub(x, pto.castptr(arena, pto.ptr(pto.f32, "ub")), 0, count * 4, nburst=(1, 0, 0))
    pto.set_flag("MTE2", "V", event_id=0)
    pto.wait_flag("MTE2", "V", event_id=0)
    with pto.vecscope():
        registers = [None] * 2
        for i in range(0, ((count + 63) // 64), 1):
            mask = pto.make_mask(pto.f32, count - (i * 64))
            registers[0] = pto.vmuls(pto.vlds(pto.castptr(arena, pto.ptr(pto.f32, "ub")), i * 64, pto.vreg_type(64, pto.f32), dist="NORM"), scale, mask)
            registers[1] = pto.vsel(pto.vdup(pto.const(1.0, dtype=pto.f32), mask), registers[0], pto.vcmps(registers[0], 1, mask, pto.CmpMode.GT))
            pto.vsts(registers[1], pto.castptr(arena, pto.ptr(pto.f32, "ub")), i * 64, pto.pbitcast(mask, pto.mask_b32))
    pto.set_flag("V", "MTE3", event_id=0)
    pto.wait_flag("V", "MTE3", event_id=0)
    pto.mte_ub_gm(pto.castptr(arena, pto.ptr(pto.f32, "ub")), x, count * 4, nburst=(1, 0, 0))


def load_and_multiply(a, b):
    """Leaves a x b transposed in L0C, for a 32 x 96 and b 64 x 96."""
    zero = pto.const(0, dtype=pto.int64)
    a_l1, b_l1 = pto.castptr(zero, pto.ptr(pto.f16, "mat")), pto.castptr(pto.const(8192, dtype=pto.int64), pto.ptr(pto.f16, "mat"))
    acc = pto.castptr(zero, pto.ptr(pto.f32, "acc"))
    pto.mte_gm_l1_frac(a, a_l1, pto.FractalMode.ND2NZ, shape=(32, 96), src_layout=(192,), dst_group=(1, 1, 32, 0), ctrl=(0, False))
    pto.mte_gm_l1_frac(b, b_l1, pto.FractalMode.ND2NZ, shape=(64, 96), src_layout=(192,), dst_group=(1, 1, 64, 0), ctrl=(0, False))
    pto.set_flag("MTE2", "MTE1", event_id=0)
    pto.wait_flag("MTE2", "MTE1", event_id=0)
    helpers.multiply_in_steps(a_l1, b_l1, pto.castptr(zero, pto.ptr(pto.f16, "left")), pto.castptr(zero, pto.ptr(pto.f16, "right")), acc, 32, 64, 3)
    pto.set_flag("M", "FIX", event_id=0)
    pto.wait_flag("M", "FIX", event_id=0)
    return acc


@pto.jit(name="gemm", kernel_kind="cube", target="a5", mode="explicit", insert_sync=False)
def gemm(a: pto.ptr(pto.f16, "gm"), b: pto.ptr(pto.f16, "gm"), c: pto.ptr(pto.f32, "gm")):
    acc = load_and_multiply(pto.addptr(a, pto.get_block_idx() * 3072), b)
    pto.mte_l0c_gm(acc, pto.addptr(c, pto.get_block_idx() * 2048), 32, 64, 32, 64, 0, 0, layout="nz2nd")


@pto.jit(name="gemm_relu", target="a5", mode="explicit", insert_sync=True)
def gemm_relu(a: pto.ptr(pto.f16, "gm"), b: pto.ptr(pto.f16, "gm"), c: pto.ptr(pto.f32, "gm")):
    half = pto.castptr(pto.const(0, dtype=pto.i64), pto.ptr(pto.f32, "ub"))
    with helpers.raw_section("cube"):
        acc = load_and_multiply(pto.addptr(a, pto.get_block_idx() * 3072), b)
        pto.mte_l0c_ub(acc, half, 32, 64, 32, 64, split=pto.SplitMode.M, layout="nz2nd")
        pto.set_intra_block("FIX", 0)
        pto.set_intra_block("FIX", 16)
    with helpers.raw_section("vector"):
        pto.wait_intra_block("V", 0)
        with pto.vecscope():
            for row in range(0, 16, 1):
                pto.vsts(pto.vrelu(pto.vlds(half, row * 64), pto.pset_b32("PAT_ALL")), half, row * 64, pto.pset_b32("PAT_ALL"))
        pto.set_flag("V", "MTE3", event_id=0)
        pto.wait_flag("V", "MTE3", event_id=0)
        pto.mte_ub_gm(half, pto.addptr(c, (pto.get_block_idx() * 2048) + (pto.get_subblock_idx() * 1024)), 4096, nburst=(1, 4096, 4096))

gemm_relu = helpers.flatten(gemm_relu)


@pto.jit(name="normalize_rows", kernel_kind="vector", target="a5", mode="explicit")
def normalize_rows(x: pto.ptr(pto.f32, "gm"), weights: pto.ptr(pto.f32, "gm"), y: pto.ptr(pto.f32, "gm")):
    arena = pto.castptr(pto.const(0, dtype=pto.i64), pto.ptr(pto.i8, "ub"))
    kept = pto.alloc_buffer((2,), pto.f32)
    with pto.simt(128, 1, 1):
        scalar.store(scalar.load(weights, pto.get_tid_x() * 2, contiguous=2), kept, 0)
    with pto.for_(0, 3, step=1) as row, pto.simt(128, 1, 1):
        tx = pto.get_tid_x()
        total = pto.alloc_buffer((1,), pto.f32)
        scalar.store(float.fromhex("0x0p+0"), total, 0)
        pair = scalar.load(x, (row * 256) + (tx * 2), contiguous=2)
        for i in pto.static_range(0, 2):
            scalar.store(scalar.load(total, 0) + pto.fmax(pto.absf(helpers.lane(pair, i)), 0.25), total, 0)
        norm = pto.simt_allreduce_sum(scalar.load(total, 0), threads=128, scale=1, thread_offset=0, scratch=pto.castptr(arena, pto.ptr(pto.f32, "ub")))
        scalar.store((pair * pto.Vec(pto.f32, 2, init=(float.fromhex("0x1p+0") / pto.sqrt(norm)))) * scalar.load(kept, 0, contiguous=2), y, (row * 256) + (tx * 2))
