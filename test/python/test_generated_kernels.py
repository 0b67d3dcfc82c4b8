import numpy as np
import ptoas
import pytest
from generated import first, second
from ml_dtypes import bfloat16, float8_e4m3fn
from numpy.testing import assert_allclose, assert_array_equal


def run(kernel, *arguments, blocks=1):
    kernel.simulate(*arguments, blocks=blocks, model_faults=True, max_steps=10**7)
    # TileLang orders its kernels itself, so automatic synchronisation must find nothing to add.
    text = kernel.compile().mlir_text()
    assert ptoas.compile(text, insert_sync=True).vpto == ptoas.compile(text).vpto


def small_integers(rng, shape, dtype):
    """Their products and sums are exact in any order."""
    return rng.integers(-3, 4, shape).astype(dtype)


def test_first_generation_vmi(rng):
    x, y = rng.standard_normal((7, 384)).astype(np.float16), np.zeros((7, 384), np.float32)
    run(first.subtract_row_maximum, x, y, 7, blocks=2)
    assert_array_equal(y, x.astype(np.float32) - x.max(1, keepdims=True))


def test_second_generation_vmi(rng):
    x = rng.standard_normal((64, 32)).astype(bfloat16)
    q, peaks = np.zeros(x.shape, float8_e4m3fn), np.zeros((64, 1), np.float32)
    run(second.quantize, x, q, peaks, blocks=2)
    wide = x.astype(np.float32)
    assert_array_equal(peaks, abs(wide).max(1, keepdims=True))
    assert_array_equal(q.view(np.uint8), (wide * 256 / peaks).astype(float8_e4m3fn).view(np.uint8))


def test_first_generation_physical(rng):
    x = rng.standard_normal(200, np.float32)
    expected = np.concatenate([np.minimum(x[:150] * 1.5, 1), x[150:]])
    run(first.scale_and_clamp, x, 1.5, 150)
    assert_array_equal(x, expected)


def test_second_generation_physical(rng):
    x, y = rng.standard_normal((9, 64), np.float32), np.zeros((9, 64), np.float16)
    run(second.running_sums, x, y, 9)
    assert_array_equal(y, np.cumsum(x * np.logical_and.accumulate(x < 1), 0).astype(np.float16))


@pytest.mark.parametrize(("kernel", "lowest"), [(first.gemm, -np.inf), (first.gemm_relu, 0)], ids=["cube", "mixed"])
def test_first_generation_gemm(rng, kernel, lowest):
    a, b = small_integers(rng, (2, 64, 96), np.float16)
    c = np.zeros((64, 64), np.float32)
    run(kernel, a, b, c, blocks=2)
    assert_array_equal(c, np.maximum(a @ b.T, lowest))


def test_second_generation_cube(rng):
    a, b = small_integers(rng, (32, 64), bfloat16), small_integers(rng, (64, 48), bfloat16)
    c = np.zeros((32, 48), bfloat16)
    run(second.gemm, a, b, c)
    assert_array_equal(c.astype(np.float32), a.astype(np.float32) @ b.astype(np.float32))


def test_second_generation_mixed(rng):
    a, b = small_integers(rng, (32, 64), bfloat16), small_integers(rng, (64, 48), bfloat16)
    c = np.ones((32, 48), np.float32)
    run(second.gemm_plus, a, b, c, 0.5)
    assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32) + 1.5)


def test_first_generation_simt(rng):
    x, weights = rng.standard_normal((3, 256), np.float32), rng.standard_normal(256, np.float32)
    y = np.zeros_like(x)
    run(first.normalize_rows, x, weights, y)
    assert_allclose(y, x / np.sqrt(np.maximum(abs(x), 0.25).sum(1, keepdims=True)) * weights, rtol=1e-5)


def test_second_generation_simt(rng):
    x, counts = rng.standard_normal(300, np.float32), np.zeros(9, np.int32)
    source, copy = x[:64].astype(float8_e4m3fn), np.zeros(64, float8_e4m3fn)
    run(second.count_exponents, x, counts, source, copy, 300)
    assert_array_equal(counts[:8], np.bincount(x.view(np.uint32) >> 23 & 255, minlength=128)[120:128])
    assert counts[8] == np.where(x < 0, -1, 2).sum()
    assert_array_equal(copy.view(np.uint8), source.view(np.uint8))


def test_kernels_of_every_kind_merge(rng):
    kernels = first.scale_and_clamp, first.gemm, second.gemm_plus, first.normalize_rows, second.count_exponents
    program = ptoas.compile(str(first.pto.merge_jit_modules(*kernels)))
    x = np.full(3, 0.25, np.float32)
    ptoas.simulate(program, x, 2.0, 3, kernel="scale_and_clamp")
    assert x.tolist() == [0.5] * 3
