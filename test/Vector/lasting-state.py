# RUN: %python %s
"""CTRL and AR outlive a kernel: what their bits do, and that a kernel neither relies on them nor disturbs them."""

import re

import ml_dtypes
import numpy as np
from command import compiled
from runtest import TYPES, run, sample
from scope import Scope, lanes_of, some_lanes, vreg

GLOBAL, INTEGERS_WRAP, SUMS_SATURATE, KEEP_NAN, FLOATS_OVERFLOW = (1 << bit for bit in (60, 59, 53, 50, 48))


def test_control(control):
    """With a `control` of None the kernel leaves CTRL to the compiler, and nothing saturates unless it asks."""
    scope = Scope()
    if control is not None:
        scope.prologue.append(f"pto.set_ctrl {scope.constant(control, 'i64')} : i64")
    control = control or 0
    floats = control & (GLOBAL | FLOATS_OVERFLOW) == GLOBAL
    integers = control & (GLOBAL | INTEGERS_WRAP) == GLOBAL
    top, sums = 65504 if floats else np.inf, control & SUMS_SATURATE

    def test(name, element, *inputs, want, to=None, attributes="", keywords=()):
        count = lanes_of(element)
        operands = [scope.load(np.full(count, value, TYPES[element])) for value in inputs]
        result = scope.op(
            name, *operands, scope.mask(np.ones(count, bool)), *keywords, to=vreg(to or element), attributes=attributes
        )
        scope.expect(result, np.array([want], TYPES[to or element]), f"{name} {element} with CTRL {control:#x}")

    test("vadd", "f16", 60000, 60000, want=top)
    test("vsub", "f16", np.inf, np.inf, want=0 if floats else np.nan)
    test("vdiv", "f16", -1, 0, want=-top)
    test("vexp", "f16", 12, want=top)
    test("vcadd", "f16", 1000, want=top)
    test("vmul", "f16", 300, 300, want=np.inf)
    test("vadd", "f32", 3e38, 3e38, want=np.inf)
    test("vadd", "si16", 30000, 30000, want=32767 if sums else -5536)
    test("vsub", "ui8", 1, 2, want=0 if sums else 255)
    test("vcvt", "f32", 70000, want=top, to="f16")
    widest = ml_dtypes.finfo(TYPES["bf16"]).max if floats else np.inf
    test("vcvt", "f16", np.inf, want=widest, to="bf16")
    test("vtrc", "bf16", np.inf, want=widest, keywords=["R"])
    test("vcvt", "si32", 70000, want=32767 if integers else 4464, to="si16")
    nan = np.nan if control & KEEP_NAN or (control & GLOBAL and not floats) else 0
    test("vcvt", "f32", np.nan, want=nan, to="f8E4M3FN", attributes='{sat = "SAT"}')
    scope.run(["9.0.0"])
    return scope


def test_control_is_restored(scope):
    """The kernel is made to store CTRL as it finds it and as it leaves it."""
    ir = compiled(scope.kernel()).decode()
    header, buffer = re.search(r"define .*\(ptr addrspace\(1\)[^%]*(%[\w.]+).*\n", ir).group(0, 1)
    ir = ir.replace(header, header + "%first = call i64 @llvm.hivm.GET.CTRL()\n").replace(
        "ret void",
        f"""%last = call i64 @llvm.hivm.GET.CTRL()
        %change = xor i64 %first, %last
        %word = getelementptr i8, ptr addrspace(1) {buffer}, i64 {len(scope.image)}
        store i64 %change, ptr addrspace(1) %word
        ret void""",
    )
    memory = np.frombuffer(scope.image + b"\xff" * 8, np.uint64).copy()
    run(ir, memory)
    assert memory[-1] == 0, hex(memory[-1])


def test_ar_is_cleared():
    scope, values, active = Scope(), sample("f32"), some_lanes(64)
    pointer, state = scope.memory(np.zeros(64, np.float32)), scope.define("pto.init_align : !pto.align", "!pto.align")
    kept = scope.op("vsqz", scope.load(values), scope.mask(active))
    scope.op("vstar", scope.op("vstur", state, kept, pointer, "POST_UPDATE"), pointer, to=[])
    scope.expect_memory(pointer, values[active], "vstur with no sprclr")
    scope.run(["9.0.0"])
    without = re.sub(r".*call void @llvm.hivm.sprclr.*", "", compiled(scope.kernel()).decode())
    done = run(without, np.frombuffer(scope.image, np.uint8).copy(), findings=["bad-operand"])
    assert "clear it first with sprclr" in done.stderr, done.stderr


def test_squeezes_out_of_turn():
    """One register holds the count of a vsqz, yet here both come before any store, and the first is stored twice."""
    scope, inputs = Scope(), [(sample("f32"), some_lanes(64)) for _ in range(2)]
    pointer, state = scope.memory(np.zeros(192, np.float32)), scope.define("pto.init_align : !pto.align", "!pto.align")
    kept = [scope.op("vsqz", scope.load(values), scope.mask(active)) for values, active in inputs]
    for index in (0, 1, 0):
        state = scope.op("vstur", state, kept[index], pointer, "POST_UPDATE")
    scope.op("vstar", state, pointer, to=[])
    first, second = (values[active] for values, active in inputs)
    scope.expect_memory(pointer, np.concatenate([first, second, first]), "vstur out of turn")
    scope.run(["9.0.0"])


test_control_is_restored(test_control(None))
for control in (GLOBAL, GLOBAL | FLOATS_OVERFLOW | INTEGERS_WRAP, SUMS_SATURATE | KEEP_NAN):
    test_control(control)
test_ar_is_cleared()
test_squeezes_out_of_turn()
