"""The package `ptoas`: compiling and simulating in process, from several threads, and under Ctrl-C."""

import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import ptoas
import pytest
from ptodsl import pto

Out = pto.ptr(pto.si32, "gm")


@pto.jit(kernel_kind="vector")
def add(source: Out, target: Out, amount: pto.si32):
    block = pto.get_block_idx()
    pto.st_dev(target, block, pto.ld_dev(source, block) + amount)


@pto.jit(kernel_kind="vector")
def wait_for_host(flags: Out):
    """The count keeps the loop from being a deadlock."""
    while pto.ld_dev(flags, 1) == 0:
        pto.st_dev(flags, 0, pto.ld_dev(flags, 0) + 1)


@pytest.fixture(scope="module")
def adder():
    return ptoas.compile(add.compile().mlir_text())


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ([], {}),
        (["--vci-base=vadds"], {"vci_base": "vadds"}),
        (["--cann-output-version=9.0.0-beta.1"], {"cann_version": "9.0.0-beta.1"}),
        (["-O0"], {"optimize": False}),
    ],
)
def test_compiles_as_the_command_does(examples, flags, options):
    source = examples / "topk-gate.pto"
    compiled = ptoas.compile(source, line_info=False, **options)
    assert compiled.llvm_ir == subprocess.check_output(["ptoas", source, *flags, "--emit-vpto-llvm-ir"], text=True)
    assert compiled.vpto == subprocess.check_output(["ptoas", source, *flags, "--emit-vpto"], text=True)


def test_barriers_are_inserted_unless_turned_off():
    @pto.jit(kernel_kind="vector")
    def kernel(out: Out):
        row = pto.castptr(0, pto.ptr(pto.si32, "ub"))
        with pto.vecscope():
            pto.vmi.vstore(pto.vmi.vci(0, size=128), row)
            pto.vmi.vstore(pto.vmi.vload(row, 8, size=64), row, 128)
        pto.pipe_barrier("ALL")
        pto.mte_ub_gm(row + 128, out, 256, nburst=(1, 0, 0))

    out = np.zeros(64, np.int32)
    kernel.simulate(out)
    assert out.tolist() == list(range(8, 72))
    with pytest.raises(ptoas.SimulationError, match="mem_bar"):
        kernel.simulate(out, insert_barriers=False)


def test_version_is_the_command_s():
    assert subprocess.check_output(["ptoas", "--version"], text=True).splitlines()[0] == f"ptoas {ptoas.version()}"


@pytest.mark.parametrize("source", ["\n\n  %a = pto.nonsense", b"\n\n  \xff"])
def test_an_error_carries_its_place(source):
    with pytest.raises(ptoas.CompileError) as raised:
        ptoas.compile(source, file_name="bad: name.pto")
    error = raised.value.diagnostics[0]
    assert (error.severity, error.file, error.line) == ("error", "bad: name.pto", 3)


@pytest.mark.parametrize(
    ("source", "options", "error"),
    [(3, {}, TypeError), ("", {"cann_version": "nine"}, ValueError), ("", {"vci_base": 3}, ValueError)],
)
def test_bad_compile_options(source, options, error):
    with pytest.raises(error):
        ptoas.compile(source, **options)


def test_runs_ir_text_in_place_and_counts(adder):
    data = np.arange(3, dtype=np.int32)
    statistics = ptoas.simulate(adder.llvm_ir, data, data, np.int32(-5), blocks=3)
    assert data.tolist() == [-5, -4, -3]
    assert sum(count for name, count in statistics.intrinsics.items() if "ST.DEV" in name) == 3
    assert statistics.steps > 0


@pytest.mark.parametrize(
    "view",
    [lambda x: x[:, ::2], lambda x: x.T, lambda x: x[::-1], lambda x: x.astype(">i4"), lambda x: x.view(np.uint32)],
)
def test_arrays_in_any_layout(adder, view):
    source, target = (view(np.arange(12, dtype=np.int32).reshape(3, 4) * scale) for scale in (1, 0))
    ptoas.simulate(adder, source, target, 5, blocks=source.size)
    assert np.array_equal(target, source + 5)
    ptoas.simulate(adder, target, target, 1, blocks=source.size)
    assert np.array_equal(target, source + 6)


def test_overlapping_views_share_memory(adder):
    data = np.arange(6, dtype=np.int32)
    ptoas.simulate(adder, data[:4], data[3:], 10, blocks=3)
    assert data.tolist() == [0, 1, 2, 10, 11, 12]


def test_tensors(adder, monkeypatch):
    """torch is too large to install for this, so a stand-in has the few members that are used."""

    class Tensor:
        def __init__(self, array, dtype):
            self.numpy, self.dtype, self.element_size = lambda: array, dtype, lambda: array.itemsize

        def detach(self):
            return self

        def view(self, dtype):
            return Tensor(self.numpy().view(dtype), dtype)

    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(Tensor=Tensor, int32=np.int32, int16=np.int16))
    data = np.arange(4, dtype=np.int32)
    ptoas.simulate(adder, Tensor(data[::2], "torch.int32"), Tensor(data[1::2], "torch.int32"), 7, blocks=2)
    assert data.tolist() == [0, 7, 2, 9]
    with pytest.raises(TypeError, match="holds bf16"):
        ptoas.simulate(adder, Tensor(data.view(np.int16), "torch.bfloat16"), data, 1)


