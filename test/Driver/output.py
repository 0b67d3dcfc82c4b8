# RUN: %python %s %examples/gemm.pto
"""A run that fails leaves the old output as it was, and nothing beside it."""

import os
import resource
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from command import ptoas

kernel = sys.argv[1]


def fill_the_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


def heed_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


with tempfile.TemporaryDirectory(suffix="100%") as folder:
    output = Path(folder, "kernel.ll")
    output.write_text("old")
    write = ["--emit-vpto-llvm-ir", "-o", output]

    def untouched():
        return os.listdir(folder) == [output.name] and output.read_text() == "old"

    assert ptoas(*write, source="func.func @k() { pto.vad }").returncode == 1
    assert untouched()

    assert ptoas(kernel, *write, preexec_fn=fill_the_disk).returncode != 0
    assert untouched()

    with subprocess.Popen(["ptoas", *write], stdin=subprocess.PIPE, preexec_fn=heed_interrupts) as waiting:
        waiting.stdin.write(b" " * (1 << 20))
        waiting.send_signal(signal.SIGINT)
    assert waiting.returncode == -signal.SIGINT
    assert untouched()

    longest = Path(folder, "k" * 255)
    assert ptoas(kernel, "--emit-vpto-llvm-ir", "-o", longest).returncode == 0
    longest.unlink()
    assert untouched()

    missing = ptoas(kernel, "--emit-vpto-llvm-ir", "-o", Path(folder, "absent", "kernel.ll"))
    assert missing.returncode == 1
    assert b"absent/kernel.ll': No such file or directory" in missing.stderr

    with output.open("a") as log:
        assert ptoas(kernel, "--emit-vpto-llvm-ir", "-o", "/dev/stdout", stdout=log).returncode == 0
    assert output.read_text().startswith("old; ModuleID")

    output.chmod(0o600)
    assert ptoas(kernel, *write).returncode == 0
    assert output.stat().st_mode & 0o777 == 0o600

full = ptoas(kernel, "--emit-vpto-llvm-ir", "-o", "/dev/full")
assert full.returncode == 1
assert b"No space left on device" in full.stderr

reader, writer = os.pipe()
os.close(reader)
assert ptoas(kernel, "--emit-vpto-llvm-ir", stdout=writer).returncode in (1, -signal.SIGPIPE)

with tempfile.TemporaryDirectory() as folder:
    source = Path(folder, "kernel.pto")
    source.write_text(text := "func.func @k() { return }")
    done = ptoas(source, "--emit-vpto-llvm-ir", "-o", f"{folder}/./kernel.pto")
    assert (done.returncode, source.read_text()) == (1, text)
    assert b"would replace the input file" in done.stderr
