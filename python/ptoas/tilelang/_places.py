"""Leads from a line of the Python that TileLang generates back to the script.

A statement of TileLang's IR keeps one span through all passes. Here the span's last column numbers a `Place`.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import tilelang
from ptodsl._ir.text import NamedBuffer
from ptodsl._ir.trace import Location, Position
from tilelang import ir
from tilelang.ascend import transform
from tilelang.language.eager.builder import Builder
from tvm import tirx
from tvm.ir.base import SourceName, Span
from tvm.tirx.stmt_functor import ir_transform, post_order_visit

# TileLang's own spans end in this column.
_LAST_COLUMN = 1 << 20
_MARK = re.compile(r"\s*ptoas_mark_(\d+)\w* = .*")
_SYNCHRONISATION = re.compile(r"\s*pto\.(set_flag|rls_buf|(wait_flag|get_buf|pipe_barrier))\(")
SIMPLE_STATEMENTS = (tirx.Evaluate, tirx.BufferStore, tirx.Bind)


class Place(NamedTuple):
    # The line of the script, and then those that call its macro.
    location: Location
    buffers: tuple[NamedBuffer, ...] = ()


_places: list[Place] = []
_numbers: dict[Place, int] = {}
_lock = threading.Lock()


def span_of(place: Place) -> Any:
    with _lock:
        if (number := _numbers.setdefault(place, len(_places))) == len(_places):
            _places.append(place)
    file, line, _ = place.location[0]
    return Span(SourceName(file), line, line, 1, _LAST_COLUMN + 1 + number)


def place_of(statement: Any) -> Place | None:
    if (span := ir.get_stmt_span(statement)) is None:
        return None
    if span.end_column > _LAST_COLUMN:
        return _places[int(span.end_column) - _LAST_COLUMN - 1]
    file = str(span.source_name.name)
    return None if _is_tilelangs_own(file) else Place((Position(file, span.line, 0),))


def _is_tilelangs_own(file: str) -> bool:
    return file.startswith(tuple(f"{folder}/" for folder in tilelang.__path__))


class _FileInMacros(str):
    """A file's name that remembers the calls, since TileLang hands on nothing else until it makes the span."""

    location: Location


def _calls(function: Any) -> list[Any]:
    nodes: list[Any] = []
    post_order_visit(function.body, nodes.append)
    return [node for node in nodes if isinstance(node, tirx.Evaluate)]


def _keeping_spans(make_pass: Callable[[], Any]) -> Callable[[], Any]:
    """For a pass that replaces calls one for one, and forgets their spans."""

    def run(module: Any) -> Any:
        spans = {name: list(map(ir.get_stmt_span, _calls(function))) for name, function in module.functions.items()}
        rewritten = make_pass()(module)
        for name, old in spans.items():
            if len(new := _calls(rewritten[name])) == len(old):
                for call, span in zip(new, old, strict=True):
                    if span is not None:
                        ir.set_stmt_span(call, span)
        return rewritten

    return lambda: run


def install() -> None:
    transform.RewriteDualCopy = _keeping_spans(transform.RewriteDualCopy)
    set_line, macro, make_span = Builder.set_fileline, Builder.macro, ir.make_span

    def set_line_with_callers(builder: Any, file: str, line: int, name: str) -> None:
        named = _FileInMacros(file)
        stack = [(file, line), *(call[:2] for call in reversed(builder.macro_fileline_stack))]
        named.location = tuple(Position(str(file), line, 0) for file, line in stack if not _is_tilelangs_own(file))
        # A pass that expands a macro gives the old statement's span to the new ones that have none.
        set_line(builder, named, line if named.location else 0, name)

    @contextmanager
    def macro_that_returns(builder: Any, *arguments: Any, **options: Any) -> Iterator[None]:
        """TileLang would give the rest of the calling statement the macro's last line."""
        caller = builder.current_file, builder.current_line, builder.current_macro_name
        with macro(builder, *arguments, **options):
            yield
        set_line(builder, *caller)

    Builder.set_fileline, Builder.macro = set_line_with_callers, macro_that_returns
    ir.make_span = lambda file, line: (
        span_of(Place(file.location)) if getattr(file, "location", None) else make_span(file, line)
    )


def places_of_lines(function: Any, source: str, generate: Callable[[Any], str]) -> list[Place | None]:
    """For each line of `source`, which `generate` makes of `function`. Empty if the lines cannot be told.

    The generator writes no line numbers. So it gets the function again, with an assignment before each statement.
    """
    marked: list[Place | None] = []
    compound = set()

    def mark(statement: Any) -> Any:
        place = place_of(statement)
        if place and not isinstance(statement, SIMPLE_STATEMENTS):
            compound.add(place)
        marked.append(place)
        return tirx.SeqStmt([tirx.Bind(tirx.Var(f"ptoas_mark_{len(marked) - 1}", "int32"), tirx.const(0)), statement])

    kinds = ["Evaluate", "BufferStore", "Bind", "For", "While", "IfThenElse", "SBlock", "AssertStmt"]
    body = ir_transform(function.body, None, mark, [f"tirx.{kind}" for kind in kinds])
    lines, places, current = [], [], None
    for line in generate(function.with_body(body)).splitlines():
        if found := _MARK.fullmatch(line):
            current = marked[int(found[1])]
        else:
            lines.append(line)
            places.append(current)
    return _fill_gaps(lines, places, compound) if lines == source.splitlines() else []


def _fill_gaps(lines: list[str], places: list[Place | None], compound: set[Place]) -> list[Place | None]:
    """What TileLang adds has no line, or its loop's. A wait belongs to the next statement, and the rest to the last."""
    waits = set()
    for number, line in enumerate(lines):
        if (found := _SYNCHRONISATION.match(line)) and places[number] in (None, *compound):
            places[number] = None
            waits |= {number} if found[2] else set()
    filled = list(places)
    for numbers, is_backward in ((range(len(lines)), False), (reversed(range(len(lines))), True)):
        neighbour = None
        for number in numbers:
            neighbour = places[number] or neighbour
            if neighbour and (not filled[number] or (is_backward and number in waits)):
                filled[number] = Place(neighbour.location)
    return filled
