"""The second generation: `pto.init_core`, signed integers, explicit casts and register slots."""

# ruff: noqa: E501
# fmt: off
from ptodsl import pto

from generated import helpers as tl


@pto.jit(name="quantize", kernel_kind="vector", target="a5", mode="explicit")
def quantize(x: pto.ptr(pto.bf16, "gm"), q: pto.ptr(pto.f8e4m3, "gm"), peaks: pto.ptr(pto.f32, "gm")):
    pto.init_core()
    bx = pto.cast(pto.get_block_idx(), pto.si32)
    arena = pto.castptr(pto.const(0, dtype=pto.i64), pto.ptr(pto.ui8, "ub"))
    pto.mte_gm_ub(pto.castptr(pto.addptr(x, bx << 10), pto.ptr(pto.ui8, "gm")), arena, 0, 2048, nburst=(1, 2048, 2048))
    pto.set_flag("MTE2", "V", event_id=0)
    pto.wait_flag("MTE2", "V", event_id=0)
    peak_tl_slot_0 = None
    with pto.vecscope():
        mask = pto.vmi.create_mask(256, size=256)
        for _tl_range_i in pto.range(0, 4, 1, unroll_factor=2):
            i = pto.cast(_tl_range_i, pto.si32)
            wide = pto.vmi.vcvt(pto.vmi.vload(pto.castptr(arena, pto.ptr(pto.bf16, "ub")), i * 256, size=256), to_dtype=pto.f32)
            peak_tl_slot_0 = pto.vmi.vcmax(pto.vmi.vabs(wide, mask), mask, group=8)
            pto.vmi.vstore(peak_tl_slot_0, pto.addptr(pto.castptr(arena, pto.ptr(pto.f32, "ub")), 768), i * 8, group=8, stride=1)
            scaled = pto.vmi.vdiv(pto.vmi.vmul(wide, 256, mask), pto.vmi.vbrc(peak_tl_slot_0, group=8, size=256), mask)
            pto.vmi.vstore(pto.vmi.vcvt(scaled, rounding="R", saturate="SAT", to_dtype=pto.f8e4m3), pto.addptr(pto.castptr(arena, pto.ptr(pto.f8e4m3, "ub")), 2048), i * 256, mask)
    pto.set_flag("V", "MTE3", event_id=0)
    pto.wait_flag("V", "MTE3", event_id=0)
    pto.mte_ub_gm(pto.addptr(pto.castptr(arena, pto.ptr(pto.f8e4m3, "ub")), 2048), pto.addptr(q, bx * 1024), 1024, nburst=(1, 1024, 1024), l2_cache="naci")
    pto.mte_ub_gm(pto.addptr(pto.castptr(arena, pto.ptr(pto.f32, "ub")), 768), pto.addptr(peaks, bx * 32), 128, nburst=(1, 128, 128), l2_cache="naci")


@pto.jit(name="running_sums", kernel_kind="vector", target="a5", mode="explicit")
def running_sums(x: pto.ptr(pto.f32, "gm"), y: pto.ptr(pto.f16, "gm"), rows: pto.si32):
    pto.init_core()
    arena = pto.castptr(pto.const(0, dtype=pto.i64), pto.ptr(pto.ui8, "ub"))
    pto.get_buf("MTE2", 0, mode=0)
    pto.mte_gm_ub(x, pto.castptr(arena, pto.ptr(pto.f32, "ub")), 0, 256, nburst=(rows, 256, 256))
    pto.rls_buf("MTE2", 0, mode=0)
    pto.get_buf("V", 0, mode=0)
    sums_tl_slot_0 = None
    live = pto.unspecified_value(pto.mask_type("b8"))
    with pto.vecscope():
        cursor = pto.castptr(arena, pto.ptr(pto.f32, "ub"))
        sums_tl_slot_0 = pto.vdup(pto.const(0.0, dtype=pto.f32), pto.pset_b32("PAT_ALL"))
        live = pto.pset_b32("PAT_ALL")
        for _tl_range_row in range(0, rows, 1):
            row = pto.cast(_tl_range_row, pto.si32)
            value = pto.vlds(cursor, pto.const(0), pto.vreg_type(64, pto.f32))
            cursor = pto.addptr(cursor, 64)
            live = pto.vcmps(value, float.fromhex("0x1p+0"), pto.pbitcast(live, pto.mask_type("b32")), "lt")
            sums_tl_slot_0 = pto.vsel(pto.vadd(sums_tl_slot_0, value, live), sums_tl_slot_0, live)
            narrow = pto.vcvt(sums_tl_slot_0, pto.f16, pto.pset_b32("PAT_ALL"), rnd="R", sat="NOSAT", part="EVEN")
            pto.vsts(narrow, pto.addptr(pto.castptr(arena, pto.ptr(pto.f16, "ub")), 4096 + (row << 6)), pto.const(0), pto.pbitcast(pto.pset_b16("PAT_ALL"), pto.mask_b32), dist="PK_B32")
    pto.rls_buf("V", 0, mode=0)
    pto.get_buf("MTE3", 0, mode=0)
    pto.mte_ub_gm(pto.addptr(pto.castptr(arena, pto.ptr(pto.f16, "ub")), 4096), y, rows * 128, nburst=(1, 0, 0), l2_cache="naci")
    pto.rls_buf("MTE3", 0, mode=0)


def at(address, dtype, space):
    return pto.castptr(pto.const(address, dtype=pto.int64), pto.ptr(dtype, space))


