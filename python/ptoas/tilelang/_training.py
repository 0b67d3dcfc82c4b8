"""Keeps parameters and gradients on the "npu", and lets torch's training code run there."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from ptoas.tilelang._tensors import NpuTensor, is_npu, place


def _moving_parameters(apply: Callable[..., Any]) -> Callable[..., Any]:
    """A module keeps each parameter's object and changes only its data, so the object must be told."""

    def moving_parameters(module: Any, convert: Callable[[Any], Any], *rest: Any, **options: Any) -> Any:
        def convert_and_place(tensor: Any) -> Any:
            converted = convert(tensor)
            if isinstance(tensor, torch.nn.Parameter):
                place(tensor, isinstance(converted, NpuTensor))
            return converted

        return apply(module, convert_and_place, *rest, **options)

    return moving_parameters


def _placing_gradients(apply: Any) -> Any:
    """Autograd makes plain tensors, but a `Function`'s backward may test where its gradients are."""

    def on_npu(gradients: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(each if each is None else each.as_subclass(NpuTensor) for each in gradients)

    def placing_gradients(function: type, *arguments: Any, **options: Any) -> Any:
        results = apply.__get__(None, function)(*arguments, **options)
        for node in {each.grad_fn for each in tree_leaves(results) if isinstance(each, NpuTensor)} - {None}:
            node.register_prehook(on_npu)
        return results

    return classmethod(placing_gradients)


def _casting_on_the_cpu(start: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(start)
    def casting_on_the_cpu(cast: Any, device_type: str, dtype: Any = None, *rest: Any, **options: Any) -> None:
        if device_type == "npu":
            # The CPU's own default is bfloat16.
            device_type, dtype = "cpu", dtype or torch.float16
        start(cast, device_type, dtype, *rest, **options)

    return casting_on_the_cpu


def _loading(load: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(load)
    def loading(file: Any, map_location: Any = None, *rest: Any, **options: Any) -> Any:
        if not is_npu(map_location):
            return load(file, map_location, *rest, **options)
        loaded = load(file, "cpu", *rest, **options)
        for each in tree_leaves(loaded):
            place(each, on_npu=True)
        return loaded

    return loading


def install() -> None:
    torch.nn.Module._apply = _moving_parameters(torch.nn.Module._apply)
    torch.autograd.Function.apply = _placing_gradients(inspect.getattr_static(torch.autograd.Function, "apply"))
    torch.autocast.__init__ = _casting_on_the_cpu(torch.autocast.__init__)
    torch.load = _loading(torch.load)
