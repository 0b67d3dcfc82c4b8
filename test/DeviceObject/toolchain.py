# RUN: %python %s %S/Inputs/standin.py %examples/simt-rms-norm.pto
"""ptoas against a stand-in for CANN. This shows what ptoas asks of Bisheng, not what Bisheng makes of it."""

import json
import os
import resource
import shlex
import signal
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

STANDIN, EXAMPLE = (Path(path).read_text() for path in sys.argv[1:])
PLAIN = "func.func @plain(%p: !pto.ptr<f32, gm>) attributes {pto.kernel} { return }"
MIXED = """
func.func @mixed(%p: !pto.ptr<f16, gm>, %a: i1, %b: i16, %c: i32, %d: index, %e: f16, %f: f32) attributes {pto.kernel} {
  pto.section.cube { pto.barrier #pto.pipe<PIPE_ALL> }
  pto.section.vector { pto.barrier #pto.pipe<PIPE_ALL> }
  return
}"""
EXPORTS = PLAIN + "\nfunc.func @helper() { return }"
# The first callee comes before its caller, so that its distance is negative.
LAUNCHES = """
func.func @keeps() attributes {pto.simt_entry} {
  %tid = pto.get_tid_x : i32
  pto.keep %tid {slot = 0} : i32
  return
}
func.func @launches() attributes {pto.kernel} {
  %n = arith.constant 4 : i32
  pto.simt_launch @keeps<<<%n, %n, %n>>>() : () -> ()
  pto.section.simt<<<32, 1, 1>>> { pto.syncthreads }
  return
}"""

scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)
home, temporary, output, log = folder / "my $cann's; 9", folder / "100% tmp", folder / "kernel.o", folder / "log"
temporary.mkdir()
for tool in ("bin/bisheng", "bin/ld.lld", "tools/bisheng_compiler/bin/bisheng"):
    (home / tool).parent.mkdir(parents=True, exist_ok=True)
    (home / tool).write_text(f"#!{sys.executable} -S\n{STANDIN}")
    (home / tool).chmod(0o755)


def set_versions(files):
    for old in home.rglob("*.info"):
        old.unlink()
    for name, text in files.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text)


def ptoas(source, *flags, fault="", root=home, error=None, ends_by=None, to=output, prepare=None):
    """Returns the commands that ran, and the messages. Only success may change the output, and no file stays behind."""
    output.write_text("old")
    log.write_text("")
    environment = {
        **os.environ,
        "ASCEND_HOME_PATH": str(root),
        "TMPDIR": str(temporary),
        "STANDIN_LOG": str(log),
        "STANDIN_FAULT": fault,
    }
    command = ["ptoas", "--pto-arch=a5", *flags, "--pto-backend=vpto", "-", "-o", to]
    done = subprocess.run(
        command, input=source, env=environment, capture_output=True, text=True, timeout=120, preexec_fn=prepare
    )
    status = -signal.Signals[ends_by] if ends_by else int(error is not None)
    assert done.returncode == status, done.stderr
    assert error is None or error in done.stderr, done.stderr
    assert (output.read_bytes() == b"old") == (error is not None or "-###" in flags)
    assert not list(temporary.iterdir())
    assert sorted(path.name for path in folder.iterdir()) == sorted(
        path.name for path in (home, temporary, output, log)
    )
    return [json.loads(line) for line in log.read_text().splitlines()], done.stderr


def after(command, flag):
    return command["arguments"][command["arguments"].index(flag) + 1]


def test_steps():
    (cube, vector, link, host), messages = ptoas(MIXED)
    assert not messages
    assert [command["program"] for command in (vector, link, host)] == [
        f"{home}/bin/bisheng",
        f"{home}/bin/ld.lld",
        f"{home}/tools/bisheng_compiler/bin/bisheng",
    ]
    for command, core, symbol in [(cube, "cube", "@mixed_mix_aic("), (vector, "vec", "@mixed_mix_aiv(")]:
        assert " ".join(command["arguments"][:-1]) == (
            f"--cce-aicore-arch=dav-c310-{core} --cce-aicore-only -O2 --cce-generic-addrspace=off "
            "-cce-bitcode-is-aicore -Wno-override-module -dc --cce-long-scbz=true "
            "-mllvm -cce-dyn-kernel-stack-size=true "
            "-mllvm --cce-aicore-vec-misched=0 -mllvm --cce-simt-fpmath-combine=false -c -x ir - -o"
        )
        assert symbol in command["input"]
    objects, merged = [after(cube, "-o"), after(vector, "-o")], after(host, "-fcce-include-aibinary")
    assert link["arguments"] == [
        "-m",
        "aicorelinux",
        "-Ttext",
        "0",
        *objects,
        "-o",
        merged,
        "-r",
        "--allow-multiple-definition",
    ]
    assert (
        host["input"] == 'extern "C" __global__ [aicore] void mixed('
        "__gm__ void *, signed char, short, int, long long, short, float) {}\n"
    )
    assert after(host, "-resource-dir").startswith(str(home))
    assert output.read_bytes().startswith(b"fat\x7fELF")

    flags = ["--bisheng-vf-auto-sync=fused", "--enable-bisheng-vec-misched", "--simt-fastmath"]
    (device, _, other), _ = ptoas(PLAIN, *flags)
    assert "size=true -mllvm -cce-vf-auto-sync=fused -mllvm --cce-simt-fpmath-combine=true -c" in " ".join(
        device["arguments"]
    )
    assert after(other, "-fcce-device-module-id") != after(host, "-fcce-device-module-id")

    ran, printed = ptoas(MIXED, "-###")
    assert not ran
    for line, command in zip(printed.splitlines(), (cube, vector, link, host), strict=True):
        words = shlex.split(line.split(" < ")[0])
        mask = lambda words: ["FILE" if word.startswith(str(temporary)) else word for word in words]  # noqa: E731
        assert mask(words) == mask([command["program"], *command["arguments"]])


