"""Pipes, which carry tiles between a block's cube core and its vector cores."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from ptodsl._generated import ops
from ptodsl._ir.handles import Tile, TileType, View, ViewType
from ptodsl._ir.operation import spelling, static_int, type_argument
from ptodsl._ir.text import quoted
from ptodsl._ir.trace import TraceError
from ptodsl._ir.types import i32
from ptodsl._ir.values import Operand, Value, emit_one, expect
from ptodsl._surface.handles import valid_extents

__all__ = ["import_reserved_buffer", "pipe", "reserve_buffer"]

# The bits of dir_mask.
_TO_VECTOR, _TO_CUBE = 1, 2


def reserve_buffer(name: str, *, size: int, location: str, auto: bool | None = None, base: int | None = None) -> Value:
    """The address of `size` bytes of "vec" or "mat" memory for a pipe's slots, which no tile will get."""
    memory = "vec" if spelling(location, ("vec", "mat", "ub", "l1"), "location") in ("vec", "ub") else "mat"
    is_placed = base is not None if auto is None else not auto
    attributes = [
        f"name = {quoted(str(name))}, size = {static_int(size, 'size', 1)} : i32",
        f"location = #pto.address_space<{memory}>, autoAlloc = {'false' if is_placed else 'true'}",
    ]
    if base is not None:
        attributes.append(f"base = {static_int(base, 'base')} : i32")
    return emit_one("pto.reserve_buffer", [], i32, ", ".join(attributes))


def import_reserved_buffer(name: str, *, peer_func: Any) -> Value:
    """The address of a `reserve_buffer` in the kernel or helper `peer_func`, which may be given by name."""
    peer = quoted(str(getattr(peer_func, "name", peer_func)))
    return emit_one("pto.import_reserved_buffer", [], i32, f"name = {quoted(str(name))}, peer_func = @{peer}")


@dataclass(frozen=True)
class _Opening:
    id: int
    slot_size: int
    _directions: int
    _options: dict[str, Any]

    def init_cube(self) -> None:
        """Opens the cube core's end."""
        ops.aic_initialize_pipe(self._directions, self.slot_size, id=self.id, **self._options)

    def init_simd(self) -> None:
        """Opens a vector core's end."""
        ops.aiv_initialize_pipe(self._directions, self.slot_size, id=self.id, **self._options)


@dataclass(frozen=True)
class OneWayPipe(_Opening):
    """`split` is 0 for vector core 0 alone, 1 for half of the rows on each, and 2 for half of the columns."""

    _goes_to_vector: bool

    @property
    def entry_type(self) -> ViewType | None:
        """The type of a slot in GM, if the slots lie there."""
        slot = self._options.get("gm_slot_tensor")
        return slot.type if isinstance(slot, View) else None

    def alloc(self, split: int = 0) -> View:
        """Waits for a free slot in GM, and gives a view of it."""
        if self.entry_type is None:
            raise TraceError("only a pipe with gm_slot_tensor allocates entries; push a tile")
        allocate = ops.talloc_to_aiv if self._goes_to_vector else ops.talloc_to_aic
        return cast(View, allocate(split, id=self.id, results=[self.entry_type])[0])

    def push(self, entry: Tile | View, split: int = 0) -> None:
        """Copies a tile into the next free slot, or hands over what `alloc` gave."""
        (ops.tpush_to_aiv if self._goes_to_vector else ops.tpush_to_aic)(entry, split, id=self.id)

    def pop(
        self,
        split: int = 0,
        result_type: Tile | View | TileType | ViewType | None = None,
        valid_shape: Sequence[Operand] | None = None,
    ) -> Any:
        """Waits for the next entry, and gives its slot. `result_type` is a type, or something of that type."""
        type = result_type.type if isinstance(result_type, Value) else result_type or self.entry_type
        if not isinstance(type, ViewType):
            type = type_argument(type, TileType, "result_type")
        rows, cols = valid_extents(valid_shape, len(type.shape)) or (None, None)
        pop = ops.tpop_from_aic if self._goes_to_vector else ops.tpop_from_aiv
        return pop(split, rows, cols, id=self.id, results=[type])[0]

    def free(self, entry: Tile | View | None = None, split: int = 0) -> None:
        """Gives the oldest popped slot back."""
        (ops.tfree_from_aic if self._goes_to_vector else ops.tfree_from_aiv)(split, entry, id=self.id)


class TwoWayPipe(_Opening):
    """Open it, and then use `c2v` and `v2c`."""

    @property
    def c2v(self) -> OneWayPipe:
        return OneWayPipe(self.id, self.slot_size, self._directions, self._options, True)

    @property
    def v2c(self) -> OneWayPipe:
        return OneWayPipe(self.id, self.slot_size, self._directions, self._options, False)


def _one_way(
    direction: int, id: int, slot_size: int | None, ring: Operand | None, options: dict[str, Any]
) -> OneWayPipe:
    if slot_size is None:
        slot = expect(options.get("gm_slot_tensor"), ViewType, "without slot_size, gm_slot_tensor")[1]
        slot_size = math.prod(static_int(each, "an extent of a slot") for each in slot.shape) * slot.element.bits // 8
    options["c2v_consumer_buf" if direction == _TO_VECTOR else "v2c_consumer_buf"] = ring
    return OneWayPipe(id, slot_size, direction, options, direction == _TO_VECTOR)


class pipe:
    """Each function also takes `slot_num`, `local_slot_num`, `nosplit`, `gm_slot_tensor` and `gm_slot_buffer`."""

    @staticmethod
    def c2v(
        *, id: int, slot_size: int | None = None, consumer_buf: Operand | None = None, **options: Any
    ) -> OneWayPipe:
        """A pipe from the cube core to the vector cores."""
        return _one_way(_TO_VECTOR, id, slot_size, consumer_buf, options)

    @staticmethod
    def v2c(
        *, id: int, slot_size: int | None = None, consumer_buf: Operand | None = None, **options: Any
    ) -> OneWayPipe:
        """A pipe from the vector cores to the cube core."""
        return _one_way(_TO_CUBE, id, slot_size, consumer_buf, options)

    @staticmethod
    def bidirectional(
        *, id: int, slot_size: int, c2v_consumer_buf: Operand, v2c_consumer_buf: Operand, **options: Any
    ) -> TwoWayPipe:
        options.update(c2v_consumer_buf=c2v_consumer_buf, v2c_consumer_buf=v2c_consumer_buf)
        return TwoWayPipe(id, slot_size, _TO_VECTOR | _TO_CUBE, options)
