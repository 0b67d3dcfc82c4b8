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

def LegalizeSync : PTO_Pass<"legalize-sync", "Move synchronisation to pipes that have it, and add the waits that the manual asks for"> {
  let description = [{
    The A5 has no barrier for the scalar pipe, no flag to or from all pipes, and no cross-core signal from either.
    Each becomes something that orders at least as much. The pass also separates instructions that only look as if
    they ran in order: a small `mad_acc` from the mad before it, and `st_dev` from an earlier `dcci`.
  }];
}

def ExpandAtomics : PTO_Pass<"expand-atomics", "Build the atomics that the A5 lacks from loads, stores and compare-and-swap"> {
  let description = [{
    The scalar unit has no atomics in UB and none on 16-bit floats, and a thread's 16-bit atomics give a wrong old
    value. An atomic in the scalar unit's own UB becomes a load and a store. The others become a loop that swaps
    the 32-bit word around the element.
  }];
}

def ExpandScalarConversions : PTO_Pass<"expand-scalar-conversions", "Build the forms of pto.convert that have no sure instruction"> {
  let description = [{
    Some conversions between narrow floats have no intrinsic that is known to exist, or one that ignores `sat`.
    They go by way of f32, which rounds only once. Conversions of fp4 pairs become integer arithmetic.
  }];
}

def CheckAddresses : PTO_Pass<"check-addresses", "Refuse accesses that are known to leave an on-chip memory"> {
  let description = [{
    An address that is a constant, or moves by constant steps in loops with constant bounds, is compared with the
    part of its memory that the kernel may use. For UB that part ends before the threads' cache and the bytes that the
    vendor reserves. An access under a condition may never run, and one to the reserved bytes does harm only if vectors
    spill, so those get a warning, unless a vector scope stages its prints there.
  }];
}

def SetUpVectorUnit : PTO_Pass<"set-up-vector-unit", "Give CTRL and AR the values that vector code needs, and restore CTRL on exit"> {
  let description = [{
    Both registers keep their values from one kernel to the next. With CTRL as a kernel finds it, conversions ignore
    their own `SAT` or `NOSAT`, and f16 arithmetic saturates. `vstur` appends at whatever offset AR holds.
  }];
}
