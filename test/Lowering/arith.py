# RUN: %python %s
"""Every arith op on every scalar type, on values read at run time and on constants, which are folded."""

import itertools
import operator

import numpy as np
from runtest import TYPES, check, maximum, minimum, run

BITS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64}
REALS = {"f16": TYPES["f16"], "bf16": TYPES["bf16"], "f32": TYPES["f32"], "f64": np.dtype(np.float64)}
RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


def signed(value, kind):
    return value - (value >> (BITS[kind] - 1) << BITS[kind])


def toward_zero(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def integers(kind):
    top = 1 << BITS[kind]
    return sorted({value % top for value in (0, 3, -7, -1, top // 2, top // 2 - 1)})


def reals(kind):
    return np.array([-0.0, 0.0, 2.0, -7.5, np.inf, -np.inf, np.nan], REALS[kind])


def integer_cases(kind):
    """Yields (op and its syntax, operands, type, results as (type, value))."""
    bits = BITS[kind]
    for a, b in itertools.product(integers(kind), repeat=2):
        x, y = signed(a, kind), signed(b, kind)
        wants = {"addi": a + b, "subi": a - b, "muli": a * b, "andi": a & b, "ori": a | b, "xori": a ^ b}
        wants |= {"maxsi": max(x, y), "minsi": min(x, y), "maxui": max(a, b), "minui": min(a, b)}
        if b < bits:
            wants |= {"shli": a << b, "shrui": a >> b, "shrsi": x >> b}
        if b:
            wants |= {"divui": a // b, "remui": a % b, "ceildivui": -(-a // b)}
        if b and (x, y) != (-(1 << bits - 1), -1):
            wants |= {"divsi": toward_zero(x, y), "remsi": x - y * toward_zero(x, y)}
            wants |= {"ceildivsi": -(-x // y), "floordivsi": x // y}
        for name, want in wants.items():
            yield f"{name} $0, $1 : {kind}", (a, b), [(kind, want)]
        for name, holds in RELATIONS.items():
            for sign, pair in {"": (a, b)}.items() if name in ("eq", "ne") else {"s": (x, y), "u": (a, b)}.items():
                yield f"cmpi {sign}{name}, $0, $1 : {kind}", (a, b), [("i1", holds(*pair))]
        if kind != "index":
            yield f"addui_extended $0, $1 : {kind}, i1", (a, b), [(kind, a + b), ("i1", a + b >> bits)]
            yield f"mulsi_extended $0, $1 : {kind}", (a, b), [(kind, x * y), (kind, x * y >> bits)]
            yield f"mului_extended $0, $1 : {kind}", (a, b), [(kind, a * b), (kind, a * b >> bits)]
    for a in integers(kind):
        x = signed(a, kind)
        for to in BITS:
            if "index" in (kind, to):
                wants = {} if kind == to else {"index_cast": x, "index_castui": a}
            else:
                wants = {"extsi": x, "extui": a} if BITS[to] > bits else {"trunci": a} if BITS[to] < bits else {}
            for name, want in wants.items():
                yield f"{name} $0 : {kind} to {to}", (a,), [(to, want)]
        for to in REALS if kind != "index" else ():
            yield f"sitofp $0 : {kind} to {to}", (a,), [(to, float(x))]
            yield f"uitofp $0 : {kind} to {to}", (a,), [(to, float(a))]


def real_cases(kind):
    for a, b in itertools.product(reals(kind), repeat=2):
        wants = {"addf": a + b, "subf": a - b, "mulf": a * b, "divf": a / b, "remf": np.fmod(float(a), float(b))}
        wants |= {"maximumf": maximum(a, b), "minimumf": minimum(a, b)}
        if a != 0 or b != 0:  # Either zero will do.
            wants |= {"maxnumf": np.fmax(a, b), "minnumf": np.fmin(a, b)}
        for name, want in wants.items():
            yield f"{name} $0, $1 : {kind}", (a, b), [(kind, want)]
        unordered = bool(np.isnan(a) or np.isnan(b))
        wants = {"ord": not unordered, "uno": unordered}
        for name, holds in RELATIONS.items():
            wants |= {f"o{name}": not unordered and holds(a, b), f"u{name}": unordered or holds(a, b)}
        for name, want in wants.items():
            yield f"cmpf {name}, $0, $1 : {kind}", (a, b), [("i1", want)]
    for a in reals(kind):
        yield f"negf $0 : {kind}", (a,), [(kind, -a)]
        for to, dtype in REALS.items():
            if dtype.itemsize != a.itemsize:
                yield f"{'extf' if dtype.itemsize > a.itemsize else 'truncf'} $0 : {kind} to {to}", (a,), [(to, a)]
        for to in ("i8", "i16", "i32", "i64") if np.isfinite(a) else ():
            yield f"fptosi $0 : {kind} to {to}", (a,), [(to, int(a))]
            if a >= 0:
                yield f"fptoui $0 : {kind} to {to}", (a,), [(to, int(a))]


def word_of(kind, value):
    if kind in BITS:
        return int(value) % (1 << BITS[kind])
    return int.from_bytes(np.array(float(value)).astype(REALS[kind]).tobytes(), "little")


def word_conversion(kind, name, word, to_word):
    """The lines that turn the i64 `word` into the value `name`, or the other way."""
    bits = BITS.get(kind) or 8 * REALS[kind].itemsize
    steps = [("index_cast" if kind == "index" else "bitcast", kind, f"i{bits}")]
    steps.append(("bitcast" if bits == 64 else "extui" if to_word else "trunci", f"i{bits}", "i64"))
    if to_word:
        names = [name, f"{name}_bits", word]
    else:
        names, steps = [word, f"{name}_bits", name], [(op, to, source) for op, source, to in reversed(steps)]
    return [f"{names[at + 1]} = arith.{op} {names[at]} : {a} to {b}" for at, (op, a, b) in enumerate(steps)]


def try_all(kind, values, cases):
    """Each case runs on two loaded operands, on a loaded one and a constant, and on two constants."""
    words = [word_of(kind, value) for value in values]
    lines, wants = [], []
    for at, word in enumerate(words):
        lines += [f"%at{at} = arith.constant {at} : index", f"%word{at} = pto.load %in[%at{at}] : !words -> i64"]
        lines += word_conversion(kind, f"%loaded{at}", f"%word{at}", to_word=False)
        literal = hex(word) if kind in REALS else signed(word, kind) if kind != "i1" else word
        lines.append(f"%constant{at} = arith.constant {literal} : {kind}")
    for text, operands, results in cases:
        for constants in range(len(operands) + 1):
            op = text
            for position, operand in enumerate(operands):
                origin = "constant" if position >= len(operands) - constants else "loaded"
                op = op.replace(f"${position}", f"%{origin}{words.index(word_of(kind, operand))}")
            lines.append(f"{', '.join(f'%r{len(wants) + at}' for at in range(len(results)))} = arith.{op}")
            for to, want in results:
                at = len(wants)
                lines += word_conversion(to, f"%r{at}", f"%w{at}", to_word=True)
                lines += [f"%to{at} = arith.constant {at} : index", f"pto.st_dev %w{at}, %out[%to{at}] : !words, i64"]
                wants.append((to, want, f"{op} on {operands}"))
    body = "\n".join(lines)
    got = np.zeros(len(wants), np.uint64)
    source = f"!words = !pto.ptr<i64, gm>\nfunc.func @test(%in: !words, %out: !words) {{\n{body}\nreturn\n}}"
    run(source, np.array(words, np.uint64), got)
    for word, (to, want, label) in zip(got, wants, strict=True):
        if int(word) != word_of(to, want):
            assert to in REALS, f"{label} is {word}, not {word_of(to, want)}"
            check(np.array([word]).view(REALS[to])[:1], np.array(float(want)).astype(REALS[to]), label)


for kind in BITS:
    try_all(kind, integers(kind), integer_cases(kind))
for kind in REALS:
    try_all(kind, reals(kind), real_cases(kind))
