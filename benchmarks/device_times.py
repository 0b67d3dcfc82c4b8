"""The estimate of whole kernels against the times that the vendor measured on a device, for MXFP8 and MXFP4 products.

The sizes, tilings and times are those of pto-isa's matmul_mxfp8_performance and matmul_mxfp4_performance (3186c381).
The kernel here has the same tiling and buffering. It multiplies zeros, since no time depends on the data.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

BLOCKS_DOWN, BLOCKS_ACROSS = 4, 8
BLOCKS = BLOCKS_DOWN * BLOCKS_ACROSS
# What turns cycles into the time that a host sees. Both are fitted on the MXFP8 table.
CYCLES_PER_MICROSECOND, START_MICROSECONDS = 1650, 14
PIPES = ("M", "MTE1", "MTE2", "FIX")


@dataclass(frozen=True)
class Tiling:
    element: str
    elements_per_byte: int
    # The shape of one mad.
    m: int
    k: int
    n: int
    # How many of those steps along k one copy to L1 brings, of operands and of scales.
    operand_steps: int
    scale_steps: int


MXFP8 = Tiling("f8E5M2", 1, 128, 128, 256, 4, 32)
MXFP4 = Tiling("!pto.f4E2M1x2", 2, 256, 256, 256, 2, 8)

# m, k and n; microseconds; the percentage of that time for which each of PIPES was busy.
TABLES = {
    "MXFP8": (
        MXFP8,
        [
            ((2048, 2048, 2048), 38.3, (58, 35, 85, 7)),
            ((4096, 4096, 4096), 187.9, (88, 54, 96, 5)),
            ((6144, 6144, 6144), 602.0, (92, 57, 98, 4)),
            ((8192, 8192, 8192), 1474.9, (90, 56, 100, 3)),
        ],
    ),
    "MXFP4": (
        MXFP4,
        [
            ((2048, 2048, 2048), 42.5, (45, 47, 22, 26)),
            ((2048, 4096, 4096), 100.3, (77, 77, 39, 8)),
            ((4096, 1024, 8192), 122.6, (65, 58, 29, 26)),
            ((1024, 12288, 4096), 137.7, (85, 87, 43, 3)),
            ((2048, 8192, 8192), 348.9, (91, 88, 46, 5)),
            ((2040, 8192, 8100), 377.3, (83, 83, 42, 12)),
        ],
    ),
}


class Writer:
    """Lines of a kernel, in which an int stands for an i64 constant."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.constants: set[int] = set()

    def name(self, value: int | str) -> str:
        if isinstance(value, str):
            return value
        self.constants.add(value)
        return f"%c{value}"

    def add(self, text: str, *values: int | str) -> None:
        self.lines.append(text.format(*map(self.name, values)) if values else text)

    def define(self, text: str, *values: int | str) -> str:
        result = f"%v{len(self.lines)}"
        self.add(f"{result} = {text}", *values)
        return result

    def arith(self, op: str, left: int | str, right: int | str) -> str:
        return self.define(f"arith.{op} {{}}, {{}} : i64", left, right)

    def linear(self, base: int | str, count: str, stride: int) -> str:
        return self.arith("addi", base, self.arith("muli", count, stride))

    def pointer(self, address: int | str, kind: str) -> str:
        return self.define(f"pto.castptr {{}} : i64 -> !pto.ptr<{kind}>", address)

    def advance(self, pointer: str, offset: str, element: str) -> str:
        index = self.define("arith.index_cast {} : i64 to index", offset)
        return self.define(f"pto.addptr {pointer}, {index} : !pto.ptr<{element}, gm> -> !pto.ptr<{element}, gm>")

    def flag(self, verb: str, source: str, target: str, event: int | str = 0) -> None:
        index = self.define("arith.index_cast {} : i64 to index", event)
        self.add(f'pto.{verb}_flag_dyn["PIPE_{source}", "PIPE_{target}", {index}]')

    def open_if(self, comparison: str, left: str, right: int) -> None:
        self.add(f"scf.if {self.define(f'arith.cmpi {comparison}, {{}}, {{}} : i64', left, right)} {{")

    def open_for(self, counter: str, end: int) -> None:
        self.add(f"scf.for {counter} = {{}} to {{}} step {{}} : i64 {{{{", 0, end, 1)


