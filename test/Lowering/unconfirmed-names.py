# RUN: %python %s
"""The spelling of the intrinsics that no conformance case uses. docs/reference/unsupported.md lists the unconfirmed.

pto-sim parses these names, so a run would pass with several spellings, and Bisheng may misread a wrong one silently.
"""

import re
from itertools import product

from command import compiled

FP8 = {"f8E4M3FN": "e4m3", "f8E5M2": "e5m2"}
FP4 = {"!pto.f4E2M1x2": "e2m1x2", "!pto.f4E1M2x2": "e1m2x2"}
GM, L1, L0A, L0B, L0C, UB = (f"ptr addrspace({space})" for space in range(1, 7))
lines, expected = [], set()


def define(text):
    lines.append(f"%v{len(lines)} = {text}")
    return f"%v{len(lines) - 1}"


def pointer(element, space):
    kind = f"!pto.ptr<{element}, {space}>"
    return define(f"pto.castptr %n : i64 -> {kind}"), kind


def use(name, *operands, counts=0):
    values, kinds = zip(*operands, *[("%n", "i64")] * counts, strict=True)
    lines.append(f"pto.{name} {', '.join(values)} : {', '.join(kinds)}")


def expect(result, name, *parameters):
    expected.add(f"{result} @llvm.hivm.{name}({', '.join(parameters)})")


def check(section):
    body = "\n".join(lines)
    kernel = (
        f"func.func @k(%n: i64, %i: index, %on: i1) attributes {{pto.kernel}} {{ {section} {{\n{body}\n}} return }}"
    )
    ir = compiled(kernel, "--emit-vpto-llvm-ir", "--cann-output-version=9.0.0").decode()
    missing = expected - set(re.findall(r"(?m)^declare (.*\))", ir))
    assert expected and not missing, missing
    lines.clear()
    expected.clear()


def test_cube():
    for op, types, name in [("mad", FP8, "MAD.{}.c310"), ("mad_mx", FP8, "MMAD.MX.{}"), ("mad_mx", FP4, "MMAD.MX.{}")]:
        for left, right in product(types, types):
            use(op, pointer(left, "l0a"), pointer(right, "l0b"), pointer("f32", "l0c"), counts=3)
            expect("void", name.format(types[left] + types[right]), L0C, L0A, L0B, "i64")
    for element, name in {"bf16": "bf16", "f32": "f32", "i32": "s32"}.items():
        bias = pointer("i32" if element == "i32" else "f32", "bt")
        use("copy_cbuf_to_bt", pointer(element, "l1"), bias, ("%on", "i1"), counts=4)
        expect("void", f"MOV.L1.TO.BT.{name}", "i64", L1, "i64")
    for mode, element, name in [
        *(("nd2nz", element, "ND2NZ.U8.V310") for element in ("i8", "!pto.hif8", *FP8, *FP4)),
        *(("dn2nz", element, "DN2NZ.u8") for element in ("i8", "!pto.hif8", *FP8)),
        *(("dn2nz", element, "DN2NZ.u32") for element in ("i32", "f32")),
    ]:
        numbers = [("%n", "i64")] * 6
        use(f"copy_gm_to_cbuf_multi_{mode}", pointer(element, "gm"), pointer(element, "l1"), *numbers, ("%on", "i1"))
        expect("void", f"MOV.OUT.TO.L1.MULTI.{name}", L1, GM, "i64", "i64")
    use("set_loop2_stride_outtol1", counts=1)
    expect("void", "SET.LOOP2.STRIDE.OUTTOL1", "i64")
    check("pto.section.cube")


def test_vector():
    for element in ("f16", "f32"):
        scores = pointer(element, "ub")
        use("vbitsort", scores, scores, pointer("i32", "ub"), ("%i", "index"))
        expect("void", f"VBS32.V300.{element}", UB, UB, UB, "i64")
        use("vmrgsort4", *[scores] * 5, counts=2)
        expect("void", f"VMRGSORT.{element}.V300", UB, UB, "i64", "i64")
    check("pto.section.vector")


def test_threads():
    def load(kind):
        address, pointer_type = pointer(kind, "gm")
        return define(f"pto.load {address}[%i] : {pointer_type} -> {kind}")

    def store(text, kind):
        value, (address, pointer_type) = define(text), pointer(kind, "gm")
        lines.append(f"pto.store {value}, {address}[%i] : {pointer_type}, {kind}")

    # Each type's name in LLVM, and in an intrinsic.
    types = {
        "f16": ("half", "fp16"),
        "bf16": ("bfloat", "bf16"),
        "f32": ("float", "fp32"),
        "si32": ("i32", "s32"),
        "ui32": ("i32", "u32"),
        "si64": ("i64", "s64"),
        "ui64": ("i64", "u64"),
        "vector<2xf16>": ("<2 x half>", "f16x2"),
        "vector<2xbf16>": ("<2 x bfloat>", "bf16x2"),
    }
    updates = ["exch", "add", "sub", "min", "max", "and", "or", "xor", "cas"]
    for kind, space, update in product(types, ("gm", "ub"), updates):
        llvm, name = types[kind]
        if (update in ("and", "or", "xor") and kind[1] != "i") or (space, llvm) == ("ub", "i64"):
            continue
        if kind in ("f16", "bf16") and update not in ("add", "min", "max"):
            continue
        (address, pointer_type), count = pointer(kind, space), 1 + (update == "cas")
        define(f"pto.atomic_{update} {address}, {', '.join([load(kind)] * count)} : {pointer_type}, {kind} -> {kind}")
        if kind[1] == "i" and update not in ("min", "max"):
            name = ("u" if update in ("and", "or", "xor") else "s") + name[1:]
        letter, where = ("G", GM) if space == "gm" else ("S", UB)
        expect(llvm, f"atom.{update.upper()}.{letter}.{name}", where, *[llvm] * count, "i32")

    for op, (kind, letter) in product(("ceil", "floor", "rint", "round"), [("f32", "f"), ("f16", "h"), ("bf16", "y")]):
        store(f"pto.{op} {load(kind)} : {kind} -> {kind}", kind)
        expect(types[kind][0], f"{op}.{letter}", types[kind][0])

    half = "vector<2xf16>"
    types["!pto.hif8x2"] = ("<2 x hifloat8>", "hif8x2")
    for source, target in [("f32", "f32"), ("f32", "ui32"), ("f32", "si64"), (half, "!pto.hif8x2")]:
        store(f"pto.convert {load(source)} round({'h' if source == half else 'a'}) sat : {source} -> {target}", target)
        expect(types[target][0], f"{types[source][1]}.to.{types[target][1]}", types[source][0], "i32", "i32")

    address, pointer_type = pointer("i8", "gm")
    store(f"pto.ldg {address}[%i] : {pointer_type} -> i8", "i8")
    expect("i32", "ldg.cache.s8", GM, "i32")
    check("pto.section.simt<<<32, 1, 1>>>")


test_cube()
test_vector()
test_threads()
