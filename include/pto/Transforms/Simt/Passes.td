// The passes on thread-parallel code.
include "pto/Transforms/PassBase.td"

def KeepThreadBuffers : PTO_Pass<"keep-thread-buffers", "Carry per-thread buffers from one SIMT section to the next in slots">;

def CheckSimt : PTO_Pass<"check-simt", "Refuse what a thread cannot run, and a thread's ops anywhere else">;

def OutlineSimt : PTO_Pass<"outline-simt", "Turn every SIMT launch into its dimensions and a call of a pto.simt_entry function">;