def write_step(out: Writer, tiling: Tiling, k: int, corners: tuple[str, str], serial: str) -> None:
    """Step `%step` along k of one tile of the result. `serial` counts the block's steps, and so picks the buffers."""
    element, step_bytes, scale_bytes = tiling.element, tiling.k // tiling.elements_per_byte, tiling.k // 32
    scale_steps = min(tiling.scale_steps, k // tiling.k)
    l1_slot = out.arith("andi", out.arith("divui", serial, tiling.operand_steps), 1)
    l0_slot, phase = out.arith("andi", serial, 1), out.arith("remui", "%step", tiling.operand_steps)
    sides = list(enumerate(zip("ab", (tiling.m, tiling.n), corners, strict=True)))

    def copy(source: str, corner: str, rows: int, width: int, steps: int, address: str) -> None:
        pitch = k // tiling.k * width
        start = out.advance(source, out.linear(out.arith("muli", corner, pitch), "%step", width), "i8")
        out.add(
            "pto.mte_gm_l1_frac {}, {}, nd2nz, shape({}, {}), src_layout({}), dst_group({}, {}, {}, {}), "
            "ctrl({}, %false) : !pto.ptr<i8, gm>, !pto.ptr<i8, l1>, nd2nz, shape i64, i64, src_layout(i64), "
            "dst_group i64, i64, i64, i64, ctrl i64, i1",
            *(start, out.pointer(address, "i8, l1"), rows, width * steps, pitch, 1, 1, rows, 0, 0),
        )

    # L1 has the panels of A, then those of B, and then the scales.
    panels = [
        out.linear(side * 0x20000, l1_slot, rows * step_bytes * tiling.operand_steps) for side, (_, rows, _) in sides
    ]
    scales = [out.linear(0x60000 + side * 0x10000, l1_slot, 0x8000) for side in (0, 1)]
    out.open_if("eq", phase, 0)
    out.flag("wait", "MTE1", "MTE2", l1_slot)
    for side, (name, rows, corner) in sides:
        copy(f"%{name}", corner, rows, step_bytes, tiling.operand_steps, panels[side])
        out.open_if("eq", out.arith("remui", "%step", scale_steps), 0)
        copy(f"%{name}_scales", corner, rows, scale_bytes, scale_steps, scales[side])
        out.add("}")
        out.flag("set", "MTE2", "MTE1", side)
    out.add("}")

    out.flag("wait", "M", "MTE1", l0_slot)
    operands = []
    for side, (name, rows, _) in sides:
        out.open_if("eq", phase, 0)
        out.flag("wait", "MTE2", "MTE1", side)
        out.add("}")
        operands.append(out.pointer(out.arith("muli", l0_slot, 0x8000), f"{element}, l0{name}"))
        extents = (rows, tiling.k) if name == "a" else (tiling.k, rows)
        for suffix, kind, address in [
            ("", element, out.linear(panels[side], phase, rows * step_bytes)),
            ("_mx", "!pto.f8E8M0", scales[side]),
        ]:
            out.add(
                f"pto.mte_l1_l0{name}{suffix} {{}}, {{}}, {{}}, {{}}, {{}}, {{}} : !pto.ptr<{kind}, l1>, "
                f"!pto.ptr<{element}, l0{name}>, i64, i64, i64, i64",
                *(out.pointer(address, f"{kind}, l1"), operands[side], *extents, 0, 0),
            )
    out.open_if("eq", phase, tiling.operand_steps - 1)
    out.flag("set", "MTE1", "MTE2", l1_slot)
    out.add("}")
    out.flag("set", "MTE1", "M", l0_slot)
    out.flag("wait", "MTE1", "M", l0_slot)
    out.add(
        f"pto.mad_mx_acc {{}}, {{}}, %result, {{}}, {{}}, {{}} : !pto.ptr<{element}, l0a>, !pto.ptr<{element}, l0b>, "
        "!pto.ptr<f32, l0c>, i64, i64, i64",
        *operands,
        *(tiling.m, tiling.n, tiling.k),
    )
    out.flag("set", "M", "MTE1", l0_slot)


def tile_counts(tiling: Tiling, m: int, n: int) -> tuple[int, int]:
    """Down and across, for one block. A tile at the edge counts as a whole one."""
    return -(-m // (BLOCKS_DOWN * tiling.m)), -(-n // (BLOCKS_ACROSS * tiling.n))


def kernel(tiling: Tiling, m: int, k: int, n: int, working_blocks: int) -> str:
    out, (down, across), steps = Writer(), tile_counts(tiling, m, n), k // tiling.k
    free = [(source, target, slot) for source, target in [("MTE1", "MTE2"), ("M", "MTE1")] for slot in (0, 1)]
    out.add("%false = arith.constant false\n%block = pto.get_block_idx")
    out.add("%result = pto.castptr {} : i64 -> !pto.ptr<f32, l0c>", 0)
    out.open_if("ult", "%block", working_blocks)
    for flag in free:
        out.flag("set", *flag)
    out.open_for("%tile", down * across)
    row = out.linear(out.arith("divui", "%tile", across), out.arith("remui", "%block", BLOCKS_DOWN), down)
    column = out.linear(out.arith("remui", "%tile", across), out.arith("divui", "%block", BLOCKS_DOWN), across)
    top, left = out.arith("muli", row, tiling.m), out.arith("muli", column, tiling.n)
    out.open_for("%step", steps)
    write_step(out, tiling, k, (top, left), out.linear("%step", "%tile", steps))
    out.add("}")
    out.flag("set", "M", "FIX")
    out.flag("wait", "M", "FIX")
    out.add(
        "pto.mte_l0c_gm %result, {}, {}, {}, {}, {}, {}, {}, nz2nd "
        ": !pto.ptr<f32, l0c>, !pto.ptr<bf16, gm>, i64, i64, i64, i64, i64, i64",
        *(out.advance("%c", out.linear(left, top, n), "bf16"), tiling.m, tiling.n, tiling.m, n, 0, 0),
    )
    out.flag("set", "FIX", "M")
    out.flag("wait", "FIX", "M")
    out.add("}")
    for flag in free:
        out.flag("wait", *flag)
    inputs = ", ".join(f"%{name}: !pto.ptr<i8, gm>" for name in ("a", "b", "a_scales", "b_scales"))
    return "\n".join(
        [
            "module attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {",
            f"func.func @product({inputs}, %c: !pto.ptr<bf16, gm>) attributes {{pto.kernel}} {{",
            *(f"%c{value} = arith.constant {value} : i64" for value in sorted(out.constants)),
            *out.lines,
            "}\nreturn\n}\n}",
        ]
    )


def estimate(tiling: Tiling, shape: tuple[int, int, int], working_blocks: int) -> tuple[float, list[float]]:
    """Microseconds, and the percentage of them for which each of PIPES is busy."""
    m, k, n = shape
    down, across = tile_counts(tiling, m, n)
    rows, columns = BLOCKS_DOWN * down * tiling.m, BLOCKS_ACROSS * across * tiling.n
    sizes = [rows * k, columns * k, rows * k // 16, columns * k // 16, 2 * (rows + 1) * columns]
    with tempfile.TemporaryDirectory() as folder:
        source, stats = Path(folder, "product.pto"), Path(folder, "stats.json")
        source.write_text(kernel(tiling, m, k, n, working_blocks))
        flags = [flag for at, size in enumerate(sizes) for flag in (f"--buffer=b{at}=zeros:{size}", f"--arg=b{at}")]
        subprocess.run(["pto-sim", source, "--no-check", f"--blocks={BLOCKS}", f"--stats={stats}", *flags], check=True)
        cycles = json.loads(stats.read_text())
    time = START_MICROSECONDS + cycles["kernel_cycles"] / CYCLES_PER_MICROSECOND
    return time, [100 * cycles["pipe_cycles"][pipe] / CYCLES_PER_MICROSECOND / time for pipe in PIPES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--all-blocks",
        action="store_true",
        help="multiply in all 32 blocks, which takes minutes. Otherwise all are launched, and so take their share of "
        "GM's bandwidth, but only the first works",
    )
    working_blocks = BLOCKS if parser.parse_args().all_blocks else 1
    print(f"| Type | m x k x n | Device, us | Estimate | Error | % busy on the device: {', '.join(PIPES)} | Estimate |")
    print("|---|---|--:|--:|--:|---|---|")
    for name, (tiling, rows) in TABLES.items():
        errors = []
        for shape, measured, measured_shares in rows:
            time, shares = estimate(tiling, shape, working_blocks)
            errors.append(time / measured - 1)
            print(
                f"| {name} | {' x '.join(map(str, shape))} | {measured:,.1f} | {time:,.1f} | {errors[-1]:+.1%} "
                f"| {', '.join(map(str, measured_shares))} | {', '.join(f'{share:.0f}' for share in shares)} |"
            )
        print(f"| {name} | Mean | | | {statistics.fmean(map(abs, errors)):.1%} | | |")


if __name__ == "__main__":
    main()
