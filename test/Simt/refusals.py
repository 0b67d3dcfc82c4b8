# RUN: %python %s
"""Mistakes in SIMT code. The error must be at the line that ends in `//`."""

from command import refused

KERNEL = """
func.func @k(%gm: !pto.ptr<i32, gm>, %ub: !pto.ptr<i64, ub>, %n: i32, %w: i64, %x: f32) attributes {pto.kernel} {
  %c0 = arith.constant 0 : index
  BODY
  return
}
func.func private @entry() attributes {pto.simt_entry, pto.simt_max_threads = 64 : i32} { return }
func.func private @elsewhere()
"""
BUFFER = "%b = pto.alloc_buffer 1 : !pto.ptr<i32, local>\n"
WRITE = "pto.store %n, %b[%c0] : <i32, local>, i32"
READ = "%v = pto.load %b[%c0] : <i32, local> -> i32 pto.store %v, %gm[%c0] : <i32, gm>, i32"
LAUNCH = "pto.simt_launch @entry<<<%n, %n, %n>>>() : () -> ()"


def threads(body, count=32):
    return f"pto.section.simt<<<{count}, 1, 1>>> {{ {body}\n}}\n"


def refuse(source, message, *flags):
    refused(source, message, *flags, line=source[: source.index("//")].count("\n") + 1)


for message, body in {
    # One op is wrong in itself.
    "needs at least 1 thread along y, not 0": "pto.section.simt<<<1, 0, 1>>> { pto.syncthreads } //",
    "more than the 2048 threads": "pto.section.simt<<<64, 33, 1>>> { pto.syncthreads } //",
    "needs a function @elsewhere with the attribute pto.simt_entry": LAUNCH.replace("entry", "elsewhere") + "//",
    "passes ('i32'), but @entry takes ()": "pto.simt_launch @entry<<<%n, %n, %n>>>(%n) : (i32) -> () //",
    "needs 'signed' or 'unsigned'": "%0 = pto.redux_max %n : i32 -> i32 //",
    "only for integers": "%0 = pto.redux_add %x signed : f32 -> f32 //",
    "that is 16 or 32": "%0 = pto.shuffle_up %n, %n {width = 8 : i32} : i32, i32 -> i32 //",
    "needs a slot from 0 to 122, not 123": "pto.keep %n {slot = 123} : i32 //",
    "needs an even slot": "pto.keep %w {slot = 1} : i64 //",
    "has no 64-bit form for UB": "%0 = pto.atomic_add %ub, %w : !pto.ptr<i64, ub>, i64 -> i64 //",
    "one of nmfv": "%0 = pto.ldg %gm[%c0] l2cache(wtsred) : !pto.ptr<i32, gm> -> i32 //",
    "accesses 'i32' through this pointer, not 'f32'": "pto.stg %x, %gm[%c0] : !pto.ptr<i32, gm>, f32 //",
    "does not convert between integers": "%0 = pto.convert %n round(r) sat signed : i32 -> i64 //",
    "has no conversion from 'i64' to 'f16'": "%0 = pto.convert %w round(r) sat signed : i64 -> f16 //",
    "has no round(o)": "%0 = pto.convert %x round(o) sat : f32 -> bf16 //",
    "write 'sat'": "%0 = pto.convert %x round(r) nosat signed : f32 -> i32 //",
    "cannot turn 32 bits into 64": "%0 = pto.bitcast %x : f32 -> i64 //",
    "needs from 1 element to 32768 bytes": "%0 = pto.alloc_buffer 9000 : !pto.ptr<i32, local> //",
    # Only folding shows that it is wrong.
    "needs at least 1 thread along x, not 0": "%m = arith.subi %n, %n : i32\n" + LAUNCH.replace("%n", "%m") + "//",
    "threads that a core has": "%one = arith.constant 1 : i32 %most = arith.constant 2048 : i32\n"
    "%m = arith.addi %most, %one : i32\n"
    "pto.store_vfsimt_info %n, %m, %n : i32, i32, i32 //",
    "needs a lane from 0 to 1, not 2": "%c1 = arith.constant 1 : index %c2 = arith.addi %c1, %c1 : index\n"
    "%pair = pto.bitcast %w : i64 -> vector<2xi32>\n"
    "%0 = pto.extract_lane %pair[%c2] : vector<2xi32> //\n"
    "pto.store %0, %gm[%c0] : <i32, gm>, i32",
    # An op is in the wrong place.
    "runs only in a SIMT thread": "pto.syncthreads //",
    "move it before or after the launch": threads("pto.barrier #pto.pipe<PIPE_ALL> //"),
    "'pto.ld_dev' op cannot be in SIMT code": threads("%0 = pto.ld_dev %gm[%c0] : !pto.ptr<i32, gm> -> i32 //"),
    "a thread cannot launch threads": threads(LAUNCH + "//"),
    "unless it can be inlined": threads("func.call @elsewhere() : () -> () //"),
    "needs a pto.store_vfsimt_info": "func.call @entry() : () -> () //",
    "after any pto.simt_launch": f"pto.store_vfsimt_info %n, %n, %n : i32, i32, i32 {LAUNCH}\n"
    "call @entry() : () -> () //",
    "starts 125 threads, but": "%m = arith.constant 5 : i32\n" + LAUNCH.replace("%n", "%m") + "//",
    "uses slot 3, which is taken": threads("pto.keep %w {slot = 2} : i64\npto.keep %n {slot = 3} : i32 //"),
    "cannot be in a loop": threads("scf.for %i = %n to %e step %n : i32 {\npto.keep %i {slot = 0} : i32 //\n}").replace(
        "pto.section", "%e = arith.trunci %w : i64 to i32 pto.section"
    ),
    # A buffer cannot live as long as the program asks.
    "is outside SIMT sections": BUFFER + WRITE + "//\n" + threads(READ),
    "has 64 threads, but a buffer that lives here belongs to 32": BUFFER
    + threads(WRITE)
    + threads("pto.syncthreads //", 64)
    + threads(READ),
    "would lose a buffer": BUFFER + threads(WRITE) + LAUNCH + "//\n" + threads(READ),
    "cannot name slots": BUFFER + threads(WRITE + "\npto.keep %n {slot = 9} : i32 //") + threads(READ),
    "keeps 496 bytes between SIMT sections": BUFFER.replace(" 1 ", " 124 ").replace("\n", "//\n")
    + "%i = arith.index_cast %n : i32 to index\n"
    + (threads(WRITE) + threads(READ)).replace("%c0", "%i"),
    # The llvm and math dialects are only partly there.
    "'math.erf' op is not supported": "%0 = math.erf %x : f32 //",
    "'llvm.alloca' op is not supported": "%0 = llvm.alloca %n x f32 : (i32) -> !llvm.ptr //",
    "'llvm.load' op is not supported": "%p = llvm.inttoptr %w : i64 to !llvm.ptr<1>\n"
    "%0 = llvm.load volatile %p : !llvm.ptr<1> -> i32 //",
    "address space that the A5 does not have": "%p = llvm.inttoptr %w : i64 to !llvm.ptr<77> //",
}.items():
    refuse(KERNEL.replace("BODY", body), message)

