# RUN: %python %s
"""Moves between vec tiles: every pair of layouts, windows at any offset, padding, and the packing of MX scales."""

import itertools

import numpy as np
from cubekernel import largest
from movekernel import MoveKernel, distinct

LAYOUTS = ["ND", "DN", "NZ", "ZN"]
elements = itertools.cycle(["f32", "f16", "si8", "si64", "bf16"])

for constants, source_layout in itertools.product([True, False], LAYOUTS):
    kernel = MoveKernel(constants)
    for layout in LAYOUTS:
        element = next(elements)
        label = f"{source_layout} to {layout} of {element}, constants={constants}"
        source, values = kernel.filled(element, (32, 96), source_layout, (29, 70))

        tile, want = kernel.filled(element, (32, 96), layout, (31, 67))
        want[:29, :67] = values[:29, :67]
        kernel.expect_tile(kernel.op("tmov", source, tile), want, "tmov " + label)

        small, inner = kernel.filled(element, (32, 32), layout, (13, 27))
        inner[:13, :27] = values[3:16, 41:68]
        kernel.expect_tile(kernel.op("textract", source, 3, 41, small), inner, "textract " + label)

        values[18:31, 7:34] = inner[:13, :27]
        kernel.expect_tile(kernel.op("tinsert", small, 18, 7, source), values, "tinsert " + label)
    kernel.run("vector")

for constants in (True, False):
    kernel = MoveKernel(constants)
    pads = [
        ("f32", 3, -largest("f32")),
        ("f16", 2, largest("f16")),
        ("ui8", 2, 255),
        ("si64", 3, -(2**63)),
        ("bf16", 1, 0),
    ]
    for (element, pad, value), layout, valid in zip(
        pads, ["ND", "NZ", "DN", "ND", "ZN"], [(5, 70), (17, 1), (31, 33), (2, 9), (0, 0)], strict=True
    ):
        source, values = kernel.filled(element, (32, 96), layout, valid, pad=pad)
        want = np.full((32, 128), value, values.dtype)
        want[: valid[0], : valid[1]] = values[: valid[0], : valid[1]]
        larger = kernel.op("tfillpad", source, kernel.tile("vec", element, (32, 128), layout, pad=pad))
        kernel.expect_tile(larger, want, f"tfillpad of {element}")
        kernel.expect_tile(kernel.op("tfillpad", source, source), want[:, :96], f"tfillpad of {element} in place")

    # The result lies on its source, with a smaller pitch.
    source, values = kernel.filled("f32", (8, 256), "ND")
    type = kernel.type("vec", "f32", (8, 128))
    packed = kernel.define(f"pto.treshape {source.name} : {source.type} -> {type}", type, None, element="f32")
    kernel.op("textract", source, 0, 64, packed)
    kernel.op("tstore", packed, kernel.output("f32", values[:, 64:192], "textract in place"))
    kernel.run("vector")

kernel = MoveKernel()
scratch = kernel.tile("vec", "ui8", (1, 128))


def expect_packed(source, shape, valid, want, label, after=""):
    boxes = kernel.tile("vec", "ui8", shape, "ZZ", valid)
    kernel.op("tmov", source, boxes, extra=f", {scratch.name} : {scratch.type}", after=after)
    kernel.op("tstore", kernel.flat(boxes), kernel.output("ui8", want.ravel(), label))


scales = distinct("ui8", 20, 4)
boxes = np.pad(scales, [(0, 12), (0, 0)]).reshape(2, 16, 2, 2).swapaxes(1, 2)
expect_packed(kernel.loaded("vec", "ui8", scales.reshape(1, 80), (1, 128)), (32, 4), (20, 4), boxes, "along rows")
scales = distinct("ui8", 4, 32)
boxes = scales.reshape(2, 2, 2, 16).transpose(2, 0, 3, 1)
expect_packed(
    kernel.loaded("vec", "ui8", scales), (1, 128), None, boxes, "down", "{grpAxis = #pto<mx_group_axis axis0>}"
)
kernel.run("vector")
