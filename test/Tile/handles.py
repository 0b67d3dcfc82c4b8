# RUN: %python %s
"""Handles name the right bytes through reshapes, calls, branches and changes of valid shape; bad ones are refused."""

import numpy as np
from command import refused
from runtest import check, rng, run
from tilekernel import TILE, kernel, load, store

OPEN = "!pto.tile_buf<vec, 8x64xf32, valid=?x?>"
LONG = (
    "!pto.tile_buf<loc=vec, dtype=f32, rows=8, cols=64, v_row=8, v_col=64, blayout=row_major, slayout=none_box, "
    "fractal=512, pad=0>"
)
x = rng.standard_normal((32, 64)).astype(np.float32)


def result(body, n=0, helpers="", flags=()):
    y = np.zeros_like(x)
    run(helpers + kernel(body), x.copy(), y, n, flags=flags)
    return y


# Both spellings are one type, and a tile can be passed to a call.
double = f"""func.func private @double(%t: {LONG}) {{
  pto.tadd ins(%t, %t : {TILE}, {TILE}) outs(%t : {LONG})
  return
}}
"""
body = f"%t = pto.alloc_tile : {TILE} {load('t')} func.call @double(%t) : ({TILE}) -> () {store('t')}"
check(result(body, helpers=double)[:8], 2 * x[:8], "a call")

# A valid shape that a branch changes holds after the branch. It may be 0, and is kept within the tile.
for n in (0, 3, 100, -1):
    body = f"""%t = pto.alloc_tile : {OPEN} {load("t", tile=OPEN)}
      %changes = arith.cmpi sge, %n, %c0 : index
      scf.if %changes {{ pto.set_validshape %t, %n, %c8 : {OPEN} }}
      {store("t", tile=OPEN)}"""
    rows, cols = (8, 64) if n < 0 else (min(n, 8), 8)
    want = np.zeros_like(x)
    want[:rows, :cols] = x[:rows, :cols]
    check(result(body, n), want, f"{n} valid rows")

# A reshape and a bitcast see the same bytes, and so does a subview at a run-time row.
WIDE, BITS, ROWS = (f"!pto.tile_buf<vec, {shape}>" for shape in ("4x128xf32", "4x128xi32", "2x128xi32"))
body = f"""%t = pto.alloc_tile : {TILE} {load("t")}
  %wide = pto.treshape %t : {TILE} -> {WIDE}
  %bits = pto.bitcast %wide : {WIDE} -> {BITS}
  %rows = pto.subview %bits[%n, %c0] sizes [2, 128] : {BITS} -> {ROWS}
  %unit = arith.constant 1 : i32
  pto.tadds ins(%rows, %unit : {ROWS}, i32) outs(%rows : {ROWS})
  {store("t")}"""
want = x[:8].copy()
want.view(np.int32)[2:6] += 1
check(result(body, 1)[:8], want, "reshape, bitcast and subview")

# A branch chooses a tile, and logical vectors work on it through its pointer.
for n in (0, 1):
    body = f"""%a = pto.alloc_tile : {TILE} %b = pto.alloc_tile : {TILE} {load("a")} {load("b", 8)}
      %first = arith.cmpi eq, %n, %c0 : index
      %t = scf.if %first -> {TILE} {{ scf.yield %a : {TILE} }} else {{ scf.yield %b : {TILE} }}
      %p = pto.tile_buf_addr %t : {TILE} -> !pto.ptr<f32, ub>
      pto.vecscope {{
        %v = pto.vmi.vload %p[%c0] : !pto.ptr<f32, ub> -> !pto.vmi.vreg<512xf32>
        %w = pto.vmi.vabs %v : !pto.vmi.vreg<512xf32> -> !pto.vmi.vreg<512xf32>
        pto.vmi.vstore %w, %p[%c0] : !pto.vmi.vreg<512xf32>, !pto.ptr<f32, ub>
      }}
      {store("a")} {store("b", 8)}"""
    want = x[:16].copy()
    want[8 * n :][:8] = abs(want[8 * n :][:8])
    check(result(body, n)[:16], want, f"tile {n} of two")

# At level 3, tassign moves a handle.
body = f"""%at = arith.constant 4096 : i64
  %a = pto.alloc_tile addr = %at : {TILE} {load("a")}
  %none = pto.declare_tile -> {TILE}
  %b = pto.tassign %none, %at : {TILE} -> {TILE} {store("b")}"""
check(result(body, flags=["--pto-level=level3"])[:8], x[:8], "tassign")


def placed(address):
    return kernel(f"%at = arith.constant {address} : i64 %t = pto.alloc_tile addr = %at : {TILE} {load('t')}")


refused(placed(0), "has an address, but the compiler places tiles")
refused(placed(16), "at 16, which is not a multiple of 32 bytes", "--pto-level=level3")
refused(placed(253_920), "UB has room for 253952", "--pto-level=level3")
refused(kernel(f"%t = pto.alloc_tile : {TILE}"), "needs an 'addr'", "--pto-level=level3")
refused(kernel(f"%t = pto.alloc_tile valid_row = %c64 : {OPEN}"), "gives 64 valid rows to a 8x64xf32 vec tile")
refused(kernel(f"%t = pto.alloc_tile : {TILE} pto.set_validshape %t, %n, %n : {TILE}"), "write '?' in the type")
refused(
    kernel(f"%t = pto.alloc_tile : {BITS} %s = pto.subview %t[%c8, %c0] sizes [2, 128] : {BITS} -> {ROWS}"),
    "outside its 4x128xi32 vec tile",
)
