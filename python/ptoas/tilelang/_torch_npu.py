"""A stand-in for torch_npu: the `torch.npu` functions of a machine with one A5."""

from __future__ import annotations

import contextlib
import functools
import importlib.machinery
import os
import sys
from types import ModuleType, SimpleNamespace
from typing import Any

import torch

import ptoas
from ptoas import _native
from ptoas.tilelang import _tensors
from ptoas.tilelang._timing import Event

# Libraries look for this file to tell an Ascend machine from a CUDA one.
_DEVICE_FILE = "/dev/davinci_manager"


class Stream(contextlib.nullcontext[None]):
    """A launch has ended when it returns, so there is nothing to wait for."""

    npu_stream = 0

    def __init__(self, *arguments: object, **options: object) -> None:
        super().__init__()

    def synchronize(self, *other: object) -> None:
        pass

    wait_stream = wait_event = synchronize


def _module(name: str, **members: Any) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    module.__spec__ = importlib.machinery.ModuleSpec(name, None)
    vars(module).update(members)
    return module


def _functions() -> dict[str, Any]:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    properties = SimpleNamespace(
        name="Ascend950 (simulated)",
        cube_core_num=_native.clusters(),
        vector_core_num=2 * _native.clusters(),
        total_memory=memory,
    )
    answers = {
        **dict.fromkeys(["init", "synchronize", "set_device", "empty_cache", "reset_peak_memory_stats"]),
        **dict.fromkeys(["manual_seed", "manual_seed_all", "set_rng_state", "set_stream"]),
        **dict.fromkeys(["is_available", "is_initialized", "is_bf16_supported"], True),
        **dict.fromkeys(["is_current_stream_capturing", "_is_in_bad_fork"], False),
        **dict.fromkeys(["current_device", "memory_allocated", "max_memory_allocated"], 0),
        **dict.fromkeys(["current_stream", "default_stream", "stream", "device"], Stream()),
        "device_count": 1,
        "get_device_name": properties.name,
        "get_device_properties": properties,
        "mem_get_info": (memory, memory),
    }
    functions: dict[str, Any] = {
        name: lambda *_, _answer=answer, **options: _answer for name, answer in answers.items()
    }
    # Tensors draw their random numbers on the CPU.
    functions |= {"manual_seed": torch.default_generator.manual_seed, "get_rng_state": lambda *_: torch.get_rng_state()}
    # Scripts switch reduced precision on and off here. The CPU has none.
    functions |= {name: SimpleNamespace(allow_hf32=False) for name in ("matmul", "conv")}
    return functions | {"manual_seed_all": functions["manual_seed"], "Event": Event, "Stream": Stream}


@functools.cache
def install() -> None:
    if hasattr(torch, "npu"):
        raise ptoas.Error("torch_npu is loaded already; call ptoas.tilelang.install() before importing torch")
    torch.utils.rename_privateuse1_backend("npu")
    torch.npu = _module("torch.npu", **_functions())
    sys.modules["torch_npu.npu"] = torch.npu
    _module("torch_npu", npu=torch.npu, __version__=torch.__version__, __path__=[])
    _tensors.install()
    exists = os.path.exists
    os.path.exists = lambda path: path == _DEVICE_FILE or exists(path)
