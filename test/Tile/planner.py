# RUN: %python %s
"""Tiles that fit only by sharing memory still give right results, and those that cannot fit are listed."""

import re
from itertools import pairwise

import numpy as np
from command import ptoas, refused
from runtest import check, rng, run
from tilekernel import TILE, add, allocate, kernel, load, store

# Three of these fit in UB, and four do not.
LARGE = "!pto.tile_buf<vec, 320x64xf32, valid=8x64>"
large = {"tile": LARGE}
x = rng.integers(-9, 9, (32, 64)).astype(np.float32)


def result(body, n=3):
    y = np.zeros_like(x)
    run(kernel(body), x.copy(), y, n)
    return y


def plan(body, *flags):
    """The first and last byte of each tile."""
    done = ptoas("--emit-vpto", "--print-memory-plan", *flags, source=kernel(body))
    assert done.returncode == 0, done.stderr.decode()
    return [(int(first), int(last)) for first, last in re.findall(r"bytes (\d+) to (\d+)", done.stderr.decode())]


# A chain of ten, of which two are live at once.
names = [f"t{index}" for index in range(10)]
chain = "".join(add(source, source, result, LARGE) for source, result in pairwise(names))
check(result(allocate(*names, **large) + load("t0", **large) + chain + store("t9", **large))[:8], 512 * x[:8], "chain")

# A fourth tile fits only on a source that dies.
four = allocate("a", "b", "c", "d", **large) + "".join(load(name, 8 * row, **large) for row, name in enumerate("abc"))
y = result(four + add("a", "b", "d", LARGE) + store("d", **large) + store("b", 8, **large) + store("c", 16, **large))
check(y[:24], np.concatenate([x[:8] + x[8:16], x[8:24]]), "in place")

# A tile from before a loop outlives the loop's later tiles, while one that each trip loads does not.
body = f"""{allocate("kept", "a", "b", "c", "d", **large)} {load("kept", **large)}
  scf.for %i = %c0 to %n step %c1 {{
    %row = arith.muli %i, %c8 : index
    {load("a", "%row", **large)} {add("a", "kept", "b", LARGE)} {store("b", "%row", **large)}
    {load("c", 8, **large)} {add("c", "c", "d", LARGE)} {store("d", 24, **large)}
  }}"""
check(result(body), np.concatenate([x[:24] + np.tile(x[:8], (3, 1)), 2 * x[8:16]]), "across trips")

# Each trip makes a new tile while two of its earlier ones are still wanted.
body = f"""{allocate("a", "b")} {load("a")} {load("b", 8)}
  %last:2 = scf.for %i = %c0 to %n step %c1 iter_args(%older = %a, %old = %b) -> ({TILE}, {TILE}) {{
    {allocate("new")} {add("older", "old", "new")} {store("older", 8)}
    scf.yield %old, %new : {TILE}, {TILE}
  }}
  {store("last#1")}"""
check(result(body, 5)[:16], np.concatenate([5 * x[:8] + 8 * x[8:16], 2 * x[:8] + 3 * x[8:16]]), "Fibonacci")

# While there is room nothing is shared, and what a loop loads or stores has two buffers.
stream = f"""{allocate("a", "b", "c")}
  scf.for %i = %c0 to %n step %c1 {{ {load("a")} {add("a", "a", "b")} {add("b", "b", "c")} {store("c")} }}"""
assert plan(stream) == [(0, 4095), (4096, 6143), (6144, 10239)]
assert plan(stream, "--enable-insert-sync=false") == [(0, 2047), (2048, 4095), (4096, 6143)]

# Tiles keep clear of the kernel's own addresses.
own = """%zero = arith.constant 0 : i64
  %own = pto.castptr %zero : i64 -> !pto.ptr<f32, ub>
  %number = arith.constant 1.0 : f32
  pto.store %number, %own[%c64] : !pto.ptr<f32, ub>, f32
"""
assert plan(own + allocate("a") + load("a") + store("a")) == [(288, 2335)]

too_many = kernel(four + add("a", "b", "d", LARGE) + "".join(store(name, **large) for name in "abcd"))
line = too_many[: too_many.index("pto.tadd")].count("\n") + 1
refused(too_many, "the tiles do not fit in UB: 327680 bytes are live here, and there is room for 253952", line=line)
said = ptoas("--emit-vpto", source=too_many).stderr.decode()
assert len(re.findall(r"note: 81920 bytes: 320x64xf32 vec tile, used from line \d+ to line \d+", said)) == 4, said
