# RUN: %python %s
"""Random tile programs give what NumPy gives in program order, with no finding. Takes [COUNT [FIRST-SEED]]."""

import sys

from runtest import check, run
from tileprograms import random_program

count, first = map(int, [*sys.argv[1:], *["300", "0"][len(sys.argv) - 1 :]])
for seed in range(first, first + count):
    program = random_program(seed)
    arguments, want = program.launch(*program.rng.integers(5, size=2), aliased=seed % 7 == 0)
    try:
        run(program.text, *arguments, flags=[*program.flags, *["-O0"] * (seed % 4 == 0)])
    except AssertionError as error:
        raise AssertionError(f"seed {seed}: {error}") from None
    for got, expected in zip(arguments, want, strict=False):
        check(got, expected, f"seed {seed}")
