# RUN: %python %s
"""Past each limit there is a refusal with a location, within 2 GB; at the limit a program compiles."""

import subprocess

from command import cap_memory, compiled, refused


def kernel(body):
    return f"func.func @k(%c: i1, %n: index) attributes {{pto.kernel}} {{\n{body}\nreturn\n}}\n"


def nest(depth, inner):
    return "scf.if %c {\n" * depth + inner + "}\n" * depth


def calls(count, body):
    """A chain of `count` functions, each of which puts `body` around its call to the next."""
    call = "func.call @f{}(%c) : (i1) -> ()\n".format
    chain = "".join(f"func.func private @f{i}(%c: i1) {{\n{body(call(i + 1))}return }}\n" for i in range(count))
    return kernel(call(0)) + chain + f"func.func private @f{count}(%c: i1) {{ pto.trap return }}"


def branches(count):
    blocks = "".join(f"cf.cond_br %c, ^b{i}, ^end\n^b{i}:\npto.barrier <PIPE_ALL>\n" for i in range(count))
    return kernel(blocks + "cf.br ^end\n^end:")


def switch(count):
    cases = "".join(f"case {i} {{ pto.trap scf.yield }}\n" for i in range(count))
    return kernel(f"scf.index_switch %n\n{cases}default {{ scf.yield }}")


TOO_DEEP = "brackets are nested more than 512 deep"
compiled(kernel(nest(510, "pto.trap")))
refused(kernel(nest(100_000, "pto.trap")), TOO_DEEP)
refused("!t = " + "tuple<" * 100_000, TOO_DEEP)
refused("#a = " + "[" * 100_000, TOO_DEEP)
refused("!t0 = i32\n" + "".join(f"!t{i + 1} = tuple<!t{i}>\n" for i in range(100_000)), TOO_DEEP)
refused("#a0 = 1\n" + "".join(f"#a{i + 1} = [#a{i}, #a{i}]\n" for i in range(60)), "stands for more text")
refused("#a = affine_map<(i) -> (" + "-" * 100_000 + "i)>", "affine maps and sets are not supported")
refused("!t = tensor<" + "1x" * 100_000 + "f32>", "more than 64 dimensions")
refused(kernel("pto.set_ctrl %n#2000000000 : i64"), "no op has this many results")

for command in ("ptoas", "pto-opt", "pto-sim"):
    for path, source, message in (("-", "#a = " + "[" * 100_000, TOO_DEEP), ("/dev/zero", "", "larger than 128 MiB")):
        flags = ["--emit-vpto"] if command == "ptoas" else []
        done = subprocess.run(
            [command, path, *flags], input=source, capture_output=True, text=True, preexec_fn=cap_memory
        )
        assert done.returncode == 1
        assert message in done.stderr, done.stderr[:500]

refused(calls(600, lambda call: call), "calls are nested more than 512 deep")
refused(calls(40, lambda call: call * 2), "would copy more than 2000000 ops")
compiled(calls(4, lambda call: nest(500, call)))
refused(calls(20, lambda call: nest(500, call)), "nest more than 2048 deep")

compiled(branches(1000))
compiled(switch(2000))
refused(switch(8191), "nest more than 2048 deep")
for shape in (branches, switch):
    refused(shape(10_000), "more than 8192 branch targets")

WIDE = "!pto.vmi.vreg<4096xf32>"
STORE = f"pto.vmi.vstore %v, %p[%n] : {WIDE}, !pto.ptr<f32, ub>\n"
LOAD = f"%p = pto.castptr %n : index -> !pto.ptr<f32, ub>\n%v = pto.vmi.vload %p[%n] : !pto.ptr<f32, ub> -> {WIDE}\n"
refused(kernel(LOAD + STORE * 16_000), "more than 64000000 lanes in all")

# Unrolled in full, these loops would be four million ops.
CONSTANTS = "".join(f"%c{number} = arith.constant {number} : index\n" for number in (0, 1, 4000))
LOOP = 'scf.for %i = %c0 to %c4000 step %c1 { pto.sprclr "AR" } {pto.unroll = "full"}\n'
assert 240_000 < compiled(kernel(CONSTANTS + LOOP * 1000)).count(b"call void @llvm.hivm.sprclr") < 260_000
