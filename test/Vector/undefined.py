# RUN: %python %s
"""What the vendor's manual forbids is an error where the compiler can see it, and otherwise a finding."""

import numpy as np
from command import compiled, refused
from runtest import run, sample
from scope import Scope, mask_type, vreg

ALIGN = "!pto.align"


def finds(scope, kind, *messages):
    done = run(scope.kernel(), np.frombuffer(scope.image, np.uint8).copy(), findings=[kind])
    assert all(message in done.stderr for message in messages), done.stderr


def at_run_time(scope, number, kind):
    """A number that the compiler cannot see: there is one block."""
    one = scope.define("pto.get_block_num", "i64", into=scope.prologue)
    value = scope.define(f"arith.muli {one}, {scope.constant(number, 'i64')} : i64", "i64", into=scope.prologue)
    cast = "index_cast" if kind == "index" else "trunci"
    return value if kind == "i64" else scope.define(f"arith.{cast} {value} : i64 to {kind}", kind, into=scope.prologue)


def advanced(scope, pointer, count):
    text = f"pto.addptr {pointer}, {at_run_time(scope, count, 'index')} : {pointer.type} -> {pointer.type}"
    return scope.define(text, pointer.type, into=scope.prologue)


def start():
    scope = Scope()
    return scope, scope.memory(sample("ui32", 1024)), scope.mask(np.ones(64, bool))


def test_alignment():
    for name in ("vgather2", "vscatter"):
        scope, memory, mask = start()
        indices, base = scope.load(np.arange(64, dtype=np.uint32)), advanced(scope, memory, 1)
        if name == "vscatter":
            scope.op(name, indices, base, indices, mask, to=[])
        else:
            scope.expect(scope.op(name, base, indices, mask, to=vreg("ui32")), np.zeros(1), name)
        finds(scope, "misaligned", "32")

    scope, memory, mask = start()
    state = scope.define(f"pto.init_align : {ALIGN}", ALIGN)
    state, end = scope.op("pstu", state, mask, advanced(scope, memory, 1), to=[ALIGN, memory.type])
    scope.op("vstas", state, end, scope.constant(0, "i32"), to=[])
    finds(scope, "misaligned", "8")

    scope, memory, _ = start()
    types = vreg("ui32"), memory.type
    step = at_run_time(scope, 3, "index")
    value, _ = scope.define(f"pto.vlds {memory}[{step}] : {memory.type} -> {', '.join(types)}", *types)
    scope.expect(value, np.zeros(1), "post-update vlds")
    finds(scope, "misaligned", "advances its pointer by 12 bytes")


def test_operands():
    scope, memory, mask = start()
    words, halves, samples = (scope.load(sample(element)) for element in ("ui32", "ui16", "ui8"))
    bytes_mask = scope.op("pset_b8", "PAT_ALL", to=mask_type(256))
    half = at_run_time(scope, 3, "index")
    for result in (
        scope.op("vshls", words, at_run_time(scope, -1, "i16"), mask),
        scope.op("dhistv2", halves, samples, bytes_mask, at_run_time(scope, 2, "i32")),
        scope.define(f"pto.vzunpack {halves}, {half} : {halves.type} -> {vreg('ui32')}", vreg("ui32")),
    ):
        scope.expect(result, np.zeros(1), "unused")
    finds(scope, "bad-operand", "a shift by -1", "names half 2", "names half 3")

    state = scope.define(f"pto.init_align : {ALIGN}", ALIGN)
    for name, operands, error in [
        ("chistv2", (halves, samples, bytes_mask, scope.constant(2, "i32")), "takes bin 0 or 1, not 2"),
        ("vshrs", (words, scope.constant(-3, "i16"), mask), "cannot shift by -3"),
        ("vstus", (state, scope.constant(65, "i32"), words, memory), "0 to 64 elements of a register, not 65"),
    ]:
        scope.op(name, *operands)
        refused(scope.kernel(), error)
        scope.body.pop()

    scope, memory, mask = start()
    state = scope.define(f"pto.init_align : {ALIGN}", ALIGN)
    for kept in [scope.op("vsqz", scope.load(sample("ui32")), mask) for _ in range(2)]:
        state = scope.op("vstur", state, scope.op("vnot", kept, mask), memory, "POST_UPDATE")
    scope.op("vstar", state, memory, to=[])
    finds(scope, "bad-operand", "no vstur has stored", "no vsqz has given")


