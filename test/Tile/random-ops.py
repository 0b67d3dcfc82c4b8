# RUN: %python %s %S/../../docs/reference/ops.md
"""Random programs of every tile op that computes store the same bits as their ops do when run strictly one by one.

test/TileOps checks each op by itself against NumPy. This checks the flags, barriers and fusion between them.
It takes the op reference, and then [COUNT [FIRST-SEED]].
"""

import re
import sys
from pathlib import Path

import numpy as np
from runtest import run
from tilebench import TYPES

# A letter for each kind of tile: its element, rows and columns. Those with one column are DN.
KINDS = {
    "F": ("f32", 8, 64), "C": ("f32", 8, 1), "R": ("f32", 1, 64), "T": ("f32", 64, 8), "W": ("f32", 8, 128),
    "L": ("f32", 1, 256), "I": ("i32", 8, 64), "J": ("i32", 8, 1), "K": ("i32", 1, 64), "U": ("ui32", 8, 64),
    "H": ("f16", 8, 64), "S": ("ui16", 8, 64), "B": ("i8", 8, 64), "M": ("ui8", 8, 32), "N": ("ui32", 8, 256),
    "Q": ("f8E4M3FN", 8, 64), "E": ("ui8", 1, 32), "G": ("f32", 1, 16), "A": ("ui8", 32, 1),
    # No op writes these, so they keep values that are good as counts, indices and offsets.
    "X": ("i32", 8, 64), "Y": ("i32", 1, 8), "Z": ("ui32", 8, 8),
}  # fmt: skip
SMALL = {"X": (32, 1), "Y": (8, 1), "Z": (64, 32)}
OTHER_OPERANDS = {"f": "f32", "i": "i32", "n": "index", "v": "!pto.tensor_view<8x64xf32>"}
COPIES, SLOTS, SLOT_BYTES = 3, 4, 8192

# The ops, and their sources and results. In these, a result may lie on a source.
IN_PLACE = {
    "tabs tneg trelu trecip texp tlog tsqrt trsqrt tmov": "F>F",
    "tadd tsub tmul tdiv tmax tmin trem tfmod tpow taddrelu tprelu tpartadd tpartmul tpartmax tpartmin": "FF>F",
    "tadds tsubs tmuls tdivs tmaxs tmins trems tfmods tpows tlrelu taxpy": "Ff>F",
    "taddc tsubc": "FFF>F", "taddsc tsubsc": "FfF>F", "tadd tmul tand tor txor": "II>I", "tnot": "I>I",
    "tands tors txors tshls tshrs": "Ii>I", "tshl tshr": "IX>I", "tadd tmax": "CC>C", "texpands": "f>F",
    "trowsum trowprod trowmax trowmin": "F>C", "trowargmax trowargmin": "F>J", "trowexpand": "C>F",
    "tcolsum tcolprod tcolmax tcolmin": "F>R", "tcolargmax tcolargmin": "F>K", "tcolexpand": "R>F",
    " ".join(f"trowexpand{op}" for op in ("add", "sub", "mul", "div", "max", "min", "expdif")): "FC>F",
    " ".join(f"tcolexpand{op}" for op in ("add", "sub", "mul", "div", "max", "min", "expdif")): "FR>F",
    "tcmp": "FF>M", "tcmps": "Ff>M", "tsel": "MFF>F", "tsels": "MFf>F", "tcvt": "F>H H>F F>I I>F H>B U>F Q>F N>N",
    "tdequant": "BCC>F", "tquant": "FC>B", "tci": "i>K", "ttri": "i>F", "trandom": "iiiiii>U", "tsetval": "nf>F",
}  # fmt: skip
APART = {
    "tpartargmax tpartargmin": "FFII>FI", "ttrans": "F>T T>F", "tconcat": "FF>W", "tconcatidx": "FFXX>W",
    "tgather": "FX>F", "tscatter": "FX>F", "tgatherb": "FZ>F", "tsort32": "FU>W", "tmrgsort": "Lb>L",
    "thistogram": "SA>N", "tquant.mx": "F>QEGG", "mgather": "vY>F", "mscatter": "FY>v",
}  # fmt: skip
ATTRIBUTES = {
    "tquant": "quant_type = #pto<quant_type INT8_SYM>",
    "tquant.mx": "quant_type = #pto<quant_type MXFP8>",
    "thistogram": "byte = 1 : i32",
    "mgather": "coalesce = #pto<coalesce row>",
    "mscatter": "coalesce = #pto<coalesce row>",
}
FORMS = [
    (op, *form.split(">"), table is APART)
    for table in (IN_PLACE, APART)
    for ops, forms in table.items()
    for op in ops.split()
    for form in forms.split()
]


def type_of(kind):
    if kind not in KINDS:
        return {**OTHER_OPERANDS, "b": "i32"}[kind]
    element, rows, cols = KINDS[kind]
    return f"!pto.tile_buf<vec, {rows}x{cols}x{element}{', blayout=col_major' * (cols == 1)}>"


def view_of(kind):
    element, rows, cols = KINDS[kind]
    return f"!pto.tensor_view<{rows}x{cols}x{element}>"


def move(op, tile, slot):
    view, held = f"%{tile[0]}slot{slot} : {view_of(tile[0])}", f"%{tile} : {type_of(tile[0])}"
    return f"pto.tload ins({view}) outs({held})" if op == "tload" else f"pto.tstore ins({held}) outs({view})"


