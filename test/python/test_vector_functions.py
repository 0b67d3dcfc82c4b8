"""The vector functions whose Python form differs from their op's: in order, defaults or result types."""

import numpy as np
import pytest
from ptodsl import pto, vmi

LANES = np.arange(64)
PTO_TYPES = {each.numpy_name: each for each in (pto.f16, pto.f32, pto.si16, pto.ui16, pto.si32, pto.ui32)}


def run_on_registers(function, a, b, expected, logical, element=None):
    """`function` gets a, b, a full mask and a pointer to a. Its result must start with `expected`."""
    source, target = element or PTO_TYPES[a.dtype.name], element or PTO_TYPES[expected.dtype.name]

    @pto.jit(kernel_kind="vector")
    def kernel(data: pto.ptr(source, "gm"), out: pto.ptr(target, "gm")):
        inputs, output = pto.castptr(0, pto.ptr(source)), pto.castptr(1024, pto.ptr(target))
        pto.mte_gm_ub(data, inputs, 0, 512, nburst=(1, 0, 0))
        pto.pipe_barrier(pto.Pipe.ALL)
        with pto.vecscope():
            if logical:
                x, y = (vmi.vload(inputs, start, size=64) for start in (0, 64))
                vmi.vstore(function(x, y, vmi.create_mask(64, size=64), inputs), output, 0)
            else:
                result = function(pto.vlds(inputs, 0), pto.vlds(inputs, 64), pto.make_mask(source, "ALL"), inputs)
                pto.vsts(result, output, 0, pto.make_mask(target, pto.MaskPattern.ALL))
        pto.pipe_barrier(pto.Pipe.ALL)
        pto.mte_ub_gm(output, out, expected.nbytes, nburst=(1, 0, 0))

    out = np.zeros_like(expected)
    kernel.simulate(np.concatenate([a, b]), out, model_faults=True)
    np.testing.assert_allclose(out, expected, rtol=1e-6 if out.dtype.kind == "f" else 0)


def stored_and_loaded(mask, p):
    pto.psts(mask, p, 768)
    pto.mem_bar(pto.BarrierType.VST_VLD)
    return pto.plds(p, 768)


def above_zero(x, m):
    return pto.vcmps(x, 0, m, "gt")


def chosen_by(logic, x, y, m):
    return pto.vsel(x, y, logic(above_zero(x, m), above_zero(y, m), m))


A, B = np.random.default_rng(0).uniform(-2, 2, (2, 64)).astype(np.float32)
J, K = np.random.default_rng(1).integers(-(2**31), 2**31, (2, 64), np.int32)
U, V = J.view(np.uint32), K.view(np.uint32)
INDICES = LANES.astype(np.int32)

