# RUN: %python %s
"""Valid programs of unusual shape. Each reads rows 0 to 3 of `%ub`, and leaves its answer in row 4."""

import re

import numpy as np
from command import refused
from runtest import check, run, sample

rows = sample("si32", 256, special=False).reshape(4, 64) >> 8
SHORTHANDS = {
    r"LOAD (%\w+)": r"pto.vlds %ub[\1] : !ub -> !v",
    r"ADD (%[\w#]+), (%[\w#]+)": r"pto.vadd \1, \2, %all : !v, !v, !m -> !v",
    r"ADDS (%[\w#]+), (%[\w#]+)": r"pto.vadds \1, \2, %all : !v, i32, !m -> !v",
    r"ANSWER (%[\w#]+)": r"pto.vsts \1, %ub[%c256], %all : !v, !ub, !m",
    r"FENCE": "pto.barrier <PIPE_ALL>",
}


def source(body, helpers=""):
    text = f"""!v = !pto.vreg<64xi32>
    !m = !pto.mask<b32>
    !ub = !pto.ptr<i32, ub>
    !gm = !pto.ptr<i32, gm>
    {helpers}
    func.func @test(%gm: !gm, %n: index, %yes: i1, %seven: si32) attributes {{pto.kernel}} {{
      CONSTANTS
      %ub = pto.castptr %l0 : i64 -> !ub
      pto.mte_gm_ub %gm, %ub, %l0, %l256 nburst(%l5, %l256, %l256) : !gm, !ub, i64, i64, i64, i64, i64
      FENCE
      %all = pto.pset_b32 "PAT_ALL" : !m
      {body}
      FENCE
      pto.mte_ub_gm %ub, %gm, %l256 nburst(%l5, %l256, %l256) : !ub, !gm, i64, i64, i64, i64
      return
    }}"""
    for short, long in SHORTHANDS.items():
        text = re.sub(short, long, text)
    kinds = {"c": "index", "w": "i32", "l": "i64"}
    names = sorted(set(re.findall(r"%([cwl])(-?\d+)\b", text)))
    return text.replace("CONSTANTS", "\n".join(f"%{k}{n} = arith.constant {n} : {kinds[k]}" for k, n in names))


def expect(label, want, body, helpers=""):
    for flags in ([], ["-O0"]):
        memory = np.concatenate([rows, np.zeros((1, 64), np.int32)])
        run(source(body, helpers), memory, 4, 1, 7, flags=flags)
        check(memory[4], want, label)


