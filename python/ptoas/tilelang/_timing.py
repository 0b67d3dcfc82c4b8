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
_BACKENDS = ("event", "wall", "msprof", "msprof_detail")


@functools.cache
def _say_once(text: str) -> None:
    print(f"ptoas: {text}", file=sys.stderr)


def _milliseconds(run: Statistics) -> float:
    return _native.microseconds_of(run.kernel_cycles or 0) / 1000


class KernelProfile:
    """What `do_bench` gives for the back end "msprof_detail", under TileLang's names.

    A pipe that both kinds of core have gets the share of the busiest one, under both names.
    """

    def __init__(self, runs: list[Statistics], milliseconds: float) -> None:
        self.dur_us = 1000 * milliseconds
        self.dur_ns = 1000 * self.dur_us
        on_cube = [run for run in runs if any(map(run.pipe_cycles.get, ("M", "MTE1", "FIX")))]
        on_vector = [run for run in runs if run.pipe_cycles.get("V") or run not in on_cube]
        common = {"scalar": "S", "mte2": "MTE2", "mte3": "MTE3"}
        for core, its_runs, pipes in (
            ("aic", on_cube, common | {"mad": "M", "mte1": "MTE1", "fixpipe": "FIX"}),
            ("aiv", on_vector, common | {"vec": "V"}),
        ):
            total = vars(self)[f"{core}_total_cycles"] = sum(run.kernel_cycles or 0 for run in its_runs)
            for name, pipe in pipes.items():
                vars(self)[f"{core}_{name}"] = sum(run.pipe_cycles.get(pipe, 0) for run in its_runs) / (total or 1)

    def tflops(self, flops: float) -> float:
        return flops / self.dur_ns / 1000

    def gbps(self, bytes: float) -> float:
        return bytes / self.dur_ns

    def __repr__(self) -> str:
        figures = (f"{name}={value:.4g}" for name, value in vars(self).items() if value and name != "dur_ns")
        return f"KernelProfile(estimated {', '.join(figures)})"


def do_bench(
    fn: Callable[[], object],
    warmup: float = 0,
    rep: float = 0,
    _n_warmup: int = 0,
    _n_repeat: int = 0,
    quantiles: list[float] | None = None,
    backend: str = "event",
    *others: Any,
    **options: Any,
) -> float | list[float] | KernelProfile:
    """The estimated milliseconds of the kernels that `fn` launches. Every run has the same, so one is enough."""
    if backend not in _BACKENDS:
        raise ValueError(f"the back end '{backend}' is none of those for an NPU: {', '.join(_BACKENDS)}")
    runs: list[Statistics] = []
    start = time.perf_counter()
    with observing(lambda _, run: runs.append(run), profile=False):
        fn()
    total = sum(map(_milliseconds, runs)) if runs else 1000 * (time.perf_counter() - start)
    _say_once(_ESTIMATED if runs else "a function that launches no kernel is timed on this CPU, so do not compare it")
    if backend == "msprof_detail":
        return KernelProfile(runs, total)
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
