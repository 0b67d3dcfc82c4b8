# RUN: %python %s
"""Queries, votes, shuffles, reductions and barriers, also where a warp is not full or its lanes part."""

import numpy as np
from runtest import check, rng, run, sample
from threads import Threads


def per_warp(values, function, active=None):
    """Gives each active thread `function` of the active values of its warp and of their lane numbers, and others 0."""
    active = np.ones(len(values), bool) if active is None else active
    result = [0] * len(values)
    for start in range(0, len(values), 32):
        lanes = np.flatnonzero(active[start : start + 32])
        for lane in lanes:
            result[start + lane] = function(values[start + lanes], lanes)
    return np.array(result)


def ballot(flags, lanes):
    return sum(1 << int(lane) for lane in lanes[flags])


def test_queries():
    threads = Threads(5, 3, 4)
    index = np.arange(60, dtype=np.uint32)
    own = np.uint32(1) << index % 32
    for name, want in {
        "tid_x": index % 5,
        "tid_y": index // 5 % 3,
        "tid_z": index // 15,
        "laneid": index % 32,
        "block_dim_x": index * 0 + 5,
        "block_dim_y": index * 0 + 3,
        "block_dim_z": index * 0 + 4,
        **{f"{query}_{axis}": index * 0 for query in ("block_idx", "grid_dim") for axis in "xyz"},
        "veccoreid": index * 0,
        "lanemask_eq": own,
        "lanemask_lt": own - 1,
        "lanemask_le": own - 1 | own,
        "lanemask_ge": ~(own - 1),
        "lanemask_gt": ~(own - 1 | own),
    }.items():
        threads.expect(f"pto.get_{name} : i32", "i32", want)
    for bits in (32, 64):
        before = threads.op(f"pto.get_clock{bits} : i{bits}")
        threads.lines.append(f"%end{bits} = pto.get_block_dim_x : i32")
        threads.lines.append(f"scf.for %i = %ny to %end{bits} step %ny : i32 {{ pto.threadfence }}")
        after = threads.op(f"pto.get_clock{bits} : i{bits}")
        threads.expect(f"arith.cmpi ult, {before}, {after} : i{bits}", "i1", np.ones(60, bool))
    threads.run()


def tree_sum(values):
    """Neighbours first, with a rounding at each level."""
    return values[0] if len(values) == 1 else tree_sum(values[0::2] + values[1::2])


def test_exchanges():
    threads = Threads(80)
    flags = np.concatenate([np.ones(32, bool), rng.random(32) < 0.5, np.zeros(16, bool)])
    flag = threads.op(f"arith.trunci {threads.load('i8', flags)} : i8 to i1")
    threads.expect(f"pto.vote_all {flag} : i1 -> i1", "i1", per_warp(flags, lambda v, _: v.all()))
    threads.expect(f"pto.vote_any {flag} : i1 -> i1", "i1", per_warp(flags, lambda v, _: v.any()))
    threads.expect(f"pto.vote_uni {flag} : i1 -> i1", "i1", per_warp(flags, lambda v, _: len(set(v)) == 1))
    threads.expect(f"pto.vote_ballot {flag} : i1 -> i32", "i32", per_warp(flags, ballot).astype(np.uint32))

    for element, kind, word in [
        ("si32", "i32", "signed"),
        ("ui32", "i32", "unsigned"),
        ("f16", "f16", ""),
        ("f32", "f32", ""),
    ]:
        x = sample(element, 80, special=bool(word))
        wide = x.astype(np.int64) if word else x
        for name, function in [("add", tree_sum), ("max", np.max), ("min", np.min)]:
            want = per_warp(wide, lambda v, _, function=function: function(v)).astype(x.dtype)
            threads.expect(f"pto.redux_{name} {threads.load(kind, x)} {word} : {kind} -> {kind}", kind, want)

    index = np.arange(80)
    for element, kind in [("ui32", "i32"), ("ui64", "i64"), ("ui16", "f16"), ("ui32", "vector<2xf16>"), ("ui8", "i8")]:
        x = sample(element, 80)
        for width in (16, 32):
            step, own = rng.integers(0, width, 80, np.int32), index % width
            for name, source in {"idx": step, "up": own - step, "down": own + step, "bfly": own ^ step}.items():
                thread = index - own + source
                # An idle lane gives junk, so these threads read their own value.
                step_taken = np.where(thread < 80, step, own * (name == "idx")).astype(np.int32)
                want = x[np.where((source >= 0) & (source < width) & (thread < 80), thread, index)]
                operands = f"{threads.load(kind, x)}, {threads.load('i32', step_taken)}"
                threads.expect(
                    f"pto.shuffle_{name} {operands} {{width = {width} : i32}} : {kind}, i32 -> {kind}", kind, want
                )
    threads.run()


