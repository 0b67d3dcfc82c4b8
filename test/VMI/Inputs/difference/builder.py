"""Appends ops to a program, and lays out its memory."""

import random
from contextlib import contextmanager

import numpy as np
from elements import BF16, BF16_PAIR, Float, Integer
from ir import ONE, Block, Op, Value

UB_BYTES = 248 * 1024
MAX_BYTES = 128 * 1024


class TooLarge(Exception):
    pass


class Builder:
    def __init__(self, seed):
        self.random, self.arrays = random.Random(seed), np.random.default_rng(seed)
        self.block, self.count = Block(), 0
        # Offsets above 64 Ki elements need several gathers, so start anywhere.
        self.origin = 32 * self.random.randrange((UB_BYTES - MAX_BYTES) // 32 + 1)
        self.memory = bytearray()

    def chance(self, probability):
        return self.random.random() < probability

    def value(self, text, element=None, length=0):
        self.count += 1
        return Value(f"%v{self.count}", text, element, length)

    def like(self, value):
        return self.value(value.type, value.element, value.length)

    def vector(self, element, length):
        return self.value(f"!pto.vmi.vreg<{length}x{element.name}>", element, length)

    def mask(self, length):
        return self.value(f"!pto.vmi.mask<{length}xpred>", None, length)

    def emit(self, name, operands, *results, blocks=(), **attributes):
        """Operands and attributes that are None are left out."""
        attributes = {key: value for key, value in attributes.items() if value is not None}
        self.block.ops.append(Op(name, [x for x in operands if x], list(results), attributes, list(blocks)))
        return results[0] if results else None

    @contextmanager
    def inside(self, block):
        outer, self.block = self.block, block
        yield block
        self.block = outer

    def constant(self, number, type_name="index"):
        return self.emit("arith.constant", [], self.value(type_name), value=number, text=number)

    def index_op(self, name, a, b):
        return self.emit("arith." + name, [a, b], self.value("i1" if name == "cmpi" else "index"))

    def hidden(self, number):
        """An index that the compiler cannot know, though it may see how it is aligned."""
        if 0 <= number < 1 << 20 and self.chance(0.3):
            return self.computed(number)
        if self.chance(0.5):
            return self.index_op("muli", ONE, self.constant(number))
        return self.index_op("addi", ONE, self.constant(number - 1))

    def computed(self, number):
        """From operands that may be better aligned than the result, which tempts the proof of alignment."""
        shift = self.random.randrange(7)
        unit = 1 << shift
        other, spare = unit * self.random.randint(1, 4), self.random.choice([0, self.random.randrange(unit)])
        aligned, beyond = number // unit * unit, (number // unit + 1) * unit
        forms = {
            "addi": (aligned, number - aligned),
            "subi": (beyond, beyond - number),
            "ori": (aligned, number - aligned),
            "andi": (number | other, number | spare),
            "minsi": (beyond, number),
            "maxsi": (aligned, number),
            "remsi": (number + 3 * beyond, beyond),
            "divsi": (number * other + spare, other),
            "shrsi": (number * unit + spare, shift),
            **({"shli": (number >> shift, shift)} if aligned == number else {}),
        }
        name, (a, b) = self.random.choice(list(forms.items()))
        return self.index_op(name, self.hidden(a), self.integer(b))

    def integer(self, number, type_name="index"):
        if self.chance(0.7):
            return self.constant(number, type_name)
        hidden = self.hidden(number)
        return hidden if type_name == "index" else self.emit("arith.index_cast", [hidden], self.value(type_name))

    def scalar(self, element, bits=None):
        bits = int(self.data(element, 1)[0]) if bits is None else bits
        if isinstance(element, Integer):
            return self.integer(bits, f"i{element.bits}")
        return self.emit("arith.constant", [], self.value(element.name), value=bits, text=hex(bits))

    def splat(self, element, length, bits=None):
        return self.emit("vbrc", [self.scalar(element, bits)], self.vector(element, length))

    def data(self, element, count):
        if element == BF16_PAIR:
            return self.data(BF16, 2 * count).view(np.uint32)
        if isinstance(element, Float):
            return element.encode(self.arrays.normal(0, self.random.choice([1, 4, 100]), count), True)
        if self.chance(0.3):
            return self.arrays.integers(-5, 6, count).astype(element.raw)
        return self.arrays.integers(0, 1 << element.bits, count, element.raw)

    def allocate(self, data):
        """Places `data` at a multiple of 32 bytes, and gives that address."""
        address = self.origin + len(self.memory)
        self.memory += data.tobytes() + bytes(-data.nbytes % 32)
        if len(self.memory) > MAX_BYTES:
            raise TooLarge
        return address

    def pointer(self, element, address):
        result = self.value(f"!pto.ptr<{element.name}, ub>", element)
        return self.emit("castptr", [self.constant(address, "i64")], result)
