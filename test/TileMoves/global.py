# RUN: %python %s
"""tload and tstore of vec tiles, in each layout, against views that NumPy makes."""

import itertools

import numpy as np
from cubekernel import largest
from movekernel import MoveKernel, distinct

SHAPE = (32, 64)
# Each gives a rows x cols view of a fresh buffer.
VIEWS = {
    "dense": lambda make, rows, cols: make(rows, cols),
    "window": lambda make, rows, cols: make(rows + 3, cols + 7)[2 : rows + 2, 5 : cols + 5],
    "transposed": lambda make, rows, cols: make(cols + 1, rows + 2).T[1 : rows + 1, :cols],
    "spread": lambda make, rows, cols: make(2 * rows, 3 * cols)[::2, ::3],
}


def outside_last_blocks(layout, valid, itemsize):
    """A load may change the rest of the 32-byte block in which a line ends."""
    known, block = np.ones(SHAPE, bool), 32 // itemsize
    lines, (count, length) = (known, valid) if layout in ("ND", "NZ") else (known.T, valid[::-1])
    lines[:count, length : length + -length % block] = False
    return known


def store_to(kernel, tile, view, matrix, label, after=""):
    """The store must leave the rest of the view's buffer alone."""
    whole = view if view.base is None else view.base
    before = whole.copy()
    view[...] = matrix
    kernel.expect(whole, whole.copy(), label)
    whole[...] = before
    kernel.op("tstore", tile, kernel.view(tile.element, view), after=after)


elements = itertools.cycle(["f32", "f16", "si8", "bf16", "ui16", "si64", "f8E4M3FN"])
for constants, layout in itertools.product([True, False], ["ND", "DN", "NZ", "ZN"]):
    kernel = MoveKernel(constants)
    for (name, view_of), valid in itertools.product(VIEWS.items(), [SHAPE, (19, 37)]):
        element = next(elements)
        label = f"{name} {valid} of {element} and {layout}, constants={constants}"
        tile, contents = kernel.filled(element, SHAPE, layout, valid)
        source, target = (view_of(lambda *shape, e=element: distinct(e, *shape), *valid) for _ in range(2))
        store_to(kernel, tile, target, contents[: valid[0], : valid[1]], "store " + label)
        kernel.op("tload", kernel.view(element, source), tile)
        contents[: valid[0], : valid[1]] = source
        kernel.expect_tile(tile, contents, "load " + label, outside_last_blocks(layout, valid, contents.itemsize))
    kernel.run("vector")

for constants in (True, False):
    kernel = MoveKernel(constants)

    for valid in [(0, 8), (8, 0)]:
        tile, contents = kernel.filled("f32", (8, 8), "ND", valid)
        kernel.op("tload", kernel.view("f32", distinct("f32", 8, 8)), tile)
        kernel.op("tstore", tile, kernel.output("f32", np.zeros((8, 8), np.float32), f"store of {valid}"))
        kernel.expect_tile(tile, contents, f"load of {valid}")

    # The leading axes of a view number the rows.
    source = distinct("f16", 3, 4, 2, 6, 40)[1:, ::2, :, 1:4, 3:35]
    tile = kernel.op("tload", kernel.view("f16", source), kernel.tile("vec", "f16", (24, 32)))
    kernel.expect_tile(tile, source.reshape(24, 32), "rank 5")
    store_to(kernel, tile, distinct("f16", 4, 7, 33)[:, 1:, 1:], source.reshape(4, 6, 32), "rank 3")

    # A view that is larger than the valid region, and one that is smaller.
    source = distinct("f32", 8, 16)
    tile, contents = kernel.filled("f32", (8, 16), "ND", (5, 8))
    kernel.op("tload", kernel.view("f32", source), tile)
    contents[:5, :8] = source[:5, :8]
    kernel.expect_tile(tile, contents, "larger view")
    store_to(kernel, tile, distinct("f32", 8, 16)[:3, :7], source[:3, :7], "smaller view")

    column = distinct("f32", 24, 5)[:, 2:3]
    kernel.expect_tile(kernel.loaded("vec", "f32", column, layout="DN"), column, "a column")

    tile, contents = kernel.filled("f16", (16, 64), "ND")
    source = distinct("f16", 5, 32)
    kernel.op("tload", kernel.view("f16", source), kernel.subview(tile, (3, 16), (5, 32)))
    contents[3:8, 16:48] = source
    kernel.expect_tile(tile, contents, "subview")

    # An NZ view is [1, strips, fractals, 16, elements].
    boxes = distinct("f16", 1, 4, 3, 16, 16)[:, :, :2]
    tile = kernel.op("tload", kernel.view("f16", boxes, "nz", fixed=True), kernel.tile("vec", "f16", SHAPE, "NZ"))
    kernel.expect_tile(tile, boxes[0].transpose(1, 2, 0, 3).reshape(SHAPE), "NZ view")

    for element, pad, value in [("f32", 1, 0), ("f16", 2, largest("f16")), ("si8", 3, -128), ("ui16", 2, 65535)]:
        source = distinct(element, 4, 3)
        tile, contents = kernel.filled(element, (4, 64), "ND", (4, 3), pad=pad)
        kernel.op("tload", kernel.view(element, source), tile)
        contents[:, : 32 // source.itemsize] = value
        contents[:, :3] = source
        kernel.expect_tile(tile, contents, f"pad={pad} of {element}")

    for element in ["f32", "f16", "si16", "si32"]:
        tile, contents = kernel.filled(element, (8, 32), "ND", (7, 21))
        target = distinct(element, 7, 30)[:, :21]
        store_to(
            kernel, tile, target, target + contents[:7, :21], element, "{atomicType = #pto<atomic_type atomic_add>}"
        )
    store_to(kernel, tile, distinct("si32", 7, 21), contents[:7, :21], "a plain store after an atomic one")

    # More rows than one instruction moves.
    source = distinct("si8", 4200, 40)[:, :32]
    if not kernel.placed:
        kernel.expect_tile(kernel.loaded("vec", "si8", source), source, "4,200 rows")
    kernel.run("vector")
