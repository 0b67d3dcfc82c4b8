# RUN: %python %s
"""Names, text, arrays, loops and calls in C++, and what that back end refuses."""

import numpy as np
from command import ptoas
from hostcpp import call, cpp_of, load
from runtest import check, run
from tilekernel import TILE, allocate, kernel, store
from tilekernel import load as tload

WORDS, GRID, IDS = "!pto.ptr<i32, gm>", "!pto.local_array<3x4xi32>", "!pto.eventid_array<2>"

# Each name is a keyword, a macro, or something that the output itself uses.
ARRAYS = f"""func.func @test(%int: {WORDS}, %EOF: index) attributes {{pto.kernel}} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %set_flag = pto.declare_local_array -> {GRID}
  %errno = pto.declare_eventid_array -> {IDS}
  pto.eventid_array_set %errno[%c1], %EOF : {IDS}
  %int32_t = scf.while (%a.b = %c0) : (index) -> index {{
    %a-b = arith.cmpi slt, %a.b, %EOF : index
    scf.condition(%a-b) %a.b : index
  }} do {{
  ^body(%TADD: index):
    %half = pto.load %int[%TADD] : {WORDS} -> i32
    pto.local_array_set %set_flag[%c2, %TADD], %half : {GRID}, i32
    %$ = arith.addi %TADD, %c1 : index
    scf.yield %$ : index
  }}
  %new = pto.eventid_array_get %errno[%c1] : {IDS}
  pto.set_flag_dyn[<PIPE_MTE2>, <PIPE_V>, %new]
  pto.wait_flag_dyn[<PIPE_MTE2>, <PIPE_V>, %int32_t]
  %last = arith.subi %new, %c1 : index
  %this = pto.local_array_get %set_flag[%c2, %last] : {GRID} -> i32
  pto.store %this, %int[%c0] : {WORDS}, i32
  return
}}"""
library = load(cpp_of(ARRAYS))
for launch in (lambda words: call(library, "test", words, 3), lambda words: run(ARRAYS, words, 3).stderr):
    words = np.array([5, 6, 7, 8], np.int32)
    assert not launch(words)
    check(words, [7, 6, 7, 8])

printed = cpp_of(r"""func.func @test(%n: i32) { pto.print "\"); trap(); \\ 100%% \E2\82\AC %u\n", %n : i32
  return }""")
assert r'cce::printf("\"); trap(); \\ 100%% \342\202\254 %lu\n", int64_t(uint32_t(n)));' in printed, printed

# A function that nothing calls keeps its tiles, and so does one that is only declared.
exported = cpp_of(f"""func.func private @finish({TILE})
func.func @twice(%x: {TILE}) {{
  pto.tadd ins(%x, %x : {TILE}, {TILE}) outs(%x : {TILE})
  call @finish(%x) : ({TILE}) -> ()
  return
}}""")
CPP_TILE = "Tile<TileType::Vec, float, 8, 64, BLayout::RowMajor, 8, 64>"
assert f"AICORE void finish({CPP_TILE});" in exported and f"\nAICORE void twice({CPP_TILE} x)" in exported, exported


def refuses(source, message, arch="a5", place="<stdin>"):
    done = ptoas("--pto-backend=emitc", f"--pto-arch={arch}", source=source)
    first = next((line for line in done.stderr.decode().splitlines() if "error:" in line), "")
    assert (done.returncode, done.stdout) == (1, b"") and first.startswith(place) and message in first, done.stderr


MAT, BYTES = "!pto.tile_buf<mat, 8x64xf32>", "!pto.tile_buf<vec, 8x64xf8E5M2>"
MOVE = allocate("v") + allocate("m", tile=MAT) + f"pto.tmov ins(%v : {TILE}) outs(%m : {MAT})"
refuses(kernel('pto.mem_bar "VST_VLD" loc("model.py":41:8)'), "has no form in C++", place="model.py:41:8:")
refuses(kernel("pto.set_intra_block <PIPE_V>, 0"), "'pto.set_intra_block' op is not for the A2 and A3", "a3")
refuses("func.func @delete() { return }", "'delete' cannot be the name of a C++ function")
refuses('func.func @"a;b"() { return }', "'a;b' cannot be the name")
refuses("func.func @pair(%x: i32) -> (i32, i32) { return %x, %x : i32, i32 }", "at most one scalar")
VIEW = "!pto.tensor_view<8x64xf32>"
SPARSE = f"%s = pto.make_tensor_view %x, shape = [%c8, %c64], strides = [%c64, %c2] : {VIEW}\n{allocate('v')}"
refuses(kernel(f"{SPARSE}pto.tload ins(%s : {VIEW}) outs(%v : {TILE})"), "neither rows nor columns are dense")
PADDED = f"pto.tload ins(%s : {VIEW}) outs(%v : {TILE}) left_padding_num = %c1 : index"
refuses(kernel(SPARSE.replace("%c2", "%c1") + PADDED), "'left_padding_num', for which the tile library has no")
refuses(ARRAYS.replace("[%c2, %last]", "[%last]"), "needs 2 indices")
refuses(ARRAYS.replace("%errno[%c1] :", "%errno[%c2] :"), "the index 2 in a dimension of 2")


def warns(source, message, arch="a5"):
    """The other back end refuses these."""
    done = ptoas("--pto-backend=emitc", f"--pto-arch={arch}", source=source)
    said = done.stderr.decode()
    assert done.returncode == 0 and said.count("warning:") == 1 and message in said, said
    assert ptoas("--emit-vpto", f"--pto-arch={arch}", source=source).returncode == 1


warns(kernel(MOVE), "no path from UB to L1 on the A2 and A3", "a3")
warns(
    kernel(allocate("v") + allocate("b", tile=BYTES) + f"pto.tcvt ins(%v : {TILE}) outs(%b : {BYTES})"), "f8E5M2", "a3"
)
warns(kernel(allocate("v") + f"pto.ttrans ins(%v : {TILE}) outs(%v : {TILE})"), "cannot fit the transpose")
OWN_TILE = f"func.func @f(%x: {TILE}) {{ {allocate('y')} pto.tabs ins(%x : {TILE}) outs(%y : {TILE})\nreturn }}"
warns(OWN_TILE, "the caller must keep it clear")

# A row whose stride comes at run time is taken to be dense.
ROW, ROW_VIEW = "!pto.tile_buf<vec, 1x64xf32>", "!pto.partition_tensor_view<1x64xf32>"
row = cpp_of(f"func.func @f(%v: {ROW_VIEW}, %t: {ROW}) {{ pto.tload ins(%v : {ROW_VIEW}) outs(%t : {ROW})\nreturn }}")
assert "Layout::ND" in row and "Layout::DN" not in row, row

# The third source lies on the result.
SUMS = allocate("a", "b") + tload("a") + tload("b", 8)
SUMS += f"pto.tsubc ins(%a, %b, %a : {TILE}, {TILE}, {TILE}) outs(%a : {TILE}){store('a')}"
x, y = np.arange(16 * 64, dtype=np.float32).reshape(16, 64), np.zeros((8, 64), np.float32)
assert call(load(cpp_of(kernel(SUMS), "a3"), "a3"), "test", x, y, 0) == 0
check(y, 2 * x[:8] - x[8:])

# The module itself may ask for C++.
done = ptoas(source='module attributes {pto.backend = "emitc", pto.target_arch = "a3"} { func.func @f() { return } }')
assert done.returncode == 0 and b"for the A2 and A3" in done.stdout, done.stderr
