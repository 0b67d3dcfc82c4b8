# RUN: %python %s
"""Wrapping and full rings: with pto-sim as the host, and with this test as a host of another layout."""

import copy
import re

import numpy as np
import printring
from command import compiled
from debugkernel import kernel, on_both_cores, run_saving
from printring import Ring
from runtest import rng, run

TEXTS = ["%d.%d.%d" + "-" * dashes + "\n" for dashes in (0, 40, 9, 120, 23)]
prints = "\n".join(f'pto.print "{text[:-1]}\\n", %block, %half, %i : i64, i64, index' for text in TEXTS)
body = f"%block = pto.get_block_idx %half = pto.get_subblock_idx scf.for %i = #0 to %n step #1 {{ {prints} }}"
source = kernel(body, "%n: index")


def lines(rounds, block=0, half=0):
    return [text % (block, half, i) for i in range(rounds) for text in TEXTS]


# A ring that holds two or three records loses none, however late the host empties it.
for drain in ("record", "full"):
    for size in (576, 640, 1024):
        done = run(source, 40, flags=[f"--print-block={size}", f"--print-drain={drain}"])
        assert (done.stdout, done.stderr) == ("".join(lines(40)), ""), (drain, size, done.stderr)

# Many cores wrap at once, each in its own order. In the cube's records the sub-block is 0.
mixed = on_both_cores(body, "%n: index")
for flags in (["--seed=3"], ["--seed=4", "--print-drain=full"], ["--no-check", "--threads=3", "--print-drain=full"]):
    got = run(mixed, 4, blocks=36, flags=["--print-block=576", *flags]).stdout.splitlines(keepends=True)
    for block in range(36):
        assert [line for line in got if line.startswith(f"{block}.1.")] == lines(4, block, 1), flags
        assert sorted(line for line in got if line.startswith(f"{block}.0.")) == sorted(2 * lines(4, block)), flags

# Where nobody reads, every core gives up, keeps its first records, and counts the rest.
done, saved = run_saving("save-print-buffer", mixed, 2, blocks=3, flags=["--print-block=448"])
rings = printring.split(saved)
assert [(ring.count, ring.dropped) for ring in rings] == 9 * [(3, 7)], rings
assert "print records dropped: 63" in done.stderr, done.stderr

# It gives up after 15 waits of 300,000,000 ticks. A record larger than the ring costs no wait.
timed = r"""pto.print "%40d", #1 : index
%start = pto.get_sys_cnt
pto.print "TEXT"
%end = pto.get_sys_cnt
%ticks = arith.subi %end, %start : i64
pto.st_dev %ticks, %gm[#0] : !pto.ptr<i64, gm>, i64"""
for length, least, most in [(40, 15 * 300_000_000, 15 * 400_000_000), (200, 0, 1000)]:
    ticks, waiting = np.zeros(1, np.int64), kernel(timed.replace("TEXT", "x" * length), "%gm: !pto.ptr<i64, gm>")
    done = run(waiting, ticks, flags=["--print-block=256", "--print-drain=end"])
    assert done.stdout == "1".rjust(40) and "dropped: 1;" in done.stderr and least <= ticks[0] <= most, (done, ticks)


def append(ring, record):
    """What a core does when the reader stands still. It keeps 8 bytes free for a skip."""
    size, left = len(ring.data), len(ring.data) - ring.write
    if len(record) + 8 > left and len(record) + 8 <= size and 0 < ring.read <= ring.write:
        ring.put(printring.record(printring.SKIP, bytes(left - 8))[:8] if left >= 8 else b"")
        ring.write = 0
    end = ring.write + len(record)
    if end + 8 > size or ring.write < ring.read <= end:
        ring.dropped += 1
    else:
        ring.put(record)


# The kernel's argument stands in for the loader's buffer. Its rings start in every state, over old bytes.
BLOCKS, parameters = 36, "%n: index, %space: !pto.ptr<i8, gm>"
shown = kernel('pto.print "%p", %space : !pto.ptr<i8, gm>', parameters)
address = int(run(shown, 0, np.zeros(1, np.uint8)).stdout, 16)
ir, count = re.subn(
    r"load ptr addrspace\(1\), ptr addrspace\(1\) @g_sysPrintFifoSpace, align 8",
    f"inttoptr i64 {address} to ptr addrspace(1)",
    compiled(kernel(body, parameters)).decode(),
)
assert count == 1
for start, size in [(80, 344), (128, 168), (96, 904)]:
    rings = [Ring(bytearray(rng.bytes(size)), start=start) for _ in range(2 * BLOCKS)]
    for ring in rings[BLOCKS:]:
        ring.read, ring.write = (8 * int(rng.choice([0, size // 8 - 1, *rng.integers(0, size // 8, 4)])) for _ in "rw")
        ring.read = ring.write if rng.random() < 0.3 else ring.read
    rings[-1].magic = 0xAE87
    rings[-2].write = size
    want = copy.deepcopy(rings)
    for block, ring in enumerate(want[BLOCKS:-1]):
        for text in TEXTS:
            append(ring, printring.message(text, block, 0, 0, block=block))
    assert any(ring.dropped for ring in want) and any(a.write < b.write for a, b in zip(want, rings, strict=True))
    space = printring.join(rings, address, len(rings))
    run(ir, 1, space, blocks=BLOCKS, flags=["--print-block=0"])
    for before, got, expected in zip(rings, printring.split(space), want, strict=True):
        assert got == expected, (before, got, expected)
