# RUN: %python %s
"""Large tile programs compile on both back ends under a cap on memory and time, and those past a limit are refused."""

from command import compiled, refused
from tilekernel import TILE, add, allocate, kernel, load, store

ONE = allocate("a") + load("a")
SMALL = "!pto.tile_buf<vec, 1x64xf32>"


def nested(opening, depth):
    return (
        ONE + "".join(opening.format(level) + add("a", "a", "a") + store("a") for level in range(depth)) + "}" * depth
    )


def live_at_once(count):
    tiles = [f"t{number}" for number in range(count)]
    fills = "".join(load(tile, tile=SMALL, rows=1) for tile in tiles)
    return allocate(*tiles, tile=SMALL) + fills + "".join(store(tile, tile=SMALL, rows=1) for tile in tiles)


def view_of_rank(rank):
    ones, view = ", ".join(["%c1"] * (rank - 2)), f"!pto.tensor_view<{'1x' * (rank - 2)}8x64xf32>"
    made = f"%v = pto.make_tensor_view %x, shape = [{ones}, %c8, %c64], strides = [{ones}, %c64, %c1] : {view}"
    return f"{allocate('a')}{made}\npto.tload ins(%v : {view}) outs(%a : {TILE}){store('a')}"


def slots(count):
    return f"%slots = pto.alloc_multi_tile : !pto.multi_tile_buf<{TILE}, count={count}>"


LARGE = {
    "20,000 ops": "".join(
        allocate(f"t{n}") + load(f"t{n}") + add(*[f"t{n}"] * 3) + store(f"t{n}") for n in range(5000)
    ),
    "900 live tiles": live_at_once(900),
    "200 nested loops": nested("scf.for %i{} = %c0 to %n step %c1 {{", 200),
    "200 nested branches": "%p = arith.cmpi ne, %n, %c0 : index\n" + nested("scf.if %p {{", 200),
    "2,000 loops": ONE + f"scf.for %i = %c0 to %n step %c1 {{ {add('a', 'a', 'a')}{store('a')} }}\n" * 2000,
    "a view of 64 dimensions": view_of_rank(64),
    "16 slots": slots(16),
}
for name, body in LARGE.items():
    assert b"define" in compiled(kernel(body)), name
    assert b"AICORE" in compiled(kernel(body), "--pto-backend=emitc"), name

HUGE = "!pto.tile_buf<vec, 16777216x16777216xf32>"
refused(kernel(live_at_once(5000)), "the tiles do not fit in UB")
refused(kernel(allocate("a", tile=HUGE) + add("a", "a", "a", HUGE)), "do not fit in UB")
refused(kernel(allocate("a", tile=HUGE.replace("216x", "217x"))), "from 1 to 16777216")
refused(kernel(slots(17)), "2 to 16 slots")
