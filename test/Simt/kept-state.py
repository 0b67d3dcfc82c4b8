# RUN: %python %s
"""What a thread keeps from one launch to the next: slots, and buffers in pto's and in llvm's spelling."""

import numpy as np
from runtest import check, run, sample

COUNT = 48


def section(body):
    return f"""
    pto.section.simt<<<{COUNT}, 1, 1>>> {{
      %tid = pto.get_tid_x : i32
      %t = arith.index_cast %tid : i32 to index
      {body}
    }}
    """


def run_body(body, parameters, *arguments):
    constants = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (0, 1, 2, 3, 4, 199))
    run(f"func.func @k({parameters}) attributes {{pto.kernel}} {{\n{constants}{body}\nreturn\n}}", *arguments)


def test_slots():
    kinds = {"i8": ("si8", 0), "f16": ("f16", 1), "i64": ("si64", 2), "f32": ("f32", 7), "vector<2xf16>": ("ui32", 4)}
    arrays = [sample(element, COUNT) for element, _ in kinds.values()]
    want = [array[::-1].copy() for array in arrays]
    load = "%last = arith.constant 47 : index\n%mirror = arith.subi %last, %t : index\n"
    move = store = ""
    for n, (kind, (_, slot)) in enumerate(kinds.items()):
        load += f"%v{n} = pto.load %p{n}[%mirror] : <{kind}, gm> -> {kind}\npto.keep %v{n} {{slot = {slot}}} : {kind}\n"
        move += f"%v{n} = pto.resume {{slot = {slot}}} : {kind}\npto.keep %v{n} {{slot = {8 - 2 * n}}} : {kind}\n"
        store += (
            f"%v{n} = pto.resume {{slot = {8 - 2 * n}}} : {kind}\npto.store %v{n}, %p{n}[%t] : <{kind}, gm>, {kind}\n"
        )
    parameters = ", ".join(f"%p{n}: !pto.ptr<{kind}, gm>" for n, kind in enumerate(kinds))
    run_body(section(load) + section(move) + section(store), parameters, *arrays)
    for array, mirrored in zip(arrays, want, strict=True):
        check(array, mirrored, "slots")


def test_two_buffers_through_a_loop():
    """One is written and read at run-time offsets, the other is too large to keep whole; one section uses neither."""
    x = sample("si32", COUNT)
    want = x * np.int32(1 + 1 + 2 + 3) + x.astype(np.int16)
    body = """
    %sums = pto.alloc_buffer 4 : !pto.ptr<i32, local>
    %wide = pto.alloc_buffer 400 : !pto.ptr<i16, local>
    %far = pto.addptr %wide, %c199 : <i16, local> -> <i16, local>"""
    body += section("""
      %v = pto.load %x[%t] : <i32, gm> -> i32
      %low = arith.trunci %v : i32 to i16
      pto.store %v, %sums[%c0] : <i32, local>, i32
      pto.store %low, %far[%c0] : <i16, local>, i16""")
    step = section("""
      %before = arith.subi %i, %c1 : index
      %sum = pto.load %sums[%before] : <i32, local> -> i32
      %v = pto.load %x[%t] : <i32, gm> -> i32
      %factor = arith.index_cast %i : index to i32
      %term = arith.muli %v, %factor : i32
      %next = arith.addi %sum, %term : i32
      pto.store %next, %sums[%i] : <i32, local>, i32""")
    body += f"scf.for %i = %c1 to %c4 step %c1 {{ {step} {section('pto.syncthreads')} }}"
    body += section("""
      %sum = pto.load %sums[%c3] : <i32, local> -> i32
      %low = pto.load %wide[%c199] : <i16, local> -> i16
      %v = arith.extsi %low : i16 to i32
      %total = arith.addi %sum, %v : i32
      pto.store %total, %x[%t] : <i32, gm>, i32""")
    run_body(body, "%x: !pto.ptr<i32, gm>", x)
    check(x, want, "two buffers")


