# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""pto-sim's files and flags, as people use and misuse them."""

import json
import os
import pty
import resource
import select
import signal
import subprocess
from pathlib import Path

import numpy as np
from runtest import check

KERNEL = """// y = x * factor, for `count` elements, from élan to Ωmega.
func.func @scale(%x: !pto.ptr<f32, gm>, %y: !pto.ptr<f32, gm>, %factor: f32, %count: i16) attributes {pto.kernel} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.index_cast %count : i16 to index
  scf.for %i = %c0 to %end step %c1 {
    %value = pto.load %x[%i] : !pto.ptr<f32, gm> -> f32
    %scaled = arith.mulf %value, %factor : f32
    pto.store %scaled, %y[%i] : !pto.ptr<f32, gm>, f32
  }
  return
}"""
ARGUMENTS = ["--arg=x", "--arg=y", "--arg=1.5", "--arg=6"]
x = np.arange(6, dtype=np.float32).reshape(2, 3)
Path("scale.pto").write_text(KERNEL, encoding="utf-8")
np.save("x.npy", x)
np.save("want.npy", 1.5 * x)


def sim(*flags, kernel="scale.pto", x="x=x.npy", y="y=zeros:24", arguments=ARGUMENTS, status=0, says="", **options):
    command = ["pto-sim", kernel, f"--buffer={x}", f"--buffer={y}", *arguments, *flags]
    done = subprocess.run(command, **{"stdout": subprocess.PIPE, **options}, stderr=subprocess.PIPE, timeout=60)
    report = done.stderr.decode(errors="replace")
    assert done.returncode == status and says in report and (status or not report), (command, done.returncode, report)
    return (done.stdout or b"").decode()


def refuses(says, *flags, **options):
    Path("kept").write_text("as it was")
    before = sorted(os.listdir())
    sim(*flags, "--save=y=kept", status=1, says=says, **options)
    assert Path("kept").read_text() == "as it was" and sorted(os.listdir()) == before


# A buffer takes its type from its file, its flag, or the kernel's parameter. A .npy keeps its shape.
assert sim("--print=y", "--save=y=y.npy", "--save=y=y.bin", "--save=x=same.npy") == "y[0]: 0 1.5 3 4.5 6 7.5\n"
assert np.load("y.npy").dtype == np.float32 and np.load("same.npy").shape == (2, 3)
check(np.load("y.npy"), 1.5 * x.ravel())
check(np.fromfile("y.bin", np.float32), 1.5 * x.ravel())
assert sim("--print=y:u16", "--print=x").splitlines() == [
    "y[0]: 0 0 0 16320 0 16448 0 16528 0 16576 0 16624",
    "x[0]: 0 1 2 3 4 5",
]
assert sim("--print=y", x="x=y.bin", arguments=["--arg=x", "--arg=y", "--arg=-2", "--arg=0x2"]).startswith(
    "y[0]: -0 -3 0 "
)
sim("--expect=x=want.npy", arguments=["--arg=x", "--arg=x", "--arg=1.5", "--arg=6"])
sim("--stats=stats.json")
assert json.loads(Path("stats.json").read_text())["steps"] > 6

np.save("near.npy", 1.501 * x)
sim("--expect=y=near.npy", status=1, says="5 of 6 f32 elements of buffer 'y' are wrong\n  y[1] is 1.5, expected 1.501")
sim("--expect=y=near.npy", "--rtol=1e-3")
sim("--expect=y=near.npy", "--atol=0.0025", status=1, says="3 of 6")
assert sim("--expect=y=y.bin") == "y matches y.bin (6 values)\n"

# A buffer may be empty.
Path("empty.bin").touch()
nothing = {"x": "x=empty.bin", "y": "y=zeros:0", "arguments": [*ARGUMENTS[:3], "--arg=0"]}
assert "(0 values)" in sim("--save=y=empty.npy", "--print=y", "--expect=y=empty.bin", **nothing)
assert np.load("empty.npy").shape == (0,)
sim(**{**nothing, "arguments": ARGUMENTS}, status=2, says="is outside its 0 bytes")

