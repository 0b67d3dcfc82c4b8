# RUN: %python %s %examples
"""However a kernel was saved, it compiles to the same bytes; what is no kernel is named for what it is."""

import subprocess
import sys
import tempfile
from pathlib import Path

from command import compiled, ptoas, refused

examples = sorted(Path(sys.argv[1]).glob("*.pto"))
assert examples
for example in examples:
    clean = example.read_bytes()
    want = compiled(clean)
    forms = {
        "again": clean,
        "generic": compiled(clean, "--emit-pto-ir", "--mlir-print-op-generic"),
        "locations": compiled(clean, "--emit-pto-ir", "--mlir-print-debuginfo"),
        "bytecode": subprocess.check_output(["pto-opt", "--emit-bytecode", example]),
    }
    for name, form in forms.items():
        assert compiled(form) == want, f"{example.name}: {name}"

assert compiled(clean.replace(b"\n", b"\r\n")) == want
assert compiled(b"\xef\xbb\xbf" + clean) == want
assert compiled(subprocess.check_output(["pto-opt"], input=b"\xef\xbb\xbf" + clean)) == want
assert compiled(clean.rstrip()) == want
assert compiled("// 64×f32 的 kernel\n".encode() + clean) == want  # noqa: RUF001

with tempfile.TemporaryDirectory(suffix=" 算子 dir") as folder:
    source, output = Path(folder, "my kernel é.pto"), Path(folder, "out %d é.ll")
    source.write_bytes(clean)
    assert ptoas(source, "--emit-vpto-llvm-ir", "-o", output).returncode == 0
    assert output.read_bytes() == want

for encoding in ("utf-16", "utf-16-le", "utf-16-be"):
    refused(clean.decode().encode(encoding), "the file is UTF-16; save it as UTF-8")
refused("", "the file is empty")
refused("// only a comment\n", "the file is empty")
refused(want, "this is LLVM IR")
refused("\nfunc.func private @f(!pto.vreg<64×f32>)", "types are written with the letter x", line=2)  # noqa: RUF001
for character in "\u00a0\u201c\u2192\uff0c\U0001f600":
    refused(f"\nfunc.func private @f(i32{character}i32)", f"U+{ord(character):04X} '{character}'", line=2)
refused(b"func.func private @f(i32\xa0)", "this byte is not UTF-8")

# The first function's missing value is defined in the second, which then fails to parse.
uses = "".join(f"pto.set_ctrl %v{index} : i64\n" for index in range(200))
definitions = "".join(f"%v{index} = pto.get_ctrl : i64\n" for index in range(200))
refused(
    f"module {{ func.func @a() {{ {uses} return }} func.func @b() {{ {definitions} pto.tarp", "unknown op", line=401
)

# An scf op's operand is defined only inside its own region.
HEADER = "func.func @f(%n: index, %c: i1, %v: i64) attributes {pto.kernel} {\n"
for opening, definition in (
    ("scf.for %i = %x to %n step %n {", "%x = arith.constant 1 : index }"),
    ("scf.if %x { } else {", "%y, %x = arith.addui_extended %v, %v : i64, i1 }"),
    ("scf.index_switch %x case 1 { scf.yield } default { scf.if %c {", "%x = arith.constant 1 : index } }"),
    ("scf.while (%a = %x, %b = %v) : (i64, i64) -> i64 { scf.condition(%c) %a : i64 } do {", "^bb0(%x: i64): }"),
):
    refused(f"{HEADER}{opening}\n{definition}\nreturn }}", "'%x' is defined here, but an scf op outside", line=3)
# A loop's first values and a branch's operands define nothing.
compiled(
    HEADER
    + """scf.for %i = %n to %n step %n {
      %r:2 = scf.for %j = %n to %n step %n iter_args(%a = %n, %b = %n) -> (index, index) {
        scf.yield %a, %b : index, index
      }
      scf.execute_region { cf.br ^next(%n : index) ^next(%k: index): scf.yield }
    }
    return }"""
)
