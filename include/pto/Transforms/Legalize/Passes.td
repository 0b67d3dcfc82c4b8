// The passes that leave only instructions that exist.
include "pto/Transforms/PassBase.td"

def ExpandCopies : PTO_Pass<"expand-copies", "Turn grouped copies and atomic modes into register settings and raw copies">;

def ExpandMissingOps : PTO_Pass<"expand-missing-ops", "Build ops that have no working instruction from those that do">;
