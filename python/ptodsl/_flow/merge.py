"""Joins what two paths left in a variable.

The result is a pattern: a Python object like those joined, with a `Hole` wherever the device must choose.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from ptodsl._ir.promotion import common_type, default_type
from ptodsl._ir.trace import current_trace
from ptodsl._ir.types import DType, MaskType, RegisterType, Type
from ptodsl._ir.values import Unavailable, Value, convert, describe, emit_one, out_of_reach, python_number

UNBOUND = object()


class Hole(NamedTuple):
    type: Type
    # Whether some path leaves None, which the device takes as zero.
    maybe_none: bool = False


class Items(NamedTuple):
    """A list or tuple as it was at one moment. `source` is the object, until a join has to build a new one."""

    kind: Any
    items: tuple[object, ...]
    source: object
    maybe_none: bool = False


def may_be_none(thing: object) -> bool:
    if isinstance(thing, Hole | Items):
        return thing.maybe_none
    return thing is None or id(thing) in current_trace().maybe_none


def freeze(thing: object, name: str, enclosing: tuple[int, ...] = ()) -> object:
    """What a variable holds at the end of a block, which must still be the current one."""
    if isinstance(thing, list | tuple) and id(thing) not in enclosing:
        items = tuple(freeze(each, name, (*enclosing, id(thing))) for each in thing)
        return Items(type(thing), items, thing, may_be_none(thing))
    if isinstance(thing, Value) and not thing.block.is_open:
        return Stale(thing, name)
    return thing


class Stale(NamedTuple):
    """A value whose block has ended."""

    value: Value
    name: str


class _Identity:
    """Keeps an object alive, so that no other gets its address, and equals only itself."""

    __slots__ = ("thing",)

    def __init__(self, thing: object) -> None:
        self.thing = thing

    def __hash__(self) -> int:
        return id(self.thing)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.thing is self.thing


def outline(thing: object) -> Hashable:
    """All that tracing can tell of something frozen. Of a device value, that is its type and any constant."""
    if isinstance(thing, Value):
        return thing.type, repr(thing.number), may_be_none(thing)
    if isinstance(thing, Items):
        return thing.kind, thing.maybe_none, *map(outline, thing.items)
    return (type(thing).__name__, repr(thing)) if isinstance(thing, int | float | str | Type) else _Identity(thing)


def _is_unset(thing: object) -> bool:
    """No value yet. TileLang starts a vector variable as None or as a type, and registers end with their scope."""
    if isinstance(thing, Stale):
        return isinstance(thing.value.type, RegisterType)
    return thing is UNBOUND or thing is None or isinstance(thing, RegisterType)


def _same(a: object, b: object) -> bool:
    if isinstance(a, Stale) and isinstance(b, Stale):
        return a.value is b.value
    if isinstance(a, Items) and isinstance(b, Items):
        return a.source is b.source is not None
    # repr tells 0.0 from -0.0, and finds NaN equal to itself.
    return a is b or (type(a) is type(b) and isinstance(a, int | float | str | Type) and repr(a) == repr(b))


def join(a: object, b: object, name: str) -> object:
    """Returns `a` itself if it covers `b` too. Only `a` may be a pattern."""
    pattern = _join(a, b, name)
    if not (may_be_none(a) or may_be_none(b)):
        return pattern
    if isinstance(pattern, Hole | Items):
        return pattern if pattern.maybe_none else pattern._replace(maybe_none=True)
    if _same(a, b) or _is_unset(pattern) or isinstance(pattern, Unavailable):
        return pattern
    if (number := python_number(pattern)) is not None:
        return Hole(default_type(number), maybe_none=True)
    return Unavailable(f"{name} is None on one path of device control flow, and {_describe(pattern)} on another")


def _join(a: object, b: object, name: str) -> object:
    if _same(a, b) or isinstance(a, Unavailable):
        return a
    if isinstance(b, Unavailable):
        return b
    for each in (a, b):
        if isinstance(each, Stale) and not _is_unset(each):
            return Unavailable(f"{each.name} {out_of_reach(each.value)}")
    if _is_unset(b):
        return _generalize(a)
    if _is_unset(a):
        return _generalize(b)
    if isinstance(a, Items) and isinstance(b, Items) and len(a.items) == len(b.items):
        items = tuple(join(x, y, name) for x, y in zip(a.items, b.items, strict=True))
        unchanged = a.source is None and all(x is y for x, y in zip(items, a.items, strict=True))
        return a if unchanged else Items(a.kind, items, None)
    joined = _joined_type(_type_or_number(a), _type_or_number(b))
    if joined is None:
        return Unavailable(
            f"{name} is {_describe(a)} on one path of device control flow, and {_describe(b)} on another"
        )
    return a if isinstance(a, Hole) and a.type == joined else Hole(joined)


def _generalize(thing: object) -> object:
    """A pattern for something that only one path provides."""
    if isinstance(thing, Value):
        return Hole(thing.type, may_be_none(thing))
    if isinstance(thing, Items):
        items = tuple(map(_generalize, thing.items))
        if any(x is not y for x, y in zip(items, thing.items, strict=True)):
            return thing._replace(items=items, source=None)
    return thing


def _type_or_number(thing: object) -> Type | float | None:
    return thing.type if isinstance(thing, Value | Hole) else python_number(thing)


def _joined_type(a: Type | float | None, b: Type | float | None) -> Type | None:
    if isinstance(a, DType | int | float) and isinstance(b, DType | int | float):
        return common_type(a, b)
    return a if isinstance(a, Type) and (a == b or (isinstance(a, MaskType) and isinstance(b, MaskType))) else None


def _describe(thing: object) -> str:
    if isinstance(thing, Items):
        return f"a {thing.kind.__name__} of {len(thing.items)}"
    return f"a device value of type {thing.type}" if isinstance(thing, Hole) else describe(thing)


def hole_types(pattern: object) -> Iterator[Type]:
    if isinstance(pattern, Hole):
        yield pattern.type
    elif isinstance(pattern, Items):
        for item in pattern.items:
            yield from hole_types(item)


def hole_values(pattern: object, thing: object) -> Iterator[Value]:
    """What one path puts in the holes. Conversions go into the current block."""
    if isinstance(pattern, Items):
        items = thing.items if isinstance(thing, Items) else (UNBOUND,) * len(pattern.items)
        for item, each in zip(pattern.items, items, strict=True):
            yield from hole_values(item, each)
    elif isinstance(pattern, Hole):
        yield _as_type(thing, pattern.type)


def _as_type(thing: object, type: Type) -> Value:
    if _is_unset(thing):
        return convert(0, type) if isinstance(type, DType) else emit_one("pto.undef", [], type)
    if isinstance(type, DType):
        return convert(thing, type)
    assert isinstance(thing, Value)
    return thing if thing.type == type else emit_one("pto.pbitcast", [thing], type)


def fill(pattern: object, values: Iterator[Value]) -> object:
    """The Python object of a pattern, with the next of `values` in each hole."""
    thing = _fill(pattern, values)
    if isinstance(pattern, Hole | Items) and pattern.maybe_none:
        current_trace().maybe_none[id(thing)] = thing
    return thing


def _fill(pattern: object, values: Iterator[Value]) -> object:
    if isinstance(pattern, Hole):
        return next(values)
    if isinstance(pattern, Stale):
        return pattern.value
    if not isinstance(pattern, Items):
        return pattern
    if pattern.source is not None:
        return pattern.source
    return getattr(pattern.kind, "_make", pattern.kind)([fill(item, values) for item in pattern.items])
