"""Kernels that several test files use."""

import tilelang
import tilelang.ascend.language as T


def scale_program(factor=2.0, dtype="float32"):
    n = T.dynamic("n")

    @T.prim_func
    def scale(X: T.Tensor((n,), dtype), Y: T.Tensor((n,), dtype)):
        with T.Kernel(T.ceildiv(n, 64)) as block, T.SimtVF(threads=64):
            for i in T.Parallel(64):
                if block * 64 + i < n:
                    Y[block * 64 + i] = T.cast(T.cast(X[block * 64 + i], "float32") * factor, dtype)

    return scale


scale = tilelang.jit(out_idx=[1])(scale_program)


def copy_program(piece, size=8192):
    """The smaller the piece, the longer it takes."""

    @T.prim_func
    def copy(X: T.Tensor((size,), "float32"), Y: T.Tensor((size,), "float32")):
        with T.Kernel(1):
            staged = T.alloc_shared((piece,), "float32")
            for step in T.serial(size // piece):
                T.copy(X[step * piece : (step + 1) * piece], staged)
                T.copy(staged, Y[step * piece : (step + 1) * piece])

    return copy


copy = tilelang.jit(target="pto", out_idx=[1])(copy_program)
