import dataclasses
from contextlib import contextmanager

import ptodsl._allreduce as _allreduce
from ptoas.mlir import ir
from ptoas.mlir.dialects import arith, llvm
from ptodsl import pto
from ptodsl._ops import _pto
from ptodsl._scalar import _emit_llvm_byte_pointer
from ptodsl._surface_values import resolve_address_access, unwrap_surface_value, wrap_surface_value
from ptodsl._tracing import ModuleStyle
from ptodsl._types import _restore_integer_signedness, _strip_integer_signedness

_allreduce._REDUCER_REDUX.update(sum=None)
_allreduce._REDUCER_IDENTITY_DTYPE["si32"] = pto.i32


def as_bool(value):
    type = getattr(unwrap_surface_value(value), "type", None)
    return value if ir.IntegerType.isinstance(type) and ir.IntegerType(type).width == 1 else value != 0


def choose(condition, first, second):
    with pto.if_(condition) as branch:
        for arm, make in (branch.then_, first), (branch.else_, second):
            with arm:
                branch.assign(chosen=make())
    return branch.chosen


def lane(vector, number):
    return wrap_surface_value(llvm.ExtractElementOp(vector, pto.const(number, dtype=pto.i32)).res)


def exponent_bits(value):
    bits = arith.BitcastOp(pto.i32.resolve(), unwrap_surface_value(value)).result
    return arith.ShRUIOp(bits, pto.const(23, dtype=pto.i32)).result & 255


def copy_byte(source, destination, index, dtype):
    source, destination = (
        _emit_llvm_byte_pointer(*resolve_address_access(each, index), dtype.resolve()) for each in (source, destination)
    )
    llvm.StoreOp(llvm.LoadOp(ir.IntegerType.get_signless(8), source).res, destination)


def sum_over_threads(value, scratch, threads):
    assert _pto.PtrType(scratch.type).memory_space == _pto.AddressSpaceAttr.get(_pto.AddressSpace.VEC)
    assert value.type in (ir.F32Type.get(), ir.IntegerType.get_signed(32)) and _allreduce._is_pow2(threads)
    shape = {"threads": threads, "scale": 1, "thread_offset": 0}
    total = _allreduce._simt_allreduce(_strip_integer_signedness(value), scratch=scratch, reducer="sum", **shape)
    return _restore_integer_signedness(total, value.type)


@contextmanager
def raw_section(kind):
    op = {"cube": _pto.SectionCubeOp, "vector": _pto.SectionVectorOp}[kind]()
    with ir.InsertionPoint(op.body.blocks.append()):
        yield


def flatten(kernel):
    spec = kernel._compiler._module_spec
    assert spec.entry and not spec.kernel_kind_explicit and spec.backend == "vpto"
    assert spec.module_style == ModuleStyle.BACKEND_PARTITIONED and not kernel.cached_specializations()
    kernel._compiler._module_spec = dataclasses.replace(spec, module_style=ModuleStyle.FLAT_AICORE)
    return kernel


def multiply_in_steps(a, b, left, right, acc, m, n, steps):
    """acc = a x b transposed, for f16 in L1, taking 32 along k at a time."""
    with pto.for_(0, steps, step=1) as step:
        pto.mte_l1_l0a(a, left, m, 32, start_col=step * 2)
        pto.mte_l1_l0b(b, right, 32, n, start_col=step * 2)
        pto.set_flag("MTE1", "M", event_id=step % 2)
        pto.wait_flag("MTE1", "M", event_id=step % 2)
        with pto.if_(step == 0) as first:
            with first.then_:
                pto.mad(left, right, acc, m, n, 32, unit_flag=None, tf32_mode=None)
            with first.else_:
                pto.mad_acc(left, right, acc, m, n, 32, unit_flag=None, tf32_mode=None)
        pto.set_flag("M", "MTE1", event_id=0)
        pto.wait_flag("M", "MTE1", event_id=0)
