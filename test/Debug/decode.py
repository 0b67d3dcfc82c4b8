# RUN: %python %s
"""pto-sim --decode reads buffers that Python wrote, and names the core and the field of each corruption."""

import re
import struct
import subprocess
import tempfile

import numpy as np
import printring
from debugkernel import kernel, on_both_cores, run_saving
from printring import Ring

ADDRESS = 0x1240_0000_0000


def decode(buffer, *flags):
    with tempfile.NamedTemporaryFile() as file:
        file.write(bytes(buffer))
        file.flush()
        return subprocess.run(["pto-sim", "--decode", file.name, *flags], capture_output=True, text=True, timeout=60)


def ring_of(*records, size=512):
    ring = Ring(bytearray(b"\xee" * size))
    for record in records:
        ring.put(record)
    return ring


# One mixed block. The last core's records are at 0, 64 and 168 in its ring.
rings = [
    ring_of(printring.message("cube %d\n", -3), printring.message("no %g", 0.5, type=printring.ASSERT)),
    ring_of(
        printring.tensor(bytes([0, 1, 1]), 12, id=1, position=2, address=64),
        printring.tensor(bytes([0x21, 0xF7]), 40, id=2, position=3),
        printring.tensor(bytes([0x21, 0xF7]), 41, id=3, position=4),
        printring.tensor(bytes([0x08, 0x88]), 34, id=4, position=5),
    ),
    ring_of(
        printring.message("%d and %x\n", 1, 255),
        printring.tensor(np.arange(2, dtype=np.float32).tobytes(), 0, id=9, position=1, address=256),
        printring.timestamp(4, cycle=900, entry=100),
    ),
]
good, others = (
    printring.join(rings, ADDRESS, 1),
    """cube -3
block 0, cube core: no 0.5
block 0, vector core 0: dump 1: 3 x u8 at L1 address 0x40
  [0] 0 1 1
block 0, vector core 0: dump 2: 4 x f4e2m1 at L0A address 0x0
  [0] 0.5 1 6 -6
block 0, vector core 0: dump 3: 4 x f4e1m2 at L0B address 0x0
  [0] 0.25 0.5 1.75 -1.75
block 0, vector core 0: dump 4: 2 x hif8 at L0C address 0x0
  [0] 1 -1
""",
)
last = """1 and ff
block 0, vector core 1: dump 9: 2 x f32 at UB address 0x100
  [0] 0 1
block 0, vector core 1: timestamp 4: 900 ticks, 800 since entry
"""
for flags in ([], [f"--decode-address={ADDRESS}"]):
    done = decode(good, *flags)
    assert (done.returncode, done.stdout, done.stderr) == (0, others + last, ""), done

# The reader follows a skip, or wraps by itself where a writer leaves 8 bytes or fewer without one.
for left in (0, 8, 16, 32):
    ring = ring_of(printring.message("second\n"))
    end, ring.read = ring.write, 512 - left - 40
    ring.write = ring.read
    ring.put(printring.message("first\n"))
    if left > 8:
        ring.put(printring.record(printring.SKIP, bytes(left - 8)))
    ring.write = end
    assert decode(printring.join([ring], ADDRESS, 1)).stdout == "first\nsecond\n", left

