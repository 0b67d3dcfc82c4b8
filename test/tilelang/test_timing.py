"""Timers give the simulator's estimates, which are the same in every run."""

import kernels
import ptoas.tilelang
import pytest
import tilelang
import tilelang.ascend.language as T
import torch
from tilelang.ascend.language import simd
from tilelang.profiler import do_bench


def report_of(kernel, *arguments):
    with ptoas.tilelang.profile() as reports:
        kernel(*arguments)
    (report,) = reports
    return report.data


def test_every_timer_gives_the_profiles_time():
    kernel, x = kernels.copy(256), torch.randn(8192, device="npu")
    milliseconds = pytest.approx(report_of(kernel, x)["microseconds"] / 1000)
    assert do_bench(lambda: kernel(x)) == milliseconds
    assert do_bench(lambda: kernel(kernel(x)), backend="msprof") / 2 == milliseconds
    assert do_bench(lambda: kernel(x), quantiles=[0.1, 0.9], backend="wall") == [milliseconds] * 2
    assert kernel.get_profiler().do_bench() == milliseconds
    start, end = (torch.npu.Event(enable_timing=True) for _ in range(2))
    start.record()
    kernel(x)
    end.record()
    kernel(x)
    assert start.elapsed_time(end) == milliseconds


def test_the_detailed_back_end():
    kernel, x = kernels.copy(256), torch.randn(8192)
    report, detail = report_of(kernel, x), do_bench(lambda: kernel(x), backend="msprof_detail")
    assert detail.dur_us == pytest.approx(report["microseconds"]) and "estimated" in repr(detail)
    assert detail.gbps(2 * x.nbytes) == pytest.approx(report["gm_bytes"] / report["microseconds"] / 1000)
    assert detail.aiv_mte2 == report["pipe_cycles"]["MTE2"] / report["kernel_cycles"]
    assert detail.aic_total_cycles == detail.aic_mte2 == detail.aiv_vec == 0


def test_a_back_end_for_another_device():
    with pytest.raises(ValueError, match="'cupti' is none of"):
        do_bench(lambda: None, backend="cupti")


def test_the_profiler_compares_with_a_reference():
    profiler = kernels.copy(256).get_profiler(tilelang.TensorSupplyType.Normal)
    profiler.assert_allclose(torch.clone, atol=0, rtol=0, max_mismatched_ratio=0)
    with pytest.raises(AssertionError):
        profiler.assert_allclose(torch.neg)


def test_the_autotuner_picks_the_lowest_estimate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    # The last piece does not fit in UB.
    @tilelang.autotune(configs=[{"piece": piece} for piece in (64, 4096, 512, 65536)], ref_prog=torch.clone)
    @tilelang.jit(out_idx=[1])
    def tuned(size, piece=64):
        return kernels.copy_program(piece, size)

    kernel, x = tuned(65536), torch.randn(65536)
    assert kernel.config == {"piece": 4096} and torch.equal(kernel(x), x)
    assert kernel.latency == pytest.approx(report_of(kernel, x)["microseconds"] / 1000)


@T.macro
def squared(source):
    value = simd.vld(source[0])
    square = simd.vmul(value, value)  # squares
    return square


def test_a_profile_has_the_scripts_lines_and_buffers(line_of):
    @T.prim_func
    def main(X: T.Tensor((64,), "float32")):
        with T.Kernel(1):
            staged = T.alloc_shared((64,), "float32")
            T.copy(X, staged)
            with T.SimdVF():
                simd.vsts(staged[0], simd.vneg(squared(staged)))  # negates
            T.copy(staged, X)

    report = report_of(tilelang.compile(main), torch.randn(64))
    lines = {mnemonic: each["line"] for each in report["lines"] for mnemonic in each["mnemonics"]}
    assert (lines["vmul"], lines["vneg"]) == (line_of("squares"), line_of("negates"))
    assert {each["line"] for each in report["callers"]} == {line_of("negates")}
    assert [(each["name"], each["bytes"]) for each in report["buffers"]] == [("'staged'", 256)]
