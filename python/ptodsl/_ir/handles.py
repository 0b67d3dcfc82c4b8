"""Tiles and tensor views: their types, and what their values can do by themselves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ptodsl._ir.trace import TraceError
from ptodsl._ir.types import DType, PtrType, Type, index
from ptodsl._ir.values import VALUE_CLASSES, Operand, Value, adapt, emit, emit_one

_MEMORY_NAMES = {"ub": "vec", "l1": "mat", "l0a": "left", "l0b": "right", "l0c": "acc", "bt": "bias", "fb": "scaling"}


@dataclass(frozen=True)
class TileLayout:
    """In the words of the IR."""

    blayout: str
    slayout: str
    fractal: int
    pad: int


class TileType(Type):
    """A tile of one dimension is one row. The IR leaves the valid extents open unless the tile `is_whole`."""

    __slots__ = ("element", "layout", "shape", "space")
    noun = "a tile"

    def __init__(
        self, space: str, element: DType, shape: Sequence[int], layout: TileLayout, is_whole: bool = False
    ) -> None:
        if space not in _MEMORY_NAMES:
            raise TraceError(f'a tile lies in {", ".join(_MEMORY_NAMES.values())}; not in "{space}"')
        self.space, self.element, self.shape, self.layout = space, element, tuple(shape), layout
        rows, cols = (1, *shape)[-2:]
        fields = [f"{rows}x{cols}x{element.text}", *["valid=?x?"] * (not is_whole)]
        fields += [f"{name}={value}" for name, value in vars(layout).items()]
        name = f"{'x'.join(map(str, shape))}x{element} {_MEMORY_NAMES[space]} tile"
        super().__init__(name, f"!pto.tile_buf<{_MEMORY_NAMES[space]}, {', '.join(fields)}>")

    def with_shape(self, shape: Sequence[int], *, is_whole: bool = False) -> TileType:
        return TileType(self.space, self.element, shape, self.layout, is_whole)

    def reshaped(self, shape: Sequence[int], element: DType, blayout: str) -> TileType:
        return TileType(self.space, element, shape, replace(self.layout, blayout=blayout))


class MultiTileType(Type):
    __slots__ = ("slot",)
    noun = "several tiles"

    def __init__(self, slot: TileType, count: int) -> None:
        super().__init__(f"{count} of {slot}", f"!pto.multi_tile_buf<{slot.text}, count={count}>")
        self.slot = slot


class ViewType(Type):
    """An extent is None if it is not known while tracing."""

    __slots__ = ("element", "is_partition", "shape")
    noun = "a tensor view"

    def __init__(self, element: DType, shape: Sequence[int | None], is_partition: bool = False) -> None:
        self.element, self.shape, self.is_partition = element, tuple(shape), is_partition
        extents = "".join("?x" if each is None else f"{each}x" for each in shape)
        super().__init__(
            f"{extents}{element} view", f"!pto.{'partition_' * is_partition}tensor_view<{extents}{element.text}>"
        )


def indices(things: object, count: int, role: str) -> list[Value]:
    if not isinstance(things, tuple | list) or len(things) != count:
        raise TraceError(f"{role} must be a list of {count} integer{'s' * (count != 1)}")
    return [adapt(each, index, f"each of {role}") for each in things]


class Tile(Value):
    """A matrix in one of the chip's own memories."""

    __slots__ = ()
    type: TileType

    @property
    def shape(self) -> tuple[int, ...]:
        return self.type.shape

    @property
    def element_type(self) -> DType:
        return self.type.element

    dtype = element_type

    @property
    def memory_space(self) -> str:
        return self.type.space

    @property
    def valid_shape(self) -> tuple[Operand, ...]:
        """The extents that tile ops cover. Assigning them holds from there on."""
        return tuple(emit("pto.get_validshape", [self], [index, index])[-len(self.shape) :])

    @valid_shape.setter
    def valid_shape(self, extents: Sequence[Operand]) -> None:
        emit("pto.set_validshape", [self, *[index(1), *indices(extents, len(self.shape), "a valid shape")][-2:]])

    def as_ptr(self) -> Value:
        return emit_one("pto.tile_buf_addr", [self], PtrType(self.type.element, self.type.space))

    def fill(self, value: Operand) -> None:
        """Sets every element, valid or not."""
        whole = emit_one("pto.treshape", [self], self.type.with_shape(self.shape, is_whole=True))
        emit("pto.texpands", [adapt(value, self.type.element, "the value to fill with"), whole], keep_signs=True)

    def __getitem__(self, position: Operand | slice | tuple[Operand | slice, ...]) -> Value:
        """A pointer to the element `tile[row, column]`, which `tile[row, column:]` means too."""
        *rows, column = position if isinstance(position, tuple) else (position,)
        if isinstance(column, slice):
            if column.stop is not None or column.step is not None:
                raise TraceError("a slice of a tile has only a start; pto.subview makes a window")
            column = 0 if column.start is None else column.start
        # One index serves any tile that has one row.
        rank = 1 if not rows and self.shape[:-1] in ((), (1,)) else len(self.shape)
        start = [index(0), *indices([*rows, column], rank, "the position in a tile")][-2:]
        element = emit_one("pto.subview", [self, *start], self.type.with_shape([1, 1], is_whole=True))
        assert isinstance(element, Tile)
        return element.as_ptr()


class MultiTile(Value):
    """Several tiles of one type. `tiles[i]` is one of them, and `i` may be a device value."""

    __slots__ = ()
    type: MultiTileType

    def __getitem__(self, slot: Operand) -> Value:
        return emit_one("pto.multi_tile_get", [self, adapt(slot, index, "a slot's number")], self.type.slot)


class View(Value):
    """A tensor in GM, or a window of one."""

    __slots__ = ()
    type: ViewType

    def _each(self, op: str) -> list[Value]:
        return [emit_one(op, [self, index(axis)], index) for axis in range(len(self.type.shape))]

    @property
    def shape(self) -> tuple[Operand, ...]:
        found = self._each("pto.get_tensor_view_dim")
        return tuple(value if known is None else known for known, value in zip(self.type.shape, found, strict=True))

    @property
    def strides(self) -> tuple[Value, ...]:
        """In elements."""
        return tuple(self._each("pto.get_tensor_view_stride"))

    @property
    def element_type(self) -> DType:
        return self.type.element

    def as_ptr(self) -> Value:
        return emit_one("pto.tensor_view_addr", [self], PtrType(self.type.element, "gm"))


VALUE_CLASSES.update({TileType: Tile, MultiTileType: MultiTile, ViewType: View})
