# RUN: %python %s
"""Forms that PTOAS takes beside the usual ones: memrefs, fusion regions, and functions that take registers."""

import numpy as np
from command import compiled, ptoas, refused
from runtest import check, rng, run

# Adds 1 to row 2 of a matrix, and copies one element by way of the scalar unit.
MEMREFS = """
!matrix = memref<4x64xf32, #pto.address_space<gm>>
!tile = !pto.tile_buf<vec, 4x64xf32>
!whole = memref<4x64xf32, #pto.address_space<vec>>
!row = memref<64xf32, strided<[1], offset: 128>, #pto.address_space<vec>>
!first = memref<64xf32, strided<[1]>, #pto.address_space<vec>>
!view = !pto.tensor_view<4x64xf32>
func.func @test(%x: !matrix, %y: !matrix) attributes {pto.kernel} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  %one = arith.constant 1.0 : f32
  %element = memref.load %x[%c1, %c4] : !matrix
  memref.store %element, %y[%c1, %c1] : !matrix
  %pointer = pto.castptr %x : !matrix -> !pto.ptr<f32, #pto.address_space<gm>>
  %view = pto.make_tensor_view %pointer, shape = [%c4, %c64], strides = [%c64, %c1] : !view
  %tile = pto.alloc_tile : !tile
  pto.tload ins(%view : !view) outs(%tile : !tile)
  %whole = pto.tile_buf_addr %tile : !tile -> !whole
  %row = memref.subview %whole[2, 0] [1, 64] [1, 1] : !whole to !row
  %first = memref.reinterpret_cast %row to offset: [0], sizes: [64], strides: [1] : !row to !first
  pto.vecscope {
    %all = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>
    %values = pto.vlds %row[%c0] : !row -> !pto.vreg<64xf32>
    %sums = pto.vadds %values, %one, %all : !pto.vreg<64xf32>, f32, !pto.mask<b32> -> !pto.vreg<64xf32>
    pto.vsts %sums, %first[%c0], %all : !pto.vreg<64xf32>, !first, !pto.mask<b32>
  }
  %negated = pto.fusion_region {
    %result = pto.alloc_tile : !tile
    pto.tneg ins(%tile : !tile) outs(%result : !tile)
    pto.yield(%result) : (!tile) -> ()
  } : !tile
  pto.tstore ins(%negated : !tile) outs(%view : !view)
  return
}
"""
data = rng.standard_normal((4, 64)).astype(np.float32)
x, y = data.copy(), np.zeros_like(data)
run(MEMREFS, x, y)
check(x, -np.vstack([data[2] + 1, data[1:]]), "memrefs")
assert np.flatnonzero(y).tolist() == [65] and y[1, 1] == data[1, 4]

refused(
    """!part = memref<4xf32, strided<[1], offset: ?>>
    func.func @k(%m: !part) {
      %r = memref.reinterpret_cast %m to offset: [0], sizes: [4], strides: [1] : !part to memref<4xf32>
      return
    }""",
    "counts from the start of a buffer",
)
refused("func.func @k() { %m = memref.alloc() : memref<4xf32> return }", "use pto.alloc_tile")
refused(
    "func.func @k(%m: memref<?x?xf32>, %i: index) { %x = memref.load %m[%i, %i] : memref<?x?xf32> return }",
    "needs constant strides",
)

TAKES_REGISTERS = """
func.func @put(%x: !pto.vreg<64xf32>, %mask: !pto.mask<b32>, %ub: !pto.ptr<f32, ub>, %at: index) {
  %y = pto.vexp %x, %mask : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  pto.vsts %y, %ub[%at], %mask : !pto.vreg<64xf32>, !pto.ptr<f32, ub>, !pto.mask<b32>
  return
}
"""
for flags in [], ["-O0"]:
    text = compiled(TAKES_REGISTERS, "--emit-vpto-llvm-ir", *flags).decode()
    assert "(<64 x float> %0, <256 x i1> %1," in text and "@llvm.hivm.vexp.x.v64f32(<64 x float> %0," in text, text

done = ptoas("--emit-vpto-llvm-ir", "--vpto-print-ir", source=TAKES_REGISTERS)
assert done.stderr == compiled(TAKES_REGISTERS, "--emit-vpto") and b"llvm.hivm" in done.stdout
