"""The text of small tile-level kernels that read a matrix %x and write a matrix %y, both of 64 columns."""

from itertools import count

TILE = "!pto.tile_buf<vec, 8x64xf32>"
VIEW, PART = "!pto.tensor_view<?x?xf32>", "!pto.partition_tensor_view<?x?xf32>"
names = count()


def kernel(body, rows=32):
    constants = "\n".join(f"%c{value} = arith.constant {value} : index" for value in (0, 1, 2, 8, 64))
    return f"""func.func @test(%x: !pto.ptr<f32, gm>, %y: !pto.ptr<f32, gm>, %n: index) attributes {{pto.kernel}} {{
      {constants}
      %height = arith.constant {rows} : index
      %xs = pto.make_tensor_view %x, shape = [%height, %c64], strides = [%c64, %c1] : {VIEW}
      %ys = pto.make_tensor_view %y, shape = [%height, %c64], strides = [%c64, %c1] : {VIEW}
      {body}
      return
    }}
    """


def window(view, row, rows):
    """`row` is a number or the name of an index."""
    name = f"%w{next(names)}"
    text = f"\n{name}h = arith.constant {rows} : index\n"
    if not isinstance(row, str):
        text, row = f"{text}{name}r = arith.constant {row} : index\n", f"{name}r"
    sizes = f"offsets = [{row}, %c0], sizes = [{name}h, %c64]"
    return f"{text}{name} = pto.partition_view %{view}, {sizes} : {VIEW} -> {PART}\n", name


def load(name, row=0, tile=TILE, rows=8, view="xs"):
    text, part = window(view, row, rows)
    return f"{text}pto.tload ins({part} : {PART}) outs(%{name} : {tile})\n"


def store(name, row=0, tile=TILE, rows=8):
    text, part = window("ys", row, rows)
    return f"{text}pto.tstore ins(%{name} : {tile}) outs({part} : {PART})\n"


def add(left, right, result, tile=TILE):
    return f"pto.tadd ins(%{left}, %{right} : {tile}, {tile}) outs(%{result} : {tile})\n"


def allocate(*tiles, tile=TILE):
    return "".join(f"%{name} = pto.alloc_tile : {tile}\n" for name in tiles)
