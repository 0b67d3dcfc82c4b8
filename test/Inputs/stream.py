"""Runs a few vector ops over arrays of any length, for exhaustive tests."""

import numpy as np
from runtest import run

TILE = 8192


def stream(inputs, body, results):
    """Returns the bytes of each of `results`, which maps the values that `body` defines to their element types.

    `inputs` holds (element type, array) pairs of one size in bytes. `body` reads them as %in0, %in1 and so on,
    and has the masks %all8, %all16 and %all32. A type is given as in a register, such as `64xf32`.
    """
    size = inputs[0][1].nbytes
    tiles, arrays, slots = -(-size // TILE), len(inputs), len(inputs) + len(results)
    memory = np.zeros((tiles, slots, TILE), np.uint8)
    for slot, (_, array) in enumerate(inputs):
        memory[:, slot] = np.resize(array.view(np.uint8), (tiles, TILE))
    raw, pointer = "!pto.vreg<256xui8>", "!pto.ptr<ui8, ub>"
    lines = [f"%at{slot} = arith.addi %at, %slot{slot} : index" for slot in range(slots)]
    for slot, (lanes, _) in enumerate(inputs):
        lines.append(f"%raw{slot} = pto.vlds %ub[%at{slot}] : {pointer} -> {raw}")
        lines.append(f"%in{slot} = pto.vbitcast %raw{slot} : {raw} -> !pto.vreg<{lanes}>")
    lines += body
    for slot, (value, lanes) in enumerate(results.items(), arrays):
        lines.append(f"%raw{slot} = pto.vbitcast {value} : !pto.vreg<{lanes}> -> {raw}")
        lines.append(f"pto.vsts %raw{slot}, %ub[%at{slot}], %all8 : {raw}, {pointer}, !pto.mask<b8>")
    newline = "\n"
    kernel = f"""
func.func @stream(%gm: !pto.ptr<ui8, gm>) attributes {{pto.kernel}} {{
  {newline.join(f"%slot{slot} = arith.constant {slot * TILE} : index" for slot in range(slots + 1))}
  %register = arith.constant 256 : index
  %zero = arith.constant 0 : i64
  %tile = arith.constant {TILE} : i64
  %slots = arith.constant {slots} : i64
  %ub = pto.castptr %zero : i64 -> {pointer}
  %block = pto.get_block_idx
  %index = arith.index_cast %block : i64 to index
  %offset = arith.muli %index, %slot{slots} : index
  %mine = pto.addptr %gm, %offset : !pto.ptr<ui8, gm> -> !pto.ptr<ui8, gm>
  pto.mte_gm_ub %mine, %ub, %zero, %tile nburst(%slots, %tile, %tile)
    : !pto.ptr<ui8, gm>, {pointer}, i64, i64, i64, i64, i64
  pto.barrier #pto.pipe<PIPE_ALL>
  pto.vecscope {{
    {newline.join(f'%all{bits} = pto.pset_b{bits} "PAT_ALL" : !pto.mask<b{bits}>' for bits in (8, 16, 32))}
    scf.for %at = %slot0 to %slot1 step %register {{
      {newline.join(lines)}
    }}
  }}
  pto.barrier #pto.pipe<PIPE_ALL>
  pto.mte_ub_gm %ub, %mine, %tile nburst(%slots, %tile, %tile) : {pointer}, !pto.ptr<ui8, gm>, i64, i64, i64, i64
  return
}}"""
    run(kernel, memory, blocks=tiles, flags=["--no-check", "--threads=1"])
    return [memory[:, slot].ravel()[:size] for slot in range(arrays, slots)]
