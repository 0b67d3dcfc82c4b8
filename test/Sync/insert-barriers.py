# RUN: %python %s
"""Scopes with overlapping accesses and no mem_bar of their own give program-order results, with few barriers."""

from functools import partial
from itertools import count

import numpy as np
from runtest import check, rng, run

V, UB, M = "!pto.vreg<64xi32>", "!pto.ptr<i32, ub>", "!pto.mask<b32>"
ROWS, NO_BARRIERS = 48, "--enable-vecscope-mem-bar=false"
# Three pointers into one buffer, by their first row.
POINTERS = {"low": 0, "near": 2, "far": 24}
names = count()


def kernel(body):
    constants = "\n".join(f"%c{value} = arith.constant {value} : index" for value in [1, *range(0, 1600, 8)])
    pointers = "\n".join(
        f"%{name}_at = arith.constant {256 * row} : i64\n%{name} = pto.castptr %{name}_at : i64 -> {UB}"
        for name, row in POINTERS.items()
    )
    return f"""func.func @test(%gm: !pto.ptr<i32, gm>, %taken: i1, %n: index) attributes {{pto.kernel}} {{
      {constants}
      {pointers}
      %once = arith.constant 1 : i64
      %size = arith.constant {256 * ROWS} : i64
      %end = arith.muli %n, %c64 : index
      pto.mte_gm_ub %gm, %low, %low_at, %size nburst(%once, %size, %size)
        : !pto.ptr<i32, gm>, {UB}, i64, i64, i64, i64, i64
      pto.barrier #pto.pipe<PIPE_ALL>
      pto.vecscope {{
        %all = pto.pset_b32 "PAT_ALL" : {M}
        %some = pto.pset_b32 "PAT_VL16" : {M}
        %count = arith.index_cast %n : index to i32
        %few, %rest = pto.plt_b32 %count : i32 -> {M}, i32
        {body}
      }}
      pto.barrier #pto.pipe<PIPE_ALL>
      pto.mte_ub_gm %low, %gm, %size nburst(%once, %size, %size) : {UB}, !pto.ptr<i32, gm>, i64, i64, i64, i64
      return
    }}"""


# A statement is its text, and a function that does the same to the memory, given the loops' counters.


def place(pointer, offset, *counters):
    text, value = "", f"%c{offset}"
    for counter in counters:
        name = f"%at{next(names)}"
        text, value = f"{text}{name} = arith.addi {value}, {counter} : index\n", name
    return text, f"%{pointer}[{value}]", lambda at: 64 * POINTERS[pointer] + offset + sum(at[c] for c in counters)


def double(source, target, lanes=64):
    """With no number of lanes, the kernel's argument gives it, and it may be 0."""
    name, mask = next(names), {64: "%all", 16: "%some", None: "%few"}[lanes]
    text = f"""{source[0]}{target[0]}%x{name} = pto.vlds {source[1]} : {UB} -> {V}
      %y{name} = pto.vadd %x{name}, %x{name}, %all : {V}, {V}, {M} -> {V}
      pto.vsts %y{name}, {target[1]}, {mask} : {V}, {UB}, {M}
    """

    def effect(memory, at):
        count = lanes or at["n"]
        memory[target[2](at) :][:count] = 2 * memory[source[2](at) :][:count]

    return text, effect


def double_one(source, target):
    name = next(names)
    text = f"""{source[0]}{target[0]}%x{name} = pto.load {source[1]} : {UB} -> i32
      %y{name} = arith.addi %x{name}, %x{name} : i32
      pto.store %y{name}, {target[1]} : {UB}, i32
    """
    return text, lambda memory, at: memory.put(target[2](at), 2 * memory[source[2](at)])


def fill(_, target):
    name = next(names)
    text = f"""{target[0]}%x{name} = arith.constant {name} : i32
      %y{name} = pto.vbr %x{name} : i32 -> {V}
      pto.vsts %y{name}, {target[1]}, %all : {V}, {UB}, {M}
    """
    return text, lambda memory, at: memory[target[2](at) :][:64].fill(name)


def sequence(*parts):
    return "".join(text for text, _ in parts), lambda memory, at: [effect(memory, at) for _, effect in parts]


