"""Puts the simulator in the place of the device, in TileLang's `pto` back end."""

from __future__ import annotations

import dataclasses
import functools
import importlib
import os
from typing import Any

import tilelang
import torch
from tilelang import ir, tvm
from tilelang.ascend import target as targets
from tilelang.backend import module as backends
from tilelang.backend import target as target_registry
from tilelang.backend.pass_pipeline import PassPipeline
from tilelang.jit.adapter.tvm_ffi import TVMFFIKernelAdapter
from tvm import tirx
from tvm.tirx.stmt_functor import ir_transform, substitute

import ptoas
from ptoas.tilelang import _buffers, _host, _places, _timing
from ptoas.tilelang._kernel import Kernel


class _Backend(backends.BackendModule):  # type: ignore[misc]
    def resolve_execution_backend(self, requested: str | None, target: Any) -> Any:
        """One launcher serves, whichever the script names."""
        return self.execution_backends[0]


class _DeviceModule(tvm.runtime.Module):  # type: ignore[misc]
    """Adds nothing to the host's library, but shows the generated Python as the kernel's source."""

    source: str

    def inspect_source(self, fmt: str = "") -> str:
        return self.source


def _with_distinct_threads(function: Any) -> Any:
    """TileLang copies a block of threads for each vector core. Its pto generator refuses a variable bound twice."""
    bound = set()

    def rename(statement: Any) -> Any:
        if statement.attr_key != "thread_extent":
            return None
        thread = statement.node
        if thread.var not in bound:
            bound.add(thread.var)
            return None
        fresh = tirx.Var(thread.var.name, thread.var.dtype)
        renamed = tirx.IterVar(thread.dom, fresh, thread.iter_type, thread.thread_tag)
        body = substitute(statement.body, {thread.var: fresh})
        return tirx.AttrStmt(renamed, statement.attr_key, statement.value, body, ir.get_stmt_span(statement))

    return function.with_body(ir_transform(function.body, None, rename, ["tirx.AttrStmt"]), span=function.span)


def _build(generate: Any, module: Any, target: Any) -> Any:
    functions = {name: _with_distinct_threads(function) for name, function in module.functions.items()}
    module = tvm.IRModule(functions, attrs=module.attrs)
    for name, function in module.functions.items():
        _host.register(function, Kernel(function, functools.partial(_source, generate, name, target)))
    built = _DeviceModule.__new__(_DeviceModule)
    built.__move_handle_from__(tvm.get_global_func("runtime.CSourceModuleCreate")("\n", "c", [], []))
    built.source = generate(module, target).inspect_source()
    return built


def _source(generate: Any, name: Any, target: Any, function: Any) -> str:
    return str(generate(tvm.IRModule({name: function}), target).inspect_source())


def _replace_backend() -> None:
    real = backends.get_backend("pto")
    lower, generator = real.pipelines["ascend"]._lower, real.device_codegens["ascend"]
    build = functools.partial(_build, generator.build_without_compile)
    changes = {
        "pipelines": {"ascend": PassPipeline("ascend", lambda *given: _host.launch_on_simulator(lower(*given)))},
        "device_codegens": {"ascend": dataclasses.replace(generator, build=build)},
        "execution_backends": (dataclasses.replace(real.execution_backends[0], wrap_callable=_host.wrap_call),),
        "toolchain_stamp": lambda: {"ptoas": ptoas.version()},
    }
    kept = {field.name: getattr(real, field.name) for field in dataclasses.fields(real) if field.init}
    backends._BACKENDS["pto"] = _Backend(**kept | changes)


def _choose_pto_for_ascend() -> None:
    """The other generator, for AscendC, needs the vendor's compiler."""
    target_registry._TARGET_DETECTORS.clear()
    target_registry.register_target_detector("ascend", targets._make_pto_target)
    target_registry.register_target_execution_normalizer(
        "pto", lambda target, _: targets.normalize_pto_execution_target(target, "pto"), override=True
    )


@functools.cache
def install() -> None:
    # Both caches hold libraries, and are shared with runs on a device.
    os.environ["TILELANG_DISABLE_CACHE"] = "1"
    _replace_backend()
    _choose_pto_for_ascend()
    # A launch with no tensor among its inputs would look for the real torch_npu's stream.
    TVMFFIKernelAdapter._prepare_torch_device = lambda adapter, device: None
    _places.install()
    _buffers.install()
    tilelang.profiler.do_bench = tilelang.profiler.bench.do_bench = _timing.do_bench
    # The rest is for a TileLang that was imported before there was an NPU.
    tilelang.profiler.bench._do_bench_impl = _timing.do_bench
    vars(importlib.import_module("tilelang.utils.device")).update(IS_NPU=True, IS_CUDA=False, Event=torch.npu.Event)
    vars(importlib.import_module("tilelang.ascend.debug")).update(_IS_ASCEND_AVAILABLE=True)
