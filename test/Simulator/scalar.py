# RUN: %python %s
"""LLVM's own instructions, against Python's integers and NumPy's floats."""

import numpy as np
from runtest import TYPES, check, maximum, minimum, rng, run, sample

COUNT = 64


def run_on_pairs(kind, a, b, expressions):
    """Stores the value of each (result type, text) for each pair of %a and %b in an 8-byte cell."""
    steps = "".join(
        f"""
  %r{k} = {text}
  %p{k} = getelementptr [{COUNT} x i64], ptr addrspace(1) %out, i32 {k}, i32 %i
  store {result} %r{k}, ptr addrspace(1) %p{k}"""
        for k, (result, text) in enumerate(expressions)
    )
    out = np.zeros((len(expressions), COUNT), np.uint64)
    kernel = f"""
define void @k_mix_aiv(ptr addrspace(1) %as, ptr addrspace(1) %bs, ptr addrspace(1) %out) {{
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %pa = getelementptr {kind}, ptr addrspace(1) %as, i32 %i
  %pb = getelementptr {kind}, ptr addrspace(1) %bs, i32 %i
  %a = load {kind}, ptr addrspace(1) %pa
  %b = load {kind}, ptr addrspace(1) %pb{steps}
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, {COUNT}
  br i1 %more, label %loop, label %exit
exit:
  ret void
}}"""
    run(kernel, a, b, out)
    return out


def cells(row, dtype):
    return row.view(dtype).reshape(COUNT, -1)[:, 0]


