"""AscendC's print buffer, written from its description. It shares nothing with include/pto/Debug."""

import struct
from dataclasses import dataclass

import numpy as np

PRINT, TENSOR, ASSERT, TIMESTAMP, WRITE_INFO, READ_INFO, SKIP = 1, 2, 4, 6, 8, 9, 10
DATA_TYPES = {"f32": 0, "f16": 1, "si8": 2, "si32": 3, "ui8": 4, "si16": 6, "ui16": 7, "ui32": 8, "si64": 9}
DATA_TYPES |= {"ui64": 10, "bf16": 27, "f8E5M2": 35, "f8E4M3FN": 36}


def record(type, body):
    return struct.pack("<II", type, len(body)) + body


def message(text, *values, block=0, type=PRINT):
    slots = b"".join(struct.pack("<f4x" if isinstance(value, float) else "<q", value) for value in values)
    body = struct.pack("<I4xQ", block, 8 * (len(values) + 1)) + slots + text.encode() + b"\0"
    return record(type, body + bytes(-len(body) % 8 + 8))


def tensor(data, data_type, id, position, address=0, block=0):
    header = struct.pack("<III4xHHI36xI", address, data_type, id, position, block, 0, len(data))
    return record(TENSOR, header + data + bytes(-len(data) % 32))


def timestamp(id, cycle, entry, block=0):
    return record(TIMESTAMP, struct.pack("<IH2xQQQ8x", id, block, cycle, 0, entry))


@dataclass
class Ring:
    """One core's block. `start` is where the ring lies in it."""

    data: bytearray
    read: int = 0
    write: int = 0
    count: int = 0
    start: int = 80
    magic: int = 0xAE86
    dropped: int = 0

    def block(self, address, core, blocks):
        size = self.start + len(self.data) + 24
        head = struct.pack("<IIIIH6xQ", size, core, blocks, len(self.data), self.magic, address + self.start)
        head = head.ljust(52, b"\0") + struct.pack("<IIIQ", self.dropped, READ_INFO, 16, self.read)
        return head.ljust(self.start, b"\0") + self.data + struct.pack("<IIQQ", WRITE_INFO, 16, self.write, self.count)

    def put(self, data):
        self.data[self.write : self.write + len(data)] = data
        self.write += len(data)
        self.count += 1

    def unread(self):
        records, at = [], self.read
        while at != self.write:
            type, length = struct.unpack_from("<II", self.data, at)
            assert at + 8 + length <= len(self.data)
            if type != SKIP:
                records.append(bytes(self.data[at : at + 8 + length]))
            at += 8 + length
            at = 0 if len(self.data) - at < 8 else at
        return records


def join(rings, address, blocks):
    buffer = b""
    for core, ring in enumerate(rings):
        buffer += ring.block(address + len(buffer), core, blocks)
    return np.frombuffer(buffer, np.uint8).copy()


def split(buffer):
    """The rings of a buffer whose blocks end with their write info."""
    buffer, rings = bytes(buffer), []
    size, first_bytes, first_address = struct.unpack_from("<I8xI8xQ", buffer)
    base = first_address + first_bytes + 24 - size
    for core, at in enumerate(range(0, len(buffer), size)):
        length, id, _, ring_bytes, magic, address, dropped = struct.unpack_from("<IIIIH6xQ20xI", buffer, at)
        start = size - 24 - ring_bytes
        *read_head, read = struct.unpack_from("<IIQ", buffer, at + 56)
        *write_head, write, count = struct.unpack_from("<IIQQ", buffer, at + size - 24)
        assert (length, id, address) == (size, core, base + at + start)
        assert (read_head, write_head) == ([READ_INFO, 16], [WRITE_INFO, 16])
        rings.append(Ring(bytearray(buffer[at + start :][:ring_bytes]), read, write, count, start, magic, dropped))
    return rings
