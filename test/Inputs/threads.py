"""Puts many SIMT ops, and the answers that they must give, in one kernel."""

import math

import numpy as np
from runtest import check, run


class Threads:
    """The body of one SIMT section. `%t` is the thread's linear index, and an array has a row for each thread."""

    def __init__(self, *dims):
        self.dims = (*dims, 1, 1)[:3]
        self.count = math.prod(dims)
        self.lines, self.inputs, self.answers = [], [], []

    def op(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def cell(self, buffer, number, kind):
        start = self.op(f"arith.constant {number * self.count} : index")
        row = self.op(f"pto.addptr {buffer}, {start} : <i64, gm> -> <i64, gm>")
        cell = self.op(f"pto.addptr {row}, %index : <i64, gm> -> <i64, gm>")
        return self.op(f"pto.castptr {cell} : !pto.ptr<i64, gm> -> !pto.ptr<{kind}, gm>")

    def load(self, kind, array):
        cells = np.zeros((self.count, 8), np.uint8)
        cells[:, : array.nbytes // self.count] = np.frombuffer(array.tobytes(), np.uint8).reshape(self.count, -1)
        self.inputs.append(cells)
        return self.op(f"pto.load {self.cell('%in', len(self.inputs) - 1, kind)}[%zero] : <{kind}, gm> -> {kind}")

    def expect(self, text, kind, want, **tolerance):
        """Each thread runs the op `text`, which gives a `kind`."""
        value = self.op(text)
        if kind == "i1":
            value, kind, want = self.op(f"arith.extui {value} : i1 to i8"), "i8", want.astype(np.uint8)
        self.lines.append(
            f"pto.store {value}, {self.cell('%out', len(self.answers), kind)}[%zero] : <{kind}, gm>, {kind}"
        )
        self.answers.append((text, want, tolerance))

    def run(self):
        x, y, z = self.dims
        body = "\n".join(self.lines)
        kernel = f"""
func.func @k(%in: !pto.ptr<i64, gm>, %out: !pto.ptr<i64, gm>) attributes {{pto.kernel}} {{
  %zero = arith.constant 0 : index
  %nx = arith.constant {x} : i32
  %ny = arith.constant {y} : i32
  pto.section.simt<<<{x}, {y}, {z}>>> {{
    %x = pto.get_tid_x : i32
    %y = pto.get_tid_y : i32
    %z = pto.get_tid_z : i32
    %planes = arith.muli %z, %ny : i32
    %row = arith.addi %planes, %y : i32
    %rows = arith.muli %row, %nx : i32
    %t = arith.addi %rows, %x : i32
    %index = arith.index_cast %t : i32 to index
    {body}
  }}
  return
}}"""
        out = np.zeros((len(self.answers), self.count, 8), np.uint8)
        run(kernel, np.array(self.inputs or [[0] * 8], np.uint8), out)
        for cells, (text, want, tolerance) in zip(out, self.answers, strict=True):
            got = cells[:, : want.nbytes // self.count].copy().view(want.dtype).reshape(want.shape)
            check(got, want, text, **tolerance)