expect(
    "a vector and a mask through scf.while",
    np.where(np.arange(64) < 32, rows.sum(0), 0),
    """%first = LOAD %c0
    %end = arith.muli %n, %c64 : index
    %r:3 = scf.while (%at = %c64, %sum = %first, %m = %all) : (index, !v, !m) -> (!v, !m, index) {
      %go = arith.cmpi slt, %at, %end : index
      scf.condition(%go) %sum, %m, %at : !v, !m, index
    } do {
    ^bb0(%sum: !v, %m: !m, %at: index):
      %row = LOAD %at
      %more = pto.vadd %sum, %row, %m : !v, !v, !m -> !v
      %half = pto.pset_b32 "PAT_VL32" : !m
      %next = arith.addi %at, %c64 : index
      scf.yield %next, %more, %half : index, !v, !m
    }
    ANSWER %r#0""",
)
expect(
    "a loop of branches with two exits",
    rows[:3].sum(0),
    """%first = LOAD %c0
    cf.br ^head(%c1, %first : index, !v)
    ^head(%i: index, %sum: !v):
      %go = arith.cmpi slt, %i, %n : index
      cf.cond_br %go, ^body, ^done(%first : !v)
    ^body:
      %at = arith.muli %i, %c64 : index
      %row = LOAD %at
      %more = ADD %sum, %row
      %next = arith.addi %i, %c1 : index
      %enough = arith.cmpi eq, %i, %c2 : index
      cf.cond_br %enough, ^done(%more : !v), ^head(%next, %more : index, !v)
    ^done(%total: !v):
      ANSWER %total""",
)
expect(
    "a loop of branches with a fence, and vectors between its blocks",
    rows.sum(0),
    """cf.br ^head(%c0 : index)
    ^head(%i: index):
      %at = arith.muli %i, %c64 : index
      %row = LOAD %at
      %sum = LOAD %c256
      cf.cond_br %yes, ^add, ^store(%sum : !v)
    ^add:
      %more = ADD %sum, %row
      cf.br ^store(%more : !v)
    ^store(%total: !v):
      ANSWER %total
      FENCE
      %next = arith.addi %i, %c1 : index
      %go = arith.cmpi slt, %next, %n : index
      cf.cond_br %go, ^head(%next : index), ^done
    ^done:""",
)
expect(
    "a switch on a negative number",
    rows[2],
    """%key = arith.select %yes, %w-3, %w1 : i32
    %a = LOAD %c0
    %b = LOAD %c128
    cf.switch %key : i32, [default: ^done(%a : !v), 1: ^done(%a : !v), -3: ^done(%b : !v)]
    ^done(%row: !v):
      ANSWER %row""",
)
expect(
    "a select of vectors, masks and pointers",
    np.where(np.arange(64) < 8, rows[1] + rows[2], 0),
    """%a = LOAD %c0
    %b = LOAD %c64
    %few = pto.pset_b32 "PAT_VL8" : !m
    %far = pto.addptr %ub, %c192 : !ub -> !ub
    %v = arith.select %yes, %b, %a : !v
    %m = arith.select %yes, %few, %all : !m
    %p = arith.select %yes, %far, %ub : !ub
    %row = pto.vlds %p[%c-64] : !ub -> !v
    %sum = pto.vadd %v, %row, %m : !v, !v, !m -> !v
    ANSWER %sum""",
)
expect(
    "calls that pass vectors and return early",
    rows[0] + 7,
    """%a = LOAD %c0
    %r:2 = func.call @pick(%a, %seven, %yes) : (!v, si32, i1) -> (!v, !m)
    pto.vsts %r#0, %ub[%c256], %r#1 : !v, !ub, !m""",
    """func.func @pick(%a: !v, %by: si32, %add: i1) -> (!v, !m) {
      %all = pto.pset_b32 "PAT_ALL" : !m
      cf.cond_br %add, ^add, ^keep
    ^keep:
      return %a, %all : !v, !m
    ^add:
      %sum = pto.vadds %a, %by, %all : !v, si32, !m -> !v
      return %sum, %all : !v, !m
    }""",
)
expect(
    "vector code in a recursion",
    rows.sum(0),
    "func.call @sum(%ub, %n) : (!ub, index) -> ()",
    """func.func private @sum(%ub: !ub, %count: index) {
      CONSTANTS
      %any = arith.cmpi sgt, %count, %c0 : index
      scf.if %any {
        %last = arith.subi %count, %c1 : index
        %all = pto.pset_b32 "PAT_ALL" : !m
        func.call @sum(%ub, %last) : (!ub, index) -> ()
        FENCE
        %at = arith.muli %last, %c64 : index
        %row = LOAD %at
        %sum = LOAD %c256
        %more = ADD %sum, %row
        ANSWER %more
      }
      return
    }""",
)
expect(
    "a fence in a loop in a scope, with a count carried over it",
    np.where(np.arange(64) < 8, rows[3], rows[2]),
    """pto.vecscope {
      %left = scf.for %i = %c0 to %n step %c1 iter_args(%count = %w200) -> i32 {
        %at = arith.muli %i, %c64 : index
        %m, %next = pto.plt_b32 %count : i32 -> !m, i32
        %row = LOAD %at
        pto.vsts %row, %ub[%c256], %m : !v, !ub, !m
        FENCE
        scf.yield %next : i32
      }
    }""",
)
expect(
    "scalar control flow amid vector code, used after a fence",
    rows[0] + rows[2],
    """%a = LOAD %c0
    %at = scf.if %yes -> index {
      %twice = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %c0) -> index {
        %more = arith.addi %sum, %c32 : index
        scf.yield %more : index
      }
      scf.yield %twice : index
    } else {
      scf.yield %c64 : index
    }
    ANSWER %a
    FENCE
    %b = LOAD %at
    %c = LOAD %c256
    %sum = ADD %b, %c
    ANSWER %sum""",
)
expect(
    "a scalar load amid vector code, used after a fence",
    rows[0] + rows[1, 0],
    """%a = LOAD %c0
    %x = pto.load %ub[%c64] : !ub -> i32
    ANSWER %a
    FENCE
    %c = LOAD %c256
    %sum = ADDS %c, %x
    ANSWER %sum""",
)
expect(
    "a scalar load whose address is itself loaded, both used after a fence",
    rows[0] + (rows[1, 0] & 63) + rows[0, rows[1, 0] & 63],
    """%a = LOAD %c0
    %x = pto.load %ub[%c64] : !ub -> i32
    %small = arith.andi %x, %w63 : i32
    %at = arith.index_cast %small : i32 to index
    %y = pto.load %ub[%at] : !ub -> i32
    ANSWER %a
    FENCE
    %again = arith.index_cast %at : index to i64
    pto.set_mov_pad_val %again : i64
    pto.set_mov_pad_val %y : i32
    %c = LOAD %c256
    %d = ADDS %c, %small
    %sum = ADDS %d, %y
    ANSWER %sum""",
)
CHAIN = "%{0}0 = pto.vci %w0 : i32 -> !v\n" + "".join(
    f"%{{0}}{step + 1} = ADDS %{{0}}{step}, %w{step}\n" for step in range(200)
)
expect(
    "one long computation on both sides of a fence",
    2 * (np.arange(64) + sum(range(200))),
    CHAIN.format("x") + "ANSWER %x200\nFENCE\n" + CHAIN.format("y") + "%old = LOAD %c256\n"
    "%sum = ADD %old, %y200\nANSWER %sum",
)
expect(
    "a loop whose bound MLIR would take for 0 or 1",
    rows[0] + 3,
    """%seven32 = builtin.unrealized_conversion_cast %seven : si32 to i32
    %small = arith.andi %seven32, %w1048575 : i32
    %flipped = arith.xori %small, %w524287 : i32
    %negative = arith.subi %flipped, %w524287 : i32
    %end = arith.muli %negative, %w-10000 : i32
    %first = LOAD %c0
    %total = scf.for %i = %w0 to %end step %w25000 iter_args(%sum = %first) -> !v : i32 {
      %more = ADDS %sum, %w1
      scf.yield %more : !v
    }
    ANSWER %total""",
)
expect(
    "a loop whose bound is carried by a short loop",
    rows[0] + sum(len(range(0, 68000 + 1100 * trip, 25000)) for trip in range(10)),
    """%first = LOAD %c0
    %total:2 = scf.for %i = %w0 to %w10 step %w1 iter_args(%outer = %first, %end = %w68000) -> (!v, i32) : i32 {
      %inner = scf.for %j = %w0 to %end step %w25000 iter_args(%sum = %outer) -> !v : i32 {
        %more = ADDS %sum, %w1
        scf.yield %more : !v
      }
      %further = arith.addi %end, %w1100 : i32
      scf.yield %inner, %further : !v, i32
    } {pto.unroll = "disable"}
    ANSWER %total#0""",
)
expect(
    "a logical load at an offset that a loop carries",
    sum(rows.ravel()[at : at + 64] for at in (0, 3)),
    """%zero = pto.vmi.vbrc %w0 : i32 -> !pto.vmi.vreg<64xi32>
    %end = arith.muli %n, %c32 : index
    %total:2 = scf.for %i = %c0 to %end step %c64 iter_args(%sum = %zero, %at = %c0) -> (!pto.vmi.vreg<64xi32>, index) {
      %row = pto.vmi.vload %ub[%at] : !ub -> !pto.vmi.vreg<64xi32>
      %more = pto.vmi.vadd %sum, %row : !pto.vmi.vreg<64xi32>, !pto.vmi.vreg<64xi32> -> !pto.vmi.vreg<64xi32>
      %next = arith.addi %at, %c3 : index
      scf.yield %more, %next : !pto.vmi.vreg<64xi32>, index
    }
    pto.vmi.vstore %total#0, %ub[%c256] : !pto.vmi.vreg<64xi32>, !ub""",
)
expect(
    "a loop from a negative bound to the edge of 16 bits",
    rows[0] + sum(range(-32768, 32767, 16383)),
    """%first = LOAD %c0
    %total = scf.for %i = %w-32768 to %w32767 step %w16383 iter_args(%sum = %first) -> !v : i32 {
      %more = ADDS %sum, %i
      scf.yield %more : !v
    }
    ANSWER %total""",
)
kept = rows[0][rows[0] > 0]
SQUEEZE = """pto.sprclr "AR"
    %a = LOAD %c0
    %positive = pto.vcmps %a, %w0, %all, "gt" : !v, i32, !m -> !m
    {}
    %to = pto.addptr %ub, %c256 : !ub -> !ub
    %start = pto.init_align : !pto.align
    %state = pto.vstur %start, %value, %to, "POST_UPDATE" : !pto.align, !v, !ub -> !pto.align
    pto.vstar %state, %to : !pto.align, !ub"""
