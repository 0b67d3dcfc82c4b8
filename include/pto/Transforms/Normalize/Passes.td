// The passes that give every program one shape, and check it.
include "pto/Transforms/PassBase.td"

def SplitCores : PTO_Pass<"split-cores", "Turn every module form into one inner module for each kind of core">;

def ImportScalarOps : PTO_Pass<"import-scalar-ops", "Turn ops of the llvm and math dialects into pto and arith ops">;

def StructureControlFlow : PTO_Pass<"structure-control-flow", "Leave only scf.for, scf.if, scf.while and pto.vecscope">;

def MatchMasks : PTO_Pass<"match-masks", "Cast a mask of another granularity than its op reads, with a warning">;

def InlineCalls : PTO_Pass<"inline", "Inline calls, so that a vector scope is all in one function">;

def ExpandStructs : PTO_Pass<"expand-structs", "Make a local buffer of each field of a struct">;

def Simplify : PTO_Pass<"simplify", "Fold, merge common values and drop dead code, in one linear sweep">;

def CheckScalars : PTO_Pass<"check-scalars", "Check the constants that inlining and folding have found">;

def InferScopes : PTO_Pass<"infer-scopes", "Put all vector code in a scope, and keep out what a scope cannot hold">;

def CheckCores : PTO_Pass<"check-cores", "Refuse an op on a kind of core that lacks it">;
