# RUN: %python %s
"""Signals among a block's three cores and across blocks, and the deadlocks that their misuse gives."""

import numpy as np
from runtest import check, run


def mixed(cube, vector):
    return f"""
    func.func @kernel(%data: !pto.ptr<i64, gm>) attributes {{pto.kernel}} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %block_number = pto.get_block_idx
      %block = arith.index_cast %block_number : i64 to index
      %start = arith.muli %block, %c3 : index
      %own = pto.addptr %data, %start : !pto.ptr<i64, gm> -> !pto.ptr<i64, gm>
      pto.section.cube {{
        {cube}
      }}
      pto.section.vector {{
        %half_number = pto.get_subblock_idx
        %half = arith.index_cast %half_number : i64 to index
        %slot = arith.addi %half, %c1 : index
        {vector}
      }}
      return
    }}"""


def add_into(target, *sources):
    """Adds GM words to another, past the data cache. Each is a pointer and an index."""
    lines = [f"%sum0 = pto.ld_dev {target} : !pto.ptr<i64, gm> -> i64"]
    for index, source in enumerate(sources):
        lines += [
            f"%term{index} = pto.ld_dev {source} : !pto.ptr<i64, gm> -> i64",
            f"%sum{index + 1} = arith.addi %sum{index}, %term{index} : i64",
        ]
    return "\n".join([*lines, f"pto.st_dev %sum{len(sources)}, {target} : !pto.ptr<i64, gm>, i64"])


def rounds(*lines):
    return "\n".join(["%c2 = arith.constant 2 : index", "scf.for %round = %c0 to %c3 step %c1 {", *lines, "}"])


# Each block has a word for each core. The vector cores add the cube's word to theirs, and then it adds theirs.
handshakes = {
    "intra-block": [
        "pto.set_intra_block <PIPE_S>, 3\npto.set_intra_block <PIPE_S>, 19",
        "pto.wait_intra_block <PIPE_S>, 4\npto.wait_intra_block <PIPE_S>, 20",
        "pto.wait_intra_block <PIPE_S>, 3",
        "pto.set_intra_block <PIPE_S>, 4",
    ],
    "the other spellings": [
        "pto.set_intra_core <PIPE_S>, 3\npto.set_intra_core <PIPE_S>, 19",
        "pto.wait_intra_core <PIPE_S>, 4\npto.wait_intra_core <PIPE_S>, 20",
        "pto.wait_intra_core <PIPE_S>, 3",
        "pto.set_intra_core <PIPE_S>, 4",
    ],
    "cross-core": [
        "pto.sync.set <PIPE_S>, 3",
        "pto.sync.wait <PIPE_S>, 4",
        "pto.sync.wait <PIPE_S>, 3",
        "pto.sync.set <PIPE_S>, 4",
    ],
}
want = np.arange(1, 7).reshape(2, 3)
for _ in range(3):
    want[:, 1:] += want[:, :1]
    want[:, 0] += want[:, 1:].sum(axis=1)
for name, (cube_set, cube_wait, vector_wait, vector_set) in handshakes.items():
    kernel = mixed(
        rounds(cube_set, cube_wait, add_into("%own[%c0]", "%own[%c1]", "%own[%c2]")),
        rounds(vector_wait, add_into("%own[%slot]", "%own[%c0]"), vector_set),
    )
    for seed in range(3):
        data = np.arange(1, 7).reshape(2, 3)
        run(kernel, data, blocks=2, flags=[f"--seed={seed}"])
        check(data, want, name)

# Every vector core reads the word of the last block's cube core, once all the cube cores have met.
cube = "\n".join(
    [
        add_into("%own[%c0]", "%own[%c0]"),
        "pto.set_cross_block <PIPE_S>, 0\npto.wait_cross_block <PIPE_S>, 0",
        handshakes["intra-block"][0],
    ]
)
vector = "\n".join(
    ["%last = arith.constant 6 : index", handshakes["intra-block"][2], add_into("%own[%slot]", "%data[%last]")]
)
data = np.arange(1, 10).reshape(3, 3)
want = data * [2, 1, 1] + [0, 14, 14]
run(mixed(cube, vector), data, blocks=3)
check(data, want, "across blocks")

# The cube core forgets vector core 1, and then waits for its answer.
forgetful = mixed(
    "pto.set_intra_block <PIPE_S>, 3\n" + handshakes["intra-block"][1], "\n".join(handshakes["intra-block"][2:])
)
report = run(forgetful, data, failure="deadlock").stderr
assert "signal 20 from vector core 1" in report and "signal 3 from the cube core" in report, report
assert "vector core 0" not in report, report

# A signal that nobody takes would be left for the next kernel.
for cube, vector, name in [
    ("pto.set_intra_block <PIPE_S>, 19", "", "intra-block signal 3 is still set"),
    ("", "pto.set_intra_block <PIPE_S>, 4", "intra-block signal 4 is still set"),
    ("pto.sync.set <PIPE_S>, 3", "", "cross-core signal 3 is still set"),
]:
    assert name in run(mixed(cube, vector), data, findings=["flag-left-set"]).stderr

# Only the cube cores send a signal that the vector cores wait for among themselves.
report = run(
    mixed("pto.set_cross_block <PIPE_S>, 5", "pto.wait_cross_block <PIPE_S>, 5"), data, blocks=2, failure="deadlock"
).stderr
assert "cross-core signal 5" in report, report


def repeated(count, line):
    return f"%count = arith.constant {count} : index\nscf.for %round = %c0 to %count step %c1 {{\n{line}\n}}"


# A counter holds 15 signals, whichever core gets its turn first. With an answer to each, any number may pass.
for cube_set, cube_wait, vector_wait, vector_set in handshakes.values():
    for count, findings in [(15, []), (16, ["signal-overflow"])]:
        for cube, vector in [(cube_set, vector_wait), (cube_wait, vector_set)]:
            run(mixed(repeated(count, cube), repeated(count, vector)), data, findings=findings)
    run(mixed(repeated(40, f"{cube_set}\n{cube_wait}"), repeated(40, f"{vector_wait}\n{vector_set}")), data)
everyone = ["pto.set_cross_block <PIPE_S>, 0", "pto.wait_cross_block <PIPE_S>, 0"]
run(mixed(repeated(40, "\n".join(everyone)), ""), data, blocks=2)
run(mixed(repeated(16, everyone[0]), ""), data, blocks=2, findings=["signal-overflow"])
