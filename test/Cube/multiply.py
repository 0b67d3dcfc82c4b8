# RUN: %python %s
"""The mad family in each type and with each clause, and the loads that feed it."""

import itertools

import numpy as np
from cubekernel import DTYPES, FP4, CubeKernel, fractals, largest, pack_fp4, small_integers, wide
from runtest import rng

FP8 = ["f8E4M3FN", "f8E5M2"]
MAD = "{}, {}, {}, {}, {}, {}"
M, N, K = 21, 37, 75


def types_and_starts(kernel):
    for left, right in [*((name, name) for name in ("f16", "bf16", "f32", "i8")), *itertools.product(FP8, FP8)]:
        a, b = small_integers(left, M, K), small_integers(right, K, N)
        result_type = "i32" if left == "i8" else "f32"
        operands, result = kernel.operands(left, a, right, b), kernel.at("l0c", result_type, 1024)
        kernel.op("mad", *operands, result, M, N, K)
        kernel.expect_result(result, wide(a) @ wide(b) + 0, f"{left} x {right}")
        # A shorter k must leave out the rest of its last fractal.
        kernel.op("mad_acc", *operands, result, M, N, K - 9)
        kernel.expect_result(
            result, wide(a) @ wide(b) + wide(a[:, :-9]) @ wide(b[:-9]) + 0, f"accumulated {left} x {right}"
        )

        if left == right and left not in FP8:
            bias_type = "i32" if left == "i8" else left
            bias, table = small_integers(bias_type, 3, 32), kernel.at("bt", result_type, 128)
            blocks = 16 * bias.itemsize // 32
            kernel.op(
                "mte_l1_bt {}, {}, {} nburst({}, {}, {})", kernel.stage(bias_type, bias), table, blocks, 3, blocks, 0
            )
            kernel.op("mad_bias", *operands, result, table, M, N, K)
            kernel.expect_result(result, wide(a) @ wide(b) + wide(bias[:, :16]).ravel()[:N] + 0, f"{bias_type} bias")


def hif8(kernel):
    codes, values = (
        np.array([0x00, 0x08, 0x0C, 0x10, 0x18, 0x88, 0x40], np.uint8),
        np.array([0, 1, 1.5, 2, 0.5, -1, 16]),
    )
    a, b = rng.integers(7, size=(M, K)), rng.integers(7, size=(K, N))
    result = kernel.at("l0c", "f32")
    kernel.op("mad", *kernel.operands("!pto.hif8", codes[a], "!pto.hif8", codes[b]), result, M, N, K)
    kernel.expect_result(result, values[a] @ values[b] + 0, "hif8")


