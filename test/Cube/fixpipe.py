# RUN: %python %s
"""The fixpipe's layouts, conversions, activations, atomics and splits."""

import itertools

import numpy as np
from cubekernel import DTYPES, CubeKernel, fractals, largest, pack_fp4, small_integers, wide
from runtest import rng

M, N, ROWS = 22, 64, 32
TO_GM = "mte_l0c_gm {}, {}, {}, {}, {}, {}, {}, {}, "
TO_UB = "mte_l0c_ub {}, {}, {}, {}, {}, {}, "


def product(kernel, element, address):
    """A result in L0C, and its values."""
    a, b = small_integers(element, M, 48), small_integers(element, 48, N)
    result = kernel.at("l0c", "i32" if element == "i8" else "f32", address)
    kernel.op("mad", *kernel.operands(element, a, element, b), result, M, N, 48)
    return result, wide(a) @ wide(b) + 0


def store(kernel, result, element, want, clauses, *operands, initial=None):
    to = kernel.output(element, want, f"{element}, {clauses}", initial)
    kernel.op(TO_GM + clauses, result, to, *want.shape, ROWS, want.shape[1], 0, 0, *operands)


def parameters(kernel, array, address):
    pointer = kernel.at("fb", "f32", address)
    kernel.op(
        "mte_l1_fb {}, {}, {} nburst({}, {}, {})", kernel.stage("ui32", array), pointer, array.nbytes // 64, 1, 0, 0
    )
    return pointer


