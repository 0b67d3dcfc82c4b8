"""Runs many tile ops in one kernel, and checks every byte of UB afterwards.

The kernel copies an image of UB in, runs ops on tiles at fixed addresses, and copies the image out. So a test
also fails if an op writes anything that it should not.
"""

import ml_dtypes
import numpy as np
import runtest
from runtest import check, rng

TYPES = runtest.TYPES | {f"i{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)}
TYPES |= {name: np.dtype(np.uint8) for name in ("!pto.f4E2M1x2", "!pto.f4E1M2x2", "!pto.hif8")}
IMAGE_BYTES = 240 * 1024

# Rows, columns, the valid shape and options. Between them they take every path of the loop generator: flat, with and
# without a tail; short rows, several to a register; whole rows; long rows; rows that are not aligned; one column.
SHAPES = [
    (4, 96, (4, 96), {}),
    (5, 40, (3, 40), {"dynamic": "rows"}),
    (19, 64, (19, 32), {}),
    (20, 8, (17, 8), {"dynamic": "rows"}),
    (3, 160, (3, 131), {}),
    (2, 1120, (2, 1101), {}),
    (3, 608, (2, 587), {"dynamic": "both"}),
    (4, 32, (3, 7), {"dynamic": "both"}),
    (3, 77, (3, 75), {}),
    (72, 1, (67, 1), {"layout": "DN"}),
    (96, 3, (70, 3), {"layout": "DN", "dynamic": "both"}),
    (2, 64, (0, 5), {"dynamic": "both"}),
    (2, 64, (2, 0), {"dynamic": "both"}),
]


def is_integer(element):
    return TYPES[element].kind in "iu"


def numbers(element, shape, low=None, high=None):
    """Random elements: by default of any value for an integer, and of a few units for a float."""
    dtype = TYPES[element]
    if is_integer(element):
        info = np.iinfo(dtype)
        low, high = info.min if low is None else max(low, info.min), info.max if high is None else high
        return rng.integers(low, high, shape, dtype, endpoint=True)
    return (4 * rng.standard_normal(shape) if low is None else rng.uniform(low, high, shape)).astype(dtype)


def ulps(element, count=1):
    return count * float(ml_dtypes.finfo(TYPES[element]).eps)


class Operand:
    def __init__(self, name, spelling):
        self.name, self.spelling = name, spelling


class Tile(Operand):
    def __init__(self, name, spelling, element, shape, valid, address, strides, image):
        super().__init__(name, spelling)
        self.element, self.shape, self.valid, self.address = element, shape, valid, address
        self.strides, self.image = strides, image

    def within(self, image):
        return np.ndarray(self.shape, TYPES[self.element], image, self.address, self.strides)

    @property
    def whole(self):
        """What the tile holds before the kernel runs. Writing to this changes it."""
        return self.within(self.image)

    @property
    def values(self):
        return self.whole[: self.valid[0], : self.valid[1]].copy()


class Bench:
    def __init__(self):
        self.lines, self.images, self.run_time, self.expectations, self.tables = [], [], [], [], []
        self.count = 0
        self.free = IMAGE_BYTES

    def define(self, text, spelling):
        self.count += 1
        self.lines.append(f"%v{self.count} = {text}")
        return Operand(f"%v{self.count}", spelling)

    def scalar(self, value, element="index", dynamic=False):
        if element != "index" and not is_integer(element):
            bits = np.array(value, TYPES[element]).view(f"u{TYPES[element].itemsize}")
            return self.define(f"arith.constant {hex(bits)} : {element}", element)
        element = element.lstrip("su") if element != "index" else element
        if not dynamic:
            return self.define(f"arith.constant {int(value)} : {element}", element)
        self.run_time.append(value)
        offset = self.scalar(len(self.run_time) - 1)
        loaded = self.define(f"pto.load_scalar %numbers[{offset.name}] : !pto.ptr<i64, gm> -> i64", "i64")
        cast = "index_cast" if element == "index" else "trunci"
        return self.define(f"arith.{cast} {loaded.name} : i64 to {element}", element)

    def copy_image(self, op, source, destination, types):
        start = self.scalar((len(self.images) - 1) * IMAGE_BYTES)
        there = self.define(f"pto.addptr %images, {start.name} : !pto.ptr<ui8, gm> -> !pto.ptr<ui8, gm>", "")
        operands = f"{source or there.name}, {destination or there.name}"
        self.lines += [
            "pto.barrier <PIPE_ALL>",
            f"pto.{op} {operands}, %size nburst(%one, %size, %size) : {types}, i64, i64, i64, i64",
            "pto.barrier <PIPE_ALL>",
        ]

    def finish_image(self):
        if self.images:
            self.copy_image("mte_ub_gm", "%ub", None, "!pto.ptr<ui8, ub>, !pto.ptr<ui8, gm>")

    def case(self, room=64 * 1024):
        """Starts a case whose tiles take at most `room` bytes."""
        if self.free + room > IMAGE_BYTES:
            self.finish_image()
            self.images.append(np.full(IMAGE_BYTES, 0x5A, np.uint8))
            self.free = 0
            self.copy_image("mte_gm_ub", None, "%ub, %zero", "!pto.ptr<ui8, gm>, !pto.ptr<ui8, ub>, i64")

    def tile(self, element, rows, cols, valid=None, fill=None, dynamic="", layout="ND", at=None):
        """`fill` is the tile's values, or a range for random ones. `at` is an address, to lie on another tile."""
        size, valid = TYPES[element].itemsize, valid or (rows, cols)
        address = self.free if at is None else at
        self.free = max(self.free, address + -(-rows * cols * size // 32) * 32 + 32)
        assert self.free <= IMAGE_BYTES, "the case needs more room"
        is_open = (dynamic in ("rows", "both"), dynamic in ("cols", "both"))
        stated = "x".join("?" if unknown else str(extent) for extent, unknown in zip(valid, is_open, strict=True))
        layouts = {"ND": "", "DN": ", blayout=col_major", "NZ": ", blayout=col_major, slayout=row_major"}
        spelling = f"!pto.tile_buf<vec, {rows}x{cols}x{element}, valid={stated}{layouts[layout]}>"
        operands = f"addr = {self.scalar(address, 'i64').name}"
        for keyword, extent, unknown in zip(("valid_row", "valid_col"), valid, is_open, strict=True):
            operands += f" {keyword} = {self.extent(keyword, extent)}" if unknown else ""
        name = self.define(f"pto.alloc_tile {operands} : {spelling}", spelling).name
        strides = (size, rows * size) if layout == "DN" else (cols * size, size)
        tile = Tile(name, spelling, element, (rows, cols), valid, address, strides, self.images[-1])
        if fill is not None:
            tile.whole[...] = numbers(element, tile.shape, *fill) if isinstance(fill, tuple) else fill
        return tile

    def extent(self, *key):
        """Tiles of one run-time extent share the value, as they would in a real kernel."""
        extents = self.__dict__.setdefault("extents", {})
        if key not in extents:
            extents[key] = self.scalar(key[1], dynamic=True).name
        return extents[key]

    def subview(self, parent, row, col, rows, cols):
        spelling = f"!pto.tile_buf<vec, {rows}x{cols}x{parent.element}>"
        start = f"{self.scalar(row).name}, {self.scalar(col).name}"
        text = f"pto.subview {parent.name}[{start}] sizes [{rows}, {cols}] : {parent.spelling} -> {spelling}"
        address = parent.address + row * parent.strides[0] + col * parent.strides[1]
        shape, name = (rows, cols), self.define(text, spelling).name
        return Tile(name, spelling, parent.element, shape, shape, address, parent.strides, parent.image)

    def table(self, element, array):
        """A view of `array` in GM. The kernel updates the array."""
        self.tables.append((element, array))
        rows, cols, one = (self.scalar(number).name for number in (*array.shape, 1))
        spelling = f"!pto.tensor_view<{array.shape[0]}x{array.shape[1]}x{element}>"
        layout = f"shape = [{rows}, {cols}], strides = [{cols}, {one}]"
        return self.define(f"pto.make_tensor_view %table{len(self.tables)}, {layout} : {spelling}", spelling)

    def op(self, name, ins, outs, attributes=""):
        def group(operands):
            return f"{', '.join(each.name for each in operands)} : {', '.join(each.spelling for each in operands)}"

        self.lines.append(f"pto.{name} ins({group(ins)})" + f" outs({group(outs)})" * bool(outs) + f" {attributes}")

    def expect(self, tile, values, rtol=0.0, atol=0.0):
        """After the kernel, `tile` has `values` from its first element on. None stands for anything in all of it."""
        values = None if values is None else np.asarray(values).astype(TYPES[tile.element])
        self.expectations.append((tile, values, rtol, atol, self.lines[-1]))

    def text(self):
        tables = "".join(f", %table{at + 1}: !pto.ptr<{element}, gm>" for at, (element, _) in enumerate(self.tables))
        return "\n".join(
            [
                'module attributes {pto.target_arch = "a5", pto.kernel_kind = #pto.kernel_kind<vector>} {',
                f"func.func @bench(%images: !pto.ptr<ui8, gm>, %numbers: !pto.ptr<i64, gm>{tables})",
                "attributes {pto.kernel} {",
                "%zero = arith.constant 0 : i64\n%one = arith.constant 1 : i64",
                f"%size = arith.constant {IMAGE_BYTES} : i64",
                "%ub = pto.castptr %zero : i64 -> !pto.ptr<ui8, ub>",
                *self.lines,
                "return\n}\n}",
            ]
        )

    def run(self, *flags):
        """Gives the images of UB after the kernel, and how it ran."""
        if not self.lines[-2].startswith("pto.mte_ub_gm"):
            self.finish_image()
        after, run_time = np.stack(self.images), np.array([*self.run_time, 0], np.int64)
        tables = [array for _, array in self.tables]
        ran = runtest.run(self.text(), after, run_time, *tables, flags=["--pto-level=level3", *flags])
        for before, image in zip(self.images, after, strict=True):
            wanted = before.copy()
            for tile, values, rtol, atol, line in self.expectations:
                if tile.image is before:
                    part = np.s_[:, :] if values is None else np.s_[: values.shape[0], : values.shape[1]]
                    if values is not None:
                        check(tile.within(image)[part], values, line, rtol, atol)
                    tile.within(wanted)[part] = tile.within(image)[part]
            for address in np.flatnonzero(wanted != image)[:1]:
                nearest = [each for each in self.expectations if each[0].image is before and each[0].address <= address]
                raise AssertionError(
                    f"byte {address} changed, after the result of {nearest[-1][-1] if nearest else ''}"
                )
        return after, ran
