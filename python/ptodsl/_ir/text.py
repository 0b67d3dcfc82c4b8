"""Writes traced functions as `.pto` text."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ptodsl._ir.trace import Block, Location, Position, Trace
from ptodsl._ir.types import DType


class Function(NamedTuple):
    name: str
    # "cube" or "vector"; None for a kernel with sections.
    kind: str | None
    # What was traced, or the text of a file that holds the function.
    body: Trace | str
    position: Position
    parameter_names: tuple[str, ...] = ()


class NamedBuffer(NamedTuple):
    """A front end's buffer on the chip. `memory` is its address space."""

    name: str
    memory: int
    address: int
    bytes: int
    is_read: int
    is_written: int


@functools.lru_cache(maxsize=256)
def quoted(text: str) -> str:
    data = text.encode(errors="surrogateescape")
    return '"' + "".join(chr(c) if 32 <= c < 127 and c not in b'"\\' else f"\\{c:02X}" for c in data) + '"'


# MLIR has no words for these, only bit patterns: infinity, and a quiet NaN.
_NOT_FINITE = {
    "f16": (0x7C00, 0x7E00),
    "bf16": (0x7F80, 0x7FC0),
    "f32": (0x7F80_0000, 0x7FC0_0000),
    "f64": (0x7FF0 << 48, 0x7FF8 << 48),
}


def number_text(number: float, dtype: DType) -> str:
    if dtype.is_float and math.isfinite(number):
        return f"{number:.17e}"
    if dtype.is_float:
        return hex(_NOT_FINITE[dtype.name][math.isnan(number)] | (number < 0) << dtype.bits - 1)
    half = 1 << dtype.bits - 1
    return str(int(number) & 1 if dtype.bits == 1 else (int(number) + half) % (2 * half) - half)


def location_text(location: Location, buffers: tuple[NamedBuffer, ...] = ()) -> str:
    """`buffers` are all those that the op names, so that the simulator can tell when it leaves them."""
    file, line, column = location[0]
    text = f"{quoted(file)}:{line}:{column}"
    text = f"callsite({text} at {location_text(location[1:])})" if location[1:] else text
    entries = (f"[{quoted(name)}, {', '.join(map(str, numbers))}]" for name, *numbers in buffers)
    return f"fused<[{', '.join(entries)}]>[{text}]" if buffers else text


class _Writer:
    def __init__(self, spell: Callable[[Location], str]) -> None:
        self.spell = spell
        self.lines: list[str] = []
        self.aliases: dict[Location, str] = {}

    def location(self, location: Location) -> str:
        return f"loc({self.aliases.setdefault(location, f'#at{len(self.aliases)}')})"

    def ops(self, block: Block, indent: str, fallback: Location) -> None:
        for head, regions, tail, location in block.ops:
            where = self.location(location or fallback)
            for number, region in enumerate(regions):
                self.lines.append(f"{indent}}}, {{" if number else f"{indent}{head} ({{")
                self.lines.append(f"{indent}^bb0({', '.join(f'{each} {where}' for each in region.arguments)}):")
                self.ops(region, indent + "  ", fallback)
            self.lines.append(f"{indent}{'})' if regions else head} {tail} {where}")

    def module(self, function: Function) -> None:
        if isinstance(trace := function.body, str):
            self.lines.append(trace)
            return
        where = self.location((function.position,))
        kind = f", pto.kernel_kind = #pto.kernel_kind<{function.kind}>" if function.kind else ""
        parameters = ", ".join(
            f"{each} loc({quoted(name)}({self.spell((function.position,))}))"
            for each, name in zip(trace.body.arguments, function.parameter_names, strict=True)
        )
        self.lines.append(f'module attributes {{pto.target_arch = "a5"{kind}}} {{')
        self.lines.append(f"  func.func @{function.name}({parameters}) attributes {{pto.kernel}} {{")
        self.ops(trace.constants, "    ", (function.position,))
        self.ops(trace.body, "    ", (function.position,))
        self.lines += [f"    return {where}", f"  }} {where}", f"}} {where}"]


def module_text(functions: Iterable[Function], spell: Callable[[Location], str] = location_text) -> str:
    writer = _Writer(spell)
    for function in functions:
        writer.module(function)
    aliases = [f"{alias} = loc({spell(location)})" for location, alias in writer.aliases.items()]
    return "\n".join([*writer.lines, *aliases, ""])