def loads(kernel):
    for element in ("i8", "f16", "f32"):
        m, n, k = 32, 64, 70
        a, b = small_integers(element, m, k), small_integers(element, k, n)
        l0a, l0b = kernel.at("l0a", element), kernel.at("l0b", element)
        result = kernel.at("l0c", "i32" if element == "i8" else "f32")
        padding = [(0, -k % max(16, 32 // a.itemsize)), (0, 0)]
        transposing = " {}, {}, {}, {}, {}, {} {{transpose = true}}"
        kernel.op("mte_l1_l0a" + transposing, kernel.stage(element, fractals(np.pad(a.T, padding))), l0a, m, k, 0, 0)
        kernel.op("mte_l1_l0b" + transposing, kernel.stage(element, fractals(np.pad(b, padding))), l0b, k, n, 0, 0)
        kernel.op("mad", l0a, l0b, result, m, n, k)
        kernel.expect_result(result, wide(a) @ wide(b) + 0, f"transposed {element}")

    a, b = small_integers("f16", 64, 80), small_integers("f16", 96, 64)
    l0a, l0b, result = kernel.at("l0a", "f16"), kernel.at("l0b", "f16"), kernel.at("l0c", "f32")
    l1_a, l1_b = kernel.stage("f16", fractals(a)), kernel.stage("f16", fractals(b))
    kernel.op("load_cbuf_to_ca", l1_a, l0a, 1, 2, 2, 3, 4, 2)
    named = "k_start({}), m_start({}), m_step({}), k_step({}), src_stride({}), dst_stride({})"
    kernel.op("mte_l1_l0b {}, {}, " + named + " {{transpose = true}}", l1_b, l0b, 1, 3, 3, 2, 6, 2)
    kernel.op("mad", l0a, l0b, result, 32, 32, 48)
    kernel.expect_result(result, wide(a[16:48, 32:]) @ wide(b[48:, 16:48]) + 0, "windows")

    kernel.op("mte_l1_l0a", l1_a, l0a, 64, 48, 0, 1)
    kernel.op("mad", l0a, l0b, result, 64, 32, 48)
    kernel.expect_result(result, wide(a[:, 16:64]) @ wide(b[48:, 16:48]) + 0, "start_col")

    row = small_integers("f16", 1, 256)
    kernel.op("mte_l1_l0a", kernel.stage("f16", row), l0a, 0, 0, 1, 1, 1, 1)
    kernel.op("mad", l0a, l0b, result, 1, 32, 48)
    kernel.expect_result(result, wide(row[:, :48]) @ wide(b[48:, 16:48]) + 0, "a vector")
    kernel.op("mte_l1_l0a", l1_a, l0a, 0, 0, 1, 3, 4, 1)
    kernel.op(f"mad {MAD} disable_gemv n_dir", l0a, l0b, result, 1, 32, 48)
    kernel.expect_result(result, wide(a[:1, :48]) @ wide(b[48:, 16:48]) + 0, "one row of fractals")


def tf32(kernel):
    # Ties at the last bit that tf32 keeps, above an even and an odd mantissa, and a value just past a tie.
    a = np.array([[1 + 2**-11], [1 + 3 * 2**-11], [-1 - 2**-11 - 2**-23]], np.float32)
    operands, result = kernel.operands("f32", a, "f32", np.ones((1, 1), np.float32)), kernel.at("l0c", "f32")
    even, away = np.array([[1, 1 + 2**-9, -1 - 2**-10], [1 + 2**-10, 1 + 2**-9, -1 - 2**-10]])[..., None]
    for clause, want in [("tf32_mode(round_even)", even), ("tf32_mode(round_away)", away), ("", a)]:
        kernel.op(f"mad {MAD} {clause}", *operands, result, 3, 1, 1)
        kernel.expect_result(result, want, clause or "f32 after tf32")


def saturation(kernel):
    for element in ("f16", "bf16", "f32", "f8E5M2"):
        top = largest(element)
        a = np.array([[np.inf, 0], [-np.inf, 0], [np.nan, 1], [top, top]]).astype(DTYPES[element])
        b = np.array([[0.5, 2], [0.5, 2]]).astype(a.dtype)
        operands, result = kernel.operands(element, a, element, b), kernel.at("l0c", "f32")
        plain = (wide(a) @ wide(b)).astype(np.float32)
        saturated = np.clip(np.nan_to_num(wide(a), posinf=top, neginf=-top) @ wide(b), -largest("f32"), largest("f32"))
        for clause, want in [("sat", saturated), ("", plain), ("nosat", plain)]:
            kernel.op(f"mad {MAD} {clause}", *operands, result, 4, 2, 2)
            kernel.expect_result(result, want, f"{element} {clause}")


def scale_blocks(exponents):
    """Two scales for each of 16 rows in a block, and the blocks row after row."""
    exponents = np.pad(exponents, [(0, -len(exponents) % 16), (0, 0)])
    return np.ascontiguousarray(exponents.reshape(-1, 16, exponents.shape[1] // 2, 2).swapaxes(1, 2))


def narrow_matrix(element, *shape):
    """What is stored, and its values."""
    if element not in FP4:
        matrix = small_integers(element, *shape)
        return matrix, wide(matrix)
    codes = rng.integers(16, size=shape, dtype=np.uint8)
    return codes, np.array(FP4[element])[codes & 7] * np.where(codes & 8, -1, 1)


def scaled(values, exponents):
    return values * np.repeat(2.0 ** (exponents.astype(int) - 127), 32, axis=1)


def microscaling(kernel):
    k, scale = 192, "!pto.f8E8M0"
    for left, right in [*itertools.product(FP8, FP8), *itertools.product(FP4, FP4)]:
        (a, a_values), (b, b_values) = narrow_matrix(left, M, k), narrow_matrix(right, k, N)
        # Neither operand, once scaled, fits an f32; their products do.
        a_scales, b_scales = rng.integers(252, 255, (M, k // 32), np.uint8), rng.integers(0, 3, (N, k // 32), np.uint8)
        (l0a, l0b), result = kernel.operands(left, a, right, b, address=8192), kernel.at("l0c", "f32")
        kernel.op("mte_l1_l0a_mx", kernel.stage(scale, scale_blocks(a_scales)), l0a, M, k, 0, 0)
        kernel.op("mte_l1_l0b_mx", kernel.stage(scale, scale_blocks(b_scales)), l0b, k, N, 0, 0)
        want = scaled(a_values, a_scales) @ scaled(b_values.T, b_scales).T + 0
        kernel.op("mad_mx", l0a, l0b, result, M, N, k)
        kernel.expect_result(result, want, f"MX {left} x {right}")

    bias, table = small_integers("f32", 48), kernel.at("bt", "f32")
    kernel.op("copy_cbuf_to_bt", kernel.stage("f32", bias), table, kernel.number(0, "i1"), 1, 6, 0, 0)
    kernel.op("mad_mx_bias", l0a, l0b, result, table, M, N, k)
    kernel.op("mad_mx_acc", l0a, l0b, result, M, N, k)
    kernel.expect_result(result, 2 * want + bias[:N], "MX with a bias, and accumulated")

    # The left scales are now a window of a larger matrix, and the right operand is transposed on its way.
    larger = rng.integers(252, 255, (48, 10), np.uint8)
    b, b_values = narrow_matrix(right, k, 64)
    b_scales = rng.integers(0, 3, (64, k // 32), np.uint8)
    kernel.op("mte_l1_l0a_mx", kernel.stage("ui16", scale_blocks(larger)), l0a, 1, 2, 2, 3, 5, 3)
    kernel.op(
        "mte_l1_l0b {}, {}, {}, {}, {}, {} {{transpose = true}}",
        kernel.stage(right, fractals(pack_fp4(b))),
        l0b,
        k,
        64,
        0,
        0,
    )
    kernel.op(
        "load_cbuf_to_cb_mx",
        kernel.stage(scale, scale_blocks(b_scales)),
        kernel.at("l0b", right, 8192 // 16),
        0,
        0,
        4,
        3,
        3,
        3,
    )
    kernel.op("mad_mx", l0a, l0b, result, M, 64, k)
    kernel.expect_result(
        result, scaled(a_values, larger[16 : 16 + M, 4:]) @ scaled(b_values.T, b_scales).T + 0, "MX windows"
    )


for constants in (True, False):
    kernel = CubeKernel(constants)
    for family in (types_and_starts, hif8, loads, tf32, saturation, microscaling):
        family(kernel)
    kernel.run()
