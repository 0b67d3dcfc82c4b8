# RUN: %python %s
"""Random vector code that prints between its loads and stores shows NumPy's values in order, optimised or not."""

from functools import partial

import numpy as np
from debugkernel import dumps, kernel, read_csv, run_saving
from runtest import check, rng

GM, UB, ROW, MASK = "!pto.ptr<i32, gm>", "!pto.ptr<i32, ub>", "!pto.vreg<64xi32>", "!pto.mask<b32>"
ROWS = 3


class Program:
    """Each step is a line of IR and a function that does the same to a dict of NumPy values."""

    def __init__(self):
        self.lines, self.steps, self.names = [], [], []
        self.load()

    def add(self, line, step):
        self.lines.append(line)
        self.steps.append(step)

    def define(self, text, compute):
        name = f"%r{len(self.lines)}"
        self.names.append(name)
        self.add(f"{name} = {text}", lambda state: state.update({name: compute(state)}))

    def load(self):
        row = rng.integers(ROWS)
        self.define(f"pto.vlds %ub[#{64 * row}] : {UB} -> {ROW}", lambda state: state["ub"][row].copy())

    def compute(self):
        a, b = rng.choice(self.names, 2)
        op, function = [("vadd", np.add), ("vmul", np.multiply), ("vxor", np.bitwise_xor)][rng.integers(3)]
        text = f"pto.{op} {a}, {b}, %all : {ROW}, {ROW}, {MASK} -> {ROW}"
        self.define(text, lambda state: function(state[a], state[b]))

    def store(self):
        row, value, fence = rng.integers(ROWS), self.names[-1], 'pto.mem_bar "VV_ALL"'
        text = f"{fence} pto.vsts {value}, %ub[#{64 * row}], %all : {ROW}, {UB}, {MASK} {fence}"
        self.add(text, lambda state: np.copyto(state["ub"][row], state[value]))

    def show(self, kind):
        id, value, row = len(self.lines), rng.choice(self.names), rng.integers(ROWS)
        text, shown = [
            (f"pto.vdump {value} {{id = {id}}} : {ROW}", lambda state: state[value]),
            (
                f"%p{id} = pto.addptr %ub, #{64 * row} : {UB} -> {UB} pto.dump %p{id}, #5 {{id = {id}}} : {UB}",
                lambda state: state["ub"][row, :5],
            ),
            (f'pto.print ": dump {id}: 1 x s32 \\n  [0] %d\\n", %i : index', lambda state: np.array([state["i"]])),
        ][kind]
        self.add(text, lambda state: state["shown"].append((id, shown(state).tolist())))


for case in range(10):
    start = rng.integers(-99, 99, (ROWS, 64), np.int32)
    state, regions = {"ub": start.copy(), "shown": []}, []
    for number in range(3):
        program, trips = Program(), rng.integers(1, 4)
        # Few enough that all trips fit in the staging area.
        shows = [partial(program.show, kind) for kind in (0, 0, 1, 1, 2)]
        for action in rng.permutation(3 * [program.load, program.compute, program.compute, program.store] + shows):
            action()
        for state["i"] in range(trips):
            for step in program.steps:
                step(state)
        regions.append(f"""pto.pmu {{
          %all = pto.pset_b32 "PAT_ALL" : {MASK}
          scf.for %i = #0 to #{trips} step #1 {{ {" ".join(program.lines)} }}
        }} {{func_id = {number}}}""")
    body = f"""%ub = pto.castptr #0:i64 : i64 -> {UB}
    pto.mte_gm_ub %gm, %ub, #0:i64, #{start.nbytes}:i64 nburst(#1:i64, #0:i64, #0:i64) : {GM}, {UB}, i64{4 * ", i64"}
    pto.barrier <PIPE_ALL> {" ".join(regions)} pto.barrier <PIPE_ALL>
    pto.mte_ub_gm %ub, %gm, #{start.nbytes}:i64 nburst(#1:i64, #0:i64, #0:i64) : {UB}, {GM}, i64{3 * ", i64"}"""
    for flags in (["-O0"], [], ["--enable-vpto-soft-postupdate"]):
        data = start.copy()
        done, text = run_saving("pmu", kernel(body, f"%gm: {GM}"), data, flags=["--model-faults", *flags])
        assert [(id, values) for id, _, values in dumps(done.stdout)] == state["shown"], (case, flags)
        check(data, state["ub"], f"{case} {flags}")
        # No vector work leaves its region, and no total is lost.
        rows = read_csv(text)
        cycles = [row["pmu_idc_aic_vec_busy_o"] for row in rows]
        assert [row["func_id"] for row in rows] == [0, 1, 2] and sum(cycles) == done.stats["vector_cycles"], rows
        assert all(0 < busy <= row["pmu_total_cycles"] for busy, row in zip(cycles, rows, strict=True)), rows
