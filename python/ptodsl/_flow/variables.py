"""The Python state that a block of a kernel can change.

A rewritten block is a closure, so its cells are the variables that it names. From them hang lists, dictionaries, the
attributes of plain objects and the cells of other closures, which a block can change as well.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Iterable
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

from ptodsl._flow.merge import UNBOUND, freeze
from ptodsl._ir.trace import TraceError
from ptodsl._ir.values import Unavailable, Value

# The number of a container, and a key or index in it. The key of a cell is None.
Slot = tuple[int, object]
Snapshot = dict[Slot, object]

# The rewriter's own variables have names that no Python source can spell.
RESULT = "<result>"
# A variable may name any object of the program, so the search has to end somewhere.
_MAX_DEPTH = 6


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


class Variables:
    def __init__(self, blocks: Iterable[Callable[..., object]], dead: Collection[str]) -> None:
        """Nothing reads the variables `dead` after the blocks before assigning them again."""
        self._containers: list[CellType | list[object] | dict[object, object]] = []
        self._names: list[str] = []
        self._seen: set[int] = set()
        # Collections whose items cannot be device values, each with its name and what it holds now.
        self._fixed: list[tuple[str, Any, object]] = []
        cells = [each for block in blocks for each in cells_of(block)]
        # The dead are set aside first, lest the search find them by another way.
        self._seen.update(id(cell) for name, cell in cells if name in dead)
        self._dead = {name: (cell, read_cell(cell)) for name, cell in cells if name in dead}
        found: list[tuple[str, object]] = list(cells)
        for _ in range(_MAX_DEPTH):
            found = [child for name, thing in found for child in self._add(name, thing)]
        self._lengths = [len(each) if isinstance(each, list) else 0 for each in self._containers]

    def _add(self, name: str, thing: Any) -> Iterable[tuple[str, object]]:
        """Records `thing` if it can change, and returns what it holds."""
        if isinstance(thing, Value | Unavailable | int | float | str | type | ModuleType) or id(thing) in self._seen:
            return ()
        self._seen.add(id(thing))
        if isinstance(thing, FunctionType):
            return cells_of(thing)
        if (contents := _fixed_contents(thing)) is not None:
            self._fixed.append((name, thing, contents))
            return ()
        if isinstance(thing, MethodType):
            return [(name, thing.__self__)]
        if not isinstance(thing, CellType | list | tuple | dict):
            thing = getattr(thing, "__dict__", ())
        if not isinstance(thing, tuple):
            self._containers.append(thing)
            self._names.append(name)
        if isinstance(thing, CellType):
            return [(name, read_cell(thing))]
        return [(name, each) for each in (thing.values() if isinstance(thing, dict) else thing)]

    def variable(self, slot: Slot) -> str | None:
        return self._names[slot[0]] if isinstance(self._containers[slot[0]], CellType) else None

    def title(self, slot: Slot) -> str:
        name = self._names[slot[0]]
        title = "the returned value" if name == RESULT else f"'{name}'"
        return title if self.variable(slot) else f"item {slot[1]!r} of {title}"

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
        """Also removes the keys of dictionaries that `contents` lacks, and puts the dead back as they were."""
        for number, container in enumerate(self._containers):
            if isinstance(container, dict):
                for key in [key for key in container if (number, key) not in contents]:
                    del container[key]
        for (number, key), content in contents.items():
            target: Any = self._containers[number]
            if isinstance(target, CellType):
                write_cell(target, content)
            else:
                target[key] = content
        for cell, content in self._dead.values():
            write_cell(cell, content)

    def bury_dead(self) -> None:
        """Should a closure read one after all, that is an error and not an old value."""
        for name, (cell, _) in self._dead.items():
            cell.cell_contents = Unavailable(f"'{name}' was assigned under device control flow that has ended")
