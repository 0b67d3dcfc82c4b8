"""The function that is being traced: its blocks, and the Python line behind each op."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import CodeType, FrameType
from typing import Any, NamedTuple

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_LIBRARIES = (_PACKAGE, os.path.join(os.path.dirname(_PACKAGE[:-1]), "ptoas", ""), contextmanager.__code__.co_filename)


class Position(NamedTuple):
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


# The line that made an op, then the lines that called it.
Location = tuple[Position, ...]


class TraceError(Exception):
    """A mistake in a kernel's Python. `file` and `line` say where."""

    def __init__(self, message: str, position: Position | None = None) -> None:
        if position is None:
            frame = next(_user_frames(None))
            position = Position(frame.f_code.co_filename, frame.f_lineno, 1)
        super().__init__(message, position)
        self.message = message
        self.file = position.file
        self.line = position.line

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class Op(NamedTuple):
    """One op in MLIR's generic form. Its regions go between `head` and `tail`."""

    head: str
    regions: tuple[Block, ...]
    tail: str
    location: Location


class Block:
    __slots__ = ("arguments", "is_open", "ops", "title")

    def __init__(self, title: str) -> None:
        # What a message calls the block, such as "a vecscope".
        self.title = title
        self.arguments: list[str] = []
        self.ops: list[Op] = []
        # Only the values of the blocks that enclose the current one may be used.
        self.is_open = False


class Trace:
    def __init__(self, core: str | None) -> None:
        # Constants come first, so that they can be used anywhere.
        self.constants = Block("another kernel")
        self.constant_names: dict[str, str] = {}
        self.body = Block("another kernel")
        self.block = self.body
        # "cube" or "vector", where the kernel or the enclosing section says so.
        self.core = core
        self.has_sections = False
        self.has_tiles = False
        self.in_simt = False
        # How many vectors and masks, and how many launches of threads, have been traced.
        self.registers = self.launches = 0
        # For a loop and the state before it, the holes that its variables turned out to need.
        self.carried_holes: dict[object, dict[Any, Any]] = {}
        # By their ids, the things that stand for None as well, because some path of device control flow left that.
        self.maybe_none: dict[int, object] = {}
        self._names = 0
        self._root: FrameType | None = None
        self._columns: dict[int, tuple[CodeType, list[int]]] = {}

    def fresh_name(self) -> str:
        self._names += 1
        return f"%{self._names}"

    @contextmanager
    def running(self, root: FrameType) -> Iterator[None]:
        """Makes this the current trace. Locations leave out `root` and its callers."""
        token = _current.set(self)
        self._root = root
        try:
            with self.inside(self.constants), self.inside(self.body):
                yield
        finally:
            self._root = None
            _current.reset(token)

    @contextmanager
    def inside(self, block: Block) -> Iterator[None]:
        """Appends ops to `block`, which may have been left before."""
        outer, self.block, block.is_open = self.block, block, True
        try:
            yield
        finally:
            self.block, block.is_open = outer, False

    def location(self) -> Location:
        positions = []
        is_call = True
        for frame in _user_frames(self._root):
            if is_call:
                positions.append(Position(frame.f_code.co_filename, frame.f_lineno, self._column(frame)))
            # A lambda, a comprehension or a rewritten block is a part of the function around it.
            is_call = not frame.f_code.co_name.startswith("<")
        return tuple(positions)

    def _column(self, frame: FrameType) -> int:
        if sys.version_info < (3, 11):
            return 1
        code = frame.f_code
        # Hashing a code object reads all of it.
        if id(code) not in self._columns:
            self._columns[id(code)] = code, [(column or 0) + 1 for _, _, column, _ in code.co_positions()]
        return self._columns[id(code)][1][frame.f_lasti // 2]


_current: ContextVar[Trace | None] = ContextVar("trace", default=None)


def is_tracing() -> bool:
    return _current.get() is not None


def current_trace() -> Trace:
    trace = _current.get()
    if trace is None:
        raise TraceError("device values and operations exist only inside a @pto.jit function")
    return trace


def _user_frames(root: FrameType | None) -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame is not root:
        if not frame.f_code.co_filename.startswith(_LIBRARIES):
            yield frame
        frame = frame.f_back
