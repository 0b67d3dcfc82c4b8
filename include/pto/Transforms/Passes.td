// The passes from pto to pto, in the order in which they run.
include "mlir/Pass/PassBase.td"

class PTO_Pass<string name, string text> : Pass<"pto-" # name, "::mlir::ModuleOp"> {
  let summary = text;
  let dependentDialects = ["::pto::PTODialect", "::mlir::scf::SCFDialect"];
}

def SplitCores : PTO_Pass<"split-cores", "Turn every module form into one inner module for each kind of core">;

def ImportScalarOps : PTO_Pass<"import-scalar-ops", "Turn ops of the llvm and math dialects into pto and arith ops">;

def StructureControlFlow : PTO_Pass<"structure-control-flow", "Leave only scf.for, scf.if, scf.while and pto.vecscope">;

def MatchMasks : PTO_Pass<"match-masks", "Cast a mask of another granularity than its op reads, with a warning">;

def InlineCalls : PTO_Pass<"inline", "Inline calls, so that a vector scope is all in one function">;

def ExpandStructs : PTO_Pass<"expand-structs", "Make a local buffer of each field of a struct">;

def Simplify : PTO_Pass<"simplify", "Fold, merge common values and drop dead code, in one linear sweep">;

def CheckScalars : PTO_Pass<"check-scalars", "Check the constants that inlining and folding have found">;

def KeepThreadBuffers : PTO_Pass<"keep-thread-buffers", "Carry per-thread buffers from one SIMT section to the next in slots">;

def CheckSimt : PTO_Pass<"check-simt", "Refuse what a thread cannot run, and a thread's ops anywhere else">;

def OutlineSimt : PTO_Pass<"outline-simt", "Turn every SIMT launch into its dimensions and a call of a pto.simt_entry function">;

def InferScopes : PTO_Pass<"infer-scopes", "Put all vector code in a scope, and keep out what a scope cannot hold">;

def ExpandDebugOps : PTO_Pass<"expand-debug-ops", "Turn prints, dumps and PMU regions into ordinary loads and stores">;

def ExpandCopies : PTO_Pass<"expand-copies", "Turn grouped copies and atomic modes into register settings and raw copies">;

def ExpandMissingOps : PTO_Pass<"expand-missing-ops", "Build ops that have no working instruction from those that do">;

def CheckCores : PTO_Pass<"check-cores", "Refuse an op on a kind of core that lacks it">;

def AvoidFaults : PTO_Pass<"avoid-faults", "Steer around the known faults of Bisheng and the device">;

def ProtectVciBase : PTO_Pass<"protect-vci-base", "Keep a vci's base from becoming an immediate, which reads as 0"> {
  let options = [Option<"strategy", "strategy", "::pto::VciBase", "::pto::VciBase::ScalarRegister",
                        "How a base reaches the instruction", "::pto::vciBaseValues()">];
}

def NarrowLoopCounters : PTO_Pass<"narrow-loop-counters", "Count vector loops in 16 bits where the bounds provably fit">;
