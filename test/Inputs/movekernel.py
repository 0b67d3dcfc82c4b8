"""Builds a kernel of tile moves and products, and checks what it leaves in GM."""

from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from cubekernel import DTYPES
from runtest import check, rng, run

LAYOUTS = {
    "ND": "blayout=row_major, slayout=none_box",
    "DN": "blayout=col_major, slayout=none_box",
    "NZ": "blayout=col_major, slayout=row_major",
    "ZN": "blayout=row_major, slayout=col_major",
    "ZZ": "blayout=row_major, slayout=row_major",
    "NN": "blayout=col_major, slayout=col_major",
}
USUAL_LAYOUTS = {"mat": "NZ", "left": "NZ", "right": "ZN", "acc": "NZ"}


def distinct(element, *shape):
    """Values that differ enough for a misplaced one to show. None is a NaN."""
    return rng.integers(1, 120, shape).astype(DTYPES.get(element, np.uint8))


def positions(layout, rows, cols, itemsize):
    """Where each element of a vec tile lies, in elements."""
    if layout in ("DN", "ZN"):
        return positions({"DN": "ND", "ZN": "NZ"}[layout], cols, rows, itemsize).T
    width = cols if layout == "ND" else 32 // itemsize
    return np.arange(rows * cols).reshape(-1, rows, width).swapaxes(0, 1).reshape(rows, cols)


@dataclass
class Handle:
    name: str
    type: str
    element: str = ""
    shape: tuple = ()
    layout: str = ""