DATA = np.zeros(8, np.int32)


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        ((DATA[::2], DATA, 1), {}, ValueError, "argument 2 overlaps argument 1, so both must be C-contiguous"),
        ((DATA, DATA.astype(np.float32), 1), {}, TypeError, "argument 2 holds f32, but that parameter of kernel"),
        ((DATA.astype(np.int64), DATA, 1), {}, TypeError, "argument 1 holds i64"),
        ((DATA, DATA, "1"), {}, TypeError, "not str"),
        ((DATA, DATA, 2**64), {}, ValueError, "does not fit in 64 bits"),
        ((DATA, DATA), {}, ValueError, "3"),
        ((DATA, DATA, 1), {"kernel": "subtract"}, ValueError, "subtract"),
        ((DATA, DATA, 1), {"blocks": -1}, ValueError, "blocks cannot be -1"),
        ((DATA, DATA, 1), {"blocks": 0}, ValueError, "block"),
    ],
)
def test_bad_arguments(adder, arguments, options, error, message):
    with pytest.raises(error, match=re.escape(message)):
        ptoas.simulate(adder, *arguments, **options)


def test_a_read_only_array_is_not_written(adder):
    frozen = np.frombuffer(bytes(4), np.int32)
    with pytest.raises(ptoas.SimulationError, match="read-only"):
        ptoas.simulate(adder, frozen, frozen, 1)
    assert frozen[0] == 0


def test_checks_can_be_turned_off():
    @pto.jit(kernel_kind="vector")
    def kernel(out: Out):
        pto.set_flag("V", "MTE3")
        pto.st_dev(out, 0, 7)

    out = np.zeros(1, np.int32)
    with pytest.raises(ptoas.SimulationError) as raised:
        kernel.simulate(out)
    assert raised.value.finished and out[0] == 7 and raised.value.statistics.steps > 0
    assert kernel.simulate(out, check=False).steps == raised.value.statistics.steps


def test_a_seed_picks_one_order_of_the_cores():
    @pto.jit(kernel_kind="vector")
    def kernel(out: Out):
        pto.st_dev(out, 0, pto.get_block_idx())

    def last_writer(seed):
        out = np.zeros(1, np.int32)
        kernel.simulate(out, blocks=8, seed=seed, check=False)
        return out[0]

    writers = list(map(last_writer, range(1, 13)))
    assert writers == list(map(last_writer, range(1, 13))) and len(set(writers)) > 1


def test_a_step_limit_ends_an_endless_kernel():
    with pytest.raises(ptoas.SimulationError) as raised:
        wait_for_host.simulate(np.zeros(2, np.int32), max_steps=1000)
    assert (raised.value.findings[-1].kind, raised.value.finished) == ("step-limit", False)


def test_threads_trace_compile_and_simulate_at_once(topk_gate, adder):
    def variant(number):
        experts, k = 64 + 9 * number, 1 + number % 3
        scores = np.random.default_rng(number).standard_normal((2, experts), np.float32)
        picks, total = np.zeros((2, k), np.int32), np.zeros(1, np.int32)
        topk_gate.compile(tokens=2, experts=experts, k=k).simulate(scores, picks)
        np.testing.assert_array_equal(picks, np.argsort(-scores)[:, :k])
        with pytest.raises(ptoas.CompileError) as raised:
            ptoas.compile("\n" * number + "?")
        ptoas.simulate(adder, total, total, number)
        return [each.line for each in raised.value.diagnostics], total[0]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(variant, range(24))) == [([number + 1], number) for number in range(24)]


def test_python_runs_while_a_kernel_does():
    flags = np.zeros(2, np.int32)
    thread = threading.Thread(target=wait_for_host.simulate, args=[flags], kwargs={"check": False, "max_steps": 10**9})
    thread.start()
    while thread.is_alive() and not flags[0]:
        thread.join(0.001)
    was_running = thread.is_alive()
    flags[1] = 1
    thread.join()
    assert was_running


ENDLESS = """
from ptodsl import pto

@pto.jit(kernel_kind="vector")
def kernel(count: pto.si64):
    pto.print("running\\n")
    while count:
        count = count * 3 + 2

try:
    kernel.simulate(1, {options})
except KeyboardInterrupt:
    kernel.simulate(0)
"""


@pytest.mark.parametrize("options", ["", "blocks=4, check=False, threads=2"])
def test_ctrl_c_stops_a_run_and_the_next_one_works(tmp_path, options):
    (tmp_path / "endless.py").write_text(ENDLESS.format(options=options))

    def hear_ctrl_c():
        """A background job starts with the signal ignored."""
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [sys.executable, tmp_path / "endless.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c) as child:
        watchdog = threading.Timer(60, child.kill)
        watchdog.start()
        first = child.stdout.readline()
        child.send_signal(signal.SIGINT)
        rest = child.stdout.read()
        watchdog.cancel()
    assert first == "running\n" and rest.endswith("running\n") and child.returncode == 0


def test_tracing_loads_neither_torch_nor_numpy_nor_the_compiler():
    script = (
        "import sys, ptoas.mlir.dialects.llvm, ptodsl._allreduce; from ptodsl import pto\n"
        "pto.jit(name='kernel')(lambda: pto.init_core()).compile()\n"
        "print(*sys.modules)"
    )
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "ptodsl.pto" in modules and not modules & {"torch", "numpy", "ptoas._native"}