def load_operands(a, b):
    """a is 32 x 64 and b is 64 x 48, both row-major."""
    pto.mte_gm_l1_frac(a, at(0, pto.bf16, "mat"), pto.FractalMode.ND2NZ, shape=(32, 64), src_layout=(128,), dst_group=(1, 1, 32, 0), ctrl=(0, False))
    pto.mte_gm_l1_frac(b, at(4096, pto.bf16, "mat"), pto.FractalMode.DN2NZ, shape=(48, 64), src_layout=(96,), dst_group=(1, 1, 48, 0), ctrl=(0, False))
    pto.set_flag("MTE2", "MTE1", event_id=1)
    pto.wait_flag("MTE2", "MTE1", event_id=1)
    pto.mte_l1_l0a(at(0, pto.bf16, "mat"), at(0, pto.bf16, "left"), m_start=0, k_start=0, m_step=2, k_step=4, src_stride=2, dst_stride=2, transpose=False)
    pto.mte_l1_l0b(at(4096, pto.bf16, "mat"), at(0, pto.bf16, "right"), m_start=0, k_start=0, m_step=3, k_step=4, src_stride=3, dst_stride=3, transpose=False)
    pto.set_flag("MTE1", "M", event_id=0)
    pto.wait_flag("MTE1", "M", event_id=0)


@pto.jit(name="gemm", kernel_kind="cube", target="a5", mode="explicit", insert_sync=False)
def gemm(a: pto.ptr(pto.bf16, "gm"), b: pto.ptr(pto.bf16, "gm"), c: pto.ptr(pto.bf16, "gm")):
    pto.init_core()
    load_operands(a, b)
    pto.mad(at(0, pto.bf16, "left"), at(0, pto.bf16, "right"), at(0, pto.f32, "acc"), 32, 48, 64, disable_gemv=True, unit_flag="check_and_set")
    pto.mte_l0c_gm(at(0, pto.f32, "acc"), c, 32, 48, 32, 48, 0, 0, unit_flag=pto.AccStoreUnitFlagCtrl.CHECK_AND_CLEAR, pre_quant=(pto.bf16(1.0), "f32_bf16"), layout="nz2nd")


@pto.jit(name="gemm_plus", target="a5", mode="explicit", insert_sync=True)
def gemm_plus(a: pto.ptr(pto.bf16, "gm"), b: pto.ptr(pto.bf16, "gm"), c: pto.ptr(pto.f32, "gm"), bias: pto.f32):
    result = at(0, pto.f32, "ub")
    flag = pto.const(3, dtype=pto.si32)
    with pto.section("cube"):
        pto.init_core()
        load_operands(a, b)
        pto.mad(at(0, pto.bf16, "left"), at(0, pto.bf16, "right"), at(0, pto.f32, "acc"), 32, 48, 64)
        pto.set_flag("M", "FIX", event_id=0)
        pto.wait_flag("M", "FIX", event_id=0)
        pto.mte_l0c_ub(at(0, pto.f32, "acc"), result, 32, 48, 32, 48, 1, layout="nz2nd")
        flag = flag + 16
        pto.set_intra_block("FIX", pto.cast(flag, pto.i32))
    with pto.section("vector"):
        pto.init_core()
        if pto.get_subblock_idx() == 1:
            pto.wait_intra_block("V", pto.cast(flag, pto.i32))
            with pto.vecscope():
                for _tl_range_i in range(0, 6, 1):
                    i = pto.cast(_tl_range_i, pto.si32)
                    pto.vmi.vstore(pto.vmi.vadd(pto.vmi.vload(result, i * 256, size=256), bias), result, i * 256)
            pto.set_flag("V", "MTE3", event_id=0)
            pto.wait_flag("V", "MTE3", event_id=0)
            pto.set_atomic_f32()
            pto.set_atomic_add()
            pto.mte_ub_gm(result, c, 6144, nburst=(1, 6144, 6144), l2_cache="naci")
            pto.set_atomic_none()

gemm_plus = tl.flatten(gemm_plus)


@pto.jit(name="count_exponents", kernel_kind="vector", target="a5", mode="explicit")
def count_exponents(x: pto.ptr(pto.f32, "gm"), counts: pto.ptr(pto.si32, "gm"), first: pto.ptr(pto.f8e4m3, "gm"), second: pto.ptr(pto.f8e4m3, "gm"), size: pto.si32):
    pto.init_core()
    with pto.simt(64, 1, 1):
        tx = pto.get_tid_x()
        i = pto.cast(tx, pto.si32)
        seen = pto.const(0, dtype=pto.si32)
        while True:
            if tl.as_bool(size <= i):
                break
            exponent = tl.exponent_bits(pto.load(x, i))
            if tl.as_bool(exponent >= 120) and tl.as_bool(exponent < 128):
                pto.atomic_add(pto.addptr(pto.castptr(counts, pto.ptr(pto.i32, "gm")), exponent - 120), pto.const(1, dtype=pto.i32), l2cache="nmfv")
            seen = seen + tl.choose(tl.as_bool(pto.load(x, i) < 0), lambda: pto.const(-1, dtype=pto.si32), lambda: 2)
            i = i + 64
        total = tl.sum_over_threads(seen, at(0, pto.si32, "ub"), 64)
        if tl.as_bool(tx == 0):
            pto.store(total, counts, 8)
        tl.copy_byte(first, second, tx, pto.f8e4m3)
