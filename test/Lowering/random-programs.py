# RUN: %python %s
"""Random programs of loops, branches, calls, fences and scopes, against an interpreter. An argument sets how many."""

import operator
import random
import sys
from dataclasses import dataclass

import numpy as np
from runtest import check, run

LANES, ROWS = np.arange(64, dtype=np.int32), 8
ARITHMETIC = {"addi": operator.add, "subi": operator.sub, "muli": operator.mul, "xori": operator.xor}
ARITHMETIC |= {"andi": operator.and_, "minsi": min, "maxsi": max}
LANEWISE = {"vadd": operator.add, "vsub": operator.sub, "vmax": np.maximum, "vxor": operator.xor}
CONSTANTS = (0, 1, 2, 3, 7, 40, 64, 100, -5, 32767, 65536)


@dataclass(frozen=True)
class Value:
    name: str
    type: str
    bound: bool = False  # It cannot be computed again, so it dies at the next fence.

    def __str__(self):
        return self.name


class Block:
    """Each statement adds its text, and a step that does the same to a dict of values."""

    def __init__(self, program, values, depth, fences):
        self.program, self.random, self.values, self.depth, self.fences = program, program.random, values, depth, fences
        self.lines, self.steps = [], []
        self.after_fence = False

    def fresh(self, kind, bound=False):
        self.program.names += 1
        return Value(f"%v{self.program.names}", kind, bound)

    def pick(self, kind):
        candidates = [value for value in self.values if value.type == kind]
        return self.random.choice(self.random.choice([candidates, candidates[-3:]]))

    def define(self, text, kind, compute, *operands, bound=False):
        result = self.fresh(kind, bound or any(operand.bound for operand in operands))
        self.lines.append(f"{result} = {text.format(*operands)}")
        self.steps.append(lambda state: state.update({result.name: compute(*(state[v.name] for v in operands))}))
        self.values.append(result)
        return result

    def constant(self, number):
        return self.define(f"arith.constant {number} : i32", "i32", lambda: np.int32(number))

    def arithmetic(self, name=None, left=None, right=None):
        name = name or self.random.choice(list(ARITHMETIC))
        left, right = left or self.pick("i32"), right or self.pick("i32")
        return self.define(f"arith.{name} {{}}, {{}} : i32", "i32", ARITHMETIC[name], left, right)

    def below(self, limit):
        return self.arithmetic("andi", right=self.constant(limit - 1))

    def row(self, first):
        number = self.arithmetic("addi", self.below(ROWS), self.constant(first))
        offset = self.arithmetic("muli", number, self.constant(64))
        return self.define("arith.index_cast {} : i32 to index", "index", int, offset)

    def condition(self):
        name, holds = self.random.choice([("slt", operator.lt), ("ne", operator.ne)])
        return self.define(f"arith.cmpi {name}, {{}}, {{}} : i32", "i1", holds, self.pick("i32"), self.pick("i32"))

    def indices(self):
        self.define("pto.vci {} : i32 -> !v", "!v", lambda base: base + LANES, self.pick("i32"))

    def load(self):
        self.define(
            "pto.vlds %ub[{}] : !ub -> !v", "!v", lambda at: self.program.ub[at : at + 64], self.row(0), bound=True
        )

    def load_scalar(self):
        read = self.program.ub.__getitem__
        self.define("pto.load %ub[{}] : !ub -> i32", "i32", read, self.row(0), bound=not self.after_fence)

    def tail(self):
        count = self.below(256)
        mask, left = self.fresh("!m", count.bound), self.fresh("i32", count.bound)
        self.lines.append(f"{mask}, {left} = pto.plt_b32 {count} : i32 -> !m, i32")
        self.steps.append(
            lambda state: state.update(
                {mask.name: state[count.name] > LANES, left.name: np.int32(max(state[count.name] - 64, 0))}
            )
        )
        self.values += [mask, left]

    def lanewise(self):
        name = self.random.choice(list(LANEWISE))
        self.define(
            f"pto.{name} {{}}, {{}}, {{}} : !v, !v, !m -> !v",
            "!v",
            lambda a, b, mask: np.where(mask, LANEWISE[name](a, b), np.int32(0)),
            *map(self.pick, ("!v", "!v", "!m")),
        )

    def compare(self):
        text = 'pto.vcmps {}, {}, {}, "ge" : !v, i32, !m -> !m'
        self.define(text, "!m", lambda a, b, mask: mask & (a >= b), *map(self.pick, ("!v", "i32", "!m")))

    def store(self):
        """Adds to a row of the output, so that every store shows in the end."""
        at, value, mask = self.row(ROWS), self.pick("!v"), self.pick("!m")
        old, new = self.fresh("!v"), self.fresh("!v")
        self.lines.append(f"""{old} = pto.vlds %ub[{at}] : !ub -> !v
            {new} = pto.vadd {old}, {value}, {mask} : !v, !v, !m -> !v
            pto.vsts {new}, %ub[{at}], {mask} : !v, !ub, !m
            pto.mem_bar "VV_ALL" """)

        def step(state):
            self.program.ub[state[at.name] + LANES] += state[value.name] * state[mask.name]

        self.steps.append(step)
        self.after_fence = False

    def drop_bound_values(self):
        self.values = [value for value in self.values if not value.bound]

    def fence(self):
        if self.fences:
            self.lines.append("pto.barrier <PIPE_ALL>")
            self.drop_bound_values()
            self.after_fence = not self.program.has_scopes

    def nest(self):
        """Decides whether a region op holds fences. Returns that, and the types of its results."""
        fences = self.fences and self.random.random() < 0.4
        if fences:
            self.drop_bound_values()
        self.after_fence = False
        return fences, self.random.choices(["i32"] if fences else ["i32", "!v", "!m"], k=self.random.randint(1, 2))

    def region(self, fences, kinds, arguments=(), outer=None):
        """Returns the text, the values that it yields, and a function that runs it."""
        block = Block(self.program, [*(self.values if outer is None else outer), *arguments], self.depth + 1, fences)
        block.fill(self.random.randint(1, 6))
        if fences:
            block.fence()
        results = [block.pick(kind) for kind in kinds]

        def execute(state, *given):
            state.update(zip((argument.name for argument in arguments), given, strict=True))
            for step in block.steps:
                step(state)
            return [state[result.name] for result in results]

        return "\n".join(block.lines), typed(results), execute

    def results(self, text, fences, kinds, compute):
        results = [self.fresh(kind, bound=not fences) for kind in kinds]
        self.lines.append(f"{names(results)} = {text}")
        self.steps.append(lambda state: state.update(zip((v.name for v in results), compute(state), strict=True)))
        self.values += results

    def loop(self):
        fences, kinds = self.nest()
        first = self.pick("i32") if self.random.random() < 0.3 else self.constant(self.random.choice(CONSTANTS))
        first = self.arithmetic("minsi", first, self.constant(1 << 20))
        trips = self.below(4) if self.random.random() < 0.5 else self.constant(self.random.randint(0, 5))
        end, by = self.arithmetic("addi", first, trips), self.random.randint(1, 2)
        step, initial = self.constant(by), list(map(self.pick, kinds))
        counter, *carried = (self.fresh(kind, bound=not fences) for kind in ["i32", *kinds])
        body, yielded, execute = self.region(fences, kinds, [counter, *carried])
        pairs = ", ".join(f"{inner} = {outer}" for inner, outer in zip(carried, initial, strict=True))
        types = ", ".join(kinds)

        def compute(state):
            """The carried values, and where the counter ends."""
            values, number = [state[value.name] for value in initial], state[first.name]
            while number < state[end.name]:
                values, number = execute(state, number, *values), number + np.int32(by)
            return [*values, number]

        if self.random.random() < 0.7:
            text = f"""scf.for {counter} = {first} to {end} step {step} iter_args({pairs}) -> ({types}) : i32 {{
                {body}\nscf.yield {yielded}\n}}"""
            self.results(text, fences, kinds, lambda state: compute(state)[:-1])
            return
        go, following = self.fresh("i1"), self.fresh("i32")
        text = f"""scf.while ({counter} = {first}, {pairs}) : (i32, {types}) -> ({types}, i32) {{
            {go} = arith.cmpi slt, {counter}, {end} : i32
            scf.condition({go}) {typed([*carried, counter])}
          }} do {{ ^bb0({declared([*carried, counter])}):
            {body}
            {following} = arith.addi {counter}, {step} : i32
            scf.yield {following}, {yielded.replace(":", ": i32,")}\n}}"""
        self.results(text, fences, [*kinds, "i32"], compute)

    def branch(self):
        fences, kinds = self.nest()
        condition, arms = self.condition(), [self.region(fences, kinds) for _ in range(2)]
        text = " else ".join(f"{{\n{body}\nscf.yield {yielded}\n}}" for body, yielded, _ in arms)
        text = f"scf.if {condition} -> ({', '.join(kinds)}) {text}"
        self.results(text, fences, kinds, lambda state: arms[not state[condition.name]][2](state))

    def call(self):
        fences, kinds = self.nest()
        given = list(map(self.pick, ("i32", "i32", "!v", "!m")))
        arguments = [self.fresh(value.type, value.bound) for value in given]
        body, returned, execute = self.region(fences, kinds, arguments, outer=[])
        name, types = f"@f{arguments[0].name[1:]}", ", ".join(kinds)
        self.program.functions.append(
            f"func.func private {name}(%ub: !ub, {declared(arguments)}) -> ({types}) {{\n{body}\nreturn {returned}\n}}"
        )
        text = f"func.call {name}(%ub, {names(given)}) : (!ub, i32, i32, !v, !m) -> ({types})"
        self.results(text, fences, kinds, lambda state: execute(state, *(state[value.name] for value in given)))

    def scope(self):
        if self.fences and self.program.has_scopes and not self.program.in_scope:
            self.drop_bound_values()
            self.program.in_scope = True
            body, _, execute = self.region(self.random.random() < 0.3, [])
            self.program.in_scope = False
            self.lines.append(f"pto.vecscope {{\n{body}\n}}")
            self.steps.append(execute)

    def fill(self, count):
        simple = [self.arithmetic, self.indices, self.load, self.load_scalar, self.tail, self.lanewise, self.compare]
        nested = [self.loop, self.loop, self.branch, self.call, self.scope] if self.depth < 3 else []
        for _ in range(count):
            self.constant(self.random.choice(CONSTANTS))
            self.random.choice([*simple, self.store, self.fence, *nested])()
        self.store()


