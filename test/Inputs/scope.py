"""Builds one vector scope that tries many ops, runs it, and checks each result."""

from dataclasses import dataclass

import numpy as np
from runtest import TYPES, check, rng, run

ELEMENTS = {dtype: name for name, dtype in TYPES.items()}
BOTH_VERSIONS = ("9.0.0", "9.0.0-beta.1")


@dataclass(frozen=True)
class Value:
    name: str
    type: str

    def __str__(self):
        return self.name


def vreg(element):
    return f"!pto.vreg<{256 // TYPES[element].itemsize}x{element}>"


def mask_type(lanes):
    return f"!pto.mask<b{2048 // lanes}>"


def mask_image(active):
    """The 32 bytes of a predicate register."""
    bits = np.zeros(256, bool)
    bits[:: 256 // len(active)] = active
    return np.packbits(bits, bitorder="little")


class Scope:
    """UB starts as an image of all the arrays given, and is copied back whole for checking."""

    def __init__(self):
        self.prologue, self.body, self.epilogue = [], [], []
        self.image, self.addresses, self.expected, self.names = bytearray(), {}, [], 0

    def define(self, text, *types, into=None):
        """Appends `text`, and returns its results."""
        values = [Value(f"%v{self.names + index}", kind) for index, kind in enumerate(types)]
        self.names += len(types)
        (self.body if into is None else into).append(f"{', '.join(map(str, values))} = {text}" if values else text)
        return values[0] if len(values) == 1 else values

    def op(self, name, *operands, to=None, attributes=""):
        """An op in the usual syntax. A str operand is a keyword; `to` defaults to the first operand's type."""
        values = [operand for operand in operands if isinstance(operand, Value)]
        to = [values[0].type] if to is None else [to] if isinstance(to, str) else to
        words = ", ".join(str(operand) if isinstance(operand, Value) else f'"{operand}"' for operand in operands)
        types = " -> ".join(filter(None, [", ".join(value.type for value in values), ", ".join(to)]))
        return self.define(f"pto.{name} {words} {attributes} : {types}", *to)

    def constant(self, value, kind="index"):
        if kind in ("f16", "bf16", "f32"):
            value = "0x" + np.array(value, TYPES[kind]).tobytes()[::-1].hex()
        kind = kind.lstrip("su")
        return self.define(f"arith.constant {value} : {kind}", kind, into=self.prologue)

    def memory(self, array, element=None):
        """A UB pointer to a copy of `array`."""
        address, kind = self.constant(len(self.image), "i64"), f"!pto.ptr<{element or ELEMENTS[array.dtype]}, ub>"
        pointer = self.define(f"pto.castptr {address} : i64 -> {kind}", kind, into=self.prologue)
        self.addresses[pointer] = len(self.image)
        self.image += array.tobytes() + bytes(-array.nbytes % 256)
        return pointer

    def load(self, array, element=None):
        """A register that holds `array`."""
        element = element or ELEMENTS[array.dtype]
        pointer, kind = self.memory(array, element), f"!pto.vreg<{array.size}x{element}>"
        return self.define(f"pto.vlds {pointer}[{self.constant(0)}] : {pointer.type} -> {kind}", kind)

    def mask(self, active):
        pointer, kind = self.memory(mask_image(active)), mask_type(len(active))
        return self.define(f'pto.plds {pointer}[{self.constant(0)}], "NORM" : {pointer.type}, index -> {kind}', kind)

    def expect_memory(self, pointer, want, label, **tolerance):
        self.expected.append((self.addresses[pointer], want, label, tolerance))

    def expect(self, value, want, label, **tolerance):
        """A register must hold `want`; a mask must have just those lanes set."""
        junk, zero = np.full(256, 0xA5, np.uint8), self.constant(0)
        if value.type.startswith("!pto.mask"):
            pointer, want = self.memory(junk), mask_image(want)
            self.define(f'pto.psts {value}, {pointer}[{zero}], "NORM" : {value.type}, {pointer.type}, index')
        else:
            pointer = self.memory(junk)
            raw = value if value.type == vreg("ui8") else self.op("vbitcast", value, to=vreg("ui8"))
            every = self.op("pset_b8", "PAT_ALL", to=mask_type(256))
            self.define(f"pto.vsts {raw}, {pointer}[{zero}], {every} : {raw.type}, {pointer.type}, {every.type}")
        self.expect_memory(pointer, want, label, **tolerance)

    def kernel(self):
        newline = "\n    "
        return f"""module attributes {{pto.target_arch = "a5", pto.kernel_kind = #pto.kernel_kind<vector>}} {{
  func.func @test(%gm: !pto.ptr<ui8, gm>) attributes {{pto.kernel}} {{
    %zero = arith.constant 0 : i64
    %row = arith.constant 256 : i64
    %rows = arith.constant {len(self.image) // 256} : i64
    %ub = pto.castptr %zero : i64 -> !pto.ptr<ui8, ub>
    {newline.join(self.prologue)}
    pto.mte_gm_ub %gm, %ub, %zero, %row nburst(%rows, %row, %row)
      : !pto.ptr<ui8, gm>, !pto.ptr<ui8, ub>, i64, i64, i64, i64, i64
    pto.barrier #pto.pipe<PIPE_ALL>
    pto.vecscope {{
    {newline.join(self.body)}
    }}
    {newline.join(self.epilogue)}
    pto.barrier #pto.pipe<PIPE_ALL>
    pto.mte_ub_gm %ub, %gm, %row nburst(%rows, %row, %row) : !pto.ptr<ui8, ub>, !pto.ptr<ui8, gm>, i64, i64, i64, i64
    return
  }}
}}
"""

    def run(self, versions=BOTH_VERSIONS, flags=(), **options):
        assert self.expected
        for version in versions:
            image = np.frombuffer(self.image, np.uint8).copy()
            done = run(self.kernel(), image, flags=[f"--cann-output-version={version}", *flags], **options)
            for address, want, label, tolerance in self.expected:
                check(image[address : address + want.nbytes].view(want.dtype), want.ravel(), label, **tolerance)
        return done


def lanes_of(element):
    return 256 // TYPES[element].itemsize


def some_lanes(count):
    """A random mask with most lanes active."""
    return rng.random(count) < 0.8


def masked(active, values):
    """Inactive lanes become zero."""
    return np.where(active, values, np.zeros_like(values))


def padded(values, count):
    """Zeros follow, up to `count` lanes."""
    return np.concatenate([values, np.zeros(count - len(values), values.dtype)])
