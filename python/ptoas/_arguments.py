"""Turning a kernel's arguments, as users have them, into numbers and places in buffers of bytes."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np

    Array = np.ndarray[Any, Any]

_OTHER_NAMES = {"bool": "u8", "bfloat16": "bf16", "void16": "bf16", "float8_e4m3fn": "f8e4m3", "float8_e5m2": "f8e5m2"}


@dataclass
class _Pointer:
    position: int
    given: Array
    element: str
    #: `given` itself, or a copy of it that is dense, in C order and in the machine's byte order.
    dense: Array

    @property
    def start(self) -> int:
        return int(self.dense.__array_interface__["data"][0])

    @property
    def end(self) -> int:
        return self.start + self.dense.nbytes


class Arguments:
    """Arrays that overlap become one buffer. In `values`, an array is its buffer's number, its offset and its type."""

    def __init__(self, arguments: Sequence[Any], names: Sequence[str], reachable: Sequence[Any]) -> None:
        """`names` are those of the kernel's parameters, or empty texts. `reachable` gives buffers but no values."""
        self._names = dict(enumerate(names[: len(arguments)]))
        self._argument_count = len(arguments)
        self.buffers: list[tuple[str, memoryview]] = []
        self.values: list[tuple[int, int, str] | float] = []
        self._pointers: list[_Pointer] = []
        for position, argument in enumerate([*arguments, *reachable]):
            array = _as_array(argument)
            if position >= len(arguments) and (array is None or not array.flags.c_contiguous):
                raise TypeError("reachable takes arrays that are C-contiguous")
            self.values.append(_number(position, argument) if array is None else 0)
            if array is not None:
                self._pointers.append(_Pointer(position, array, _element_name(argument), self._dense(position, array)))
        groups: list[list[_Pointer]] = []
        for pointer in sorted(self._pointers, key=lambda pointer: pointer.start):
            if groups and pointer.start < max(other.end for other in groups[-1]):
                groups[-1].append(pointer)
            else:
                groups.append([pointer])
        for group in sorted(groups, key=lambda group: min(pointer.position for pointer in group)):
            self._add_buffer(group)
        del self.values[len(arguments) :]

    def copy_back(self) -> None:
        for pointer in self._pointers:
            if pointer.dense is not pointer.given and pointer.given.flags.writeable:
                pointer.given[...] = pointer.dense

    def _dense(self, position: int, array: Array) -> Array:
        import numpy as np

        if array.dtype.hasobject:
            raise TypeError(f"argument {position + 1} must hold plain numbers, not {array.dtype}")
        is_dense = array.flags.c_contiguous and array.dtype.isnative
        for other in self._pointers:
            if other.given.__array_interface__ == array.__array_interface__ and not is_dense:
                return other.dense
            if not (is_dense and other.dense is other.given) and np.shares_memory(other.given, array):
                raise ValueError(
                    f"argument {position + 1} overlaps argument {other.position + 1}, so both must be C-contiguous "
                    "and in the machine's byte order"
                )
        if is_dense:
            return array
        copy = array.astype(array.dtype.newbyteorder("="), order="C")
        copy.flags.writeable = array.flags.writeable
        return copy

    def _add_buffer(self, group: list[_Pointer]) -> None:
        import numpy as np

        first = group[0]
        data = first.dense.reshape(-1).view(np.uint8)
        # Each array starts within those before it, so every byte of this view belongs to one of them.
        whole = np.lib.stride_tricks.as_strided(data, (max(pointer.end for pointer in group) - first.start,), (1,))
        for pointer in group:
            self.values[pointer.position] = len(self.buffers), pointer.start - first.start, pointer.element
        positions = [pointer.position for pointer in group if pointer.position < self._argument_count]
        names = [self._names.get(position) or f"argument {position + 1}" for position in positions]
        self.buffers.append((" and ".join(names) or f"array at {first.start:#x}", whole.data))


def _as_array(argument: Any) -> Array | None:
    import numpy as np

    torch = sys.modules.get("torch")
    if torch is None or not isinstance(argument, torch.Tensor):
        return np.asarray(argument) if isinstance(argument, np.ndarray) else None
    # NumPy lacks some of torch's types, so the elements cross as integers.
    integers = getattr(torch, f"int{8 * argument.element_size()}")
    return np.asarray(argument.detach().view(integers).numpy())


def _element_name(array: Any) -> str:
    """As pto-sim spells it. A name that it does not know suits any pointer."""
    name = str(getattr(array.dtype, "name", array.dtype)).removeprefix("torch.")
    return _OTHER_NAMES.get(name) or name.replace("uint", "u").replace("int", "i").replace("float", "f")


def _number(position: int, argument: object) -> float:
    import numpy as np

    name, argument = f"argument {position + 1}", argument.item() if isinstance(argument, np.generic) else argument
    if argument is None:
        return 0
    if not isinstance(argument, int | float):
        raise TypeError(f"{name} must be a NumPy array, a number or None, not {type(argument).__name__}")
    if isinstance(argument, int) and not -(1 << 63) <= argument < 1 << 64:
        raise ValueError(f"{name} does not fit in 64 bits")
    return argument
