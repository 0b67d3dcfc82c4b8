# RUN: %python %s
"""Matrix products on tiles, with every way of filling their operands."""

import itertools

import numpy as np
from cubekernel import FP4, pack_fp4, small_integers, wide
from movekernel import MoveKernel
from runtest import rng

RESULTS = {"i8": ("i32", np.int32)}


def result_of(element):
    return RESULTS.get(element, ("f32", np.float32))


def operand(kernel, space, element, matrix, shape, layout=None):
    return kernel.moved(kernel.loaded("mat", element, matrix, shape, layout), space, matrix.shape)


def expect(kernel, tile, want, label):
    kernel.op(
        "tstore", tile, kernel.output(tile.element, want.astype(result_of("i8" * (tile.element == "i32"))[1]), label)
    )


# Each mat layout, from a matrix that lies either way in GM.
M, K, N = 64, 96, 64
for constants, element in itertools.product([True, False], ["f16", "f32", "i8", "bf16", "f8E4M3FN"]):
    for layouts, order in zip(itertools.product(["NZ", "ZN"], repeat=2), "CFFC", strict=True):
        kernel = MoveKernel(constants)
        for m, k, n in [(M, K, N), (35, 70, 17), (1, 3, 50)] if element != "f32" else [(35, 70, 17)]:
            a, b = small_integers(element, m, k), small_integers(element, k, n)
            a, b = (each if order == "C" else np.ascontiguousarray(each.T).T for each in (a, b))
            left, right = operand(kernel, "left", element, a, (M, K), layouts[0]), None
            right = operand(kernel, "right", element, b, (K, N), layouts[1])
            total = kernel.op("tmatmul", left, right, kernel.tile("acc", result_of(element)[0], (M, N), valid=(m, n)))
            label = f"{m}x{k}x{n} of {element} from {layouts} in order {order}, constants={constants}"
            expect(kernel, total, wide(a) @ wide(b), label)
        kernel.run("cube")

for constants in (True, False):
    kernel = MoveKernel(constants)

    # A bias, then windows of larger mat tiles along k.
    for element, bias_element in [("f16", "f16"), ("i8", "i32"), ("bf16", "f32")]:
        a, b, bias = (
            small_integers(element, 48, 96),
            small_integers(element, 96, 64),
            small_integers(bias_element, 1, 27),
        )
        whole_a, whole_b = kernel.loaded("mat", element, a), kernel.loaded("mat", element, b)
        biases = kernel.loaded("mat", bias_element, bias, (1, 32), "ND")
        biases = kernel.moved(biases, "bias", (1, 27), result_of(element)[0])
        total = kernel.tile("acc", result_of(element)[0], (32, 32), valid=(21, 27))
        for start in (0, 32, 64):
            left = kernel.op("textract", whole_a, 16, start, kernel.tile("left", element, (32, 32), valid=(21, 32)))
            right = kernel.op("textract", whole_b, start, 32, kernel.tile("right", element, (32, 32), valid=(32, 27)))
            if start == 0:
                kernel.op("tmatmul.bias", left, right, biases, total)
            elif start == 32 or kernel.placed:
                kernel.op("tmatmul.acc", total, left, right, total)
            else:
                total = kernel.op(
                    "tmatmul.acc", total, left, right, kernel.tile("acc", total.element, (32, 32), valid=(21, 27))
                )
        expect(kernel, total, wide(a[16:37]) @ wide(b[:, 32:59]) + wide(bias), f"bias and acc of {element}")

    # One row at a time, at rows that are not multiples of 16. Zeros fill the rest.
    table, b = small_integers("f16", 40, 40), small_integers("f16", 48, 16)
    rows = kernel.tile("mat", "f16", (32, 48), valid=(3, 40))
    for row, picked in enumerate([31, 4, 17]):
        kernel.op(
            "tload", kernel.view("f16", table[picked : picked + 1]), kernel.subview(rows, (row, 0), (1, 48), (1, 40))
        )
    kernel.op("tfillpad", rows, rows)
    left = kernel.moved(rows, "left")
    total = kernel.op("tmatmul", left, operand(kernel, "right", "f16", b, b.shape), kernel.tile("acc", "f32", (32, 16)))
    expect(kernel, total, np.pad(wide(table[[31, 4, 17]]) @ wide(b[:40]), [(0, 29), (0, 0)]), "gathered rows")
    kernel.run("cube")

    kernel = MoveKernel(constants)
    for element in ["f16", "f32", "i8"]:
        a, b = small_integers(element, 1, 75), small_integers(element, 75, 45)
        bias = small_integers(result_of(element)[0], 1, 45)
        left = kernel.moved(kernel.loaded("mat", element, a, (1, 512), "ND"), "left", a.shape)
        right = operand(kernel, "right", element, b, (96, 64))
        biases = kernel.moved(kernel.loaded("mat", result_of(element)[0], bias, (1, 64), "ND"), "bias", bias.shape)
        total = kernel.tile("acc", result_of(element)[0], (1, 64), valid=(1, 45))
        expect(kernel, kernel.op("tgemv", left, right, total), wide(a) @ wide(b), f"tgemv of {element}")
        kernel.op("tgemv.bias", left, right, biases, total)
        expect(kernel, kernel.op("tgemv.acc", total, left, right, total), 2 * wide(a) @ wide(b) + bias, "tgemv.acc")
    kernel.run("cube")

