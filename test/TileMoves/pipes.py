# RUN: %python %s
"""Pipes between the cube core and the vector cores: each direction, split, kind of slot and spelling."""

import numpy as np
from cubekernel import small_integers, wide
from runtest import check, run

NZ, ZN = "blayout=col_major, slayout=row_major", "blayout=row_major, slayout=col_major"
PARAMETERS = "%a: !pto.ptr<f16>, %b: !pto.ptr<f16>, %out: !pto.ptr<f32>, %slots: !pto.ptr<f32>, %count: index"
ACC = f"!pto.tile_buf<acc, 32x64xf32, {NZ}, fractal=1024>"
MAT = f"!pto.tile_buf<mat, 32x64xf16, {NZ}>"
SQUARE, RIGHT = f"!pto.tile_buf<mat, 64x64xf16, {NZ}>", f"!pto.tile_buf<right, 64x64xf16, {ZN}>"
SLOT = "!pto.tensor_view<32x64xf32>"
START = (
    "\n".join(f"%c{number} = arith.constant {number} : index" for number in (0, 1, 16, 32, 64))
    + f"""
    %rows = arith.muli %count, %c32 : index
    %as = pto.make_tensor_view %a, shape = [%rows, %c64], strides = [%c64, %c1] : !pto.tensor_view<?x?xf16>
    %outs = pto.make_tensor_view %out, shape = [%rows, %c64], strides = [%c64, %c1] : !pto.tensor_view<?x?xf32>
    %slot = pto.make_tensor_view %slots, shape = [%c32, %c64], strides = [%c64, %c1] : {SLOT}"""
)
WEIGHTS = f"""
    %bs = pto.make_tensor_view %b, shape = [%c64, %c64], strides = [%c64, %c1] : !pto.tensor_view<64x64xf16>
    %staged_b = pto.alloc_tile : {SQUARE}
    %right = pto.alloc_tile : {RIGHT}
    pto.tload ins(%bs : !pto.tensor_view<64x64xf16>) outs(%staged_b : {SQUARE})
    pto.tmov ins(%staged_b : {SQUARE}) outs(%right : {RIGHT})"""


def half(split):
    return [(32, 64), (16, 64), (32, 32)][split]


def vec(element, split, layout=""):
    return "!pto.tile_buf<vec, {}x{}x{}{}>".format(*half(split), element, layout and ", " + layout)


def move(name, tensor, element, tile, type, split=0):
    """Loads or stores this core's share of entry %i."""
    (rows, cols), part = half(split), f"%{name}_{tile[1:]}"
    view = f"!pto.partition_tensor_view<{rows}x{cols}x{element}>"
    ends = [f"{part} : {view}", f"{tile} : {type}"][:: 1 if name == "tload" else -1]
    return f"""
      {part}_skip = arith.muli {"%core" if split else "%c0"}, %c{rows if split == 1 else cols} : index
      {part}_top = arith.muli %i, %c32 : index
      {part}_row = arith.addi {part}_top, {part + "_skip" if split == 1 else "%c0"} : index
      {part} = pto.partition_view {tensor}, offsets = [{part}_row, {part + "_skip" if split == 2 else "%c0"}],
          sizes = [%c{rows}, %c{cols}] : !pto.tensor_view<?x?x{element}> -> {view}
      pto.{name} ins({ends[0]}) outs({ends[1]})"""


def multiply(source, result):
    left = f"!pto.tile_buf<left, 32x64xf16, {NZ}>"
    return f"""
      {result}_left = pto.alloc_tile : {left}
      {result} = pto.alloc_tile : {ACC}
      pto.tmov ins({source} : {MAT}) outs({result}_left : {left})
      pto.tmatmul ins({result}_left, %right : {left}, {RIGHT}) outs({result} : {ACC})"""


PRODUCT = (
    f"%staged = pto.alloc_tile : {MAT}" + move("tload", "%as", "f16", "%staged", MAT) + multiply("%staged", "%product")
)


def rings(core, mask, slots):
    """Reserves or imports the ring of each direction. Gives the lines, and the operands that name the rings."""
    lines, operands = [], []
    for bit, name, space, owner in [(1, "c2v", "vec", "aiv"), (2, "v2c", "mat", "aic")]:
        if mask & bit:
            size = f"size = {slots * 8192}, location = #pto.address_space<{space}>, auto = true"
            op, rest = (
                ("reserve_buffer", size) if core == owner else ("import_reserved_buffer", f"peer_func = @k_{owner}")
            )
            lines.append(f'%{name} = pto.{op} {{name = "{name}", {rest}}} -> i32')
            operands.append(f"{name}_consumer_buf = %{name} : i32")
    return "\n".join(lines), ", ".join(operands)


def opening(mask, slots=2, extra="", more=""):
    def text(core):
        lines, operands = rings(core, mask, slots)
        sizes = f"dir_mask = {mask}, slot_size = 8192, slot_num = {slots}{extra}"
        return f"{lines}\npto.{core}_initialize_pipe {{{sizes}}} ({more}{operands})"

    return text


