"""Runs TileLang's Ascend kernels on the simulator, with CPU tensors. docs/how-to/tilelang.md is the guide."""

from __future__ import annotations

import importlib.metadata
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import ptoas
from ptoas import _native
from ptoas.tilelang._launches import observing, settings

__all__ = ["install", "profile"]

# The hooks reach into TileLang's private modules, which change with each release.
_SUPPORTED = "0.1.16"


def install(*, check: bool = True, ignore: Iterable[str] = ()) -> None:
    """From now on, TileLang launches on the simulator, and torch has an "npu" that is really the CPU.

    `check` and `ignore` are as in `ptoas.simulate`. Call it again to change them.
    """
    kinds = (ignore,) if isinstance(ignore, str) else tuple(ignore)
    for kind in set(kinds) - set(known := _native.finding_kinds()):
        raise ptoas.Error(f"'{kind}' is none of the findings that can be ignored: {', '.join(known)}")
    try:
        version = importlib.metadata.version("tilelang")
    except importlib.metadata.PackageNotFoundError:
        version = "none"
    if version.partition("+")[0] != _SUPPORTED:
        raise ptoas.Error(
            f"this needs TileLang {_SUPPORTED}, but {version} is installed; run: pip install tilelang=={_SUPPORTED}"
        )
    # Else importing torch loads the real torch_npu, if there is one.
    os.environ.setdefault("TORCH_DEVICE_BACKEND_AUTOLOAD", "0")
    from ptoas.tilelang import _torch_npu

    _torch_npu.install()
    # TileLang looks for an NPU as it loads.
    from ptoas.tilelang import _backend

    _backend.install()
    settings.check, settings.ignore = check, kinds


@contextmanager
def profile() -> Iterator[list[ptoas.Report]]:
    """Gives a list that gets a report for each launch that this thread makes in the block."""
    reports: list[ptoas.Report] = []
    with observing(lambda _, run: reports.extend(filter(None, [run.report])), profile=True):
        yield reports
