"""The options of every launch, and who wants to hear of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple

from ptoas import Statistics


class Observer(NamedTuple):
    """`notify` gets the compiled kernel and the statistics of each run, which have cycles and maybe a report."""

    notify: Callable[[object, Statistics], object]
    wants_profile: bool


@dataclass
class Settings:
    check: bool = True
    ignore: tuple[str, ...] = ()
    # These hear of the launches of every thread.
    observers: list[Observer] = field(default_factory=list)


settings = Settings()
_own_observers: ContextVar[tuple[Observer, ...]] = ContextVar("observers", default=())


def observers() -> list[Observer]:
    return [*settings.observers, *_own_observers.get()]


@contextmanager
def observing(notify: Callable[[object, Statistics], object], *, profile: bool) -> Iterator[None]:
    token = _own_observers.set((*_own_observers.get(), Observer(notify, profile)))
    try:
        yield
    finally:
        _own_observers.reset(token)