def test_divergence():
    threads = Threads(64)
    bits, trips = rng.integers(0, 16, 64, np.int32), rng.integers(0, 5, 64, np.int32)
    threads.lines.append("%true = arith.constant true\n%c0 = arith.constant 0 : i32\n%c1 = arith.constant 1 : i32")
    loaded, limit = threads.load("i32", bits), threads.load("i32", trips)
    is_odd = bits % 2 == 1
    everyone = np.ones(64, bool)
    odd = threads.op(f"arith.trunci {loaded} : i32 to i1")
    vote = "pto.vote_ballot %true : i1 -> i32"
    arm = f"{{ %seen = {vote}\nscf.yield %seen : i32 }}"
    want = per_warp(everyone, ballot, is_odd) + per_warp(everyone, ballot, ~is_odd)
    threads.expect(f"scf.if {odd} -> i32 {arm} else {arm}", "i32", want.astype(np.uint32))
    threads.expect(vote, "i32", np.full(64, 0xFFFFFFFF, np.uint32))

    # Lanes reach the one vote in different trips, and must meet only those of the same trip.
    loop = f"""scf.for %trip = %c0 to {limit} step %c1 iter_args(%sum = %c0) -> i32 : i32 {{
      %shifted = arith.shrui {loaded}, %trip : i32
      %takes = arith.trunci %shifted : i32 to i1
      %found = scf.if %takes -> i32 {arm} else {{ scf.yield %c0 : i32 }}
      %next = arith.addi %sum, %found : i32
      scf.yield %next : i32
    }}"""
    want = sum(per_warp(everyone, ballot, (trip < trips) & (bits >> trip & 1 == 1)) for trip in range(4))
    threads.expect(loop, "i32", want.astype(np.uint32))
    threads.expect(vote, "i32", np.full(64, 0xFFFFFFFF, np.uint32))
    threads.run()


def kernel(body, threads):
    return f"""
func.func @k(%data: !pto.ptr<i32, gm>) attributes {{pto.kernel}} {{
  %address = arith.constant 0 : i64
  %c0 = arith.constant 0 : index
  %shared = pto.castptr %address : i64 -> !pto.ptr<i32, ub>
  pto.section.simt<<<{threads}, 1, 1>>> {{
    %tid = pto.get_tid_x : i32
    %t = arith.index_cast %tid : i32 to index
    {body}
  }}
  return
}}"""


def test_barrier():
    data = sample("si32", 3 * 2048).reshape(3, 2048)
    want = data[:, ::-1].copy()
    run(
        kernel(
            """
    %last = arith.constant 2047 : index
    %length = arith.constant 2048 : index
    %block = pto.get_block_idx
    %row = arith.index_cast %block : i64 to index
    %start = arith.muli %row, %length : index
    %own = pto.addptr %data, %start : <i32, gm> -> <i32, gm>
    %value = pto.load %own[%t] : <i32, gm> -> i32
    pto.store %value, %shared[%t] : <i32, ub>, i32
    pto.syncthreads
    %mirror = arith.subi %last, %t : index
    %other = pto.load %shared[%mirror] : <i32, ub> -> i32
    pto.store %other, %own[%t] : <i32, gm>, i32""",
            2048,
        ),
        data,
        blocks=3,
    )
    check(data, want, "reversed through UB")


def test_waiting_for_a_later_block():
    data = np.zeros(1, np.int32)
    run(
        kernel(
            """
    %nothing = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %blocks = pto.get_block_num
    %all = arith.trunci %blocks : i64 to i32
    %old = pto.atomic_add %data, %one : !pto.ptr<i32, gm>, i32 -> i32
    scf.while : () -> () {
      %arrived = pto.atomic_or %data, %nothing : !pto.ptr<i32, gm>, i32 -> i32
      %early = arith.cmpi ult, %arrived, %all : i32
      scf.condition(%early)
    } do {
      scf.yield
    }""",
            1,
        ),
        data,
        blocks=3,
    )
    assert data[0] == 3


def test_findings():
    data = np.zeros(1, np.int32)
    split = "%odd = arith.trunci %tid : i32 to i1\nscf.if %odd { pto.syncthreads } else { pto.syncthreads }"
    run(kernel(split, 32), data, findings=["divergent-barrier"])
    run(kernel("%v = pto.resume {slot = 3} : i32", 1), data, findings=["not-kept"])
    grid = "%n = pto.get_grid_dim_x : i32\npto.store %n, %shared[%t] : <i32, ub>, i32"
    run(kernel(grid, 1), data, blocks=2, findings=["bad-operand"])

    launch = """
func.func @k(%threads: i32) attributes {pto.kernel} {
  %one = arith.constant 1 : i32
  pto.simt_launch @body<<<%threads, %one, %one>>>() : () -> ()
  return
}
func.func @body() attributes {pto.simt_entry, pto.simt_max_threads = 64 : i32} { return }"""
    run(launch, 64)
    assert "compiled for at most 64" in run(launch, 65, findings=["bad-operand"]).stderr
    run(launch, 0, failure="bad-operand")
    run(launch, 2049, failure="bad-operand")


test_queries()
test_exchanges()
test_divergence()
test_barrier()
test_waiting_for_a_later_block()
test_findings()
