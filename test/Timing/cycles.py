# RUN: %python %s
"""The estimate follows the published figures of the vector unit, and is near the vendor model's counts."""

from runtest import run
from timedscope import Body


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

for loads, stores, cycles in [(8, 0, 4), (0, 8, 8), (6, 2, 4)]:
    body = Body()
    for _ in range(loads):
        body.load()
    for _ in range(stores):
        body.store("%carried")
    assert per_iteration(body) == cycles, (loads, stores)

# A load forwards to a store after 7 cycles, and a barrier waits out the store's 9.
body = Body()
body.store(body.load())
assert body.cycles(1) == 23 + 7 + 9 + 12
body.barrier()
assert per_iteration(body) == 7 + 9

# Blocks add up, however they are run, and a kernel without a scope takes none.
single = body.cycles(10)
for flags in ([], ["--no-check", "--threads=3"], ["--seed=5"], ["--profile"]):
    assert body.cycles(10, blocks=7, flags=flags) == 7 * single, flags
assert run("define void @empty_mix_aiv() {\n ret void\n}").stats["vector_cycles"] == 0


def long_chain(name):
    body = Body()
    body.store(body.chain(name, body.load(), 512))
    return body


def gated(with_product):
    body = Body()
    x, y = body.load(), body.load() if with_product else None
    denominator = body.op("vadds", body.op("vexp", body.op("vmuls", x)))
    result = body.op("vmul", x, body.op("vdiv", body.op("vadds", body.op("vmuls", x)), denominator))
    body.store(body.op("vmul", result, y) if with_product else result)
    return body


# Counts of the vendor's cycle-accurate model, as published by VfSimulator.
for body, iterations, reference in [
    (long_chain("vadds"), 16, 21823),
    (long_chain("vexp"), 16, 95492),
    (gated(False), 16, 160),
    (gated(False), 64, 386),
    (gated(True), 16, 180),
    (gated(True), 96, 678),
]:
    estimate = body.cycles(iterations)
    assert abs(estimate / reference - 1) < 0.08, (estimate, reference)
