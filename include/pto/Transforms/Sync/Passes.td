// The passes that order accesses which the hardware would let pass each other.
include "pto/Transforms/PassBase.td"

def InsertSync : PTO_Pass<"insert-sync", "Order the pipes of a core with flags"> {
  let description = [{
    For each hazard between two pipes that is not ordered yet, this sets a flag just after the earlier op and waits for
    it just before the later one. A flag that goes round a loop is set before the loop and waited for after it. The
    source's own flags count as order and keep their ids. The pass also erases each `pto.tensor_extent`.
  }];
  let options = [Option<"tileOps", "tile-ops", "bool", "true", "Order the hazards that involve a tile op">,
                 Option<"physicalOps", "physical-ops", "bool", "false", "Order all the others too">];
}

def InsertBarriers : PTO_Pass<"insert-barriers", "Order the accesses in a vector scope with mem_bar"> {
  let description = [{
    A barrier drains the vector pipeline, so one goes only where two accesses may share bytes and no register orders
    them, and at the outermost level that lies between them. If a loop would need one only in case two buffers run into
    each other, the scope is copied, and a test of the addresses chooses between the copy with barriers and the one without.
  }];
}
