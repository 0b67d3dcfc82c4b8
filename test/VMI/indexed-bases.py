# RUN: env PYTHONPATH=%S/Inputs:%S/../Inputs %python %s
"""A gather or scatter may start at any element, though the instruction's base must start a 32-byte block."""

import numpy as np
from logical import LogicalScope, vector
from runtest import TYPES, rng, sample

LENGTH, SKIPPED = 100, 7

for element, offset_type, reach in [
    ("ui8", "ui16", 65536),
    ("si16", "ui16", 65536),
    ("ui8", "ui32", 70_000),
    ("f32", "ui32", 500),
]:
    scope, before = LogicalScope(), sample(element, reach + SKIPPED)
    memory, want, every = scope.memory(before), before.copy(), scope.first(LENGTH, LENGTH)
    # The number of blocks is 1, which the compiler cannot know.
    one = scope.define("pto.get_block_num", "i64", into=scope.prologue)
    one = scope.define(f"arith.index_cast {one} : i64 to index", "index", into=scope.prologue)
    hidden = scope.define(f"arith.muli {one}, {scope.constant(SKIPPED)} : index", "index", into=scope.prologue)
    for skip in scope.constant(SKIPPED), hidden:
        base = scope.define(f"pto.addptr {memory}, {skip} : {memory.type} -> {memory.type}", memory.type)
        # The last offsets no longer fit in 16 bits once the base has moved down.
        places = np.concatenate([rng.permutation(reach - 10)[: LENGTH - 10], np.arange(reach - 10, reach)])
        offsets, values = scope.input(places.astype(TYPES[offset_type])), sample(element, LENGTH)
        gathered = scope.vmi("vgather", base, offsets, every, to=vector(LENGTH, element))
        scope.output(gathered, want[SKIPPED + places], f"vgather of {element} by {offset_type}")
        scope.vmi("vscatter", scope.input(values), base, offsets, every, to=[])
        want[SKIPPED + places] = values
    scope.expect_memory(memory, want, f"vscatter of {element} by {offset_type}")
    scope.check()
