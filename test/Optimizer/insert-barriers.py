# RUN: %python %s
"""Random loops of overlapping vector and scalar accesses, with no mem_bar of their own, must run without a race."""

import numpy as np
from runtest import check, rng, run

V, UB, M = "!pto.vreg<64xi32>", "!pto.ptr<i32, ub>", "!pto.mask<b32>"
FLAG, ROWS = "--enable-vecscope-mem-bar", 16


def kernel(body):
    constants = "\n".join(f"%c{value} = arith.constant {value} : index" for value in range(0, 64 * ROWS, 64))
    return f"""func.func @test(%gm: !pto.ptr<i32, gm>, %taken: i1) attributes {{pto.kernel}} {{
      {constants}
      %one = arith.constant 1 : index
      %zero = arith.constant 0 : i64
      %once = arith.constant 1 : i64
      %size = arith.constant {256 * ROWS} : i64
      %ub = pto.castptr %zero : i64 -> {UB}
      pto.mte_gm_ub %gm, %ub, %zero, %size nburst(%once, %size, %size)
        : !pto.ptr<i32, gm>, {UB}, i64, i64, i64, i64, i64
      pto.barrier #pto.pipe<PIPE_ALL>
      pto.vecscope {{
        %all = pto.pset_b32 "PAT_ALL" : {M}
        {body}
      }}
      pto.barrier #pto.pipe<PIPE_ALL>
      pto.mte_ub_gm %ub, %gm, %size nburst(%once, %size, %size) : {UB}, !pto.ptr<i32, gm>, i64, i64, i64, i64
      return
    }}"""


def double(name, source, target, base="%c0"):
    return f"""%from{name} = arith.addi {base}, %c{64 * source} : index
      %to{name} = arith.addi {base}, %c{64 * target} : index
      %x{name} = pto.vlds %ub[%from{name}] : {UB} -> {V}
      %y{name} = pto.vadd %x{name}, %x{name}, %all : {V}, {V}, {M} -> {V}
      pto.vsts %y{name}, %ub[%to{name}], %all : {V}, {UB}, {M}
    """


def double_by_elements(name, source, target, base="%c0"):
    return f"""scf.for %lane{name} = %c0 to %c64 step %one {{
      %at{name} = arith.addi {base}, %lane{name} : index
      %from{name} = arith.addi %at{name}, %c{64 * source} : index
      %to{name} = arith.addi %at{name}, %c{64 * target} : index
      %x{name} = pto.load %ub[%from{name}] : {UB} -> i32
      %y{name} = arith.addi %x{name}, %x{name} : i32
      pto.store %y{name}, %ub[%to{name}] : {UB}, i32
    }}
    """


def statement(name, depth, base):
    """Its text, and the moves that it makes as a function of the innermost loop's counter."""
    kind = rng.integers(4) if depth else 0
    if kind < 2:
        source, target = rng.integers(6, size=2)
        write = double if rng.integers(3) else double_by_elements
        return write(name, source, target, base), lambda row: [(row + source, row + target)]
    inner = f"%i{name}" if kind == 2 else base
    parts = [statement(f"{name}_{index}", depth - 1, inner) for index in range(2)]
    if kind == 3:
        return f"scf.if %taken {{ {parts[0][0]} }} else {{ {parts[1][0]} }}\n", parts[0][1]
    text = f"scf.for {inner} = %c0 to %c256 step %c64 {{ {parts[0][0]} {parts[1][0]} }}\n"
    return text, lambda _: [move for row in range(4) for _, moves in parts for move in moves(row)]


for program in range(30):
    parts = [statement(index, 2, "%c0") for index in range(3)]
    want = rng.integers(1000, size=(ROWS, 64), dtype=np.int32)
    got = want.copy()
    for source, target in (move for _, moves in parts for move in moves(0)):
        want[target] = 2 * want[source]
    run(kernel("".join(text for text, _ in parts)), got, 1, flags=[FLAG, *["-O0"] * (program % 2)])
    check(got, want, f"program {program}")


def barriers(body, **options):
    counts = run(kernel(body), np.ones((ROWS, 64), np.int32), 1, **options).stats["intrinsics"]
    return sum(count for name, count in counts.items() if "mem.bar" in name)


def loop(source, target):
    return f"scf.for %i = %c0 to %c256 step %c64 {{ {double(0, source, target, '%i')} }}"


assert barriers(loop(0, 1), flags=["-O0"], findings=["race"]) == 0
assert barriers(loop(0, 1), flags=["-O0", FLAG]) == 4
assert barriers(loop(0, 0), flags=["-O0", FLAG]) == 0, "an update in place needs none"
for first, second in (double, double_by_elements), (double_by_elements, double):
    assert barriers(first(0, 0, 1) + second(1, 1, 2), flags=["-O0"], findings=["race"]) == 0
    assert barriers(first(0, 0, 1) + second(1, 1, 2), flags=[FLAG]) > 0
    assert barriers(first(0, 0, 1) + second(1, 2, 3), flags=[FLAG]) == 0