# MX: a power of two for each 32 elements along k.
SCALE = "!pto.f8E8M0"
for constants, (left_type, right_type), (m, k, n), is_packed in [
    (True, ("f8E4M3FN", "f8E5M2"), (32, 128, 64), True),
    (True, ("f8E5M2", "f8E4M3FN"), (19, 192, 35), False),
    (False, ("f8E4M3FN", "f8E4M3FN"), (19, 128, 35), True),
    (True, tuple(FP4), (32, 128, 64), True),
]:
    kernel = MoveKernel(constants)

    def scaled(space, element, lines, kernel=kernel, k=k, is_packed=is_packed):
        """The operand and its scales, and the values that they stand for, as `lines` rows along k."""
        room, exponents = 64, rng.integers(125, 130, (lines, k // 32)).astype(np.uint8)
        turned = (
            (lambda each: each) if space == "left" else (lambda each: each[::-1] if isinstance(each, tuple) else each.T)
        )
        if element in FP4:
            codes = rng.integers(0, 16, (lines, k)).astype(np.uint8)
            data, values = pack_fp4(codes), np.array(FP4[element])[codes & 7] * np.where(codes & 8, -1, 1)
        else:
            data = values = small_integers(element, lines, k)
        staged = kernel.loaded(
            "mat", element, turned(data), turned((room, data.shape[1])), "NZ" if space == "left" else "ZN"
        )
        tile = kernel.op("tmov", staged, kernel.tile(space, element, turned((room, k)), valid=turned((lines, k))))
        layout, shape, valid = "ZZ" if space == "left" else "NN", turned((room, k // 32)), turned(exponents.shape)
        if is_packed:
            boxes = np.pad(exponents, [(0, -lines % 16), (0, 0)]).reshape(1, -1, 16, k // 64, 2).swapaxes(2, 3).copy()
            view = kernel.view(SCALE, boxes, "mx_a_zz" if space == "left" else "mx_b_nn", fixed=True)
        else:
            view = kernel.view(SCALE, turned(exponents), "nd" if space == "left" else "dn")
        staged = kernel.op("tload", view, kernel.tile("mat", SCALE, shape, layout, valid, fractal=32))
        scales = kernel.moved(staged, "scaling", valid, layout=layout, fractal=32)
        return tile, scales, wide(values) * np.repeat(2.0 ** (wide(exponents) - 127), 32, axis=1)

    (*left, a), (*right, b) = scaled("left", left_type, m), scaled("right", right_type, n)
    bias = small_integers("f32", 1, n)
    biases = kernel.moved(kernel.loaded("mat", "f32", bias, (1, 64), "ND"), "bias", bias.shape)
    total = kernel.tile("acc", "f32", (64, 64), valid=(m, n))
    label = f"MX {m}x{k}x{n} of {left_type}"
    expect(kernel, kernel.op("tmatmul.mx", *left, *right, total), a @ b.T, label)
    kernel.op("tmatmul.mx.bias", *left, *right, biases, total)
    expect(kernel, kernel.op("tmatmul.mx.acc", total, *left, *right, total), 2 * a @ b.T + bias, label + " with a bias")
    kernel.run("cube")
