"""Flags that PTOAS takes as numbers or device values: those of a product, event ids past the last, trap messages."""

import numpy as np
import ptoas
import pytest
from ptodsl import pto


def order(source, target, event=0):
    pto.set_flag(source, target, event)
    pto.wait_flag(source, target, event)


@pytest.mark.parametrize("function", [pto.mad, pto.mad_acc])
@pytest.mark.parametrize("restart", [0, 2, 7])
def test_product_restarts_when_told(rng, function, restart):
    @pto.jit(kernel_kind="cube", mode="explicit")
    def kernel(x: pto.ptr(pto.f16, "gm"), out: pto.ptr(pto.f32, "gm"), at: pto.i32, flag: pto.i32):
        staged, total = pto.castptr(0, pto.ptr(pto.f16, "mat")), pto.castptr(0, pto.ptr(pto.f32, "acc"))
        left, right = pto.castptr(0, pto.ptr(pto.f16, "left")), pto.castptr(0, pto.ptr(pto.f16, "right"))
        layout = {"shape": (16, 16), "src_layout": (32,), "dst_group": (1, 1, 16, 0), "ctrl": (0, False)}
        pto.mte_gm_l1_frac(x, staged, "nd2nz", **layout)
        order("MTE2", "MTE1", 40)
        pto.mte_l1_l0a(staged, left, 16, 16)
        pto.mte_l1_l0b(staged, right, 16, 16)
        order("MTE1", "M", 8)
        for i in range(5):
            pto.pipe_barrier("M")
            function(left, right, total, 16, 16, 16, init=(i == 0) | (i == at), unit_flag=flag, disable_gemv=at)
        order("M", "FIX")
        pto.mte_l0c_gm(total, out, 16, 16, 16, 16, 0, 0, layout="nz2nd")

    x, out = rng.integers(-3, 4, (16, 16)).astype(np.float16), np.zeros((16, 16), np.float32)
    kernel.simulate(x, out, restart, 0)
    np.testing.assert_array_equal(out, (5 - restart if restart < 5 else 5) * (x.astype(np.float32) @ x.T))
    assert "check_and_set" in kernel.compile().mlir_text()


@pytest.mark.parametrize("restart", [0, 2])
def test_product_restarts_from_its_bias_when_told(rng, restart):
    @pto.jit(kernel_kind="cube", mode="explicit")
    def kernel(x: pto.ptr(pto.f16, "gm"), bias: pto.ptr(pto.f32, "gm"), out: pto.ptr(pto.f32, "gm"), at: pto.i32):
        staged, total = pto.castptr(0, pto.ptr(pto.f16, "mat")), pto.castptr(0, pto.ptr(pto.f32, "acc"))
        left, right = pto.castptr(0, pto.ptr(pto.f16, "left")), pto.castptr(0, pto.ptr(pto.f16, "right"))
        row, table = pto.castptr(512, pto.ptr(pto.f32, "mat")), pto.castptr(0, pto.ptr(pto.f32, "bias"))
        layout = {"shape": (16, 16), "src_layout": (32,), "dst_group": (1, 1, 16, 0), "ctrl": (0, False)}
        pto.mte_gm_l1_frac(x, staged, "nd2nz", **layout)
        pto.mte_gm_l1(bias, row, 64, nburst=(1, 0, 0))
        order("MTE2", "MTE1")
        pto.mte_l1_l0a(staged, left, 16, 16)
        pto.mte_l1_l0b(staged, right, 16, 16)
        pto.mte_l1_bt(row, table, 2, nburst=(1, 0, 0))
        order("MTE1", "M")
        for i in range(3):
            pto.pipe_barrier("M")
            pto.mad_bias(left, right, total, table, 16, 16, 16, bias_init=(i == 0) | (i == at))
        order("M", "FIX")
        pto.mte_l0c_gm(total, out, 16, 16, 16, 16, 0, 0, layout="nz2nd")

    x, out = rng.integers(-3, 4, (16, 16)).astype(np.float16), np.zeros((16, 16), np.float32)
    bias = np.arange(16, dtype=np.float32)
    kernel.simulate(x, bias, out, restart)
    np.testing.assert_array_equal(out, bias + (3 - restart) * (x.astype(np.float32) @ x.T))


def test_no_event_id_is_free():
    @pto.jit(kernel_kind="vector", mode="explicit")
    def kernel():
        for event in pto.static_range(9):
            order("V", "MTE3", event)

    with pytest.raises(ptoas.CompileError, match="none is free between these pipes to stand for 8"):
        kernel.simulate()


def test_trap_prints_its_message_as_text():
    @pto.jit(kernel_kind="vector")
    def kernel(n: pto.i32):
        if n > 100:
            pto.trap("over 100%d")

    kernel.simulate(100)
    with pytest.raises(ptoas.SimulationError, match="trapped") as raised:
        kernel.simulate(101)
    assert "over 100%d" in raised.value.statistics.printed