# A run with findings still saves its outputs.
sim(
    "--save=y=partial.npy",
    y="y=zeros:20",
    status=2,
    says="scale.pto:9:5: error: write of 4 bytes at byte 20 of buffer 'y'",
)
check(np.load("partial.npy"), 1.5 * x.ravel()[:5])

# Kernels as people save them.
subprocess.run(["ptoas", "scale.pto", "--emit-vpto-llvm-ir", "-o", "scale.ll"], check=True)
for suffix in (".pto", ".ll"):
    text, odd = Path("scale" + suffix).read_text(encoding="utf-8"), "ein Größe %s {0}" + suffix
    Path(odd).write_bytes(text.replace("\n", "\r\n").rstrip().encode("utf-8-sig"))
    sim("--expect=y=want.npy", kernel=odd)
    sim("--expect=y=want.npy", kernel="-", input=text.encode())
    Path(odd).write_text(text, encoding="utf-16")
    refuses("UTF-16", kernel=odd)
    Path(odd).write_text("")
    refuses("empty", kernel=odd)
refuses("'absent.pto': No such file", kernel="absent.pto")
Path("bad.pto").write_text(KERNEL.replace("pto.load", "pto.lode"), encoding="utf-8")
refuses("bad.pto:7:", kernel="bad.pto")

# Nothing runs if the IR calls what the machine lacks.
for callee, says in [("llvm.hivm.vfrobnicate", "unknown intrinsic 'llvm.hivm.vfrobnicate'"), ("abort", "'abort'")]:
    call = f"define void @k_mix_aiv() {{\n  call void @llvm.hivm.TRAP()\n  call void @{callee}()\n  ret void\n}}"
    Path("bad.ll").write_text(f"{call}\ndeclare void @{callee}()\ndeclare void @llvm.hivm.TRAP()")
    refuses(says, kernel="bad.ll", arguments=[])
    refuses("bad.ll:3:", kernel="bad.ll", arguments=[])

# Arguments and flags.
refuses("takes 4 arguments (buffer, buffer, f32, i16), but got 3", arguments=ARGUMENTS[1:])
for position, value, says in [
    (0, "7", "parameter 1 of kernel 'scale' is a pointer"),
    (0, "xx", "did you mean 'x'?"),
    (2, "y", "takes a number, not a buffer"),
    (3, "2.5", "takes an integer"),
    (3, "65536", "has 16 bits"),
]:
    refuses(says, arguments=[*ARGUMENTS[:position], f"--arg={value}", *ARGUMENTS[position + 1 :]])
for flag, says in {
    "--kernel=scael": "did you mean 'scale'?",
    "--vci-base=vads": "did you mean 'vadds'?",
    "--print=y:f33": "did you mean 'f32'?",
    "--print=yy": "did you mean 'y'?",
    "--block=2": "Did you mean '--blocks=2'?",
    "--cann-output-version=nine": "not a CANN version",
    "--blocks=0": "1 to 65535 blocks",
    "--blocks=65536": "1 to 65535 blocks",
    "--rtol=-1": "--rtol",
    "--buffer=x=y.bin": "given twice",
    "--buffer=z": "should have the form NAME[:TYPE]=FILE",
    "--buffer=z=zeros:lots": "needs a number of bytes",
    "--buffer=z=zeros:1000000000000000": "at most 64 GiB",
    "--buffer=z:f32=zeros:7": "not a whole number of f32",
    "--buffer=z=absent.bin": "absent.bin",
    "--buffer=z=.": "not a regular file",
    "--save=x=absent/x.npy": "there is no folder 'absent'",
    "--stats=absent/stats.json": "there is no folder 'absent'",
    "--expect=y=partial.npy": "has 24 bytes of f32, but 'partial.npy' has 20",
}.items():
    refuses(says, flag)
refuses("step", "--max-steps=3")

for array, says in [
    (x.astype(np.float64), "'bad.npy' holds f64, but parameter 1 of kernel 'scale' points to f32"),
    (x.astype(np.int32), "holds i32"),
    (np.zeros(12, "V2"), "holds bf16"),
    (x.astype(np.complex64), "plain numbers"),
    (np.zeros(3, "i4,f4"), "plain numbers"),
    (np.array([None]), "plain numbers"),
]:
    np.save("bad.npy", array)
    refuses(says, x="x=bad.npy")
