"""A row softmax in TileLang, as first written and as tuned from its profile.

python -m ptoas.tilelang examples/tilelang_softmax.py
python -m ptoas.tilelang --profile --report=before examples/tilelang_softmax.py plain
python -m ptoas.tilelang --baseline=before --report=after examples/tilelang_softmax.py tuned
"""

import argparse
import functools
from typing import Any

import tilelang
import tilelang.ascend.language as T
import torch
from tilelang.ascend.language import simd
from tilelang.profiler import do_bench

ROWS, COLUMNS, CORES = 64, 1024, 4
# The float32 values in one vector register.
LANES = 64


@T.macro
def exponentials(scores: Any, weights: Any) -> Any:
    """Stores exp(score - the row's largest), and returns their sum in every lane."""
    largest = simd.alloc_var("float32")
    largest = simd.vdup(float("-inf"), "float32")
    for part in T.serial(COLUMNS // LANES):
        largest = simd.vmax(largest, simd.vld(scores[part * LANES]))
    shift = simd.vdupv(simd.vcmax(largest))
    sums = simd.alloc_var("float32")
    sums = simd.vdup(0.0, "float32")
    for part in T.serial(COLUMNS // LANES):
        power = simd.vexpdif(simd.vld(scores[part * LANES]), shift)
        simd.vsts(weights[part * LANES], power)
        sums = simd.vadd(sums, power)
    simd.mem_bar("VST_VLD")
    return simd.vdupv(simd.vcadd(sums))


@tilelang.jit(target="pto", out_idx=[1])
def plain() -> Any:
    @T.prim_func
    def softmax(X: T.Tensor((ROWS, COLUMNS), "float32"), Y: T.Tensor((ROWS, COLUMNS), "float32")) -> None:
        with T.Kernel(CORES) as core:
            scores = T.alloc_shared((COLUMNS,), "float32")
            weights = T.alloc_shared((COLUMNS,), "float32")
            for turn in T.serial(ROWS // CORES):
                T.copy(X[turn * CORES + core, :], scores)
                with T.SimdVF():
                    total = exponentials(scores, weights)
                    for part in T.serial(COLUMNS // LANES):
                        simd.vsts(weights[part * LANES], simd.vdiv(simd.vld(weights[part * LANES]), total))
                T.copy(weights, Y[turn * CORES + core, :])

    return softmax


@tilelang.jit(target="pto", out_idx=[1])
def tuned() -> Any:
    @T.prim_func
    def softmax(X: T.Tensor((ROWS, COLUMNS), "float32"), Y: T.Tensor((ROWS, COLUMNS), "float32")) -> None:
        with T.Kernel(CORES) as core:
            scores = T.alloc_shared((COLUMNS,), "float32")
            weights = T.alloc_shared((COLUMNS,), "float32")
            # The plain form's vector pipe waits for each copy. With two of each buffer, the copies run beside it.
            T.annotate_buffer_versions({scores: 2, weights: 2})
            for turn in T.Pipelined(ROWS // CORES, num_stages=2):
                T.copy(X[turn * CORES + core, :], scores)
                with T.SimdVF():
                    # Division is the plain form's costliest line, so this divides once a row.
                    factor = simd.vdiv(simd.vdup(1.0, "float32"), exponentials(scores, weights))
                    for part in T.serial(COLUMNS // LANES):
                        simd.vsts(weights[part * LANES], simd.vmul(simd.vld(weights[part * LANES]), factor))
                T.copy(weights, Y[turn * CORES + core, :])

    return softmax


def main() -> None:
    forms = {"plain": plain, "tuned": tuned}
    parser = argparse.ArgumentParser(description="Checks a softmax against torch, and prints its estimated time.")
    parser.add_argument("form", nargs="?", choices=forms, help="run only this one")
    chosen = parser.parse_args().form
    torch.manual_seed(0)
    x = 4 * torch.randn(ROWS, COLUMNS, device="npu")
    for name in [chosen] if chosen else forms:
        kernel = forms[name]()
        torch.testing.assert_close(kernel(x).cpu(), torch.softmax(x.cpu(), dim=1), rtol=1e-5, atol=1e-9)
        print(f"{name}: matches torch, in about {1000 * do_bench(functools.partial(kernel, x)):.2f} microseconds")


if __name__ == "__main__":
    main()