class Program:
    def __init__(self, seed):
        self.rng, self.tiles, self.level = np.random.default_rng(seed), {}, 2 + seed % 2
        # Each form comes first in some seed, so that a short run meets them all.
        body = [*self.compute(FORMS[seed % len(FORMS)]), *self.block(16, 2)]
        stores = [move("tstore", tile, tile[1]) for tile in self.tiles if tile[0] not in SMALL and self.rng.integers(2)]
        self.ops = [*(move("tload", tile, tile[1]) for tile in self.tiles), *body, *stores]

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def operands(self, kinds, free):
        names = []
        for kind in kinds:
            names.append(self.pick(free(kind, names)) if kind in KINDS else {"v": "Fslot3"}.get(kind, kind))
            self.tiles.update({names[-1]: None} if kind in KINDS else {})
        return names, f"({', '.join(f'%{name}' for name in names)} : {', '.join(map(type_of, kinds))})"

    def compute(self, form):
        op, sources, results, lies_apart = form
        read, ins = self.operands(sources, lambda kind, _: [f"{kind}{copy}" for copy in range(COPIES)])
        taken = read if lies_apart else []
        written, outs = self.operands(
            results, lambda kind, own: sorted({f"{kind}{copy}" for copy in range(COPIES)} - {*taken, *own})
        )
        stores = [move("tstore", tile, 3) for tile in written if tile in self.tiles and self.rng.random() < 0.3]
        return [f"pto.{op} ins{ins} outs{outs} {{{ATTRIBUTES.get(op, '')}}}", *stores]

    def block(self, length, depth):
        ops = []
        for chance in self.rng.random(length):
            if chance < 0.1 and depth:
                ops += [f"scf.for %trip{depth} = %c0 to %n step %c1 {{", *self.block(5, depth - 1), "}"]
            elif chance < 0.25:
                ops.append(move("tload", self.pick(list(self.tiles)), self.rng.integers(SLOTS)))
            elif chance < 0.3:
                self.tiles.update(F0=None, F1=None)
                value = f"%element{self.rng.integers(1 << 30)}"
                ops.append(f"{value} = pto.tgetval ins(%F0, %n : {type_of('F')}, index) outs : f32")
                ops.append(f"pto.tadds ins(%F1, {value} : {type_of('F')}, f32) outs(%F1 : {type_of('F')})")
            else:
                ops += self.compute(self.pick(FORMS))
        return ops

    def text(self, between):
        lines = [f"%c{number} = arith.constant {number} : index" for number in (0, 1, 8, 16, 32, 64, 128, 256)]
        lines += ["%f = arith.constant 1.5 : f32", "%i = arith.constant 3 : i32", "%b = arith.constant 64 : i32"]
        for number, (kind, (element, rows, cols)) in enumerate(KINDS.items()):
            pointer, strides = f"!pto.ptr<{element}, gm>", f"%c1, %c{rows}" if cols == 1 else f"%c{cols}, %c1"
            for slot in range(SLOTS):
                name = f"%{kind}slot{slot}"
                lines += [
                    f"{name}at = arith.constant {(number * SLOTS + slot) * SLOT_BYTES} : index",
                    f"{name}bytes = pto.addptr %data, {name}at : !pto.ptr<ui8, gm> -> !pto.ptr<ui8, gm>",
                    f"{name}start = pto.castptr {name}bytes : !pto.ptr<ui8, gm> -> {pointer}",
                    f"{name} = pto.make_tensor_view {name}start, shape = [%c{rows}, %c{cols}], strides = [{strides}]"
                    f" : {view_of(kind)}",
                ]
        address = 0
        for tile in self.tiles:
            element, rows, cols = KINDS[tile[0]]
            lines.append(f"%{tile}at = arith.constant {address} : i64")
            lines.append(f"%{tile} = pto.alloc_tile {f'addr = %{tile}at' * (self.level == 3)} : {type_of(tile[0])}")
            address += rows * cols * TYPES[element].itemsize
        head = "func.func @test(%data: !pto.ptr<ui8, gm>, %n: index) attributes {pto.kernel} {"
        return "\n".join([head, *lines, *(f"{op}\n{between}" for op in self.ops), "return\n}"])

    def data(self):
        areas = []
        for kind, (element, _, _) in KINDS.items():
            count, (bound, factor) = SLOTS * SLOT_BYTES // TYPES[element].itemsize, SMALL.get(kind, (100, 1))
            numbers = (
                self.rng.uniform(0.1, 2, count) if "f" in element else factor * self.rng.integers(bound, size=count)
            )
            areas.append(numbers.astype(TYPES[element]).view(np.uint8))
        return np.concatenate(areas)


reference = Path(sys.argv[1]).read_text()
groups = re.findall(r"(?s)## (?:Axis|Elementwise|Indexing)Ops\n(.*?)\n## ", reference + "\n## ")
listed = set(re.findall(r"(?m)^\| `pto\.([\w.]+)`", "\n".join(groups)))
assert len(listed) > 90 and listed - {form[0] for form in FORMS} == {"tgetval", "tprint"}

count, first = map(int, [*sys.argv[2:], *[len(FORMS), 0][len(sys.argv) - 2 :]])
for seed in range(first, first + count):
    program = Program(seed)
    got, trips, level = program.data(), int(program.rng.integers(4)), f"--pto-level=level{program.level}"
    want = got.copy()
    try:
        one_by_one = [level, "-O0", "--enable-op-fusion=false", "--enable-insert-sync=false"]
        run(program.text("pto.barrier <PIPE_ALL>"), want, trips, flags=one_by_one)
        run(program.text(""), got, trips, flags=[level])
    except AssertionError as error:
        raise AssertionError(f"seed {seed}: {error}") from None
    wrong = np.flatnonzero(got != want)
    assert not wrong.size, f"seed {seed}: a tile of kind {list(KINDS)[wrong[0] // SLOT_BYTES // SLOTS]} differs"
