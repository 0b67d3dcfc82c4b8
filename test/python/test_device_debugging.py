"""Device print, assertions, dumps, the PMU and profiles, as Python sees them."""

import contextlib
import io
import json
import re

import numpy as np
import ptoas
import pytest
from ptodsl import TraceError, pto, vmi

Floats = pto.ptr(pto.f32, "gm")


def load_row(x):
    row = pto.castptr(0, pto.ptr(pto.f32, "ub"))
    pto.mte_gm_ub(x, row, 0, 32, nburst=(1, 0, 0))
    pto.set_flag("MTE2", "V")
    pto.wait_flag("MTE2", "V")
    return row


@pto.jit(kernel_kind="vector")
def count_down(n: pto.si32, step: pto.f32):
    for i in range(n, 0, -1):
        pto.print("%d: %.2f %u %d%% é\n", i, i * step, pto.ui8(n) - 5, 7)


def test_print_is_collected_and_echoed(capsys):
    expected = "".join(f"{i}: {i * 0.25:.2f} 254 7% é\n" for i in (3, 2, 1))
    assert count_down.simulate(3, 0.25).printed == capsys.readouterr().out == expected
    assert count_down.simulate(3, 0.25, echo=False).printed == expected and not capsys.readouterr().out


@pytest.mark.parametrize("lines", [1, 10**9])
def test_an_error_in_stdout_ends_the_run(lines):
    closed = io.StringIO()
    closed.close()
    with contextlib.redirect_stdout(closed), pytest.raises(ValueError, match="closed file"):
        count_down.simulate(lines, 1.0)


def test_dumps_show_memory_vectors_and_masks():
    @pto.jit(kernel_kind="vector")
    def kernel(x: Floats):
        row = load_row(x)
        pto.dump(row + 1, 3, id=1)
        with pto.vecscope():
            doubled = vmi.vmul(vmi.vload(row, size=4), 2)
            pto.vdump(doubled, id=2)
            pto.vdump(vmi.vcmps(doubled, 3, vmi.create_mask(4, size=4), "gt"), id=3)
            pto.print("in the scope\n")
        pto.timestamp(id=4)

    printed = kernel.simulate(np.arange(8, dtype=np.float32)).printed
    assert re.findall(r"dump (\d):.*\n *\[0\] (.*)", printed) == [("1", "1 2 3"), ("2", "0 2 4 6"), ("3", "0 0 1 1")]
    assert re.search(r"in the scope\n.*timestamp 4", printed)


def test_dropped_prints_give_a_warning():
    @pto.jit(kernel_kind="vector")
    def kernel(x: Floats):
        row = load_row(x)
        with pto.vecscope():
            for _ in range(50):
                pto.vdump(pto.vlds(row, dist="BRC_B32"))

    with pytest.warns(RuntimeWarning, match="no room") as caught:
        printed = kernel.simulate(np.zeros(8, np.float32), echo=False).printed
    assert f"{50 - printed.count('dump')} print records" in str(caught[0].message)


@pto.jit(kernel_kind="vector")
def checked(n: pto.si32):
    assert n != 1, "100% wrong: %d"
    assert n != 2
    pto.assert_(n < 3, "%d is too many", n)
    with pto.simt(4):
        assert pto.get_tid_x() != -n - 1


@pytest.mark.parametrize(
    ("n", "text"), [(1, "100% wrong: %d"), (2, "assertion failed"), (5, "5 is too many"), (-2, "")]
)
def test_a_false_assertion_traps_at_its_line(n, text):
    assert checked.simulate(0).printed == ""
    with pytest.raises(ptoas.SimulationError) as raised:
        checked.simulate(n)
    finding = raised.value.findings[-1]
    assert (finding.kind, finding.file) == ("trap", __file__)
    printed = raised.value.statistics.printed
    assert text in printed and (f".py:{finding.line}:" in printed) == (n > 0)


def test_a_format_is_checked_at_its_line(load):
    module = load("from ptodsl import pto\n@pto.jit\ndef kernel(n: pto.f32):\n    pto.print('%d', n)")
    with pytest.raises(ptoas.CompileError, match=r"kernel0\.py:4:.*%d"):
        module.kernel.simulate(1.0)
    with pytest.raises(TraceError, match="must be a string"):
        pto.jit(name="kernel")(lambda: pto.print(pto.get_block_idx())).compile()


@pto.jit(kernel_kind="vector")
def measured(x: Floats):
    row = load_row(x)
    for task in range(1, 4):
        with pto.pmu(task * 10, func_id=7), pto.vecscope():
            value = vmi.vload(row, size=8)
            for _ in range(task * 20):
                value = vmi.vexp(vmi.vneg(value))
            vmi.vstore(value, row)


def test_pmu_regions_give_rows():
    rows = measured.simulate(np.zeros(8, np.float32)).pmu
    assert [(row["task_id"], row["func_id"]) for row in rows] == [(10, 7), (20, 7), (30, 7)]
    assert 0 < rows[0]["pmu_total_cycles"] < rows[1]["pmu_total_cycles"] < rows[2]["pmu_total_cycles"]
    with pytest.warns(RuntimeWarning, match="2 PMU records"):
        assert len(measured.simulate(np.zeros(8, np.float32), pmu_records=1).pmu) == 1


def test_estimates_point_into_python(topk_gate):
    kernel = topk_gate.compile(tokens=2, experts=72, k=2)
    arrays = np.zeros((2, 72), np.float32), np.zeros((2, 2), np.int32)
    plain, counted = kernel.simulate(*arrays), kernel.simulate(*arrays, cycles=True)
    detailed = kernel.simulate(*arrays, profile=True, trace=True)
    assert (plain.vector_cycles, counted.profile, counted.trace) == (None, None, None)
    assert detailed.vector_cycles == counted.vector_cycles > 0
    assert "topk_gate.py:" in detailed.profile
    assert any("topk_gate.py:" in str(event) for event in json.loads(detailed.trace)["traceEvents"])
