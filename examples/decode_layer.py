"""One decode step of a transformer layer, as a chain of tile-level kernels, checked against NumPy.

Each of 16 sequences adds one token. The layer has RMS norms, rotary positions, four query heads that share one head
of keys and values, and a gated MLP. Matrices are f16 and sums f32. No kernel has an address or a flag.
"""

import argparse
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from ptodsl import pto

BATCH, HEADS, HEAD, HIDDEN, MLP, CONTEXT = 16, 4, 64, 256, 512, 128
EPSILON = 1e-6

Floats = Annotated[pto.Value, pto.ptr(pto.f32, "gm")]
Halves = Annotated[pto.Value, pto.ptr(pto.f16, "gm")]
Number = Annotated[pto.Value, pto.index]
Constant = Annotated[int, pto.const_expr]
Extents = Sequence[int | pto.Value]
Array = NDArray[Any]


def matrix(pointer: pto.Value, shape: Extents, strides: Extents | None = None) -> Any:
    return pto.make_tensor_view(pointer, shape=shape, strides=strides or [shape[1], 1])


def floats(rows: int, cols: int) -> pto.Tile:
    return pto.alloc_tile(shape=[rows, cols], dtype=pto.f32, blayout="ColMajor" if cols == 1 else "RowMajor")


def loaded(view: Any, rows: int, cols: int, first_column: int | pto.Value = 0) -> pto.Tile:
    tile = floats(rows, cols)
    pto.tile.load(view, tile, offsets=[0, first_column])
    return tile


def store_halves(tile: pto.Tile, view: Any, first_column: int | pto.Value = 0) -> None:
    narrow = pto.alloc_tile(shape=tile.shape, dtype=pto.f16)
    pto.tile.cvt(tile, narrow)
    pto.tile.store(narrow, view, offsets=[0, first_column])


@pto.jit
def rms_norm(x: Floats, weight: Floats, y: Halves) -> None:
    rows, squares, scale = loaded(matrix(x, [BATCH, HIDDEN]), BATCH, HIDDEN), floats(BATCH, HIDDEN), floats(BATCH, 1)
    pto.tile.mul(rows, rows, squares)
    pto.tile.rowsum(squares, scale)
    pto.tile.muls(scale, 1 / HIDDEN, scale)
    pto.tile.adds(scale, EPSILON, scale)
    pto.tile.sqrt(scale, scale)
    pto.tile.rowexpanddiv(rows, scale, rows)
    pto.tile.colexpandmul(rows, loaded(matrix(weight, [1, HIDDEN]), 1, HIDDEN), rows)
    store_halves(rows, matrix(y, [BATCH, HIDDEN]))


def operand(view: Any, space: str, rows: int, cols: int, offsets: Extents = (0, 0)) -> pto.Tile:
    """Part of a matrix, brought through L1 to the cube's left or right buffer, which hold rows in sixteens."""
    shape, valid = [max(rows, 16), cols], [rows, cols]
    staged, tile = (
        pto.alloc_tile(shape=shape, valid_shape=valid, dtype=pto.f16, memory_space=each) for each in ("mat", space)
    )
    pto.tile.load(view, staged, offsets=offsets)
    pto.tile.mov(staged, tile)
    return tile


@pto.jit
def project(x: Halves, weight: Halves, y: Floats, k: Number, n: Number) -> None:
    """y = x @ weight. Each block gives 64 columns."""
    column = 64 * pto.get_block_idx()
    total = pto.alloc_tile(shape=[BATCH, 64], dtype=pto.f32, memory_space="acc")
    for start in range(0, k, 128):
        left = operand(matrix(x, [BATCH, k]), "left", BATCH, 128, [0, start])
        right = operand(matrix(weight, [k, n]), "right", 128, 64, [start, column])
        if start == 0:
            pto.tile.matmul(left, right, total)
        else:
            pto.tile.matmul_acc(total, left, right, total)
    pto.tile.store(total, matrix(y, [BATCH, n]), offsets=[0, column])


