"""Streams. A launch has ended when it returns, so there is never anything to wait for."""

from __future__ import annotations

import contextlib
import threading
from typing import Any

import torch

from ptoas.tilelang._timing import Event


class _Current(threading.local):
    def __init__(self) -> None:
        # The last is the current one, and the others come back as `with` blocks end.
        self.streams: list[Stream] = [_default]


class Stream:
    npu_stream = 0

    def __init__(self, *arguments: object, **options: object) -> None:
        pass

    @property
    def device(self) -> Any:
        return torch.device("npu:0")

    def __enter__(self) -> Stream:
        _current.streams.append(self)
        return self

    def __exit__(self, *error: object) -> None:
        _current.streams.pop()

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event

    def query(self) -> bool:
        return True

    def is_capturing(self) -> bool:
        return False

    def synchronize(self, *other: object) -> None:
        pass

    wait_stream = wait_event = synchronize


_default = Stream()
_current = _Current()


def _set_stream(stream: Stream) -> None:
    _current.streams[-1] = stream


# For torch.npu.
FUNCTIONS: dict[str, Any] = {
    "Stream": Stream,
    "stream": lambda stream: stream or contextlib.nullcontext(),
    "current_stream": lambda device=None: _current.streams[-1],
    "default_stream": lambda device=None: _default,
    "set_stream": _set_stream,
}
