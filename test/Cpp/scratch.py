# RUN: %python %s
"""On the A3 an op gets the scratch space that the library works in, and its result never lies on its source."""

import numpy as np
from command import ptoas
from hostcpp import call, cpp_of, load
from runtest import check, rng
from tilekernel import TILE, allocate, kernel, store
from tilekernel import load as tload

SUMS = "!pto.tile_buf<vec, 8x1xf32, blayout=col_major>"


def normalize(given="", addresses=None):
    """y = x / the sum of its row."""
    tiles = {"in": TILE, "sums": SUMS, "factors": SUMS, **({"tmp": TILE} if given else {})}
    text = "".join(
        f"%at{name} = arith.constant {addresses[name]} : i64\n%{name} = pto.alloc_tile addr = %at{name} : {tile}\n"
        if addresses
        else allocate(name, tile=tile)
        for name, tile in tiles.items()
    )
    return kernel(f"""{text}{tload("in")}
      pto.trowsum ins(%in{given and ", %tmp"} : {TILE}{given and ", " + TILE}) outs(%sums : {SUMS})
      pto.trecip ins(%sums : {SUMS}) outs(%factors : {SUMS})
      pto.trowexpandmul ins(%in, %factors : {TILE}, {SUMS}) outs(%in : {TILE})
      {store("in")}""")


PLACES = {"in": 0, "sums": 2048, "factors": 2080, "tmp": 4096}
for arch in ("a5", "a3"):
    sources = [(normalize(given), "level2") for given in ("", "tmp")]
    sources += [(normalize(given, PLACES), "level3") for given in ("", "tmp")]
    text = "".join(
        cpp_of(source.replace("@test", f"@test{number}"), arch, f"--pto-level={level}")
        for number, (source, level) in enumerate(sources)
    )
    library = load(text, arch)
    for number in range(len(sources)):
        x, y = rng.uniform(1, 2, (8, 64)).astype(np.float32), np.zeros((8, 64), np.float32)
        assert call(library, f"test{number}", x, y, 0) == 0
        check(y, x / x.sum(1, keepdims=True), f"{arch}, form {number}", rtol=1e-5)

# Two such tiles fit in neither UB. Only the A5 can put one on the other.
HUGE = "!pto.tile_buf<vec, 576x64xf32>"
crowded = allocate("in", "out", tile=HUGE) + tload("in", tile=HUGE, rows=576)
crowded = kernel(f"{crowded}pto.trecip ins(%in : {HUGE}) outs(%out : {HUGE}){store('out', tile=HUGE, rows=576)}", 576)
x, y = rng.uniform(1, 2, (576, 64)).astype(np.float32), np.zeros((576, 64), np.float32)
assert call(load(cpp_of(crowded)), "test", x, y, 0) == 0
check(y, 1 / x)
refusal = ptoas("--pto-backend=emitc", "--pto-arch=a3", source=crowded)
assert refusal.returncode == 1 and b"UB" in refusal.stderr, refusal.stderr