def test_first_use_in_a_loop():
    x = sample("si32", 4 * COUNT).reshape(4, COUNT)
    want = np.cumsum(x, 0, np.int32)
    step = section(f"""
      %length = arith.constant {COUNT} : index
      %start = arith.muli %i, %length : index
      %at = arith.addi %start, %t : index
      %v = pto.load %x[%at] : <i32, gm> -> i32
      %is_first = arith.cmpi eq, %i, %c0 : index
      scf.if %is_first {{
        pto.store %v, %sum[%c0] : <i32, local>, i32
      }} else {{
        %old = pto.load %sum[%c0] : <i32, local> -> i32
        %new = arith.addi %old, %v : i32
        pto.store %new, %sum[%c0] : <i32, local>, i32
        pto.store %new, %x[%at] : <i32, gm>, i32
      }}""")
    run_body(
        f"%sum = pto.alloc_buffer 1 : !pto.ptr<i32, local>\nscf.for %i = %c0 to %c4 step %c1 {{ {step} }}",
        "%x: !pto.ptr<i32, gm>",
        x,
    )
    check(x, want, "running sum")


def test_llvm_spelling():
    x = sample("f32", 2 * COUNT, special=False).reshape(COUNT, 2)
    want = x[:, ::-1] * np.float32([1, -1])
    own_pair = """
      %address = pto.castptr %x : !pto.ptr<f32, gm> -> i64
      %base = llvm.inttoptr %address : i64 to !llvm.ptr<1>
      %own = llvm.getelementptr %base[%tid] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, vector<2xf32>"""
    body = """
    %zero = llvm.mlir.constant(0 : i32) : i32
    %one = arith.constant 1 : i32
    %size = llvm.mlir.constant(4 : i32) : i32
    %kept = llvm.alloca %size x f32 {pto.persistent} : (i32) -> !llvm.ptr"""
    body += section(
        own_pair
        + """
      %pair = llvm.load %own : !llvm.ptr<1> -> vector<2xf32>
      %upper = llvm.getelementptr %kept[8] : (!llvm.ptr) -> !llvm.ptr, i8
      llvm.store %pair, %upper : vector<2xf32>, !llvm.ptr"""
    )
    body += section(
        own_pair
        + """
      %third = llvm.getelementptr %kept[2] : (!llvm.ptr) -> !llvm.ptr, f32
      %pair = llvm.load %third : !llvm.ptr -> vector<2xf32>
      %high = llvm.extractelement %pair[%one : i32] : vector<2xf32>
      %low = llvm.load %third : !llvm.ptr -> f32
      %bits = llvm.bitcast %low : f32 to i32
      %sign = arith.constant 0x80000000 : i32
      %flipped = arith.xori %bits, %sign : i32
      %negated = llvm.bitcast %flipped : i32 to f32
      %empty = llvm.mlir.undef : vector<2xf32>
      %half = llvm.insertelement %high, %empty[%zero : i32] : vector<2xf32>
      %full = llvm.insertelement %negated, %half[%one : i32] : vector<2xf32>
      llvm.store %full, %own : vector<2xf32>, !llvm.ptr<1>"""
    )
    run_body(body, "%x: !pto.ptr<f32, gm>", x)
    check(x, want, "llvm ops")


def test_buffer_in_scalar_code():
    x = np.int32([5, 6, 7, 8])
    run_body(
        """
    %copy = pto.alloc_buffer 4 : !pto.ptr<i32, local>
    scf.for %i = %c0 to %c4 step %c1 {
      %v = pto.load %x[%i] : <i32, gm> -> i32
      %mirror = arith.subi %c3, %i : index
      pto.store %v, %copy[%mirror] : <i32, local>, i32
    }
    scf.for %i = %c0 to %c4 step %c1 {
      %v = pto.load %copy[%i] : <i32, local> -> i32
      pto.store %v, %x[%i] : <i32, gm>, i32
    }""",
        "%x: !pto.ptr<i32, gm>",
        x,
    )
    check(x, [8, 7, 6, 5], "scalar buffer")


test_slots()
test_two_buffers_through_a_loop()
test_first_use_in_a_loop()
test_llvm_spelling()
test_buffer_in_scalar_code()
