"""Random valid programs over all of VMI. Loads and stores have memory of their own, except in `revisit`."""

import numpy as np
from builder import Builder
from elements import BF16_PAIR, EVERY, F32, FLOATS, FP4_PAIR, FP8, INTEGERS, NUMBERS, Integer, integer
from ir import Block, Output, Program

MAX_LENGTH = 4096
MAX_TRIPS = 9
SIGNED = [element for element in INTEGERS if element.signed] + FLOATS
WORDS = [element for element in INTEGERS if element.bits == 32]
# The operands of each op, as "v" for a vector and "s" for a scalar, and its elements.
LANEWISE = {
    **dict.fromkeys(["vadd", "vsub", "vmul", "vmax", "vmin"], ("vv", NUMBERS)),
    **dict.fromkeys(["vadds", "vmuls", "vmaxs", "vmins"], ("vs", NUMBERS)),
    **dict.fromkeys(["vand", "vor", "vxor"], ("vv", INTEGERS)),
    **dict.fromkeys(["vabs", "vrelu"], ("v", SIGNED)),
    "vneg": ("v", NUMBERS),
    "vnot": ("v", INTEGERS),
    "vlrelu": ("vs", FLOATS),
    "vprelu": ("vv", FLOATS),
    "vmula": ("vvv", NUMBERS),
    "vaxpy": ("vvs", FLOATS),
}


def divisors(number):
    return [n for n in range(1, number + 1) if number % n == 0]


