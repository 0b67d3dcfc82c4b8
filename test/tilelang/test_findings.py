"""Findings and printing, in the terms of the script."""

import ptoas
import ptoas.tilelang
import pytest
import tilelang
import tilelang.ascend.language as T
import torch
from tilelang.ascend.language import simd


def findings_of(kernel, *arguments):
    with pytest.raises(ptoas.SimulationError) as raised:
        kernel(*arguments)
    return {finding.kind: finding for finding in raised.value.findings}


def lines_of(finding):
    return [each.line for each in (finding, *finding.notes) if each.file == __file__]


@T.macro
def negate(source, target, at):
    simd.vsts(target[at], simd.vneg(simd.vld(source[at])))  # negates


@T.macro
def negate_all(source, target, count):
    for part in T.serial(count):
        negate(source, target, part * 64)  # calls negate


@tilelang.jit
def negation():
    @T.prim_func
    def main(X: T.Tensor((256,), "float32"), Y: T.Tensor((128,), "float32"), count: T.int32):
        with T.Kernel(1):
            short = T.alloc_shared((128,), "float32")
            long = T.alloc_shared((256,), "float32")
            T.copy(X, long)
            with T.SimdVF():
                negate_all(long, short, count)  # calls negate_all
            T.copy(short, Y)  # stores short

    return main


def test_running_past_a_buffer_names_it_and_the_callers(line_of):
    x, y = torch.randn(256), torch.zeros(128)
    negation()(x, y, 2)
    assert torch.equal(y, -x[:128])
    finding = findings_of(negation(), x, y, 3)["buffer-overrun"]
    assert "'short'" in finding.text
    assert lines_of(finding)[:3] == [line_of("negates"), line_of("calls negate"), line_of("calls negate_all")]


def test_one_kind_is_ignored_and_the_others_stay(line_of):
    x, y = torch.randn(256), torch.zeros(128)
    ptoas.tilelang.install(ignore="buffer-overrun")
    negation()(x, y, 3)
    assert torch.equal(y, -x[:128])
    assert findings_of(negation(), x, y, 1)["never-written"].line == line_of("stores short")
    ptoas.tilelang.install(check=False)
    negation()(x, y, 1)


def test_a_kind_that_does_not_exist():
    with pytest.raises(ptoas.Error, match=r"'overrun' is none of .*buffer-overrun"):
        ptoas.tilelang.install(ignore=["overrun"])


def test_an_access_outside_a_tensor_names_the_parameter(line_of):
    @tilelang.jit(out_idx=[2], pass_configs={"tl.disable_safe_memory_legalize": True})
    def look_up():
        @T.prim_func
        def main(Words: T.Tensor((16,), "float32"), Ids: T.Tensor((32,), "int32"), Y: T.Tensor((32,), "float32")):
            with T.Kernel(1), T.SimtVF(threads=32):
                for i in T.Parallel(32):
                    Y[i] = Words[Ids[i]]  # looks up

        return main

    finding = findings_of(look_up(), torch.randn(16), torch.arange(32, dtype=torch.int32))["out-of-bounds"]
    assert (finding.file, finding.line) == (__file__, line_of("looks up")) and "Words" in finding.text


def test_a_gemm_has_the_scripts_line(line_of):
    @tilelang.jit(out_idx=[1])
    def forgetful():
        @T.prim_func
        def main(A: T.Tensor((32, 32), "float16"), C: T.Tensor((32, 32), "float32")):
            with T.Kernel(1):
                a = T.alloc_l1((32, 32), "float16")
                total = T.alloc_l0c((32, 32), "float32")
                T.copy(A, a)
                T.gemm(a, a, total, transpose_B=True)  # never clears
                T.copy(total, C)

        return main

    finding = findings_of(forgetful(), torch.randn(32, 32).half())["never-written"]
    assert line_of("never clears") in lines_of(finding) and "'C'" in finding.message


