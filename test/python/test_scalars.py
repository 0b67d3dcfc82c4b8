"""Python's operators and the scalar functions, against NumPy."""

import operator

import ml_dtypes
import numpy as np
import pytest
from ptodsl import pto, scalar

INTEGERS = [pto.si8, pto.ui8, pto.i16, pto.ui16, pto.i32, pto.si32, pto.ui32, pto.si64, pto.ui64]
COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]


def numpy_type(dtype):
    return np.dtype(ml_dtypes.bfloat16 if dtype == pto.bf16 else dtype.numpy_name)


def apply(functions, source, target, a, b):
    """Row i holds functions[i](a, b), as the scalar unit computes it."""

    @pto.jit(kernel_kind="vector")
    def kernel(x: pto.ptr(source, "gm"), y: pto.ptr(source, "gm"), out: pto.ptr(target, "gm")):
        for i in range(len(a)):
            for row, function in enumerate(functions):
                pto.store(function(pto.load(x, i), pto.load(y, i)), out, row * len(a) + i)

    out = np.zeros((len(functions), len(a)), numpy_type(target))
    kernel.simulate(a, b, out)
    return out


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integers(rng, dtype):
    info = np.iinfo(numpy_type(dtype))
    a, b = rng.integers(info.min + 1, info.max, (2, 40), info.dtype, endpoint=True)
    b[:20] = (b[:20] >> info.bits - 4) | 1
    b[b == 0], b[-1] = 1, a[-1]
    same = [operator.add, operator.sub, operator.mul, operator.floordiv, operator.and_, operator.or_, operator.xor]
    same += [lambda x, y: x >> 3, lambda x, y: x << (y & 3), lambda x, y: 100 - x, lambda x, y: ~x, *COMPARISONS]
    same += [lambda x, y: -x, lambda x, y: abs(x)]
    pairs = [(each, each) for each in same] + [
        (operator.mod, np.fmod),
        (pto.div, lambda x, y: (x - np.fmod(x, y)) // y),
        (pto.min, np.minimum),
        (scalar.max, np.maximum),
        (scalar.muli, operator.mul),
        (lambda x, y: pto.select(pto.cmp(x, y, "lt"), 1, y), lambda x, y: np.where(x < y, 1, y)),
    ]
    results = apply([ours for ours, _ in pairs], dtype, dtype, a, b)
    np.testing.assert_array_equal(results, np.array([theirs(a, b).astype(a.dtype) for _, theirs in pairs]))


def test_floats(rng):
    a, b = rng.standard_normal((2, 16), np.float32)
    a[0], b[1], b[2] = np.nan, np.nan, a[2]
    same = [operator.add, operator.sub, operator.mul, operator.truediv, *COMPARISONS]
    same += [lambda x, y: 1 / -x + 0.5 * abs(y)]
    pairs = [(each, each) for each in same]
    pairs += [(pto.min, np.fmin), (pto.max, np.fmax), (pto.minimum, np.minimum), (pto.maximum, np.maximum)]
    results = apply([ours for ours, _ in pairs], pto.f32, pto.f32, a, b)
    np.testing.assert_array_equal(results, [theirs(a, b) for _, theirs in pairs])


@pytest.mark.parametrize("source", [pto.si8, pto.ui8, pto.i32, pto.ui32, pto.si64, pto.f16, pto.f32], ids=str)
@pytest.mark.parametrize("target", [pto.ui8, pto.si32, pto.ui64, pto.bf16, pto.f32], ids=str)
def test_cast_is_as_in_c(rng, source, target):
    is_negative = not (source.is_float and target.is_unsigned)
    a = rng.uniform(-100 * is_negative, 100, 16)
    a = (a.astype(np.int64) if source.is_integer else a).astype(numpy_type(source))
    result = apply([lambda x, _: pto.cast(x, target)], source, target, a, a)[0]
    np.testing.assert_array_equal(result, a.astype(numpy_type(target)))


def test_mixed_integers_widen_by_their_own_sign():
    @pto.jit(kernel_kind="vector")
    def kernel(out: pto.ptr(pto.si64, "gm"), signed: pto.si32, unsigned: pto.ui32, byte: pto.ui8):
        for i in range(1, 2):
            results = [
                i * signed,
                pto.get_block_num() * unsigned,
                signed + byte,
                signed * 2**33,
                signed < i,
                byte + 300,
            ]
            for position, value in enumerate(results):
                pto.store(value, out, position)

    out = np.zeros(6, np.int64)
    kernel.simulate(out, -5, 2**32 - 1, 200)
    assert out.tolist() == [-5, 2**32 - 1, 195, -5 * 2**33, 1, 500]


def test_literals():
    @pto.jit(kernel_kind="vector")
    def kernel(out: pto.ptr(pto.f32, "gm")):
        bits = pto.bitcast(pto.i32("0x80000000") | 0x3F800000, pto.f32)
        values = [pto.f32("-inf"), pto.f16("0xFC00"), pto.f32("nan"), bits, float.fromhex("0x1p-149"), np.float32(0.1)]
        for position, value in enumerate([*values, pto.bitcast(0x40000000, pto.f32), pto.bf16(1 / 3)]):
            pto.store(value, out, position)

    out = np.zeros(8, np.float32)
    kernel.simulate(out)
    expected = [-np.inf, -np.inf, np.nan, -1, 2.0**-149, 0.1, 2, ml_dtypes.bfloat16(1 / 3)]
    np.testing.assert_array_equal(out, np.array(expected, np.float32))


@pytest.mark.parametrize("dtype", [pto.si8, pto.ui16, pto.f32, pto.si64], ids=str)
def test_accesses_past_the_cache(dtype):
    @pto.jit(kernel_kind="vector")
    def kernel(data: pto.ptr(dtype, "gm")):
        pto.st_dev(data, 1, pto.ld_dev(data, 0) + 1)
        pto.store_scalar(data, 2, pto.load_scalar(data, 1, bypass_l1=True) * 2, bypass_l1=True)

    data = np.array([20, 0, 0], numpy_type(dtype))
    kernel.simulate(data)
    assert data.tolist() == [20, 21, 42]


@pytest.mark.parametrize("dtype", [pto.si8, pto.i16, pto.si32, pto.ui32], ids=str)
def test_a_mask_with_the_top_bit_gives_no_negative_number(rng, dtype):
    top = 1 << dtype.bits - 1
    a = rng.integers(dtype.lowest, dtype.highest, 16).astype(numpy_type(dtype))
    functions = [lambda x, _: x & 2 * top - 1, lambda x, _: (top & x) >> dtype.bits - 1, lambda x, _: x & -2]
    expected = [[function(x, None) for x in a.tolist()] for function in functions]
    assert apply(functions, dtype, pto.si64, a, a).tolist() == expected


@pytest.mark.parametrize("dtype", [pto.ui8, pto.si16], ids=str)
def test_a_narrow_count_does_not_narrow_what_it_shifts(dtype):
    counts = np.array([0, 7, 9, 20], numpy_type(dtype))
    assert apply([lambda x, _: 1 << x], dtype, pto.si64, counts, counts).tolist() == [[1, 2**7, 2**9, 2**20]]


@pytest.mark.parametrize("source", [pto.si8, pto.ui32, pto.si64, pto.ui64], ids=str)
@pytest.mark.parametrize("target", [pto.si8, pto.ui16, pto.si64, pto.ui64], ids=str)
def test_saturating_casts_of_integers_and_python_numbers(source, target):
    limits, wanted = np.iinfo(numpy_type(source)), np.iinfo(numpy_type(target))
    numbers = [limits.min, limits.max, 0, 100]
    functions = [lambda x, _: pto.cast(x, target, saturation="sat")]
    functions += [lambda x, _, each=each: pto.cast(each, target, saturation="sat") for each in (*numbers, -np.inf)]
    a = np.array(numbers, limits.dtype)
    results = apply(functions, source, target, a, a)
    expected = [min(max(each, wanted.min), wanted.max) for each in numbers]
    assert results[0].tolist() == expected
    assert results[1:, 0].tolist() == [*expected, wanted.min]


def test_named_functions(rng):
    a, b = rng.integers(-(1 << 31) + 1, 1 << 31, (2, 30), np.int32)
    b = b >> 12 | 1
    wide = a.astype(np.int64) * b
    expected = {
        lambda x, y: pto.add(x, y, overflow=None): a + b,
        pto.sub: a - b,
        pto.rem: np.fmod(a, b),
        pto.floordiv: a // b,
        pto.ceildiv: -(-a // b),
        lambda x, y: pto.shr(pto.neg(pto.abs(x)), 3): -np.abs(a) >> 3,
        lambda x, y: pto.mul_extended(x, y)[1]: wide >> 32,
        lambda x, y: pto.mul_extended(x, y, signedness="unsigned")[1]: (
            a.view(np.uint32).astype(np.uint64) * b.view(np.uint32) >> 32
        ).astype(np.int32),
        lambda x, y: pto.addui_extended(x, y)[1]: (a + b).view(np.uint32) < a.view(np.uint32),
        lambda x, y: pto.index_cast(x, signedness="unsigned") > 0: a != 0,
    }
    np.testing.assert_array_equal(apply(list(expected), pto.si32, pto.si32, a, b), list(expected.values()))


def test_float_remainders_and_predicates():
    a, b = np.float32([7.5, -7.5, np.nan, 1]), np.float32([2, 2, 1, 1])
    expected = {
        operator.mod: np.fmod(a, b),
        lambda x, y: pto.cmp(x, y, "one"): [1, 1, 0, 0],
        lambda x, y: pto.cmp(x, y, "ule", fastmath="none"): [0, 1, 1, 1],
    }
    np.testing.assert_array_equal(apply(list(expected), pto.f32, pto.f32, a, b), list(expected.values()))


@pytest.mark.parametrize("count", [1, 2, 4, 8])
@pytest.mark.parametrize(
    ("dtype", "numpy"), [(pto.f8e4m3, ml_dtypes.float8_e4m3fn), (pto.f8e5m2, ml_dtypes.float8_e5m2)]
)
def test_fp8_fragments(rng, count, dtype, numpy):
    lanes, wide = ({"contiguous": count}, lambda: pto.Vec(pto.f32, count)) if count > 1 else ({}, lambda: pto.f32)

    @pto.jit(kernel_kind="vector")
    def kernel(x: pto.ptr(dtype, "gm")):
        with pto.simt(8, 1, 1):
            first = pto.get_tid_x() * count
            pto.store(pto.cast(pto.cast(pto.load(x, first, **lanes), wide()) * 0.3, dtype), x, first, **lanes)

    x = (20 * rng.standard_normal(8 * count)).astype(numpy)
    want = (x.astype(np.float32) * np.float32(0.3)).astype(numpy)
    kernel.simulate(x)
    np.testing.assert_array_equal(x.view(np.uint8), want.view(np.uint8))
