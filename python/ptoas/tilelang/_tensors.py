"""Tensors on the "npu", which really lie in the CPU's memory."""

from __future__ import annotations

import functools
import sys
import weakref
from collections.abc import Callable
from typing import Any

import torch
import torch.utils._device

# These act on the device that they see, so they must see the real one.
_PACKAGES_THAT_SEE_THE_CPU = ("torch", "tilelang", "tvm", "tvm_ffi")

# For each storage, the bytes whose addresses the script has asked for, and may have put into a table.
_addressed: weakref.WeakKeyDictionary[Any, tuple[int, int]] = weakref.WeakKeyDictionary()


class NpuTensor(torch.Tensor):  # type: ignore[misc]
    """torch gives each result the subclass of its operands, so the device is passed on as a real one is."""

    is_npu = True

    @property
    def device(self) -> Any:
        caller = sys._getframe(1).f_globals.get("__name__", "")
        return torch.device("cpu" if caller.partition(".")[0] in _PACKAGES_THAT_SEE_THE_CPU else "npu:0")

    def __repr__(self) -> str:
        return repr(self.as_subclass(torch.Tensor))

    def __format__(self, format: str) -> str:
        return str(self.as_subclass(torch.Tensor).__format__(format))

    def __deepcopy__(self, memo: dict[int, object]) -> Any:
        return self.detach().clone().requires_grad_(self.requires_grad)

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A saved file must open without this package."""
        return self.as_subclass(torch.Tensor).__reduce_ex__(protocol)


def place(tensor: Any, on_npu: bool) -> Any:
    """Says where a new tensor is. Unlike `as_subclass`, this keeps a leaf of autograd a leaf."""
    if type(tensor) in (torch.Tensor, NpuTensor):
        tensor.__class__ = NpuTensor if on_npu else torch.Tensor
    return tensor


def _is_npu(device: object) -> bool:
    return type(device) is int or (isinstance(device, str | torch.device) and torch.device(device).type == "npu")


def _placing(make: Callable[..., Any], follows_default: bool) -> Callable[..., Any]:
    """`make` takes a `device=`."""

    @functools.wraps(make)
    def placing(*arguments: Any, **options: Any) -> Any:
        options.pop("pin_memory", None)
        device = options.get("device")
        if device is None and follows_default:
            device = torch.utils._device.CURRENT_DEVICE
        if device is None:
            return make(*arguments, **options)
        on_npu = _is_npu(device)
        made = make(*arguments, **{**options, "device": "cpu" if on_npu else device})
        if not arguments or made is not arguments[0]:
            return place(made, on_npu)
        # Moving makes a copy, which a kernel may change while the original stays.
        return made if isinstance(made, NpuTensor) == on_npu else place(made.clone(), on_npu)

    return placing


def _moving(to: Callable[..., Any]) -> Callable[..., Any]:
    by_keywords = _placing(lambda tensor, *rest, device=None, **options: to(tensor, device, *rest, **options), False)

    def moving(tensor: Any, *arguments: Any, **options: Any) -> Any:
        if arguments and isinstance(other := arguments[0], torch.Tensor):
            arguments = (other.device, other.dtype, *arguments[1:])
        if arguments and isinstance(arguments[0], int | str | torch.device):
            return by_keywords(tensor, *arguments[1:], device=arguments[0], **options)
        return (to if options.get("device") is None else by_keywords)(tensor, *arguments, **options)

    return moving


def _noting_address(data_ptr: Callable[[Any], int]) -> Callable[[Any], int]:
    def noting_address(tensor: Any) -> int:
        address = data_ptr(tensor)
        if address and tensor.is_cpu and tensor.numel():
            storage, size = tensor.untyped_storage(), tensor.element_size()
            begin = tensor.storage_offset() * size
            end = begin + size * (1 + sum((n - 1) * s for n, s in zip(tensor.shape, tensor.stride(), strict=True)))
            earlier = _addressed.get(storage, (begin, end))
            _addressed[storage] = min(begin, earlier[0]), max(end, earlier[1])
        return address

    return noting_address


def addressed_bytes() -> list[Any]:
    """As tensors, which keep the bytes alive."""
    return [
        torch.empty(0, dtype=torch.uint8, device="cpu").set_(storage)[begin:end]
        for storage, (begin, end) in list(_addressed.items())
    ]


class _AnyGenerator(type(torch.Generator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, torch._C.Generator)

    def __call__(cls, device: object = "cpu") -> Any:
        return torch._C.Generator("cpu" if _is_npu(device) else device)


def install() -> None:
    """Replaces functions, where a `TorchFunctionMode` would hold for one thread only."""
    constructors = torch.utils._device._device_constructors()
    for name, function in list(vars(torch).items()):
        if callable(function) and name in ("normal", "from_file", *(each.__name__ for each in constructors)):
            setattr(torch, name, _placing(function, follows_default=function in constructors))
        elif name.endswith("_like"):
            setattr(torch, name, _placing(function, follows_default=False))
    for name in ("new_empty", "new_empty_strided", "new_full", "new_ones", "new_tensor", "new_zeros"):
        setattr(torch.Tensor, name, _placing(getattr(torch.Tensor, name), follows_default=False))
    torch.Tensor.to = _moving(torch.Tensor.to)
    torch.Tensor.npu = torch.nn.Module.npu = lambda moved, *device, **options: moved.to("npu")
    NpuTensor.cpu = lambda tensor, *arguments, **options: tensor.to("cpu")
    torch.Tensor.is_npu = False
    torch.Tensor.pin_memory = lambda tensor, *device: tensor.clone()
    torch.Tensor.data_ptr = _noting_address(torch.Tensor.data_ptr)
    torch.Generator = _AnyGenerator("Generator", (torch.Generator,), {})