class MoveKernel:
    """With `constants=False`, valid extents, offsets and strides are kernel arguments. `placed` is level 3."""

    def __init__(self, constants=True, placed=False):
        self.constants, self.placed = constants, placed
        self.parameters, self.arguments, self.shared, self.lines, self.answers = [], [], [], [], []
        self.numbers, self.used, self.count = {}, Counter(), 0

    def define(self, text, type, lines=None, **facts):
        self.count += 1
        (self.lines if lines is None else lines).append(f"%v{self.count} = {text}")
        return Handle(f"%v{self.count}", type, **facts)

    def parameter(self, argument, type):
        self.arguments.append(argument)
        self.parameters.append(f"%p{len(self.parameters)}: {type}")
        return Handle(f"%p{len(self.parameters) - 1}", type)

    def number(self, value, type="index", fixed=False):
        fixed = fixed or self.constants
        if (value, type, fixed) not in self.numbers:
            self.numbers[value, type, fixed] = (
                self.define(f"arith.constant {value} : {type}", type, self.shared)
                if fixed
                else self.parameter(value, type)
            )
        return self.numbers[value, type, fixed]

    def view(self, element, array, layout=None, fixed=False):
        """A view of GM with the shape and strides of `array`, which may be a NumPy view of another."""
        whole = array if array.base is None else array.base
        pointer = self.parameter(whole, f"!pto.ptr<{element}, gm>")
        if offset := (array.ctypes.data - whole.ctypes.data) // array.itemsize:
            text = f"pto.addptr {pointer.name}, {self.number(offset).name} : {pointer.type} -> {pointer.type}"
            pointer = self.define(text, pointer.type, self.shared)
        shape, strides = (
            ", ".join(self.number(each, fixed=fixed).name for each in numbers)
            for numbers in (array.shape, [stride // array.itemsize for stride in array.strides])
        )
        type = f"!pto.tensor_view<{'?x' * array.ndim}{element}>"
        stated = f"{{layout = #pto.layout<{layout}>}}" * bool(layout)
        text = f"pto.make_tensor_view {pointer.name}, shape = [{shape}], strides = [{strides}] {stated} : {type}"
        return self.define(text, type, self.shared)

    def output(self, element, want, label, where=..., **tolerance):
        """A view of a buffer that must end up as `want`, at least `where`."""
        got = np.zeros(want.shape, want.dtype)
        self.expect(got, want, label, where, **tolerance)
        return self.view(element, got, fixed=True)

    def expect(self, got, want, label, where=..., **tolerance):
        self.answers.append((got, want, label, where, tolerance))

    def type(self, space, element, shape, layout=None, fractal=None, pad=0, valid="?x?"):
        layout = LAYOUTS[layout or USUAL_LAYOUTS.get(space, "ND")]
        fractal = fractal or (1024 if space == "acc" else 512)
        extents = f"{shape[0]}x{shape[1]}x{element}, valid={valid}"
        return f"!pto.tile_buf<{space}, {extents}, {layout}, fractal={fractal}, pad={pad}>"

    def tile(self, space, element, shape, layout=None, valid=None, **options):
        type, address = self.type(space, element, shape, layout, **options), ""
        if self.placed:
            address = f"addr = {self.number(self.used[space], 'i64', fixed=True).name}"
            rows, cols = (each + -each % 32 * (space in USUAL_LAYOUTS) for each in shape)
            size = rows * cols * np.dtype(DTYPES.get(element, np.uint8)).itemsize
            if space == "left" and shape[0] == 1:
                size //= 16
            self.used[space] += size + -size % (128 if space == "scaling" else 1024)
        extents = "valid_row = {} valid_col = {}".format(*(self.number(each).name for each in valid)) if valid else ""
        text = f"pto.alloc_tile {address} {extents} : {type}"
        return self.define(text, type, element=element, shape=shape, layout=layout or "ND")

    def subview(self, tile, start, shape, valid=None):
        type = tile.type.replace(f"{tile.shape[0]}x{tile.shape[1]}x", f"{shape[0]}x{shape[1]}x")
        start, valid = (", ".join(self.number(each).name for each in pair) for pair in (start, valid or shape))
        text = f"pto.subview {tile.name}[{start}] sizes {list(shape)} valid [{valid}] : {tile.type} -> {type}"
        return self.define(text, type, element=tile.element, shape=shape, layout=tile.layout)

    def add(self, text):
        self.lines.append(text)

    def op(self, name, *operands, extra="", after=""):
        """The last operand is the result, and an int is an index. `extra` ends the `ins`, and `after` the op."""
        *inputs, result = (self.number(each) if isinstance(each, int) else each for each in operands)
        names, types = ", ".join(each.name for each in inputs), ", ".join(each.type for each in inputs)
        self.add(f"pto.{name} ins({names} : {types}{extra}) outs({result.name} : {result.type}) {after}")
        return result

    def loaded(self, space, element, matrix, shape=None, layout=None, **options):
        """A tile whose valid region is `matrix`."""
        tile = self.tile(space, element, shape or matrix.shape, layout, matrix.shape, **options)
        return self.op("tload", self.view(element, matrix), tile)

    def moved(self, source, space, valid=None, element=None, layout=None, after="", **options):
        tile = self.tile(space, element or source.element, source.shape, layout, valid, **options)
        return self.op("tmov", source, tile, after=after)

    def flat(self, tile):
        type = self.type("vec", tile.element, (1, size := tile.shape[0] * tile.shape[1]), valid=f"1x{size}")
        return self.define(f"pto.treshape {tile.name} : {tile.type} -> {type}", type)

    def filled(self, element, shape, layout, valid=None, **options):
        """A vec tile with known contents, and those as a matrix. They go in as one run, whatever the layout."""
        tile, data = self.tile("vec", element, shape, layout, valid, **options), distinct(element, shape[0] * shape[1])
        self.op("tload", self.view(element, data, fixed=True), self.flat(tile))
        return tile, data[positions(layout, *shape, data.itemsize)]

    def expect_tile(self, tile, matrix, label, where=True):
        """All of a vec tile, which comes out as one run."""
        places = positions(tile.layout, *tile.shape, matrix.itemsize)
        want, known = np.empty(matrix.size, matrix.dtype), np.empty(matrix.size, bool)
        want[places], known[places] = matrix, where
        self.op("tstore", self.flat(tile), self.output(tile.element, want, label, known))

    @contextmanager
    def block(self, head):
        self.lines.append(head + " {")
        yield
        self.lines.append("}")

    def text(self, kind=None):
        kind = f", pto.kernel_kind = #pto.kernel_kind<{kind}>" * bool(kind)
        head = f"func.func @kernel({', '.join(self.parameters)}) attributes {{pto.kernel{kind}}} {{"
        return "\n".join([head, *self.shared, *self.lines, "return", "}"])

    def run(self, kind=None, flags=(), **options):
        flags = [*flags, *["--pto-level=level3"] * self.placed]
        done = run(self.text(kind), *self.arguments, flags=flags, **options)
        for got, want, label, where, tolerance in self.answers:
            check(got[where], want[where], label, **tolerance)
        return done