def names(values):
    return ", ".join(map(str, values))


def typed(values):
    return f"{names(values)} : {', '.join(value.type for value in values)}"


def declared(values):
    return ", ".join(f"{value}: {value.type}" for value in values)


class Program:
    def __init__(self, seed):
        self.random, self.names, self.functions = random.Random(seed), 0, []
        self.has_scopes, self.in_scope = seed % 2, False
        self.ub = np.random.default_rng(seed).integers(-99, 99, 2 * ROWS * 64, np.int32)
        self.body = Block(self, [Value("%x", "i32"), Value("%y", "i32")], depth=0, fences=True)
        self.body.define('pto.pset_b32 "PAT_ALL" : !m', "!m", lambda: LANES >= 0)
        self.body.indices()
        self.body.fill(12)

    def text(self):
        newline = "\n"
        return f"""!v = !pto.vreg<64xi32>
        !m = !pto.mask<b32>
        !ub = !pto.ptr<i32, ub>
        {newline.join(self.functions)}
        func.func @test(%gm: !pto.ptr<i32, gm>, %x: i32, %y: i32) attributes {{pto.kernel}} {{
          %zero = arith.constant 0 : i64
          %row = arith.constant 256 : i64
          %rows = arith.constant {2 * ROWS} : i64
          %ub = pto.castptr %zero : i64 -> !ub
          pto.mte_gm_ub %gm, %ub, %zero, %row nburst(%rows, %row, %row) : !pto.ptr<i32, gm>, !ub
          pto.barrier <PIPE_ALL>
          {newline.join(self.body.lines)}
          pto.barrier <PIPE_ALL>
          pto.mte_ub_gm %ub, %gm, %row nburst(%rows, %row, %row) : !ub, !pto.ptr<i32, gm>
          return
        }}"""


def try_program(seed):
    program = Program(seed)
    memory, state = program.ub.copy(), {"%x": np.int32(seed % 7), "%y": np.int32(77)}
    strategy = ("sreg", "vadds", "sreg")[seed % 3]
    run(program.text(), memory, state["%x"], state["%y"], flags=["--model-faults", f"--vci-base={strategy}"])
    for step in program.body.steps:
        step(state)
    check(memory, program.ub, f"seed {seed}")


if __name__ == "__main__":
    for seed in range(int(sys.argv[1]) if sys.argv[1:] else 30):
        try_program(seed)