class Generator(Builder):
    def __init__(self, seed):
        super().__init__(seed)
        self.choice = self.random.choice
        self.live, self.counters, self.outputs, self.depth = [], [], [], 0
        self.length = self.any_length()
        self.shared = 0, 0

    def any_length(self):
        kind = self.random.random()
        if kind < 0.5:
            return self.choice([1, 2, 4, 8, 16, 32, 64, 64, 128, 128, 256, 256, 256, 512])
        if kind < 0.75:
            return self.choice([3, 5, 6, 12]) * self.choice([1, 2, 8, 16, 32, 64])
        if kind < 0.98:
            return self.random.randint(1, 400)
        return self.choice([1024, 2048, MAX_LENGTH, self.random.randint(400, MAX_LENGTH)])

    def program(self):
        self.steps(self.random.randint(3, 9))
        if not self.outputs:
            self.store(self.operand())
        return Program(self.block, self.origin, np.frombuffer(self.memory, np.uint8), self.outputs)

    def steps(self, count, yielded=()):
        """Adds ops to the block, makes it yield values like `yielded`, and stores whatever nothing has read."""
        visible = len(self.live)
        kinds, weights = zip(*STEPS.items(), strict=True)
        for step in self.random.choices(kinds, weights, k=count):
            self.live += step(self)
        self.block.yields = [
            self.operand([x.element], x.length) if x.element else self.any_mask(x.length) for x in yielded
        ]
        used = {value for op in self.block.ops for value in op.operands}.union(self.block.yields)
        for value in self.live[visible:]:
            if value not in used:
                self.store(value)
        del self.live[visible:]

    # Operands.

    def recent(self, values):
        return values[-1 - min(int(self.random.expovariate(0.7)), len(values) - 1)]

    def operand(self, elements=EVERY, length=None):
        fitting = [x for x in self.live if x.element in elements and length in (None, x.length)]
        if fitting and self.chance(0.85):
            return self.recent(fitting)
        element, length = self.choice(elements), length or self.length
        others = [x for x in self.live if x.element in NUMBERS and x.length == length]
        if element not in NUMBERS or self.chance(0.5):
            return self.load(element, length)[0]
        if others and self.chance(0.5):
            return self.convert(self.recent(others), element)
        if self.chance(0.5):
            return self.splat(element, length)
        attributes = {"order": self.choice(["ASC", "DESC", None]), "group": self.choice([None, self.groups(length)])}
        return self.emit("vci", [self.scalar(element)], self.vector(element, length), **attributes)

    def partner(self, value):
        return self.operand([value.element], value.length)

    def groups(self, length):
        return self.choice(divisors(length)[: self.choice([4, 99])])

    def any_mask(self, length):
        fitting = [x for x in self.live if not x.element and x.length == length]
        if fitting and self.chance(0.7):
            return self.recent(fitting)
        kind, result = self.random.random(), self.mask(length)
        if kind < 0.3:
            return self.emit("create_mask", [self.constant(length)], result)
        if kind < 0.34:
            return self.emit(
                "plt", [self.integer(self.random.randint(0, length + 2), "i32")], result, self.value("i32")
            )
        if kind < 0.55:
            return self.emit("create_mask", [self.integer(self.random.randint(-2, length + 2))], result)
        if kind < 0.75:
            groups = self.groups(length)
            count = self.integer(self.random.randint(-1, length // groups + 1))
            return self.emit("create_group_mask", [count], result, num_groups=groups, group_size=length // groups)
        if kind < 0.8:
            return self.emit("constant_mask", [], result, value=self.arrays.random(length) < self.random.random())
        return self.compare(length)[0]

    def maybe_mask(self, length):
        return self.any_mask(length) if self.chance(0.4) else None

    def with_bits(self, name, value, bits):
        return self.emit(name, [value, self.splat(value.element, value.length, bits)], self.like(value))

    def cast(self, value, element):
        length = value.length * value.element.bits // element.bits
        return self.emit("vinterpret_cast", [value], self.vector(element, length))

    def convert(self, value, element, **attributes):
        return self.emit("vcvt", [value], self.vector(element, value.length), **attributes)

    def loaded(self, element, data):
        pointer = self.pointer(element, self.allocate(data.astype(element.raw)))
        return self.emit("vload", [pointer, self.constant(0)], self.vector(element, len(data)))

    # Memory.

    def place(self, element, extent, shared):
        """A pointer and an offset, aligned or not, that may move with a loop. Gives also the bytes set aside.

        A negative `extent` is needed on both sides of the offset.
        """
        unit = 32 // element.size if self.chance(0.6) else 1
        skip, offset, step = (unit * self.choice([0, 0, 1, 3, 8]) for _ in range(3))
        offset += -(extent // unit) * unit if extent < 0 else 0
        count, (start, end) = skip + offset + step * MAX_TRIPS + abs(extent), self.shared
        if not shared or start + count * element.size > end:
            start = self.allocate(self.data(element, count + 2048 // element.size * shared))
            end = self.origin + len(self.memory)
        if shared:
            self.shared = start, end
        pointer, offset = self.pointer(element, start), self.integer(offset)
        if skip:
            pointer = self.emit("addptr", [pointer, self.integer(skip)], self.like(pointer))
        if self.counters and step:
            offset = self.index_op(
                "addi", offset, self.index_op("muli", self.choice(self.counters), self.constant(step))
            )
        return pointer, offset, (start, end)

    def stride(self, number):
        """Sometimes the compiler can tell that it is not negative, without knowing it."""
        stride = self.integer(number)
        return self.index_op("maxsi", stride, self.constant(0)) if number >= 0 and self.chance(0.5) else stride

    def addressing(self, element, length, overlap):
        """Strides, attributes, and how many elements they span."""
        kind, per_block = self.random.random(), 32 // element.size
        if kind < 0.25:
            groups = self.groups(length)
            size = length // groups
            padded = -(-size // per_block) * per_block
            strides = [size, size + 1, padded, padded + per_block, *([0, 1, size // 2] if overlap else [])]
            stride = self.choice(strides if groups <= 256 else strides[:2])
            sign = -1 if self.chance(0.2) else 1
            return [self.stride(sign * stride)], {"group": groups}, sign * (stride * (groups - 1) + size)
        if kind < 0.35:
            strides = [self.random.randint(0 if overlap else 1, 3), *self.choice([[], [0], [2]])]
            return [self.integer(stride, "i16") for stride in strides], {}, 3 * length + 3 * per_block
        return [], {}, length

    def load(self, element=None, length=None, shared=False):
        element, length = element or self.choice(EVERY + NUMBERS), length or self.length
        strides, attributes, extent = self.addressing(element, length, overlap=True)
        stored, results = element, [self.vector(element, length)]
        narrower = [x for x in NUMBERS + FP8 if type(x) is type(element) and 2 * x.bits == element.bits]
        if ("group" in attributes or not strides) and self.chance(0.15):
            attributes["dist_mode"] = "brc"
        elif not strides and self.chance(0.12):
            attributes["dist_mode"], extent, results = "dintlv", 2 * length, [*results, self.like(results[0])]
        elif not strides and narrower and self.chance(0.1):
            attributes["dist_mode"], stored = "unpack", self.choice(narrower)
        pointer, offset, _ = self.place(stored, extent, shared)
        self.emit("vload", [pointer, offset, *strides], *results, **attributes)
        return results

    def store(self, value, approximate=False, shared=False):
        if not value.element:
            element = self.choice(INTEGERS)
            choices = [self.splat(element, value.length, bits) for bits in (1, 2)]
            value = self.emit("vsel", [value, *choices], self.like(choices[0]))
        element, values = value.element, [value]
        strides, attributes, extent = self.addressing(element, value.length, overlap=False)
        if not strides and self.chance(0.12):
            attributes["dist_mode"], extent, values = "dintlv", 2 * extent, [value, self.partner(value)]
        if "group" in attributes and element in INTEGERS and self.chance(0.2):
            element = self.choice([element, *(x for x in INTEGERS if x.bits < element.bits)])
        mask = self.maybe_mask(value.length)
        pointer, offset, span = self.place(element, extent, shared)
        self.outputs.append(Output(*span, element, approximate, pointer))
        self.emit("vstore", [*values, pointer, offset, *strides, mask], **attributes)

    def revisit(self):
        """Stores and loads that overlap each other, those of other steps, and those of other iterations."""
        x, results = self.operand(), []
        for _ in range(self.random.randint(2, 4)):
            if self.chance(0.5):
                self.store(self.partner(x), shared=True)
                continue
            self.emit("mem_bar", [], kind=self.choice(["VST_VLD", "VST_VLD", "VV_ALL"]))
            # Any bytes are an integer, but they might not be a number as a float.
            element = integer(self.choice(["i", "si"]), x.element.bits) if self.chance(0.7) else self.choice(INTEGERS)
            results += self.load(element, x.length, shared=True)
        return results

    def indexed(self, element, positions, scale=1):
        """A pointer and offsets, in units of 1 / `scale` elements, to fresh memory."""
        start = self.allocate(self.data(element, int(positions.max()) + 32))
        end, wide = self.origin + len(self.memory), self.chance(0.6)
        base = 0 if wide and self.chance(0.5) else start
        offsets = (positions + (start - base) // element.size) * scale
        index = integer(self.choice(["i", "ui"]), 32 if wide else 16)
        return self.pointer(element, base), self.loaded(index, offsets), (start, end)

    def gather(self):
        element, length = self.choice(EVERY), self.length
        name, run = self.choice(["vgather", "vgather", "vgatherb"]), 1
        if name == "vgatherb" and length * element.size % 32 == 0 and self.chance(0.5):
            run = 32 // element.size
        positions = self.arrays.integers(0, 40, length // run) * run
        pointer, offsets, _ = self.indexed(element, positions, element.size if name == "vgatherb" else 1)
        return [self.emit(name, [pointer, offsets, self.any_mask(length)], self.vector(element, length))]

    def scatter(self):
        value = self.operand()
        pointer, offsets, span = self.indexed(value.element, self.arrays.permutation(value.length + 9)[: value.length])
        self.outputs.append(Output(*span, value.element, False, pointer))
        self.emit("vscatter", [value, pointer, offsets, self.any_mask(value.length)])
        return []

    # Arithmetic.

    def lanewise(self):
        name, (kinds, elements) = self.choice(list(LANEWISE.items()))
        x = self.operand(elements)
        rest = [self.partner(x) if kind == "v" else self.scalar(x.element) for kind in kinds[1:]]
        return [self.emit(name, [x, *rest, self.maybe_mask(x.length)], self.like(x))]

    def shift(self):
        x, name = self.operand(INTEGERS), self.choice(["vshl", "vshr"])
        count = self.random.randrange(x.element.bits)
        if self.chance(0.3):
            name, counts = name + "s", self.integer(count, "i16")
        elif self.chance(0.4):
            counts = self.splat(x.element, x.length, count)
        else:
            counts = self.with_bits("vand", self.partner(x), x.element.bits - 1)
        return [self.emit(name, [x, counts, self.maybe_mask(x.length)], self.like(x))]

    def divide(self):
        x = self.operand(NUMBERS)
        divisor = self.with_bits("vor", self.partner(x), 1) if x.element in INTEGERS else self.positive(self.partner(x))
        return [self.emit("vdiv", [x, divisor, self.maybe_mask(x.length)], self.like(x))]

    def positive(self, x):
        """`x` brought between 0.25 and 8."""
        x = self.emit("vabs", [x], self.like(x))
        return self.with_bits("vmin", self.with_bits("vmax", x, int(x.element.encode(0.25))), int(x.element.encode(8)))

    def transcendental(self):
        name, x = self.choice(["vexp", "vln", "vsqrt", "vexpdif"]), self.positive(self.operand(FLOATS))
        others = [self.positive(self.partner(x))] if name == "vexpdif" else []
        result = self.vector(F32 if others else x.element, x.length)
        self.store(self.emit(name, [x, *others, self.maybe_mask(x.length)], result), approximate=True)
        return []

    def wide_arithmetic(self):
        name, x = self.choice(["vmull", "vaddc", "vaddcs"]), self.operand(WORDS)
        masks = [self.any_mask(x.length) for _ in range(2 if name == "vaddcs" else 1)]
        results = [self.like(x), self.like(x) if name == "vmull" else self.mask(x.length)]
        self.emit(name, [x, self.partner(x), *masks], *results)
        return results

    def compare(self, length=None):
        x = self.operand(NUMBERS, length)
        name, other = ("vcmps", self.scalar(x.element)) if self.chance(0.3) else ("vcmp", self.partner(x))
        mode = self.choice(["", "o"] if x.element in FLOATS else [""]) + self.choice(
            ["eq", "ne", "lt", "le", "gt", "ge"]
        )
        return [self.emit(name, [x, other, self.any_mask(x.length)], self.mask(x.length), cmp=mode)]

    def mask_logic(self):
        name, length = self.choice(["vand", "vor", "vxor", "vnot"]), self.operand().length
        return [self.emit(name, [self.any_mask(length) for _ in range(1 if name == "vnot" else 2)], self.mask(length))]

    def select(self):
        x = self.operand()
        name, chooser = ("vsel", self.any_mask(x.length)) if self.chance(0.85) else ("arith.select", self.condition())
        return [self.emit(name, [chooser, x, self.partner(x)], self.like(x))]

    def change_type(self):
        x, rounding = self.operand([*NUMBERS, *FP8, FP4_PAIR, BF16_PAIR]), self.choice([None, None, *"RAFCZH"])
        if x.element in (FP4_PAIR, BF16_PAIR):
            return [self.convert(x, BF16_PAIR if x.element == FP4_PAIR else FP4_PAIR, rounding=rounding)]
        element = self.choice([other for other in NUMBERS + FLOATS + FP8 if other != x.element])
        wraps = element in FLOATS or (element in INTEGERS and x.element in INTEGERS) or self.chance(0.1)
        return [
            self.convert(
                x, element, rounding=rounding, saturate=self.choice([None, "SAT", "NOSAT" if wraps else "SAT"])
            )
        ]

    def reinterpret(self):
        x = self.operand()
        size = x.length * x.element.size
        element = self.choice([e for e in INTEGERS if size % e.size == 0 and size // e.size <= MAX_LENGTH])
        x, element = self.cast(x, element), self.choice([e for e in [*NUMBERS, *FP8] if e.bits == element.bits])
        if not isinstance(element, Integer):
            # Without the top bit of its exponent, a float is small and no NaN.
            x = self.cast(self.with_bits("vand", x, (1 << element.bits) - 1 - (1 << (element.bits - 2))), element)
        return [x]

    # Across lanes.

    def reduce(self):
        name, x = self.choice(["vcadd", "vcmax", "vcmin"]), self.operand(NUMBERS)
        reassociates = name == "vcadd" and x.element in FLOATS
        if reassociates:
            # Sums of 0 and 1 are exact in any order, and f16 counts to 2,048.
            ones = self.with_bits("vand", self.operand(INTEGERS, x.length), 1)
            x = self.convert(ones, x.element if x.length <= 2048 else F32)
        mask = self.any_mask(x.length)
        if self.chance(0.1):
            x = self.emit(
                "vsel",
                [mask, x, self.splat(x.element, x.length, self.choice([0, 0, 0 if reassociates else 1]))],
                self.like(x),
            )
        elif self.chance(0.1):
            x = self.emit("vmax", [x, x, mask], self.like(x))
        groups = self.groups(x.length)
        attributes = {"group": groups if groups > 1 else None, "reassoc": reassociates or None}
        result = self.emit(name, [x, mask], self.vector(x.element, groups), **attributes)
        return [result, *self.broadcast(result, x.length)] if self.chance(0.4) else [result]

    def broadcast(self, x=None, length=None):
        x = x or self.operand(length=self.choice([None, self.groups(self.length)]))
        if not length:
            fits = self.length % x.length == 0 and self.chance(0.7)
            length = self.length if fits else x.length * self.random.randint(1, min(8, MAX_LENGTH // x.length))
        return [self.emit("vbrc", [x], self.vector(x.element, length), group=x.length)]

    def broadcast_loaded(self):
        """The scales of block-quantised data."""
        x = self.load(length=self.choice([4, 8, 8, 16]))[0]
        return self.broadcast(x, x.length * self.choice([8, 16, 32, 64, 128]))

    def select_lanes(self):
        x = self.operand()
        index = integer(self.choice(["i", "ui"]), x.element.bits)
        indices = self.operand([index], x.length)
        limit = self.scalar(index, min(x.length, 1 << index.bits) - 1)
        indices = self.with_bits("vand", indices, min(1 << x.length.bit_length(), 1 << index.bits) - 1)
        return [self.emit("vselr", [x, self.emit("vmins", [indices, limit], self.like(indices))], self.like(x))]

    def interleave(self):
        x = self.operand()
        results = [self.like(x), self.like(x)]
        self.emit(self.choice(["vintlv", "vdintlv"]), [x, self.partner(x), self.any_mask(x.length)], *results)
        return results

    def histogram(self):
        samples = self.operand([integer("ui", 8), integer("i", 8)])
        acc = self.operand([integer("ui", 16), integer("i", 16)], self.choice([128, 256, 256, 100]))
        return [
            self.emit(self.choice(["vdhist", "vchist"]), [acc, samples, self.any_mask(samples.length)], self.like(acc))
        ]

    # Control flow.

    def condition(self):
        return self.index_op("cmpi", self.choice([*self.counters, self.hidden(1)]), self.constant(self.choice([1, 2])))

    def nested(self, carried, counter=None):
        block = Block([counter, *map(self.like, carried)] if counter else [])
        outer = self.live, self.counters
        self.live, self.counters = self.live + block.arguments[1:], self.counters + block.arguments[:1]
        self.depth += 1
        with self.inside(block):
            self.steps(self.random.randint(1, 3), carried)
        self.depth -= 1
        self.live, self.counters = outer
        return block

    def control_flow(self):
        if self.depth == 2:
            return []
        carried = [self.operand() for _ in range(self.choice([1, 1, 2]))]
        carried += [self.any_mask(carried[0].length)] if self.chance(0.3) else []
        name, results = self.choice(["for", "for", "while", "if", "call"]), [self.like(x) for x in carried]
        if name in ("if", "call"):
            self.emit(name, [self.condition()], *results, blocks=[self.nested(carried), self.nested(carried)])
            return results
        begin, step = self.choice([(0, 1), (0, 1), (0, 1), (1, 1), (0, 2), (1, 2), (0, 4), (2, 4)])
        end = min(begin + step * self.choice([0, 1, 2, 2, 3, 4, MAX_TRIPS]), MAX_TRIPS)
        begin, end, step = map(self.integer, (begin, end, step))
        body = self.nested(carried, self.value("index"))
        if name == "for":
            self.emit(name, [begin, end, step, *carried], *results, blocks=[body])
            return results
        with self.inside(body):
            body.yields.insert(0, self.index_op("addi", body.arguments[0], step))
        with self.inside(Block([self.like(x) for x in body.arguments])) as test:
            test.yields = [self.index_op("cmpi", test.arguments[0], end), *test.arguments]
        self.emit(name, [begin, *carried], self.value("index"), *results, blocks=[test, body])
        return results


STEPS = {
    Generator.load: 4,
    Generator.revisit: 5,
    Generator.lanewise: 14,
    Generator.shift: 2,
    Generator.divide: 2,
    Generator.transcendental: 1,
    Generator.wide_arithmetic: 1,
    Generator.compare: 4,
    Generator.mask_logic: 2,
    Generator.select: 4,
    Generator.change_type: 12,
    Generator.reinterpret: 4,
    Generator.reduce: 8,
    Generator.broadcast: 4,
    Generator.broadcast_loaded: 1,
    Generator.select_lanes: 1,
    Generator.interleave: 3,
    Generator.histogram: 1,
    Generator.gather: 2,
    Generator.scatter: 1,
    Generator.control_flow: 5,
}