@pto.jit
def rotate_and_append(qkv: Floats, turns: Floats, q: Halves, keys: Halves, values: Halves, position: Number) -> None:
    """Rotates the queries and the new key, and puts the key and the value in the caches."""
    heads, half = matrix(qkv, [BATCH, (HEADS + 2) * HEAD]), HEAD // 2
    cos, sin = (loaded(matrix(turns + position * HEAD, [1, HEAD]), 1, half, first) for first in (0, half))

    def rotate(head: int | pto.Value, result: Any, first_column: int | pto.Value) -> None:
        low, high = (loaded(heads, BATCH, half, head * HEAD + first) for first in (0, half))
        for own, other, combine, first in (low, high, pto.tile.sub, 0), (high, low, pto.tile.add, half):
            kept, crossed = floats(BATCH, half), floats(BATCH, half)
            pto.tile.colexpandmul(own, cos, kept)
            pto.tile.colexpandmul(other, sin, crossed)
            combine(kept, crossed, kept)
            store_halves(kept, result, first_column + first)

    def slot(cache: pto.Value) -> Any:
        return matrix(cache + position * HEAD, [BATCH, HEAD], [CONTEXT * HEAD, 1])

    for head in range(HEADS):
        rotate(head, matrix(q, [BATCH, HIDDEN]), head * HEAD)
    rotate(HEADS, slot(keys), 0)
    store_halves(loaded(heads, BATCH, HEAD, (HEADS + 1) * HEAD), slot(values))


@pto.jit
def per_sequence(
    a: Halves, b: Halves, c: Floats, *, k: Constant, n: Constant, b_row: Constant, b_col: Constant
) -> None:
    """Block i multiplies the heads of sequence i by its cache, whose rows and columns have these strides."""
    sequence = pto.get_block_idx()
    total = pto.alloc_tile(shape=[16, n], dtype=pto.f32, memory_space="acc", valid_shape=[HEADS, n])
    heads = operand(matrix(a + sequence * HEADS * k, [HEADS, k]), "left", HEADS, k)
    pto.tile.matmul(heads, operand(matrix(b + sequence * k * n, [k, n], [b_row, b_col]), "right", k, n), total)
    pto.tile.store(total, matrix(c + sequence * HEADS * n, [HEADS, n]))


@pto.jit
def softmax(scores: Floats, weights: Halves, length: Number) -> None:
    """Over the first `length` positions. The others get no weight."""
    rows = BATCH * HEADS
    seen, column = pto.alloc_tile(shape=[rows, CONTEXT], dtype=pto.f32, valid_shape=[rows, length]), floats(rows, 1)
    pto.tile.load(matrix(scores, [rows, length], [CONTEXT, 1]), seen)
    pto.tile.muls(seen, HEAD**-0.5, seen)
    pto.tile.rowmax(seen, column)
    pto.tile.rowexpandexpdif(seen, column, seen)
    pto.tile.rowsum(seen, column)
    pto.tile.rowexpanddiv(seen, column, seen)
    padded = pto.alloc_tile(shape=[rows, CONTEXT], dtype=pto.f32, pad="Zero")
    pto.tile.fillpad(seen, padded)
    store_halves(padded, matrix(weights, [rows, CONTEXT]))


@pto.jit
def to_halves(x: Floats, y: Halves) -> None:
    store_halves(loaded(matrix(x, [BATCH, HIDDEN]), BATCH, HIDDEN), matrix(y, [BATCH, HIDDEN]))


@pto.jit
def add_to(x: Floats, change: Floats) -> None:
    total = loaded(matrix(x, [BATCH, HIDDEN]), BATCH, HIDDEN)
    pto.tile.add(total, loaded(matrix(change, [BATCH, HIDDEN]), BATCH, HIDDEN), total)
    pto.tile.store(total, matrix(x, [BATCH, HIDDEN]))


@pto.jit
def swiglu(gate_and_up: Floats, y: Halves) -> None:
    for column in range(0, MLP, 128):
        gate, up = (loaded(matrix(gate_and_up, [BATCH, 2 * MLP]), BATCH, 128, first + column) for first in (0, MLP))
        result = floats(BATCH, 128)
        pto.tile.neg(gate, result)
        pto.tile.exp(result, result)
        pto.tile.adds(result, 1, result)
        pto.tile.div(gate, result, result)
        pto.tile.mul(result, up, result)
        store_halves(result, matrix(y, [BATCH, MLP]), column)


