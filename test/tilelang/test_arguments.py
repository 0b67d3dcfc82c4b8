"""Arguments as torch has them, and the ways in which TileLang takes a kernel."""

import kernels
import ptoas.tilelang
import pytest
import tilelang
import tilelang.ascend.language as T
import torch
from tilelang.ascend.language import simd


@pytest.mark.parametrize("n", [0, 1, 200])
def test_a_size_known_only_at_the_launch(n):
    x = torch.randn(n)
    assert torch.equal(kernels.scale()(x), 2 * x)


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_types_that_numpy_lacks(name):
    @tilelang.jit(out_idx=[2, 3])
    def narrow_and_copy():
        @T.prim_func
        def main(
            X: T.Tensor((128,), "float32"),
            Given: T.Tensor((128,), name),
            Y: T.Tensor((128,), name),
            Copy: T.Tensor((128,), name),
        ):
            with T.Kernel(1):
                staged = T.alloc_shared((128,), name)
                T.copy(Given, staged)
                T.copy(staged, Copy)
                with T.SimtVF(threads=64):
                    for i in T.Parallel(128):
                        Y[i] = T.cast(X[i], name)

        return main

    x, given = torch.randn(128), torch.randn(128).to(getattr(torch, name))
    y, copy = narrow_and_copy()(x.npu(), given.npu())
    assert y.dtype == copy.dtype == given.dtype
    assert torch.equal(y.float(), x.to(y.dtype).float()) and torch.equal(copy.float(), given.float())


def test_a_kernel_with_no_tensor_among_its_inputs():
    @tilelang.jit(out_idx=[0])
    def count():
        @T.prim_func
        def main(Y: T.Tensor((32,), "int32"), start: T.int32):
            with T.Kernel(1), T.SimtVF(threads=32):
                for i in T.Parallel(32):
                    Y[i] = start + i

        return main

    y = count()(5)
    assert y.is_npu and y.tolist() == list(range(5, 37))


@tilelang.jit
def add_rows():
    pitches = [T.dynamic(name) for name in "abc"]

    @T.prim_func
    def main(
        A: T.StridedTensor((4, 64), (pitches[0], 1), "float32"),
        B: T.StridedTensor((4, 64), (pitches[1], 1), "float32"),
        C: T.StridedTensor((4, 64), (pitches[2], 1), "float32"),
    ):
        with T.Kernel(4) as row:
            a = T.alloc_shared((64,), "float32")
            b = T.alloc_shared((64,), "float32")
            T.copy(A[row, :], a)
            T.copy(B[row, :], b)
            with T.SimdVF():
                simd.vsts(a[0], simd.vadd(simd.vld(a[0]), simd.vld(b[0])))
            T.copy(a, C[row, :])

    return main


@pytest.mark.parametrize("starts", [(0, 64, 128), (0, 32, 192), (64, 64, 64)])
def test_strided_views_of_one_tensor(starts):
    whole = torch.randn(4, 256, device="npu")
    expected = whole.cpu()
    a, b, c = (slice(start, start + 64) for start in starts)
    expected[:, c] = expected[:, a] + expected[:, b]
    add_rows()(whole[:, a], whole[:, b], whole[:, c])
    assert torch.equal(whole.cpu(), expected)


def test_a_broadcast_row():
    a, bias, c = torch.randn(4, 64), torch.randn(64), torch.empty(4, 64)
    add_rows()(a, bias.expand(4, 64), c)
    assert torch.equal(c, a + bias)


def test_views_that_overlap_can_race():
    whole = torch.randn(5, 64)
    with pytest.raises(ptoas.SimulationError, match="race"):
        add_rows()(whole[:4], torch.randn(4, 64), whole[1:])


def test_a_tensor_that_does_not_fit_is_refused():
    with pytest.raises(RuntimeError, match="X strides"):
        kernels.scale()(torch.randn(128)[::2])
    with pytest.raises(RuntimeError, match="X dtype"):
        kernels.scale()(torch.randn(128).half())


def test_none_for_a_tensor_that_goes_unused():
    @tilelang.jit(out_idx=[2])
    def shift(has_bias):
        @T.prim_func
        def main(X: T.Tensor((64,), "int32"), Bias: T.Tensor((64,), "int32"), Y: T.Tensor((64,), "int32"), by: T.int32):
            with T.Kernel(1), T.SimtVF(threads=64):
                for i in T.Parallel(64):
                    Y[i] = X[i] + by + (Bias[i] if has_bias else 0)

        return main

    x, bias = torch.randint(99, (2, 64), dtype=torch.int32)
    assert torch.equal(shift(False)(x, None, -7), x - 7)
    assert torch.equal(shift(True)(x, bias, 5), x + 5 + bias)
    with pytest.raises(RuntimeError, match="Bias"):
        shift(True)(x, None, 5)


def test_a_table_of_pointers():
    @tilelang.jit(out_idx=[1])
    def stack():
        @T.prim_func
        def main(Table: T.Tensor((3,), T.ptr), Y: T.Tensor((3, 64), "float32")):
            with T.Kernel(3) as row:
                source = T.make_tensor(Table[row], (64,), "float32")
                staged = T.alloc_shared((64,), "float32")
                T.copy(source, staged)
                T.copy(staged, Y[row, :])

        return main

    rows = [torch.randn(64, device="npu"), torch.randn(128).npu()[64:], torch.randn(64)]
    table = torch.tensor([row.data_ptr() for row in rows], device="npu")
    assert torch.equal(stack()(table), torch.stack(rows))
    table[1] = 4096
    with pytest.raises(ptoas.SimulationError, match="out-of-bounds"):
        stack()(table)


