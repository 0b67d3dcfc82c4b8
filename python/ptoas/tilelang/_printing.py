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


class Printer:
    """Threads have no print instruction. They add records to a log in GM, which is shown after the launch."""

    def __init__(self) -> None:
        self._formats: list[tuple[str, list[bool]]] = []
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
        format += ("%g\n" if _is_float(values[-1]) else "%d\n") if values else "\n"
        block: Any = pto.get_block_idx()
        scalars = [pto.cast(value, pto.f32 if _is_float(value) else pto.si64) for value in values]
        if not current_trace().in_simt:
            return pto.print(f"[block %d] {format}", block, *scalars)
        scalars = [pto.cast(each, pto.si64) for each in (block, pto.get_tid_x())] + scalars
        self._formats.append((f"[block %d, thread %d] {format}", [_is_float(value) for value in scalars]))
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
            format, floats = self._formats[number]
            values = (
                np.int32(b).view(np.float32) if is_float else b for b, is_float in zip(bits, floats, strict=False)
            )
            print(format % tuple(values), end="")
        if count > _MOST_RECORDS:
            print(f"and {count - _MOST_RECORDS} more lines from threads")