cube = x.reshape(1, 3, 2).swapaxes(0, 1)
for array in (np.asfortranarray(x), x.astype(">f4"), np.asfortranarray(cube.astype(">f4"))):
    np.save("other.npy", array)
    sim("--expect=y=want.npy", "--save=x=saved.npy", x="x=other.npy")
    assert np.array_equal(np.load("saved.npy"), array)
for flag in ("--stats", "--trace", "--save=y", "--pmu", "--save-print-buffer"):
    refuses("would replace the kernel", f"{flag}=./scale.pto")
np.savez("all.npz", x=x)
refuses("is an archive of arrays", x="x=all.npz")
np.save("bits.npy", x.view(np.int32))
sim("--expect=y=want.npy", x="x:f32=bits.npy")
whole = Path("x.npy").read_bytes()
for damaged, says in [
    (whole[:-1], "promises 24 bytes"),
    (whole[:40], "cut short"),
    (whole[1:], "not a .npy"),
    (b"", "not a .npy"),
]:
    Path("bad.npy").write_bytes(damaged)
    refuses(says, x="x=bad.npy")


def limit(kind, amount):
    def apply():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(kind, (amount, amount))

    return apply


# A full disk leaves the old file whole, and a full standard output is an error.
refuses("'kept'", y="y=zeros:100000", preexec_fn=limit(resource.RLIMIT_FSIZE, 4096))
with open("/dev/full", "w") as full:
    for flag in ("--print=y", "--profile"):
        sim(flag, stdout=full, status=1, says="error: '-': No space left")
reader, writer = os.pipe()
os.close(reader)
assert subprocess.run(
    ["pto-sim", "scale.pto", "--buffer=x=x.npy", "--buffer=y=x.npy", *ARGUMENTS, "--print=y"], stdout=writer
).returncode in (1, -signal.SIGPIPE)

# Past a limit, the refusal needs little memory. A sanitizer's shadow memory does not fit under any cap.
capped = {"preexec_fn": limit(resource.RLIMIT_AS, 2 << 30)}
if subprocess.run(["pto-sim", "--version"], capture_output=True, **capped).returncode == 0:
    refuses("cannot allocate 8000000000 bytes", y="y=zeros:8000000000", **capped)
for text, says in [
    (
        "@g = global " + "[1 x " * 100000 + "i8" + "]" * 100000 + " zeroinitializer",
        "bad.ll:1: error: brackets are nested more than 512",
    ),
    ("@g = global [4000000000000 x i8] zeroinitializer", "'g'"),
    ("define void @f() {\n  %v = add <100000000 x i8> undef, undef\n  ret void\n}", "does not support"),
]:
    Path("bad.ll").write_text(text + "\ndefine void @k_mix_aiv() {\n  call void @f()\n  ret void\n}" * ("@f" in text))
    refuses(says, kernel="bad.ll", arguments=[])
os.truncate("bad.ll", 129 << 20)
refuses("larger than 128 MiB", kernel="bad.ll", arguments=[])
os.remove("bad.ll")

# A long run shows its progress on a terminal, and Ctrl-C then leaves the output as it was.
COUNTING = """define void @k_mix_aiv() {
  br label %again
again:
  %i = phi i64 [0, %0], [%next, %again]
  %next = add i64 %i, 1
  br label %again
}"""
Path("endless.ll").write_text(COUNTING)
terminal, its_end = pty.openpty()
before = sorted(os.listdir())
with subprocess.Popen(
    ["pto-sim", "endless.ll", "--buffer=y=zeros:8", "--save=y=kept"],
    stderr=its_end,
    preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
) as endless:
    shown = b""
    while b"steps" not in shown and select.select([terminal], [], [], 60)[0]:
        shown += os.read(terminal, 100)
    endless.send_signal(signal.SIGINT)
assert b"0 of 1 blocks" in shown and endless.returncode != 0, shown
assert Path("kept").read_text() == "as it was" and sorted(os.listdir()) == before
