// The passes that expand prints, dumps and PMU regions.
include "pto/Transforms/PassBase.td"

def ExpandDebugOps : PTO_Pass<"expand-debug-ops", "Turn prints, dumps and PMU regions into ordinary loads and stores"> {
  let description = [{
    A print, assert, dump or timestamp becomes scalar code that appends a record to the core's ring in GM. A vector
    scope cannot reach GM, so it stages its values in UB, and the record is written after it. A PMU region reads the
    counters around its body.
  }];
}
