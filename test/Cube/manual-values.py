# RUN: %python %s
"""Limits and results of the cube that the vendor's manual states."""

import numpy as np
from cubekernel import DTYPES, CubeKernel, fractals, small_integers, wide

STORE = "mte_l0c_gm {}, {}, {}, {}, {}, {}, {}, {}, "
TRANSPOSE = "mte_l1_l0b {}, {}, {}, {}, {}, {} {{transpose = true}}"


def product(kernel, address=0):
    a, b = small_integers("f16", 16, 16), small_integers("f16", 16, 32)
    result = kernel.at("l0c", "f32", address)
    kernel.op("mad", *kernel.operands("f16", a, "f16", b), result, 16, 32, 16)
    return result, wide(a) @ wide(b) + 0


def test_narrow_transposes(constants):
    """The load moves squares of 32 x 32 bytes, and the mad takes the n that the user gave."""
    kernel = CubeKernel(constants)
    for n in (16, 32, 40):
        a, b = small_integers("i8", 16, 96), small_integers("i8", 96, n)
        left, right = kernel.operands("i8", a, "i8", np.zeros_like(b))
        kernel.op(TRANSPOSE, kernel.stage("i8", fractals(b)), right, 96, n, 0, 0)
        kernel.op("mad", left, right, kernel.at("l0c", "i32"), 16, n, 96)
        kernel.expect_result(kernel.at("l0c", "i32"), wide(a) @ wide(b), f"n = {n}")
    assert not kernel.run().stderr


def test_tile_without_padding():
    kernel = CubeKernel()
    left, right = kernel.operands("i8", np.ones((16, 64), np.int8), "i8", np.ones((64, 16), np.int8))
    kernel.op(TRANSPOSE, kernel.stage("i8", np.ones((64, 16), np.int8)), right, 64, 16, 0, 0)
    kernel.op("mad", left, right, kernel.at("l0c", "i32"), 16, 16, 64)
    assert "warning: this transposing load pads n to a multiple of 32" in kernel.run().stderr


def test_small_accumulators(constants):
    """Two mads on one fractal need a barrier, which the compiler adds."""
    kernel = CubeKernel(constants)
    a, b, result = small_integers("f16", 16, 16), small_integers("f16", 16, 16), kernel.at("l0c", "f32")
    operands = kernel.operands("f16", a, "f16", b)
    for name in ("mad", "mad_acc", "mad_acc"):
        kernel.op(name, *operands, result, 16, 16, 16)
    kernel.cube[-3:-1] = [step.removesuffix("pto.barrier <PIPE_ALL>") for step in kernel.cube[-3:-1]]
    kernel.expect_result(result, 3 * wide(a) @ wide(b) + 0, "three mads")
    kernel.run()


def test_integers_saturate():
    kernel = CubeKernel()
    bias, table = np.full(16, 2**31 - 100, np.int32), kernel.at("bt", "i32")
    kernel.op("mte_l1_bt {}, {}, {} nburst({}, {}, {})", kernel.stage("i32", bias), table, 2, 1, 0, 0)
    operands = kernel.operands("i8", np.full((16, 32), 2, np.int8), "i8", np.full((32, 16), 2, np.int8))
    kernel.op("mad_bias", *operands, kernel.at("l0c", "i32"), table, 16, 16, 32)
    kernel.expect_result(kernel.at("l0c", "i32"), np.full((16, 16), 2**31 - 1), "past the largest i32")
    kernel.run()


def test_scales_with_gaps():
    """A row of scales counts in units of 64 bytes, but the gap after it in L1 in blocks of 32."""
    kernel = CubeKernel()
    result, values = product(kernel)
    scales = np.arange(1, 33, dtype=np.float32).reshape(2, 16)
    words = np.pad(scales.view(np.uint32).astype(np.uint64), [(0, 0), (0, 4)])
    table = kernel.at("fb", "f32")
    kernel.op("mte_l1_fb {}, {}, {} nburst({}, {}, {})", kernel.stage("ui32", words), table, 2, 2, 1, 0)
    to = kernel.output("f32", values * scales.ravel(), "scales")
    kernel.op(STORE + "pre_quant({}, mode = qf322f32_pre_vec)", result, to, 16, 32, 16, 32, 0, 0, table)
    kernel.run()


def test_hybrid_rounding():
    """40 and 48 are neighbours in hif8. The input's lowest 14 bits are the threshold for what it loses."""
    values = (np.float32([[41, 41, 47, 47]]).view(np.uint32) + np.uint32([0, 0x3FFF, 0, 0x3FFF])).view(np.float32)
    kernel = CubeKernel()
    result, one = kernel.at("l0c", "f32"), kernel.number(1.0, "f32")
    operands = kernel.operands("f32", np.ones((1, 1), np.float32), "f32", values)
    kernel.op("mad {}, {}, {}, {}, {}, {} disable_gemv", *operands, result, 1, 4, 1)
    # The prefix 0b10 means a three-bit exponent: here 0b001, for +5. Two bits of mantissa follow.
    forty, more = 0b0_10_001_01, 0b0_10_001_10
    for family, want in [("pre", [forty, forty, more, more]), ("pre_hybrid", [more, forty, more, forty])]:
        to = kernel.output("!pto.hif8", np.uint8([want]), family)
        kernel.op(STORE + f"pre_quant({{}}, mode = qf322hif8_{family}_scalar)", result, to, 1, 4, 16, 4, 0, 0, one)
    kernel.run()


def finds(kind, message, step):
    kernel = CubeKernel(constants=False)
    result, _ = product(kernel)
    step(kernel, result, kernel.gm("f32", np.zeros(1024, DTYPES["f32"])))
    report = kernel.run(findings=[kind], flags=["--no-check"] * (kind != "race")).stderr
    assert message in report, report


for constants in (True, False):
    test_narrow_transposes(constants)
    test_small_accumulators(constants)
test_tile_without_padding()
test_integers_saturate()
test_scales_with_gaps()
test_hybrid_rounding()

finds("misaligned", "not aligned to 1024 bytes", lambda kernel, *_: product(kernel, 4096 + 512))
for kind, message, clause, (n, stride), operand in [
    ("field-overflow", "extent n", "nz2nd", (4096 + 32, 32), None),
    ("misaligned", "n to be a multiple of 16", "nz2nz", (24, 256), None),
    ("race", "its rows overlap", "nz2nd", (32, 16), None),
    ("bad-operand", "source stride of nz2dn", "nz2dn({})", (32, 16), 0),
    ("bad-operand", "infinite, NaN or subnormal", "pre_quant({}, mode = qf322f32_pre_scalar)", (32, 32), 0x7F800000),
]:
    operands = [16, n, 16, stride, 0, 0] + [operand] * (operand is not None)
    finds(kind, message, lambda kernel, *ends, text=STORE + clause, rest=operands: kernel.op(text, *ends, *rest))