EITHER = {
    "vsubs": (A, B, lambda x, y, m, p: pto.vsubs(x, 0.5, m), A - 0.5),
    "vsubs of unsigned": (U, V, lambda x, y, m, p: pto.vsubs(x, 7, m), U - 7),
    "vands": (J, K, lambda x, y, m, p: pto.vxors(pto.vors(pto.vands(x, 255, m), 256, m), 1, m), (J & 255 | 256) ^ 1),
    "vrec": (A, B, lambda x, y, m, p: pto.vrec(x, m), 1 / A),
    "vrsqrt": (abs(A), B, lambda x, y, m, p: pto.vrsqrt(x, m), 1 / np.sqrt(abs(A))),
    "vaddrelu": (A, B, lambda x, y, m, p: pto.vaddrelu(x, y, m), np.maximum(A + B, 0)),
    "vsubrelu": (A, B, lambda x, y, m, p: pto.vsubrelu(x, y, m), np.maximum(A - B, 0)),
}
PHYSICAL = {
    "vaxpy": (A, B, lambda x, y, m, p: pto.vaxpy(2, x, y, m), 2 * A + B),
    "vmula": (A, B, lambda x, y, m, p: pto.vmula(x, y, pto.vbr(4.0), m), A + B * 4),
    "vmadd": (A, B, lambda x, y, m, p: pto.vmadd(x, pto.vbr(4.0), y, m), A * 4 + B),
    "vexpdif": (A, B, lambda x, y, m, p: pto.vexpdif(x, y, m, "EVEN"), np.exp(A - B)),
    "vlrelu": (A, B, lambda x, y, m, p: pto.vlrelu(x, 0.25, m), np.where(A < 0, A / 4, A)),
    "vdup": (A, B, lambda x, y, m, p: pto.vdup(x, m, position="HIGHEST"), np.full(64, A[-1])),
    "vci": (J, K, lambda x, y, m, p: pto.vci(pto.si32(5), order="DESC"), 68 - INDICES),
    "vcadd": (J >> 8, K, lambda x, y, m, p: pto.vcadd(x, m), (J >> 8).sum(keepdims=True, dtype=np.int32)),
    "vcvt": (A, B, lambda x, y, m, p: pto.vcvt(x, pto.si32, m, rnd="F", sat="SAT"), np.floor(A).astype(np.int32)),
    "vshrs": (J, K, lambda x, y, m, p: pto.vshrs(x, 3, m), J >> 3),
    "vmull": (U, V, lambda x, y, m, p: pto.vmull(x, y, m)[1], (U.astype(np.uint64) * V >> 32).astype(np.uint32)),
    "vaddc": (U, V, lambda x, y, m, p: pto.vsel(x, y, pto.vaddc(x, y, m)[1]), np.where(U + V < U, U, V)),
    "vsubcs": (U, V, lambda x, y, m, p: pto.vsubcs(x, y, m, m)[0], U - V),
    "vpack": (J, K, lambda x, y, m, p: pto.vpack(x, "LOWER"), J.astype(np.uint16)),
    "vunpack": (
        J,
        K,
        lambda x, y, m, p: pto.vunpack(pto.vbitcast(x, pto.si16), 1),
        J.view(np.int16)[64:] * np.int32(1),
    ),
    "vdintlv": (A, B, lambda x, y, m, p: pto.vdintlv(x, y)[1], np.concatenate([A, B])[1::2]),
    "vldsx2": (A, B, lambda x, y, m, p: pto.vldsx2(p, 0, "DINTLV_B32")[0], np.concatenate([A, B])[::2]),
    "post_update": (A, B, lambda x, y, m, p: pto.vlds(pto.vlds(p, 64, post_update=pto.PostUpdate.ON)[1]), B),
    "vgather2": (A, B, lambda x, y, m, p: pto.vgather2(p, pto.vci(pto.ui32(9)), m), np.concatenate([A, B])[9:73]),
    "vgatherb": (A, B, lambda x, y, m, p: pto.vgatherb(p, pto.vbr(pto.ui32(32)), m), np.tile(A[8:16], 8)),
    "vsqz": (A, B, lambda x, y, m, p: pto.vsqz(x, above_zero(x, m)), A[A > 0]),
    "vusqz": (J, K, lambda x, y, m, p: pto.vusqz(x, above_zero(x, m)), np.cumsum(J > 0, dtype=np.int32) - (J > 0)),
    "psts": (J, K, lambda x, y, m, p: pto.vsel(x, y, stored_and_loaded(above_zero(x, m), p)), np.where(J > 0, J, K)),
    "pnot": (A, B, lambda x, y, m, p: pto.vsel(x, y, pto.pnot(pto.pge_b32("VL8"), m)), np.where(LANES < 8, B, A)),
    "pand": (A, B, lambda x, y, m, p: chosen_by(pto.pand, x, y, m), np.where((A > 0) & (B > 0), A, B)),
    "por": (A, B, lambda x, y, m, p: chosen_by(pto.por, x, y, m), np.where((A > 0) | (B > 0), A, B)),
    "pxor": (A, B, lambda x, y, m, p: chosen_by(pto.pxor, x, y, m), np.where((A > 0) ^ (B > 0), A, B)),
    "make_mask": (
        *(A, B, lambda x, y, m, p: pto.vsel(x, y, pto.make_mask(pto.f32, tuple(pto.make_mask(pto.f32, 70))[1]))),
        np.where(LANES < 6, A, B),
    ),
}
LOGICAL = {
    "scalar on the left": (A, B, lambda x, y, m, p: vmi.vsub(1, x), 1 - A),
    "scalar on the right": (A, B, lambda x, y, m, p: vmi.vdiv(vmi.vmax(x, 0.5, m), 4), np.maximum(A, 0.5) / 4),
    "integer vdiv": (J, K, lambda x, y, m, p: vmi.vdiv(x, 1000, m), np.trunc(J / 1000).astype(np.int32)),
    "vaxpy": (A, B, lambda x, y, m, p: vmi.vaxpy(x, y, 2, m), 2 * A + B),
    "vexpdif": (A, B, lambda x, y, m, p: vmi.vexpdif(x, y, m), np.exp(A - B)),
    "vshr": (U, V, lambda x, y, m, p: vmi.vshr(x, vmi.vand(y, 15), m), U >> (V & 15)),
    "vand of masks": (
        *(A, B, lambda x, y, m, p: vmi.vsel(vmi.vand(vmi.vcmp(x, y, m, "lt"), vmi.vcmps(x, 0, m, "gt")), x, y)),
        np.where((A < B) & (A > 0), A, B),
    ),
    "grouped mask": (
        *(A, B, lambda x, y, m, p: vmi.vsel(vmi.create_mask(3, size=64, group=8), x, y)),
        np.where(LANES % 8 < 3, A, B),
    ),
    "vcadd": (J >> 8, K, lambda x, y, m, p: vmi.vcadd(x, m, group=8), (J >> 8).reshape(8, 8).sum(1, np.int32)),
    "vselr": (A, B, lambda x, y, m, p: vmi.vselr(x, vmi.vci(63, size=64, order="DESC")), A[::-1]),
    "vgather": (
        A,
        B,
        lambda x, y, m, p: vmi.vgather(p, vmi.vci(pto.ui32(3), size=64, group=2), m),
        np.tile(A[3:35], 2),
    ),
    "vintlv": (A, B, lambda x, y, m, p: vmi.vintlv(x, y, m)[0], np.stack([A, B], 1).ravel()[:64]),
    "vinterpret_cast": (J, K, lambda x, y, m, p: vmi.vinterpret_cast(x, to_dtype=pto.ui16), J.view(np.uint16)),
    "dintlv load": (A, B, lambda x, y, m, p: vmi.vload(p, 0, size=32, dist_mode="dintlv")[1], A[1::2]),
    "brc load": (A, B, lambda x, y, m, p: vmi.vload(p, 5, size=64, dist_mode="brc"), np.full(64, A[5])),
    "rows": (A, B, lambda x, y, m, p: vmi.vload(p, 8, size=16, group=2, stride=64), np.append(A[8:16], B[8:16])),
    "blocks": (
        *(A, B, lambda x, y, m, p: vmi.vload(p, 0, size=64, block_stride=2, repeat_stride=0)),
        np.concatenate([A, B]).reshape(16, 8)[::2].ravel(),
    ),
}


