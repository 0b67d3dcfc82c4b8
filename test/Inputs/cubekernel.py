"""Builds a kernel of cube ops, with a barrier after each, and checks what it leaves in GM and in the UBs."""

import ml_dtypes
import numpy as np
from runtest import TYPES, check, rng, run
from scope import Value

DTYPES = {**TYPES, "i8": np.dtype("int8"), "i16": np.dtype("int16"), "i32": np.dtype("int32")}
FP4 = {"!pto.f4E2M1x2": [0, 0.5, 1, 1.5, 2, 3, 4, 6], "!pto.f4E1M2x2": np.arange(8) / 4}


def padded(matrix, rows, columns):
    return np.pad(matrix, [(0, -matrix.shape[0] % rows), (0, -matrix.shape[1] % columns)])


def fractals(matrix, width=None):
    """The NZ layout: each column of 32-byte blocks after the last, padded to whole fractals."""
    width = width or 32 // matrix.itemsize
    matrix = padded(matrix, 16, width)
    return np.ascontiguousarray(matrix.reshape(len(matrix), -1, width).swapaxes(0, 1))


def pack_fp4(codes):
    return codes[..., 0::2] | codes[..., 1::2] << 4


def small_integers(element, *shape):
    """Every type holds these, and every order of summation gives the same sum."""
    return rng.integers(-4, 5, shape).astype(DTYPES[element])


def wide(array):
    return array.astype(np.float64)


def largest(element):
    return float(ml_dtypes.finfo(DTYPES[element]).max)


class CubeKernel:
    """With `constants=False` each number is a kernel argument, so that control words are packed at run time."""

    def __init__(self, constants=True):
        self.constants = constants
        self.parameters, self.arguments, self.shared, self.cube, self.vector, self.answers = [], [], [], [], [], []
        self.numbers = {}
        self.used = {"l1": 0, "ub": 0}

    def _define(self, text, type):
        self.shared.append(f"%v{len(self.shared)} = {text}")
        return Value(f"%v{len(self.shared) - 1}", type)

    def _parameter(self, argument, type):
        self.arguments.append(argument)
        self.parameters.append(Value(f"%p{len(self.parameters)}", type))
        return self.parameters[-1]

    def number(self, value, type="i64"):
        if (value, type) not in self.numbers:
            constant = self.constants or type not in ("i64", "f32")
            self.numbers[value, type] = (
                self._define(f"arith.constant {value} : {type}", type) if constant else self._parameter(value, type)
            )
        return self.numbers[value, type]

    def at(self, space, element, address=0):
        type = f"!pto.ptr<{element}, {space}>"
        return self._define(f"pto.castptr {self.number(address)} : i64 -> {type}", type)

    def allocate(self, space, size):
        self.used[space] += size + -size % 512
        return self.used[space] - size - -size % 512

    def gm(self, element, array):
        return self._parameter(array, f"!pto.ptr<{element}, gm>")

    def op(self, text, *operands, types=None, section=None):
        """`text` has a {} for each operand, or is a bare name that takes them all. An int becomes an i64."""
        values = [operand if isinstance(operand, Value) else self.number(int(operand)) for operand in operands]
        text = text if "{}" in text else text + " " + ", ".join(["{}"] * len(values))
        types = types or ", ".join(value.type for value in values)
        (self.cube if section is None else section).append(
            f"pto.{text.format(*values)} : {types}\npto.barrier <PIPE_ALL>"
        )

    def stage(self, element, array):
        """A pointer to a copy of `array` in L1."""
        pointer = self.at("l1", element, self.allocate("l1", array.nbytes))
        self.op("mte_gm_l1 {}, {}, {} nburst({}, {}, {})", self.gm(element, array), pointer, array.nbytes, 1, 0, 0)
        return pointer

    def load_fractals(self, source, destination, mode, shape, strides, group, small=False):
        holes, i64s = (", ".join([word] * len(strides)) for word in ("{}", "i64"))
        self.op(
            f"mte_gm_l1_frac {{}}, {{}}, {mode}, shape({{}}, {{}}), src_layout({holes}), "
            "dst_group({}, {}, {}, {}), ctrl({}, {})",
            *(source, destination, *shape, *strides, *group, 0, self.number(int(small), "i1")),
            types=f"{source.type}, {destination.type}, {mode}, shape i64, i64, src_layout({i64s}), "
            "dst_group i64, i64, i64, i64, ctrl i64, i1",
        )

    def operands(self, left_type, left, right_type, right, address=0):
        """Puts an m x k `left` and a k x n `right` into L0A and L0B. fp4 comes as a code in each byte."""
        a, b = self.at("l0a", left_type, address), self.at("l0b", right_type, address)
        (m, k), n = left.shape, right.shape[1]
        pack = pack_fp4 if left_type in FP4 else lambda matrix: matrix
        self.op("mte_l1_l0a", self.stage(left_type, fractals(pack(left))), a, m, k, 0, 0)
        self.op("mte_l1_l0b", self.stage(right_type, fractals(pack(right.T))), b, k, n, 0, 0)
        return a, b

    def output(self, element, want, label, initial=None, **tolerance):
        """A pointer to a GM buffer that must end up holding `want`."""
        got = np.zeros(want.shape, DTYPES.get(element, np.uint8)) if initial is None else initial.copy()
        self.answers.append((got, want, label, tolerance))
        return self.gm(element, got)

    def expect_result(self, result, want, label, **tolerance):
        m, n = want.shape
        to = self.output("i32" if "i32" in result.type else "f32", want, label, **tolerance)
        self.op("mte_l0c_gm {}, {}, {}, {}, {}, {}, {}, {}, nz2nd", result, to, m, n, m + -m % 16, n, 0, 0)

    def expect_ub(self, element, address, want, label, core=0):
        to, copy = self.output(element, want, label), []
        self.op(
            "mte_ub_gm {}, {}, {} nburst({}, {}, {})",
            self.at("ub", element, address),
            to,
            want.nbytes,
            1,
            0,
            0,
            section=copy,
        )
        self.vector.append(f"scf.if %on{core} {{\n{copy[0]}\n}}")

    def expect_l1(self, element, pointer, want, label):
        address = self.allocate("ub", want.nbytes)
        self.op(
            "mte_l1_ub {}, {}, {} nburst({}, {}, {})",
            pointer,
            self.at("ub", element, address),
            want.nbytes // 32,
            1,
            0,
            0,
        )
        self.expect_ub(element, address, want, label)

    def run(self, **options):
        cube, vector = self.cube, []
        if self.vector:
            cube = [*cube, "pto.set_intra_block <PIPE_FIX>, 0", "pto.set_intra_block <PIPE_FIX>, 16"]
            vector = [
                "pto.section.vector {",
                "%core = pto.get_subblock_idx",
                "%on1 = arith.trunci %core : i64 to i1",
                "%true = arith.constant true",
                "%on0 = arith.xori %on1, %true : i1",
                "pto.wait_intra_block <PIPE_MTE3>, 0",
                *self.vector,
                "}",
            ]
        parameters = ", ".join(f"{value}: {value.type}" for value in self.parameters)
        lines = [f"func.func @kernel({parameters}) attributes {{pto.kernel}} {{", *self.shared]
        lines += ["pto.section.cube {", *cube, "}", *vector, "return", "}"]
        done = run("\n".join(lines), *self.arguments, **options)
        for got, want, label, tolerance in self.answers:
            check(got, want, label, **tolerance)
        return done
