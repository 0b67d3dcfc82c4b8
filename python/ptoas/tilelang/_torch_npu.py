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
from ptoas.tilelang import _streams, _tensors, _training
from ptoas.tilelang._timing import Event

# Libraries look for this file to tell an Ascend machine from a CUDA one.
_DEVICE_FILE = "/dev/davinci_manager"


def _module(name: str, **members: Any) -> ModuleType:
    def refuse(member: str) -> None:
        raise AttributeError(f"the simulator's stand-in for {name} has no '{member}'")

    module = sys.modules[name] = ModuleType(name)
    module.__spec__ = importlib.machinery.ModuleSpec(name, None)
    vars(module).update(members, __getattr__=refuse)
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
        **dict.fromkeys(["init", "synchronize", "set_device", "set_compile_mode", "set_option", "empty_cache"]),
        **dict.fromkeys(["reset_peak_memory_stats", "reset_max_memory_allocated"]),
        **dict.fromkeys(["is_available", "is_initialized", "is_bf16_supported"], True),
        **dict.fromkeys(["is_current_stream_capturing", "_is_in_bad_fork"], False),
        **dict.fromkeys(["current_device", "memory_allocated", "max_memory_allocated"], 0),
        **dict.fromkeys(["memory_reserved", "max_memory_reserved"], 0),
        "device": contextlib.nullcontext(),
        "device_count": 1,
        "get_device_name": properties.name,
        "get_device_properties": properties,
        "mem_get_info": (memory, memory),
    }
    functions: dict[str, Any] = {
        name: lambda *_, _answer=answer, **options: _answer for name, answer in answers.items()
    }
    return functions | {
        # Tensors draw their random numbers on the CPU.
        **dict.fromkeys(["manual_seed", "manual_seed_all"], torch.default_generator.manual_seed),
        "initial_seed": torch.initial_seed,
        "get_rng_state": lambda *_: torch.get_rng_state(),
        "set_rng_state": lambda state, *_: torch.set_rng_state(state),
        # Scripts switch reduced precision and private layouts on and off here. The CPU has neither.
        **{name: SimpleNamespace(allow_hf32=False) for name in ("matmul", "conv")},
        "config": SimpleNamespace(allow_internal_format=False),
        "amp": _module(
            "torch.npu.amp", autocast=lambda enabled=True, **options: torch.autocast("npu", enabled=enabled, **options)
        ),
        "Event": Event,
        **_streams.FUNCTIONS,
    }


def _replace_accelerator() -> None:
    """torch takes the "npu" for its accelerator, and optimizers ask that for its stream. There is no C++ behind it."""
    if hasattr(torch, "accelerator"):
        for name in ("synchronize", "current_stream", "set_stream", "empty_cache"):
            setattr(torch.accelerator, name, getattr(torch.npu, name))
        torch.accelerator.current_device_index = torch.npu.current_device
        torch.accelerator.set_device_index = torch.npu.set_device


@functools.cache
def install() -> None:
    if hasattr(torch, "npu"):
        raise ptoas.Error("torch_npu is loaded already; call ptoas.tilelang.install() before importing torch")
    torch.utils.rename_privateuse1_backend("npu")
    torch.npu = _module("torch.npu", **_functions(), __path__=[])
    sys.modules["torch_npu.npu"] = torch.npu
    _module("torch_npu", npu=torch.npu, __version__=torch.__version__, __path__=[])
    _replace_accelerator()
    _tensors.install()
    _training.install()
    exists = os.path.exists
    os.path.exists = lambda path: path == _DEVICE_FILE or exists(path)