@pytest.mark.parametrize("name", EITHER | PHYSICAL)
def test_physical(name):
    a, b, function, expected = (EITHER | PHYSICAL)[name]
    run_on_registers(function, a, b, expected, logical=False)


@pytest.mark.parametrize("name", EITHER | LOGICAL)
def test_logical(name):
    a, b, function, expected = (EITHER | LOGICAL)[name]
    run_on_registers(function, a, b, expected, logical=True)


@pytest.mark.parametrize("dtype", [np.float32, np.int16])
@pytest.mark.parametrize("start", [1, 7, 21])
def test_gathering_and_scattering_from_a_base_that_is_not_aligned(dtype, start):
    """One base is a constant, and the other is known only at run time."""
    element, size = PTO_TYPES[np.dtype(dtype).name], np.dtype(dtype).itemsize
    index, lanes = (pto.ui32, 64) if size == 4 else (pto.ui16, 128)

    @pto.jit(kernel_kind="vector")
    def kernel(data: pto.ptr(element, "gm"), first: pto.i32):
        table = pto.castptr(0, pto.ptr(element))
        pto.mte_gm_ub(data, table, 0, 2048, nburst=(1, 0, 0))
        pto.pipe_barrier(pto.Pipe.ALL)
        with pto.vecscope():
            mask, rising, falling = pto.make_mask(element, "ALL"), pto.vci(index(0)), pto.vci(index(0), "DESC")
            for source, target in ((start, first + 2 * lanes), (first + 4 * lanes, start + 6 * lanes)):
                gathered = pto.vgather2(pto.addptr(table, source), falling, mask)
                pto.vscatter(gathered, pto.addptr(table, target), rising, mask)
        pto.pipe_barrier(pto.Pipe.ALL)
        pto.mte_ub_gm(table, data, 2048, nburst=(1, 0, 0))

    data = np.arange(2048 // size, dtype=dtype)
    expected = data.copy()
    for source in (start, start + 4 * lanes):
        expected[source + 2 * lanes :][:lanes] = data[source:][:lanes][::-1]
    kernel.simulate(data, start, model_faults=True)
    np.testing.assert_array_equal(data, expected)


@pytest.mark.parametrize("shift", [vmi.vshr, vmi.vshrs])
def test_signless_lanes_shift_right_by_their_sign(shift):
    run_on_registers(lambda x, y, m, p: shift(x, 5, m), J, K, J >> 5, logical=True, element=pto.i32)
