"""Tensors on the "npu", which really lie in the CPU's memory."""

from __future__ import annotations

import functools
import sys
import weakref
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import torch
import torch.utils._device

# These act on the device that they see, so they must see the real one.
_PACKAGES_THAT_SEE_THE_CPU = ("torch", "tilelang", "tvm", "tvm_ffi")

# For each storage, the bytes whose addresses the script has asked for, and may have put into a table.
_addressed: weakref.WeakKeyDictionary[Any, tuple[int, int]] = weakref.WeakKeyDictionary()
# For a subclass, torch calls a function again by its name. The "cpu" that it then has is no move off the "npu".
_is_placing = ContextVar("is_placing", default=False)


def _sees_the_cpu() -> bool:
    """Whether the caller of this function's caller does."""
    return sys._getframe(2).f_globals.get("__name__", "").partition(".")[0] in _PACKAGES_THAT_SEE_THE_CPU


class NpuTensor(torch.Tensor):  # type: ignore[misc]
    """torch gives each result the subclass of its operands, so the device is passed on as a real one is."""

    is_npu = True

    @property
    def device(self) -> Any:
        return torch.device("cpu" if _sees_the_cpu() else "npu:0")

    @property
    def is_cpu(self) -> bool:
        return _sees_the_cpu()

    def get_device(self) -> int:
        return -1 if _sees_the_cpu() else 0

    def record_stream(self, stream: object) -> None:
        """A launch has ended when it returns, so no stream outlives a tensor."""

    @property
    def grad(self) -> Any:
        return place(torch.Tensor.grad.__get__(self), on_npu=True)

    @grad.setter
    def grad(self, gradient: Any) -> None:
        torch.Tensor.grad.__set__(self, gradient)

    def backward(self, *arguments: Any, **options: Any) -> None:
        """Inside a method of a subclass, torch passes no subclass on. That would last for the whole backward pass."""
        self.as_subclass(torch.Tensor).backward(*arguments, **options)

    def __repr__(self) -> str:
        return repr(self.as_subclass(torch.Tensor))

    def __format__(self, format: str) -> str:
        return str(self.as_subclass(torch.Tensor).__format__(format))

    def __deepcopy__(self, memo: dict[int, object]) -> Any:
        copy = self.detach().clone().requires_grad_(self.requires_grad)
        vars(copy).update(vars(self))
        return copy

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A saved file must open without this package."""
        return self.as_subclass(torch.Tensor).__reduce_ex__(protocol)


def place(tensor: Any, on_npu: bool) -> Any:
    """Says where a new tensor is. Unlike `as_subclass`, this keeps a leaf of autograd a leaf."""
    if type(tensor) in (torch.Tensor, torch.nn.Parameter, NpuTensor):
        on_cpu = torch.nn.Parameter if isinstance(tensor, torch.nn.Parameter) else torch.Tensor
        if on_cpu is torch.nn.Parameter:
            # This is how torch marks a parameter of another class.
            tensor._is_param = True
        tensor.__class__ = NpuTensor if on_npu else on_cpu
    return tensor


def is_npu(device: object) -> bool:
    return type(device) is int or (isinstance(device, str | torch.device) and torch.device(device).type == "npu")


def _default_device() -> Any:
    """That of `torch.set_default_device` or of `with torch.device(...)`, or None."""
    modes = reversed(torch.overrides._get_current_function_mode_stack())
    return next((mode.device for mode in modes if isinstance(mode, torch.utils._device.DeviceContext)), None)


def _placing(make: Callable[..., Any], follows_default: bool) -> Callable[..., Any]:
    """`make` takes a `device=`."""

    @functools.wraps(make)
    def placing(*arguments: Any, **options: Any) -> Any:
        options.pop("pin_memory", None)
        device = options.get("device")
        if device is None and follows_default:
            device = _default_device()
        if device is None or _is_placing.get():
            return make(*arguments, **options)
        on_npu, token = is_npu(device), _is_placing.set(True)
        try:
            made = make(*arguments, **{**options, "device": "cpu" if on_npu else device})
        finally:
            _is_placing.reset(token)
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
        if address and (tensor.is_npu or tensor.is_cpu) and tensor.numel():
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
        return torch._C.Generator("cpu" if is_npu(device) else device)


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
    get_default = torch.get_default_device
    torch.get_default_device = lambda: torch.device("npu:0") if is_npu(_default_device()) else get_default()
    torch.Tensor.to = _moving(torch.Tensor.to)
    torch.Tensor.npu = torch.nn.Module.npu = lambda moved, *device, **options: moved.to("npu")
    NpuTensor.cpu = lambda tensor, *arguments, **options: tensor.to("cpu")
    torch.Tensor.is_npu = False
    torch.Tensor.pin_memory = lambda tensor, *device: tensor.clone()
    torch.Tensor.data_ptr = _noting_address(torch.Tensor.data_ptr)
    torch.Generator = _AnyGenerator("Generator", (torch.Generator,), {})
