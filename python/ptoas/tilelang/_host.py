"""The host's side of a launch. TileLang's own host code checks the arguments and makes the outputs."""

from __future__ import annotations

import ctypes
import functools
import itertools
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import tvm_ffi
from tilelang import tvm
from tvm import tirx
from tvm.tirx.stmt_functor import ir_transform, post_order_visit

import ptoas
from ptoas.tilelang._kernel import Kernel
from ptoas.tilelang._tensors import NpuTensor, place

_LAUNCH, _NUMBER = "ptoas.launch", "ptoas.kernel"
# From DLPack, and from TVM's numbers for the fields of a tensor.
_CPU = 1
_DATA_FIELD, _DEVICE_TYPE_FIELD = 1, 10

_numbers = itertools.count()
_kernels: dict[int, Kernel] = {}
# An exception crosses the host's C code as mere text.
_raised = threading.local()


class _DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("rank", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
    )


def _bytes_of(handle: int) -> Any:
    """From the tensor's first element to its last. The kernel applies the strides itself."""
    tensor = _DLTensor.from_address(handle)
    shape = tensor.shape[: tensor.rank]
    elements = int(np.prod(shape))
    if not elements:
        return np.zeros(0, np.uint8)
    if tensor.strides:
        elements = 1 + sum((extent - 1) * tensor.strides[axis] for axis, extent in enumerate(shape))
    size = -(-elements * tensor.bits * tensor.lanes // 8)
    return np.frombuffer((ctypes.c_uint8 * size).from_address(tensor.data), np.uint8)


def _launch(number: int, *values: Any) -> None:
    """Each value is followed by its tensor, or by None. After the parameters come the sizes of the launch."""
    given = [value.value if isinstance(value, ctypes.c_void_p) else value for value in values]
    try:
        pairs = zip(given[::2], given[1::2], strict=True)
        _kernels[number].launch([_bytes_of(tensor) if tensor else value for value, tensor in pairs])
    except BaseException as error:
        _raised.error = error
        raise RuntimeError("the launch failed") from None


tvm_ffi.register_global_func(_LAUNCH, _launch, override=True)


def register(function: Any, kernel: Kernel) -> None:
    _kernels[int(function.attrs[_NUMBER])] = kernel


def wrap_call(call: Callable[..., Any], function: object) -> Callable[..., Any]:
    @functools.wraps(call)
    def wrapped(*arguments: Any) -> Any:
        _raised.error = None
        try:
            results = call(*arguments)
        except RuntimeError:
            error, _raised.error = _raised.error, None
            if error is None:
                raise
            raise (error.with_traceback(None) if isinstance(error, ptoas.Error) else error) from None
        tensors = [argument for argument in arguments if isinstance(argument, torch.Tensor)]
        if not tensors or any(isinstance(tensor, NpuTensor) for tensor in tensors):
            for result in results if isinstance(results, list) else [results]:
                place(result, on_npu=True)
        return results

    return wrapped


def _is_call(node: Any, name: str) -> bool:
    return isinstance(node, tirx.Call) and getattr(node.op, "name", "") == f"tirx.{name}"


def _tensor_with_field(value: Any, field: int) -> Any:
    """The tensor whose `field` is `value`, or None. That of an optional tensor is read only if there is one."""
    if _is_call(value, "if_then_else"):
        value = value.args[1]
    return value.args[0] if _is_call(value, "tvm_struct_get") and int(value.args[2]) == field else None


def _rewrite_host(body: Any, numbers: dict[str, int]) -> Any:
    tensors = {}

    def find_tensor(node: Any) -> None:
        if isinstance(node, tirx.Bind) and (tensor := _tensor_with_field(node.value, _DATA_FIELD)) is not None:
            tensors[node.var] = tensor

    def rewrite(node: Any) -> Any:
        cpu = tirx.const(_CPU, "int32")
        if isinstance(node, tirx.AttrStmt) and node.attr_key == "device_type":
            return tirx.AttrStmt(node.node, node.attr_key, cpu, node.body)
        if isinstance(node, tirx.EQ) and _tensor_with_field(node.a, _DEVICE_TYPE_FIELD) is not None:
            return tirx.EQ(node.a, cpu)
        if _is_call(node, "tvm_struct_set") and int(node.args[2]) == _DEVICE_TYPE_FIELD:
            return tirx.Call(node.dtype, node.op, [*node.args[:3], cpu])
        if not _is_call(node, "tvm_call_packed"):
            return None
        name, *values = node.args
        if name.value == "__tvm_set_device":
            return tirx.const(0, "int32")
        if name.value not in numbers:
            return None
        no_tensor = tirx.reinterpret("handle", tirx.const(0, "uint64"))
        pairs = [each for value in values for each in (value, tensors.get(value, no_tensor))]
        return tirx.call_packed(_LAUNCH, numbers[name.value], *pairs)

    post_order_visit(body, find_tensor)
    return ir_transform(body, None, rewrite, ["tirx.AttrStmt", "tirx.EQ", "tirx.Call"])


def launch_on_simulator(module: Any) -> Any:
    """Makes the host function take CPU tensors and call `_launch`. Names are not unique, so kernels get numbers."""
    functions = dict(module.functions.items())
    numbers = {}
    for name, function in functions.items():
        if "tirx.kernel_launch_params" in function.attrs:
            numbers[str(function.attrs["global_symbol"])] = number = next(_numbers)
            functions[name] = function.with_attr(_NUMBER, number)
    for name, function in functions.items():
        if _NUMBER not in function.attrs:
            functions[name] = function.with_body(_rewrite_host(function.body, numbers), span=function.span)
    return tvm.IRModule(functions, attrs=module.attrs)
