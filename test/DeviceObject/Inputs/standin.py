"""Stands in for CANN's bisheng and ld.lld: records its arguments and its input, and writes what the next step reads.

The device compiler reads its IR with llvm-as-15, and writes an ELF file that has a launch sequence for each SIMT call.
"""

import json
import os
import re
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

NOP = 0x41400000
CALLEE_WORDS = 50


def launch(distance, size):
    """The words that launch the function `distance` words from the first of them, through registers 3 and 7."""
    low, middle, high = (distance >> shift & 0xFFFF for shift in (0, 16, 32))
    instruction = 0x15E0001C15200400 | 7 << 16 | size << 37
    return [
        0x02000880 | 3 << 17,
        0x07000000 | 7 << 17 | low,
        0x07410000 | 7 << 17 | middle if middle else NOP,
        0x07810000 | 7 << 17 | high if high else NOP,
        0x02C00202 | 7 << 17,
        1 | 7 << 17 | 7 << 12 | 3 << 7,
        instruction & 0xFFFFFFFF,
        instruction >> 32,
    ]


def lay_out(ir, fault):
    """Returns the code's words, and each symbol's first word and length. SIMT function n has (n + 1) * 50 words."""
    bodies = re.findall(r"(?ms)^define ([^@]*)@([\w.]+)\((.*?)^}", ir)
    callees = [name for head, name, _ in bodies if "simt_entry" in head]
    has_assembly = {name: " asm " in body for _, name, body in bodies}
    symbols, words = {}, []
    for head, name, body in bodies:
        calls = re.findall(r"call simt_entry void @([\w.]+)", body)
        length = (callees.index(name) + 1) * CALLEE_WORDS if name in callees else 1 + 16 * len(calls)
        symbols[name] = (len(words), length, "_simt_entry" * ("simt_entry" in head), calls)
        words += [NOP] * length
    for start, _, _, calls in symbols.values():
        # Each call appears twice, as it would after unrolling.
        for number, callee in enumerate(calls * 2 * (fault != "no-launch")):
            at, (target, length, _, _) = start + 8 * number, symbols[callee]
            size = {"too-long": length + 1, "always-unknown": 0xFFFF}.get(
                fault, 0xFFFF if has_assembly[callee] else length - 1
            )
            words[at : at + 8] = launch(target - at + (fault == "wrong-target"), size)
    return words, {name + suffix: (start, length) for name, (start, length, suffix, _) in symbols.items()}


def write_elf(words, symbols):
    names, table = b"\0", bytes(24)
    for name, (start, length) in symbols.items():
        table += struct.pack("<IBBHQQ", len(names), 0x12, 0, 1, 4 * start, 4 * length)
        names += name.encode() + b"\0"
    contents, headers = b"", bytes(64)
    for kind, flags, link, entry, data in [
        (1, 6, 0, 0, struct.pack(f"<{len(words)}I", *words)),
        (2, 0, 3, 24, table),
        (3, 0, 0, 0, names),
    ]:
        headers += struct.pack("<IIQQQQIIQQ", 0, kind, flags, 0, 64 + len(contents), len(data), link, 0, 8, entry)
        contents += data + bytes(-len(data) % 8)
    header = struct.pack(
        "<16sHHIQQQIHHHHHH", b"\x7fELF\2\1\1", 1, 0x1029, 1, 0, 0, 64 + len(contents), 0, 64, 0, 0, 64, 4, 0
    )
    return header + contents + headers


def main():
    arguments, fault = sys.argv[1:], os.environ.get("STANDIN_FAULT", "")
    tool = "host" if "-cc1" in arguments else "link" if "aicorelinux" in arguments else "device"
    text = sys.stdin.read() if tool == "device" else Path(arguments[-1]).read_text() if tool == "host" else ""
    with open(os.environ["STANDIN_LOG"], "a") as log:
        print(json.dumps({"tool": tool, "program": sys.argv[0], "arguments": arguments, "input": text}), file=log)
    output = Path(arguments[arguments.index("-o") + 1])
    Path(os.environ["TMPDIR"], f"{tool}-litter").touch()
    if fault == f"fail-{tool}":
        output.write_bytes(b"half")
        sys.exit(f"stand-in: the {tool} step refuses")
    if fault.startswith("SIG"):
        # Only ptoas gets the signal, so this ends early only if ptoas passes it on.
        output.with_suffix(".partial").write_bytes(b"half")
        os.kill(os.getppid(), signal.Signals[fault])
        time.sleep(300)
    elif fault == "not-elf":
        output.write_bytes(bytes(100))
    elif tool == "device" and fault != "silent":
        stock = re.sub(r"\b(float8e4m3|float8e5m2|hifloat8|float4e1m2x2|float4e2m1x2)\b", "i8", text).replace(
            " simt_entry ", " cc 1000 "
        )
        subprocess.run(["llvm-as-15", "--opaque-pointers", "--disable-output"], input=stock, text=True, check=True)
        output.write_bytes(write_elf(*lay_out(text, fault)))
    elif tool == "link":
        output.write_bytes(b"".join(Path(path).read_bytes() for path in arguments[4 : arguments.index("-o")]))
    elif tool == "host":
        output.write_bytes(b"fat" + Path(arguments[arguments.index("-fcce-include-aibinary") + 1]).read_bytes())


main()
