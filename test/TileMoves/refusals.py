# RUN: %python %s
"""Bad moves, products and pipes get an error at their own line, in terms of tiles."""

import re

from command import refused

LAYOUTS = {
    "ND": "",
    "DN": ", blayout=col_major",
    "NZ": ", blayout=col_major, slayout=row_major",
    "ZN": ", slayout=col_major",
    "ZZ": ", slayout=row_major",
}


def expect(message, *body, kind=None, flags=()):
    """The error must be at the last line. `<vec 8x8xf32 ND ...>` stands for a new tile, and `[8x8xf32]` for a view."""
    lines = [f"%c{number} = arith.constant {number} : index" for number in (0, 1, 3, 8, 16, 32, 64)]

    def define(text, type):
        lines.append(f"%v{len(lines)} = {text} : {type}")
        return f"%v{len(lines) - 1} : {type}"

    def tile(match):
        space, shape, layout, rest = match.groups()
        return define("pto.alloc_tile", f"!pto.tile_buf<{space}, {shape}{LAYOUTS[layout]}{rest}>")

    def view(match):
        rows, cols, element = match.groups()
        pointer = define("pto.castptr %gm", f"!pto.ptr<i8> -> !pto.ptr<{element}>").split()[0]
        made = f"pto.make_tensor_view {pointer}, shape = [%c{rows}, %c{cols}], strides = [%c64, %c1]"
        return define(made, f"!pto.tensor_view<{rows}x{cols}x{element}>")

    def regroup(match):
        """`ins(%a : A; %b : B)` becomes `ins(%a, %b : A, B)`."""
        names, types = zip(*(each.split(" : ") for each in match[1].split("; ")), strict=True)
        return f"({', '.join(names)} : {', '.join(types)})"

    for line in body:
        line = re.sub(r"\[(\d+)x(\d+)x(\w+)\]", view, re.sub(r"<(\w+) (\w+) ([A-Z]{2})([^>]*)>", tile, line))
        lines.append(re.sub(r"\(([^()]*;[^()]*)\)", regroup, line))
    attributes = "pto.kernel" + f", pto.kernel_kind = #pto.kernel_kind<{kind}>" * bool(kind)
    source = "\n".join([f"func.func @k(%gm: !pto.ptr<i8>) attributes {{{attributes}}} {{", *lines, "return", "}"])
    refused(source, message, *flags, line=len(lines) + 1)


