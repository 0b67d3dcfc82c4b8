// The passes that give every program one shape, and check it.
include "pto/Transforms/PassBase.td"

def SplitCores : PTO_Pass<"split-cores", "Turn every module form into one inner module for each kind of core"> {
  let description = [{
    A source may say where code runs with an attribute on a module or function, with sections, or only by the ops it
    uses. Afterwards the top module holds a vector module, a cube module or both. Each has its kernels and exported
    functions, and its own copy of all that they call. No section is left.
  }];
}

def ImportScalarOps : PTO_Pass<"import-scalar-ops", "Turn ops of the llvm and math dialects into pto and arith ops"> {
  let description = [{
    Front ends write a thread's buffers, short vectors and maths in the `llvm` and `math` dialects. This replaces
    those ops, and makes each `!llvm.ptr` a pointer to bytes, so no later pass needs to know either dialect.
  }];
}

def StructureControlFlow : PTO_Pass<"structure-control-flow", "Leave only scf.for, scf.if, scf.while and pto.vecscope"> {
  let description = [{
    Branches of the `cf` dialect become loops and conditions, a switch becomes a chain of conditions, and `cf.assert`
    becomes a trap. A `pto.strict_vecscope`, or a loop that carries Bisheng's tag for a scope, becomes a
    `pto.vecscope`. A `pto.fusion_region` gives way to its body.
  }];
}

def ExpandComposites : PTO_Pass<"expand-composites", "Build the rarer ops on logical vectors from the others"> {
  let description = [{
    Ops such as `compress`, `shuffle` and `masked_load` need no layouts of their own. Each becomes a few `pto.vmi` ops
    that have them, so no later pass needs to know it.
  }];
}

def MatchMasks : PTO_Pass<"match-masks", "Cast a mask of another granularity than its op reads, with a warning"> {
  let description = [{
    PTOAS lets some ops read a mask that was made for another lane width. The hardware then reads one bit in each
    lane, which is seldom what was meant. This warns, and adds the `pto.pbitcast` that later passes expect.
  }];
}

def InlineCalls : PTO_Pass<"inline", "Inline calls, so that a vector scope is all in one function"> {
  let description = [{
    Bisheng turns a scope into a function of its own, and needs all of its code in one place. Calls remain only to
    declarations, to SIMT entries and within a recursion. A private function that nothing calls any more is deleted,
    and so is a helper that passes vectors.
  }];
}

def ExpandStructs : PTO_Pass<"expand-structs", "Make a local buffer of each array, and of each field of a struct"> {
  let description = [{
    Each field that is used gets a local buffer of one element, and `struct_get` and `struct_set` become loads and
    stores. Calls must be inlined first, since no other op may take a struct or an array.
  }];
}

def Simplify : PTO_Pass<"simplify", "Fold, merge common values and drop dead code, in one linear sweep"> {
  let description = [{
    It does the work of MLIR's canonicaliser and CSE in a fraction of their time. It also removes branches on
    constants, loops of no trip or one, and carried values that nothing needs. Constants move to the top of their
    function. Equal vectors in different scopes stay apart, because a vector cannot leave its scope.
  }];
}

def RenumberEvents : PTO_Pass<"renumber-events", "Give a constant event id that the hardware lacks a free one"> {
  let description = [{
    Front ends count their flags without a limit. An id from 8 up becomes one that its function does not use between
    the same two pipes. If none is left, or a run-time id could be any, that is an error.
  }];
}

def CheckScalars : PTO_Pass<"check-scalars", "Check the constants that inlining and folding have found"> {
  let description = [{
    A verifier can check an operand only if it is a constant, and many become constants only once calls are inlined.
    This runs those verifiers again, and warns of a division by zero or a shift that is too long.
  }];
}

def InferScopes : PTO_Pass<"infer-scopes", "Put all vector code in a scope, and keep out what a scope cannot hold"> {
  let description = [{
    Each longest run of vector ops gets a `pto.vecscope`. A scope that holds a flag, a copy or another op that only
    the scalar unit can issue is cut around it. A vector that is needed across a cut is computed again; if it was
    loaded, that is an error.
  }];
}

def CheckCores : PTO_Pass<"check-cores", "Refuse an op on a kind of core that lacks it"> {
  let description = [{
    Each op's record says whether it needs a vector core or a cube core. This compares that with the module that
    pto-split-cores has put the op in.
  }];
}

def CheckChip : PTO_Pass<"check-chip", "Refuse an op, a path or an element type that the chip lacks"> {
  let description = [{
    The outermost module names the chip, and lib/Target/Architecture.cpp has its table. Only the C++ back end runs this,
    since the other's lowerings refuse what the A5 lacks.
  }];
}