def test_work_for_a_second_vector_core_that_never_starts(line_of):
    @tilelang.jit
    def halves():
        @T.prim_func
        def main(X: T.Tensor((2, 64), "float32"), Y: T.Tensor((2, 64), "float32")):
            with T.MixedKernel(1) as (_, half):
                staged = T.alloc_shared((64,), "float32")
                T.copy(X[half, :], staged)  # takes a half
                T.copy(staged, Y[half, :])

        return main

    x, y = torch.randn(2, 64), torch.zeros(2, 64)
    finding = findings_of(halves(), x, y)["idle-subblock"]
    assert (finding.file, finding.line) == (__file__, line_of("takes a half"))


@T.macro
def require(condition, message):
    T.device_assert(condition, message)  # asserts in a macro


def test_a_failed_assertion(line_of):
    @tilelang.jit
    def checked():
        @T.prim_func
        def main(X: T.Tensor((32,), "int32"), step: T.int32):
            with T.Kernel(1):
                require(step > 0, "too low")  # requires more
                require(step < 9, "too high")  # requires less
                with T.SimtVF(threads=32):
                    for i in T.Parallel(32):
                        T.device_assert(X[i] >= 0)  # asserts in threads
                        X[i] = X[i] + step

        return main

    x = torch.arange(32, dtype=torch.int32)
    checked()(x, 1)
    assert x.tolist() == list(range(1, 33))
    for step, text, caller in ((0, "too low", "requires more"), (9, "too high", "requires less")):
        finding = findings_of(checked(), x, step)["trap"]
        assert lines_of(finding) == [line_of("asserts in a macro"), line_of(caller)]
        assert f"the assertion failed: {text} [trap]" in finding.text
    finding = findings_of(checked(), -x, 1)["trap"]
    assert (finding.line, finding.message) == (line_of("asserts in threads"), "the assertion failed")


def test_a_function_that_has_no_code_is_an_error_at_its_line(line_of):
    @T.prim_func
    def main(X: T.Tensor((32,), "float32")):
        with T.Kernel(1), T.SimtVF(threads=32):
            for i in T.Parallel(32):
                X[i] = T.asin(X[i])  # has no code

    with pytest.raises(ptoas.CompileError, match=f"test_findings.py:{line_of('has no code')}: error: .*asinf"):
        tilelang.compile(main)


def test_printing(capsys):
    @tilelang.jit
    def talkative():
        @T.prim_func
        def main(X: T.Tensor((8,), "bfloat16"), Ids: T.Tensor((2,), "uint64"), gain: T.float32):
            with T.Kernel(1):
                T.print(msg="100% {started}")
                T.print(gain, "gain")
                T.print(Ids, "ids")
                few = T.alloc_shared((8,), "bfloat16")
                T.copy(X, few)
                T.print(few, "staged")
                with T.SimtVF(threads=32):
                    thread = T.get_thread_binding()
                    if thread < 2:
                        T.print(X[thread] * gain, "scaled")
                        T.print(-thread, "negated")
                        T.print(Ids[thread], "id")

        return main

    kernel, x = talkative(), torch.arange(8) / 2 - 1
    capsys.readouterr()
    kernel(x.bfloat16(), torch.tensor([7, 2**64 - 1], dtype=torch.uint64), 1.5)
    printed = capsys.readouterr().out.splitlines()
    expected = [
        "[block 0] 100% {started}",
        "[block 0] gain: 1.5",
        "[block 0] ids: Ids[0] = 7",
        f"[block 0] ids: Ids[1] = {2**64 - 1}",
        *(f"[block 0] staged: few[{i}] = {value:g}" for i, value in enumerate(x.tolist())),
        "[block 0, thread 0] scaled: -1.5",
        "[block 0, thread 0] negated: 0",
        "[block 0, thread 0] id: 7",
        "[block 0, thread 1] scaled: -0.75",
        "[block 0, thread 1] negated: -1",
        f"[block 0, thread 1] id: {2**64 - 1}",
    ]
    # TileLang's scheduler may reorder the statements of the core, but each thread's lines keep their order.
    assert sorted(printed) == sorted(expected) and printed[-6:] == expected[-6:]