def test_failures():
    assert "--emit-vpto-llvm-ir" in ptoas(PLAIN, root="", error="ASCEND_HOME_PATH is not set")[1]
    assert "pto-sim" in ptoas(PLAIN, root=folder / "nowhere", error="ASCEND_HOME_PATH must name")[1]
    for tool in ("device", "link", "host"):
        ptoas(PLAIN, fault=f"fail-{tool}", error=f"stand-in: the {tool} step refuses")
    ptoas(PLAIN.replace("!pto.ptr<f32, gm>", "vector<4xf32>"), error="the host cannot pass")
    ptoas(PLAIN, "-###", "--emit-vpto", error="does not go with an --emit flag")
    ptoas(PLAIN, fault="silent", error="wrote no object")
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        heed = partial(signal.signal, signal.Signals[name], signal.SIG_DFL)
        assert len(ptoas(PLAIN, fault=name, ends_by=name, prepare=heed, error="")[0]) == 1
    for name in ('"a b"', '"x() {} int y"', "a.b", "class"):
        ran, messages = ptoas(PLAIN.replace("plain", name), error="must be a C identifier")
        assert not ran and "<stdin>:1:1: error" in messages
    halves = [
        f"module attributes {{pto.kernel_kind = #pto.kernel_kind<{kind}>}} {{ {PLAIN} }}" for kind in ("cube", "vector")
    ]
    ptoas(halves[0].replace("!pto.ptr<f32, gm>", "i32") + halves[1], error="take different parameters")


def test_no_room():
    def limit_files(action):
        signal.signal(signal.SIGXFSZ, action)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    ptoas(PLAIN, prepare=lambda: limit_files(signal.SIG_IGN), error="vec.ll': File too large")
    ptoas(PLAIN, prepare=lambda: limit_files(signal.SIG_DFL), ends_by="SIGXFSZ", error="")
    ptoas(PLAIN, prepare=lambda: os.dup2(os.open("/dev/full", os.O_WRONLY), 1), to="-", error="No space left")

    def close_reader(stream):
        reader, writer = os.pipe()
        os.close(reader)
        os.dup2(writer, stream)

    ptoas(PLAIN, prepare=lambda: close_reader(1), to="-", ends_by="SIGPIPE", error="")
    ptoas(PLAIN, prepare=lambda: close_reader(2), fault="fail-link", ends_by="SIGPIPE", error="")


def test_versions():
    def helper_symbol(*flags):
        (device, _, _), messages = ptoas(EXPORTS, *flags)
        return device["input"].split("@helper")[1].split("(")[0], messages

    set_versions({"compiler/version.info": "name=x\r\nVersion=9.0.0-beta.1\r\n", "opp/version.info": "Version=9.1.0"})
    assert helper_symbol() == ("_mix_aiv", "")
    assert helper_symbol("--cann-output-version=9.0.0") == (".vector", "")
    set_versions(
        {
            "aarch64-linux/ascend_toolkit_install.info": 'version="9.0.0-beta.2"',
            "opp/version.info": "Version=9.0.0-beta.1",
        }
    )
    assert helper_symbol() == (".vector", "")
    set_versions({})
    ptoas(PLAIN, error="give it with --cann-output-version")
    assert helper_symbol("--cann-output-version=9.0.0") == (".vector", "")
    set_versions({"opp/version.info": "Version=next"})
    ptoas(PLAIN, error="cannot read the CANN version 'next'")


def test_simt_sizes():
    def compile_launches(*flags):
        ptoas(LAUNCHES, *flags)
        words = np.frombuffer(output.read_bytes()[3:], np.uint32).copy()
        return words, np.flatnonzero(words == 0x15270400) + 1

    (raw, launches), (patched, _) = compile_launches("--vpto-fix-vfsimt-size=off"), compile_launches()
    assert list(raw[launches] >> 5 & 0xFFFF) == [0xFFFF, 99, 0xFFFF, 99]
    assert list(patched[launches] >> 5 & 0xFFFF) == [50, 99, 50, 99]
    raw[launches[::2]] ^= (0xFFFF ^ 50) << 5
    assert (raw == patched).all()

    ptoas(
        LAUNCHES, "--vpto-fix-vfsimt-size=verify", error="'keeps' gives its size as 65535 words, but it has 200 bytes"
    )
    ptoas(LAUNCHES, fault="always-unknown", error="'launches_simt_0' gives its size as 65535 words")
    ptoas(LAUNCHES, fault="too-long", error="gives its size as 51 words")
    ptoas(LAUNCHES, fault="wrong-target", error="cannot tell which function 'launches_mix_aiv' launches")
    ptoas(LAUNCHES, fault="no-launch", error="found no instruction")
    ptoas(LAUNCHES, fault="not-elf", error="not a relocatable object")
    ptoas(EXAMPLE)


set_versions({"compiler/version.info": "Version=9.0.0"})
test_steps()
test_failures()
test_no_room()
test_simt_sizes()
test_versions()
