"""Writes random scopes of physical ops that have no race, and that lean toward what the optimiser looks for."""

import random
from contextlib import contextmanager

from runtest import TYPES
from scope import Value, mask_type, vreg

AREAS, AREA_BYTES = 4, 4096
ELEMENTS = ["f32", "f32", "si32", "ui32", "f16", "si16", "ui16", "ui8"]
PATTERNS = ["ALL"] * 6 + ["ALLF", "VL1", "VL3", "VL8", "VL16", "VL32", "H", "Q", "M3", "M4"]
WIDER = {"f16": "f32", "si16": "si32", "ui16": "ui32", "ui8": "ui16"}


def size(element):
    return TYPES[element].itemsize


def bits(element):
    return 8 * size(element)


class RandomScope:
    """Appends ops to `scope`. They touch only `areas`, and `three` is an index known only at run time."""

    def __init__(self, scope, seed, areas, three):
        self.scope, self.op, self.constant = scope, scope.op, scope.constant
        self.random, self.areas, self.three = random.Random(seed), areas, three
        self.pick, self.elements = self.random.choice, self.random.sample(ELEMENTS, self.random.randint(1, 3))
        self.vectors, self.masks, self.counters, self.places = [], [], [], []
        # The areas that were stored to since the last barrier, and those that the open loops load from.
        self.dirty, self.loaded = set(), set()
        self.steps(self.random.randint(5, 50))
        for value in self.vectors[-self.random.randint(1, 40) :: self.random.randint(1, 2)]:
            self.store(self.element_of(value), value)

    def chance(self, probability):
        return self.random.random() < probability

    def recent(self, values):
        return values[-1 - min(int(self.random.expovariate(0.4)), len(values) - 1)]

    def scalar_op(self, name, left, right):
        return self.scope.define(f"arith.{name} {left}, {right} : {left.type}", left.type)

    @staticmethod
    def element_of(vector):
        return vector.type.partition("x")[2][:-1]

    # Operands

    def scalar(self, element):
        if element[0] == "f":
            return self.constant(self.pick([0.0, -0.0, 1.0, 0.25, -3.5, 3.0, float("inf"), float("nan")]), element)
        if self.chance(0.2):
            return self.run_time_integer(f"i{bits(element)}")
        return self.constant(self.pick([0, 1, -1, 2, 7, 15, 100]), element)

    def run_time_integer(self, kind):
        index = self.pick([self.three, *(counter for counter, _ in self.counters)])
        return self.scope.define(f"arith.index_cast {index} : index to {kind}", kind)

    def cast(self, value, kind):
        name = "pbitcast" if "mask" in kind else "vbitcast"
        return value if value.type == kind else self.op(name, value, to=kind)

    def vector(self, element):
        if self.chance(0.15):
            scalar = self.scalar(element)
            if self.chance(0.5):
                return self.op("vbr", scalar, to=vreg(element))
            return self.op("vdup", scalar, self.mask(element), to=vreg(element))
        if not self.vectors or self.chance(0.15):
            return self.load(element)
        return self.cast(self.recent(self.vectors), vreg(element))

    def mask(self, element):
        kind = mask_type(256 // size(element))
        if self.masks and self.chance(0.45):
            return self.cast(self.recent(self.masks), kind)
        if self.chance(0.8):
            return self.op(f"pset_b{bits(element)}", "PAT_" + self.pick(PATTERNS), to=kind)
        count = self.run_time_integer("i32") if self.chance(0.4) else self.constant(self.random.randint(0, 140), "i32")
        self.masks.append(self.op(f"plt_b{bits(element)}", count, to=[kind, "i32"])[0])
        return self.masks[-1]

    # Memory

    def barrier(self, kind=None):
        kind = kind or self.pick(["VST_VLD", "VST_VLD", "VV_ALL"])
        self.scope.define(f'pto.mem_bar "{kind}"')
        if kind in ("VST_VLD", "VV_ALL"):
            self.dirty = set()

    def address(self, element, loads, past=0):
        """A pointer and an offset: often a place that was just used, or the register after it."""
        if past or (self.places and self.chance(0.5)):
            area, start, terms = self.places[-1] if past else self.recent(self.places)
            start += past
        else:
            area, start = self.random.randrange(AREAS), self.pick([0, 256, 512, 32 * self.random.randrange(24)])
            terms = [term for term in self.counters if self.chance(0.7)] + [(self.three, 32)] * self.chance(0.1)
        if not past:
            self.places.append((area, start, terms))
        if loads and area in self.dirty:
            self.barrier()
        (self.loaded if loads else self.dirty).add(area)
        pointer = self.op("castptr", self.areas[area], to=f"!pto.ptr<{element}, ub>")
        offset = self.constant(start // size(element))
        for counter, stride in terms:
            distance = self.scalar_op("muli", counter, self.constant(stride // size(element)))
            if self.chance(0.3):
                text = f"pto.addptr {pointer}, {distance} : {pointer.type} -> {pointer.type}"
                pointer = self.scope.define(text, pointer.type)
            else:
                offset = self.scalar_op("addi", distance, offset)
        return pointer, offset

    def load(self, element, past=0, dist=None):
        pointer, offset = self.address(element, True, past)
        unpacks = [f"UNPK_B{bits(element)}"] * (size(element) < 4)
        dist = dist or self.pick(["NORM"] * 5 + [f"BRC_B{bits(element)}", *unpacks])
        text = f'pto.vlds {pointer}[{offset}] {{dist = "{dist}"}} : {pointer.type} -> {vreg(element)}'
        return self.scope.define(text, vreg(element))

    def store(self, element, value=None, past=0, mask=None):
        value, width = value or self.vector(element), bits(element)
        dist = self.pick([f"NORM_B{width}"] * 5 + [f"1PT_B{width}"] + [f"PK_B{width}"] * (width > 8))
        mask = mask or self.mask(element)
        pointer, offset = self.address(element, False, past)
        types = f"{value.type}, {pointer.type}, {mask.type}"
        self.scope.define(f'pto.vsts {value}, {pointer}[{offset}], {mask} {{dist = "{dist}"}} : {types}')

    def every_lane(self, element):
        return self.op(f"pset_b{bits(element)}", "PAT_ALL", to=mask_type(256 // size(element)))

    def load_pair(self, element):
        kind = vreg(element)
        if self.chance(0.5):
            halves = self.load(element, dist="NORM"), self.load(element, self.pick([256, 256, 224]), "NORM")
            return self.op("vdintlv", *halves, to=[kind, kind])
        pointer, offset = self.address(element, True)
        text = f'pto.vldsx2 {pointer}[{offset}], "DINTLV_B{bits(element)}" : {pointer.type}, index -> {kind}, {kind}'
        return self.scope.define(text, kind, kind)

    def store_pair(self, element):
        low, high, mask = self.vector(element), self.vector(element), self.every_lane(element)
        if self.chance(0.5):
            low, high = self.op("vintlv", low, high, to=[low.type, low.type])
            self.store(element, low, mask=mask)
            self.store(element, high, 256, mask if self.chance(0.8) else None)
            return
        pointer, offset = self.address(element, False)
        types = f"{low.type}, {low.type}, {pointer.type}, index, {mask.type}"
        self.scope.define(f'pto.vstsx2 {low}, {high}, {pointer}[{offset}], "INTLV_B{bits(element)}", {mask} : {types}')

    def pointer(self, element, loads, aligned=True):
        pointer, offset = self.address(element, loads)
        offset = self.scalar_op("addi", offset, self.constant(0 if aligned else self.random.randrange(40)))
        return self.scope.define(f"pto.addptr {pointer}, {offset} : {pointer.type} -> {pointer.type}", pointer.type)

    def load_stream(self, element):
        pointer = self.pointer(element, True, aligned=False)
        return self.op("vldus", pointer, self.op("vldas", pointer, to="!pto.align"), to=[vreg(element), "!pto.align"])[
            0
        ]

    def store_stream(self, element):
        values = [self.vector(element) for _ in range(self.random.randint(1, 2))]
        pointer, state = (
            self.pointer(element, False, False),
            self.scope.define("pto.init_align : !pto.align", "!pto.align"),
        )
        for value in values:
            count = self.constant(self.random.randint(1, 256 // size(element)), "i32")
            state, pointer = self.op("vstus", state, count, value, pointer, to=[state.type, pointer.type])
        self.op("vstas", state, pointer, self.constant(0, "i32"), to=[])

    def blocks(self, element):
        value, mask = self.vector(element), self.mask(element)
        strides = self.constant(self.random.randint(1, 2), "i16"), self.constant(self.random.randint(0, 2), "i16")
        if self.chance(0.4):
            return self.op("vsstb", value, self.pointer(element, False), *strides, mask, to=[])
        pointer = self.pointer(element, True)
        return [self.op("vsldb", pointer, *strides, mask, to=value.type) for _ in range(self.random.randint(1, 2))]

    def indices(self, distinct):
        first = self.run_time_integer("i32") if self.chance(0.7) else self.constant(3, "i32")
        indices = self.op("vci" if distinct else self.pick(["vbr", "vci"]), first, to=vreg("ui32"))
        for name, number in ("vmuls", self.pick([1, 2])), ("vadds", 5):
            mask = self.every_lane("f32") if distinct else self.mask("f32")
            indices = self.op(name, indices, self.constant(number, "i32"), mask)
        return indices

    def gather(self, _):
        indices, mask = self.indices(False), self.mask("f32")
        if self.chance(0.3):
            low_bits = self.op("vbr", self.constant(127, "i32"), to=indices.type)
            indices = self.op("vand", self.vector("ui32"), low_bits, self.mask("f32"))
        pointer = self.pointer("f32", True)
        return [self.op("vgather2", pointer, indices, mask, to=vreg("f32")) for _ in range(self.random.randint(1, 2))]

    def scatter(self, _):
        value, indices, mask = self.vector("f32"), self.indices(True), self.mask("f32")
        self.op("vscatter", value, self.pointer("f32", False), indices, mask, to=[])

    # Arithmetic

    def binary(self, element, name=None, mask=None):
        names = ["vadd", "vsub", "vmax", "vmin", "vand", "vor", "vxor"] + ["vmul"] * (size(element) > 1)
        name = name or self.pick(names + (["vdiv"] if element[0] == "f" else ["vshl", "vshr"]))
        return self.op(name, self.vector(element), self.vector(element), mask or self.mask(element))

    def with_scalar(self, element):
        if element[0] != "f" and self.chance(0.3):
            name, scalar = self.pick(["vshls", "vshrs"]), self.constant(self.random.randrange(8), "i16")
        else:
            name, scalar = (
                self.pick(["vadds", "vmaxs", "vmins"] + ["vmuls"] * (size(element) > 1)),
                self.scalar(element),
            )
        return self.op(name, self.vector(element), scalar, self.mask(element))

    def chain(self, element):
        """Ops that feed only one another."""
        mask = self.mask(element)
        if element[0] == "f" and self.chance(0.4):
            return self.op("vexp", self.binary(element, "vsub", mask), self.pick([mask, self.mask(element)]))
        value, name = self.binary(element, mask=mask), self.pick(["vadd", "vadd", "vmax", "vmin", "vor", "vxor"])
        for _ in range(self.random.randint(1, 4)):
            value = self.op(name, *self.random.sample([value, self.vector(element)], 2), mask)
        return value

    def select(self, element):
        active = self.binary(element) if self.chance(0.4) else self.vector(element)
        return self.op("vsel", active, self.vector(element), self.mask(element))

    def ramp(self, element):
        order = f'{{order = "{self.pick(["ASC", "DESC"])}"}}'
        return self.op("vci", self.scalar(element), to=vreg(element), attributes=order) if element[0] != "f" else []

    def across_lanes(self, element):
        name = self.pick(["vdup"] + ["vcmax", "vcgmax"] * (size(element) > 1) + ["vcadd"] * (size(element) == 4))
        position = '{position = "HIGHEST"}' if name == "vdup" and self.chance(0.3) else ""
        return self.op(name, self.vector(element), self.mask(element), attributes=position)

    def shuffle(self, element):
        pair = self.vector(element), self.vector(element)
        for _ in range(self.random.randint(1, 2)):
            pair = self.op(self.pick(["vintlv", "vdintlv"]), *pair, to=[vreg(element)] * 2)
        return pair

    def resize(self, _):
        narrow = self.pick(list(WIDER))
        wide, part = WIDER[narrow], self.pick(["EVEN", "ODD"])
        if narrow[0] == "u" and self.chance(0.4):
            packed = self.op("vpack", self.vector(wide), self.pick(["LOWER", "LOWER", "HIGHER"]), to=vreg(narrow))
            return self.store(narrow, packed)
        if narrow[0] == "u" and self.chance(0.5):
            half = self.constant(self.pick([0, 0, 1]))
            text = f"pto.vzunpack {self.load(narrow)}, {half} : {vreg(narrow)} -> {vreg(wide)}"
            return self.scope.define(text, vreg(wide))
        if self.chance(0.5):
            return self.op(
                "vcvt", self.vector(narrow), self.mask(narrow), to=vreg(wide), attributes=f'{{part = "{part}"}}'
            )
        attributes = f'{{part = "{part}", sat = "SAT"' + (', rnd = "R"}' if wide == "f32" else "}")
        return self.op("vcvt", self.vector(wide), self.mask(wide), to=vreg(narrow), attributes=attributes)

    def compare(self, element):
        mode, seed = self.pick(["eq", "ne", "lt", "le", "gt", "ge"]), self.mask(element)
        self.masks.append(self.op("vcmp", self.vector(element), self.vector(element), seed, mode, to=seed.type))

    def mask_logic(self, element):
        name = self.pick(["pand", "pand", "por", "pxor", "psel", "pnot"])
        self.masks.append(self.op(name, *(self.mask(element) for _ in range(2 if name == "pnot" else 3))))

    # Control flow

    @contextmanager
    def region(self, header, types):
        """Yields the op's results. What the body defines ends with it, and the body may not run."""
        saved = self.vectors[:], self.masks[:], self.counters[:], self.places[:]
        dirty = set(self.dirty)
        yield self.scope.define(header + " {", *types)
        self.scope.define("}")
        self.vectors, self.masks, self.counters, self.places = saved
        self.dirty |= dirty

    def argument(self, kind):
        self.scope.names += 1
        return Value(f"%a{self.scope.names}", kind)

    def loop(self, element, bounds=None, slow=False):
        trips = self.pick([0, 2, 3, 4, 9, 13])
        bounds = bounds or (
            self.constant(self.pick([0, 0, 1])),
            self.three if self.chance(0.2) else self.constant(trips),
            self.constant(self.pick([1, 1, 2])),
        )
        lanes = 256 // size(element)
        initial = [self.vector(element), self.constant(self.pick([trips * lanes, trips * lanes - 1, 70]), "i32")]
        initial.append(self.constant(self.pick([0, 5])))
        counter, carried = self.argument("index"), [self.argument(value.type) for value in initial]
        hint = self.pick([""] * 6 + ['{pto.unroll = "full"}', "{pto.unroll_factor = 3 : i32}"])
        arguments = ", ".join(f"{name} = {value}" for name, value in zip(carried, initial, strict=True))
        types = f"{vreg(element)}, i32, index"
        header = f"scf.for {counter} = {bounds[0]} to {bounds[1]} step {bounds[2]} iter_args({arguments}) -> ({types})"
        loaded, self.loaded = self.loaded, set()
        with self.region(header, [value.type for value in initial]) as (result, left, _):
            self.counters.append((self.pick([counter, counter, carried[2]]), self.pick([32, 64])))
            mask, rest = self.op(f"plt_b{bits(element)}", carried[1], to=[mask_type(lanes), "i32"])
            self.vectors.append(carried[0])
            self.masks.append(mask)
            self.steps(self.random.randint(0, 2) if slow else self.random.randint(1, 8))
            last = self.vector(element)
            if slow:
                last = self.op("vadd", last, carried[0], mask)
                for _ in range(6):
                    last = self.op("vadds", last, self.scalar(element), mask)
            if self.dirty & self.loaded:
                self.barrier()
            rest = rest if self.chance(0.8) else self.scalar_op("subi", carried[1], self.constant(100, "i32"))
            place = self.scalar_op("addi", carried[2], self.constant(1))
            self.scope.define(f"scf.yield {last}, {rest}, {place} : {types}")
        self.scope.body[-1] += " " + hint
        self.loaded |= loaded
        return [self.op("vbr", left, to=vreg("si32")), result]

    def slow_loops(self, element):
        """Loops that wait on themselves: two in a row, or one inside another."""
        bounds = [self.constant(value) for value in (0, self.pick([9, 11]), 1)]
        if self.counters or self.chance(0.5):
            results = self.loop(element, bounds, slow=True)
            self.vectors += results * self.chance(0.5)
            self.steps(self.random.randint(0, 2))
            return self.loop(element, bounds, slow=True)
        counter, end = self.argument("index"), self.pick([self.three, self.constant(4), self.constant(5)])
        self.loaded = set()
        with self.region(f"scf.for {counter} = {bounds[0]} to {end} step {bounds[2]}", []):
            self.counters.append((counter, 256))
            self.store(element, self.loop(element, bounds, slow=True)[1])
            if self.dirty & self.loaded:
                self.barrier()
        return None

    def branch(self, _):
        index = self.pick([self.three, *(counter for counter, _ in self.counters)])
        test = self.scope.define(f"arith.cmpi slt, {index}, {self.constant(self.pick([2, 5]))} : index", "i1")
        with self.region(f"scf.if {test}", []):
            self.steps(self.random.randint(1, 4))
            self.store(self.pick(self.elements))

    def steps(self, count):
        memory = [self.load, self.store] * 3 + [self.load_pair, self.store_pair, self.blocks, self.gather, self.scatter]
        memory += [self.load_stream, self.store_stream, lambda _: self.barrier(self.pick([None, "VLD_VST", "VST_VST"]))]
        arithmetic = [self.binary] * 5 + [self.with_scalar, self.chain, self.select, self.compare] * 2
        arithmetic += [self.ramp, self.across_lanes, self.across_lanes, self.shuffle, self.resize, self.mask_logic]
        flow = [self.loop, self.slow_loops, self.branch] if len(self.counters) < 2 else []
        for _ in range(count):
            made = self.pick(memory + arithmetic + flow)(self.pick(self.elements)) or []
            self.vectors += [made] if isinstance(made, Value) else made
