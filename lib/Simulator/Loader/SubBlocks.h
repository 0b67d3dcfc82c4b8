#pragma once

#include "llvm/IR/Instructions.h"

namespace pto::sim {

/// Whether `query`, a read of the sub-block's number, chooses work for a second vector core without the
/// function asking how many there are. A branch that only keeps the second core idle chooses none.
bool givesWorkToSecondCore(const llvm::CallInst &query);

} // namespace pto::sim
