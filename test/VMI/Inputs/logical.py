"""A `Scope` that also writes VMI ops."""

import numpy as np
from scope import ELEMENTS, Scope


def vector(length, element):
    return f"!pto.vmi.vreg<{length}x{element}>"


def mask(length):
    return f"!pto.vmi.mask<{length}xpred>"


class LogicalScope(Scope):
    def vmi(self, name, *operands, **options):
        return self.op("vmi." + name, *operands, **options)

    def first(self, count, length):
        return self.vmi("create_mask", self.constant(count), to=mask(length))

    def vload(self, pointer, offset, kind):
        return self.define(f"pto.vmi.vload {pointer}[{self.constant(offset)}] : {pointer.type} -> {kind}", kind)

    def vstore(self, value, pointer, offset=0):
        self.define(f"pto.vmi.vstore {value}, {pointer}[{self.constant(offset)}] : {value.type}, {pointer.type}")

    def input(self, array, element=None):
        element = element or ELEMENTS[array.dtype]
        return self.vload(self.memory(array, element), 0, vector(len(array), element))

    def output(self, value, want, label, element=None, **tolerance):
        pointer = self.memory(np.full(want.nbytes, 0xA5, np.uint8), element or ELEMENTS[want.dtype])
        self.vstore(value, pointer)
        self.expect_memory(pointer, want, label, **tolerance)

    def output_mask(self, value, want, label):
        one, zero = (self.vmi("vbrc", self.constant(bit, "i8"), to=vector(len(want), "ui8")) for bit in (1, 0))
        self.output(self.vmi("vsel", value, one, zero, to=one.type), want.astype(np.uint8), label)

    def check(self):
        return self.run(versions=["9.0.0"], flags=["--model-faults"])
