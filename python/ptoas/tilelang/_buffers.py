"""Notes which buffers each statement names, as TileLang merges them into one array for each memory."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ptodsl._ir.text import NamedBuffer
from tilelang import ir, tvm
from tilelang.ascend import transform
from tvm import tirx
from tvm.tirx.stmt_functor import post_order_visit

from ptoas.tilelang._places import SIMPLE_STATEMENTS, place_of, span_of

# By TileLang's scope: the address space.
_MEMORIES = {"shared": 6, "shared.l1": 2, "shared.l0a": 3, "shared.l0b": 4, "shared.l0c": 5}
_READS, _WRITES = 1, 2


class _Access(NamedTuple):
    data: Any
    offset_in_bits: Any
    mode: int


def _nodes(root: Any) -> list[Any]:
    nodes: list[Any] = []
    post_order_visit(root, nodes.append)
    return nodes


def _scope(variable: Any) -> str:
    return str(getattr(variable.type_annotation, "storage_scope", "")).removesuffix(".dyn")


def _bits(dtype: Any) -> int:
    return int(tvm.DataType(dtype).bits * tvm.DataType(dtype).lanes)


def _accesses(nodes: list[Any]) -> Iterator[_Access]:
    operations = [getattr(node.op, "name", "") if isinstance(node, tirx.Call) else "" for node in nodes]
    for node, operation in zip(nodes, operations, strict=True):
        if operation == "tirx.tvm_access_ptr" and isinstance(node.args[1], tirx.Var):
            element, data, index, _, mode = node.args
            dtype = element.dtype
        elif isinstance(node, tirx.BufferLoad | tirx.BufferStore):
            data, dtype, index = node.buffer.data, node.buffer.dtype, node.indices[-1]
            mode = _WRITES if isinstance(node, tirx.BufferStore) else _READS
            mode |= _WRITES if "tirx.address_of" in operations else 0
        else:
            continue
        if _scope(data) in _MEMORIES:
            index = index.base if isinstance(index, tirx.Ramp) else index
            yield _Access(data, index * _bits(dtype), int(mode))


def _hides_a_pointer(nodes: list[Any], accesses: list[_Access]) -> bool:
    """Whether the statement also takes a pointer from a variable, so that it may reach any buffer."""
    named = {access.data for access in accesses}
    return any(
        isinstance(node, tirx.BufferLoad) or (node not in named and _scope(node) != "global")
        for node in nodes
        if isinstance(node, tirx.Var | tirx.BufferLoad) and node.dtype == "handle"
    )


def _note_buffers(before: Any, after: Any) -> None:
    everything = _nodes(before.body)
    allocations = {node.buffer.data: node.buffer for node in everything if isinstance(node, tirx.AllocBuffer)}
    old = [_nodes(node) for node in everything if isinstance(node, SIMPLE_STATEMENTS)]
    new = [node for node in _nodes(after.body) if isinstance(node, SIMPLE_STATEMENTS)]
    if len(old) != len(new):
        return
    # A buffer's address is what the merge has added to its offsets.
    addresses: dict[Any, int] = {}
    analyzer = tvm.arith.Analyzer()
    old_accesses = [list(_accesses(nodes)) for nodes in old]
    for accesses, statement in zip(old_accesses, new, strict=True):
        is_news = any(access.data not in addresses for access in accesses)
        if is_news and len(moved := list(_accesses(_nodes(statement)))) == len(accesses):
            for access, merged in zip(accesses, moved, strict=True):
                shift = analyzer.simplify(merged.offset_in_bits - access.offset_in_bits)
                if isinstance(shift, tirx.IntImm):
                    addresses[access.data] = int(shift) // 8

    def describe(access: _Access) -> NamedBuffer | None:
        buffer = allocations.get(access.data)
        if access.data not in addresses or buffer is None or not isinstance(buffer.shape[0], tirx.IntImm):
            return None
        size = -(-int(buffer.shape[0]) * _bits(buffer.dtype) // 8)
        memory, address = _MEMORIES[_scope(access.data)], addresses[access.data]
        return NamedBuffer(f"'{buffer.name}'", memory, address, size, access.mode & _READS, access.mode & _WRITES)

    for nodes, accesses, statement in zip(old, old_accesses, new, strict=True):
        buffers = [buffer for access in accesses if (buffer := describe(access))]
        is_complete = accesses and len(buffers) == len(accesses) and not _hides_a_pointer(nodes, accesses)
        if is_complete and (place := place_of(statement)):
            ir.set_stmt_span(statement, span_of(place._replace(buffers=tuple(dict.fromkeys(buffers)))))


def install() -> None:
    make_pass = transform.MergeUBAllocations

    def merge(module: Any, **options: Any) -> Any:
        before = dict(module.functions.items())
        merged = make_pass(**options)(module)
        for name, function in before.items():
            _note_buffers(function, merged[name])
        return merged

    transform.MergeUBAllocations = lambda **options: lambda module: merge(module, **options)
