# RUN: %python %s %examples
"""However two tokens of the top-k gate are written, they run as fast as when interleaved by hand."""

import sys
from itertools import chain
from pathlib import Path

import numpy as np
from runtest import check, rng, run
from scope import Scope, vreg

CHUNKS, RANKS, MASK = 6, 9, "!pto.mask<b32>"
scores = rng.standard_normal((4, 64 * CHUNKS)).astype(np.float32).round(1)
best_first = np.argsort(-scores, kind="stable")[:, :RANKS].astype(np.int32)


def token_steps(scope, token, every, lowest, nobody, numbers):
    """Writes one token's ops, and pauses after each step."""
    row = [scope.load(chunk) for chunk in scores[token].reshape(CHUNKS, 64)]
    picks = scope.memory(np.zeros(RANKS, np.int32))
    scope.expect_memory(picks, best_first[token], f"token {token}")
    for rank in range(RANKS):
        best = row[0]
        for chunk in row[1:]:
            yield (best := scope.op("vmax", best, chunk, every))
        yield (best := scope.op("vdup", scope.op("vcmax", best, every), every))
        holder = nobody
        for chunk, number in zip(row[::-1], numbers[::-1], strict=True):
            yield (holder := scope.op("vsel", number, holder, scope.op("vcmp", chunk, best, every, "eq", to=MASK)))
        winner = scope.op("vcmin", holder, every)
        place = f"{picks}[{scope.constant(rank)}]"
        scope.define(f'pto.vsts {winner}, {place}, {every} {{dist = "1PT_B32"}} : {winner.type}, {picks.type}, {MASK}')
        yield (winner := scope.op("vdup", winner, every))
        for index, number in enumerate(numbers):
            row[index] = scope.op("vsel", lowest, row[index], scope.op("vcmp", number, winner, every, "eq", to=MASK))
            yield row[index]


def cycles(order, *flags):
    scope = Scope()
    every = scope.op("pset_b32", "PAT_ALL", to=MASK)
    lowest = scope.op("vbr", scope.constant(-np.inf, "f32"), to=vreg("f32"))
    nobody = scope.op("vbr", scope.constant(999, "si32"), to=vreg("si32"))
    numbers = [scope.load(chunk) for chunk in np.arange(64 * CHUNKS, dtype=np.int32).reshape(CHUNKS, 64)]
    list(order(*(token_steps(scope, token, every, lowest, nobody, numbers) for token in (0, 1))))
    return scope.run(["9.0.0"], flags).stats["vector_cycles"]


by_hand, in_turn = min(cycles(zip), cycles(zip, "-O0")), cycles(chain)
assert cycles(chain, "-O0") > 1.5 * by_hand
assert in_turn <= 1.01 * by_hand, (in_turn, by_hand)

# The example has a loop over the ranks inside a loop over four tokens.
looped = []
for flags in ["-O0"], []:
    picks = np.zeros_like(best_first)
    looped.append(run(Path(sys.argv[1], "topk-gate.pto"), scores, picks, flags=flags).stats["vector_cycles"])
    check(picks, best_first, "the example")
assert looped[0] > 1.5 * looped[1], looped
