# RUN: %python %s
"""Random tile programs in C++ give what NumPy gives, with no race, for both chips. Takes [COUNT]."""

import sys

from hostcpp import call, cpp_of, load
from runtest import check
from tileprograms import VectorProgram

count = int(sys.argv[1]) if sys.argv[1:] else 40
for arch in ("a5", "a3"):
    programs = {f"test{seed}": VectorProgram(seed) for seed in range(count)}
    # The ballast fills the A5's larger UB.
    programs = {name: each for name, each in programs.items() if arch == "a5" or not each.ballast}
    text = "".join(cpp_of(each.text.replace("@test", f"@{name}"), arch, *each.flags) for name, each in programs.items())
    library = load(text, arch, "-fwrapv")
    for number, (name, program) in enumerate(programs.items()):
        arguments, want = program.launch(*program.rng.integers(5, size=2), aliased=number % 7 == 0)
        assert call(library, name, *arguments) == 0, f"{name} races on the {arch}"
        for got, expected in zip(arguments, want, strict=False):
            check(got, expected, f"{name} on the {arch}")

# The model does notice what the A3 needs and the A5 does not.
assert "pipe_barrier(PIPE_V)" in text
unordered = load(text.replace("pipe_barrier(PIPE_V);", ""), "a3", "-fwrapv")
assert any(call(unordered, name, *program.launch(2, 2)[0]) for name, program in programs.items())