# A corrupt ring does not hide the other cores' records.
BLOCK, RING, INFO = 2 * 616, 2 * 616 + 80, 3 * 616 - 24
for at, code, values, field in [
    (BLOCK, "I", [0, 617], "block length"),
    (BLOCK + 12, "I", [513, 2**32 - 1], "ringBufLen"),
    (BLOCK + 16, "H", [0], "magic"),
    (BLOCK + 24, "Q", [0, ADDRESS + 80, ADDRESS + BLOCK + 72, 2**64 - 1], "ringBufAddr"),
    (BLOCK + 56, "I", [8], "type of the read info"),
    (BLOCK + 60, "I", [24], "len of the read info"),
    (BLOCK + 64, "Q", [520, 2**63], "bufOffset of the read info"),
    (INFO, "I", [9], "type of the write info"),
    (INFO + 4, "I", [0], "len of the write info"),
    (INFO + 8, "Q", [4, 520, 2**64 - 8], "bufOffset of the write info"),
    (RING, "I", [0, 8], "type of the record at 0"),
    (RING + 4, "I", [0, 36, 512, 2**32 - 8], "len of the record at 0"),
    (RING + 16, "Q", [0, 12, 16, 48, 2**64 - 16], "fmtOffset of the record at 0"),
    (RING + 64 + 12, "I", [5, 256], "dataType of the record at 64"),
    (RING + 64 + 24, "H", [6], "position of the record at 64"),
    (RING + 64 + 68, "I", [7, 36, 2**32 - 4], "data bytes of the record at 64"),
    (RING + 168 + 4, "I", [32], "len of the record at 168"),
]:
    for value in values:
        corrupt = bytearray(good)
        struct.pack_into("<" + code, corrupt, at, value)
        done = decode(corrupt)
        assert done.returncode == 1 and done.stdout.startswith(others), (field, done)
        assert f": error: block 0, vector core 1: {field} is {value}, but " in done.stderr, (field, value, done.stderr)

# Nor does a corrupt first head, though the others are found by its length and its address.
second = others.split("\n", 2)[2]
for intact, shown in [(good, second + last), (printring.join(rings[:2], ADDRESS, 1), second)]:
    for at, code, values, field in [
        (0, "I", [0, 77, 308, len(intact)], "block length"),
        (12, "I", [0, 504, 2**32 - 1], "ringBufLen|type of the write info"),
        (16, "H", [0, 0xAE87], "magic"),
        (24, "Q", [0, ADDRESS + 72, ADDRESS + 616 + 80], "ringBufAddr"),
        (0, "56s", [bytes(56), 56 * b"\xff"], "magic"),
    ]:
        for value in values:
            corrupt = bytearray(intact)
            struct.pack_into("<" + code, corrupt, at, value)
            done = decode(corrupt)
            assert (done.returncode, done.stdout) == (1, shown), (field, value, done)
            assert re.fullmatch(rf"\S+ error: block 0, cube core: ({field}) is .*\n", done.stderr), (value, done.stderr)

for buffer, field in [(b"", "block length"), (good[:-1], "block length"), (bytes(1024), "magic")]:
    done = decode(buffer)
    assert done.returncode == 1 and f"slot 0: {field} is" in done.stderr, done

# A format is never handed to the host's printf.
for text in ("%n", "%s", "%99999999d", "%*d", "%"):
    done = decode(printring.join([ring_of(printring.message(text, 1))], ADDRESS, 1))
    assert (done.returncode, done.stdout) == (1, "") and "in the format there" in done.stderr, done

# What a run saves decodes to what the run showed.
done, saved = run_saving("save-print-buffer", on_both_cores('pto.print "%d\\n", #5 : index pto.timestamp'), blocks=2)
assert decode(saved).stdout == done.stdout != ""
source, flags = kernel("pto.pmu {} pto.pmu {}"), ["--pmu-records=2"]
saved = bytearray(run_saving("save-pmu-buffer", source, flags=flags)[1])
assert decode(saved).stdout.encode() == run_saving("pmu", source, flags=flags)[1]
saved[-64 + 12] = 7
done = decode(saved)
assert done.returncode == 1 and "block 0, vector core 0: core type of record 1 is 7" in done.stderr, done

# A corrupt PMU block costs only its own rows.
saved = bytearray(run_saving("save-pmu-buffer", on_both_cores("pto.pmu {}"), flags=flags)[1])
header, _, *rows = decode(saved).stdout.splitlines()
saved[:20] = bytes(20)
done = decode(saved)
assert (done.returncode, done.stdout.splitlines()) == (1, [header, *rows]) and len(rows) == 2, done
assert "block 0, cube core: magic is 0, but should be 19792" in done.stderr, done.stderr

done = decode(good, "--pmu=-")
assert (done.returncode, done.stdout) == (1, "") and "--pmu needs a PMU buffer" in done.stderr, done
