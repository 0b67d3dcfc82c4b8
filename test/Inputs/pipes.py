"""Words for short kernels that move bytes, signal and wait.

A kernel takes the GM buffers %x and %y. `%N` in a body is the i64 constant N, `%iN` the index, `%wN` the i32, and
`%ubN` a pointer to byte N of UB. Past the bytes that a kernel may use, only the simulator knows its address.
"""

import itertools
import re

import numpy as np
from runtest import run

GM, UB, REGISTER = "!pto.ptr<i32, gm>", "!pto.ptr<i32, ub>", "!pto.vreg<64xi32>"
BARRIER = "pto.barrier #pto.pipe<PIPE_ALL>"
fresh = itertools.count()


def kernel(*lines):
    body = "\n".join(lines)
    top = ["%block = pto.get_block_idx", "%me = arith.index_cast %block : i64 to index"]
    for prefix, number in sorted(set(re.findall(r"%(ub|i|w|)(\d+)\b", body))):
        if prefix == "ub" and int(number) >= 240 << 10:
            top.append(f"%near{number} = arith.constant {int(number) - 1} : i64\n%one{number} = pto.get_subblock_num")
            top.append(f"%far{number} = arith.addi %near{number}, %one{number} : i64")
            top.append(f"%ub{number} = pto.castptr %far{number} : i64 -> {UB}")
        elif prefix == "ub":
            top.append(f"%at{number} = arith.constant {number} : i64")
            top.append(f"%ub{number} = pto.castptr %at{number} : i64 -> {UB}")
        else:
            top.append(f"%{prefix}{number} = arith.constant {number} : {dict(i='index', w='i32').get(prefix, 'i64')}")
    return "\n".join([f"func.func @test(%x: {GM}, %y: {GM}) attributes {{pto.kernel}} {{", *top, body, "return }"])


def copy_in(ub=0, size=256, gm="%x"):
    return f"pto.mte_gm_ub {gm}, %ub{ub}, %0, %{size} nburst(%1, %0, %0) : {GM}, {UB}, i64, i64, i64, i64, i64"


def copy_out(ub=0, size=256, gm="%y"):
    return f"pto.mte_ub_gm %ub{ub}, {gm}, %{size} nburst(%1, %0, %0) : {UB}, {GM}, i64, i64, i64, i64"


def signal(verb, source, target, event=0):
    return f'pto.{verb}_flag["PIPE_{source}", "PIPE_{target}", "EVENT_ID{event}"]'


def flag(source, target):
    return signal("set", source, target) + "\n" + signal("wait", source, target)


def barrier(pipe):
    return f"pto.barrier #pto.pipe<PIPE_{pipe}>"


def move(source, target, lanes=64):
    """Inside a scope: adds 1 to a register of UB, and stores its first lanes."""
    name = f"{source}_{target}"
    return f"""%m{name}, %r{name} = pto.plt_b32 %w{lanes} : i32 -> !pto.mask<b32>, i32
%a{name} = pto.vlds %ub{source}[%i0] : {UB} -> {REGISTER}
%b{name} = pto.vadds %a{name}, %w1, %m{name} : {REGISTER}, i32, !pto.mask<b32> -> {REGISTER}
pto.vsts %b{name}, %ub{target}[%i0], %m{name} : {REGISTER}, {UB}, !pto.mask<b32>"""


def scope(*lines):
    return "\n".join(["pto.vecscope {", *lines, "}"])


def in_block(number, *lines):
    name = f"%is{next(fresh)}"
    return "\n".join([f"{name} = arith.cmpi eq, %block, %{number} : i64", f"scf.if {name} {{", *lines, "}"])


def load(name, pointer, index):
    return f"{name} = pto.load {pointer}[{index}] : {UB if 'ub' in pointer else GM} -> i32"


def store(value, pointer, index):
    return f"pto.store {value}, {pointer}[{index}] : {UB if 'ub' in pointer else GM}, i32"


def outcome(*lines, says=(), at=(), x=None, **options):
    """Runs the lines with x = 1, 2, 3 and so on, and returns y.

    The report must hold each text in `says`, and point at a line that holds each text in `at`, in that order.
    """
    x, y = np.arange(1, 1025, dtype=np.int32) if x is None else x, np.zeros(1024, np.int32)
    text = kernel(*lines)
    report = run(text, x, y, **options).stderr
    for words in says:
        assert words in report, f"no {words!r} in:\n{report}"
    pointed = iter(text.splitlines()[int(line) - 1] for line in re.findall(r"kernel\.pto:(\d+):\d+: ", report))
    for words in at:
        assert any(words in line for line in pointed), f"no line with {words!r} in:\n{report}"
    return y
