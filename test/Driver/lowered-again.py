# RUN: %python %s %examples
"""Each stage leaves its own output as it is, so --emit-vpto output gives the code of its source."""

import sys
from pathlib import Path

from command import compiled

examples = sorted(Path(sys.argv[1]).glob("*.pto"))
assert examples
for example in examples:
    source = example.read_bytes()
    for flags in ([], ["-O0", "--vci-base=vadds"]):
        lowered = compiled(source, "--emit-vpto", *flags)
        want = compiled(source, "--emit-vpto-llvm-ir", *flags)
        # It has its barriers. A second look might add one, since unrolling hides a loop's bounds.
        again = compiled(lowered, "--emit-vpto-llvm-ir", "--enable-vecscope-mem-bar=false", *flags)
        assert again == want, (example.name, flags)

# An edit to that output goes through the stages like any other code.
lowered = compiled('func.func @k() { pto.dsb "UB" return }', "--emit-vpto")
assert b"aivector_scope" in compiled(lowered.replace(b'pto.dsb "UB"', b'pto.sprclr "AR"'))