for bits in (8, 16, 32, 64):
    t = f"i{bits}"
    a, b = sample(f"si{bits}", COUNT), sample(f"si{bits}", COUNT)
    b[b == 0] = -1
    b[:16] = np.arange(1, 17) % (bits - 1) + 1
    x, y = a.astype(object), b.astype(object)
    ux, uy = x % 2**bits, y % 2**bits
    quotient = abs(x) // abs(y) * np.where((x < 0) == (y < 0), 1, -1)
    cases = {"add": x + y, "sub": x - y, "mul": x * y, "and": x & y, "or": x | y, "xor": x ^ y}
    cases |= {"udiv": ux // uy, "urem": ux % uy, "sdiv": quotient, "srem": x - quotient * y}
    cases = {(t, f"{op} {t} %a, %b"): want for op, want in cases.items()}
    for op, want in {"shl": x << 3, "lshr": ux >> 3, "ashr": x >> 3}.items():
        cases[t, f"{op} {t} %a, 3"] = want
    for op, want in {"eq": x == y, "slt": x < y, "sge": x >= y, "ugt": ux > uy, "ule": ux <= uy}.items():
        cases["i1", f"icmp {op} {t} %a, %b"] = want.astype(object)
    for op, want in {"smax": np.maximum(x, y), "umin": np.minimum(ux, uy)}.items():
        cases[t, f"call {t} @llvm.{op}.{t}({t} %a, {t} %b)"] = want
    cases[t, f"call {t} @llvm.ctpop.{t}({t} %a)"] = np.array([bin(v).count("1") for v in ux], object)
    cases[t, f"call {t} @llvm.ctlz.{t}({t} %a, i1 0)"] = np.array([bits - v.bit_length() for v in ux], object)
    cases["i1", f"trunc {t} %a to i1"] = x
    cases["i32", f"sitofp {t} %a to float"] = a.astype(np.float32).view(np.uint32).astype(object)
    if bits < 64:
        cases["i64", f"sext {t} %a to i64"], cases["i64", f"zext {t} %a to i64"] = x, ux
    out = run_on_pairs(t, a, b, [("float" if "sitofp" in text else kind, text) for kind, text in cases])
    for row, ((kind, text), want) in zip(out, cases.items(), strict=True):
        check(row, (want % 2 ** int(kind[1:])).astype(np.uint64), text)

for element, t in {"f16": "half", "bf16": "bfloat", "f32": "float"}.items():
    a, b, dtype = sample(element, COUNT), sample(element, COUNT), TYPES[element]
    x, y = a.astype(np.float32), b.astype(np.float32)
    cases = {f"{op} {t} %a, %b": want for op, want in {"fadd": x + y, "fsub": x - y, "fmul": x * y}.items()}
    cases |= {f"fdiv {t} %a, %b": x / y, f"frem {t} %a, %b": np.fmod(x, y), f"fneg {t} %a": -x}
    for op, want in {"sqrt": np.sqrt(x), "floor": np.floor(x), "rint": np.rint(x), "fabs": abs(x)}.items():
        cases[f"call {t} @llvm.{op}.{element}({t} %a)"] = want
    cases[f"call {t} @llvm.maxnum.{element}({t} %a, {t} %b)"] = np.where(
        np.isnan(x), y, np.where(np.isnan(y), x, maximum(x, y))
    )
    cases[f"call {t} @llvm.minimum.{element}({t} %a, {t} %b)"] = minimum(x, y)
    compares = {"olt": x < y, "uge": ~(x < y), "oeq": x == y, "une": x != y, "uno": np.isnan(x) | np.isnan(y)}
    others = [("i1", f"fcmp {op} {t} %a, %b") for op in compares] + [("double", f"fpext {t} %a to double")]
    out = run_on_pairs(t, a, b, [(t, text) for text in cases] + others)
    for row, (text, want) in zip(out, cases.items(), strict=False):
        check(cells(row, dtype), want.astype(dtype), text)
    check(out[len(cases) : -1], np.array(list(compares.values())), f"fcmp {t}")
    check(out[-1].view(np.float64), x, f"fpext {t}")

# Short vectors work lane by lane.
a, b = (rng.standard_normal((COUNT, 2)).astype(np.float16) for _ in range(2))
v = "<2 x half>"
out = run_on_pairs(
    v,
    a,
    b,
    [
        (v, f"fmul {v} %a, %b"),
        (v, f"shufflevector {v} %a, {v} %b, <2 x i32> <i32 3, i32 0>"),
        ("half", f"extractelement {v} %a, i32 1"),
        (v, f"insertelement {v} %a, half 2.0, i32 0"),
        ("<2 x float>", f"fpext {v} %a to <2 x float>"),
    ],
)
halves = out.view(np.float16).reshape(5, COUNT, 4)
check(halves[0, :, :2], a * b, "fmul")
check(halves[1, :, :2], np.stack([b[:, 1], a[:, 0]], 1), "shufflevector")
check(halves[2, :, 0], a[:, 1], "extractelement")
check(halves[3, :, :2], np.stack([np.full(COUNT, 2), a[:, 1]], 1), "insertelement")
check(out[4].view(np.float32), a.ravel(), "fpext")

# Phis that swap, recursion, a struct result, a switch, a global table, and stack memory.
out = np.zeros(6, np.int32)
run(
    """
@table = private constant [3 x i16] [i16 10, i16 20, i16 30]
define { i32, i32 } @fibonacci(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %loop ]
  %b = phi i32 [ 1, %entry ], [ %sum, %loop ]
  %a = phi i32 [ 0, %entry ], [ %b, %loop ]
  %sum = add i32 %a, %b
  %next = add i32 %i, 1
  %more = icmp slt i32 %i, %n
  br i1 %more, label %loop, label %exit
exit:
  %first = insertvalue { i32, i32 } poison, i32 %a, 0
  %both = insertvalue { i32, i32 } %first, i32 %b, 1
  ret { i32, i32 } %both
}
define i32 @factorial(i32 %n) {
  switch i32 %n, label %deeper [
    i32 0, label %one
    i32 1, label %one
  ]
one:
  ret i32 1
deeper:
  %less = sub i32 %n, 1
  %rest = call i32 @factorial(i32 %less)
  %product = mul i32 %rest, %n
  ret i32 %product
}
define void @k_mix_aiv(ptr addrspace(1) %out, i32 %n, float %scale) {
  %stack = alloca [6 x i32]
  call void @llvm.memset.p0.i64(ptr %stack, i8 255, i64 24, i1 false)
  %pair = call { i32, i32 } @fibonacci(i32 %n)
  %a = extractvalue { i32, i32 } %pair, 0
  %b = extractvalue { i32, i32 } %pair, 1
  %product = call i32 @factorial(i32 %n)
  %short = load i16, ptr getelementptr (i16, ptr @table, i64 2)
  %real = uitofp i16 %short to float
  %scaled = fmul float %real, %scale
  %whole = fptosi float %scaled to i32
  %v0 = insertelement <4 x i32> poison, i32 %a, i32 0
  %v1 = insertelement <4 x i32> %v0, i32 %b, i32 1
  %v2 = insertelement <4 x i32> %v1, i32 %product, i32 2
  %v3 = insertelement <4 x i32> %v2, i32 %whole, i32 3
  store <4 x i32> %v3, ptr %stack
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %stack, i64 20, i1 false)
  ret void
}""",
    out,
    10,
    -0.25,
)
check(out, [34, 55, 3628800, -7, -1, 0], "control flow")
