# RUN: %python %s
"""PMU regions and hand-written sequences: their records, pmu.csv, and the window in which CNT_TOTAL is lost."""

import re
import struct
import tempfile
from pathlib import Path

import numpy as np
from command import compiled, ptoas
from cubekernel import CubeKernel, small_integers, wide
from debugkernel import kernel, on_both_cores, pmu_rows, read_csv, run_saving
from runtest import check, run

WORDS = "%gm: !pto.ptr<i32, gm>"


def work(trips):
    """Every trip misses the data cache."""
    return f"""scf.for %j = #0 to {trips} step #1 {{
      %line = arith.muli %j, #16 : index
      %word = pto.load %gm[%line] : !pto.ptr<i32, gm> -> i32
      pto.dcci %gm "ENTIRE_DATA_CACHE" : !pto.ptr<i32, gm>
    }}"""


def words():
    return np.zeros(1 << 15, np.int32)


# Each pipe's work is counted in its own column, inside the region only.
body = """%ub = pto.castptr #0:i64 : i64 -> !pto.ptr<i32, ub>
LOAD
pto.pmu { LOAD } {func_id = 1}
pto.pmu {
  scf.for %i = #0 to %n step #1 {
    %x = pto.vlds %ub[#0] : !pto.ptr<i32, ub> -> !pto.vreg<64xi32>
    %all = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>
    %y = pto.vadd %x, %x, %all : !pto.vreg<64xi32>, !pto.vreg<64xi32>, !pto.mask<b32> -> !pto.vreg<64xi32>
    %at = arith.muli %i, #64 : index
    %out = pto.addptr %ub, #64 : !pto.ptr<i32, ub> -> !pto.ptr<i32, ub>
    pto.vsts %y, %out[%at], %all : !pto.vreg<64xi32>, !pto.ptr<i32, ub>, !pto.mask<b32>
  }
} {func_id = 2}
pto.pmu #-2:i64 : i64 {
  pto.mte_ub_gm %ub, %gm, #512:i64 nburst(#1:i64, #0:i64, #0:i64)
    : !pto.ptr<i32, ub>, !pto.ptr<i32, gm>, i64, i64, i64, i64
} {func_id = 4294967295}
pto.pmu {}""".replace(
    "LOAD",
    """pto.mte_gm_ub %gm, %ub, #0:i64, #256:i64 nburst(#1:i64, #0:i64, #0:i64)
      : !pto.ptr<i32, gm>, !pto.ptr<i32, ub>, i64, i64, i64, i64, i64
    pto.barrier <PIPE_ALL>""",
).replace("pto.pmu #-2", "pto.barrier <PIPE_ALL> pto.pmu #-2")
source, data = kernel(body, WORDS + ", %n: index"), np.arange(128, dtype=np.int32)
done, text = run_saving("pmu", source, data, 100)
check(data, np.concatenate([np.arange(64), 2 * np.arange(64)]))
header, *lines = text.decode().splitlines()
assert header == (
    "thread_id,core_id,task_id,func_id,core_type,pmu_total_cycles,pmu_idc_aic_vec_busy_o,cube_instr_busy,"
    "scalar_instr_busy,mte1_instr_busy,mte2_instr_busy,mte3_instr_busy,icache_req,icache_miss,pmu_fix_instr_busy,"
    "event_type"
)
assert re.fullmatch(r"0,1,0x0000000000000001,2,1(,\d+){10},2", lines[1]), lines
rows = pmu_rows(source, data, 100)
assert [(row["task_id"], row["func_id"]) for row in rows] == [(0, 1), (1, 2), (2**64 - 2, 2**32 - 1), (3, 0)]
for row, pipes in zip(rows, [["mte2_instr_busy"], ["pmu_idc_aic_vec_busy_o"], ["mte3_instr_busy"], []], strict=True):
    busy = {name: count for name, count in row.items() if "busy" in name and count}
    assert set(busy) == {"scalar_instr_busy", *pipes} and max(busy.values()) <= row["pmu_total_cycles"], row
assert rows[1]["pmu_idc_aic_vec_busy_o"] == done.stats["vector_cycles"]
assert rows[3]["pmu_total_cycles"] < 20, rows[3]

# The raw records have the published layout.
_, saved = run_saving("save-pmu-buffer", source, data, 100, flags=["--pmu-records=4"])
for row, line in zip(rows, struct.iter_unpack("<QIiQ10I", saved[-256:]), strict=True):
    assert line == (*list(row.values())[2:-1], 0), (row, line)

# Without a buffer the body still runs. With a small one the first records stay.
data = np.arange(128, dtype=np.int32)
assert pmu_rows(source, data, 1, flags=["--pmu-records=0"]) == []
check(data[64:], 2 * np.arange(64))
done, text = run_saving("pmu", source, data, 100, flags=["--pmu-records=3"])
assert text.decode().splitlines()[1:] == lines[:3] and "PMU records dropped: 1;" in done.stderr, done

# The cube's pipes have their columns too.
cube, (a, b) = CubeKernel(), (small_integers("f16", 16, 16) for _ in range(2))
cube.cube.append("pto.pmu {")
left, right = cube.operands("f16", a, "f16", b)
result = cube.at("l0c", "f32")
cube.op("mad", left, right, result, 16, 16, 16)
cube.expect_result(result, wide(a) @ wide(b), "product")
cube.cube.append("}")
with tempfile.NamedTemporaryFile() as file:
    cube.run(flags=[f"--pmu={file.name}"])
    (row,) = read_csv(Path(file.name).read_bytes())