@pytest.mark.parametrize("in_threads", [False, True])
def test_the_eager_style_on_the_cube_and_both_vector_cores(in_threads, line_of):
    @tilelang.jit(target="ascend")
    def rectified_product(A, B):
        M, N, K = T.const("M, N, K")
        A: T.Tensor((M, K), T.float16)
        B: T.Tensor((N, K), T.float16)
        C = T.empty((M, N), T.float32)
        with T.Kernel(1):
            a = T.alloc_l1((M, K), T.float16)
            b = T.alloc_l1((N, K), T.float16)
            product = T.alloc_l0c((M, N), T.float32)
            half = T.alloc_shared((M // 2, N), T.float32)
            T.copy(A, a)
            T.copy(B, b)
            T.gemm(a, b, product, transpose_B=True, clear_accum=True)
            T.dual_copy(product, half)
            if in_threads:
                with T.SimtVF(threads=256):
                    for row, column in T.Parallel(M // 2, N):
                        half[row, column] = T.max(half[row, column], 0)
            else:
                with T.SimdVF():
                    for row in T.serial(M // 2):
                        simd.vsts(half[row, 0], simd.vrelu(simd.vld(half[row, 0])))
            T.dual_copy(half, C)  # stores both halves
        return C

    a, b = torch.randn(128, 32, device="npu").half(), torch.randn(64, 32, device="npu").half()
    with ptoas.tilelang.profile() as reports:
        c = rectified_product(a, b)
    stores = [each["line"] for each in reports[0].data["lines"] if each["pipe"] == "MTE3"]
    assert stores == [line_of("stores both halves")]
    assert c.device == a.device
    torch.testing.assert_close(c, (a.float() @ b.float().T).relu())


def test_one_function_launches_two_kernels():
    @tilelang.jit(out_idx=[1, 2])
    def square_and_reverse():
        @T.prim_func
        def main(X: T.Tensor((64,), "float32"), Y: T.Tensor((64,), "float32"), Z: T.Tensor((64,), "float32")):
            with T.Kernel(1), T.SimtVF(threads=64):
                for i in T.Parallel(64):
                    Y[i] = X[i] * X[i]
            with T.Kernel(1), T.SimtVF(threads=64):
                for i in T.Parallel(64):
                    Z[i] = T.sin(Y[63 - i])

        return main

    x = torch.randn(64, device="npu")
    y, z = square_and_reverse()(x)
    assert y.is_npu and z.is_npu
    torch.testing.assert_close([y, z], [x * x, (x * x).flip(0).sin()])


@pytest.mark.parametrize(
    "options",
    [{"execution_backend": "pto"}, {"target": {"kind": "ascend"}}, {"target": tilelang.tvm.target.Target("ascend")}],
)
def test_other_launchers_and_spellings_of_the_target(options):
    x = torch.randn(70)
    assert torch.equal(tilelang.compile(kernels.scale_program(3.0), out_idx=1, **options)(x), 3 * x)


def test_functions_that_tilelang_calls_by_their_names_in_c():
    @tilelang.jit(out_idx=[1])
    def functions():
        @T.prim_func
        def main(X: T.Tensor((32,), "float32"), Y: T.Tensor((8, 32), "float32")):
            with T.Kernel(1), T.SimtVF(threads=32):
                for i in T.Parallel(32):
                    Y[0, i] = T.floor(X[i])
                    Y[1, i] = T.ceil(X[i])
                    Y[2, i] = T.trunc(X[i])
                    Y[3, i] = T.nearbyint(X[i])
                    Y[4, i] = T.exp2(T.floor(8 * X[i]))
                    Y[5, i] = T.exp2(X[i])
                    Y[6, i] = T.pow(T.abs(X[i]) + 1, X[i])
                    Y[7, i] = T.cos(X[i])

        return main

    x = torch.arange(-16, 16) / 4
    y = functions()(x)
    assert torch.equal(y[:5], torch.stack([x.floor(), x.ceil(), x.trunc(), x.round(), (8 * x).exp2()]))
    torch.testing.assert_close(y[5:], torch.stack([x.exp2(), (x.abs() + 1) ** x, x.cos()]))


def test_a_gather_from_a_base_that_is_not_aligned():
    @tilelang.jit(out_idx=[1])
    def every_third():
        @T.prim_func
        def main(X: T.Tensor((256,), "float32"), Y: T.Tensor((3, 64), "float32")):
            with T.Kernel(1):
                x = T.alloc_shared((256,), "float32")
                y = T.alloc_shared((3, 64), "float32")
                T.copy(X, x)
                with T.SimdVF():
                    offsets = T.reinterpret(simd.vmuls(simd.vci(0, "int32"), 3), "uint32x64")
                    for first in T.serial(3):
                        simd.vsts(y[first, 0], simd.vgather2(x[first + 1], offsets))
                T.copy(y, Y)

        return main

    x = torch.randn(256)
    assert torch.equal(every_third()(x), x[1:193].view(64, 3).T)
