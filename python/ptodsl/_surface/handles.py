"""Making tiles and views."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from ptodsl._generated import ops
from ptodsl._ir.handles import MultiTile, MultiTileType, Tile, TileLayout, TileType, View, ViewType, indices
from ptodsl._ir.operation import group, spelling, static_int, type_argument
from ptodsl._ir.trace import TraceError, current_trace
from ptodsl._ir.types import DType, PtrType, index
from ptodsl._ir.values import Operand, Value, emit_one, expect
from ptodsl._surface.dtypes import ptr
from ptodsl._surface.memory import castptr

__all__ = [
    "PartitionTensorView", "TensorView", "Tile", "alloc_multi_tile", "alloc_tile", "make_tensor_view",
    "partition_view", "subview", "tile_buf_type",
]  # fmt: skip

TensorView = PartitionTensorView = View

_ORDERS = {"RowMajor": "row_major", "ColMajor": "col_major", "NoneBox": "none_box"}
_PADS = ("Null", "Zero", "Max", "Min")
# The compiler would refuse larger types while parsing, when it cannot yet name the Python line.
_LONGEST_EXTENT, _MOST_SLOTS = 1 << 24, 16


def order_of(word: str, role: str, allows_none: bool = False) -> str:
    word = word.replace("_", "") if isinstance(word, str) else word
    return _ORDERS[spelling(word, list(_ORDERS)[: 2 + allows_none], role)]


def tile_shape(shape: object) -> list[int]:
    extents = [static_int(each, "a tile's extent", 1) for each in group(shape, [1, 2], "a tile's shape")]
    if max(extents) > _LONGEST_EXTENT:
        raise TraceError(f"a tile's extent is at most {_LONGEST_EXTENT}, not {max(extents)}")
    return extents


def tile_buf_type(
    shape: Sequence[int],
    dtype: DType,
    memory_space: str = "ub",
    *,
    blayout: str | None = None,
    slayout: str | None = None,
    fractal_size: int | None = None,
    pad: str = "Null",
) -> TileType:
    """The type of a tile. With no layout, it has the one that its memory usually holds."""
    pointer, extents = ptr(dtype, memory_space), tile_shape(shape)
    is_boxed = pointer.space in ("l0a", "l0c") or (pointer.space == "l1" and len(extents) == 2 and extents[0] > 1)
    usual = ("RowMajor", "ColMajor") if pointer.space == "l0b" else ("ColMajor", "RowMajor") if is_boxed else None
    outer, inner = usual if usual and not (blayout or slayout) else (blayout or "RowMajor", slayout or "NoneBox")
    if fractal_size not in (None, 32, 512, 1024):
        raise TraceError(f"fractal_size is 32, 512 or 1024 bytes, not {fractal_size}")
    layout = TileLayout(
        order_of(outer, "blayout"),
        order_of(inner, "slayout", allows_none=True),
        fractal_size or (1024 if pointer.space == "l0c" else 512),
        _PADS.index(spelling(pad, _PADS, "pad")),
    )
    return TileType(pointer.space, pointer.element, extents, layout)


def valid_extents(valid_shape: Sequence[Operand] | None, rank: int) -> list[Value]:
    """The valid rows and columns, or nothing for a whole tile."""
    return [] if valid_shape is None else [index(1), *indices(valid_shape, rank, "valid_shape")][-2:]


def alloc_tile(
    tile_type: TileType | None = None,
    *,
    shape: Sequence[int] = (),
    dtype: DType | None = None,
    memory_space: str = "ub",
    valid_shape: Sequence[Operand] | None = None,
    blayout: str | None = None,
    slayout: str | None = None,
    fractal_size: int | None = None,
    pad: str = "Null",
    addr: Operand | None = None,
) -> Tile:
    """A tile, which the compiler places unless `addr` is a pointer or an address in bytes."""
    if tile_type is None:
        dtype = type_argument(dtype, DType, "a tile's dtype")
        tile_type = tile_buf_type(
            shape, dtype, memory_space, blayout=blayout, slayout=slayout, fractal_size=fractal_size, pad=pad
        )
    type = type_argument(tile_type, TileType, "the first argument of pto.alloc_tile")
    valid = valid_extents(valid_shape, len(type.shape))
    current_trace().has_tiles = True
    if addr is None:
        return cast(Tile, ops.alloc_tile(None, *valid, results=[type])[0])
    tile = ops.declare_tile(results=[type])[0]
    is_pointer = isinstance(addr, Value) and isinstance(addr.type, PtrType)
    ops.tassign(tile, addr if is_pointer else castptr(addr, PtrType(type.element, type.space)))
    if valid:
        ops.set_validshape(tile, *valid)
    return cast(Tile, tile)


def alloc_multi_tile(tile_type: TileType, count: int, *, valid_shape: Sequence[Operand] | None = None) -> MultiTile:
    """`count` tiles of a `pto.tile_buf_type`, as for double buffering."""
    slot = type_argument(tile_type, TileType, "the first argument of pto.alloc_multi_tile")
    if static_int(count, "the number of tiles", 2) > _MOST_SLOTS:
        raise TraceError(f"pto.alloc_multi_tile makes 2 to {_MOST_SLOTS} tiles, not {count}")
    valid = valid_extents(valid_shape, len(slot.shape))
    current_trace().has_tiles = True
    return cast(MultiTile, ops.alloc_multi_tile(None, *valid, results=[MultiTileType(slot, count)])[0])


def subview(
    tile: Tile, offsets: Sequence[Operand], sizes: Sequence[int], *, valid_shape: Sequence[Operand] | None = None
) -> Tile:
    """A window of a tile. It shares the tile's memory."""
    type = expect(tile, TileType, "the source of pto.subview")[1]
    rank = len(type.shape)
    start = [index(0), *indices(offsets, rank, "offsets")][-2:]
    window = type.with_shape(tile_shape(group(sizes, [rank], "sizes")))
    return cast(Tile, emit_one("pto.subview", [tile, *start, *valid_extents(valid_shape, rank)], window))


def _known(extents: Sequence[Value]) -> list[int | None]:
    if any(each.number is not None and each.number < 0 for each in extents):
        raise TraceError("a view's extent cannot be negative")
    return [None if each.number is None else int(each.number) for each in extents]


def make_tensor_view(
    pointer: Value, *, shape: Sequence[Operand], strides: Sequence[Operand] | None = None, layout: str | None = None
) -> View:
    """A tensor in GM. The strides count elements; without them it is dense and row-major."""
    element = expect(pointer, PtrType, "the base of a tensor view")[1].element
    extents = indices(shape, len(group(shape, range(1, 9), "a view's shape")), "shape")
    if strides is None:
        dense: list[Operand] = [1]
        for extent in reversed(extents[1:]):
            dense.insert(0, extent * dense[0])
        strides = dense
    steps = indices(strides, len(extents), "strides")
    return cast(
        View, ops.make_tensor_view(pointer, extents, steps, layout, results=[ViewType(element, _known(extents))])[0]
    )


def partition_view(view: View, *, offsets: Sequence[Operand], sizes: Sequence[Operand]) -> View:
    """A window of a view."""
    type = expect(view, ViewType, "the source of pto.partition_view")[1]
    starts, extents = indices(offsets, len(type.shape), "offsets"), indices(sizes, len(type.shape), "sizes")
    window = ViewType(type.element, _known(extents), is_partition=True)
    return cast(View, ops.partition_view(view, starts, extents, results=[window])[0])
