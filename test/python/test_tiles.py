"""Tile-level kernels, against NumPy."""

import numpy as np
import ptoas
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from ptodsl import TraceError, pto

F32, F16 = pto.ptr(pto.f32, "gm"), pto.ptr(pto.f16, "gm")


def matrix(pointer, rows, cols):
    return pto.make_tensor_view(pointer, shape=[rows, cols])


def small_integers(rng, *shape):
    return rng.integers(-4, 5, shape).astype(np.float16)


def test_softmax_with_run_time_edges(rng):
    @pto.jit
    def softmax(x: F32, y: F32, rows: pto.i32, cols: pto.i32):
        tiles = pto.alloc_multi_tile(pto.tile_buf_type([8, 128], pto.f32), 2)
        column = pto.alloc_tile(shape=[8, 1], dtype=pto.f32, blayout="ColMajor")
        for row in range(0, rows, 8):
            tile = tiles[row // 8 % 2]
            tile.valid_shape = [min(8, rows - row), cols]
            column.valid_shape = [tile.valid_shape[0], 1]
            pto.tile.load(matrix(x, rows, cols), tile, offsets=[row, 0])
            pto.tile.rowmax(tile, column)
            pto.tile.rowexpandexpdif(tile, column, tile)
            pto.tile.rowsum(tile, column)
            pto.tile.rowexpanddiv(tile, column, tile, div_precision=pto.DivPrecision.HighPrecision)
            pto.tile.store(tile, matrix(y, rows, cols), offsets=[row, 0])

    x = rng.standard_normal((21, 100)).astype(np.float32)
    y = np.zeros_like(x)
    softmax.simulate(x, y, *x.shape)
    assert_allclose(y, np.exp(x) / np.exp(x).sum(axis=1, keepdims=True), rtol=1e-5)


def scaled_by_masks(x, y):
    mask = pto.alloc_tile(shape=[4, 32], dtype=pto.ui8, valid_shape=[4, 8])
    pto.tile.cmps(x, 0.5, mask, cmp_mode=pto.CmpMode.GT)
    pto.tile.sels(mask, x, -1, y)


def counted(x, y):
    numbers = pto.alloc_tile(shape=[4, 64], dtype=pto.i32)
    pto.tile.ci(3, numbers)
    pto.tile.bit_ands(numbers, 6, numbers)
    pto.tile.cvt(numbers, y, rmode=pto.RoundMode.RINT)


def shifted(x, y):
    part = pto.alloc_tile(shape=[2, 32], dtype=pto.f32)
    y.fill(7)
    pto.tile.extract(x, part, 1, 3)
    pto.tile.insert(part, y, 2, 32)


def padded(x, y):
    wider = pto.alloc_tile(shape=[4, 64], dtype=pto.f32, pad="Zero")
    pto.tile.fillpad(pto.subview(x, [0, 8], [4, 16], valid_shape=[3, 5]), wider)
    pto.tile.mov(wider, y)


def by_scalars(x, y):
    pto.tile.mov(x, y)
    pto.store(pto.load(x[2, 5]) + pto.tile.getval(x, 1), y[0, 0])


def placed(x, y):
    pto.tile.neg(pto.alloc_tile(shape=[256], dtype=pto.f32, addr=x.as_ptr()), pto.tile.reshape(y, shape=[256]))


@pto.tileop
def reversed_rows(x: pto.Tile, y: pto.Tile):
    for row in range(4):
        pto.vsts(pto.vlds(x[row, 0:]), y[3 - row, 0:], pto.make_mask(pto.f32, "ALL"))


def twice_reversed(x, y):
    between = pto.alloc_tile(shape=[4, 64], dtype=pto.f32)
    reversed_rows(x, between)
    with pto.tileop():
        for row in pto.static_range(4):
            pto.vmi.vstore(pto.vmi.vadd(pto.vmi.vload(between[3 - row, 0:], size=64), 1.0), y[row, 0:])


def made_among_vector_ops(x, y):
    row = pto.vlds(x[1, 0:])
    copy = pto.alloc_tile(shape=[1, 64], dtype=pto.f32)
    pto.vsts(row, copy[0:], pto.make_mask(pto.f32, "ALL"))
    pto.tile.colexpand(copy, y)


X = np.linspace(0.01, 1, 256, dtype=np.float32).reshape(4, 64)
BODIES = {
    "scalar first": (lambda x, y: pto.tile.divs(2, x, y), 2 / X),
    "triangle": (lambda x, y: pto.tile.tri(2, y, upper_or_lower="upper"), np.triu(np.ones_like(X), 2)),
    "masks": (scaled_by_masks, np.where(X > 0.5, X, -1)),
    "integers": (counted, np.arange(3, 259).reshape(4, 64) & 6),
    "windows": (shifted, np.pad(X[1:3, 3:35], [(2, 0), (32, 0)], constant_values=7)),
    "padding": (padded, np.pad(X[:3, 8:13], [(0, 1), (0, 59)])),
    "elements": (by_scalars, np.where(X[0, 0] == X, X[2, 5] + X[0, 1], X)),
    "addresses": (placed, -X),
    "a tile among vector ops": (made_among_vector_ops, np.tile(X[1], (4, 1))),
    "sub-kernels": (twice_reversed, X + 1),
}


@pytest.mark.parametrize("name", BODIES)
def test_functions(name):
    body, want = BODIES[name]

    @pto.jit
    def kernel(source: F32, result: F32):
        x, y = (pto.alloc_tile(shape=[4, 64], dtype=pto.f32) for _ in range(2))
        pto.tile.load(matrix(source, 4, 64), x)
        body(x, y)
        pto.tile.store(y, matrix(result, 4, 64))

    got = np.zeros_like(X)
    kernel.simulate(X.copy(), got)
    assert_allclose(got, want, rtol=1e-6)


def test_a_sub_kernel_may_be_defined_in_its_kernel():
    @pto.jit
    def kernel(x: F32):
        @pto.tileop
        def double(tile: pto.Tile):
            for row in range(4):
                pto.vmi.vstore(pto.vmi.vmul(pto.vmi.vload(tile[row, 0:], size=64), 2.0), tile[row, 0:])

        tile = pto.alloc_tile(shape=[4, 64], dtype=pto.f32)
        pto.tile.load(matrix(x, 4, 64), tile)
        double(tile)
        double(tile)
        pto.tile.store(tile, matrix(x, 4, 64))

    x = X.copy()
    kernel.simulate(x)
    assert_array_equal(x, 4 * X)


def test_tiles_change_places_in_a_loop():
    @pto.jit
    def fibonacci(out: F32, steps: pto.i32):
        old, new = (pto.alloc_tile(shape=[8], dtype=pto.f32) for _ in range(2))
        old.fill(0)
        new.fill(1)
        for _ in range(steps):
            pto.tile.add(old, new, old)
            old, new = new, old
        pto.tile.store(new, pto.make_tensor_view(out, shape=[8]))

    out = np.zeros(8, np.float32)
    fibonacci.simulate(out, 9)
    assert_array_equal(out, 55)


def product(a, b):
    operands = []
    for pointer, space in [(a, "left"), (b, "right")]:
        staged = pto.alloc_tile(shape=[32, 32], dtype=pto.f16, memory_space="mat")
        operands.append(pto.alloc_tile(shape=[32, 32], dtype=pto.f16, memory_space=space))
        pto.tile.load(matrix(pointer, 32, 32), staged)
        pto.tile.mov(staged, operands[-1])
    total = pto.alloc_tile(shape=[32, 32], dtype=pto.f32, memory_space="acc")
    pto.tile.matmul(*operands, total)
    return total


def test_a_kernel_without_sections_uses_both_cores(rng):
    @pto.jit
    def kernel(a: F16, b: F16, out: F32, steps: pto.i32):
        part, total = (pto.alloc_tile(shape=[32, 32], dtype=pto.f32) for _ in range(2))
        total.fill(0)
        for step in range(steps):
            pto.tile.mov(product(a + step * 1024, b), part)
            pto.tile.max(total, part, total)
        pto.tile.store(total, matrix(out, 32, 32))

    a, b, out = small_integers(rng, 3, 32, 32), small_integers(rng, 32, 32), np.zeros((32, 32), np.float32)
    kernel.simulate(a, b, out, 3)
    assert_array_equal(out, (a @ b).max(axis=0, initial=0))


def test_a_pipe_between_two_modules(rng):
    @pto.jit(entry=False, kernel_kind="cube")
    def producer(a: F16, b: F16):
        ring = pto.import_reserved_buffer("ring", peer_func="consumer")
        pipe = pto.pipe.c2v(id=0, slot_size=4096, consumer_buf=ring, slot_num=2)
        pipe.init_cube()
        for step in range(5):
            pipe.push(product(a + step * 1024, b), split=1)

    @pto.jit(entry=False, kernel_kind="vector")
    def consumer(out: F32):
        ring = pto.reserve_buffer("ring", size=8192, location="vec")
        pipe = pto.pipe.c2v(id=0, slot_size=4096, consumer_buf=ring, slot_num=2)
        pipe.init_simd()
        for step in range(5):
            half = pipe.pop(split=1, result_type=pto.tile_buf_type([16, 32], pto.f32))
            pto.tile.relu(half, half)
            pto.tile.store(half, matrix(out, 160, 32), offsets=[32 * step + 16 * pto.get_subblock_idx(), 0])
            pipe.free(split=1)

    @pto.jit
    def kernel(a: F16, b: F16, out: F32):
        producer(a, b)
        consumer(out)

    a, b, out = small_integers(rng, 160, 32), small_integers(rng, 32, 32), np.zeros((160, 32), np.float32)
    kernel.simulate(a, b, out)
    assert_array_equal(out, np.maximum(a @ b, 0))


def test_the_explicit_mode_adds_no_flags():
    def copy(x: F32):
        tile = pto.alloc_tile(shape=[1, 8], dtype=pto.f32)
        pto.tile.load(matrix(x, 2, 8), tile)
        pto.tile.store(tile, matrix(x, 2, 8), offsets=[1, 0])

    x = np.arange(16, dtype=np.float32)
    pto.jit(mode="explicit", insert_sync=True)(copy).simulate(x)
    assert_array_equal(x[8:], np.arange(8))
    with pytest.raises(ptoas.SimulationError) as raised:
        pto.jit(mode="explicit")(copy).simulate(x)
    assert {(each.kind, each.line - copy.__code__.co_firstlineno) for each in raised.value.findings} == {("race", 3)}


def test_a_kernel_from_a_file(examples, rng):
    @pto.jit(name="tile_gemm", source=examples / "tile-gemm.pto")
    def gemm(a: F16, b: F16, c: F32, m: pto.index, n: pto.index, k: pto.index):
        pass

    a, b, c = small_integers(rng, 5, 9), small_integers(rng, 9, 7), np.zeros((5, 7), np.float32)
    gemm.simulate(a, b, c, 5, 7, 9)
    assert_array_equal(c, a @ b)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda x, tile: pto.alloc_tile(shape=[2, 2, 8], dtype=pto.f32), "a tile's shape must be a tuple of 1 or 2"),
        (lambda x, tile: pto.alloc_tile(shape=[8], dtype=pto.f32, memory_space="gm"), "a tile lies in vec"),
        (lambda x, tile: pto.partition_view(matrix(x, 8, 8), offsets=[0], sizes=[1, 1]), "offsets must be a list of 2"),
        (lambda x, tile: pto.tile.load(x, tile), "the view must be a tensor view"),
        (lambda x, tile: pto.tile.add(tile, 1.0, tile), "'src1' of pto.tadd must be a tile"),
        (lambda x, tile: tile[0, 2:4], "a slice of a tile has only a start"),
        (lambda x, tile: pto.pipe.c2v(id=0, slot_size=32).alloc(), "only a pipe with gm_slot_tensor"),
        (lambda x, tile: pto.tile.extract(tile, tile, 1, 0), "moves 8 rows from row 1 on"),
        (lambda x, tile: pto.alloc_tile(shape=[8], dtype=pto.f32, addr=-32).fill(0), "has room for"),
        (lambda x, tile: pto.alloc_tile(shape=[8], dtype=pto.f32, addr=4).fill(0), "not a multiple of 32 bytes"),
        (
            lambda x, tile: pto.tile.trans(pto.alloc_tile(shape=[16, 8], dtype=pto.f32), tile),
            "cannot fit the transpose",
        ),
        (lambda x, tile: pto.tile.matmul(tile, tile, tile), "needs a tile in left"),
    ],
)
def test_mistakes_name_their_line(mistake, message):
    @pto.jit
    def kernel(x: F32):
        mistake(x, pto.alloc_tile(shape=[8, 8], dtype=pto.f32))

    with pytest.raises((TraceError, ptoas.CompileError), match=message) as raised:
        kernel.simulate(np.zeros(64, np.float32))
    assert str(raised.value).startswith(f"{__file__}:{mistake.__code__.co_firstlineno}:")


