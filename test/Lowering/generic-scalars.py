# RUN: %python %s
"""PTOAS's generic scalar ops, such as `pto.divi %a, %b signed`, give what NumPy gives."""

import numpy as np
from command import refused
from runtest import TYPES, check, maximum, minimum, run, sample

COUNT = 32


def kernel(line, source, target):
    return f"""
func.func @k(%x: !pto.ptr<{source}, gm>, %y: !pto.ptr<{source}, gm>, %out: !pto.ptr<{target}, gm>)
    attributes {{pto.kernel, pto.kernel_kind = #pto.kernel_kind<vector>}} {{
  %first = pto.constant 0 : index
  %step = pto.constant 1 : index
  %end = pto.constant {COUNT} : index
  scf.for %i = %first to %end step %step {{
    %a = pto.load %x[%i] : !pto.ptr<{source}, gm> -> {source}
    %b = pto.load %y[%i] : !pto.ptr<{source}, gm> -> {source}
    {line}
    pto.store %r, %out[%i] : !pto.ptr<{target}, gm>, {target}
  }}
  return
}}"""


def expect(line, a, b, want, source="i32", target=None):
    got = np.zeros(COUNT, want.dtype)
    run(kernel(line if "%r =" in line or "%r," in line else f"%r = {line}", source, target or source), a, b, got)
    check(got, want, line)


def expect_truths(comparison, a, b, want, source="i32"):
    line = f"%t = {comparison} : {source}\n%r = pto.exti %t unsigned : i1 -> i8"
    expect(line, a, b, want.astype(np.int8), source, "i8")


ORDERS = {"eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal, "gt": np.greater}
for sign, element in ("signed", "si32"), ("unsigned", "ui32"):
    a, b = sample(element, COUNT), sample(element, COUNT, special=False) >> 20 | 1
    b[b == -1], b[0] = 3, a[0] | 1
    wide_a, wide_b = (each.astype(np.int64 if sign == "signed" else np.uint64) for each in (a, b))
    for name, want in {
        "divi": (a - np.fmod(a, b)) // b,
        "floordiv": a // b,
        "ceildiv": a // b + (a % b != 0),
        "remi": np.fmod(a, b),
        "maxi": np.maximum(a, b),
        "mini": np.minimum(a, b),
    }.items():
        expect(f"pto.{name} %a, %b {sign} : i32", a, b, want)
    expect(f"pto.shr %a, %b {sign} : i32", a, b & 31, a >> (b & 31))
    expect(f"pto.absi %a {sign} : i32", a, b, np.abs(a))
    expect(f"%low, %r = pto.mul_extended %a, %b {sign} : i32", a, b, (wide_a * wide_b >> 32).astype(a.dtype))
    expect(f"pto.exti %a {sign} : i32 -> i64", a, b, wide_a, target="i64")
    expect(f"pto.itof %a {sign} : i32 -> f32", a, b, a.astype(np.float32), target="f32")
    through_index = f"%n = pto.index_cast %a {sign} : i32 -> index\n%r = pto.index_cast %n {sign} : index -> i64"
    expect(through_index, a, b, wide_a, target="i64")
    for name, order in ORDERS.items():
        expect_truths(f"pto.cmpi {name} %a, %b {sign}", a, b, order(a, b))

for name, want in {"addi": a + b, "subi": a - b, "muli": a * b, "and": a & b, "or": a | b, "xor": a ^ b}.items():
    expect(f"pto.{name} %a, %b : i32", a, b, want)
expect("pto.shl %a, %b overflow<nuw> : i32", a & 0xFF, b & 15, (a & 0xFF) << (b & 15))
expect("pto.negi %a overflow<nsw, nuw> : i32", a * 0, b, a * 0)
expect("pto.negi %a : i32", a, b, -a)
expect("pto.trunci %a : i32 -> i8", a, b, a.astype(np.uint8), target="i8")
expect(
    "%s, %c = pto.addui_extended %a, %a : i32, i1\n%r = pto.select %c, %b, %s : i32", a, b, np.where(a >> 31, b, a + a)
)

x, y = sample("f32", COUNT), sample("f32", COUNT, special=False)
for name, want in {
    "addf": x + y,
    "subf": x - y,
    "mulf": x * y,
    "divf": x / y,
    "remf": np.fmod(x, y),
    "maxf": np.fmax(x, y),
    "minf": np.fmin(x, y),
    "maximum": maximum(x, y),
    "minimum": minimum(x, y),
}.items():
    expect(f"pto.{name} %a, %b fastmath<none> : f32", x, y, want, "f32")
expect("pto.negf %a : f32", x, y, -x, "f32")
expect("pto.absf %a : f32", x, y, np.abs(x), "f32")
expect("pto.ftoi %a signed : f32 -> i32", y, y, y.astype(np.int32), "f32", "i32")
expect("pto.ftoi %a signed round(f) sat : f32 -> i32", y, y, np.floor(y).astype(np.int32), "f32", "i32")
halves = y.astype(np.float16)
expect("pto.ftof %a : f32 -> f16", y, y, halves, "f32", "f16")
expect("pto.ftof %a : f16 -> f32", halves, halves, halves.astype(np.float32), "f16", "f32")
expect("pto.ftof %a : f16 -> bf16", halves, halves, halves.astype(TYPES["bf16"]), "f16", "bf16")
chopped = (y.view(np.uint32) >> 16).astype(np.uint16).view(TYPES["bf16"])
expect("pto.ftof %a round(z) : f32 -> bf16", y, y, chopped, "f32", "bf16")
for name, want in {"ne": (x != y) & ~np.isnan(x), "une": x != y, "ult": ~(x >= y), "uno": np.isnan(x)}.items():
    expect_truths(f"pto.cmpf {name} %a, %b", x, y, want, "f32")

# Short vectors are chosen by one truth, or by one for each lane.
for condition in "%t = pto.cmpf lt %u, %v : vector<2xf32>", "%t = pto.cmpf lt %a, %b : f32":
    lines = f"""%zeros = pto.constant dense<0.0> : vector<2xf32>
    %u = pto.insert_lane %a, %zeros[%step] : vector<2xf32>
    %v = pto.insert_lane %b, %zeros[%step] : vector<2xf32>
    {condition}
    %w = pto.select %t, %u, %v : vector<2xf32>
    %r = pto.extract_lane %w[%step] : vector<2xf32>"""
    expect(lines, x, y, np.where(x < y, x, y), "f32")

for line, message in {
    "pto.divi %a, %b : i32": "needs `signed` or `unsigned`",
    "pto.addi %a, %b signed : i32": "does not take `signed` or `unsigned`",
    "pto.addi %a, %b sat : i32": "neither rounds nor saturates",
    "pto.addi %a, %b quickly : i32": "does not know the clause 'quickly'",
    "pto.cmpi olt %a, %b signed : i32": "has no predicate 'olt'",
    "pto.itof %a signed round(q) : i32 -> f32": "has no round(q)",
}.items():
    refused(kernel(f"%r = {line}", "i32", "i32"), message, line=10)
