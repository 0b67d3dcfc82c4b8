"""TileLang's and torch's timers, on the simulator's estimate of a device's time."""

from __future__ import annotations

import functools
import sys
import time
from collections.abc import Callable
from typing import Any

from ptoas import Statistics, _native
from ptoas.tilelang._launches import Observer, observing, settings

_ESTIMATED = "times are the simulator's estimates for an Ascend A5, without the launch; nothing is measured on a device"


@functools.cache
def _say_once(text: str) -> None:
    print(f"ptoas: {text}", file=sys.stderr)


def _milliseconds(run: Statistics) -> float:
    return _native.microseconds_of(run.kernel_cycles or 0) / 1000


def do_bench(
    fn: Callable[[], object],
    warmup: float = 0,
    rep: float = 0,
    _n_warmup: int = 0,
    _n_repeat: int = 0,
    quantiles: list[float] | None = None,
    *others: Any,
    **options: Any,
) -> float | list[float]:
    """The estimated milliseconds of the kernels that `fn` launches. Every run has the same, so one is enough."""
    times: list[float] = []
    start = time.perf_counter()
    with observing(lambda _, run: times.append(_milliseconds(run)), profile=False):
        fn()
    _say_once(_ESTIMATED if times else "a function that launches no kernel is timed on this CPU, so do not compare it")
    total = sum(times) if times else 1000 * (time.perf_counter() - start)
    return [total] * len(quantiles) if quantiles and len(quantiles) > 1 else total


class _DeviceClock:
    """Runs from the first event on, so that a script with no events pays for no estimates."""

    def __init__(self) -> None:
        self.milliseconds = 0.0
        settings.observers.append(Observer(self._advance, wants_profile=False))

    def _advance(self, kernel: object, run: Statistics) -> None:
        self.milliseconds += _milliseconds(run)


_device_clock = functools.cache(_DeviceClock)


class Event:
    def __init__(self, *arguments: object, **options: object) -> None:
        self._milliseconds = 0.0

    def record(self, stream: object = None) -> None:
        self._milliseconds = _device_clock().milliseconds

    def elapsed_time(self, end: Event) -> float:
        _say_once(_ESTIMATED)
        return end._milliseconds - self._milliseconds

    def query(self) -> bool:
        return True

    def synchronize(self, stream: object = None) -> None:
        pass

    wait = synchronize
