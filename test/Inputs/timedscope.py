"""Writes vector scopes as HIVM IR, so that a test decides the exact order of their instructions."""

import re

from runtest import run

MASK, UB = "<256 x i1>", "ptr addrspace(6)"
BARRIER = "call void @llvm.hivm.mem.bar.vst.vld()"
# The cycles in which a kernel of `Body` decodes its mask and sets up its loops.
BEFORE_LOOP = 1 + 2
CARRIER = '!0 = distinct !{!0, !1}\n!1 = !{!"llvm.loop.aivector_scope"}\n'


class Body:
    """The body of a loop. Each method appends an instruction and returns its result."""

    def __init__(self, element="f32"):
        self.scalar, lanes = ("float", 64) if element == "f32" else ("half", 128)
        self.type, self.suffix, self.lines = f"<{lanes} x {self.scalar}>", f"v{lanes}{element}", []
        # The last basic block of the body.
        self.latch = "%loop"

    def define(self, call):
        self.lines.append(f"%v{len(self.lines)} = call {self.type} @llvm.hivm.{call}")
        return f"%v{len(self.lines) - 1}"

    def load(self, offset=0):
        return self.define(f"vldsx1.{self.suffix}({UB} null, i32 {offset}, i32 0, i32 0)")

    def op(self, name, *operands):
        scalar = [f"{self.scalar} 1.0"] if name.endswith("s") else []
        arguments = [*(f"{self.type} {each}" for each in operands), *scalar, f"{MASK} %all"]
        return self.define(f"{name}.{self.suffix}.x({', '.join(arguments)})")

    def chain(self, name, value, length):
        for _ in range(length):
            value = self.op(name, value)
        return value

    def store(self, value):
        arguments = f"{self.type} {value}, {UB} null, i32 256, i32 2, i32 0, {MASK} %all"
        self.lines.append(f"call void @llvm.hivm.vstsx1.{self.suffix}({arguments})")

    def scalar_op(self, text):
        """`%count` is the number of the iteration."""
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def barrier(self):
        self.lines.append(BARRIER)

    def interleave(self, copies):
        """Unrolls the body, with the copies of each instruction side by side."""
        self.lines = [re.sub(r"%v\d+", rf"\g<0>.{copy}", line) for line in self.lines for copy in range(copies)]

    def kernel(self, iterations, carried="%carried", before="", after="", passes=1):
        """`%carried` is the value that `carried` had in the previous iteration. A mem_bar parts the passes."""
        body = "\n".join(self.lines)
        return f"""define void @timed_mix_aiv(ptr addrspace(1) %gm) {{
  {before}
  br label %scope
scope:
  %all = call {MASK} @llvm.hivm.pset.b8(i32 0)
  br label %pass
pass:
  %passes = phi i32 [1, %scope], [%nextPass, %between]
  br label %loop
loop:
  %count = phi i32 [0, %pass], [%next, {self.latch}]
  %carried = phi {self.type} [zeroinitializer, %pass], [{carried}, {self.latch}]
  {body}
  %next = add i32 %count, 1
  %more = icmp ult i32 %next, {iterations}
  br i1 %more, label %loop, label %passed
passed:
  %again = icmp ult i32 %passes, {passes}
  br i1 %again, label %between, label %latch
between:
  {BARRIER}
  %nextPass = add i32 %passes, 1
  br label %pass
latch:
  br i1 false, label %scope, label %exit, !llvm.loop !0
exit:
  {after}
  ret void
}}
{CARRIER}"""

    def cycles(self, iterations, carried="%carried", passes=1, flags=(), **options):
        """The iterations all store to one place, which does not matter to their time."""
        kernel = self.kernel(iterations, carried, passes=passes)
        return run(kernel, 0, flags=["--no-check", *flags], **options).stats["vector_cycles"]