def make_layer(position: int) -> dict[str, Array]:
    rng = np.random.default_rng(0)
    shapes = {
        "qkv": (HIDDEN, (HEADS + 2) * HEAD),
        "out": (HIDDEN, HIDDEN),
        "up": (HIDDEN, 2 * MLP),
        "down": (MLP, HIDDEN),
    }
    layer = {name: (rng.standard_normal(shape) / shape[0] ** 0.5).astype(np.float16) for name, shape in shapes.items()}
    for name in "keys", "values":
        layer[name] = np.zeros((BATCH, CONTEXT, HEAD), np.float16)
        layer[name][:, :position] = rng.standard_normal((BATCH, position, HEAD))
    angles = np.outer(np.arange(CONTEXT), 10_000 ** -np.linspace(0, 1, HEAD // 2, endpoint=False))
    turns = np.hstack([np.cos(angles), np.sin(angles)]).astype(np.float32)
    norms = rng.uniform(0.5, 1.5, (2, HIDDEN)).astype(np.float32)
    return {**layer, "turns": turns, "norms": norms, "x": rng.standard_normal((BATCH, HIDDEN), np.float32)}


def decode_in_tiles(layer: dict[str, Array], position: int) -> Array:
    def halves(rows: int, cols: int) -> Array:
        return np.zeros((rows, cols), np.float16)

    def projected(x: Array, weight: Array) -> Array:
        y = np.zeros((BATCH, weight.shape[1]), np.float32)
        project.simulate(x, weight, y, *weight.shape, blocks=weight.shape[1] // 64)
        return y

    x, keys, values = (layer[name].copy() for name in ("x", "keys", "values"))
    narrow, q, weights, gated = (
        halves(BATCH, HIDDEN),
        halves(BATCH, HIDDEN),
        halves(BATCH * HEADS, CONTEXT),
        halves(BATCH, MLP),
    )
    scores, mixed = np.zeros(weights.shape, np.float32), np.zeros_like(x)

    rms_norm.simulate(x, layer["norms"][0], narrow)
    rotate_and_append.simulate(projected(narrow, layer["qkv"]), layer["turns"], q, keys, values, position)
    per_sequence.compile(k=HEAD, n=CONTEXT, b_row=1, b_col=HEAD).simulate(q, keys, scores, blocks=BATCH)
    softmax.simulate(scores, weights, position + 1)
    per_sequence.compile(k=CONTEXT, n=HEAD, b_row=HEAD, b_col=1).simulate(weights, values, mixed, blocks=BATCH)
    to_halves.simulate(mixed, narrow)
    add_to.simulate(x, projected(narrow, layer["out"]))

    rms_norm.simulate(x, layer["norms"][1], narrow)
    swiglu.simulate(projected(narrow, layer["up"]), gated)
    add_to.simulate(x, projected(gated, layer["down"]))
    return x


def decode_in_numpy(given: dict[str, Array], position: int) -> Array:
    layer = {name: array.astype(np.float64) for name, array in given.items()}

    def normed(x: Array, weight: Array) -> Array:
        return np.asarray(x / np.sqrt((x * x).mean(1, keepdims=True) + EPSILON) * weight)

    x = layer["x"]
    heads = (normed(x, layer["norms"][0]) @ layer["qkv"]).reshape(BATCH, HEADS + 2, HEAD)
    (cos, sin), (low, high) = np.split(layer["turns"][position], 2), np.split(heads, 2, axis=2)
    rotated = np.concatenate([low * cos - high * sin, high * cos + low * sin], axis=2)
    keys = np.concatenate([layer["keys"][:, :position], rotated[:, HEADS:-1]], axis=1)
    values = np.concatenate([layer["values"][:, :position], heads[:, -1:]], axis=1)
    weights = np.exp(rotated[:, :HEADS] @ keys.swapaxes(1, 2) / HEAD**0.5)
    x = x + (weights / weights.sum(2, keepdims=True) @ values).reshape(BATCH, HIDDEN) @ layer["out"]
    gate, up = np.split(normed(x, layer["norms"][1]) @ layer["up"], 2, axis=1)
    return np.asarray(x + gate / (1 + np.exp(-gate)) * up @ layer["down"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--position", type=int, default=77, help="how many tokens each sequence has already")
    position = parser.parse_args().position
    if not 0 <= position < CONTEXT:
        parser.error(f"--position must be from 0 to {CONTEXT - 1}")
    layer = make_layer(position)
    got, want = decode_in_tiles(layer, position), decode_in_numpy(layer, position)
    # The kernels round to f16 between steps, and NumPy works in f64.
    np.testing.assert_allclose(got, want, atol=0.01)
    print(f"The layer matches NumPy to {abs(got - want).max():.4f}, with no finding.")


if __name__ == "__main__":
    main()
