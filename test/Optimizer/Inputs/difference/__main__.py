"""Random physical programs leave the same bytes in UB with the optimiser as without, and gain no finding."""

import argparse
import tempfile

import numpy as np
from physical import AREA_BYTES, AREAS, RandomScope
from runtest import run
from scope import Scope

SCOPES_PER_KERNEL = 12


def kernel_of(seeds):
    """One scope for each seed, each with areas of its own."""
    scope = Scope()
    three = scope.define("pto.get_block_num", "i64", into=scope.prologue)
    three = scope.define(f"arith.index_cast {three} : i64 to index", "index", into=scope.prologue)
    three = scope.define(f"arith.addi {three}, {scope.constant(2)} : index", "index", into=scope.prologue)
    for seed in seeds:
        if scope.body:
            scope.define("}\npto.vecscope {")
        floats = np.random.default_rng(seed).standard_normal((AREAS, AREA_BYTES // 4), np.float32)
        RandomScope(scope, seed, [scope.memory(area) for area in floats], three)
    return scope


def failure_of(seeds):
    scope, images = kernel_of(seeds), []
    for flags in (["-O0"], [], ["--enable-vpto-soft-postupdate"]):
        images.append(np.frombuffer(scope.image, np.uint8).copy())
        try:
            run(scope.kernel(), images[-1], flags=["--model-faults", *flags])
        except AssertionError as error:
            return f"{flags}: {error}"
        if len(wrong := np.flatnonzero(images[-1] != images[0])):
            return f"{flags}: {len(wrong)} bytes differ from those of -O0, first at {wrong[0]}"
    return None if images[0].tobytes() != scope.image else "nothing was stored"


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--first", type=int, default=0, help="the first seed")
parser.add_argument("--count", type=int, default=180, help="how many programs")
options = parser.parse_args()
end = options.first + options.count
for first in range(options.first, end, SCOPES_PER_KERNEL):
    seeds = range(first, min(first + SCOPES_PER_KERNEL, end))
    if failure := failure_of(seeds):
        seeds, failure = next((([seed], alone) for seed in seeds if (alone := failure_of([seed]))), (seeds, failure))
        with tempfile.NamedTemporaryFile("w", suffix=".pto", delete=False) as kept:
            kept.write(kernel_of(seeds).kernel())
        raise SystemExit(f"seed {seeds[0]}, kept in {kept.name}: {failure[:2000]}")