def operands_of_ones(a, depth=32):
    staged, left, right = (
        pto.alloc_tile(shape=[32, 32], dtype=pto.f16, memory_space=s) for s in ("mat", "left", "right")
    )
    pto.tile.load(matrix(a, 32, 32), staged)
    pto.tile.mov(staged, left)
    pto.tile.mov(staged, right)
    left.valid_shape = [32, depth]
    return left, right


def accumulator():
    return pto.alloc_tile(shape=[32, 32], dtype=pto.f32, memory_space="acc")


def adds_into_new_tiles(a, out, n):
    total = product(a, a)
    for _ in range(n):
        for _ in pto.static_range(2):
            fresh = accumulator()
            pto.tile.matmul_acc(total, *operands_of_ones(a), fresh)
            total = fresh
    pto.tile.store(total, matrix(out, 32, 32))


def adds_in_a_branch(a, out, n):
    total = product(a, a)
    if n > 0:
        fresh = accumulator()
        pto.tile.matmul_acc(total, *operands_of_ones(a), fresh)
        pto.tile.store(fresh, matrix(out, 32, 32))


def runs_out_of_depth(a, out, n):
    total = accumulator()
    for step in range(n):
        pto.tile.matmul(*operands_of_ones(a, 16 * (n - 1 - step)), total)
        pto.tile.store(total, matrix(out, 32, 32))


