# RUN: %python %s
"""A bad tile op gets an error at its own line, in terms of tiles."""

import re
import subprocess

MX = "{quant_type = #pto<quant_type MXFP8>}"
# An op's operands are tile types, which may end in `@address`, or scalars as `value:type`.
CASES = [
    (
        "tadd",
        ["8x64xf32", "8x64xf16"],
        ["8x64xf32"],
        "",
        "needs one element type in its 8x64xf16 vec tile and its 8x64xf32",
    ),
    (
        "tadd",
        ["8x64xf32", "8x32xf32"],
        ["8x64xf32"],
        "",
        "needs 64 valid columns in its source, but that 8x32xf32 vec tile has 32",
    ),
    ("tadd", ["8x64xf32", "16x64xf32"], ["8x64xf32"], "", "needs sources of one valid shape, but has 8x64 and 16x64"),
    (
        "tabs",
        ["8x32xf32, valid=?x?"],
        ["8x64xf32, valid=?x?"],
        "",
        "covers 8x64 elements, which is more than its 8x32xf32",
    ),
    ("tabs", ["mat, 16x64xf32"], ["16x64xf32"], "", "must be a vec tile of"),
    (
        "tabs",
        ["16x64xf32, blayout=col_major, slayout=row_major"],
        ["16x64xf32"],
        "",
        "takes NZ tiles only element by element",
    ),
    ("texp", ["8x64xi32"], ["8x64xi32"], "", "must be a vec tile of f16, bf16 or f32"),
    ("tand", ["8x64xf32", "8x64xf32"], ["8x64xf32"], "", "must be a vec tile of 8-, 16- or 32-bit integers"),
    ("tdivs", ["8x64xf32", "8x64xf32"], ["8x64xf32"], "", "takes one tile and one scalar"),
    ("texpands", ["1.0:f32"], ["acc, 16x16xf32"], "", "fills a vec or mat tile, not a 16x16xf32 acc tile"),
    ("tcvt", ["8x64xf32"], ["8x32x!pto.f4E2M1x2"], "", "fp4 converts to and from bf16"),
    ("tcvt", ["8x64xf32"], ["8x64xbf16"], "{rmode = #pto<round_mode ODD>}", "rounds to ODD only from f32 to f16"),
    ("trowsum", ["16x64xf32"], ["8x1xf32, blayout=col_major"], "", "needs 16 valid rows in its result"),
    ("tcolexpandmul", ["8x64xf32", "1x32xf32"], ["8x64xf32"], "", "needs 64 valid columns in its source"),
    ("trowargmax", ["8x64xf32"], ["8x8xf32"], "", "must be a vec tile of 16- or 32-bit integers"),
    ("tcmp", ["8x512xf32", "8x512xf32"], ["8x32xui8"], "", "needs 64 valid columns in its result"),
    ("ttrans", ["8x64xf32"], ["8x64xf32"], "", "cannot fit the transpose of a 8x64xf32 vec tile"),
    ("ttrans", ["64x64xf32@0"], ["64x64xf32@0"], "", "would overwrite elements of a source before it has read them"),
    ("tconcat", ["8x64xf32", "8x64xf32"], ["8x96xf32"], "", "cannot fit 128 columns into a 8x96xf32 vec tile"),
    ("tgather", ["8x64xf32"], ["8x64xf32"], "", "takes one of: a tile of indices; a maskPattern; or a scalar"),
    ("tscatter", ["8x64xf32@0", "8x64xi32"], ["8x64xf32@0"], "", "zeroes its result first"),
    ("tsort32", ["1x64xf32", "1x64xui32"], ["1x64xf32"], "", "writes 2 elements for each one of its 1x64xf32"),
    ("tmrgsort", ["1x256xf32", "63:i32"], ["1x256xf32"], "", "their length cannot be 63"),
    ("tmrgsort", ["1x64xf32", "1x64xf32", "1x64xf32"], ["1x96xf32"], "", "needs room for 128 merged elements"),
    ("tsetval", ["512:index", "1.0:f32"], ["8x64xf32"], "", "has the offset 512, which is outside its 8x64xf32"),
    ("trandom", 6 * ["1:i32"], ["1x64xui32"], "{rounds = 8 : i32}", "runs 7 or 10 rounds, not 8"),
    (
        "thistogram",
        ["1x64xui16", "1x32xui8"],
        ["1x256xui32"],
        "{byte = 2 : i32}",
        "counts byte 0 to 1 of 'ui16', not 2",
    ),
    (
        "tquant.mx",
        ["1x48xf32"],
        ["1x48xi8", "1x32xui8", "1x8xf32", "1x8xf32"],
        MX,
        "needs a multiple of 32 valid columns",
    ),
    (
        "tquant",
        ["8x64xf32", "8x8xf32"],
        ["8x64xui8"],
        "{quant_type = #pto<quant_type INT8_ASYM>}",
        "takes an offset tile",
    ),
    ("tprint", ["mat, 16x16xf16"], [], "", "cannot read a 16x16xf16 mat tile"),
]


def group(keyword, operands, lines):
    names, types = [], []
    for operand in operands:
        name = f"%v{len(lines)}"
        if ":" in operand:
            value, spelling = operand.split(":")
            lines.append(f"{name} = arith.constant {value} : {spelling}")
        else:
            tile, _, address = operand.partition("@")
            spelling = f"!pto.tile_buf<{'vec, ' * tile[0].isdigit()}{tile}>"
            lines.append(f"{name}_at = arith.constant {address or 8192 * (len(lines) + 2)} : i64")
            lines.append(f"{name} = pto.alloc_tile addr = {name}_at : {spelling}")
        names.append(name)
        types.append(spelling)
    return f" {keyword}({', '.join(names)} : {', '.join(types)})" * bool(operands)


for op, ins, outs, attributes, message in CASES:
    lines = ["func.func @kernel() attributes {pto.kernel} {"]
    lines.append(f"pto.{op}{group('ins', ins, lines)}{group('outs', outs, lines)} {attributes}")
    command = ["ptoas", "-", "--pto-level=level3", "--emit-vpto", "-o", "-"]
    done = subprocess.run(command, input="\n".join([*lines, "return }"]), capture_output=True, text=True, timeout=60)
    wanted = rf":{len(lines)}:\d+: error: .*{re.escape(message)}"
    assert done.returncode == 1 and re.search(wanted, done.stderr), f"{lines[-1]}\n{done.stderr}"
