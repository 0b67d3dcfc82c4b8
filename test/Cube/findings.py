# RUN: %python %s
"""What the simulator says about cube kernels that are wrong only at run time."""

import numpy as np
from cubekernel import CubeKernel, small_integers, wide

MAD = "mad {}, {}, {}, {}, {}, {} "
STORE = "mte_l0c_gm {}, {}, {}, {}, {}, {}, {}, {}, "
a, b = small_integers("f16", 20, 16), small_integers("f16", 16, 32)


def start():
    kernel = CubeKernel(constants=False)
    return kernel, (*kernel.operands("f16", a, "f16", b), kernel.at("l0c", "f32"))


def with_unit_flags(steps, before=(), after=(), **options):
    """Nothing but the unit flags orders these steps between the two pipes."""
    kernel, tiles = start()
    first = len(kernel.cube)
    for op, flag in steps:
        clause = f"unit_flag({flag})" if flag else ""
        if op == "mad":
            kernel.op(MAD + clause, *tiles, 20, 32, 16)
        else:
            to = kernel.output("f32", wide(a) @ wide(b) + 0, flag)
            kernel.op(STORE + (clause or "nz2nd"), tiles[2], to, 20, 32, 32, 32, 0, 0)
    kernel.cube[first:] = [*before, *(step.replace("PIPE_ALL", "PIPE_M") for step in kernel.cube[first:]), *after]
    return kernel.run(**options).stderr


publish, take = ("mad", "check_and_set"), ("store", "check_and_clear")
with_unit_flags([("mad", "check_only"), publish, ("store", "check_only"), take, publish, take])
assert "is clear" in with_unit_flags([publish, take, take], findings=["unit-flag"])
assert "is set" in with_unit_flags([publish, publish, take], findings=["unit-flag"])
assert "[PIPE_M, PIPE_FIX]" in with_unit_flags([publish, ("store", None)], findings=["race"])
assert "[PIPE_FIX, PIPE_M]" in with_unit_flags([publish, take, ("mad", None)], findings=["race"])
# The store waits for its unit flags while the mad is held up.
held = '["PIPE_MTE1", "PIPE_M", "EVENT_ID0"]'
with_unit_flags([publish, take, publish, take], [f"pto.wait_flag{held}"], [f"pto.set_flag{held}"])


def twice(pipe, issue, **options):
    """Issues the same instruction again, without and then with a barrier on its pipe."""
    for barrier in ("", f"pto.barrier <{pipe}>"):
        kernel = CubeKernel()
        issue(kernel)
        last = kernel.cube.pop().removesuffix("pto.barrier <PIPE_ALL>")
        kernel.cube += [last, barrier, last]
        report = kernel.run(**({} if barrier else options)).stderr
        assert not report or f"put a barrier on {pipe} " in report, report


def multiply(m, n):
    def issue(kernel):
        operands = kernel.operands("f16", small_integers("f16", m, 16), "f16", small_integers("f16", 16, n))
        kernel.op("mad", *operands, kernel.at("l0c", "f32"), m, n, 16)

    return issue


def store_result(kernel):
    multiply(16, 16)(kernel)
    kernel.op(STORE + "nz2nd", kernel.at("l0c", "f32"), kernel.gm("f32", np.zeros(256, "f4")), 16, 16, 16, 16, 0, 0)


# Within one pipe, only a mad of ten fractals or more is safe from the next.
twice("PIPE_M", multiply(48, 48), findings=["race"])
twice("PIPE_M", multiply(32, 80))
twice("PIPE_MTE1", lambda kernel: kernel.operands("f16", a, "f16", b), findings=["race"])
twice("PIPE_FIX", store_result, findings=["race"])


def fails(kernel, kind, message):
    report = kernel.run(failure=kind).stderr
    assert message in report, report


kernel, tiles = start()
kernel.op("mad", *tiles, 256, 16, 256)
fails(kernel, "out-of-bounds", "a 256 x 256 matrix takes 131072 bytes, and L0A has 65536")

kernel = CubeKernel(constants=False)
kernel.op(
    "mte_l1_l0b {}, {}, {}, {}, {}, {}, {}, {} {{transpose = true}}",
    kernel.at("l1", "i8"),
    kernel.at("l0b", "i8"),
    0,
    0,
    1,
    1,
    1,
    2,
)
fails(kernel, "bad-operand", "transposes 8-bit elements in squares of 32, so not 16 x 32")

kernel, tiles = start()
kernel.op("mte_l0c_ub {}, {}, {}, {}, {}, {}, dst_mode(split_m)", tiles[2], kernel.at("ub", "f32"), 19, 32, 32, 32)
fails(kernel, "bad-operand", "a split along m needs a multiple of 2, not 19")

kernel, tiles = start()
to, one = kernel.gm("i8", np.zeros(512, np.int8)), kernel.number(1.0, "f32")
kernel.op(STORE + "pre_quant({}, mode = qf322s4_pre_scalar)", tiles[2], to, 20, 32, 32, 33, 0, 0, one)
fails(kernel, "bad-operand", "4-bit results go in pairs, so a run or a stride cannot be 33")

kernel = CubeKernel(constants=False)
kernel.op("copy_cbuf_to_fbuf", kernel.at("l1", "f32"), kernel.at("fb", "f32", 4032), 1, 2, 0, 0)
fails(kernel, "out-of-bounds", "128 bytes at fixpipe buffer address 0xfc0 do not fit")

kernel = CubeKernel(constants=False)
kernel.op("mte_l1_l0a", kernel.stage("f16", np.ones(256, np.float16)), kernel.at("l0a", "f16", 32), 16, 16, 0, 0)
assert "not aligned to 512 bytes" in kernel.run(findings=["misaligned"]).stderr


def overlapping_fills(first, second, **options):
    kernel = CubeKernel(constants=False)
    steps = len(kernel.cube)
    for offset, word in [(0, first), (32, second)]:
        text = "raw_fill_l1 {}, {}, {}, {}, {}, {} {{fill_word_bits = 32 : i64}}"
        kernel.op(text, kernel.at("l1", "i32"), offset, kernel.number(word, "i32"), 1, 2, 0)
    kernel.cube[steps:] = [step.removesuffix("pto.barrier <PIPE_ALL>") for step in kernel.cube[steps:]]
    kernel.run(**options)


# Two fills of zero give the same result in either order.
overlapping_fills(0, 0)
overlapping_fills(0, 1, findings=["race"])
overlapping_fills(1, 0, findings=["race"])