expect(
    "arithmetic between vsqz and vstur",
    np.pad(kept + 5, (0, 64 - len(kept))),
    SQUEEZE.format("%kept = pto.vsqz %a, %positive : !v, !m -> !v\n%value = ADDS %kept, %w5"),
)
expect(
    "a vsqz in each arm of a branch",
    np.pad(kept, (0, 64 - len(kept))),
    SQUEEZE.format("""%value = scf.if %yes -> !v {
      %kept = pto.vsqz %a, %positive : !v, !m -> !v
      scf.yield %kept : !v
    } else {
      %kept = pto.vsqz %a, %all : !v, !m -> !v
      scf.yield %kept : !v
    }"""),
)
expect(
    "a grouped copy after the loops of the older copies were set",
    rows[1],
    """%from = pto.addptr %gm, %c64 : !gm -> !gm
    %to = pto.addptr %ub, %c256 : !ub -> !ub
    pto.set_loop1_stride_outtoub %l256, %l0 : i64, i64
    pto.set_loop_size_outtoub %l2, %l1 : i64, i64
    pto.mte_gm_ub %from, %to, %l0, %l256 nburst(%l1, %l0, %l0) : !gm, !ub, i64, i64, i64, i64, i64""",
)
refused(
    source("""%a = LOAD %c0
    ANSWER %a
    pto.mem_bar "VST_LD"
    %x = pto.load %ub[%c256] : !ub -> i32
    ANSWER %a
    pto.store %x, %gm[%c0] : !gm, i32"""),
    "cannot leave its vector scope",
)
