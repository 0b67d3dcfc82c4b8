# RUN: %python %s
"""Programs that verify, and that the hardware cannot run, are refused at the line that asks too much."""

from command import refused

UB = "%ub = pto.inttoptr %n : i64 -> !pto.ptr<i8, ub>"
CASES = {
    "is 3000000, but the hardware takes 0 to 2097151": f"""{UB}
        %bytes = arith.constant 3000000 : i64
        pto.mte_gm_ub %gm, %ub, %n, %bytes nburst(%n, %n, %n) : !pto.ptr<i8, gm>, !pto.ptr<i8, ub>""",
    "needs a constant offset from -128 to 127; 'pto.psts' takes any offset": f"""{UB}
        %m = pto.pset_b8 "PAT_H" : !pto.mask<b8>
        pto.psti %m, %ub[%at], "NORM" : !pto.mask<b8>, !pto.ptr<i8, ub>, index""",
    "needs a positive step, not 0": """%step = arith.constant 0 : i64
        %end = arith.addi %n, %n : i64
        scf.for %i = %n to %end step %step : i64 { pto.trap }""",
    "can only change the sign of an integer type": """
        %x = builtin.unrealized_conversion_cast %n : i64 to f32 pto.set_mov_pad_val %x : f32""",
    "cannot compute with 8-bit floats on the scalar unit": """%x = arith.uitofp %n : i64 to f8E5M2 \
        %bits = arith.bitcast %x : f8E5M2 to i8 pto.set_mov_pad_val %bits : i8""",
    "which the A5 does not have": """%x = arith.uitofp %n : i64 to f80 \
        %y = arith.truncf %x : f80 to f32 pto.set_mov_pad_val %y : f32""",
    "rounds only to nearest even": """%x = arith.uitofp %n : i64 to f32
        %y = arith.truncf %x upward : f32 to f16 pto.set_mov_pad_val %y : f16""",
    "is not supported on the A5": "scf.forall (%i) in (%at) { pto.trap }",
}
for message, body in CASES.items():
    head = f"func.func @k(%gm: !pto.ptr<i8, gm>, %n: i64, %at: index) attributes {{pto.kernel}} {{ {body}"
    refused(head + "\n return }", message, line=head.count("\n") + 1)

refused("func.func @k(%m: tensor<4xf32>) attributes {pto.kernel} { return }", "pass memory as !pto.ptr")
refused("func.func @k(%n: i32) -> i32 attributes {pto.kernel} { return %n : i32 }", "a kernel cannot return a value")
refused("func.func @llvm.k() attributes {pto.kernel} { return }", "is reserved")
refused("func.func private @unused() { return }", "there is nothing to compile")
