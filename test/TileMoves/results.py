# RUN: %python %s
"""Moves out of acc tiles, with each conversion, and moves between the cube core's tiles and a vector core's."""

import itertools

import numpy as np
from cubekernel import DTYPES, small_integers, wide
from movekernel import MoveKernel, distinct
from runtest import rng

RELU = "reluPreMode = #pto<relu_pre_mode normal_relu>"
SIGNED = 1 << 46


def product(kernel, element="f16", valid=(32, 64)):
    """A 32 x 64 acc tile, and its valid values."""
    a, b = small_integers(element, valid[0], 32), small_integers(element, 32, valid[1])
    left = kernel.moved(kernel.loaded("mat", element, a, (32, 32)), "left", a.shape)
    right = kernel.moved(kernel.loaded("mat", element, b, (32, 64)), "right", b.shape)
    total = kernel.tile("acc", "i32" if element == "i8" else "f32", (32, 64), valid=valid)
    return kernel.op("tmatmul", left, right, total), wide(a) @ wide(b)


def converted(values, element):
    dtype = DTYPES[element]
    return (
        np.clip(np.rint(values), np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.kind in "iu" else values
    ).astype(dtype)


def scale_words(scales, element):
    return np.asarray(scales, np.float32).view(np.uint32).astype(np.uint64) | np.uint64(SIGNED * (element == "i8"))


for constants in (True, False):
    kernel = MoveKernel(constants)
    for source, elements in [("f16", ["f32", "f16", "bf16", "i8", "ui8"]), ("i8", ["f16", "bf16", "i8"])]:
        total, values = product(kernel, source, (27, 45))
        for element in elements:
            label = f"{total.element} to {element}, constants={constants}"
            if source == "f16" and "8" not in element:
                kernel.op("tstore", total, kernel.output(element, converted(values, element), label))
            word = kernel.number(int(scale_words(0.25, element)), "i64")
            want = converted(np.maximum(values, 0) / 4, element)
            kernel.op(
                "tstore",
                total,
                kernel.output(element, want, "one scale, " + label),
                extra=f", {word.name} : i64",
                after=f"{{{RELU}}}",
            )
            scales = 2.0 ** rng.integers(-2, 2, (1, 64))
            table = kernel.moved(kernel.loaded("mat", "ui64", scale_words(scales, element), layout="ND"), "scaling")
            want = converted(values * scales[:, :45], element)
            kernel.op(
                "tstore",
                total,
                kernel.output(element, want, "column scales, " + label),
                extra=f" fp {table.name} : {table.type}",
            )

    total, values = product(kernel, valid=(27, 45))
    for label, shape, view_of in [
        ("window", (30, 50), lambda whole: whole[2:29, 3:48]),
        ("transposed", (45, 40), lambda whole: whole.T[:27]),
        ("spread", (54, 96), lambda whole: whole[::2, :90:2]),
        ("rank 3", (3, 10, 45), lambda whole: whole[:, :9]),
    ]:
        got = distinct("f32", *shape)
        want = got.copy()
        view_of(want)[...] += values.reshape(view_of(want).shape)
        kernel.expect(got, want, "adding to a " + label)
        kernel.op(
            "tstore", total, kernel.view("f32", view_of(got)), after="{atomicType = #pto<atomic_type atomic_add>}"
        )

    total, values = product(kernel)
    kernel.op(
        "tstore",
        kernel.subview(total, (16, 32), (16, 32), (9, 20)),
        kernel.output("f32", np.float32(values[16:25, 32:52]), "subview"),
    )
    for element, width in [("f16", 16), ("f32", 8), ("f32", 16)]:
        want = converted(values, element).reshape(1, 2, 16, -1, width).transpose(0, 3, 1, 2, 4)
        got = np.zeros(want.shape, want.dtype)
        kernel.expect(got, want, f"NZ view of {element}, {width} wide")
        kernel.op("tstore", total, kernel.view(element, got, "nz", fixed=True))

    # A result becomes the next product's operand, through a mat tile.
    b = small_integers("f16", 128, 16)
    wider = kernel.tile("mat", "f16", (32, 128))
    kernel.op("tinsert", total, 0, 0, wider)
    kernel.op("tinsert", total, 0, 64, wider, after=f"{{{RELU}}}")
    right = kernel.moved(kernel.loaded("mat", "f16", b), "right")
    chained = kernel.op("tmatmul", kernel.moved(wider, "left"), right, kernel.tile("acc", "f32", (32, 16)))
    want = np.hstack([values, np.maximum(values, 0)]) @ wide(b)
    kernel.op("tstore", chained, kernel.output("f32", np.float32(want), "through a mat tile"))
    kernel.run("cube")

# Between the cores, the kernel gives the addresses and the signals.
for constants in (True, False):
    kernel, received = MoveKernel(constants, placed=True), []

    def receive(element, shape, layout, parts, label, kernel=kernel, received=received):
        """A vec tile, whose valid region on each vector core must become its entry in `parts`."""
        lines, kernel.lines = kernel.lines, kernel.shared
        tile = kernel.tile("vec", element, shape, layout, next(iter(parts.values())).shape)
        kernel.lines = lines
        received.extend((tile, core, converted(part, element), label) for core, part in parts.items())
        return tile

    with kernel.block("pto.section.cube"):
        total, values = product(kernel, valid=(26, 64))
        for element, layout in itertools.product(["f32", "f16"], ["ND", "DN", "NZ"]):
            kernel.op("tmov", total, receive(element, (32, 64), layout, {0: values}, f"acc to {layout} of {element}"))
        for element, (mode, shape, parts) in itertools.product(
            ["f32", "f16"],
            [
                ("single_mode_vec1", (32, 64), {1: values}),
                ("dual_mode_split_m", (16, 64), {0: values[:13], 1: values[13:]}),
                ("dual_mode_split_n", (32, 32), {0: values[:, :32], 1: values[:, 32:]}),
            ],
        ):
            tile = receive(element, shape, "ND", parts, f"{mode} of {element}")
            kernel.op("tmov", total, tile, after=f"{{accToVecMode = #pto<acc_to_vec_mode {mode}>}}")
        kernel.op("textract", total, 5, 16, receive("f32", (16, 32), "ND", {0: values[5:15, 16:40]}, "textract of acc"))
        for layout, vec_layout in [("NZ", "NZ"), ("NZ", "ND"), ("ND", "ND"), ("ZN", "DN")]:
            matrix = distinct("f16", 32, 48)
            tile = receive("f16", (32, 48), vec_layout, {0: matrix}, f"{layout} mat to {vec_layout}")
            kernel.op("tmov", kernel.loaded("mat", "f16", matrix, layout=layout), tile)
        kernel.add("pto.barrier <PIPE_ALL>\npto.set_intra_block <PIPE_FIX>, 0\npto.set_intra_block <PIPE_FIX>, 16")

    # The other way: a left operand is put together from the halves of two vec tiles.
    a, b = small_integers("f16", 32, 64), small_integers("f16", 64, 16)
    joined = kernel.tile("mat", "f16", (32, 64))
    with kernel.block("pto.section.vector"):
        kernel.add("%core = pto.get_subblock_idx\n%on1 = arith.trunci %core : i64 to i1\n%true = arith.constant true")
        kernel.add("%on0 = arith.xori %on1, %true : i1\npto.wait_intra_block <PIPE_MTE3>, 0")
        for tile, core, want, label in received:
            with kernel.block(f"scf.if %on{core}"):
                kernel.op("tstore", tile, kernel.output(tile.element, want, f"{label}, constants={constants}"))
        with kernel.block("scf.if %on0"):
            kernel.op("tinsert", kernel.loaded("vec", "f16", a[:13]), 0, 0, joined)
            kernel.op("tinsert", kernel.loaded("vec", "f16", a[13:], layout="NZ"), 13, 0, joined)
            kernel.add("pto.set_intra_block <PIPE_MTE3>, 1")
    with kernel.block("pto.section.cube"):
        kernel.add("pto.wait_intra_block <PIPE_MTE1>, 1")
        right = kernel.moved(kernel.loaded("mat", "f16", b), "right")
        total = kernel.op("tmatmul", kernel.moved(joined, "left"), right, kernel.tile("acc", "f32", (32, 16)))
        kernel.op("tstore", total, kernel.output("f32", np.float32(wide(a) @ wide(b)), "vec to mat"))
    kernel.run()
