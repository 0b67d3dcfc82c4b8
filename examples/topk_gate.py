"""A mixture-of-experts gate: for each token, the k experts with the highest scores, best first.

Ties go to the lower expert. A token needs at least k scores above -inf, and no NaN.
Run this file to check the kernel against NumPy on the CPU, or give it --emit to print the kernel as .pto text.
"""

import argparse
from typing import Annotated

import numpy as np
from ptodsl import pto, vmi

LANES = 64
NO_EXPERT = 2**31 - 1


def pick_experts(scores: pto.Value, picks: pto.Value, tokens: int, experts: int, k: int, pitch: int) -> None:
    """Takes `tokens` rows of `pitch` scores in UB, and leaves as many rows of `pitch` picks, of which k are set.

    Each step runs for all the tokens before the next one does. For two that is the "aabb" schedule: one token's
    instruction issues while the other's is still in flight.
    """
    starts = range(0, experts, LANES)
    everyone = vmi.create_mask(LANES, size=LANES)
    lowest = vmi.vbrc(pto.f32("-inf"), size=LANES)
    nobody = vmi.vbrc(pto.si32(NO_EXPERT), size=LANES)
    numbers = [vmi.vci(pto.si32(start), size=LANES) for start in starts]
    rows = [[vmi.vload(scores, token * pitch + start, size=LANES) for start in starts] for token in range(tokens)]
    if experts % LANES:
        real = vmi.create_mask(experts % LANES, size=LANES)
        rows = [[*row[:-1], vmi.vsel(real, row[-1], lowest)] for row in rows]

    def equal(a: pto.Value, b: pto.Value) -> pto.Value:
        return vmi.vcmp(a, b, everyone, "eq")

    for rank in range(k):
        highest = [row[0] for row in rows]
        for chunk in range(1, len(starts)):
            highest = [vmi.vmax(best, row[chunk]) for best, row in zip(highest, rows, strict=True)]
        highest = [vmi.vbrc(vmi.vcmax(each, everyone), size=LANES) for each in highest]

        # Going down the chunks leaves in each lane the lowest expert that has the highest score.
        holders = [nobody] * tokens
        for chunk in reversed(range(len(starts))):
            for token in range(tokens):
                holders[token] = vmi.vsel(equal(rows[token][chunk], highest[token]), numbers[chunk], holders[token])
        winners = [vmi.vcmin(each, everyone) for each in holders]
        for token, winner in enumerate(winners):
            vmi.vstore(winner, picks, token * pitch + rank, group=1, stride=1)

        winners = [vmi.vbrc(each, size=LANES) for each in winners]
        for chunk, number in enumerate(numbers):
            for row, winner in zip(rows, winners, strict=True):
                row[chunk] = vmi.vsel(equal(number, winner), lowest, row[chunk])


def gate_tokens(scores: pto.Value, picks: pto.Value, tokens: int, experts: int, k: int) -> None:
    """Copies the scores of one or two tokens in, and their picks out."""
    pitch = -(-experts // LANES) * LANES
    local_scores = pto.castptr(0, pto.ptr(pto.f32, "ub"))
    local_picks = pto.castptr(2 * pitch * 4, pto.ptr(pto.si32, "ub"))
    pto.mte_gm_ub(scores, local_scores, 0, experts * 4, nburst=(tokens, experts * 4, pitch * 4))
    pto.set_flag("MTE2", "V")
    pto.wait_flag("MTE2", "V")
    with pto.vecscope():
        pick_experts(local_scores, local_picks, tokens, experts, k, pitch)
    pto.set_flag("V", "MTE3")
    pto.wait_flag("V", "MTE3")
    pto.mte_ub_gm(local_picks, picks, k * 4, nburst=(tokens, pitch * 4, k * 4))
    pto.set_flag("MTE3", "MTE2")
    pto.wait_flag("MTE3", "MTE2")


@pto.jit(kernel_kind="vector")
def topk_gate(
    scores: Annotated[pto.Value, pto.ptr(pto.f32, "gm")],
    picks: Annotated[pto.Value, pto.ptr(pto.si32, "gm")],
    *,
    tokens: Annotated[int, pto.const_expr] = 8,
    experts: Annotated[int, pto.const_expr] = 384,
    k: Annotated[int, pto.const_expr] = 9,
) -> None:
    """scores is tokens x experts and picks is tokens x k. The blocks take pairs of tokens in turn."""
    assert tokens > 0 and 0 < k <= experts, "there must be a token, and k must be from 1 to the number of experts"
    block = pto.get_block_idx()
    for first in range(2 * block, tokens - 1, 2 * pto.get_block_num()):
        gate_tokens(scores + first * experts, picks + first * k, 2, experts, k)
    if tokens % 2 and block == 0:
        gate_tokens(scores + (tokens - 1) * experts, picks + (tokens - 1) * k, 1, experts, k)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=8)
    parser.add_argument("--experts", type=int, default=384)
    parser.add_argument("-k", type=int, default=9)
    parser.add_argument("--emit", action="store_true", help="print the kernel as .pto text")
    options = parser.parse_args()
    if options.tokens < 1 or not 0 < options.k <= options.experts:
        parser.error("--tokens must be positive, and -k from 1 to --experts")
    kernel = topk_gate.compile(tokens=options.tokens, experts=options.experts, k=options.k)
    if options.emit:
        print(kernel.mlir_text(), end="")
        return
    # Scores of one decimal place have many ties.
    scores = np.random.default_rng(0).standard_normal((options.tokens, options.experts), np.float32).round(1)
    picks = np.zeros((options.tokens, options.k), np.int32)
    kernel.simulate(scores, picks, blocks=2, model_faults=True)
    np.testing.assert_array_equal(picks, np.argsort(-scores, kind="stable")[:, : options.k])
    print(f"The top {options.k} of {options.experts} experts match NumPy for {options.tokens} tokens.")


if __name__ == "__main__":
    main()
