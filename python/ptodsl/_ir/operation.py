"""Collects one op's operands and attributes. The generated functions call this with the facts of their records."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, TypeVar

from ptodsl._ir.handles import Tile, TileType, ViewType
from ptodsl._ir.promotion import common_type
from ptodsl._ir.text import quoted
from ptodsl._ir.trace import TraceError
from ptodsl._ir.types import DType, IntType, PtrType, Type, VectorType, VMIVRegType, VRegType, f32, i64, index
from ptodsl._ir.values import Value, adapt, as_value, describe, emit, emit_one, expect, python_number, scalar_or_number

_T = TypeVar("_T", bound=Type)
# These compare their source with a scalar, and give a mask or positions.
_RESULT_IS_NO_GUIDE = ("pto.tcmps", "pto.tgather")


def is_scalar(thing: object) -> bool:
    return isinstance(thing.type, DType) if isinstance(thing, Value) else python_number(thing) is not None


def operand(thing: object, kind: type[_T], role: str) -> tuple[Value, _T]:
    """As `expect`, but a vector type stands for an unspecified vector: TileLang starts its variables so."""
    if isinstance(thing, VMIVRegType) and kind is VRegType:
        thing = VRegType(thing.element)
    if isinstance(thing, kind) and not isinstance(thing, DType | PtrType | TileType | ViewType):
        thing = emit_one("pto.undef", [], thing)
    return expect(thing, kind, role)


def type_argument(thing: object, kind: type[_T], role: str) -> _T:
    if not isinstance(thing, kind):
        raise TraceError(f"{role} must be the type of {kind.noun}, not {describe(thing)}")
    return thing


def static_int(thing: object, role: str, lowest: int = 0) -> int:
    number = thing.number if isinstance(thing, Value) else python_number(thing)
    if not isinstance(number, int):
        raise TraceError(f"{role} must be an integer that is known while tracing, not {describe(thing)}")
    if not lowest <= number < 1 << 31:
        raise TraceError(f"{role} cannot be {number}")
    return int(number)


def spelling(word: object, choices: Sequence[str], role: str) -> str:
    """The choice that `word` names. Case does not matter, and PIPE_ or PAT_ may be left out."""
    if isinstance(word, str):
        for choice in choices:
            if word.upper() in (choice.upper(), choice.removeprefix("PIPE_").removeprefix("PAT_")):
                return choice
    raise TraceError(f"{role} must be one of {', '.join(choices)}; not {describe(word)}")


def group(thing: object, sizes: Sequence[int], role: str) -> tuple[Any, ...]:
    """A tuple argument such as `nburst`."""
    if not isinstance(thing, tuple | list) or len(thing) not in sizes:
        raise TraceError(f"{role} must be a tuple of {' or '.join(map(str, sizes))} values")
    return tuple(thing)


class Operation:
    def __init__(self, name: str) -> None:
        self._name = f"pto.{name}"
        self._operands: list[tuple[str, Value]] = []
        self._attributes: list[str] = []

    def _role(self, name: str) -> str:
        return f"'{name}' of {self._name}"

    def value(self, name: str, thing: object, kind: type[Type]) -> None:
        self._operands.append((name, operand(thing, kind, self._role(name))[0]))

    def vector_or_scalar(self, name: str, thing: object, kind: type[Type], peers: Sequence[object]) -> None:
        """A scalar goes into every lane of a vector like one of `peers`."""
        vectors = [each.type for each in peers if isinstance(each, Value) and isinstance(each.type, VMIVRegType)]
        if vectors and is_scalar(thing):
            thing = emit_one("pto.vmi.vbrc", [adapt(thing, vectors[0].element, self._role(name))], vectors[0])
        self.value(name, thing, kind)

    def scalar(self, name: str, thing: object, dtype: Type) -> None:
        assert isinstance(dtype, DType)
        self._operands.append((name, adapt(thing, dtype, self._role(name))))

    def anything(self, name: str, thing: object) -> None:
        value = thing if isinstance(thing, Value) else as_value(thing, self._role(name))
        self._operands.append((name, i64(value) if value.type == index else value))

    def beside_tiles(self, name: str, thing: object, tiles: Sequence[object]) -> None:
        """A tile or a view as it is, or else a scalar in the element type of the tiles that it meets."""
        elements = [each.type.element for each in tiles if isinstance(each, Tile)]
        if not is_scalar(thing) or not elements:
            self.anything(name, thing)
        else:
            element = elements[0 if self._name in _RESULT_IS_NO_GUIDE else -1]
            self.scalar(name, thing, element.carrier if element.is_integer or element.is_float else f32)

    def alike(self, name: str, thing: object, peers: Sequence[object]) -> None:
        """A scalar in the type that it has in common with `peers`."""
        kinds = [scalar_or_number(each, f"an operand of {self._name}") for each in peers]
        dtype = functools.reduce(
            lambda a, b: common_type(a, b) or a, sorted(kinds, key=lambda a: not isinstance(a, DType))
        )
        assert isinstance(dtype, DType)
        self.scalar(name, thing, i64 if dtype == index else dtype)

    def require(self, name: str, attribute: object) -> None:
        if attribute is None:
            raise TraceError(f"{self._role(name)} cannot be None")

    def keyword(self, name: str, word: object, choices: Sequence[str], mnemonic: str = "") -> None:
        if word is not None:
            word = spelling(word, choices, self._role(name))
            self._attributes.append(f"{name} = #pto.{mnemonic}<{word}>" if mnemonic else f'{name} = "{word}"')

    def default_signedness(self) -> str | None:
        """Signless scalars count as signed."""
        dtype = self._operands[-1][1].type
        return None if not isinstance(dtype, IntType) else "unsigned" if dtype.is_unsigned else "signed"

    def flag(self, name: str, present: object) -> None:
        if present:
            self._attributes.append(name)

    def boolean(self, name: str, holds: object) -> None:
        if holds is not None:
            self._attributes.append(f"{name} = {'true' if holds else 'false'}")

    def count(self, name: str, number: object, dtype: IntType) -> None:
        if number is not None:
            self._attributes.append(f"{name} = {static_int(number, self._role(name))} : {dtype}")

    def text(self, name: str, text: object) -> None:
        if not isinstance(text, str | None):
            raise TraceError(f"{self._role(name)} must be a string, not {describe(text)}")
        if text is not None:
            self._attributes.append(f"{name} = {quoted(text)}")

    def segments(self, names: Sequence[str]) -> None:
        given = [name for name, _ in self._operands]
        self._attributes.append(f"operandSegmentSizes = array<i32: {', '.join(str(given.count(n)) for n in names)}>")

    def type(self, name: str) -> Type:
        return next(value.type for each, value in self._operands if each == name)

    def element(self, name: str) -> DType:
        holder = self.type(name)
        assert isinstance(holder, VectorType | PtrType)
        return holder.element

    def lanes(self, name: str) -> int:
        vector = self.type(name)
        assert isinstance(vector, VectorType)
        return vector.lanes

    def if_post_update(self, mode: object, pointer: Type) -> list[Type]:
        if mode is not None and not isinstance(mode, bool):
            mode = spelling(mode, ("NO_POST_UPDATE", "POST_UPDATE"), self._role("post_update")) == "POST_UPDATE"
        return [pointer] if mode else []

    def emit(self, *results: Type) -> list[Value]:
        operands = [value for _, value in self._operands]
        return emit(self._name, operands, results, ", ".join(self._attributes), keep_signs=True)

    def finish(self, *results: Type) -> Value | tuple[Value, ...] | None:
        values = self.emit(*results)
        return None if not values else values[0] if len(values) == 1 else tuple(values)
