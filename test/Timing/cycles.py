# RUN: %python %s
"""The estimate follows the published figures of the vector unit."""

from runtest import run
from timedscope import BEFORE_LOOP, Body


def per_iteration(body, carried="%carried"):
    return (body.cycles(400, carried) - body.cycles(200, carried)) / 200


# A value that goes round the loop takes its forwarding time.
for element, name, forwarding in [("f32", "vadds", 3), ("f32", "vmuls", 4), ("f32", "vexp", 13), ("f16", "vexp", 18)]:
    body = Body(element)
    assert per_iteration(body, body.op(name, "%carried")) == forwarding, (element, name)

# Eight independent instructions take what their ports allow.
for element, name, cycles in [("f32", "vadds", 4), ("f32", "vexp", 16), ("f16", "vexp", 32)]:
    body = Body(element)
    for _ in range(8):
        body.op(name, "%carried")
    assert per_iteration(body) == cycles, (element, name)

# Slow instructions that become ready at odd times still keep their units busy.
body = Body("f16")
inner = body.op("vexp", body.chain("vadds", body.load(), 3))
body.store(body.op("vexp", body.op("vadds", inner)))
assert abs(per_iteration(body) - 8) < 0.2

# A store can share its cycle with a lone load, but not with a pair.
for loads, stores, cycles in [(8, 0, 4), (0, 8, 8), (1, 1, 1), (2, 1, 2), (6, 2, 5)]:
    body = Body()
    for _ in range(loads):
        body.load()
    for _ in range(stores):
        body.store("%carried")
    assert per_iteration(body) == cycles, (loads, stores)

# A load forwards to a store after 7 cycles, and a barrier waits out the store's 9.
body = Body()
body.store(body.load())
assert body.cycles(1) == 23 + BEFORE_LOOP + 7 + 9 + 12
body.barrier()
assert per_iteration(body) == 7 + 9

# Blocks add up, however they are run, and a kernel without a scope takes none.
single = body.cycles(10)
for flags in ([], ["--threads=3"], ["--seed=5"], ["--profile"]):
    assert body.cycles(10, blocks=7, flags=flags) == 7 * single, flags
assert run("define void @empty_mix_aiv() {\n ret void\n}").stats["vector_cycles"] == 0
