// The passes on thread-parallel code.
include "pto/Transforms/PassBase.td"

def KeepThreadBuffers : PTO_Pass<"keep-thread-buffers", "Carry per-thread buffers from one SIMT section to the next in slots"> {
  let description = [{
    A thread has no memory that outlives its launch, only a few kept registers, called slots. A section that uses a
    buffer from outside gets its own copy, which it fills with `pto.resume` and saves with `pto.keep`.
  }];
}

def CheckSimt : PTO_Pass<"check-simt", "Refuse what a thread cannot run, and a thread's ops anywhere else"> {
  let description = [{
    Threads cannot issue copies, flags or vector ops, and the scalar unit has no thread number or warp. This checks
    each op against the place where it runs, after inlining, and checks the use of slots and launch sizes.
  }];
}

def OutlineSimt : PTO_Pass<"outline-simt", "Turn every SIMT launch into its dimensions and a call of a pto.simt_entry function"> {
  let description = [{
    The body of a `pto.section.simt` becomes a function, whose arguments are the values that it uses from outside.
    Then a section and a `pto.simt_launch` both become `pto.store_vfsimt_info` and a call, which is the form that
    Bisheng reads.
  }];
}