def merge(lengths, config, starts, number, destination=20_000):
    scope = Scope()
    memory = scope.memory(np.zeros(32768, np.float32))
    pointers = [advanced(scope, memory, 2 * record) for record in (destination // 2, *starts)]
    counts = sum(length << 16 * index for index, length in enumerate(lengths))
    operands = [*pointers, number(scope, counts, "i64"), number(scope, config, "i64")]
    scope.epilogue.append(f"pto.vmrgsort4 {', '.join(map(str, operands))} : {', '.join(x.type for x in operands)}")
    return scope


def test_merges():
    apart = (0, 8, 16, 24)
    for lengths, config, error, finding in [
        ((8, 8, 8, 8), 0x501, "takes 3, 7 or 15", "first two, three or four lists"),
        ((4096, 8, 0, 0), 0x301, "at most 4095 records", "at most 4,095 records"),
        ((8, 8, 8, 4), 0xF02, "lists of one length", "repeats only on four lists"),
        ((8, 8, 8, 8), 0x1F02, "cannot then stop early", "repeats only on four lists"),
    ]:
        refused(merge(lengths, config, apart, Scope.constant).kernel(), error)
        finds(merge(lengths, config, apart, at_run_time), "bad-operand", finding)
    finds(merge((8,) * 4, 0xF02, (0, 8, 16, 32), at_run_time), "bad-operand", "back to back")
    finds(merge((8,) * 4, 0xF01, apart, at_run_time, destination=48), "bad-operand", "its own lists")

    # The A5 may not take no repeats for nothing to do, so the instruction must not run.
    for number in (Scope.constant, at_run_time):
        scope = merge((8,) * 4, 0xF00, apart, number)
        scores = scope.memory(sample("f32"))
        operands = scores, scores, scores, number(scope, 0, "index")
        scope.epilogue.append(f"pto.vbitsort {', '.join(map(str, operands))} : {', '.join(x.type for x in operands)}")
        ran = run(scope.kernel(), np.frombuffer(scope.image, np.uint8).copy()).stats["intrinsics"]
        assert not any(count for name, count in ran.items() if "VMRGSORT" in name or "VBS32" in name), ran


def open_streams(count, kind):
    scope, memory, _ = start()
    pointers = [advanced(scope, memory, 130 * index + 1) for index in range(count)]
    if kind == "load":
        states = [scope.op("vldas", pointer, to=ALIGN) for pointer in pointers]
        for pointer, state in zip(pointers, states, strict=True):
            scope.expect(scope.op("vldus", pointer, state, to=[vreg("ui32"), ALIGN])[0], np.zeros(1), "vldus")
    else:
        value, one = scope.load(sample("ui32")), scope.constant(1, "i32")
        states = [scope.define(f"pto.init_align : {ALIGN}", ALIGN) for _ in pointers]
        states = [scope.op("vstus", state, one, value, at) for state, at in zip(states, pointers, strict=True)]
        for pointer, state in zip(pointers, states, strict=True):
            scope.op("vstas", state, pointer, one, to=[])
    return scope.kernel()


def test_missing_instructions():
    """The compiler never emits these, but IR from elsewhere may have them."""
    mask, pointer = "<256 x i1> zeroinitializer", "ptr addrspace(6) null"
    byte, brain, word, wide = (
        f"<{lanes}> zeroinitializer" for lanes in ("256 x i8", "128 x bfloat", "64 x float", "32 x i64")
    )
    calls = {
        **{f"{name}.u.x.v256i8": ("<256 x i8>", byte, mask) for name in ("vcgadd", "vcmax", "vcgmin")},
        "vcmin.s.x.v128bf16": ("<128 x bfloat>", brain, mask),
        "vmuls.u.x.v256i8": ("<256 x i8>", byte, "i8 3", mask),
        "vmula.u.m.v256i8": ("<256 x i8>", byte, byte, byte, mask),
        "vcmp.lt.s.z.v32i64": ("<256 x i1>", wide, wide, mask),
        "vcvtff.f322f8e4m3.x": ("<256 x i8>", word, mask, "i32 4, i32 1, i32 0"),
        "vcvtff.bf162f16.x": ("<128 x half>", brain, mask, "i32 0, i32 5"),
        "vldsx1.v256i8": ("<256 x i8>", pointer, "i32 0, i32 21, i32 0"),
    }
    body = "".join(f"  call {kind} @llvm.hivm.{name}({', '.join(rest)})\n" for name, (kind, *rest) in calls.items())
    said = run(f"define void @kernel_mix_aiv() {{\n{body}  ret void\n}}", findings=["unsupported-op"]).stderr
    assert all(name in said for name in calls), said


def test_equal_offsets():
    """Any lane may stay, which matters only if their values differ and the result is used."""
    for values, is_used in [(np.arange(64), True), (np.arange(64), False), (np.arange(64) // 2, True)]:
        scope, memory, mask = start()
        scope.op(
            "vscatter",
            scope.load(np.uint32(values)),
            memory,
            scope.load(np.arange(64, dtype=np.uint32) // 2),
            mask,
            to=[],
        )
        if not is_used:
            scope.define('pto.mem_bar "VV_ALL"')
            scope.op("vscatter", *(same := [scope.load(np.arange(64, dtype=np.uint32))]), memory, *same, mask, to=[])
        if is_used and values[1]:
            finds(scope, "undefined-value", "lanes of this scatter have the same offset")
        else:
            scope.expect_memory(memory, np.arange(32, dtype=np.uint32), "equal offsets")
            scope.run(["9.0.0"])


test_alignment()
test_operands()
test_merges()
for kind in ("load", "store"):
    compiled(open_streams(4, kind))
    refused(open_streams(5, kind), f"5 unaligned {kind} streams are open here")
test_missing_instructions()
test_equal_offsets()
