"""`T.print`, whose functions TileLang's generated Python calls but does not define."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from ptodsl import pto
from ptodsl._ir.trace import current_trace

_MOST_RECORDS = 1 << 16


def _literal(text: str) -> str:
    return text.replace("%", "%%")


def _is_float(value: Any) -> bool:
    return isinstance(value, float) or (not isinstance(value, int) and bool(value.type.is_float))


def _conversion(value: Any) -> str:
    if _is_float(value):
        return "%g"
    return "%u" if not isinstance(value, int) and value.type.is_unsigned else "%d"


def _number(bits: np.int64, conversion: str) -> Any:
    return np.int32(bits).view(np.float32) if conversion == "%g" else np.uint64(bits) if conversion == "%u" else bits


class Printer:
    """Threads have no print instruction. They add records to a log in GM, which is shown after the launch."""

    def __init__(self) -> None:
        self._formats: list[tuple[str, list[str]]] = []
        # The first row counts the others. Each has its format's number, and the bits of up to four values.
        self._log = np.zeros((1 + _MOST_RECORDS, 5), np.int64)
        self._lock = threading.Lock()
        self.functions = {
            "debug_print_msg": lambda text: self._print(_literal(text)),
            "debug_print_var": lambda text, value: self._print(f"{_literal(text)}: ", value),
            "debug_print_buffer_value": lambda text, name, index, value: self._print(
                _literal(f"{text}: {name}[") + "%d] = ", index, value
            ),
        }

    def _print(self, format: str, *values: Any) -> None:
        """The last value, if there is one, ends the line."""
        conversions = [_conversion(value) for value in values]
        format += "".join(conversions[-1:]) + "\n"
        block: Any = pto.get_block_idx()
        scalars = [pto.cast(value, pto.f32 if _is_float(value) else pto.si64) for value in values]
        if not current_trace().in_simt:
            return pto.print(f"[block %d] {format}", block, *scalars)
        scalars = [pto.cast(each, pto.si64) for each in (block, pto.get_tid_x())] + scalars
        self._formats.append((f"[block %d, thread %d] {format}", ["%d", "%d", *conversions]))
        log = pto.castptr(pto.i64(self._log.ctypes.data), pto.ptr(pto.si64, "gm"))
        row = 1 + pto.atomic_add(log, pto.si64(1))
        with pto.if_(row <= _MOST_RECORDS) as branch, branch.then_:
            for column, value in enumerate([pto.si64(len(self._formats) - 1), *scalars]):
                bits = pto.cast(pto.bitcast(value, pto.si32), pto.si64) if _is_float(value) else value
                pto.store(bits, log, row * self._log.shape[1] + column)
        return None

    @contextmanager
    def launching(self) -> Iterator[list[Any]]:
        """Gives the arrays that the launch must be able to reach."""
        if not self._formats:
            yield []
            return
        with self._lock:
            self._log[0] = 0
            try:
                yield [self._log]
            finally:
                self._show()

    def _show(self) -> None:
        count = int(self._log[0, 0])
        for number, *bits in sorted(self._log[1 : 1 + count], key=lambda row: (row[1], row[2])):
            format, conversions = self._formats[number]
            print(format % tuple(map(_number, bits, conversions)), end="")
        if count > _MOST_RECORDS:
            print(f"and {count - _MOST_RECORDS} more lines from threads")
