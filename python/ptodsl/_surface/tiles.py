"""The functions of `pto.tile` whose parameters are not those of one op's record."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

from ptodsl._generated import ops
from ptodsl._ir.handles import Tile, TileType, View, ViewType
from ptodsl._ir.operation import Operation, spelling, type_argument
from ptodsl._ir.trace import TraceError
from ptodsl._ir.types import DType, i32
from ptodsl._ir.values import Operand, Value, adapt, emit_one, expect
from ptodsl._surface.handles import order_of, partition_view, tile_shape

__all__ = [
    "extract", "fillpad_expand", "fillpad_inplace", "getval", "insert", "load", "mov", "mrgsort", "print",
    "reshape", "store", "transpose", "tri",
]  # fmt: skip

fillpad_expand = fillpad_inplace = ops.tfillpad

_PRINT_FORMATS = ("width8_precision4", "width8_precision2", "width10_precision6")


def _window(view: View, tile: Tile, offsets: Sequence[Operand] | None, sizes: Sequence[Operand] | None) -> View:
    """By default a window starts at 0 and has the tile's valid shape."""
    type = expect(view, ViewType, "the view")[1]
    if offsets is None and sizes is None:
        return view
    rank = len(type.shape)
    if sizes is None:
        expect(tile, TileType, "the tile")
        sizes = [*[1] * rank, *tile.valid_shape][-rank:]
    return partition_view(view, offsets=[0] * rank if offsets is None else offsets, sizes=sizes)


def load(
    src: View, tile: Tile, *, offsets: Sequence[Operand] | None = None, sizes: Sequence[Operand] | None = None
) -> None:
    """Copies a view, or a window of it, into the valid region of a vec or mat tile."""
    ops.tload(_window(src, tile, offsets, sizes), tile)


def store(
    tile: Tile,
    dst: View,
    *,
    offsets: Sequence[Operand] | None = None,
    sizes: Sequence[Operand] | None = None,
    **options: Any,
) -> None:
    """Copies the valid region of a vec or acc tile to a view, or a window of it. The options are those of tstore."""
    ops.tstore(tile, _window(dst, tile, offsets, sizes), **options)


def _with_mode(mode: str | None, options: dict[str, Any]) -> dict[str, Any]:
    return {"acc_to_vec_mode": mode, **options}


def mov(src: Tile, dst: Tile, *, mode: str | None = None, **options: Any) -> None:
    """Copies a tile into another memory or layout. `mode` says which vector cores get an acc tile."""
    ops.tmov(src, dst, **_with_mode(mode, options))


def extract(
    src: Tile, dst: Tile, index_row: Operand, index_col: Operand, *, mode: str | None = None, **options: Any
) -> None:
    """dst[i, j] = src[index_row + i, index_col + j]."""
    ops.textract(src, index_row, index_col, dst, **_with_mode(mode, options))


def insert(
    src: Tile, dst: Tile, index_row: Operand, index_col: Operand, *, mode: str | None = None, **options: Any
) -> None:
    """dst[index_row + i, index_col + j] = src[i, j]."""
    ops.tinsert(src, index_row, index_col, dst, **_with_mode(mode, options))


def reshape(src: Tile, *, shape: Sequence[int], dtype: DType | None = None, blayout: str | None = None) -> Tile:
    """The same bytes as a tile of another shape or element type. Without boxes, it is row-major by default."""
    type = expect(src, TileType, "the source of pto.tile.reshape")[1]
    usual = "row_major" if type.layout.slayout == "none_box" else type.layout.blayout
    element = type_argument(dtype or type.element, DType, "dtype")
    result = type.reshaped(tile_shape(shape), element, order_of(blayout or usual, "blayout"))
    return cast(Tile, emit_one("pto.treshape", [src], result))


def transpose(src: Tile, *rest: Tile) -> None:
    """dst[j, i] = src[i, j]. It takes `src, dst`, or `src, tmp, dst`."""
    if len(rest) not in (1, 2):
        raise TraceError("pto.tile.transpose takes src and dst, and may take tmp between them")
    ops.ttrans(src, rest[-1])


def tri(diagonal: Operand, dst: Tile, *, upper_or_lower: str | int = "lower") -> None:
    """Ones on and below, or on and above, the diagonal that starts in column `diagonal`; zeros elsewhere."""
    if isinstance(upper_or_lower, str):
        upper_or_lower = int(spelling(upper_or_lower, ("lower", "upper"), "upper_or_lower") == "upper")
    ops.ttri(diagonal, dst, upper_or_lower)


def getval(src: Tile, offset: Operand) -> Value:
    """The element `offset` elements past the tile's first."""
    return ops.tgetval(src, offset, results=[expect(src, TileType, "the tile")[1].element])[0]


def mrgsort(
    src: Tile | Sequence[Tile],
    dst: Tile | Sequence[Tile],
    block_len: Operand | None = None,
    *,
    tmp: Tile | None = None,
    excuted: Value | None = None,
    exhausted: bool | None = None,
) -> None:
    """Merges each four sorted blocks of `block_len` elements in one tile, or else two to four sorted tiles."""
    (result,) = dst if isinstance(dst, Sequence) else [dst]
    length = None if block_len is None else adapt(block_len, i32, "block_len")
    ops.tmrgsort(result, src if isinstance(src, Sequence) else [src], length, tmp, excuted, exhausted)


def print(src: Tile | View, tmp: View | None = None, *, print_format: str | None = None) -> None:
    """Prints the valid region of a tile, or a view. An acc tile goes by way of `tmp`."""
    op = Operation("tprint")
    op.anything("src", src)
    if tmp is not None:
        op.value("tmp", tmp, ViewType)
    op.keyword("printFormat", print_format, _PRINT_FORMATS, "print_format")
    op.emit()
