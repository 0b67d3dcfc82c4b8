"""The Python state that a block of a kernel can change.

A rewritten block is a closure, so its cells are the variables that it names. From them hang lists, dictionaries, the
attributes of plain objects and the cells of other closures, which a block can change as well.
"""

from __future__ import annotations

import functools
import sys
from collections import deque
from collections.abc import Callable, Collection, Iterable
from types import (
    BuiltinMethodType,
    CellType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from ptodsl._flow.merge import UNBOUND, freeze
from ptodsl._ir.trace import TraceError
from ptodsl._ir.types import Type
from ptodsl._ir.values import Unavailable, Value

# The number of a container, and a key or index in it. The key of a cell is None.
Slot = tuple[int, object]
Snapshot = dict[Slot, object]

# The rewriter's own variables have names that no Python source can spell.
RESULT = "<result>"
_Opaque = Value | Type | Unavailable | int | float | str | ModuleType | None
_DATA = (Value, Unavailable, int, float, list, tuple, dict, type(None))
# The flag of a class that is written in C.
_IMMUTABLE_TYPE = 1 << 8


def read_cell(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return UNBOUND


def write_cell(cell: CellType, content: object) -> None:
    if content is UNBOUND:
        del cell.cell_contents
    else:
        cell.cell_contents = content


def cells_of(function: Callable[..., object]) -> Iterable[tuple[str, CellType]]:
    return zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)


def _fixed_contents(thing: Any) -> object:
    """Enough to tell whether a set, deque or array has changed. None for anything else."""
    if isinstance(thing, set | deque):
        return list(map(id, thing))
    if isinstance(thing, bytearray):
        return bytes(thing)
    return thing.tobytes() if hasattr(type(thing), "tobytes") else None


def _update(container: Any, present: dict[Any, object], contents: dict[Any, object]) -> None:
    """Writes only what differs, since a container that the kernel only reads may be shared or read-only."""
    for key, content in contents.items():
        if present.get(key, UNBOUND) is not content:
            container[key] = content


class _Attributes:
    """The attributes of an object or class: those in its dictionary or slots, and the data that it inherits."""

    def __init__(self, thing: object) -> None:
        self._thing = thing
        lineage = thing.__mro__ if isinstance(thing, type) else type(thing).__mro__
        ancestors = [each for each in lineage if not each.__flags__ & _IMMUTABLE_TYPE]
        members = {name: each for ancestor in reversed(ancestors) for name, each in vars(ancestor).items()}
        self._declared = [
            name
            for name, each in members.items()
            if isinstance(each, MemberDescriptorType)
            # What a class keeps private is likely a cache.
            or (isinstance(each, _DATA) and not name.startswith("_"))
        ]

    def read(self) -> dict[Any, object]:
        own = {} if isinstance(self._thing, type) else getattr(self._thing, "__dict__", {})
        declared = {
            name: each for name in self._declared if (each := getattr(self._thing, name, UNBOUND)) is not UNBOUND
        }
        return {**declared, **own}

    def children(self) -> list[object]:
        """What the standard library keeps private, such as a logger's cache, is not a kernel's state."""
        is_standard = str(type(self._thing).__module__).partition(".")[0] in sys.stdlib_module_names
        is_standard &= not isinstance(self._thing, SimpleNamespace | type)
        return [each for name, each in self.read().items() if not (is_standard and name.startswith("_"))]

    def write(self, contents: dict[Any, object]) -> None:
        # Not through setattr, which a frozen dataclass refuses.
        base: Any = type if isinstance(self._thing, type) else object
        present = self.read()
        for name in present.keys() - contents.keys():
            base.__delattr__(self._thing, name)
        for name, content in contents.items():
            if present.get(name, UNBOUND) is not content:
                base.__setattr__(self._thing, name, content)


class Variables:
    def __init__(self, blocks: Iterable[Callable[..., object]], dead: Collection[str]) -> None:
        """Nothing reads the variables `dead` after the blocks before assigning them again."""
        self._containers: list[CellType | list[object] | dict[object, object] | _Attributes] = []
        self._names: list[str] = []
        # By their ids. Holding them keeps a later object from getting the same one.
        self._seen: dict[int, object] = {}
        # Collections whose items cannot be device values, each with its name and what it holds now.
        self._fixed: list[tuple[str, Any, object]] = []
        cells = [each for block in blocks for each in cells_of(block)]
        # The dead are set aside first, lest the search find them by another way.
        self._seen.update((id(cell), cell) for name, cell in cells if name in dead)
        self._dead = {name: (cell, read_cell(cell)) for name, cell in cells if name in dead}
        found: list[tuple[str, object]] = list(cells)
        while found:
            found = [child for name, thing in found for child in self._add(name, thing)]
        self._lengths = [len(each) if isinstance(each, list) else 0 for each in self._containers]

    def _add(self, name: str, thing: Any) -> Iterable[tuple[str, object]]:
        """Records `thing` if it can change, and returns what it holds."""
        if isinstance(thing, _Opaque) or id(thing) in self._seen:
            return ()
        self._seen[id(thing)] = thing
        if isinstance(thing, FunctionType):
            defaults = [*(thing.__defaults__ or ()), *(thing.__kwdefaults__ or {}).values()]
            return [*cells_of(thing), *((name, each) for each in defaults)]
        if isinstance(thing, functools.partial):
            return [(name, each) for each in (thing.func, *thing.args, *thing.keywords.values())]
        if str(type(thing).__module__).startswith("ptodsl."):
            # The tracer's own state is not the kernel's, but a helper's function may hold some.
            return [(name, each) for each in getattr(thing, "__dict__", {}).values() if isinstance(each, FunctionType)]
        if (contents := _fixed_contents(thing)) is not None:
            self._fixed.append((name, thing, contents))
            return ()
        if isinstance(thing, MethodType | BuiltinMethodType):
            return [(name, thing.__self__), (name, getattr(thing, "__func__", None))]
        if not isinstance(thing, CellType | list | tuple | dict):
            thing = _Attributes(thing)
        if not isinstance(thing, tuple):
            self._containers.append(thing)
            self._names.append(name)
        if isinstance(thing, CellType):
            return [(name, read_cell(thing))]
        if isinstance(thing, _Attributes):
            return [(name, each) for each in thing.children()]
        return [(name, each) for each in (thing.values() if isinstance(thing, dict) else thing)]

    def variable(self, slot: Slot) -> str | None:
        return self._names[slot[0]] if isinstance(self._containers[slot[0]], CellType) else None

    def title(self, slot: Slot) -> str:
        name = self._names[slot[0]]
        title = "the returned value" if name == RESULT else f"'{name}'"
        part = "attribute" if isinstance(self._containers[slot[0]], _Attributes) else "item"
        return title if self.variable(slot) else f"{part} {slot[1]!r} of {title}"

    def require_same_keys(self, first: Snapshot, second: Snapshot) -> None:
        """The device cannot choose whether a dictionary has a key."""
        for slot in {**first, **second}:
            if (slot in first) != (slot in second) and isinstance(self._containers[slot[0]], dict):
                raise TraceError(
                    f"{self.title(slot)} is added or removed under device control flow; "
                    "give the dictionary all of its keys first"
                )

    def read(self) -> Snapshot:
        for name, thing, before in self._fixed:
            if _fixed_contents(thing) != before:
                raise TraceError(
                    f"the {type(thing).__name__} in '{name}' changes under device control flow; use a list"
                )
        snapshot: Snapshot = {}
        for number, container in enumerate(self._containers):
            contents: Iterable[tuple[object, object]]
            if isinstance(container, CellType):
                contents = [(None, read_cell(container))]
            elif isinstance(container, dict):
                contents = container.items()
            elif isinstance(container, _Attributes):
                contents = container.read().items()
            elif len(container) == self._lengths[number]:
                contents = enumerate(container)
            else:
                raise TraceError(
                    f"the list '{self._names[number]}' changes its length under device control flow; "
                    "make it at its full length first, or loop with pto.static_range"
                )
            for key, content in contents:
                snapshot[number, key] = freeze(content, self.title((number, key)))
        return snapshot

    def write(self, contents: Snapshot) -> None:
        """Also removes the keys and attributes that `contents` lacks, and puts the dead back as they were."""
        parts: list[dict[Any, object]] = [{} for _ in self._containers]
        for (number, key), content in contents.items():
            parts[number][key] = content
        for container, part in zip(self._containers, parts, strict=True):
            if isinstance(container, CellType):
                write_cell(container, part[None])
            elif isinstance(container, _Attributes):
                container.write(part)
            elif isinstance(container, dict):
                for key in container.keys() - part.keys():
                    del container[key]
                _update(container, container, part)
            else:
                _update(container, dict(enumerate(container)), part)
        for cell, content in self._dead.values():
            write_cell(cell, content)

    def bury_dead(self) -> None:
        """Should a closure read one after all, that is an error and not an old value."""
        for name, (cell, _) in self._dead.items():
            cell.cell_contents = Unavailable(
                f"'{name}' is assigned under device control flow, and read by a closure that was stored earlier; "
                "make that closure with `def`, or pass the value to it"
            )