busy = {name.removesuffix("_instr_busy") for name, count in row.items() if "busy" in name and count}
assert (row["core_type"], busy) == (0, {"scalar", "mte2", "mte1", "cube", "pmu_fix"}), row

# Every core of a full chip has its own counters. Block b works b times.
body = f"%block = pto.get_block_idx %n = arith.index_cast %block : i64 to index pto.pmu %n : index {{ {work('%n')} }}"
for flags in (["--seed=2"], ["--no-check", "--threads=3"]):
    rows = pmu_rows(on_both_cores(body, WORDS), words(), blocks=36, flags=flags)
    want = [(slot, 0, slot) for slot in range(36)] + [(36 + at, 1, at // 2) for at in range(72)]
    assert [(row["core_id"], row["core_type"], row["task_id"]) for row in rows] == want
    steps = np.diff([row["pmu_total_cycles"] for row in rows[1:36]])
    assert steps[0] > 0 and all(steps == steps[0]), steps

# A region loses none of 1,024 totals, though the cache is cold at its end. Other bits of CTRL stay.
body = f"""%old = pto.get_ctrl : i64
%marked = pto.sbitset1 %old, #48:i64 : i64, i64 -> i64
pto.set_ctrl %marked : i64
scf.for %i = #0 to #1024 step #1 {{ pto.pmu {{ {work("#2")} }} }}
%new = pto.get_ctrl : i64
%same = arith.cmpi eq, %new, %marked : i64
pto.assert %same"""
assert ptoas("--emit-vpto-llvm-ir", source=kernel(body, WORDS)).stderr == b""
rows = pmu_rows(kernel(body, WORDS), words(), flags=["--model-faults"])
assert [row["task_id"] for row in rows] == list(range(1024))
assert len({row["pmu_total_cycles"] for row in rows}) == 1 and rows[0]["pmu_total_cycles"] > 0, rows[:2]

# In the IR, only address arithmetic stands between closing the gate and both halves of CNT_TOTAL.
window = re.search(
    r"(?s)SBITSET0.*?SET\.CTRL[^\n]*\n(.*?LD\.DEV.*?)[^\n]*LD\.DEV", compiled(kernel(body, WORDS)).decode()
)
assert set(re.findall(r"(?m)^\s*(?:%\S+ = )?(\S+)", window[1])) <= {"add", "inttoptr", "call", "trunc", "zext"}, window[
    1
]
assert window[1].count("call") == 1, window[1]


def by_hand(early, late):
    """Stores CNT_TOTAL and the scalar counter of 1,024 tasks. Every fourth leaves the cache cold."""
    return kernel(
        f"""{early}
        scf.for %i = #0 to #1024 step #1 {{
          %ctrl = pto.get_ctrl : i64
          %on = pto.sbitset1 %ctrl, #0:i64 : i64, i64 -> i64
          %off = pto.sbitset0 %ctrl, #0:i64 : i64, i64 -> i64
          pto.set_ctrl %on : i64
          %phase = arith.remui %i, #4 : index
          %cools = arith.cmpi eq, %phase, #0 : index
          scf.if %cools {{ pto.dcci %gm "ENTIRE_DATA_CACHE" : !pto.ptr<i32, gm> }}
          pto.set_ctrl %off : i64
          {late}
          %total = pto.ld_dev %base[#{0x4260 // 4}] : !pto.ptr<i32, gm> -> i32
          %scalar = pto.ld_dev %base[#{0x4220 // 4}] : !pto.ptr<i32, gm> -> i32
          %second = arith.addi %i, #1024 : index
          pto.st_dev %total, %gm[%i] : !pto.ptr<i32, gm>, i32
          pto.st_dev %scalar, %gm[%second] : !pto.ptr<i32, gm>, i32
        }}""",
        WORDS,
    )


BASE = "%base = pto.pmu_base : !pto.ptr<i32, gm>"
for source, faults, lost, findings in [
    (by_hand(BASE, ""), ["--model-faults"], [], []),
    (by_hand("", BASE), ["--model-faults"], range(0, 1024, 4), ["pmu-total-lost"]),
    (by_hand("", BASE), [], [], ["pmu-total-lost"]),
]:
    data = words()
    done = run(source, data, flags=faults, findings=findings)
    assert np.flatnonzero(data[:1024] == 0).tolist() == list(lost)
    # The event counters hold their values, and reading clears them.
    assert data[1024:2048].min() > 0 and data[1024:2048].max() < 20
    assert ("warning: CNT_TOTAL may read 0" in done.stderr) == bool(findings), done.stderr

# A kernel may select another event: counter 9 counts scalar work once it is told to.
body = f"""{BASE}
pto.pmu {{ {work("#3")} }}
pto.st_dev #1:i32, %base[#{(0x2500 + 4 * 9) // 4}] : !pto.ptr<i32, gm>, i32
pto.pmu {{ {work("#3")} }}"""
_, saved = run_saving("save-pmu-buffer", kernel(body, WORDS), words(), flags=["--pmu-records=2"])
before, after = struct.iter_unpack("<24x10I", saved[-128:])
assert before[9] == 0 and after[9] == after[2] > 0, (before, after)

for offset, type in [(0x4258, "i32"), (0x4260, "i64"), (1 << 16, "i32")]:
    pointer = f"!pto.ptr<{type}, gm>"
    read = f"%x = pto.ld_dev %base[#{offset * 8 // int(type[1:])}] : {pointer} -> {type}"
    run(kernel(f'%base = pto.pmu_base : {pointer} {read} pto.print "%d", %x : {type}'), findings=["pmu-register"])
