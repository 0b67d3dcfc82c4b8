"""Random scalar programs give the same results as plain Python and as kernels."""

import random
from types import SimpleNamespace

import numpy as np
import pytest
from ptodsl import pto

VARIABLES = ["a", "b", "c", "d", "slots[0]", "slots[1]"]


class Generator:
    """Values stay small, and no `%` sees a negative number, so the two languages' arithmetic agrees."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = 0

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def atom(self, scope):
        return self.pick(*VARIABLES, *scope, str(self.random.randint(-9, 9)))

    def expression(self, scope):
        a, b = self.atom(scope), self.atom(scope)
        return self.pick(
            a,
            f"(({a} {self.pick(*'+-*^|&')} {b}) & 63) - 20",
            f"{a} // {self.pick(2, 3, -5)}",
            f"({a} & 31) % 7 + ({b} >> 1)",
            f"{self.pick('min', 'max')}({a}, {b})",
            f"({a} {self.pick('and', 'or')} {b})",
            lambda: f"({a} if {self.condition(scope)} else {b})",
        )

    def condition(self, scope):
        a, b, c = (self.atom(scope) for _ in range(3))
        comparison = f"{a} {self.pick('<', '<=', '>', '>=', '==', '!=')} {b}"
        return self.pick(
            comparison,
            comparison,
            f"{a} & 1",
            f"{a} < {b} <= {c}",
            lambda: f"not ({self.condition(scope)})",
            lambda: f"({comparison} {self.pick('and', 'or')} {self.condition(scope)})",
        )

    def block(self, scope, depth, in_loop):
        lines = []
        for _ in range(self.random.randint(1, 3)):
            lines += self.statement(scope, depth, in_loop)
        return ["    " + line for line in lines]

    def simple(self, scope):
        self.names += 1
        x, y = self.random.sample(VARIABLES, 2)
        return self.pick(
            [f"{x} = {self.expression(scope)}"],
            [f"{x} = {self.expression(scope)}"],
            [f"{x}, {y} = {y}, {self.expression(scope)}"],
            [f"t{self.names} = {self.expression(scope)}", f"{x} ^= t{self.names} & 15"],
            [f"{x} = {x}", "pass"],
            [f"record({self.expression(scope)})"],
        )

    def loop(self, scope, depth, in_loop):
        self.names += 1
        i, a, b = f"i{self.names}", self.atom(scope), self.atom(scope)
        head = self.pick(
            [f"for {i} in range({a} & 3):"],
            [f"for {i} in range({a} & 3, {b} & 7, {self.pick(1, 2)}):"],
            [f"for {i} in range({a} & 7, 1, {self.pick('-1', '-2', f'({b} & 2) - 1')}):"],
            [f"for {i} in pto.static_range(2):"],
            [f"{i} = 0", f"while {i} < 3 and {self.condition(scope)}:", f"    {i} += 1"],
            [f"{i} = {a} & 3", "while True:", f"    {i} += 1", f"    if {i} > 4:", "        break"],
        )
        otherwise = ["else:", *self.block(scope, 0, in_loop)] if self.random.random() < 0.2 else []
        return [*head, *self.block([*scope, i], depth - 1, True), *otherwise]

    def statement(self, scope, depth, in_loop):
        kind = self.random.random()
        if kind < 0.2 and (in_loop or kind < 0.02):
            jump = self.pick("break", "continue") if in_loop and kind > 0.02 else "return"
            return [f"if {self.condition(scope)}:", *self.block(scope, 0, False), f"    {jump}"]
        if kind < 0.45 or depth == 0:
            return self.simple(scope)
        if kind < 0.7:
            return self.loop(scope, depth, in_loop)
        if kind < 0.77:
            return ["with nullcontext():", *self.block(scope, depth - 1, in_loop)]
        lines = [f"if {self.condition(scope)}:", *self.block(scope, depth - 1, in_loop)]
        for head in self.pick([], ["else:"], [f"elif {self.condition(scope)}:", "else:"]):
            lines += [head, *self.block(scope, depth - 1, in_loop)]
        return lines

    def program(self):
        return "\n".join(
            [
                "from contextlib import nullcontext",
                "def program(pto, record, a, b):",
                "    c, d, slots = 3, a, [b, -1]",
                *self.block([], 3, False),
                *self.block([], 2, False),
                *(f"    record({each})" for each in self.random.sample(VARIABLES, 4)),
            ]
        )


@pytest.mark.parametrize("seed", range(120))
def test_same_as_python(load, seed):
    source = Generator(seed).program()
    program = load(source).program

    @pto.jit(kernel_kind="vector")
    def kernel(out: pto.ptr(pto.si64, "gm"), a: pto.si32, b: pto.si64):
        pto.func(program)(pto, lambda value: pto.store((pto.load(out) * 31 + value) & 0xFFFFFFFF, out), a, b)

    for a, b in np.random.default_rng(seed).integers(-20, 20, (6, 2)).tolist():
        recorded = []
        program(SimpleNamespace(static_range=range), recorded.append, a, b)
        expected = 1
        for value in recorded:
            expected = (expected * 31 + value) & 0xFFFFFFFF
        out = np.ones(1, np.int64)
        kernel.simulate(out, a, b, max_steps=10**7)
        assert out[0] == expected, f"a, b = {a}, {b}\n{source}"
