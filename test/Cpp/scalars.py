# RUN: %python %s
"""Random scalar programs give the same bits in C++ as in pto-sim, and do nothing undefined. Takes [COUNT]."""

import random
import sys

import numpy as np
from hostcpp import call, cpp_of, load
from runtest import check, rng, run

WIDTHS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64}
INTEGERS, SIZED = list(WIDTHS), list(WIDTHS)[:-1]
FLOATS = {"f16": "i16", "f32": "i32"}
PLAIN = ["addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "minsi", "maxui", "minui"]
DIVISIONS = ["divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi"]
REAL = ["addf", "subf", "mulf", "divf", "maximumf", "minimumf", "maxnumf", "minnumf"]
INTEGER_TESTS = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
FLOAT_TESTS = ["oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno"]
FORMS = [*["plain"] * 3, "divide", "shift", "compare", "select", "real", "truncate", "pair", "loop"]
INPUTS, STEPS, POINTER = 8, 60, "!pto.ptr<i64, gm>"


class Program:
    """Numbered values have no name, so the back end nests their expressions."""

    def __init__(self, seed):
        self.random, self.lines, self.values, self.count, self.outputs = random.Random(seed), [], [], 0, 0
        for number in range(INPUTS):
            self.define(f"pto.load %in[{self.constant(number, 'index')}] : {POINTER} -> i64", "i64")
        for _ in range(STEPS):
            self.statement()
            if self.random.random() < 0.4:
                self.store(*self.values[-1])

    def fresh(self):
        self.count += 1
        return f"%{self.count}" if self.random.random() < 0.8 else f"%int{self.count}"

    def define(self, text, kind):
        self.values.append((self.fresh(), kind))
        self.lines.append(f"{self.values[-1][0]} = {text}")
        return self.values[-1][0]

    def constant(self, number, kind):
        return self.define(f"arith.constant {number} : {kind}", kind)

    def convert(self, value, kind, to):
        if kind == to:
            return value
        if kind in FLOATS and to in FLOATS:
            return self.define(f"arith.{'extf' if to == 'f32' else 'truncf'} {value} : {kind} to {to}", to)
        if kind in FLOATS:
            # Which NaN comes out is left open.
            known = self.define(f"arith.cmpf ord, {value}, {value} : {kind}", "i1")
            value = self.define(f"arith.select {known}, {value}, {self.constant(1.5, kind)} : {kind}", kind)
            bits = FLOATS[kind]
            return self.convert(self.define(f"arith.bitcast {value} : {kind} to {bits}", bits), bits, to)
        if to in FLOATS:
            name, bits = self.random.choice(["sitofp", "uitofp", "bitcast"]), FLOATS[to]
            return self.define(f"arith.{name} {self.convert(value, kind, bits)} : {bits} to {to}", to)
        if "index" in (kind, to):
            name = self.random.choice(["index_cast", "index_castui"])
        else:
            name = "trunci" if WIDTHS[to] < WIDTHS[kind] else self.random.choice(["extsi", "extui"])
        return self.define(f"arith.{name} {value} : {kind} to {to}", to)

    def pick(self, kind):
        if self.random.random() < 0.2 and kind != "i1":
            top = 1 << WIDTHS.get(kind, 1) - 1
            choices = [0.0, -0.0, 0.1, -2.5, 1e4] if kind in FLOATS else [0, 1, -1, 7, -100, top - 1, -top]
            return self.constant(self.random.choice(choices), kind)
        return self.convert(*self.random.choice(self.random.choice([self.values, self.values[-3:]])), kind)

    def binary(self, name, left, right, kind):
        return self.define(f"arith.{name} {left}, {right} : {kind}", kind)

    def statement(self):
        choose = self.random.choice
        kind, wide, real = choose(INTEGERS), choose(INTEGERS[1:]), choose(list(FLOATS))
        form = choose(FORMS)
        if form == "plain":
            self.binary(choose(PLAIN), self.pick(kind), self.pick(kind), kind)
        elif form == "divide":
            # The divisor is neither 0 nor -1.
            even = self.binary("andi", self.pick(wide), self.constant(-2, wide), wide)
            divisor = self.binary("ori", even, self.constant(2, wide), wide)
            self.binary(choose(DIVISIONS), self.pick(wide), divisor, wide)
        elif form == "shift":
            count = self.binary("andi", self.pick(wide), self.constant(WIDTHS[wide] - 1, wide), wide)
            self.binary(choose(["shli", "shrsi", "shrui"]), self.pick(wide), count, wide)
        elif form == "compare":
            name, tests, kind = choose([("cmpi", INTEGER_TESTS, kind), ("cmpf", FLOAT_TESTS, real)])
            self.define(f"arith.{name} {choose(tests)}, {self.pick(kind)}, {self.pick(kind)} : {kind}", "i1")
        elif form == "select":
            self.define(f"arith.select {self.pick('i1')}, {self.pick(kind)}, {self.pick(kind)} : {kind}", kind)
        elif form == "real":
            self.binary(choose(REAL), self.pick(real), self.pick(real), real)
        elif form == "truncate":
            positive = self.binary("maxnumf", self.pick(real), self.constant(0.0, real), real)
            small = self.binary("minnumf", positive, self.constant(100.5, real), real)
            kind = choose(SIZED[1:])
            self.define(f"arith.{choose(['fptosi', 'fptoui'])} {small} : {real} to {kind}", kind)
        elif form == "pair":
            kind, name = choose(SIZED[1:]), choose(["mulsi_extended", "mului_extended", "addui_extended"])
            second = "i1" if name == "addui_extended" else kind
            text = f"arith.{name} {self.pick(kind)}, {self.pick(kind)} : {kind}{', i1' * (second == 'i1')}"
            self.values += [(self.fresh(), kind), (self.fresh(), second)]
            self.lines.append(f"{self.values[-2][0]}, {self.values[-1][0]} = {text}")
        else:
            self.loop(wide)

    def loop(self, kind):
        """The two carried values change places, so they must be assigned at once."""
        starts, bounds = [self.pick(kind), self.pick(kind)], [self.constant(each, "index") for each in (0, 3, 1)]
        outside, (i, a, b, first, second) = list(self.values), (self.fresh() for _ in range(5))
        head = "scf.for {} = {} to {} step {}".format(i, *bounds)
        self.lines.append(f"{first}, {second} = {head} iter_args({a} = {starts[0]}, {b} = {starts[1]})")
        self.lines.append(f"-> ({kind}, {kind}) {{")
        self.values += [(i, "index"), (a, kind), (b, kind)]
        result = self.binary(self.random.choice(PLAIN), a, self.pick(kind), kind)
        self.lines.append(f"scf.yield {b}, {result} : {kind}, {kind} }}")
        self.values = [*outside, (first, kind), (second, kind)]

    def store(self, value, kind):
        word, place = self.convert(value, kind, "i64"), self.constant(self.outputs, "index")
        self.lines.append(f"pto.store {word}, %out[{place}] : {POINTER}, i64")
        self.outputs += 1

    def text(self, name):
        head = f"func.func @{name}(%in: {POINTER}, %out: {POINTER}) attributes {{pto.kernel}} {{"
        return "\n".join([head, *self.lines, "return }\n"])


programs = {f"test{seed}": Program(seed) for seed in range(int(sys.argv[1]) if sys.argv[1:] else 60)}
text = "".join(cpp_of(program.text(name)) for name, program in programs.items())
library = load(text, "a5", "-O1", "-fsanitize=undefined", "-fno-sanitize=float-divide-by-zero", "-fsanitize-trap=all")
EDGES = np.array([0, -1, 1, 2**63 - 1, -(2**63), 2**31, 2**31 - 1, 0x7E00, 0x8000, -128], np.int64)
for name, program in programs.items():
    for _ in range(3):
        inputs = np.where(rng.random(INPUTS) < 0.4, rng.choice(EDGES, INPUTS), rng.integers(-(2**63), 2**63, INPUTS))
        got, want = np.zeros((2, STEPS), np.int64)
        call(library, name, inputs, got)
        run(program.text(name), inputs, want)
        check(got, want, name)
