# RUN: %python %s
"""A cap that applies gives one remark at its line, when asked, and the program still compiles."""

from command import ptoas

REDUCTION = "%sums{0} = pto.vmi.vcadd %v, %all {{group = 128}} : !wide, !all -> !sums\n"
STORE = "pto.vmi.vstore %sums{0}, %ub[%c0] : !sums, !ub\n"
KERNEL = """!wide = !pto.vmi.vreg<1024xi32> !sums = !pto.vmi.vreg<128xi32> !all = !pto.vmi.mask<1024xpred>
!ub = !pto.ptr<i32, ub> func.func @k(%n: index) { %c0 = arith.constant 0 : index %ub = pto.castptr %c0 : index -> !ub
%all = pto.vmi.create_mask %n : index -> !all %v = pto.vmi.vload %ub[%c0] : !ub -> !wide
"""
source = KERNEL + REDUCTION.format(0).replace("vcadd", "vcmax") + REDUCTION.format(1)
source += STORE.format(0) + STORE.format(1) + "return }"

quiet, asked = ptoas("--emit-vpto", source=source), ptoas("--emit-vpto", "--cap-remarks", source=source)
assert (quiet.returncode, quiet.stderr) == (0, b""), quiet.stderr
assert asked.stdout == quiet.stdout
remarks = [line for line in asked.stderr.decode().splitlines() if "more than 64 groups in a reduction" in line]
assert [line.split(":")[1] for line in remarks] == ["4"], asked.stderr
