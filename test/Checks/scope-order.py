# RUN: %python %s
"""In a scope, a store needs a mem_bar after a load or a store of its bytes, unless registers order the two."""

import re

import numpy as np
from runtest import run
from timedscope import MASK, UB, Body

A, B, C = 0, 1024, 2048
VECTOR = "<64 x float>"


def load(name, address):
    return f"%{name} = call {VECTOR} @llvm.hivm.vldsx1.v64f32({UB} null, i32 {address}, i32 0, i32 0)"


def store(name, address):
    value = "zeroinitializer" if name == "zero" else f"%{name}"
    return f"call void @llvm.hivm.vstsx1.v64f32({VECTOR} {value}, {UB} null, i32 {address}, i32 2, i32 0, {MASK} %all)"


def add(name, left, right):
    return f"%{name} = call {VECTOR} @llvm.hivm.vadd.v64f32.x({VECTOR} %{left}, {VECTOR} %{right}, {MASK} %all)"


def fence(kind):
    return f"call void @llvm.hivm.mem.bar.{kind}()"


def wanted(*lines, iterations=1, carried="%carried"):
    """The kinds of mem_bar that the simulator asks for."""
    body = Body()
    body.lines = [f"%base = inttoptr i64 {A} to {UB}", *lines]
    kernel = body.kernel(iterations, carried)
    try:
        run(kernel, np.zeros(1, np.float32))
    except AssertionError as error:
        kinds = set(re.findall(r'put mem_bar "(\w+)" between them \[race\]', str(error)))
        assert kinds, error
        return kinds
    return set()


PEEK, POKE = f"%word = load float, {UB} %base", f"store float 1.0, {UB} %base"
for kind, first, second, wrong in [
    ("VLD_VST", [load("a", A)], [store("zero", A)], "vst.vst"),
    ("VST_VST", [load("b", B), store("b", A)], [store("zero", A + 224)], "vld.vst"),
    ("VLD_ST", [load("a", A)], [POKE], "vv.all"),
    ("VST_ST", [store("zero", A)], [POKE], "sv.all"),
    ("LD_VST", [PEEK], [store("zero", A)], "vs.all"),
    ("ST_VST", [POKE], [store("zero", A)], "st.vld"),
]:
    assert wanted(*first, fence(wrong), *second) == {kind}, kind
    assert not wanted(*first, fence(kind.lower().replace("_", ".")), *second), kind

# A store follows the loads that its value comes from, and only those.
assert not wanted(load("a", A), load("b", B), add("s", "a", "b"), store("s", A), store("s", B))
assert wanted(load("a", A), load("b", B), store("a", C), store("b", A)) == {"VLD_VST"}
assert wanted(load("a", A), load("b", A), store("b", A)) == {"VLD_VST"}
broadcast = f"%a = call {VECTOR} @llvm.hivm.vbr.v64f32(float %word)"
assert not wanted(PEEK, broadcast, store("a", A))

# Two stores of one register stay in order. A register that is computed from it is another.
assert not wanted(load("b", B), store("b", A), store("b", A + 32))
assert wanted(load("b", B), store("b", A), add("s", "b", "b"), store("s", A)) == {"VST_VST"}

# Order is transitive: through a store, a barrier and a load, back to the first buffer.
there = [load("a", A), store("a", B), fence("vst.vld"), load("b", B), add("s", "b", "b")]
assert not wanted(*there, store("s", A), store("s", B))
assert wanted(*there, store("zero", A)) == {"VLD_VST"}

# Round a loop: each iteration overwrites the row that the one before has loaded.
rows = ["%row = mul i32 %count, 256", "%ahead = add i32 %row, 256", load("a", "%ahead")]
assert not wanted(*rows, add("s", "a", "carried"), store("s", "%row"), iterations=9, carried="%s")
assert wanted(*rows, store("a", "%row"), iterations=9) == {"VLD_VST"}
