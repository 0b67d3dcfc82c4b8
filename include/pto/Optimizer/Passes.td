// The passes that make physical vector code faster. They leave dead and repeated ops for pto-simplify.
include "mlir/Pass/PassBase.td"

class PTO_Optimization<string name, string text> : Pass<"pto-" # name, "::mlir::ModuleOp"> {
  let summary = text;
  let dependentDialects = ["::pto::PTODialect", "::mlir::scf::SCFDialect"];
}

def MarkOptimized : PTO_Optimization<"mark-optimized", "Mark each scope as one that the optimiser is done with"> {
  let description = [{
    The other passes of the optimiser skip a scope with the attribute `pto.optimized`. Unrolling and scheduling would
    change their own output if they ran on it again, so the mark is what lets `--emit-vpto` output compile to the same
    code as its source.
  }];
}

def Combine : PTO_Optimization<"combine", "Replace vector ops by fewer or cheaper ones">;

def RelaxMasks : PTO_Optimization<"relax-masks", "Drop masks and selects that change only lanes that nothing reads">;

def FuseAccesses : PTO_Optimization<"fuse-accesses", "Let a load or store do the shuffle next to it">;

def ForwardStores : PTO_Optimization<"forward-stores", "Replace a load by the register that was stored or loaded there">;

def RemoveBarriers : PTO_Optimization<"remove-barriers", "Remove each mem_bar that orders no two accesses to the same bytes">;

def Hoist : PTO_Optimization<"hoist", "Move invariants out of vector loops while registers last">;

def PostUpdateLoops : PTO_Optimization<"post-update", "Let the loads and stores of a loop advance their own pointers">;

def JamLoops : PTO_Optimization<"jam-loops", "Run two independent loops as one, if each would wait on its own results">;

def Unroll : PTO_Optimization<"unroll", "Unroll vector loops that ask for it or would wait on their own results">;

def Reassociate : PTO_Optimization<"reassociate", "Turn chains of exactly associative ops into trees">;

def FoldOffsets : PTO_Optimization<"fold-offsets", "Give neighbouring accesses one base and immediate offsets">;

def Schedule : PTO_Optimization<"schedule", "Interleave independent chains within the register files">;

def Rematerialize : PTO_Optimization<"rematerialize", "Rebuild splats and masks at their uses when registers run out"> {
  let options = [Option<"ramps", "ramps", "bool", "false", "Rebuild vci results too">];
}

def FitRegisters : PTO_Optimization<"fit-registers", "Reorder or refuse a scope that overflows the spill stack or the stream registers">;
