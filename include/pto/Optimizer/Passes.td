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

def Combine : PTO_Optimization<"combine", "Replace vector ops by fewer or cheaper ones"> {
  let description = [{
    Peepholes that give the same bits in every lane: a splat operand becomes the op's scalar form, a subtraction and
    `vexp` become `vexpdif`, masks and index vectors of constants are folded, and a select of zero becomes a mask.
  }];
}

def RelaxMasks : PTO_Optimization<"relax-masks", "Drop masks and selects that change only lanes that nothing reads"> {
  let description = [{
    It works out, from the stores backward, which lanes of each value matter. An op whose mask clears only other lanes
    then takes a mask that is shared, which frees predicate registers.
  }];
}

def FuseAccesses : PTO_Optimization<"fuse-accesses", "Let a load or store do the shuffle next to it"> {
  let description = [{
    Loads can broadcast, unpack and deinterleave, and stores can pack and interleave. A shuffle next to an access
    becomes that access's distribution, unless the plain register is needed too.
  }];
}

def ForwardStores : PTO_Optimization<"forward-stores", "Replace a load by the register that was stored or loaded there"> {
  let description = [{
    A load of bytes that a register still holds uses that register, while there are registers to spare. A store that
    another overwrites before anything reads it is dropped.
  }];
}

def RemoveBarriers : PTO_Optimization<"remove-barriers", "Remove each mem_bar that orders no two accesses to the same bytes"> {
  let description = [{
    A barrier drains the vector pipeline, and forwarding often leaves one with nothing to order. Barriers that concern
    the scalar unit stay, as do those with all of the scope's accesses on one side.
  }];
}

def Hoist : PTO_Optimization<"hoist", "Move invariants out of vector loops while registers last"> {
  let description = [{
    Each hoisted vector or mask is live throughout the loop, so hoisting stops short of the register files' size. A
    load or a division stays in a loop that may have no trip.
  }];
}

def PostUpdateLoops : PTO_Optimization<"post-update", "Let the loads and stores of a loop advance their own pointers"> {
  let description = [{
    An address that is linear in the counter becomes a carried pointer, which the access itself advances. That saves
    scalar work, but hides the address from Bisheng's alias analysis, so it runs only on request.
  }];
}

def JamLoops : PTO_Optimization<"jam-loops", "Run two independent loops as one, if each would wait on its own results"> {
  let description = [{
    A loop whose trips each wait for the one before leaves the unit idle, and unrolling does not help it. Its
    neighbour, or its own run in the next trip of an outer loop, fills the gaps if the two are independent.
  }];
}

def Unroll : PTO_Optimization<"unroll", "Unroll vector loops that ask for it or would wait on their own results"> {
  let description = [{
    It copies the body of an innermost loop that has few trips, a chain long enough to fill the issue queue, or a
    running maximum that pto-reassociate can then shorten. `pto.unroll` and `pto.unroll_factor` override its choice.
  }];
}

def Reassociate : PTO_Optimization<"reassociate", "Turn chains of exactly associative ops into trees"> {
  let description = [{
    Maxima, minima, bitwise ops and integer sums and products give the same bits in any order, and a tree of them has
    a shorter critical path than a chain. Float sums keep their order.
  }];
}

def FoldOffsets : PTO_Optimization<"fold-offsets", "Give neighbouring accesses one base and immediate offsets"> {
  let description = [{
    After unrolling, each access has an address of its own to compute. Those a constant apart share one base, and
    carry the rest in the instruction's offset.
  }];
}

def Schedule : PTO_Optimization<"schedule", "Interleave independent chains within the register files"> {
  let description = [{
    Bisheng keeps the order of vector instructions, so this orders each run of straight-line code for the latencies of
    the unit. An instruction moves up only if all the rest could still follow without a spill.
  }];
}

def Rematerialize : PTO_Optimization<"rematerialize", "Rebuild splats and masks at their uses when registers run out"> {
  let description = [{
    A splat or a simple mask costs one instruction to make, and a spill costs a store and a load. So where a scope has
    more values live than registers, those are made again at their uses.
  }];
  let options = [Option<"ramps", "ramps", "bool", "false", "Rebuild vci results too">];
}

def FitRegisters : PTO_Optimization<"fit-registers", "Reorder or refuse a scope that overflows the spill stack or the stream registers"> {
  let description = [{
    Bisheng fails on a scope whose spills overflow its stack. This schedules such a scope and rebuilds its cheap values,
    even at -O0. If it still overflows, or has too many unaligned streams open, that is an error where most is live.
  }];
  let options = [Option<"avoidsSpills", "avoid-spills", "bool", "false", "Run pto-rematerialize if anything would spill">];
}
