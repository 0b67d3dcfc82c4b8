# RUN: %python %s %t
"""The ops between devices, with each rank's window in a buffer of its own, and the barrier between blocks."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from runtest import check, rng, run

RANKS, ROWS, COLS = 3, 5, 20
folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
VIEW, STACK = "!pto.tensor_view<5x20xf32>", "!pto.tensor_view<15x20xf32>"
COUNTER, TILE = "!pto.tensor_view<1xi32>", "!pto.tile_buf<vec, 2x16xf32>"
# A window has a counter, then from byte 512 on a matrix, and then room for one from each rank.
HEADER, SIZE = 128, ROWS * COLS


def views(suffix, rank):
    return f"""
    %base{suffix} = pto.load_scalar %table[{rank}] : !pto.ptr<i64> -> i64
    %bytes{suffix} = arith.subi %base{suffix}, %own_base : i64
    %distance{suffix} = arith.index_cast %bytes{suffix} : i64 to index
    %words{suffix} = arith.divsi %distance{suffix}, %c4 : index
    %counter_at{suffix} = pto.addptr %counter, %words{suffix} : !pto.ptr<i32> -> !pto.ptr<i32>
    %in_at{suffix} = pto.addptr %data, %words{suffix} : !pto.ptr<f32> -> !pto.ptr<f32>
    %out_at{suffix} = pto.addptr %in_at{suffix}, %c100 : !pto.ptr<f32> -> !pto.ptr<f32>
    %signal{suffix} = pto.make_tensor_view %counter_at{suffix}, shape = [%c1], strides = [%c1] : {COUNTER}
    %in{suffix} = pto.make_tensor_view %in_at{suffix}, shape = [%c5, %c20], strides = [%c20, %c1] : {VIEW}
    %out{suffix} = pto.make_tensor_view %out_at{suffix}, shape = [%c5, %c20], strides = [%c20, %c1] : {VIEW}
    %stack{suffix} = pto.make_tensor_view %out_at{suffix}, shape = [%c15, %c20], strides = [%c20, %c1] : {STACK}"""


def launch(body, findings=""):
    """Runs `body` on each rank. Gives the matrices that the ranks start with, and what follows them afterwards."""
    constants = "\n".join(f"%c{number} = arith.constant {number} : index" for number in (0, 1, 2, 3, 4, 5, 15, 20, 100))
    source = f"""
    func.func @k(%counter: !pto.ptr<i32>, %data: !pto.ptr<f32>, %table: !pto.ptr<i64>, %rank: index)
        attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{
      {constants}
      %one = arith.constant 1 : i32
      %own_base = pto.load_scalar %table[%rank] : !pto.ptr<i64> -> i64
      %above = arith.addi %rank, %c1 : index
      %next = arith.remui %above, %c3 : index
      %is_root = arith.cmpi eq, %rank, %c1 : index
      {views("", "%rank")} {views("_next", "%next")} {"".join(views(rank, f"%c{rank}") for rank in range(RANKS))}
      %ping = pto.alloc_tile : {TILE}
      %pong = pto.alloc_tile : {TILE}
      %total = pto.alloc_tile : {TILE}
      {body}
      return
    }}"""
    windows = rng.integers(1, 100, (RANKS, HEADER + (1 + RANKS) * SIZE)).astype(np.float32)
    windows[:, :HEADER] = 0
    names = [f"w{rank}" for rank in range(RANKS)]
    flags = [f"--ranks={RANKS}", f"--buffer=table=zeros:{8 * RANKS}", "--addresses=table=" + ",".join(names)]
    for name, window in zip(names, windows, strict=True):
        window.tofile(folder / name)
        flags += [f"--buffer={name}={folder / name}", f"--save={name}={folder / name}"]
    arguments = [",".join(names), ",".join(f"{name}+{4 * HEADER}" for name in names), "table", "0,1,2"]
    done = subprocess.run(
        ["pto-sim", "-", *flags, *(f"--arg={each}" for each in arguments)], input=source, capture_output=True, text=True
    )
    assert done.returncode == (2 if findings else 0) and findings in done.stderr, done.stderr
    after = np.stack([np.fromfile(folder / name, np.float32) for name in names])
    return (each[:, HEADER:].reshape(RANKS, -1, ROWS, COLS) for each in (windows, after))


def group(name):
    return f"group(%{name}0, %{name}1, %{name}2)"


def on_root(text):
    return "scf.if %is_root {\n" + text + "\n}"


# Each rank adds its matrix to the next one's, and then reads what it was sent.
PUT = f"pto.comm.tput(%out_next, %in, buf(%ping, %pong) : {VIEW}, {VIEW}, {TILE}, {TILE})"
FORWARD = f"pto.comm.tget(%in, %out, buf(%ping) : {VIEW}, {VIEW}, {TILE})"
for kind, wait in [("atomic_add", "ge"), ("set", "eq")]:
    before, after = launch(f"""
      {PUT} {{atomicType = #pto<atomic_type atomic_add>}}
      pto.cmo.cacheinvalid %out_next single_cache_line : {VIEW}
      pto.fence.barrier_all #pto.fence_scope<gm>
      pto.comm.tnotify(%signal_next, %one : {COUNTER}, i32) {{notifyOp = #pto<notify_op {kind}>}}
      pto.comm.twait(%signal, %one : {COUNTER}, i32) {{cmp = #pto<wait_cmp {wait}>}}
      pto.cmo.cacheinvalid all #pto.address_space<gm>
      %arrived = pto.comm.ttest(%signal, %one : {COUNTER}, i32) {{cmp = #pto<wait_cmp eq>}} -> i1
      scf.if %arrived {{
        {FORWARD}
      }}""")
    check(after[:, 0], before[:, 1] + np.roll(before[:, 0], 1, axis=0), f"a ring with {kind}")
launch(f"{PUT}\n{FORWARD}", findings="[race]")

before, after = launch(f"""
  %workspace = pto.castptr %table : !pto.ptr<i64> -> !pto.ptr<i8>
  %session = pto.comm.build_async_session(%ping, %workspace : {TILE}, !pto.ptr<i8>) -> !pto.async_session
  %event = pto.comm.tget_async(%out, %in_next, %session : {VIEW}, {VIEW}, !pto.async_session) -> !pto.async_event
  %done = pto.comm.wait_async_event(%event, %session : !pto.async_event, !pto.async_session) -> i1""")
check(after[:, 1], np.roll(before[:, 0], -1, axis=0), "tget_async")

GROUP, ROOT = ", ".join([VIEW] * RANKS), "root = 1 : i32"
before, after = launch(
    on_root(f"pto.comm.tbroadcast(%in, recv(%ping), {group('out')} : {VIEW}, {TILE}, {GROUP}) {{{ROOT}}}")
)
check(after[:, 1], before[1, 0], "tbroadcast")
before, after = launch(
    on_root(f"pto.comm.tgather(%stack, recv(%ping), {group('in')} : {STACK}, {TILE}, {GROUP}) {{{ROOT}}}")
)
check(after[1, 1:], before[:, 0], "tgather")
before, after = launch(
    on_root(f"pto.comm.tscatter(%stack, recv(%ping), {group('in')} : {STACK}, {TILE}, {GROUP}) {{{ROOT}}}")
)
check(after[:, 0], before[1, 1:], "tscatter")
for kind, reduce in [("sum", np.sum), ("max", np.max), ("min", np.min)]:
    operands = f"%out, %total, recv(%ping, %pong), {group('in')} : {VIEW}, {TILE}, {TILE}, {TILE}, {GROUP}"
    before, after = launch(on_root(f"pto.comm.treduce({operands}) {{reduceOp = #pto<reduce_op {kind}>, {ROOT}}}"))
    check(after[1, 1], reduce(before[:, 0], axis=0), f"treduce with {kind}")

# Twice, each vector core takes its neighbour's row, and nothing but a syncall orders that.
ALL, ROW, ROW_TILE = "!pto.tensor_view<6x32xf32>", "!pto.tensor_view<1x32xf32>", "!pto.tile_buf<vec, 1x32xf32>"
for cores, mode in [("aiv_only", "hard"), ("aiv_only", "soft"), ("mix", "hard"), ("mix", "soft")]:
    operands = "%workspace : !pto.ptr<i32>" * (mode == "soft")
    barrier = f"pto.syncall({operands}) mode = #pto.sync_all_mode<{mode}>, core_type = #pto.sync_core_type<{cores}>"
    source = f"""
    func.func @k(%rows: !pto.ptr<f32>, %workspace: !pto.ptr<i32>) attributes {{pto.kernel}} {{
      {"".join(f"%c{number} = arith.constant {number} : index " for number in (0, 1, 2, 6, 32))}
      pto.section.cube {{ scf.for %step = %c0 to %c2 step %c1 {{ {barrier} {barrier} }} }}
      pto.section.vector {{
        %block = pto.get_block_idx
        %half = pto.get_subblock_idx
        %even = arith.addi %block, %block : i64
        %number = arith.addi %even, %half : i64
        %core = arith.index_cast %number : i64 to index
        %above = arith.addi %core, %c1 : index
        %next = arith.remui %above, %c6 : index
        %all = pto.make_tensor_view %rows, shape = [%c6, %c32], strides = [%c32, %c1] : {ALL}
        %own = pto.partition_view %all, offsets = [%core, %c0], sizes = [%c1, %c32] : {ALL} -> {ROW}
        %other = pto.partition_view %all, offsets = [%next, %c0], sizes = [%c1, %c32] : {ALL} -> {ROW}
        %tile = pto.alloc_tile : {ROW_TILE}
        scf.for %step = %c0 to %c2 step %c1 {{
          pto.tload ins(%other : {ROW}) outs(%tile : {ROW_TILE})
          {barrier}
          pto.tstore ins(%tile : {ROW_TILE}) outs(%own : {ROW})
          {barrier}
        }}
      }}
      return
    }}"""
    rows = rng.standard_normal((6, 32)).astype(np.float32)
    want = np.roll(rows, -2, axis=0)
    run(source, rows, np.zeros(16, np.int32), blocks=3)
    check(rows, want, f"{mode} syncall of {cores}")
