"""Runs the ptoas command as a user would."""

import re
import resource
import subprocess


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


def ptoas(*arguments, source=b"", **options):
    """Runs under a 2 GB cap, with `source` on standard input."""
    data = source.encode() if isinstance(source, str) else source
    options = {"stdout": subprocess.PIPE, "preexec_fn": cap_memory, **options}
    return subprocess.run(["ptoas", *arguments], input=data, stderr=subprocess.PIPE, timeout=120, **options)


def compiled(source, *flags):
    done = ptoas(*(flags or ["--emit-vpto-llvm-ir"]), source=source)
    assert done.returncode == 0, done.stderr.decode()[:2000]
    return done.stdout


def refused(source, message, *flags, line=r"\d+"):
    done = ptoas("--emit-vpto-llvm-ir", *flags, source=source)
    said = done.stderr.decode(errors="replace")
    assert (done.returncode, done.stdout) == (1, b""), f"exit {done.returncode} for '{message}': {said[:500]}"
    assert re.match(rf"<stdin>:{line}:\d+: error: .*{re.escape(message)}", said), f"not '{message}': {said[:500]}"
