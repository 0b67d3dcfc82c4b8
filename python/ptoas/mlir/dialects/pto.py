from __future__ import annotations

from types import SimpleNamespace

from ptodsl._generated import ops
from ptodsl._ir import types
from ptodsl._ir.values import Operand
from ptodsl._surface.keywords import MemorySpace
from ptodsl._surface.scopes import section
from ptodsl._surface.sync import split_id

AddressSpace = MemorySpace


class AddressSpaceAttr:
    @staticmethod
    def get(space: str) -> str:
        return space


class PtrType(types.PtrType):
    """Calling the class is a cast, as in MLIR."""

    def __init__(self, type: object) -> None:
        if not isinstance(type, types.PtrType):
            raise ValueError(f"{type} is not a pointer type")
        super().__init__(type.element, type.space)
        self.element_type = type.element
        self.memory_space = type.space

    @staticmethod
    def get(element_type: types.DType, memory_space: str = MemorySpace.GM) -> PtrType:
        return PtrType(types.PtrType(element_type, memory_space))


def _section_op(kind: str) -> SimpleNamespace:
    """The section starts when an InsertionPoint enters `op.body.blocks.append()`."""
    return SimpleNamespace(body=SimpleNamespace(blocks=SimpleNamespace(append=lambda: section(kind))))


def SectionCubeOp() -> SimpleNamespace:
    return _section_op("cube")


def SectionVectorOp() -> SimpleNamespace:
    return _section_op("vector")


def sync_set(pipe: str, event_id: Operand, ffts_mode: int = 2) -> None:
    ops.sync_set(pipe, *split_id(event_id), ffts_mode)


def sync_wait(pipe: str, event_id: Operand, ffts_mode: int = 2) -> None:
    ops.sync_wait(pipe, *split_id(event_id), ffts_mode)