def expect(label, open_pipe, cube, vector, answer, counts=(5,)):
    source = f"""
    func.func @k_aic({PARAMETERS}) attributes {{pto.kernel_kind = #pto.kernel_kind<cube>}} {{
      {START} {WEIGHTS}
      {open_pipe("aic")}
      scf.for %i = %c0 to %count step %c1 {{ {cube} }}
      return
    }}
    func.func @k_aiv({PARAMETERS}, %sub: i32) attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{
      {START}
      %core = arith.index_cast %sub : i32 to index
      {open_pipe("aiv")}
      scf.for %i = %c0 to %count step %c1 {{ {vector} }}
      return
    }}"""
    for count in counts:
        a, b = small_integers("f16", 32 * max(count, 1), 64), small_integers("f16", 64, 64)
        out = np.zeros(a.shape, np.float32)
        run(source, a, b, out, np.zeros((2, 32, 64), np.float32), count, flags=[f"--seed={count}"])
        check(out, np.float32(answer(wide(a), wide(b))) if count else np.float32(0), f"{label}, {count} entries")


def pop(split, type=None):
    return f"%got = pto.tpop_from_aic {{split = {split}}} -> {type or vec('f32', split)}"


def store_and_free(split):
    return (
        move("tstore", "%outs", "f32", "%got", vec("f32", split), split) + f"\npto.tfree_from_aic {{split = {split}}}"
    )


def push_product(split):
    return f"{PRODUCT}\npto.tpush_to_aiv(%product : {ACC}) {{split = {split}}}"


def push_as_boxes(tile, split):
    boxes = vec("f16", split, NZ)
    return f"""
      %boxes = pto.alloc_tile : {boxes}
      pto.tmov ins({tile} : {vec("f16", split)}) outs(%boxes : {boxes})
      pto.tpush_to_aic(%boxes : {boxes}) {{split = {split}}}"""


def finish_on_cube(split):
    return f"""
      %got = pto.tpop_from_aiv {{split = {split}}} -> {MAT} {multiply("%got", "%last")}
      pto.tfree_from_aiv {{split = {split}}} {move("tstore", "%outs", "f32", "%last", ACC)}"""


for split in (0, 1, 2):
    cube, vector = push_product(split), pop(split) + store_and_free(split)
    expect(f"to vector, split {split}", opening(1), cube, vector, np.matmul, (0, 1, 5))
    expect(f"through GM, split {split}", opening(1, more=f"gm_slot_tensor = %slot : {SLOT}, "), cube, vector, np.matmul)

    type = vec("f16", split)
    vector = (
        f"%part = pto.alloc_tile : {type}"
        + move("tload", "%as", "f16", "%part", type, split)
        + push_as_boxes("%part", split)
    )
    expect(f"to cube, split {split}", opening(2), finish_on_cube(split), vector, np.matmul)

    epilogue = ", acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = f32_f16, relu = normal_relu>"
    vector = pop(split, type) + push_as_boxes("%got", split) + f"\npto.tfree_from_aic {{split = {split}}}"
    cube = push_product(split) + finish_on_cube(split)
    expect(f"both ways, split {split}", opening(3, extra=epilogue), cube, vector, lambda a, b: np.maximum(a @ b, 0) @ b)

expect("more slots than a signal counts", opening(1, 20), push_product(0), pop(0) + store_and_free(0), np.matmul, [45])

OWN = vec("f32", 0)
expect(
    "views of slots in GM",
    lambda core: (
        f"pto.{core}_initialize_pipe {{dir_mask = 1, slot_size = 8192, slot_num = 2}} (gm_slot_tensor = %slot : {SLOT})"
    ),
    f"""{PRODUCT}
      %entry = pto.talloc_to_aiv {{split = 0}} -> {SLOT}
      pto.tstore ins(%product : {ACC}) outs(%entry : {SLOT})
      pto.tpush_to_aiv(%entry : {SLOT}) {{split = 0}}""",
    f"""{pop(0, SLOT)}
      %own = pto.alloc_tile : {OWN}
      pto.tload ins(%got : {SLOT}) outs(%own : {OWN})
      pto.tfree_from_aic(%got : {SLOT}) {{split = 0}} {move("tstore", "%outs", "f32", "%own", OWN)}""",
    np.matmul,
)

HALF = vec("f32", 1)
expect(
    "handles",
    lambda core: (
        rings(core, 1, 2)[0]
        + "\n%pipe = pto.initialize_l2l_pipe {dir_mask = 1, slot_size = 8192, slot_num = 2} (%c2v : i32) -> !pto.pipe"
    ),
    f"{PRODUCT}\npto.tpush(%product, %pipe : {ACC}, !pto.pipe) {{split = 1}}",
    f"""%got = pto.declare_tile -> {HALF}
      pto.tpop(%got, %pipe : {HALF}, !pto.pipe) {{split = 1}} {move("tstore", "%outs", "f32", "%got", HALF, 1)}
      pto.tfree(%pipe : !pto.pipe) {{split = 1}}""",
    np.matmul,
)
