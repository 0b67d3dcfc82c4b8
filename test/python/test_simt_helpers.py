"""SIMT helpers and reductions."""

import numpy as np
import pytest
from ptodsl import pto

Out = pto.ptr(pto.si32, "gm")


def test_helpers_launch_in_three_dimensions():
    @pto.simt
    def position():
        (x, y, z), (width, height, _) = pto.get_tid(), pto.get_block_dim()
        return (z * height + y) * width + x

    @pto.simt(max_threads=64)
    def fill(out: Out, *, scale):
        if position() % 2:
            pto.stg(position() * scale, out, position())

    @pto.jit
    def kernel(out: Out):
        fill[4, 3, 2](out, scale=1)
        pto.simt_launch(fill, out + 24, dims=(6, 1, 1), scale=-1)

    out = np.zeros(30, np.int32)
    kernel.simulate(out)
    numbers = np.append(np.arange(24), -np.arange(6))
    np.testing.assert_array_equal(out, numbers * (numbers % 2))


@pytest.mark.parametrize(
    ("reduce", "expected", "dtype"),
    [
        (pto.simt_allreduce_sum, np.sum, pto.f32),
        (pto.simt_allreduce_max, np.max, pto.ui32),
        (pto.simt_allreduce_min, np.min, pto.si32),
        (pto.simt_allreduce_max, np.max, pto.f16),
    ],
)
@pytest.mark.parametrize(("threads", "scale"), [(8, 1), (32, 1), (32, 4), (12, 1), (96, 3), (64, 1), (128, 64)])
def test_allreduce(rng, reduce, expected, dtype, threads, scale):
    @pto.jit
    def kernel(data: pto.ptr(dtype, "gm")):
        with pto.simt(384):
            scratch = pto.castptr(0, pto.ptr(dtype, "ub"))
            value = reduce(pto.load(data, pto.get_tid_x()), threads=threads, scale=scale, scratch=scratch)
            pto.store(value, data, pto.get_tid_x())

    data = rng.integers(-99, 99, (384 // threads, threads // scale, scale)).astype(dtype.numpy_name)
    totals = np.broadcast_to(expected(data, 1, keepdims=True), data.shape)
    kernel.simulate(data)
    np.testing.assert_array_equal(data, totals)
