# RUN: %python %s
"""Moves into L1 and on to UB, against NumPy's reshapes."""

import itertools

import numpy as np
from cubekernel import DTYPES, CubeKernel, fractals
from runtest import rng


def noise(element, *shape):
    return rng.integers(1, 100, shape).astype(DTYPES[element])


def fractal_loads(kernel):
    for element, mode in itertools.product(["i8", "f16", "f32"], ["nd2nz", "dn2nz"]):
        matrix, size = noise(element, 21, 45), DTYPES[element].itemsize
        source = np.pad(matrix if mode == "nd2nz" else matrix.T, [(0, 0), (0, 3)], constant_values=7)
        # The load pads each row with zeros, but leaves the rows below the matrix alone.
        want = fractals(matrix)
        want[:, 21:] = 5
        l1 = kernel.stage(element, np.full_like(want, 5))
        kernel.load_fractals(kernel.gm(element, source), l1, mode, (21, 45), [source.shape[1] * size], (1, 1, 32, 0))
        kernel.expect_l1(element, l1, want, f"{mode} {element}")

    matrices = noise("i16", 3, 4, 32)
    l1 = kernel.stage("i16", np.zeros_like(matrices))
    kernel.load_fractals(kernel.gm("i16", matrices), l1, "nd2nz", (4, 32), [64, 256], (3, 3, 12, 1))
    kernel.expect_l1("i16", l1, matrices.reshape(3, 4, 2, 16).transpose(2, 1, 0, 3), "interleaved matrices")

    pixels, want = noise("i16", 2, 5, 3), np.zeros((2, 8, 4), np.int16)
    want[:, :5, :3] = pixels
    l1 = kernel.stage("i16", np.ones_like(want))
    kernel.load_fractals(kernel.gm("i16", pixels), l1, "nd2nz", (5, 3), [6, 30], (2, 0, 0, 2), small=True)
    kernel.expect_l1("i16", l1, want, "small C0")

    matrix = noise("i16", 16, 32)
    l1 = kernel.stage("i16", np.zeros_like(matrix))
    kernel.op("set_mte2_nz_para", 1 | 1 << 16 | 16 << 32)
    kernel.op("copy_gm_to_cbuf_multi_nd2nz", kernel.gm("i16", matrix), l1, 0, 64, 0, 16, 32, 0, kernel.number(0, "i1"))
    kernel.expect_l1("i16", l1, fractals(matrix), "the raw fractal load")


def copies(kernel):
    data = noise("i8", 2, 3, 4, 64)
    l1 = kernel.stage("i8", np.zeros((4, 3, 2, 32), np.int8))
    loops = (4, 64, 192, 3, 256, 64, 2, 768, 32)
    kernel.op(
        "mte_gm_l1 {}, {}, {} nburst({}, {}, {}) loop({}, {}, {}) loop({}, {}, {})",
        kernel.gm("i8", data),
        l1,
        32,
        *loops,
        types=f"!pto.ptr<i8, gm>, {l1.type}, i64, i64, i64, i64, loop i64, i64, i64, loop i64, i64, i64",
    )
    want = data[..., :32].transpose(2, 1, 0, 3)
    kernel.expect_l1("i8", l1, want, "copy with loops")

    l1 = kernel.stage("i8", np.zeros_like(want))
    kernel.op("set_loop1_stride_outtol1", 256 | 64 << 40)
    kernel.op("set_loop2_stride_outtol1", 768 | 32 << 40)
    kernel.op("set_loop_size_outtol1", 3 | 2 << 21)
    kernel.op("copy_gm_to_cbuf", kernel.gm("i8", data), l1, 4, 32, 64, 192)
    kernel.op("set_loop_size_outtol1", 1 | 1 << 21)
    kernel.expect_l1("i8", l1, want, "raw copy with loops")

    l1, address = kernel.stage("i8", data), kernel.allocate("ub", data.nbytes)
    kernel.op(
        "mte_l1_ub {}, {}, {} nburst({}, {}, {}) loop({}, {}, {})",
        l1,
        kernel.at("ub", "i8", address),
        1,
        4,
        1,
        0,
        6,
        256,
        128,
    )
    kernel.expect_ub("i8", address, data[..., :32].copy(), "L1 to UB with a gap and a loop")
    kernel.op("copy_cbuf_to_ubuf", l1, kernel.at("ub", "i8", address), 1, 1, data.nbytes // 32, 0, 0)
    kernel.expect_ub("i8", address, data, "L1 to the second UB", core=1)


def fills(kernel):
    for bits, word in [(16, 0x56785678), (32, 0x12345678)]:
        want = np.ones((12, 8), np.int32)
        l1 = kernel.stage("i32", want.copy())
        want[[1, 2, 6, 7]] = word
        text = f"raw_fill_l1 {{}}, {{}}, {{}}, {{}}, {{}}, {{}} {{{{fill_word_bits = {bits} : i64}}}}"
        kernel.op(text, l1, 32, kernel.number(0x12345678, "i32"), 2, 2, 3)
        kernel.expect_l1("i32", l1, want, f"{bits}-bit fill")


for constants in (True, False):
    kernel = CubeKernel(constants)
    fractal_loads(kernel)
    copies(kernel)
    fills(kernel)
    kernel.run()
