// The passes that expand prints, dumps and PMU regions.
include "pto/Transforms/PassBase.td"

def ExpandDebugOps : PTO_Pass<"expand-debug-ops", "Turn prints, dumps and PMU regions into ordinary loads and stores">;
