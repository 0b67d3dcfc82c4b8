// The passes that leave only instructions that exist.
include "pto/Transforms/PassBase.td"

def ExpandCopies : PTO_Pass<"expand-copies", "Turn grouped copies and atomic modes into register settings and raw copies"> {
  let description = [{
    The `mte_*` ops take all the loops and modes of a copy at once, but the hardware reads some of them from
    registers. This sets those registers, issues the raw copy, and adds scalar loops for the levels that the copy
    engine lacks.
  }];
}

def ExpandMissingOps : PTO_Pass<"expand-missing-ops", "Build ops that have no working instruction from those that do"> {
  let description = [{
    Some pairs of op and element type have no instruction, or one that is known to fail on the device: integer
    division, for one. Each is replaced by working ops that give the same lanes.
  }];
}

def SetUpVectorUnit : PTO_Pass<"set-up-vector-unit", "Give CTRL and AR the values that vector code needs, and restore CTRL on exit">;
def LegalizeSync : PTO_Pass<"legalize-sync", "Move synchronisation to pipes that have it, and add the waits that the manual asks for">;

def ExpandAtomics : PTO_Pass<"expand-atomics", "Build the atomics that the A5 lacks from loads, stores and compare-and-swap">;

def ExpandScalarConversions : PTO_Pass<"expand-scalar-conversions", "Build the forms of pto.convert that have no sure instruction">;