for message, function in {
    "returns nothing": "@f(%n: i32) -> i32 attributes {pto.simt_entry} { return %n : i32 }",
    "must be from 1 to 2048": "@f() attributes {pto.simt_entry, pto.simt_max_threads = 0 : i32} { return }",
    "from 1 to 2048, not -1": "@f() attributes {pto.simt_entry, pto.simt_max_threads = -1 : i8} { return }",
    "is only for a pto.simt_entry": "@f() attributes {pto.simt_max_threads = 1 : i32} { return }",
    "a local buffer cannot be passed": "@f(%b: !pto.ptr<i8, local>) attributes {pto.simt_entry} { return }",
}.items():
    refuse(KERNEL.replace("BODY", "") + f"func.func {function} //", message)

PAIR_ATOMIC = """%v = pto.bitcast %n : i32 -> vector<2xf16>
  %p = pto.castptr %w : i64 -> !pto.ptr<vector<2xf16>, gm>
  %0 = pto.atomic_add %p, %v : !pto.ptr<vector<2xf16>, gm>, vector<2xf16> -> vector<2xf16> //
  pto.store %0, %p[%c0] : !pto.ptr<vector<2xf16>, gm>, vector<2xf16>"""
refuse(KERNEL.replace("BODY", threads(PAIR_ATOMIC)), "needs CANN 9.0.0", "--cann-output-version=9.0.0-beta.1")
refuse(KERNEL.replace("BODY", threads("pto.keep %n {slot = 12} : i32 //", 2048)), "has registers for only 12 slots")