def scales_by_an_element(a, out, n):
    values = pto.alloc_tile(shape=[32, 32], dtype=pto.f32)
    for _ in range(n):
        pto.tile.mov(product(a, a), values)
        element = pto.tile.getval(values, 0)
        scaled = pto.alloc_tile(shape=[32, 32], dtype=pto.f32)
        pto.tile.muls(values, element + 1, scaled)
        pto.tile.store(scaled, matrix(out, 32, 32))


@pytest.mark.parametrize(
    ("body", "want"),
    [(adds_into_new_tiles, 7 * 32), (adds_in_a_branch, 64), (runs_out_of_depth, 16), (scales_by_an_element, 32 * 33)],
)
def test_products_of_ones(body, want):
    traced = pto.func(body)

    @pto.jit
    def kernel(a: F16, out: F32, n: pto.index):
        traced(a, out, n)

    out = np.zeros((32, 32), np.float32)
    kernel.simulate(np.ones((32, 32), np.float16), out, 3)
    assert_array_equal(out, want)


def test_an_accumulator_that_is_needed_again_is_refused():
    @pto.jit
    def kernel(a: F16, out: F32, n: pto.index):
        total = product(a, a)
        for _ in range(n):
            fresh = accumulator()
            pto.tile.matmul_acc(total, *operands_of_ones(a), fresh)
            pto.tile.store(fresh, matrix(out, 32, 32))

    with pytest.raises(ptoas.CompileError, match="adds in place"):
        ptoas.compile(kernel.compile().mlir_text())


def test_overlapping_arguments_with_views_that_grow():
    @pto.jit
    def kernel(x: F32, y: F32, n: pto.index):
        first, tile = (pto.alloc_tile(shape=[1, 64], dtype=pto.f32) for _ in range(2))
        pto.tile.load(matrix(x, 1, 64), first)
        for row in range(n):
            pto.tile.load(matrix(x, row + 1, 64), tile, offsets=[row, 0])
            pto.tile.add(tile, first, tile)
            pto.tile.store(tile, matrix(y, row + 1, 64), offsets=[row, 0])

    data = np.ones((5, 64), np.float32)
    kernel.simulate(data, data[1:], 4)
    assert_array_equal(data[:, 0], [1, 2, 3, 4, 5])