LEFT, RIGHT, ACC = "<left 16x32xf16 NZ>", "<right 32x16xf16 ZN>", "<acc 16x16xf32 NZ, fractal=1024>"
VEC, MAT = "<vec 16x16xf32 ND>", "<mat 16x32xf16 NZ>"
AT = "%c{} : index; %c{} : index".format
for message, name, inputs, output, *attributes in [
    ("loads a vec or a mat tile, not a 16x32xf16 left tile", "tload", "[16x32xf16]", LEFT),
    ("does not convert", "tload", "[16x16xf16]", VEC),
    ("moves the 16x16 valid elements of a 16x16xf32 vec tile", "tload", "[8x16xf32]", VEC),
    ("moves the 32x8 valid elements", "tload", "[16x32xf32]", "<vec 32x8xf32 ND>"),
    ("only in whole, dense rows", "tload", "[8x3xf32]", "<vec 8x4xf32 ND, valid=8x3>"),
    ("no path from L1 to GM on the A5", "tstore", MAT, "[16x32xf16]"),
    (
        "adds atomically only to",
        "tstore",
        "<vec 8x8xui32 ND>",
        "[8x8xui32]",
        "atomicType = #pto<atomic_type atomic_add>",
    ),
    ("apply ReLU only to an acc tile", "tstore", VEC, "[16x16xf32]", "reluPreMode = #pto<relu_pre_mode normal_relu>"),
    ("cannot turn 'f32' into 'i32'", "tstore", ACC, "[16x16xi32]"),
    ("has no path from a 16x32xf16 vec tile to a 16x32xf16 left tile", "tmov", "<vec 16x32xf16 ND>", LEFT),
    ("needs an NZ or ZN mat tile", "tmov", "<mat 16x32xf16 ND>", LEFT),
    ("cannot turn ND into ZN", "tmov", "<vec 16x32xf16 ND>", "<mat 16x32xf16 ZN>"),
    ("only for one-byte MX scales", "tload", "[16x32xf16]", "<mat 16x32xf16 ZZ>"),
    ("in squares of 32", "tmov", "<mat 16x32xi8 ZN>", "<left 16x32xi8 NZ>"),
    ("moves 16 rows from row 8 on", "textract", f"{VEC}; {AT(8, 0)}", VEC),
    ("moves 16 columns from column 3 on", "tinsert", f"{VEC}; {AT(0, 3)}", VEC),
    ("moves 16 rows from row 3 on", "textract", f"{VEC}; {AT(3, 0)}", "<vec 16x16xf32 ND, valid=?x?>"),
    ("starts 6 bytes into one", "textract", f"<mat 16x64xf16 NZ>; {AT(0, 3)}", LEFT),
    ("only at every 16th column", "textract", f"{ACC}; {AT(0, 8)}", "<mat 16x8xf32 ND>"),
    ("says what to pad with", "tfillpad", VEC, VEC),
    ("cannot fit a 16x16xf32 vec tile", "tfillpad", VEC, "<vec 8x16xf32 ND, pad=1>"),
    ("pads a mat tile in place", "tfillpad", MAT, MAT),
    ("needs a tile in left for its left operand", "tmatmul", f"{MAT}; {RIGHT}", ACC),
    ("cannot multiply 'f16' by 'f32'", "tmatmul", f"{LEFT}; <right 32x16xf32 ZN>", ACC),
    ("must be m x k, k x n and m x n", "tmatmul", f"{LEFT}; <right 64x16xf16 ZN>", ACC),
    ("one valid row", "tgemv", f"{LEFT}; {RIGHT}", ACC),
    ("a bias for each of 16 columns", "tmatmul.bias", f"{LEFT}; {RIGHT}; <bias 1x8xf32 ND>", ACC),
    ("the cube has no strides", "tmatmul", f"{LEFT}; {RIGHT}", "<acc 32x32xf32 NZ, fractal=1024>"),
]:
    expect(message, f"pto.{name} ins({inputs}) outs({output}) {{{''.join(attributes)}}}")

RING = '%ring = pto.reserve_buffer {name = "r", size = 2048, location = #pto.address_space<vec>, auto = true} -> i32'


def opening(options="dir_mask = 1, slot_size = 256"):
    return f"pto.aiv_initialize_pipe {{{options}}} (c2v_consumer_buf = %ring : i32)"


def pop(shape="8x8xf32", split=0):
    return f"pto.tpop_from_aic {{split = {split}}} -> !pto.tile_buf<vec, {shape}>"


for message, *body in [
    ("which no aiv_initialize_pipe has opened", pop()),
    ("needs 8 slots of 512 bytes, but only 2048", RING, opening("dir_mask = 1, slot_size = 512")),
    ("a multiple of 32 bytes", RING, opening("dir_mask = 1, slot_size = 100")),
    ("but its pipe has slot_size = 256", RING, opening(), pop("16x16xf32")),
    ("has split = 1, but its pipe is for vector core 0 alone", RING, opening(), pop(), pop(split=1)),
    ("needs a pipe from vector to cube", RING, opening(), f"pto.tpush_to_aic({VEC}) {{split = 0}}"),
    ("is for a cube core", RING, opening(), f"pto.tpush_to_aiv({ACC}) {{split = 0}}"),
    ("no function @other", 'pto.import_reserved_buffer {name = "r", peer_func = @other} -> i32'),
    (
        "needs counters of i32",
        "%one = arith.constant 1 : i32",
        "pto.comm.twait([1x1xf32]; %one : i32) {cmp = #pto<wait_cmp ge>}",
    ),
]:
    expect(message, *body, kind="vector")
expect("needs auto = false and a base", RING, kind="vector", flags=["--pto-level=level3"])
