# RUN: %python %s %examples
"""Which flags are added, and which are not. test/Tile/random-programs.py checks that there are enough."""

import re
import sys
from pathlib import Path

import numpy as np
from command import compiled
from runtest import check, rng, run
from tilekernel import TILE, add, allocate, kernel, load, store

x = rng.integers(-9, 9, (128, 64)).astype(np.float32)


def counts(body, n=4, flags=(), findings=(), aliased=False):
    """The result, and how often flags and barriers ran."""
    source = x.copy()
    y = source if aliased else np.zeros_like(x)
    ran = run(kernel(body, len(x)), source, y, n, flags=flags, findings=findings).stats["intrinsics"]
    return y, *(sum(count for name, count in ran.items() if word in name) for word in ("SET.FLAG", "BARRIER"))


straight = allocate("a", "b") + load("a") + add("a", "a", "b") + store("b")
assert counts(straight)[1:] == (2, 1), "a flag for each hand-over, and a barrier at the end"
assert counts(straight, flags=["--enable-insert-sync=false"], findings=["race"])[1:] == (0, 0)

# The source's flag stays, does its job, and keeps its id from the others.
own = '\npto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]\npto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]\n'
assert counts(allocate("a", "b") + load("a") + own + add("a", "a", "b") + store("b"))[1] == 2

# Twelve loads are in flight, and a pair of pipes has eight ids.
names = [f"t{index}" for index in range(12)]
phases = [lambda name, row: load(name, row), lambda name, _: add(name, name, name), lambda name, row: store(name, row)]
many = allocate(*names) + "".join(phase(name, 8 * row) for phase in phases for row, name in enumerate(names))
for trips in (0, 3):
    y, _, barriers = counts(f"scf.for %i = %c0 to %n step %c1 {{ {many} }}", trips)
    check(y[:96], 2 * x[:96] if trips else np.zeros_like(x[:96]), f"{trips} trips")
text = compiled(kernel(many, len(x)), "--emit-vpto").decode()
assert text.count("PIPE_ALL") == 1, text

# Each trip stores the rows that the next one loads, but only if the two arguments are one tensor.
shift = f"""{allocate("a", "b")}
  scf.for %i = %c0 to %n step %c1 {{
    %row = arith.muli %i, %c8 : index
    %next = arith.addi %row, %c8 : index
    {load("a", "%row")} {add("a", "a", "b")} {store("b", "%next")}
  }}"""
(apart, flags_apart, _), (same, flags_same, _) = counts(shift), counts(shift, aliased=True)
check(apart[8:40], 2 * x[:32], "two tensors")
check(same[:40], np.concatenate([2**trip * x[:8] for trip in range(5)]), "one tensor")
assert flags_apart < flags_same

# A scalar access goes through the data cache, and a copy does not.
scalars = f"""{allocate("a")} {load("a")} {store("a")}
  %old = pto.load_scalar %y[%c1] : !pto.ptr<f32, gm> -> f32
  pto.store_scalar %old, %y[%c2] : !pto.ptr<f32, gm>, f32
  {load("a", view="ys")} {store("a", 8)}"""
assert counts(scalars)[0][8, 2] == x[0, 1]

# At level 3 the loads need not wait for the last user of their bytes, unless nothing may move.
one_address = f"""%at = arith.constant 0 : i64
  %a = pto.alloc_tile addr = %at : {TILE}
  scf.for %i = %c0 to %n step %c1 {{
    %row = arith.muli %i, %c8 : index
    {load("a", "%row")} {add("a", "a", "a")} {store("a", "%row")}
  }}"""
for flags, buffers in ([], 2), (["-O0"], 0):
    check(counts(one_address, flags=["--pto-level=level3", *flags])[0][:32], 2 * x[:32], f"one address, {flags}")
    text = compiled(kernel(one_address, len(x)), "--emit-vpto", "--pto-level=level3", *flags).decode()
    assert len(re.findall(r"wait_flag_dyn", text)) == buffers, text

# A kernel that orders itself stays as it is. Without its flags it gets ours, if it asks for them.
for example in sorted(Path(sys.argv[1]).glob("*.pto")):
    source = example.read_text()
    if "pto.set_flag" in source:
        assert compiled(source, "--emit-vpto", "--enable-insert-sync") == compiled(source, "--emit-vpto"), example.name
softmax = re.sub(r"(?m)^\s*pto\.(set_flag|wait_flag|barrier).*", "", Path(sys.argv[1], "softmax.pto").read_text())
data = rng.standard_normal((16, 384)).astype(np.float32)
run(softmax, data, np.zeros_like(data), 384, findings=["race"])
for flag in "--enable-insert-sync", "--enable-graph-sync-solver":
    y = np.zeros_like(data)
    run(softmax, data, y, 384, flags=[flag])
    check(y, np.exp(data) / np.exp(data).sum(1, keepdims=True), flag, rtol=1e-5)