def narrowed(values, element):
    dtype = DTYPES[element]
    return (np.clip(values, np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.kind in "iu" else values).astype(dtype)


def layouts(kernel, result, values):
    def write(want, m, n, stride, clauses, *operands, element="f32"):
        kernel.op(TO_GM + clauses, result, kernel.output(element, want, clauses), m, n, ROWS, stride, 0, 0, *operands)

    write(np.pad(values[:5, :19], [(0, 0), (0, 4)]), 5, 19, 23, "nz2nd")
    write(np.pad(values[:, :19].T, [(0, 0), (0, 3)]), M, 19, M + 3, "nz2dn({})", 1)
    write(values[::2].T, M // 2, N, M // 2, "nz2dn({})", 2)
    write(values.reshape(M, 2, 32).swapaxes(0, 1), M, 32, 32, "nz2nd, loop3({}, {}, {})", 2, 2 * ROWS, M * 32)
    write(values.reshape(2, 11, N).swapaxes(1, 2), 11, N, 11, "nz2dn({}), loop3({}, {}, {})", 1, 2, 11, 11 * N)
    write(fractals(values, 16), M, N, ROWS * 16, "nz2nz")
    write(fractals(values, 8), M, N, ROWS * 8, "nz2nz({})", 1)

    # A result goes back to L1 as the next left operand.
    l1 = kernel.stage("f16", np.zeros((ROWS, N), np.float16))
    kernel.op("mte_l0c_l1 {}, {}, {}, {}, {}, {}, nz2nz", result, l1, M, N, ROWS, ROWS * 16)
    kernel.expect_l1("f16", l1, fractals(values.astype(np.float16)), "fractals in L1")

    kernel.op("set_loop3_para", 1, 0)
    kernel.op("set_channel_para", 0, 1 << 8)
    kernel.op("set_quant_pre", int(np.float32(0.5).view(np.uint32)))
    to = kernel.output("f32", values.T / 2, "the raw store")
    kernel.op("copy_matrix_cc_to_gm", result, to, N << 4 | M << 16 | M << 32, ROWS | 15 << 34 | 1 << 62)


def destinations(kernel, result, values):
    values = values.astype(np.float32)
    for mode, halves in [("split_m", np.vsplit(values, 2)), ("split_n", np.hsplit(values, 2))]:
        address = kernel.allocate("ub", values.nbytes)
        kernel.op(
            TO_UB + f"dst_mode({mode}), nz2nd", result, kernel.at("ub", "f32", address), M, N, ROWS, halves[0].shape[1]
        )
        for core, half in enumerate(halves):
            kernel.expect_ub("f32", address, half, f"{mode}, core {core}", core)
    address = kernel.allocate("ub", values.nbytes)
    for core, element in enumerate(["f16", "bf16"]):
        kernel.op(TO_UB + "dst_mode({})", result, kernel.at("ub", element, address), M, N, ROWS, N, core)
        kernel.expect_ub(element, address, values.astype(DTYPES[element]), f"{element} to core {core}", core)


def quantization(kernel, floats, integers):
    scales, offsets = rng.integers(1, 48, N) / 16, rng.integers(-20, 20, N)
    families = {
        "qf322f16_pre": (floats, ["f16"]),
        "qf322bf16_pre": (floats, ["bf16"]),
        "qf322f32_pre": (floats, ["f32"]),
        "qf322fp8_pre": (floats, ["f8E4M3FN"]),
        "qf322b8_pre": (floats, ["i8", "ui8"]),
        "qf162b8_pre": (floats, ["i8"]),
        "req8": (integers, ["i8", "ui8"]),
        "deqf16": (integers, ["f16"]),
        "qs322bf16_pre": (integers, ["bf16"]),
        "deqs32_int": (integers, ["i32"]),
        "deqs16": (integers, ["i16"]),
        "qf162s16_pre": (integers, ["i16"]),
    }
    for family, ((result, values), elements) in families.items():
        for element in elements:
            whole = DTYPES[element].kind in "iu"
            want = narrowed(np.rint(values * 2.25) if whole else values * 2.25, element)
            store(kernel, result, element, want, f"pre_quant({{}}, mode = {family}_scalar)", kernel.number(2.25, "f32"))
            words = scales.astype(np.float32).view(np.uint32) + ((offsets & 0x1FF) << 37) + ((element == "i8") << 46)
            want = narrowed(np.rint(values * scales) + offsets if whole else values * scales, element)
            store(
                kernel, result, element, want, f"pre_quant({{}}, mode = {family}_vec)", parameters(kernel, words, 256)
            )

    result, values = floats
    # An i64 is the fixpipe's own word: the scale, an offset of -3, and the bit for a signed result.
    word = int(np.float32(0.5).view(np.uint32)) | (-3 & 0x1FF) << 37 | 1 << 46
    store(
        kernel, result, "i8", narrowed(np.rint(values / 2) - 3, "i8"), "pre_quant({}, mode = qf322b8_pre_scalar)", word
    )
    store(
        kernel,
        result,
        "bf16",
        values.astype(DTYPES["bf16"]),
        "pre_quant({}, mode = f32_bf16)",
        kernel.number(3.0, "bf16"),
    )
    kept = float(np.floor(0.1 * 2**14) / 2**14)
    store(kernel, result, "f32", values * kept, "pre_quant({}, mode = qf322f32_pre_scalar)", kernel.number(0.1, "f32"))


def four_bits(kernel, floats, integers):
    def write(result, values, m, n, clauses, *operands):
        want = pack_fp4(np.clip(values, -8, 7).astype(np.int8).view(np.uint8) & 0xF)
        to = kernel.output("ui8", want, clauses)
        kernel.op(TO_GM + clauses, result, to, m, n, ROWS, values.shape[-1], 0, 0, *operands)

    scales, offsets = rng.integers(1, 8, N) / 16, rng.integers(-4, 4, N)
    words = parameters(kernel, scales.astype(np.float32).view(np.uint32) + ((offsets & 0x1FF) << 37), 1024)
    eighth = kernel.number(0.125, "f32")
    for family, (result, values) in {"qf322s4_pre": floats, "qf162s4_pre": floats, "req4": integers}.items():
        single, scaled = f"pre_quant({{}}, mode = {family}_scalar), ", np.rint(values / 8)
        write(result, np.rint(values * scales) + offsets, M, N, f"pre_quant({{}}, mode = {family}_vec)", words)
        write(result, np.ascontiguousarray(scaled.T), M, N, single + "nz2dn({})", eighth, 1)
        halves = np.ascontiguousarray(scaled.reshape(M, 2, 32).swapaxes(0, 1))
        write(result, halves, M, 32, single + "loop3({}, {}, {})", eighth, 2, 2 * ROWS, M * 32)
        clip = single + "pre_relu(mode = normal_relu, clip = {})"
        write(result, np.clip(scaled, 0, 5), M, N, clip, eighth, kernel.number(5, "i8"))


def activations(kernel, floats, integers):
    result, values = floats
    slopes = (rng.integers(1, 16, N) / 8).astype(np.float32)
    store(kernel, result, "f32", np.maximum(values, 0), "pre_relu(mode = normal_relu)")
    store(
        kernel,
        result,
        "f32",
        np.where(values < 0, values / 4, values),
        "pre_relu({}, mode = scalar_relu)",
        kernel.number(0.25, "f16"),
    )
    store(
        kernel,
        result,
        "f16",
        np.minimum(np.where(values < 0, values * slopes, values / 2), 6),
        "pre_quant({}, mode = qf322f16_pre_scalar), pre_relu({}, mode = vector_relu, clip = {})",
        kernel.number(0.5, "bf16"),
        parameters(kernel, slopes, 0x10000 + 192),
        kernel.number(6.0, "f16"),
    )

    result, values = integers
    one, requantize = kernel.number(1.0, "f32"), "pre_quant({}, mode = req8_scalar), "
    store(kernel, result, "i32", np.maximum(values, 0), "pre_relu(mode = normal_relu)")
    store(
        kernel,
        result,
        "i8",
        np.clip(values, -128, -3),
        requantize + "pre_relu(mode = no_relu, clip = {})",
        one,
        kernel.number(-3, "i8"),
    )
    store(
        kernel,
        result,
        "ui8",
        np.clip(values, 0, 50),
        requantize + "pre_relu(mode = normal_relu, clip = {})",
        one,
        kernel.number(50, "i16"),
    )


def atomics(kernel, floats, integers):
    one = kernel.number(1.0, "f32")
    cases = [(floats, name, name, "") for name in ("f32", "f16", "bf16")]
    cases += [
        (integers, "i32", "s32", ""),
        (integers, "i16", "s16", "deqs16_scalar"),
        (integers, "i8", "s8", "req8_scalar"),
    ]
    combiners = {"add": np.add, "max": np.maximum, "min": np.minimum}
    for ((result, values), element, name, mode), (op, combine) in itertools.product(cases, combiners.items()):
        before = (2 * rng.integers(-4, 4, values.shape) + 1).astype(DTYPES[element])
        quantize, operands = (f"pre_quant({{}}, mode = {mode}), ", [one]) if mode else ("", [])
        want = combine(before, narrowed(values, element))
        store(kernel, result, element, want, quantize + f"atomic(type = {name}, op = {op})", *operands, initial=before)
    store(kernel, result, "i32", values, "nz2nd", initial=np.ones(values.shape, np.int32))


def saturation(kernel):
    values = np.array([[np.inf, -np.inf, np.nan, 3.4e38, -3.4e38, 1.0625]], np.float32)
    result, one = kernel.at("l0c", "f32"), kernel.number(1.0, "f32")
    kernel.op(
        "mad {}, {}, {}, {}, {}, {} disable_gemv",
        *kernel.operands("f32", np.ones((1, 1), np.float32), "f32", values),
        result,
        1,
        6,
        1,
    )

    def convert(element, family, clause, want):
        to = kernel.output(element, want, f"{family} {clause}")
        kernel.op(TO_GM + f"pre_quant({{}}, mode = {family}_scalar), {clause}", result, to, 1, 6, 16, 6, 0, 0, one)

    for element, family in [("f16", "qf322f16_pre"), ("bf16", "qf322bf16_pre"), ("f8E4M3FN", "qf322fp8_pre")]:
        clamped = np.clip(values, -largest(element), largest(element))
        for clause, want in [("sat", np.nan_to_num(clamped)), ("sat(preserve_nan)", clamped), ("nosat", values)]:
            if element == "f8E4M3FN" or "preserve_nan" not in clause:
                convert(element, family, clause, want.astype(DTYPES[element]))
    convert("f32", "qf322f32_pre", "sat", values)
    # HiFloat8 rounds ties away: 1.0625 lies between the codes 8 and 9.
    convert("!pto.hif8", "qf322hif8_pre", "sat", np.array([[0x6E, 0xEE, 0, 0x6E, 0xEE, 9]], np.uint8))
    convert("!pto.hif8", "qf322hif8_pre_hybrid", "nosat", np.array([[0x6F, 0xEF, 0x80, 0x6F, 0xEF, 9]], np.uint8))


for constants in (True, False):
    kernel = CubeKernel(constants)
    floats, integers = product(kernel, "f16", 8192), product(kernel, "i8", 16384)
    layouts(kernel, *floats)
    destinations(kernel, *floats)
    quantization(kernel, floats, integers)
    four_bits(kernel, floats, integers)
    activations(kernel, floats, integers)
    atomics(kernel, floats, integers)
    saturation(kernel)
    kernel.run()