def loop(trips, body, step=64):
    """`body` takes the counter's name. With no number of trips, the kernel's argument gives it."""
    counter = f"%i{next(names)}"
    text, effect = body(counter)

    def repeat(memory, at):
        for trip in range(at["n"] if trips is None else trips):
            effect(memory, {**at, counter: step * trip})

    return (
        f"scf.for {counter} = %c0 to {'%end' if trips is None else f'%c{step * trips}'} step %c{step} {{ {text} }}\n",
        repeat,
    )


def random_statement(depth, counters):
    kind = rng.integers(5) if depth else 0
    if kind < 2:
        ends = [
            place(rng.choice(list(POINTERS)), 32 * rng.integers(8), *(c for c in counters if rng.integers(4)))
            for _ in range(2)
        ]
        return rng.choice([double, partial(double, lanes=None), partial(double, lanes=16), double_one, fill])(*ends)

    def body(*more):
        return sequence(*(random_statement(depth - 1, [*counters, *more]) for _ in range(rng.integers(1, 4))))

    if kind < 4:
        return loop(rng.choice([None, None, 0, 1, 4]), body)
    yes, no = body(), body()
    text = f"scf.if %taken {{ {yes[0]} }} else {{ {no[0]} }}\n"
    return text, lambda memory, at: (yes if at["taken"] else no)[1](memory, at)


def barriers(*parts, n=4, taken=1, flags=(), findings=()):
    """Runs the statements, checks what they store, and counts the barriers that ran."""
    text, effect = sequence(*parts)
    want = rng.integers(1000, size=64 * ROWS, dtype=np.int32)
    got = want.copy()
    effect(want, {"n": n, "taken": taken})
    counts = run(kernel(text), got, taken, n, flags=flags, findings=findings).stats["intrinsics"]
    check(got, want, text)
    return sum(count for name, count in counts.items() if "mem.bar" in name)


for program in range(150):
    parts = [random_statement(2, []) for _ in range(3)]
    barriers(*parts, n=rng.integers(6), taken=rng.integers(2), flags=["-O0"] * (program % 2))


def rows(source, target, trips=4, offset=0, move=double):
    return loop(trips, lambda i: move(place(source, 0, i), place(target, offset, i)))


for flags in [], ["-O0"]:
    assert barriers(rows("low", "low"), flags=flags) == 0, "an update in place needs none"
    assert barriers(rows("low", "low", offset=64), flags=flags) == 4, "each trip reads what the last one wrote"
    assert barriers(rows("low", "far"), rows("far", "near"), flags=flags) == 1, "one between two loops"
    assert barriers(rows("low", "far", None), n=20, flags=flags) == 0, "the buffers turn out to be apart"
    assert barriers(rows("low", "near", None), n=20, flags=flags) > 0, "they turn out to overlap"
    nest = loop(4, lambda i: loop(4, lambda j: double(place("low", 0, i, j), place("low", 0, i, j))), 256)
    assert barriers(nest, flags=flags) == 0
    short = loop(8, lambda i: double(place("low", 0, i), place("low", 0, i), 16), 16)
    assert barriers(short, flags=flags) == 0, "lanes that are loaded and not used do not count"
    assert barriers(loop(4, lambda _: double(place("low", 0), place("low", 0))), flags=flags) == 4

# A store of no lanes hands on no order.
barriers(double(place("far", 0), place("low", 0), None), double(place("low", 0), place("far", 0)), n=0)


def nested(depth):
    inside = nested(depth - 1) if depth else double(place("near", 0), place("low", 0))
    return loop(None if depth % 8 else 2, lambda _: inside)


# Past a dozen levels, barriers on both sides of a nest stand in for looking into it.
barriers(double(place("low", 0), place("near", 0)), nested(30), double(place("low", 0), place("far", 0)), n=1)

for first, second in (double, double), (double, double_one), (double_one, double), (fill, double):
    parts = first(place("low", 0), place("near", 0)), second(place("near", 0), place("far", 0))
    assert barriers(*parts, flags=["-O0", NO_BARRIERS], findings=["race"]) == 0
    assert barriers(*parts, flags=["-O0"]) == 1
