# RUN: %python %s
"""--profile names what bounds a scope, and its lines add up."""

import re

from runtest import run
from timedscope import Body


def profile(body, iterations, carried="%carried"):
    kernel = body.kernel(iterations, carried)
    done = run(kernel, 0, flags=["--profile", "--no-check"])
    rows = re.findall(r"(?m)^ +(\d+) +\d+% +(\d+)  \S+\.ll:(\d+): (\w+)$", done.stdout)
    for _, _, line, mnemonic in rows:
        assert f"@llvm.hivm.{mnemonic}." in kernel.splitlines()[int(line) - 1], done.stdout
    # Each line is rounded, and the start and the drain belong to none.
    total = done.stats["vector_cycles"]
    assert abs(sum(int(row[0]) for row in rows) + 23 + 12 - total) <= len(rows) / 2, done.stdout
    assert f"about {total} cycles" in done.stdout
    return re.search(r"bound by (.*) \(", done.stdout)[1], rows


body = Body()
bound, rows = profile(body, 100, body.op("vadds", body.op("vexp", "%carried")))
assert bound == "dependent instructions"
assert (rows[0][3], rows[0][0], rows[0][1]) == ("vexp", "1300", "100"), rows

for name, expected in [("vadds", "compute ports"), ("vexp", "special function units"), ("vcmax", "port 0")]:
    body = Body()
    for _ in range(4):
        body.op(name, "%carried")
    assert profile(body, 1000)[0] == expected, name

body = Body()
body.load()
body.load()
assert profile(body, 1000)[0] == "memory ports"
assert profile(body, 1)[0] == "start and drain"

body = Body()
body.store("%carried")
assert profile(body, 1000)[0] == "store port"
body.store(body.load())
body.barrier()
assert profile(body, 100)[0] == "mem_bar"
